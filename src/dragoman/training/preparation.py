"""Makes a new run's folder: the cleaned and tokenised corpus, and the model to start from."""

import itertools
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from dragoman.checkpoint.config import LanguagePair, ModelConfig, Origin
from dragoman.checkpoint.folder import ModelFolder, write_model
from dragoman.corpora.cleaning import Cleaned
from dragoman.corpora.corpus import Corpus
from dragoman.corpora.tokenised import Tokenised, write_tokenised
from dragoman.errors import InputError
from dragoman.files import staged
from dragoman.models.importers.firefox import convert as firefox
from dragoman.options import SearchOptions
from dragoman.progress import with_progress
from dragoman.text.direction import TextPair
from dragoman.training import vocabulary
from dragoman.training.examples import encode, model_for, tagged, word_for_word
from dragoman.training.first_weights import first_weights
from dragoman.training.labelling import Labelling
from dragoman.training.labels import Labels
from dragoman.training.record import Plan, Setup
from dragoman.training.run_folder import DEV, ORIGINAL, SETUP, START, RunFolder, copy_model

_SHORTEST_WINDOW = 64
_MOST_COPIES = 16  # More would only be learnt by heart.
_PAPERS_SEARCH = {
    "translate": SearchOptions(length_penalty=0.6, penalty_form="paper", length_ratio=1.0),
    "parse": SearchOptions(beam=21, length_penalty=0.3, penalty_form="paper"),
}
_GNMT_SEARCH = SearchOptions(length_penalty=0.6, penalty_form="paper", coverage_penalty=0.2)


def prepare(
    run: RunFolder,
    plan: Plan,
    train: Sequence[Corpus],
    dev: Corpus | None,
    original: ModelFolder | None,
    labelling: Labelling | None = None,
) -> None:
    """If there is a `labelling`, its labels must be in the run's folder already."""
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
        pairs = itertools.chain.from_iterable(corpus.pairs() for corpus in train)
        dev_pairs = dev.pairs() if dev else None
        # A word that is held out is one that a word-for-word model can never learn.
        memorise = plan.architecture == "ffnn"
        corpus = Cleaned(
            with_progress(pairs, "reading", None), dev_pairs, spool, memorise, synthetic
        )
        added: list[str] = []
        if original:
            added = _write_grown(path / START, plan, corpus, original)
            # A model that had another task is measured, and kept, as it starts on this one.
            same_task = original.config.task == plan.task
            copy_model(original.path if same_task else path / START, path / ORIGINAL)
        else:
            _write_new(path / START, plan, corpus)

        start = ModelFolder.open(path / START)
        model = model_for(start, plan.source, plan.target)
        taught = word_for_word(corpus) if memorise else corpus
        encoded = (encode(model, pair) for pair in with_progress(taught, "tokenising", len(corpus)))
        human, copies = corpus.human, _copies(corpus, plan.recipe.human_share)
        if labelling and labelling.backwards and not memorise:
            encoded = (pair if i < human else tagged(model, pair) for i, pair in enumerate(encoded))
        overhead, repeats = len(model.source_ids("")) - 1, itertools.repeat(copies, human)
        write_tokenised(path, encoded, overhead, plan.recipe.max_length, corpus.counts, repeats)
        if not original:
            # A model cannot translate what is far longer than anything that it was taught.
            window = max(_SHORTEST_WINDOW, int(Tokenised(path).lengths[:, 0].max()))
            start.write_config(replace(start.config, window=window))

        (path / DEV).write_bytes(msgspec.json.encode(corpus.dev))
        setup = Setup(plan=plan, counts=corpus.counts, added_characters=added, labels=made)
        (path / SETUP).write_bytes(msgspec.json.format(msgspec.json.encode(setup)))


def _copies(corpus: Cleaned, human_share: float) -> int:
    """How often each human pair occurs in an epoch, so that synthetic ones do not drown them."""
    wanted = (len(corpus) - corpus.human) * human_share / (1 - human_share)
    return min(max(1, round(wanted / max(1, corpus.human))), _MOST_COPIES)


def _write_new(path: Path, plan: Plan, corpus: Cleaned) -> None:
    assert plan.shape
    ids, size = vocabulary.LEARNED_IDS, plan.shape.vocab_size
    is_student = plan.shape.decoder_history == "ssru"
    if plan.task == "parse":
        ids = replace(ids, kind="shaped_words")
        tokenizer = vocabulary.learn_for_parsing(corpus, size)
    elif plan.architecture == "ffnn":
        ids, tokenizer = replace(ids, kind="words"), vocabulary.learn_words(corpus, size)
    else:
        ids = vocabulary.STUDENT_IDS if is_student else ids
        tokenizer = vocabulary.learn(corpus, size, ids)
    source, target = tokenizer
    source_size = None if source is target else len(source.pieces)
    spec = plan.shape.spec(plan.architecture, len(target.pieces), source_size)
    search = _PAPERS_SEARCH[plan.task] if spec.norm_position == "post" else SearchOptions()
    if plan.architecture in ("gnmt", "moe") and plan.task == "translate":
        search = _GNMT_SEARCH
    config = ModelConfig(
        architecture=plan.architecture,
        task=plan.task,
        spec=spec,
        tokenizer=ids,
        routes=(LanguagePair(plan.source, plan.target),),
        search=firefox.SEARCH if is_student and plan.task == "translate" else search,
    )
    write_model(path, config, first_weights(config, plan.seed), tokenizer)


def _write_grown(path: Path, plan: Plan, corpus: Cleaned, original: ModelFolder) -> list[str]:
    """Returns the characters that were added."""
    parses = plan.task == "parse"
    model = model_for(original, plan.source, None if parses else plan.target)
    tensors, config = original.tensors(), replace(original.config, task=plan.task)
    config, tokenizer, added = vocabulary.grow(config, tensors, model.tokenizer, corpus)
    route = replace(model.pair, source=plan.source, target=plan.target)
    route = replace(route, prefix="", forced="") if parses else route
    parent = config.origin
    name = f"{parent.name or original.path.name}, fine-tuned"
    config = replace(
        config,
        summary=None,
        routes=(route,),
        sources=(),
        languages={},
        origin=Origin(name, parent.revision, parent.family),
    )
    write_model(path, config, tensors, tokenizer)
    return added
