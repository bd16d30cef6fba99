"""One sync of a project: for each language plan, translate, and write in a safe order."""

import dataclasses
import logging
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from dragoman.documents import formats
from dragoman.documents.core.document import Malformed, OtherFormat, Segment
from dragoman.errors import InputError
from dragoman.files import is_executable, mirror_folders, remove_abandoned, staged, text_digest
from dragoman.projects import paths
from dragoman.projects.config import Project
from dragoman.projects.outcome import Synced, SyncedFile
from dragoman.projects.paths import Target
from dragoman.projects.state import Record, Section, State
from dragoman.projects.update import Inputs, KnownTranslation, NoText, Result, Update
from dragoman.projects.whole_file_update import WholeFileUpdate
from dragoman.text.languages import normalise
from dragoman.text.marked import Marked
from dragoman.workflows.documents import Draft
from dragoman.workflows.review.checked import Checked

Translate = Callable[[Sequence[Marked], str, str, Sequence[KnownTranslation]], Iterable[Draft]]
"""Of texts, from a language into another, with the project's own translations."""

log = logging.getLogger("dragoman")


def run(
    project: Project,
    translate: Translate,
    check: bool = False,
    accept: bool = False,
) -> Synced:
    source = normalise(project.source_language or "en")
    languages = {normalise(language): language for language in reversed(project.languages)}
    if source in languages:
        raise InputError(
            f"{source} is both the source and a target language; check --from and --to"
        )
    outputs = {
        paths.located(files, language).resolve()
        for files in project.files
        for language in (*languages.values(), *project.other_languages)
    }
    with nullcontext() if check else _alone(project.lock):
        state = State(project.lock)
        # A language that this run leaves out may have its files in the source's folder too.
        outputs |= {state.file(name).resolve() for name, _ in state.sections}
        outcome = Synced()
        targets = {
            language: [
                target
                for files in project.files
                for target in paths.targets(
                    files, source, language, outputs, project.lock, outcome.warnings
                )
            ]
            for language in reversed(languages.values())
        }
        paths.check_apart([target for each in targets.values() for target in each])
        for target in (target for each in targets.values() for target in each):
            state.quoted.add(target.source)
            if target.folders:
                inner = target.source.relative_to(target.folders[0])
                state.quoted.update(target.folders[0] / parent for parent in inner.parents)
        for language, each in targets.items():
            one = _Language(project, state, outcome, source, language, check, accept)
            one.run(each, translate)
        return outcome


@contextmanager
def _alone(lock: Path) -> Iterator[None]:
    """The guard is outside the project, which it would litter. Each write checks once more."""
    import filelock

    name = f"dragoman-sync-{text_digest(str(lock.resolve()))}"
    guard = filelock.FileLock(Path(tempfile.gettempdir(), name))
    try:
        guard.acquire(blocking=False)
    except filelock.Timeout:
        log.warning("waiting for another sync that uses %s", lock)
        guard.acquire()
    try:
        remove_abandoned(lock.resolve())
        yield
    finally:
        guard.release()


def planned(inputs: Inputs) -> Update:
    target = inputs.target
    try:
        if target.format and target.format.has_entries:
            from dragoman.projects.catalogue_update import CatalogueUpdate

            return CatalogueUpdate(inputs)
        if target.format and target.format.kind == "prose":
            from dragoman.projects.prose_update import ProseUpdate

            return ProseUpdate(inputs)
        return WholeFileUpdate(inputs)
    except OtherFormat as error:
        if not (target.reading.in_folder or isinstance(error, NoText)):
            raise
        return WholeFileUpdate(inputs._replace(target=target._replace(format=None)))


