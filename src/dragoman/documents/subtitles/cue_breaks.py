"""Tells from the words of two subtitles whether a sentence goes on from one to the other."""

import itertools
import re
from collections.abc import Sequence

LEADING_DOTS = re.compile(r"(?:\.{2,3}|…) *")
TRAILING_DOTS = re.compile(r" ?(?:\.{2,3}|…)\Z")
_ENDS = re.compile(r"[.!?…。！？؟।)\]♪♫][\"'”’»]*\Z")
_ABBREVIATION = re.compile(r"\b(?:Mrs?|Ms|Dr|St|Prof|vs|e\.g|i\.e)\.\Z")
_WORD = re.compile(r"[^\W\d_]+")
# A short file shows too few of its words in lower case, so the common ones are listed here.
_OPENERS = """a an the this that these those my your his her its our their you he she it we they
    there here what who why how when where and but so if now then no not nobody nothing all every
    some is are was were do don did can could would should might let oh just in on at to for with"""
_DANGLING = """a an the my your his our their of to for with from at by about and or but that than
    as if because when called named"""


def ends_sentence(text: str) -> bool:
    return bool(_ENDS.search(text[-5:])) and not ends_in_abbreviation(text)


def ends_in_abbreviation(text: str) -> bool:
    return bool(_ABBREVIATION.search(text[-6:]))


def carries_over(before: str, text: str) -> bool:
    """Whether dots say that the sentence goes on."""
    dots = LEADING_DOTS.match(text)
    if dots and not any(map(str.isalnum, text)):
        return False
    if TRAILING_DOTS.search(before[-4:]):
        return any(map(str.isalnum, before)) and bool(dots or text[0].islower())
    return bool(dots) and not ends_sentence(before)


class Capitals:
    """Lyrics and some dialogue have no full stops, and only a capital begins the next sentence."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._small = {word for text in texts for word in _WORD.findall(text) if word.islower()}
        self._small.update(_OPENERS.split())
        self._dangling = set(_DANGLING.split())
        fresh = sum(itertools.starmap(self.begins_anew, itertools.pairwise(texts)))
        self._is_mostly_verse = fresh > 2 + sum(text[:1].islower() for text in texts)

    def begins_anew(self, before: str, text: str) -> bool:
        """Whether `text` begins a sentence, as its first word is in lower case elsewhere."""
        if not self._has_capital(text) or ends_sentence(before):
            return False
        if ends_in_abbreviation(before) or (self._dangles(before) and ends_sentence(text)):
            return False
        first = _WORD.search(text)
        return bool(first and first[0] != "I" and first[0].lower() in self._small)

    def is_verse(self, before: str, text: str, following: str, after_verse: bool) -> bool:
        """Whether `text` is verse, by the capitals and the lack of full stops around it.

        Its own capital is not enough, since the first word may be a name.
        """
        if not (self._has_capital(before) and self._has_capital(text) and before[-1].isalnum()):
            return False
        if after_verse:
            return True
        if self._dangles(before):
            return False
        is_punctuated = ends_sentence(text) or text.endswith(",") or following[:1].islower()
        return self._is_mostly_verse or not is_punctuated

    def _dangles(self, text: str) -> bool:
        return text[-20:].rpartition(" ")[2] in self._dangling

    @staticmethod
    def _has_capital(text: str) -> bool:
        """Whether the text begins with a capital. A caption all in capitals does not count."""
        return text.lstrip("\"'“‘¿¡")[:1].isupper() and not text.isupper()
