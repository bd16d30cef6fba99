"""The rules by which Whisper writes times between its words (Radford et al. 2022)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from dragoman.arrays import Array, Ids, np
from dragoman.search.constraints import Constraint

_LAST_TIMES = 50  # A second.


@dataclass(frozen=True)
class Timestamps(Constraint):
    """An output is a row of segments. Each is a time, some text and a later time.

    The model spreads its belief in a time over many neighbours, each of which would lose to a word.
    So the times that may follow are one candidate: the likeliest, with the probability of all.

    The decoding has to suppress the times. As a constraint, this only makes them candidates.
    """

    end_id: int
    """Text has the ids below it. Those between it and the times are never written."""
    first_id: int
    count: int
    latest_start: int
    """The latest time, counted from the first, with which an output may begin."""
    start: int
    """How many tokens at the start are the prompt."""

    @cached_property
    def _ids(self) -> dict[int, float]:
        return dict.fromkeys([self.end_id, *range(self.first_id, self.first_id + self.count)], 0.0)

    def rewards(self) -> Mapping[int, float]:
        return self._ids

    def mix(self, written: Sequence[int], ids: Ids, log_probs: Array) -> None:
        """Changes one hypothesis's candidates in place."""
        if len(written) < self.start:
            return
        own = written[self.start :]
        is_time = [token >= self.first_id for token in own]
        has_closed = is_time[-2:] == [False, True]
        has_opened = is_time[-1:] == [True] and not has_closed
        if not own:
            times = (ids >= self.first_id) & (ids <= self.first_id + self.latest_start)
        else:
            # A segment may begin when the last one ended, but it takes some time itself.
            times = (ids >= max(own) + (not has_closed)) & (not has_opened)
        times &= log_probs > -np.inf
        text = (ids < self.end_id) & (bool(own) and not has_closed)
        # Whisper breaks off before a segment that its window cuts, and expects to hear it again.
        # No window comes twice here, so a segment that was begun in time has to be written.
        is_due = has_opened and own[-1] < self.first_id + self.count - _LAST_TIMES
        ending = (ids == self.end_id) & (bool(own) and not is_due)
        best = np.where(times, log_probs, -np.inf).argmax()
        together = np.logaddexp.reduce(log_probs[times]) if own else 0
        log_probs[~(text | ending)] = -np.inf
        if times.any():
            log_probs[best] = together
