"""Makes a guide for a sentence's search out of the near matches in a memory.

Each token of a match's translation gets a weight, whose logarithm is linear in the evidence for the
match and in what kind of token it is. A model's adapt.toml has the factors.
"""

import itertools
import math
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dragoman.arrays import Floats, Ids
from dragoman.memory.renderings import Renderings
from dragoman.memory.store import Memory
from dragoman.options import SearchOptions
from dragoman.pipeline.generate.borrowing import Borrowing
from dragoman.pipeline.generate.examples import Evidence, Example, Examples, prose_words
from dragoman.pipeline.model import Model
from dragoman.pipeline.prepare.prepared import Prepared
from dragoman.pipeline.prepare.protect import Masked
from dragoman.pipeline.settings import Settings
from dragoman.search.guide import GAP, ORDER, START, Guide
from dragoman.text.address import Formality, address_of, other
from dragoman.text.tokenizer import SPACE_MARK

FEATURES = (*Evidence._fields, "commonness", "begins_word", "is_sign", "is_end", "bias")
_SAMPLE = 1000  # How many units are read to estimate how common a token is in the memory.
# The share of a sentence's words that a memory has to know: with a near match, and without one.
_LEAST_KNOWN, _WELL_KNOWN = 0.15, 0.6
_GAP = 1.2  # A guide often favours a word that only pays off a few tokens later.
_CERTAIN = 0.6  # The certainty above which a word is expected to have the memory's translation.
_SHORT = 0.85  # A translation is short below this share of the length that its match suggests.
_LEAST_WEIGHT = 0.4
_RARE_WORD = (-5, 1, 0, 0, 1)  # The last five features, as they are for a rare word.
_CACHED = 1 << 14
_ADAPTERS_LOCK = threading.Lock()


class Places(NamedTuple):
    """The tokens of all the examples' translations, each with its context and features."""

    tokens: Ids
    before: Ids
    features: Floats
    """[places, FEATURES]"""


class _Factors(NamedTuple):
    power: float
    reuse: float
    table: Floats
    """[FEATURES, LEVELS]"""


