"""What `merge` has to know, which travels in the XLIFF's header, where tools leave it alone."""

import base64
import hashlib
import json
import re
import zlib
from collections.abc import Sequence

import msgspec

from dragoman.documents.core.document import Malformed, Reading, Segment
from dragoman.text.marked import Marked, Tag

VERSION = 1
_LABEL = re.compile(r"\s*dragoman-skeleton-(\d{1,9})\s")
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

    def reading(self, name: str) -> Reading:
        how = self.encoding, self.overwrite, self.keys, self.skip_keys
        return Reading(self.source, self.target, *how, name=name)

    def packed(self) -> str:
        text = base64.b64encode(zlib.compress(msgspec.json.encode(self))).decode()
        lines = (text[at : at + 76] for at in range(0, len(text), 76))
        return "\n".join([f"dragoman-skeleton-{VERSION}", *lines])


def unpacked(text: str, line: int) -> Skeleton | None:
    """Decodes a skeleton. Gives None if the text is another tool's skeleton."""
    if not (label := _LABEL.match(text)):
        return None
    if int(label[1]) != VERSION:
        raise Malformed(line, "it was made by a later Dragoman; upgrade, and merge again")
    try:
        unpacker = zlib.decompressobj()
        data = unpacker.decompress(base64.b64decode(text[label.end() :]), _MOST_UNPACKED)
        if unpacker.eof:
            return msgspec.json.decode(data, type=Skeleton)
    except (ValueError, zlib.error, msgspec.DecodeError):
        pass
    raise damaged(line)


def damaged(line: int) -> Malformed:
    return Malformed(line, "its <skl> is damaged; copy it in from the XLIFF that `extract` wrote")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def segments_digest(segments: Sequence[Segment]) -> str:
    return digest(json.dumps([segment.source[:2] for segment in segments]).encode())
