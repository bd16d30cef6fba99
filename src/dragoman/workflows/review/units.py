"""Reads somebody's translation as the pairs of texts that `check` compares."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from dragoman.documents import formats, pairs
from dragoman.documents.core.document import Malformed, Reading, declared_language
from dragoman.documents.core.units import Unit
from dragoman.errors import InputError
from dragoman.text.lines import aligned_lines
from dragoman.text.protected import protected_spans

_FEW = 2  # The most numbers that an exact plural form covers. French has one for 0 and 1.


class ToCheck(NamedTuple):
    source: str
    text: str
    languages: tuple[str, str]
    place: str = ""
    key: str = ""
    compared: str | None = None
    """The source with blanks for what the translation may leave out, if there is any."""


def read_two(source: Path, translation: Path, reading: Reading) -> Iterator[ToCheck | None]:
    """Reads two catalogues, or two files of lines. None stands for an untranslated unit."""
    for path in (source, translation):
        if pairs.is_bilingual(path):
            raise InputError(f"{path} holds both languages; give it alone, with no second file")
    pair = named_languages(reading)
    if all(
        (f := formats.of(path)) and f.has_entries and not f.is_table
        for path in (source, translation)
    ):
        yield from (_to_check(u, reading) for u in pairs.read_by_key(source, translation, reading))
        return
    for number, lines in enumerate(aligned_lines(source, translation, reading.encoding), 1):
        yield ToCheck(*lines, pair, f"line {number}")


def named_languages(reading: Reading) -> tuple[str, str]:
    if not reading.source or not reading.target:
        raise InputError("plain text does not name its languages; give --from and --to")
    return reading.source, reading.target


def read_bilingual(path: Path, reading: Reading) -> Iterator[ToCheck | None]:
    if not pairs.is_bilingual(path):
        raise InputError(
            f"{path} is no bilingual file, such as PO, XLIFF or TMX; give one, or two files of "
            "lines or catalogues: the source and its translation"
        )
    with formats.naming(path):
        for unit in pairs.read_units(path, replace(reading, checking=True)):
            yield _to_check(unit, reading)


def _to_check(unit: Unit, reading: Reading) -> ToCheck | None:
    if not unit.is_translated:
        return None
    (source, text), compared = unit.tagged or unit[:2], None
    if form := unit.form:
        # A form for one number may name it in words ("Eine Datei" for "%d file"), or the other way
        # round. A form that also covers numbers such as 21 may not.
        count, is_exact = _count(form.plural), 0 < len(form.numbers) <= _FEW
        lacks_count = count not in source and (count in text or not is_exact)
        if 1 not in form.numbers or form.is_only or lacks_count:
            source = form.plural
        if is_exact and count in source and count not in text:
            compared = source.replace(count, " " * len(count))
    return ToCheck(source, text, _languages(reading, unit), f"line {unit.line}", unit.key, compared)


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


def _count(message: str) -> str:
    """The placeholder for the number, or an empty text if none can be told."""
    spans = [span for span in protected_spans(message) if message[span.start] in "%{"]
    numeric = [span for span in spans if span.kind == "number"] or spans
    found = {message[span.start : span.end] for span in numeric}
    return found.pop() if len(found) == 1 else ""
