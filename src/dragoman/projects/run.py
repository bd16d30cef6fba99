"""One sync of a project: for each language, plan, translate, and write."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from dragoman.documents.core.document import Segment
from dragoman.documents.core.house import in_house
from dragoman.errors import EndpointError, InputError
from dragoman.projects.config import Project
from dragoman.projects.outcome import Synced, SyncedFile
from dragoman.projects.paths import Target
from dragoman.projects.renames import Orphans
from dragoman.projects.terms import glossary_for
from dragoman.projects.update import Choices, KnownTranslation, Result, Update
from dragoman.projects.workspace import Workspace, rare_collections, write_lock
from dragoman.text.languages import normalise
from dragoman.text.marked import Marked
from dragoman.workflows.documents import Draft
from dragoman.workflows.review.checked import Checked

Translate = Callable[[Sequence[Marked], str, str, Sequence[KnownTranslation]], Iterable[Draft]]
"""Takes the texts, the two languages, and the project's own translations."""


def run(
    project: Project,
    translate: Translate,
    check: bool = False,
    accept: bool = False,
    redo: bool = False,
    prune: bool = False,
) -> Synced:
    with nullcontext() if check else write_lock(project), rare_collections():
        workspace = Workspace(project)
        outcome = Synced(warnings=workspace.warnings, failures=workspace.failures)
        for language in workspace.targets:
            # A draft with other terms is made again, but is no reason for a check to fail.
            glossary = None if check else glossary_for(project, language)
            choices = Choices(accept, redo, prune, glossary)
            _Language(workspace, outcome, language, choices, check).run(translate)
        return outcome


class _Language:
    def __init__(
        self, workspace: Workspace, outcome: Synced, language: str, choices: Choices, check: bool
    ) -> None:
        self._workspace, self._outcome, self._language = workspace, outcome, language
        self._choices, self._check = choices, check
        self._orphans = Orphans(workspace, language)
        self._renamed: dict[Path, Path] = {}
        """By a new file's path, the path of the translation that it is made from."""

    def run(self, translate: Translate) -> None:
        workspace, due = self._workspace, dict[Update, list[Segment]]()
        for target in workspace.targets[self._language]:
            with workspace.reported(target):
                update = self._plan(target)
                due[update] = update.due if self._check and update.due else update.prepare()
        done: dict[Segment, Checked] = {}
        try:
            self._translate(due, translate, done)
        except EndpointError:
            self._write([each for each in due if all(map(done.get, due[each]))], done)
            raise
        self._write(list(due), done)

    def _write(self, due: Sequence[Update], done: dict[Segment, Checked]) -> None:
        workspace = self._workspace
        finished = []
        for update in due:
            with workspace.reported(update.inputs.target):
                lacks_drafts = self._check and update.due
                result = Result(None, [], []) if lacks_drafts else update.finish(done)
                update.check_nothing_lost(result)
                if update.inputs.target.path in self._renamed and result.data is None:
                    result.data = update.inputs.existing
                finished.append((update, result))
        written = set(due if self._check else workspace.write(finished, self._renamed))
        for update, result in finished:
            if update in written:
                self._note(update, result)
        moved = {
            self._renamed[update.inputs.target.path]: update.inputs.existing
            for update, _ in finished
            if update in written and update.inputs.target.path in self._renamed
            if not update.drops_work
        }
        for path in self._orphans.drop(moved, self._check):
            self._outcome.files.append(SyncedFile(str(path), self._language, True, removed=1))
        if not self._check:
            workspace.state.save()

    def _plan(self, target: Target) -> Update:
        workspace = self._workspace
        update = workspace.plan(target, self._choices)
        if update.inputs.existing is None and (old := self._orphans.take(update)):
            with suppress(InputError):  # It then stays where it is, and is reported.
                update = workspace.plan(target, self._choices, old)
                self._renamed[target.path] = old
        if update.due and not (workspace.project.source_language or update.old_records):
            from dragoman.models.routing.detection import check_assumed_source

            texts = [segment.source.text for segment in update.due]
            check_assumed_source(target.source, texts, workspace.source)
        return update

    def _translate(
        self, due: dict[Update, list[Segment]], translate: Translate, done: dict[Segment, Checked]
    ) -> None:
        """Fills `done` as it goes, so that an error loses none of what came before it."""
        segments = [segment for each in due.values() for segment in each]
        self._outcome.translated += len(segments)
        if self._check or not segments:
            return
        texts = {segment.source.text for segment in segments}
        known = [pair for update in due for pair in update.known(texts)]
        requests = [
            _told(in_house(request, segment), update.inputs.target.instructions)
            for update, own in due.items()
            if own
            for segment, request in zip(own, update.requests(own), strict=True)
        ]
        for segment, (text, checked, _) in zip(
            segments,
            translate(requests, self._workspace.source, self._language, known),
            strict=True,
        ):
            segment.take(text)
            done[segment] = checked

    def _note(self, update: Update, result: Result) -> None:
        path, outcome = str(update.inputs.target.path), self._outcome
        is_due = bool(result.data is not None or update.due or update.counts["changed"])
        outcome.files.append(SyncedFile(path, self._language, is_due, **update.counts))
        outcome.warnings += [f"{path}: {warning}" for warning in dict.fromkeys(result.warnings)]
        source, target = self._workspace.source, normalise(self._language)
        for own, listed in ((result.review, outcome.review), (result.written, outcome.written)):
            listed += (
                replace(each, file=path, source_language=source, target_language=target)
                for each in own
            )


def _told(request: Marked, instructions: str) -> Marked:
    assert request.brief
    return request._replace(brief=request.brief._replace(instructions=instructions))
