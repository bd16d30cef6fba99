"""Holds a project's rows in memory, and reads a file again only when it may have changed."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from dragoman.errors import InputError
from dragoman.files import text_digest
from dragoman.projects.config import Project
from dragoman.projects.paths import Target
from dragoman.projects.records import Section
from dragoman.projects.terms import check_sharing
from dragoman.projects.workspace import Workspace, contents, naming, rare_collections
from dragoman.server.review.cards import Card
from dragoman.server.review.references import References

_Stamps = tuple[tuple[int, ...], ...]


class Version(NamedTuple):
    """All that a file's rows are made from."""

    content: str
    """The digest of the source and the translation."""
    section: Section

    @classmethod
    def of(cls, source: bytes | None, translation: bytes | None, section: Section) -> "Version":
        return cls(text_digest(source or b"", translation or b""), section)


class Written(NamedTuple):
    """A change that the page has made itself."""

    file: str
    row: str
    before: Version
    after: Version
    card: Card | None
    """The row as it is now. If it is given, the file is not read again."""


@dataclass(frozen=True)
class Sheet:
    """One translated file, as it was when it was read."""

    id: str
    """The page names a file by this, and never by a path."""
    target: Target
    stamps: _Stamps
    version: Version
    cards: dict[str, Card] = field(default_factory=dict)
    """By their rows' ids, in the source's order."""
    failure: str = ""

    @property
    def counts(self) -> Counter[str]:
        return Counter(card.row.state for card in self.cards.values())


class Shelf:
    """Only one thread at a time may refresh it. Any thread may read `sheets` meanwhile, since that
    is replaced and never changed."""

    def __init__(self, project: Project) -> None:
        self._workspace = workspace = Workspace(project)
        self.project, self.source = project, workspace.source
        check_sharing(project, self.source)
        self.references = {
            targets[0].language: References(project, self.source, language)
            for language, targets in workspace.targets.items()
            if targets
        }
        """By each normalised target language."""
        self.sheets: dict[str, Sheet] = {}
        self.changes = 0
        """How often anything has changed."""
        self.outside_changes = 0
        """How often a file has changed, other than by the page's own doing."""
        self._failure = ""
        self._stamps: _Stamps = ()
        self.refresh()

    @property
    def problems(self) -> list[str]:
        failures = (self._failure, *(sheet.failure for sheet in self.sheets.values()))
        return list(dict.fromkeys(filter(None, failures)))

    def refresh(self, written: Written | None = None) -> None:
        failure, old = self._failure, self.sheets
        self._read_workspace()
        sheets = [self._current(target, written) for target in self._workspace.all_targets()]
        self.sheets = {sheet.id: sheet for sheet in sheets}
        read = [s for s in sheets if s.id not in old or s.cards is not old[s.id].cards]
        is_any_gone = bool(old.keys() - self.sheets.keys())
        if is_any_gone or not all(_is_known(written, old.get(s.id), s) for s in read):
            self.outside_changes += 1
        if is_any_gone or read or failure != self._failure:
            self.changes += 1

    def _read_workspace(self) -> None:
        """Reads the state and lists the files, if either has changed."""
        folders = {
            folder
            for target in self._workspace.all_targets()
            if target.folders
            for folder in (target.folders[0], target.source.parent)
        }
        # Stamps are taken before reading, so a change during the reading shows the next time.
        stamps = _stamps([self.project.lock, *sorted(folders)])
        if stamps == self._stamps and not self._failure:
            return
        try:
            self._workspace, self._stamps, self._failure = Workspace(self.project), stamps, ""
        except (InputError, OSError) as error:
            self._failure = str(error)

    def _current(self, target: Target, written: Written | None) -> Sheet:
        name = self._workspace.name(target)
        section = self._workspace.state.sections.get(name, Section())
        stamps = _stamps([target.source, target.path])
        sheet = Sheet(text_digest(*name), target, stamps, Version("", section))
        old = self.sheets.get(sheet.id)
        if old and (old.stamps, old.version.section) == (stamps, section):
            # The newer of two equal sections is the quicker one to compare next time.
            return replace(old, version=old.version._replace(section=section))
        try:
            with naming(target), rare_collections():
                return self._read(sheet, old, written)
        except InputError as error:
            return replace(sheet, failure=str(error))

    def _read(self, sheet: Sheet, old: Sheet | None, written: Written | None) -> Sheet:
        target, known = sheet.target, old.cards if old else {}
        files = contents(target.source, target), contents(target.path, target)
        sheet = replace(sheet, version=Version.of(*files, sheet.version.section))
        if old and old.version == sheet.version:
            return replace(sheet, cards=known)
        if written and written.card and _is_own(written, old, sheet):
            return replace(sheet, cards=known | {written.row: written.card})
        rows, references = self._workspace.plan(target).rows(), self.references[target.language]
        return replace(sheet, cards={r.id: Card(r, references, known.get(r.id)) for r in rows})


def _is_own(written: Written | None, old: Sheet | None, new: Sheet) -> bool:
    """Whether `written` is all that has happened to the file."""
    if not (written and old):
        return False
    return (written.file, written.before, written.after) == (new.id, old.version, new.version)


def _is_known(written: Written | None, old: Sheet | None, new: Sheet) -> bool:
    """Whether the page already has the file's rows. A save may join two paragraphs into one row."""
    return bool(old and _is_own(written, old, new) and old.cards.keys() == new.cards.keys())


def _stamps(paths: Iterable[Path]) -> _Stamps:
    return tuple(map(_stamp, paths))


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
