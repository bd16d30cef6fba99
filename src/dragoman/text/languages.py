"""Language codes. What is known of them comes from CLDR, by way of Babel.

`normalise` settles how a code is spelt, and its result is written into documents. `language` says
which language a code belongs to, and is only for comparing. So `no` stays `no` in a file, and
still finds a model that calls itself `nb`.
"""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from dragoman.errors import InputError

if TYPE_CHECKING:
    from babel import Locale

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""The ranges of scripts that put no spaces between words."""
MARKS = "\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670\u0900-\u0963\u0970-\u0df3\u200c"
"""The ranges of accents and vowel signs, which Python does not count as parts of a word."""
_CODE = re.compile(r"[a-z]{2,3}([-_][a-z0-9]{1,8}){0,4}")
_CACHED = 2048  # A server's clients choose the codes, so the caches need a bound.

# Spellings that take precedence over CLDR's. The first two are LibreTranslate's.
_SPELLINGS = {"zt": "zh-hant", "pb": "pt-br", "tgl": "tl", "twi": "tw", "mol": "mo"}
# CLDR replaces each of these with the code of a wider language, as it does swh with sw. They keep
# their spelling, because they are valid in a file and a model may have a tag for both. Rundi's
# run stays too, since OPUS-MT names some models by it and others by rn.
_KEPT = frozenset(
    "ayr azj cwd ekk esk fuc gaz gug ike khk kmr knc kng kpv mo npi ojg ory pbu plt quz run src "
    "swh tw uzn ydd zsm zyb".split()
)
# Where models disagree with CLDR on what is one language. OPUS calls Brazil's Portuguese pob, and
# NLLB translates between Twi and Akan, and between two kinds of Levantine Arabic.
_BELONGS_TO = {"no": "nb", "pob": "pt-br", "tw": "tw", "ajp": "ajp"}
# Names that head columns, beside CLDR's English ones.
_OTHER_NAMES = {
    "bengali": "bn",
    "deutsch": "de",
    "español": "es",
    "français": "fr",
    "italiano": "it",
    "norwegian": "nb",
    "nynorsk": "nn",
}


class _Subtags(NamedTuple):
    language: str
    script: str
    """Empty if the code states no script. The same holds for the region."""
    region: str
    """The region and whatever else follows the script, such as `valencia`."""


@lru_cache(_CACHED)
def normalise(code: str) -> str:
    """One spelling for each code: deu, ger, DE and de are `de`; cmn_Hans is `zh-hans`."""
    if not _CODE.fullmatch(code.lower()):
        raise InputError(f"{code!r} is not a language code; give one such as en, de or pt-BR")
    return _respelt(code)


def named(label: str) -> str | None:
    """The language that a column's name or a file's ending may stand for."""
    if not (label := label.strip().lower()):
        return None
    return normalise(label) if _CODE.fullmatch(label) else _codes_by_name().get(label)


def name(code: str) -> str:
    """The English name, such as "Portuguese (Brazil)", or the code if CLDR has no name."""
    english, subtags = _english(), _subtags(code)
    own = english.languages.get(primary(_respelt(code))) or english.languages.get(subtags.language)
    if not own:
        return code
    variant = [
        english.scripts.get(subtag.title())
        or english.territories.get(subtag.upper())
        or english.variants.get(subtag.upper(), subtag)
        for subtag in (subtags.script, *subtags.region.split("-"))
        if subtag
    ]
    return f"{own} ({', '.join(variant)})" if variant else str(own)


def primary(code: str) -> str:
    """A normalised code without its region or script."""
    return code.partition("-")[0]


def language(code: str) -> str:
    """One key for all the codes of a language: no, nob and nb-NO give `nb`. It is not for files."""
    return _subtags(code).language


def same(one: str, other: str) -> bool:
    """Whether two codes name one language, whatever the script and the region."""
    return language(one) == language(other)


@lru_cache(_CACHED)
def closeness(offered: str, asked: str) -> int:
    """How well a model's code serves the one that is asked for. 0 is another language."""
    has, wants = _subtags(offered), _subtags(asked)
    if has.language != wants.language:
        return 0
    if _respelt(offered) == _respelt(asked):
        return 6
    if _likely_script(has) != _likely_script(wants):
        # A model that names only the language may still know the script.
        return 1 if has.script or has.region else 2
    if has.region == wants.region or _respelt(offered) == by_script(asked):
        return 5
    return 3 if has.region else 4


def script(code: str) -> str:
    """The script that a code states, or else the usual one: `hant` for zh-TW. It may be empty."""
    return _likely_script(_subtags(code))


def same_as_written(one: str, other: str) -> bool:
    """Whether two codes name one language in one script, so that there is nothing to translate."""
    return same(one, other) and script(one) == script(other)


def states_script(code: str) -> bool:
    """Whether a code says which script it means, by naming it or by a region such as zh-TW's."""
    return bool(_subtags(code).script) or script(code) != script(language(code))


def by_script(code: str) -> str:
    """A normalised code as models spell it. They tell Chinese apart by script, not by region."""
    subtags = _subtags(code)
    return f"zh-{_likely_script(subtags)}" if subtags.language == "zh" and subtags.region else code


def conventional(code: str, separator: str = "-") -> str:
    """A normalised code as files write it: pt-BR, zh-Hant."""
    first, *rest = code.split("-")
    return separator.join([first, *(s.upper() if len(s) == 2 else s.title() for s in rest)])


def spaces_sentences(code: str | None) -> bool:
    return language(code or "") not in ("zh", "ja", "yue")


def _respelt(code: str) -> str:
    first, *rest = re.split("[-_]", code.lower())
    if first in _SPELLINGS:
        first, *implied = _SPELLINGS[first].split("-")
        rest = rest or implied
    elif first not in _KEPT and len(alias := _cldr("language_aliases").get(first, "")) == 2:
        first = alias
    return "-".join([first, *rest])


@lru_cache(_CACHED)
def _subtags(code: str) -> _Subtags:
    """Accepts any spelling, since models and glossaries stored earlier use other spellings."""
    first, *rest = _respelt(code).split("-")
    if first in _BELONGS_TO:
        first, *implied = _BELONGS_TO[first].split("-")
        rest = rest or implied
    # An alias with a region or a script, such as fa_AF for Dari, is a language of its own to us.
    elif (alias := _cldr("language_aliases").get(first, "")).isalpha():
        first = alias
    script = rest.pop(0) if rest and len(rest[0]) == 4 and rest[0].isalpha() else ""
    return _Subtags(first, script, "-".join(rest))


def _likely_script(subtags: _Subtags) -> str:
    if subtags.script:
        return subtags.script
    likely, region = _cldr("likely_subtags"), primary(subtags.region).upper()
    full = likely.get(f"{subtags.language}_{region}") or likely.get(subtags.language)
    return full.split("_")[1].lower() if full else ""


def _cldr(table: Literal["language_aliases", "likely_subtags"]) -> dict[str, str]:
    from babel.core import get_global

    return get_global(table)  # type: ignore[return-value]


@cache
def _english() -> "Locale":
    """Loaded only when a name is needed, since it takes longer than all the tables of codes."""
    from babel import Locale

    return Locale("en")


@cache
def _codes_by_name() -> dict[str, str]:
    names = _english().languages.items()
    return {name.lower(): _respelt(code) for code, name in names} | _OTHER_NAMES
