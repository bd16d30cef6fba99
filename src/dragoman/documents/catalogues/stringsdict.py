"""Apple's .stringsdict files: a property list of messages that vary by number, width or device."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from dragoman.documents.core.catalogue import Catalogue, Syntax
from dragoman.documents.core.document import Document, OtherFormat, Reading
from dragoman.documents.core.entries import Entry
from dragoman.documents.core.splice import Splice
from dragoman.documents.messages import app_message
from dragoman.documents.plurals import plural_items
from dragoman.documents.plurals.plural_items import Item, Writer
from dragoman.documents.syntax import comment_notes, xml
from dragoman.documents.syntax.tree import Element
from dragoman.text.plural_rules import CATEGORIES

_RULE = "NSStringFormatSpecTypeKey"
_SETTINGS = (_RULE, "NSStringFormatValueTypeKey")


class _Member(NamedTuple):
    name: str
    key: Element
    value: Element
    note: str


def read(data: bytes, reading: Reading) -> Document:
    if data.startswith(b"bplist"):
        raise OtherFormat(
            None, "a binary property list; give its source, or run `plutil -convert xml1` on it"
        )
    splice, root = xml.parse(data)
    table = root.first("dict") if root.name == "plist" else None
    if not table:
        raise OtherFormat(
            splice.line(root.start), "not a <plist> that holds a <dict>; check the file's suffix"
        )
    catalogue = Catalogue(splice, reading, Syntax("tags"))
    xml.opened(splice, catalogue.root, table)

    def translate(name: str, value: Element, entry: Entry) -> None:
        if reading.wants(name):
            _translate(splice, reading, value)
        texts = list(_strings(value))
        catalogue.set_syntax(texts, app_message.apple_syntax(texts))
        comment_notes.set_limits(splice.segments, entry.note)

    for name, key, value, note in _pairs(splice, table):
        member = catalogue.root.add(name, key.start, value.end)
        if value.name in ("dict", "string"):
            # A message's variables are one entry with it, since a translator may rename them.
            make = partial(translate, name, value)
            catalogue.add(name, (value.start, value.end), [member], make).note = note
    return catalogue.document("xmlcharrefreplace")


def _pairs(splice: Splice, table: Element) -> Iterator[_Member]:
    children = xml.commented(splice, table)
    for key, above in children:
        value, beside = next(children, (None, ""))
        if key.name != "key" or not value or value.name == "key":
            raise splice.error(key.start, "a <dict> needs a <key> and a value in turn; mend it")
        yield _Member(key.text(), key, value, f"{above} {beside}".strip())


def _strings(value: Element) -> Iterator[str]:
    if value.name == "string":
        yield value.text()
    for child in value.elements("dict", "string"):
        yield from _strings(child)


def _translate(splice: Splice, reading: Reading, value: Element) -> None:
    if value.name == "string":
        splice.edit(value.inner_start, value.inner_end, _string(splice, value))
    if value.name != "dict":
        return
    pairs = list(_pairs(splice, value))
    plural = any((p.name, p.value.text()) == (_RULE, "NSStringPluralRuleType") for p in pairs)
    items, texts = dict[str, Item](), dict[str, str]()
    for name, key, child, _ in pairs:
        if plural and name in CATEGORIES and child.name == "string":
            if name in items:
                raise splice.error(key.start, f"a second form for {name}; remove one")
            label, inner = (key.inner_start, key.inner_end), (child.inner_start, child.inner_end)
            items[name] = Item(key.start, child.end, label, inner, partial(_string, splice, child))
            texts[name] = child.text()
        elif name not in _SETTINGS:
            _translate(splice, reading, child)
    if items:
        forms = plural_items.apple_forms(texts, reading.source, reading.target)
        plural_items.regroup(splice, items, forms)


def _string(splice: Splice, string: Element) -> Writer:
    raw, text = splice.text[string.inner_start : string.inner_end], xml.plain_text(splice, string)
    if text is None:
        return lambda: raw
    translation = app_message.apple(splice, string.start, text)
    return lambda: raw if (new := translation()) == text else xml.escaper(splice, string)(new)
