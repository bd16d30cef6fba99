"""Makes a new run's folder: the cleaned and tokenised corpus, and the model to start from."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

import msgspec

from dragoman.boundary import TokenPair
from dragoman.checkpoint.config import LanguagePair, ModelConfig, Origin
from dragoman.checkpoint.decoder_folder import DecoderFolder
from dragoman.checkpoint.folder import ModelFolder, Module, write_model
from dragoman.corpora.cleaning import Cleaned, Counts, Part
from dragoman.corpora.corpus import Corpus
from dragoman.corpora.tokenised import Tokenised, write_tokenised
from dragoman.errors import InputError
from dragoman.files import staged
from dragoman.models.importers.firefox import convert as firefox
from dragoman.models.routing import detection
from dragoman.options import SearchOptions
from dragoman.pipeline.model import Model
from dragoman.progress import with_progress
from dragoman.text.direction import TextPair
from dragoman.training import vocabulary
from dragoman.training.chat import ChatExamples
from dragoman.training.examples import encode, model_for, tagged, word_for_word
from dragoman.training.filtering import drop_unsuitable
from dragoman.training.first_weights import first_weights
from dragoman.training.labelling import Labelling
from dragoman.training.labels import Labels
from dragoman.training.mixing import copies
from dragoman.training.record import Plan, Setup
from dragoman.training.run_folder import (
    DEV,
    DEV_DIRECTIONS,
    ORIGINAL,
    START,
    RunFolder,
    copy_model,
    write_setup,
)

_SHORTEST_WINDOW = 64
_PAPERS_SEARCH = {
    "translate": SearchOptions(length_penalty=0.6, penalty_form="paper", length_ratio=1.0),
    "parse": SearchOptions(beam=21, length_penalty=0.3, penalty_form="paper"),
}
_GNMT_SEARCH = SearchOptions(length_penalty=0.6, penalty_form="paper", coverage_penalty=0.2)


class Material(NamedTuple):
    """What a run learns from."""

    train: Sequence[Corpus]
    dev: Sequence[Corpus] = ()
    """One for each direction. With none, pairs are held out."""
    labelling: Labelling | None = None
    """Its labels must be in the run's folder already."""
    vocabulary: Path | None = None


def prepare(
    run: RunFolder, plan: Plan, material: Material, original: ModelFolder | DecoderFolder | None
) -> None:
    train, labelling = material.train, material.labelling
    synthetic: Iterable[TextPair] = ()
    made = None
    if labelling:
        labels, share = Labels(run), plan.recipe.confident_share
        made, synthetic = labels.count(share), labelling.pairs(labels, share)
        if not made.kept:
            raise InputError(
                f"the checks passed none of the {made.sentences:,} sentences that the model "
                f"labelled; {labels.path} says why. Choose a better model, or other text"
            )
    with staged(run.path) as path, tempfile.TemporaryFile(dir=run.out) as spool:
        path.mkdir()
        corpus = _cleaned(plan, material, synthetic, spool)
        directions = [plan.directions.index(each.direction) for each in train]
        repeats = copies(corpus.parts, [each.weight for each in train], directions, plan.recipe)
        added: list[str] = []
        encoded: Iterator[TokenPair]
        if isinstance(original, DecoderFolder):
            copy_model(original.path, path / ORIGINAL)
            examples = ChatExamples(original, plan.directions[0])
            encoded, overhead = map(examples.encode, corpus), examples.overhead
        else:
            if original:
                added = _write_grown(path / START, plan, corpus, original)
                # A model that had another task is measured, and kept, as it starts on this one.
                same_task = original.config.task == plan.task
                copy_model(original.path if same_task else path / START, path / ORIGINAL)
            else:
                added = _write_new(path / START, plan, corpus, material.vocabulary, run.module)
            start = ModelFolder.open(path / START)
            models = [model_for(start, *direction) for direction in plan.directions]
            by_part = [models[direction] for direction in (*directions, 0)]
            encoded = _encoded(corpus, by_part, bool(labelling and labelling.backwards))
            overhead = models[0].framing - 1
        encoded = with_progress(encoded, "tokenising", len(corpus))
        longest, times = plan.recipe.max_length, map(int, repeats)
        write_tokenised(path, encoded, overhead, longest, corpus.counts, times)
        if not original:
            # A model cannot translate what is far longer than anything that it was taught.
            window = max(_SHORTEST_WINDOW, int(Tokenised(path).lengths[:, 0].max()))
            start.write_config(replace(start.config, window=window))

        (path / DEV).write_bytes(msgspec.json.encode(corpus.dev))
        if plan.further:
            (path / DEV_DIRECTIONS).write_bytes(msgspec.json.encode(corpus.dev_directions))
        setup = Setup(plan=plan, counts=corpus.counts, added_characters=added, labels=made)
        write_setup(path, setup)


