"""Reads a translation memory from a file, a pair of files, or a folder."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from dragoman.corpora.corpus import Corpus
from dragoman.documents.core.document import OtherFormat, Reading
from dragoman.documents.core.units import Unit
from dragoman.documents.pairs import (
    SUFFIXES,
    has_one_language,
    is_bilingual,
    is_table,
    read_by_key,
    read_units,
    runs_backwards,
    suffix_of,
)
from dragoman.documents.tables import pairs as tables
from dragoman.errors import InputError
from dragoman.memory import folders
from dragoman.memory.catalogues import UNNAMED, Families
from dragoman.memory.store import Memory, MemoryUnit
from dragoman.text import languages
from dragoman.text.direction import Direction, OtherLanguagesError, code_of
from dragoman.text.plural_rules import category_numbers

_ALL_BUT_ONE = (0, *range(2, 200))
log = logging.getLogger("dragoman")


class _Part(NamedTuple):
    language: str
    """The language of its targets."""
    units: list[MemoryUnit]
    is_assumed: bool = False
    """Whether nothing names that language."""

    @property
    def is_filled(self) -> bool:
        return any(unit.target.strip() for unit in self.units)


def read_memory(path: Path, direction: Direction, encoding: str = "utf-8") -> Memory:
    if path.is_file() and has_one_language(path, encoding):
        return _read_catalogue(path, direction, encoding)
    if path.is_file() and is_bilingual(path):
        return _filled(_units(Corpus((path,), direction, encoding)), path, direction)
    try:
        corpus = Corpus.find(path, direction, encoding)
    except InputError:
        if path.is_dir():
            return _read_folder(path, direction, encoding)
        if suffix_of(path) in SUFFIXES:
            raise
        raise OtherLanguagesError(
            f"{path} is no memory; give a folder, a catalogue, a file that ends in "
            f"{', '.join(SUFFIXES)}, or the stem of STEM.{direction.source} and "
            f"STEM.{direction.target}"
        ) from None
    return _filled(_units(corpus), path, direction)


def _filled(units: Iterable[MemoryUnit], path: Path, direction: Direction) -> Memory:
    if not (memory := Memory(units)):
        raise InputError(f"{path} holds no translation between {direction}; check the file")
    return memory


def _units(corpus: Corpus) -> Iterator[MemoryUnit]:
    path, direction = corpus.files[0], corpus.direction
    if len(corpus.files) == 2:
        yield from itertools.starmap(MemoryUnit, corpus.raw_pairs())
        return
    for unit in read_units(path, Reading(*direction, corpus.encoding)):
        yield from _remembered(unit, direction.target, runs_backwards(path, unit, direction))


def _read_catalogue(path: Path, direction: Direction, encoding: str) -> Memory:
    """`path` is the source or the translation, and the other is found by its name."""
    family = Families().of(path)
    named = next((code for code, file in family.items() if file == path.absolute()), UNNAMED)
    is_ours = not named or any(languages.same(named, code) for code in direction)
    if named and languages.same(named, direction.target):  # The user has chosen its variety.
        family = {c: f for c, f in family.items() if c == named or not languages.same(c, named)}
        family[direction.target] = family.pop(named)
    if not (is_ours and (parts := list(_family_parts(family, direction, encoding)))):
        source, target = (f"{code}{path.suffix}" for code in direction)
        raise OtherLanguagesError(
            f"{path} has one language, and is not one of a pair of files in {direction}; check "
            f"--from and --to, and name them as in {source} and {target}, or put each in a folder "
            "with its language's name"
        )
    return _filled(Memory((), *_ranked(parts, direction.target)), path, direction)


def _family_parts(
    family: Mapping[str, Path], direction: Direction, encoding: str
) -> Iterator[tuple[Path, _Part]]:
    files = {code: file for code, file in family.items() if code != UNNAMED}
    if UNNAMED in family:
        # It has the source language, or else it is the English that most apps fall back on.
        has_source = any(languages.same(code, direction.source) for code in files)
        files.setdefault("en" if has_source else direction.source, family[UNNAMED])
    code = max(files, key=lambda each: languages.closeness(each, direction.source), default="")
    if not (code and languages.same(code, direction.source)):
        return
    for language in folders.fitting(files.keys() - {code}, direction.target):
        reading = Reading(direction.source, language, encoding)
        units = read_by_key(files[code], files[language], reading)
        # Tools fill a catalogue's gaps with the source, and nothing marks them.
        own = (unit for unit in units if unit.target != unit.source or " " not in unit.source)
        remembered = [each for unit in own for each in _remembered(unit, language, False)]
        yield files[language], _Part(language, remembered)


def _ranked(parts: Iterable[tuple[Path, _Part]], language: str) -> list[list[MemoryUnit]]:
    """The units of the varieties that serve. The closest come last, and so win."""
    filled = [(file, part) for file, part in parts if part.is_filled]
    ranks = folders.fitting((part.language for _, part in filled), language)
    chosen = [(ranks[p.language], file, p.units) for file, p in filled if p.language in ranks]
    return [units for _, _, units in sorted(chosen, key=lambda each: each[:2])]


def _remembered(unit: Unit, language: str, reverse: bool) -> Iterator[MemoryUnit]:
    """`language` is the one that we translate into. With `reverse`, the unit's source is in it."""
    forms: list[tuple[str, tuple[int, ...]]] = [(unit.source, ())]
    if unit.category:
        usual = [0] if unit.category == "zero" else []
        numbers = tuple(category_numbers(language).get(unit.category, usual))
        forms = [(unit.source, numbers)] if numbers else []
    elif form := unit.form:
        forms = [(unit.source, (1,))] if 1 in form.numbers else []
        # The singular's form is also the plural's translation where 21 takes it.
        if form.numbers and (1 not in form.numbers or (form.numbers[-1] > 1 and form.is_complete)):
            forms.append((form.plural, _ALL_BUT_ONE if reverse else form.numbers))
    for source, numbers in () if unit.is_draft else forms:
        texts = (unit.target, source) if reverse else (source, unit.target)
        yield MemoryUnit(*texts, unit.context, numbers)


