"""Gives a group of plural forms the target's categories, in the file's own layout."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from dragoman.documents.core.document import Segment
from dragoman.documents.core.splice import Splice
from dragoman.documents.plurals.categories import Form, plural_forms
from dragoman.documents.syntax import xml
from dragoman.text.plural_rules import CATEGORIES

Writer = Callable[[], str]


class Item(NamedTuple):
    """One of the source's forms, in an XML file."""

    start: int
    end: int
    label: tuple[int, int]
    """The span in which the item names its category."""
    value: tuple[int, int]
    translate: Callable[[], Writer]
    """Each call makes new segments of the item's text. The writer gives the new value."""


def apple_forms(texts: Mapping[str, str], source: str | None, target: str | None) -> list[Form]:
    """Apple shows `zero` for exactly 0 in any language, so it stays."""
    counted = {category: text for category, text in texts.items() if category != "zero"}
    forms = plural_forms(counted, source, target)
    # Latvian's `zero` also takes 10 and 20, for which "No files" would be wrong.
    if "zero" not in texts or any(form.category == "zero" and form.number for form in forms):
        return forms
    return [Form("zero", "zero", 0), *(form for form in forms if form.category != "zero")]


def set_form(segments: Sequence[Segment], form: Form) -> None:
    for segment in segments:
        segment.plural = form.category
        segment.set_number(form.number, form.singular)


def regroup(splice: Splice, items: Mapping[str, Item], forms: Sequence[Form]) -> None:
    """Drops the items that no form needs, and adds the missing ones in CLDR's order."""
    wanted = {form.category for form in forms}
    for form in forms:
        first = len(splice.segments)
        origin = items[form.source]
        written = partial(_written, splice, origin, form.category, origin.translate())
        set_form(splice.segments[first:], form)
        if item := items.get(form.category):
            splice.edit(item.start, item.end, written)
            continue
        later = (items[c] for c in CATEGORIES[CATEGORIES.index(form.category) :] if c in items)
        last = max(items.values(), key=lambda each: each.start)
        following = next(later, None)
        indentation = xml.indentation(splice, (following or last).start)
        at = following.start - len(indentation) if following else last.end
        splice.edit(at, at, partial(lambda before, write: before + write(), indentation, written))
    for category, item in items.items():
        if category not in wanted:
            splice.edit(item.start - len(xml.indentation(splice, item.start)), item.end, lambda: "")


def _written(splice: Splice, item: Item, category: str, value: Writer) -> str:
    text = splice.text
    return (
        text[item.start : item.label[0]]
        + category
        + text[item.label[1] : item.value[0]]
        + value()
        + text[item.value[1] : item.end]
    )
