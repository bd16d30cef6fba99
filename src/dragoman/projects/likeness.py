"""Finds the file that another one used to be, by what both have in common."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Set
from itertools import islice
from pathlib import Path

_MOST_SHARING = 20
"""A text that more of the files have, such as "See also", does not tell which one was renamed."""


class Likeness:
    def __init__(self, texts: Mapping[str, Set[str]]) -> None:
        """`texts` has the texts or digests of each old file, by its name."""
        self._texts = texts
        self._having: dict[str, dict[str, None]] = defaultdict(dict)
        for name, own in texts.items():
            for text in own:
                self._having[text][name] = None

    def alike(self, texts: Set[str], path: Path) -> list[str]:
        """Gives the old files that share at least half of their texts and of these, best first."""
        candidates = Counter[str]()
        for text in sorted(texts, key=lambda text: (len(self._having[text]), text)):
            if len(self._having[text]) <= _MOST_SHARING or not candidates:
                candidates.update(islice(self._having[text], _MOST_SHARING))

        def rank(name: str) -> tuple[int, int]:
            ends = zip(reversed(Path(name).parts), reversed(path.parts), strict=False)
            return -len(texts & self._texts[name]), -sum(old == new for old, new in ends)

        found = (name for name in candidates if name.endswith(path.suffix))
        return sorted((name for name in found if is_alike(texts, self._texts[name])), key=rank)

    def remove(self, name: str) -> None:
        for text in self._texts[name]:
            self._having[text].pop(name, None)


def is_alike(ours: Set[str], theirs: Set[str]) -> bool:
    return 2 * len(ours & theirs) >= max(len(ours), len(theirs))
