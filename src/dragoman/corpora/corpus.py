"""Finds a corpus by the name that the user gives, and reads its pairs."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from dragoman.corpora import memories, tables
from dragoman.errors import InputError
from dragoman.files import digest
from dragoman.text import languages
from dragoman.text.direction import Direction, TextPair
from dragoman.text.lines import aligned_lines

_READERS: dict[str, Callable[[Path, Direction, str], Iterator[TextPair]]] = {
    ".tsv": tables.read_table,
    ".csv": tables.read_table,
    ".jsonl": tables.read_json_lines,
    ".ndjson": tables.read_json_lines,
    ".tmx": memories.read_tmx,
    ".xlf": memories.read_xliff,
    ".xliff": memories.read_xliff,
    ".po": memories.read_po,
}
BILINGUAL = tuple(_READERS)


def suffix_of(path: Path) -> str:
    """In small letters, and without a .gz after it."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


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
        if suffix_of(name) in _READERS:
            return cls((name,), direction, encoding)
        sides = [_with_language(name, code) for code in direction]
        if not all(sides):
            source, target = (f"{name}.{code}" for code in direction)
            raise InputError(
                f"cannot find both {source} and {target}; name their stem, or a file that ends in "
                f"{', '.join(_READERS)}, or use --train-pair or --dev-pair"
            )
        return cls(tuple(filter(None, sides)), direction, encoding)

    def __str__(self) -> str:
        return " + ".join(map(str, self.files))

    def raw_pairs(self) -> Iterator[TextPair]:
        if len(self.files) == 2:
            lines = aligned_lines(self.files[0], self.files[1], self.encoding)
            return itertools.starmap(TextPair, lines)
        return _READERS[suffix_of(self.files[0])](self.files[0], self.direction, self.encoding)

    def pairs(self) -> Iterator[TextPair]:
        """With each run of white space as one space, and none at the ends."""
        return (TextPair(" ".join(s.split()), " ".join(t.split())) for s, t in self.raw_pairs())

    def digest(self) -> str:
        """Of the content, so that a corpus may move between a run and its resumption."""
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
