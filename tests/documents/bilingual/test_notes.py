"""The reason for review, in the formats that have a place for it."""

import polib
import pytest
from lxml import etree
from support.documents import read, shout

from dragoman.documents import formats
from dragoman.documents.core.document import Reading
from dragoman.workflows.documents import Files
from dragoman.workflows.isolation import OpenedInChild, Readers

PO = """msgid ""
msgstr "Language: de\\nContent-Type: text/plain; charset=ISO-8859-1\\n"

# Mine.
#: a.c:1
msgctxt "pet"
msgid "dog"
msgstr ""

msgid "cat"
msgstr ""
"""
XLIFF_1 = """<x:xliff xmlns:x="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
<x:file source-language="en"><x:body>
  <x:trans-unit id="pet">
    <x:source>dog</x:source>
    <x:note>Mine.</x:note>
  </x:trans-unit>
  <x:trans-unit id="b"><x:source>cat</x:source></x:trans-unit>
</x:body></x:file></x:xliff>"""
XLIFF_2 = """<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en">
<file id="f">
  <unit id="pet">
    <originalData><data id="d">x</data></originalData>
    <segment><source>dog</source></segment>
    <segment><source>cat</source></segment>
  </unit>
  <unit id="b">
    <notes>
      <note>Mine.</note>
    </notes>
    <segment><source>cow</source></segment>
  </unit>
</file></xliff>"""


def noted(format, text, *notes, overwrite=True):
    document = read(format, text, overwrite=overwrite)
    for segment, note in zip(document.segments, [*notes, "", "", ""], strict=False):
        segment.translation, segment.reason = shout(segment.source), note
    return document.write().decode()


def names(element):
    return [etree.QName(child).localname for child in element]


@pytest.mark.parametrize(("format", "text"), [("po", PO), ("xliff", XLIFF_1), ("xliff", XLIFF_2)])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_rerun_replaces_or_removes_our_notes(format, text, newline):
    text = text.replace("\n", newline)
    first = noted(format, text, "one", "two", "three")
    assert noted(format, first, "", "other") == noted(format, text, "", "other")
    assert noted(format, first, "one", "two", "three") == first
    assert noted(format, first) == noted(format, text)
    assert noted(format, first, overwrite=False) == first
    assert read(format, text).segments[0].key == "pet"


def test_po_has_a_translators_comment():
    dog, cat = polib.pofile(noted("po", PO, "no 漢 here"))
    assert (dog.tcomment, dog.fuzzy, cat.tcomment) == ("Mine.\ndragoman: no ? here", True, "")
    assert '# dragoman: why\n#, fuzzy\nmsgid "cat"' in noted("po", PO, "", "why")


def test_xliff_1_has_a_note_after_the_target_and_other_notes():
    dog, cat = etree.fromstring(noted("xliff", XLIFF_1, "a <b> & c", "d")).iter("{*}trans-unit")
    assert names(dog) == ["source", "target", "note", "note"]
    assert names(cat) == ["source", "target", "note"]
    assert (dog[3].tag, dog[3].text, dog[3].get("from")) == (dog[2].tag, "a <b> & c", "dragoman")


def test_xliff_2_has_notes_before_the_units_content():
    pets, cow = etree.fromstring(noted("xliff", XLIFF_2, "", "<why>", "moo")).iter("{*}unit")
    assert names(pets) == ["notes", "originalData", "segment", "segment"]
    assert [(note.get("id"), note.text) for note in pets[0]] == [("dragoman-2", "segment 2: <why>")]
    assert [note.text for note in cow[0]] == ["Mine.", "moo"]


def test_notes_reach_a_file_that_is_written_in_another_process():
    opened = OpenedInChild(
        Readers(1), None, Files(formats.named("po").read, [PO.encode()], Reading("en", "de"))
    )
    [(data, *_)] = opened.write([[shout(unit.source) for unit in opened.units[0]]], [{1: "why"}])
    assert data.decode() == noted("po", PO, "", "why")
