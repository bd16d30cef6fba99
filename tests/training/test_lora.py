import re

import numpy as np
import pytest
import torch
from support import cli
from support.decoders import save_decoder
from support.runs import train_toy, write_corpus

import dragoman
from dragoman.boundary import TokenPair
from dragoman.checkpoint.folder import ModelFolder
from dragoman.training.chat import ChatObjective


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
    with pytest.raises(dragoman.InputError, match="give --lora"):
        dragoman.finetune(name, tmp_path / "no", **options)
    options["config"] = {"training": {"validations": 1, "batch_tokens": 150}}
    first = dragoman.finetune(name, tmp_path / "first", lora=4, steps=4, **options)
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
