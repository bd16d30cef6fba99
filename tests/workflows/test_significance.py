import random

import numpy as np
import pytest
from sacrebleu.significance import PairedTest

import dragoman
from dragoman.workflows.evaluation import bleu_metric, quality
from dragoman.workflows.significance import resampled

REFERENCES = [f"the dog {i} sees a cat in the garden today" for i in range(200)]


def spoilt(share, seed):
    rng = random.Random(seed)
    return [" ".join(w for w in line.split() if rng.random() > share) for line in REFERENCES]


@pytest.mark.parametrize("share", [0, 0.2, 0.8, 1])
def test_bleu_is_sacrebleus(share):
    [found] = resampled([[outputs := spoilt(share, 0)]], REFERENCES, "en")
    assert found.bleu == pytest.approx(quality(outputs, REFERENCES, "en").bleu)


def test_the_interval_is_sacrebleus():
    systems = [("a", spoilt(0.2, 0)), ("b", spoilt(0.2, 1))]
    _, theirs = PairedTest(systems, {"BLEU": bleu_metric("en")}, [REFERENCES], test_type="bs")()
    low, high = resampled([[systems[0][1]]], REFERENCES, "en")[0].interval
    assert (high - low) / 2 == pytest.approx(theirs["BLEU"][0].ci, rel=0.15)


def test_chance_is_seldom_significant_and_a_real_difference_is():
    first, *alike, worse = resampled(
        [*([spoilt(0.2, seed)] for seed in range(21)), [spoilt(0.3, 0)]], REFERENCES, "en"
    )
    assert np.mean([one.p_against(other) < 0.05 for one in alike for other in alike]) < 0.12
    assert worse.p_against(first) < 0.01 and first.p_against(first) == 1


def test_the_luck_of_seeds_counts_as_chance():
    steady, erratic = [spoilt(0.2, 0)] * 2, [spoilt(0.1, 1), spoilt(0.45, 2)]
    one, other = resampled([steady, erratic], REFERENCES, "en")
    assert other.bleu < one.bleu - 3 and other.p_against(one) > 0.2


def test_evaluate_gives_a_row_for_each_system(toy, tmp_path):
    sources = ["The dog sees the cat."] * 2 + [f"Der Hund {i}." for i in range(198)]
    copying = [*sources[:5], *REFERENCES[5:]]
    (tmp_path / "worse").write_text("\n".join(spoilt(0.3, 0)))
    rows = dragoman.evaluate(sources, REFERENCES, hypotheses=[copying, tmp_path / "worse", copying])
    assert [row.system for row in rows] == ["hypotheses 1", str(tmp_path / "worse"), "hypotheses 3"]
    assert [row.kept_source for row in rows] == [5, 0, 5]
    assert rows[0].p is None and rows[1].p < 0.01 and rows[2].p == 1
    model, given = dragoman.evaluate(sources[:3], REFERENCES[:3], toy, hypotheses=[REFERENCES[:3]])
    assert model.seconds > 0 and given.seconds is None and given.bleu == pytest.approx(100)
    with pytest.raises(dragoman.InputError, match="match line by line"):
        dragoman.evaluate(sources, REFERENCES, hypotheses=[REFERENCES[1:]])
