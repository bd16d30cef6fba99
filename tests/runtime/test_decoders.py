"""Decoder-only models from import to translation, with random weights."""

import itertools
import json
import pickle
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from support import assert_fails, cli, shared
from support.decoders import FAMILIES, save_decoder
from support.models import sentences
from support.server import serving

import dragoman
from dragoman.backends import _engine, memory
from dragoman.backends.decoder_native import NativeDecoder, threads_for
from dragoman.backends.decoder_trace import DecoderTrace
from dragoman.boundary import Predictions
from dragoman.checkpoint.decoder_folder import DecoderFolder
from dragoman.decoder_spec import Rotation
from dragoman.models.importers.decoder_only import convert
from dragoman.models.importers.resolve import float_weights, locate
from dragoman.pipeline.instructed.chat import Reply
from dragoman.runtime.decoders import Decoder
from dragoman.search.decoder_only.proposals import Drafter, likeliest
from dragoman.search.decoder_only.tree import Scorer, TokenTree

ROOMY = {"max_position_embeddings": 4096}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """For each family: its Hugging Face folder, and transformers' model."""
    folders = {family: tmp_path_factory.mktemp(family) for family in FAMILIES}
    return {name: (path, save_decoder(path, name, **ROOMY)) for name, path in folders.items()}


@pytest.fixture(scope="module")
def llama(saved):
    return saved["llama"][0]


def engine_log_probs(folder, tokens):
    spec = folder.config.spec
    engine = NativeDecoder(spec, *folder.weight_files(), spec.vocab_size, threads_for(2))
    every = np.tile(np.arange(spec.vocab_size, dtype=np.int32), (len(tokens), 1))
    return Scorer(TokenTree(engine.start(200), 200)).log_probs(tokens, every)


def assert_agree(path, model, monkeypatch):
    import torch

    folder = DecoderFolder.open(locate(path))
    tokens = np.random.default_rng(0).integers(0, folder.config.spec.vocab_size, 160).tolist()
    with torch.no_grad():
        expected = model(torch.tensor([tokens])).logits[0].log_softmax(-1).numpy()
    twin = DecoderTrace(float_weights(folder), [tokens[:5], tokens])
    np.testing.assert_allclose(twin.log_probs(twin.states())[5:], expected, atol=1e-3)
    for name in _engine.instruction_sets():
        monkeypatch.setenv("DRAGOMAN_ISA", name)
        assert np.abs(engine_log_probs(folder, tokens) - expected).mean() < 0.08
    # The tolerance is tight enough to show a wrong detail.
    other = replace(folder.config.spec, rotations=(Rotation(77.0),) * 2)
    wrong = replace(folder, config=replace(folder.config, spec=other))
    assert np.abs(engine_log_probs(wrong, tokens) - expected).mean() > 0.24


@pytest.mark.parametrize("family", FAMILIES)
def test_the_twin_and_the_engine_agree_with_transformers(saved, family, monkeypatch):
    assert_agree(*saved[family], monkeypatch)


def test_sizes_that_need_padding_and_an_untied_output(tmp_path, monkeypatch):
    sizes = {"hidden_size": 132, "head_dim": 20, "num_attention_heads": 6, "intermediate_size": 70}
    model = save_decoder(tmp_path, "qwen3", tie_word_embeddings=False, **sizes)
    assert_agree(tmp_path, model, monkeypatch)


def test_the_folder_holds_no_floats_and_its_import_needs_no_torch(llama, tmp_path):
    code = "import dragoman, sys; dragoman.load(sys.argv[1]); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, llama], check=True, env={"DRAGOMAN_HOME": tmp_path})
    [folder] = (tmp_path / "models").glob("[!.]*")
    assert {file.name for file in folder.iterdir()} == {
        "config.json",
        "int8.safetensors",
        "pieces.json",
    }
    assert (folder / "int8.safetensors").stat().st_size < (
        llama / "model.safetensors"
    ).stat().st_size / 2


def raw(translator, texts, **options):
    """Random weights give no translation, so the answers themselves are compared."""
    ask, answers = Decoder.ask, {}

    def watched(decoder, question, *settings):
        answers[question] = future = ask(decoder, question._replace(max_tokens=24), *settings)
        return future

    with patch.object(Decoder, "ask", watched):
        translator.translate(texts, **options)
    return {question: future.result() for question, future in answers.items()}


