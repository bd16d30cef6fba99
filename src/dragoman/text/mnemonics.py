"""The marked letter that opens a menu item, as in &File, E&xit, Save _As or ファイル(&F)."""

import itertools
import re
from collections.abc import Iterable
from typing import NamedTuple

from dragoman.text.languages import UNSPACED
from dragoman.text.protected import protected_spans

SIGNS = "&_~"
# Not R&D, &amp;, the &b=1 of an address, user_name or _emphasis_.
_MNEMONIC = re.compile(
    r"(?:(?<![\w&])&(?=[^\W_])|(?<=[^\W\d])&(?=[a-zß-ÿ])|(?<=\bO)&(?=K))(?!\w*+[;=])"
    r"|(?<!\S)_(?=(?:[A-ZÀ-Þ][a-zß-ÿ]|OK)[^_]*+\Z)"
)
# These could be names, such as _blank, unless their file is plainly written for GTK.
_IN_GTK = re.compile(r"(?<!\S)(?:[A-Z][a-z]*+)?_(?=[a-zß-ÿ]++(?![\w(=]|\.\w)[^_]*+\Z)")
_GTK_LABEL = re.compile(r"""["'>= ]_[A-Z][a-z]++(?![\w(])""")
_LEAST_GTK_LABELS = 3
# These two are compiled on first use, which few runs come to.
_APPENDED = r" ?[(（]([&_~])([A-Za-z0-9])[)）](?=\W*\Z)"
_WITHOUT_ALPHABET = f"[{UNSPACED}\uac00-\ud7a3]"
_LONGEST_LABEL = 120


class Mnemonic(NamedTuple):
    sign: str
    letter: str

    def placed(self, text: str, taken: Iterable[tuple[int, int]] = ()) -> str:
        """Marks the same letter in the text if it has one, preferably at a word's start. The sign
        never goes into a placeholder, or into the spans that are `taken`."""
        spans = [*(span[:2] for span in protected_spans(text)), *taken]
        closed = {at for start, end in spans for at in range(start, end)}
        free = [at for at, letter in enumerate(text) if letter.isalnum() and at not in closed]
        alike = [at for at in free if text[at].lower() == self.letter.lower()]
        if not free:
            return text
        place = min(alike or free, key=lambda at: text[at - 1 : at].isalnum())
        is_initial = alike and not text[place - 1 : place].isalnum()
        if self.letter.isascii() and not is_initial and re.search(_WITHOUT_ALPHABET, text):
            # No key types such a character, so the letter follows in brackets.
            end = len(text.rstrip(".…:： \n"))
            return f"{text[:end]}({self.sign}{self.letter.upper()}){text[end:]}"
        return text[:place] + self.sign + text[place:]


def is_for_gtk(file: str) -> bool:
    """Whether several of a file's labels mark their mnemonic with an underscore."""
    return any(itertools.islice(_GTK_LABEL.finditer(file), _LEAST_GTK_LABELS - 1, None))


def without_mnemonic(text: str, for_gtk: bool = False) -> tuple[str, Mnemonic | None]:
    """Takes the mnemonic out of a text, but only if the sign can hardly be anything else."""
    if len(text) > _LONGEST_LABEL:
        return text, None
    if (")" in text or "）" in text) and (appended := re.search(_APPENDED, text)):
        return text[: appended.start()] + text[appended.end() :], Mnemonic(*appended.groups())
    found = list(_MNEMONIC.finditer(text))
    if for_gtk and not found and text.count("_") == 1 and (own := _IN_GTK.search(text)):
        return _without(text, own.end() - 1)
    return _without(text, found[0].start()) if len(found) == 1 else (text, None)


def without_possible_mnemonic(text: str, signs: str = SIGNS) -> tuple[str, Mnemonic | None]:
    """Also takes out what needs a memory's match to confirm it, as in F_ile, ~File or Фа&йл."""
    plain, mnemonic = without_mnemonic(text)
    if mnemonic and mnemonic.sign in signs:
        return plain, mnemonic
    for sign in signs if len(text) <= _LONGEST_LABEL else "":
        if sign not in text:
            continue
        # Not in a placeholder, a path or an entity, nor doubled.
        words = re.finditer(
            rf"(?<![^\s\"'„“«(¿¡-])[^\W_]*{sign}[^\W\d_][^\W_]*+(?![_;=@/]|\.\w)", text
        )
        if len(found := list(words)) != 1 or (sign == "_" and text.count(sign) > 1):
            continue
        head, tail = found[0][0].split(sign)
        is_name = head and (
            tail[0].isupper() or (sign == "_" and text.islower() and " " not in text)
        )
        if not is_name:  # Names such as AT&T, MAX_SIZE and user_name keep their sign.
            return _without(text, found[0].start() + len(head))
    return text, None


def _without(text: str, at: int) -> tuple[str, Mnemonic]:
    return text[:at] + text[at + 1 :], Mnemonic(text[at], text[at + 1])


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
