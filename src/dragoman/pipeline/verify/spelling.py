"""Gives each term in a model's output the letter case that the glossary and the source ask for."""

import re

from dragoman.pipeline.prepare.protect import Source
from dragoman.text.glossary import Term
from dragoman.text.grammar import grammar_of
from dragoman.text.inflection import LETTER, is_name, places, with_capital
from dragoman.text.sentences import replaced


def with_terms_respelt(output: str, source: Source, language: str | None) -> str:
    for term in source.terms:
        if is_name(term.target) and not places(term.target, output, language):
            output = _with_name(term.target, output)
        elif not grammar_of(language).capital_nouns:
            output = _with_initial(term, source.text[term.start], output, language)
        if term.target.endswith(".") and output.endswith(f"{term.target}."):
            output = output[:-1]  # An abbreviation's stop also ends the sentence.
        if source.text[:1].isupper() and output[:1].islower():
            output = _with_first_capital(term, output, language)
    return output


def _with_first_capital(term: Term, output: str, language: str | None) -> str:
    starts = any(start == 0 for start, _ in places(term.target, output, language))
    if starts or output.startswith(term.target):
        return with_capital(output, grammar_of(language))
    return output


def _with_name(name: str, output: str) -> str:
    """Only one match is mended, since a name such as SI may also be a common word."""
    found = list(re.finditer(rf"(?<!{LETTER}){re.escape(name)}(?!{LETTER})", output, re.IGNORECASE))
    if len(found) != 1 or (len(name) < 4 and found[0][0].islower()):
        return output
    return replaced(output, [(*found[0].span(), name)])


def _with_initial(term: Term, given: str, output: str, language: str | None) -> str:
    """`given` is the term's first letter in the source. A glossary that has a capital on both
    sides may have one on every entry, so then the model's choice stays."""
    if is_name(term.target.split()[0]) or term.entry[0].isupper():
        return output
    own, edits = term.target[0], []
    for start, _ in places(term.target, output, language):
        is_inside = re.search(r"(?:[^\W\d],? |\w['’])\Z", output[max(0, start - 3) : start])
        is_free = given.isupper() and own.islower()
        if is_inside and not is_free and output[start].lower() == own.lower():
            edits.append((start, start + 1, own))
    return replaced(output, edits)
