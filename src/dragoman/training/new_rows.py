"""With LoRA, the embeddings of new characters are learnt, while the others stay frozen."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from dragoman.arrays import Floats
from dragoman.nn import Transformer


def learn_new_rows(model: Transformer, source_rows: int, target_rows: int) -> None:
    """Lets a frozen model learn the last rows of its embeddings and of its output matrix.

    They stand for characters that were just added to the vocabulary, and many of them start out
    equal. Unfreezing a whole table instead would cost more memory than all the adapters.
    """
    for table, count in (
        (model.source_embedding, source_rows),
        (model.target_embedding, target_rows),
        (model.output, target_rows),
    ):
        if table and count:
            table.new_rows = nn.Parameter(torch.zeros(count, model.spec.d_model))
            unit = _unit(table.weight[-count:].numpy())
            table.register_forward_hook(partial(_embed_with_new_rows, unit))
            if table is (model.output or model.target_embedding):
                scale = unit * (model.spec.d_model**-0.5 if model.spec.scale_output else 1)
                project = partial(_project_with_new_rows, table.new_rows, scale, model.project)
                model.project = project  # type: ignore[method-assign]


def with_new_rows(learnt: Mapping[str, Floats], name: str, tensor: Floats) -> Floats:
    """Merges what was learnt into the tensor `name`, if that is one of the tables."""
    if (change := learnt.get(name.replace(".weight", "") + ".new_rows")) is None:
        return tensor
    old, new = np.split(tensor, [-len(change)])
    return np.concatenate([old, new + _unit(new) * change])


def _unit(rows: Floats) -> float:
    """The unit of a change to these rows. Adam's steps have the same size whatever they change,
    and T5's embeddings are so large that they would hardly move."""
    return max(1.0, float(rows.std()))


def _embed_with_new_rows(unit: float, table: Any, ids: tuple[Tensor], vectors: Tensor) -> Tensor:
    among_new = ids[0] - (len(table.weight) - len(table.new_rows))
    changes = nn.functional.embedding(among_new.clamp(min=0), unit * table.new_rows)
    return vectors + changes * (among_new >= 0)[..., None]


def _project_with_new_rows(
    rows: Tensor, scale: float, project: Callable[[Tensor], Tensor], states: Tensor
) -> Tensor:
    logits = project(states)
    logits[..., -len(rows) :] += scale * states @ rows.T
    return logits
