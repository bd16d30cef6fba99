"""An exported model gives our greedy output in the tool that it is for."""

import io

import ctranslate2
import pytest
import sentencepiece
import transformers
from support import T5_SMALL, assert_fails, cli
from support.models import SPECS, save_ours, sentences, small_spec

import dragoman
from dragoman.checkpoint.folder import ModelFolder, write_model
from dragoman.corpora.cleaning import Cleaned, Part
from dragoman.models.exporters import ctranslate2 as to_ctranslate2
from dragoman.models.exporters import transformers as to_transformers
from dragoman.models.importers.resolve import resolve
from dragoman.models.routing.router import Router
from dragoman.text.direction import TextPair
from dragoman.training.vocabulary import grow

LENGTH = 12
MODELS = {
    "paper": SPECS["paper"],
    "marian": small_spec(
        positions="halves", activation="swish", output_bias=True, tie_output=False
    ),
    "pre-norm": small_spec(norm_position="pre"),
    "t5": SPECS["t5"],
    "flan": SPECS["flan"],
}


def in_transformers(folder, out, prompts):
    to_transformers.write(folder, out)
    model, report = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        out, output_loading_info=True
    )
    assert not any(report.values())
    tokenizer = transformers.AutoTokenizer.from_pretrained(out)
    batch = tokenizer(prompts, return_tensors="pt", padding=True)
    ids = model.generate(**batch, num_beams=1, max_new_tokens=LENGTH)
    return [text.strip() for text in tokenizer.batch_decode(ids, skip_special_tokens=True)]


def in_ctranslate2(folder, out, prompts):
    to_ctranslate2.write(folder, out)
    source, target = (
        sentencepiece.SentencePieceProcessor(str(out / f"{side}.spm"))
        for side in ("source", "target")
    )
    results = ctranslate2.Translator(str(out), compute_type="float32").translate_batch(
        source.encode(prompts, out_type=str),
        beam_size=1,
        min_decoding_length=0,
        max_decoding_length=LENGTH,
    )
    return [target.decode(result.hypotheses[0]).strip() for result in results]


def assert_same(tool, folder, out, texts):
    out.mkdir()
    translator = dragoman.load(folder.path, backend="torch")
    ours = [
        t.text
        for t in translator.translate(texts, beam=1, max_length=LENGTH, split=False, guard=False)
    ]
    [leg] = Router([folder]).route(translator.source, translator.target).legs
    assert tool(folder, out, [leg.pair.prefix + text for text in texts]) == ours
    assert len(set(ours)) > 1


def lively(tensors):
    """Or a random model with tied embeddings would only repeat its last token."""
    for name, tensor in tensors.items():
        tensor *= 0.1 if "bias" in name and tensor.ndim == 1 else 4 if "w_o." in name else 1


@pytest.mark.filterwarnings("ignore:Recommended")
@pytest.mark.parametrize("tool", [in_transformers, in_ctranslate2])
@pytest.mark.parametrize("family", MODELS)
def test_random_models(tmp_path, family, tool):
    kind = "unigram" if MODELS[family].positions == "relative" else "bpe"
    folder = save_ours(tmp_path / "ours", MODELS[family], lively, pieces=kind)
    assert_same(tool, folder, tmp_path / "out", sentences(12))


@pytest.mark.slow
@pytest.mark.parametrize("tool", [in_transformers, in_ctranslate2])
def test_t5_with_a_grown_vocabulary(t5, tmp_path, tool):
    original, texts = resolve(T5_SMALL), ["The house is old.", "Ölberg is a hill.", "I like tea."]
    corpus = Cleaned(
        [Part([TextPair("Ölberg", "Ölberg")])], [Part([TextPair("a", "b")])], io.BytesIO()
    )
    tensors = original.tensors()
    config, tokenizer, _ = grow(original.config, tensors, original.tokenizer(), corpus)
    tensors["target_embedding.weight"][2] = 0  # So that it prefers the new character to unknown.
    write_model(tmp_path / "ours", config, tensors, tokenizer)
    assert_same(tool, ModelFolder.open(tmp_path / "ours"), tmp_path / "out", texts)


def test_the_command_writes_what_we_can_import_again_and_overwrites_nothing(toy, tmp_path):
    command = ["models", "export", toy, "--format", "transformers", "--out", tmp_path / "out"]
    assert cli(*command).returncode == 0
    pair = ("The dog.", "A cat.")
    assert dragoman.load(tmp_path / "out").score(*pair) == dragoman.load(toy).score(*pair)
    assert_fails(cli(*command), 2, "holds something already")
