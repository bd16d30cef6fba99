"""The step after a route's last leg: the encoder and the rules judge each translated sentence."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from dragoman.arrays import Floats
from dragoman.checks.risk.opinion import Judge
from dragoman.checks.risk.weights import Weights
from dragoman.pipeline.jobs import Deliver, Encoding, Job, delivering_errors
from dragoman.pipeline.records import Finished, Sentence, Text, Translation, summed_up
from dragoman.text.sentences import Span
from dragoman.text.tokenizer import Vocabulary

_AT_ONCE = 8  # Sentences of one text that are encoded together. It bounds their states' memory.
_LONGEST_WORD = 20  # Characters. A longer text with no space is in a script that has none.


class SecondOpinion:
    def __init__(
        self,
        vocabulary: Vocabulary | None,
        source: str | None,
        target: str | None,
        score_weights: Weights | None = None,
    ) -> None:
        """The arguments are those of `Judge`."""
        self._judge = Judge(vocabulary, source, target, score_weights)
        self._is_scored = bool(score_weights)

    def jobs(self, text: Text, deliver: Deliver) -> Iterator[Job[None]]:
        assert isinstance(text, Finished)
        return delivering_errors(lambda: [self._job(text, deliver)], deliver)

    def _job(self, done: Finished, deliver: Deliver) -> Job[None]:
        versions = [done.translation, *done.translation.alternatives]
        distinct = list(dict.fromkeys(each for version in versions for each in version.sentences))
        judged: dict[Sentence, Sentence] = {}
        for start in range(0, len(distinct), _AT_ONCE):
            sentences = distinct[start : start + _AT_ONCE]
            inputs = [self._judge.inputs(each.source, each.text) for each in sentences]
            states = iter((yield Encoding([ids for some in inputs for ids in some])))
            for sentence, some in zip(sentences, inputs, strict=True):
                judged[sentence] = self.judged(sentence, [next(states) for _ in some])

        def with_risk(version: Translation) -> Translation:
            whole = summed_up(version.text, [judged[each] for each in version.sentences])
            return replace(whole, risk=whole.risk or 0.0)

        best, *others = map(with_risk, versions)
        deliver(done._replace(translation=replace(best, alternatives=tuple(others))))

    def judged(self, sentence: Sentence, states: list[Floats]) -> Sentence:
        score = sentence.score if self._is_scored and sentence.origin == "model" else None
        warnings = sentence.warnings
        verdict = self._judge.verdict(sentence.source, sentence.text, states, score, bool(warnings))
        findings = verdict.findings
        # The guard has said why it kept a source, and may quote a finding in a longer message.
        is_explained = sentence.origin == "source" and warnings
        new = (
            finding.message
            for finding in findings
            if not is_explained and not any(_quotes(said, finding.message) for said in warnings)
        )
        source_spans = _narrow(sentence.source, (each.source for each in findings))
        text_spans = _narrow(sentence.text, (each.target for each in findings))
        return replace(
            sentence,
            warnings=(*warnings, *dict.fromkeys(new)),
            risk=float(verdict.risk),
            source_spans=_merged([*verdict.source_words, *source_spans]),
            text_spans=_merged([*verdict.target_words, *text_spans]),
            skipped=verdict.skipped,
        )


def _quotes(warning: str, message: str) -> bool:
    """A message about the number 2 is not in one about 25."""
    return bool(re.search(rf"{re.escape(message)}(?!\w|[.,]\d)", warning))


def _narrow(text: str, spans: Iterable[Span | None]) -> list[Span]:
    """Drops the spans that cover the whole sentence, which would hide those that point at words."""
    whole = text.strip() if len(text.split()) > 1 or len(text) > _LONGEST_WORD else None
    return [span for span in spans if span and text[span.start : span.end].strip() != whole]


def _merged(spans: Iterable[Span]) -> tuple[Span, ...]:
    """Sorts the spans, and merges those that overlap."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1].end:
            merged[-1] = Span(merged[-1].start, max(end, merged[-1].end))
        elif start < end:
            merged.append(Span(start, end))
    return tuple(merged)
