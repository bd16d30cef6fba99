"""Finds a glossary's terms in a source, and tells whether a translation has them."""

import copy
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dragoman.errors import InputError
from dragoman.text.composing import composed
from dragoman.text.grammar import grammar_of
from dragoman.text.inflection import base_forms, places, unglued
from dragoman.text.languages import MARKS, UNSPACED

# A hyphen between two words is no token, so that "sign-in" and "sign in" are one term.
_TOKEN = (  # It is slow to compile, which is left until there is a glossary.
    rf"[{UNSPACED}][\u3099\u309a]?|(?:[^\W{UNSPACED}]|[{MARKS}\u00ad])+"
    r"|[^\w\s‐‑-]|(?<!\w)[‐‑-]|[‐‑-](?!\w)"
)
_ALIKE = str.maketrans("’ʼ‐‑ё", "''--е", "\u00ad")
_HYPHENS = ("-", "‐", "‑")
_MAX_TOKENS = 30
_Key = tuple[str, ...]


class Term(NamedTuple):
    start: int
    end: int
    target: str
    keep: bool
    """Whether it is not to be translated."""
    entry: str = ""
    """The source term as the glossary spells it."""
    is_plural: bool = False
    wrong_forms: tuple[str, ...] | None = None
    """The target's forms in the wrong number. None until the model has chosen a form."""
    is_inflected: bool = False
    is_verb: bool = False
    """Whether a repair has taken it for one."""
    is_guess: bool = False
    """Whether `target` is a form that the model chose, and was not sure of."""

    @property
    def is_name(self) -> bool:
        """A name such as Apple or IT is not the common word."""
        return _is_name(self.entry, self.keep)


class Glossary:
    """Holds base forms. A term in small letters matches in any case, and with a usual ending."""

    def __init__(self, terms: Mapping[str, str], language: str, target: str | None = None) -> None:
        """`language` is that of the sources, and `target` that of their translations."""
        self.entries, self.target = dict(terms), target
        self._grammar = grammar_of(language)
        self._terms: dict[_Key, list[tuple[str, str]]] = {}
        for source, translation in terms.items():
            if not isinstance(source, str) or not isinstance(translation, str):
                raise InputError("a glossary holds something other than text; map str to str")
            is_kept = composed(translation.strip()) in ("", composed(source.strip()))
            key = tuple(map(self._folded, re.findall(_TOKEN, unglued(source))))
            if not 0 < len(key) <= _MAX_TOKENS:
                raise InputError(f"the term {source[:40]!r} must have 1 to {_MAX_TOKENS} words")
            self._terms.setdefault(key, []).append(
                (source, source if is_kept else composed(translation.strip()))
            )
        self._heads = {key[:n] for key in self._terms for n in range(len(key))}

    def over(self, other: "Glossary") -> "Glossary":
        """Merges two glossaries. Where terms differ at most in case, this one's entry wins."""
        both = copy.copy(self)
        both.entries = other.entries | self.entries
        both._terms = other._terms | self._terms  # noqa: SLF001 (they are of this very class)
        both._heads = other._heads | self._heads  # noqa: SLF001
        return both

    def find(self, text: str) -> Iterator[Term]:
        """Yields the terms in the text's order. The longest term at a position wins."""
        tokens = list(re.finditer(_TOKEN, unglued(text)))
        words = [self._folded(token[0]) for token in tokens]
        at = 0
        while at < len(tokens):
            found, length = None, 1
            for key in self._keys(words[at : at + _MAX_TOKENS]):
                last = at + len(key) - 1
                if (found and len(key) <= length) or self._is_part(text, tokens, at, last):
                    continue
                span, inflected = (
                    (tokens[at].start(), tokens[last].end()),
                    key != (*words[at : last + 1],),
                )
                if term := self._match(key, text, *span, inflected):
                    found, length = term, len(key)
            if found:
                yield found
            at += length

    def _folded(self, word: str) -> str:
        if word.isascii() and not self._grammar.dotted_i:
            return word.lower()
        # Turkish text has names such as Internet too, so its two i's count as one.
        return composed(word).replace("İ", "i").lower().replace("ı", "i").translate(_ALIKE)

    def _keys(self, words: Sequence[str]) -> Iterator[_Key]:
        """The terms that the words may begin with: the shorter first, and the less inflected."""
        heads: list[_Key] = [()]
        for index, word in enumerate(words):
            forms = dict.fromkeys(base_forms(word, self._grammar, adjectives=True))
            keys = [(*head, form) for head in heads for form in forms]
            for key in filter(self._terms.__contains__, keys):
                # On its own, a word in another gender is likelier to be another word.
                if index or key[0] in base_forms(word, self._grammar):
                    yield key
            if not (heads := list(filter(self._heads.__contains__, keys))):
                return

    def _is_part(self, text: str, tokens: Sequence[re.Match[str]], first: int, last: int) -> bool:
        """Whether the tokens are only part of a word such as "add-on", "e-mail" or "C++"."""
        start, end = tokens[first].start(), tokens[last].end()
        if text.startswith(("++", "#"), end) and end - start == 1:
            return True
        before = tokens[first - 1][0] if first and text[start - 1] in _HYPHENS else ""
        after = tokens[last + 1][0] if last + 1 < len(tokens) and text[end] in _HYPHENS else ""
        prefixes, suffixes = self._grammar.bound_before.split(), self._grammar.bound_after.split()
        return before.lower() in prefixes or after.lower() in suffixes

    def _match(self, key: _Key, text: str, start: int, end: int, inflected: bool) -> Term | None:
        written = text[start:end]
        spelt = _spelling(written)
        for source, target in sorted(self._terms[key], key=lambda term: term[0] != written):
            keep = source == target
            if _is_name(source, keep) and not spelt.startswith(_spelling(source)):
                continue
            if not (keep and inflected):
                plural = inflected and self._is_plural(spelt.lower(), _spelling(source).lower())
                chosen = written if keep else target
                return Term(start, end, chosen, keep, source, plural, is_inflected=inflected)
        return None

    def _is_plural(self, written: str, base: str) -> bool:
        at = 0 if self._grammar.head == "first" else -1
        return written.split()[at] in self._grammar.plural_forms(base.split()[at])


def _is_name(source: str, keep: bool) -> bool:
    return source != source.lower() and (keep or source[1:] != source[1:].lower())


def _spelling(text: str) -> str:
    """The words in their letter case, whatever stands between them."""
    return " ".join(re.findall(_TOKEN, composed(text).translate(_ALIKE)))


def occurrences(term: str, text: str, language: str | None = None) -> int:
    """Counts the term's base form and its inflected forms, also in the language's compounds."""
    return len(places(composed(term), composed(text), language))
