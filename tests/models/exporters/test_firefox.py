"""Students, from training to Firefox's files and back.

The slow tests run Bergamot. They skip unless BERGAMOT_PYTHON names a Python that has the package.
"""

import json
import os
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from support import ROOT, assert_fails, cli, shared
from support.firefox import (
    LEXICAL,
    MODEL,
    candidates,
    container,
    random_weights,
    save_firefox,
    settings_of,
)
from support.models import SPECS, save_ours, sentences
from support.runs import carry_out, write_config, write_corpus

import dragoman
from dragoman import InputError, ModelError
from dragoman.boundary import TokenPair
from dragoman.checkpoint.folder import SHORTLIST, ModelFolder
from dragoman.corpora.corpus import Corpus
from dragoman.corpora.word_translations import learn_shortlist
from dragoman.models.exporters import firefox
from dragoman.models.importers.firefox.marian_binary import read_container
from dragoman.models.importers.resolve import resolve
from dragoman.spec import tensor_shapes
from dragoman.text.direction import Direction
from dragoman.training.presets import PRESETS
from dragoman.training.recipe import Budget
from dragoman.training.run_folder import copy_model
from dragoman.training.training_run import TrainingRun

RAW = {"guard": False, "split": False, "beam": 1}


def train(folder, start, steps, rule=str.upper, target="de", **config):
    corpus = Corpus.find(write_corpus(folder / "train.tsv", rule), Direction("en", target))
    settings = write_config(folder / "config.toml", validations=1, **config)
    budget = Budget("steps", steps)
    training = TrainingRun(train=[corpus], start=start, config=settings, budget=budget)
    carry_out(training, folder / "out")
    return ModelFolder.open(folder / "out")


@pytest.fixture(scope="module")
def student(tmp_path_factory):
    return train(tmp_path_factory.mktemp("student"), "student", 250)


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    path = write_corpus(tmp_path_factory.mktemp("texts") / "test.tsv", count=50, seed=1)
    return [line.partition("\t")[0] for line in path.read_text().splitlines()]


def export(folder, out, text=None):
    out.mkdir()
    firefox.write(folder, out, text)
    return out


def translations(model, texts, **options):
    return [each.text for each in dragoman.load(model).translate(texts, **RAW, **options)]


def equal_share(one, other):
    return np.mean([a == b for a, b in zip(one, other, strict=True)])


def test_the_preset_is_firefoxs_tiny(tmp_path):
    tiny = random_weights(d=256, d_ff=1536, depths=(6, 2))
    spec = PRESETS["student"].shape.spec("transformer", 64, None)
    assert spec == resolve(save_firefox(tmp_path, tiny)).config.spec
    weights = tensor_shapes(replace(spec, vocab_size=32_000)).values()
    assert round(sum(map(np.prod, weights)) / 1e6) == 17


def test_a_student_learns_and_gives_the_same_once_exported_and_imported(student, texts, tmp_path):
    trained = translations(student.path, texts)
    assert student.shortlist() and equal_share(trained, map(str.upper, texts)) > 0.5
    result = cli("models", "export", student.path, "--format", "firefox", "--out", tmp_path)
    assert result.returncode == 0, result.stderr
    names = "lex.50.50.ende.s2t.bin metadata.json model.ende.intgemm.alphas.bin vocab.ende.spm"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["README.md", *names.split()]
    assert translations(tmp_path, texts) == trained
    again = resolve(tmp_path)
    assert again.config.search == student.config.search
    for name, tensor in student.tensors().items():
        assert np.array_equal(again.tensor(name)[: len(tensor)], tensor), name


def test_each_matrix_gets_a_multiplier_that_fits_its_inputs(student, tmp_path):
    [model] = export(student, tmp_path / "out").glob("model.*")
    items = read_container(model.read_bytes())
    matrices = [name for name, item in items.items() if item.is_quantised and item.shape[0] > 1]
    assert len(matrices) == 1 + 6 + 8
    ranges = {name: 127 / items[f"{name}_QuantMultA"].floats()[0] for name in [*matrices, "none"]}
    assert ranges["none"] == pytest.approx(ranges["Wemb"], rel=1e-4)
    assert ranges["encoder_l1_self_Wq"] == ranges["encoder_l1_self_Wv"]
    assert 2 < ranges["encoder_l1_ffn_W1"] < 8  # It reads a norm's output.


def test_without_its_run_a_student_learns_its_shortlist_from_text(student, texts, tmp_path, caplog):
    copy_model(student.path, tmp_path / "bare")
    (tmp_path / "bare" / SHORTLIST).unlink()
    bare = ModelFolder.open(tmp_path / "bare")
    with pytest.raises(InputError, match="give --text"):
        export(bare, tmp_path / "none")
    (text := tmp_path / "text").write_text("\n".join(texts))
    exported = export(bare, tmp_path / "out", text)
    assert "only 50 sentences" in caplog.text
    shortlist, (source, target) = resolve(exported).shortlist(), bare.tokenizer()
    reached = [
        set(target.encode(output)) <= candidates(shortlist, source.encode(text))
        for text, output in zip(texts, translations(bare.path, texts), strict=True)
    ]
    assert np.mean(reached) >= 0.9


