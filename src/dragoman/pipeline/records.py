"""What a caller gets back."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from dragoman.text.marked import Marked
from dragoman.text.sentences import Span

Origin = Literal["model", "memory", "adapted", "glossary", "source"]
UNANSWERED = "the model gave no answer"
"""Part of the warning on a text whose request failed. `sync` asks for such a text again."""
UNUSABLE = "no answer was usable"
"""Part of the warning on a text for which a chat model gave nothing better than its source."""


class Token(NamedTuple):
    piece: str
    log_prob: float


class Link(NamedTuple):
    """A word of the translation, and the word of the source that it stands for."""

    source: str
    text: str
    source_span: Span
    text_span: Span


@dataclass(frozen=True)
class Sentence:
    """What one sentence went through. Both texts are without their inline tags."""

    source: str
    text: str
    origin: Origin = "model"
    """Where `text` comes from. It is the source if that has no words, or if every try failed."""
    score: float = 0.0
    """The log-probability after the length penalty. If every try failed, that of the best one."""
    warnings: tuple[str, ...] = ()
    risk: float | None = None
    """The risk that the translation is wrong, from 0 to 1. None without a second opinion."""
    source_spans: tuple[Span, ...] = ()
    text_spans: tuple[Span, ...] = ()
    """Where the words stand that the second opinion doubts."""
    skipped: tuple[str, ...] = ()
    """It has `meaning` if the second opinion's encoder could not judge it, and was not asked."""
    tokens: tuple[Token, ...] = ()
    alignment: tuple[Link, ...] = ()
    """This and `tokens` are filled only if details were asked for."""

    @property
    def review(self) -> bool:
        """Whether a person should read it."""
        return _needs_review(self.warnings, self.risk)

    @property
    def doubted_source(self) -> tuple[str, ...]:
        return words_at(self.source, self.source_spans)

    @property
    def doubted_text(self) -> tuple[str, ...]:
        return words_at(self.text, self.text_spans)


@dataclass(frozen=True)
class Translation:
    text: str
    score: float = 0.0
    """The log-probability after the length penalty; for several sentences, their mean."""
    warnings: tuple[str, ...] = ()
    alternatives: tuple["Translation", ...] = ()
    """Other translations, best first, if any were asked for."""
    sentences: tuple[Sentence, ...] = field(default=(), compare=False)
    risk: float | None = None
    """The risk of its riskiest sentence."""
    model: str = field(default="", compare=False)
    """The name of the model that wrote it. It is empty if no model wrote any of it."""

    @property
    def review(self) -> bool:
        """Whether a person should read it."""
        return _needs_review(self.warnings, self.risk)

    @property
    def doubted_source(self) -> tuple[str, ...]:
        return tuple(word for sentence in self.sentences for word in sentence.doubted_source)

    @property
    def doubted_text(self) -> tuple[str, ...]:
        return tuple(word for sentence in self.sentences for word in sentence.doubted_text)

    @property
    def skipped(self) -> tuple[str, ...]:
        """The checks that ran on none of its sentences."""
        every = [sentence.skipped for sentence in self.sentences] or [()]
        return tuple(name for name in every[0] if all(name in each for each in every))

    def warned(self, warning: str) -> "Translation":
        """A copy that has this warning too, on its last sentence."""
        *earlier, last = self.sentences
        last = replace(last, warnings=(*last.warnings, warning))
        return replace(self, warnings=(*self.warnings, warning), sentences=(*earlier, last))

    def __str__(self) -> str:
        return self.text


def _needs_review(warnings: Sequence[str], risk: float | None) -> bool:
    if warnings or risk is None:
        return bool(warnings)
    from dragoman.checks.risk.opinion import THRESHOLD  # Only a run with a second opinion loads it.

    return risk > THRESHOLD


def words_at(text: str, spans: Sequence[Span]) -> tuple[str, ...]:
    return tuple(text[start:end] for start, end in spans)


def summed_up(text: str, sentences: Sequence[Sentence]) -> Translation:
    """A translation with the score, the warnings and the risk that follow from its sentences."""
    if (count := len(sentences)) == 1:
        [only] = sentences
        return Translation(text, only.score, only.warnings, (), (only,), only.risk)
    warnings = (
        f"sentence {number}: {warning}"
        for number, sentence in enumerate(sentences, 1)
        for warning in sentence.warnings
    )
    score = sum(sentence.score for sentence in sentences) / max(count, 1)
    risk = max((each.risk for each in sentences if each.risk is not None), default=None)
    return Translation(text, score, (*warnings,), (), (*sentences,), risk)


def from_parts(source: str, text: str, parts: Sequence[Sentence]) -> Sentence:
    """One record for a sentence that was translated in parts."""
    origins = {part.origin for part in parts} - {"source"}
    origin: Origin = "adapted" if "adapted" in origins else "model" if origins else "source"
    scores = [part.score for part in parts if part.score] or [0.0]
    warnings = dict.fromkeys(warning for part in parts for warning in part.warnings)
    return Sentence(source, text, origin, sum(scores) / len(scores), (*warnings,))


class Stretch(NamedTuple):
    """A sentence or a gap, in the source and in the translation."""

    source: Span
    target: Span


class Finished(NamedTuple):
    translation: Translation
    marked: Marked | None = None
    """Where the source was `Marked`: the best translation, with the source's tags."""
    terms: tuple[tuple[str, str], ...] = ()
    """After the first of two legs: its glossary terms in English, and in the target language."""


Text = str | Marked | Finished
"""What is translated: plain text, a document's segment, or the result of an earlier step."""


def characters(text: Text) -> str:
    if isinstance(text, Finished):
        return text.translation.text
    return text if isinstance(text, str) else text.text
