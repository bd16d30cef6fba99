"""How far a project's translations are: what `status` and `approve` give."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from dragoman.errors import InputError
from dragoman.projects.answering import approvals, chosen_targets, planned
from dragoman.projects.config import Project
from dragoman.projects.findings import findings
from dragoman.projects.rows import Row
from dragoman.projects.terms import glossary_for
from dragoman.projects.update import Update, plain
from dragoman.projects.workspace import Workspace, write_lock
from dragoman.text.glossary import Glossary
from dragoman.workflows.review.checked import Checked, readable


@dataclass
class FileStatus:
    """The numbers count entries, or paragraphs."""

    file: str
    language: str
    approved: int = 0
    draft: int = 0
    stale: int = 0
    missing: int = 0
    findings: int = 0
    """How many have a finding that nobody has dismissed, whatever their state."""


@dataclass
class Status:
    files: list[FileStatus] = field(default_factory=list)
    segments: list[Checked] = field(default_factory=list)
    """All that is not approved, or has a finding."""
    warnings: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    """One for each file that could not be read."""

    @property
    def is_approved(self) -> bool:
        needs_a_person = any(file.draft or file.stale or file.missing for file in self.files)
        return not (needs_a_person or self.failures)

    def record(self) -> dict[str, object]:
        """For JSON."""
        return {
            "approved": self.is_approved,
            "files": [asdict(file) for file in self.files],
            "segments": [each.record() for each in self.segments],
            "warnings": self.warnings,
            "failures": self.failures,
        }


def status(project: Project) -> Status:
    workspace = Workspace(project)
    found = Status(warnings=workspace.warnings, failures=workspace.failures)
    for language, targets in workspace.targets.items():
        glossary = glossary_for(project, language)
        for update in planned(workspace, targets):
            counts = FileStatus(str(update.inputs.target.path), language)
            with workspace.reported(update.inputs.target):
                found.segments += _counted(update, workspace.source, glossary, counts)
                if counts != FileStatus(counts.file, language):
                    found.files.append(counts)
    return found


def _counted(
    update: Update, source: str, glossary: Glossary | None, counts: FileStatus
) -> list[Checked]:
    """Adds the file's rows to the counts, and gives those that need a person."""
    target, listed = update.inputs.target.language, []
    for row in update.rows():
        setattr(counts, row.state, getattr(counts, row.state) + 1)
        found = findings(row, source, target, glossary)
        if found:
            counts.findings += 1
        if found or row.state != "approved":
            segment = _listed(row, found)
            listed.append(
                replace(segment, file=counts.file, source_language=source, target_language=target)
            )
    return listed


def _listed(row: Row, found: Sequence[str]) -> Checked:
    # A draft's reason already quotes what the rules found when it was made.
    warnings = (*filter(None, [row.reason]), *(each for each in found if each not in row.reason))
    sides = row.sources, row.translated or row.no_prose
    source, text = (readable("\n".join(plain(side))) for side in sides)
    listed = Checked(source, text, warnings, review=True, reason="; ".join(warnings))
    return replace(listed, place=row.place, key=row.key, state=row.state)


@dataclass
class Approved:
    approved: int = 0
    """How many entries or paragraphs were drafts, or stale."""
    files: list[str] = field(default_factory=list)
    """Those in which anything was chosen."""
    warnings: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def approve(project: Project, files: Sequence[Path], patterns: Sequence[str]) -> Approved:
    with write_lock(project):
        workspace = Workspace(project)
        done, is_found = Approved(warnings=workspace.warnings, failures=workspace.failures), False
        for update in planned(workspace, chosen_targets(workspace, files)):
            target = update.inputs.target
            with workspace.reported(target):
                answers, waiting, refusals = approvals(update, patterns)
                done.failures += [f"{target.path}: {refusal}" for refusal in refusals]
                is_found = is_found or bool(answers or waiting)
                if waiting:
                    done.warnings.append(
                        f"{target.path}: {waiting:,} not approved, since they are missing or their "
                        "source has changed; run `dragoman sync`, and read them"
                    )
                count = sum(row.id in answers and row.state != "approved" for row in update.rows())
                if answers and workspace.write([(update, update.answered(answers))]):
                    done.approved += count
                    done.files.append(str(target.path))
        workspace.state.save()
        if patterns and not (is_found or done.failures):
            raise InputError(f"no key matches {patterns[0]!r}; check --keys, where * is any text")
        return done
