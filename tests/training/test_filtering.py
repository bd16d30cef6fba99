import io
import random
from collections import Counter
from functools import partial

import numpy as np
import pytest
from support import shared

from dragoman.corpora.cleaning import Cleaned, Part
from dragoman.corpora.corpus import Corpus
from dragoman.corpora.misalignment import misaligned
from dragoman.text.direction import Direction, TextPair
from dragoman.text.lines import read_lines
from dragoman.training.filtering import drop_unsuitable
from dragoman.training.mixing import copies
from dragoman.training.recipe import Recipe

SOUND = [
    TextPair(f"The {i} dogs are in the garden.", f"Die {i} Hunde sind in dem Garten.")
    for i in range(20)
]


def filtered(pairs, direction=("en", "de")):
    chosen, dev = partial(drop_unsuitable, [Direction(*direction)]), [Part([TextPair("-", "-")])]
    return Cleaned([Part(pairs)], dev, io.BytesIO(), filter=chosen)


def test_copies_and_other_languages_go_and_names_stay():
    names = [TextPair("Berlin", "Berlin"), TextPair("New York", "New York")]
    copy = TextPair("It is a fine day.", "It is a fine day.")
    french = TextPair("The weather is fine today.", "Il fait très beau aujourd'hui dans le jardin.")
    corpus = filtered([*SOUND, copy, french, *names])
    assert list(corpus) == [*SOUND, *names]
    assert (corpus.counts.copied, corpus.counts.wrong_language) == (1, 1)


def test_a_corpus_in_other_languages_is_kept_with_a_warning(caplog):
    assert list(filtered(SOUND, ("de", "en"))) == SOUND and "check --from and --to" in caplog.text


def toy_pairs(count, rng):
    sentences = (
        [int(500 ** rng.random()) for _ in range(rng.randint(6, 14))] for _ in range(count)
    )
    return [
        TextPair(" ".join(f"a{n}" for n in ids), " ".join(f"b{n}" for n in sorted(ids)))
        for ids in sentences
    ]


def test_misaligned_pairs_are_found_from_the_corpus_alone():
    pairs = toy_pairs(3000, random.Random(0))
    for at in range(0, 3000, 30):
        pairs[at] = TextPair(pairs[at].source, pairs[at + 1].target)
    found = misaligned(lambda: pairs)
    assert found[::30].mean() > 0.9 and found.sum() - found[::30].sum() < 30


def test_a_corpus_that_teaches_nothing_loses_nothing():
    one, other = (toy_pairs(2000, random.Random(seed)) for seed in (1, 2))
    unrelated = [TextPair(a.source, b.target) for a, b in zip(one, other, strict=True)]
    assert not misaligned(lambda: unrelated).any()
    assert not misaligned(lambda: [TextPair("...", "!")] * 2000).any()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["multi30k/train", "wmt-news/train.en-de"])
def test_planted_faults_go_from_real_corpora(name):
    pairs = list(Corpus.find(shared("data") / name, Direction("en", "de")).pairs())
    french, kinds = list(read_lines(shared("data/multi30k/val.fr"))), {}
    for number, at in enumerate(range(0, 27_000, 30)):
        targets = pairs[at].source, french[number], pairs[at * 7 % 28_000 + 5].target
        pairs[at] = TextPair(pairs[at].source, targets[number % 3])
        kinds[pairs[at]] = number % 3
    kept = Counter(kinds.get(pair, "sound") for pair in filtered(pairs))
    assert max(kept[kind] for kind in range(3)) <= 15
    assert kept["sound"] >= 0.98 * (len(set(pairs)) - 900)


def test_a_small_direction_is_drawn_more_often_and_no_pair_is_left_out():
    parts = np.repeat(np.arange(2, dtype=np.uint16), [3200, 100])
    for temperature, share in ((1, 1 / 32), (5, 1 / 2), (100, 0.966)):
        times = copies(parts, [1, 1], [0, 1], Recipe(temperature=temperature))
        assert times.min() == 1
        assert times[3200:].sum() / times[:3200].sum() == pytest.approx(share, rel=0.01)
