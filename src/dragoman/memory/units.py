"""A memory's units, as they are given and as they are looked up."""

from typing import NamedTuple

from dragoman.text.mnemonics import Mnemonic, without_mnemonic, without_possible_mnemonic


class MemoryUnit(NamedTuple):
    source: str
    target: str
    context: str = ""
    """What distinguishes it from a unit with the same source, such as a PO entry's msgctxt."""
    numbers: tuple[int, ...] = ()
    """For a plural form, the numbers below 200 that take it."""


class Match(NamedTuple):
    source: str
    target: str
    similarity: float
    """How alike its source and the text that was looked up are, from 0 to 1."""


def single_spaced(text: str) -> str:
    return " ".join(text.split())


def has_sign(text: str) -> bool:
    """Whether it could have a mnemonic."""
    return "&" in text or "_" in text or "~" in text


def undoubled(text: str) -> str:
    """A label spells a plain ampersand twice."""
    return text.replace(" && ", " & ")


def unmarked(source: str, target: str) -> tuple[str, str, Mnemonic | None, Mnemonic | None]:
    """The source and the target without their mnemonics, and then the two mnemonics."""
    plain, ours = without_possible_mnemonic(source)
    if not ours:
        bare, theirs = without_mnemonic(target)
        if theirs and theirs.sign in source.replace(" & ", "").replace("&&", ""):
            bare, theirs = target, None
    elif _is_kept_name(source, target, ours):
        plain, bare, ours, theirs = source, target, None, None
    else:
        bare, theirs = without_possible_mnemonic(target, ours.sign)
    return undoubled(plain), undoubled(bare), ours, theirs


def _is_kept_name(source: str, target: str, mnemonic: Mnemonic) -> bool:
    """Whether the sign is part of a name that both texts have, such as user_name."""
    word = next(word for word in source.split() if "".join(mnemonic) in word).strip(".,:!?\"'()")
    return mnemonic.sign != "&" and word.islower() and word in target
