"""The engine's search is held to its plain twin, bit for bit."""

import math
import random
from dataclasses import replace

import numpy as np
import pytest
from support.models import SPECS, save_ours

from dragoman.backends.compute import Compute
from dragoman.backends.native_search import NativeSearch
from dragoman.options import SearchOptions
from dragoman.search.beam import Request, Search
from dragoman.search.constraints import Banned, Prefix, Required, both
from dragoman.search.guide import GAP, LEVELS, ORDER, START, Guide


def random_request(rng, constrained):
    def ids(most):
        return tuple(rng.choices(range(2, 12), k=rng.randint(1, most)))

    options = SearchOptions(
        beam=rng.choice([1, 2, 4, 7]),
        length_penalty=rng.choice([0, 0.6, 1, -0.5]),
        penalty_form=rng.choice(["power", "paper"]),
        early_stopping=rng.choice([True, False, "never"]),
        min_length=rng.choice([0, 0, 4]),
        max_length=rng.choice([1, 5, 20]),
        no_repeat_ngram=rng.choice([0, 0, 2]) * constrained,
        gap=rng.choice([None, 0.3, 2.0]),
    )
    prefix = Prefix(ids(4) + (0,) * (rng.random() < 0.1))  # Id 0 leaves no way on.
    others = [Banned(ids(5)), Required((ids(2), ids(2)), 1, 3.0), both(prefix, Banned(ids(2)))]
    constraint = rng.choice([None, None, prefix, *others * constrained])
    floor = rng.choice([-math.inf, -math.inf, -8])
    return Request([*ids(9), 1], options, constraint, int(constraint is prefix), floor=floor)


def results(search, requests, rng):
    waiting, done = list(enumerate(requests)), {}
    while waiting or search:
        if waiting and len(search) < 5:
            search.add([waiting.pop() for _ in range(min(len(waiting), rng.randint(1, 3)))])
        done.update(search.step())
        search.drop(range(0, len(requests), 7))
    return {key: found for key, found in done.items() if key % 7}


@pytest.mark.parametrize("constrained", [False, True])
def test_it_equals_the_plain_search(tmp_path, constrained):
    def repeats_and_ends(tensors):
        tensors["output_bias"][1:6] += 3

    backend = Compute(threads=1).open(save_ours(tmp_path, SPECS["marian"], repeats_and_ends), [0])
    rng = random.Random(0)
    requests = [random_request(rng, constrained) for _ in range(400)]
    plain, native = (
        results(kind(backend.start(), 0, 1), requests, rng) for kind in (Search, NativeSearch)
    )
    assert native == plain and len(plain) == 342
    assert {found[0].ended for found in plain.values()} == {False, True}


def random_guide(rng):
    tokens = rng.choices(range(1, 12), k=rng.randint(1, 12))
    padded = [GAP] * (ORDER - 1) + [START, *tokens]
    before = [padded[at : at + ORDER][::-1] for at in range(len(tokens))]
    weights = [[rng.expovariate(0.2) for _ in range(LEVELS)] for _ in tokens]
    tables = np.array(tokens, np.int32), np.array(before, np.int32), np.array(weights, np.float32)
    return Guide(*tables, power=0.5, reuse=0.3, start=rng.choice([0, 0, 2]))


@pytest.mark.parametrize("constrained", [False, True])
def test_it_follows_a_guide_as_the_plain_search_does(tmp_path, constrained):
    backend, rng = (
        Compute(threads=1).open(save_ours(tmp_path, SPECS["marian"]), [0]),
        random.Random(1),
    )
    free = [random_request(rng, constrained) for _ in range(150)]
    guided = [
        replace(each, guide=random_guide(rng) if rng.random() < 0.8 else None) for each in free
    ]
    plain, native, unguided = (
        results(kind(backend.start(), 0, 1), requests, rng)
        for kind, requests in ((Search, guided), (NativeSearch, guided), (NativeSearch, free))
    )
    for key, found in plain.items():
        assert [each.tokens for each in native[key]] == [each.tokens for each in found]
        assert [each.score for each in native[key]] == pytest.approx([each.score for each in found])
        assert guided[key].guide or native[key] == unguided[key]
    assert sum(native[key][0].tokens != unguided[key][0].tokens for key in plain) > 40
