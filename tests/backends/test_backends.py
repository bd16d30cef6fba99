"""The engine against the torch backend, and both against the boundary's contract."""

import time

import numpy as np
import pytest
import torch
from support.models import SPECS, save_ours, small_spec

from dragoman import ModelError
from dragoman.backends import _engine
from dragoman.backends.compute import Compute
from dragoman.backends.graphs import StaticCache
from dragoman.backends.packing import PACKED
from dragoman.backends.torch import TorchDecoding, load_network
from dragoman.boundary import Rows, TokenPair
from dragoman.errors import InputError
from dragoman.search.prediction import id_table
from dragoman.spec import tensor_shapes

# The mean difference of a token's log-probability between int8 and float32, on random models.
TOLERANCE = {
    "paper": 0.025,
    "marian": 0.025,
    "pre-norm": 0.025,
    "bart": 0.015,
    "m2m100": 0.0175,
    "student": 0.025,
    "t5": 0.005,
    "flan": 0.06,
}


def random_pairs(count=24, longest=30):
    rng = np.random.default_rng(0)

    def ids():
        return rng.integers(1, 60, rng.integers(1, longest)).tolist()

    return [TokenPair(ids(), ids()) for _ in range(count)]


def scores(folder, backend, pairs=None, **compute):
    loaded = Compute(backend, **compute).open(folder, [0])
    return np.concatenate(loaded.score(pairs or random_pairs()))


def rows(slots, parents, tokens, **lists):
    arrays = (np.array(values, np.int32) for values in (slots, parents, tokens))
    return Rows(
        *arrays, **{name: id_table(len(ids), dict(enumerate(ids))) for name, ids in lists.items()}
    )


@pytest.mark.parametrize("instruction_set", _engine.instruction_sets())
@pytest.mark.parametrize("family", SPECS)
def test_the_engine_scores_like_torch(tmp_path, monkeypatch, family, instruction_set):
    monkeypatch.setenv("DRAGOMAN_ISA", instruction_set)
    folder = save_ours(tmp_path, SPECS[family])
    assert np.abs(scores(folder, "native") - scores(folder, "torch")).mean() < TOLERANCE[family]


@pytest.mark.parametrize("family", SPECS)
def test_zeroing_any_one_bias_breaks_that_tolerance(tmp_path, family):
    spec = SPECS[family]
    reference = scores(save_ours(tmp_path / "whole", spec), "torch")
    # A key's bias adds the same to all of a query's scores, so the softmax cancels it.
    biases = [name for name in tensor_shapes(spec) if "bias" in name and "w_k" not in name]
    errors = {}
    for name in biases:
        broken = save_ours(tmp_path / name, spec, lambda tensors, name=name: tensors[name].fill(0))
        errors[name] = np.abs(scores(broken, "native") - reference).mean()
    assert errors and {name: e for name, e in errors.items() if e < TOLERANCE[family]} == {}


@pytest.mark.parametrize("family", ["marian", "t5"])
def test_sources_of_1024_tokens_work(tmp_path, family):
    folder = save_ours(tmp_path, SPECS[family])
    ids = np.random.default_rng(0).integers(1, 60, 1024).tolist()
    pairs = [TokenPair(ids, ids[:300])]
    difference = scores(folder, "native", pairs) - scores(folder, "torch", pairs)
    assert np.abs(difference).mean() < TOLERANCE[family]


@pytest.mark.parametrize("family", SPECS)
def test_the_engine_aligns_like_torch(tmp_path, family):
    folder = save_ours(tmp_path, SPECS[family])
    native, reference = (Compute(backend).open(folder, [0]) for backend in ("native", "torch"))
    for pair in random_pairs(4):
        for layer in (0, 1):
            [weights] = native.start().align([pair], layer)
            assert weights.shape == (1 + len(pair.target), len(pair.source))
            difference = np.abs(weights - reference.start().align([pair], layer)[0]).sum(1).mean()
            assert difference < (0.12 if family == "flan" else 0.06)  # Its random heads are sharp.