class Adapter:
    def __init__(self, model: Model, memory: Memory) -> None:
        self._model, self._factors = model, _factors(model)
        self._examples, self._renderings = Examples(memory), Renderings(memory)
        self._borrowing = Borrowing(model, self._renderings)
        self._encode = lru_cache(_CACHED)(self._encoded)
        vocabulary, sample = model.tokenizer.target, memory.sample(_SAMPLE)
        ids = [i for unit in sample for i in {*vocabulary.encode(unit.target), vocabulary.end_id}]
        self._kinds = np.zeros((len(vocabulary.pieces), 5), np.float32)
        self._kinds[:, 0] = np.log(
            np.bincount(ids, minlength=len(self._kinds)) / len(sample) + 1e-3
        )
        self._kinds[vocabulary.end_id, 3:] = 1

    def examples(self, text: str, form: Formality | None = None) -> list[Example]:
        """The examples for a sentence. There are none if the memory is about something else."""
        known = self._examples.known(text)
        found = self._examples.of(text) if known >= _LEAST_KNOWN else []
        if known < _WELL_KNOWN and not any(each.is_near for each in found):
            return []
        shown = address_of(self._model.target).shown
        return [each for each in found if not form or other(form) not in shown(each.target).sure]

    def guide(self, text: str, masked: Masked, examples: Sequence[Example]) -> Guide | None:
        power, reuse, table = self._factors
        if examples:  # Reading an example takes longer than seeing that it would weigh too little.
            evidence = np.array([(*each.evidence, *_RARE_WORD) for each in examples], np.float32)
            weighty = (evidence @ table).max(1) >= math.log(_LEAST_WEIGHT)
            examples = list(itertools.compress(examples, weighty))
        if not (found := self.places(text, masked, examples)):
            return None
        tokens, before, features = found
        weights = np.exp(features @ table)
        if not (kept := weights.max(1) >= _LEAST_WEIGHT).any():
            return None
        return Guide(tokens[kept], before[kept], weights[kept], power, reuse)

    def places(self, text: str, masked: Masked, examples: Sequence[Example]) -> Places | None:
        if not examples:
            return None
        sentence = self._borrowing.borrower(text, masked.hidden)
        encoded = [self._encode(*self._borrowing.stretches(each, sentence)) for each in examples]
        every = np.array([*[GAP] * ORDER, *itertools.chain(*encoded)], np.int32)
        at = (every >= 0).nonzero()[0]
        evidence = np.array([each.evidence for each in examples], np.float32)
        of_example = evidence.repeat(list(map(len, encoded)), 0)[at - ORDER]
        before = every[at[:, None] - np.arange(1, ORDER + 1)]
        return Places(every[at], before, np.hstack([of_example, self._kinds[every[at]]]))

    def missing(self, text: str, translation: str, examples: Sequence[Example]) -> set[str]:
        """The words that a near match lacks, and that the translation seems to lack with it.

        The memory shows this for a word that it always translates alike. For others, length does.
        """
        if not (near := [each for each in examples if each.is_near]):
            return set()
        folded, best = translation.casefold(), max(near, key=lambda each: each.evidence.similarity)
        is_short = len(translation) * len(best.source) < _SHORT * len(text) * len(best.target)
        missing = set()
        for word in {*prose_words(text)} - frozenset.intersection(*(each.words for each in near)):
            rendering = self._renderings.rendering(word)
            if self._examples.is_rare(word) and word not in folded and not rendering.is_in(folded):
                missing |= {word} if rendering.certainty >= _CERTAIN or is_short else set()
        return missing

    def copied(self, text: str, translation: str, examples: Sequence[Example]) -> list[Example]:
        """The examples whose translation was copied, although their source says something else."""
        own, written = frozenset(prose_words(text)), prose_words(translation)
        # Most examples lack the translation's last word, which is quicker to check.
        last = written[-1] if written else ""
        alike = (each for each in examples if each.is_near and last in each.target.casefold())
        same = (each for each in alike if prose_words(each.target) == written)
        return [each for each in same if any(map(self._examples.is_rare, each.words ^ own))]

    def _encoded(self, *stretches: str) -> Sequence[int]:
        vocabulary, tokens = self._model.tokenizer.target, [START]
        for stretch in stretches:
            ids = vocabulary.encode(stretch.rstrip())
            # A stretch that continues a word has no space before it, though `encode` adds one.
            is_glued = len(tokens) > 1 and not stretch.startswith(" ")
            tokens += [*ids[is_glued:], GAP]
        tokens[-1] = vocabulary.end_id
        for i in tokens:
            if i >= 0 and not self._kinds[i, 4]:
                label = vocabulary.label(i)
                self._kinds[i, 1:] = label[:1] == SPACE_MARK, not any(map(str.isalnum, label)), 0, 1
        return tokens if stretches else ()


class Guided(NamedTuple):
    """How a search follows the memory."""

    guide: Guide
    options: SearchOptions
    adapter: Adapter
    examples: list[Example]


def guided(model: Model, settings: Settings, sentence: Prepared, is_steered: bool) -> Guided | None:
    """None if the memory has nothing that bears on the sentence."""
    assert settings.memory
    text, usual = sentence.source.text, settings.search
    adapter = _adapter(model, settings.memory)
    # A match in the other form of address still helps with terms, but would fight a steered try.
    examples = adapter.examples(text, settings.formality if is_steered else None)
    if not (guide := adapter.guide(text, sentence.masked, examples)):
        return None
    return Guided(guide, replace(usual, gap=usual.gap and max(usual.gap, _GAP)), adapter, examples)


def _adapter(model: Model, memory: Memory) -> Adapter:
    key = memory, model.source, model.target
    with _ADAPTERS_LOCK:
        adapter: Adapter | None = model.kept.get(key)
        model.kept[key] = adapter = adapter or Adapter(model, memory)
    return adapter


def _factors(model: Model) -> _Factors:
    """The model's fitted factors. A model that has none uses those that were fitted to T5."""
    stored = model.folder.fitted("adapt", fallback="t5")
    table = np.array([stored["factors"][name] for name in FEATURES], np.float32)
    return _Factors(stored["power"], stored["reuse"], table)
