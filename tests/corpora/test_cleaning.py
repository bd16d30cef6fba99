import io

import pytest

from dragoman.boundary import TokenPair
from dragoman.corpora.cleaning import Cleaned, Counts, Part
from dragoman.corpora.tokenised import Tokenised, write_tokenised
from dragoman.errors import InputError
from dragoman.text.direction import TextPair


def cleaned(train, dev=None):
    dev = dev and [Part([TextPair(*pair) for pair in dev])]
    return Cleaned([Part(TextPair(*pair) for pair in train)], dev, io.BytesIO())


def test_each_kind_of_bad_pair_is_dropped_and_counted(tmp_path):
    train = [
        ("ab", "cd"),
        ("", "empty"),
        ("ab", "cd"),
        ("ab", "ef"),
        ("x" * 5000, "y"),
        ("x" * 41, "y" * 41),
        ("x" * 30, "y"),
        ("dev source", "other"),
        ("other", "dev target"),
    ]
    corpus = cleaned(train, [("dev source", "dev target"), ("", "")])

    def encode(chunk):
        return [TokenPair(*([*side.encode()] for side in pair)) for pair in chunk]

    write_tokenised(tmp_path, encode(corpus), 0, 40, corpus.counts)
    assert corpus.counts == Counts(
        read=9, empty=1, duplicate=1, overlong=2, mismatched=1, in_dev=2, kept=2, dev=1
    )
    assert Tokenised(tmp_path).pairs([1, 0]) == encode([("ab", "ef"), ("ab", "cd")])


def test_a_held_out_sentence_never_stays_in_the_training_data():
    train = [(f"source {i // 2}", f"target {i % 150}") for i in range(400)]
    corpus = cleaned(train)
    assert len(corpus.dev) == 40
    sides = {side for pair in corpus.dev for side in pair}
    assert list(corpus) == [pair for pair in train if not sides & set(pair)]
    assert {p.source for p in cleaned(train[::-1]).dev} == {p.source for p in corpus.dev}


def test_too_little_is_refused():
    with pytest.raises(InputError, match="too few pairs"):
        cleaned([("a", "b")])
    with pytest.raises(InputError, match="no pair is left"):
        cleaned([("a", "b")], [("a", "b")])
    with pytest.raises(InputError, match=r"no pair is left.*0 pairs read"):
        cleaned([], [("a", "b")])
