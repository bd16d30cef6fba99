"""Tells whether an answer is in another language than the one that was asked for."""

import re
import unicodedata
from functools import lru_cache

from dragoman.checks.language import language_for
from dragoman.models.routing.detection import language_instead_of
from dragoman.text import languages
from dragoman.text.protected import protected_spans, without_spans

# These scripts are written together, and a language's own name does not show all of them.
_EAST_ASIAN = frozenset({"CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC", "HALFWIDTH", "FULLWIDTH"})
# Names, units and formulas are written in these, whatever the language.
_ANYWHERE = frozenset({"LATIN", "GREEK", "MICRO", "MODIFIER", "MASCULINE", "FEMININE", "FULLWIDTH"})
_SHARED_SCRIPTS = {"jpan": _EAST_ASIAN, "kore": frozenset({"CJK"})}
_FEWEST_STRAY = 2  # Letters.


def wrong_language(source: str, answer: str, target: str) -> str | None:
    """The fault's message, if there is one."""
    if (own := _own_scripts(target)) and not answer.isascii():
        allowed = own | _ANYWHERE | _scripts(source)
        stray = [c for c in answer if c.isalpha() and _script(c) not in allowed]
        if len(stray) >= _FEWEST_STRAY:
            return f'the translation has letters of another script: "{"".join(stray[:12])}"'
    # Names and terms that were copied from the source say nothing of the answer's language.
    copied = set(re.findall(r"\w+", source.casefold()))
    prose = without_spans(answer, protected_spans(answer))
    words = [w for w in prose.split() if re.sub(r"\W", "", w).casefold() not in copied]
    if other := language_instead_of(" ".join(words), target):
        return f"the translation is in {languages.name(other)}, not {languages.name(target)}"
    return None


@lru_cache(256)
def _own_scripts(code: str) -> frozenset[str]:
    """Taken from the language's own words in CLDR. It is empty if CLDR has none."""
    if not (locale := language_for(code).locale):
        return frozenset()
    sample = "".join([locale.display_name or "", *locale.months["format"]["wide"].values()])
    return _scripts(sample) | _SHARED_SCRIPTS.get(languages.script(code), frozenset())


def _scripts(text: str) -> frozenset[str]:
    return frozenset(_script(letter) for letter in set(text) if letter.isalpha())


def _script(letter: str) -> str:
    return re.split("[ -]", unicodedata.name(letter, "LATIN"))[0]
