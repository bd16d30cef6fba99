import json
from dataclasses import replace

import numpy as np
import pytest
from support import assert_fails, cli
from support.models import SPECS, save_forerunner, save_ours, sentences, small_spec, spm

import dragoman
from dragoman.backends.compute import Compute
from dragoman.boundary import Rows, TokenPair
from dragoman.checkpoint.config import LanguagePair
from dragoman.checkpoint.folder import ModelFolder, write_model
from dragoman.models.routing.ensembles import write_ensemble
from dragoman.models.routing.router import Router
from dragoman.pipeline.model import LoadedModel
from dragoman.text.tokenizer import Tokenizer, Vocabulary

RAW = {"exact": True, "guard": False, "max_length": 12}


def joined(path, *folders):
    path.mkdir()
    write_ensemble(folders, path)
    return ModelFolder.open(path)


def changed(folder, tokenizer=None, **config):
    config = replace(folder.config, **config)
    write_model(folder.path, config, folder.tensors(), tokenizer or folder.tokenizer())
    return ModelFolder.open(folder.path)


def log_probs(folder, backend, texts, tokens):
    """[steps, texts, vocabulary], as each is made to follow these tokens."""
    model = LoadedModel(Router([folder]).route("en", "de").legs[0], Compute(backend))
    decoding, count = model.backend.start(), len(texts)
    slots = np.array(decoding.add(list(map(model.source_ids, texts))), np.int32)
    wanted, steps = np.tile(np.arange(64, dtype=np.int32), (count, 1)), []
    for at, token in enumerate([folder.config.tokenizer.start_id, *tokens]):
        parents = np.arange(count, dtype=np.int32) if at else np.full(count, -1, np.int32)
        rows = Rows(slots, parents, np.full(count, token, np.int32), wanted=wanted)
        steps.append(decoding.step(rows, 1).wanted)
    return np.array(steps)


@pytest.fixture
def unlike(tmp_path):
    """Models of one target vocabulary, that differ in all else."""
    route = LanguagePair("en", "de")
    first = save_ours(tmp_path / "a", SPECS["paper"], routes=(route, LanguagePair("en", "fr")))
    routes = (LanguagePair("en", "ro"), replace(route, prefix="but today "))
    second = save_ours(tmp_path / "b", SPECS["flan"], seed=1, routes=routes)
    spec = replace(SPECS["student"], d_model=32, source_vocab_size=70)
    third = save_ours(tmp_path / "c", spec, seed=2, routes=(route,))
    tokenizer = Tokenizer(Vocabulary(spm(45, 1), None, 1, 2), third.tokenizer().target)
    second.write_config(
        replace(second.config, tokenizer=replace(second.config.tokenizer, start_id=1))
    )
    return [first, ModelFolder.open(second.path), changed(third, tokenizer)]


@pytest.mark.parametrize("backend", ["native", "torch"])
def test_it_predicts_the_normalised_mean_of_its_models(unlike, tmp_path, backend):
    texts, tokens = sentences(5), [7, 30, 12]
    mean = np.mean([log_probs(folder, backend, texts, tokens) for folder in unlike], axis=0)
    mean -= np.log(np.exp(mean).sum(-1, keepdims=True))
    ensemble = joined(tmp_path / "e", *unlike)
    np.testing.assert_allclose(log_probs(ensemble, backend, texts, tokens), mean, atol=1e-4)
    assert ensemble.config.routes == (LanguagePair("en", "de"),)


@pytest.mark.parametrize("backend", ["native", "torch"])
@pytest.mark.parametrize("copies", [2, 3])
def test_a_model_with_itself_gives_that_models_output(tmp_path, backend, copies):
    one = save_ours(tmp_path / "a", SPECS["marian"])
    outputs = [
        dragoman.load(folder.path, backend=backend).translate(sentences(40), **RAW)
        for folder in (one, joined(tmp_path / "e", *[one] * copies))
    ]
    assert [t.text for t in outputs[0]] == [t.text for t in outputs[1]]
    tolerance = 0 if backend == "native" else 1e-5
    assert [t.score for t in outputs[0]] == pytest.approx(
        [t.score for t in outputs[1]], abs=tolerance
    )


