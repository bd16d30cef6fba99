"""What a training step costs: in operations, and in time by the sentences' length."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from dragoman.boundary import TokenPair
from dragoman.corpora.tokenised import Tokenised
from dragoman.training.batches import Batches
from dragoman.training.hardware import Hardware
from dragoman.training.run_folder import START, RunFolder
from dragoman.training.trainees import trainee_of

LENGTHS = (8, 16, 32, 64, 128, 256)
STEP_TOKENS = 1024
_COUNTED_STEPS = 6
_REPEATS = 2


class Costs:
    """Measured on a copy of a run's first weights, so that the run stays as it is."""

    def __init__(self, run: RunFolder, on: Hardware) -> None:
        self._run = run
        self._plan = run.setup().plan
        self._spec = run.model(START).config.spec
        # The counter of operations cannot see into a graph.
        plain = replace(self._plan, recipe=replace(self._plan.recipe, cuda_graphs=False))
        self._learner = trainee_of(run, plain, on).learner()
        self.parameters = self._learner.parameters

    def flops_per_token(self) -> float:
        """Counts the matrix products of the run's first steps, including the optimiser's."""
        corpus, recipe = Tokenised(self._run.path), self._plan.recipe
        batches = Batches(corpus, recipe.batch_tokens, recipe.strands, self._plan.seed)
        steps = [corpus.pairs(np.concatenate(batches.buckets(i))) for i in range(_COUNTED_STEPS)]
        # The counter does not see into fused attention, nor into a fused LSTM.
        with (
            sdpa_kernel(SDPBackend.MATH),
            torch.backends.mkldnn.flags(enabled=False, allow_tf32=None),
            torch.backends.cudnn.flags(enabled=False),
            FlopCounterMode(display=False) as counter,
        ):
            tokens = sum(self._step(pairs) for pairs in steps)
        return float(counter.get_total_flops() / tokens)

    def step_seconds(self) -> dict[int, float]:
        """The time of a step for each sentence length, always with the same number of tokens."""
        sizes = (self._spec.source_vocab_size or self._spec.vocab_size, self._spec.vocab_size)
        rng, seconds = np.random.default_rng(0), {}
        for length in LENGTHS:
            sides = (rng.integers(n, size=(STEP_TOKENS // length, length)).tolist() for n in sizes)
            pairs, times = list(map(TokenPair, *sides)), []
            for _ in range(1 + _REPEATS):
                started = time.perf_counter()
                self._step(pairs)
                times.append(time.perf_counter() - started)
            seconds[length] = min(times[1:])
        return seconds

    def _step(self, pairs: Sequence[TokenPair]) -> int:
        tokens = sum(len(pair.target) for pair in pairs)
        self._learner.step([pairs], tokens, 1e-4, (0,))
        return tokens
