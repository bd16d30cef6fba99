"""What a sync did, or with `check` what it would do."""

from dataclasses import asdict, dataclass, field

from dragoman.runtime.usage import Usage
from dragoman.workflows.review.checked import Checked


@dataclass(frozen=True)
class SyncedFile:
    """The numbers count entries, or paragraphs."""

    file: str
    language: str
    due: bool
    """Whether it was out of date."""
    new: int = 0
    changed: int = 0
    moved: int = 0
    removed: int = 0
    kept: int = 0

    def __str__(self) -> str:
        counts = {name: getattr(self, name) for name in ("new", "changed", "moved", "removed")}
        parts = [f"{count:,} {name}" for name, count in counts.items() if count]
        usual = "values that are no text, or marks for review" if self.due else "up to date"
        return f"{self.file} ({self.language}): {', '.join(parts) or usual}"


@dataclass
class Synced:
    files: list[SyncedFile] = field(default_factory=list)
    translated: int = 0
    """How many segments went to a model. With `check`: how many would."""
    review: list[Checked] = field(default_factory=list)
    """All that a person should read, also from earlier runs."""
    written: list[Checked] = field(default_factory=list)
    """What else this run wrote."""
    warnings: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    """One for each file that was left untouched, though it may be out of date."""
    usage: Usage = field(default_factory=Usage)

    @property
    def due(self) -> bool:
        return any(file.due for file in self.files)

    def record(self) -> dict[str, object]:
        """For JSON."""
        return {
            "due": self.due,
            "files": [asdict(file) for file in self.files],
            "translated": self.translated,
            "review": [each.record() for each in self.review],
            "warnings": self.warnings,
            "failures": self.failures,
            "usage": asdict(self.usage),
        }
