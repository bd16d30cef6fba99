"""What became of a document, or of a folder of them."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePath

_MOST_KINDS = 8


@dataclass(frozen=True)
class Copy:
    file: str
    reason: str
    """Why it was not translated. Empty if it is of no format that we read."""


@dataclass
class Report:
    files: int = 0
    """How many were translated and written."""
    copied: int = 0
    """How many files were copied, since they are no documents or hold nothing to translate."""
    segments: int = 0
    warnings: list[str] = field(default_factory=list)
    """Each names its file and place."""
    failures: list[str] = field(default_factory=list)
    """One for each file of a folder that was not written."""
    review: int = 0
    """How many segments a person should read."""
    doubts: list[str] = field(default_factory=list)
    """The place and the reason of each of those that has a high risk, and no warning."""
    copies: list[Copy] = field(default_factory=list)

    def __str__(self) -> str:
        parts = [f"{_count(self.segments, 'segment')} in {_count(self.files, 'file')}"]
        parts += [f"{_count(self.copied, 'other file')} copied{self._kinds}"] * bool(self.copied)
        parts += [_count(len(self.warnings), "warning")]
        parts += [needing_a_look(self.review, self.segments, "segment")] * bool(self.review)
        parts += [f"{_count(len(self.failures), 'file')} failed"] * bool(self.failures)
        return ", ".join(parts)

    @property
    def _kinds(self) -> str:
        """Of the copied files: a lone one by its name, and others by their suffix."""
        paths = [PurePath(copy.file) for copy in self.copies]
        kinds = Counter(path.suffix.lower() or path.name for path in paths)
        names = {path.suffix.lower() or path.name: path.name for path in paths}
        listed = [names[k] if n == 1 else f"{n:,} {k}" for k, n in kinds.most_common(_MOST_KINDS)]
        listed += ["others"] * (len(kinds) > _MOST_KINDS)
        return f" ({', '.join(listed)})" * bool(listed)


def add_report(total: Report, other: Report, label: str) -> None:
    """`label` goes before each of the other's messages."""
    total.files += other.files
    total.copied += other.copied
    total.copies += other.copies
    total.segments += other.segments
    total.warnings += [label + warning for warning in other.warnings]
    total.failures += [label + failure for failure in other.failures]
    total.review += other.review
    total.doubts += [label + doubt for doubt in other.doubts]


def needing_a_look(number: int, total: int, noun: str) -> str:
    return f"{number:,} of {_count(total, noun)} need{'s' * (number == 1)} a look"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
