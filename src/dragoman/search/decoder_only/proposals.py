"""Guesses how an output goes on, so that one pass of the model can verify several tokens."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from dragoman.search.decoder_only.tree import Place, TokenTree
from dragoman.text.chat_tokenizer import ChatTokenizer

Path = tuple[int, ...]
Proposer = Callable[[Sequence[int], int], dict[Path, float]]
"""Takes a text's tokens and its prompt's length. Gives continuations, each with its chance."""

LEAST_CHANCE = 0.06
# The chance that a text goes on as it did elsewhere, by the number of tokens that match there.
_REPEAT_CHANCES = (0.2, 0.5, 0.7, 0.85)
_LONGEST_REPEAT = 16
DRAFT_DEPTH, DRAFT_WIDTH, DRAFT_CHOICES = 6, 3, 4
WORTH_A_DRAFT_PASS = 0.3
DRAFT_TEMPERATURE = 0.7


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
    return [path for path in ranked[:count] if chances[path] >= LEAST_CHANCE]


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
        if len(tokens) + DRAFT_DEPTH * DRAFT_WIDTH > self._window:
            return {}
        place = tree.extend(tree.skip_cached(Place(), tokens, len(tokens) - 1), tokens)
        while place.length < len(tokens):
            tree.run([], 1)
            place = tree.extend(place, tokens)
        chances: dict[Path, float] = {(): 1.0}
        entries: dict[Path, int] = {(): place.entry}
        level: list[Path] = [()]
        for depth in range(DRAFT_DEPTH):
            if depth:
                entries |= {path: tree.add(entries[path[:-1]], path[-1]) for path in level}
            best = tree.run(range(tree.rows - len(level), tree.rows), DRAFT_CHOICES)
            longer = {
                (*path, int(id)): chances[path] * chance
                for path, ids, log_probs in zip(level, best.ids, best.log_probs, strict=True)
                for id, chance in zip(ids, _chances(log_probs), strict=True)
                if id >= 0 and id not in end_ids
            }
            chances |= longer
            level = sorted(longer, key=longer.__getitem__, reverse=True)[:DRAFT_WIDTH]
            level = [path for path in level if longer[path] > 2 * LEAST_CHANCE]
            if sum(map(longer.__getitem__, level)) < WORTH_A_DRAFT_PASS:
                break
        tree.release(self._last.entry)
        self._last = Place(entries.pop(()), len(tokens))
        for entry in entries.values():
            tree.release(entry)
        return {path: chance for path, chance in chances.items() if path and chance >= LEAST_CHANCE}


def _chances(log_probs: np.ndarray) -> list[float]:
    """The large model takes its likeliest token, which the small one's likeliest is more often than
    its probability says."""
    sharpened = np.exp(log_probs / DRAFT_TEMPERATURE)
    rest = max(0.0, 1 - float(np.exp(log_probs).sum())) * float(
        sharpened[-1] / (np.exp(log_probs[-1]) + 1e-30)
    )
    chances: list[float] = (DRAFT_TRUST * sharpened / (sharpened.sum() + rest + 1e-30)).tolist()
    return chances


DRAFT_TRUST = 0.9
