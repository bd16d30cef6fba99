"""Learning from raw text: distilling, back-translation, and a parser that teaches a parser."""

import codecs
import gzip
import json
import random
from dataclasses import replace

import pytest
from support import assert_fails, cli
from support.endpoint import endpoint
from support.models import WORDS
from support.runs import MODEL, carry_out, write_config, write_corpus, write_treebank

import dragoman
from dragoman.backends.compute import Compute
from dragoman.checkpoint.folder import ModelFolder
from dragoman.corpora.corpus import Corpus
from dragoman.corpora.tokenised import Tokenised
from dragoman.models.routing.choosing import find_route
from dragoman.research.parsing.treebank import Treebank
from dragoman.text.direction import Direction
from dragoman.training import labelling
from dragoman.training.labelling import Labelling
from dragoman.training.labels import Label, Labels
from dragoman.training.raw_text import RawText
from dragoman.training.recipe import Budget
from dragoman.training.record import Origin
from dragoman.training.run_folder import RunFolder
from dragoman.training.training_run import TrainingRun

GERMAN = "Der alte Hund sieht die kleine Katze, die heute nicht in den Garten gehen wollte.\n"
SWAPS = dict(zip(WORDS.split(), (f"{word[::-1].lower()}o" for word in WORDS.split()), strict=True))


def translated(text):
    return " ".join(map(SWAPS.get, text.split()))


def write_text(path, count=600, seed=5):
    rng = random.Random(seed)
    lines = [" ".join(rng.sample(WORDS.split(), rng.randint(3, 6))) for _ in range(count)]
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    """From English into a toy language, under the code of one that no detector knows."""
    folder = tmp_path_factory.mktemp("teacher")
    corpus = Corpus((write_corpus(folder / "t.tsv", translated),), Direction("en", "tlh"))
    options = {"config": write_config(folder / "c", validations=1), "budget": Budget("steps", 300)}
    carry_out(TrainingRun(train=[corpus], start="tiny", **options), folder / "out")
    return folder / "out"


def distill(teacher, folder, *more, steps=300, model=MODEL):
    config = write_config(folder / "c", model, validations=1)
    options = ["--config", config, "--steps", steps, "--threads", 1, "--out", folder / "out"]
    return cli("distill", teacher, "--text", folder / "raw.txt", *options, *more)


def labelling_of(teacher, *files, **options):
    return Labelling(find_route([teacher], None, None), list(map(RawText, files)), **options)


@pytest.mark.slow
def test_one_command_gives_a_student_that_exports_to_firefox(teacher, tmp_path):
    write_text(tmp_path / "raw.txt")
    more = ["--preset", "student", "--test", write_corpus(tmp_path / "t.tsv", translated, 50, 9)]
    result = distill(teacher, tmp_path, *more, "--json")
    assert result.returncode == 0, result.stderr
    record = json.loads(result.stdout)
    assert record["labels"]["sentences"] == 600 and not record["far_below"]
    assert record["student"]["scores"]["BLEU"] > 0.9 * record["teacher"]["scores"]["BLEU"] > 70
    again = distill(teacher, tmp_path, *more)
    assert "finished already" in again.stderr and "labelling" not in again.stderr
    assert [line.split()[0] for line in again.stdout.splitlines()[-3:-1]] == ["teacher", "student"]
    export = cli("models", "export", tmp_path / "out", "--format", "firefox", "-o", tmp_path / "ff")
    assert export.returncode == 0, export.stderr
    write_text(tmp_path / "raw.txt", seed=6)
    assert_fails(distill(teacher, tmp_path, *more), 2, "the raw text", "differs")


def test_a_student_far_below_its_teacher_is_reported_with_what_would_help(teacher, tmp_path):
    write_text(tmp_path / "raw.txt", 100)
    said = distill(teacher, tmp_path, steps=3).stdout
    assert "far below its teacher" in said and "more --text" in said and "only 3 steps" in said
    assert "not how right" in said and "against the teacher's own output" in said