@pytest.mark.parametrize("source_size", [None, 72])
def test_an_imported_model_keeps_its_weights_and_shortlist(tmp_path, source_size):
    first = resolve(save_firefox(tmp_path / "in", random_weights(source_size=source_size)))
    second = resolve(export(first, tmp_path / "out"))
    assert (second.config.spec, second.config.routes) == (first.config.spec, first.config.routes)
    for name, tensor in first.tensors().items():
        assert np.allclose(second.tensor(name), tensor, rtol=1e-4), name
    for piece in range(source_size or 64):
        assert candidates(first.shortlist(), [piece]) == candidates(second.shortlist(), [piece])


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """An imported model that has learnt a letter which its vocabulary lacked."""
    folder = tmp_path_factory.mktemp("tuned")
    original = resolve(save_firefox(folder / "in"))
    options = {"model": "", "target": "es", "learning_rate": 0.003}
    return original, train(folder, original, 150, lambda text: text.replace("e", "é"), **options)


@pytest.mark.slow
def test_fine_tuning_adds_to_the_shortlist_and_can_be_exported(tuned, tmp_path):
    original, model = tuned
    new_id = model.tokenizer().target.ids["é"]
    assert new_id >= 64 and model.config.spec.vocab_size % 8
    listed = candidates(model.shortlist(), [30, 0])
    assert {new_id, *candidates(original.shortlist(), [30, 0])} <= listed
    again = resolve(export(model, tmp_path / "out"))
    assert again.config.spec.vocab_size % 8 == 0
    assert again.tokenizer().target.encode("é") == model.tokenizer().target.encode("é")
    assert again.tensor("output_bias")[-1] < -100


def test_a_shortlist_holds_the_translations_and_not_the_bystanders():
    rng = np.random.default_rng(0)
    sources = rng.integers(1, 1000, (4000, 8))
    pairs = [TokenPair([*ids, 0], [*(1000 + rng.permutation(ids)), 0]) for ids in sources]
    shortlist = learn_shortlist(pairs, 1000, 2000)
    lists = [candidates(shortlist, [piece]) for piece in range(1, 1000)]
    assert all(1000 + piece in ids and len(ids) <= 100 for piece, ids in enumerate(lists, 1))


def test_another_shape_or_format_is_refused(student, tmp_path):
    with pytest.raises(ModelError, match="its decoder_history is 'attention', not 'ssru'; train"):
        export(save_ours(tmp_path / "marian", SPECS["marian"]), tmp_path / "a")
    with pytest.raises(ModelError, match="multiples of 64"):
        export(save_ours(tmp_path / "narrow", SPECS["student"]), tmp_path / "b")
    result = cli("models", "export", student.path, "--format", "transformers", "-o", tmp_path / "c")
    assert_fails(result, 2, "SSRU", "--format firefox")


def bergamot(folder, texts, *options):
    if not (python := os.environ.get("BERGAMOT_PYTHON")):
        pytest.skip("needs BERGAMOT_PYTHON; docs/firefox.md says how to install it")
    worker = ROOT / "benchmarks" / "firefox" / "peer_bergamot.py"
    command = [python, worker, folder, "1", "1024", "2", *options]
    request = json.dumps({"lines": texts, "singly": True})
    return json.loads(subprocess.check_output(command, input=request, text=True))["outputs"]


def same_starts(ours, theirs, characters):
    """A random model has many near ties, and once rounding has tipped one the rest differs."""
    return equal_share(*([text[:characters] for text in each] for each in (ours, theirs)))


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["shortlist"]])
def test_bergamot_translates_as_we_do_with_a_student(student, texts, tmp_path, options):
    theirs = bergamot(export(student, tmp_path / "out"), texts, *options)
    assert equal_share(theirs, translations(student.path, texts)) >= 0.9


@pytest.mark.slow
def test_bergamot_runs_split_and_grown_vocabularies(tuned, tmp_path):
    split = resolve(save_firefox(tmp_path / "in", random_weights(source_size=72, source_gain=4)))
    texts = [text for text in sentences(100) if len(text) > 20]
    for name, model in (("split", split), ("grown", tuned[1])):
        theirs = bergamot(export(model, tmp_path / name), texts)
        assert len({text[:12] for text in theirs}) > 5, name
        assert same_starts(theirs, translations(model.path, texts), 12) >= 0.8, name


@pytest.mark.slow
def test_random_weights_round_the_real_files_translate_as_in_bergamot(tmp_path):
    real = shared("data/model-files/firefox-en-es")
    texts = shared("data/wmt-news/newstest2013.en-es.en").read_text().splitlines()[:120]
    weights = random_weights(32_000, d=256, d_ff=1536, depths=(6, 2), source_gain=2)
    (folder := tmp_path / "real").mkdir()
    (folder / MODEL).write_bytes(container(weights, settings_of(weights)))
    for name in (LEXICAL, "vocab.esen.spm"):
        (folder / name).write_bytes((real / name).read_bytes())
    theirs = bergamot(folder, texts)
    assert len({text[:20] for text in theirs}) > 30
    assert same_starts(theirs, translations(folder, texts), 20) >= 0.75
