"""Finds where a document's translations stand in the file that was written."""

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dragoman.documents import formats
from dragoman.documents.core.catalogue import CatalogueDocument, entries_of
from dragoman.documents.core.document import Document, Malformed, Reading, Segment
from dragoman.documents.core.splice import Splice
from dragoman.documents.editing.editor import paired, read_translation
from dragoman.documents.formats import Format
from dragoman.documents.pairs import as_it_stands

_NO_LETTER = re.compile(r"[\W_]+")
_BEGINNING = 12  # Letters. So many tell on which line a text begins.
_SHORTEST = 4
_MOST_LINES = 200


def places(format: Format, source: Document, data: bytes, reading: Reading) -> list[str]:
    """One for each of the source's segments. `data` is the file with their translations.

    It reads that file again, so call it only when the places are wanted.
    """
    if reading.text_only:
        format, reading = formats.named("markdown"), replace(reading, text_only=False)
    elif format.kind == "whole":
        return [segment.place for segment in source.segments]  # The pages stay as they are.
    is_bilingual = any(entry.source is not None for entry in entries_of(source))
    try:
        written = read_translation(format, data, replace(reading, overwrite=True), is_bilingual)
        if isinstance(source, CatalogueDocument) and isinstance(written, CatalogueDocument):
            found = dict(_by_key(source, written))
            return [found.get(segment, "") for segment in source.segments]
    except Malformed:
        return [""] * len(source.segments)  # A report with no places is better than none.
    # Subtitles that overlap give their segments in an order that depends on their full stops.
    ours, theirs = (sorted(each.segments, key=lambda s: s.line) for each in (source, written))
    found = dict(zip(ours, _by_text(ours, theirs), strict=True))
    return [found[segment] for segment in source.segments]


def _by_key(source: CatalogueDocument, written: CatalogueDocument) -> Iterator[tuple[Segment, str]]:
    theirs = paired(source.catalogue, written.catalogue)
    for key, entry in source.catalogue.entries.items():
        if entry.segments and (other := theirs.get(key)):
            found = _by_text(entry.segments, other.translated or as_it_stands(other))
            yield from zip(entry.segments, found, strict=True)


def _by_text(ours: Sequence[Segment], written: Sequence[Segment]) -> list[str]:
    """Goes by the letters, since a translation need not read as the same segments again."""
    from rapidfuzz.distance import Levenshtein

    if len(written) < 2 and len(ours) < 2:
        return [written[0].place if written else ""] * len(ours)
    texts = [_letters(segment.translation.text) for segment in ours]
    found = [_letters(segment.source.text) for segment in written]
    whole, other = "".join(texts), "".join(found)
    # The hint keeps the time linear for two long texts that hardly differ.
    blocks = Levenshtein.opcodes(whole, other, score_hint=64).as_matching_blocks()[:-1]
    starts, result = [0, *itertools.accumulate(map(len, found))], []
    for text, end in zip(texts, itertools.accumulate(map(len, texts)), strict=True):
        start = end - len(text)
        index = bisect.bisect_right(blocks, start, key=lambda block: block.a + block.size)
        if index == len(blocks):
            result.append(written[-1].place if written else "")
            continue
        at = blocks[index].b + max(0, start - blocks[index].a)
        index = bisect.bisect_right(starts, at) - 1
        result.append(
            written[index].place if at == starts[index] else _inside(written[index], text)
        )
    return result


def _inside(segment: Segment, letters: str) -> str:
    """For a translation that reads as the rest of another, which has lost its full stop."""
    splice, first = segment.writer, segment.line
    if not (first and type(splice) is Splice):  # A notebook's cell has other lines than its file.
        return segment.place
    starts = [*splice.line_starts[first - 1 : first + _MOST_LINES], len(splice.text)]
    for number, (start, end) in enumerate(itertools.pairwise(starts[:_MOST_LINES]), first):
        own = _letters(splice.text[start:end])
        # The line may end before the text's beginning does.
        beginnings = tuple(letters[:length] for length in range(_SHORTEST, _BEGINNING))
        if letters[:_BEGINNING] in own or own.endswith(beginnings):
            return f"line {number}"
    return segment.place


def _letters(text: str) -> str:
    return _NO_LETTER.sub("", text)
