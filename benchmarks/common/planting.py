"""Plants errors in good translations, to measure how many of them the checks catch.

Negations are removed by rules of this file's own, and not by the lists that the checks use. So a
word that those lists miss, or wrongly take for a negation, shows in the figures.
"""

# ruff: noqa: E501

import random
import re
from collections.abc import Iterator, Sequence

KINDS = (
    "digit added",
    "digit changed",
    "other line",
    "copied",
    "cut",
    "cut, with stop",
    "negation",
)

# Each negation, and what is left when it is taken out.
_NEGATIONS = {
    "en": [(r"\bcan(?:not|['’]t)", "can"), (r"\bwon['’]t", "will"), (r"n['’]t\b| not\b| never\b", ""),
           (r"\bno ", "")],
    "de": [(r" (?:nicht|nie|niemals)\b", ""), (r"\bk(ein(?:e[mnrs]?)?)\b", r"\1")],
    "fr": [(r"\bn(?:e |['’])((?:\S+ ){0,2}?\S+) (?:pas|jamais)\b", r"\1")],
    "es": [(r"\b(?:no|nunca|jamás) ", "")],
    "it": [(r"\bnon ", "")],
    "pt": [(r"\b(?:não|nunca) ", "")],
    "nl": [(r" (?:niet|nooit)\b", ""), (r"\bgeen\b", "een")],
    "pl": [(r"\bnie ", "")],
    "ro": [(r"\bnu ", "")],
    "ru": [(r"\bне ", ""), (r"\bнет\b", "есть")],
    "zh": [("没有", "有"), ("无法", "可以"), ("[不没]|未(?!来)", "")],
    "ja": [("ませんでした", "ました"), ("ません", "ます"), ("(?<=[いきれえ])ない", "る"), ("しない", "する"),
           ("ではない", "である"), ("(?<=[がはも])ない", "ある"), ("(?<=[いきれえし])なかった", "た")],
    "ko": [("지 않습니다", "ㅂ니다"), ("없", "있")],
    "ar": [(r"\b(و?)(?:لا|لم|لن|ليس|ليست) ", r"\1")],
    "hi": [(r" (?:नहीं|न|मत)(?=[ ।,.])", "")],
    "tr": [(r" değil(?:dir|di)?\b", ""), (r"\byok(?:tur)?\b", "var"), (r"(?<=\w\w)m([ıiuü]yor)", r"\1"),
           (r"(?<=\w\w)m[ae](d[ıi])", r"\1"), (r"(?<=\w\w)m([ae])z\b", r"\1r"),
           (r"(?<=\w\w)m[ae]y([ae]c[ae][kğ])", r"\1"), (r"(?<=\w\w)m[ae](m[ıi]ş)", r"\1")],
}  # fmt: skip
_ENGLISH_NEGATION = re.compile(r"\b(?:not|no|never|cannot)\b|n['’]t\b", re.IGNORECASE)


def planted(
    kind: str, sources: Sequence[str], targets: Sequence[str], language: str, seed: int = 1
) -> Iterator[tuple[int, str]]:
    """The index and the spoilt translation of each line that can take an error of that kind.

    The sources are English, and `language` is that of the targets.
    """
    chance = random.Random(seed)
    for at, (source, target) in enumerate(zip(sources, targets, strict=True)):
        if kind == "other line":
            wrong = targets[(at + chance.randrange(1, len(targets))) % len(targets)]
        elif kind == "copied":
            wrong = source
        elif kind in ("digit added", "digit changed"):
            wrong = with_wrong_digit(target, chance, add=kind == "digit added")
        elif kind in ("cut", "cut, with stop"):
            wrong = first_half(target, stop=kind != "cut")
        elif kind == "negation":
            has_one = len(_ENGLISH_NEGATION.findall(source)) == 1
            wrong = without_negation(target, language) if has_one else target
        else:
            raise ValueError(f"no error of the kind {kind!r}")
        if wrong != target:
            yield at, wrong


def with_wrong_digit(text: str, chance: random.Random, add: bool) -> str:
    if not (digits := list(re.finditer(r"\d", text))):
        return text
    digit = chance.choice(digits)
    zero = ord(digit[0]) - int(digit[0])  # The new digit is of the same script.
    new = chr(zero + chance.choice([n for n in range(10) if add or n != int(digit[0])]))
    return text[: digit.end() if add else digit.start()] + new + text[digit.end() :]


def first_half(text: str, stop: bool) -> str:
    """It is cut between words, if the text has spaces enough."""
    text, words = text.strip(), text.split()
    spaced = len(words) > len(text) / 15
    half = " ".join(words[: len(words) // 2]) if spaced else text[: len(text) // 2]
    if not stop:
        return half
    return half.rstrip(" ,;:，、،.。") + (text[-1] if text[-1:] in ".!?。！？।؟" else ".")


def without_negation(text: str, language: str) -> str:
    """The text as it is, unless it has just one negation."""
    spoilt, count = text, 0
    for pattern, rest in _NEGATIONS[language]:
        spoilt, times = re.subn(pattern, rest, spoilt, flags=re.IGNORECASE)
        count += times
    return spoilt if count == 1 else text