@dataclasses.dataclass
class _Language:
    project: Project
    state: State
    outcome: Synced
    source: str
    language: str
    check: bool
    accept: bool

    def run(self, targets: Sequence[Target], translate: Translate) -> None:
        self._orphans = self._find_orphans(targets)
        self._renamed: dict[Path, str] = {}
        """By a new file's path, the name of the orphan that its translations come from."""
        self._orphans_with: dict[str, list[str]] = defaultdict(list)
        for name, records in self._orphans.items():
            for text in _texts(records):
                self._orphans_with[text].append(name)
        self._write(self._finished(targets, translate))

    def _section(self, target: Target) -> Section | None:
        return self.state.sections.get(self._name(target.path))

    def _finished(
        self, targets: Sequence[Target], translate: Translate
    ) -> list[tuple[Update, Result]]:
        updates = []
        for target in targets:
            with self._reported(target):
                update = self._plan(target)
                if not self.project.source_language and not update.old_records:
                    texts = (segment.source.text for segment in update.due)
                    _check_language(target.source, texts, self.source)
                updates.append(update)
        due = [segment for update in updates for segment in update.due]
        self.outcome.translated += len(due)
        done: dict[Segment, Checked] = {}
        if due and not self.check:
            pairs = [pair for update in updates for pair in update.pairs]
            results = translate([s.request for s in due], self.source, self.language, pairs)
            for segment, (text, judged, _) in zip(due, results, strict=True):
                segment.translation, done[segment] = text, judged
        finished = []
        for update in updates:
            with self._reported(update.inputs.target):
                is_open = self.check and update.due
                result = Result(None, []) if is_open else update.finish(done)
                update.check_nothing_lost(result)
                finished.append((update, result))
        return finished

    @contextmanager
    def _reported(self, target: Target) -> Iterator[None]:
        """One bad file stops no other."""
        try:
            yield
        except Malformed as error:
            self._fail(f"{target.source}{error}")
        except InputError as error:
            self._fail(str(error))
        except OSError as error:
            name = error.filename or target.path
            self._fail(f"{name}: {error.strerror}; check the file and the disk")

    def _fail(self, message: str) -> None:
        self.outcome.failures += [message] * (message not in self.outcome.failures)

    def _name(self, path: Path) -> tuple[str, str]:
        return self.state.name(path), normalise(self.language)

    def _plan(self, target: Target) -> Update:
        source, existing = _contents(target.source, target), _contents(target.path, target)
        if source is None:
            raise InputError(f"{target.source} is a broken link; remove it from the folder")
        if existing is not None:
            section = self._section(target) or Section()
            return planned(Inputs(target, source, existing, _own(section), self.accept))
        update = planned(Inputs(target, source, None, Section()))
        if name := self._renamed_from(update):
            path, section = (
                self.state.file(name),
                self.state.sections[name, self._name(target.path)[1]],
            )
            with suppress(InputError):  # It then stays where it is, and is reported.
                old = _contents(path, target)
                update = planned(Inputs(target, source, old, _own(section), self.accept))
                self._renamed[target.path] = name
                for text in _texts(self._orphans[name]):
                    self._orphans_with[text].remove(name)
        return update

    def _find_orphans(self, targets: Sequence[Target]) -> dict[str, list[Record]]:
        """The translations of files that have left one of the project's folders."""
        state, code = self.state, normalise(self.language)
        expected = {state.name(target.path) for target in targets}
        folders = [
            (files.source.resolve(), paths.located(files, self.language).resolve())
            for files in self.project.files
            if files.source.is_dir()
        ]
        orphans = {}
        for (name, language), section in state.sections.items():
            records = section.records or section.pending
            origin = next((record.origin for record in records if record.origin), None)
            if language == code and origin and name not in expected:
                source, path = state.file(origin).resolve(), state.file(name).resolve()
                is_ours = any(
                    source.is_relative_to(a) and path.is_relative_to(b) for a, b in folders
                )
                if is_ours and not source.exists():
                    orphans[name] = records
        return orphans

    def _renamed_from(self, update: Update) -> str | None:
        """The orphan that shares at least half of its texts, and of the new file's, with that."""
        suffix = update.inputs.target.path.suffix
        texts = {segment.source.text for segment in update.due} or {update.source_digest}
        shared = Counter(name for text in sorted(texts) for name in self._orphans_with[text])
        for name, count in shared.most_common():
            if 2 * count < len(texts):
                break
            if name.endswith(suffix) and 2 * count >= len(_texts(self._orphans[name])):
                return name
        return None

    def _write(self, finished: list[tuple[Update, Result]]) -> None:
        """The state names both versions of a file while that is replaced, so a kill harms none."""
        sections, writes = self.state.sections, []
        for update, result in finished:
            target = update.inputs.target
            if target.path in self._renamed and result.data is None:
                result.data = update.inputs.existing
            self._note(update, result)
            result.records.insert(0, Record(origin=self.state.name(target.source)))
            if result.data is None:
                sections[self._name(target.path)] = Section(result.records)
            else:
                old = [] if target.path in self._renamed else update.old_records
                before = result.records[:1] + old
                sections[self._name(target.path)] = Section(before, result.records)
                writes.append((update, result))
        if self.check:
            return self._drop_orphans(self._moved(update for update, _ in writes))
        remove_abandoned(*(update.inputs.target.path.resolve() for update, _ in finished))
        self.state.save()
        written = []
        # A text that has moved to another file is written there before it is dropped here.
        for update, result in sorted(writes, key=lambda each: bool(each[0].counts["removed"])):
            target = update.inputs.target
            sections[name := self._name(target.path)].pending = []
            with self._reported(target):
                self._replace(update, result)
                sections[name].records = result.records
                written.append(update)
        self._drop_orphans(self._moved(written))
        self.state.save()

    def _moved(self, written: Iterable[Update]) -> dict[str, bytes | None]:
        """The orphans whose every word by a person is now in another file, as they were read."""
        return {
            self._renamed[update.inputs.target.path]: update.inputs.existing
            for update in written
            if update.inputs.target.path in self._renamed and not update.drops_work
        }

    def _replace(self, update: Update, result: Result) -> None:
        target = update.inputs.target
        expected = {target.path: update.inputs.existing}
        if old_name := self._renamed.get(target.path):
            expected = {target.path: None, self.state.file(old_name): update.inputs.existing}
        for path, data in expected.items():
            if _contents(path, target) != data:
                raise InputError(f"{path} was changed during this run; run it again")
        if target.folders:
            mirror_folders(*target.folders, target.source.parent.relative_to(target.folders[0]))
        target.path.parent.mkdir(parents=True, exist_ok=True)
        if result.needs_backup and update.inputs.existing:
            backup = target.path.with_name(
                f"{target.path.name}.{text_digest(update.inputs.existing)[:6]}.bak"
            )
            with staged(backup, expected) as temporary:
                temporary.write_bytes(update.inputs.existing)
            self.outcome.warnings.append(
                f"{target.path}: somebody had edited it, and only the text of its paragraphs can "
                f"be carried over, or of a PDF nothing; it was saved as {backup.name}"
            )
        with staged(
            target.path.resolve(), [target.source, *expected], is_executable(target.source)
        ) as temporary:
            temporary.write_bytes(result.data or b"")

    def _note(self, update: Update, result: Result) -> None:
        path, outcome = str(update.inputs.target.path), self.outcome
        is_due = bool(result.data is not None or update.due or update.counts["changed"])
        outcome.files.append(SyncedFile(path, self.language, is_due, **update.counts))
        outcome.warnings += [f"{path}: {warning}" for warning in dict.fromkeys(result.warnings)]
        code = normalise(self.language)
        outcome.review += [
            dataclasses.replace(each, file=path, source_language=self.source, target_language=code)
            for each in result.review
        ]

    def _drop_orphans(self, moved: Mapping[str, bytes | None]) -> None:
        """A file that has a person's work in it is for a person to delete."""
        for name, records in self._orphans.items():
            path, key = self.state.file(name), (name, normalise(self.language))
            has_moved = name in moved and path.is_file() and path.read_bytes() == moved[name]
            if path.exists() and not has_moved and not self._is_all_ours(path, records):
                self.outcome.warnings.append(
                    f"{path}: its source is gone, but it holds a person's work; delete it, or "
                    "move it to where its source went"
                )
                continue
            if path.exists():
                self.outcome.files.append(SyncedFile(str(path), self.language, True, removed=1))
            if not self.check:
                path.unlink(missing_ok=True)
                del self.state.sections[key]

    def _is_all_ours(self, path: Path, records: Sequence[Record]) -> bool:
        from dragoman.projects.orphans import is_as_written

        return is_as_written(path, records, self.source, normalise(self.language))


def _texts(records: Iterable[Record]) -> set[str]:
    """By which a file is known after a renaming. A copied file has only its digest."""
    return {text for r in records for text in (r.text or [r.source] if r.key == "" else r.text)}


def _check_language(source: Path, texts: Iterable[str], code: str) -> None:
    if phrases := list(texts):
        from dragoman.models.routing.detection import check_assumed_source

        check_assumed_source(source, phrases, code)


def _own(section: Section) -> Section:
    """Without the record that names the source."""
    return Section(*([r for r in each if r.key is not None] for each in vars(section).values()))


def _contents(path: Path, target: Target) -> bytes | None:
    if not path.exists():
        return None
    if not path.is_file():
        raise InputError(f"{path} is not a regular file; move it away")
    try:
        return formats.file_bytes(path) if target.format else path.read_bytes()
    except Malformed as error:
        raise InputError(f"{path}{error}") from None
