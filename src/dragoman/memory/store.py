"""A translation memory."""

import itertools
import re
import threading
import zlib
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from dragoman.arrays import np
from dragoman.memory.texts import Texts, encoded
from dragoman.memory.units import Match, MemoryUnit, comparable, has_sign
from dragoman.text.mnemonics import (
    Mnemonic,
    undoubled,
    unmarked,
    without_mnemonic,
    without_possible_mnemonic,
)
from dragoman.text.plural_rules import EXAMPLES

if TYPE_CHECKING:
    from dragoman.memory.index import Index

__all__ = ["Exact", "Match", "Memory", "MemoryUnit"]

_UNAMBIGUOUS = 4  # Words. A shorter source may well mean something else in another context.
_SNAKE_CASE = re.compile(r"\b[a-z]{2,}_[a-z]{2}")  # Likelier a name than a word with a mnemonic.


class Exact(NamedTuple):
    target: str
    letter: str = ""
    """The letter that the memory marks as the target's mnemonic. `target` does not mark it."""
    is_final: bool = False
    """Whether it holds even against a glossary or a form of address."""


_Kinds = dict[tuple[str, tuple[int, ...]], int]
"""Numbers each distinct context and plural form. A unit's kind is twice that number, and one more
if its source has a mnemonic."""


class _Stored(NamedTuple):
    order: int
    has_mnemonic: bool
    target: str
    """The target without its mnemonic."""
    given: MemoryUnit


