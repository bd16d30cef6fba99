"""The one reader of pairs, for `check`, `status`, the memory, glossaries and training.

It gives the units of a bilingual file, of a catalogue and its translation matched by key, and of
the segments of one entry or paragraph.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from dragoman.documents import formats
from dragoman.documents.core.catalogue import Catalogue, entries_of
from dragoman.documents.core.document import (
    Malformed,
    OtherLanguage,
    Reading,
    Segment,
    declared_language,
)
from dragoman.documents.core.entries import Entry
from dragoman.documents.core.units import PluralForm, Unit
from dragoman.documents.editing.editor import read_translation
from dragoman.documents.formats import naming
from dragoman.documents.messages import comparing
from dragoman.documents.tables import pairs as tables
from dragoman.errors import InputError
from dragoman.text import languages
from dragoman.text.direction import Direction, OtherLanguagesError, TextPair, code_of
from dragoman.text.plural_rules import category_numbers

# These readers take files of any size, gzipped or not.
_MODULES = {".tmx": "tmx", ".xlf": "xliff_units", ".xliff": "xliff_units"}
_MODULES |= {".po": "po_units", ".pot": "po_units"}
_TABLES: dict[str, Callable[..., Iterator[TextPair]]] = {
    **dict.fromkeys((".tsv", ".csv"), tables.read_table),
    **dict.fromkeys((".jsonl", ".ndjson"), tables.read_json_lines),
}
SUFFIXES = tuple(suffix for suffix in (*_TABLES, *_MODULES) if suffix != ".pot")
"""The suffixes by which a corpus or a memory is known to hold both languages."""
_QUOTED = re.compile(r"""(["'])(.*)\1""", re.DOTALL)
_REFERENCE = re.compile(r"[@?*]\S+")  # To another entry, as Android and YAML write it.


def suffix_of(path: Path) -> str:
    """The path's suffix in lower case, ignoring a final .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_table(path: Path) -> bool:
    return suffix_of(path) in _TABLES


def is_bilingual(path: Path) -> bool:
    """Whether it is a localisation file or a memory, which can name its own languages."""
    format = formats.of(path)
    return suffix_of(path) in _MODULES or bool(format and format.kind == "bilingual")


def is_sheet(path: Path) -> bool:
    """Whether it is a table that may have a column for each language."""
    return bool((format := formats.of(path)) and format.is_table)


def has_one_language(path: Path, encoding: str = "utf-8") -> bool:
    """Whether it is a catalogue whose translations are in other files."""
    if not (format := formats.of(path)) or format.kind != "catalogue":
        return False
    return not format.is_table or (path.is_file() and tables.is_keyed(path, encoding))


def read_units(
    path: Path, reading: Reading, malformed: tables.Malformed = tables.refuse
) -> Iterator[Unit]:
    """A table needs both languages, unless it is a sheet that is read for checking."""
    suffix, direction = suffix_of(path), Direction(reading.source or "", reading.target or "")
    with naming(path):
        if is_sheet(path) and (
            reading.checking or tables.has_longer_names(path, direction, reading.encoding)
        ):
            yield from _read_entries(path, reading)
        elif read_table := _TABLES.get(suffix):
            pairs = read_table(path, direction, reading.encoding, malformed=malformed)
            yield from (Unit(*pair) for pair in pairs)
        elif module := _MODULES.get(suffix):
            yield from import_module(f"{__package__}.bilingual.{module}").read_units(path, reading)
        else:
            yield from _read_entries(path, reading)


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
    reading = replace(reading, overwrite=True, syncing=True)
    with naming(translation):
        format, data = formats.of_file(translation, None), formats.file_bytes(translation)
        document = read_translation(format, data, replace(reading, name=translation.name), False)
        theirs = {entry.key: _translation(entry) for entry in entries_of(document)}
    with naming(source):
        for key, entry in _catalogue(source, reading).entries.items():
            yield from _units(entry, theirs.get(key, []), reading.target)


def _read_entries(path: Path, reading: Reading) -> Iterator[Unit]:
    """Reads a bilingual file with its format's own reader, once for each language."""
    # A memory is also read backwards, so its source language must not be refused yet.
    asked = reading.source if reading.checking or is_sheet(path) else None
    first = _catalogue(path, replace(reading, source=asked, target=None))
    label, labels = first.languages
    if is_sheet(path) and not labels:
        raise OtherLanguage(
            None,
            "it has no column for each of two languages; name them in its header, as in "
            "key,en,de, check --from, or give two files: the source and its translation",
        )
    declared = declared_language(label)
    for target in _chosen(list(filter(None, map(declared_language, labels))), reading):
        if not (language := target or reading.target):
            raise Malformed(None, "it does not name its target language; give --to")
        # As in gettext, messages are in English unless somebody says otherwise.
        source = declared or asked or "en"
        own = replace(reading, source=source, target=language)
        pair = source if reading.checking else declared, target
        for entry in _catalogue(path, own).entries.values():
            for unit in _units(entry, _translation(entry), language):
                yield unit._replace(languages=pair, is_draft=entry.is_draft)


def _chosen(codes: Sequence[str], reading: Reading) -> Sequence[str | None]:
    """Which of a file's target languages are read. None stands for one that it does not name."""
    if not (codes and reading.target):
        return codes or [None]
    for wanted in filter(None, [reading.target, None if reading.checking else reading.source]):
        if same := [code for code in codes if languages.same(code, wanted)]:
            # To check `--to pt` is to check any Portuguese.
            is_any = reading.checking and "-" not in wanted
            return same if is_any else [max(same, key=lambda c: languages.closeness(c, wanted))]
    has = ", ".join(codes[:10])
    raise OtherLanguage(None, f"it has nothing in {reading.target} (it has {has}); check --to")


def _catalogue(path: Path, reading: Reading) -> Catalogue:
    format = formats.of_file(path, None)
    reading = replace(reading, overwrite=True, syncing=True, name=path.name)
    return format.read_catalogue(formats.file_bytes(path), reading).catalogue


def _translation(entry: Entry) -> list[Segment]:
    return entry.translated or as_it_stands(entry)


def as_it_stands(entry: Entry) -> list[Segment]:
    """For a translation that is no prose, and so has no segments. It may still be wrong."""
    text = entry.raw.strip() if entry.source is None else "\n".join(entry.texts)
    if entry.is_empty or not entry.splice or _REFERENCE.fullmatch(text):
        return []
    if entry.source is None and (quoted := _QUOTED.fullmatch(text)):
        text = quoted[2]
    return [Segment([text], f"line {entry.splice.line_of(text, entry.span[0])}")]


def _units(entry: Entry, translated: Sequence[Segment], language: str | None) -> Iterator[Unit]:
    if entry.segments and not translated:
        yield Unit(entry.segments[0].spelt, "", key=entry.key)
    yield from pair_up(entry.segments, translated, language, entry.key)


class _Text(NamedTuple):
    spelt: str
    """With its markup, as it is shown and checked."""
    plain: str = ""
    """As a memory holds it."""
    plural: str = ""
    line: int = 0
    segment: Segment | None = None
    """It is left out in prose, which has no syntax."""


def pair_up(
    sources: Sequence[Segment],
    translated: Sequence[Segment],
    language: str | None,
    key: str = "",
    is_prose: bool = False,
) -> list[Unit]:
    """The units of one entry, or of one paragraph. `language` is the translation's.

    A translator may join and split the paragraphs and sentences of prose, so that gives one unit.
    """
    ours, theirs = ([_text(each, is_prose) for each in side] for side in (sources, translated))
    if not (ours and theirs):
        return []
    if is_prose:
        return [_unit(_joined(ours), _joined(theirs))]
    return [
        unit._replace(key=", ".join(filter(None, [key, unit.category])), context=sources[0].context)
        for unit in _matched(ours, theirs, language)
    ]


def pair_typed(sources: Sequence[Segment], texts: Sequence[str], language: str) -> list[Unit]:
    """The same for what a person types in a catalogue: a text for each source, with its markup."""
    theirs = [_Text(text, text, each.plural) for each, text in zip(sources, texts, strict=True)]
    return list(_matched([_text(each, False) for each in sources], theirs, language))


def _text(segment: Segment, is_prose: bool) -> _Text:
    spelt = comparing.prose(segment) if is_prose else segment.spelt
    plain = "" if is_prose else comparing.remembered(segment)
    return _Text(spelt, plain, segment.plural, segment.line, None if is_prose else segment)


def _matched(ours: list[_Text], theirs: list[_Text], language: str | None) -> Iterator[Unit]:
    """The source already has the target's plural forms, but a translation may have others."""
    given, written = _by_category(ours), _by_category(theirs)
    # A plural may be translated by one text for all numbers, and such a text by a plural.
    if len(ours) == 1 and "" not in written:
        given = {"other": ours}
    elif len(theirs) == 1 and "" not in given and "" in written:
        written = {"other": theirs}
    plain, their_plain = given.pop("", []), written.pop("", [])
    usual = given.get("other") or next(reversed(given.values()), [])
    counts = {len(each) for each in (*given.values(), *written.values())}
    if len(plain) != len(their_plain) or bool(given) != bool(written) or len(counts) > 1:
        yield _unit(_joined(ours), _joined(theirs))._replace(is_joined=True)
        return
    yield from map(_unit, plain, their_plain)
    numbers, is_only = category_numbers(language or ""), list(written) == ["other"]
    # Users would get no text for the numbers of a form that the translation lacks.
    lacking = [c for c in given if c not in written and numbers.get(c) and not (is_only or plain)]
    written |= {category: [_Text("", line=theirs[0].line)] * len(usual) for category in lacking}
    for category, texts in written.items():
        # Many libraries show `zero` for exactly 0, in any language.
        taking = tuple(numbers.get(category, [0] if category == "zero" else []))
        for source, plural, text in zip(given.get(category, usual), usual, texts, strict=True):
            form = PluralForm(plural.spelt, taking, is_only, not lacking)
            yield _unit(source, text)._replace(category=category, form=form)


def _by_category(texts: Sequence[_Text]) -> dict[str, list[_Text]]:
    found: dict[str, list[_Text]] = {}
    for text in texts:
        found.setdefault(text.plural, []).append(text)
    return found


def _joined(texts: Sequence[_Text]) -> _Text:
    spelt, line = "\n".join(text.spelt for text in texts), min(text.line for text in texts)
    return _Text(spelt, line=line, segment=texts[0].segment)


def _unit(source: _Text, text: _Text) -> Unit:
    unit = Unit(source.plain, text.plain, line=text.line, tagged=(source.spelt, text.spelt))
    if not (ours := source.segment):
        return unit
    theirs = text.segment or ours
    loaded = ours.as_loaded(source.spelt), theirs.as_loaded(text.spelt)
    return unit._replace(syntax=ours.syntax, loaded=loaded, file_fault=theirs.file_fault)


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
