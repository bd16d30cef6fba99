"""Asks the model for a text's translations."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from dragoman.options import SearchOptions
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.model import Model
from dragoman.pipeline.records import Sentence
from dragoman.search.beam import Hypothesis, Request
from dragoman.search.constraints import Banned, Constraint, Prefix, both
from dragoman.search.guide import Guide
from dragoman.text.sentences import replaced

History = Iterable[tuple[str, str]]
"""Earlier sentences, each with its translation."""
_WIDE_BEAM = 8


class Steering(NamedTuple):
    """Leads a search to a form of address."""

    example: tuple[str, str]
    """A sentence and its translation, which the model is shown as the preceding sentence."""
    rank: Callable[[str], tuple[bool, ...]]
    """Orders the hypotheses by their text, before their score does."""
    banned: tuple[int, ...] = ()
    free: int = 0
    """How many tokens at the start are exempt from the ban."""
    wide: bool = False


class Searched(NamedTuple):
    source: Sequence[int]
    prefix: Sequence[int]
    """The tokens that were forced, and are no part of the translation."""
    hypotheses: list[Hypothesis]
    read: int
    """How many of the source's ids are of the text itself."""
    is_guided: bool = False
    """Whether a guide was used. If so, the log-probabilities are not the model's own."""


def search(
    model: Model,
    text: str,
    options: SearchOptions,
    history: History = (),
    constraint: Constraint | None = None,
    steering: Steering | None = None,
    guide: Guide | None = None,
    opening: tuple[int, ...] = (),
) -> Job[Searched]:
    """`opening` are ids that the translation has to begin with, whatever else is forced."""
    earlier = [*history, steering.example] if steering else [*history]
    source, prefix = model.in_context(text, earlier)
    read = len(model.tokenizer.source.encode(text)) if earlier else len(source) - model.framing
    if isinstance(constraint, Prefix):
        if constraint.tokens[: len(opening)] == opening:
            opening = constraint.tokens
        constraint = None
    # The opening belongs to the translation, so it follows the prefix.
    if forced := (*prefix, *opening[len(model.forced_ids) :]):
        constraint = both(Prefix(forced), constraint)
    if prefix:
        options = replace(
            options,
            min_length=len(prefix) + max(2, options.min_length),
            max_length=options.max_length and options.max_length + len(prefix),
        )
    options = model.within_positions(options, len(source))
    guide = guide and replace(guide, start=len(prefix))
    request = Request(source, options, constraint, given=len(model.forced_ids), guide=guide)
    if steering:
        hypotheses = yield from _steered(model, request, prefix, steering)
    else:
        hypotheses = yield request
    return Searched(source, prefix, hypotheses, read, bool(guide))


def _steered(
    model: Model, request: Request, prefix: Sequence[int], steering: Steering
) -> Job[list[Hypothesis]]:
    options, constraint = request.options, request.constraint
    if steering.wide:
        options = replace(options, beam=max(options.beam, _WIDE_BEAM), gap=None)
    if steering.banned:
        # What a retry forces, such as a glossary's term, outweighs the ban.
        forced = len(constraint.tokens) if isinstance(constraint, Prefix) else 0
        delay = max(forced, len(prefix) + steering.free)
        constraint = both(constraint, Banned(steering.banned, delay))
    found: list[Hypothesis] = yield replace(
        request, options=options, constraint=constraint, given=len(prefix)
    )
    # The score is of the translation alone, so that it compares with any other sentence's.
    example = len(prefix) - len(model.forced_ids)
    found = [
        replace(h, score=h.log_prob / options.penalty(max(1, len(h.tokens) + h.ended - example)))
        for h in found
    ]
    return sorted(found, key=lambda h: steering.rank(model.target_text(h.tokens[len(prefix) :])))


def forced_log_prob(
    model: Model,
    source: Sequence[int],
    tokens: Sequence[int],
    shortlist: bool,
    floor: float = -math.inf,
) -> Job[float]:
    """The log-probability of an output that begins with these tokens, which may include the end.

    Once it is below `floor`, the remaining tokens are left out, since they could only lower it.
    """
    tokens = tokens[: model.config.spec.longest]
    options, given = _forcing(len(tokens), shortlist), len(model.forced_ids)
    [forced] = yield Request(source, options, Prefix(tuple(tokens)), given=given, floor=floor)
    return float(forced.log_prob)


@lru_cache(256)
def _forcing(length: int, shortlist: bool) -> SearchOptions:
    return SearchOptions(beam=1, max_length=length, shortlist=shortlist)


def raw(
    model: Model,
    text: str,
    options: SearchOptions,
    history: History,
    steering: Steering | None = None,
) -> Job[list[Sentence]]:
    """The model's own output, with no other stage."""
    _, prefix, hypotheses, *_ = yield from search(model, text, options, history, None, steering)
    return [
        Sentence(
            text,
            model.target_text(found.tokens[len(prefix) :]),
            score=found.score,
            warnings=model.warnings(found, len(prefix)),
        )
        for found in hypotheses
    ]


def word_by_word(model: Model, text: str) -> Job[Sentence]:
    """For a model that maps each word to one. Unknown words, and all that is no word, stay."""
    source, target = model.tokenizer
    ids = model.source_ids(text)
    [best] = yield Request(ids, SearchOptions(beam=1, min_length=len(ids), max_length=len(ids)))
    edits, unknown = [], []
    for (start, end), read, written in zip(source.offsets(text), ids, best.tokens, strict=False):
        if not any(map(str.isalpha, text[start:end])):
            continue
        if read == source.unknown_id:
            unknown.append(text[start:end])
        else:
            edits.append((start, end, target.pieces[written]))
    warnings = (f"the model does not know {word}, which is kept" for word in unknown)
    return Sentence(text, replaced(text, edits), score=best.score, warnings=(*warnings,))
