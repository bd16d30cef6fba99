"""What each release stored for its users opens whole. Only public entry points are used."""

import json
import shutil
import stat

import pytest
import requests
from playwright.sync_api import expect
from support import T5_SMALL, cli, shared
from support.server import serving
from support.web import settled, visit
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import dragoman

STOPPED_AT, STEPS = 177, 400


def copied(version, folder):
    """A copy that can be written to, as Dragoman writes into the folders that it uses."""
    copy = shutil.copytree(shared(f"data/stored/{version}"), folder / "stored")
    for path in [copy, *copy.rglob("*")]:
        path.chmod(path.stat().st_mode | stat.S_IWUSR)
    return copy


@pytest.fixture
def stored(tmp_path):
    return copied("v1", tmp_path)


@pytest.fixture
def second(tmp_path):
    return copied("v2", tmp_path)


def test_a_model_translates_in_its_own_direction(stored):
    translator = dragoman.load(stored / "de-en")
    assert (translator.source, translator.target) == ("de", "en")
    assert translator.translate("Das Haus ist alt.").text == "The house is old."
    result = cli("translate", "-m", stored / "de-en", "Das Haus ist alt.")
    assert result.stdout == "The house is old.\n", result.stderr


def losses(run):
    """By step, from the events that a user's TensorBoard shows."""
    events = EventAccumulator(str(run / "run/events")).Reload().Scalars("train/loss")
    return {event.step: event.value for event in events}


def test_a_stopped_run_goes_on_from_its_step_to_its_end(stored):
    run = stored / "stopped-run"
    before = losses(run)
    result = cli(
        *("train", "--train", stored / "corpus.tsv", "--from", "en", "--to", "de"),
        *("--steps", STEPS, "--config", stored / "config.toml", "--out", run),
        *("--threads", 1, "--json"),
    )
    assert result.returncode == 0, result.stderr
    assert f"resuming after step {STOPPED_AT}" in result.stderr
    assert json.loads(result.stdout)["steps"] == STEPS

    after = losses(run)
    assert list(before) == list(range(1, STOPPED_AT + 1))
    assert list(after) == list(range(1, STEPS + 1))
    assert before.items() <= after.items()
    # Had it lost its weights, the loss would be back where it began.
    assert abs(after[STOPPED_AT + 1] - before[STOPPED_AT]) < (before[1] - before[STOPPED_AT]) / 4
    assert dragoman.load(run).translate("The house is old.", guard=False).score < 0


def test_a_server_has_a_glossary_with_its_id_name_date_and_entries(stored, t5):
    identifier = "f12273ae-47bd-4310-818f-ce83f695db7e"
    with serving("-m", T5_SMALL, "--glossaries", stored / "glossaries") as server:
        [listed] = requests.get(f"{server.url}v2/glossaries", timeout=60).json()["glossaries"]
        entries = requests.get(f"{server.url}v2/glossaries/{identifier}/entries", timeout=60)
        languages = {"source_lang": "EN", "target_lang": "DE"}
        answer = server.post(
            "v2/translate", text=["The hard drive is old."], glossary_id=identifier, **languages
        )
    expected = {"glossary_id": identifier, "name": "Hardware", "entry_count": 1}
    assert listed.items() >= (expected | {"source_lang": "en", "target_lang": "de"}).items()
    assert listed["creation_time"].startswith("2026-12-27T14:18:22")
    assert entries.text.splitlines() == ["hard drive\tFestplatte"]
    assert "Festplatte" in answer.json()["translations"][0]["text"]


def test_a_synced_project_is_up_to_date_and_knows_who_wrote_what(second, t5, monkeypatch):
    monkeypatch.chdir(project := second / "project")

    def translations():
        return [(project / name).read_text() for name in ("de.json", "de/page.md")]

    def states():
        return [(f.approved, f.draft, f.stale, f.missing) for f in dragoman.status().files]

    before = translations()
    assert states() == [(1, 2, 0, 0)] * 2
    result = cli("sync", "--check")
    assert result.returncode == 0, result.stderr
    synced = dragoman.sync("dragoman.toml")
    assert (synced.translated, synced.failures, translations()) == (0, [], before)
    assert [each.key for each in synced.review] == ["dog"]
    assert "version 2" in (project / "dragoman.lock").read_text()
    assert states() == [(1, 2, 0, 0)] * 2

    source = json.loads((project / "en.json").read_text())
    source |= {"door": "The door is closed.", "house": "The house is new."}
    (project / "en.json").write_text(json.dumps(source))
    synced = dragoman.sync("dragoman.toml")
    assert json.loads(translations()[0])["house"] == "Das Haus ist neu."
    # A person's translation is listed when its source changes.
    assert "Offen steht die Tür." in {each.key: each.reason for each in synced.review}["door"]


