"""An empty file is called empty, and one that is cut off is called damaged."""

import io
import pickle
import zipfile

import docx
import pytest
from support.documents import read
from support.office import members, open_document, saved
from support.pdf import build, line
from support.projects import Folder, write
from support.workflows import run

from dragoman import InputError
from dragoman.documents import formats
from dragoman.documents.core.signatures import EmptyFile

BLANKS = [b"", b"\xef\xbb\xbf", b" \r\n\t\n", b"\xef\xbb\xbf\n", "\ufeff\n".encode("utf-16-le")]


@pytest.mark.parametrize("suffix", formats.SUFFIXES)
def test_an_empty_file_is_called_empty(tmp_path, suffix):
    for blank in BLANKS:
        write(source := tmp_path / f"a{suffix}", blank)
        try:
            [said] = run(source, tmp_path / f"b{suffix}", force=True).warnings
        except InputError as error:
            said = str(error)
        assert said.startswith(f"{source}: the file is empty") and "--" not in said


def test_the_error_crosses_processes():
    assert str(pickle.loads(pickle.dumps(EmptyFile()))) == str(EmptyFile())


def test_a_folders_empty_files_are_copied(tmp_path):
    write(tmp_path / "en/page.md", "The door.\n")
    for suffix in formats.SUFFIXES:
        write(tmp_path / f"en/a{suffix}", b"")
    report = run(tmp_path / "en", tmp_path / "fr")
    assert (report.failures, report.files, report.copied) == ([], 1, len(formats.SUFFIXES))
    Folder(tmp_path, "en", out="{lang}").sync()
    assert (tmp_path / "de/a.docx").read_bytes() == b""


def letter():
    document = docx.Document()
    document.add_paragraph("The door is open.")
    return saved(document)


@pytest.mark.parametrize("blank", BLANKS[:3])
def test_an_empty_translation_is_filled(tmp_path, blank):
    sources = {"en.docx": letter(), "en.json": '{"a": "The door"}', "en.pdf": build(line("Door"))}
    for name, content in sources.items():
        project = Folder(tmp_path / name, name, content)
        write(project.target, blank)
        project.sync()
        assert project.states() == {"draft"}


def test_a_source_that_is_empty_for_one_run_costs_nothing(tmp_path):
    write(source := tmp_path / "en/common.json", text := '{"a": "The door", "b": "The gate"}')
    project = Folder(tmp_path, "en", out="{lang}")
    project.sync()
    write(source, "")
    before = project.snapshot()
    [failure] = project.attempt().failures
    assert "common.json: the file is empty" in failure and project.snapshot() == before
    write(source, text)
    assert not project.sync().due and project.states() == {"draft"}


@pytest.mark.parametrize("format", ["docx", "pptx", "xlsx", "odf", "epub"])
def test_a_zipped_file_that_is_cut_off_is_damaged(format):
    data = open_document("text", "<text:p>The door is open.</text:p>")
    for cut in (data[:2], data[:40], data[:-1], data[:100] + bytes(900), bytes(900)):
        with pytest.raises(InputError, match=r"damaged \(its end is missing\)"):
            read(format, cut)


def test_a_file_inside_one_that_is_cut_off_is_not_taken_for_it():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in {"inner.docx": letter(), **members(letter())}.items():
            archive.writestr(name, content)
    with pytest.raises(InputError, match="damaged"):
        read("docx", file.getvalue()[: len(letter()) + 500])


def test_a_pdf_that_is_cut_off_is_damaged_and_no_scan():
    picture = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q "
    for data in (build(line("The door is open.")), build(picture)):
        for length in (3, *range(10, len(data) - 8, len(data) // 20)):
            try:
                said = " ".join(read("pdf", data[:length]).warnings)
            except InputError as error:
                said = str(error)
            assert "damaged" in said and "scan" not in said