def test_scores_are_identical_at_any_batch_and_thread_count(tmp_path):
    folder, pairs = save_ours(tmp_path, SPECS["flan"]), random_pairs(250, 8)
    alone = Compute(threads=1).open(folder, [0])
    expected = np.concatenate([alone.score([pair])[0] for pair in pairs])
    for threads in (1, 2, 5):
        assert np.array_equal(scores(folder, "native", pairs, threads=threads), expected)


@pytest.mark.parametrize("backend", ["native", "torch", "static", "cuda"])
@pytest.mark.parametrize("family", ["paper", "t5", "student"])
def test_a_cache_that_is_reordered_and_refilled_equals_none(tmp_path, backend, family):
    if backend == "static" and family == "student":
        pytest.skip("an SSRU never gets the static cache")
    if backend == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    compute = Compute(precision="float32", device="cuda" if backend == "cuda" else None)
    compute = Compute() if backend == "native" else compute
    loaded = compute.open(folder := save_ours(tmp_path, SPECS[family]), [0])
    decoding, rng = loaded.start(), np.random.default_rng(0)
    if backend == "static":
        network = load_network(folder).eval()
        decoding = TorchDecoding(network, 0, StaticCache(network), torch.tensor([0]))
    sources, live = {}, []  # A live row is its slot, its parent and its tokens.
    for step in range(40):
        if step % 3 == 0:
            source = rng.integers(1, 60, rng.integers(1, 9 + 2 * step)).tolist()
            [slot] = decoding.add([source])
            sources[slot] = source
            live.append((slot, -1, [0]))
        following = rng.integers(1, 60, len(live)).tolist()
        slots, parents, tokens = zip(*live, strict=True)
        wanted = [[token] for token in following]
        got = decoding.step(rows(slots, parents, [t[-1] for t in tokens], wanted=wanted), 1)
        for i, (slot, _, prefix) in enumerate(live):
            [afresh] = loaded.score([TokenPair(sources[slot], [*prefix[1:], following[i]])])
            assert abs(got.wanted[i, 0] - afresh[-1]) <= (0 if backend == "native" else 1e-4)
        if len(sources) > 2:
            decoding.drop([gone := int(rng.choice(list(sources)[1:]))])
            del sources[gone]
        live = [
            (slot, parent, [*tokens[parent], int(rng.integers(1, 60))])
            for slot in sources
            for parent in rng.choice(np.flatnonzero(np.array(slots) == slot), rng.integers(1, 4))
        ]


@pytest.mark.parametrize("backend", ["native", "torch"])
def test_allowed_banned_and_suppressed_ids(tmp_path, backend):
    folder = save_ours(tmp_path, SPECS["marian"])
    decoding = Compute(backend).open(folder, [0, 63]).start()
    slots = decoding.add([[5, 6, 1]]) * 3
    lists = {"allowed": [[], [7, 0, 9], []], "banned": [[], [], [3, 4]], "wanted": [range(64)] * 3}
    got = decoding.step(rows(slots, [-1] * 3, [0] * 3, **lists), 70)
    assert np.exp(got.wanted[0]).sum() == pytest.approx(1, abs=1e-4)
    ranked = [i for i in np.argsort(-got.wanted[0]) if i not in (0, 63)]
    possible = [ids[lp > -np.inf].tolist() for ids, lp in zip(got.ids, got.log_probs, strict=True)]
    assert possible[0] == ranked
    assert possible[1] == [i for i in ranked if i in (7, 9)]
    assert possible[2] == [i for i in ranked if i not in (3, 4)]


def test_the_engine_breaks_ties_by_id(tmp_path):
    def all_alike(tensors):
        tensors["target_embedding.weight"][:] = tensors["target_embedding.weight"][0]

    folder = save_ours(tmp_path, small_spec(vocab_size=3000), all_alike)
    decoding = Compute(threads=3).open(folder, [1]).start()
    assert decoding.step(rows(decoding.add([[5]]), [-1], [0]), 4).ids.tolist() == [[0, 2, 3, 4]]


