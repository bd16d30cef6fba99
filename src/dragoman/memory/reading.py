"""Reads a translation memory from a file, a line-aligned pair of files, or a folder."""

import itertools
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dragoman.corpora import memories, tables
from dragoman.corpora.corpus import BILINGUAL, Corpus, suffix_of
from dragoman.errors import InputError
from dragoman.memory import bilingual, folders
from dragoman.memory.store import Memory, MemoryUnit
from dragoman.text import languages
from dragoman.text.direction import Direction, OtherLanguagesError
from dragoman.text.lines import CHUNK, open_bytes

_XLIFF = (".xlf", ".xliff")
_PO_LANGUAGE = re.compile(rb'^"Language: *([\w@.-]+) *\\n"', re.MULTILINE)
log = logging.getLogger("dragoman")


class _Part(NamedTuple):
    language: str
    """Of its targets."""
    units: list[MemoryUnit]
    is_assumed: bool = False
    """Whether nothing names that language."""


def read_memory(path: Path, direction: Direction, encoding: str = "utf-8") -> Memory:
    try:
        corpus = Corpus.find(path, direction, encoding)
    except InputError:
        if path.is_dir():
            return _read_folder(path, direction, encoding)
        if suffix_of(path) in BILINGUAL:
            raise
        raise OtherLanguagesError(
            f"{path} is no memory; give a folder, a file that ends in {', '.join(BILINGUAL)}, or "
            f"the stem of STEM.{direction.source} and STEM.{direction.target}"
        ) from None
    if not (memory := Memory(_units(corpus))):
        raise InputError(f"{path} holds no translation between {direction}; check the file")
    return memory


def _units(corpus: Corpus) -> Iterable[MemoryUnit]:
    path, direction = corpus.files[0], corpus.direction
    suffix = suffix_of(path) if len(corpus.files) == 1 else ""
    if suffix == ".tmx":
        return bilingual.tmx_units(path, direction)
    if suffix in _XLIFF:
        return _xliff_units(path, direction)
    if suffix == ".po":
        catalogue, _ = memories.read_catalogue(path, corpus.encoding)
        code = folders.code_of(catalogue.metadata.get("Language"))
        reverse = direction.is_reversed(str(path), None, code)
        return bilingual.po_units(catalogue, direction[not reverse], reverse)
    return itertools.starmap(MemoryUnit, corpus.raw_pairs())


def _xliff_units(path: Path, direction: Direction) -> Iterator[MemoryUnit]:
    for element in memories.elements(path, "trans-unit", "segment"):
        place = f"{path}, line {element.sourceline}:"
        reverse = direction.is_reversed(place, *memories.xliff_languages(element))
        if unit := bilingual.xliff_unit(element, direction.target, reverse):
            yield unit


def _read_folder(folder: Path, direction: Direction, encoding: str) -> Memory:
    """Files of other languages are passed over. Any other fault in a file is an error."""
    files = folders.in_folder(folder)
    parts = list(_aligned_parts(files, direction, encoding))
    has_others = False
    for file in (file for file in files if suffix_of(file) in BILINGUAL):
        found = []
        with suppress(OtherLanguagesError):
            found = list(_parts(file, folder, direction, encoding))
        parts += ((file, part) for part in found)
        has_others |= not found
    filled = [(f, part) for f, part in parts if any(unit.target.strip() for unit in part.units)]
    ranks = folders.fitting((part.language for _, part in filled), direction.target)
    if has_others and (assumed := [file for file, part in filled if part.is_assumed]):
        more = f" (nor do {len(assumed) - 1} more)" * (len(assumed) > 1)
        advice = f"is taken for {direction.target}; if it is not, put its language in its name"
        log.warning("%s names no language%s, and %s", assumed[0], more, advice)
    chosen = [(ranks[p.language], file, p.units) for file, p in filled if p.language in ranks]
    chosen.sort(key=lambda each: each[:2])
    if not (memory := Memory((), *(units for _, _, units in chosen))):
        raise OtherLanguagesError(
            f"{folder} holds no translation between {direction}; check --from and --to, and that "
            f"its files end in {', '.join(BILINGUAL)}"
        )
    return memory


def _aligned_parts(
    files: list[Path], direction: Direction, encoding: str
) -> Iterator[tuple[Path, _Part]]:
    sides: dict[Path, dict[str | None, Path]] = {}
    for file in (file for file in files if suffix_of(file) not in BILINGUAL):
        stem = file.with_name(file.name.removesuffix(".gz")).with_suffix("")
        sides.setdefault(stem, {})[folders.ending_language(file)] = file
    for side in sides.values():
        if direction.source in side and direction.target in side:
            corpus = Corpus(tuple(side[code] for code in direction), direction, encoding)
            yield corpus.files[0], _Part(direction.target, list(_units(corpus)))


def _parts(file: Path, folder: Path, direction: Direction, encoding: str) -> Iterator[_Part]:
    """The language that a file declares counts, or else the one that its path names."""
    codes = list(filter(None, map(folders.code_of, folders.languages_in_path(file, folder))))
    ours = (code for code in reversed(codes) if languages.same(code, direction.target))
    by_path = next(ours, codes[-1] if codes else None)
    suffix = suffix_of(file)
    if suffix == ".po":
        yield from _po_parts(file, by_path, direction, encoding)
    elif suffix in _XLIFF:
        yield from _xliff_parts(file, by_path, direction)
    else:
        declares = suffix == ".tmx" or tables.names_languages(file, direction, encoding)
        language = direction.target if declares else by_path
        if not language or languages.same(language, direction.target):
            units = list(_units(Corpus((file,), direction, encoding)))
            yield _Part(language or direction.target, units, not language)


def _po_parts(
    file: Path, by_path: str | None, direction: Direction, encoding: str
) -> Iterator[_Part]:
    # A locale folder has dozens of languages, and parsing is slow.
    with open_bytes(file) as opened:
        peeked = _PO_LANGUAGE.search(opened.read(CHUNK))
    code = peeked and folders.code_of(peeked[1].decode())
    if code and not any(languages.same(code, side) for side in direction):
        return
    catalogue, _ = memories.read_catalogue(file, encoding)
    code = folders.code_of(catalogue.metadata.get("Language")) or by_path
    source = folders.code_of(catalogue.metadata.get("X-Source-Language"))
    # Read backwards, the en.po beside a de.po would give English for German.
    reverse = direction.is_reversed(str(file), source, code)
    if reverse and not languages.same(source or "en", direction.target):
        return
    units = list(bilingual.po_units(catalogue, code or direction.target, reverse))
    yield _Part(code if code and not reverse else direction.target, units, not code)


def _xliff_parts(file: Path, by_path: str | None, direction: Direction) -> Iterator[_Part]:
    found: dict[str | None, list[MemoryUnit]] = {}
    for element in memories.elements(file, "trans-unit", "segment"):
        source, target = map(folders.code_of, memories.xliff_languages(element))
        with suppress(OtherLanguagesError):
            reverse = direction.is_reversed(str(file), source, target := target or by_path)
            if reverse and not source:
                continue
            if unit := bilingual.xliff_unit(element, direction.target, reverse):
                found.setdefault(source if reverse else target, []).append(unit)
    return (_Part(code or direction.target, units, not code) for code, units in found.items())
