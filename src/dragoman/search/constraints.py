"""Constraints: small immutable objects, one for each hypothesis, that say what may follow."""

from collections.abc import Sequence
from dataclasses import dataclass


class Constraint:
    """Allows everything. Subclasses narrow that."""

    def allowed(self) -> Sequence[int]:
        """The only ids that may follow; none stands for all."""
        return ()

    def banned(self) -> Sequence[int]:
        return ()

    def after(self, token: int) -> "Constraint | None":
        """The constraint once `token` has followed, or None if nothing is left of it."""
        return self


@dataclass(frozen=True)
class NoRepeatNgram(Constraint):
    """No n tokens occur twice in a row's history, which begins with the start token."""

    n: int
    history: tuple[int, ...]

    def banned(self) -> Sequence[int]:
        history, head = self.history, self.n - 1
        tail = history[len(history) - head :]
        starts = range(len(history) - head)
        return [history[i + head] for i in starts if history[i : i + head] == tail]

    def after(self, token: int) -> Constraint:
        return NoRepeatNgram(self.n, (*self.history, token))


@dataclass(frozen=True)
class _Both(Constraint):
    first: Constraint
    second: Constraint

    def allowed(self) -> Sequence[int]:
        return self.first.allowed() or self.second.allowed()

    def banned(self) -> Sequence[int]:
        first, second = self.first.allowed(), self.second.allowed()
        disputed = set(first).difference(second) if second else ()
        return [*self.first.banned(), *self.second.banned(), *disputed]

    def after(self, token: int) -> Constraint | None:
        return both(self.first.after(token), self.second.after(token))


def both(first: Constraint | None, second: Constraint | None) -> Constraint | None:
    return _Both(first, second) if first and second else first or second
