"""gettext's plural forms."""

import gettext
import re
from collections.abc import Sequence

from babel.messages.plurals import PLURALS

from dragoman.documents.core.document import Malformed
from dragoman.documents.plurals.categories import plural_forms
from dragoman.documents.plurals.singulars import Singular
from dragoman.text import languages
from dragoman.text.plural_rules import usual_number

# Where gettext's catalogues differ from CLDR, which Babel follows. CLDR has a form for millions in
# the Romance languages and one for two in Hebrew, puts Latvian's forms in another order, and counts
# zero as singular in Bengali and Hindi. Romanian's rule is CLDR's in a shorter spelling.
_CUSTOMARY = {
    **dict.fromkeys(("bn", "ca", "es", "he", "hi", "it", "pt"), (2, "(n != 1)")),
    **dict.fromkeys(("fr", "pt-br"), (2, "(n > 1)")),
    "lv": (3, "(n%10==1 && n%100!=11 ? 0 : n != 0 ? 1 : 2)"),
    "ro": (3, "(n==1 ? 0 : n==0 || (n%100>0 && n%100<20) ? 1 : 2)"),
}

_PLACEHOLDER = re.compile("[%{]")
_OFTEN = 5
_UNREADABLE = "the header's Plural-Forms cannot be read; mend them"


def header_for(code: str | None, line: int) -> str:
    language = languages.language(code or "")
    # Babel's get_plural would give English's rule to a language that it does not know.
    rule = _CUSTOMARY.get(code or "") or _CUSTOMARY.get(language) or PLURALS.get(language)
    if not rule:
        raise Malformed(line, "the header has no Plural-Forms; add them, as `msginit` does")
    return "nplurals={}; plural={};".format(*rule)


def numbers_by_form(header: str, line: int) -> dict[int, list[int]]:
    """The numbers below 200 that take each form. `header` is the value of Plural-Forms."""
    found, numbers = re.search(r"\bplural\s*=([^;]+)", header), dict[int, list[int]]()
    try:
        form = gettext.c2py(found[1] if found else "")  # A parser of arithmetic, not eval.
        for number in range(200):
            numbers.setdefault(max(0, form(number)), []).append(number)
    except (ValueError, ArithmeticError, SyntaxError):
        raise Malformed(line, _UNREADABLE) from None
    return numbers


def is_rare(numbers: Sequence[int]) -> bool:
    """Whether a form is for so few numbers that msgfmt lets it leave the number out."""
    return len(numbers) < _OFTEN and all(number < 100 for number in numbers)


class PluralForms:
    """The forms that a header's Plural-Forms give."""

    def __init__(self, header: str, line: int) -> None:
        if not (count := re.match(r"\s*nplurals\s*=\s*([1-9])\s*;", header)):
            raise Malformed(line, _UNREADABLE)
        self.count, numbers = int(count[1]), numbers_by_form(header, line)
        self._form_of = {number: form for form, taking in numbers.items() for number in taking}
        self.highest = max(numbers)
        self.rare = {form for form in range(self.count) if is_rare(numbers.get(form, ()))}
        self._singular = self._form_of[1]
        self._singular_numbers = numbers[self._singular]
        self._numbers = {form: usual_number(taking) or 0 for form, taking in numbers.items()}

    def sources(
        self, singular: str, plural: str, language: str | None = None, needs_number: bool = False
    ) -> list[tuple[str, int | None, Singular | None]]:
        """For each form: the text to translate, a number that takes the form, and its rewording.

        "One file" will not do where 0 or 21 takes the singular too, nor with `needs_number`.
        """
        has, needs = (len(_PLACEHOLDER.findall(text)) for text in (singular, plural))
        small = max(self._singular_numbers) == 1
        fits = self._singular_numbers == [1] or (self.count > 1 and has >= needs and (has or small))
        forms: list[tuple[str, int | None, Singular | None]]
        forms = [(plural, self._numbers.get(index), None) for index in range(self.count)]
        if (at := self._singular) < self.count and fits and not needs_number:
            forms[at] = singular, 1, None
        elif at < self.count > 1:
            forms[at] = plural, self._numbers[at], Singular(singular, language or "en")
        return forms

    def categories(self, code: str | None) -> list[str]:
        """CLDR's name for each form. A form that covers `other` and more is called `other`."""
        forms = plural_forms({"one": "%d", "other": "%d"}, "en", code)
        named = {self.form(f.number): f.category for f in forms if f.number is not None}
        # Latvian's form for 0 is narrower than CLDR's, which takes 10 and 100 too.
        named |= {form: "zero" for form, number in self._numbers.items() if number == 0}
        # The forms for millions and for fractions are taken by no small number.
        rare = (f.category for f in forms if f.number is None)
        return [named.get(i) or next(rare, "other") for i in range(self.count)]

    def form(self, number: int) -> int:
        """The index of the form that a number below 200 takes."""
        return min(self._form_of[number], self.count - 1)