def test_the_output_is_the_same_at_any_batch_size_thread_count_and_draft(saved, llama, toy):
    texts = sentences(6)
    expected = raw(dragoman.load(llama, threads=1), texts, batch_size=1)
    assert len({reply.text for reply in expected.values()}) > 3
    assert raw(dragoman.load(llama, threads=2), texts[::-1]) == expected
    for draft in (llama, saved["gemma3"][0], toy):
        assert raw(dragoman.load(llama), texts, batch_size=1, speculate=draft) == expected


def test_a_draft_of_another_vocabulary_proposes_the_large_models_tokens(saved):
    large, small = (
        DecoderFolder.open(locate(saved[f][0])).tokenizer() for f in ("llama", "gemma3")
    )
    messages = [("user", "Translate.")]
    whole = [*small.prompt(messages), *small.encode("The dog sees the cat")]

    class Sure:
        def __init__(self):
            self.lengths = {-1: 0}

        def forward(self, ids, entries, parents, predicted, k, wanted):
            for entry, parent in zip(entries, parents, strict=True):
                self.lengths[entry] = self.lengths[parent] + 1
            best = [[[*whole, -1][self.lengths[entries[row]]]] for row in predicted]
            return Predictions(np.array(best), np.zeros((len(best), 1)), None)

    tree = TokenTree(Sure(), 400)
    proposer = Drafter(tree, small, 200).proposer(messages, large)
    prompt = large.prompt(messages)
    paths = likeliest([proposer], prompt, len(prompt), 30)
    longest = max(map(large.decode, paths), key=len)
    assert len(longest) > 5 and "The dog sees the cat".startswith(longest)
    assert tree.used == len(small.prompt(messages))


def test_threads_share_one_model(llama):
    model = pickle.loads(pickle.dumps(dragoman.load(llama)))
    alone = [model.generate(text, max_length=12) for text in sentences(8)]
    with ThreadPoolExecutor(8) as pool:
        assert (
            list(pool.map(lambda text: model.generate(text, max_length=12), sentences(8))) == alone
        )
    drawn = [model.generate("The dog.", max_length=12, seed=s, sample=True).text for s in (1, 1, 2)]
    assert drawn[0] == drawn[1] != drawn[2]


def test_scores_agree_between_the_engine_and_torch(llama):
    sources, targets = sentences(3), ["Der Hund.", "", "Ein Haus steht dort."]
    ours, theirs = (
        dragoman.load(llama, backend=backend).score(sources, targets)
        for backend in ("native", "torch")
    )
    assert ours == pytest.approx(theirs, rel=0.02) and ours[2] < ours[1] < 0
    assert dragoman.load(llama).score(sources[2], targets[2]) == ours[2]


def test_a_long_paragraph_is_split_at_sentences_and_keeps_its_tags(llama, tmp_path):
    page = f"<p>{' '.join(f'The <b>dog {n}</b> sees a <i>cat</i>.' for n in range(300))}</p>"
    (tmp_path / "a.html").write_text(page)
    sizes = []

    def answer(decoder, question, *settings):
        sizes.append(len(decoder.tokenizer.prompt(question.messages)))
        (future := Future()).set_result(Reply(question.text.replace("dog", "Hund")))
        return future

    with patch.object(Decoder, "ask", answer):
        dragoman.load(llama).translate_file(tmp_path / "a.html", tmp_path / "b.html", guard=False)
    assert (tmp_path / "b.html").read_text() == page.replace("dog", "Hund")
    assert len(sizes) > 3 and max(sizes) < 4096


def test_a_prompt_over_the_window_is_a_warning_or_an_error(llama):
    translator = dragoman.load(llama)
    assert "the prompt has" in translator.translate("x7" * 5000).warnings[0]
    with pytest.raises(dragoman.InputError, match="shorten it"):
        translator.generate("x7" * 5000)


def test_a_model_that_does_not_fit_is_refused_with_both_sizes(llama, monkeypatch):
    locate(llama)
    monkeypatch.setattr(memory, "available_memory", lambda: 10)
    with pytest.raises(dragoman.ModelError, match=r"needs [\d.]+ GB of memory, and 0.0 GB are"):
        dragoman.load(llama)


