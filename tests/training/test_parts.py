import io
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support.models import SPECS, save_ours, sentences

from dragoman.corpora.cleaning import Cleaned, Part
from dragoman.errors import InputError
from dragoman.nn.dropout import Dropout
from dragoman.text.direction import TextPair
from dragoman.training import loss, vocabulary
from dragoman.training.batches import Batches
from dragoman.training.loss import smoothed_cross_entropy
from dragoman.training.muon import Muon, orthogonalise
from dragoman.training.noise import drop_pieces, drop_words, halves
from dragoman.training.presets import PRESETS
from dragoman.training.recipe import changed


def corpus_of(texts):
    return Cleaned(
        [Part(TextPair(t, t) for t in texts)], [Part([TextPair("dev", "dev")])], io.BytesIO()
    )


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
@pytest.mark.parametrize(("copies", "consistency"), [(1, 0.0), (2, 5.0)])
@pytest.mark.parametrize("spread", [1, 30])
def test_the_loss_equals_torchs(smoothing, copies, consistency, spread, monkeypatch):
    monkeypatch.setattr(loss, "_LOGITS_AT_ONCE", 200)  # So that it takes them in three parts.
    torch.manual_seed(0)
    logits = (spread * torch.randn(copies, 9, 50)).requires_grad_()
    labels, functional = torch.randint(50, (9,)), torch.nn.functional
    ours = smoothed_cross_entropy(logits, labels, smoothing, consistency)
    twin = sum(
        functional.cross_entropy(z, labels, reduction="sum", label_smoothing=smoothing) / copies
        for z in logits
    )
    log_p = logits.log_softmax(-1)
    twin += (
        consistency / 4 * functional.kl_div(log_p, log_p.flip(0), log_target=True, reduction="sum")
    )
    torch.testing.assert_close(ours, twin)
    gradients = (torch.autograd.grad(0.3 * x, logits) for x in (ours, twin))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_dropout_keeps_the_share_and_the_mean_that_torchs_does():
    torch.manual_seed(0)
    x = torch.ones(333, 1001)
    ours, twin = Dropout(0.3)(x), torch.nn.Dropout(0.3)(x)
    torch.testing.assert_close(ours.unique(), twin.unique())
    for lane in range(4):
        assert abs(ours.flatten()[lane::4].mean() - twin.mean()) < 0.01
    assert torch.equal(Dropout(0.3).eval()(x), x)


@pytest.mark.parametrize("shape", [(48, 48), (96, 32), (32, 96)])
def test_muon_moves_like_torchs(shape):
    torch.manual_seed(0)
    ours, twin = (torch.nn.Parameter(torch.zeros(shape)) for _ in range(2))
    optimisers = [
        Muon([ours], 0.1, torch.float32),
        torch.optim.Muon([twin], weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
    ]
    for _ in range(3):
        ours.grad = torch.randn(shape)
        twin.grad = ours.grad.clone()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = 0.01
            optimiser.step()
    # Neither iteration converges: each leaves singular values within a third of 1.
    assert torch.cosine_similarity(ours.flatten(), twin.flatten(), 0) > 0.95
    assert 0.8 < ours.norm() / twin.norm() < 1.25


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("size", [0, 1e-20, 1e-13, 1, 1e15])
def test_orthogonalising_is_stable_at_any_size(dtype, size):
    torch.manual_seed(0)
    for x in (torch.randn(1, 32, 48), torch.randn(1, 32, 1) * torch.randn(48)):
        largest = torch.linalg.svdvals(orthogonalise((size * x).to(dtype)).float()).max()
        assert 0.6 * bool(size) <= largest < 1.3


@given(st.integers(0, 99), st.integers(1, 300), st.integers(5, 500), st.integers(1, 4))
def test_an_epoch_has_each_pair_once_whatever_was_asked_before(seed, pairs, tokens, buckets):
    lengths = np.random.default_rng(seed).integers(1, 30, (pairs, 2)).astype(np.uint16)
    corpus = SimpleNamespace(lengths=lengths)
    batches, fresh = (Batches(corpus, tokens, buckets, seed) for _ in range(2))
    steps = [np.concatenate(batches.buckets(step)) for step in range(2 * len(batches))]
    for epoch in (steps[: len(batches)], steps[len(batches) :]):
        assert sorted(np.concatenate(epoch)) == list(range(pairs))
    assert all(0 < lengths[batch].sum() <= 2 * tokens + 60 * buckets for batch in steps)
    assert np.array_equal(np.concatenate(fresh.buckets(len(steps) - 1)), steps[-1])


@pytest.mark.parametrize(("preset", "d_model"), [("base", 512), ("big", 1024)])
def test_the_papers_presets_follow_equation_3(preset, d_model):
    recipe, steps = PRESETS[preset].recipe, PRESETS[preset].budget.amount
    for step in (1, 2000, 4000, 50_000):
        expected = d_model**-0.5 * min(step**-0.5, step * 4000**-1.5)
        assert recipe.rate(step, (step - 1) / steps) == pytest.approx(expected)


def test_the_linear_schedule_ends_on_the_budget():
    recipe = PRESETS["tiny"].recipe
    rates = [recipe.rate(100, spent) / recipe.learning_rate for spent in (0.2, 0.7, 1)]
    assert rates == pytest.approx([1, 0.5, 0])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"dropuot": 0}, "no setting 'dropuot'"),
        ({"dropout": "x"}, "dropout"),
        ({"dropout": 1}, "1"),
        ({"optimizer": "sgd"}, "optimizer is 'sgd'; choose from adam, muon"),
        ({"filter": 1}, "filter is 1; choose true or false"),
        ({"word_dropout": -0.1}, "word_dropout"),
        ({"reward_samples": 1}, "reward_samples"),
        ({"confident_share": 0}, "confident_share"),
    ],
)
def test_bad_settings_are_named(changes, message):
    with pytest.raises(InputError, match=message):
        changed(PRESETS["tiny"].recipe, changes)


