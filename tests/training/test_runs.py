"""Whole runs, on a toy language that a small model learns in seconds."""

import errno
import json
import os
import random
import signal
import subprocess
import sys
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.numpy
import torch
from support import DRAGOMAN, T5_SMALL, assert_fails, cli, shared
from support.models import FORERUNNERS, edit_json
from support.runs import carry_out, write_config, write_corpus
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import dragoman
from dragoman.checkpoint.folder import WEIGHTS, ModelFolder
from dragoman.corpora.corpus import Corpus
from dragoman.text.direction import Direction
from dragoman.training import run_folder, trainer
from dragoman.training.learner import Learner
from dragoman.training.preparation import Material, prepare
from dragoman.training.presets import PRESETS, Preset
from dragoman.training.recipe import Budget
from dragoman.training.run_folder import RunFolder
from dragoman.training.trainer import Trainer
from dragoman.training.training_run import TrainingRun


def arguments(folder, out, steps, **training):
    corpus, config = write_corpus(folder / "toy.tsv"), write_config(folder / "c.toml", **training)
    options = ["--config", config, "--steps", steps, "--threads", 1, "--out", folder / out]
    return ["train", "--train", corpus, "--from", "en", "--to", "de", *map(str, options)]


def toy_run(folder, steps=6, **training):
    corpus = Corpus((write_corpus(folder / "toy.tsv"),), Direction("en", "de"))
    config = write_config(folder / "c.toml", **training)
    return TrainingRun(train=[corpus], start="tiny", config=config, budget=Budget("steps", steps))


def weights(path):
    return ModelFolder.open(path).tensors()


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    result = cli(*arguments(folder, "<b>", 300))
    assert result.returncode == 0, result.stderr
    return folder, result


def test_one_command_gives_a_working_model_and_a_report(trained):
    folder, result = trained
    out = folder / "<b>"
    assert dragoman.load(out).translate("the red dog sees Anna").text == "THE RED DOG SEES ANNA"
    assert "600 pairs read" in result.stderr and "Dev BLEU" in result.stdout
    report = (out / "report.html").read_text()
    assert "<svg" in report and "&lt;b&gt;" in report and "<b>" not in report
    events = EventAccumulator(str(out / "run/events")).Reload()
    assert [event.step for event in events.Scalars("dev/bleu")] == [150, 300]
    assert len(events.Scalars("train/loss")) == 300
    assert weights(out / "run/best").keys() == weights(out / "run/averaged").keys()


def test_the_same_command_again_changes_nothing_and_another_is_refused_by_name(trained):
    folder, first = trained
    assert cli(*arguments(folder, "<b>", 300)).stdout == first.stdout
    assert_fails(cli(*arguments(folder, "<b>", 9, dropout=0.2)), 2, "dropout was 0.05", "300 steps")
    command = arguments(folder, "<b>", 300)
    write_corpus(folder / "toy.tsv", seed=1)
    assert_fails(cli(*command), 2, "training corpus differs")


def test_an_out_that_holds_something_else_is_left_alone(tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "thesis.txt").write_text("mine")
    with pytest.raises(dragoman.InputError, match="something other than a training run"):
        carry_out(toy_run(tmp_path), out)
    assert os.listdir(out) == ["thesis.txt"]  # noqa: PTH208


