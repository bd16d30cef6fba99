"""Warns of a term that a repair has put into a sentence whose grammar may not take it."""

import re

from dragoman.pipeline.generate.search import forced_log_prob
from dragoman.pipeline.generate.word_alignment import words
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.model import Model
from dragoman.pipeline.prepare.protect import Source
from dragoman.pipeline.repair.terms import is_conjugated, own_words
from dragoman.text.glossary import Term
from dragoman.text.grammar import grammar_of
from dragoman.text.inflection import is_infinitive, places, verb_of
from dragoman.text.sentences import Span

_ODD = 3.0  # A difference of log-probabilities.


def doubts(
    model: Model, source: Source, masked: str, free: str, output: str, is_forced: bool
) -> Job[list[str]]:
    """`free` is the model's own translation, and `output` the repaired one. `is_forced` says that
    search was made to write the terms at any place."""
    doubted = []
    for own, term in (yield from own_words(model, source, masked, free, 0)):
        for place in places(term.target, output, model.target):
            if term.is_guess and output[slice(*place)].lower() == term.target.lower():
                doubted.append(f'the form "{term.target}" of a glossary term is a guess')
            elif (
                is_forced
                or _is_out_of_place(model, source, term, free, own, output, place)
                or (not term.is_verb and (yield from _has_odd_article(model, output, place)))
            ):
                doubted.append(f'the term "{term.target}" may not fit the grammar of its sentence')
    return list(dict.fromkeys(doubted))


def _is_out_of_place(
    model: Model, source: Source, term: Term, free: str, own: Span, output: str, place: Span
) -> bool:
    grammar, theirs = grammar_of(model.target), _words(free)
    own_word, written = free[slice(*own)].lower(), output[slice(*place)].lower()
    before, after = _words(output[: place.start]), _words(output[place.end :])
    if own_word in [*before[-1:], *after[:1]] and theirs.count(own_word) == 1:
        return True  # The model has written its own word too.
    if not term.is_verb:
        # A new noun before it is the first half of a compound.
        is_apart = re.search(r"(?:^| )[^\W\d_]+ \Z", output[max(0, place.start - 40) : place.start])
        is_noun = is_apart and is_apart[0].istitle() and not grammar.determiner(is_apart[0])[1]
        return bool(grammar.capital_nouns and is_noun and before[-1] not in theirs)
    verb = verb_of(term.target, grammar) if not term.wrong_forms else ""
    if verb and verb in _words(written):
        is_own_infinitive = any(is_infinitive(word, grammar) for word in _words(own_word))
        if is_conjugated(model, source, term) or not is_own_infinitive:
            return True
    # A verb governs its sentence, so it is trusted only between the words that the model's had.
    around = _words(free[: own.start])[-1:], _words(free[own.end :])[:1]
    return (before[-1:], after[:1]) != around


def _has_odd_article(model: Model, output: str, place: Span) -> Job[bool]:
    """Whether the model expects the term far more after another form of its determiner, when it
    has no source to go by. Where articles also show a case, that tells nothing of the gender."""
    grammar, term = grammar_of(model.target), output[slice(*place)]
    start, forms = grammar.determiner(output[: place.start])
    written = grammar.lower(output[start : place.start]).strip()
    if grammar.has_cases or written not in forms or written.endswith("'"):
        return False
    nothing, scores = model.source_ids("."), {}
    for form in (f for f in forms if grammar.goes_before(f, term) and not f.endswith("'")):
        both, alone = (
            model.target_ids(grammar.capitalised(t))[:-1] for t in (f"{form} {term}", form)
        )
        scores[form] = yield from forced_log_prob(model, nothing, both, False)
        scores[form] -= yield from forced_log_prob(model, nothing, alone, False)
    return written in scores and max(scores.values()) - scores[written] > _ODD


def _words(text: str) -> list[str]:
    return [text[start:end].lower() for start, end in words(text)]
