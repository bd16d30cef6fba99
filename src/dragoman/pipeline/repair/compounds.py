"""Keeps the rest of a compound, when a term takes the place of one of its parts.

A model writes "Anmeldename" for "login name". A term for "name" must not replace all of that.
"""

import itertools
from typing import NamedTuple

from dragoman.checks.language import language_for
from dragoman.checks.phrases import fold
from dragoman.pipeline.generate.word_alignment import WordPair, align, words
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.model import Model
from dragoman.text.grammar import grammar_of
from dragoman.text.inflection import SHORTEST_PART, is_name
from dragoman.text.sentences import Span

_NEIGHBOURS = 2  # The source words on each side of a term that may share its compound.
_LEAD = 0.3  # The attention by which a part's tokens must prefer those words to the term.


class Compound(NamedTuple):
    """The parts of a word that translate other source words than the term."""

    before: str = ""
    goes_on: bool = False

    def with_term(self, term: str, language: str | None) -> str:
        if not self.before:
            return term
        if term.isalpha() and not is_name(term):
            return self.before + grammar_of(language).lower(term)
        return f"{self.before}-{term}"


def compound_at(model: Model, masked: str, term: Span, output: str, place: Span) -> Job[Compound]:
    """`term` is in the source `masked`, and `place` has the model's own word for it."""
    word, sources = output[slice(*place)], words(masked)
    if not (grammar_of(model.target).compounds and word.isalpha()):
        return Compound()
    inside = range(place.start + SHORTEST_PART, place.end - SHORTEST_PART + 1)
    cuts = sorted({end for _, end in model.tokenizer.target.offsets(output) if end in inside})
    own = [i for i, each in enumerate(sources) if each.start < term.end and term.start < each.end]
    if not (cuts and own):
        return Compound()
    small = language_for(model.source).function_words
    # Both sides count, since a compound may have its parts in the other order, as for "size of
    # the font".
    neighbours = [
        i
        for i, each in enumerate(sources)
        if 0 < max(own[0] - i, i - own[-1]) <= _NEIGHBOURS
        and fold(masked[slice(*each)]) not in small
    ]
    pieces = [Span(*each) for each in itertools.pairwise([place.start, *cuts, place.end])]
    [shares] = yield from align(model, [WordPair(masked, sources, output, pieces)])
    leads = shares[:, neighbours].sum(1) - shares[:, own].sum(1)
    first, last = leads[:-1].cumsum(), leads[:0:-1].cumsum()
    if first.max() > max(_LEAD, last.max()):
        return Compound(before=output[place.start : cuts[first.argmax()]])
    return Compound(goes_on=bool(last.max() > _LEAD))
