import re

import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import shared
from support.documents import jumbles, mirror, phrases, read, same, saying, sources, translated

from dragoman import InputError
from dragoman.documents.core.spreading import spread, words, wrap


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
    lines = [text[a:b] for a, b in wrap(words(text), width)]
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


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("She has...", "...sold it."),
        ("She has…", "sold it."),
        ("She has", "... sold it."),
        ("<i>She has...</i>", "<i>...sold it.</i>"),
    ],
)
def test_dots_that_link_cues_are_no_part_of_the_sentence(first, second):
    assert sources("srt", srt(first, second)) == ["She has sold it."]
    assert payloads(translated("srt", srt(first, second))) == [
        text.upper().replace("I>", "i>") for text in (first, second)
    ]


@pytest.mark.parametrize(
    ("cues", "count"),
    [
        (("A walk by the river", "Might be the thing", "Rivers run deep", "I know."), 4),
        (("Rivers run deep", "Mountains stand tall"), 2),
        (("A walk by the river\nWe are on the train",), 2),
        (("We go", "You stay", "It rains", "The end", "Is near.", "Come on", "Go home!"), 7),
        (("Well...", "Go home."), 2),
        (("I went to see", "Mary at home."), 1),
        (("I went to see", "Mary and her", "old dog."), 1),
        (("He wrote for", "The Times."), 1),
        (("When it rains,", "I stay at home."), 1),
        (("I met Mr.", "Smith there."), 1),
        (("THE OLD DOG", "SEES A CAT"), 1),
    ],
)
def test_a_capital_begins_a_sentence_unless_it_is_a_name(cues, count):
    assert len(sources("srt", srt(*cues))) == count


def test_a_comma_gives_way_to_dots():
    result = translated("srt", srt("I think...", "...it is."), saying("Ich denke, es ist so."))
    assert payloads(result) == ["Ich denke...", "...es ist so."]


def test_only_an_empty_line_ends_a_webvtt_cue():
    times = "00:01.000 --> 00:02.000"
    text = f"WEBVTT\n\n{times}\n \nOne.\n \nTwo.\n\n{times}\nThree.\n \nname\n{times}\n \nFour\n"
    assert sources("vtt", text) == ["One.", "Two.", "Three.", "Four"]


def test_a_translation_cannot_look_like_times():
    assert payloads(translated("srt", srt("a"), saying("1:10 ---> 2:10"))) == ["1:10 -> 2:10"]


def test_a_limit_is_what_the_cues_can_show():
    def limits(seconds, *texts, target="de"):
        times = (f"00:{i * seconds:02}.000 --> 00:{(i + 1) * seconds:02}.000" for i in range(9))
        text = "".join(f"{time}\n{cue}\n\n" for time, cue in zip(times, texts, strict=False))
        return [segment.limit for segment in read("srt", text, target=target).segments]

    assert limits(2, "Go.") == [34]
    assert limits(6, "Go.") == [84]
    assert limits(2, "The dog", "sees it.") == [68]
    assert limits(2, "- Yes.\n- Why?") == [17, 17]
    # What is too fast to read already may grow as translations do, but not beyond two lines.
    assert limits(1, "The old dog sees a very old cat.") == [43]
    assert limits(1, "The old dog sees a very old cat.", target="ja") == [21]
    assert limits(1, "The old dog sees a very old cat, and\nthe old cat sees a very old dog.") == [
        84
    ]
    assert limits(2, "Go.", target="zh-hant") == [18]
    assert limits(6, "Go.", target="ja") == [36]


def ass(*texts, info=""):
    """A text may begin with its layer, seconds and speaker, as in `0,1,2,Ann|`."""
    lines = []
    for index, text in enumerate(texts):
        head, _, text = text.rpartition("|")
        layer, start, end, name = (head or f"0,{index},{index + 1},").split(",")
        times = f"0:00:{start:0>2}.00,0:00:{end:0>2}.00"
        lines.append(f"Dialogue: {layer},{times},Default,{name},0,0,0,,{text}\n")
    return (
        f"[Script Info]\nScriptType: v4.00+\n{info}\n[V4+ Styles]\n\n[Events]\nFormat: Layer, "
        f"Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n{''.join(lines)}"
    )


def events(text):
    return [event.text for event in pysubs2.SSAFile.from_string(text)]


@pytest.mark.parametrize(
    ("text", "source", "expected"),
    [
        (r"{\an8\b1}one, two", "one, two", r"{\an8\b1}ONE, TWO"),
        (r"a {\i1}big{\i0} dog", "a big dog", r"A {\i1}BIG{\i0} DOG"),
        (r"{\i1}a big\Ndog{\i0}", "a big dog", r"{\i1}A BIG\NDOG{\i0}"),
        (r"a {\c&HFF&}big\Nold{\r} dog", "a big old dog", r"A {\c&HFF&}BIG\NOLD{\r} DOG"),
        (r"\N\h\ha\hdog\nruns\h\N", "a\xa0dog runs", r"\N\h\hA\hDOG RUNS\h\N"),
        (r"A\h.", "A\xa0.", r"A\h."),
        (r"{\p1}m 0 0 l 9 9{\p0}a dog{a note}", "a dog", r"{\p1}m 0 0 l 9 9{\p0}A DOG{a note}"),
    ],
)
def test_override_tags_are_markup(text, source, expected):
    assert sources("ass", ass(text)) == [source]
    assert events(translated("ass", ass(text))) == [expected]


