"""Finds a glossary's term that a translation does not use."""

from collections.abc import Iterator

from dragoman.checks.findings import Finding
from dragoman.checks.passage import shortened
from dragoman.text.glossary import Glossary, Term, occurrences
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
    for term in due_terms(source, glossary):
        if not occurrences(term.target, target):
            entry, due = shortened(term.entry), shortened(term.target)
            message = f'the glossary has "{due}" for "{entry}", which the translation lacks'
            if term.keep:
                message = f'the glossary keeps "{entry}" as it is, and the translation lacks it'
            yield Finding("term", message, Span(term.start, term.end), None, term.target)
