import json
import select
import shutil
import subprocess
import sys
from dataclasses import replace

import msgspec
import pytest
from support import DRAGOMAN, cli
from support.models import edit_json, sentences

import dragoman
from dragoman.checks.risk.opinion import THRESHOLD, Judge, Verdict
from dragoman.pipeline.records import Finished, Sentence
from dragoman.pipeline.second_opinion import SecondOpinion

pytestmark = pytest.mark.usefixtures("random_encoder")
TEXTS = [*sentences(40), "", "42", "The dog sees 5 cats. The house is old."]


def load(toy, **how):
    return dragoman.load(toy, source="en", target="de", **how)


def test_it_adds_a_risk_and_changes_no_translation(toy):
    plain, judged = (load(toy).translate(TEXTS, check=check) for check in (False, True))
    for before, after in zip(plain, judged, strict=True):
        assert (before.text, before.score, before.risk) == (after.text, after.score, None)
        assert after.risk == max((each.risk for each in after.sentences), default=0.0)
        assert 0 <= after.risk <= 1
        assert after.review == (bool(after.warnings) or after.risk > THRESHOLD)
        assert set(before.warnings) <= set(after.warnings)
        assert len(set(after.warnings)) == len(after.warnings)
    # Ray's shards keep results in this form.
    stored = msgspec.json.decode(msgspec.json.encode(Finished(judged[-1])), type=Finished)
    assert stored.translation.sentences == judged[-1].sentences


def test_results_depend_on_neither_threads_nor_batch_size(toy):
    def run(threads, batch_size):
        done = load(toy, threads=threads).translate(
            TEXTS, check=True, guard=False, batch_size=batch_size
        )
        return [each.sentences for each in done]

    assert run(1, 1) == run(2, None) == run(3, 7)


def test_a_text_that_is_cut_into_parts_and_alternatives_have_risks(toy):
    long = load(toy).translate("The dog sees the cat. " * 400, check=True, guard=False, beam=1)
    assert {each.risk for each in long.sentences} == {long.risk} != {None}
    several = load(toy).translate("The dog.", check=True, guard=False, alternatives=2)
    assert several.alternatives and all(each.risk is not None for each in several.alternatives)


def test_the_rules_find_what_no_guard_looked_for(toy):
    done = load(toy).translate("The dog sees 5123 cats.", check=True, guard=False)
    assert any("5123" in warning for warning in done.warnings) and "5123" in done.doubted_source


def test_a_finding_is_not_listed_twice_nor_hidden_by_a_like_one():
    opinion = SecondOpinion(None, "en", "de")
    judged = opinion.judged(Sentence("He has 25 dogs.", "Er hat Hunde."), [])
    [message] = judged.warnings
    for said, count in [(message, 1), (f"from English, {message}", 1), (f"{message}0", 2)]:
        assert len(opinion.judged(replace(judged, warnings=(said,)), []).warnings) == count


def test_a_finding_about_a_whole_sentence_marks_no_word():
    text = "The weather in the mountains is very cold today."
    judged = SecondOpinion(None, "en", "de").judged(Sentence(text, text), [])
    assert judged.review and judged.doubted_source == judged.doubted_text == ()


@pytest.mark.parametrize("steps", [1, 2])
def test_the_judge_gets_the_two_ends_and_only_one_models_score(toy, tmp_path, monkeypatch, steps):
    models = [shutil.copytree(toy, tmp_path / "own")]
    (models[0] / "risk.toml").write_text("[model]\nbias = 0.0")
    if steps == 2:
        models = [shutil.copytree(models[0], tmp_path / pair) for pair in ("de-en", "en-fr")]
        for folder in models:
            route = dict(zip(("source", "target"), folder.name.split("-"), strict=True))
            edit_json(folder / "config.json", routes=[route])
    seen = []

    def verdict(judge, source, text, states, score, warned):
        seen.append((source, text, score))
        return Verdict(0.25, [], [], [])

    monkeypatch.setattr(Judge, "verdict", verdict)
    translator = dragoman.load(models, source="de", target="fr")
    done = translator.translate("Der Hund", check=True, guard=False)
    assert seen == [("Der Hund", done.text, done.score if steps == 1 else None)]
    assert done.risk == 0.25


