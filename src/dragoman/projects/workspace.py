"""A project as it is on disk: its files, its state, and the safe way to write both."""

import gc
import logging
import re
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from dragoman.documents import formats
from dragoman.documents.core.document import Malformed, OtherFormat
from dragoman.documents.prose.relocation import Relocation
from dragoman.errors import InputError
from dragoman.files import (
    check_replaceable,
    is_executable,
    mirror_folders,
    remove_abandoned,
    staged,
    text_digest,
)
from dragoman.output import Output
from dragoman.projects import moves, paths
from dragoman.projects.config import NO_BILINGUAL, Project
from dragoman.projects.paths import Target
from dragoman.projects.records import Record, Section
from dragoman.projects.state import StateFile
from dragoman.projects.update import Choices, Inputs, NoText, Result, Update
from dragoman.projects.whole_files import WholeFileUpdate, file_digest
from dragoman.text.languages import normalise

_CONFLICT = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?(?:<{7}|>{7} [^\s>])(?![<>])")
_OBJECTS_PER_COLLECTION = 8_000_000
log = logging.getLogger("dragoman")


class Busy(InputError):
    """Another run is writing to the project, and the caller does not want to wait for it."""


@contextmanager
def write_lock(project: Project, waits: bool = True) -> Iterator[None]:
    """Keeps other writers on this machine out. Each write also checks its file once more."""
    import filelock

    # The guard is outside the project, which it would litter.
    name = f"dragoman-sync-{text_digest(str(project.lock.resolve()))}"
    guard = filelock.FileLock(Path(tempfile.gettempdir(), name))
    try:
        guard.acquire(blocking=False)
    except filelock.Timeout:
        if not waits:
            raise Busy(f"another run, such as a sync, is using {project.lock}") from None
        log.warning("waiting for another run that uses %s", project.lock)
        guard.acquire()
    try:
        remove_abandoned(project.lock.resolve())
        yield
    finally:
        guard.release()


