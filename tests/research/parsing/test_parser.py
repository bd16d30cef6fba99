"""Whole runs, on a toy grammar."""

import json

import pytest
from support import assert_fails, cli
from support.runs import carry_out, write_config, write_treebank

import dragoman
from dragoman.checkpoint.folder import ModelFolder
from dragoman.research.parsing.treebank import Treebank, tree_of
from dragoman.text.direction import Direction
from dragoman.training.recipe import Budget
from dragoman.training.training_run import TrainingRun


@pytest.fixture(scope="module")
def parser(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parser")
    options = ["--train", write_treebank(folder / "t.mrg"), "--config", write_config(folder / "c")]
    result = cli(
        "train",
        "--task",
        "parse",
        *options,
        "--steps",
        150,
        "--threads",
        1,
        "--out",
        folder / "out",
    )
    assert "Dev F1 100.00" in result.stdout, result.stderr
    return folder / "out"


def test_raw_text_gives_a_tree_for_each_sentence(parser):
    result = cli("parse", "-m", parser, stdin=b"The dog sees the red cat. The cat likes the dog.\n")
    first, second = result.stdout.splitlines()
    assert first == (
        "( (S (NP (DT The) (NN dog)) (VP (VBZ sees) (NP (DT the) (JJ red) (NN cat))) (. .)))"
    )
    assert " ".join(tree_of(second).words) == "The cat likes the dog ."


def test_any_words_give_a_tree_of_exactly_those(parser):
    lines = ["</s> <unk> :-) ( 出口", "dog", "the cat , " * 300]
    trees = dragoman.load(parser).parse("\n".join(lines), tokenised=True)
    assert [tree_of(str(tree)).words for tree in trees] == [tuple(line.split()) for line in lines]


def test_evaluate_gives_bracket_f1(parser, tmp_path):
    gold, other = write_treebank(tmp_path / "a", 20, 1), write_treebank(tmp_path / "b", 20, 1, "Q")
    assert json.loads(cli("evaluate", gold, "-m", parser, "--json").stdout)["f1"] == 100
    assert json.loads(cli("evaluate", gold, "--hypotheses", other, "--json").stdout)["f1"] == 75


def test_a_parser_can_be_looked_into_and_does_not_translate(parser, toy):
    loaded = dragoman.load(parser)
    assert loaded.attention("The dog sees the cat.").labels("cross")[0][:2] == ["(S(NP", "DT)"]
    with pytest.raises(dragoman.InputError, match="only its own tree"):
        loaded.attention("The dog.", "(S (NN dog))")
    with pytest.raises(dragoman.InputError, match="use `parse`"):
        loaded.translate("The dog.")
    assert_fails(cli("parse", "-m", toy, "The dog."), 2, "is no parser")


@pytest.mark.parametrize("start", ["parser", "toy"])
def test_fine_tuning_teaches_a_parser_new_labels_and_a_translator_to_parse(
    request, tmp_path, start
):
    original = ModelFolder.open(request.getfixturevalue(start))
    treebank = Treebank((write_treebank(tmp_path / "t", sentence="Q"),), Direction("en", "en"))
    config = write_config(tmp_path / "c", None, learning_rate=3e-3, batch_tokens=300)
    options = {"task": "parse", "config": config, "budget": Budget("steps", 120)}
    progress = carry_out(TrainingRun(train=[treebank], start=original, **options), tmp_path / "o")
    assert progress.result.score > progress.before.score + 15
    before, after = (
        f.tokenizer().target.pieces for f in (original, ModelFolder.open(tmp_path / "o"))
    )
    assert after[: len(before)] == before
    assert str(*dragoman.load(tmp_path / "o").parse("the dog sees the cat.")).startswith("( (Q")
