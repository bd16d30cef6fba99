"""Teaches a decoder-only model to answer the prompt that `translate` sends it.

All prompts begin alike, with far more tokens than a sentence has. So a pass is one sequence: that
beginning once, and after it all the pairs, of which each sees only the beginning and itself.
"""

from collections.abc import Sequence
from itertools import takewhile

import numpy as np
import torch
from torch import Tensor, nn

from dragoman.boundary import TokenPair
from dragoman.checkpoint.decoder_folder import DecoderFolder
from dragoman.models.routing.router import Route
from dragoman.nn import DecoderOnly
from dragoman.runtime.instructed import translator_of
from dragoman.runtime.plan import Planner
from dragoman.text.direction import Direction, TextPair
from dragoman.training.loss import smoothed_cross_entropy


class ChatExamples:
    def __init__(self, folder: DecoderFolder, direction: Direction) -> None:
        self._tokenizer = folder.tokenizer()
        self._translator = translator_of(Planner().plan(Route(*direction, (), folder), {}))
        prompts = [self._prompt(text) for text in ("A", "1", "я")]
        # The last of the shared tokens is left out, since a text's first letter may join it.
        shared = takewhile(lambda ids: len(set(ids)) == 1, zip(*prompts, strict=False))
        self.beginning = [ids[0] for ids in shared][:-1]
        self.overhead = len(prompts[0]) - len(self.beginning) - 2
        """How many more tokens a source has than its text and an end token."""
        self._end_id = self._tokenizer.end_of_turn

    def _prompt(self, text: str) -> list[int]:
        return self._tokenizer.prompt(self._translator.messages(text))

    def encode(self, pair: TextPair) -> TokenPair:
        """The rest of the prompt after the beginning, and the answer."""
        rest = self._prompt(pair.source)[len(self.beginning) :]
        return TokenPair(rest, [*self._tokenizer.encode(pair.target), self._end_id])


class ChatObjective(nn.Module):
    """The summed cross-entropy of the answers."""

    copies = 1

    def __init__(self, model: DecoderOnly, beginning: Sequence[int], smoothing: float) -> None:
        super().__init__()
        self.model, self._beginning, self._smoothing = model, list(beginning), smoothing

    def inputs(self, pairs: Sequence[TokenPair], device: torch.device) -> tuple[Tensor, ...]:
        shared = len(self._beginning)
        ids, positions, owners = [*self._beginning], [*range(shared)], [0] * shared
        predicting: list[int] = []
        labels: list[int] = []
        for owner, (source, target) in enumerate(pairs, 1):
            read = [*source, *target[:-1]]
            ids += read
            positions += range(shared, shared + len(read))
            owners += [owner] * len(read)
            predicting += range(len(ids) - len(target), len(ids))
            labels += target
        tables = ids, positions, owners, predicting, labels
        return tuple(torch.from_numpy(np.array(each, np.int64)).to(device) for each in tables)

    def forward(
        self,
        ids: Tensor,  # [tokens]
        positions: Tensor,  # [tokens]
        owners: Tensor,  # [tokens]: 0 in the beginning, and otherwise the number of the pair
        predicting: Tensor,  # [labels]: the token before each label
        labels: Tensor,  # [labels]
    ) -> Tensor:
        is_seen = (owners == owners[:, None]) | (owners == 0)
        distances = torch.where(is_seen, positions[:, None] - positions, -1)
        states = self.model.hidden(ids[None], positions[None], distances[None])
        logits = self.model.project(states[:, predicting])
        return smoothed_cross_entropy(logits, labels, self._smoothing)
