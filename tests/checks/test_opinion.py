"""The second opinion: on a toy encoder that only tells tokens apart, and on the real one."""

import math
import tomllib
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, shared
from support.models import sentences, spm
from support.pipeline import open_encoder

from dragoman.checks.risk.limits import in_software
from dragoman.checks.risk.opinion import ENCODER, THRESHOLD, Judge
from dragoman.checks.risk.reading import WINDOW, read_pair
from dragoman.checks.risk.signals import Signals, encoder_signals
from dragoman.checks.risk.weights import from_signals, raised
from dragoman.text.lines import read_aligned
from dragoman.text.tokenizer import Vocabulary

SOURCE = "Anna sees the small dog and the old cat finds a red house today."


@pytest.fixture(scope="module")
def vocabulary():
    model = spm(kind="unigram")
    own = Vocabulary(model, None, 2, 3)
    # The unused ids in front make every piece as rare as a real word.
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *[""] * 3000, *own.pieces[3:]]
    return Vocabulary(model, pieces, 2, 3)


def toy_states(windows):
    table = np.random.default_rng(0).standard_normal((100, 256)).astype(np.float32)
    return [np.broadcast_to(table[np.array(ids) % 100], (12, len(ids), 256)) for ids in windows]


T5_RISK = ROOT / "src/dragoman/checkpoint/fitted/t5/risk.toml"


def toy_verdict(vocabulary, source, target, **known):
    judge = Judge(vocabulary, None, None, tomllib.loads(T5_RISK.read_text()))
    return judge.verdict(source, target, toy_states(judge.inputs(source, target)), **known)


def toy_signals(vocabulary, source, target):
    one, other = read_pair(vocabulary, source, target)
    return encoder_signals(one, other, toy_states(one.windows + other.windows))


def quoted(text, spans):
    return [text[start:end] for start, end in spans]


def test_words_keep_their_places_among_markup(vocabulary):
    text = "<b>Anna</b>  sees %(name)s, \U000f8000 a dog\U00108000at https://example.org/cat."
    reading, _ = read_pair(vocabulary, text, "")
    assert quoted(text, [word.span for word in reading.words]) == ["Anna", "sees", "a", "dog", "at"]


def test_capitals_are_read_in_lower_case_unless_they_are_an_acronym(vocabulary):
    def words(source, target):
        return [word.text for word in read_pair(vocabulary, source, target)[0].words]

    assert words("THE DOG SEES İSA.", "DER HUND") == ["the", "dog", "sees", "isa"]
    assert words("NEVER ask the NATO today", "Nie die NATO fragen")[::3] == ["never", "NATO"]


def test_a_long_text_is_cut_at_sentences_and_nothing_is_lost(vocabulary):
    text = " ".join(sentences(200))
    windows = read_pair(vocabulary, text, "")[0].windows
    assert [i for ids in windows for i in ids[1:-1]] == vocabulary.encode(text)
    assert max(map(len, windows)) <= WINDOW + 2
    assert {(ids[0], ids[-1]) for ids in windows} == {(0, 2)}
    assert {vocabulary.pieces[ids[-2]] for ids in windows} <= set(".?!")


def test_the_signals_of_an_omission(vocabulary):
    text = toy_signals(vocabulary, "Anna finds house garden", "Anna finds").text
    assert text["target_unmatched"] == pytest.approx(0, abs=1e-4)
    assert text["target_unpaired"] == pytest.approx(0, abs=1e-4)
    halved = toy_signals(vocabulary, "house garden", "house").text
    assert halved["source_unpaired"] == pytest.approx(0.5, abs=0.01)
    assert text["source_hole"] == pytest.approx(2 / 3)
    assert toy_signals(vocabulary, "a dog", "a dog dog dog").text["repeats"] == 0.5


