"""Makes a new run's folder: the cleaned and tokenised corpus, and the model to start from."""

import itertools
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from dragoman.boundary import Pair
from dragoman.checkpoint.config import ModelConfig, Origin, Route
from dragoman.checkpoint.folder import ModelFolder, write_model
from dragoman.corpora.cleaning import Cleaned
from dragoman.corpora.corpus import Corpus
from dragoman.corpora.direction import TextPair
from dragoman.corpora.tokenised import Tokenised, write_tokenised
from dragoman.files import staged
from dragoman.options import SearchOptions
from dragoman.pipeline.model import Codec
from dragoman.progress import with_progress
from dragoman.training import vocabulary
from dragoman.training.learner import initial_weights
from dragoman.training.record import Plan, Setup
from dragoman.training.run_folder import DEV, ORIGINAL, SETUP, START, RunFolder, copy_model

_SHORTEST_WINDOW = 64


def prepare(
    run: RunFolder,
    plan: Plan,
    train: Sequence[Corpus],
    dev: Corpus | None,
    original: ModelFolder | None,
) -> None:
    with staged(run.path) as path, tempfile.TemporaryFile(dir=run.out) as spool:
        path.mkdir()
        pairs = itertools.chain.from_iterable(corpus.pairs() for corpus in train)
        dev_pairs = dev.pairs() if dev else None
        corpus = Cleaned(with_progress(pairs, "reading", None), dev_pairs, spool)
        added: list[str] = []
        if original:
            copy_model(original.path, path / ORIGINAL)
            added = _write_grown(path / START, plan, corpus, original)
        else:
            _write_new(path / START, plan, corpus)

        start = ModelFolder.open(path / START)
        codec = Codec(start, plan.source, plan.target)

        def encode(chunk: list[TextPair]) -> list[Pair]:
            return [Pair(codec.source_ids(s), codec.target_ids(t)) for s, t in chunk]

        shown = with_progress(corpus, "tokenising", len(corpus))
        overhead = len(codec.source_ids("")) - 1
        write_tokenised(path, shown, encode, overhead, plan.recipe.max_length, corpus.counts)
        if not original:
            # A model cannot translate what is far longer than anything that it was taught.
            window = max(_SHORTEST_WINDOW, int(Tokenised(path).lengths[:, 0].max()))
            start.write_config(replace(start.config, window=window))

        (path / DEV).write_bytes(msgspec.json.encode(corpus.dev))
        setup = Setup(plan=plan, counts=corpus.counts, added_characters=added)
        (path / SETUP).write_bytes(msgspec.json.format(msgspec.json.encode(setup)))


def _write_new(path: Path, plan: Plan, corpus: Cleaned) -> None:
    assert plan.shape
    tokenizer = vocabulary.learn(corpus, plan.shape.vocab_size)
    spec = plan.shape.spec(len(tokenizer.target.pieces))
    is_the_papers = spec.norm_position == "post"
    search = SearchOptions(length_penalty=0.6, penalty_form="paper", length_ratio=1.0)
    config = ModelConfig(
        spec=spec,
        tokenizer=vocabulary.LEARNED_IDS,
        routes=(Route(plan.source, plan.target),),
        search=search if is_the_papers else SearchOptions(),
    )
    write_model(path, config, initial_weights(spec, plan.seed), tokenizer)


def _write_grown(path: Path, plan: Plan, corpus: Cleaned, original: ModelFolder) -> list[str]:
    """Returns the characters that were added."""
    codec = Codec(original, plan.source, plan.target)
    tensors = original.tensors()
    config, tokenizer, added = vocabulary.grow(original.config, tensors, codec.tokenizer, corpus)
    route = replace(codec.route, source=plan.source, target=plan.target)
    parent = config.origin
    name = f"{parent.name or original.path.name}, fine-tuned"
    config = replace(config, routes=(route,), origin=Origin(name, parent.revision, parent.family))
    write_model(path, config, tensors, tokenizer)
    return added
