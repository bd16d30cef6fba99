"""Puts a sentence into another form of address by a language's rules, word by word."""

import itertools
import re
from collections.abc import Iterable
from typing import NamedTuple

from dragoman.text.address import Address, Addressee, Formality, compiled, other

_CHANGED = "\ufdd0"  # Unicode keeps these for a program's own use.
_KEPT = "\ufdd1"
_THIRD = "\ufdd4"
_MOST_PASSES = 8
_SLOT = re.compile(r"\$(\d)(?::(\w+))?")
_CHOICE = re.compile(r"\ufdd2(.*?)\ufdd3")


class Choice(NamedTuple):
    """A word that only a model can choose, such as one that follows a noun's gender."""

    proxies: dict[str, list[str]]
    """For each word, commoner ones that are right wherever it is."""


def readdressed(
    address: Address, form: Formality, text: str, addressee: Addressee, kept: Iterable[range]
) -> list[str | Choice]:
    """Returns text and choices. `kept` ranges and possible third-person words stay as they are."""
    if re.search("[\ufdd0-\ufdd4]", text):
        return [text]
    masks = {at: _THIRD for each in address.not_of(other(form), text, addressee) for at in each}
    masks |= {at: _KEPT for each in kept for at in each}
    runs = [
        (mask, "".join(text[at] for at in run))
        for mask, run in itertools.groupby(range(len(text)), masks.get)
    ]
    text = "".join(mask or run for mask, run in runs)
    is_command = bool(addressee.command or not addressee.subject)
    for pattern, template, *condition in address.rules(form):
        if is_command or not condition:
            marked = compiled(pattern.replace("§", _CHANGED).replace("†", _THIRD))
            text = _applied(address, marked, template, text)
    hidden = (run for mask, run in runs if mask)
    text = re.sub(f"[{_KEPT}{_THIRD}]", lambda _: next(hidden), text.replace(_CHANGED, ""))
    return [_choice(part) if i % 2 else part for i, part in enumerate(_CHOICE.split(text))]


def _applied(address: Address, pattern: re.Pattern[str], template: str, text: str) -> str:
    template = template.translate(str.maketrans("§{}", f"{_CHANGED}\ufdd2\ufdd3"))

    def replacement(found: re.Match[str]) -> str:
        def filled(slot: re.Match[str]) -> str:
            word = found[int(slot[1])] or ""
            return address.inflected(slot[2], word) if slot[2] else word

        new = _SLOT.sub(filled, template)
        # A pronoun's capital goes with the old form, unless it is the sentence's.
        opens = compiled("<opening>$").search(found.string, 0, found.start())
        if opens and found[0][:1].isupper():
            return re.sub(r"^\w|(?<=[\ufdd2|])\w", lambda first: first[0].upper(), new)
        return new

    for _ in range(_MOST_PASSES):  # One match may cover the start of the next.
        text, before = pattern.sub(replacement, text), text
        if text == before:
            break
    return text


def _choice(written: str) -> Choice:
    options = (option.split("=") for option in written.split("|"))
    return Choice({word: proxies.split(",") for word, proxies in options})
