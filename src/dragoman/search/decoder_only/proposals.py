"""Guesses how an output goes on, so that one pass of the model can verify several tokens."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from dragoman.search.decoder_only.tree import Place, TokenTree
from dragoman.text.chat_tokenizer import ChatTokenizer

Path = tuple[int, ...]
Proposer = Callable[[Sequence[int], int], dict[Path, float]]
"""Takes a text's tokens and its prompt's length. Gives continuations, each with its chance."""

_LEAST_CHANCE = 0.06
# The chance that a text goes on as it did elsewhere, by the number of tokens that match there.
_REPEAT_CHANCES = (0.2, 0.5, 0.7, 0.85)
_LONGEST_REPEAT = 16
# The most passes of a drafting model, the branches that each extends, and the tokens for each.
_DRAFT_DEPTH, _DRAFT_WIDTH, _DRAFT_CHOICES = 6, 3, 4
_WORTH_A_DRAFT_PASS = 0.4  # The least chance that one of the branches is right so far.


def likeliest(
    proposers: Sequence[Proposer], tokens: Sequence[int], prompt_length: int, count: int
) -> list[Path]:
    """The likeliest continuations. Each comes after the one that it extends by a token."""
    chances: dict[Path, float] = {}
    for proposer in proposers:
        own: dict[Path, float] = {}
        for path, chance in proposer(tokens, prompt_length).items():
            for start in (path[:length] for length in range(1, len(path) + 1)):
                own[start] = max(own.get(start, 0), chance)
        for path, chance in own.items():
            chances[path] = 1 - (1 - chances.get(path, 0)) * (1 - chance)
    ranked = sorted(chances, key=lambda path: (-chances[path], len(path)))
    return [path for path in ranked[:count] if chances[path] >= _LEAST_CHANCE]


def repeating(reference: Sequence[int] | None = None) -> Proposer:
    """Finds the output's last tokens elsewhere, and proposes what follows them there.

    It looks in `reference`, which is another model's translation, or else in the text itself. The
    prompt has the source's names and markup, any near matches, and a first answer that is retried.
    """

    def propose(tokens: Sequence[int], prompt_length: int) -> dict[Path, float]:
        # A reference is put after the prompt, so that its start matches the output's start.
        lead = tokens[prompt_length - len(_REPEAT_CHANCES) : prompt_length]
        known = tokens if reference is None else [*lead, *reference]
        matches = sorted(_matches(known, tokens), reverse=True)
        found: dict[Path, float] = {}
        for length, end in matches[:2]:
            chance, following = 1.0, tuple(known[end : end + _LONGEST_REPEAT])
            for more in range(len(following)):
                chance *= _REPEAT_CHANCES[min(length + more, len(_REPEAT_CHANCES)) - 1]
                found.setdefault(following[: more + 1], chance)
        return found

    return propose


def _matches(known: Sequence[int], tokens: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Yields each place in `known` that ends as `tokens` does, after how many tokens match."""
    for end in (at + 1 for at, token in enumerate(known[:-1]) if token == tokens[-1]):
        length, most = 1, min(end, len(tokens), _LONGEST_REPEAT)
        while length < most and known[end - length - 1] == tokens[-length - 1]:
            length += 1
        yield length, end


class Drafter:
    """A small decoder-only model that proposes a tree of continuations.

    It exchanges text with the large model, and so may have any vocabulary.
    """

    def __init__(self, tree: TokenTree, tokenizer: ChatTokenizer, window: int) -> None:
        """The tree must hold two windows."""
        self._tree, self._tokenizer, self._window = tree, tokenizer, window
        self._last = Place()

    def proposer(self, messages: Sequence[tuple[str, str]], large: ChatTokenizer) -> Proposer:
        prompt: list[int] = []

        def propose(tokens: Sequence[int], prompt_length: int) -> dict[Path, float]:
            prompt[:] = prompt or self._tokenizer.prompt(messages)
            written = self._tokenizer.encode(large.decode(tokens[prompt_length:]))
            found: dict[Path, float] = {}
            for path, chance in self._continuations([*prompt, *written]).items():
                text = b"".join(map(self._tokenizer.piece, path)).decode(errors="ignore")
                ids = tuple(large.encode(text))
                found[ids] = max(found.get(ids, 0), chance)
            return found

        return propose

    def _continuations(self, tokens: list[int]) -> dict[Path, float]:
        tree, end_ids = self._tree, self._tokenizer.end_ids
        if len(tokens) + _DRAFT_DEPTH * _DRAFT_WIDTH > self._window:
            return {}
        place = tree.extend(tree.skip_cached(Place(), tokens, len(tokens) - 1), tokens)
        while place.length < len(tokens):
            tree.run([], 1)
            place = tree.extend(place, tokens)
        chances: dict[Path, float] = {(): 1.0}
        entries: dict[Path, int] = {(): place.entry}
        level: list[Path] = [()]
        for depth in range(_DRAFT_DEPTH):
            if depth:
                entries |= {path: tree.add(entries[path[:-1]], path[-1]) for path in level}
            best = tree.run(range(tree.rows - len(level), tree.rows), _DRAFT_CHOICES)
            longer = {
                (*path, int(id)): chances[path] * chance
                for path, ids, log_probs in zip(level, best.ids, best.log_probs, strict=True)
                for id, chance in zip(ids, np.exp(log_probs).tolist(), strict=True)
                if id >= 0 and id not in end_ids
            }
            chances |= longer
            level = sorted(longer, key=longer.__getitem__, reverse=True)[:_DRAFT_WIDTH]
            level = [path for path in level if longer[path] > 2 * _LEAST_CHANCE]
            if sum(map(longer.__getitem__, level)) < _WORTH_A_DRAFT_PASS:
                break
        tree.release(self._last.entry)
        self._last = Place(entries.pop(()), len(tokens))
        for entry in entries.values():
            tree.release(entry)
        return {
            path: chance for path, chance in chances.items() if path and chance >= _LEAST_CHANCE
        }
