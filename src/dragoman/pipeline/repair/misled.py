"""Translates again where a memory's near matches have led the model astray."""

from dragoman.pipeline.generate.adapt import Guided
from dragoman.pipeline.generate.examples import prose_words
from dragoman.pipeline.generate.search import History
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.prepare.protect import Masked
from dragoman.pipeline.verify.attempt import Attempt, Attempts


def unless_misled(
    attempts: Attempts, masked: Masked, history: History, guided: Guided, first: Attempt
) -> Job[Attempt]:
    """The guided attempt if it is sound, or else one with a safer guide, or one with no guide."""
    text, adapter, examples = attempts.source.text, guided.adapter, guided.examples
    if first.faults:
        return (yield from attempts.make(masked, history=history))
    missing = adapter.missing(text, first.versions[0].text, examples)
    copied = adapter.copied(text, first.versions[0].text, examples)
    if not missing and not copied:
        return first
    # It may have followed a match too far, so the matches that could mislead are left out.
    lacked = missing or {*prose_words(text)}
    safe = [each for each in examples if not each.is_near or lacked <= each.words]
    guide = adapter.guide(text, masked, [each for each in safe if each not in copied])
    again = yield from attempts.make(masked, history=history, guide=guide)
    if again.faults:
        return (yield from attempts.make(masked, history=history)) if copied else first
    left = adapter.missing(text, again.versions[0].text, examples)
    return again if copied or (missing - left and len(left) <= len(missing)) else first
