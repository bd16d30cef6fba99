"""What a researcher does from Python: variations of the model, and of the run."""

import io
import json
import threading
from functools import partial

import numpy as np
import pytest
import sentencepiece
import torch
from support.models import WORDS
from support.runs import toy_config, train_toy, write_corpus

import dragoman
from dragoman.checkpoint.folder import WEIGHTS, ModelFolder
from dragoman.corpora.tokenised import Tokenised
from dragoman.nn import MultiHeadAttention, Transformer
from dragoman.training import trainer
from dragoman.training.arguments import Arguments
from dragoman.training.learner import Learner
from dragoman.training.record import Progress, Validation
from dragoman.training.run_folder import RunFolder

TEXT = "the red dog sees Anna"


@pytest.mark.parametrize(
    "shape",
    [{"heads": 1}, {"heads": 32}, {"d_k": 3}, {"d_v": 40, "d_k": 8}, {"positions": "learned"}],
)
def test_each_kind_of_row_of_table_3_runs_alike_on_the_engine_and_in_torch(tmp_path, shape):
    out = train_toy(tmp_path, model=shape, steps=12)
    native, plain = (
        dragoman.load(out, backend=kind).score(TEXT, TEXT.upper()) for kind in ("native", "torch")
    )
    assert native == pytest.approx(plain, rel=0.01)
    assert dragoman.load(out).attention(TEXT).weights("cross").shape[1] == shape.get("heads", 4)


def test_the_place_of_the_norms_changes_nothing_else(tmp_path):
    pre, post = (
        ModelFolder.open(train_toy(tmp_path, at, 1, {"norm_position": at}).out / "run/start")
        for at in ("pre", "post")
    )
    assert pre.config.search == post.config.search
    ours, theirs = pre.tensors(), post.tensors()
    assert all(np.array_equal(ours[name], tensor) for name, tensor in theirs.items())


def test_the_papers_rate_follows_the_width(tmp_path):
    def rate(**tables):
        options = {"train": write_corpus(tmp_path / "t.tsv"), "source": "en", "target": "de"}
        return Arguments(options | {"config": tables}).run(start="base").plan().recipe.learning_rate

    assert rate(model={"d_model": 256}) == pytest.approx((256 * 4000) ** -0.5)
    assert rate(training={"warmup_steps": 8000}) == pytest.approx((512 * 8000) ** -0.5)
    assert rate(model={"d_model": 256}, training={"learning_rate": 0.5}) == 0.5


class Gated(MultiHeadAttention):
    def __init__(self, spec):
        super().__init__(spec)
        self.gate = torch.nn.Parameter(torch.zeros(spec.d_model))
        self.register_buffer("calls", torch.zeros((), dtype=torch.long))
        self.register_buffer("gain", torch.tensor(2.0), persistent=False)

    def forward(self, *arguments, **named):
        self.calls += self.training
        return super().forward(*arguments, **named) * self.gate.sigmoid() * self.gain


def gated(spec, dropout):
    model = Transformer(spec, dropout)
    for layer in model.encoder.layers:
        layer.self_attention = Gated(spec)
    return model


def test_a_module_of_ones_own_is_trained_and_evaluated_and_never_mistaken(tmp_path):
    out = train_toy(tmp_path, steps=150, module=gated, training={"averaged": 1})
    [row] = dragoman.evaluate([TEXT], [TEXT.upper()], out, module=gated, guard=False)
    assert row.chrf > 60
    module, tokenizer = dragoman.load_module(out, module=gated)
    attention = module.encoder.layers[0].self_attention
    assert attention.gate.abs().max() > 0 and attention.calls >= 75
    source, target = tokenizer.encode(TEXT), tokenizer.encode_target(TEXT.upper())
    logits = module(torch.tensor([source]), torch.tensor([[tokenizer.start_id, *target[:-1]]]))
    total = logits[0].log_softmax(-1)[range(len(target)), target].sum().item()
    translator = dragoman.load(out, module=gated)
    assert total == pytest.approx(translator.score(TEXT, TEXT.upper()), abs=1e-3)
    assert tokenizer.decode(target) == TEXT.upper()
    for misuse in (dragoman.load, dragoman.load_module, lambda _: translator.attention(TEXT)):
        with pytest.raises(dragoman.InputError, match="module of its own, gated"):
            misuse(out)

    def changed_since(spec, dropout):
        return Transformer(spec, dropout)

    changed_since.__name__ = "gated"
    with pytest.raises(dragoman.ModelError, match="does not fit `module`"):
        dragoman.load(out, module=changed_since)


