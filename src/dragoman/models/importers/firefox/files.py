"""The files of one Firefox model, wherever they come from."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from dragoman.checkpoint.config import LanguagePair
from dragoman.errors import ModelError, first_line

# Limits in bytes. Each is over ten times the largest such file that Mozilla has.
LARGEST_MODEL, LARGEST_SHORTLIST, LARGEST_VOCABULARY = 1 << 30, 1 << 27, 1 << 25


@dataclass(frozen=True)
class File:
    name: str
    """A path or an address, for messages."""
    data: bytes

    @classmethod
    def unpacked(cls, name: str, stored: bytes, limit: int) -> "File":
        """Gunzips by the content and not the name, since a server may have done it already."""
        with reading(name):
            if stored.startswith(b"\x1f\x8b"):
                with gzip.open(io.BytesIO(stored)) as stream:
                    return cls(name, read_at_most(stream, limit))
        return cls(name, stored)


@dataclass(frozen=True, kw_only=True)
class Files:
    model: File
    source_vocabulary: File
    target_vocabulary: File
    shortlist: File | None
    pair: LanguagePair


def read_at_most(stream: IO[bytes] | gzip.GzipFile, limit: int) -> bytes:
    """Reads in chunks, since one large read would allocate `limit` bytes at once."""
    whole = io.BytesIO()
    while chunk := stream.read(1 << 20):
        if whole.tell() + len(chunk) > limit:
            raise ValueError(f"it holds more than {limit:,} bytes")
        whole.write(chunk)
    return whole.getvalue()


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, EOFError, RuntimeError, gzip.BadGzipFile, zlib.error) as error:
        raise ModelError(f"{name} is corrupt ({first_line(error)}); download it again") from error
