"""What a sentence's translation must not take from an example: its numbers, names and negations,
and the words that translate what the sentence does not say."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from dragoman.checks.rules import negations
from dragoman.memory.renderings import Renderings
from dragoman.memory.words import words
from dragoman.pipeline.generate.examples import Example
from dragoman.pipeline.model import Model
from dragoman.pipeline.prepare.normalise import usual_case
from dragoman.text.languages import UNSPACED
from dragoman.text.protected import protected_spans

_WORD = re.compile(r"[^\W\d_]{2,}|\d+")
_REST_OF_WORD = re.compile(rf"[^\W{UNSPACED}]*")
_ENDINGS = ".!?:…。！？：؟। \xa0\u202f"
_SURER = 0.2  # A stem belongs to an example's word if its share there is higher by this margin.
_CACHED = 1 << 14


class _Fact(NamedTuple):
    start: int
    end: int
    kind: Literal["span", "word", "negation", "unwritable"]
    """A `word` is a number, or a name that the translation copied."""


class _Facts(NamedTuple):
    in_target: list[_Fact]
    translated: list[str]
    """The source's words with a capital that the target does not copy. Some may be names."""


class Borrower(NamedTuple):
    """The sentence that is to be translated."""

    words: frozenset[str]
    """The sentence's words and numbers."""
    denies: bool
    ending: str
    stand_ins: Mapping[str, str]
    """The stand-ins, keyed by the span that each hides."""
    stems: Mapping[str, float]
    """The stems of its words' translations in the memory, each with its share."""


class Borrowing:
    def __init__(self, model: Model, renderings: Renderings) -> None:
        self._model, self._renderings = model, renderings
        self._facts = lru_cache(_CACHED)(self._read)
        self._is_name = lru_cache(_CACHED)(self._has_a_capital)

    def borrower(self, text: str, hidden: Mapping[str, str]) -> Borrower:
        """`hidden` has the sentence's protected spans, keyed by their stand-ins."""
        own = frozenset([*words(text), *re.findall(r"\d+", text)])
        return Borrower(
            own,
            bool(negations(self._model.source, text)),
            _ending(text),
            {span: stand_in for stand_in, span in hidden.items()},
            self._stems(own),
        )

    def stretches(self, example: Example, sentence: Borrower) -> list[str]:
        """The usable parts of an example's target. Something was left out between each two."""
        source, target, whole = example.source, example.target, example.evidence.contained
        facts, translated = self._facts(source, target)
        changes: list[tuple[int, int, str | None]] = []
        for start, end, kind in facts:
            text = target[start:end]
            if kind == "span":
                changes.append((start, end, sentence.stand_ins.get(text)))
            elif not (sentence.denies or whole if kind == "negation" else _has(sentence, text)):
                changes.append((start, end, None))
        if any(not _has(sentence, word) and self._is_name(word, "source") for word in translated):
            # Any name in the target may translate that name. In a caseless script, any word may.
            if target.lower() == target.upper():
                return []
            changes += [(*span, None) for span in self._names(target, sentence)]
        if example.is_near:
            changes += [(*span, None) for span in self._of_other_words(example, sentence)]
        if _ending(source) != sentence.ending:  # A question must not end like a statement.
            changes.append((len(target.rstrip(_ENDINGS)), len(target), None))
        stretches, at = [""], 0
        for start, end, replacement in sorted(changes, key=lambda c: (c[0], -c[1])):
            if start >= at:
                stretches[-1] += target[at:start] + (replacement or "")
                if replacement is None:
                    stretches.append("")
            at = max(at, end)
        stretches[-1] += target[at:]
        return stretches

    def _of_other_words(self, example: Example, sentence: Borrower) -> Iterator[tuple[int, int]]:
        """Spans that translate words which only the example has: "minimum" for our "maximum"."""
        own, folded = sentence.stems, example.target.lower()
        others = self._stems(example.words - sentence.words)
        for stem, share in others.items() if len(folded) == len(example.target) else ():
            at = folded.find(stem) if share > own.get(stem, 0) + _SURER else -1
            while at >= 0 and (rest := _REST_OF_WORD.match(folded, at + len(stem))):
                # A compound may go on with a word that the sentence does have.
                ends = (folded.find(each, at + len(stem), rest.end()) for each in own)
                yield at, min((end for end in ends if end >= 0), default=rest.end())
                at = folded.find(stem, rest.end())

    def _stems(self, some: Iterable[str]) -> dict[str, float]:
        stems: dict[str, float] = {}
        for word in some:
            for stem, share in self._renderings.rendering(word).stems.items():
                stems[stem] = max(share, stems.get(stem, 0))
        return stems

    def _names(self, target: str, sentence: Borrower) -> Iterator[tuple[int, int]]:
        for word in _WORD.finditer(target):
            if not _has(sentence, word[0]) and self._is_name(word[0], "target"):
                yield word.span()

    def _read(self, source: str, target: str) -> _Facts:
        model = self._model
        facts = [_Fact(a, b, "span") for a, b, kind in protected_spans(target) if kind != "checked"]
        facts += [_Fact(*span, "negation") for span in negations(model.target, target)]
        given, copied = set(_WORD.findall(source)), set()
        for word in _WORD.finditer(target):
            if word[0].isdigit() or (word[0] in given and not word[0].islower()):
                facts.append(_Fact(*word.span(), "word"))
                copied.add(word[0])
        # The model's unknown token stands for a letter that it lacks, but for no other sign.
        for sign in re.finditer(r"[^\w .,]", target):
            if not model.carries(sign[0]):
                facts.append(_Fact(*sign.span(), "unwritable"))
        return _Facts(facts, sorted(word for word in given - copied if word[0].isupper()))

    def _has_a_capital(self, word: str, side: Literal["source", "target"]) -> bool:
        """Whether the word is always capitalised, as far as the vocabulary can tell."""
        model = self._model
        language, vocabulary = getattr(model, side), getattr(model.tokenizer, side)
        return word[0].isupper() and not usual_case(word.upper(), language, vocabulary).islower()


def _ending(text: str) -> str:
    return text[len(text.rstrip(_ENDINGS)) :].strip()


def _has(sentence: Borrower, word: str) -> bool:
    return word.casefold() in sentence.words