def test_a_bad_corpus_leaves_nothing_behind(tmp_path):
    broken = toy_run(tmp_path)
    with (tmp_path / "toy.tsv").open("a") as file:
        file.write("one column\n" * 30)
    with pytest.raises(dragoman.InputError, match="line 601"):
        carry_out(broken, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_newer_run_format_is_refused(tmp_path):
    carry_out(toy_run(tmp_path, 2), out := tmp_path / "out")
    edit_json(out / "run/run.json", format_version=99)
    with pytest.raises(dragoman.ModelError, match="upgrade"):
        carry_out(toy_run(tmp_path, 2), out)


def test_a_run_stored_without_word_dropout_has_none(tmp_path):
    carry_out(toy_run(tmp_path, 2), out := tmp_path / "out")
    plan = json.loads((out / "run/run.json").read_text())["plan"]
    del plan["recipe"]["word_dropout"]
    edit_json(out / "run/run.json", plan=plan)
    assert carry_out(toy_run(tmp_path, 2), out).finished
    with pytest.raises(dragoman.InputError, match=r"word_dropout was 0\.0"):
        carry_out(toy_run(tmp_path, 2, word_dropout=0.5), out)


@pytest.mark.parametrize("version", [1, 2])
def test_a_run_keeps_its_settings_when_the_defaults_change(tmp_path, monkeypatch, version):
    def use(preset):
        monkeypatch.setitem(PRESETS, "tiny", preset)

    tiny = PRESETS["tiny"]
    shape = replace(tiny.shape, d_model=32, d_ff=32)
    use(Preset(shape, replace(tiny.recipe, dropout=0.2, batch_tokens=100), Budget("steps", 5)))
    training = replace(toy_run(tmp_path), config=None, budget=None)
    carry_out(training, tmp_path / "unbroken")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "_finish", lambda _: signal.raise_signal(signal.SIGINT))
        carry_out(training, out := tmp_path / "out")
    if version == 1:
        plan = json.loads((out / "run/run.json").read_text())["plan"]
        del plan["preset"], plan["shape"]["initialisation"], plan["shape"]["search"]
        edit_json(out / "run/run.json", plan=plan, format_version=1)
    use(tiny)
    assert carry_out(training, out).step == 5
    assert (out / WEIGHTS).read_bytes() == (tmp_path / "unbroken" / WEIGHTS).read_bytes()
    with pytest.raises(dragoman.InputError, match="budget was 5 steps"):
        carry_out(replace(training, budget=Budget("steps", 4)), out)


@pytest.mark.parametrize("version", [1, 2])
def test_another_preset_is_refused(tmp_path, version):
    training = replace(toy_run(tmp_path, 1), config=None)
    run = RunFolder(tmp_path / "out")
    run.out.mkdir()
    prepare(
        run,
        replace(training.plan(), preset=[None, "tiny"][version - 1]),
        Material(training.train),
        None,
    )
    with pytest.raises(
        dragoman.InputError, match=["encoder_layers was 3", "preset was tiny"][version - 1]
    ):
        carry_out(replace(training, start="small"), run.out)


@pytest.mark.parametrize("setting", ["word_dropout", "piece_dropout", "consistency"])
def test_noise_and_consistency_change_what_is_learnt(tmp_path, setting):
    first, second = (
        carry_out(toy_run(tmp_path, **{setting: share}), tmp_path / str(share))
        for share in (0.0, 0.5)
    )
    assert first.losses[-1] != second.losses[-1]


@pytest.mark.slow
def test_a_run_killed_three_times_ends_bit_for_bit_like_an_unbroken_one(tmp_path):
    options = {"steps": 200, "checkpoint_seconds": 0, "validations": 4, "word_dropout": 0.1}
    options |= {"piece_dropout": 0.1, "consistency": 1}
    assert cli(*arguments(tmp_path, "unbroken", **options)).returncode == 0
    run, rng, reached = RunFolder(tmp_path / "broken"), random.Random(0), 0
    for number in (signal.SIGKILL, signal.SIGKILL, signal.SIGINT, signal.SIGKILL):
        with subprocess.Popen([*DRAGOMAN, *arguments(tmp_path, "broken", **options)]) as process:
            goal = reached + rng.randint(1, 25)
            while (reached := run.load()[0].step) < goal:
                assert process.poll() is None
                time.sleep(0.01)
            time.sleep(rng.uniform(0, 0.05))
            process.send_signal(number)
            assert process.wait() == (130 if number == signal.SIGINT else -number)
        reached = run.load()[0].step
    assert "resuming" in cli(*arguments(tmp_path, "broken", **options)).stderr
    for model in (".", "run/best", "run/averaged"):
        first, second = (tmp_path / out / model / WEIGHTS for out in ("unbroken", "broken"))
        assert first.read_bytes() == second.read_bytes()
    assert not list(run.out.rglob("*.partial"))


