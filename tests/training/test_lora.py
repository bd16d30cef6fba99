import copy
import itertools
import re

import numpy as np
import pytest
import torch
from support import cli
from support.decoders import save_decoder
from support.runs import train_toy, write_corpus

import dragoman
from dragoman.backends.compute import Compute
from dragoman.boundary import TokenPair
from dragoman.checkpoint.adapter import adapted
from dragoman.checkpoint.folder import ModelFolder
from dragoman.corpora.tokenised import Tokenised
from dragoman.models.routing.router import Router
from dragoman.nn import Transformer
from dragoman.nn.lora import add_adapters
from dragoman.pipeline.model import LoadedModel
from dragoman.spec import TransformerSpec
from dragoman.training.chat import ChatObjective
from dragoman.training.hardware import claim
from dragoman.training.new_rows import learn_new_rows, with_new_rows
from dragoman.training.run_folder import RunFolder
from dragoman.training.trainees import trainee_of


def test_adapters_change_only_the_layers_matrices_by_their_rank(tmp_path):
    start = train_toy(tmp_path, steps=120)
    corpus = write_corpus(tmp_path / "new.tsv", lambda text: text.upper().replace("THE", "A"))
    config = {"training": {"learning_rate": 0.01, "validations": 1}}
    options = {"train": corpus, "config": config, "threads": 1, "precision": "float32"}
    tuned = dragoman.finetune(start, tmp_path / "tuned", lora=2, steps=60, **options)
    assert tuned.improved
    before, after = (ModelFolder.open(each.out).tensors() for each in (start, tuned))
    for name, tensor in before.items():
        change = after[name][: len(tensor)] - tensor
        is_adapted = "layers" in name and tensor.ndim == 2
        assert np.linalg.matrix_rank(change, 1e-4) == 2 if is_adapted else not change.any(), name


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_the_written_model_has_the_loss_of_the_one_that_was_trained(tmp_path, precision):
    start = train_toy(tmp_path, steps=60)
    corpus = write_corpus(tmp_path / "new.tsv", lambda text: text.title())
    config = {"training": {"learning_rate": 0.03, "validations": 1, "dropout": 0.0}}
    config["training"]["label_smoothing"] = 0.0
    options = {"train": corpus, "config": config, "threads": 1, "precision": precision}
    tuned = dragoman.finetune(start, tmp_path / "tuned", lora=4, steps=20, **options)
    run = RunFolder(tuned.out)
    pairs = Tokenised(run.path).pairs(np.arange(40))
    with claim("cpu", precision, 1) as on:
        learner = trainee_of(run, run.setup().plan, on).learner()
        untrained = learner.loss(pairs).item()
        learner.restore(run.load()[1])
        trained = learner.loss(pairs).item()
    best = LoadedModel(Router([run.model("best")]).leg("en", "de"), Compute(threads=1))
    written = -sum(row.sum() for row in best.backend.score(pairs))
    assert written == pytest.approx(trained, rel=0.02) and trained < 0.8 * untrained


@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize("source_size", [None, 17])
def test_the_merged_model_computes_what_the_adapted_one_did(tied, source_size):
    sizes = {"encoder_layers": 1, "decoder_layers": 1, "d_model": 8, "d_ff": 16, "heads": 2}
    spec = TransformerSpec(
        vocab_size=20, source_vocab_size=source_size, tie_output=tied, scale_output=tied, **sizes
    )
    torch.manual_seed(0)
    plain = Transformer(spec)
    plain.target_embedding.weight.data *= 8
    model = copy.deepcopy(plain)
    add_adapters(model, 2, torch.float32)
    learn_new_rows(model, 2 if source_size else 0, 3)
    learnt = {name: p for name, p in model.named_parameters() if p.requires_grad}
    adapter = {name: p.data.normal_(std=0.3).numpy() for name, p in learnt.items()}
    for name, tensor in plain.state_dict().items():
        merged = with_new_rows(adapter, name, adapted(adapter, name, tensor.numpy()))
        tensor.copy_(torch.from_numpy(merged))
    source, target = torch.arange(source_size or 20)[None], torch.arange(20)[None]
    logits = model(source, target)
    torch.testing.assert_close(logits, plain(source, target), atol=1e-4, rtol=1e-4)
    logits.square().sum().backward()
    assert all(p.grad.any(-1).all() for name, p in learnt.items() if "new_rows" in name)


