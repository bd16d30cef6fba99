import numpy as np
import pytest
from support import T5_SMALL, cli
from support.models import sentences
from support.pipeline import open_model

import dragoman
from dragoman.pipeline.free_text import parts
from dragoman.search.sampling import Sampling


def test_a_long_text_is_cut_at_paragraphs_and_none_is_left_out(toy):
    model = open_model(toy)
    paragraphs = [" ".join(sentences(2, seed)) for seed in range(30)]
    paragraphs = [p for p in paragraphs if len(model.source_ids(p)) < model.config.window]
    found = list(parts(model, "\r\n\r\n".join(paragraphs), ""))
    assert len(found) > 5 and all(any(f.endswith(p) for p in paragraphs) for f in found)
    unbroken = " ".join(paragraphs) + " " + "dog" * 200
    for text, cut in ((" ".join(paragraphs), found), (unbroken, list(parts(model, unbroken, "")))):
        assert "".join(cut).replace(" ", "") == text.replace(" ", "")
        assert max(len(model.source_ids(part)) for part in cut) <= model.config.window


def test_t5_summarises_each_part_of_a_long_text(t5):
    topics = ["The harbour of Lisbon closed after a storm. ", "A new library opened in Oslo. "]
    text = "\n\n".join(topic * 40 for topic in topics)
    result = cli("summarize", "-m", T5_SMALL, "--min-length", 5, "--beam", 1, stdin=text.encode())
    first, second = result.stdout.split("\n\n")
    assert "Lisbon" in first and "Oslo" in second


def test_draws_follow_the_probabilities_the_temperature_and_the_nucleus():
    log_probs = np.log([0.1, 0.6, 0.3])

    def shares(**settings):
        draws = [Sampling(0, **settings).draw(log_probs, at) for at in range(3000)]
        return np.bincount(draws, minlength=3) / 3000

    assert shares() == pytest.approx([0.1, 0.6, 0.3], abs=0.03)
    assert shares(temperature=0.5) == pytest.approx(np.array([1, 36, 9]) / 46, abs=0.03)
    assert shares(top_p=0.8) == pytest.approx([0, 2 / 3, 1 / 3], abs=0.03)


def test_a_seed_repeats_a_sample_and_a_long_prompt_is_refused(toy):
    model = dragoman.load(toy)
    texts = [model.generate("the dog", sample=True, seed=n, max_length=9).text for n in (1, 2, 1)]
    assert texts[0] == texts[2] != texts[1]
    with pytest.raises(dragoman.InputError, match="the model reads 64"):
        model.generate("dog " * 100)
    with pytest.raises(dragoman.InputError, match="cannot summarise"):
        model.summarize("The dog.")
