"""Language codes."""

import re

from dragoman.errors import InputError

# Marian's target tags use three-letter codes.
_THREE_LETTERS = (
    "af:afr ar:ara be:bel bg:bul bn:ben ca:cat cs:ces cy:cym da:dan de:deu el:ell en:eng eo:epo "
    "es:spa et:est eu:eus fa:fas fa:pes fi:fin fr:fra ga:gle gl:glg he:heb hi:hin hr:hrv hu:hun "
    "hy:hye id:ind is:isl it:ita ja:jpn ka:kat ko:kor la:lat lt:lit lv:lav mk:mkd mt:mlt nb:nob "
    "nl:nld nn:nno pl:pol pt:por ro:ron ru:rus sk:slk sl:slv sq:sqi sr:srp sv:swe ta:tam th:tha "
    "tr:tur uk:ukr ur:urd vi:vie zh:cmn zh:zho"
)
_TWO_LETTERS = {pair[3:]: pair[:2] for pair in _THREE_LETTERS.split()}


def normalise(code: str) -> str:
    """One spelling for each code: deu, DE and de are `de`; cmn_Hans is `zh-hans`."""
    if not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8}){0,4}", code):
        raise InputError(f"{code!r} is not a language code; give one such as en, de or pt-BR")
    language, *rest = re.split("[-_]", code.lower())
    return "-".join([_TWO_LETTERS.get(language, language), *rest])


def primary(code: str) -> str:
    """A normalised code without its region or script."""
    return code.partition("-")[0]


def spaces_sentences(code: str | None) -> bool:
    return primary(code or "") not in ("zh", "ja", "yue")
