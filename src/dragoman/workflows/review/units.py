"""Reads somebody's translation as units to check: from two files of lines, or PO, XLIFF or TMX."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dragoman.corpora import memories
from dragoman.corpora.corpus import suffix_of
from dragoman.corpora.inline_codes import InlineCodes
from dragoman.documents.core.document import (
    XLIFF_INDENTATION,
    Malformed,
    Reading,
    declared_language,
)
from dragoman.errors import InputError
from dragoman.text import languages
from dragoman.text.lines import aligned_lines
from dragoman.workflows.review.plural_sources import PluralSources

if TYPE_CHECKING:
    from lxml import etree

_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_UNTRANSLATED = ("new", "needs-translation", "initial")


class Unit(NamedTuple):
    source: str
    text: str
    languages: tuple[str, str]
    place: str = ""
    key: str = ""
    compared: str | None = None
    """The source with blanks for what the translation may leave out, if there is any."""


Units = Iterator[Unit | None]
"""None stands for one that is not translated."""


def read_lines(source: Path, translation: Path, reading: Reading) -> Units:
    for path in (source, translation):
        if suffix_of(path) in _READERS:
            raise InputError(f"{path} holds both languages; give it alone, with no second file")
    pair = named_languages(reading)
    for number, lines in enumerate(aligned_lines(source, translation, reading.encoding), 1):
        yield Unit(*lines, pair, f"line {number}")


def named_languages(reading: Reading) -> tuple[str, str]:
    if not reading.source or not reading.target:
        raise InputError("plain text does not name its languages; give --from and --to")
    return reading.source, reading.target


def read_bilingual(path: Path, reading: Reading) -> Units:
    if not (read := _READERS.get(suffix_of(path))):
        raise InputError(
            f"{path} is no PO, XLIFF or TMX file; give one that ends in {', '.join(_READERS)}, "
            "or two files of lines: the source and its translation"
        )
    try:
        yield from read(path, reading)
    except Malformed as error:
        raise InputError(f"{path}{error}") from None


def _languages(
    reading: Reading, source: str | None, target: str | None, line: int | None
) -> tuple[str, str]:
    """`source` and `target` are what the file says. It must not contradict the caller."""
    reading.check_source(source, line)
    reading.check_target(target, line)
    source = _closer(reading.source, declared_language(source))
    target = _closer(reading.target, declared_language(target))
    if not source or not target:
        side, flag = ("target", "--to") if source else ("source", "--from")
        raise Malformed(None, f"it does not name its {side} language; give {flag}")
    return source, target


def _closer(asked: str | None, declared: str | None) -> str | None:
    """A region decides how numbers are written, so `--to de` does not hide a file's de-CH."""
    return declared if declared and (not asked or "-" not in asked) else asked


def _po(path: Path, reading: Reading) -> Units:
    catalogue, lines = memories.read_catalogue(path, reading.encoding)
    if not catalogue:
        return
    header = {key.lower(): value for key, value in catalogue.metadata.items()}
    # gettext's messages are in English, unless somebody says otherwise.
    source = header.get("x-source-language") or reading.source or "en"
    pair = _languages(reading, source, header.get("language"), None)
    plurals = None
    for entry in catalogue:
        if entry.obsolete or not entry.msgid:
            continue
        # An entry's number is that of its first comment.
        numbers = range(max(1, entry.linenum), len(lines) + 1)
        line = next((n for n in numbers if lines[n - 1].lstrip().startswith("msgid")), numbers[0])
        place, context = f"line {line}", entry.msgctxt or ""
        if entry.msgstr:
            yield Unit(entry.msgid, entry.msgstr, pair, place, context)
        elif not any(entry.msgstr_plural.values()):
            yield None
        else:
            plurals = plurals or PluralSources(header.get("plural-forms", ""), pair[1])
            # A form that is empty or missing beside others is an error: users would get no text.
            for form in sorted({*entry.msgstr_plural, *plurals.forms}):
                text = entry.msgstr_plural.get(form, "")
                original, compared = plurals.source(entry.msgid, entry.msgid_plural, form, text)
                key = ", ".join(filter(None, [context, f"msgstr[{form}]"]))
                yield Unit(original, text, pair, place, key, compared)


def _xliff(path: Path, reading: Reading) -> Units:
    for unit in memories.elements(path, "trans-unit", "segment"):
        if _inherited(unit, "translate") == "no":
            continue
        line = unit.sourceline
        original, target = unit.find("{*}source"), unit.find("{*}target")
        if original is None:
            raise Malformed(line, "a unit has no <source>; mend it")
        codes = InlineCodes()
        source, text = (_flowed(codes.text(side), original) for side in (original, target))
        state = unit.get("state") or (None if target is None else target.get("state"))
        # Tools fill an untranslated target with the source, and say so in its state.
        if not text.strip() or (state in _UNTRANSLATED and text.strip() == source.strip()):
            yield from [None] * bool(source.strip())
            continue
        ids = [each.get("id") for each in (*unit.iterancestors("{*}unit"), unit)]
        pair = _languages(reading, *memories.xliff_languages(unit), line)
        yield Unit(source, text, pair, f"line {line}", "/".join(filter(None, ids)))


def _inherited(element: "etree._Element", attribute: str) -> str | None:
    values = (each.get(attribute) for each in (element, *element.iterancestors()))
    return next(filter(None, values), None)


def _flowed(text: str, element: "etree._Element") -> str:
    preserves = _inherited(element, _XML_SPACE) == "preserve"
    return text if preserves else XLIFF_INDENTATION.sub(" ", text).strip()


def _tmx(path: Path, reading: Reading) -> Units:
    """Without a target language, each of a unit's other languages is checked."""
    usual, seen, matched = None, set[str](), False
    for unit in memories.elements(path, "header", "tu"):
        if unit.tag.endswith("header"):
            usual = declared_language(unit.get("srclang"))
            continue
        if not (source := reading.source or declared_language(unit.get("srclang")) or usual):
            raise Malformed(None, "it does not name its source language; give --from")
        variants, labels = memories.tmx_variants(unit)
        seen.update(labels)
        segments = [
            (code, variant.find("{*}seg"))
            for variant, label in zip(variants, labels, strict=True)
            if (code := declared_language(label))
        ]
        first = max(segments, key=lambda each: languages.closeness(each[0], source), default=None)
        others = [each for each in segments if first and each[0] != first[0]]
        if reading.target:
            closeness = [languages.closeness(code, reading.target) for code, _ in others]
            # `--to pt` is any Portuguese, and `--to pt-BR` the closest that the unit has.
            least = max([1, *closeness]) if "-" in reading.target else 1
            others = [each for each, near in zip(others, closeness, strict=True) if near >= least]
        if not first or not languages.same(first[0], source) or not others:
            yield None
            continue
        matched = True
        for code, segment in others:
            codes = InlineCodes()
            texts = codes.text(first[1]), codes.text(segment)
            key = ", ".join(filter(None, [unit.get("tuid"), code * (len(others) > 1)]))
            place = f"line {unit.sourceline}"
            yield Unit(*texts, (first[0], code), place, key) if texts[1].strip() else None
    if seen and not matched:
        has = ", ".join(sorted(seen)[:10])
        raise Malformed(None, f"no unit has both languages (it has {has}); check --from and --to")


_READERS: dict[str, Callable[[Path, Reading], Units]] = {
    ".po": _po,
    ".pot": _po,
    ".xlf": _xliff,
    ".xliff": _xliff,
    ".tmx": _tmx,
}
