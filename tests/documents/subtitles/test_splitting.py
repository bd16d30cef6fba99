import re
from itertools import accumulate

import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.documents import mirror, read, same, saying, sources, translated
from support.subtitles import cues, subtitles

from dragoman import InputError

FORMATS = ("srt", "vtt", "ass")
LONG = (
    "Wenn es morgen wieder den ganzen Tag lang stark regnet, bleiben wir alle viel lieber im "
    "warmen Haus."
)
FIRST, SECOND = (
    "Wenn es morgen wieder den\nganzen Tag lang stark regnet,",
    "bleiben wir alle viel\nlieber im warmen Haus.",
)


def long_for(source):
    return lambda marked: marked._replace(text=LONG) if marked.text == source else marked


@pytest.mark.parametrize("format", FORMATS)
def test_a_cue_is_split_within_its_own_time_at_a_pause(format):
    text = subtitles(format, (0, 1, "Go."), (1, 10.9, "We stay."), (12, 13, "Yes."))
    result = translated(format, text, long_for("We stay."))
    expected = (0, 1, "Go."), (1, 6.5, FIRST), (6.5, 10.9, SECOND), (12, 13, "Yes.")
    assert result == subtitles(format, *expected)


def test_times_are_written_as_the_file_has_them():
    text = "WEBVTT\r\n\r\nintro\r\n59:59.000 --> 01:00:08.900 line:0\r\n<v Ann>We stay.\r\n"
    assert translated("vtt", text, saying(LONG)).split("\r\n\r\n")[1:] == [
        f"intro\r\n59:59.000 --> 01:00:04.500 line:0\r\n<v Ann>{FIRST}".replace("den\n", "den\r\n"),
        f"01:00:04.500 --> 01:00:08.900 line:0\r\n<v Ann>{SECOND}\r\n".replace("l\n", "l\r\n"),
    ]


@pytest.mark.parametrize(
    ("format", "text", "expected"),
    [
        (
            "srt",
            r"{\an8}<i>one two, three four five six.</i>",
            ["{\\an8}<i>ONE TWO,</i>\n<i>THREE</i>", "{\\an8}<i>FOUR FIVE</i>\n<i>SIX.</i>"],
        ),
        ("srt", "- one two three.\n- yes.", ["- ONE TWO\nTHREE.", "- YES."]),
        ("srt", "- no.\n- yes.\n- why?", ["- NO.\n- YES.", "- WHY?"]),
        ("srt", "{\\an8}\none two<br>three", ["{\\an8}ONE TWO\nTHREE"]),
        (
            "vtt",
            "<v A>one two <00:08.000>three, four five <00:09.000>six.\n<v B>no.",
            ["<v A>ONE TWO\nTHREE,", "<v A>FOUR FIVE\n<00:09.000>SIX.", "<v B>NO."],
        ),
        (
            "ass",
            r"{\an8\fad(10,20)}one {\b1}two three, four five six.",
            [
                r"{\an8\fad(10,0)}ONE {\b1}TWO\NTHREE,",
                r"{\an8\fad(0,20)}{\b1}FOUR FIVE\NSIX.",
            ],
        ),
        ("ass", r"{\pos(1,2)}one two three four five", [r"{\pos(1,2)}ONE TWO THREE FOUR FIVE"]),
    ],
)
def test_each_part_has_the_tags_that_it_needs(format, text, expected):
    result = translated(format, subtitles(format, (0, 10, text)), line_length=10)
    assert [text for _, _, text in cues(format, result)] == expected


@pytest.mark.parametrize("bilingual", [False, True])
def test_a_cue_that_keeps_its_words_is_split_too(bilingual):
    text = subtitles("srt", (0, 1, "Go."), (1, 9, "- ANN.\n- BOB.\n- EVE."))
    result = cues("srt", translated("srt", text, bilingual=bilingual))
    assert [text for _, _, text in result[1:]] == ["- ANN.\n- BOB.", "- EVE."]
    assert translated("srt", text, same, bilingual=bilingual) == text


