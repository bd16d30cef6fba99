"""Finds a glossary's terms in a source, and tells whether a translation has them."""

import copy
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from dragoman.errors import InputError
from dragoman.text.grammar import grammar_of
from dragoman.text.languages import UNSPACED

_TOKEN = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+|[^\w\s]")
_ENDINGS = {"s": [""], "es": ["", "e"], "ies": ["y"], "ed": ["", "e"], "ing": ["", "e"]}
_OTHER_ENDINGS = {ending: [""] for ending in ("s", "es", "x", "e", "n", "en", "er", "ern")}
_PLAIN_VOWELS = str.maketrans("äöü", "aou")  # German plurals change the stem's vowel.
_MAX_TOKENS = 30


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


class Glossary:
    """Holds base forms. A term in small letters matches in any case, and with a usual ending."""

    def __init__(self, terms: Mapping[str, str], language: str) -> None:
        self.entries = dict(terms)
        self._endings = _ENDINGS if language == "en" else _OTHER_ENDINGS
        self._grammar = grammar_of(language)
        self._terms: dict[tuple[str, ...], list[tuple[str, str]]] = {}
        for source, target in terms.items():
            if not isinstance(source, str) or not isinstance(target, str):
                raise InputError("a glossary holds something other than text; map str to str")
            key = tuple(_TOKEN.findall(source.lower()))
            if not 0 < len(key) <= _MAX_TOKENS:
                raise InputError(f"the term {source[:40]!r} must have 1 to {_MAX_TOKENS} words")
            self._terms.setdefault(key, []).append((source, target or source))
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
        tokens = list(_TOKEN.finditer(text))
        at = 0
        while at < len(tokens):
            head: tuple[str, ...] = ()
            found, length = None, 1
            for token in tokens[at : at + _MAX_TOKENS]:
                word, span = token[0].lower(), (tokens[at].start(), token.end())
                for form in self._base_forms(word):
                    if term := self._match((*head, form), text, *span, inflected=form != word):
                        found, length = term, len(head) + 1
                        break
                if (head := (*head, word)) not in self._heads:
                    break
            if found:
                yield found
            at += length

    def _base_forms(self, word: str) -> Iterator[str]:
        yield word
        for ending, replacements in self._endings.items():
            if word.endswith(ending) and len(word) - len(ending) >= 3:
                yield from (word.removesuffix(ending) + other for other in replacements)

    def _match(
        self, key: tuple[str, ...], text: str, start: int, end: int, inflected: bool
    ) -> Term | None:
        written = text[start:end]
        for source, target in sorted(self._terms.get(key, ()), key=lambda term: term[0] != written):
            keep = source == target
            # A name such as Apple or IT is not the common word.
            is_name = source != source.lower() and (keep or source[1:] != source[1:].lower())
            if not (is_name and not written.startswith(source)) and not (keep and inflected):
                plural = inflected and written.lower() in self._grammar.plural_forms(source.lower())
                return Term(start, end, written if keep else target, keep, source, plural)
        return None


# What inflection takes off a base form. Slavic infinitives lose their ending, and nouns such as
# the Polish "wątek" lose their last vowel.
_ENDING = re.compile(
    r"(?<=\w{4})(?:e[nrs]?|[aio]r?|re|[aeiy]?ć|[аеия]?т[ьи](?:ся)?|[аеиоыяі][йяе]|[аеиоыьяі])$"
    r"|(?<=\w{3})(?:e[kc]|ок|ец)$"
)


def occurrences(term: str, text: str, compounds: bool = True) -> int:
    """Counts the term's base form and its inflected forms, and with `compounds` inside a word."""
    words = []
    for word in term.lower().translate(_PLAIN_VOWELS).split():
        stem = _ENDING.sub("", word)
        words.append(rf"(?:{re.escape(word)}\w{{0,3}}|{re.escape(stem)}\w{{0,3}}\b)")
    pattern = r"[\s-]+".join(words)
    pattern = pattern if compounds else rf"(?<!\w){pattern}(?!\w)"
    return len(re.findall(pattern, text.lower().translate(_PLAIN_VOWELS)))
