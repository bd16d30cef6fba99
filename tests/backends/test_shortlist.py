"""Shortlisted rows against rows that get the whole output projection."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from support.models import edit_json, save_ours, small_spec

from dragoman.backends.compute import Compute
from dragoman.boundary import Rows
from dragoman.checkpoint.folder import PIECES, ModelFolder
from dragoman.checkpoint.lexical import LexicalShortlist
from dragoman.search.prediction import id_table

SIZE, WIDTH = 16_001, 384
SPEC = small_spec(
    vocab_size=SIZE, d_model=WIDTH, encoder_layers=1, decoder_layers=1, output_bias=True
)


def nearly_low_rank(tensors):
    rng = np.random.default_rng(0)
    table = tensors["target_embedding.weight"]
    table[:] = 0.3 * table + rng.normal(0, 0.03, (SIZE, 50)) @ rng.normal(0, 0.3, (50, WIDTH))


def save(path, spec, change=None):
    """With a piece for every id, or the sketch's trial would never meet the others."""
    folder = save_ours(path, spec, change)
    pieces = folder.tokenizer().source.pieces
    edit_json(
        path / PIECES, source=[*pieces, *(f"w{i}" for i in range(len(pieces), spec.vocab_size))]
    )
    return folder


@pytest.fixture(scope="module")
def sketched(tmp_path_factory):
    return save(tmp_path_factory.mktemp("sketched"), SPEC, nearly_low_rank)


def first_step(folder, sources, shortlisted, threads=2, k=5, **lists):
    decoding = Compute(threads=threads).open(folder, [0]).start()
    slots = np.array(decoding.add(sources), np.int32)
    tables = {name: table(ids) for name, ids in lists.items()}
    tokens = np.array([source[0] for source in sources], np.int32)
    rows = Rows(slots, np.full_like(slots, -1), tokens, shortlisted=np.array(shortlisted), **tables)
    return decoding.step(rows, k)


def test_a_model_with_a_lexical_shortlist_gets_the_sketch_instead(sketched, tmp_path):
    folder = ModelFolder.open(shutil.copytree(sketched.path, tmp_path / "copy"))
    folder.write_shortlist(LexicalShortlist(2, np.zeros(SIZE + 1, np.int32), np.zeros(0, np.int32)))
    found, expected = (first_step(each, [[9, 1]], [True], k=SIZE) for each in (folder, sketched))
    assert np.array_equal(found.ids, expected.ids) and 128 < (found.ids >= 0).sum() < SIZE / 4


def test_a_shortlist_is_short_and_holds_the_best_ids_with_their_true_logits(sketched):
    got = first_step(sketched, [[900, 15_000, 1]] * 2, [False, True], k=2000)
    listed = got.ids[1][got.ids[1] >= 0]
    assert 500 < len(listed) < 1500 and {900, 15_000} <= set(listed) and 0 not in listed
    assert got.ids[0, :5].tolist() == listed[:5].tolist()
    shifts = got.log_probs[1, :5] - got.log_probs[0, :5]
    assert shifts.min() > 0 and np.ptp(shifts) < 1e-5


def test_allowed_and_wanted_ids_are_always_listed_and_banned_ones_never_chosen(sketched):
    full = first_step(sketched, [[900, 1]], [False], k=SIZE - 1).ids[0].tolist()
    lists = {"allowed": [full[-2:], []], "banned": [[], full[:1]], "wanted": [[], full[-1:]]}
    got = first_step(sketched, [[900, 1]] * 2, [True, True], **lists)
    assert got.ids[0].tolist() == [*full[-2:], -1, -1, -1]
    assert got.ids[1, 0] == full[1]
    assert -np.inf < got.wanted[1, 0] < got.log_probs[1, -1]


def test_a_row_is_the_same_beside_any_others_on_any_threads(sketched):
    rng = np.random.default_rng(0)
    sources = [rng.integers(1, SIZE, rng.integers(1, 9)).tolist() for _ in range(15)]
    flags = (rng.random(15) < 0.7).tolist()
    together = first_step(sketched, sources, flags, threads=3)
    for i, (source, flag) in enumerate(zip(sources, flags, strict=True)):
        alone = first_step(sketched, [source], [flag], threads=1)
        assert np.array_equal(alone.ids[0], together.ids[i])
        assert np.array_equal(alone.log_probs[0], together.log_probs[i])


@pytest.mark.parametrize("spec", [replace(SPEC, tie_output=False, output_bias=False), small_spec()])
def test_a_model_that_cannot_be_sketched_gets_no_shortlists(tmp_path, spec):
    folder = save(tmp_path, spec)
    for _ in ("packed", "read from the cache"):
        got = first_step(folder, [[9, 1]] * 2, [False, True])
        assert np.array_equal(*got.log_probs)


def test_t5_is_shortlisted_unless_search_is_exact(t5):
    quick, exact = (t5.translate("The house is old.", exact=exact) for exact in (False, True))
    assert quick.text == exact.text and 0 < quick.score - exact.score < 0.05


def table(lists):
    return id_table(len(lists), dict(enumerate(lists)))