def _cleaned(
    plan: Plan, material: Material, synthetic: Iterable[TextPair], spool: IO[bytes]
) -> Cleaned:
    counts, index = Counts(), plan.directions.index
    train = [
        Part(with_progress(each.training_pairs(counts), "reading", None), index(each.direction))
        for each in material.train
    ]
    dev = [Part(each.pairs(), index(each.direction)) for each in material.dev]
    # A word that is held out is one that a word-for-word model can never learn.
    memorise = plan.architecture == "ffnn"
    filters = plan.recipe.filter and plan.task == "translate" and not memorise
    filter = partial(drop_unsuitable, plan.directions) if filters else None
    corpus = Cleaned(train, dev or None, spool, memorise, synthetic, counts, filter)
    detection.unload()
    return corpus


def _encoded(corpus: Cleaned, by_part: Sequence[Model], is_backwards: bool) -> Iterator[TokenPair]:
    """`by_part` has the model in the direction of each part. The last is for synthetic pairs."""
    if by_part[0].can.word_for_word:
        yield from (encode(by_part[0], pair) for pair in word_for_word(corpus))
        return
    for pair, part in zip(corpus, corpus.parts, strict=True):
        ids = encode(by_part[part], pair)
        yield tagged(by_part[part], ids) if is_backwards and part == len(by_part) - 1 else ids


def _write_new(
    path: Path, plan: Plan, corpus: Cleaned, own: Path | None, module: Module | None
) -> list[str]:
    """Returns the characters that were added to the user's `own` vocabulary."""
    assert plan.shape
    added: list[str] = []
    ids, size = vocabulary.LEARNED_IDS, plan.shape.vocab_size
    is_student = plan.shape.decoder_history == "ssru"
    if plan.task == "parse":
        ids = replace(ids, kind="shaped_words")
        tokenizer = vocabulary.learn_for_parsing(corpus, size)
    elif plan.architecture == "ffnn":
        ids, tokenizer = replace(ids, kind="words"), vocabulary.learn_words(corpus, size)
    elif own:
        tokenizer, ids = vocabulary.read_own(own)
        tokenizer, added = vocabulary.completed(tokenizer, corpus)
    else:
        ids = vocabulary.STUDENT_IDS if is_student else ids
        tokenizer = vocabulary.learn(corpus, size, ids)
    tags = {target: f">>{target}<<" for _, target in plan.directions}
    if len(tags) > 1:
        tokenizer, ids = vocabulary.with_tags(tokenizer, ids, list(tags.values()))
    else:
        tags = {}
    source, target = tokenizer
    source_size = None if source is target else len(source.pieces)
    spec = plan.shape.spec(plan.architecture, len(target.pieces), source_size)
    search = _PAPERS_SEARCH[plan.task] if plan.shape.search == "paper" else SearchOptions()
    if plan.architecture in ("gnmt", "moe") and plan.task == "translate":
        search = _GNMT_SEARCH
    config = ModelConfig(
        architecture=plan.architecture,
        task=plan.task,
        spec=spec,
        tokenizer=ids,
        routes=tuple(LanguagePair(*way, tag=tags.get(way.target, "")) for way in plan.directions),
        search=firefox.SEARCH if is_student and plan.task == "translate" else search,
        module=plan.module,
    )
    write_model(path, config, first_weights(config, plan.shape, plan.seed, module), tokenizer)
    return added


def _write_grown(path: Path, plan: Plan, corpus: Cleaned, original: ModelFolder) -> list[str]:
    """Returns the characters that were added."""
    parses, routes = plan.task == "parse", []
    for source, target in plan.directions:
        model = model_for(original, source, None if parses else target)
        route = replace(model.pair, source=source, target=target)
        routes.append(replace(route, prefix="", forced="") if parses else route)
    tensors, config = original.tensors(), replace(original.config, task=plan.task)
    config, tokenizer, added = vocabulary.grow(config, tensors, model.tokenizer, corpus)
    parent = config.origin
    name = f"{parent.name or original.path.name}, fine-tuned"
    config = replace(
        config,
        summary=None,
        routes=tuple(routes),
        sources=(),
        languages={},
        origin=Origin(name, parent.revision, parent.family),
    )
    write_model(path, config, tensors, tokenizer)
    return added
