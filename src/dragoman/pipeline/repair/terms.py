"""Fits a glossary's term into a translation: its place, its form, and the article before it."""

from dataclasses import replace

from dragoman.pipeline.generate.search import forced_log_prob
from dragoman.pipeline.generate.word_alignment import WordPair, align, words
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.model import Model
from dragoman.pipeline.prepare.protect import Source
from dragoman.pipeline.repair.compounds import Compound, compound_at
from dragoman.pipeline.verify.faults import in_wrong_number
from dragoman.text.glossary import Term, occurrences
from dragoman.text.grammar import Grammar, grammar_of
from dragoman.text.inflection import (
    conjugated,
    is_name,
    misfit,
    particle_of,
    parts_of,
    verb_of,
    with_capital,
)
from dragoman.text.sentences import Span

_OWN = 4.0  # The log-probability by which another article has to beat the model's own.
_SURE = 2.0  # That by which a form has to beat the others, or else it is a guess.
_SAME_LETTER = 2.0  # The bonus for each letter in which a verb ends like the model's own.
_MOST_FORMS = 6  # Of a verb.


def inflected(model: Model, source: Source, masked: str, output: str) -> Job[Source]:
    """Gives each term that `output` lacks the form that its place calls for.

    The language's endings give the forms that are possible, and the model says which is a word.
    `masked` is the sentence with its stand-ins, and `output` the model's free translation of it.
    """
    grammar = grammar_of(model.target)
    chosen = {term: term._replace(wrong_forms=()) for term in source.terms}
    for place, term in (yield from own_words(model, source, masked, output, 0)):
        before, own, after = output[: place.start], output[slice(*place)], output[place.end :]
        start, articles = grammar.determiner(before)
        if is_verb(model, source, term, before):
            forms = _verb_forms(term.target, own, grammar, is_conjugated(model, source, term))
            best, is_sure = yield from _best_form(model, masked, before, forms, after)
            wrong = () if best == term.target else (term.target,)
            chosen[term] = term._replace(
                target=best, wrong_forms=wrong, is_guess=not is_sure, is_verb=True
            )
            continue
        is_fixed = is_name(parts_of(term.target)[0 if grammar.head == "first" else -1])
        plurals = [] if is_fixed else grammar.plural_forms(term.target, term.entry)
        # An English verb ends in s too, and an adjective has a number only in the translation.
        is_noun = bool(articles) or term.target[0].isupper()
        if term.is_plural:
            listed = plurals if is_noun and plurals else [term.target, *plurals]
        else:
            listed = [
                term.target,
                *(form for form in plurals if not is_noun and form[-1] == own[-1]),
            ]
        forms = dict.fromkeys(listed, 0.0)
        best, is_sure = yield from _best_form(model, masked, before[:start], forms, after)
        if best != term.target:
            others = (form for form in (term.target, *plurals) if not form.startswith(best))
            chosen[term] = term._replace(target=best, wrong_forms=(*others,), is_guess=not is_sure)
        elif is_noun and not grammar.has_cases:
            chosen[term] = term._replace(
                wrong_forms=tuple(form for form in plurals if form != best)
            )
    return replace(source, terms=[chosen[term] for term in source.terms])


def is_verb(model: Model, source: Source, term: Term, before: str) -> bool:
    """`before` is the translation up to the term's place. Some nouns end as verbs do, and some
    pronouns look like articles."""
    grammar = grammar_of(model.target)
    if not verb_of(term.target, grammar):
        return False
    start, articles = grammar.determiner(before)
    follows_subject = set(before[:start].lower().split()[-1:]) & set(grammar.subjects.split())
    is_participle = is_conjugated(model, source, term) and not term.is_plural
    return not articles or bool(follows_subject) or is_participle


def is_conjugated(model: Model, source: Source, term: Term) -> bool:
    """Whether the source has a verb in a form that no infinitive translates."""
    gerund = grammar_of(model.source).gerund
    first = source.text[term.start : term.end].split()[0]
    return term.is_inflected and not (gerund and first.endswith(gerund))


def _verb_forms(term: str, own: str, grammar: Grammar, is_finite: bool) -> dict[str, float]:
    """The forms that end most like the model's own word, each with a bonus for that. A verb of
    several parts would need a new order of words, and so keeps its base form."""
    from rapidfuzz.distance import Postfix

    verb = verb_of(term, grammar)
    forms = {verb, *conjugated(verb, grammar)} - ({verb} if is_finite else set())
    for prefix in filter(own.startswith, grammar.verb_prefixes.split()):
        forms |= {prefix + form for form in forms}
    if particle_of(verb, grammar) or not term.startswith(verb) or not forms:
        return {term: 0.0}
    shared = {
        form: min(3, Postfix.similarity(form, own))
        for form in sorted(forms, key=lambda f: (len(f), f))
    }
    likest = sorted(shared, key=shared.__getitem__, reverse=True)[:_MOST_FORMS]
    likest += [] if is_finite else [verb]
    return {form + term[len(verb) :]: _SAME_LETTER * shared[form] for form in likest}


