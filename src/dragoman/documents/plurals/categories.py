"""CLDR's plural categories: which forms a translation needs, and what each is translated from."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from dragoman.documents.plurals.singulars import Singular
from dragoman.text.plural_rules import CATEGORIES, EXAMPLES, category_numbers, usual_number

PLACEHOLDER = re.compile("[%{#$]")
_EACH_PLACEHOLDER = re.compile(r"%(?:\d+\$)?[#{]?|[$#]?\{+\s*\$?|[#$]")


class Form(NamedTuple):
    category: str
    source: str
    """The category of the source's text that it is translated from."""
    number: int | None
    """A number that takes this form, for `Segment.set_number`, or None if no small one does."""
    singular: Singular | None = None
    """The source's singular, if this form is the target's and yet is made from the plural."""


def plural_forms(
    texts: Mapping[str, str], source: str | None, target: str | None, ordinal: bool = False
) -> list[Form]:
    """The target's forms, in CLDR's order. `texts` are the source's, by category.

    A target whose rules are not known gets the source's categories. A format in which `zero` means
    exactly 0 in every language leaves that one out of `texts`, and keeps it.
    """
    present = [category for category in CATEGORIES if category in texts]
    ours = category_numbers(source or "en", ordinal)
    theirs = category_numbers(target or "", ordinal) or {c: ours.get(c, []) for c in present}
    category_of = {number: category for category, numbers in ours.items() for number in numbers}
    fallback = "other" if "other" in texts or not present else present[-1]
    forms = []
    for category, taking in theirs.items() if present else ():
        # "One file" will not do where 0 or 21 takes the singular too.
        singular, plural = (texts.get(c, "") for c in (category_of.get(1, ""), fallback))
        has, needs = (len(_EACH_PLACEHOLDER.findall(text)) for text in (singular, plural))
        counts = has and has >= needs and category != "other"
        fits = taking == [1] or counts or (taking == [0, 1] and has >= needs)
        number = 1 if 1 in taking and fits else usual_number(taking)
        # Fractions and millions have no number here, and read like any large one.
        like = EXAMPLES[0] if number is None or (number == 1 and not fits) else number
        origin = category_of.get(like, fallback)
        if source and source == target and category in texts:
            origin = category  # A translation that is read for its own text shows each form.
        form = Form(category, origin if origin in texts else fallback, number)
        if singular and 1 in taking and category != "other" and texts[form.source] != singular:
            form = form._replace(singular=Singular(singular, source or "en"))
        forms.append(form)
    return forms
