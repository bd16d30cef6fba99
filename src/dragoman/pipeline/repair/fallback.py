"""What is left when retries fail: the sentence's halves, a warning, or the source as it is."""

from dataclasses import replace

from dragoman.pipeline.records import Sentence
from dragoman.pipeline.verify.attempt import Attempt
from dragoman.pipeline.verify.faults import Fault, rule_faults
from dragoman.text import sentences
from dragoman.text.protected import shadow
from dragoman.text.sentences import Span

_LONG, _SHORT = 200, 60  # Characters.


def halves(text: str) -> tuple[str, str, str] | None:
    """Two halves and the space between them. None if the cut would be inside a word or a span."""
    spans = list(sentences.halves(shadow(text), Span(0, len(text)))) if " " in text else []
    if len(spans) != 2 or not (space := text[spans[0].end : spans[1].start]).isspace():
        return None
    return text[: spans[0].end], space, text[spans[1].start :]


def halves_before_retries(text: str, first: Attempt) -> bool:
    """Retries of a long sentence are slow, and seldom bring back a clause."""
    return len(text) > _LONG and any(each.kind == "omission" for each in first.findings)


def is_worth_retries(text: str, first: Attempt) -> bool:
    """Retries seldom bring back a long sentence's lost bracket or quotation mark."""
    only_pairing = {each.kind for each in first.findings} == {"pairing"}
    return not (len(text) > _LONG and only_pairing and first.faults == {Fault.RULE})


def halves_after_retries(text: str, first: Attempt, best: Attempt) -> bool:
    # Where the whole sentence derails the model, its halves may also get a term right.
    omits = any(each.kind == "omission" for each in best.findings)
    derailed = not best.is_usable or (Fault.TERM in best.faults and not first.is_usable)
    # Half of a short sentence only invites more invention.
    return (derailed or omits) and (Fault.INVENTED not in first.faults or len(text) > _SHORT)


def with_warnings(text: str, first: Attempt, best: Attempt) -> list[Sentence]:
    """The best attempt's versions with warnings, or the source if that attempt is unusable."""
    if best.is_usable:
        said = (*_warnings(best), *best.versions[0].warnings)
        return [replace(best.versions[0], warnings=said), *best.versions[1:]]
    cause = next(fault for fault in Fault if fault in first.faults)
    warning = f"{cause.value}, so the source is kept"
    return [Sentence(text, text, "source", best.versions[0].score, (warning,))]


def _warnings(attempt: Attempt) -> list[str]:
    """The rules' own messages say more than the faults that they stand for."""
    unexplained = attempt.faults - rule_faults(attempt.findings)
    return [
        *(fault.value for fault in Fault if fault in unexplained),
        *(each.message for each in attempt.findings),
    ]
