"""How often each pair occurs in an epoch: by its corpus's weight, its direction and its origin."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dragoman.training.recipe import Recipe

_MOST_HUMAN_COPIES = 16  # More would only be learnt by heart.


def copies(
    parts: NDArray[np.uint16], weights: Sequence[float], directions: Sequence[int], recipe: Recipe
) -> NDArray[np.int64]:
    """A count for each pair. `parts` has each pair's corpus, in rising order, and `weights` and
    `directions` a value for each corpus. The pairs of any further part are synthetic.

    No pair is left out: the least weight means once, and a fraction is spread evenly.
    """
    sizes = np.bincount(parts, minlength=len(weights) + 1)
    human, synthetic = sizes[:-1], sizes[-1]
    rates = np.array(weights, float)
    if human.any():
        weighted = np.bincount(directions, rates * human)[list(directions)]
        rates *= np.maximum(weighted, 1e-9) ** (1 / recipe.temperature - 1)
        rates /= rates[human > 0].min()
        # Synthetic pairs must not drown the human ones.
        wanted = synthetic * recipe.human_share / (1 - recipe.human_share)
        rates *= min(max(1, round(wanted / (rates @ human))), _MOST_HUMAN_COPIES)
    by_part = [
        np.diff(np.floor(np.arange(size + 1) * rate + 1e-6))
        for size, rate in zip(sizes, [*rates, 1.0], strict=True)
    ]
    return np.concatenate(by_part).astype(np.int64)
