"""The encoder of the second opinion, against transformers."""

import numpy as np
import pytest
import torch
import transformers
from support import assert_fails, cli, shared
from support.models import SPECS, edit_json, save_bert, save_ours
from support.pipeline import open_encoder

from dragoman.backends import _engine
from dragoman.backends.compute import Compute
from dragoman.errors import ModelError
from dragoman.models.importers import bert
from dragoman.models.importers.resolve import resolve
from dragoman.text.lines import read_lines

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SOURCES = [np.random.default_rng(n).integers(0, 60, n).tolist() for n in (1, 17, 150, 3, 512, 40)]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("bert")
    return path, save_bert(path, layers=3)


@torch.no_grad()
def oracle_states(oracle, ids):
    states = oracle(input_ids=torch.tensor([ids]), output_hidden_states=True).hidden_states
    return torch.cat(states[1:]).numpy()


def cosines(one, other):
    return (one * other).sum(-1) / np.linalg.norm(one, axis=-1) / np.linalg.norm(other, axis=-1)


def test_the_twin_gives_each_layer_as_transformers_does(saved):
    path, oracle = saved
    found = open_encoder(path, backend="torch").backend.start().encode(SOURCES)
    for ids, states in zip(SOURCES, found, strict=True):
        np.testing.assert_allclose(states, oracle_states(oracle, ids), atol=1e-4)


@pytest.mark.parametrize("instruction_set", _engine.instruction_sets())
def test_the_engine_is_close_to_transformers(saved, instruction_set, monkeypatch):
    path, oracle = saved
    monkeypatch.setenv("DRAGOMAN_ISA", instruction_set)
    found = open_encoder(path).backend.start().encode(SOURCES)
    for ids, states in zip(SOURCES, found, strict=True):
        assert np.abs(states - oracle_states(oracle, ids)).mean() < 0.02


@pytest.mark.parametrize("name", SPECS)
def test_the_engine_encodes_every_family_as_the_twin_does(tmp_path, name):
    folder = save_ours(tmp_path, SPECS[name])
    ours, twin = (Compute(backend=b).open(folder, []).start() for b in ("native", "torch"))
    for states, expected in zip(ours.encode(SOURCES), twin.encode(SOURCES), strict=True):
        assert np.abs(states - expected).mean() < 0.05 * np.abs(expected).mean()


def test_states_depend_on_neither_the_batch_nor_the_threads_nor_the_mapping(saved):
    backend = open_encoder(saved[0], threads=1).backend
    mapped = Compute(threads=2).open(resolve(saved[0]), [], backend.shared_weights).start()
    for ids, states in zip(SOURCES, mapped.encode(SOURCES), strict=True):
        assert np.array_equal(states, backend.start().encode([ids])[0])
    assert mapped.engine.cached_tokens() == 0
    assert mapped.encode([]) == []


def test_the_engine_refuses_what_an_encoder_cannot_do(saved):
    decoding = open_encoder(saved[0]).backend.start()
    for ids, fault in (([], "empty"), ([70], "vocabulary"), ([5] * 513, "last position")):
        with pytest.raises(ValueError, match=fault):
            decoding.encode([[4], ids])
    with pytest.raises(ValueError, match="no decoder"):
        decoding.add([[4]])


def test_only_the_layers_in_use_are_imported(tmp_path):
    save_bert(tmp_path, bert.LAYERS + 1)
    assert resolve(tmp_path).config.spec.encoder_layers == bert.LAYERS


def test_other_berts_are_refused(tmp_path):
    save_bert(tmp_path)
    edit_json(tmp_path / "config.json", position_embedding_type="relative_key")
    with pytest.raises(ModelError, match="position_embedding_type"):
        resolve(tmp_path)
    (tmp_path / "sentencepiece.bpe.model").unlink()
    with pytest.raises(ModelError, match="has no sentencepiece"):
        resolve(tmp_path)


def test_an_encoder_is_listed_and_does_not_translate(saved):
    assert_fails(cli("translate", "-m", saved[0], stdin=b"Hello.\n"), 2, "does not translate")
    assert saved[0].name[:20] in cli("models", "list").stdout


@pytest.mark.slow
def test_the_real_encoder():
    model, oracle = open_encoder(MINILM), transformers.AutoModel.from_pretrained(MINILM).eval()
    tokenizer = transformers.AutoTokenizer.from_pretrained(MINILM)
    for path in sorted(shared("data/flores").glob("devtest.*")):
        lines = list(read_lines(path))[::2]
        sources = [model.source_ids(line) for line in lines]
        assert sources == tokenizer(lines).input_ids
        for ids, states in zip(sources, model.backend.start().encode(sources[:5]), strict=False):
            assert cosines(states, oracle_states(oracle, ids)).mean(1).min() > 0.995
