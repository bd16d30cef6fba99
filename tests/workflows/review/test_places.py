"""A report's row names the translated file, and the line in it that holds the translation."""

import json

import docx
import pytest
from support import pdf
from support.catalogues import FORMATS
from support.documents import shout
from support.projects import Folder, write

import dragoman
from dragoman.documents import places
from dragoman.documents.core.document import Reading
from dragoman.pipeline.records import Finished, Translation
from dragoman.workflows.files import FileTranslator
from dragoman.workflows.review.report import ReviewReport

WORDS = ["house", "dog", "door", "garden"]
PAIRS = [(word, f"The {word} is old.") for word in WORDS]
SOURCES = {suffix: spell(PAIRS) for suffix, spell in FORMATS.items()} | {
    "block.yml": "a: |\n  The house is old.\nb: >\n  The dog is old.\n",
    "block.ftl": "a =\n    The house is old.\nb =\n    The dog is old.\n",
    "block.toml": 'a = """\nThe house is old."""\nb = "The dog is old."\n',
    "md": "# The house\n\nThe dog\nis old.\n\n- The door\n- ![The garden](a.png)\n",
    "rst": "The house\n=========\n\nThe dog is old.\n\n- The door\n",
    "html": "<h1>The house</h1>\n<p>\n  The dog is old.</p>\n<p title='The door'>The garden</p>",
    "txt": "The house is old.\nThe dog is old.\n\nThe door\n",
    "srt": "1\n00:00:01,000 --> 00:00:09,000\n- The house?\n- The dog.\n\n"
    "2\n00:00:10,000 --> 00:00:19,000\nThe door is old.\n",
    "ipynb": json.dumps(
        {"cells": [{"cell_type": "markdown", "source": ["# The house\n", "\n", "The dog"]}]},
        indent=1,
    ),
}


def translated(source, target, stand_in=shout, language="de", report="r.jsonl"):
    review = ReviewReport(source.parent / report) if report else None
    files = FileTranslator(Reading("en", language), review=review)
    files.translate(source, target, lambda ts: [Finished(Translation(""), stand_in(t)) for t in ts])
    if not review:
        return None
    review.write()
    return list(map(json.loads, (source.parent / report).read_text().splitlines()))


def assert_placed(records, path):
    lines = path.read_text().split("\n")
    assert len(records) > 1
    for record in records:
        assert record["file"] == str(path)
        assert " ".join(record["text"].split()[:2]) in lines[record["line"] - 1], record


@pytest.mark.parametrize("suffix", SOURCES)
def test_translate_sync_status_and_check_name_the_line(tmp_path, suffix):
    folder = Folder(tmp_path, f"en.{suffix}", SOURCES[suffix])
    output = tmp_path / f"once{folder.target.suffix}"
    assert_placed(translated(folder.source, output), output)
    project = {"out": folder.project.files[0].out, "to": "de"}
    for segments in (
        folder.sync().written,
        dragoman.status(folder.source, **project).segments,
        dragoman.check(folder.source, **project, rules_only=True),
    ):
        records = [each.record() for each in segments]
        assert {record["state"] for record in records} == {"draft"}
        assert_placed(records, folder.target)


def test_each_plural_form_has_its_own_line(tmp_path):
    write(source := tmp_path / "a.pot", 'msgid "%d dog"\nmsgid_plural "%d dogs"\nmsgstr[0] ""\n')
    records = translated(source, tmp_path / "ru.po", language="ru")
    lines = (tmp_path / "ru.po").read_text().split("\n")
    assert [lines[each["line"] - 1][:9] for each in records] == [f"msgstr[{n}]" for n in range(3)]


def test_a_translation_that_runs_into_the_next_one_keeps_its_line(tmp_path):
    write(source := tmp_path / "a.txt", "The house is old.\nThe dog is old.\nThe door is old.\n")
    records = translated(source, tmp_path / "b.txt", lambda t: t._replace(text=t.text.upper()[:-1]))
    assert [each["line"] for each in records] == [1, 2, 3]


def test_a_folder_has_the_warnings_about_whole_files_and_the_places_in_office_files(tmp_path):
    array = "<resources><array name='a'><item>The old dog</item></array></resources>"
    write(tmp_path / "en/values/strings.xml", array)
    document = docx.Document()
    for text in ("The house", "The dog"):
        document.add_paragraph(text)
    document.save(tmp_path / "en/a.docx")
    first, second = translated(tmp_path / "en", tmp_path / "de")
    assert (second["file"], second["line"]) == (str(tmp_path / "de/a.docx"), None)
    assert second["place"].endswith("paragraph 2")
    assert any("strings.xml" in each and "<array>" in each for each in first["notices"])


def test_a_pdf_that_is_written_as_text_has_lines(tmp_path):
    write(tmp_path / "a.pdf", pdf.build(pdf.line("The house is old."), pdf.line("A dog barks.")))
    assert_placed(translated(tmp_path / "a.pdf", tmp_path / "a.md"), tmp_path / "a.md")


def test_without_a_report_the_output_is_not_read_again(tmp_path, monkeypatch):
    write(source := tmp_path / "a.md", "The house")
    monkeypatch.setattr(places, "read_translation", None)
    translated(source, tmp_path / "b.md", report=None)
    with pytest.raises(TypeError):
        translated(source, tmp_path / "c.md")