def test_an_endpoint_teaches_sentence_by_sentence(tmp_path):
    words = [word for word in SWAPS if len(word) > 2]
    lines = [f"{a.title()} {b}. {b.title()} {a}." for a in words for b in words if a != b][:100]
    (tmp_path / "raw.txt").write_text("\n".join(lines))
    with endpoint(lambda request: request.text.replace(" ", "o ").replace(".", "o.")) as mock:
        flags = ["--from", "en", "--to", "tlh", "--instructions", "Be brief.", "--json"]
        result = distill(mock.model, tmp_path, *flags, steps=3)
    assert result.returncode == 0, result.stderr
    record = json.loads(result.stdout)
    assert record["labels"]["sentences"] == 200 and record["teacher"]["megabytes"] is None
    assert all("Be brief." in each.prompt and each.text.count(".") == 1 for each in mock.requests)


def test_only_a_student_of_many_epochs_gets_r_drop(teacher, tmp_path):
    job = labelling_of(teacher, write_text(tmp_path / "a"))

    def consistency(epochs, labelling):
        options = {"budget": Budget("epochs", epochs), "labelling": labelling}
        return TrainingRun(train=[], start="tiny", **options).plan().recipe.consistency

    assert consistency(8, job) and not consistency(4, job)
    assert not consistency(8, replace(job, backwards=True))


def test_bad_input_is_refused_before_any_work(teacher, tmp_path):
    (tmp_path / "raw.txt").write_text(GERMAN * 30)
    assert_fails(distill(teacher, tmp_path), 2, "raw.txt seems to be in de, not en")
    assert_fails(distill(teacher, tmp_path, "--to", "fr"), 2, "does not translate any-fr")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [("a.txt", "\n \n", "is empty"), ("a.tsv", "a\tb\n", "bilingual"), ("a.mrg", "((", "line 1")],
)
def test_unusable_text_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(dragoman.InputError, match=message):
        RawText(tmp_path / name).check_language("en")


def test_some_foreign_lines_or_an_unknown_language_are_no_reason_to_refuse(tmp_path):
    english = "The old dog sees the small cat, which did not want to go into the garden.\n"
    (tmp_path / "mixed").write_text(GERMAN * 100 + english * 300)
    RawText(tmp_path / "mixed").check_language("en-GB")
    RawText(tmp_path / "mixed").check_language("tlh")
    with pytest.raises(dragoman.InputError, match="seems to be in en"):
        RawText(tmp_path / "mixed").check_language("de")


def test_text_as_users_save_it_gives_the_same_lines(tmp_path):
    text = "\r\nOne  line.\r\n\r\n Änother\tone.\r\n"
    (tmp_path / "a.txt").write_bytes(codecs.BOM_UTF16_LE + text.encode("utf-16le"))
    (tmp_path / "b.TXT.GZ").write_bytes(gzip.compress(text.encode("utf-8-sig")))
    (tmp_path / "c").write_bytes(text.replace("\n", "").encode())
    for name in ("a.txt", "b.TXT.GZ", "c"):
        assert list(RawText(tmp_path / name).lines()) == ["One line.", "Änother one."]


def test_labelling_resumes_where_it_stopped(teacher, tmp_path, monkeypatch):
    monkeypatch.setattr(labelling, "PART_LINES", 40)
    job = labelling_of(teacher, write_text(tmp_path / "a", 70), write_text(tmp_path / "b", 60, 1))
    whole, broken = (Labels(RunFolder(tmp_path / name)) for name in ("whole", "broken"))
    for labels in (whole, broken):
        labels.path.parent.mkdir()
        job.carry_out(labels, Compute(threads=1))
    for part in sorted(broken.path.glob("*.jsonl"))[2:]:
        part.unlink()
    first = (broken.path / "000000.jsonl").stat().st_mtime_ns
    job.carry_out(broken, Compute(threads=1))
    assert list(broken) == list(whole) and len(list(whole)) == 130
    assert (broken.path / "000000.jsonl").stat().st_mtime_ns == first
    with pytest.raises(dragoman.InputError, match="labels of another text"):
        replace(job, texts=job.texts[:1]).carry_out(broken, Compute(threads=1))
    with RunFolder(tmp_path / "broken").locked():
        pass


