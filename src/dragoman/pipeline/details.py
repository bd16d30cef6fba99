"""Adds to finished translations their tokens' probabilities and their words' alignment.

Both come from forcing the finished text through the model. So they describe what the caller gets,
also after a repair or from a memory, and they are exact whatever shortcuts the search has taken.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from dragoman.boundary import TokenPair
from dragoman.options import MAX_LENGTH
from dragoman.pipeline.batch import run_alone
from dragoman.pipeline.generate.word_alignment import WordPair, align, words
from dragoman.pipeline.model import LoadedModel
from dragoman.pipeline.records import Link, Sentence, Token, Translation

_AT_ONCE = 32


def with_details(
    translations: Iterable[Translation], model: LoadedModel, has_input: Callable[[], bool]
) -> Iterator[Translation]:
    """It works on several at once, but does not wait for input that has not come yet."""
    waiting: list[Translation] = []
    try:
        for translation in translations:
            waiting.append(translation)
            if len(waiting) >= _AT_ONCE or not has_input():
                some, waiting = waiting, []
                yield from _detailed(some, model)
    except Exception:  # An error comes after the results before it.
        yield from _detailed(waiting, model)
        raise
    yield from _detailed(waiting, model)


def _detailed(translations: Sequence[Translation], model: LoadedModel) -> Iterator[Translation]:
    every = [sentence for each in translations for sentence in each.sentences]
    groups = (every[at : at + _AT_ONCE] for at in range(0, len(every), _AT_ONCE))
    done = (sentence for group in groups for sentence in _sentences(group, model))
    for each in translations:
        yield replace(each, sentences=tuple(next(done) for _ in each.sentences))


def _sentences(sentences: Sequence[Sentence], model: LoadedModel) -> list[Sentence]:
    """A sentence that the model has no positions for stays as it is."""
    longest, found = (model.config.spec.longest or MAX_LENGTH) - 1, list(sentences)
    pairs = {
        at: pair
        for at, each in enumerate(sentences)
        for pair in [TokenPair(model.source_ids(each.source), model.target_ids(each.text))]
        if max(map(len, pair)) <= longest
    }
    if not pairs:
        return found
    label, skipped = model.tokenizer.target.label, len(model.forced_ids)
    scored = model.backend.score(list(pairs.values()))
    for (at, pair), log_probs in zip(pairs.items(), scored, strict=True):
        tokens = tuple(map(Token, map(label, pair.target), log_probs.tolist()))
        found[at] = replace(found[at], tokens=tokens[skipped:])
    texts = {at: _by_words(found[at]) for at in pairs if model.can.aligns}
    texts = {at: text for at, text in texts.items() if text.source_words and text.target_words}
    tables = run_alone(align(model, list(texts.values())), model) if texts else []
    for (at, text), shares in zip(texts.items(), tables, strict=True):
        spans = zip(
            (text.source_words[i] for i in shares.argmax(1)), text.target_words, strict=True
        )
        links = (Link(text.source[slice(*a)], text.target[slice(*b)], a, b) for a, b in spans)
        found[at] = replace(found[at], alignment=tuple(links))
    return found


def _by_words(sentence: Sentence) -> WordPair:
    return WordPair(sentence.source, words(sentence.source), sentence.text, words(sentence.text))
