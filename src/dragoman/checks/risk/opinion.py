"""The second opinion: one risk from an encoder's signals, the model's score and the rules."""

from collections.abc import Sequence
from typing import NamedTuple

from dragoman.arrays import Floats
from dragoman.checks.findings import Finding
from dragoman.checks.risk.doubted import doubted_words
from dragoman.checks.risk.limits import can_judge, knows
from dragoman.checks.risk.reading import Reading, read_pair
from dragoman.checks.risk.signals import encoder_signals, rule_signals, score_signal
from dragoman.checks.risk.weights import (
    THRESHOLD,
    Weights,
    fitted_weights,
    from_signals,
    raised,
    without_encoder,
)
from dragoman.checks.rules import rules_for
from dragoman.text.composing import Composed, composed
from dragoman.text.sentences import Span
from dragoman.text.tokenizer import Vocabulary

__all__ = ["ENCODER", "MEANING", "THRESHOLD", "Judge", "Verdict"]

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MEANING = "meaning"
"""The name of the encoder's check, among those that were skipped."""
_ONE_SIDED = 0.95
"""The risk if one text has words, and the other has only markup or nothing."""


class Verdict(NamedTuple):
    risk: float
    """The risk is from 0 to 1. Above `THRESHOLD`, the translation needs a review."""
    findings: list[Finding]
    """The rules' warnings."""
    source_words: list[Span]
    target_words: list[Span]
    """The words that the encoder doubts, in order."""
    skipped: tuple[str, ...] = ()


class Judge:
    """Judges pairs of texts. Its caller runs the encoder, and so can batch the work."""

    def __init__(
        self,
        vocabulary: Vocabulary | None,
        source: str | None,
        target: str | None,
        score_weights: Weights | None = None,
    ) -> None:
        """`vocabulary` is the encoder's. With None, only the rules judge. A translation's score
        counts only with `score_weights`, which were fitted to the model that gave it."""
        self._score_weights = score_weights or {}
        self._vocabulary = vocabulary
        self._rules = rules_for(source, target)
        self._knows_languages = knows(source) and knows(target)

    def _asks(self, source: str, target: str, one: Reading, other: Reading) -> bool:
        has_words = bool(one.words and other.words)
        return has_words and self._knows_languages and can_judge(source, target, one, other)

    def inputs(self, source: str, target: str) -> list[list[int]]:
        """The ids that `verdict` needs encoded."""
        if self._vocabulary is None:
            return []
        source, target = composed(source), composed(target)
        one, other = read_pair(self._vocabulary, source, target)
        return one.windows + other.windows if self._asks(source, target, one, other) else []

    def verdict(
        self,
        source: str,
        target: str,
        states: Sequence[Floats],  # for each of the inputs, [layers, tokens, d_model]
        score: float | None = None,
        warned: bool = False,
    ) -> Verdict:
        """`score` is the translating model's mean log-probability, if the translation is ours.
        `warned` says that its guard warned."""
        rules = self._rules
        findings = rules.check(source, target)
        warned = warned or bool(findings)
        known = rule_signals(rules.doubts(source, target), rules.length_deviation(source, target))
        if score is not None:
            known |= score_signal(score)
        risk = without_encoder(known)
        skipped: tuple[str, ...] = ()
        if self._vocabulary is not None:
            given, written = Composed(source), Composed(target)
            source, target = given.text, written.text
            one, other = read_pair(self._vocabulary, source, target)
            if self._asks(source, target, one, other):
                signals = encoder_signals(one, other, states)
                signals.text.update(known)
                risk = from_signals(signals, fitted_weights() | self._score_weights)
                risk = raised(risk) if warned else risk
                ours = doubted_words(source, one.words, signals.source, risk > THRESHOLD)
                theirs = doubted_words(target, other.words, signals.target, risk > THRESHOLD)
                return Verdict(
                    risk,
                    findings,
                    list(map(given.original_span, ours)),
                    list(map(written.original_span, theirs)),
                )
            if bool(one.words) != bool(other.words):
                risk = _ONE_SIDED
            elif one.words:
                skipped = (MEANING,)
        return Verdict(raised(risk) if warned else risk, findings, [], [], skipped)
