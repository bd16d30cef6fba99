"""Real speech through whisper-tiny, from Python, the command line and the server."""

import json
import os
from pathlib import Path

import numpy as np
import openai
import pysubs2
import pytest
import requests
from playwright.sync_api import expect
from support import T5_SMALL, assert_fails, cli
from support.server import serving
from support.speech import TINY, clip, silence, tone, write_sound
from support.web import downloaded, row, visit

import dragoman
from dragoman.speech import choosing, delivery
from dragoman.speech.recogniser import Recogniser

SILLY, LONG = "1688-142285-0002", ["1688-142285-0000", "1688-142285-0001", "2033-164914-0000"]


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    """One sentence, which begins 5.3 seconds in."""
    path = tmp_path_factory.mktemp("talk") / "talk.wav"
    return write_sound(path, np.concatenate([silence(5), clip(SILLY), silence(2)]))


@pytest.fixture(scope="module")
def lecture(tmp_path_factory):
    path = tmp_path_factory.mktemp("lecture") / "lecture.wav"
    return write_sound(path, np.concatenate([clip(name) for name in LONG * 2]))


def test_the_command_writes_timed_words_and_keeps_a_correction(talk, tmp_path):
    command = ["transcribe", talk, "-m", TINY, "-o", out := tmp_path / "talk.vtt"]
    result = cli(*command, "--json")
    [cue] = map(json.loads, result.stdout.splitlines())
    assert list(cue) == ["start", "end", "text", "words", "warnings"] and result.stderr == ""
    assert cue["start"] == pytest.approx(5.3, abs=0.15) and "so silly" in cue["text"]
    assert "".join(word["text"] for word in cue["words"]).split() == cue["text"].split()
    assert pysubs2.load(out)[0].plaintext == cue["text"]
    out.write_text(corrected := out.read_text().replace("silly", "foolish"))
    assert_fails(cli(*command), 2, "has been changed", "--force")
    assert out.read_text() == corrected


def test_silence_noise_and_tones_give_no_cue(talk, tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.1, 160_000).astype("f4")
    path = write_sound(tmp_path / "a.wav", np.concatenate([silence(10), noise, tone(10)]))
    found = dragoman.transcribe(path, tmp_path / "a.srt", model=TINY, target="de")
    assert (found.cues, found.source, found.warnings) == (
        [],
        None,
        [f"{path}: no speech was found"],
    )
    assert (tmp_path / "a.srt").read_text() == ""
    earlier = dragoman.transcribe(talk, tmp_path / "a.srt", model=TINY).text
    assert "left as it is" in dragoman.transcribe(path, tmp_path / "a.srt", model=TINY).warnings[-1]
    assert (tmp_path / "a.srt").read_text() == earlier


def test_it_translates_with_a_glossary_a_report_and_both_languages(t5, talk, tmp_path):
    talk.chmod(0o600)
    found = dragoman.transcribe(
        talk,
        tmp_path / "talk.{lang}.srt",
        model=[T5_SMALL, TINY],
        target="de,en",
        glossary={"silly": "albern"},
        bilingual=True,
        report=tmp_path / "report.html",
    )
    assert (found.source, found.language) == ("en", "de")
    assert "silly" in found.text and "albern" in found.text
    assert found.cues[-1].words[-1].text.startswith(" silly")
    assert (tmp_path / "talk.de.srt").read_text() == found.text
    assert "albern" not in (tmp_path / "talk.en.srt").read_text()
    assert "albern" in (tmp_path / "report.html").read_text()
    assert {path.stat().st_mode & 0o077 for path in tmp_path.iterdir()} == {0}
    text = dragoman.transcribe(talk, model=[TINY, T5_SMALL], target="de", format="txt")
    assert text.text == f"{text.cues[0].text}\n" and " nicht" in text.text


def test_whisper_translates_only_what_needs_no_translator(talk, monkeypatch, caplog):
    def no_model(*arguments):
        raise dragoman.ModelError("no model for this pair; install one")

    monkeypatch.setattr(delivery, "find_routes", no_model)
    found = dragoman.transcribe(talk, model=TINY, source="fr", target="en")
    assert (found.source, found.language) == ("fr", "en") and "silly" in found.text
    assert "Whisper itself translates" in caplog.text
    for more in ({"bilingual": True}, {"glossary": {"a": "b"}}, {"target": "de"}):
        with pytest.raises(dragoman.ModelError, match="no model for this pair"):
            dragoman.transcribe(talk, **{"model": TINY, "source": "fr", "target": "en"} | more)


def test_a_glossary_spells_a_name(tmp_path):
    path = write_sound(tmp_path / "a.wav", clip("1688-142285-0001"))
    (glossary := tmp_path / "terms.csv").write_text("en,de\nMr. Hale,Herr Hale\nshop,Laden\n")
    plain, guided = (dragoman.transcribe(path, model=TINY, glossary=g) for g in (None, glossary))
    assert "Hale" not in plain.text and "Hale" in guided.text