def test_the_odds_of_the_faults_add_up():
    weights = {fault: {"bias": -100.0} for fault in ("invention", "negation")}
    weights |= {"omission": {"short": 2.0, "bias": 0.0}, "model": {"unlikely": 1.0, "bias": 0.0}}
    weights |= {"wording": {"worst_source_word": 1.0, "bias": 0.0}}
    weights |= {side: {"rare": 1.0, "bias": 0.0} for side in ("source", "target")}
    words = {"rare": np.log(np.array([1, 2], np.float32))}
    text = {"short": math.log(2)}
    assert from_signals(Signals(text, words, words), weights) == pytest.approx(7 / 8)
    text["unlikely"] = math.log(2)
    assert from_signals(Signals(text, words, words), weights) == pytest.approx(9 / 10)


def test_a_warning_puts_any_risk_above_the_threshold_and_keeps_the_order():
    risks = [raised(risk) for risk in np.linspace(0, 1, 11)]
    assert risks == sorted(set(risks)) and risks[0] > THRESHOLD and risks[-1] == 1


def test_the_words_with_no_match_are_doubted(vocabulary):
    target = "Anna sees the small dog and the old cat likes garden house today."
    verdict = toy_verdict(vocabulary, SOURCE.title(), f"{SOURCE.title()} The")
    assert not verdict.skipped and verdict.source_words == verdict.target_words == []
    assert "garden" in " ".join(
        quoted(target, toy_verdict(vocabulary, SOURCE, target).target_words)
    )


def test_a_lower_score_raises_the_risk(vocabulary):
    for known in (vocabulary, None):
        scores = (None, 0.0, -0.3, -0.6)
        for texts in (("Anna", "Anna"), ("Anna sees the old dog", "the old dog sees Anna")):
            risks = [toy_verdict(known, *texts, score=score).risk for score in scores]
            assert risks == sorted(set(risks))
            assert toy_verdict(known, *texts, score=-math.inf).risk <= 1
            assert toy_verdict(known, *texts, warned=True).risk > THRESHOLD


@pytest.mark.parametrize(
    ("source", "target", "language", "is_asked"),
    [
        ("Size", "Taille", "fr", False),
        ("Show the old dog", "Voir le vieux chien", "fr", False),
        ("Anna sees dogs...", "Anna voit des chiens…", "fr", False),
        ("Anna sees dogs.", "Anna voit des chiens.", "fr", True),
        ("Show the small old dog", "Voir le petit vieux chien", "fr", True),
        ("Show the small old dog", "Erakutsi txakur zahar txikia", "eu", False),
        ("Show the small old dog", "Vis den lille gamle hunden", "no", True),
        ("Anna Old Red House Garden", "Anna OLD Red House Garden", "fr", False),
        ("{n, plural, one {a dog} other {dogs}}", "{n, plural, other {chiens}}", "fr", False),
    ],
)
def test_the_encoder_is_asked_only_what_it_can_judge(
    vocabulary, source, target, language, is_asked
):
    judge = Judge(vocabulary, "en", language)
    inputs = judge.inputs(source, target)
    verdict = judge.verdict(source, target, toy_states(inputs))
    assert (bool(inputs), verdict.skipped) == (is_asked, () if is_asked else ("meaning",))
    assert is_asked or verdict.risk < THRESHOLD


def test_it_takes_more_to_doubt_a_short_text_of_an_app():
    short, long = "word " * 8, "word " * 30
    assert in_software(0.75, short) < THRESHOLD < in_software(0.85, short)
    assert in_software(0.55, long) == pytest.approx(0.55)


def test_the_rules_alone_call_for_a_review_only_with_a_warning():
    judge = Judge(None, "en", "de")
    assert judge.inputs("Take 50 mg.", "Nehmen Sie 500 mg.") == []
    wrong = judge.verdict("Take 50 mg.", "Nehmen Sie 500 mg.", [])
    assert wrong.risk > THRESHOLD and [finding.kind for finding in wrong.findings] == ["number"]
    assert judge.verdict("Take 50 mg.", "Nehmen Sie 50 mg.", [], score=-5).risk < THRESHOLD


