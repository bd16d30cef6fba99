"""Lines, files and folders on a cluster, with the very results of a plain run."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import msgspec

from dragoman.checkpoint import store
from dragoman.checkpoint.folder import WEIGHTS
from dragoman.cluster import nodes
from dragoman.cluster.shards import Shards
from dragoman.documents.job import Job
from dragoman.documents.report import Report
from dragoman.errors import InputError
from dragoman.pipeline.settings import Settings, Translation
from dragoman.text.marked import Marked
from dragoman.translator import Translator


class Cluster:
    def __init__(self, translator: Translator, settings: Settings, address: str) -> None:
        nodes.check_ray()
        if settings.context:
            raise InputError(
                "a shard has no context from the one before; leave out --ray or --context"
            )
        folder, compute = translator._model.folder, translator._compute
        name = folder.config.origin.name
        # Each node can install a hub model for itself. A folder has to be on all of them.
        model = name if folder.path == store.location(name) else str(folder.path)
        compute = replace(compute, threads=compute.threads or 1)
        self._setup = nodes.Setup(model, translator.source, translator.target, compute)
        self._settings = settings
        self._address = address
        weights = (folder.path / WEIGHTS).stat()
        terms = settings.glossary and settings.glossary.entries
        self._recipe = msgspec.json.encode(
            (
                self._setup,
                folder.config,
                weights.st_mtime_ns,
                replace(settings, glossary=None),
                terms,
            )
        )

    def lines(self, lines: Iterable[str]) -> Iterator[Translation]:
        shards = Shards(store.home() / "shards", self._recipe)
        shards.add(lines)
        self._finish(shards)
        yield from (finished.translation for finished in shards.results())
        shards.clear()

    def documents(self, job: Job, source: Path, target: Path) -> Report:
        """Reads them twice: to find all their segments, and to write them."""
        target = target.absolute()
        shards = Shards(target.with_name(f".{target.name}.shards"), self._recipe)
        replace(job, report=Report(), survey=shards.add).run(source, target)
        self._finish(shards)
        results = zip(shards.texts(), shards.results(), strict=True)

        def translate(segments: Iterable[Marked]) -> Iterator[tuple[Marked, tuple[str, ...]]]:
            # A file that could not be written has left its segments unused.
            for segment in segments:
                found = next((done for text, done in results if text == segment), None)
                if not found:
                    raise InputError(f"{source} changed meanwhile; run the command again")
                yield found.marked, found.translation.warnings

        report = replace(job, translate=translate).run(source, target)
        if not report.failures:
            shards.clear()
        return report

    def _finish(self, shards: Shards) -> None:
        shards.close()
        nodes.run(shards, self._setup, self._settings, self._address)
