"""The direction of text: which characters run from right to left, by Unicode's algorithm."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TypeVar

from bidi import algorithm

T = TypeVar("T")

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# The library leaves out or refuses these classes of control character, so they count as spaces.
_CONTROLS = frozenset(["", *"B BN LRE RLE LRO RLO PDF LRI RLI FSI PDI".split()])


def mostly_right_to_left(text: str) -> bool:
    return 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))


def directions(text: str, base: bool) -> list[bool]:
    """For each character, whether it runs from right to left. `base` is the paragraph's own."""
    if not base and not RIGHT_TO_LEFT.search(text):
        return [False] * len(text)
    shown = "".join(" " if unicodedata.bidirectional(c) in _CONTROLS else c for c in text)
    storage = algorithm.get_empty_storage() | {"base_level": int(base), "base_dir": "LR"[base]}
    algorithm.get_embedding_levels(shown, storage)
    algorithm.explicit_embed_and_overrides(storage)
    algorithm.resolve_weak_types(storage)
    algorithm.resolve_neutral_types(storage, False)
    algorithm.resolve_implicit_levels(storage, False)
    result = [character["level"] % 2 == 1 for character in storage["chars"]]
    opened = []  # The library predates the rule that a bracket runs as its partner does.
    for at, character in enumerate(text):
        if character in "([":
            opened.append(at)
        elif character in ")]" and opened:
            result[at] = result[opened.pop()]
    return result


def reordered(items: Sequence[T], is_rtl: Callable[[T], bool], base: bool) -> list[T]:
    """Converts logical order to visual order (from left to right), or the other way."""
    runs = [list(run)[:: -1 if rtl else 1] for rtl, run in groupby(items, is_rtl)]
    return [item for run in runs[:: -1 if base else 1] for item in run]
