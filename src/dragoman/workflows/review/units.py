"""Reads somebody's translation as the pairs of texts that `check` compares."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from dragoman.documents import formats, pairs
from dragoman.documents.core.document import Malformed, Reading, declared_language
from dragoman.documents.core.units import Unit
from dragoman.documents.messages.comparing import Compared, compared
from dragoman.errors import InputError
from dragoman.memory.catalogues import language_of
from dragoman.text.lines import aligned_lines


class ToCheck(NamedTuple):
    source: str
    text: str
    """Both are as they are shown."""
    languages: tuple[str, str]
    place: str = ""
    key: str = ""
    compared: Compared | None = None
    """What is compared in their place, if anything is."""
    file: str = ""
    state: str = ""
    is_dismissed: bool = False
    is_software: bool = False
    """Whether it is from a catalogue or a project, whose risk is calibrated otherwise."""

    @property
    def texts(self) -> tuple[str, str]:
        """Those to compare."""
        return self.compared[1:3] if self.compared else self[:2]

    @property
    def is_free(self) -> bool:
        return bool(self.compared and self.compared.is_free)


def to_check(unit: Unit, languages: tuple[str, str], is_software: bool = True) -> Iterator[ToCheck]:
    place = f"line {unit.line}" if unit.line else ""
    for pair in compared(unit, languages[1] if is_software else ""):
        own = None if pair == Compared(pair.shown, *pair.shown) else pair
        placed = ToCheck(*pair.shown, languages, place, unit.key, own)
        yield placed._replace(is_software=is_software)


def read_two(source: Path, translation: Path, reading: Reading) -> Iterator[ToCheck | None]:
    """Reads two catalogues, or two files of lines. None stands for an untranslated unit."""
    for path in (source, translation):
        if pairs.is_bilingual(path):
            raise InputError(f"{path} holds both languages; give it alone, with no second file")
    if not all(pairs.has_one_language(path, reading.encoding) for path in (source, translation)):
        pair = named_languages(reading)
        for number, lines in enumerate(aligned_lines(source, translation, reading.encoding), 1):
            yield ToCheck(*lines, pair, f"line {number}")
        return
    if not (target := reading.target or language_of(translation)):
        raise InputError(f"the path {translation} does not name its language; give --to")
    pair = reading.source or language_of(source) or "en", target
    for unit in pairs.read_by_key(source, translation, Reading(*pair, reading.encoding)):
        yield from to_check(unit, pair) if unit.is_translated else [None]


def named_languages(reading: Reading) -> tuple[str, str]:
    if not reading.source or not reading.target:
        raise InputError("plain text does not name its languages; give --from and --to")
    return reading.source, reading.target


def read_bilingual(path: Path, reading: Reading) -> Iterator[ToCheck | None]:
    if not (pairs.is_bilingual(path) or pairs.is_sheet(path)):
        raise InputError(
            f"{path} is no bilingual file, such as PO, XLIFF or TMX; give one, or two files of "
            "lines or catalogues: the source and its translation"
        )
    # A translation memory may hold any kind of text.
    is_software = formats.of(path.with_name(path.name.removesuffix(".gz"))) is not None
    with formats.naming(path):
        for unit in pairs.read_units(path, replace(reading, checking=True)):
            if unit.is_translated:
                yield from to_check(unit, _languages(reading, unit), is_software)
            else:
                yield None


def _languages(reading: Reading, unit: Unit) -> tuple[str, str]:
    """What the file says must not contradict the caller."""
    declared = unit.languages
    reading.check_source(declared[0], unit.line)
    reading.check_target(declared[1], unit.line)
    source = _closer(reading.source, declared_language(declared[0]))
    target = _closer(reading.target, declared_language(declared[1]))
    if not source or not target:
        side, flag = ("target", "--to") if source else ("source", "--from")
        raise Malformed(None, f"it does not name its {side} language; give {flag}")
    return source, target


def _closer(asked: str | None, declared: str | None) -> str | None:
    """A region decides how numbers are written, so `--to de` does not hide a file's de-CH."""
    return declared if declared and (not asked or "-" not in asked) else asked
