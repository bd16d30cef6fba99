"""A document's rows: each is a paragraph, a block of them, or cues that share a sentence."""

from collections import Counter
from collections.abc import Iterator, Sequence

from dragoman.documents.prose.paragraphs import Paragraph
from dragoman.files import text_digest
from dragoman.projects.prose import matching
from dragoman.projects.prose.matching import Held
from dragoman.projects.prose.planning import Item, sources_of
from dragoman.projects.records import Record
from dragoman.projects.rows import Row


def grouped(items: Sequence[Item]) -> Iterator[tuple[str, list[Item]]]:
    """The items of each row, with its id."""
    groups: list[list[Item]] = []
    for item in items:
        if not (groups and (item.is_joined or item.record.follows)):
            groups.append([])
        groups[-1].append(item)
    repeats = Counter[str]()
    for group in groups:
        repeats[source := group[0].record.source] += 1
        yield f"{source}#{repeats[source]}", group


def row(id: str, items: Sequence[Item], held: Sequence[Held], record: Record) -> Row:
    """`held` is what the file has for the items."""
    found = [] if record.is_missing else [p for each in held for p in each.paragraphs]
    sources = [segment for item in items for segment in item.segments]
    made = Row.of(record, id, "", sources)
    made.translated = [segment for each in found for segment in each.block.segments]
    made.source_digest = sources_of([item.record for item in items])
    made.record_key = items[0].record.source
    made.digest = text_digest(*(paragraph.digest for paragraph in found)) if found else ""
    made.place = next((each.place for each in held if each.paragraphs), "")
    made.has_markup_as_text = False
    is_passage = any(item.record.follows for item in items) and made.is_paired
    if items[0].paragraph.splice and not is_passage:
        made.raw = spelt([item.paragraph for item in items]), matching.spelt(held) if found else ""
    else:
        has_markup = any(segment.marks for segment in (*sources, *made.translated))
        made.is_editable = not has_markup and (made.is_paired or not found)
    return made


def spelt(paragraphs: Sequence[Paragraph]) -> str:
    splice = paragraphs[0].splice
    return splice.text[paragraphs[0].block.start : paragraphs[-1].block.end] if splice else ""
