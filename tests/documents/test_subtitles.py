import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.documents import jumbles, phrases, read, same, saying, sources, translated

from dragoman import InputError
from dragoman.documents.spreading import spread, wrap


def srt(*payloads, pause=0):
    times = (f"00:{i * pause:02}:{i:02},000 --> 00:{i * pause:02}:{i:02},900" for i in range(60))
    cues = zip(times, payloads, strict=False)
    return "".join(f"{n}\n{time}\n{text}\n\n" for n, (time, text) in enumerate(cues, 1))


def payloads(text):
    return [cue.split("\n", 2)[2] for cue in text.strip().split("\n\n")]


def test_a_sentence_is_read_across_cues_but_not_across_speakers_or_pauses():
    text = srt("It is. The idea\nof it", "is <i>very</i>", "old.", "- Is it\n- yes", "(laughs)")
    assert sources("srt", text) == [
        "It is.",
        "The idea of it is very old.",
        "Is it",
        "yes",
        "(laughs)",
    ]
    assert sources("srt", srt("the idea", "is old", pause=1)) == ["the idea", "is old"]
    assert translated("srt", text) == srt(
        "IT IS. THE IDEA OF IT", "IS <i>VERY</i>", "OLD.", "- IS IT\n- YES", "(LAUGHS)"
    )


def test_a_translation_is_spread_at_its_pauses_and_wrapped_evenly():
    german = (
        "Wenn es morgen wieder den ganzen Tag lang stark regnet, bleiben wir alle lieber zu Hause."
    )
    result = translated(
        "srt", srt("If it rains again tomorrow", "we stay at home."), saying(german)
    )
    assert payloads(result) == [
        "Wenn es morgen wieder den\nganzen Tag lang stark regnet,",
        "bleiben wir alle lieber zu Hause.",
    ]
    assert payloads(translated("srt", srt("of", "course."), saying("Klar."))) == ["Klar."] * 2


def test_a_style_that_spans_cues_is_closed_in_each():
    text = srt("{\\an8}<i>the old dog</i>", "<i>sees a cat.</i>")
    assert payloads(translated("srt", text)) == ["{\\an8}<i>THE OLD DOG</i>", "<i>SEES A CAT.</i>"]


def test_webvtt_keeps_all_but_the_cues_text():
    text = """WEBVTT - a title
Language: en

STYLE
::cue { color: red }

NOTE not for viewers

intro
00:01.000 --> 00:02.000 align:start
<v Ann>salt &amp; <c.red>pepper</c> <00:01.500>now.</v>
"""
    expected = text.replace("salt", "SALT").replace("pepper", "PEPPER").replace("now", "NOW")
    assert translated("vtt", text) == expected.replace("Language: en", "Language: de")


@given(st.lists(st.tuples(phrases, st.sampled_from(["", ".", ",", "? a"])), min_size=1, max_size=9))
def test_cues_keep_their_times_and_every_word(lines):
    text = srt(*map("".join, lines))
    result = translated(
        "srt", text, lambda m: m._replace(text=m.text.upper().replace("A", "AAA A"))
    )
    assert re.findall(".*-->.*", result) == re.findall(".*-->.*", text)
    assert (
        " ".join(payloads(result)).split()
        == " ".join(payloads(text)).upper().replace("A", "AAA A").split()
    )
    assert all(0 < len(line) <= 42 for cue in payloads(result) for line in cue.split("\n"))


@given(
    jumbles("<i>", "</i>", "- ", ". ", "♪", "{\\an8}", "<v A>", "\n00:01.000 --> 00:02.000\n", "7")
)
def test_any_payload_is_read_and_kept(payload):
    for format, head in (("srt", "1\n"), ("vtt", "WEBVTT\n\n")):
        text = f"{head}00:00.000 --> 00:01.000\n{payload}"
        assert translated(format, text, same) == text
        assert translated(format, text).lower().count("word") >= text.count("word")


@given(phrases, st.lists(st.integers(1, 50), min_size=1, max_size=5), st.integers(4, 30))
def test_spreading_and_wrapping_lose_no_word(text, weights, width):
    parts = [text[a:b] for a, b in spread(text, weights)]
    assert len(parts) == len(weights) and " ".join(parts).strip() == text
    assert all(parts[: len(text.split())])
    lines = [text[a:b] for a, b in wrap(text, width)]
    assert " ".join(lines) == text and max(map(len, lines)) <= width


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("srt", srt("a") + "2\n00:00:02,000 -> 00:00:03,000\nb\n", "line 6: cannot read the cue's"),
        ("srt", "just text", "line 1: no cue"),
        ("vtt", srt("a"), "line 1: it does not begin with WEBVTT"),
        ("vtt", "WEBVTT\nLanguage: fr\n", "line 2: its source language is fr"),
    ],
)
def test_bad_subtitles_are_named(format, text, message):
    with pytest.raises(InputError, match=message):
        read(format, text)
