"""gettext's plural forms."""

import gettext
import re

from dragoman.documents.document import Malformed
from dragoman.text.languages import primary

_FEW = "n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20)"
_RULES = {
    "id ja ko th vi zh": (1, "0"),
    "af bg bn ca da de el en eo es et eu fi gl he hi hu it ka nb nl nn no pt sq sv ta tr ur": (
        2,
        "(n != 1)",
    ),
    "fa fr hy pt-br": (2, "(n > 1)"),
    "is mk": (2, "(n%10 != 1 || n%100 == 11)"),
    "be bs hr ru sr uk": (3, f"(n%10==1 && n%100!=11 ? 0 : {_FEW} ? 1 : 2)"),
    "cs sk": (3, "(n==1 ? 0 : n>=2 && n<=4 ? 1 : 2)"),
    "lt": (3, "(n%10==1 && n%100!=11 ? 0 : n%10>=2 && (n%100<10 || n%100>=20) ? 1 : 2)"),
    "lv": (3, "(n%10==1 && n%100!=11 ? 0 : n != 0 ? 1 : 2)"),
    "pl": (3, f"(n==1 ? 0 : {_FEW} ? 1 : 2)"),
    "ro": (3, "(n==1 ? 0 : n==0 || (n%100>0 && n%100<20) ? 1 : 2)"),
    "sl": (4, "(n%100==1 ? 0 : n%100==2 ? 1 : n%100==3 || n%100==4 ? 2 : 3)"),
    "ar": (6, "(n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5)"),
}
_BY_LANGUAGE = {code: rule for codes, rule in _RULES.items() for code in codes.split()}


def header_for(language: str | None, line: int) -> str:
    rule = _BY_LANGUAGE.get(language or "") or _BY_LANGUAGE.get(primary(language or ""))
    if not rule:
        raise Malformed(line, "the header has no Plural-Forms; add them, as `msginit` does")
    return "nplurals={}; plural={};".format(*rule)


class PluralForms:
    def __init__(self, header: str, line: int) -> None:
        found = re.match(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)", header)
        try:
            form = gettext.c2py(found[2] if found else "")  # A parser of arithmetic, not eval.
            self._singular = form(1)
            self._only_one = all(form(n) != self._singular for n in range(2, 200))
        except (ValueError, ArithmeticError, SyntaxError):
            raise Malformed(line, "the header's Plural-Forms cannot be read; mend them") from None
        assert found
        self._count = int(found[1])

    def sources(self, singular: str, plural: str) -> list[str]:
        """The text to translate for each form. "One file" will not do where 21 takes that form."""
        fits = self._only_one or (self._count > 1 and bool(re.search("[%{]", singular)))
        return [singular if fits and i == self._singular else plural for i in range(self._count)]