@contextmanager
def rare_collections() -> Iterator[None]:
    """A large catalogue is read into millions of objects that all stay alive. Python's garbage
    collector would spend more time on visiting them again and again than we spend on the work."""
    usual = gc.get_threshold()
    gc.set_threshold(max(usual[0], _OBJECTS_PER_COLLECTION), *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class Workspace:
    def __init__(self, project: Project) -> None:
        self.project, self.source = project, normalise(project.source_language or "en")
        languages = {normalise(language): language for language in reversed(project.languages)}
        if self.source in languages:
            raise InputError(
                f"{self.source} is both the source and a target language; check --from and --to"
            )
        self.state = state = StateFile(project.lock)
        self.warnings: list[str] = []
        self.failures: list[str] = []
        """There is one message for each file that is left untouched."""
        outputs = {
            paths.located(files, language).resolve()
            for files in project.files
            for language in (*languages.values(), *project.other_languages)
        }
        # A language that this run leaves out may have its files in the source's folder too.
        outputs |= {state.file(name).resolve() for name, _ in state.sections}
        self.targets = {
            language: [
                target
                for files in project.files
                for target in paths.targets(
                    files, self.source, language, outputs, project.lock, self.warnings
                )
            ]
            for language in reversed(languages.values())
        }
        """The files are listed by their language, as the user wrote it."""
        self._relocations = {
            normalise(language): Relocation(_places(own), outputs)
            for language, own in self.targets.items()
        }
        paths.check_apart(list(self.all_targets()))
        for target in self.all_targets():
            state.text_sources.add(target.source)
            if target.folders:
                inner = target.source.relative_to(target.folders[0])
                state.text_sources.update(target.folders[0] / parent for parent in inner.parents)
        for targets in self.targets.values():
            moves.follow(state, {self.name(each)[0]: each for each in targets}, self._digests)

    def _digests(self, target: Target) -> set[str]:
        """Reads a file as if it had no records. Its faults are reported when it is planned."""
        try:
            with naming(target), rare_collections():
                source, existing = contents(target.source, target), contents(target.path, target)
                return _planned(Inputs(target, source or b"", existing, Section())).digests()
        except InputError:
            return set()

    def all_targets(self) -> Iterator[Target]:
        return (target for targets in self.targets.values() for target in targets)

    def name(self, target: Target) -> tuple[str, str]:
        """Gives the key under which the state file has the target's records."""
        return self.state.name(target.path), target.language

    @contextmanager
    def reported(self, target: Target) -> Iterator[None]:
        """Notes a file's fault as a failure, so that one bad file stops no other."""
        try:
            with naming(target):
                yield
        except InputError as error:
            if str(error) not in self.failures:
                self.failures.append(str(error))

    def plan(
        self, target: Target, choices: Choices | None = None, old: Path | None = None
    ) -> Update:
        """`old` is where the translation was before its source was renamed."""
        path = old or target.path
        source, existing = contents(target.source, target), contents(path, target)
        if source is None:
            raise InputError(f"{target.source} is a broken link; remove it from the folder")
        _check_for_conflicts(target, source, existing)
        if target.format and Output(path).is_bilingual():
            raise InputError(f"{path} is left untouched: {NO_BILINGUAL}, or give another --out")
        section = self.state.sections.get((self.state.name(path), target.language), Section())
        if existing is None:
            section = Section(earlier=section.earlier)
        filled_in = Output(path).untranslated() if existing else ()
        others = partial(self._records, target.language)
        inputs = Inputs(target, source, existing, section, choices or Choices(), filled_in, others)
        inputs = inputs._replace(relocation=self._relocations[target.language])
        with rare_collections():
            return _planned(inputs)

    def _records(self, language: str, path: Path) -> list[Record]:
        return self.state.sections.get((self.state.name(path), language), Section()).records

    def write(
        self, finished: Sequence[tuple[Update, Result]], renamed: Mapping[Path, Path] = {}
    ) -> list[Update]:
        """Gives the updates whose files are now as planned. `renamed` has a new file's old path.

        The state has the records of both versions of a file while that is replaced, so a run that
        is killed loses nothing. The caller saves the state afterwards.
        """
        sections, done, writes = self.state.sections, [], []
        for update, result in finished:
            target, old = update.inputs.target, update.inputs.section
            new = old.updated(result.records, result.earlier, self.state.name(target.source))
            if result.data is None:
                sections[self.name(target)] = new
                done.append(update)
                continue
            with self.reported(target):
                check_replaceable(target.path)
                records = [] if target.path in renamed else update.old_records
                pending = result.records if result.pending is None else result.pending
                before = Section(records, [], old.earlier, new.origin)
                sections[self.name(target)] = Section(
                    records, pending, new.earlier | old.earlier, new.origin
                )
                writes.append((update, result, before, new))
        remove_abandoned(*(update.inputs.target.path.resolve() for update, _ in finished))
        if writes:
            self.state.save()
        # A text that has moved to another file is written there before it is dropped here.
        for update, result, before, new in sorted(
            writes, key=lambda w: bool(w[0].counts["removed"])
        ):
            target = update.inputs.target
            sections[self.name(target)] = before
            with self.reported(target):
                self._replace(update, result, renamed.get(target.path))
                sections[self.name(target)] = new
                done.append(update)
        return done

    def _replace(self, update: Update, result: Result, old: Path | None) -> None:
        target, existing = update.inputs.target, update.inputs.existing
        expected = {target.path: None, old: existing} if old else {target.path: existing}

        def check_unchanged() -> None:
            for path, data in expected.items():
                if contents(path, target) != data:
                    raise InputError(f"{path} was changed during this run; run it again")

        check_unchanged()
        if target.folders:
            mirror_folders(*target.folders, target.source.parent.relative_to(target.folders[0]))
        target.path.parent.mkdir(parents=True, exist_ok=True)
        if result.needs_backup and existing:
            backup = target.path.with_name(f"{target.path.name}.{text_digest(existing)[:6]}.bak")
            with staged(backup, expected) as temporary:
                temporary.write_bytes(existing)
            self.warnings.append(
                f"{target.path}: somebody had edited it, and only the text of its paragraphs can "
                f"be carried over, or of a PDF nothing; it was saved as {backup.name}"
            )
        sources = [target.source, *expected]
        with staged(target.path.resolve(), sources, is_executable(target.source)) as temporary:
            temporary.write_bytes(result.data or b"")
            check_unchanged()


def _places(targets: Sequence[Target]) -> dict[Path, Path]:
    """Gives the output of each source, and of each folder of sources."""
    return dict(pair for each in targets for pair in (each.folders, each[:2]) if pair)


@contextmanager
def naming(target: Target) -> Iterator[None]:
    """Turns whatever goes wrong with a file into an `InputError` that names it."""
    try:
        yield
    except Malformed as error:
        raise InputError(f"{target.source}{error}") from None
    except OSError as error:
        is_temporary = str(error.filename).endswith(".partial")
        name = target.path if is_temporary else error.filename or target.path
        raise InputError(f"{name}: {error.strerror}; check the file and the disk") from None


def contents(path: Path, target: Target) -> bytes | None:
    if not path.exists():
        return None
    if not path.is_file():
        raise InputError(f"{path} is not a regular file; move it away")
    try:
        return formats.file_bytes(path) if target.format else path.read_bytes()
    except Malformed as error:
        raise InputError(f"{path}{error}") from None


def _check_for_conflicts(target: Target, source: bytes, existing: bytes | None) -> None:
    """A page may show git's markers as an example, and then its translation does too."""
    if target.format and target.format.container in ("zip", "binary"):
        return
    ours, theirs = (_conflict_lines(data) for data in (source, existing or b""))
    has_entries = bool(target.format and target.format.has_entries and not target.folders)
    for path, lines, usual in (
        (target.source, ours if has_entries else [], 0),
        (target.path, theirs, len(ours)),
    ):
        if len(lines) > usual:
            raise InputError(f"{path}, line {lines[usual]}: a merge conflict; resolve it first")


def _conflict_lines(data: bytes) -> list[int]:
    text = data.replace(b"\0", b"")  # So UTF-16 reads as ASCII.
    if b"<<<<<<<" not in text and b">>>>>>>" not in text:
        return []
    return [number for number, line in enumerate(text.splitlines(), 1) if _CONFLICT.match(line)]


def _has_our_copy(inputs: Inputs) -> bool:
    records = inputs.section.records
    if not (inputs.existing and len(records) == 1 and records[0].key == ""):
        return False
    return (records[0].source,) == records[0].translation == (file_digest(inputs.existing),)


def _by_kind(inputs: Inputs) -> Update:
    target = inputs.target
    if target.format and target.format.has_entries:
        from dragoman.projects.catalogues.update import CatalogueUpdate

        return CatalogueUpdate(inputs)
    if target.format and target.format.kind == "prose":
        from dragoman.projects.prose.update import ProseUpdate

        return ProseUpdate(inputs)
    return WholeFileUpdate(inputs)


def _planned(inputs: Inputs) -> Update:
    target = inputs.target
    try:
        if not (target.format and target.format.kind != "whole" and _has_our_copy(inputs)):
            return _by_kind(inputs)
        # The file was only copied so far, and that copy is no translation of a person's.
        update = _by_kind(inputs._replace(existing=None, section=Section()))
        update.inputs, update.reads_as_empty = inputs, False
        return update
    except OtherFormat as error:
        if not (target.reading.in_folder or isinstance(error, NoText)):
            raise
        is_translated = any(record.text for record in inputs.section.records)
        if is_translated and not isinstance(error, NoText):
            # A copy would cost the file's translations or their states, so it goes on as before.
            reading = replace(target.reading, in_folder=False)
            return _planned(inputs._replace(target=target._replace(reading=reading)))
        source = inputs.relinked(inputs.source)
        return WholeFileUpdate(inputs._replace(target=target._replace(format=None), source=source))
