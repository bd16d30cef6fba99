"""Decides what each segment gets from its unit: our draft, a person's translation, or nothing."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from copy import copy
from typing import NamedTuple

from msgspec.structs import replace

from dragoman.documents.bilingual.xliff_units import UNTRANSLATED
from dragoman.documents.core.catalogue import entries_of
from dragoman.documents.core.document import Document, Malformed, Part, Segment
from dragoman.documents.core.units import Token, plain
from dragoman.documents.exchange import layout, own_markup, targets
from dragoman.documents.exchange.codes import Codes
from dragoman.documents.exchange.reading import Delivered, Returned
from dragoman.documents.exchange.skeleton import Draft, OwnMarkup, damaged
from dragoman.text.length import too_long
from dragoman.text.marked import Inline, Marked


class Outcome(NamedTuple):
    translation: Marked | None
    warnings: Sequence[str] = ()
    reason: str = ""
    """Why it needs review, for the document's own notes."""
    approved: bool = False
    parts: list[Part] | None = None
    """The translation with its markup, if that is not the source's."""
    is_untouched: bool = False
    """Whether it is the draft as it was extracted."""


def rematched(document: Document, returned: Returned) -> Returned | None:
    """For a document that is now cut into other segments than at its extraction.

    Each segment gets the unit that has its source. None if most units have no segment any more.
    """
    skeleton, unused = returned.skeleton, dict[str, deque[str]]()
    for id, unit in returned.units.items():
        unused.setdefault(_outline(unit.source), deque()).append(id)
    earlier = {str(number): draft for number, draft in enumerate(skeleton.drafts, 1)}
    units, drafts = {}, []
    for number, segment in enumerate(document.segments, 1):
        ids = unused.get(_outline(Codes(segment, skeleton.source).source))
        id = ids.popleft() if ids else ""
        if id:
            units[str(number)] = returned.units[id]
        draft = earlier.get(id)
        drafts.append(draft if draft and draft.suits(segment.source) else Draft("", (), ""))
    if 2 * len(units) < len(returned.units):
        return None
    units |= {f"{id}, as extracted": returned.units[id] for ids in unused.values() for id in ids}
    return Returned(replace(skeleton, drafts=drafts if earlier else []), returned.line, units)


def _outline(tokens: Sequence[Token]) -> str:
    """It is the same however a tool has laid the unit out, or numbered its codes."""
    return "".join("".join(t.split()) if isinstance(t, str) else f"\0{t.kind}" for t in tokens)


def outcomes(document: Document, returned: Returned) -> list[Outcome]:
    skeleton, segments = returned.skeleton, document.segments
    suited = (d.suits(s.source) for d, s in zip(skeleton.drafts, segments, strict=False))
    if len(skeleton.drafts) not in (0, len(segments)) or not all(suited):
        raise damaged(returned.line)
    all_codes = [Codes(segment, skeleton.source) for segment in segments]
    sources = {_letters(codes.source) for codes in all_codes}
    results, is_message = [], bool(entries_of(document))
    for index, codes in enumerate(all_codes):
        if not (unit := returned.units.get(str(index + 1))):
            results.append(_untranslated(codes.segment, "the XLIFF lacks it"))
            continue
        draft = skeleton.drafts[index] if skeleton.drafts else None
        if (saved := _letters(unit.source)) != _letters(codes.source) and saved in sources:
            raise Malformed(
                None, f"unit {index + 1} has another unit's source; put the units' ids back"
            )
        results.append(outcome(unit, codes, draft, skeleton.target, is_message))
    return results


def outcome(
    unit: Delivered,
    codes: Codes,
    draft: Draft | None,
    language: str | None,
    is_message: bool,
    own: OwnMarkup | None = None,
) -> Outcome:
    """`is_message` says whether a program will fill its placeholders in."""
    found = _outcome(unit, codes, draft, language, is_message, own)
    if fault := _fault(codes.segment, found):
        return _untranslated(codes.segment, fault)
    if _letters(unit.source) == _letters(codes.source):
        return found
    said = "its source is not the document's; check that the translation belongs here"
    return found._replace(warnings=[said, *found.warnings], approved=False)


def _fault(segment: Segment, found: Outcome) -> str:
    """Why the program would not load the translation. The segment stays as it is."""
    # A draft that nobody has touched or confirmed is refused as in `translate`, when it is written.
    if not found.translation or (found.is_untouched and not found.approved):
        return ""
    trial = copy(segment)
    trial.translation, trial.is_machine = found.translation, found.is_untouched
    if found.parts:
        trial.set_parts(found.parts)
    return trial.fault()


def strays(returned: Returned, count: int) -> Iterator[str]:
    """The ids of the units that match none of the document's `count` segments."""
    ours = set(map(str, range(1, count + 1)))
    return (id for id in returned.units if id not in ours)


def _letters(tokens: Sequence[Token]) -> str:
    return re.sub(r"\s", "", plain(tokens))


def _outcome(
    unit: Delivered,
    codes: Codes,
    draft: Draft | None,
    language: str | None,
    is_message: bool,
    own: OwnMarkup | None,
) -> Outcome:
    segment, target = codes.segment, targets.renumbered(unit.target, unit.source, codes)
    if unit.fault:
        return _untranslated(segment, unit.fault)
    if draft and layout.is_same(target, own.target if own else codes.tokens(draft.marked)):
        try:
            parts = own_markup.parts(own.target, codes, own, []) if own else None
        except targets.Unusable as fault:
            return _untranslated(segment, str(fault))
        untouched = Outcome(draft.marked, parts=parts, is_untouched=True)
        if not unit.is_approved:
            return untouched._replace(reason=draft.reason)
        return untouched._replace(warnings=too_long(draft.text, segment.limit), approved=True)
    is_copy = unit.state in UNTRANSLATED and layout.is_same(target, codes.source)
    is_empty = not _letters(target) and (not target or bool(_letters(codes.source)))
    if is_empty or (is_copy and not unit.is_approved):
        return _untranslated(segment, "it has no translation")
    tokens = layout.unindented(target, unit.source, codes)
    try:
        if own:
            parts, warnings = own_markup.translation(tokens, codes, own, language, is_message)
            marked = Inline(parts).marked
        else:
            parts = None
            marked, warnings = targets.translation(tokens, codes, language, is_message)
    except targets.Unusable as fault:
        return _untranslated(segment, str(fault))
    # A tool that knows nothing of states writes none.
    approved = (unit.is_approved or not unit.state) and not warnings
    said = [*warnings, *too_long(marked.text, segment.limit)]
    return Outcome(marked, said, "; ".join(warnings), approved, parts)


def _untranslated(segment: Segment, why: str) -> Outcome:
    if not any(map(str.isalpha, segment.source.text)):
        return Outcome(None)
    said = f"{why}, so it is left untranslated"
    return Outcome(None, [said], said)


def apply(document: Document, results: Sequence[Outcome]) -> None:
    """Marks the approved segments. A bilingual entry with no translated segment stays as it is."""
    done = {s for s, r in zip(document.segments, results, strict=True) if r.translation}
    for segment, result in zip(document.segments, results, strict=True):
        segment.approved, segment.is_machine = result.approved, result.is_untouched
    for entry in entries_of(document):
        is_due = entry.source is not None and entry.segments
        if is_due and done.isdisjoint(entry.segments):
            entry.kept = entry.raw
