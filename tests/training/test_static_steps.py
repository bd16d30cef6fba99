"""The step that a GPU replays as graphs, beside its plain twin. On a CPU it has no graphs."""

import copy
import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from support.models import SPECS

from dragoman import DragomanError
from dragoman.boundary import TokenPair
from dragoman.nn import Transformer
from dragoman.training import learner
from dragoman.training.hardware import Hardware
from dragoman.training.learner import Learner
from dragoman.training.loss import Objective
from dragoman.training.presets import PRESETS

CUDA = pytest.param(
    "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
)


def twins(monkeypatch, device, family="paper", **changes):
    monkeypatch.setattr(learner, "STATIC_DEVICES", (device,))
    torch.manual_seed(0)
    model, on = Transformer(SPECS[family]), Hardware(torch.device(device), torch.float32, 1)

    def made(cuda_graphs):
        own = copy.deepcopy(model)
        recipe = replace(PRESETS["tiny"].recipe, cuda_graphs=cuda_graphs, **changes)
        return Learner(own, Objective(own, 0, 0.1, recipe.consistency), recipe, on)

    return made(False), made(True)


def batch(seed, count=19):
    rng = np.random.default_rng(seed)
    sides = [rng.integers(1, 60, rng.integers(1, 14)).tolist() for _ in range(2 * count)]
    pairs = list(map(TokenPair, sides[::2], sides[1::2]))
    return [pairs], sum(len(pair.target) for pair in pairs)


def assert_alike(one, other):
    ours, theirs = one.weights(), other.weights()
    # A key's bias has no gradient but rounding, which Adam scales up to whole steps.
    for name in (name for name in ours if "w_k.bias" not in name):
        assert np.abs(ours[name] - theirs[name]).mean() < 2e-5, name


@pytest.mark.parametrize("device", ["cpu", CUDA])
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"optimizer": "adam", "clip_norm": 0},
        {"consistency": 2, "pass_tokens": 150},
        {"family": "t5"},
    ],
)
def test_it_learns_what_the_plain_step_does(monkeypatch, device, changes):
    plain, static = twins(monkeypatch, device, **changes)
    losses = [
        [each.step(*batch(step % 2), 1e-3 * step, (0, step)) for step in range(1, 7)]
        for each in (plain, static)
    ]
    lag = device == "cuda"
    assert losses[1][lag:] == pytest.approx(losses[0][: 6 - lag], rel=1e-3)
    assert_alike(plain, static)


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_a_step_with_a_nan_changes_no_weight(monkeypatch, device):
    _, static = twins(monkeypatch, device)
    static.step(*batch(0), 1e-3, (0,))
    before = copy.deepcopy(static.weights())
    losses = [static.step(batch(0)[0], math.nan, 1e-3, (0,)) for _ in range(2)]
    assert math.isnan(losses[1])
    assert all(np.array_equal(before[name], tensor) for name, tensor in static.weights().items())
    assert math.isfinite([static.step(*batch(0), 1e-3, (0,)) for _ in range(2)][1])


@pytest.mark.parametrize("which", [0, 1])
def test_running_out_of_memory_lowers_the_pass_and_goes_on(monkeypatch, caplog, which):
    unhurt, hurt = (twins(monkeypatch, "cpu")[which] for _ in range(2))
    unhurt.step(*batch(0), 1e-3, (0,))
    start, room = Transformer.start, [4]

    def cramped(self, source, *rest):
        if len(source) > room[0]:
            raise torch.OutOfMemoryError
        return start(self, source, *rest)

    monkeypatch.setattr(Transformer, "start", cramped)
    hurt.step(*batch(0), 1e-3, (0,))
    assert "ran out of memory" in caplog.text
    assert_alike(unhurt, hurt)
    room[0] = 0
    with pytest.raises(DragomanError, match="lower pass_tokens or max_length"):
        hurt.step(*batch(0), 1e-3, (0,))
