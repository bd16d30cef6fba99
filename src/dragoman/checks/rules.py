"""The rules that a translation must keep, for two texts in any two languages."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from dragoman.checks.facts import (
    copying,
    dates,
    length,
    negation,
    numbers,
    pairing,
    repetition,
    verbatim,
)
from dragoman.checks.findings import Finding
from dragoman.checks.language import language_for
from dragoman.checks.passage import Doubt, Passage
from dragoman.text.composing import Composed, composed
from dragoman.text.sentences import Span

_NEED_DATA = ("currency", "time", "date", "negation")


class Rules:
    def __init__(self, source: str | None, target: str | None) -> None:
        self._source, self._target = language_for(source), language_for(target)
        self._has_data = self._source.has_data and self._target.has_data
        self.skipped: tuple[str, ...] = ()
        """The kinds of check that cannot run, for lack of data on one of the languages."""
        if not self._has_data:
            knows_units = self._source.locale and self._target.locale
            self.skipped = _NEED_DATA if knows_units else ("unit", *_NEED_DATA)

    def check(self, source_text: str, target_text: str) -> list[Finding]:
        """The rules that the translation breaks. Each is worth a warning."""
        found = self._findings(source_text, target_text)
        return [finding for finding in found if not isinstance(finding, Doubt)]

    def doubts(self, source_text: str, target_text: str) -> list[Finding]:
        """Weaker findings, which are no warning but raise the risk."""
        found = self._findings(source_text, target_text)
        return [Finding(*finding) for finding in found if isinstance(finding, Doubt)]

    def losses(self, source_text: str, target_text: str) -> list[Finding]:
        """For texts that may rightly be worded differently: the placeholders that are lost."""
        source, target = Composed(source_text), Composed(target_text)
        kept = verbatim.read(source.text, self._source, target.text)
        return [_placed(each, source, target) for each in verbatim.losses(kept, target.text)]

    def length_deviation(self, source_text: str, target_text: str) -> float:
        """The length's deviation, in standard deviations of good translations. Short is below 0."""
        return length.deviation(
            Passage(composed(source_text), self._source),
            Passage(composed(target_text), self._target),
        )

    def _findings(self, source_text: str, target_text: str) -> Iterator[Finding]:
        source, target = Composed(source_text), Composed(target_text)
        for finding in self._in_composed(source.text, target.text):
            yield _placed(finding, source, target)

    def _in_composed(self, source_text: str, target_text: str) -> Iterator[Finding]:
        if not any(map(str.isalnum, target_text)) and any(map(str.isalnum, source_text)):
            yield Finding("empty", "the translation is empty", Span(0, len(source_text)))
            return
        kept = verbatim.read(source_text, self._source, target_text)
        written = verbatim.read(target_text, self._target, source_text)
        if kept or written:
            kept, written = verbatim.respelt(kept, written)
            yield from verbatim.check(source_text, kept, target_text, written)
        source = Passage(source_text, self._source, [item.span for item in kept])
        target = Passage(target_text, self._target, [item.span for item in written])
        yield from copying.check(source, target)
        if source.folded == target.folded and not source.has_digit:
            return
        yield from numbers.check(source, target)
        if self._has_data and source.folded != target.folded:
            yield from dates.check(source, target)
            yield from negation.check(source, target)
        yield from pairing.check(source, target)
        # Languages differ in how many plural branches they need, and the branches are much alike.
        if not any(item.kind == "syntax" for item in (*kept, *written)):
            yield from repetition.check(source, target)
            yield from length.check(source, target)


def _placed(finding: Finding, source: Composed, target: Composed) -> Finding:
    """The finding with its places in the texts as they were given."""
    return finding._replace(
        source=finding.source and source.original_span(finding.source),
        target=finding.target and target.original_span(finding.target),
    )


@lru_cache(256)  # A server's clients choose the codes, so the cache needs a bound.
def rules_for(source: str | None, target: str | None) -> Rules:
    """The codes are normalised. None is a language that is not known."""
    return Rules(source, target)


def negations(language: str | None, text: str) -> list[Span]:
    """The negation words of a text, in any letter case."""
    passage = Passage(text, language_for(language))
    return [passage.span(word.start, word.end) for word in negation.read(passage)]


def skipped_checks(source: str | None, target: str | None) -> tuple[str, ...]:
    """The checks that need data which we lack for one of the languages."""
    return rules_for(source, target).skipped


def skipped_notices(pairs: Iterable[tuple[str | None, str | None]]) -> Iterator[str]:
    for source, target in dict.fromkeys(pairs):
        if skipped := skipped_checks(source, target):
            pair = f"{source} to {target}" if source and target else "an unnamed language"
            yield f"for lack of data on {pair}, these checks did not run: {', '.join(skipped)}"