def test_texts_with_no_words(vocabulary):
    for text in ("", "…", "%s", "\U000f8000"):
        assert Judge(vocabulary, None, None).inputs(text, text) == []
        assert toy_verdict(vocabulary, text, text).risk < THRESHOLD
        assert toy_verdict(vocabulary, f"Anna {text}", text).risk > THRESHOLD


@given(st.text(st.characters()), st.text("aB .ßİ中\u0301\u00ad\ufb01①<>%\n\U000f8000"))
def test_any_text_gets_a_verdict(vocabulary, source, target):
    verdict = toy_verdict(vocabulary, source, target)
    assert 0 <= verdict.risk <= 1
    for text, spans in ((source, verdict.source_words), (target, verdict.target_words)):
        assert all(0 <= start < end <= len(text) for start, end in spans)


@pytest.mark.slow
def test_a_huge_text_is_matched_within_memory(vocabulary):
    """Comparing every token with every other would take gigabytes."""

    def peak(count):
        text = " ".join(sentences(count))
        tracemalloc.start()
        try:
            assert toy_signals(vocabulary, text, text).text["source_unmatched"] < 1e-4
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(1200) < 12 * peak(150)


@pytest.fixture(scope="module")
def real():
    encoder = open_encoder(ENCODER)
    decoding = encoder.backend.start()

    def verdict(source, target, language="de"):
        judge = Judge(encoder.tokenizer.source, "en", language)
        return judge.verdict(source, target, decoding.encode(judge.inputs(source, target)))

    return verdict


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "good", "bad", "language"),
    [
        ("No internet connection.", "Keine Internetverbindung.", "Das Hotel hat keine Bar.", "de"),
        pytest.param(
            *("No internet connection.", "Keine Internetverbindung.", "Kein Hotel in der Nähe."),
            "de",
            marks=pytest.mark.xfail(strict=True, reason="short texts of one shape look alike"),
        ),
        (
            "Save <b>{name}</b> in this folder now",
            "<b>{name}</b> jetzt in diesem Ordner speichern",
            "<b>{name}</b> ist seit gestern sehr krank",
            "de",
        ),
        ("CLOSE THE DOOR FIRST.", "FERMEZ D'ABORD LA PORTE.", "LE CHAT DORT AU SOLEIL.", "fr"),
        ("The train leaves soon.", "火车马上就要开了。", "我妹妹喜欢吃苹果。", "zh"),
        (
            "The shop is closed today.",
            "Kauppa on tänään suljettu.",
            "Koira juoksee metsässä.",
            "fi",
        ),
        (
            "Shut up, you stupid idiot.",
            "Halt den Mund, du dummer Idiot.",
            "Guten Morgen, mein Freund.",
            "de",
        ),
    ],
)
def test_the_real_encoder_tells_good_from_bad(real, source, good, bad, language):
    assert real(source, good, language).risk < THRESHOLD < real(source, bad, language).risk


@pytest.mark.slow
def test_the_real_encoder_points_at_a_wrong_word(real):
    source = "The children played in the garden until the evening."
    target = "Die Kinder spielten bis zum Abend im Finanzamt."
    verdict = real(source, target)
    assert quoted(source, verdict.source_words) == ["garden"]
    assert quoted(target, verdict.target_words) == ["Finanzamt"]


@pytest.mark.slow
@pytest.mark.parametrize("language", ["de", "ja"])
def test_the_real_encoder_on_professional_translations(real, language):
    paths = (shared(f"data/flores/devtest.{code}") for code in ("en", language))
    sources, targets = (lines[:400:2] for lines in read_aligned(*paths))

    def reviewed(targets):
        pairs = zip(sources, targets, strict=False)
        return np.mean([real(*pair, language).risk > THRESHOLD for pair in pairs])

    assert reviewed(targets) <= 0.08
    assert reviewed(targets[1:]) >= 0.95
