import numpy as np
import pytest
import torch
from support.models import FORERUNNERS, save_forerunner
from support.pipeline import open_model

import dragoman
from dragoman.backends.compute import Compute
from dragoman.backends.torch import load_network, padded
from dragoman.boundary import TokenPair
from dragoman.nn.forerunners.moe import CHOSEN, SparseMixture
from dragoman.options import SearchOptions
from dragoman.pipeline.batch import run_alone
from dragoman.pipeline.generate.word_alignment import WordPair, align, words
from dragoman.search.beam import Request, Search


@pytest.fixture(params=FORERUNNERS)
def folder(request, tmp_path):
    return save_forerunner(tmp_path, request.param)


def test_search_with_a_reordered_and_refilled_state_scores_like_one_pass_alone(folder):
    backend, rng = Compute().open(folder, [0]), np.random.default_rng(0)
    sources = [rng.integers(3, 60, n).tolist() for n in (9, 2, 14, 5)]
    search, results = Search(backend.start(), 0, 1), []
    for key, source in enumerate(sources):
        search.add([(key, Request(source, SearchOptions(beam=3, max_length=7)))])
        results += search.step() + search.step()
    while search:
        results += search.step()
    assert len(results) == len(sources)
    for key, hypotheses in results:
        for found in hypotheses:
            [alone] = backend.score([TokenPair(sources[key], found.tokens + [1] * found.ended)])
            assert found.log_prob == pytest.approx(alone.sum(), abs=1e-3)


def test_a_later_token_never_changes_an_earlier_prediction(folder):
    backend = Compute().open(folder, [0])
    one, other = backend.score(
        [TokenPair([5, 6, 7], [8, 9, 10, 11]), TokenPair([5, 6, 7], [8, 9, 10, 30])]
    )
    np.testing.assert_allclose(one[:3], other[:3], atol=1e-5)


def test_one_context_vector_is_all_that_the_plain_rnn_keeps(tmp_path):
    model = load_network(save_forerunner(tmp_path, "rnn"))
    for length in (2, 50):
        state = model.start(torch.ones(1, length, dtype=int), torch.ones(1, length, dtype=bool))
        assert state.source == [] and [x.shape for x in state.carried] == [(1, 2, 80)] * 2


def test_the_viewer_shows_an_alignment_where_there_is_one(folder):
    layers = {"ffnn": 0, "rnn": 0, "bytenet": 0, "conv": 2}.get(folder.config.architecture, 1)
    translator = dragoman.load(folder.path)
    if not layers:
        with pytest.raises(dragoman.InputError, match="has no attention"):
            translator.attention("the dog", "a cat sees")
        return
    weights = translator.attention("the dog", "a cat sees").weights("cross")
    assert weights.shape == (layers, 1, 4, 3)
    np.testing.assert_allclose(weights.sum(-1), 1, atol=1e-5)


def test_tags_are_placed_and_the_engine_is_refused(folder):
    model, source, target = open_model(folder.path), "The dog", "sees a cat"
    [shares] = run_alone(
        align(model, [WordPair(source, words(source), target, words(target))]), model
    )
    np.testing.assert_allclose(shares.sum(1), np.ones(3), atol=1e-5)
    with pytest.raises(dragoman.InputError, match="--backend torch"):
        dragoman.load(folder.path, backend="native")


def test_padding_changes_nothing(folder):
    backend, rng = Compute().open(folder, [0]), np.random.default_rng(0)
    sizes = [(3, 12), (17, 2), (5, 5), (10, 30)]
    pairs = [TokenPair(*(rng.integers(3, 60, n).tolist() for n in size)) for size in sizes]
    for pair, together in zip(pairs, backend.score(pairs), strict=True):
        np.testing.assert_allclose(together, backend.score([pair])[0], atol=1e-4)


def test_bytenet_unfolds_its_source_and_reads_zeros_beyond(tmp_path):
    model = load_network(save_forerunner(tmp_path, "bytenet"))
    state = model.start(*padded([[5] * 10, [6] * 3], torch.device("cpu")))
    assert state.source_mask.sum(1).tolist() == [12, 4]
    assert state.source[0][1, :4].abs().sum(1).all() and not state.source[0][1, 4:].any()


def test_a_fast_forward_path_passes_no_lstm(tmp_path):
    """With the bottom layers' outputs at zero, the words still reach the top of the encoder."""
    model = load_network(save_forerunner(tmp_path, "deep-att"))
    for column in model.columns:
        column[0].register_forward_hook(lambda _, __, out: (torch.zeros_like(out[0]), out[1]))
    values = model.start(*padded([[5, 6], [7, 8]], torch.device("cpu"))).source[0]
    assert (values[0] - values[1]).abs().max() > 0.01


def test_the_coverage_penalty_is_equation_14(tmp_path):
    backend = Compute().open(save_forerunner(tmp_path, "gnmt"), [0])
    options = SearchOptions(beam=3, max_length=6, coverage_penalty=0.4)
    sources, search, results = [[5, 6, 7, 8, 9, 1], [7, 1]], Search(backend.start(), 0, 1), []
    for key, source in enumerate(sources):
        search.add([(key, Request(source, options))])
        results += search.step()
    while search:
        results += search.step()
    penalties = []
    for key, hypotheses in results:
        for found in hypotheses:
            length = len(found.tokens) + found.ended
            [weights] = backend.start().align(
                [TokenPair(sources[key], found.tokens[: length - 1])], 0
            )
            penalties.append(0.4 * np.log(np.minimum(weights.sum(0), 1)).sum())
            assert found.score == pytest.approx(found.log_prob / length + penalties[-1], abs=1e-4)
    assert min(penalties) < -0.001


def test_a_sparse_mixture_equals_all_experts_times_their_gates():
    torch.manual_seed(0)
    mixture, x = SparseMixture(16, 6).eval(), torch.randn(3, 7, 16)
    torch.nn.init.normal_(mixture.w_g)
    y, (gates, _) = mixture(x)
    twin = sum(gates[..., i, None] * expert(x) for i, expert in enumerate(mixture.experts))
    torch.testing.assert_close(y, twin)
    assert ((gates > 0).sum(-1) == CHOSEN).all()


def test_the_balancing_loss_revives_starved_experts(tmp_path):
    torch.manual_seed(0)
    model, ids = load_network(save_forerunner(tmp_path, "moe")), torch.randint(3, 60, (32, 12))
    mask, gates = ids > 0, [mixture.w_g for mixture in model.mixtures.values()]
    model.train()
    for mixture in model.mixtures.values():  # A constant input, on which two experts mostly win.
        mixture.register_forward_pre_hook(lambda _, x: x[0] + 1)
        mixture.w_g.data[:, :2] = 2 / len(mixture.w_g)

    def step():
        model.decode(ids, state := model.start(ids, mask))
        loads = torch.stack([(r.gates > 0).float().mean((0, 1)) for r in state.routings.values()])
        return model.auxiliary_loss(state, mask), loads.min() / loads.mean()

    optimiser = torch.optim.Adam(gates, 0.0002)
    assert step()[1] < 0.3
    for _ in range(60):
        optimiser.zero_grad()
        step()[0].backward()
        optimiser.step()
    assert step()[1] > 0.6
