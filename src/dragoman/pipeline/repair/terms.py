"""Fits a glossary's term into a translation: its place, its number, and the article before it."""

from dataclasses import replace

from dragoman.pipeline.generate.search import forced_log_prob
from dragoman.pipeline.generate.word_alignment import WordPair, align, words
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.model import Model
from dragoman.pipeline.prepare.protect import Source
from dragoman.pipeline.verify.faults import in_wrong_number, wrongly_elided
from dragoman.text.glossary import Term, occurrences
from dragoman.text.grammar import grammar_of
from dragoman.text.sentences import Span

_OWN = 4.0  # The log-probability by which another article has to beat the model's own.


def inflected(model: Model, source: Source, masked: str, output: str) -> Job[Source]:
    """Gives the source's grammatical number to each term that `output` lacks or has in another.

    The language's endings give the forms that are possible, and the model says which is a word.
    `masked` is the sentence with its stand-ins, and `output` the model's free translation of it.
    """
    grammar = grammar_of(model.target)
    if not grammar.plurals:
        return source
    chosen = {term: term._replace(wrong_forms=()) for term in source.terms}
    for place, term in (yield from _own_words(model, source, masked, output, 0)):
        before, after = output[: place.start], output[place.end :]
        start, articles = grammar.determiner(before)
        plurals = grammar.plural_forms(term.target, term.entry)
        # An English verb ends in s too, and an adjective has a number only in the translation.
        is_noun = bool(articles) or term.target[0].isupper()
        if is_noun and not term.is_plural:
            forms = [term.target]
        else:
            forms = list(dict.fromkeys(plurals if is_noun and plurals else [term.target, *plurals]))
        best = yield from _best_form(model, masked, before[:start], forms, after)
        if best != term.target:
            others = (form for form in (term.target, *plurals) if not form.startswith(best))
            chosen[term] = term._replace(target=best, wrong_forms=(*others,))
        elif is_noun and not grammar.has_cases:
            chosen[term] = term._replace(
                wrong_forms=tuple(form for form in plurals if form != best)
            )
    return replace(source, terms=[chosen[term] for term in source.terms])


def _best_form(model: Model, masked: str, before: str, forms: list[str], after: str) -> Job[str]:
    scores = {}
    for form in forms if len(forms) > 1 else ():
        ids = model.target_ids(before + form + after)
        likelihood = yield from forced_log_prob(model, model.source_ids(masked), ids, False)
        # A vocabulary knows many words that a model would never write here.
        scores[form] = likelihood + model.tokenizer.target.commonness(form) / 4
    return max(forms, key=lambda form: scores.get(form, 0))


def start_with_term(
    model: Model, source: Source, masked: str, output: str, settled: int
) -> Job[str | None]:
    """`output` up to the model's own word for a missing term, and then the term.

    The first `settled` characters of `output` stay.
    """
    if not (places := (yield from _own_words(model, source, masked, output, settled))):
        return None
    place, term = min(places, key=lambda found: found[0])
    if not any(map(str.isalnum, output[: place.start])):
        return output[: place.start] + grammar_of(model.target).capitalised(term.target)
    return (yield from _with_article(model, source, output, place, term.target))


def agreeing_start(model: Model, source: Source, output: str) -> Job[str | None]:
    """`output` up to a term whose article is wrongly elided or not, with a right article."""
    for term in source.terms:
        if place := wrongly_elided(term, output, model):
            return (yield from _with_article(model, source, output, place, term.target))
    return None


def _with_article(model: Model, source: Source, output: str, place: Span, term: str) -> Job[str]:
    """`output` up to the place, and the term. A determiner before it takes the form that fits."""
    grammar, before = grammar_of(model.target), output[: place.start]
    # Scoring the next word too shows the term's own number, so a singular cannot follow "les".
    after = " ".join(output[place.end :].split(" ")[:2])
    start, forms = grammar.determiner(before)
    scores = {}
    for form in (form for form in forms if grammar.goes_before(form, term)):
        written = grammar.capitalised(form) if before[start].isupper() else form
        is_own = written == before[start:].strip().replace("’", "'")
        space = "" if form.endswith("'") else " "
        scores[before[:start] + written + space + term] = _OWN if is_own else 0.0
    return (yield from _likeliest(model, source, scores, after)) if scores else before + term


def _likeliest(model: Model, source: Source, scores: dict[str, float], after: str) -> Job[str]:
    """The likeliest start. Each is scored on the plain source, and on one with the term in it."""
    sources = [model.source_ids(source.mask(model, strict).text) for strict in (False, True)]
    for start in scores:
        ids = model.target_ids(start + after)[:-1]
        for shown in sources:
            scores[start] += yield from forced_log_prob(model, shown, ids, False)
    return max(scores, key=scores.__getitem__)


def _own_words(
    model: Model, source: Source, masked: str, output: str, settled: int
) -> Job[list[tuple[Span, Term]]]:
    """For each term that `output` lacks, the words after `settled` that are aligned with it."""
    sources, targets = words(masked), words(output)
    if not (free := [j for j, word in enumerate(targets) if word.start >= settled]):
        return []
    [shares] = yield from align(model, [WordPair(masked, sources, output, targets)])
    compounds, places, end = grammar_of(model.target).compounds, [], 0
    for term in source.terms:
        written = source.text[term.start : term.end]
        start = masked.find(written, end)
        end = start + len(written)
        due = sum(other.target == term.target for other in source.terms)
        if wrong := in_wrong_number(term, output, model) or wrongly_elided(term, output, model):
            if wrong.start >= settled:
                places.append((wrong, term))
            continue
        if occurrences(term.target, output, compounds) >= due:
            continue
        columns = [i for i, word in enumerate(sources) if word.start < end and start < word.end]
        drawn = shares[:, columns].sum(1)
        best = first = max(free, key=lambda j: drawn[j])
        while len(columns) > 1 and first > free[0] and drawn[first - 1] > 0.5:
            first -= 1
        if not occurrences(term.target, output[slice(*targets[best])], compounds):
            places.append((Span(targets[first].start, targets[best].end), term))
    return places
