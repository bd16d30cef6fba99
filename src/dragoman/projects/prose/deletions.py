"""Tells a deleted paragraph from one that a translator has joined to its neighbour.

Both leave fewer paragraphs than there were. The state has no translation's text, so each record has
a sketch of it: its length, and the hashes of a few runs of its letters.
"""

import base64
import heapq
import re
import zlib
from collections.abc import Sequence, Set
from typing import NamedTuple

from dragoman.documents.prose.paragraphs import Paragraph
from dragoman.projects.records import Record

_RUN, _SAMPLES = 6, 12
_SKETCH = re.compile(r"(\d{1,9}) ((?:[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?)")
# Unrelated texts of one language share a few runs, and a corrected text keeps many.
_MOST_BY_CHANCE, _CLEAR_LEAD = 0.25, 0.3


class _Sketch(NamedTuple):
    length: int
    samples: list[bytes]

    def share(self, runs: Set[bytes]) -> float:
        return sum(each in runs for each in self.samples) / len(self.samples)


def sketch(paragraphs: Sequence[Paragraph]) -> str:
    if not (text := _text(paragraphs)):
        return ""
    samples = b"".join(map(_short, heapq.nsmallest(_SAMPLES, _hashes(text))))
    return f"{len(text)} {base64.b64encode(samples).decode()}"


def survivors(records: Sequence[Record], found: Sequence[Paragraph]) -> list[int] | None:
    """Gives the index of each paragraph's record, if each is plainly a version of that one alone.

    The other records' translations were then deleted.
    """
    if not (sketches := _sketches(records)):
        return None
    owners: list[int] = []
    for paragraph in found:
        runs = _runs([paragraph])
        shares = [each.share(runs) for each in sketches]
        *_, second, best = sorted(shares)
        owner = shares.index(best)
        if best - second < _CLEAR_LEAD or (owners and owner <= owners[-1]):
            return None
        owners.append(owner)
    for owner, paragraph in zip(owners, found, strict=True):
        growth, runs = len(_text([paragraph])) - sketches[owner].length, _runs([paragraph])
        for at in {owner - 1, owner + 1} - {-1, len(sketches), *owners}:
            if 2 * growth > sketches[at].length or sketches[at].share(runs) > _MOST_BY_CHANCE:
                return None
    return owners


def may_lack_one(records: Sequence[Record], found: Sequence[Paragraph]) -> bool:
    """Tells whether paragraphs that look like a join show no trace of one of their parts."""
    sketches, runs = _sketches(records), _runs(found)
    shares = [each.share(runs) for each in sketches]
    if shares and min(shares) <= _MOST_BY_CHANCE < max(shares):
        return True
    # Where the letters leave it open, the length tells whether there is room for each part.
    faint = [each.length for each, share in zip(sketches, shares, strict=True) if share < 0.5]
    whole = sum(each.length for each in sketches)
    return bool(faint) and len(_text(found)) < whole - 0.75 * min(faint)


def _sketches(records: Sequence[Record]) -> list[_Sketch]:
    """There are none unless each record has one."""
    sketches = []
    for record in records:
        if not (found := _SKETCH.fullmatch(record.sketch)) or not found[2]:
            return []
        data = base64.b64decode(found[2])
        sketches.append(_Sketch(int(found[1]), [data[i : i + 2] for i in range(0, len(data), 2)]))
    return sketches


def _text(paragraphs: Sequence[Paragraph]) -> str:
    return " ".join(word for each in paragraphs for word in each.raw.casefold().split())


def _hashes(text: str) -> set[int]:
    """A run is counted in bytes, since a Chinese character says more than a Latin letter."""
    data = f" {text} ".encode("utf-8", "surrogatepass")
    return {zlib.crc32(data[at : at + _RUN]) for at in range(max(1, len(data) - _RUN + 1))}


def _runs(paragraphs: Sequence[Paragraph]) -> set[bytes]:
    return set(map(_short, _hashes(_text(paragraphs))))


def _short(number: int) -> bytes:
    return (number & 0xFFFF).to_bytes(2)
