import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dragoman.errors import InputError
from dragoman.text.lines import MAX_LINE, decode_lines, read_aligned

lines = st.lists(st.text("ab ü出😍\r\u2028\x85\f"), max_size=6)
MARKS = {"utf-8": codecs.BOM_UTF8, "utf-16le": b"\xff\xfe", "utf-16be": b"\xfe\xff"}


@given(lines, st.sampled_from([None, *MARKS]), st.integers(1, 9))
def test_any_chunks_of_any_marked_encoding_give_the_same_lines(lines, encoding, size):
    text = "".join(f"{line}\n" for line in lines)
    data = MARKS.get(encoding, b"") + text.encode(encoding or "utf-8")
    chunks = [data[i : i + size] for i in range(0, len(data), size)]
    assert list(decode_lines(chunks, "input")) == lines


def test_a_line_is_given_before_more_is_read():
    chunks = iter([b"a\n", b"b"])
    assert next(decode_lines(chunks, "input")) == "a"
    assert list(decode_lines(chunks, "input")) == ["b"]


def test_bad_bytes_are_placed_and_the_lines_before_them_survive():
    found = []
    with pytest.raises(InputError, match=r"input, line 3: byte 0xe9 .*--encoding"):
        found.extend(decode_lines([b"one\ntw", b"o\ncaf\xe9\n"], "input"))
    assert found == ["one", "two"]
    assert list(decode_lines([b"caf\xe9"], "input", "latin1")) == ["café"]


@pytest.mark.parametrize(
    ("chunks", "encoding", "message"),
    [
        (["Hello\n".encode("utf-16le")], "utf-8", "UTF-16"),
        ([b"ab\xc3"], "utf-8", "line 1"),
        ([b"a"], "klingon", "unknown encoding"),
        ([b"a" * (MAX_LINE // 2 + 1)] * 2, "utf-8", "longer than"),
    ],
)
def test_refusals(chunks, encoding, message):
    with pytest.raises(InputError, match=message):
        list(decode_lines(chunks, "input", encoding))


def test_aligned_files(tmp_path):
    first, second = tmp_path / "a", tmp_path / "b"
    first.write_bytes(b"one\r\ntwo\r\n\r\n")
    second.write_bytes(b"eins\nzwei")
    assert read_aligned(first, second) == [["one", "two"], ["eins", "zwei"]]
    second.write_bytes(b"eins\rzwei")
    with pytest.raises(InputError, match=r"has 3 lines.*has 1"):
        read_aligned(first, second)
