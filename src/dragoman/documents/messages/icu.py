"""Gives the plurals of an ICU message the target's categories, before they are translated."""

import re

from dragoman.documents.plurals.categories import Form
from dragoman.documents.plurals.plural_groups import Member, slots, target_forms
from dragoman.text.plural_rules import CATEGORIES
from dragoman.text.protected import MAX_BRACES, Branch, icu_branches, protected_spans

ARGUMENT = re.compile(r"\{\s*\w+\s*,\s*(?:plural|selectordinal|select)\s*,")
_MAX_NESTING = 4  # The pipeline translates no deeper.


class TooComplex(Exception):
    pass


def reshaped(text: str, source: str | None, target: str, depth: int = 0) -> str:
    """Raises `TooComplex` if the result would be more than the pipeline takes apart."""
    parts, at = [], 0
    for start, end, _ in protected_spans(text) if ARGUMENT.search(text) else ():
        if branches := icu_branches(whole := text[start:end]):
            if depth >= _MAX_NESTING:
                raise TooComplex
            parts += [text[at:start], _argument(whole, branches, source, target, depth)]
            at = end
            if len(parts[-1]) > MAX_BRACES:
                raise TooComplex
    return "".join([*parts, text[at:]])


def _argument(
    whole: str, branches: list[Branch], source: str | None, target: str, depth: int
) -> str:
    members = [
        Member(
            branch.selector,
            whole.rfind(branch.selector, 0, branch.start - 1),
            branch.end + 1,
            reshaped(whole[branch.start : branch.end], source, target, depth + 1),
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
    parts = [whole[: members[0].start]]
    gap = whole[members[-2].end : members[-1].start] if members[1:] else " "
    for slot in slots(whole, members, forms, gap):
        own = members[slot.layout]
        opening = whole[own.start + len(own.name) : branches[slot.layout].start]
        parts += [slot.name, opening, members[slot.origin].text, "}", slot.gap]
    return "".join([*parts, whole[members[-1].end :]])
