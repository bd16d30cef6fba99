"""What `merge` has to know, which travels in the XLIFF's header, where tools leave it alone."""

import base64
import hashlib
import json
import re
import zlib
from collections.abc import Sequence
from typing import TypeVar

import msgspec

from dragoman.documents.core.document import Malformed, Reading, Segment
from dragoman.documents.core.units import Token
from dragoman.text.marked import Marked, Tag

VERSION = 1
_LABEL = re.compile(r"\s*dragoman-(skeleton|handoff)-(\d{1,9})\s")
_OTHER_KIND = {
    "skeleton": "it was made from one document; run `dragoman merge DOCUMENT XLIFF -o OUTPUT`",
    "handoff": "it was made from a project; run `dragoman merge XLIFF` in that project's folder",
}
_MOST_UNPACKED = 1 << 28
MOST_PACKED = 9_000_000
"""libxml2, which many tools use, reads no text of over ten million characters."""


class Draft(msgspec.Struct, array_like=True):
    """A machine translation as extracted. It reveals a person's edits, and has what XML cannot."""

    text: str
    tags: tuple[Tag, ...]
    reason: str
    mnemonic: str = ""

    @property
    def marked(self) -> Marked:
        return Marked(self.text, self.tags, mnemonic=self.mnemonic)

    def suits(self, source: Marked) -> bool:
        pairs = zip(self.tags, source.tags, strict=False)
        return len(self.tags) in (0, len(source.tags)) and all(
            0 <= tag.start <= tag.end <= len(self.text) and tag.parent == theirs.parent
            for tag, theirs in pairs
        )


class Skeleton(msgspec.Struct):
    release: str
    """The version of Dragoman that made it."""
    document: str
    segments: str
    """`document` is a digest of the file's bytes, and `segments` of what was read in them."""
    format: str
    source: str | None
    target: str | None
    encoding: str
    overwrite: bool
    keys: tuple[str, ...]
    skip_keys: tuple[str, ...]
    drafts: list[Draft]
    """One for each segment, or none."""
    line_length: int | None = None
    reading_speed: float | None = None

    def reading(self, name: str) -> Reading:
        how = self.encoding, self.overwrite, self.keys, self.skip_keys
        limits = {"line_length": self.line_length, "reading_speed": self.reading_speed}
        return Reading(self.source, self.target, *how, name=name, **limits)  # type: ignore[arg-type]


class OwnMarkup(msgspec.Struct, array_like=True):
    """A person's translation as extracted, where its markup is not that of its source."""

    target: list[Token]
    codes: dict[str, str]
    """It has a name for what each code stands for that the source lacks, by the code's id."""


class HandedRow(msgspec.Struct, array_like=True):
    """An entry or a paragraph of a project, as it was when it was handed off."""

    id: str
    record_key: str
    source_digest: str
    digest: str
    """Of its translation."""
    text: tuple[str, ...]
    drafts: list[Draft | None]
    codes: list[dict[str, str]]
    """These three have an item for each segment. The last has the text of each placeholder."""
    own: dict[int, OwnMarkup] = {}
    """By the index of the segment."""


class Handoff(msgspec.Struct):
    """What takes the skeleton's place in the XLIFF of a project, for one of its files."""

    release: str
    file: str
    """As the state file names it."""
    source: str
    target: str
    rows: list[HandedRow]


H = TypeVar("H", Skeleton, Handoff)


def packed(header: Skeleton | Handoff) -> str:
    text = base64.b64encode(zlib.compress(msgspec.json.encode(header))).decode()
    lines = (text[at : at + 76] for at in range(0, len(text), 76))
    return "\n".join([f"dragoman-{type(header).__name__.lower()}-{VERSION}", *lines])


def unpacked(text: str, line: int, kind: type[H]) -> H | None:
    """It is None if the text is another tool's."""
    if not (label := _LABEL.match(text)):
        return None
    if label[1] != kind.__name__.lower():
        raise Malformed(line, _OTHER_KIND[label[1]])
    if int(label[2]) != VERSION:
        raise Malformed(line, "it was made by a later Dragoman; upgrade, and merge again")
    try:
        unpacker = zlib.decompressobj()
        data = unpacker.decompress(base64.b64decode(text[label.end() :]), _MOST_UNPACKED)
        if unpacker.eof:
            return msgspec.json.decode(data, type=kind)
    except (ValueError, zlib.error, msgspec.DecodeError):
        pass
    raise damaged(line)


def damaged(line: int) -> Malformed:
    return Malformed(line, "its <skl> is damaged; copy it in from the XLIFF that `extract` wrote")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def segments_digest(segments: Sequence[Segment]) -> str:
    return digest(json.dumps([segment.source[:2] for segment in segments]).encode())
