"""The batch of a decoder-only model, on a backend whose next token is a digest of its text."""

import zlib

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dragoman.boundary import Predictions
from dragoman.search.decoder_only.batch import Completion, DecoderBatch
from dragoman.search.decoder_only.proposals import likeliest, repeating
from dragoman.search.decoder_only.tree import PASS_ROWS, TokenTree

END = 0


def following(text):
    return zlib.crc32(bytes(text)) % 13


class Digests:
    def __init__(self, following=following):
        self.texts, self.passes, self.following = {-1: ()}, [], following

    def forward(self, ids, entries, parents, predicted, k, wanted):
        assert 0 < len(ids) <= PASS_ROWS and list(predicted) == sorted(set(predicted))
        self.passes.append(len(ids))
        for id, entry, parent in zip(ids, entries, parents, strict=True):
            self.texts[entry] = (*self.texts[parent], id)
        best = np.array([self.following(self.texts[entries[row]]) for row in predicted], np.int32)
        return Predictions(best[:, None], np.full((len(best), 1), -1, np.float32), None)


def plainly(prompt, most):
    text = list(prompt)
    while len(text) < len(prompt) + most and (token := following(text)) != END:
        text.append(token)
    return text[len(prompt) :]


def half_right(tokens, prompt_length):
    right = tuple(plainly(tokens, 3))
    return {right: 0.5, (*right[:1], 99): 0.6, (98,): 0.4}


def finish(batch):
    ended = []
    while len(batch):
        ended += batch.step()
    return ended


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(1, 160), st.integers(1, 40)), max_size=12),
    st.integers(1, 8),
    st.integers(200, 600),
    st.integers(1, 20),
    st.randoms(use_true_random=False),
)
def test_the_output_is_the_plain_one_whatever_the_batch_cache_and_proposals(
    requests, size, capacity, spare, rng
):
    tree = TokenTree(Digests(), capacity)
    batch, completions = DecoderBatch(tree, {END}, size, capacity, spare), []
    for kind, length, most in requests:
        prompt = [1 + (at * kind) % 7 for at in range(length)]
        proposers = rng.sample([half_right, repeating()], rng.randint(0, 2))
        completions.append(each := Completion(prompt, most, 99, proposers=proposers))
        each.priority = rng.randint(0, 1)
        batch.add(each)
        for _ in range(rng.randint(0, 2)):
            if len(batch):
                batch.step()
        if rng.random() < 0.2 and not (other := rng.choice(completions)).ending:
            batch.drop(other)
            completions.remove(other)
    finish(batch)
    for each in completions:
        assert each.output == plainly(each.tokens[: each.prompt_length], each.max_tokens)
        assert each.log_prob == -len(each.output) - (each.ending == "complete")
    for _ in range(4):  # These push the earlier texts out, so that any leak would show.
        batch.add(Completion([50], 1))
        finish(batch)
    assert tree.used <= 4


def test_texts_that_outgrow_the_cache_together_take_turns():
    backend = Digests(lambda text: 1 + following(text))
    batch = DecoderBatch(TokenTree(backend, 100), {END}, 8, 100, 1)
    for first in range(1, 5):
        batch.add(Completion([first] * 5, 80, expected=99))
    assert [len(each.output) for each in finish(batch)] == [80] * 4
    assert sum(backend.passes) > 4 * 84


def test_a_prefix_is_computed_once():
    batch = DecoderBatch(TokenTree(backend := Digests(), 1000), {END}, 8, 1000, 1)
    for last in range(20, 40):
        batch.add(Completion([1] * 200 + [last], 1))
    assert len(finish(batch)) == 20 and sum(backend.passes) == 200 + 20


def test_right_proposals_save_passes():
    prompt = next(p for p in ([n] for n in range(1, 200)) if len(plainly(p, 12)) == 12)
    batch = DecoderBatch(TokenTree(backend := Digests(), 100), {END}, 1, 100, 8)
    batch.add(Completion([*prompt], 12, proposers=[half_right]))
    assert finish(batch)[0].output == plainly(prompt, 12) and len(backend.passes) == 3


def test_a_loop_is_stopped_unless_the_source_is_as_long():
    def ending(expected):
        batch = DecoderBatch(TokenTree(Digests(lambda t: 1 + len(t) % 5), 400), {END}, 1, 400, 8)
        batch.add(Completion([1], 200, expected, proposers=[repeating()]))
        [done] = finish(batch)
        return done.ending, len(done.output)

    assert (ending(10), ending(200)) == (("looped", 49), ("cut off", 200))


def test_what_follows_a_match_is_proposed():
    prompt = [1, 2, 3, 4, 5, 6, 7, 8, 9]
    assert likeliest([repeating()], [*prompt, 2, 3], len(prompt), 2) == [(4,), (4, 5)]
    assert likeliest([repeating([20, 21])], prompt, len(prompt), 3) == [(20,), (20, 21)]
