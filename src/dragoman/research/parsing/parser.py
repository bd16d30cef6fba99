"""Sentences in, trees out."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from dragoman.errors import InputError
from dragoman.options import SearchOptions
from dragoman.pipeline.batch import Batch
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.model import LoadedModel
from dragoman.pipeline.settings import check_text
from dragoman.research.parsing.grammar import Grammar
from dragoman.research.parsing.tree import Tree, joined
from dragoman.research.parsing.words import treebank_words
from dragoman.search.beam import Request
from dragoman.text.feed import Feed
from dragoman.text.languages import primary
from dragoman.text.sentences import sentences

_IN_FLIGHT = 32
_WAITING = 1024
_STOPS = (".!?", ";:", ",")


class Parsed(NamedTuple):
    tree: Tree
    score: float
    """The mean log-probability of its tokens."""
    whole: bool
    """False if the sentence was too long, and was parsed in parts."""


def parse_lines(
    lines: Iterable[str], tokenised: bool, model: LoadedModel, options: SearchOptions
) -> Iterator[Tree]:
    """A blank line gives a tree with no words."""
    if model.config.task != "parse":
        raise InputError(f"{model.folder.name} is no parser; make one with `train --task parse`")
    ready = lines.ready if isinstance(lines, Feed) else lambda: True
    inputs = (each for line in lines for each in _sentences(line, tokenised, model))
    return (parsed.tree for parsed in parse_all(inputs, model, options, ready))


def scored_trees(
    lines: Iterable[tuple[str, bool]], model: LoadedModel, options: SearchOptions
) -> Iterator[list[Parsed]]:
    """The trees of each line's sentences. Each line comes with whether it is tokenised."""
    counted, read = itertools.tee(_sentences(*line, model) for line in lines)
    trees = parse_all(itertools.chain.from_iterable(read), model, options)
    return (list(itertools.islice(trees, len(line))) for line in counted)


def _sentences(line: str, tokenised: bool, model: LoadedModel) -> list[list[str]]:
    check_text(line)
    if tokenised or not line.strip():
        return [line.replace("-LRB-", "(").replace("-RRB-", ")").split()]
    spans = sentences(line, primary(model.source or "en"))
    return [treebank_words(line[start:end]) for start, end in spans]


def parse_all(
    inputs: Iterable[Sequence[str]],
    model: LoadedModel,
    options: SearchOptions,
    ready: Callable[[], bool] = lambda: True,
) -> Iterator[Parsed]:
    """Each input is a list of words. `ready` tells whether the next can be had at once."""
    grammar, batch = Grammar(model.tokenizer.target), Batch(model, _IN_FLIGHT)
    results: deque[list[Parsed]] = deque()
    exhausted = False

    def job(words: Sequence[str], result: list[Parsed]) -> Job[None]:
        trees, log_prob = [], 0.0
        for part in _parts(words, model):
            best, *_ = yield tree_request(model, grammar, part, options)
            trees.append(grammar.tree(part, best.tokens))
            log_prob += best.log_prob
        result.append(Parsed(joined(trees), log_prob / (2 * len(words) + 1), len(trees) <= 1))

    def jobs() -> Iterator[Job[None] | None]:
        nonlocal exhausted
        for words in inputs:
            results.append([])
            yield job(words, results[-1])
            while results and (len(results) >= _WAITING or not ready()):
                yield None
        exhausted = True

    supply = jobs()
    while not exhausted or results:
        batch.refill(supply)
        batch.step()
        while results and results[0]:
            yield results.popleft()[0]


def tree_request(
    model: LoadedModel, grammar: Grammar, words: Sequence[str], options: SearchOptions
) -> Request:
    search = replace(options, min_length=0, max_length=2 * len(words) + 1, no_repeat_ngram=0)
    return Request(model.source_ids(" ".join(words)), search, grammar.constraint(len(words)))


def _parts(words: Sequence[str], model: LoadedModel) -> Iterator[Sequence[str]]:
    """A sentence that is too long for the model is halved, at punctuation if it has any."""
    window = model.config.window
    if len(words) == 1 or (
        0 < 2 * len(words) < window and len(model.source_ids(" ".join(words))) <= window
    ):
        yield words
    elif words:
        middle, inner = len(words) // 2, range(len(words) // 4 + 1, 3 * len(words) // 4)
        cuts = ([i for i in inner if words[i - 1] in stops] for stops in _STOPS)
        cut = min(next(filter(None, cuts), [middle]), key=lambda i: abs(i - middle))
        yield from _parts(words[:cut], model)
        yield from _parts(words[cut:], model)
