from dataclasses import replace

import numpy as np
import pytest
import torch
from support.models import SPECS, save_forerunner, save_ours

from dragoman.backends.torch import load_network, padded
from dragoman.training.recipe import Recipe
from dragoman.training.reward import RewardObjective, gleu


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ([1, 2, 3], 1),
        ([4, 5], 0),
        ([], 0),
        ([1, 2], 3 / 6),
        ([1, 2, 3, 3], 6 / 10),
        ([3, 2, 1], 0.5),
    ],
)
def test_gleu_is_the_lesser_of_precision_and_recall(output, expected):
    assert gleu(output, [1, 2, 3]) == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["pre-norm", "student", "gnmt", "moe", "bytenet"])
def test_the_reward_alone_teaches_any_architecture(tmp_path, kind):
    folder = save_ours(tmp_path, SPECS[kind]) if kind in SPECS else save_forerunner(tmp_path, kind)
    model, cpu = load_network(folder), torch.device("cpu")
    recipe = replace(Recipe(), reward_samples=24, likelihood_weight=0)
    objective = RewardObjective(model, recipe, 0, 1)
    batch = *padded([[5, 6, 1], [7, 1]], cpu), *padded([[0, 9, 9, 9, 1], [0, 9, 9, 1]], cpu)
    torch.manual_seed(0)
    optimiser, missed = torch.optim.Adam(model.parameters(), 5e-3), []
    for _ in range(40):
        optimiser.zero_grad()
        (loss := objective(*batch)).backward()
        optimiser.step()
        missed.append(loss.item() / 7)
    assert np.mean(missed[-5:]) < missed[0] - 0.08
