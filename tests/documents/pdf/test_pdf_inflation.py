"""No filter, in any kind of stream, inflates beyond the limits."""

import base64
import io
import random
import subprocess
import sys
import zlib

import pikepdf
import pytest
from PIL import Image
from support.pdf import build, line, lzw, with_structural_streams

from dragoman.documents.core.document import Malformed, Reading
from dragoman.documents.pdf import reader
from dragoman.documents.pdf.filters import Inflater

ROUND = 7_363_203  # What one round of `lzw` inflates to.


def read(data):
    return reader.read(data, Reading("en", "de"))


def spaces(data, rounds):
    return data + b" " * (ROUND * rounds)


def run_length(data, rounds):
    return b"".join(b"\0%c" % byte for byte in data) + b"\x81 " * (ROUND * rounds // 128) + b"\x80"


def predicted(data, rounds):
    """One row of one column for each byte, with PNG's filter 0."""
    return lzw(b"".join(b"\0%c" % byte for byte in data), rounds)


CHAINS = {
    "/Filter/LZWDecode": lzw,
    "/Fil#74er % a comment\n/LZ#57/Note(>> stream \\) endobj)": lzw,
    "/Filter/LZWDecode/DecodeParms<</Predictor 10/Columns 1>>": predicted,
    "/Filter[/FlateDecode/LZWDecode]": lambda *given: zlib.compress(lzw(*given)),
    "/Filter[/LZWDecode/LZWDecode]": lambda *given: lzw(lzw(*given)),
    "/Filter[/AHx/LZW]": lambda *given: lzw(*given).hex().encode() + b">",
    "/Filter[/A85/LZW]": lambda *given: base64.a85encode(lzw(*given)) + b"~>",
    "/Filter/FlateDecode": lambda *given: zlib.compress(spaces(*given), 1),
    "/Filter/RunLengthDecode": run_length,
    "/Filter[/Fl/A85]": lambda data, rounds: zlib.compress(
        b"z" * (ROUND * rounds // 4) + base64.a85encode(data) + b"~>"
    ),
}


@pytest.mark.parametrize("where", ["objects", "xref"])
@pytest.mark.parametrize("filters", CHAINS)
def test_a_structural_stream_is_read_unless_it_is_too_large(filters, where):
    def file(rounds):
        return with_structural_streams(filters, lambda data: CHAINS[filters](data, rounds), where)

    assert [segment.source.text for segment in read(file(0)).segments] == ["Word"]
    with pytest.raises(Malformed, match="inflates to over 64 MiB"):
        read(file(10))


@pytest.mark.parametrize(
    ("filters", "encode", "copies", "cause"),
    [
        ("/Filter/LZWDecode", lambda data: lzw(data, 8), 5, "over 256 MiB"),
        ("/Filter[/Fl/LZW]", lambda _: zlib.compress(bytes(5 << 20)), 1, "too much LZW"),
        ("/Filter 9 0 R", lzw, 1, "damaged"),
        ("/Filter/LZW/DecodeParms 9 0 R", lzw, 1, "damaged"),
        ("/Filter/Fl/Filter/LZW", lzw, 1, "damaged"),
        ("/Filter/LZW/Note/Encrypt", lzw, 1, "cannot be measured"),
        ("/Note" + "(obj<<" * 5000 + ")" * 5000, bytes, 1, "overlap"),
    ],
    ids=range(7),
)
def test_what_would_get_round_the_limit_is_refused(filters, encode, copies, cause):
    with pytest.raises(Malformed, match=cause):
        read(with_structural_streams(filters, encode, copies=copies))


@pytest.mark.parametrize(("place", "limit"), [("content", 16), ("font", 16), ("picture", 64)])
def test_other_streams_in_lzw(place, limit):
    def file(rounds):
        def change(opened):
            page = opened.pages[0]
            data = lzw(line("Word").encode() if place == "content" else b" ", rounds)
            stream = opened.make_stream(data, Filter=pikepdf.Name.LZWDecode)
            if place == "content":
                page.Contents = stream
            elif place == "font":
                page.Resources.Font.R.ToUnicode = stream
            else:
                page.Resources.XObject.Unused = stream

        return build(line("Word"), change=change, compress_streams=False)

    assert [segment.source.text for segment in read(file(0)).segments] == ["Word"]
    with pytest.raises(Malformed, match=f"inflates to over {limit} MiB"):
        read(file(10))


def test_lzw_from_another_encoder_is_measured_to_the_byte():
    data = bytes(random.Random(0).choices(b"aaaabbc d", k=60_000))
    Image.frombytes("L", (len(data), 1), data).save(
        file := io.BytesIO(), "TIFF", compression="tiff_lzw"
    )
    tags = Image.open(file).tag_v2
    [start], [size] = tags[273], tags[279]  # Its one strip.
    packed, header = file.getvalue()[start:][:size], pikepdf.Dictionary(Filter=pikepdf.Name.LZW)
    assert Inflater(size).inflate(header, packed, len(data)) == data
    with pytest.raises(Malformed, match="inflates to over"):
        Inflater(size).inflate(header, packed, len(data) - 1)


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's record of the peak memory")
def test_500_mib_are_refused_in_little_memory():
    script = (
        "import sys\n"
        "from dragoman.documents.core.document import Malformed, Reading\n"
        "from dragoman.documents.pdf import reader as pdf\n"
        "try: pdf.read(sys.stdin.buffer.read(), Reading(None, None))\n"
        "except Malformed: print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    data = with_structural_streams("/Filter/LZWDecode", lambda data: lzw(data, 72))
    assert int(subprocess.check_output([sys.executable, "-c", script], input=data)) < 150_000
