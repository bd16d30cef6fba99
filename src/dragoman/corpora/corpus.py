"""Finds a corpus by the name that the user gives, and reads its pairs."""

import itertools
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from dragoman.corpora.cleaning import Counts
from dragoman.documents.core.document import Reading
from dragoman.documents.pairs import SUFFIXES, is_table, read_units, runs_backwards, suffix_of
from dragoman.documents.tables.pairs import Malformed, names_languages, refuse
from dragoman.errors import InputError
from dragoman.files import digest
from dragoman.text import languages
from dragoman.text.direction import Direction, OtherLanguagesError, TextPair
from dragoman.text.lines import aligned_lines

_MOST_MALFORMED = 0.02  # A share of a file's rows.
log = logging.getLogger("dragoman")


@dataclass(frozen=True)
class Corpus:
    files: tuple[Path, ...]
    """One bilingual file, or a source and a target file that match line by line."""
    direction: Direction
    encoding: str = "utf-8"
    weight: float = 1.0
    """How often each of its pairs is trained on, in proportion to those of other corpora."""

    def __post_init__(self) -> None:
        for file in self.files:
            if not file.is_file():
                raise InputError(f"{file} is not a file; check the path")

    @classmethod
    def find(cls, name: Path, direction: Direction, encoding: str = "utf-8") -> "Corpus":
        """`name` is a bilingual file, or the stem of STEM.en and STEM.de, with or without .gz."""
        if corpus := cls.named(name, direction, encoding):
            return corpus
        source, target = (f"{name}.{code}" for code in direction)
        raise InputError(
            f"cannot find both {source} and {target}; name their stem, or a file that ends in "
            f"{', '.join(SUFFIXES)}, or use --train-pair or --dev-pair"
        )

    @classmethod
    def named(cls, name: Path, direction: Direction, encoding: str) -> "Corpus | None":
        if suffix_of(name) in SUFFIXES:
            return cls((name,), direction, encoding)
        sides = [_with_language(name, code) for code in direction]
        return cls(tuple(filter(None, sides)), direction, encoding) if all(sides) else None

    def check_names_languages(self) -> None:
        """Of several directions, a file must say that it has this one. It could be any of them."""
        if len(self.files) == 2:
            return
        file, direction = self.files[0], self.direction
        if is_table(file):
            is_named = names_languages(file, direction, self.encoding)
        else:
            units = itertools.islice(read_units(file, Reading(*direction, self.encoding)), 1000)
            unit = next((unit for unit in units if unit.target), None)
            is_named = bool(unit and any(unit.languages))
            if unit:
                runs_backwards(file, unit, direction)  # It refuses a third language.
        if not is_named:
            raise OtherLanguagesError(f"{file} does not name {direction}")

    def __str__(self) -> str:
        return " + ".join(map(str, self.files))

    def raw_pairs(self, malformed: Malformed = refuse) -> Iterator[TextPair]:
        """A draft counts as empty. A plural gives its singular, and the form that 2 takes."""
        if len(self.files) == 2:
            lines = aligned_lines(self.files[0], self.files[1], self.encoding)
            yield from itertools.starmap(TextPair, lines)
            return
        for unit in read_units(self.files[0], Reading(*self.direction, self.encoding), malformed):
            source, target, form = unit.source, "" if unit.is_draft else unit.target, unit.form
            if form and 1 not in form.numbers:
                if 2 not in form.numbers:
                    continue
                source = form.plural
            is_reversed = runs_backwards(self.files[0], unit, self.direction)
            yield TextPair(target, source) if is_reversed else TextPair(source, target)

    def pairs(self, malformed: Malformed = refuse) -> Iterator[TextPair]:
        """The pairs, with each run of white space as one space, and none at the ends."""
        raw = self.raw_pairs(malformed)
        return (TextPair(" ".join(s.split()), " ".join(t.split())) for s, t in raw)

    def test_pairs(self) -> list[TextPair]:
        if not (pairs := [pair for pair in self.pairs() if all(pair)]):
            raise InputError(f"{self} has no pairs; give a test set with sentences on both sides")
        return pairs

    def training_pairs(self, counts: Counts) -> Iterator[TextPair]:
        """Skips and counts malformed rows. Many of them show that the file was misread."""
        first: list[InputError] = []
        sound, before = 0, counts.malformed

        def skip(error: InputError) -> None:
            counts.malformed += 1
            first[:] = first or [error]

        for pair in self.pairs(skip):
            sound += 1
            yield pair
        skipped = counts.malformed - before
        if skipped > _MOST_MALFORMED * (sound + skipped):
            others = f" {skipped - 1:,} more rows are malformed too" if skipped > 1 else ""
            raise InputError(f"{first[0]}.{others}" if others else str(first[0]))
        if first:
            log.warning("skipped %s malformed in %s; the first: %s", f"{skipped:,}", self, first[0])

    def digest(self) -> str:
        """A hash of the content, so that a corpus may move between a run and its resumption."""
        return digest(*self.files)


def _with_language(stem: Path, code: str) -> Path | None:
    """The file STEM.code, however its code is spelt."""
    siblings = sorted(stem.parent.iterdir()) if stem.parent.is_dir() else []
    for path in siblings:
        if path.name.startswith(f"{stem.name}."):
            ending = path.name[len(stem.name) + 1 :].lower().removesuffix(".gz")
            if languages.named(ending) == code:
                return path
    return None