def test_beams_share_their_source_and_prefix(tmp_path):
    decoding = Compute().open(save_ours(tmp_path, SPECS["paper"]), []).start()
    slots = decoding.add([[5] * 10]) * 4
    for step in range(6):
        decoding.step(rows(slots, [0 if step else -1] * 4, [1, 2, 3, 4]), 1)
    assert decoding.engine.cached_tokens() == 10 + 5 + 4
    decoding.drop(slots[:1])
    assert decoding.engine.cached_tokens() == 0


def test_mapped_weights_score_like_loaded_ones_unless_they_have_changed(tmp_path):
    loaded = Compute().open(folder := save_ours(tmp_path, SPECS["paper"]), [])
    mapped, pairs = Compute().open(folder, [], loaded.shared_weights), random_pairs(3)
    assert np.array_equal(np.hstack(mapped.score(pairs)), np.hstack(loaded.score(pairs)))
    with pytest.raises(ModelError, match="has changed"):
        Compute().open(folder, [], b"other weights")


def test_pairs_align_together_as_they_do_alone(tmp_path):
    decoding = Compute(threads=2).open(save_ours(tmp_path, SPECS["t5"]), []).start()
    for pair, weights in zip(pairs := random_pairs(40), decoding.align(pairs, 1), strict=True):
        assert np.array_equal(weights, *decoding.align([pair], 1))


def test_idle_threads_sleep(tmp_path):
    scores(save_ours(tmp_path, SPECS["paper"]), "native", threads=4)
    time.sleep(0.2)
    before = time.process_time()
    time.sleep(0.3)
    assert time.process_time() - before < 0.1


def test_the_engine_refuses_rows_that_make_no_sense(tmp_path):
    decoding = Compute().open(save_ours(tmp_path, SPECS["paper"]), []).start()
    decoding.add([[5]])
    for bad in (rows([1], [-1], [0]), rows([0], [0], [0]), rows([0], [-1], [64])):
        with pytest.raises(ValueError, match=r"slot|parent|vocabulary"):
            decoding.step(bad, 1)
    with pytest.raises(ValueError, match="vocabulary"):
        decoding.add([[64]])


def test_a_damaged_or_stale_cache_is_made_anew(tmp_path):
    folder = save_ours(tmp_path, SPECS["marian"])
    expected, cache = scores(folder, "native"), tmp_path / PACKED
    good, made = cache.read_bytes(), cache.stat().st_mtime_ns
    assert np.array_equal(scores(folder, "native"), expected)
    assert cache.stat().st_mtime_ns == made
    for damaged in (good[:1000], bytes(5000) + good[5000:]):
        cache.write_bytes(damaged)
        assert np.array_equal(scores(folder, "native"), expected)
    folder = save_ours(tmp_path, SPECS["marian"], lambda tensors: tensors["output_bias"].fill(0))
    assert not np.array_equal(scores(folder, "native"), expected)


@pytest.mark.parametrize(
    ("device", "precision"), [("cpu", "bfloat16"), ("cuda", "float32"), ("cuda", "bfloat16")]
)
def test_other_devices_and_precisions(tmp_path, device, precision):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    folder = save_ours(tmp_path, SPECS["marian"])
    other = scores(folder, "torch", device=device, precision=precision)
    assert np.abs(other - scores(folder, "torch")).mean() < TOLERANCE["marian"]


def test_impossible_choices_are_named(tmp_path, monkeypatch):
    folder = save_ours(tmp_path, SPECS["paper"])
    with pytest.raises(InputError, match="does not compute in float32"):
        Compute("native", "float32")
    with pytest.raises(InputError, match="device abacus"):
        Compute(device="abacus").open(folder, [])
    monkeypatch.setenv("DRAGOMAN_ISA", "mmx")
    with pytest.raises(InputError, match=r"mmx.*portable"):
        Compute().open(folder, [])
