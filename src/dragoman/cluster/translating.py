"""Translates lines, files and folders on a cluster, with the same results as a plain run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import msgspec

from dragoman.backends.compute import Compute
from dragoman.checkpoint.decoder_folder import DecoderFolder
from dragoman.checkpoint.folder import ModelFolder
from dragoman.cluster import nodes
from dragoman.cluster.shards import Shards
from dragoman.errors import InputError
from dragoman.models import store
from dragoman.pipeline.records import Finished
from dragoman.runtime.escalation import escalated
from dragoman.runtime.executor import Caller, Executor
from dragoman.runtime.plan import Plan
from dragoman.text.marked import Marked
from dragoman.workflows.files import FileTranslator
from dragoman.workflows.summary import Report

_RESULTS_VERSION = 6  # Raise it with any change to `Finished`, so that no older shard is taken.


class Cluster(Executor):
    """An executor that hands its work to an executor on each of Ray's workers.

    An endpoint is asked from this machine. More clients would not make it faster, and so its key,
    its budget and its kept answers stay in one place. An escalation is done here too.
    """

    def __init__(self, address: str, compute: Compute) -> None:
        nodes.check_ray()
        self._address = address
        super().__init__(replace(compute, threads=compute.threads or 1))
        self._here = Executor(compute, usage=self.usage)

    def translate(
        self, texts: Iterable[str | Marked], plan: Plan, caller: Caller | None = None
    ) -> Iterator[Finished]:
        if plan.route.endpoint:
            yield from self._here.translate(texts, plan, caller)
            return
        shards = self._shards(store.home() / "shards", plan)
        shards.add(texts)
        self._finish(shards, plan)
        yield from self._results(shards.texts(), shards.results(), plan)
        shards.clear()

    def translate_files(
        self, files: FileTranslator, plan: Plan, source: Path, target: Path
    ) -> Report:
        """Reads the files twice: first to find all their segments, and then to write them."""
        if plan.route.endpoint:
            return files.translate(source, target, partial(self._here.translate, plan=plan))
        target = target.absolute()
        shards = self._shards(target.with_name(f".{target.name}.shards"), plan)
        files.survey(source, target, shards.add)
        self._finish(shards, plan)
        results = zip(shards.texts(), shards.results(), strict=True)

        def drafts(segments: Sequence[Marked]) -> Iterator[Finished]:
            # A file that could not be written has left its segments unused.
            for segment in segments:
                found = next((done for text, done in results if text == segment), None)
                if not found:
                    raise InputError(f"{source} has changed; run the command again")
                yield found

        report = files.translate(source, target, lambda own: self._results(own, drafts(own), plan))
        if not report.failures:
            shards.clear()
        return report

    def _results(
        self, texts: Iterable[str | Marked], drafts: Iterator[Finished], plan: Plan
    ) -> Iterator[Finished]:
        if not plan.escalation:
            return drafts
        strong = partial(self._here.translate, plan=plan.escalation)
        return escalated(
            iter(texts), lambda: True, lambda own: islice(drafts, len(own)), strong, self.usage
        )

    def _setup(self, plan: Plan) -> nodes.Setup:
        route = plan.route
        models = tuple(map(_portable_name, route.folders))
        return nodes.Setup(models, route.source, route.target, self.compute)

    def _shards(self, folder: Path, plan: Plan) -> Shards:
        if plan.has_context:
            raise InputError(
                "a shard has no context from the one before; leave out --ray or --context"
            )
        models = [
            (folder.config, *(stamp.modified_ns for stamp in folder.stamps()))
            for folder in (*plan.route.folders, *([plan.encoder.folder] if plan.encoder else []))
        ]
        settings = [
            (
                replace(each, glossary=None, memory=None),
                each.glossary and each.glossary.entries,
                each.memory and each.memory.digest,
            )
            for each in plan.settings
        ]
        recipe = _RESULTS_VERSION, self._setup(plan), models, settings
        return Shards(folder, msgspec.json.encode(recipe))

    def _finish(self, shards: Shards, plan: Plan) -> None:
        shards.close()
        nodes.run(
            shards, self._setup(plan), plan._replace(escalation=None, draft=None), self._address
        )


def _portable_name(folder: ModelFolder | DecoderFolder) -> str:
    """Each node can install a hub model for itself. A folder has to be on all of them."""
    name = folder.config.origin.name
    return name if folder.path == store.location(name) else str(folder.path)
