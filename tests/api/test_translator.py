import itertools
import multiprocessing
import pickle
import random
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import T5_SMALL
from support.models import sentences
from support.pipeline import sentence_translator

import dragoman
from dragoman.pipeline.text import TextJob


@pytest.fixture(scope="module")
def translator(toy):
    return dragoman.load(toy, threads=2)


def test_a_real_model_translates(t5):
    result = t5.translate("  The house is old.  The garden is large.\tThe dog is small.\r")
    assert result.text == "  Das Haus ist alt.  Der Garten ist groß.\tDer Hund ist klein.\r"
    assert result.score < 0 and result.warnings == ()
    assert t5.score("The house is old.", "Das Haus ist alt.") > -2
    assert t5.score("The house is old.", "Der Hund ist neu.") < -10


def test_alternatives_are_distinct_and_ranked(t5):
    best = t5.translate("The results were not what we had hoped for.", alternatives=5)
    versions = [best, *best.alternatives]
    assert len({version.text for version in versions}) == 6
    assert [v.score for v in versions] == sorted((v.score for v in versions), reverse=True)


def test_a_long_line_is_cut_in_the_memory_of_a_few_copies(t5_model):
    text = " ".join(f"The farmer sold {n} apples in town." for n in range(3000))
    sentences = sentence_translator(t5_model)
    list(TextJob(text[:200], sentences, print).jobs())  # Loads what is loaded once.
    tracemalloc.start()
    count = sum(1 for _ in TextJob(text, sentences, print).jobs())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 3000 and peak < 4 * len(text)


@pytest.mark.parametrize("split", [True, False])
def test_an_overlong_sentence_is_split_at_clauses_and_all_of_it_is_read(t5_model, split):
    text = ", ".join(f"the farmer sold {n} apples in town" for n in range(501, 581))
    sentences = sentence_translator(t5_model, split=split)
    sources = [next(job).source for job in TextJob(text, sentences, print).jobs()]
    assert len(sources) > 1 and max(map(len, sources)) <= 512
    parts = [t5_model.tokenizer.source.decode(ids).partition(": ")[2] for ids in sources]
    assert " ".join(parts) == text
    assert all(part.endswith("town,") for part in parts[:-1])


def test_output_is_identical_at_any_batch_size_order_and_thread_count(toy, t5):
    real = ["It rains.", "We are late, so please hurry up.", "Where is the station?", "No."]
    for path, texts in ((toy, sentences(60)), (T5_SMALL, real)):
        expected = dragoman.load(path, threads=1).translate(texts, batch_size=1)
        assert len({translation.text for translation in expected}) > 3
        for threads, batch_size in ((1, 64), (2, 3), (3, 32)):
            order = random.Random(threads).sample(range(len(texts)), len(texts))
            shuffled = [texts[i] for i in order]
            got = dragoman.load(path, threads=threads).translate(shuffled, batch_size=batch_size)
            assert got == [expected[i] for i in order]


def test_search_and_score_agree(t5):
    text = "The train leaves at noon."
    exact = t5.translate(text, length_penalty=0, exact=True)
    assert exact.score == pytest.approx(t5.score(text, exact.text), abs=1e-5)
    # A shortlist leaves a little of the probability out of the softmax's sum.
    quick = t5.translate(text, length_penalty=0)
    assert 0 < quick.score - t5.score(text, quick.text) < 0.1


@pytest.mark.parametrize("text", ["", "  ", "...", "4711", "👍", "\n\n"])
def test_what_has_no_letter_is_left_alone(translator, text):
    assert translator.translate(text) == dragoman.Translation(text)


def test_reaching_the_length_limit_is_a_warning(t5):
    [warning] = t5.translate("Hi. The house is old and the garden is large.", max_length=6).warnings
    assert "sentence 2" in warning and "length limit" in warning


def test_stream_is_lazy_even_behind_a_slow_line(translator):
    read = itertools.count()
    lines = ("The old dog sees a cat.\n" if next(read) == 0 else "\n" for _ in itertools.count())
    first, second = itertools.islice(translator.stream(lines, batch_size=2), 2)
    assert first == translator.translate("The old dog sees a cat.") and second.text == ""
    assert next(read) < 100


def test_lines_before_a_fault_are_not_lost(translator):
    found = []
    with pytest.raises(dragoman.InputError, match="not decoded"):
        found.extend(translator.stream(["The dog.", "A cat.", "caf\udce9"]))
    assert found == translator.translate(["The dog.", "A cat."])


def test_threads_share_a_translator(translator):
    texts = sentences(40)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(translator.translate, texts)) == translator.translate(texts)


def test_it_pickles_by_reference(t5):
    pickled = pickle.dumps(dragoman.load(T5_SMALL, target="fr"))
    assert len(pickled) < 1000
    assert pickle.loads(pickled).translate("Thank you.").text == "Je vous remercie."


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_in_the_middle_of_work_can_translate(translator):
    expected, stop = translator.translate("The dog."), threading.Event()

    def keep_busy():
        while not stop.is_set():
            translator.translate(sentences(20))

    def child():
        assert translator.translate("The dog.") == expected

    (busy := threading.Thread(target=keep_busy)).start()
    try:
        for _ in range(5):
            process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
            process.start()
            process.join(60)
            assert process.exitcode == 0
    finally:
        stop.set()
        busy.join()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"beam": 0}, "beam is 0"),
        ({"beam": 2.5}, "whole number"),
        ({"length_penalty": float("nan")}, "length_penalty"),
        ({"batch_size": 0}, "batch_size"),
        ({"alternatives": -1}, "alternatives"),
        ({"baem": 2}, "no option 'baem'"),
    ],
)
def test_bad_options_are_named(translator, options, message):
    with pytest.raises(dragoman.InputError, match=message):
        translator.translate("Hi.", **options)


def test_bad_arguments_are_named(translator):
    for call, message in (
        (lambda: translator.translate(b"bytes"), "not bytes"),
        (lambda: translator.translate([None]), "not NoneType"),
        (lambda: translator.score(["a"], []), "equally many"),
        (lambda: translator.score("a " * 9000, "b"), "limit"),
        (lambda: dragoman.load(target="German"), "not a language code"),
    ):
        with pytest.raises(dragoman.InputError, match=message):
            call()
