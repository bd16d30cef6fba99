"""Imported models against transformers."""

import numpy as np
import pytest
import safetensors.numpy
import torch
import transformers
from support import T5_SMALL, shared
from support.models import edit_json, save_bart, save_m2m100, save_marian, save_t5, sentences
from support.pipeline import open_model

import dragoman
from dragoman.backends.torch import load_network, padded
from dragoman.boundary import TokenPair
from dragoman.errors import InputError, ModelError
from dragoman.models.importers.resolve import resolve
from dragoman.text.lines import read_lines

BART = "facebook/bart-large-cnn"
PAIRS = [
    ("The house is old, but the garden is new.", "Das Haus ist alt, aber der Garten ist neu."),
    ("She reads the paper every morning.", "Sie liest jeden Morgen die Zeitung."),
    ("We will meet at the station at noon.", "Wir treffen uns mittags am Bahnhof."),
    ("Prices rose by four percent last year.", "Die Preise stiegen letztes Jahr um vier Prozent."),
]


@torch.no_grad()
def assert_same_logits(name, oracle, pairs=None):
    if pairs is None:
        rng = np.random.default_rng(0)
        pairs = [[rng.integers(2, 50, n).tolist() for _ in "st"] for n in (3, 17, 120)]
    folder, cpu = resolve(name), torch.device("cpu")
    source, mask = padded([pair[0] for pair in pairs], cpu)
    target, real = padded([[folder.config.tokenizer.start_id, *pair[1]] for pair in pairs], cpu)
    expected = oracle(input_ids=source, attention_mask=mask.long(), decoder_input_ids=target).logits
    assert (load_network(folder).eval()(source, target, mask) - expected)[real].abs().max() < 1e-3


@pytest.mark.parametrize(
    "variant",
    [
        {},
        {"container": "zip"},
        {"container": "legacy"},
        {"activation_function": "relu", "scale_embedding": False},
        {"separate": True, "activation_function": "gelu"},
        {"tie_word_embeddings": False},
    ],
    ids=str,
)
def test_marian_logits(tmp_path, variant):
    assert_same_logits(tmp_path / "m", save_marian(tmp_path / "m", **variant))


@pytest.mark.parametrize(
    "variant",
    [
        {},
        {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False, "num_decoder_layers": 3},
        {"dtype": "bfloat16", "shard": "20KB", "relative_attention_max_distance": 40},
        {"dtype": "float16"},
    ],
    ids=str,
)
def test_t5_logits(tmp_path, variant):
    assert_same_logits(tmp_path, save_t5(tmp_path, **variant))


def test_bart_logits(tmp_path):
    assert_same_logits(tmp_path, save_bart(tmp_path))


def test_m2m100_logits_tokens_and_output(tmp_path):
    oracle, tokenizer = save_m2m100(path := tmp_path / "m")
    assert_same_logits(path, oracle)
    tokenizer.tgt_lang = "fr"
    translator, text = dragoman.load(path, source="en", target="fr"), "The dog sees Anna."
    expected = tokenizer(text, text_target=text)
    model = open_model(path, "en", "fr")
    assert model.source_ids(text) == expected["input_ids"]
    assert model.target_ids(text) == expected["labels"]
    assert "__" not in translator.translate(text, guard=False, max_length=9).text


def test_nllb_shows_its_licence_and_finds_its_languages(tmp_path, caplog):
    save_m2m100(path := tmp_path / "m", nllb=True)
    route = open_model(path, "en", "zh-TW").pair
    assert (route.tag, route.forced) == ("eng_Latn", "zho_Hant")
    assert "cc-by-nc-4.0, which forbids commercial use" in caplog.text
    with pytest.raises(InputError, match=r"does not translate .*fr.*only between"):
        dragoman.load(path, target="fr")


@pytest.mark.slow
def test_bart_summarises_like_transformers(t5):
    lines = list(read_lines(shared("data/wmt-news/newstest2013.en-de.en")))
    texts = [" ".join(lines[at : at + 9]) for at in (1, 700)]
    oracle = transformers.AutoModelForSeq2SeqLM.from_pretrained(BART)
    tokenizer = transformers.AutoTokenizer.from_pretrained(BART)
    model = dragoman.load(BART, backend="torch")
    for text in texts:
        assert (
            model.summarize(text, exact=True).text == generate(oracle, tokenizer, [text])[0].strip()
        )


@pytest.mark.parametrize(
    ("name", "tolerance"),
    [
        (T5_SMALL, 0.025),
        pytest.param("google/flan-t5-small", 0.06, marks=pytest.mark.slow),
        pytest.param(BART, 0.25, marks=pytest.mark.slow),
    ],
)
def test_real_models(t5, name, tolerance):
    native, reference = (open_model(name, backend=b) for b in ("native", "torch"))
    pairs = [
        TokenPair(native.source_ids(source), native.target_ids(target)) for source, target in PAIRS
    ]
    long = TokenPair(*(list(side) * 12 for side in pairs[0]))
    oracle = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
    assert_same_logits(name, oracle, [*pairs, long])
    ours, theirs = (np.concatenate(model.backend.score(pairs)) for model in (native, reference))
    assert np.abs(ours - theirs).mean() < tolerance


def generate(oracle, tokenizer, texts, **options):
    batch = tokenizer(texts, return_tensors="pt", padding=True)
    return tokenizer.batch_decode(oracle.generate(**batch, **options), skip_special_tokens=True)


