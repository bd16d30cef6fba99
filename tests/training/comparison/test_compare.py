import json

import pytest
from support import assert_fails, cli, shared
from support.models import FORERUNNERS
from support.runs import carry_out, toy_config, write_config, write_corpus

import dragoman
from dragoman.corpora.corpus import Corpus
from dragoman.text.direction import Direction
from dragoman.training.recipe import Budget
from dragoman.training.training_run import TrainingRun


@pytest.mark.parametrize("chosen", [["transformer", "rnn"], pytest.param([], id="all")])
@pytest.mark.slow
def test_every_architecture_learns_a_toy_language_and_is_reported(tmp_path, chosen):
    options = ["--train", write_corpus(tmp_path / "t.tsv"), "--from", "en", "--to", "de"]
    options += [flag for name in chosen for flag in ("--arch", name)]
    options += ["--config", write_config(tmp_path / "c"), "--steps", 150, "--out", tmp_path / "o"]
    result = cli("compare", *options, "--threads", 1, "--precision", "float32", "--json")
    assert result.returncode == 0, result.stderr
    entries = {e["architecture"]: e for e in map(json.loads, result.stdout.splitlines())}
    assert entries.keys() == {*(chosen or ["transformer", *FORERUNNERS])}
    for name, entry in entries.items():
        assert entry["bleu"] > 30, name
        assert entry["p_values"].keys() == entries.keys() - {name}
        assert len(entry["curve"]) == 2 and len(entry["step_seconds"]) == 6
        # Forward and backward, a token meets each weight outside the embeddings three times.
        assert entry["flops"] / entry["tokens"] > 6 * 64 * 64 * (1 if name == "ffnn" else 12), name
    assert "<svg" in (tmp_path / "o" / "report.html").read_text()
    assert_fails(
        cli(
            "models", "export", tmp_path / "o/rnn", "--format", "transformers", "-o", tmp_path / "x"
        ),
        2,
        "rnn model",
    )
    assert_fails(cli("compare", *options[:-1], tmp_path), 2, "something other than a comparison")


def test_configurations_are_compared_over_seeds(tmp_path):
    corpus, tables = write_corpus(tmp_path / "t.tsv"), toy_config()
    idle = {**tables, "training": {**tables["training"], "learning_rate": 1e-6}}
    options = {"train": corpus, "source": "en", "target": "de", "steps": 120, "threads": 1}
    options |= {"configs": {"usual": tables, "idle": idle}, "seeds": 2, "precision": "float32"}
    usual, other = dragoman.compare(tmp_path / "o", **options)
    assert (usual.name, usual.p, other.name) == ("usual", None, "idle")
    assert other.p < 0.01 and other.difference_interval[1] < 0
    assert len(set(usual.bleu_by_seed)) == 2 and usual.perplexity < other.perplexity
    assert usual.bleu_interval[0] < usual.bleu < usual.bleu_interval[1]
    assert (tmp_path / "o/idle.seed2/run").is_dir()
    with pytest.raises(dragoman.InputError, match="cannot name a folder"):
        dragoman.compare(tmp_path / "o", **options | {"configs": {"../x": {}, "y": {}}})


def word_for_word(corpus, out, budget=None):
    corpora = [Corpus((corpus,), Direction("es", "en"))]
    carry_out(TrainingRun(train=corpora, start="tiny", architecture="ffnn", budget=budget), out)
    return dragoman.load(out)


def test_ffnn_learns_every_entry_and_keeps_what_it_does_not_know(tmp_path):
    entries = {f"pala{c}": f"word{c}" for c in "abcdefghijklmnopqrst"}
    longer = "".join(f"palaa\t{c} long phrase\n" for c in "xyz")
    (path := tmp_path / "d.tsv").write_text(
        "".join(f"{s}\t{t}\n" for s, t in entries.items()) + longer
    )
    translator = word_for_word(path, tmp_path / "o", Budget("steps", 40))
    assert [t.text for t in translator.translate(entries)] == list(entries.values())
    mixed = translator.translate("Palab, 12 gatos palac!")
    assert mixed.text == "wordb, 12 gatos wordc!" and "gatos" in mixed.warnings[0]


@pytest.mark.slow
def test_ffnn_learns_a_real_dictionary(tmp_path):
    path, listed = shared("data/dictionary/es-en.tsv"), {}
    for source, target in (line.split("\t") for line in path.read_text().splitlines()):
        if " " not in source + target:
            listed.setdefault(source, set()).add(target)
    outputs = word_for_word(path, tmp_path / "o").translate(listed)
    right = sum(t.text in targets for t, targets in zip(outputs, listed.values(), strict=True))
    print(f"{right} of {len(listed)}")
    assert right >= 0.95 * len(listed)
