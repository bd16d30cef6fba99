"""Bilingual copies of real files, and split subtitles, in the tools that judge their formats."""

import re
import subprocess
from collections import Counter

import pytest
from support import office, shared
from support.documents import shout, sources, translated
from support.oracles import check_opens, program

from dragoman.documents import formats

pytestmark = pytest.mark.slow


def samples(*kinds):
    return [path for kind in kinds for path in sorted(shared(f"data/formats/{kind}").iterdir())]


def written(path, folder, **reading):
    output = folder / path.name
    output.write_bytes(translated(formats.of(path), path.read_bytes(), shout, **reading))
    return output


def words(path):
    texts = sources(formats.of(path), path.read_bytes(), source=None, target=None)
    return Counter(re.findall(r"[A-Za-z]{4,}", " ".join(texts)))


@pytest.mark.parametrize("kind", ["md", "mdx", "html", "epub", "docx", "srt", "vtt", "ass"])
def test_no_word_is_lost_and_no_id_or_picture_is_repeated(tmp_path, kind):
    def unique(path):
        data = path.read_bytes()
        text = b"".join(office.members(data).values()) if data[:2] == b"PK" else data
        pattern = rb' (?:w:)?id="[^"]*"(?!></a>)|paraId="\w+"|<img|!\[|<w:drawing|```|<pre'
        return Counter(re.findall(pattern, text))

    for path in samples(kind):
        alone = words(written(path, tmp_path))
        output = written(path, tmp_path, bilingual=True)
        before, after = words(path), words(output)
        assert not before - after, path.name
        # A picture inside a sentence stands only in the source, and so does its description.
        assert (alone - after).total() <= 0.01 * alone.total(), (path.name, alone - after)
        assert unique(output) == unique(path), path.name
        check_opens(output)


@pytest.mark.parametrize("target", ["de", "ar"])
def test_epubcheck_finds_nothing_new(tmp_path, target):
    def findings(path):
        command = [program("java"), "-jar", program("epubcheck"), path]
        said = subprocess.run(command, capture_output=True, text=True, check=False)
        assert "EPUBCheck completed" in said.stdout + said.stderr
        return Counter(re.findall(r"^(?:FATAL|ERROR|WARNING)\([\w-]+\)", said.stderr, re.MULTILINE))

    for path in samples("epub"):
        output = written(path, tmp_path, bilingual=True, target=target)
        assert not findings(output) - findings(path), path.name


@pytest.mark.parametrize("bilingual", [False, True])
def test_ffmpeg_reads_every_part_of_a_split_cue(tmp_path, bilingual):
    def count(path):
        return len(re.findall("-->|^Dialogue:", path.read_text("utf-8-sig"), re.MULTILINE))

    for path in samples("srt", "vtt", "ass"):
        output = written(path, tmp_path, bilingual=bilingual, line_length=20)
        command = [program("ffprobe"), "-v", "warning", "-show_entries", "packet=pts", "-of", "csv"]
        said = subprocess.run([*command, output], capture_output=True, text=True, check=True)
        assert (said.stderr, said.stdout.count("packet")) == ("", count(output)), path.name
        assert count(output) > count(path)
