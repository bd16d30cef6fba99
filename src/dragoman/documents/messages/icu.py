"""Gives the plurals of an ICU message the target's categories, before they are translated."""

import re
from typing import Any

from dragoman.documents.core.document import Segment
from dragoman.documents.plurals.categories import Form
from dragoman.documents.plurals.plural_groups import Member, slots, target_forms
from dragoman.documents.plurals.singulars import Singular
from dragoman.text.marked import Inline, Mark, Marked, balanced
from dragoman.text.plural_rules import CATEGORIES
from dragoman.text.protected import MAX_BRACES, Branch, icu_branches, protected_spans

ARGUMENT = re.compile(r"\{\s*\w+\s*,\s*(?:plural|selectordinal|select)\s*,")
_PLURAL = re.compile(r"\{\s*\w+\s*,\s*(?:plural|selectordinal)\s*,")
_MAX_NESTING = 4  # The pipeline translates no deeper.


class _TooComplex(Exception):
    """The result would be more than the pipeline takes apart."""


def give_target_forms(segment: Segment, source: str | None, target: str | None) -> bool:
    """Tells whether that has changed the segment's source."""
    text = segment.source.text
    if not (target and _PLURAL.search(text)) or segment.syntax.rejection(text):
        return False
    # Each mark becomes one character, so that it is copied with its branch.
    parts = segment.inline.parts(segment.source)
    flat = Inline([part if isinstance(part, str) else Mark("atom", part) for part in parts])
    text = flat.marked.text
    try:
        reshaped, asked = (_reshaped(text, source, target, each) for each in (False, True))
        own, for_model = (_unflattened(flat, each) for each in (reshaped, asked))
    except _TooComplex:
        segment.warnings.append("its plurals are too long or deep to get the target's forms")
        return False
    if reshaped != text:
        segment.inline = own
        segment.source = segment.translation = own.marked._replace(number=segment.source.number)
    if asked != reshaped:
        segment.reword = lambda marked: for_model.marked._replace(number=marked.number)
    return reshaped != text


def _unflattened(flat: Inline[Mark[Any]], text: str) -> Inline[Any]:
    parts = [part if isinstance(part, str) else part.raw for part in flat.parts(Marked(text))]
    # A pair that begins in one branch and ends in another may have lost a half.
    return Inline(balanced((part, None) for part in parts))


class WithPlurals(Segment):
    """A message with inline markup of its file's own, which may be ICU's."""

    _is_reshaped = False

    def set_languages(self, source: str | None, target: str | None) -> None:
        self._is_reshaped = give_target_forms(self, source, target)

    @property
    def changed(self) -> bool:
        return self._is_reshaped or super().changed


def _reshaped(text: str, source: str | None, target: str, rewords: bool, depth: int = 0) -> str:
    """With `rewords`, a singular that is made from the plural gets the singular's words."""
    parts, at = [], 0
    for start, end, _ in protected_spans(text) if ARGUMENT.search(text) else ():
        if branches := icu_branches(whole := text[start:end]):
            if depth >= _MAX_NESTING:
                raise _TooComplex
            parts += [text[at:start], _argument(whole, branches, source, target, rewords, depth)]
            at = end
            if len(parts[-1]) > MAX_BRACES:
                raise _TooComplex
    return "".join([*parts, text[at:]])


def _argument(
    whole: str, branches: list[Branch], source: str | None, target: str, rewords: bool, depth: int
) -> str:
    members = [
        Member(
            branch.selector,
            whole.rfind(branch.selector, 0, branch.start - 1),
            branch.end + 1,
            _reshaped(whole[branch.start : branch.end], source, target, rewords, depth + 1),
        )
        for branch in branches
    ]
    texts = {member.name: member.text for member in members if member.name in CATEGORIES}
    forms = [Form(category, category, None) for category in texts]
    if branches[0].plural and "other" in texts:
        has_offset = re.search(r"offset:\s*[1-9]", whole[: branches[0].start])
        exact = {int(m.name[1:]): m.text for m in members if re.fullmatch("=[0-9]{1,3}", m.name)}
        exact = {} if has_offset else exact
        forms = target_forms(texts, source, target, branches[0].ordinal, exact)
        # Many messages have =1 for their singular.
        if "one" not in texts and re.search("[#{]", exact.get(1, "")):
            forms = [form._replace(source="=1") if form.number == 1 else form for form in forms]
        elif "one" not in texts and 1 in exact:
            singular = Singular(exact[1], source or "en")
            forms = [f._replace(singular=singular) if f.number == 1 else f for f in forms]
    parts = [whole[: members[0].start]]
    gap = whole[members[-2].end : members[-1].start] if members[1:] else " "
    for slot in slots(whole, members, forms, gap):
        own = members[slot.layout]
        opening = whole[own.start + len(own.name) : branches[slot.layout].start]
        text = members[slot.origin].text
        if rewords and slot.singular:
            text = slot.singular(Marked(text, number=slot.number)).text
        parts += [slot.name, opening, text, "}", slot.gap]
    return "".join([*parts, whole[members[-1].end :]])
