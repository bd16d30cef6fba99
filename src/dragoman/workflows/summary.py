"""What became of a document, or of a folder of them."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePath

from dragoman.runtime.usage import Usage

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
    """Each warning names its file and place."""
    failures: list[str] = field(default_factory=list)
    """One for each file of a folder that was not written."""
    review: int = 0
    """How many segments a person should read."""
    doubts: list[str] = field(default_factory=list)
    """The place and the reason for each segment that has a high risk but no warning."""
    copies: list[Copy] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)

    def __str__(self) -> str:
        parts = [f"{counted(self.segments, 'segment')} in {counted(self.files, 'file')}"]
        if self.copied:
            parts.append(f"{counted(self.copied, 'other file')} copied{self._kinds}")
        parts.append(counted(len(self.warnings), "warning"))
        if self.review:
            parts.append(needing_a_look(self.review, self.segments, "segment"))
        if self.failures:
            parts.append(f"{counted(len(self.failures), 'file')} failed")
        if self.usage:
            parts.append(str(self.usage))
        return ", ".join(parts)

    @property
    def _kinds(self) -> str:
        """Lists the copied files by their suffix, or by name where only one has that suffix."""
        paths = [PurePath(copy.file) for copy in self.copies]
        kinds = Counter(path.suffix.lower() or path.name for path in paths)
        names = {path.suffix.lower() or path.name: path.name for path in paths}
        listed = [names[k] if n == 1 else f"{n:,} {k}" for k, n in kinds.most_common(_MOST_KINDS)]
        if len(kinds) > _MOST_KINDS:
            listed.append("others")
        return f" ({', '.join(listed)})" if listed else ""


def add_report(total: Report, other: Report, label: str) -> None:
    """Adds `other` to `total`, with `label` before each of its messages."""
    total.files += other.files
    total.copied += other.copied
    total.copies += other.copies
    total.segments += other.segments
    total.warnings += [label + warning for warning in other.warnings]
    total.failures += [label + failure for failure in other.failures]
    total.review += other.review
    total.doubts += [label + doubt for doubt in other.doubts]


def needing_a_look(number: int, total: int, noun: str) -> str:
    return f"{number:,} of {counted(total, noun)} {'needs' if number == 1 else 'need'} a look"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
