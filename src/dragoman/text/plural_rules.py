"""CLDR's plural rules, as the numbers that take each category."""

from functools import lru_cache

from dragoman.text import languages

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
# Numbers to show a model, best first. Small ones come last, since models spell them out.
EXAMPLES = (27, 22, 21, 3, 2, 103, 102, 111, 100, 1, 0)
_USUAL = {"one": 1, "two": 2, "few": 3}


@lru_cache(512)
def category_numbers(code: str, ordinal: bool = False) -> dict[str, list[int]]:
    """For each of the language's categories, the numbers below 200 that take it.

    It is empty for a language whose rules are not known.
    """
    from babel import Locale, UnknownLocaleError

    for name in (languages.conventional(code, "_"), languages.language(code)):
        try:
            locale = Locale.parse(name)
        except (UnknownLocaleError, ValueError):
            continue
        rule = locale.ordinal_form if ordinal else locale.plural_form
        used = [c for c in CATEGORIES if c in rule.tags or c == "other"]
        return {c: [number for number in range(200) if rule(number) == c] for c in used}
    return {}


def usual_number(taking: list[int]) -> int | None:
    """Which of the numbers that take a category is the best to show a model."""
    return next((n for n in (*EXAMPLES, *taking) if n in taking), None)


def example_number(category: str, code: str, ordinal: bool, is_singular: bool) -> int | None:
    """A number that takes the category, to show a model. None if any large number will do.

    `is_singular` says whether the text that it goes into is worded for the number 1.
    """
    taking = category_numbers(code, ordinal).get(category)
    if taking is None:
        return None if ordinal else _USUAL.get(category)
    if 1 in taking and is_singular and category != "other":
        return 1
    number = usual_number(taking)
    return None if number == EXAMPLES[0] else number
