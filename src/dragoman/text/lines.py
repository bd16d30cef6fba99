"""Turns bytes into lines. Only a line feed ends a line."""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import BinaryIO, cast

import webencodings

from dragoman.errors import InputError, first_line

MAX_LINE = 1 << 24
"""The longest line that is accepted, in characters."""
CHUNK = 1 << 16


def decode_lines(chunks: Iterable[bytes], name: str, encoding: str = "utf-8") -> Iterator[str]:
    """Yields each line, without its line feed, as soon as it is complete.

    A byte order mark overrides `encoding`.
    """
    number, size = 1, 0
    unfinished: list[str] = []
    try:
        for text in _decode(chunks, encoding):
            if number == 1 and not size and 3 * text.count("\0") > len(text):
                raise InputError(
                    f"{name} is binary, or UTF-16 with no byte order mark; "
                    "give text, or --encoding utf-16le"
                )
            *ends, rest = text.split("\n")
            if size + len(ends[0] if ends else rest) > MAX_LINE:
                raise InputError(
                    f"{name}, line {number}: longer than {MAX_LINE:,} characters; split it"
                )
            for end in ends:
                yield "".join([*unfinished, end])
                number, size, unfinished = number + 1, 0, []
            unfinished.append(rest)
            size += len(rest)
    except UnicodeDecodeError as error:
        raise InputError(
            f"{name}, line {number}: byte 0x{error.object[error.start]:02x} is not {encoding} "
            "text; name the right encoding with --encoding, such as windows-1252"
        ) from None
    if size:
        yield "".join(unfinished)


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """Unpacks a file whose name ends in .gz."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield cast(BinaryIO, file)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is not whole gzip ({first_line(error)}); get it again") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from error


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """A file's lines, with neither LF nor CRLF."""
    with open_bytes(path) as file:
        for line in decode_lines(iter(lambda: file.read(CHUNK), b""), str(path), encoding):
            yield line.removesuffix("\r")


def aligned_lines(first: Path, second: Path, encoding: str = "utf-8") -> Iterator[tuple[str, str]]:
    """The lines of two files that must have equally many."""
    counts, unmatched = [0, 0], False
    for one, other in zip_longest(read_lines(first, encoding), read_lines(second, encoding)):
        counts[0] += one is not None
        counts[1] += other is not None
        if one is not None and other is not None:
            yield one, other
        elif (one or other or "").strip():  # Blank lines at the end shift nothing.
            unmatched = True
    if unmatched:
        raise InputError(
            f"{first} has {counts[0]} lines and {second} has {counts[1]}; "
            "they must match line by line"
        )


def read_aligned(first: Path, second: Path, encoding: str = "utf-8") -> list[list[str]]:
    """The lines of two aligned files, as one list for each file."""
    pairs = list(aligned_lines(first, second, encoding))
    return [[pair[side] for pair in pairs] for side in (0, 1)]


def find_encoding(label: str) -> webencodings.Encoding:
    if encoding := webencodings.lookup(label):
        return encoding
    raise InputError(f"unknown encoding {label!r}; name one such as utf-8 or windows-1252")


def _decode(chunks: Iterable[bytes], encoding: str) -> Iterator[str]:
    decoder = webencodings.IncrementalDecoder(find_encoding(encoding), errors="strict")
    for i, chunk in enumerate(chunks):
        try:
            # The decoder would hold a first line back until it is as long as a byte order mark.
            yield decoder.decode(chunk, final=not i and len(chunk) < 3 and chunk.endswith(b"\n"))
        except UnicodeDecodeError as error:
            # The lines before the bad byte are good, and counting them gives its line number.
            codec = (decoder.encoding or webencodings.lookup(encoding)).codec_info
            yield codec.decode(error.object[: error.start], "ignore")[0]
            raise
    yield decoder.decode(b"", final=True)