def test_a_style_moves_with_its_words():
    result = translated("ass", ass(r"{\an8}{\i1}old{\i0} dog"), mirror)
    assert events(result) == [r"{\an8}DOG {\i1}OLD{\i0}"]


def test_comments_drawings_and_karaoke_stay():
    text = ass(r"{\p1}m 0 0 l 9 9", r"{\k20}la{\kf30}la", "a note")
    text = text.replace("Dialogue: 0,0:00:02", "Comment: 0,0:00:02")
    assert translated("ass", text) == text
    [warning] = read("ass", text).warnings
    assert warning.startswith("line 9: karaoke")


def test_a_sentence_goes_on_with_its_own_speaker_and_layer():
    text = ass("0,3,4,Ann|is old.", "0,1,3,Ann|The dog", "0,2,3,Bob|yes", "1,1,3,Ann|Exit")
    assert sources("ass", text) == ["The dog is old.", "yes", "Exit"]
    assert events(translated("ass", text)) == ["IS OLD.", "THE DOG", "YES", "EXIT"]
    assert sources("ass", ass("0,1,5,|we saw", "0,2,5,|Ann.")) == ["we saw", "Ann."]
    assert sources("ass", ass(*[r"{\pos(1,2)}exit"] * 2)) == ["exit", "exit"]
    assert sources("ass", ass(r"the {\b1}dog", "runs.")) == ["the dog", "runs."]
    twice = ass("0,1,2,|a dog", "0,1,2,|a dog", "0,2,3,|runs.", "0,2,3,|runs.")
    assert sources("ass", twice) == ["a dog runs."] * 2


def test_dialogue_is_wrapped_and_a_sign_keeps_its_lines():
    long = saying(" ".join(["Wort"] * 12))
    assert "\\N" not in translated("ass", ass(r"{\pos(1,2)}a"), long)
    assert translated("ass", ass("a"), long).count("\\N") == 1
    assert translated("ass", ass("a", info="WrapStyle: 2\n"), long).count("\\N") == 1


def test_a_translation_holds_no_tags():
    result = translated("ass", ass("a"), saying(r"{\b1} C:\New"))
    [event] = pysubs2.SSAFile.from_string(result)
    assert event.plaintext == "｛\\b1｝ C:\\\u2060New"
    assert translated("ass", ass("a").encode(), saying("{x}"), encoding="latin1").endswith(b"(x)\n")


def test_the_format_line_names_the_fields():
    text = "[Script Info]\nLanguage: en\n[Events]\nFormat: End, Start, Text\n"
    text += "Dialogue: 0:00:02.00,0:00:01.00,yes, sir\n"
    assert translated("ass", text) == text.replace("yes, sir", "YES, SIR").replace(": en", ": de")


@pytest.mark.parametrize("name", ["colour-coded-dialogue", "job-interview"])
@pytest.mark.parametrize("format", ["ass", "ssa"])
def test_pysubs2_finds_the_same_events(name, format):
    text = shared(f"data/formats/ass/{name}.en.ass").read_text("utf-8-sig")
    if format == "ssa":
        text = pysubs2.SSAFile.from_string(text).to_string("ssa")
    assert translated("ass", text, same) == text
    before, after = (pysubs2.SSAFile.from_string(t) for t in (text, translated("ass", text)))
    remaining, apart = iter(after), {"text": "", "start": 0, "end": 0}
    for old in before:
        parts = [next(remaining)]
        while parts[-1].end < old.end:
            parts.append(next(remaining))
        assert [old.start, *(p.end for p in parts)] == [*(p.start for p in parts), old.end]
        assert all(old.as_dict() | apart == part.as_dict() | apart for part in parts)
        tags, new = re.findall("{.*?}", old.text), [re.findall("{.*?}", p.text) for p in parts]
        assert new == [tags] or (len(new) > 1 and set(tags) == set().union(*new))
    assert not list(remaining)
    words = [" ".join(e.plaintext for e in each).upper().split() for each in (before, after)]
    assert sorted(words[0]) == sorted(words[1])


TOKENS = ("{", "}", r"{\i1}", r"{\i0}", r"{\r}", r"\N", r"\h", "\\", "...", "- ", ". ", ",", " ")


@given(st.lists(st.lists(st.sampled_from([*TOKENS, "word"]), max_size=12).map("".join), max_size=4))
def test_any_event_is_read_and_kept(texts):
    text = ass(*texts)
    assert translated("ass", text, same) == text
    result = translated("ass", text)
    assert len(events(result)) == len(texts)
    assert result.lower().count("word") >= text.count("word")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (srt("a"), "line 1: it has no .Script Info"),
        (ass("a").replace("0:00:01.00", "soon"), "line 8: cannot read the time 'soon'"),
        (ass("a").replace(",0,0,0,", ""), "line 8: 6 fields where Format has 10"),
        (ass("a").replace("Effect, Text", "Text, Effect"), "line 7: Format needs"),
    ],
)
def test_bad_scripts_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read("ass", text)