def test_json_has_the_risk_and_the_report_has_each_line(toy, tmp_path):
    arguments = ["translate", "-m", toy, "--from", "en", "--to", "de", "--check", "--json"]
    stdin = b"The dog sees 5123 cats.\r\n\nThe house.\n"
    result = cli(*arguments, "--no-guard", "--report", tmp_path / "r.jsonl", stdin=stdin)
    records = list(map(json.loads, result.stdout.splitlines()))
    assert records[0]["risk"] == records[0]["sentences"][0]["risk"] and records[1]["risk"] == 0
    count = sum(each["review"] for each in records)
    assert result.stderr.splitlines()[-1].startswith(f"dragoman: {count} of 3 lines need")
    rows = list(map(json.loads, (tmp_path / "r.jsonl").read_text().splitlines()))
    assert [row["risk"] for row in rows] == sorted((r["risk"] for r in records), reverse=True)
    by_line = {row["line"]: row["source"] for row in rows}
    assert by_line == {1: "The dog sees 5123 cats.", 2: "", 3: "The house."}


def test_a_typed_line_is_judged_before_the_next_comes(toy):
    command = [*DRAGOMAN, "translate", "-m", toy, "--check", "--json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as run:
        for _ in range(2):
            run.stdin.write(b"The dog.\n")
            assert select.select([run.stdout], [], [], 60)[0]
            assert 0 <= json.loads(run.stdout.readline())["risk"] <= 1


def test_evaluate_counts_the_lines_to_review(toy, tmp_path):
    (path := tmp_path / "a.txt").write_text("The dog sees 5123 cats.\n")
    result = cli("evaluate", path, path, "-m", toy, "--check", "--no-guard", "--json")
    assert json.loads(result.stdout)["review"] == 1


def test_a_folder_gets_notes_and_a_report_for_each_target(toy, tmp_path):
    (source := tmp_path / "in").mkdir()
    (source / "a.po").write_text('msgctxt "pet"\nmsgid "The dog sees 5123 cats."\nmsgstr ""\n')
    (source / "b.html").write_text("<p>The <code>x</code> sees 777 dogs.</p>")
    both, out = dragoman.load(toy, source="en", target=["de", "fr"]), tmp_path / "out" / "{lang}"
    for taken in (source / "b.html", out / "b.html"):
        with pytest.raises(dragoman.InputError, match="an input or an output"):
            both.translate_file(source, out, report=taken)
    report = both.translate_file(source, out, report=out / "r.jsonl", check=True, guard=False)
    assert (report.segments, report.review) == (4, 4)
    assert "4 of 4 segments need a look" in str(report)
    assert "# dragoman: " in (tmp_path / "out/fr/a.po").read_text()
    text = (tmp_path / "out/fr/r.jsonl").read_text()
    rows = sorted(map(json.loads, text.splitlines()), key=lambda row: row["file"])
    catalogue = tmp_path / "out/fr/a.po"
    assert [(row["file"], row["key"], row["to"]) for row in rows] == [
        (str(catalogue), "pet", "fr"),
        (str(tmp_path / "out/fr/b.html"), None, "fr"),
    ]
    holding = catalogue.read_text().splitlines()[rows[0]["line"] - 1]
    assert holding.startswith("msgstr") and rows[1]["line"] == 1
    assert rows[1]["source"] == "The ⟨1⟩ sees 777 dogs." and max(text) < "\U000f0000"


def test_a_report_without_check_says_how_it_is_ranked(toy, tmp_path):
    load(toy).translate(["The dog."], report=tmp_path / "r.html")
    assert "There is no second opinion" in (tmp_path / "r.html").read_text()


def test_without_check_none_of_it_is_loaded(toy):
    script = (
        f"import sys, dragoman.cli.translate; dragoman.load({str(toy)!r}).translate('Hi').review;"
        "assert not [name for name in sys.modules if name.endswith(('opinion', 'review.units'))]"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
