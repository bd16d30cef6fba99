"""Runs many completions at once, with prompts and running outputs in the same passes.

A pass with few tokens takes as long as one with several, since both read all the weights. Its spare
rows go to proposed tokens (speculative decoding, Leviathan et al. 2023). One is kept only if the
model would have written it, so proposals change the speed and never the output.
"""

from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from dragoman.boundary import Predictions
from dragoman.search.decoder_only.proposals import Proposer, likeliest
from dragoman.search.decoder_only.tree import PASS_ROWS, Place, TokenTree
from dragoman.search.sampling import CANDIDATES, Sampling

_KEPT_TEXTS = 4  # Finished texts stay in the cache, for a retry and for the next prompt's prefix.
_ROOM_FOR_OUTPUT = 8  # Entries that each running text is expected to need yet.
# An output loops if it ends in so many copies of one stretch, which make up so many tokens.
_COPIES, _LOOP_TOKENS, _LONGEST_PERIOD = 4, 48, 96


@dataclass(eq=False)
class Completion:
    tokens: list[int]
    """The prompt, to which the output is added."""
    max_tokens: int
    expected: int = 0
    """About how long the output should be. A shorter one is never taken for a loop."""
    sampling: Sampling | None = None
    proposers: list[Proposer] = field(default_factory=list)
    priority: int = 0
    log_prob: float = 0.0
    ending: Literal["complete", "cut off", "looped"] | None = None
    place: Place = field(default_factory=Place)

    def __post_init__(self) -> None:
        self.prompt_length = len(self.tokens)

    @property
    def output(self) -> list[int]:
        return self.tokens[self.prompt_length :]


_Rows = dict[tuple[int, ...], tuple[int, int]]
"""By the proposed tokens that lead to it: an entry, and the index of its prediction."""


class DecoderBatch:
    def __init__(
        self, tree: TokenTree, end_ids: Collection[int], size: int, budget: int, spare: int
    ) -> None:
        """No text joins others if the cache would then have over `budget` entries in use, but the
        tree must hold any one text. A pass of `spare` rows costs little more than a pass of one."""
        self._tree, self._end_ids, self.size = tree, end_ids, size
        self._budget, self._spare = budget, spare
        self._waiting: list[Completion] = []
        self._running: list[Completion] = []
        self._kept: deque[int] = deque()

    def __len__(self) -> int:
        return len(self._waiting) + len(self._running)

    def add(self, completion: Completion) -> None:
        self._waiting.append(completion)
        self._waiting.sort(key=lambda each: -each.priority)

    def drop(self, completion: Completion) -> None:
        (self._running if completion in self._running else self._waiting).remove(completion)
        self._tree.release(completion.place.entry)
        completion.place = Place()

    def step(self) -> list[Completion]:
        """Makes one pass, and gives the completions that have ended."""
        tree, predicted = self._tree, list[int]()
        due: dict[Completion, _Rows] = {}
        for each in self._scheduled():
            due[each] = {(): (each.place.entry, len(predicted))}
            predicted.append(tree.rows - 1)
        if due and (share := min(self._spare - tree.rows, tree.free) // len(due)) > 0:
            for each, rows in due.items():
                for path in likeliest(each.proposers, each.tokens, each.prompt_length, share):
                    rows[path] = tree.add(rows[path[:-1]][0], path[-1]), len(predicted)
                    predicted.append(tree.rows - 1)
        best = tree.run(predicted, CANDIDATES if any(each.sampling for each in due) else 1)
        for each, rows in due.items():
            self._accept(each, rows, best)
        ended = [each for each in due if each.ending]
        for each in ended:
            self._running.remove(each)
            self._kept.append(each.place.entry)
        while len(self._kept) > _KEPT_TEXTS:
            tree.release(self._kept.popleft())
        return ended

    def _scheduled(self) -> Iterator[Completion]:
        """Adds the texts' next tokens to the pass, and yields each whose last token is among them.

        The oldest go first. A new text is taken only when all others have their rows.
        """
        tree, at = self._tree, 0
        while tree.rows < PASS_ROWS and (at < len(self._running) or self._admit()):
            each = self._running[at]
            each.place = tree.skip_cached(each.place, each.tokens, len(each.tokens) - 1)
            while not tree.free and (self._kept or self._running[-1] is not each):
                self._make_room()
            each.place = tree.extend(each.place, each.tokens)
            if each.place.length < len(each.tokens):
                return
            yield each
            at += 1

    def _admit(self) -> bool:
        if not self._waiting or len(self._running) >= self.size:
            return False
        tree, each = self._tree, self._waiting[0]
        each.place = tree.skip_cached(each.place, each.tokens, len(each.tokens) - 1)
        needed = len(each.tokens) - each.place.length + _ROOM_FOR_OUTPUT * len(self._running)
        while tree.used + needed > self._budget and self._kept:
            self._make_room()
        if self._running and tree.used + needed > self._budget:
            tree.release(each.place.entry)
            each.place = Place()
            return False
        self._running.append(self._waiting.pop(0))
        return True

    def _make_room(self) -> None:
        """Forgets a finished text, or else sends the youngest back to be computed again later."""
        if self._kept:
            self._tree.release(self._kept.popleft())
        else:
            self.drop(youngest := self._running[-1])
            self._waiting.insert(0, youngest)

    def _accept(self, each: Completion, rows: _Rows, best: Predictions) -> None:
        """Takes the model's next token, and one more for each that was rightly proposed."""
        path: tuple[int, ...] = ()
        while path in rows and not each.ending:
            entry, row = rows[path]
            each.place = Place(entry, len(each.tokens))
            rank, written = 0, len(each.tokens) - each.prompt_length
            if each.sampling:
                rank = each.sampling.draw(best.log_probs[row].astype(np.float64), written)
            path = (*path, token := int(best.ids[row, rank]))
            each.log_prob += float(best.log_probs[row, rank])
            if token in self._end_ids or token < 0:  # There is no token if the logits are NaN.
                each.ending = "complete" if token >= 0 else "cut off"
                break
            each.tokens.append(token)
            if written + 1 >= each.max_tokens:
                each.ending = "cut off"
            elif written >= max(each.expected, _LOOP_TOKENS) and _loops(each.output):
                each.ending = "looped"
        self._tree.hold(each.place.entry)
        for entry, _ in rows.values():
            self._tree.release(entry)


def _loops(output: list[int]) -> bool:
    for period in range(1, min(_LONGEST_PERIOD, len(output) // _COPIES) + 1):
        length = max(_COPIES * period, _LOOP_TOKENS)
        if (
            output[-1] == output[-1 - period]
            and output[-length:-period] == output[period - length :]
        ):
            return True
    return False