def test_a_stopped_run_resumes_with_the_same_result(lecture, monkeypatch):
    whole = dragoman.transcribe(lecture, model=TINY, threads=2)
    passages, heard = Recogniser.passages, []

    def stopping(self, windows, task):
        heard.append(windows[0].start)
        if len(heard) == 2:
            raise KeyboardInterrupt
        return passages(self, windows, task)

    monkeypatch.setattr(Recogniser, "passages", stopping)
    with pytest.raises(KeyboardInterrupt):
        dragoman.transcribe(lecture, model=TINY, batch_size=1, threads=1)
    assert dragoman.transcribe(lecture, model=TINY, batch_size=1, threads=1) == whole
    assert heard[1] == heard[2] > heard[0]
    assert not list(Path(os.environ["XDG_STATE_HOME"], "dragoman/transcripts").iterdir())


@pytest.mark.slow
def test_a_wrong_language_gets_a_warning_with_its_time(lecture):
    found = dragoman.transcribe(lecture, model=TINY, source="de", beam=1)
    assert any(", 00:00:00 to 00:00:" in w and "seems to be English" in w for w in found.warnings)
    assert found.cues[0].warnings


def test_torch_hears_the_same(talk):
    ours, other = (dragoman.transcribe(talk, model=TINY, backend=b) for b in ("native", "torch"))
    assert ours.text == other.text


def test_bad_requests_are_refused_before_the_work(talk, toy, tmp_path, monkeypatch):
    for options, cause in [
        ({"output": tmp_path / "a.docx"}, "srt, vtt or txt"),
        ({"output": talk, "format": "srt"}, "is an input"),
        ({"output": tmp_path / "a.srt", "target": "de,fr"}, "{lang}"),
        ({"bilingual": True}, "give --to"),
        ({"source": "tlh"}, "does not transcribe tlh"),
        ({"model": toy}, "does not transcribe; give --to"),
        ({"batch_size": 0}, "batch_size"),
    ]:
        with pytest.raises(dragoman.InputError, match=cause):
            dragoman.transcribe(talk, **{"model": TINY} | options)
    monkeypatch.setattr(choosing, "find_spec", lambda name: None)
    with pytest.raises(dragoman.InputError, match="`speech` extra"):
        dragoman.transcribe(talk)


@pytest.fixture(scope="module")
def server(t5, talk):
    with serving("-m", TINY, "-m", T5_SMALL, "--api-key", "k", "--max-upload", 1) as running:
        yield running
        assert running.log.read_text().splitlines()[1:] == []


def test_the_client_of_openai_works(server, talk, lecture):
    client = openai.OpenAI(base_url=f"{server.url}v1", api_key="k", max_retries=0)
    create = client.audio.transcriptions.create
    assert "so silly" in create(file=talk, model="whisper-1").text
    assert "so silly" in client.audio.translations.create(file=talk, model="whisper-1").text
    assert create(file=talk, model="x", response_format="vtt", language="en").startswith("WEBVTT")
    timed = create(
        file=talk,
        model="x",
        response_format="verbose_json",
        timestamp_granularities=["word"],
        prompt="Hello.",
    )
    assert (timed.language, timed.words[0].word) == ("english", "You")
    assert timed.segments[0].start == timed.words[0].start == pytest.approx(5.3, abs=0.15)
    for file, more, status, cause in [
        (("a.wav", b"nothing"), {}, 400, "a.wav is damaged"),
        (talk, {"language": "tlh"}, 400, "does not transcribe tlh"),
        (lecture, {}, 413, "larger than 1 MiB"),
        (talk, {"extra_headers": {"Authorization": "Bearer wrong"}}, 403, "API key"),
    ]:
        with pytest.raises(openai.APIStatusError) as raised:
            create(file=file, model="x", **more)
        assert raised.value.status_code == status and cause in raised.value.body["message"]
    assert "silly" in create(file=talk, model="x", response_format="text")


def test_the_server_says_when_whisper_itself_has_translated(server, talk):
    def sent(route, **form):
        files = {"file": (talk.name, talk.read_bytes())}
        return requests.post(f"{server.url}{route}", {"api_key": "k", **form}, files=files)

    answer = sent("v1/audio/translations", language="fr").json()
    assert "silly" in answer["text"] and "Whisper itself translated" in answer["warnings"][0]
    refused = sent("translate_file", source="fr", target="en", bilingual="true")
    assert refused.status_code == 400 and "no model from fr to en" in refused.json()["error"]


def test_a_recording_on_the_page_becomes_subtitles(server, talk, page):
    visit(page, server.url).fill("#key", "k")
    page.set_input_files("#file", talk)
    expect(row(page, "talk.wav").get_by_role("link")).to_have_text(
        "Download talk.de.srt", timeout=60_000
    )
    assert b"00:00:05," in (data := downloaded(page, "talk.wav")) and b" nicht" in data
