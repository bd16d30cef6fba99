"""Qt's plural forms. Its rules are older than CLDR's, and `lrelease` cuts a message to fit them."""

import re
from collections.abc import Sequence
from functools import cache

from dragoman.documents.plurals.categories import Form
from dragoman.documents.plurals.gettext_forms import PluralForms, header_for
from dragoman.text import languages
from dragoman.text.plural_rules import category_numbers

_AS_ENGLISH = (
    "aa ab af am as ay az ba bg bn ca co da de el en eo es et eu fi fo fur fy gl gu ha he hi ia ie "
    "it ka kk kl km kn ks ku kw ky la lb ln lo mg ml mn mr nb ne nl nn nso oc or pa ps pt-pt qu rm "
    "rn rw sd si sn so sq ss st sv sw ta te tg tk tn to ts ug ur uz vo wo xh yi zu"
)
_AS_GETTEXT = "ar be bs cs gd hr is lt lv pl ro ru sk sl sr uk"
_RULES = {
    _AS_ENGLISH: (2, "n != 1"),
    "br fil fr hy pt ti tl wa": (2, "n > 1"),
    "dv ga gv ik iu mi sa se sm": (3, "n==1 ? 0 : n==2 ? 1 : 2"),
    "cy": (5, "n==0 ? 0 : n==1 ? 1 : n<6 ? 2 : n==6 ? 3 : 4"),
    "mk": (3, "n%10==1 ? 0 : n%10==2 ? 1 : 2"),
    "mt": (4, "n==1 ? 0 : n==0 || (n%100>0 && n%100<11) ? 1 : n%100>10 && n%100<20 ? 2 : 3"),
}
_ONE_FORM = (1, "0")  # Also where Qt does not know the language.
_ENDING = re.compile(r"(?<=[a-z])\((e?s)\)|(?<=[a-z])(?:y\(ies\)|\(y/ies\))")


def forms(texts: Sequence[str], language: str | None) -> list[tuple[str, Form]]:
    """The target's forms in Qt's order, each with the text that it is translated from.

    `texts` are the source's forms. Mostly there is one, such as "%n file(s)".
    """
    singular = _ENDING.sub(lambda ending: "" if ending[1] else "y", texts[0])
    plural = _ENDING.sub(lambda ending: ending[1] or "ies", texts[-1])
    return [
        (text, Form(_category(number, language), "one" if number == 1 else "other", number))
        for text, number, _ in _rule(language or "en").sources(singular, plural)
    ]


@cache
def _rule(code: str) -> PluralForms:
    language = languages.language(code)
    if language in _AS_GETTEXT.split():
        return PluralForms(header_for(language, 1), 1)
    listed = (
        rule for name in (code, language) for names, rule in _RULES.items() if name in names.split()
    )
    return PluralForms("nplurals={}; plural={};".format(*next(listed, _ONE_FORM)), 1)


def _category(number: int | None, code: str | None) -> str:
    numbers = category_numbers(languages.language(code or "en"))
    return next((category for category in numbers if number in numbers[category]), "other")