@pytest.mark.slow
def test_characters_that_the_vocabulary_lacked_are_told_apart(tmp_path):
    """They start with equal embeddings, which no change to the layers could separate."""
    words = {"dog": "αβ", "cat": "γδ", "house": "βγ", "tree": "δα"}
    rows = [
        f"{a} {b} {c} {d}\t{' '.join(words[w] for w in (a, b, c, d))}\n"
        for a, b, c, d in itertools.product(words, repeat=4)
    ]
    (corpus := tmp_path / "greek.tsv").write_text("".join(rows))
    config = {"training": {"validations": 1, "batch_tokens": 150, "filter": False}}
    options = {"source": "en", "target": "de", "train": corpus, "config": config}
    tuned = dragoman.finetune("google-t5/t5-small", tmp_path / "m", lora=8, steps=150, **options)
    assert tuned.scores["chrF"] > 90


@pytest.mark.parametrize("family", ["llama", "gemma3"])
def test_pairs_that_share_a_pass_score_as_they_do_alone(tmp_path, family):
    save_decoder(tmp_path, family)
    model = dragoman.load_module(tmp_path).module
    beginning, pairs = [5, 6, 7], [TokenPair([8, 9], [10, 11, 12]), TokenPair([13] * 9, [14, 15])]
    objective = ChatObjective(model, beginning, 0.0)
    alone = 0.0
    for source, target in pairs:
        logits = model(torch.tensor([[*beginning, *source, *target[:-1]]]))[0, -len(target) :]
        alone += torch.nn.functional.cross_entropy(logits, torch.tensor(target), reduction="sum")
    together = objective(*objective.inputs(pairs, torch.device("cpu")))
    assert together.item() == pytest.approx(alone.item(), rel=1e-4)


@pytest.mark.slow
def test_a_decoder_only_model_is_tuned_twice_and_its_card_loads_its_export(tmp_path, capsys):
    name, text = "HuggingFaceTB/SmolLM2-135M-Instruct", "the red dog sees Anna"
    options = {"source": "en", "target": "de", "train": write_corpus(tmp_path / "t.tsv", count=200)}
    with pytest.raises(dragoman.ModelError, match="give --lora"):
        dragoman.finetune(name, tmp_path / "no", **options)
    options["config"] = {"training": {"validations": 1, "batch_tokens": 150}}
    first = dragoman.finetune(name, tmp_path / "first", lora=4, steps=15, **options)
    second = dragoman.finetune(first, tmp_path / "second", lora=4, steps=25, **options)
    assert first.improved and second.improved and second.before == first.scores
    native, plain = (dragoman.load(second, backend=kind) for kind in ("native", "torch"))
    assert native.score(text, text.upper()) == pytest.approx(
        plain.score(text, text.upper()), abs=0.5
    )
    assert not cli(
        "models", "export", second.out, "--format", "transformers", "-o", tmp_path / "hf"
    ).returncode
    [code] = re.findall(r"(?s)```python\n(.*?)```", (tmp_path / "hf/README.md").read_text())
    exec(code.replace("PATH/OF/THIS/FOLDER", str(tmp_path / "hf")).replace("A sentence.", text), {})
    assert capsys.readouterr().out.strip() == text.upper()


@pytest.mark.parametrize("format", ["transformers", "ctranslate2"])
@pytest.mark.slow
def test_the_card_of_a_model_of_several_directions_loads_it(tmp_path, capsys, format):
    for language, rule in (("de", str.upper), ("fr", str.title)):
        rows = write_corpus(tmp_path / f"{language}.tsv", rule).read_text()
        (tmp_path / f"{language}.tsv").write_text(f"en\t{language}\n{rows}")
    out = train_toy(tmp_path, steps=400, train=sorted(tmp_path.glob("??.tsv")), target="de,fr").out
    assert not cli("models", "export", out, "--format", format, "-o", tmp_path / "x").returncode
    [code] = re.findall(r"(?s)```python\n(.*?)```", (tmp_path / "x/README.md").read_text())
    code = code.replace("PATH/OF/THIS/FOLDER", str(tmp_path / "x"))
    exec(code.replace("A sentence.", "the red dog"), {})
    assert capsys.readouterr().out.strip() == "THE RED DOG"
