import json
import os

import pytest
from support import T5_SMALL, assert_fails, cli
from support.documents import mirror
from support.workflows import run

from dragoman import InputError


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def contents(folder):
    return {str(p.relative_to(folder)): p.read_text() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize(("reuse", "count"), [(True, 2), (False, 3)])
def test_a_repeated_segment_is_translated_once_and_warned_of_at_each_place(tmp_path, reuse, count):
    write(tmp_path, {"a.md": "odd\n\neven\n\nodd\n"})
    report = run(tmp_path / "a.md", tmp_path / "b.md", seen := [], reuse=reuse)
    assert len(seen) == count and (tmp_path / "b.md").read_text() == "ODD\n\nEVEN\n\nODD\n"
    assert report.warnings == [f"{tmp_path / 'a.md'}, line {line}: odd" for line in (1, 5)]
    assert str(report) == "3 segments in 1 file, 2 warnings, 2 of 3 segments need a look"


def test_output_is_whole_or_absent_and_never_over_the_input(tmp_path):
    write(tmp_path, files := {"a.txt": "one\n\ncrash", "b.txt": "earlier"})
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "a.txt", tmp_path / "b.txt", force=True)
    assert contents(tmp_path) == files
    (tmp_path / "soft.txt").symlink_to("a.txt")
    os.link(tmp_path / "a.txt", tmp_path / "hard.txt")
    for output in ("a.txt", "soft.txt", "hard.txt", "."):
        with pytest.raises(InputError, match="never written over"):
            run(tmp_path / "a.txt", tmp_path / output)
    with pytest.raises(InputError, match="another folder"):
        run(tmp_path, tmp_path)


def test_a_folder_is_mirrored_and_one_bad_file_stops_no_other(tmp_path):
    others = {"c.css": "p {}", "d.xml": "<manifest/>"}
    write(
        tmp_path,
        {"a.json": "{", "sub/B.TXT": "text", ".git/e.txt": "x", "de/f.txt": "old", **others},
    )
    report = run(tmp_path, tmp_path / "de")
    assert contents(tmp_path / "de") == {"sub/B.TXT": "TEXT", "f.txt": "old", **others}
    [failure] = report.failures
    assert "a.json, line 1" in failure and (report.files, report.copied) == (1, 2)


def test_bad_paths_and_sizes_are_named(tmp_path):
    write(tmp_path, {"a.odd": "text", "a.DOC": "text"})
    with (tmp_path / "big.txt").open("wb") as file:
        file.truncate(65 << 20)
    for name, format, message in (
        ("absent.txt", None, "does not exist"),
        ("a.odd", None, "give --format"),
        ("a.odd", "tex", "no format 'tex'"),
        ("a.DOC", None, "old binary format; save it as .docx"),
        ("big.txt", None, "larger than 64 MiB"),
    ):
        with pytest.raises(InputError, match=message):
            run(tmp_path / name, tmp_path / "out", format=format)
    assert not (tmp_path / "out").exists()


def test_a_folder_copies_what_is_no_catalogue_and_says_so(tmp_path):
    others = {
        "mkdocs.yml": "site_name: The garden\nnav:\n  - Home page: index.md\n",
        "app.ts": "export const greeting: string = 'Good day';\n",
        "gradle.properties": "org.gradle.jvmargs=-Xmx2g\n",
        "rain.csv": "day,amount\n1,20\n2,0\n",
        "code.md": "```\nls\n```\n",
        "a.png": "",
        "b.png": "",
        "old.ppt": "",
    }
    write(tmp_path / "en", {"index.md": "text", "en.yml": "en:\n  hi: Good day\n", **others})
    report = run(tmp_path / "en", tmp_path / "de")
    translated = {"index.md": "TEXT", "en.yml": "de:\n  hi: GOOD DAY\n"}
    assert contents(tmp_path / "de") == translated | others
    assert (report.files, report.copied, report.failures) == (2, 8, [])
    assert "8 other files copied (2 .png, app.ts, code.md, gradle.properties, mk" in str(report)
    unexplained = [os.path.basename(copy.file) for copy in report.copies if not copy.reason]  # noqa: PTH119
    assert unexplained == ["a.png", "b.png"]


def test_a_link_to_the_title_of_another_page_still_arrives(tmp_path):
    pages = {
        "a.rst": "See :ref:`the garden`.\n",
        "b.rst": "The garden\n==========\n\nIt is green.\n",
    }
    write(tmp_path / "en", pages)
    assert not run(tmp_path / "en", tmp_path / "de", stand_in=mirror).warnings
    assert ".. _`the garden`:\n" in contents(tmp_path / "de")["b.rst"].lower()


def test_a_file_with_nothing_to_translate_does_not_pass_as_translated(tmp_path):
    write(tmp_path, {"empty.txt": "", "code.md": "```\nls\n```\n"})
    said = {"empty.txt": "the file is empty", "code.md": "it has nothing to translate"}
    for name, warning in said.items():
        report = run(tmp_path / name, tmp_path / "out")
        assert (report.files, report.copied) == (0, 1)
        assert report.warnings == [f"{tmp_path / name}: {warning}"]
        assert (tmp_path / "out").read_bytes() == (tmp_path / name).read_bytes()


def test_the_next_run_clears_what_a_killed_one_left(tmp_path):
    left = {"de/sub/.a.txt.0badcafe.partial": "half", "de/.model.0badcafe.partial": "another's"}
    write(tmp_path, {"en/sub/a.txt": "text", **left})
    run(tmp_path / "en", tmp_path / "de")
    assert contents(tmp_path / "de").keys() == {"sub/a.txt", ".model.0badcafe.partial"}


def test_a_replaced_output_keeps_its_mode(tmp_path):
    write(tmp_path, {"a.txt": "text", "b.txt": "earlier"})
    (tmp_path / "b.txt").chmod(0o600)
    run(tmp_path / "a.txt", tmp_path / "b.txt", force=True)
    assert (tmp_path / "b.txt").stat().st_mode & 0o777 == 0o600


COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500)


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.docx", COMPOUND, "an old Office file"),
        ("a.xlsx", COMPOUND + "EncryptedPackage".encode("utf-16-le"), "with a password"),
        ("a.txt", b"%PDF-1.7\n", "a PDF"),
        ("a.docx", b"{\\rtf1 text}", "Rich Text"),
        ("a.pdf", b"\n<!DOCTYPE html><p>Not found", "a web page"),
        ("a.pdf", b"\x89PNG\r\n\x1a\n", "a picture"),
        ("a.csv", b"PK\x03\x04", "a zip file"),
        ("a.po", b"\x1f\x8b\x08\x00", "a compressed archive"),
    ],
)
def test_a_suffix_that_lies_is_named(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=f"{name}: it is .*{cause}"):
        run(tmp_path / name, tmp_path / "out")


def test_the_command(t5, tmp_path):
    write(tmp_path / "en", {"a.html": "<p>The <b>house</b> is old.</p>", "b.po": "msgid"})
    command = ["translate", "-m", T5_SMALL, "-i", tmp_path / "en"]
    result = cli(*command, "-o", tmp_path / "de", "--json")
    assert result.returncode == 2 and "b.po, line 1" in result.stderr
    assert json.loads(result.stdout)["files"] == 1
    assert contents(tmp_path / "de") == {"a.html": "<p>Das <b>Haus</b> ist alt.</p>"}
    assert_fails(cli(*command), 2, "-o")
