"""Scores given translations through a decoding."""

from collections.abc import Sequence

from dragoman.arrays import Floats, np
from dragoman.boundary import Decoding, Rows, TokenPair


def score_by_steps(decoding: Decoding, pairs: Sequence[TokenPair], start_id: int) -> list[Floats]:
    """Decodes step by step, so a pair scores exactly as in search. `decoding` must be new."""
    # Longest first: the rows that go on are then always the first ones.
    order = sorted(range(len(pairs)), key=lambda i: -len(pairs[i].target))
    lengths = np.array([len(pairs[i].target) for i in order])
    tokens = np.full((lengths[0] + 1, len(pairs)), start_id, np.int32)
    for row, i in enumerate(order):
        tokens[1 : lengths[row] + 1, row] = pairs[i].target
    slots = np.array(decoding.add([pairs[i].source for i in order]), np.int32)
    log_probs = np.zeros((len(pairs), lengths[0]), np.float32)
    for t in range(lengths[0]):
        n = int((lengths > t).sum())
        parents = np.arange(n, dtype=np.int32) if t else np.full(n, -1, np.int32)
        rows = Rows(slots[:n], parents, tokens[t, :n], wanted=tokens[t + 1, :n, None])
        log_probs[:n, t] = decoding.step(rows, 1).wanted[:, 0]
    return [log_probs[row, : lengths[row]] for row in np.argsort(order)]
