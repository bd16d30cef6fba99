"""Firefox's models, from a folder."""

import gzip
import json
import random
import struct
import tracemalloc

import numpy as np
import pytest
from support import shared
from support.firefox import (
    LEXICAL,
    MODEL,
    candidates,
    container,
    lexical,
    log_probs,
    marian_spm,
    random_weights,
    save_firefox,
    settings_of,
    with_checksum,
)

import dragoman
from dragoman import InputError, ModelError
from dragoman.backends.compute import Compute
from dragoman.boundary import Rows, TokenPair
from dragoman.checkpoint.config import LanguagePair
from dragoman.models import store
from dragoman.models.importers.firefox.files import File
from dragoman.models.importers.firefox.marian_binary import BYTES, read_container
from dragoman.models.importers.firefox.shortlist import read_shortlist, shortlist_bytes
from dragoman.models.importers.resolve import resolve
from dragoman.text.tokenizer import Vocabulary

PAIR = TokenPair([9, 30, 17, 50, 5, 0], [12, 40, 7, 7, 33, 21, 0])


@pytest.mark.parametrize(
    ("kind", "source_size", "backend", "tolerance"),
    [
        (0x0404, None, "torch", 1e-4),
        (0x0404, 72, "torch", 1e-4),
        (0x4102, None, "torch", 0.01),
        (0x4101, None, "native", 0.1),
        (0x4101, 72, "native", 0.1),
    ],
)
def test_it_computes_what_marian_does(tmp_path, kind, source_size, backend, tolerance):
    weights = random_weights(source_size=source_size)
    folder = resolve(save_firefox(tmp_path, weights, kind))
    [scores] = Compute(backend).open(folder, []).score([PAIR])
    assert np.abs(scores - log_probs(weights, *PAIR)).max() < tolerance


def test_it_gets_firefoxs_settings_and_the_languages_of_its_name(tmp_path):
    config = resolve(save_firefox(tmp_path)).config
    assert (config.origin.family, config.routes) == ("firefox", (LanguagePair("en", "es"),))
    assert (config.search.beam, config.tokenizer.never_ids) == (1, (1,))
    assert (config.tuned.longest_sentence, config.tuned.alignment_layer) == (128, 1)
    languages = {"sourceLanguage": "zh_hant", "targetLanguage": "en", "flores": {}}
    (tmp_path / "metadata.json").write_text(json.dumps(languages))
    assert resolve(tmp_path).config.routes == (LanguagePair("zh-hant", "en"),)


def test_gzipped_files_and_a_model_without_most_settings_give_the_same(tmp_path):
    plain, other = resolve(save_firefox(tmp_path / "plain")), save_firefox(tmp_path / "other")
    (other / MODEL).write_bytes(container(random_weights(), {"version": "v1.9"}))
    for file in list(other.iterdir()):
        file.with_name(f"{file.name}.gz").write_bytes(gzip.compress(file.read_bytes()))
        file.unlink()
    for name in ("weights.safetensors", "shortlist.safetensors", "source.spm"):
        assert (resolve(other).path / name).read_bytes() == (plain.path / name).read_bytes()


@pytest.mark.parametrize("source_size", [None, 72])
@pytest.mark.parametrize("backend", ["native", "torch"])
def test_the_lexical_shortlist_keeps_no_piece_out(tmp_path, backend, source_size):
    folder = resolve(save_firefox(tmp_path, random_weights(source_size=source_size)))
    assert len(candidates(folder.shortlist(), [20, 0])) == 11
    decoding = Compute(backend).open(folder, [1]).start()
    slots = np.array(decoding.add([[20, 0]]) * 2, np.int32)
    rows = Rows(slots, np.full_like(slots, -1), 0 * slots, shortlisted=np.array([True, False]))
    got = decoding.step(rows, 63)
    assert set(got.ids[0]) == {*range(64)} - {1}
    np.testing.assert_allclose(got.log_probs[0], got.log_probs[1], atol=1e-5)
    translator, text = dragoman.load(folder.path, backend=backend), "The dog sees Anna."
    usual, exact = (translator.translate(text, guard=False, exact=e) for e in (False, True))
    assert (usual.text, usual.score) == (exact.text, exact.score)


def test_it_translates_alike_in_any_batch_and_shows_its_attention(tmp_path):
    translator, texts = dragoman.load(save_firefox(tmp_path)), ["The dog sees Anna.", "A red cat!"]
    together = translator.translate(texts, guard=False)
    assert together == [translator.translate(text, guard=False) for text in texts]
    seen = translator.attention(texts[0], "A cat.")
    assert seen.labels("cross")[0] == ["A", "cat", ".", "</s>"]
    assert seen.weights("cross").shape == (2, 8, 4, 6) and "<html" in seen.html()
    with pytest.raises(InputError, match="SSRU in place of self-attention; choose encoder, cross"):
        seen.weights("decoder")


def test_the_real_vocabulary_and_shortlist():
    real = shared("data/model-files/firefox-en-es")
    vocabulary = Vocabulary((real / "vocab.esen.spm").read_bytes(), None, 0, 1)
    shortlist = read_shortlist((real / LEXICAL).read_bytes(), 32_000, 32_000)
    listed = candidates(shortlist, [*vocabulary.encode("The house has water"), 31_999])
    assert {"▁casa", "▁agua"} < {vocabulary.pieces[i] for i in listed}
    assert len(listed) < 400
    again = read_shortlist(shortlist_bytes(shortlist), 32_000, 32_000)
    assert candidates(again, [500, 31_999]) == candidates(shortlist, [500, 31_999])