def test_an_xliff_merges_with_its_translators_edit(second):
    folder = second / "exchange"
    result = cli("merge", folder / "guide.md", folder / "guide.xlf", "-o", folder / "out.md")
    assert result.returncode == 0, result.stderr
    merged = (folder / "out.md").read_text()
    assert "Der **Garten** ist groß." in merged and "Eiskalt ist das Wasser." in merged


def test_an_ensemble_translates_with_both_its_members(second):
    ensemble = dragoman.load(second / "ensemble")
    assert (ensemble.source, ensemble.target) == ("en", "de")
    assert ensemble.translate("The house is old.", guard=False).text
    pair = "The house is old.", "Das Haus ist alt."
    members = [dragoman.load(second / f"ensemble/members/{n}").score(*pair) for n in (1, 2)]
    # The mean of two probabilities is at least their geometric mean.
    assert ensemble.score(*pair) not in members and ensemble.score(*pair) >= sum(members) / 2


def test_a_stopped_student_translates(second):
    student = dragoman.load(second / "stopped-student")
    assert student.translate("The house is old.", guard=False).score < 0


@pytest.mark.slow
def test_a_stopped_student_goes_on_with_the_labels_that_it_has(second, t5):
    run = second / "stopped-student"
    before, labels = losses(run), (run / "labels/000000.jsonl").read_bytes()
    result = cli(
        *("distill", T5_SMALL, "--text", second / "raw.en", "--from", "en", "--to", "de"),
        *("--config", second / "config.toml", "--steps", 4000, "--out", run),
        *("--threads", 1, "--json"),
    )
    assert result.returncode == 0, result.stderr
    assert "resuming after step 1014" in result.stderr
    assert json.loads(result.stdout)["steps"] == 4000
    after = losses(run)
    assert max(after) == 4000 and after[1] == before[1]
    assert abs(after[1015] - before[1014]) < (before[1] - before[1014]) / 4
    assert (run / "labels/000000.jsonl").read_bytes() == labels


def test_the_page_opens_what_a_browser_holds_in_version_1(page, t5, tmp_path):
    in_browser = {
        "glossaries": {"de": [["hard drive", "Speicherplatte"]]},
        "languages": {"source": "en", "target": "de", "formality": "formal"},
    }
    key = ["en", "de", "formal", in_browser["glossaries"]["de"], "The dog barks."]
    part = {"source": ["", "The", " ", "dog", " ", "barks", "."], "text": ["", "Wau", "!"]}
    part |= {"reason": "", "doubted": [], "links": []}
    in_tab = {
        "text": "The hard drive is old. The dog barks.",
        "key": "secret",
        "rewordings": [[json.dumps(key, separators=(",", ":")), part]],
        "earlier": [{"text": "The dog sleeps.", "source": "en", "target": "fr", "became": "x"}],
    }
    with serving("-m", T5_SMALL, "--glossaries", tmp_path, "--api-key", "secret") as server:
        page.goto(f"{server.url}health")
        for storage, items in {"localStorage": in_browser, "sessionStorage": in_tab}.items():
            for name, value in items.items():
                item = [f"dragoman:/:{name}", json.dumps({"version": 1, "value": value})]
                page.evaluate(f"item => {storage}.setItem(...item)", item)
        assert "Speicherplatte" in settled(visit(page, server.url))
        assert settled(page).endswith(" Wau!")
        for name, value in {"from": "en", "to": "de", "formality": "formal"}.items():
            expect(page.locator(f"#{name}")).to_have_value(value)
        expect(page.locator("#earlier-texts")).to_have_text("The dog sleeps.")
