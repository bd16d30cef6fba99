"""Follows the files of a folder when their sources are renamed or removed."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from dragoman.projects import paths
from dragoman.projects.likeness import Likeness
from dragoman.projects.records import Record, Section
from dragoman.projects.update import Update
from dragoman.projects.workspace import Workspace
from dragoman.text.languages import normalise


class Orphans:
    """One language's translations of files that have left one of the project's folders."""

    def __init__(self, workspace: Workspace, language: str) -> None:
        self._workspace, self._code = workspace, normalise(language)
        self._records = dict(self._find(language))
        self._likeness = Likeness({name: _texts(own) for name, own in self._records.items()})

    def _find(self, language: str) -> Iterator[tuple[str, list[Record]]]:
        workspace, state = self._workspace, self._workspace.state
        expected = {state.name(target.path) for target in workspace.targets[language]}
        folders = [
            (files.source.resolve(), paths.located(files, language).resolve())
            for files in workspace.project.files
            if files.source.is_dir()
        ]
        for (name, code), section in state.sections.items():
            if code == self._code and section.origin and name not in expected:
                source, path = state.file(section.origin).resolve(), state.file(name).resolve()
                is_ours = any(
                    source.is_relative_to(a) and path.is_relative_to(b) for a, b in folders
                )
                if is_ours and not source.exists() and (section.records or section.pending):
                    yield name, section.records or section.pending

    def take(self, update: Update) -> Path | None:
        """The orphan that shares at least half of its texts, and of a new file's, with it."""
        texts = {segment.source.text for segment in update.due} or {update.source_digest}
        for name in self._likeness.alike(texts, update.inputs.target.path):
            self._likeness.remove(name)
            return self._workspace.state.file(name)
        return None

    def drop(self, moved: Mapping[Path, bytes | None], check: bool) -> Iterator[Path]:
        """Deletes those that hold no work of a person's, and yields their paths.

        `moved` are those whose every word by a person is now in another file, as they were read.
        """
        workspace, state = self._workspace, self._workspace.state
        for name, records in self._records.items():
            path, key = state.file(name), (name, self._code)
            has_moved = path in moved and path.is_file() and path.read_bytes() == moved[path]
            if path.exists() and not has_moved and not self._is_all_ours(path, records):
                workspace.warnings.append(
                    f"{path}: its source is gone, but it holds a person's work; delete it, or "
                    "move it to where its source went"
                )
                continue
            if path.exists():
                yield path
            if not check:
                path.unlink(missing_ok=True)
                section = state.sections.pop(key)
                if section.earlier and path not in moved:
                    state.sections[key] = Section(
                        earlier=dict.fromkeys(section.earlier), origin=section.origin
                    )

    def _is_all_ours(self, path: Path, records: list[Record]) -> bool:
        from dragoman.projects.orphans import is_as_written

        return is_as_written(path, records, self._workspace.source, self._code)


def _texts(records: Iterable[Record]) -> set[str]:
    """By which a file is known after a renaming. A copied file has only its digest."""
    return {text for r in records for text in (r.text or [r.source] if r.key == "" else r.text)}
