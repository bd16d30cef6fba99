"""Lays out a group of plural forms for the target: which members stay, go or are new."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from dragoman.documents.plurals.categories import PLACEHOLDER, Form, plural_forms
from dragoman.documents.plurals.singulars import Singular
from dragoman.text.plural_rules import CATEGORIES, EXAMPLES, category_numbers

_COUNT = re.compile(r"(?:\{\{?\s*\.?|%<?|[$:])(?:count|n|num|number)\b|%d", re.IGNORECASE)


class Member(NamedTuple):
    """A plural form in a file, from its key to the end of its value."""

    name: str
    """A category. A member with another name, such as =0, keeps its place."""
    start: int
    end: int
    text: str


class Slot(NamedTuple):
    """A member of the translated group."""

    name: str
    layout: int
    """The index of the member whose spelling it has: its own, or for a new form its origin."""
    origin: int
    """The index of the member that it is translated from."""
    number: int | None
    gap: str
    """The text between this member and the next."""
    singular: Singular | None = None


def is_plural(texts: Mapping[str, str], source: str | None) -> bool:
    """Whether messages whose keys are categories are plural forms, and not "one, two, other"."""
    known = category_numbers(source or "en")
    # Russian and Polish files often leave out `other`, which only fractions take.
    if "other" not in texts and not {"one", "few", "many"} <= set(texts) & set(known):
        return False
    return set(texts) <= {"zero", *known} or any(map(PLACEHOLDER.search, texts.values()))


def target_forms(
    texts: Mapping[str, str],
    source: str | None,
    target: str | None,
    ordinal: bool = False,
    exact: Collection[int] = (),
) -> list[Form]:
    """The target's forms. `zero` stays, as libraries take it to mean exactly 0 in any language.

    No form is added whose numbers all have an `exact` message.
    """
    ours = category_numbers(source or "en", ordinal)
    theirs = category_numbers(target or "", ordinal)
    # In Latvian, 10 and 20 take `zero` too, so a message for none will not do.
    keeps_zero = "zero" in texts and "zero" not in ours and len(theirs.get("zero", ())) < 2
    counted = {c: text for c, text in texts.items() if c != "zero" or "zero" in ours}
    forms = [
        # A form that no small number takes is translated just as the usual plural is.
        form._replace(number=EXAMPLES[0]) if form.number is None else form
        for form in plural_forms(counted, source, target, ordinal)
        if form.category in (*texts, "other")
        or not set(theirs.get(form.category) or [-1]) <= set(exact)
    ]
    if keeps_zero:
        return [Form("zero", "zero", 0), *(form for form in forms if form.category != "zero")]
    return forms


def keyed_forms(
    texts: Mapping[str, str], source: str | None, target: str | None, ordinal: bool = False
) -> list[Form]:
    """As `target_forms`, but a lone `other` may be a plain message (Hugo) or the label "Other"."""
    if list(texts) == ["other"] and not _COUNT.search(texts["other"]):
        return [Form("other", "other", None)]
    return target_forms(texts, source, target, ordinal)


def slots(text: str, members: Sequence[Member], forms: Sequence[Form], gap: str) -> list[Slot]:
    """The members keep their order and what is between them in `text`. `gap` follows a new one."""
    index_of = {member.name: index for index, member in enumerate(members)}
    by_category = {form.category: form for form in forms}
    new = [form for form in forms if form.category not in index_of]
    result = []

    def add(form: Form) -> None:
        origin = index_of[form.source]
        result.append(Slot(form.category, origin, origin, form.number, gap, form.singular))

    for index, member in enumerate(members):
        is_last = index + 1 == len(members)
        after = gap if is_last else text[member.end : members[index + 1].start]
        if member.name not in CATEGORIES:
            result.append(Slot(member.name, index, index, None, after))
        elif form := by_category.get(member.name):
            while new and CATEGORIES.index(new[0].category) < CATEGORIES.index(member.name):
                add(new.pop(0))
            origin = index_of[form.source]
            result.append(Slot(member.name, index, origin, form.number, after, form.singular))
    for form in new:
        add(form)
    return [*result[:-1], result[-1]._replace(gap="")]


def is_as_before(laid_out: Sequence[Slot], members: Sequence[Member]) -> bool:
    return [(s.name, s.origin) for s in laid_out] == [(m.name, i) for i, m in enumerate(members)]


def joined(laid_out: Sequence[Slot], writers: Sequence[Callable[[], str]]) -> str:
    return "".join(write() + slot.gap for slot, write in zip(laid_out, writers, strict=True))
