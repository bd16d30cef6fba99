"""The weights that a new model starts from."""

import torch
from torch import Tensor

from dragoman.arrays import Floats
from dragoman.backends.torch import build
from dragoman.checkpoint.config import ModelConfig
from dragoman.checkpoint.folder import Module
from dragoman.spec import TransformerSpec
from dragoman.training.recipe import Shape

# For each head, how many tokens ahead it starts out looking. A parser's word is two tokens.
_AHEAD = {
    "encoder.layers.0.self_attention": (-1, 1, -2, 2),
    "encoder.layers.1.self_attention": (-2, 2, -4, 4),
    "decoder.layers.0.self_attention": (-1, -2, -3),
    "decoder.layers.0.cross_attention": (0, 1, -1, 2),
    "decoder.layers.1.cross_attention": (0, 1),
}
_SHARPNESS = 2.5


def first_weights(
    config: ModelConfig, shape: Shape, seed: int, module: Module | None
) -> dict[str, Floats]:
    torch.manual_seed(seed)
    weights = build(config.architecture, config.spec, module=module).state_dict()
    if config.architecture == "transformer" and shape.initialisation == "identity":
        # Each sublayer then starts as the identity, which allows a high rate from the first step.
        for name, tensor in weights.items():
            if name.endswith(("w_o.weight", "w_2.weight")):
                tensor.zero_()
        if config.task == "parse" and shape.positions == "sinusoids":
            _aim_heads(weights, config.spec)
    return {name: tensor.numpy() for name, tensor in weights.items()}


def _aim_heads(weights: dict[str, Tensor], spec: TransformerSpec) -> None:
    """A parser's nth token out belongs to its nth token in, which is slow to learn.

    PE(pos + k) is a rotation of PE(pos) (section 3.5 of the paper). So a head whose keys are the
    fastest sinusoids, and whose queries are their rotation, looks k tokens ahead.
    """
    d_k = spec.d_k
    width = min(d_k, spec.d_model // 4) // 2 * 2
    frequencies = 1e4 ** (-torch.arange(0, width, 2) / spec.d_model)
    for table in ("source_embedding", "target_embedding"):
        weights[f"{table}.weight"][:, :width] = 0  # Words would drown the positions there.
    for name, offsets in _AHEAD.items():
        for head, k in enumerate(offsets[: spec.heads] if f"{name}.w_q.weight" in weights else ()):
            angles = zip((k * frequencies).cos(), (k * frequencies).sin(), strict=True)
            rotation = torch.block_diag(*(torch.tensor([[c, s], [-s, c]]) for c, s in angles))
            for matrix, block in (("w_q", rotation), ("w_k", torch.eye(width))):
                rows = weights[f"{name}.{matrix}.weight"][head * d_k : (head + 1) * d_k]
                rows.mul_(0.3)[:width, :width] = _SHARPNESS * block
