"""TMX, the translation memory's format, and TBX, the glossary's."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from lxml import etree

from dragoman.documents.bilingual import inline_content
from dragoman.documents.core.document import Malformed, OtherLanguage, Reading, declared_language
from dragoman.documents.core.units import Unit
from dragoman.documents.syntax import xml
from dragoman.text import languages
from dragoman.text.direction import Direction, OtherLanguagesError, TextPair

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


def read_units(path: Path, reading: Reading) -> Iterator[Unit]:
    """Without a target language, each of a unit's other languages gives a pair.

    A unit that lacks one of the languages is not translated.
    """
    usual, seen, matched = None, set[str](), False
    for unit in xml.streamed(path, "header", "tu"):
        if unit.tag.endswith("header"):
            usual = declared_language(unit.get("srclang"))
            continue
        if not (source := reading.source or declared_language(unit.get("srclang")) or usual):
            raise Malformed(None, "it does not name its source language; give --from")
        variants = unit.findall("{*}tuv")
        labels = tuple(each.get(_XML_LANG) or each.get("lang") or "" for each in variants)
        seen.update(labels)
        first, *others = _chosen(labels, source, reading.target, reading.checking) or [0]
        if not others:
            yield Unit("", "")
        context = inline_content.context(unit.iter("{*}prop"), "type")
        for other in others:
            matched, segments = True, [variants[at].find("{*}seg") for at in (first, other)]
            line = (unit if segments[1] is None else segments[1]).sourceline
            one, two, tagged = inline_content.texts(*segments)
            code = declared_language(labels[other]) if len(others) > 1 else None
            key = ", ".join(filter(None, [unit.get("tuid"), code]))
            pair = labels[first], labels[other]
            yield Unit(one, two, pair, line, key, context, tagged=tagged)
    if not matched and (seen or not reading.checking):
        has = ", ".join(sorted(seen)[:10]) or "no units"
        both = f"{reading.source or usual} and {reading.target or 'another language'}"
        raise OtherLanguage(None, f"no unit in both {both} (it has {has}); check --from and --to")


@lru_cache(256)
def _chosen(labels: tuple[str, ...], source: str, target: str | None, every: bool) -> list[int]:
    """The index of the source's variant, and then those of its translations."""
    if target and not every:
        return list(Direction(source, target).find(labels) or ())
    codes = {at: code for at, label in enumerate(labels) if (code := declared_language(label))}
    first = max(codes, key=lambda at: languages.closeness(codes[at], source), default=None)
    if first is None or not languages.same(codes[first], source):
        return []
    others = [at for at in codes if codes[at] != codes[first]]
    if target:
        closeness = {at: languages.closeness(codes[at], target) for at in others}
        # `--to pt` is any Portuguese, and `--to pt-BR` the closest that the unit has.
        least = max([1, *closeness.values()]) if "-" in target else 1
        others = [at for at in others if closeness[at] >= least]
    return [first, *others]


def read_terms(path: Path, direction: Direction) -> Iterator[TextPair]:
    """Each source term of a concept, with its first target term that is not deprecated."""
    matched = False
    for entry in xml.streamed(path, "termEntry", "conceptEntry"):
        sets = [*entry.iterfind("{*}langSet"), *entry.iterfind("{*}langSec")]
        if columns := direction.find(terms.get(_XML_LANG) or "" for terms in sets):
            matched = True
            sources, targets = (list(sets[column].iter("{*}term")) for column in columns)
            usable = ["".join(term.itertext()) for term in targets if not _is_deprecated(term)]
            yield from (
                TextPair("".join(term.itertext()), first)
                for term in sources
                for first in usable[:1]
            )
    if not matched:
        raise OtherLanguagesError(f"{path} has no term in both {direction}; check --from and --to")


def _is_deprecated(term: etree._Element) -> bool:
    notes = (note.text or "" for note in term.getparent().iterfind("{*}termNote"))
    return any(note.startswith(("deprecated", "superseded", "notRecommended")) for note in notes)
