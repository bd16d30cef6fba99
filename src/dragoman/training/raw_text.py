"""Text in one language, for a model to label."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from dragoman.documents.pairs import SUFFIXES, suffix_of
from dragoman.errors import InputError
from dragoman.models.routing.detection import other_language
from dragoman.research.parsing.treebank import read_trees
from dragoman.text.lines import read_lines

_TREEBANKS = (".trees", ".mrg")
_SAMPLED_LINES, _SAMPLED_CHARACTERS = 20_000, 1000


@dataclass(frozen=True)
class RawText:
    """A sentence or a paragraph on each line. Of a treebank, only the words are read."""

    file: Path
    encoding: str = "utf-8"

    def __post_init__(self) -> None:
        if not self.file.is_file():
            raise InputError(f"{self.file} is not a file; check the path")
        if suffix_of(self.file) in SUFFIXES:
            raise InputError(
                f"{self.file} is named like a bilingual file; give plain text in one language, "
                "with a sentence or a paragraph on each line"
            )

    @property
    def is_tokenised(self) -> bool:
        return suffix_of(self.file) in _TREEBANKS

    def lines(self) -> Iterator[str]:
        """Yields the lines that are not blank, with each run of white space as one space."""
        if self.is_tokenised:
            lines = (tree.words for tree in read_trees(self.file, self.encoding))
        else:
            # No other file has to keep in step with it, so a lone CR may end a line too.
            read = read_lines(self.file, self.encoding)
            lines = (tuple(part.split()) for line in read for part in line.split("\r"))
        return (" ".join(words) for words in lines if words)

    def check_language(self, code: str) -> None:
        """Refuses a text that is empty, or that is surely in another language for the most part."""
        sampled = itertools.islice(self.lines(), _SAMPLED_LINES)
        lines = [line[:_SAMPLED_CHARACTERS] for line in sampled]
        if not lines:
            raise InputError(f"{self.file} is empty; give text with a sentence on each line")
        if other := other_language(lines, code):
            raise InputError(
                f"{self.file} seems to be in {other}, not {code}; "
                f"give text in {code}, or check --from and --to"
            )
