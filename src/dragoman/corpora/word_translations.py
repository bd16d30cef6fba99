"""Learns a lexical shortlist from parallel text, with IBM Model 1 (Brown et al. 1993)."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from dragoman.boundary import TokenPair
from dragoman.checkpoint.lexical import LexicalShortlist

FIRST = BEST = 50
"""The FIRST lowest ids are always listed, and each source piece adds BEST more, as in Firefox."""
_COMMONEST = 1500  # With 300, a weak student wrote half of its sentences differently.
_ITERATIONS = 4
_MOST_LINKS = 20_000_000  # Memory holds about 50 bytes for each.

Integers = NDArray[np.int64]


def learn_shortlist(
    pairs: Iterable[TokenPair],
    source_vocab_size: int,
    vocab_size: int,
    earlier: LexicalShortlist | None = None,
) -> LexicalShortlist:
    """Learns from as many of the first pairs as fit into memory. It keeps all that `earlier` lists,
    which may be for a vocabulary that has grown since."""
    links, widths, counts = [], [], np.zeros(vocab_size, np.int64)
    total = end_id = 0
    for source, target in pairs:
        # A link joins a target token to a source token, as source * vocab_size + target.
        links.append(np.add.outer(target, np.multiply(source, vocab_size, dtype=np.int64)).ravel())
        widths += [len(source)] * len(target)
        counts[list(target)] += 1
        end_id = source[-1]
        if (total := total + len(links[-1])) >= _MOST_LINKS:
            break
    distinct, expected = expected_counts(np.concatenate(links), np.array(widths), vocab_size)

    order = np.lexsort((-expected, distinct // vocab_size))
    pieces = distinct[order] // vocab_size
    chosen = [distinct[order][np.arange(len(order)) - np.searchsorted(pieces, pieces) < BEST]]
    # BPE does not number its pieces by frequency, so the first ids are not the common ones. Every
    # source has the end token, so what is listed for that always counts too.
    commonest = np.argsort(-counts, kind="stable")[:_COMMONEST]
    chosen.append(end_id * vocab_size + commonest[counts[commonest] > 0])
    if earlier:
        offsets = earlier.offsets
        owners = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        chosen.append(owners * vocab_size + earlier.ids[offsets[0] : offsets[-1]])

    pieces, ids = np.divmod(np.unique(np.concatenate(chosen)), vocab_size)
    starts = np.searchsorted(pieces, np.arange(source_vocab_size + 1))
    first = earlier.first if earlier else min(FIRST, vocab_size)
    return LexicalShortlist(first, starts.astype(np.int32), ids.astype(np.int32))


def expected_counts(
    links: Integers,  # [links]: those of one target token lie together
    widths: Integers,  # [target tokens]: how many each has
    vocab_size: int,
) -> tuple[Integers, NDArray[np.float64]]:
    """The distinct links in order, and how often each is a translation, by expectation and
    maximisation. The source's end token serves as the model's empty word."""
    distinct, which = np.unique(links, return_inverse=True)
    pieces, starts = distinct // vocab_size, widths.cumsum() - widths
    probabilities = expected = np.ones(len(distinct))
    for _ in range(_ITERATIONS):
        shares = probabilities[which]
        shares /= np.repeat(np.add.reduceat(shares, starts), widths)
        expected = np.bincount(which, shares).astype(np.float64)
        probabilities = expected / np.bincount(pieces, expected)[pieces]
    return distinct, expected
