"""The languages of a Marian model, which its files may give only as a group."""

import re
from collections.abc import Iterable

from dragoman.checkpoint.config import LanguagePair
from dragoman.models.importers.source import Source
from dragoman.text import languages

_CODE = r"[a-z]{2,3}(?:[_-][A-Za-z0-9]{2,8}){0,2}"
_CARD_SOURCES = re.compile(
    rf"^[-* ]*(?i:source language(?:s|\(s\))):[* ]*({_CODE}(?:[, ]+{_CODE})*)\s*$", re.MULTILINE
)
# For a copy with no model card: the members of a family, as the cards of its models list them.
_FAMILIES = {
    "dra": "kan mal tam tel",
    "gmq": "dan fao isl nno nob non swe",
    "inc": "asm awa ben bho gom guj hif hin mai mar npi ori pan pnb rom san sin snd urd",
    "zle": "bel orv rue rus ukr",
    "zls": "bos bul hbs hrv mkd slv srp",
    "zlw": "ces csb dsb hsb pol slk",
}
_FAMILIES["iir"] = _FAMILIES["inc"] + " jdt kur oss pes pus tgk tly zza"


def directions(
    source: Source, pieces: Iterable[str]
) -> tuple[tuple[LanguagePair, ...], tuple[str, ...]]:
    """The routes, and the source languages if there are several."""
    declared = source.json("tokenizer_config.json", optional=True)
    sources = _sources(source, str(declared.get("source_lang") or ""))
    only = sources[0] if len(sources) == 1 else None
    tags = {
        languages.normalise(tag[1]): piece
        for piece in pieces
        if (tag := re.fullmatch(f">>({_CODE})<<", piece))
    }
    if "zh-hans" in tags:  # The plain tag leaves the script open, and `zh` means the simplified.
        tags.pop("zh", None)
    routes = [LanguagePair(only, code, tag=piece) for code, piece in tags.items()]
    target = _one_language(str(declared.get("target_lang") or ""))
    return tuple(routes or [LanguagePair(only, target)]), () if only else sources


def _sources(source: Source, declared: str) -> tuple[str, ...]:
    """The source languages. A group with unknown members gives none, and then fits any source."""
    if code := _one_language(declared):
        return (code,)
    if "+" in declared:
        members = declared
    elif declared and (listed := _CARD_SOURCES.search(source.card())):
        members = listed[1]
    else:
        members = _FAMILIES.get(declared, "")
    codes = [code for code in re.split(r"[+,\s]+", members) if re.fullmatch(_CODE, code)]
    return tuple(dict.fromkeys(map(languages.normalise, codes)))


def _one_language(declared: str) -> str | None:
    """The code, or None for a group such as mul, gem or ROMANCE. CLDR names only languages."""
    if not re.fullmatch(_CODE, declared) or declared == "mul":
        return None
    code = languages.normalise(declared)
    # A name such as en_el_es_fi or cat_oci_spa joins languages, and not a language and its region.
    is_joined = re.search("_[a-z]{2,3}(_|$)", declared)
    is_known = len(languages.primary(code)) == 2 or languages.name(code) != code
    return code if is_known and not is_joined else None
