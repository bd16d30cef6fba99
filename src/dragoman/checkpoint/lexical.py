"""A lexical shortlist: for each source piece, the target pieces that may translate it.

It is kept only for exports to Firefox's format. Translating never uses it, since one sentence's
lists lack too many of the right pieces.
"""

from dataclasses import dataclass

from dragoman.arrays import Ids, np


@dataclass(frozen=True)
class LexicalShortlist:
    first: int
    """The ids below this number are candidates for every source."""
    offsets: Ids
    """[source vocabulary + 1]: piece s has the ids from offsets[s] to offsets[s + 1]."""
    ids: Ids

    def check(self, source_vocab_size: int, vocab_size: int) -> None:
        offsets, ids = self.offsets, self.ids
        if offsets.shape != (source_vocab_size + 1,) or ids.ndim != 1:
            raise ValueError("it does not fit the source's vocabulary")
        if offsets[0] < 0 or offsets[-1] > len(ids) or (np.diff(offsets) < 0).any():
            raise ValueError("its offsets are out of order")
        if (
            not 0 < self.first <= vocab_size
            or not 0 <= ids.min(initial=0) <= ids.max(initial=0) < vocab_size
        ):
            raise ValueError("it does not fit the target's vocabulary")
