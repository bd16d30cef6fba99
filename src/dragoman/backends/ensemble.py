"""Several loaded models of one backend, which decode as one."""

from collections.abc import Sequence

import msgspec

from dragoman.arrays import Floats
from dragoman.backends.scoring import score_by_steps
from dragoman.boundary import Backend, Decoding, TokenPair, Workspace


class EnsembleBackend:
    def __init__(self, members: Sequence[Backend], start_ids: Sequence[int]) -> None:
        self._members = members
        self._start_ids = start_ids
        shared = [member.shared_weights for member in members]
        self.shared_weights = msgspec.msgpack.encode(shared) if all(shared) else None

    def start(self, workspace: Workspace | None = None) -> Decoding:
        first, *others = (member.start(workspace) for member in self._members)
        for peer, start_id in zip(others, self._start_ids[1:], strict=True):
            first.join(peer, start_id)
        return first

    def score(self, pairs: Sequence[TokenPair]) -> list[Floats]:
        return score_by_steps(self.start(), pairs, self._start_ids[0])


def shares_of(shared_weights: bytes | None, members: int) -> Sequence[bytes | None]:
    """Each member's part of an ensemble's `shared_weights`."""
    if shared_weights is None:
        return [None] * members
    return msgspec.msgpack.decode(shared_weights, type=list[bytes])