def test_results_do_not_depend_on_the_batch_the_threads_or_the_processes(unlike, tmp_path):
    path, texts = joined(tmp_path / "e", *unlike).path, sentences(60)
    alone = dragoman.load(path, threads=1).translate(texts, batch_size=1, max_length=12)
    assert dragoman.load(path, threads=2).translate(texts, max_length=12) == alone
    step = Router([ModelFolder.open(path)]).route("en", "de").legs[0]
    loaded = LoadedModel(step, Compute())
    mapped = LoadedModel(step, Compute(), loaded.backend.shared_weights)
    assert loaded.backend.shared_weights
    pairs = [TokenPair(loaded.source_ids(text), loaded.target_ids(text)) for text in texts[:4]]
    assert np.array_equal(*(np.concatenate(m.backend.score(pairs)) for m in (loaded, mapped)))


def test_it_works_where_a_model_does(unlike, tmp_path):
    assert cli(
        "models", "ensemble", *(f.path for f in unlike[:2]), "--out", tmp_path / "two"
    ).stdout
    result = cli("models", "ensemble", tmp_path / "two", unlike[2].path, "--out", tmp_path / "e")
    assert result.returncode == 0, result.stderr
    assert json.loads((tmp_path / "e/config.json").read_text())["members"] == 3
    translator = dragoman.load(tmp_path / "e")
    best = translator.translate("the dog", **RAW)
    assert "the first of its 3 models" in translator.attention("the dog", "a cat").html()
    on_torch = dragoman.load(tmp_path / "e", backend="torch").score("the dog", "a cat")
    assert translator.score("the dog", "a cat") == pytest.approx(on_torch, abs=0.2)
    (page := tmp_path / "p.html").write_text("<p>The <b>red dog</b> sees a cat.</p>")
    translator.translate_file(page, tmp_path / "q.html", max_length=12)
    assert "<b>" in (tmp_path / "q.html").read_text() and best.score < 0
    export = cli("models", "export", tmp_path / "e", "--format", "firefox", "-o", tmp_path / "x")
    assert_fails(export, 2, "is an ensemble", "distill")


def test_a_forerunner_takes_the_whole_ensemble_to_torch(tmp_path):
    folders = save_forerunner(tmp_path / "a", "gnmt"), save_ours(tmp_path / "b", small_spec())
    ensemble = joined(tmp_path / "e", *folders)
    assert dragoman.load(ensemble.path).translate("the dog", **RAW).score < 0
    with pytest.raises(dragoman.InputError, match="runs no gnmt"):
        dragoman.load(ensemble.path, backend="native")


def test_models_that_do_not_fit_are_refused_by_name(tmp_path):
    def refused(other, *words):
        result = cli("models", "ensemble", tmp_path / "one", other.path, "--out", tmp_path / "e")
        assert_fails(result, 2, str(tmp_path / "one"), str(other.path), *words)
        assert not (tmp_path / "e").exists()

    german, french = (LanguagePair("en", "de"),), (LanguagePair("en", "fr"),)
    save_ours(tmp_path / "one", small_spec(), routes=german)
    refused(save_ours(tmp_path / "fr", small_spec(), routes=french), "en-de", "en-fr")
    other = save_ours(tmp_path / "other", small_spec(), pieces="unigram", routes=german)
    refused(other, "different target vocabularies")
    refused(save_ours(tmp_path / "tree", small_spec(), task="parse"), "different tasks")
    assert_fails(cli("models", "ensemble", tmp_path / "one", "-o", tmp_path / "e"), 2, "from 2")


def test_a_missing_member_is_named(unlike, tmp_path):
    path = joined(tmp_path / "e", *unlike).path
    (path / "members/2/weights.safetensors").unlink()
    with pytest.raises(dragoman.ModelError, match=r"members/2/weights\.safetensors is missing"):
        dragoman.load(path)