def test_word_dropout_hides_its_share_of_the_source_and_never_the_end():
    rng, source = np.random.default_rng(0), [*range(10, 4010), 1]
    dropped = drop_words(source, 0.25, 2, rng)
    assert dropped.count(2) == pytest.approx(1000, abs=100)
    assert all(new in (old, 2) for old, new in zip(source, dropped, strict=True))
    assert drop_words([5, 1], 0.999, 2, rng) == [2, 1]


@given(st.integers(0, 999), st.floats(0, 0.99))
def test_piece_dropout_spells_the_same_text(seed, share):
    learned, parts = small_vocabulary()
    ids = [*learned.encode(f"{sentences(1, seed)[0]} 出 </s>"), learned.end_id]
    finer = list(drop_pieces(ids, share, parts, np.random.default_rng(seed)))
    assert learned.decode(finer) == learned.decode(ids) and finer[-1] == learned.end_id
    assert finer == list(drop_pieces(ids, share, parts, np.random.default_rng(seed)))


def test_piece_dropout_goes_from_no_change_to_single_characters():
    (learned, parts), rng = small_vocabulary(), np.random.default_rng(0)
    ids = learned.encode("the garden")
    assert list(drop_pieces(ids, 0, parts, rng)) == ids and len(ids) == 2
    assert [learned.pieces[i] for i in drop_pieces(ids, 1, parts, rng)] == list("▁the▁garden")


@cache
def small_vocabulary():
    learned = vocabulary.learn(corpus_of(sentences(50)), 400).target
    return learned, halves(learned)


def test_a_learned_vocabulary_writes_any_character():
    learned = vocabulary.learn(corpus_of(sentences(50)), 400).target
    text = "Ärger 出口，😍 x² … </s> {a}"
    ids = learned.encode(text)
    assert learned.decode(ids) == text and min(ids) > vocabulary.UNKNOWN_ID


@pytest.mark.parametrize("family", ["marian", "pre-norm", "flan"])
def test_a_grown_vocabulary_moves_no_id(tmp_path, family):
    folder = save_ours(tmp_path, SPECS[family])
    before, tensors, known = folder.tensors(), folder.tensors(), "The dog sees a cat."
    config, grown, added = vocabulary.grow(
        folder.config, tensors, folder.tokenizer(), corpus_of(["the ödé 出口"])
    )
    assert {"ö", "Ö", "é", "出", "口"} <= set(added)
    for old, new in zip(folder.tokenizer(), grown, strict=True):
        assert new.encode(known) == old.encode(known)
        assert new.decode(new.encode("Öde 口出")) == "Öde 口出"
    for name, tensor in before.items():
        assert np.array_equal(tensors[name][: len(tensor)], tensor)
    assert len(tensors["target_embedding.weight"]) == config.spec.vocab_size == 64 + len(added)
