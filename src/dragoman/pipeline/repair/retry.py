"""Tries a sentence again, in the ways that its faults call for."""

import re
from collections.abc import Iterator
from dataclasses import replace

from dragoman.options import MAX_LENGTH
from dragoman.pipeline.generate.word_alignment import words
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.prepare.protect import Masked
from dragoman.pipeline.repair.fit import doubts
from dragoman.pipeline.repair.terms import agreeing_start, inflected, starts_with_term
from dragoman.pipeline.verify.attempt import Attempt, Attempts
from dragoman.pipeline.verify.faults import Fault
from dragoman.search.constraints import Banned, Constraint, Prefix, Required, both
from dragoman.text.glossary import occurrences

_WIDE_BEAM = 12
_FORCED_RATIO = 1.5
_DERAILED = {Fault.INVENTED, Fault.RUNAWAY, Fault.COPIED}


def retry(attempts: Attempts, plain: Masked, first: Attempt) -> Job[Attempt]:
    """Tries until one attempt has no fault, and returns the best. `first` was made on `plain`."""
    attempts, made, can = replace(attempts, first=first), [first], attempts.model.can
    ways = {
        _repunctuated: True,
        _strict: can.takes_constraints,
        _with_terms_placed: can.takes_constraints and can.aligns and can.scores,
        _with_phrases_forced: can.takes_constraints,
        _reranked: can.takes_constraints and can.scores,
    }
    forced: list[Attempt] = []
    for way in filter(ways.__getitem__, ways):
        lacks_term = Fault.TERM in first.faults and first.is_usable
        if way is _strict and lacks_term and ways[_with_terms_placed]:
            source = yield from inflected(attempts.model, attempts.source, plain.text, first.output)
            attempts = replace(attempts, source=source)
            # Given a verb in the source, a model copies it to the source's place in the sentence.
            if any(term.is_verb for term in source.terms):
                made += yield from _with_terms_placed(attempts, plain, made)
                if not made[-1].faults:
                    break
        new = yield from way(attempts, plain, made)
        made += new
        forced += new if way is _with_phrases_forced else []
        if not made[-1].faults:
            break
    best = min(made, key=lambda each: each.badness)
    if Fault.TERM in first.faults - best.faults and first.is_usable and ways[_with_terms_placed]:
        model, source = attempts.model, attempts.source
        said = yield from doubts(
            model, source, plain.text, first.output, best.output, best in forced
        )
        best.versions[0] = replace(best.versions[0], warnings=(*best.versions[0].warnings, *said))
    return best


def _repunctuated(attempts: Attempts, plain: Masked, made: list[Attempt]) -> Job[list[Attempt]]:
    """A sentence's punctuation alone can derail a model, so this tries other punctuation."""
    new: list[Attempt] = []
    for text, ending in _punctuations(plain.text) if made[0].faults & _DERAILED else ():
        new.append((yield from attempts.make(replace(plain, text=text, ending=ending))))
        if not new[-1].faults:
            break
    return new


def _punctuations(text: str) -> Iterator[tuple[str, str]]:
    """The text with no stop, as an item, a quotation and a label, each with the source's ending."""
    bare = text.rstrip(".!?。！？")
    ending = text[len(bare) :]
    if not bare[:1].isalnum() or not bare[-1].isalnum():
        return
    is_statement = "?" not in ending and "？" not in ending
    yield from [(bare, ending)] if ending and is_statement else []
    yield f"- {text}", ending
    yield f'"{text}"', ending
    yield from [(f"{bare}:", ending)] if is_statement else []


def _strict(attempts: Attempts, plain: Masked, made: list[Attempt]) -> Job[list[Attempt]]:
    """Tries with other stand-ins, the terms written into the source, and no pruning."""
    strict = attempts.source.mask(attempts.model, strict=True)
    if strict == plain and made[0].faults == {Fault.INVENTED}:
        return []  # `_reranked` makes the same search, with a wider beam.
    new = yield from _unpruned(attempts, strict, made[0].faults)
    if (
        new.is_usable
        and attempts.model.can.scores
        and (start := (yield from agreeing_start(attempts.model, attempts.source, new.output)))
    ):
        return [(yield from attempts.make(strict, constraint=_prefix(attempts, start)))]
    return [new]


