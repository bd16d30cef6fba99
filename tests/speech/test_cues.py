"""From frames to windows, from tokens to words, and from words to cues. No model runs here."""

import itertools
import random

import numpy as np
import pysubs2
import pytest

from dragoman.documents.core.document import Reading
from dragoman.documents.subtitles.limits import Limits
from dragoman.documents.subtitles.new_file import Shown, read_back, written
from dragoman.speech import windows
from dragoman.speech.cues import cues, paragraphs
from dragoman.speech.faults import faults, without_loops
from dragoman.speech.records import Passage, Word
from dragoman.speech.windows import FRAME, SAMPLES, Window
from dragoman.speech.words import monotonic_path, timed_words


def window(voiced, numbers=None):
    count = len(voiced)
    numbers = np.arange(count) if numbers is None else np.array(numbers)
    return Window(np.zeros((count, SAMPLES), "f4"), numbers, np.array(voiced, bool))


def spoken(text, pace=0.3):
    """A | stands for a pause of two seconds."""
    time, words = 0.0, []
    for word in text.split():
        words += [Word(f" {word}", time, time + pace)] * (word != "|")
        time += 2 if word == "|" else pace
    return words


def texts(text, language="en"):
    return [
        cue.text for cue in cues(spoken(text), language, Limits.of(Reading(language, language)))
    ]


@pytest.mark.parametrize("seed", range(8))
def test_windows_hold_all_the_speech_once_and_in_order(monkeypatch, seed):
    class Detector:
        def process_samples(self, samples):
            return samples[0]

    monkeypatch.setattr(windows, "_detector", Detector)
    rng = random.Random(seed)
    runs = [(at % 2, rng.choice([5, 9, 40, 200, 1500])) for at in range(16)]
    voiced = np.concatenate([np.full(length, kind, "f4") for kind, length in runs])
    found = list(windows.windows(np.array_split(voiced.repeat(SAMPLES), 77)))
    assert all(len(each.voiced) * FRAME <= 30 and each.voiced.any() for each in found)
    assert all(len(each.voiced) * FRAME >= 15 for each in found[:-1])
    numbers = np.concatenate([each.numbers[each.voiced] for each in found])
    assert numbers.tolist() == np.flatnonzero(voiced).tolist()


@pytest.mark.parametrize("seed", range(10))
def test_the_path_is_the_best_of_all(seed):
    scores = np.random.default_rng(seed).normal(size=(4, 9))

    def total(firsts):
        spans = itertools.pairwise([*firsts, 9])
        return sum(row[a:b].sum() for row, (a, b) in zip(scores, spans, strict=True))

    every = ((0, *rest) for rest in itertools.combinations(range(1, 9), 3))
    assert tuple(monotonic_path(scores)) == max(every, key=total)


class Bytes:
    def decode(self, pieces):
        return b"".join(pieces).decode(errors="replace")


def words_of(pieces, heard):
    positions = round(len(heard.voiced) * FRAME / 0.02)
    evenly = (
        np.arange(positions) * (len(pieces) + 1) // positions == np.arange(len(pieces) + 1)[:, None]
    )
    return timed_words(pieces, Bytes(), evenly[None].astype("f4"), heard)


def test_words_keep_their_punctuation_and_whole_characters():
    def cut(*pieces):
        pieces = [each if isinstance(each, bytes) else each.encode() for each in pieces]
        return [word.text for word in words_of(pieces, window([1] * 200))]

    assert cut(" ¿", "Qu", b"\xc3", b"\xa9", "?", " «", " Oui", " !", " 3", ".", "5") == [
        " ¿Qué?",
        " « Oui !",
        " 3.5",
    ]
    assert cut("你", b"\xe5\xa5", b"\xbd", "。", "再见") == ["你", "好。", "再见"]


def test_no_word_reaches_into_a_pause_that_was_cut_out():
    heard = window(
        [0] * 9 + [1] * 20 + [0] * 18 + [1] * 34 + [0] * 9, [*range(38), *range(1000, 1052)]
    )
    first, second = words_of([b" one", b" two"], heard)
    assert (first.start, first.end) == pytest.approx((9 * FRAME, 29 * FRAME))
    assert second.start == pytest.approx(1009 * FRAME) and second.end <= 1043 * FRAME


def test_a_loop_is_told_from_a_person_who_repeats_a_word():
    heard = window([1] * 100)
    assert faults(spoken("No, no, no, no, no, I will not go there."), heard, -0.3, True) == []
    [echo] = faults(
        spoken("Well, I guess so." + " How many bags?" * 5), window([1] * 180), -0.5, True
    )
    assert "may be invented" in echo.reason
    words = spoken("I will not go there." + " Thank you." * 30, pace=0.04)
    [loop] = faults(words, heard, -0.1, False)
    kept = without_loops(Passage(words, [loop])).words
    assert "repeated" in loop.reason
    assert "".join(word.text for word in kept) == " I will not go there. Thank you."


def test_a_guess_and_skipped_speech_are_doubted():
    [guess] = faults(spoken("One two three."), window([1] * 40), -1.5, True)
    [skip] = faults(spoken("One two three."), window([1] * 400), -0.2, True)
    [rest] = faults(spoken("One two three."), window([1] * 70), -0.2, True)
    assert "unsure" in guess.reason and rest.start == pytest.approx(0.9)
    assert (skip.start, skip.end) == pytest.approx((0.6, 400 * FRAME))


def test_cues_end_at_sentences_and_pauses():
    assert texts("We saw the house. It was old | and dark.") == [
        "We saw the house.",
        "It was old",
        "and dark.",
    ]
    assert texts("Yes. That is what I said.") == ["Yes. That is what I said."]
    long = "She had been looking at the door for a while when Mr. Brown came in with a parcel"
    long += " and sat down."
    assert not any(text.endswith("Mr.") for text in texts(long))
    assert [each.text for each in paragraphs(spoken("One. Two | more. | Three."))] == [
        "One. Two more.",
        "Three.",
    ]


@pytest.mark.parametrize("seed", range(20))
def test_cues_fit_follow_one_another_and_lose_no_word(seed):
    rng = random.Random(seed)
    choices = ["a", "house", "remarkable", "well,", "end.", "|", "<b>", "&", "The"]
    words = spoken(" ".join(rng.choices(choices, k=200)), pace=rng.choice([0.05, 0.3, 0.9]))
    found = cues(words, "en", Limits.of(Reading("en", "en")))
    assert [word for cue in found for word in cue.words] == words
    for cue in found:
        assert cue.text.split() == [word.text.strip() for word in cue.words]
        assert len(lines := cue.text.split("\n")) <= 2 and max(map(len, lines)) <= 42
        assert 0 < cue.end - cue.start < 9 and cue.end >= cue.words[-1].end - 0.05
    assert all(one.end <= other.start for one, other in itertools.pairwise(found))
    shown = [Shown(cue.start, cue.end, cue.text) for cue in found]
    for format in ("srt", "vtt"):
        text = written(shown, format)
        assert [each.text for _, each in read_back(text, format)] == [each.text for each in shown]
        assert [e.start for e in pysubs2.SSAFile.from_string(text)] == [
            round(1000 * c.start) for c in shown
        ]


def test_japanese_without_punctuation_is_cut_between_phrases():
    text = "新しいコンピューターを図書館の受付に設置してから"
    text += "利用者の問い合わせがオンラインで届くようになりました"
    words = [Word(letter, at / 9, (at + 1) / 9) for at, letter in enumerate(text)]
    first, second = cues(words, "ja", Limits.of(Reading("ja", "ja")))
    assert (first.text[-2:], second.text[:3]) == ("から", "利用者")
