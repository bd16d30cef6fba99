"""Tells what is wrong with a translation: by the rules on its text, and by the model's tokens."""

import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum

from dragoman.checks.findings import Finding
from dragoman.checks.language import language_for
from dragoman.checks.phrases import fold
from dragoman.pipeline.model import Model
from dragoman.pipeline.prepare.protect import Masked, Source
from dragoman.text.glossary import Term, occurrences
from dragoman.text.grammar import grammar_of
from dragoman.text.inflection import misfit
from dragoman.text.sentences import Span

_SHORTEST_CHECKED = 12  # Tokens. The ratio of a shorter sentence's lengths says little.
_LONGEST_ENDING = 2  # Letters. Any more beside a term may be another word.
_WORD = re.compile(r"[^\W\d_]{3,}")
_INNER_STOP = re.compile(r"[^\W\d_]{2}[.!?]\s+(?=\w)[^a-z\d]")
_POSITIONAL = re.compile(r"%[^($<{%]*[A-Za-z@]|\{(?:[:!][^{}]*)?\}")


class Fault(Enum):
    EMPTY = "the translation was empty"
    RUNAWAY = "the translation repeated itself or ran on"
    INVENTED = "the translation seemed to be invented, since it hardly depended on the source"
    DROPPED = "the translation left part of the sentence out"
    SPAN = "the translation lost a protected span"
    NUMBER = "the translation lost or changed a number"
    UNKNOWN = "the translation had a character that the model cannot write"
    TERM = "the translation lacks a glossary term, or has it twice"
    COPIED = "the model copied the sentence instead of translating it"
    UNSURE = "the model invented text at first, and is unsure of this second try"
    RULE = "the translation breaks a rule"


TOLERABLE = frozenset({Fault.TERM, Fault.COPIED, Fault.UNSURE, Fault.RULE})
"""With no other fault, a translation with a warning is still better than the source."""
_OF_KIND = {
    "empty": Fault.EMPTY,
    "repetition": Fault.RUNAWAY,
    "number": Fault.NUMBER,
    "untranslated": Fault.COPIED,
}


def rule_faults(findings: Sequence[Finding]) -> set[Fault]:
    return {_OF_KIND.get(each.kind, Fault.RULE) for each in findings}


def faults(
    source: Source, masked: Masked, output: str, tokens: tuple[int, int], model: Model
) -> set[Fault]:
    """`output` still has its stand-ins. `tokens` are the lengths of `masked.text` and `output`."""
    (read, written), tuning = tokens, model.tuning
    if not any(map(str.isalnum, output)):
        return {Fault.EMPTY}
    found = set()
    too_long = len(output) > tuning.most_ratio * len(masked.text) + 20 and written > 1.5 * read
    if too_long or written > tuning.most_ratio * read + 10:
        found.add(Fault.RUNAWAY)
    if read >= _SHORTEST_CHECKED and written < tuning.least_ratio_of_sentences * read:
        lost_a_stop = _INNER_STOP.search(masked.text) and not re.search(
            r"[.!?:;。！？]\W*\w", output
        )
        if lost_a_stop or written < tuning.least_ratio * read:
            found.add(Fault.DROPPED)

    restored = masked.restore(output)
    # The rules let a short copy pass, since a person may have meant it. A model seldom has.
    if restored == source.text and len(given := _WORD.findall(source.prose())) > 1:
        found |= {Fault.COPIED for word in given if word.islower()}
    if masked.hidden and not _stand_ins_hold(masked, output):
        found.add(Fault.SPAN)
    checked = [source.text[a:b] for a, b, kind in source.spans if kind == "checked"]
    if checked and any(restored.count(span) < count for span, count in Counter(checked).items()):
        found.add(Fault.SPAN)
    if source.terms and not _terms_hold(source, masked, restored, model):
        found.add(Fault.TERM)
    return found


def _terms_hold(source: Source, masked: Masked, translation: str, model: Model) -> bool:
    language = model.target
    due = Counter(term.target for term in source.terms)
    for term, count in due.items():
        # It may also be part of another term.
        most = sum(n * occurrences(term, other, language) for other, n in due.items())
        times = occurrences(term, translation, language)
        if times < count or (times > most and term in masked.text):
            return False
    if any(misfit(term.target, translation, language) for term in source.terms):
        return False
    # Where the source has a term in both numbers, the translation may too.
    numbers = {(term.entry, term.is_plural) for term in source.terms}
    return not any(
        (term.entry, not term.is_plural) not in numbers
        and in_wrong_number(term, translation, model)
        for term in source.terms
    )


def in_wrong_number(term: Term, translation: str, model: Model) -> Span | None:
    forms = term.wrong_forms
    if forms is None:
        plurals = grammar_of(model.target).plural_forms(term.target) if term.is_plural else []
        forms = (term.target,) if plurals and term.target not in plurals else ()
    pattern = rf"(?<![\w-])(?:{'|'.join(map(re.escape, forms))})(?![\w-])"
    found = re.search(pattern, translation) if forms else None
    return Span(*found.span()) if found else None


def left_untranslated(source: Source, output: str, earlier: str = "") -> bool:
    """Whether a retry copies words of the source that the `earlier` try had translated."""
    terms = " ".join(term.target for term in source.terms)
    # A word with a capital may be a name, unless it is the first.
    given = {w.lower() for i, w in enumerate(_WORD.findall(source.prose())) if not i or w.islower()}
    copied, fine = (set(_WORD.findall(text.lower())) for text in (output, f"{earlier} {terms}"))
    # The end of a compound is no copy where the earlier try had it too, as in "Dateiname".
    ends = re.findall(rf"-({_WORD.pattern})", output.lower())
    fine |= {end for end in ends if any(word.endswith(end) for word in fine)}
    left = len(given & copied - fine)
    return left >= max(1, min(3, 0.4 * len(given)))


def is_only_its_term(source: Source, output: str, model: Model) -> bool:
    """Whether a retry has written the source's term, and nothing for its other words."""
    if len(source.terms) != 1:
        return False
    [term] = source.terms
    others = _WORD.findall(fold(f"{source.text[: term.start]} {source.text[term.end :]}"))
    if language_for(model.source).function_words.issuperset(others):
        return False
    letters = sum(map(str.isalnum, output)) - sum(map(str.isalnum, term.target))
    return letters <= _LONGEST_ENDING and occurrences(term.target, output, model.target) > 0


def _stand_ins_hold(masked: Masked, output: str) -> bool:
    """Whether each stand-in is there once, and those for placeholders like %s are in order."""
    found = [place[0] for place in masked.places(output)]
    if sorted(found) != sorted(masked.hidden):
        return False
    positional = [name for name, text in masked.hidden.items() if _POSITIONAL.fullmatch(text)]
    return [name for name in found if name in positional] == positional
