"""Pairs of a model's own ids, for an export that has to see the model at work."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from dragoman.backends.compute import Compute
from dragoman.boundary import Decoding, Rows, TokenPair
from dragoman.checkpoint.folder import ModelFolder
from dragoman.corpora.tokenised import Tokenised
from dragoman.errors import InputError
from dragoman.text.lines import read_lines

_MOST_SENTENCES = 200_000
_BATCH = 64


class Samples:
    """The sentences of `text` with the model's translations, or else the corpus of its run."""

    def __init__(self, folder: ModelFolder, text: Path | None) -> None:
        self._folder = folder
        self._tokenizer = folder.tokenizer()
        self._sources: list[list[int]] = []
        self._corpus: Tokenised | None = None
        if text:
            lines = itertools.islice(filter(str.strip, read_lines(text)), _MOST_SENTENCES)
            longest = folder.config.tuned.longest_sentence
            self._sources = [self._tokenizer.source.encode(line)[: longest - 1] for line in lines]
            if not self._sources:
                raise InputError(f"{text} is empty; give --text a file of source sentences")
        elif Tokenised.is_in(run := folder.path / "run"):
            self._corpus = Tokenised(run)
        self.count = len(self._corpus or self._sources)

    def pairs(self) -> Iterator[TokenPair]:
        """Yields the pairs in a fixed random order."""
        if self._corpus:
            # A fine-tuning that did not help leaves the original, which lacks the ids it added.
            source_size, size = (len(side.pieces) for side in self._tokenizer)
            pairs = self._corpus.shuffled()
            return (p for p in pairs if max(p.source) < source_size and max(p.target) < size)
        order = np.random.default_rng(0).permutation(self.count)
        return self._translated(self._sources[i] for i in order)

    def each_piece(self) -> Iterator[TokenPair]:
        """Each source piece as a sentence of its own."""
        return self._translated([i] for i in range(len(self._tokenizer.source.pieces)))

    def made_up(self) -> Iterator[TokenPair]:
        """Yields endless sentences of random pieces, in which low ids are commoner."""
        rng, size = np.random.default_rng(0), len(self._tokenizer.source.pieces)
        draws = (size ** rng.uniform(0.4, 1, rng.integers(4, 24)) for _ in itertools.count())
        return self._translated(ids.astype(int).tolist() for ids in draws)

    def _translated(self, sources: Iterable[list[int]]) -> Iterator[TokenPair]:
        folder, ended = self._folder, ([*ids, self._tokenizer.source.end_id] for ids in sources)
        decoding = Compute().open(folder, folder.never_ids(self._tokenizer)).start()
        while batch := list(itertools.islice(ended, _BATCH)):
            yield from map(TokenPair, batch, self._greedy(decoding, batch))

    def _greedy(self, decoding: Decoding, sources: Sequence[Sequence[int]]) -> list[list[int]]:
        """Decodes with no shortlist, to a little over twice the source's length at most."""
        ids, slots = self._folder.config.tokenizer, np.array(decoding.add(sources), np.int32)
        targets: list[list[int]] = [[] for _ in sources]
        limits = np.array([2 * len(source) + 2 for source in sources])
        live = np.arange(len(sources))
        parents, tokens = np.full_like(slots, -1), np.full_like(slots, ids.start_id)
        while len(live):
            tokens = decoding.step(Rows(slots[live], parents, tokens), 1).ids[:, 0]
            tokens = np.where(limits[live] > len(targets[live[0]]), tokens, np.int32(ids.end_id))
            for sentence, token in zip(live.tolist(), tokens.tolist(), strict=True):
                targets[sentence].append(token)
            parents = np.flatnonzero(tokens != ids.end_id).astype(np.int32)
            live, tokens = live[parents], tokens[parents]
        decoding.drop(slots.tolist())
        return targets