class Memory:
    """If units have the same source and context, the last one counts. Threads may share a memory.

    All but `exact` and iteration give texts without their mnemonics.
    """

    def __init__(
        self, units: Iterable[MemoryUnit], *later: Iterable[MemoryUnit], is_final: bool = False
    ) -> None:
        """A unit of `later` also replaces an earlier one that differs from it by a mnemonic.

        The matches of a memory that `is_final` stay so where it is the last of `later`.
        """
        kinds: _Kinds = {}
        rows = _rows(units, kinds)
        for layer in later:
            newer = _rows(layer, kinds)
            for source, kind in newer if rows else ():
                rows.pop((source, kind), None)
                rows.pop((source, kind ^ 1), None)
            rows |= newer
        keys, values = list(rows), list(rows.values())
        del rows
        final = later[-1].final_units if later and isinstance(later[-1], Memory) else 0
        self.final_units: int = len(keys) if is_final else final
        """How many of the last units are final."""
        # In order of length, so that a search can keep to the lengths that may match, and then
        # the latest first, so that it wins a tie.
        lengths = np.array([len(key[0]) for key in reversed(keys)], np.uint32)
        self._order = (len(keys) - 1 - lengths.argsort(kind="stable")).astype(np.uint32)
        self._lengths = np.sort(lengths)
        order = self._order.tolist()
        sources = [keys[at][0] for at in order]
        self._sources = Texts(sources)
        self._targets = Texts([values[at][0] for at in order])
        self._kinds = list(kinds)
        self._kind_ids = np.array([keys[at][1] for at in order], np.uint32)
        self._as_given = Texts([values[at][1] for at in order])
        hashes = np.array([zlib.crc32(encoded(source)) for source in sources], np.uint32)
        self._by_hash = hashes.argsort(kind="stable").astype(np.uint32)
        self._hashes = hashes[self._by_hash]
        self._digest = ""
        self._index: Index | None = None
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._sources)

    def __iter__(self) -> Iterator[MemoryUnit]:
        """The units that count, in the order in which they were given."""
        return (self._stored(at).given for at in self._order.argsort().tolist())

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    @property
    def digest(self) -> str:
        """A hash of the memory's content, which is the same in every process."""
        if not self._digest:
            import hashlib

            digest = hashlib.sha256(encoded(repr(self._kinds)))
            digest.update(b"%d" % self.final_units if self.final_units else b"")
            for texts in (self._sources, self._targets, self._as_given):
                digest.update(texts.data)
                digest.update(texts.starts.data)
            digest.update(self._kind_ids.tobytes() + self._order.tobytes())
            self._digest = digest.hexdigest()
        return self._digest

    def exact(self, text: str, context: str = "", number: int | None = None) -> str | None:
        """The stored target, with a mnemonic if `text` has one. `number` picks the plural form."""
        found = self.find(text, context, number)
        return found.target if found else None

    def find(
        self, text: str, context: str = "", number: int | None = None, had_mnemonic: bool = False
    ) -> Exact | None:
        """Like `exact`, but also for a text whose mnemonic the caller has taken out for now."""
        text = comparable(text)
        plain, mnemonic = undoubled(text), None
        units = self._with_source(plain)
        if not units and has_sign(text):
            plain, mnemonic = without_possible_mnemonic(plain)
            units = self._with_source(plain) if mnemonic else []
            if _SNAKE_CASE.search(text):
                units = [unit for unit in units if unit.has_mnemonic]
        units = _in_context(_in_form(units, number), context, plain)
        if not units:
            return None
        marked = had_mnemonic or bool(mnemonic)
        unit = max(units, key=lambda each: (each.has_mnemonic == marked, each.order))
        is_final = unit.order >= len(self) - self.final_units
        return _spelt_for(text, mnemonic, unit)._replace(is_final=is_final)

    def near(self, text: str, count: int) -> list[Match]:
        """The most similar sources first, by RapidFuzz's ratio. The search is approximate."""
        found = self.index().near(comparable(text), count)
        return [Match(source, self._targets[at], ratio / 100) for source, ratio, at in found]

    def frequency(self, word: str) -> int:
        """The number of units whose source has the word, as `words.words` cuts a text."""
        return self.index().sources.frequency(word)

    def with_words(self, words: Iterable[str], count: int) -> list[MemoryUnit]:
        """Up to `count` units whose source has all the words, the shortest sources first."""
        ids = list(itertools.islice(self.index().sources.having(words), max(count, 0)))
        at = np.array(ids, np.int64)
        kinds = map(self._kinds.__getitem__, (self._kind_ids[at] // 2).tolist())
        units = zip(self._sources.take(at), self._targets.take(at), kinds, strict=True)
        return [MemoryUnit(source, target, *kind) for source, target, kind in units]

    def sample(self, count: int) -> list[MemoryUnit]:
        """At most `count` units, evenly spread over the lengths of the sources."""
        at = np.arange(0, len(self), max(1, -(-len(self) // count)))
        return list(map(MemoryUnit, self._sources.take(at), self._targets.take(at)))

    def index(self) -> "Index":
        """Built on first use; exact matches do not need it. It is pickled with the memory."""
        if not self._index:
            from dragoman.memory.index import Index

            with self._lock:
                self._index = self._index or Index(self._sources, self._lengths)
        return self._index

    def _with_source(self, source: str) -> list[_Stored]:
        code = np.uint32(zlib.crc32(encoded(source)))
        start, end = self._hashes.searchsorted(code), self._hashes.searchsorted(code, "right")
        ids = self._by_hash[start:end].tolist()
        return [self._stored(at) for at in ids if self._sources[at] == source]

    def _stored(self, at: int) -> _Stored:
        kind, has_mnemonic = divmod(int(self._kind_ids[at]), 2)
        target = self._targets[at]
        source, _, written = self._as_given[at].partition("\n")
        given = MemoryUnit(source or self._sources[at], written or target, *self._kinds[kind])
        return _Stored(int(self._order[at]), bool(has_mnemonic), target, given)


def _spelt_for(text: str, mnemonic: Mnemonic | None, unit: _Stored) -> Exact:
    """The unit's target, with a mnemonic and with ampersands as `text` has them."""
    theirs = unmarked(*unit.given[:2])[3]
    if mnemonic and not theirs and unit.given.source == text and not without_mnemonic(text)[1]:
        return Exact(unit.given.target)  # Nothing confirms that the sign is a mnemonic.
    target = unit.target.replace(" & ", " && ") if " && " in text else unit.target
    if not mnemonic:
        return Exact(target, theirs.letter if theirs else "")
    if (
        theirs
        and theirs.sign == mnemonic.sign
        and unit.target == target
        and "&&" not in unit.given.target
    ):
        return Exact(unit.given.target)
    return Exact(Mnemonic(mnemonic.sign, (theirs or mnemonic).letter).placed(target))


def _rows(units: Iterable[MemoryUnit], kinds: _Kinds) -> dict[tuple[str, int], tuple[str, str]]:
    """Maps plain source and kind to the plain target, and both texts as given if they had signs."""
    rows: dict[tuple[str, int], tuple[str, str]] = {}
    for source, target, context, numbers in units:
        source, target = comparable(source), target.strip()
        if not (source and target):
            continue
        as_given, mnemonic = "", None
        if has_sign(source + target):
            as_given = f"{source}\n{target}"
            source, target, mnemonic, _ = unmarked(source, target)
        key = source, 2 * kinds.setdefault((context, numbers), len(kinds)) + bool(mnemonic)
        rows.pop(key, None)
        rows[key] = target, as_given
    return rows


def _in_form(units: list[_Stored], number: int | None) -> list[_Stored]:
    """The units that suit the number. None means any large number, or a text that is no plural."""
    formless = [unit for unit in units if not unit.given.numbers]
    wanted = EXAMPLES[0] if number is None else number
    taking = [unit for unit in units if wanted in unit.given.numbers]
    if number is None:
        return formless + taking or [unit for unit in units if 1 in unit.given.numbers]
    # A unit that names no form shows at best the singular or the usual plural.
    return taking or (formless if number in (1, EXAMPLES[0]) else [])


def _in_context(units: list[_Stored], context: str, source: str) -> list[_Stored]:
    for wanted in (context, ""):
        if found := [unit for unit in units if unit.given.context == wanted]:
            return found
    is_safe = not context or len(source.split()) >= _UNAMBIGUOUS
    return units if is_safe and len({unit.target for unit in units}) == 1 else []
