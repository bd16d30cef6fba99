"""A tree of cached tokens predicts what each of its branches does as a plain sequence."""

import numpy as np
import pytest
import torch
from support.decoders import FAMILIES, save_decoder

from dragoman.backends import decoder_torch
from dragoman.backends.decoder_torch import TorchDecoder
from dragoman.models.importers.decoder_only.hugging_face import HuggingFaceCheckpoint
from dragoman.models.importers.source import Source


def ints(*values):
    return [np.array(each, np.int32) for each in values]


def saved(folder, family):
    save_decoder(folder, family)
    return HuggingFaceCheckpoint(Source(folder, family))


@pytest.fixture(scope="module")
def gemma(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("gemma"), "gemma3")


def plain(decoder, ids):
    return decoder.model(torch.tensor([ids]))[0, -1].float().log_softmax(-1).numpy()


@pytest.mark.parametrize("family", FAMILIES)
def test_a_branching_tree_in_several_calls_equals_plain_sequences(tmp_path, monkeypatch, family):
    monkeypatch.setattr(decoder_torch, "_ROWS_AT_ONCE", 7)
    monkeypatch.setattr(decoder_torch, "_VALUES_AT_ONCE", 1000)
    decoder, random = TorchDecoder(saved(tmp_path, family), None, None, 1), np.random.default_rng(0)
    decoding = decoder.start(60)
    for _ in range(2):  # The second tree takes over the entries of the first.
        entries, ids = ints(random.permutation(60), random.integers(200, size=60))
        above = [-1 if n in (0, 40) else max(0, n - random.integers(1, 4)) for n in range(60)]
        parents = np.where(np.array(above) < 0, np.int32(-1), entries[above])
        texts = []
        for token, parent in zip(ids.tolist(), above, strict=True):
            texts.append([*(texts[parent] if parent >= 0 else []), token])
        assert max(map(len, texts)) > 16  # That is twice Gemma's window.
        for rows in np.split(np.arange(60), [20, 21, 45]):
            predicted = random.permutation(len(rows))[:12].astype(np.int32)
            wanted = random.integers(200, size=(len(predicted), 2), dtype=np.int32)
            got = decoding.forward(ids[rows], entries[rows], parents[rows], predicted, 3, wanted)
            expected = np.stack([plain(decoder, texts[row]) for row in rows[predicted]])
            assert got.ids.tolist() == np.argsort(-expected)[:, :3].tolist()
            for found, chosen in [(got.log_probs, got.ids), (got.wanted, wanted)]:
                assert found == pytest.approx(np.take_along_axis(expected, chosen, 1), abs=1e-4)


def test_nothing_predicted_and_padding(gemma):
    decoding = TorchDecoder(gemma, None, None, 1).start(4)
    nothing = decoding.forward(*ints([5, 6], [0, 1], [-1, 0], []), 2, None)
    assert [each.shape for each in nothing] == [(0, 2), (0, 2), (0, 0)]
    size = gemma.spec.vocab_size
    result = decoding.forward(*ints([7], [2], [1], [0]), size + 2, *ints([[3, -1]]))
    assert [each.dtype for each in result] == [np.int32, np.float32, np.float32]
    assert np.isfinite(result.log_probs[0]).tolist() == [True] * size + [False] * 2
    assert np.isfinite(result.wanted[0]).tolist() == [True, False]


def test_bfloat16_is_close(gemma):
    narrow = TorchDecoder(gemma, "bfloat16", None, 1)
    assert {weight.dtype for weight in narrow.model.parameters()} == {torch.bfloat16}
    result = narrow.start(3).forward(*ints([5, 6, 7], [0, 1, 2], [-1, 0, 1], [2]), 5, None)
    expected = plain(TorchDecoder(gemma, None, None, 1), [5, 6, 7])[result.ids[0]]
    assert result.log_probs[0] == pytest.approx(expected, abs=0.15)


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        (([1 << 20], [2], [1], []), "ids must be"),
        (([5], [4], [1], []), "entries must be"),
        (([5], [2], [1], [1]), "predicted must be"),
        (([5], [2], [3], []), "entry 3 is an ancestor"),
        (([5], [0], [1], []), "entry 0 is an ancestor"),
        (([5, 5], [2, 2], [1, 1], []), "same entry"),
        (([5, 5], [2], [1], []), "numbers of rows"),
    ],
)
def test_rows_that_make_no_tree_are_refused(gemma, arrays, words):
    decoding = TorchDecoder(gemma, None, None, 1).start(4)
    decoding.forward(*ints([5, 6], [0, 1], [-1, 0], []), 1, None)
    with pytest.raises(ValueError, match=words):
        decoding.forward(*ints(*arrays), 1, None)
