"""Gives the verdict on pairs of texts: by the rules and a glossary, and by the encoder."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from dragoman.checks.facts import terms
from dragoman.checks.findings import Finding
from dragoman.checks.risk.limits import in_software
from dragoman.checks.risk.opinion import MEANING
from dragoman.checks.risk.weights import raised
from dragoman.checks.rules import rules_for
from dragoman.documents.core.message_syntax import WOULD_NOT_LOAD
from dragoman.pipeline.records import Finished, Sentence, summed_up
from dragoman.pipeline.second_opinion import SecondOpinion
from dragoman.progress import with_progress
from dragoman.text.glossary import Glossary
from dragoman.text.sentences import Span
from dragoman.workflows.review.checked import Checked, reason
from dragoman.workflows.review.units import ToCheck

Languages = tuple[str, str]
Encode = Callable[[Iterable[Finished], Languages], Iterable[Finished]]
"""Gives the second opinion on each text, in order."""


def warnings(unit: ToCheck, glossary: Glossary | None) -> list[str]:
    """The certain faults. Finding them needs no model."""
    found = _beside_opinion(unit, glossary)
    if _is_for_opinion(unit):
        found += rules_for(*unit.languages).check(*unit.texts)
    return [finding.message for finding in found]


def _is_for_opinion(unit: ToCheck) -> bool:
    return not (unit.is_dismissed or unit.is_free)


def _beside_opinion(unit: ToCheck, glossary: Glossary | None) -> list[Finding]:
    """The findings that the second opinion does not give."""
    own = unit.compared
    found = [Finding("placeholder", message) for message in (own.faults if own else ())]
    if unit.is_dismissed:
        # A translation's fault cannot be dismissed, but a reviewer cannot mend the others.
        return [each for each in found if each.message.startswith(WOULD_NOT_LOAD)]
    found += [Finding("placeholder", message) for message in (own.findings if own else ())]
    found += terms.check(*unit.texts, glossary) if glossary else []
    if unit.is_free:
        found += rules_for(*unit.languages).losses(*unit.texts)
    return found


def judged(
    units: Sequence[ToCheck], glossaries: Mapping[Languages, Glossary | None], encode: Encode | None
) -> list[Checked]:
    """In the units' order. With no `encode`, only the rules judge."""
    by_languages: dict[Languages, list[ToCheck]] = {}
    for unit in units:
        by_languages.setdefault(unit.languages, []).append(unit)
    done = {}
    for pair, some in by_languages.items():
        verdicts = _verdicts(some, pair, glossaries.get(pair), encode)
        shown = with_progress(verdicts, "checking", len(some), "segments")
        done[pair] = iter([_placed(*each) for each in zip(some, shown, strict=True)])
    return [next(done[unit.languages]) for unit in units]


def _verdicts(
    units: Sequence[ToCheck], pair: Languages, glossary: Glossary | None, encode: Encode | None
) -> Iterator[Sentence]:
    sentences = [_sentence(unit, glossary) for unit in units]
    asked = [each for each in sentences if each.risk is None]
    if encode:
        texts = (Finished(summed_up(each.text, [each])) for each in asked)
        opinions = (done.translation.sentences[0] for done in encode(texts, pair))
    else:
        rules = SecondOpinion(None, *pair)
        opinions = (rules.judged(each, []) for each in asked)
    for sentence in sentences:
        yield next(opinions) if sentence.risk is None else sentence


def _sentence(unit: ToCheck, glossary: Glossary | None) -> Sentence:
    """A unit is judged whole, since a translator may join and split its sentences.

    It has no risk yet if the second opinion is to be asked.
    """
    found = tuple(dict.fromkeys(finding.message for finding in _beside_opinion(unit, glossary)))
    if _is_for_opinion(unit):
        return Sentence(*unit.texts, warnings=found)
    skipped = ("dismissed",) if unit.is_dismissed else ("wording", MEANING)
    return Sentence(*unit.texts, warnings=found, risk=raised(0) if found else 0.0, skipped=skipped)


def _placed(unit: ToCheck, verdict: Sentence) -> Checked:
    if unit.is_software and verdict.risk and not verdict.warnings:
        verdict = replace(verdict, risk=in_software(verdict.risk, verdict.source))
    return Checked(
        source=unit.source,
        text=unit.text,
        warnings=verdict.warnings,
        risk=verdict.risk,
        review=verdict.review,
        reason=reason(summed_up(verdict.text, [verdict])),
        source_spans=_moved(verdict.source_spans, verdict.source, unit.source),
        text_spans=_moved(verdict.text_spans, verdict.text, unit.text),
        file=unit.file,
        place=unit.place,
        key=unit.key,
        source_language=unit.languages[0],
        target_language=unit.languages[1],
        state=unit.state,
        unasked=verdict.skipped,
    )


def _moved(spans: tuple[Span, ...], compared: str, shown: str) -> tuple[Span, ...]:
    """The spans of the text that was compared, as places in the one that is shown."""
    if not spans or compared == shown:
        return spans
    from rapidfuzz.distance import Levenshtein

    blocks = Levenshtein.opcodes(compared, shown).as_matching_blocks()
    places = {block.a + n: block.b + n for block in blocks for n in range(block.size)}
    kept = ([places[at] for at in range(*span) if at in places] for span in spans)
    return tuple(Span(own[0], own[-1] + 1) for own in kept if own)