def _read_folder(folder: Path, direction: Direction, encoding: str) -> Memory:
    """Files of other languages are passed over. A fault in a file of pairs is an error."""
    files = folders.in_folder(folder)
    parts = list(_aligned_parts(files, direction, encoding))
    catalogues = dict.fromkeys(file for file in files if has_one_language(file, encoding))
    for family in Families().among(catalogues):
        with _passed_over():
            parts += _family_parts(family, direction, encoding)
    has_others = False
    for file in (file for file in files if file not in catalogues):
        found = []
        if suffix_of(file) in SUFFIXES:
            with suppress(OtherLanguagesError):
                found = list(_parts(file, folder, direction, encoding))
            has_others |= not found
        elif is_bilingual(file):
            with _passed_over():
                found = list(_parts(file, folder, direction, encoding))
        parts += ((file, part) for part in found)
    assumed = [file for file, part in parts if part.is_assumed and part.is_filled]
    if has_others and assumed:
        more = f" (nor do {len(assumed) - 1} more)" if len(assumed) > 1 else ""
        advice = f"is taken for {direction.target}; if it is not, put its language in its name"
        log.warning("%s names no language%s, and %s", assumed[0], more, advice)
    if not (memory := Memory((), *_ranked(parts, direction.target))):
        raise OtherLanguagesError(
            f"{folder} holds no translation between {direction}; check --from and --to, and that "
            f"its files are catalogues with a language in their paths, or end in "
            f"{', '.join(SUFFIXES)}"
        )
    return memory


@contextmanager
def _passed_over() -> Iterator[None]:
    """Code and settings have the suffixes of catalogues too, so such a file's fault is no error."""
    try:
        yield
    except InputError as error:
        if not isinstance(error, OtherLanguagesError) and not isinstance(
            error.__context__, OtherFormat
        ):
            log.warning("left out of the memory: %s", error)


def _aligned_parts(
    files: list[Path], direction: Direction, encoding: str
) -> Iterator[tuple[Path, _Part]]:
    sides: dict[Path, dict[str | None, Path]] = {}
    for file in (file for file in files if suffix_of(file) not in SUFFIXES):
        stem = file.with_name(file.name.removesuffix(".gz")).with_suffix("")
        sides.setdefault(stem, {})[folders.ending_language(file)] = file
    for side in sides.values():
        if direction.source in side and direction.target in side:
            corpus = Corpus(tuple(side[code] for code in direction), direction, encoding)
            yield corpus.files[0], _Part(direction.target, list(_units(corpus)))


def _parts(file: Path, folder: Path, direction: Direction, encoding: str) -> Iterator[_Part]:
    """The language that a file declares counts, or else the one that its path names."""
    codes = list(filter(None, map(code_of, folders.languages_in_path(file, folder))))
    ours = (code for code in reversed(codes) if languages.same(code, direction.target))
    by_path = next(ours, codes[-1] if codes else None)
    if is_table(file):
        declares = tables.names_languages(file, direction, encoding)
        language = direction.target if declares else by_path
        if not language or languages.same(language, direction.target):
            units = list(_units(Corpus((file,), direction, encoding)))
            yield _Part(language or direction.target, units, not language)
        return
    found: dict[str | None, list[MemoryUnit]] = {}
    for unit in read_units(file, Reading(*direction, encoding)):
        source, target = code_of(unit.languages[0]), code_of(unit.languages[1]) or by_path
        with suppress(OtherLanguagesError):
            reverse = direction.is_reversed(source, target)
            # Read backwards, the en.po beside a de.po would give English for German.
            if not reverse or languages.same(source or "en", direction.target):
                language = (source or "en") if reverse else target
                found.setdefault(language, []).extend(_remembered(unit, direction.target, reverse))
    yield from (_Part(code or direction.target, units, not code) for code, units in found.items())