def unscaled(spec, dropout):
    model = Transformer(spec, dropout)
    model.encoder.layers[0].self_attention.scale = 1.0
    return model


def test_each_model_is_scored_with_its_own_module_even_if_another_would_fit(tmp_path):
    outs = [train_toy(tmp_path, m.__name__, 30, module=m) for m in (unscaled, Transformer)]
    test, modules = ([TEXT], [TEXT.upper()]), [Transformer, unscaled]
    together = dragoman.evaluate(*test, outs, module=modules, guard=False)
    for row, out, module in zip(together, outs, modules[::-1], strict=True):
        assert row.chrf == dragoman.evaluate(*test, out, module=module, guard=False)[0].chrf
    for misuse in (dragoman.load, dragoman.load_module, partial(dragoman.evaluate, *test)):
        with pytest.raises(dragoman.InputError, match="module unscaled, not Transformer"):
            misuse(outs[0], module=Transformer)


def test_a_setting_that_was_deleted_from_the_config_is_a_change(tmp_path):
    first = train_toy(tmp_path, model={"positions": "learned"}, training={"pass_tokens": 999})
    assert train_toy(tmp_path, steps=8, config=None).steps == 8
    assert train_toy(tmp_path, steps=8, model={"positions": "learned"}).out == first.out
    with pytest.raises(dragoman.InputError, match="positions was learned, and is now left out"):
        train_toy(tmp_path, steps=8)


def write_three_languages(folder):
    pairs = [line.split("\t") for line in write_corpus(folder / "t").read_text().splitlines()]
    sides = {"en": str.lower, "de": str.upper, "fr": lambda text: text.lower().replace("e", "é")}
    for language, rule in sides.items():
        (folder / f"c.{language}").write_text("".join(f"{rule(text)}\n" for text, _ in pairs))
    return folder / "c"


def test_one_model_learns_several_directions(tmp_path):
    out = train_toy(tmp_path, steps=350, train=write_three_languages(tmp_path), target="de,fr")
    assert out.scores.keys() == {"BLEU", "chrF", "BLEU en-de", "BLEU en-fr"}
    found = [dragoman.load(out, target=to).translate("the red dog").text for to in ("de", "fr")]
    assert found == ["THE RED DOG", "thé réd dog"]
    french = ["Le chien rouge voit la maison, et nous sommes très contents de le savoir."]
    with pytest.raises(dragoman.InputError, match=r"seem to be in fr, and .* would write de"):
        dragoman.evaluate([TEXT], french, out)
    assert dragoman.evaluate([TEXT], french, out, target="de")
    tokenizer = dragoman.load_module(out, target="fr").tokenizer
    assert tokenizer.source_pieces[tokenizer.encode("a")[0]] == ">>fr<<"
    assert tokenizer.encode(">>fr<<").count(tokenizer.encode("a")[0]) == 1
    with pytest.raises(dragoman.InputError, match="no corpus has --to es"):
        train_toy(tmp_path, "other", train=tmp_path / "c", target="de,es")
    with pytest.raises(dragoman.InputError, match="none of the directions"):
        train_toy(tmp_path, "other", target="de,fr")  # This table names no languages.


def test_corpora_take_weights(tmp_path):
    corpora = [write_corpus(tmp_path / f"{n}.tsv", count=200, seed=n) for n in (1, 2)]
    dev = write_corpus(tmp_path / "dev.tsv", count=5, seed=3)
    out = train_toy(
        tmp_path, steps=1, train=corpora, dev=dev, weights="2,5", training={"filter": False}
    )
    assert len(Tokenised(out.out / "run")) == pytest.approx(200 + 500, abs=8)
    for wrong in ("1", "1,0", "a,b", "1,nan", "1,1e9"):
        with pytest.raises(dragoman.InputError, match="give 2 numbers"):
            train_toy(tmp_path, "other", train=corpora, weights=wrong)


@pytest.mark.parametrize("ids", [{}, {"eos_id": -1, "bos_id": -1}])
def test_a_sentencepiece_model_of_ones_own_is_used(tmp_path, ids):
    lines, model = [WORDS, WORDS.upper()], io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=model,
        model_type="word",
        use_all_vocab=True,
        hard_vocab_limit=False,
        minloglevel=2,
        **ids,
    )
    (tmp_path / "own.model").write_bytes(model.getvalue())
    out = train_toy(tmp_path, steps=120, vocabulary=tmp_path / "own.model")
    assert (out.out / "source.spm").read_bytes() == model.getvalue() and out.scores["chrF"] > 30
    with pytest.raises(dragoman.InputError, match="not a SentencePiece model"):
        train_toy(tmp_path, "other", vocabulary=tmp_path / "toy.tsv")


