"""A text that is one glossary term needs no model."""

from dragoman.pipeline.records import Sentence
from dragoman.text.glossary import Glossary, Term
from dragoman.text.grammar import Grammar, grammar_of
from dragoman.text.inflection import is_name, parts_of, with_capital

_LONGEST = 300  # Characters.
_AROUND = ' \t\r\n.:…!?*()[]"“”'


def whole_term(text: str, glossary: Glossary | None, number: int | None) -> Sentence | None:
    """The term with the source's capitals and punctuation. `number` is that of a plural form."""
    if not glossary or len(text) > _LONGEST or number not in (None, 1):
        return None
    if not (term := next(glossary.find(text), None)) or term.is_inflected:
        return None
    before, after = text[: term.start], text[term.end :]
    if (before + after).strip(_AROUND):
        return None
    target = _in_source_case(term, text, grammar_of(glossary.target))
    if after and target.endswith(after[0]):  # An abbreviation's stop also ends the sentence.
        after = after[1:] if after[1:2] != after[0] else after
    return Sentence(text, before + target + after, "source" if term.keep else "glossary")


def _in_source_case(term: Term, source: str, grammar: Grammar) -> str:
    written = source[term.start : term.end]
    if written.isupper() and len(written) > 1 and not term.entry.isupper():
        return "".join(p if is_name(p) else grammar.upper(p) for p in parts_of(term.target))
    return with_capital(term.target, grammar) if written[0].isupper() else term.target
