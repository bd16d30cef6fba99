"""The check that ends every import."""

import logging
import re
from dataclasses import replace

import numpy as np
import pytest
from support import T5_SMALL
from support.models import SPECS, save_bert, save_marian, save_ours

from dragoman.backends import _engine
from dragoman.backends.packing import PACKED
from dragoman.checkpoint.config import LanguagePair
from dragoman.errors import ModelError
from dragoman.models import store
from dragoman.models.importers.resolve import resolve
from dragoman.models.importers.verify import verify

ROUTES = (LanguagePair("en", "de"),)


@pytest.fixture
def mispack(monkeypatch):
    """Has the engine get one matrix transposed. It gives the names of all that are asked for."""
    pack, asked = _engine.Model.pack, []

    def choose(wrong, width):
        def changed(tensor, name):
            values = tensor(name)
            if values is not None and re.fullmatch(r"(?!.*norm|sketch).*\.weight", name):
                asked.append(name)
            return values.reshape(-1, width).T.ravel() if name == wrong else values

        monkeypatch.setattr(
            _engine.Model, "pack", lambda model, tensor: pack(model, lambda n: changed(tensor, n))
        )
        return asked

    return choose


@pytest.mark.parametrize(
    "family",
    [
        f if f in ("marian", "flan", "student") else pytest.param(f, marks=pytest.mark.slow)
        for f in SPECS
    ],
)
def test_sound_models_pass_and_any_one_transposed_matrix_fails(tmp_path, mispack, family):
    # Scaled embeddings would drown BART's random positions, and the real BART has none.
    spec = replace(SPECS[family], **{"scale_embeddings": False} if family == "bart" else {})
    save_ours(tmp_path, spec)
    asked = mispack(None, 1)
    verify(tmp_path)
    names = set(asked)
    assert len(names) >= 21
    for name in names:
        (tmp_path / PACKED).unlink()
        mispack(name, spec.d_model)
        print(name)
        with pytest.raises(ModelError, match="the engine and its plain twin disagree"):
            verify(tmp_path)


@pytest.mark.parametrize(("save", "width"), [(save_marian, 64), (save_bert, 48)])
def test_a_failed_check_installs_nothing(tmp_path, monkeypatch, mispack, save, width):
    monkeypatch.setenv("DRAGOMAN_HOME", str(tmp_path / "home"))
    save(path := tmp_path / "m")
    mispack("encoder.layers.1.feed_forward.out.weight", width)
    with pytest.raises(ModelError, match=f"^{path} was not installed: .* encoder's states by"):
        resolve(path)
    assert store.installed() == [] and not list((tmp_path / "home/models").glob("*/"))


def test_noise_installs_with_one_warning(tmp_path, caplog):
    save_marian(path := tmp_path / "m")
    assert (resolve(path).path / PACKED).exists()
    resolve(path)
    [record] = caplog.records
    assert record.levelno == logging.WARNING and f"{path} seems to write noise" in record.message


@pytest.mark.parametrize(
    ("token", "bias", "symptom"),
    [(1, 50, "does not depend on the source"), (1, -50, "does not end")],
)
def test_the_symptoms_of_noise(tmp_path, caplog, token, bias, symptom):
    save_ours(
        tmp_path, SPECS["marian"], lambda t: np.put(t["output_bias"], token, bias), routes=ROUTES
    )
    verify(tmp_path)
    assert symptom in caplog.text


def test_a_model_that_is_unsure_of_everything_is_noise(tmp_path, caplog):
    save_ours(tmp_path, SPECS["t5"], routes=ROUTES)
    verify(tmp_path)
    assert "unsure of every word" in caplog.text


@pytest.mark.parametrize(
    "name",
    [
        T5_SMALL,
        pytest.param("google/flan-t5-small", marks=pytest.mark.slow),
        pytest.param("facebook/bart-large-cnn", marks=pytest.mark.slow),
    ],
)
def test_real_models_pass_in_silence(t5, caplog, name):
    verify(resolve(name).weights().parent)
    assert "noise" not in caplog.text
