"""Measures what an output owes to its source. Invented text is as likely with no source at all."""

from dragoman.pipeline.generate.search import Searched, forced_log_prob
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.model import Model
from dragoman.search.beam import Hypothesis

_NO_SOURCE = "."


def confidence(searched: Searched, hypothesis: Hypothesis) -> float:
    """The mean log-probability of the hypothesis's tokens, whatever the length penalty."""
    return hypothesis.log_prob / (len(hypothesis.tokens) - len(searched.prefix) + 1)


def owes_less(
    bar: float, model: Model, text: str, searched: Searched, hypothesis: Hypothesis, shortlist: bool
) -> Job[bool]:
    """Whether the source raises the output's log-probability by less than `bar` for each token."""
    own = [*hypothesis.tokens[len(searched.prefix) :], model.tokenizer.target.end_id]
    forced, with_source = [*model.forced_ids, *own], hypothesis.log_prob
    # The search's own figure may cover earlier sentences too, or owe something to a memory.
    if len(searched.prefix) > len(model.forced_ids) or searched.is_guided:
        with_source = yield from forced_log_prob(model, model.source_ids(text), forced, shortlist)
    floor, nothing = with_source - bar * len(own), model.source_ids(_NO_SOURCE)
    return (yield from forced_log_prob(model, nothing, forced, shortlist, floor)) > floor