def test_a_timestamp_stays_only_where_it_is_valid():
    text = subtitles("vtt", (0, 9, "a <00:01.000>b <00:02.000>c"))
    assert len(re.findall("<00:", translated("vtt", text, mirror))) == 1


def test_a_cue_with_no_time_to_share_stays_whole():
    [(_, _, text)] = cues("srt", translated("srt", subtitles("srt", (1, 1, "a")), saying(LONG)))
    assert text.split() == LONG.split()


words = st.lists(st.text("abc", min_size=1, max_size=14), min_size=1, max_size=20).map(" ".join)
turns = st.lists(st.tuples(words, st.sampled_from(["", ".", ",", "..."])), min_size=1, max_size=3)


@given(st.sampled_from(FORMATS), turns, st.integers(16, 50), st.booleans())
def test_any_cue_keeps_its_words_and_its_time_in_lines_that_fit(format, turns, width, bilingual):
    text = "\n".join(f"- {said}{end}" for said, end in turns)
    data = subtitles(format, (1, 9, text))
    result = translated(format, data, line_length=width, bilingual=bilingual)
    found = list(pysubs2.SSAFile.from_string(result))
    assert [1000, *(each.end for each in found)] == [*(each.start for each in found), 9000]
    assert all(each.duration > 0 for each in found)
    parts = [re.sub("</?lang[^>]*>", "", each.plaintext).split("\n") for each in found]
    for is_own, whole in [(str.isupper, text.upper()), (str.islower, text)][: 1 + bilingual]:
        own = [list(filter(is_own, lines)) for lines in parts]
        assert " ".join(line for lines in own for line in lines).split() == whole.split()
        assert max(map(len, own)) <= 2
    lines = [line for lines in parts for line in lines]
    assert all(len(line) <= width or " " not in line.removeprefix("- ") for line in lines)


def test_the_limits_can_be_set():
    def limits(**given):
        text = subtitles("srt", (0, 2, "The old dog sees a very old cat."))
        return [segment.limit for segment in read("srt", text, **given).segments]

    assert (limits(), limits(reading_speed=10), limits(reading_speed=30)) == ([43], [20], [60])
    assert limits(reading_speed=30, line_length=20) == [40]
    for wrong in ({"line_length": 0}, {"line_length": "9"}, {"reading_speed": float("nan")}):
        with pytest.raises(InputError, match=r"the (line length|reading speed) is"):
            limits(**wrong)


@pytest.mark.parametrize(
    ("format", "text", "expected"),
    [
        ("srt", "{\\an8}one\ntwo.", ["{\\an8}one\ntwo.\nONE TWO."]),
        ("srt", "- no.\n- yes.", ["- no.\n- yes.\n- NO.\n- YES."]),
        ("srt", "OK.", ["OK."]),
        ("vtt", "<v A>a <00:01.000>b.", ["<v A>a <00:01.000>b.\n<lang de>A B.</lang>"]),
        ("ass", r"a {\b1}b.", [r"a {\b1}b.\N{\r}A {\b1}B."]),
        ("ass", r"{\pos(1,2)}exit", [r"{\pos(1,2)}exit\NEXIT"]),
        (
            "srt",
            "one two three, four five six.",
            ["one two\nthree,\nONE TWO\nTHREE,", "four five\nsix.\nFOUR FIVE\nSIX."],
        ),
    ],
)
def test_a_bilingual_cue_has_its_source_above_its_translation(format, text, expected):
    result = translated(format, subtitles(format, (0, 9, text)), bilingual=True, line_length=10)
    assert [text for _, _, text in cues(format, result)] == expected


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_captions_that_roll_up_are_translated_once(format):
    lines = "the old dog", "sees a cat", "in the house"
    text = subtitles(
        format,
        *[(0, 2, lines[0]), (2, 2.01, lines[0]), (2.01, 4, "\n".join(lines[:2]))],
        *[(4, 4.01, lines[1]), (4.01, 6, "\n".join(lines[1:]))],
    )
    assert sources(format, text) == [" ".join(lines)]
    assert translated(format, text, same) == text
    found = [text for _, _, text in cues(format, translated(format, text))]
    assert found == ["THE OLD DOG", "", "SEES A CAT", "", "IN THE HOUSE"]
    refrain = subtitles(format, *((at, at + 1, "Go home.") for at in range(4)))
    assert sources(format, refrain) == ["Go home."] * 4