def _best_form(
    model: Model, masked: str, before: str, forms: dict[str, float], after: str
) -> Job[tuple[str, bool]]:
    """`forms` have a bonus each. Also tells whether the model is sure of its choice."""
    if len(forms) == 1:
        return next(iter(forms)), True
    scores = dict(forms)
    for form in forms:
        written = form if before.strip() else with_capital(form, grammar_of(model.target))
        ids = model.target_ids(before + written + after)
        likelihood = yield from forced_log_prob(model, model.source_ids(masked), ids, False)
        # A vocabulary knows many words that a model would never write here.
        scores[form] += likelihood + model.tokenizer.target.commonness(form) / 4
    best, *others = sorted(forms, key=scores.__getitem__, reverse=True)
    # A form that only adds a case ending to the best is no rival.
    rivals = [scores[form] for form in others if form[:-1] != best and form != best[:-1]]
    return best, not rivals or scores[best] - rivals[0] >= _SURE


def starts_with_term(
    model: Model, source: Source, masked: str, output: str, settled: int
) -> Job[tuple[list[str], bool]]:
    """`output` up to the model's own word for a missing term, and then the term.

    A second start also has the next word, which keeps a model from adding letters to the term.
    The first `settled` characters of `output` stay. It also tells whether the model's word was a
    compound that went on after the term.
    """
    if not (places := (yield from own_words(model, source, masked, output, settled))):
        return [], False
    place, term = min(places, key=lambda found: found[0])
    compound = Compound()
    if not term.is_verb:
        in_source = _in_masked(source, masked)[source.terms.index(term)]
        compound = yield from compound_at(model, masked, in_source, output, place)
    word = compound.with_term(term.target, model.target)
    if any(map(str.isalnum, output[: place.start])):
        start = yield from _with_article(model, source, output, place, word)
    else:
        start = output[: place.start] + with_capital(word, grammar_of(model.target))
    return [start, start + _next_word(output, place)], compound.goes_on


def _in_masked(source: Source, masked: str) -> list[Span]:
    """The place of each term in the sentence that has its stand-ins."""
    found, end = [], 0
    for term in source.terms:
        written = source.text[term.start : term.end]
        start = masked.find(written, end)
        found.append(Span(start, end := start + len(written)))
    return found


def _next_word(output: str, place: Span) -> str:
    return " ".join(output[place.end :].split(" ")[:2])


def agreeing_start(model: Model, source: Source, output: str) -> Job[str | None]:
    """`output` up to a term whose article is wrongly elided or not, with a right article."""
    for term in source.terms if grammar_of(model.target).before_vowel else ():
        if place := misfit(term.target, output, model.target):
            return (yield from _with_article(model, source, output, place, term.target))
    return None


def _with_article(model: Model, source: Source, output: str, place: Span, term: str) -> Job[str]:
    """`output` up to the place, and the term. A determiner before it takes the form that fits."""
    grammar, before = grammar_of(model.target), output[: place.start]
    start, forms = grammar.determiner(before)
    scores = {}
    for form in (form for form in forms if grammar.goes_before(form, term)):
        written = grammar.capitalised(form) if before[start].isupper() else form
        is_own = written == before[start:].strip().replace("’", "'")
        space = "" if form.endswith("'") else " "
        scores[before[:start] + written + space + term] = _OWN if is_own else 0.0
    # Scoring the next word too shows the term's own number, so a singular cannot follow "les".
    after = _next_word(output, place)
    return (yield from _likeliest(model, source, scores, after)) if scores else before + term


def _likeliest(model: Model, source: Source, scores: dict[str, float], after: str) -> Job[str]:
    """The likeliest start. Each is scored on the plain source, and on one with the term in it."""
    sources = [model.source_ids(source.mask(model, strict).text) for strict in (False, True)]
    for start in scores:
        ids = model.target_ids(start + after)[:-1]
        for shown in sources:
            scores[start] += yield from forced_log_prob(model, shown, ids, False)
    return max(scores, key=scores.__getitem__)


def own_words(
    model: Model, source: Source, masked: str, output: str, settled: int
) -> Job[list[tuple[Span, Term]]]:
    """For each term that `output` lacks, the words after `settled` that are aligned with it."""
    sources, targets = words(masked), words(output)
    if not (free := [j for j, word in enumerate(targets) if word.start >= settled]):
        return []
    [shares] = yield from align(model, [WordPair(masked, sources, output, targets)])
    language, places = model.target, []
    # A verb's pronoun and particle attend to it as much as its own translation does.
    listed = f"{grammar_of(language).subjects} {grammar_of(language).particles}".split()
    small = {j for j in free if output[slice(*targets[j])].lower() in listed}
    for term, (start, end) in zip(source.terms, _in_masked(source, masked), strict=True):
        due = sum(other.target == term.target for other in source.terms)
        if wrong := in_wrong_number(term, output, model) or misfit(term.target, output, language):
            if wrong.start >= settled:
                places.append((wrong, term))
            continue
        if occurrences(term.target, output, language) >= due:
            continue
        columns = [i for i, word in enumerate(sources) if word.start < end and start < word.end]
        drawn = shares[:, columns].sum(1)
        best = first = last = max(free, key=lambda j: (j not in small, drawn[j]))
        while len(columns) > 1 and first > free[0] and drawn[first - 1] > 0.5:
            first -= 1
        while len(columns) > 1 and last < free[-1] and drawn[last + 1] > 0.5:
            last += 1
        if not occurrences(term.target, output[slice(*targets[best])], language):
            places.append((Span(targets[first].start, targets[last].end), term))
    return places
