"""Makes one model of several that share a target vocabulary and a direction."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dragoman.checkpoint.config import MAX_MEMBERS, LanguagePair, Origin
from dragoman.checkpoint.folder import MEMBERS, MODEL_FILES, SHORTLIST, WEIGHTS, ModelFolder
from dragoman.errors import InputError
from dragoman.models.routing.router import listed, offers
from dragoman.text.languages import same


def write_ensemble(folders: Sequence[ModelFolder], path: Path) -> None:
    """`path` is an empty folder. An ensemble among `folders` brings each of its models."""
    names = {model.path: folder.name for folder in folders for model in folder.models}
    models = [model for folder in folders for model in folder.models]
    if not 2 <= len(models) <= MAX_MEMBERS:
        raise InputError(
            f"an ensemble has from 2 to {MAX_MEMBERS} models; {len(models)} were given"
        )
    # The ensemble takes the first one's limit on length, so that has to be the tightest.
    models.sort(key=lambda model: model.config.spec.longest or 1 << 30)
    first = models[0]
    for model in models:
        model.require_decoder()
        model.require_ours("in an ensemble")
        model.weights()  # An ensemble keeps its members whole.
        model.check_weights()
        if model.config.task != first.config.task:
            raise InputError(
                f"{names[first.path]} and {names[model.path]} have different tasks, "
                f"{first.config.task} and {model.config.task}; choose models of one task"
            )
    routes = [[_counterpart(pair, model) for model in models] for pair in first.config.routes]
    if not (shared := [[pair for pair in pairs if pair] for pairs in routes if all(pairs)]):
        served = (f"{names[m.path]} translates {listed(offers(m.config))}" for m in models)
        raise InputError(
            f"the languages differ: {', and '.join(dict.fromkeys(served))}; "
            "choose models of one direction"
        )
    for model in models:
        if cause := _difference(first, model):
            raise InputError(f"{names[first.path]} and {names[model.path]} {cause}")
    # Only an export reads the shortlist, and an ensemble cannot be exported.
    files = [name for name in MODEL_FILES if name != SHORTLIST]
    for at, model in enumerate(models):
        config = replace(model.config, routes=tuple(pairs[at] for pairs in shared))
        _copy(model, files, path / MEMBERS / str(at + 1)).write_config(config)

    configs, ids = [model.config for model in models], first.config.tokenizer
    never_ids = {i for config in configs for i in config.tokenizer.never_ids}
    config = replace(
        first.config,
        members=len(models),
        routes=tuple(pairs[0] for pairs in shared),
        tokenizer=replace(ids, never_ids=tuple(sorted(never_ids))),
        window=min(config.window for config in configs),
        search=replace(first.config.search, coverage_penalty=0.0),
        summary=first.config.summary if len({c.summary for c in configs}) == 1 else None,
        origin=Origin(family=first.config.origin.family),
        licence=" and ".join(dict.fromkeys(c.licence for c in configs if c.licence)) or None,
    )
    _copy(first, [name for name in files if name != WEIGHTS], path).write_config(config)


def _difference(one: ModelFolder, other: ModelFolder) -> str | None:
    """Why two models cannot be in one ensemble, with the fix, or None if they can."""
    a, b = one.config, other.config
    if (a.architecture == "ffnn") != (b.architecture == "ffnn"):
        return "cannot be joined, since ffnn goes word by word; leave that one out"
    if (a.languages, a.sources) != (b.languages, b.sources):
        return (
            f"have different languages, {listed(offers(a))} and {listed(offers(b))}; "
            "choose models of the same languages"
        )
    ours = one.tokenizer().target.pieces, a.spec.vocab_size, a.tokenizer.end_id
    theirs = other.tokenizer().target.pieces, b.spec.vocab_size, b.tokenizer.end_id
    if ours != theirs:
        return (
            "have different target vocabularies; choose models that were trained on one corpus "
            "with one vocab_size, or fine-tuned from one model on one corpus"
        )
    return None


def _counterpart(pair: LanguagePair, model: ModelFolder) -> LanguagePair | None:
    def alike(one: str | None, other: str | None) -> bool:
        return same(one, other) if one and other else one == other

    fitting = [
        its
        for its in model.config.routes
        if alike(its.source, pair.source)
        and alike(its.target, pair.target)
        and its.forced == pair.forced
    ]
    return max(fitting, key=lambda its: (its == pair, its.target == pair.target), default=None)


def _copy(model: ModelFolder, files: Sequence[str], path: Path) -> ModelFolder:
    path.mkdir(parents=True, exist_ok=True)
    for name in files:
        if (model.path / name).exists():
            shutil.copyfile(model.path / name, path / name)
    return ModelFolder(path, model.config)