def test_characters_that_ones_own_vocabulary_lacks_are_added(tmp_path):
    with (tmp_path / "own.model").open("wb") as model:
        options = {"vocab_size": 60, "hard_vocab_limit": False, "minloglevel": 2}
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([WORDS.lower()]), model_writer=model, **options
        )
    out = train_toy(tmp_path, steps=1, vocabulary=tmp_path / "own.model")
    tokenizer = dragoman.load_module(out).tokenizer
    assert tokenizer.decode(tokenizer.encode_target(TEXT.upper())) == TEXT.upper()
    assert "D" in RunFolder(out.out).setup().added_characters


def test_a_few_malformed_rows_are_skipped_and_counted(tmp_path, caplog):
    rows = [line.split("\t") for line in write_corpus(tmp_path / "t").read_text().splitlines()]
    lines = [json.dumps({"en": source, "de": target}) for source, target in rows]
    (tmp_path / "t.jsonl").write_text("\n".join([*lines[:9], '{"en": "cut', "[]", *lines[9:]]))
    counts = train_toy(tmp_path, steps=1, train=tmp_path / "t.jsonl").corpus
    assert (counts["malformed"], counts["read"]) == (2, 602) and "line 10" in caplog.text


@pytest.mark.parametrize("keeps_state", [True, False])
def test_a_larger_budget_goes_on_from_a_finished_run(tmp_path, keeps_state):
    first = train_toy(tmp_path, steps=40)
    run = RunFolder(first.out)
    if not keeps_state:  # As in version 2.
        run.save(run.load()[0], {})
    second = train_toy(tmp_path, steps=120)
    assert second.steps == 120 and second.loss < first.loss - 0.3
    assert [each.step for each in run.load()[0].validations] == [20, 40, 60, 120]
    assert train_toy(tmp_path, steps=None) == second
    with pytest.raises(dragoman.InputError, match="budget was 120 steps"):
        train_toy(tmp_path, steps=40)


def test_a_larger_budget_that_does_harm_keeps_the_result(tmp_path, monkeypatch):
    first = train_toy(tmp_path, steps=100)
    weights, step = (first.out / WEIGHTS).read_bytes(), Learner.step
    monkeypatch.setattr(Learner, "step", lambda self, a, b, rate, c: step(self, a, b, 1.0, c))
    assert train_toy(tmp_path, steps=104).scores == first.scores
    assert (first.out / WEIGHTS).read_bytes() == weights


def test_a_run_stops_once_dev_no_longer_improves(tmp_path):
    idle = {"learning_rate": 0.0, "validations": 10}
    out = train_toy(tmp_path, steps=100, patience=2, training=idle)
    assert out.steps == 30 and "no longer improved" in str(out)
    assert train_toy(tmp_path, steps=100, patience=2, training=idle).steps == 30
    assert train_toy(tmp_path, steps=100, patience=3, training=idle).steps == 60
    assert train_toy(tmp_path, steps=100, patience=0, training=idle).steps == 100


def test_a_falling_loss_is_progress_while_bleu_is_noise():
    found = [
        Validation(step=step, seconds=0, tokens=0, loss=loss, scores={"BLEU": bleu}, samples=[])
        for step, loss, bleu in [(1, 7.5, 0.02), (2, 6.5, 0.0), (3, 5.5, 0.01), (4, 5.6, 0.0)]
    ]
    assert Progress(validations=found, best=found[0]).validations_since_best == 1


def test_a_short_run_has_curves(tmp_path, monkeypatch):
    monkeypatch.setattr(trainer.Trainer, "_has_time_to_validate", lambda self: self.spent() == 1)
    out = train_toy(tmp_path, steps=10, training={"validations": 5})
    assert [each.step for each in RunFolder(out.out).load()[0].probes] == [2, 4, 6, 8]
    assert "a sample of dev" in (out.out / "report.html").read_text()


def test_a_thread_can_train(tmp_path):
    (thread := threading.Thread(target=train_toy, args=[tmp_path])).start()
    thread.join()
    assert RunFolder(tmp_path / "out").load()[0].finished


def test_an_unknown_option_is_named(tmp_path):
    with pytest.raises(dragoman.InputError, match=r"no option 'epoch'.*epochs"):
        dragoman.train(tmp_path, epoch=1, config=toy_config())