@pytest.mark.parametrize(
    "setting",
    [
        {"transformer_decoder_autoreg": "self-attention"},
        {"dec_cell": "gru"},
        {"transformer_preprocess": "n"},
        {"transformer_postprocess": "da"},
        {"transformer_ffn_activation": "gelu"},
        {"transformer_tied_layers": "[1, 1]"},
        {"right_left": "true"},
    ],
)
def test_what_would_be_computed_wrongly_is_refused_by_name(tmp_path, setting):
    key = next(iter(setting)).replace("_", "-")
    with pytest.raises(ModelError, match=f"{MODEL} is not supported: its {key} is"):
        resolve(save_firefox(tmp_path, **setting))


def rewritten(change=dict, **settings):
    weights = random_weights()
    return lambda _: container(change(weights), settings_of(weights, **settings))


def plus(**tensors):
    return rewritten(lambda weights: weights | tensors)


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        (MODEL, lambda data: data[:-300], "cut short"),
        (MODEL, lambda data: b"", "cut short"),
        (MODEL, lambda data: b"PK\3\4" + data, "not a Marian"),
        (MODEL, lambda data: b"version https://git-lfs.github.com/spec/v1", "git lfs pull"),
        (MODEL, lambda data: data[:24] + b"\2\4" + data[26:], "unknown type 0x0402"),
        (MODEL, lambda data: gzip.compress(data)[:-20], "corrupt"),
        (MODEL, plus(decoder_ff_logit_out_Wt=np.ones((64, 64), "f")), "logit_out_Wt that we do"),
        (MODEL, plus(encoder_l1_self_bq=np.full((1, 64), np.nan, "f")), "self_bq holds NaN"),
        (MODEL, rewritten(dec_depth=3), "decoder_l3_rnn_W is missing"),
        (MODEL, rewritten(dim_emb=128), "Wemb has shape"),
        (MODEL, rewritten(enc_depth=10**9), "encoder_layers"),
        (MODEL, rewritten(transformer_heads="[8]"), "transformer-heads is not a number"),
        (MODEL, rewritten(note="[" * 700), "corrupt"),
        (LEXICAL, lambda data: data[:-4], "size is not"),
        (LEXICAL, lambda data: data[:100] + b"\1" + data[101:], "checksum"),
        (LEXICAL, lambda data: lexical(64, 80), "target's vocabulary"),
        (LEXICAL, lambda data: lexical(80, 64), "source's vocabulary"),
        ("vocab.esen.spm", lambda data: data[:100], "not a SentencePiece"),
        ("vocab.esen.spm", lambda data: marian_spm(72), "has 72 pieces"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_installed(tmp_path, file, damage, cause):
    path, before = save_firefox(tmp_path) / file, store.installed()
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ModelError, match=cause) as raised:
        resolve(tmp_path)
    assert file in str(raised.value) and "\n" not in str(raised.value)
    assert store.installed() == before


def test_a_missing_or_second_model_is_named(tmp_path):
    (save_firefox(tmp_path) / "model.esen.bin").touch()
    with pytest.raises(ModelError, match=f"both {MODEL} and model.esen.bin"):
        resolve(tmp_path)
    for file in tmp_path.glob("model.*"):
        file.unlink()
    with pytest.raises(ModelError, match=r"has no model\*\.bin"):
        resolve(tmp_path)


def test_a_file_that_unpacks_beyond_its_limit_is_stopped_there():
    packed = gzip.compress(bytes(1 << 20)) * 1000
    tracemalloc.start()
    with pytest.raises(ModelError, match=r"lex\.gz is corrupt \(it holds more than 2,000,000"):
        File.unpacked("lex.gz", packed, 2_000_000)
    assert tracemalloc.get_traced_memory()[1] < 10_000_000
    tracemalloc.stop()


def mutations(data, header, count):
    rng = random.Random(0)
    for _ in range(count):
        changed = bytearray(data[: rng.randrange(len(data))] if rng.random() < 0.1 else data)
        for _ in range(rng.randint(1, 3)):
            at, size = (
                rng.randrange(header),
                rng.choice([0, 1, 255, 2**31, 2**32, 2**63, 2**64 - 1]),
            )
            if rng.random() < 0.5:
                changed[at // 8 * 8 : at // 8 * 8 + 8] = struct.pack("<Q", size)
            else:
                changed[at : at + 1] = rng.randbytes(1)
        yield bytes(changed)


def fuzz(read, inputs):
    """Whatever is not read is refused with a ValueError, and nothing large is allocated."""
    outcomes = set()
    tracemalloc.start()
    try:
        for data in inputs:
            try:
                read(data)
                outcomes.add("read")
            except ValueError:
                outcomes.add("refused")
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()
    assert outcomes == {"read", "refused"}


def test_the_container_survives_fuzzing():
    weights = dict(list(random_weights(16, d=8, d_ff=8).items())[:5])
    data = container(weights, {"dim-emb": 8})

    def read(data):
        for item in read_container(data).values():
            assert item.type == BYTES or item.floats().size == np.prod(item.shape)

    fuzz(read, mutations(data, 900, 3000))


def test_the_shortlist_survives_fuzzing():
    def read(data):
        listed = candidates(read_shortlist(data, 16, 16), range(16))
        assert min(listed) == 0 and max(listed) < 16

    body = lexical(16, 16)[16:]
    # With a true checksum, or little would get past it.
    fuzz(read, map(with_checksum, mutations(body, len(body), 2000)))
