"""The records that describe a model, its search and its training."""

from dataclasses import replace

import pytest

from dragoman import InputError
from dragoman.checkpoint.folder import ModelFolder
from dragoman.checkpoint.tuning import Tuning
from dragoman.options import SearchOptions
from dragoman.spec import TransformerSpec
from dragoman.training.recipe import Recipe, Shape

SPEC = TransformerSpec(vocab_size=64)


@pytest.mark.parametrize(
    ("record", "field", "choices"),
    [
        (SPEC, "positions", "interleaved, halves, marian, shifted, learned, relative"),
        (SPEC, "norm", "layer, rms"),
        (SPEC, "norm_position", "post, pre"),
        (SPEC, "activation", "relu, gelu, gelu_tanh, swish"),
        (SPEC, "decoder_history", "attention, ssru"),
        (SearchOptions(), "penalty_form", "power, paper"),
        (Tuning(), "alignment_step", "input, output"),
        (Shape(), "activation", "relu, gelu, gelu_tanh, swish"),
        (Recipe(), "optimizer", "adam, muon"),
        (Recipe(), "schedule", "inverse_sqrt, linear"),
    ],
)
def test_an_unknown_choice_is_refused_with_the_known_ones(record, field, choices):
    with pytest.raises(InputError, match=f"^{field} is 'learnt'; choose from {choices}$"):
        replace(record, **{field: "learnt"})


def test_a_models_configuration_is_checked_too(toy):
    config = ModelFolder.open(toy).config
    for record, field in ((config, "task"), (config, "architecture"), (config.tokenizer, "kind")):
        with pytest.raises(InputError, match=f"{field} is 'other'; choose from"):
            replace(record, **{field: "other"})
