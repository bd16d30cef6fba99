import itertools
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.pipeline import sentence_translator

from dragoman.memory.store import Memory, MemoryUnit
from dragoman.pipeline.batch import run_alone
from dragoman.pipeline.finish.shorten import Option, cheapest
from dragoman.pipeline.records import Sentence
from dragoman.pipeline.sentence import SentenceTranslator
from dragoman.pipeline.text import TextJob
from dragoman.text.length import shown_length
from dragoman.text.marked import Marked, Tag

RATS = "After landing, the cosmic rats had babies."
LUNGS = "Cigarettes are linked to 85% of lung cancer cases."


def translated(model, text, into_pivot=False, **options):
    """The result, and how often the model was asked."""
    settings = replace(sentence_translator(model, **options).settings, into_pivot=into_pivot)
    results, requests = [], []

    def all_jobs():
        for job in TextJob(text, SentenceTranslator(model, settings), results.append).jobs():
            answer = None
            try:
                while True:
                    requests.append(job.send(answer))
                    answer = yield requests[-1]
            except StopIteration:
                pass

    run_alone(all_jobs(), model)
    return results[0], len(requests)


def test_a_translation_that_fits_costs_nothing_more(t5_model):
    free, requests = translated(t5_model, Marked(RATS))
    limited, more = translated(t5_model, Marked(RATS, limit=len(free.marked.text)))
    assert (limited.translation, more) == (free.translation, requests)


def test_a_shorter_one_is_preferred_and_gets_the_tags(t5_model):
    source = Marked(RATS, (Tag(RATS.index("rats"), RATS.index(" had"), -1),))
    limit = len(translated(t5_model, source)[0].marked.text) - 2
    done, _ = translated(t5_model, source._replace(limit=limit))
    text, [(start, end, _)] = done.marked[:2]
    assert len(text) <= limit and text[start:end] == "Ratten" and not done.translation.warnings


def test_sentences_share_the_limit(t5_model):
    both = f"{RATS} {LUNGS}"
    free = translated(t5_model, Marked(both))[0].translation
    done = translated(t5_model, Marked(both, limit=len(free.text) - 10))[0].translation
    assert len(done.text) <= len(free.text) - 10 and "85" in done.text and not done.warnings
    assert all(a.text != b.text for a, b in zip(free.sentences, done.sentences, strict=True))


@pytest.mark.parametrize(
    ("text", "less"),
    [
        (RATS, 30),
        # The model has a likely version of each that fits, and lacks some of the words.
        ("A very common pretraining objective is to guess the next word in a sentence.", 14),
        ("Just imagine...", 7),
    ],
)
def test_no_meaning_is_dropped_to_fit(t5_model, text, less):
    free = translated(t5_model, Marked(text))[0].translation.text
    done = translated(t5_model, Marked(text, limit=len(free) - less))[0].translation
    assert done.text == free and done.review
    assert f"has {len(free)} characters, and its limit is {len(free) - less}" in done.warnings[0]


def test_an_exact_match_only_gets_a_warning(t5_model):
    memory = Memory([MemoryUnit("Settings", "Einstellungen")])
    done, requests = translated(t5_model, Marked("Settings", limit=9), memory=memory)
    assert done.marked.text == "Einstellungen" and not requests
    assert "13 characters" in done.translation.warnings[0]


def test_only_the_last_step_of_a_pivot_is_limited(t5_model):
    first, _ = translated(t5_model, Marked(RATS, limit=9), into_pivot=True)
    assert not first.translation.warnings
    [said] = [w for w in translated(t5_model, first)[0].translation.warnings if "limit is 9" in w]
    assert "English" not in said


@pytest.mark.parametrize(
    ("text", "length"),
    [
        ("\n  A <b>dog</b>\U000f8000 ", 5),
        ("Hi %s", 5),
        ("I see {n, plural, one {a dog} other {# cats}}.", 13),
    ],
)
def test_markup_does_not_count(text, length):
    assert shown_length(text) == length


options = st.lists(st.tuples(st.integers(1, 9), st.integers(0, 9)), max_size=3)


@given(st.lists(options, min_size=1, max_size=4), st.integers(1, 25))
def test_the_choice_is_that_of_trying_all(some, excess):
    every = [[Option(Sentence("", ""), *pair) for pair in [(0, 0), *own]] for own in some]
    fitting = [c for c in itertools.product(*every) if sum(o.saving for o in c) >= excess]
    chosen = cheapest(every, excess)
    assert (chosen is None) == (not fitting)
    if chosen:
        assert tuple(chosen) in fitting
        assert sum(o.loss for o in chosen) == min(sum(o.loss for o in c) for c in fitting)
