"""What a run has asked of strong models."""

import time
from dataclasses import astuple, dataclass, field


@dataclass
class Usage:
    requests: int = 0
    """How many requests were sent to an endpoint, failed ones included."""
    prompt_tokens: int = 0
    answer_tokens: int = 0
    """The tokens are as the endpoint counts them, or estimated if it does not."""
    reused: int = 0
    """How many answers were on disk, and so cost nothing."""
    first_tried: int = 0
    """With `escalate`, how many segments the first model translated."""
    escalated: int = 0
    """How many of those went to the strong model."""

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.answer_tokens

    def since(self, earlier: "Usage") -> "Usage":
        return Usage(*(a - b for a, b in zip(astuple(self), astuple(earlier), strict=True)))

    def __bool__(self) -> bool:
        return any(astuple(self))

    def __str__(self) -> str:
        parts = []
        if self.first_tried:
            share = self.escalated / self.first_tried
            parts.append(f"{self.escalated:,} of {self.first_tried:,} escalated ({share:.0%})")
        if self.requests or self.reused:
            noun = "request" if self.requests == 1 else "requests"
            parts.append(f"{self.requests:,} {noun}")
            parts.append(f"{self.prompt_tokens:,} tokens in and {self.answer_tokens:,} out")
        if self.reused:
            parts.append(f"{self.reused:,} answered from disk")
        return ", ".join(parts)


@dataclass
class Redo:
    """One run's wish for new answers. Its calls share this, so that a stopped run can go on."""

    started: float = field(default_factory=time.time)
    since: dict[object, float] = field(default_factory=dict)
    """For each endpoint, the time from which its answers count as new."""
