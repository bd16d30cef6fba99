import math
from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support.models import SPECS, random_tensor

from dragoman import nn
from dragoman.spec import tensor_shapes

names = st.sampled_from(sorted(SPECS))
ids = st.lists(st.integers(0, 63), min_size=2, max_size=20)


@cache
def model_of(name):
    rng = np.random.default_rng(0)
    model = nn.Transformer(SPECS[name]).eval().requires_grad_(False)
    shapes = tensor_shapes(model.spec)
    model.load_state_dict({k: torch.tensor(random_tensor(k, s, rng)) for k, s in shapes.items()})
    return model


@pytest.mark.parametrize(
    ("spec", "count"),
    [(nn.TransformerSpec.base(), 44_138_496), (nn.TransformerSpec.big(), 176_357_376)],
)
def test_presets_have_the_papers_size(spec, count):
    with torch.device("meta"):
        parameters = dict(nn.Transformer(spec).named_parameters())
    assert parameters.pop("target_embedding.weight").shape == (37_000, spec.d_model)
    assert sum(p.numel() for p in parameters.values()) == count


@given(names, ids, ids, st.integers(1, 5))
def test_cached_decoding_equals_uncached(name, source, target, stride):
    model, source, target = model_of(name), torch.tensor([source]), torch.tensor([target])
    cache = model.start_cache(model.encode(source))
    steps = [model.project(model.decode(part, cache)) for part in target.split(stride, dim=1)]
    torch.testing.assert_close(torch.cat(steps, 1), model(source, target), atol=1e-4, rtol=0)


@given(names, ids, ids, st.data())
def test_a_later_token_never_changes_an_earlier_prediction(name, source, target, data):
    at = data.draw(st.integers(1, len(target) - 1))
    changed = [*target[:at], *((token + 1) % 64 for token in target[at:])]
    model, source = model_of(name), torch.tensor([source])
    before, after = (model(source, torch.tensor([t]))[0] for t in (target, changed))
    assert torch.equal(before[:at], after[:at])
    assert not torch.allclose(before[at], after[at])


@given(names, ids, ids, ids)
def test_padding_changes_nothing(name, source, padding, target):
    model, target = model_of(name), torch.tensor([target])
    mask = torch.arange(len(source + padding))[None] < len(source)
    padded = model(torch.tensor([source + padding]), target, mask)
    torch.testing.assert_close(padded, model(torch.tensor([source]), target), atol=1e-4, rtol=0)


def test_fused_attention_equals_equation_1():
    torch.manual_seed(0)
    attention, x = nn.MultiHeadAttention(SPECS["paper"]), torch.randn(2, 5, 48)
    mask = nn.causal_mask(torch.arange(5)[None], 5)
    q = attention.w_q(x).view(2, 5, 4, 12).transpose(1, 2)
    heads, weights = nn.scaled_dot_product_attention(q, *attention.keys_values(x), mask)
    expected = attention.w_o(heads.transpose(1, 2).reshape(2, 5, 48))
    torch.testing.assert_close(attention(x, mask=mask), expected)
    assert weights.triu(1).sum() == 0


def test_positional_encoding_is_the_papers():
    encoding = nn.positional_encoding(torch.tensor([7]), 512)[0]
    angle = 7 / 10000 ** (2 * 3 / 512)
    assert encoding[6:8].tolist() == pytest.approx([math.sin(angle), math.cos(angle)], abs=1e-5)
