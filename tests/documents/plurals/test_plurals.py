import gettext
import re

import pytest

from dragoman.documents.core.document import Malformed
from dragoman.documents.plurals.gettext_forms import header_for


def test_the_headers_are_gettexts_own():
    assert header_for("de-at", 1) == "nplurals=2; plural=(n != 1);"
    assert header_for("fr", 1) == "nplurals=2; plural=(n > 1);"
    romanian = "nplurals=3; plural=(n==1 ? 0 : n==0 || (n%100>0 && n%100<20) ? 1 : 2);"
    assert header_for("ro", 1) == romanian


@pytest.mark.parametrize(
    ("codes", "forms"),
    [
        ("ja zh-hant ms", "00000000"),
        ("es it ca pt pt-pt he hi bn no swh-latn", "10111111"),
        ("pt-br fa", "00111111"),
        ("ru uk sr-latn", "20122012"),
        ("pl", "20122212"),
        ("lv", "20111011"),
        ("ar", "01234445"),
    ],
)
def test_the_forms_that_numbers_take(codes, forms):
    for code in codes.split():
        count, rule = re.fullmatch(r"nplurals=(\d); plural=(.*);", header_for(code, 1)).groups()
        form = gettext.c2py(rule)
        assert "".join(str(form(n)) for n in (0, 1, 2, 5, 11, 21, 22, 10**6)) == forms
        assert int(count) == len(set(forms))


@pytest.mark.parametrize("code", ["la", "qqq", None])
def test_no_rule_is_guessed(code):
    with pytest.raises(Malformed, match="line 3: the header has no Plural-Forms"):
        header_for(code, 3)
