"""Constraints: small immutable objects, one for each hypothesis, that say what may follow."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


class Constraint:
    """Allows everything. Subclasses narrow that."""

    def allowed(self) -> Sequence[int]:
        """The only ids that may follow. An empty sequence allows all."""
        return ()

    def banned(self) -> Sequence[int]:
        return ()

    def rewards(self) -> Mapping[int, float]:
        """Ids that are candidates whatever their rank, each with a bonus to its log-probability."""
        return {}

    def backoff_penalty(self) -> float:
        """What an id with no reward costs: the bonuses of the phrase that it breaks off."""
        return 0.0

    def total_bonus(self) -> float:
        """All the bonuses of an output. Search subtracts them first, so final scores are true."""
        return 0.0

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
class Prefix(Constraint):
    """The output begins with these tokens, of which there is at least one."""

    tokens: tuple[int, ...]

    def allowed(self) -> Sequence[int]:
        return self.tokens[:1]

    def after(self, token: int) -> Constraint | None:
        return Prefix(self.tokens[1:]) if len(self.tokens) > 1 else None


@dataclass(frozen=True)
class Banned(Constraint):
    """The output has none of these ids, except among its first `delay` tokens."""

    ids: tuple[int, ...]
    delay: int = 0

    def banned(self) -> Sequence[int]:
        return () if self.delay else self.ids

    def after(self, token: int) -> Constraint:
        return Banned(self.ids, self.delay - 1) if self.delay else self


@dataclass(frozen=True)
class Required(Constraint):
    """The output holds each phrase, in any order, and cannot end before it does.

    Each token of a phrase earns a bonus, so the phrase goes in where the model finds it nearly as
    likely as its own choice. The bonus is lost again if the phrase is broken off.
    """

    phrases: tuple[tuple[int, ...], ...]
    end_id: int
    bonus: float
    begun: tuple[int, ...] = ()

    def banned(self) -> Sequence[int]:
        return (self.end_id,)

    def rewards(self) -> Mapping[int, float]:
        n = len(self.begun)
        starting = {phrase[0]: self.bonus - self.backoff_penalty() for phrase in self.phrases}
        return starting | {p[n]: self.bonus for p in self.phrases if p[:n] == self.begun}

    def backoff_penalty(self) -> float:
        return self.bonus * len(self.begun)

    def total_bonus(self) -> float:
        return self.bonus * sum(map(len, self.phrases))

    def after(self, token: int) -> Constraint | None:
        for begun in ((*self.begun, token), (token,)):
            if begun in self.phrases:
                at = self.phrases.index(begun)
                rest = self.phrases[:at] + self.phrases[at + 1 :]
                return Required(rest, self.end_id, self.bonus) if rest else None
            if any(phrase[: len(begun)] == begun for phrase in self.phrases):
                return Required(self.phrases, self.end_id, self.bonus, begun)
        return Required(self.phrases, self.end_id, self.bonus)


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

    def rewards(self) -> Mapping[int, float]:
        parts = [(part.rewards(), part.backoff_penalty()) for part in (self.first, self.second)]
        ids = [i for rewards, _ in parts for i in rewards]
        return {i: sum(rewards.get(i, -penalty) for rewards, penalty in parts) for i in ids}

    def backoff_penalty(self) -> float:
        return self.first.backoff_penalty() + self.second.backoff_penalty()

    def total_bonus(self) -> float:
        return self.first.total_bonus() + self.second.total_bonus()

    def after(self, token: int) -> Constraint | None:
        return both(self.first.after(token), self.second.after(token))


def both(first: Constraint | None, second: Constraint | None) -> Constraint | None:
    return _Both(first, second) if first and second else first or second