@pytest.mark.slow
def test_two_processes_match_one_on_the_same_global_batch(tmp_path):
    options = {"steps": 8, "dropout": 0.0, "validations": 1, "averaged": 1}
    assert cli(*arguments(tmp_path, "one", **options), "--precision", "float32").returncode == 0
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    loopback = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    # With several passes for each step, so that accumulation is compared too.
    command = [*arguments(tmp_path, "two", **options, pass_tokens=40), "--precision", "float32"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    subprocess.run([*torchrun, *loopback, "-m", "dragoman", *command], check=True, env=environment)
    start, one, two = (weights(tmp_path / name) for name in ("one/run/start", "one", "two"))
    for name in one:
        # A key's bias has no gradient but rounding noise, which Adam blows up.
        if "w_k.bias" not in name:
            assert np.abs(one[name] - start[name]).max() > 1e-3
            np.testing.assert_allclose(two[name], one[name], atol=1e-4, err_msg=name)


def poison(monkeypatch, steps):
    loss, calls = Learner.loss, iter(range(1, 10**6))
    monkeypatch.setattr(
        Learner, "loss", lambda *args: loss(*args) * (np.nan if next(calls) in steps else 1)
    )


def test_a_step_with_a_nan_is_skipped(tmp_path, monkeypatch):
    poison(monkeypatch, {2, 6})
    progress = carry_out(toy_run(tmp_path), tmp_path / "out")
    assert (progress.step, progress.skipped) == (6, 2)
    assert dragoman.load(tmp_path / "out").translate("the dog", guard=False).score < 0


def test_nans_that_persist_stop_the_run_at_its_last_good_checkpoint(tmp_path, monkeypatch):
    poison(monkeypatch, range(13, 99))
    with pytest.raises(dragoman.DragomanError, match="keeps giving NaN at step 22"):
        carry_out(toy_run(tmp_path, 40, validations=8), out := tmp_path / "out")
    assert RunFolder(out).load()[0].step == 10
    assert dragoman.load(out).translate("the dog", guard=False).score < 0


def test_a_full_disk_spares_the_earlier_checkpoint(tmp_path, monkeypatch):
    def fills_up(tensors, path, metadata=None):
        safetensors.numpy.save_file(dict(tensors), path, metadata)
        if metadata and json.loads(metadata["progress"])["step"] > 3:
            os.truncate(path, 100)
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(run_folder, "save_tensors", fills_up)
        carry_out(toy_run(tmp_path), tmp_path / "out")
    assert RunFolder(tmp_path / "out").load()[0].step == 3
    assert carry_out(toy_run(tmp_path), tmp_path / "out").finished


def test_a_budget_of_minutes_is_used_up(tmp_path):
    progress = carry_out(
        replace(toy_run(tmp_path), budget=Budget("minutes", 0.01)), tmp_path / "out"
    )
    assert progress.finished and progress.seconds >= 0.6


@pytest.mark.parametrize(("minutes", "validations"), [(1, 1), (60, 5)])
def test_a_short_budget_of_minutes_goes_to_training(tmp_path, monkeypatch, minutes, validations):
    """On a clock by which a run has 60 steps, and a validation takes 20 seconds."""
    now, step, measure = [0.0], Trainer._step, Trainer._measure  # noqa: SLF001

    def taking(seconds, method):
        def timed(*arguments):
            now[0] += seconds
            return method(*arguments)

        return timed

    monkeypatch.setattr(trainer, "time", SimpleNamespace(monotonic=lambda: now[0]))
    monkeypatch.setattr(Trainer, "_step", taking(minutes, step))
    monkeypatch.setattr(Trainer, "_measure", taking(20, measure))
    monkeypatch.setattr(trainer, "_VALIDATION_COST", 20 / minutes / 2.5)
    training = replace(toy_run(tmp_path, validations=5), budget=Budget("minutes", minutes))
    progress = carry_out(training, tmp_path / "out")
    assert progress.step >= 57 and len(progress.validations) == validations


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_bfloat16_learns(tmp_path, device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    losses = carry_out(toy_run(tmp_path, 12), tmp_path / "out", device, "bfloat16").losses
    assert losses[-1][1] < losses[0][1] - 1


@pytest.mark.slow
@pytest.mark.parametrize("architecture", FORERUNNERS)
def test_a_forerunner_learns_in_bfloat16_and_can_be_fine_tuned(tmp_path, architecture):
    first = replace(toy_run(tmp_path, 12, validations=1), architecture=architecture)
    losses = carry_out(first, tmp_path / "out", precision="bfloat16").losses
    assert losses[-1][1] < losses[0][1] - 0.5
    second = replace(first, start=ModelFolder.open(tmp_path / "out"), config=None)
    tuned = carry_out(second, tmp_path / "tuned").losses
    assert np.mean([loss for _, loss in tuned]) < losses[0][1] - 0.5


def finetune(model, folder, rule, **training):
    corpus = write_corpus(folder / "new.tsv", rule, seed=2)
    config = write_config(folder / "c.toml", None, **training)
    options = ["--train", corpus, "--config", config, "--threads", 1, "--out", folder / "out"]
    result = cli("finetune", model, *options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_fine_tuning_that_helps(trained, tmp_path):
    said = finetune(trained[0] / "<b>", tmp_path, lambda text: text.upper().replace("DOG", "CAT"))
    assert "improved" in said and "before" in said
    assert (
        dragoman.load(tmp_path / "out").translate("the red dog today").text == "THE RED CAT TODAY"
    )


def test_fine_tuning_that_harms_says_so_and_keeps_the_original(trained, tmp_path):
    original = trained[0] / "<b>"
    assert "no better" in finetune(original, tmp_path, str.upper, learning_rate=0.5)
    assert (tmp_path / "out" / WEIGHTS).read_bytes() == (original / WEIGHTS).read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["base", "big"])
def test_the_papers_models_take_real_steps(tmp_path, preset):
    corpus = write_corpus(tmp_path / "toy.tsv", count=100)
    config = write_config(tmp_path / "c.toml", None, validations=1, averaged=1, learning_rate=1e-5)
    options = ["--preset", preset, "--config", config, "--steps", 3, "--out", tmp_path / "out"]
    result = cli("train", "--train", corpus, "--from", "en", "--to", "de", *options)
    assert result.returncode == 0, result.stderr
    losses = RunFolder(tmp_path / "out").load()[0].losses
    assert len(losses) == 3 and losses[-1][1] < losses[0][1]


@pytest.mark.slow
def test_t5_learns_from_a_real_memory(t5, tmp_path):
    memory = shared("data/formats/tmx/omegat-excerpt.en-de.tmx")
    result = cli("finetune", T5_SMALL, "--train", memory, "--out", tmp_path / "out", "--json")
    record = json.loads(result.stdout)
    print(result.stderr, record)
    sides = zip(*RunFolder(tmp_path / "out").dev(), strict=True)
    for name, side in zip(("en", "de"), sides, strict=True):
        (tmp_path / name).write_text("".join(f"{line}\n" for line in side))
    evaluated = cli(
        "evaluate", tmp_path / "en", tmp_path / "de", "-m", tmp_path / "out", "--no-guard", "--json"
    )
    assert json.loads(evaluated.stdout)["bleu"] == max(record["bleu"], record["bleu_before"])
    assert record["improved"] == (record["bleu"] > record["bleu_before"])
    tuned = dragoman.load(tmp_path / "out" / "run" / "best")
    assert tuned.translate("Austria and Egypt export oil.").text.startswith(
        "Österreich und Ägypten"
    )
    assert not tuned.translate("The oil is cold.", guard=False).warnings


def test_a_stored_plan_matches_however_it_spells_a_language(trained, tmp_path):
    stored = RunFolder(trained[0] / "<b>")
    setup = json.loads((stored.path / run_folder.SETUP).read_text())
    setup["plan"]["target"] = "ger"
    (copy := RunFolder(tmp_path)).path.mkdir()
    (copy.path / run_folder.SETUP).write_text(json.dumps(setup))
    assert copy.setup() == stored.setup()
