"""Finds a glossary's term that a translation does not use."""

from collections.abc import Iterator

from dragoman.checks.findings import Finding
from dragoman.checks.passage import shortened
from dragoman.text.composing import Composed, composed
from dragoman.text.glossary import Glossary, Term
from dragoman.text.inflection import misfit, places
from dragoman.text.protected import icu_branches, protected_spans
from dragoman.text.sentences import Span


def due_terms(source: str, glossary: Glossary) -> list[Term]:
    """A term that the source repeats is needed only once, since a pronoun may stand for it."""
    hidden = [
        range(start, end)
        for start, end, _ in protected_spans(source)
        if not icu_branches(source[start:end])
    ]
    terms = {
        term.entry: term
        for term in glossary.find(source)
        if term.keep or not any(term.start in span for span in hidden)
    }
    return list(terms.values())


def check(source: str, target: str, glossary: Glossary) -> Iterator[Finding]:
    if not (terms := due_terms(source, glossary)):
        return
    translation, language = Composed(target), glossary.target
    for term in terms:
        entry, due, span = shortened(term.entry), shortened(term.target), Span(*term[:2])
        if not _has(term, translation.text, language):
            message = f'the glossary has "{due}" for "{entry}", which the translation lacks'
            if term.keep:
                message = f'the glossary keeps "{entry}" as it is, and the translation lacks it'
            yield Finding("term", message, span, None, term.target)
        elif not term.keep and (place := misfit(term.target, translation.text, language)):
            message = f'the term "{due}" does not fit the grammar of its sentence'
            yield Finding("term", message, span, translation.original_span(place))


def _has(term: Term, text: str, language: str | None) -> bool:
    """A name that is kept must keep its capital too."""
    due = composed(term.target)
    found = places(due, text, language)
    return any(not (term.keep and due[0].isupper() and text[start].islower()) for start, _ in found)
