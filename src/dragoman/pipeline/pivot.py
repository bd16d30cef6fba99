"""What the second leg of a translation through English takes over from the first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from dragoman.pipeline.generate.search import raw
from dragoman.pipeline.generate.word_alignment import WordPair, align, words
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.model import Model
from dragoman.pipeline.records import Sentence
from dragoman.pipeline.settings import Settings
from dragoman.text.glossary import occurrences

_MOST_WORDS = 8


class Bridge(NamedTuple):
    """A glossary's term in all three languages."""

    source: str
    english: str
    target: str


def is_final(sentence: Sentence) -> bool:
    """Whether the first leg's text is not English, and so must skip the second leg."""
    return sentence.origin in ("memory", "glossary", "source")


def english_terms(model: Model, settings: Settings, text: str) -> Job[list[Bridge]]:
    """A glossary has no English, so the first leg's model has to name each term in English.

    Each leg then enforces its half, with the grammar of its own language around it. The English is
    what attention aligns with the term, if the term alone is translated so too. Failing that, the
    term takes its final form at once.
    """
    assert settings.glossary
    terms = {text[t.start : t.end]: t for t in settings.glossary.find(text)}
    named: dict[str, str] = {}
    if wanted := {written: term for written, term in terms.items() if not term.keep}:
        free, *_ = yield from raw(model, text, settings.search, ())
        pair = WordPair(text, words(text), free.text, words(free.text))
        [shares] = yield from align(model, [pair])
        for written, term in wanted.items():
            inside = [a < term.end and term.start < b for a, b in pair.source_words]
            drawn = shares[:, inside].sum(1)
            run = [pair.target_words[j] for j in (drawn > 0.5).nonzero()[0]]
            english = free.text[run[0].start : run[-1].end].lower() if run else ""
            alone = yield from raw(model, written, replace(settings.search, gap=None), ())
            is_short = 0 < len(words(english)) <= _MOST_WORDS
            if is_short and any(occurrences(english, version.text, "en") for version in alone):
                named.setdefault(english, written)
    by_term = {written: english for english, written in named.items()}
    return [Bridge(w, by_term.get(w, term.target), term.target) for w, term in terms.items()]


def joined(first: Sequence[Sentence], second: Sequence[Sentence]) -> list[Sentence]:
    """Merges the two legs' records. The legs may have cut the English differently."""
    return [_merged(before, after) for before, after in _groups(first, second)]


def _groups(
    first: Sequence[Sentence], second: Sequence[Sentence]
) -> Iterator[tuple[Sequence[Sentence], Sequence[Sentence]]]:
    """Runs of sentences that cover the same English, which is told by counting its letters."""
    i = j = 0
    while i < len(first):
        start, ahead = (i, j), _letters(first[i].text)
        i += 1
        while (ahead > 0 and j < len(second)) or (ahead < 0 and i < len(first)):
            if ahead > 0:
                ahead, j = ahead - _letters(second[j].source), j + 1
            else:
                ahead, i = ahead + _letters(first[i].text), i + 1
        yield first[start[0] : i], second[start[1] : j if i < len(first) else None]


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def _merged(first: Sequence[Sentence], second: Sequence[Sentence]) -> Sentence:
    if len(first) == 1 and is_final(first[0]):
        return first[0]
    warnings = [f"into English, {said}" for sentence in first for said in sentence.warnings]
    warnings += [
        f"from English, {said}".replace("the source is kept", "the English is kept")
        for sentence in second
        for said in sentence.warnings
    ]
    return Sentence(
        source=" ".join(sentence.source for sentence in first),
        text=" ".join(sentence.text for sentence in second or first),
        # Both legs have to be right, so their log-probabilities add up.
        score=sum(s.score / len(step) for step in (first, second) for s in step),
        warnings=(*dict.fromkeys(warnings),),
    )