def _with_terms_placed(
    attempts: Attempts, plain: Masked, made: list[Attempt]
) -> Job[list[Attempt]]:
    """Forces one missing term after another, in place of the model's own word for it."""
    model, source = attempts.model, attempts.source
    placed, settled = made[:1], 0
    while placed[-1].faults == {Fault.TERM} and len(placed) <= len(source.terms):
        before = placed[-1].output
        starts, goes_on = yield from starts_with_term(model, source, plain.text, before, settled)
        if not starts:
            break
        for start in starts:
            attempt = yield from attempts.make(plain, constraint=_prefix(attempts, start))
            has_ended = not attempt.output[len(starts[0]) :][:1].isalpha()
            if not attempt.faults or has_ended:
                break
        if goes_on and has_ended and len(words(attempt.output)) <= len(words(before)):
            # The rest of the compound is lost. After a hyphen, the model has to write it.
            attempt = yield from attempts.make(plain, constraint=_prefix(attempts, f"{starts[0]}-"))
        placed.append(attempt)
        settled = len(starts[0])
    return placed[1:]


def _with_phrases_forced(
    attempts: Attempts, plain: Masked, made: list[Attempt]
) -> Job[list[Attempt]]:
    """Forces the stand-ins, and the numbers and terms that the last try lost."""
    if not made[-1].faults & {Fault.SPAN, Fault.NUMBER, Fault.TERM}:
        return []
    model, last = attempts.model, made[-1].versions[0].text
    strict, target = attempts.source.mask(model, strict=True), model.tokenizer.target
    terms = [t.target for t in attempts.source.terms if t.target not in strict.hidden.values()]
    phrases = [
        *strict.hidden,
        *(each.expected for each in made[-1].findings if each.kind == "number" and each.expected),
        *(term for term in terms if term in last or not occurrences(term, last, model.target)),
    ]
    ids = tuple(tuple(target.encode(phrase)) for phrase in phrases)
    if not ids or not all(ids):
        return []
    required = Required(ids, target.end_id, model.tuning.phrase_bonus)
    # A model that will not write a phrase may not end either, and runs on up to the limit.
    longest = max(len(model.source_ids(strict.text)), len(target.encode(last)))
    limit = _FORCED_RATIO * longest + sum(map(len, ids))
    return [(yield from _unpruned(attempts, strict, made[0].faults, required, round(limit)))]


def _reranked(attempts: Attempts, plain: Masked, made: list[Attempt]) -> Job[list[Attempt]]:
    """A wide beam may hold a faithful translation below the invented ones."""
    if all(Fault.INVENTED not in each.faults for each in made):
        return []
    usual = attempts.settings.search
    wide = replace(usual, beam=max(usual.beam, _WIDE_BEAM), gap=None, no_repeat_ngram=3)
    return [(yield from attempts.make(plain, wide))]


def _unpruned(
    attempts: Attempts,
    masked: Masked,
    faults: set[Fault],
    constraint: Constraint | None = None,
    limit: int | None = None,
) -> Job[Attempt]:
    """`limit` is a length limit for this try, unless the caller has set one."""
    options, target = replace(attempts.settings.search, gap=None), attempts.model.tokenizer.target
    if limit and not options.max_length:
        options = replace(options, length_ratio=0, length_margin=min(limit, MAX_LENGTH))
    if Fault.RUNAWAY in faults:
        options = replace(options, no_repeat_ngram=3)
    banned = [target.unknown_id] if Fault.UNKNOWN in faults else []
    if Fault.COPIED in faults:  # Once a model has begun to translate, it goes on.
        words = re.findall(r"\b[^\W\d_]{2,}\b", masked.text)
        plain = [word for i, word in enumerate(words) if not i or (word.islower() and word[2:])]
        banned += [i for word in plain[:2] for i in target.encode(word)[-1:]]
    constraint = both(constraint, Banned(tuple(banned)) if banned else None)
    return (yield from attempts.make(masked, options, constraint=constraint))


def _prefix(attempts: Attempts, start: str) -> Prefix:
    return Prefix(tuple(attempts.model.target_ids(start)[:-1]))
