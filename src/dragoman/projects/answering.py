"""Reads a project's rows, and saves what people answer: for `approve`, `review` and `merge`."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from dragoman.errors import InputError
from dragoman.projects.config import Project
from dragoman.projects.paths import Target
from dragoman.projects.records import Section
from dragoman.projects.rows import Answer, Row
from dragoman.projects.update import Inputs, Result, Update
from dragoman.projects.workspace import Workspace, naming, write_lock


class Conflict(InputError):
    """What a person has answered is no longer what the files hold."""


def planned(workspace: Workspace, targets: Sequence[Target] | None = None) -> Iterator[Update]:
    """One for each translated file that can be read. The workspace has the others' failures."""
    for target in workspace.all_targets() if targets is None else targets:
        update = None
        with workspace.reported(target):
            update = workspace.plan(target)
        if update:
            yield update


def commit(workspace: Workspace, update: Update, result: Result) -> bool:
    """Tells whether it is written. If not, the workspace has the failure."""
    update.check_nothing_lost(result)
    is_written = bool(workspace.write([(update, result)]))
    workspace.state.save()
    return is_written


def chosen_targets(workspace: Workspace, files: Sequence[Path]) -> list[Target]:
    """Each of `files` is a translation, a source, or a folder of either. With none, it is all."""
    chosen: dict[int, Target] = {}
    for file in files:
        real = file.resolve()
        found = {
            at: target
            for at, target in enumerate(workspace.all_targets())
            if any(path.resolve().is_relative_to(real) for path in (target.path, target.source))
        }
        if not found:
            raise InputError(f"{file} is none of this project's files; check the path and --to")
        chosen |= found
    return [chosen[at] for at in sorted(chosen)] if files else list(workspace.all_targets())


def matches(row: Row, patterns: Sequence[str]) -> bool:
    """A paragraph has no key, and is known by its source's text."""
    names = [row.key, *(each.key for each in row.sources)]
    if not row.key:
        names += [each.source.text for each in row.sources]
    return any(
        name == each or fnmatchcase(name, each) for name in names if name for each in patterns
    )


class Saved(NamedTuple):
    """One answer that was written, with what is needed to take it back."""

    before: Inputs
    """The file and its records. The whole update would take far more memory."""
    data: bytes | None
    section: Section
    row: Row | None
    """As it is now, if the update could tell. It keeps the whole parsed file in memory."""


def save(project: Project, target: Target, seen: Row, answer: Answer, waits: bool = True) -> Saved:
    """Writes the answer to a row, if its source and its translation are still as they were seen.

    The file is read anew, so whatever else has changed in it stays.
    """
    with write_lock(project, waits), naming(target):
        workspace = Workspace(project)
        update = workspace.plan(target)
        row = update.row(seen.id)
        if not row or (row.source_digest, row.digest) != (seen.source_digest, seen.digest):
            raise Conflict(f"{target.path}: this text or its source has changed on disk meanwhile")
        _check(row, answer)
        result = update.answered({row.id: answer})
        saved = result.row(row.id) if result.row else None
        if fault := saved and saved.fault(target.language):
            raise unloadable(fault)
        if not commit(workspace, update, result):
            raise InputError(workspace.failures[0])
        data = update.inputs.existing if result.data is None else result.data
        section = workspace.state.sections[workspace.name(target)]
        return Saved(update.inputs, data, section, saved)


def unloadable(fault: str) -> InputError:
    return InputError(f"not saved, since {fault}")


def _check(row: Row, answer: Answer) -> None:
    if answer.texts is None:
        if row.state == "missing":
            raise InputError("there is no translation to approve; write one")
    elif not row.is_editable:
        raise InputError("this text cannot be edited here; edit the file, or use `extract`")
    elif len(answer.texts) != len(row.fields) or not all(text.strip() for text in answer.texts):
        raise InputError("a translation is empty; write one for each form")


def undo(project: Project, saved: Saved, waits: bool = True) -> None:
    """Puts the file and its records back, if nothing else has changed them since."""
    old = saved.before
    with write_lock(project, waits), naming(old.target):
        workspace = Workspace(project)
        update, name = workspace.plan(old.target), workspace.name(old.target)
        if update.inputs.existing != saved.data or update.inputs.section != saved.section:
            raise Conflict(f"{old.target.path} has changed since, so this cannot be undone")
        data = None if old.existing == saved.data else old.existing
        result = Result(data, old.section.records, list(old.section.earlier))
        if not commit(workspace, update, result):
            raise InputError(workspace.failures[0])
        if old.existing is None:
            old.target.path.unlink()
        workspace.state.sections[name] = old.section
        if not (old.section.records or old.section.earlier):
            del workspace.state.sections[name]
        workspace.state.save()


class Approvals(NamedTuple):
    answers: Mapping[str, Answer]
    waiting: int
    """How many rows need a sync before anybody can read them."""
    refusals: list[str]
    """Each names a translation that would not load."""


def approvals(update: Update, patterns: Sequence[str]) -> Approvals:
    """For the rows that match."""
    rows = [row for row in update.rows() if not patterns or matches(row, patterns)]
    answers, refusals = {}, []
    for row in (row for row in rows if row.digest and not row.is_due):
        if fault := row.fault(update.inputs.target.language):
            refusals.append(f"{row.key[:80]!r} is not approved, since {fault}")
        else:
            answers[row.id] = Answer(dismisses=True)
    return Approvals(answers, sum(row.is_due for row in rows), refusals)
