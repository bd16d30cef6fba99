"""Finds a corpus by the name that the user gives, and reads its pairs."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from dragoman.documents.core.document import Reading
from dragoman.documents.pairs import SUFFIXES, read_units, runs_backwards, suffix_of
from dragoman.errors import InputError
from dragoman.files import digest
from dragoman.text import languages
from dragoman.text.direction import Direction, TextPair
from dragoman.text.lines import aligned_lines


@dataclass(frozen=True)
class Corpus:
    files: tuple[Path, ...]
    """One bilingual file, or a source and a target file that match line by line."""
    direction: Direction
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        for file in self.files:
            if not file.is_file():
                raise InputError(f"{file} is not a file; check the path")

    @classmethod
    def find(cls, name: Path, direction: Direction, encoding: str = "utf-8") -> "Corpus":
        """`name` is a bilingual file, or the stem of STEM.en and STEM.de, with or without .gz."""
        if suffix_of(name) in SUFFIXES:
            return cls((name,), direction, encoding)
        sides = [_with_language(name, code) for code in direction]
        if not all(sides):
            source, target = (f"{name}.{code}" for code in direction)
            raise InputError(
                f"cannot find both {source} and {target}; name their stem, or a file that ends in "
                f"{', '.join(SUFFIXES)}, or use --train-pair or --dev-pair"
            )
        return cls(tuple(filter(None, sides)), direction, encoding)

    def __str__(self) -> str:
        return " + ".join(map(str, self.files))

    def raw_pairs(self) -> Iterator[TextPair]:
        """A draft counts as empty. A plural gives its singular, and the form that 2 takes."""
        if len(self.files) == 2:
            lines = aligned_lines(self.files[0], self.files[1], self.encoding)
            yield from itertools.starmap(TextPair, lines)
            return
        for unit in read_units(self.files[0], Reading(*self.direction, self.encoding)):
            source, target, form = unit.source, "" if unit.is_draft else unit.target, unit.form
            if form and 1 not in form.numbers:
                if 2 not in form.numbers:
                    continue
                source = form.plural
            is_reversed = runs_backwards(self.files[0], unit, self.direction)
            yield TextPair(target, source) if is_reversed else TextPair(source, target)

    def pairs(self) -> Iterator[TextPair]:
        """The pairs, with each run of white space as one space, and none at the ends."""
        return (TextPair(" ".join(s.split()), " ".join(t.split())) for s, t in self.raw_pairs())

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
