"""Language codes."""

import re

from dragoman.errors import InputError

# Each language's two-letter code, the three-letter codes of Marian's tags, and its names.
_LANGUAGES = """
    af afr afrikaans; ar ara arb arabic; be bel belarusian; bg bul bulgarian; bn ben bengali;
    ca cat catalan; cs ces czech; cy cym welsh; da dan danish; de deu german deutsch; el ell greek;
    en eng english; eo epo esperanto; es spa spanish español; et est estonian; eu eus basque;
    fa fas pes persian; fi fin finnish; fr fra french français; ga gle irish; gl glg galician;
    he heb hebrew; hi hin hindi; hr hrv croatian; hu hun hungarian; hy hye armenian;
    id ind indonesian; is isl icelandic; it ita italian italiano; ja jpn japanese; ka kat georgian;
    ko kor korean; la lat latin; lt lit lithuanian; lv lav lvs latvian; mk mkd macedonian;
    mt mlt maltese; nb nob norwegian; nl nld dutch; nn nno nynorsk; pl pol polish;
    pt por portuguese; ro ron romanian; ru rus russian; sk slk slovak; sl slv slovenian;
    sq sqi als albanian; sr srp serbian;
    sv swe swedish; ta tam tamil; th tha thai; tr tur turkish; uk ukr ukrainian; ur urd urdu;
    vi vie vietnamese; zh cmn zho chinese
"""
_CODES = {name: entry.split()[0] for entry in _LANGUAGES.split(";") for name in entry.split()}
KNOWN = frozenset(_CODES.values())
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""The ranges of scripts that put no spaces between words."""
_CODE = re.compile(r"[a-z]{2,3}([-_][a-z0-9]{1,8}){0,4}")


def normalise(code: str) -> str:
    """One spelling for each code: deu, DE and de are `de`; cmn_Hans is `zh-hans`."""
    if not _CODE.fullmatch(code.lower()):
        raise InputError(f"{code!r} is not a language code; give one such as en, de or pt-BR")
    language, *rest = re.split("[-_]", code.lower())
    return "-".join([_CODES.get(language, language), *rest])


def named(label: str) -> str | None:
    """The language that a column's name or a file's ending may stand for."""
    label = label.strip().lower()
    return normalise(label) if _CODE.fullmatch(label) else _CODES.get(label)


def name(code: str) -> str:
    """In English, of a normalised code."""
    names = (word for word, other in _CODES.items() if other == primary(code) and len(word) > 3)
    return next(names, "").title() or code


def primary(code: str) -> str:
    """A normalised code without its region or script."""
    return code.partition("-")[0]


def same(one: str, other: str) -> bool:
    """Whether two normalised codes name one language, whatever the region."""
    norwegian = {"no", "nb"}
    return primary(one) == primary(other) or {primary(one), primary(other)} == norwegian


def by_script(code: str) -> str:
    """A normalised code as models have it, which tell Chinese apart by script and not by region."""
    return {"zh-tw": "zh-hant", "zh-hk": "zh-hant", "zh-cn": "zh-hans"}.get(code, code)


def conventional(code: str, separator: str = "-") -> str:
    """A normalised code as files write it: pt-BR, zh-Hant."""
    language, *rest = code.split("-")
    return separator.join([language, *(s.upper() if len(s) == 2 else s.title() for s in rest)])


def spaces_sentences(code: str | None) -> bool:
    return primary(code or "") not in ("zh", "ja", "yue")
