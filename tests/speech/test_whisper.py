"""The model on both backends and in the plain twin, and its search."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from support.speech import TINY, clip, save_whisper

import dragoman
from dragoman.backends.compute import Compute
from dragoman.backends.native_search import NativeSearch
from dragoman.backends.trace import trace
from dragoman.boundary import Rows, TokenPair
from dragoman.models.importers.resolve import resolve
from dragoman.options import SearchOptions
from dragoman.search.beam import Request, Search
from dragoman.search.constraints import Prefix
from dragoman.search.timestamps import Timestamps
from dragoman.speech.spectrogram import spectrogram


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    save_whisper(path := tmp_path_factory.mktemp("whisper"))
    return resolve(path)


def noise(frames, bands=80, seed=0):
    return np.random.default_rng(seed).normal(0, 0.5, (frames, bands)).astype(np.float32)


def stepped(folder, compute, sound, tokens):
    """Each step's log-probabilities, and the cross-attention of two heads."""
    decoding = compute.open(folder, []).start()
    heard = decoding.listen(sound)
    [slot], everything = decoding.add([heard]), np.arange(folder.config.spec.vocab_size, dtype="i4")
    rows = (
        Rows(*np.array([[slot], [0 if step else -1], [token]], "i4"), wanted=everything[None])
        for step, token in enumerate(tokens)
    )
    log_probs = np.stack([decoding.step(each, 1).wanted[0] for each in rows])
    return log_probs, decoding.watch(heard, tokens, [(0, 2), (0, 0)])


@pytest.mark.parametrize("shape", [{}, {"bands": 128, "decoder_layers": 1}], ids=["usual", "turbo"])
def test_all_three_compute_what_transformers_does(tmp_path, shape):
    model, folder = save_whisper(tmp_path, **shape), resolve(tmp_path)
    sound, tokens = (
        noise(3000, shape.get("bands", 80)),
        [folder.config.tokenizer.start_id, 5, 9, 70],
    )
    with torch.no_grad():
        logits = model(torch.tensor(sound.T[None]), decoder_input_ids=torch.tensor([tokens])).logits
    wanted = logits[0].log_softmax(-1).numpy()
    twin = trace(folder, TokenPair([], tokens[1:]), spectrogram=sound)
    looks = twin.blocks["cross"][0].weights[[2, 0]]
    assert np.abs(twin.log_probs - wanted).max() < 1e-3
    log_probs, attention = stepped(folder, Compute("torch"), sound, tokens)
    assert np.abs(log_probs - wanted).max() < 1e-3
    assert np.abs(attention - looks).max() < 1e-5
    log_probs, attention = stepped(folder, Compute(threads=2), sound, tokens)
    assert np.abs(log_probs - wanted).mean() < 0.05 * wanted.std()
    assert np.abs(attention - looks).sum(-1).max() < 0.1
    assert (folder.config.speech.translate_id is None) == bool(shape)


@pytest.mark.slow
@pytest.mark.parametrize("name", [TINY, "openai/whisper-small"])
def test_real_weights_give_the_logits_of_transformers(name):
    folder, samples = resolve(name), clip("2033-164914-0000")
    model = transformers.WhisperForConditionalGeneration.from_pretrained(name, dtype=torch.float32)
    features = transformers.WhisperFeatureExtractor()(
        samples, sampling_rate=16_000, return_tensors="pt"
    )
    tokens = [
        50258,
        50259,
        50359,
        50363,
        *folder.tokenizer().target.encode(" replied he. Of a truth"),
    ]
    with torch.no_grad():
        logits = model(features.input_features, decoder_input_ids=torch.tensor([tokens])).logits
    found, _ = stepped(folder, Compute("torch"), spectrogram(samples, 80), tokens)
    assert np.abs(found - logits[0].log_softmax(-1).numpy()).max() < 1e-3


@pytest.mark.parametrize("bands", [80, 128])
def test_the_spectrogram_is_that_of_transformers(bands):
    samples = noise(100_000, 1).ravel() * np.linspace(0, 1, 100_000, dtype="f4")
    extractor = transformers.WhisperFeatureExtractor(feature_size=bands)
    [wanted] = extractor(samples, sampling_rate=16_000).input_features
    assert np.abs(spectrogram(samples, bands) - wanted.T).max() < 1e-3


def searched(folder, kind, options, seeds, threads=1):
    speech, ids = folder.config.speech, folder.config.tokenizer
    decoding = Compute(threads=threads).open(folder, folder.never_ids(folder.tokenizer())).start()
    search, prompt = kind(decoding, ids.start_id, ids.end_id), (speech.languages["en"],)
    rules = Timestamps(ids.end_id, speech.untimed_id + 1, 900, 50, len(prompt))
    heard = [decoding.listen(noise(20 + 2 * seed, seed=seed)) for seed in seeds]
    requests = [Request(each, options, Prefix(prompt), 1, timestamps=rules) for each in heard]
    search.add(list(zip(seeds, requests, strict=True)))
    found = {}
    while len(search):
        found |= {key: hypotheses[0] for key, hypotheses in search.step()}
    return found, rules


@pytest.mark.parametrize(("beam", "gap"), [(1, None), (4, None), (4, 1.0)])
def test_the_engine_follows_the_rules_of_times_as_the_plain_search_does(folder, beam, gap):
    options = SearchOptions(beam=beam, gap=gap, max_length=30)
    (plain, rules), (native, _) = (
        searched(folder, k, options, range(12)) for k in (Search, NativeSearch)
    )
    assert {k: v.tokens for k, v in native.items()} == {k: v.tokens for k, v in plain.items()}
    assert [native[k].score for k in plain] == pytest.approx(
        [each.score for each in plain.values()]
    )
    for best in native.values():
        own = best.tokens[1:]
        times = [token - rules.first_id for token in own if token >= rules.first_id]
        assert own[0] - rules.first_id in range(51)
        assert times == sorted(times) and times[-1] < rules.count
        assert not any(rules.end_id <= token < rules.first_id for token in own)
        runs = [
            len(list(run))
            for is_time, run in itertools.groupby(own, lambda t: t >= rules.first_id)
            if is_time
        ]
        assert runs[0] == 1 and set(runs[1:-1]) <= {2}
    assert sum(token >= rules.first_id for best in native.values() for token in best.tokens) > 36


def test_a_result_depends_on_neither_the_batch_nor_the_threads(folder):
    options = SearchOptions(beam=3, max_length=20)
    together, _ = searched(folder, NativeSearch, options, range(5), threads=3)
    assert all(searched(folder, NativeSearch, options, [k])[0][k] == together[k] for k in together)


def test_it_is_refused_where_text_is_read(folder, tmp_path):
    for use in (dragoman.load, lambda model: dragoman.finetune(model, tmp_path, train="x")):
        with pytest.raises(dragoman.InputError, match="use `dragoman transcribe`"):
            use(folder.path)
    assert folder.config.format_version == 4
    assert set(folder.config.speech.languages) == {"en", "fr", "jv"}
    with pytest.raises(dragoman.InputError, match="mel_bands"):
        replace(folder.config, speech=None)


@pytest.mark.parametrize(("time", "may_end"), [(100, False), (880, True)])
def test_a_segment_that_was_begun_in_time_has_to_be_written(time, may_end):
    rules, log_probs = Timestamps(10, 20, 900, 50, 0), np.log([0.9, 0.1])
    rules.mix([20, 3, 20 + time, 20 + time], np.array([10, 4]), log_probs)
    assert np.isfinite(log_probs).tolist() == [may_end, True]
