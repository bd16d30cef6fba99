"""Finds a translation that fits a limit of length, among those that the model finds as good.

A model's short hypotheses are often short because they leave something out. So each has to pass the
guard, be about as likely as the best, and still account for the source's words.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from dragoman.pipeline.generate.word_alignment import WordPair, align, words
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.model import Model
from dragoman.pipeline.records import Sentence
from dragoman.pipeline.settings import Settings
from dragoman.text.address import address_of
from dragoman.text.length import shown_length
from dragoman.text.marked import MARKUP

_BEAM = 12
_MOST_LOSS = 1.5  # The most log-probability to give up. Beyond it, grammar and sense soon suffer.
_ATTENDED = 0.5  # A source word counts as translated if a word gives it this share of attention.
_LEFT = 0.4  # The word counts as lost if no more than this share of that attention is left.
_SHORTEST_WORD = 3  # Bytes, so one Han character will do. Shorter ones are mostly grammar.


class Option(NamedTuple):
    sentence: Sentence
    saving: int
    """How many characters shorter it is."""
    loss: float
    """How much less likely it is than the best version, as a difference of log-probabilities."""


def widened(settings: Settings) -> Settings:
    """The settings with which a sentence is translated again, to have versions to choose from."""
    # With this penalty a score is the mean log-probability of the tokens, whatever the model.
    search = replace(
        settings.search,
        beam=max(settings.search.beam, _BEAM),
        gap=None,
        length_penalty=1.0,
        penalty_form="power",
    )
    return replace(settings, search=search, alternatives=search.beam - 1)


def may_shorten(sentence: Sentence) -> bool:
    """Other versions of a doubtful sentence are as doubtful, and might only hide the warning."""
    return sentence.origin in ("model", "adapted") and not sentence.warnings


def choices(model: Model, sentence: Sentence, versions: Sequence[Sentence]) -> Job[list[Option]]:
    """The sentence as it is, and those of its versions that are shorter and as good."""
    shorter = yield from _faithful(model, sentence, _shorter(model, sentence, versions))
    return [Option(sentence, 0, 0.0), *shorter]


def cheapest(options: Sequence[Sequence[Option]], excess: int) -> list[Option] | None:
    """Picks one option per sentence, to save `excess` characters at the least loss (knapsack)."""
    if sum(max(option.saving for option in some) for some in options) < excess:
        return None
    losses = {0: 0.0}  # The least loss for each number of characters saved so far.
    steps: list[dict[int, tuple[int, Option]]] = []
    for some in options:
        before, losses = losses, {}
        steps.append({})
        for saved, loss in before.items():
            for option in some:
                total = min(excess, saved + option.saving)
                if total not in losses or loss + option.loss < losses[total]:
                    losses[total], steps[-1][total] = loss + option.loss, (saved, option)
    chosen, saved = [], excess
    for step in reversed(steps):
        saved, option = step[saved]
        chosen.append(option)
    return chosen[::-1]


def _shorter(model: Model, sentence: Sentence, versions: Sequence[Sentence]) -> list[Option]:
    """The shorter versions that are likely enough, keep the form of address and add no doubt."""

    def doubts(version: Sentence) -> Counter[str]:
        return Counter(doubt.kind for doubt in model.rules.doubts(version.source, version.text))

    sound = [each for each in versions if each.origin != "source" and not each.warnings]
    best = max((each.score for each in sound), default=0.0)
    length, tokens = shown_length(sentence.text), len(model.target_ids(sentence.text))
    options = (
        # `widened` changed the length penalty, so the score is put back on the usual scale.
        Option(
            replace(each, score=sentence.score + each.score - best),
            length - shown_length(each.text),
            (best - each.score) * tokens,
        )
        for each in sound
    )
    likely = [option for option in options if option.saving > 0 and option.loss <= _MOST_LOSS]
    if not likely:
        return []
    known, shown = doubts(sentence), address_of(model.target).shown
    forms = set().union(*shown(sentence.text))  # "du" is shorter than "Sie", and not the same.
    return [
        option
        for option in likely
        if _is_reworded(sentence, option.sentence.text)
        and shown(option.sentence.text).sure <= forms
        and not doubts(option.sentence) - known
    ]


def _is_reworded(sentence: Sentence, shorter: str) -> bool:
    """False if the shorter text only strikes words out, or leaves a source word untranslated."""
    source, before, after = (
        {text[start:end].casefold() for start, end in words(text)}
        for text in (sentence.source, sentence.text, shorter)
    )
    return not after < before and not any(map(_is_full, (after - before) & source))


def _is_full(word: str) -> bool:
    return len(word.encode()) >= _SHORTEST_WORD


def _faithful(model: Model, sentence: Sentence, options: Sequence[Option]) -> Job[list[Option]]:
    """The options that still attend to each source word that the longer translation covers."""
    source = MARKUP.sub("X", sentence.source)
    texts = [MARKUP.sub("X", each.text) for each in (sentence, *(o.sentence for o in options))]
    pairs = [WordPair(source, words(source), text, words(text)) for text in texts]
    if not options or not all(pair.source_words and pair.target_words for pair in pairs):
        return []
    if len(model.source_ids(source)) > model.config.window:  # It fitted only behind stand-ins.
        return []
    before, *others = (shares.max(0) for shares in (yield from align(model, pairs)))
    due = [
        index
        for index, (start, end) in enumerate(pairs[0].source_words)
        if before[index] >= _ATTENDED and _is_full(source[start:end])
    ]
    return [
        option
        for option, after in zip(options, others, strict=True)
        if all(after[index] > _LEFT * before[index] for index in due)
    ]
