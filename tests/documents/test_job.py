import json
import os
import re
import shutil
import subprocess

import polib
import pytest
from lxml import etree
from support import T5_SMALL, assert_fails, cli, shared
from support.documents import same, shout, translated

import dragoman
from dragoman import InputError
from dragoman.documents import formats
from dragoman.documents.document import Reading
from dragoman.documents.job import Job


def job(seen=None, **options):
    def translate(segments):
        for marked in segments:
            if seen is not None:
                seen.append(marked.text)
            if "crash" in marked.text:
                raise KeyboardInterrupt
            yield shout(marked), ("odd",) * ("odd" in marked.text)

    return Job(translate, Reading("en", "de"), **options)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def contents(folder):
    return {str(p.relative_to(folder)): p.read_text() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize(("reuse", "count"), [(True, 2), (False, 3)])
def test_a_repeated_segment_is_translated_once_and_warned_of_at_each_place(tmp_path, reuse, count):
    write(tmp_path, {"a.md": "odd\n\neven\n\nodd\n"})
    report = job(seen := [], reuse=reuse).run(tmp_path / "a.md", tmp_path / "b.md")
    assert len(seen) == count and (tmp_path / "b.md").read_text() == "ODD\n\nEVEN\n\nODD\n"
    assert report.warnings == [f"{tmp_path / 'a.md'}, line {line}: odd" for line in (1, 5)]
    assert str(report) == "3 segments in 1 file, 2 warnings"


def test_output_is_whole_or_absent_and_never_over_the_input(tmp_path):
    write(tmp_path, files := {"a.txt": "one\n\ncrash", "b.txt": "earlier"})
    with pytest.raises(KeyboardInterrupt):
        job().run(tmp_path / "a.txt", tmp_path / "b.txt")
    assert contents(tmp_path) == files
    (tmp_path / "soft.txt").symlink_to("a.txt")
    os.link(tmp_path / "a.txt", tmp_path / "hard.txt")
    for output in ("a.txt", "soft.txt", "hard.txt", "."):
        with pytest.raises(InputError, match="never written over"):
            job().run(tmp_path / "a.txt", tmp_path / output)
    with pytest.raises(InputError, match="another folder"):
        job().run(tmp_path, tmp_path)


def test_a_folder_is_mirrored_and_one_bad_file_stops_no_other(tmp_path):
    others = {"c.css": "p {}", "d.xml": "<manifest/>"}
    write(
        tmp_path,
        {"a.json": "{", "sub/B.TXT": "text", ".git/e.txt": "x", "de/f.txt": "old", **others},
    )
    report = job().run(tmp_path, tmp_path / "de")
    assert contents(tmp_path / "de") == {"sub/B.TXT": "TEXT", "f.txt": "old", **others}
    [failure] = report.failures
    assert "a.json, line 1" in failure and (report.files, report.copied) == (1, 2)


def test_bad_paths_and_sizes_are_named(tmp_path):
    write(tmp_path, {"a.odd": "text", "latin.txt": "text"})
    with (tmp_path / "big.txt").open("wb") as file:
        file.truncate(65 << 20)
    for name, format, message in (
        ("absent.txt", None, "does not exist"),
        ("a.odd", None, "give --format"),
        ("a.odd", "pdf", "no format 'pdf'"),
        ("big.txt", None, "larger than 64 MiB"),
    ):
        with pytest.raises(InputError, match=message):
            job(format=format).run(tmp_path / name, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_command(t5, tmp_path):
    write(tmp_path / "en", {"a.html": "<p>The <b>house</b> is old.</p>", "b.po": "msgid"})
    command = ["translate", "-m", T5_SMALL, "-i", tmp_path / "en"]
    result = cli(*command, "-o", tmp_path / "de", "--json")
    assert result.returncode == 2 and "b.po, line 1" in result.stderr
    assert json.loads(result.stdout)["files"] == 1
    assert contents(tmp_path / "de") == {"a.html": "<p>Das <b>Haus</b> ist alt.</p>"}
    assert_fails(cli(*command), 2, "-o")


def samples():
    paths = sorted(shared("data/formats").glob("*/*"))
    french = ("django-comments", "everything-core", "birds")
    return [(p, "fr" if p.name.startswith(french) else "de") for p in paths if p.suffix != ".tmx"]


def skeleton(path, data):
    """All that translating must leave as it is."""
    text = data.decode("utf-8-sig")
    if (format := formats.of(path)) == "po":
        entries = polib.pofile(text)
        return [(e.msgctxt, e.msgid, e.occurrences, {*e.flags} - {"fuzzy"}) for e in entries]
    if format == "xliff":
        root = etree.fromstring(data)
        for unit in root.iter("{*}trans-unit", "{*}segment"):
            if (target := unit.find("{*}target")) is not None:
                inline = [
                    sorted(e.tag for e in side.iterdescendants()) for side in (unit[0], target)
                ]
                assert inline[0] == inline[1]
                unit.remove(target)
        ours = ("state", "subState", "trgLang")
        return [(e.tag, e.text, [a for a in e.items() if a[0] not in ours]) for e in root.iter()]
    if format == "markdown":
        from markdown_it import MarkdownIt

        text = MarkdownIt("commonmark").enable("table").render(text)
    if format in ("html", "markdown"):
        text = re.sub(r'(alt|title|lang|value|placeholder|summary|aria-label)="[^"]*"', "", text)
        return sorted(re.findall(r"<pre>.*?</pre>|<code>.*?</code>|<[^>]*>", text, re.DOTALL))
    return re.findall(r".*\n.*-->.*|<v [^>]*>", text)


def test_an_identity_changes_nothing_but_targets_and_review_marks():
    for path, target in samples():
        data, format = path.read_bytes(), formats.of(path)
        result = translated(format, data, same, target=target, overwrite=True)
        assert result == data or format in ("po", "xliff"), path.name
        assert skeleton(path, result) == skeleton(path, data), path.name
        shouted = translated(format, data, target=target, overwrite=True)
        assert shouted != result and skeleton(path, shouted) == skeleton(path, data), path.name


@pytest.mark.slow
def test_real_files_translate_with_their_structure_intact(t5, tmp_path):
    for path, target in samples():
        output = tmp_path / path.name
        report = dragoman.load(T5_SMALL, target=target).translate_file(path, output, overwrite=True)
        assert len(report.warnings) <= 1 + report.segments // 20
        assert skeleton(path, output.read_bytes()) == skeleton(path, path.read_bytes()), path.name
        if path.suffix == ".po" and shutil.which("msgfmt"):
            subprocess.run(
                ["msgfmt", "--check", "--use-fuzzy", "-o", os.devnull, output], check=True
            )