def test_what_the_checks_find_fault_with_is_not_learnt(teacher, tmp_path):
    unknown = "quick brown foxes jump over lazy zebras while seven wizards mix potions by the river"
    (tmp_path / "a").write_text(f"the dog sees a cat\n{unknown}\nПривет всем\n")
    job, labels = labelling_of(teacher, tmp_path / "a"), Labels(RunFolder(tmp_path))
    job.carry_out(labels, Compute(threads=1))
    assert list(job.pairs(labels, 1)) == [("the dog sees a cat", translated("the dog sees a cat"))]
    assert str(labels.count(1)).endswith("1 kept; dropped 2 with a fault")


def test_confidence_is_judged_among_sentences_of_like_length(tmp_path):
    labels = Labels(RunFolder(tmp_path))
    labels.claim(Origin(teacher="", texts=[], languages="", backwards=False))
    labels.add_part(Label("x" * n, str(i), -n - i / 10) for n in (5, 50) for i in range(4))
    kept = [(len(label.text), label.output) for label in labels.kept(0.5)]
    assert kept == [(5, "0"), (5, "1"), (50, "0"), (50, "1")]


@pytest.mark.slow
def test_back_translations_are_tagged_and_the_dev_set_is_human(teacher, tmp_path):
    pairs = write_corpus(tmp_path / "p.tsv", translated, 40, seed=3)
    pairs.write_text(
        "".join("{1}\t{0}\n".format(*line.split("\t")) for line in pairs.read_text().splitlines())
    )
    options = ["--train", pairs, "--from", "tlh", "--to", "en", "--steps", 300, "--threads", 1]
    options += ["--config", write_config(tmp_path / "c", validations=1), "--out", tmp_path / "out"]
    options += ["--target-text", write_text(tmp_path / "raw.txt")]
    assert_fails(cli("train", *options), 2, "needs a model from en to tlh")
    result = cli("train", *options, "--reverse", teacher, "--json")
    assert result.returncode == 0, result.stderr
    run, made = RunFolder(tmp_path / "out"), json.loads(result.stdout)["labels"]["kept"]
    assert all(f"{source}\t{target}\n" in pairs.read_text() for source, target in run.dev())
    corpus = Tokenised(run.path)
    tags = [pair.source[0] == 1 for pair in corpus.pairs(range(len(corpus)))]
    assert made - 10 <= sum(tags) <= made and 0.25 < 1 - sum(tags) / len(tags) < 0.35
    unseen = "Ben likes the new garden"
    assert dragoman.load(run.out).translate(translated(unseen), guard=False).text == unseen

    training = TrainingRun(
        train=[Corpus((pairs,), Direction("tlh", "en"))],
        start=ModelFolder.open(run.out),
        labelling=labelling_of(teacher, write_text(tmp_path / "more", 50, 8), backwards=True),
        budget=Budget("steps", 2),
    )
    assert carry_out(training, tmp_path / "tuned").finished
    assert RunFolder(tmp_path / "tuned").setup().labels.sentences == 50


@pytest.mark.slow
@pytest.mark.parametrize("architecture", ["transformer", "rnn-additive"])
def test_a_parser_teaches_a_new_one_words_that_no_treebank_has(tmp_path, architecture):
    treebank = write_treebank(tmp_path / "t.mrg")
    training = TrainingRun(
        train=[Treebank((treebank,), Direction("en", "en"))],
        start="tiny",
        task="parse",
        architecture=architecture,
        config=write_config(tmp_path / "c", validations=1, word_dropout=0.2),
        budget=Budget("steps", 150),
    )
    assert carry_out(training, tmp_path / "first").result.score > 95
    nouns, verbs = ["horse", "dog", "cat", "house"], ["sees", "finds", "likes"]
    lines = (f"The {a} {v} the horse. The horse {v} the old {a}.\n" for a in nouns for v in verbs)
    (tmp_path / "raw.txt").write_text("".join(lines))
    more = ["--train", treebank, "--text", write_treebank(tmp_path / "w.trees", 10, 3), "--json"]
    record = json.loads(distill(tmp_path / "first", tmp_path, *more, steps=150).stdout)
    assert record["labels"]["sentences"] == 34 > record["labels"]["kept"] >= 17
    assert record["student"]["scores"]["F1"] > 95
    first, second = (ModelFolder.open(tmp_path / name).tokenizer() for name in ("first", "out"))
    assert "horse" in second.source.ids and "horse" not in first.source.ids