@pytest.mark.filterwarnings("ignore:Recommended")
@pytest.mark.parametrize(
    ("beam", "early_stopping"), [(1, False), (4, False), (4, True), (21, True)]
)
def test_marian_translates_like_transformers(tmp_path, beam, early_stopping):
    path = tmp_path / "m"
    # With an output layer of its own, a random model does more than repeat its last token.
    oracle = save_marian(path, tags=[">>fra<<", ">>deu<<"], tie_word_embeddings=False)
    texts, never = sentences(12), [oracle.config.pad_token_id, 1, 2, 3]
    with torch.no_grad():
        oracle.final_logits_bias[0, 0] += 2  # So that some outputs end.
        oracle.final_logits_bias[0, never] = -50
    oracle.save_pretrained(path)
    expected = generate(
        oracle,
        transformers.MarianTokenizer.from_pretrained(path),
        [f">>fra<< {text}" for text in texts],
        num_beams=beam,
        max_new_tokens=12,
        forced_eos_token_id=None,
        early_stopping=early_stopping,
    )
    translator = dragoman.load(path, target="fr", backend="torch")
    got = translator.translate(
        texts,
        guard=False,
        beam=beam,
        exact=True,
        max_length=12,
        early_stopping=early_stopping,
        batch_size=5,
    )
    assert [translation.text for translation in got] == expected
    assert len(set(expected)) > 1


@pytest.mark.slow
def test_t5_translates_news_like_transformers(t5):
    texts = list(read_lines(shared("data/wmt-news/newstest2013.en-de.en")))[::10]
    texts.sort(key=len)
    oracle = transformers.AutoModelForSeq2SeqLM.from_pretrained(T5_SMALL)
    tokenizer = transformers.AutoTokenizer.from_pretrained(T5_SMALL)
    prompts = [f"translate English to German: {text}" for text in texts]
    options = {"num_beams": 4, "early_stopping": True, "max_new_tokens": 300}
    expected = [
        output.strip()
        for i in range(0, len(texts), 15)
        for output in generate(oracle, tokenizer, prompts[i : i + 15], **options)
    ]
    translator = dragoman.load(T5_SMALL, backend="torch", precision="float32")
    got = translator.translate(texts, exact=True, split=False, guard=False, max_length=300)
    differing = [(t.text, e) for t, e in zip(got, expected, strict=True) if t.text != e]
    print(f"{len(differing)} of {len(texts)} differ", *differing, sep="\n")
    assert len(texts) == 300 and len(differing) <= 3


def test_a_multi_target_model_needs_a_target_that_it_has(tmp_path):
    save_marian(path := tmp_path / "m", tags=[">>fra<<", ">>cmn_Hant<<", ">>cmn_Hans<<"])
    traditional = dict.fromkeys(["zh-Hant", "zh-TW"], ">>cmn_Hant<<")
    for code, tag in {"FR": ">>fra<<", "zh": ">>cmn_Hans<<", **traditional}.items():
        assert open_model(path, target=code).pair.tag == tag
    with pytest.raises(InputError, match="choose one with --to"):
        dragoman.load(path)
    with pytest.raises(InputError, match=r"does not translate en-es.*en-fr"):
        dragoman.load(path, source="en", target="es")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model_type": "gpt2"}, "architecture is 'gpt2'"),
        ({"normalize_before": True}, "normalize_before"),
        ({"decoder_attention_heads": 2}, "decoder_attention_heads"),
        ({"activation_function": "mish"}, "mish"),
        ({"auto_map": {}}, "code of its own"),
        ({"decoder_layers": 2}, r"model\.decoder\.layers\.2.*we do not compute"),
        ({"decoder_layers": 4}, r"model\.decoder\.layers\.3.*is missing"),
        ({"decoder_layers": 10**9}, "decoder_layers is 1000000000"),
        ({"d_model": 32}, "has shape"),
        ({"d_model": "wide"}, "config.json.*d_model"),
    ],
)
def test_what_we_would_compute_wrongly_is_refused_by_name(tmp_path, changes, message):
    save_marian(path := tmp_path / "m")
    edit_json(path / "config.json", **changes)
    with pytest.raises(ModelError, match=message):
        resolve(path)


@pytest.mark.parametrize("file", ["config.json", "model.safetensors", "vocab.json", "target.spm"])
def test_a_damaged_or_missing_file_is_named(tmp_path, file):
    save_marian(path := tmp_path / "m")
    for size in (100, 0):
        (path / file).write_bytes((path / file).read_bytes()[:size])
        with pytest.raises(ModelError, match=f"{file} .*corrupt"):
            resolve(path)
    (path / file).unlink()
    with pytest.raises(ModelError, match=f"has no {file}"):
        resolve(path)


def test_nan_weights_are_refused(tmp_path):
    save_t5(tmp_path)
    tensors = safetensors.numpy.load_file(tmp_path / "model.safetensors")
    tensors["encoder.final_layer_norm.weight"][3] = np.nan
    safetensors.numpy.save_file(tensors, tmp_path / "model.safetensors")
    with pytest.raises(ModelError, match=r"final_layer_norm.*NaN"):
        resolve(tmp_path)


def test_a_changed_folder_is_imported_again(tmp_path):
    save_t5(tmp_path)
    first = resolve(tmp_path)
    assert resolve(tmp_path).path == first.path
    edit_json(tmp_path / "config.json", layer_norm_epsilon=0.5)
    assert resolve(tmp_path).config.spec.norm_epsilon == 0.5
    assert not first.path.exists()