@pytest.mark.parametrize("format", FORMATS)
def test_a_right_to_left_line_has_its_punctuation_at_its_own_ends(format):
    text = subtitles(format, (0, 2, "- Hello."), (2, 4, "- Hello."))
    result = translated(format, text, saying("שלום."), target="he")
    assert [text for _, _, text in cues(format, result)] == ["\u202b\u200f- שלום.\u202c"] * 2
    assert sources(format, result, source="he", target="en") == ["שלום."] * 2
    bare = translated(format, subtitles(format, (0, 2, "Hello")), saying("שלום"), target="he")
    assert "\u202b" not in bare


@pytest.mark.parametrize(
    ("target", "text"),
    [
        ("ja", "彼は「ちょっと待って」と言ってコーヒーを飲み「じゃあね」と言った。"),
        ("th", "เมื่อวานนี้ฉันไปที่ร้านเพื่อซื้อน้ำและได้พบเพื่อนเก่า"),
    ],
)
@pytest.mark.parametrize("width", range(5, 15))
def test_no_line_begins_or_ends_with_what_belongs_to_its_neighbour(target, text, width):
    data = subtitles("srt", (0, 9, "Go."))
    result = translated("srt", data, saying(text), target=target, line_length=width)
    lines = [line for _, _, each in cues("srt", result) for line in each.split("\n")]
    assert "".join(lines) == text
    assert not [
        each
        for each in lines
        if re.search("^[」ょっーゃ。\u0e30-\u0e39\u0e47-\u0e4e]|[「เแไ]$", each)
    ]


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("ja", "私たちは 明日の 午後に 新しい 図書館で 先生と コーヒーを 飲みます。"),
        ("zh", "我们 明天 下午 在 图书馆 和 老师 一起 讨论 这个 问题。"),
        ("zh-Hant", "我們 明天 下午 在 圖書館 和 老師 一起 討論 這個 問題。"),
        ("th", "ฉัน ไป โรงเรียน กับ เพื่อน เพื่อ อ่าน หนังสือ"),
    ],
)
@pytest.mark.parametrize("width", range(9, 15))
def test_a_script_without_spaces_is_not_broken_inside_a_word(target, words, width):
    text, data = words.replace(" ", ""), subtitles("srt", (0, 9, "Go."))
    result = translated("srt", data, saying(text), target=target, line_length=width)
    lines = [line for _, _, each in cues("srt", result) for line in each.split("\n")]
    assert "".join(lines) == text and max(map(len, lines)) <= width
    assert set(accumulate(lines)) <= set(accumulate(words.split()))


def test_a_thai_sentence_is_shared_out_at_the_space_between_its_clauses():
    clauses = ["ฉันไปที่บ้านของคุณยาย", "แล้วเราก็กินข้าวเย็นด้วยกัน"]
    data = subtitles(
        "srt", (0, 3, "I went to her house"), (3, 6, "and then we had dinner together.")
    )
    result = translated("srt", data, saying(" ".join(clauses)), target="th")
    assert [text for _, _, text in cues("srt", result)] == clauses


def test_chinese_is_broken_at_its_punctuation():
    text = "如果明天还下雨，我们大家就都留在家里看电影。"
    result = translated("srt", subtitles("srt", (0, 9, "Go.")), saying(text), target="zh")
    assert cues("srt", result) == [(0, 9, text.replace("，", "，\n"))]
