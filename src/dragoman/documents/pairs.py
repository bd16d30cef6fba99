"""The one reader of pairs, for `check`, the memory, glossaries and training.

It gives the units of a bilingual file, or of a catalogue and its translation matched by key.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from dragoman.documents import formats
from dragoman.documents.core.catalogue import entries_of
from dragoman.documents.core.document import Reading
from dragoman.documents.core.entries import Entry
from dragoman.documents.core.units import Unit
from dragoman.documents.formats import naming
from dragoman.documents.tables import pairs as tables
from dragoman.errors import InputError
from dragoman.text.direction import Direction, OtherLanguagesError, TextPair, code_of

# These readers take files of any size, gzipped or not.
_MODULES = {".tmx": "tmx", ".xlf": "xliff_units", ".xliff": "xliff_units"}
_MODULES |= {".po": "po_units", ".pot": "po_units"}
_TABLES: dict[str, Callable[[Path, Direction, str], Iterator[TextPair]]] = {
    **dict.fromkeys((".tsv", ".csv"), tables.read_table),
    **dict.fromkeys((".jsonl", ".ndjson"), tables.read_json_lines),
}
SUFFIXES = tuple(suffix for suffix in (*_TABLES, *_MODULES) if suffix != ".pot")
"""The suffixes by which a corpus or a memory is known to hold both languages."""


def suffix_of(path: Path) -> str:
    """The path's suffix in lower case, ignoring a final .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_table(path: Path) -> bool:
    return suffix_of(path) in _TABLES


def is_bilingual(path: Path) -> bool:
    """Whether it is a localisation file or a memory, which can name its own languages."""
    format = formats.of(path)
    return suffix_of(path) in _MODULES or bool(format and format.kind == "bilingual")


def read_units(path: Path, reading: Reading) -> Iterator[Unit]:
    """A table needs both languages, and gives only the columns that have them."""
    suffix = suffix_of(path)
    with naming(path):
        if read_table := _TABLES.get(suffix):
            direction = Direction(reading.source or "", reading.target or "")
            yield from (Unit(*pair) for pair in read_table(path, direction, reading.encoding))
        elif module := _MODULES.get(suffix):
            yield from import_module(f"{__package__}.bilingual.{module}").read_units(path, reading)
        else:
            for entry in _entries(path, reading):
                yield from _units(entry, entry)


def runs_backwards(path: Path, unit: Unit, direction: Direction) -> bool:
    """Whether the unit's target is in the source language. A third language is refused."""
    if unit.languages == (None, None):
        return False
    try:
        return direction.is_reversed(*map(code_of, unit.languages))
    except OtherLanguagesError as error:
        raise OtherLanguagesError(f"{path}, line {unit.line}: {error}") from None


def read_by_key(source: Path, translation: Path, reading: Reading) -> Iterator[Unit]:
    """Pairs the entries of two catalogues, of one language each, by their keys."""
    with naming(translation):
        theirs = {e.key: e for e in _entries(translation, replace(reading, source=reading.target))}
    with naming(source):
        for entry in _entries(source, reading):
            yield from _units(entry, theirs.get(entry.key))


def _entries(path: Path, reading: Reading) -> list[Entry]:
    reading = replace(reading, overwrite=True, name=path.as_posix())
    return entries_of(formats.of_file(path, None).read(formats.file_bytes(path), reading))


def _units(source: Entry, translation: Entry | None) -> Iterator[Unit]:
    """The source's segments are already in the target's plural forms."""
    texts = translation.translations if translation else ()
    places = translation.segments if translation else []
    for index, segment in enumerate(source.segments):
        line = places[min(index, len(places) - 1)].place.removeprefix("line ") if places else 0
        yield Unit(
            segment.source.text,
            texts[index] if index < len(texts) else "",
            line=int(line),
            key=segment.key or source.key,
            context=segment.context,
            is_draft=bool(translation and translation.is_draft),
            category=segment.plural,
        )


def read_terms(path: Path, direction: Direction, encoding: str) -> Iterator[TextPair]:
    """A glossary's rows. In a table, a row may end after its source."""
    if path.suffix.lower() in (".csv", ".tsv"):
        yield from tables.read_table(path, direction, encoding, lone_sources=True)
        return
    if path.suffix.lower() != ".tbx":
        raise InputError(f"{path} is no glossary; give a file that ends in .csv, .tsv or .tbx")
    from dragoman.documents.bilingual import tmx

    seen = set()
    with naming(path):
        for pair in tmx.read_terms(path, direction):
            # A term may stand under several concepts. The first one counts.
            if (term := " ".join(pair.source.split())) not in seen:
                seen.add(term)
                yield pair
