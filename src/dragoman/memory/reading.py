"""Reads a translation memory from a file, a line-aligned pair of files, or a folder."""

import itertools
import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dragoman.corpora.corpus import Corpus
from dragoman.documents.core.document import Reading
from dragoman.documents.core.units import Unit
from dragoman.documents.pairs import SUFFIXES, is_table, read_units, runs_backwards, suffix_of
from dragoman.documents.tables import pairs as tables
from dragoman.errors import InputError
from dragoman.memory import folders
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


def read_memory(path: Path, direction: Direction, encoding: str = "utf-8") -> Memory:
    try:
        corpus = Corpus.find(path, direction, encoding)
    except InputError:
        if path.is_dir():
            return _read_folder(path, direction, encoding)
        if suffix_of(path) in SUFFIXES:
            raise
        raise OtherLanguagesError(
            f"{path} is no memory; give a folder, a file that ends in {', '.join(SUFFIXES)}, or "
            f"the stem of STEM.{direction.source} and STEM.{direction.target}"
        ) from None
    if not (memory := Memory(_units(corpus))):
        raise InputError(f"{path} holds no translation between {direction}; check the file")
    return memory


def _units(corpus: Corpus) -> Iterator[MemoryUnit]:
    path, direction = corpus.files[0], corpus.direction
    if len(corpus.files) == 2:
        yield from itertools.starmap(MemoryUnit, corpus.raw_pairs())
        return
    for unit in read_units(path, Reading(*direction, corpus.encoding)):
        yield from _remembered(unit, direction.target, runs_backwards(path, unit, direction))


def _remembered(unit: Unit, language: str, reverse: bool) -> Iterator[MemoryUnit]:
    """`language` is the one that we translate into. With `reverse`, the unit's source is in it."""
    forms: list[tuple[str, tuple[int, ...]]] = [(unit.source, ())]
    if form := unit.form:
        forms = [(unit.source, (1,))] if 1 in form.numbers else []
        # The singular's form is also the plural's translation where 21 takes it.
        if form.numbers and (1 not in form.numbers or (form.numbers[-1] > 1 and form.is_complete)):
            forms.append((form.plural, _ALL_BUT_ONE if reverse else form.numbers))
    elif unit.category:
        usual = [0] if unit.category == "zero" else []
        numbers = tuple(category_numbers(language).get(unit.category, usual))
        forms = [(unit.source, numbers)] if numbers else []
    for source, numbers in () if unit.is_draft else forms:
        texts = (unit.target, source) if reverse else (source, unit.target)
        yield MemoryUnit(*texts, unit.context, numbers)


def _read_folder(folder: Path, direction: Direction, encoding: str) -> Memory:
    """Files of other languages are passed over. Any other fault in a file is an error."""
    files = folders.in_folder(folder)
    parts = list(_aligned_parts(files, direction, encoding))
    has_others = False
    for file in (file for file in files if suffix_of(file) in SUFFIXES):
        found = []
        with suppress(OtherLanguagesError):
            found = list(_parts(file, folder, direction, encoding))
        parts += ((file, part) for part in found)
        has_others |= not found
    filled = [(f, part) for f, part in parts if any(unit.target.strip() for unit in part.units)]
    ranks = folders.fitting((part.language for _, part in filled), direction.target)
    if has_others and (assumed := [file for file, part in filled if part.is_assumed]):
        more = f" (nor do {len(assumed) - 1} more)" if len(assumed) > 1 else ""
        advice = f"is taken for {direction.target}; if it is not, put its language in its name"
        log.warning("%s names no language%s, and %s", assumed[0], more, advice)
    chosen = [(ranks[p.language], file, p.units) for file, p in filled if p.language in ranks]
    chosen.sort(key=lambda each: each[:2])
    if not (memory := Memory((), *(units for _, _, units in chosen))):
        raise OtherLanguagesError(
            f"{folder} holds no translation between {direction}; check --from and --to, and that "
            f"its files end in {', '.join(SUFFIXES)}"
        )
    return memory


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
