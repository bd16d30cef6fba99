"""Measures what an output owes to its source. Invented text is as likely with no source at all."""

from collections.abc import Sequence

from dragoman.pipeline.generate.search import Searched, forced_log_prob
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.model import Model
from dragoman.search.beam import Hypothesis

_NO_SOURCE = "."


def confidence(searched: Searched, hypothesis: Hypothesis) -> float:
    """The mean log-probability of the hypothesis's tokens, whatever the length penalty."""
    return hypothesis.log_prob / (len(hypothesis.tokens) - len(searched.prefix) + 1)


def attribution(
    model: Model, text: str, searched: Searched, hypothesis: Hypothesis, shortlist: bool
) -> Job[float]:
    """log p(output given the source) less log p(output given no source), for each token."""
    own = [*hypothesis.tokens[len(searched.prefix) :], model.tokenizer.target.end_id]

    def given(source: Sequence[int]) -> Job[float]:
        return forced_log_prob(model, source, [*model.forced_ids, *own], shortlist)

    with_source = hypothesis.log_prob
    # The search's own figure may cover earlier sentences too, or owe something to a memory.
    if len(searched.prefix) > len(model.forced_ids) or searched.is_guided:
        with_source = yield from given(model.source_ids(text))
    return (with_source - (yield from given(model.source_ids(_NO_SOURCE)))) / len(own)