def test_a_control_groups_limit_counts(tmp_path):
    (tmp_path / "proc/self").mkdir(parents=True)
    (tmp_path / "proc/self/cgroup").write_text("0::/a/b\n")
    (tmp_path / "sys/fs/cgroup/a/b").mkdir(parents=True)
    (tmp_path / "sys/fs/cgroup/a/b/memory.max").write_text("max\n")
    (tmp_path / "sys/fs/cgroup/a/memory.max").write_text("12345\n")
    assert memory.available_memory(tmp_path) == 12345


def test_the_import_notices_a_model_that_int8_would_wreck(tmp_path, monkeypatch):
    import torch

    # Huge values in the residual stream, which no norm's gain reveals, cancel out again.
    model = save_decoder(tmp_path, "llama")
    with torch.no_grad():
        mlp = model.model.layers[0].mlp
        mlp.gate_proj.weight[1], mlp.up_proj.weight[1] = (
            mlp.gate_proj.weight[0],
            mlp.up_proj.weight[0],
        )
        mlp.down_proj.weight[:, 0] *= 1e4
        mlp.down_proj.weight[:, 1] = -mlp.down_proj.weight[:, 0]
    model.save_pretrained(tmp_path)
    with pytest.raises(dragoman.ModelError, match=r"not installed: .* KL divergence"):
        dragoman.load(tmp_path)
    monkeypatch.setattr(convert, "_UNUSABLE", 1e9)
    assert DecoderFolder.open(locate(tmp_path)).config.divergence > 0.1


def test_a_cut_folder_is_one_line(llama, tmp_path):
    for file in locate(llama).iterdir():
        data = file.read_bytes()
        (tmp_path / file.name).write_bytes(data[:-100] if file.suffix != ".json" else data)
    assert_fails(cli("translate", "-m", tmp_path, "Hello"), 2, "int8.safetensors is corrupt")


def test_the_server_and_the_commands_take_it(llama, tmp_path):
    expected = dragoman.load(llama).translate("The dog.")
    with serving("-m", llama) as server:
        asked = {"q": "The dog.", "source": "en", "target": "de"}
        answer = server.post("translate", **asked).json()
    assert answer["translatedText"] == expected.text and str(llama) not in str(answer)
    (tmp_path / "a").write_text("The dog.\n")
    scores = json.loads(
        cli("evaluate", tmp_path / "a", tmp_path / "a", "-m", llama, "--json").stdout
    )
    assert scores["lines"] == 1


@pytest.mark.slow
def test_ray_gives_what_a_plain_run_does(llama):
    command, text = ["translate", "-m", llama, "--json"], "\n".join(sentences(5)).encode()
    plain, spread = (cli(*command, *flags, stdin=text) for flags in ([], ["--ray"]))
    assert spread.stdout == plain.stdout != "", spread.stderr


def test_only_a_decoder_only_model_can_be_sped_up(toy, llama, caplog):
    model = dragoman.load(toy)
    assert model.translate("The dog.", speculate=llama) == model.translate("The dog.")
    assert "--speculate is unused" in caplog.text


@pytest.mark.slow
def test_a_real_model_translates_and_speculation_changes_nothing():
    lines = shared("data/wmt-news/newstest2013.en-fr.fr").read_text().splitlines()[:6]
    large, small = (f"HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("360M", "135M"))
    translator = dragoman.load(large, source="fr", target="en")
    together = translator.translate(lines)
    assert translator.translate(lines, batch_size=1, speculate=small) == together
    assert DecoderFolder.open(locate(large)).config.divergence <= 0.012
    assert "Paris" in translator.generate("What is the capital of France?").text


def test_a_stopped_run_goes_on_and_a_finished_one_leaves_no_answers(llama):
    texts, translator = ["One house.", "Two dogs.", "Red sky."], dragoman.load(llama, target="de")

    def asked(count):
        with patch.object(Decoder, "ask", autospec=True, side_effect=Decoder.ask) as ask:
            stream = translator.stream(texts, guard=False)
            found = [each.text for each in itertools.islice(stream, count)]
            stream.close()
        return ask.call_count, found

    asked(2)
    (resumed, found), whole = asked(4), asked(4)
    assert resumed <= 1 and whole == (3, found)
