import pytest
from support import T5_SMALL, assert_fails, cli
from support.documents import shout
from support.projects import Folder, edit, write
from support.subtitles import cues, subtitles

import dragoman
from dragoman import InputError
from dragoman.documents.core.document import Reading
from dragoman.pipeline.records import Finished, Translation
from dragoman.workflows.files import FileTranslator


def run(source, target):
    files = FileTranslator(Reading("en", "de", bilingual=True))
    return files.translate(
        source, target, lambda texts: (Finished(Translation(""), shout(each)) for each in texts)
    )


def test_another_format_is_refused_with_those_that_can(tmp_path):
    write(source := tmp_path / "en.json", '{"a": "Open the file"}')
    formats = "text, markdown, mdx, html, srt, vtt, ass, docx, epub"
    with pytest.raises(InputError, match=f"en.json: --bilingual is only for {formats};"):
        run(source, tmp_path / "de.json")
    assert not (tmp_path / "de.json").exists()


def test_in_a_folder_other_formats_are_translated_as_usual_with_one_notice(tmp_path):
    for name in ("a.rst", "b.rst", "c.md", "d.png"):
        write(tmp_path / "en" / name, "One.\n")
    report = run(tmp_path / "en", tmp_path / "de")
    texts = [path.read_text() for path in sorted((tmp_path / "de").iterdir())]
    assert texts == ["ONE.\n", "ONE.\n", "One.\n\nONE.\n", "One.\n"]
    [notice] = report.warnings
    assert "a.rst and 1 more: translated as usual" in notice


def test_a_second_run_doubles_nothing(tmp_path):
    folder = Folder(tmp_path, "en.txt", "One.\n")
    for _ in range(2):
        run(folder.source, folder.target)
        assert folder.text == "One.\n\nONE.\n"
    with pytest.raises(InputError, match="both languages already"):
        run(folder.target, tmp_path / "again.txt")
    folder.refused("translate --bilingual")


def test_sync_says_what_to_use(tmp_path):
    write(source := tmp_path / "en.md", "One.\n")
    result = cli("sync", source, "--out", tmp_path / "{lang}.md", "--to", "de", "--bilingual")
    assert_fails(result, 2, "translate --bilingual")


def test_the_flags_reach_the_file_and_its_report(t5, tmp_path):
    text = "The house is very old and the garden is large."
    write(source := tmp_path / "en.srt", subtitles("srt", (0, 4, text)))
    output, report = tmp_path / "de.srt", tmp_path / "report.jsonl"
    flags = "--bilingual", "--line-length", 20, "--reading-speed", 5, "--report", report
    result = cli("translate", "-m", T5_SMALL, "-i", source, "-o", output, *flags)
    assert "its limit is 20" in result.stderr and "line 3" in report.read_text()
    first, second = (text.split("\n") for _, _, text in cues("srt", output.read_text()))
    assert " ".join(first[:1] + second[:2]) == text
    assert "Haus" in first[1] and max(map(len, first + second)) <= 20


def test_merge_keeps_to_the_line_length_of_extract(tmp_path):
    write(source := tmp_path / "en.srt", subtitles("srt", (0, 4, "Go home.")))
    dragoman.extract(source, xliff := tmp_path / "a.xlf", target="de", drafts=False, line_length=5)
    edit(xliff, "</source>", "</source><target>Geh jetzt nach Hause</target>")
    dragoman.merge(source, xliff, output := tmp_path / "de.srt")
    assert [text for _, _, text in cues("srt", output.read_text())] == ["Geh\njetzt", "nach\nHause"]
