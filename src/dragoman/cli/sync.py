"""dragoman sync"""

import gc
import logging
from dataclasses import dataclass
from typing import Annotated, Any

from click.exceptions import Exit

from dragoman.api import sync as api
from dragoman.cli import flags
from dragoman.cli.command import Option
from dragoman.cli.projects import ProjectFlags, Source, show_problems
from dragoman.cli.streams import print_json
from dragoman.projects.outcome import Synced
from dragoman.projects.workspace import rare_collections
from dragoman.workflows.summary import counted

_MOST_SHOWN = 20
log = logging.getLogger("dragoman")


@dataclass(frozen=True)
class _Translating(flags.Translating):
    """Here --check has another meaning, and --redo a wider one."""

    check: Annotated[
        bool, Option("--second-opinion", help="Also list new translations with a high risk.")
    ] = False
    redo: Annotated[
        bool, Option(help="Draft again all that the machine wrote and nobody approved.")
    ] = False


def sync(
    path: Source = None,
    *,
    project: ProjectFlags,
    dry_run: Annotated[
        bool, Option("--check", help="Write nothing, and exit with 1 if anything is due.")
    ] = False,
    accept: Annotated[bool, Option("--accept", help="Approve what is listed for review.")] = False,
    prune: Annotated[bool, Option(help="Also remove entries that the source never had.")] = False,
    keys: flags.Keys = None,
    skip_keys: flags.SkipKeys = None,
    line_length: flags.LineLength = None,
    reading_speed: flags.ReadingSpeed = None,
    bilingual: Annotated[bool, Option(hidden=True, help="It is refused, with advice.")] = False,
    model: flags.Models = None,
    catalogue: flags.Catalogue = None,
    quality: flags.Quality = None,
    how: _Translating,
    report: flags.ReportFile = None,
    hardware: flags.Hardware,
    json: flags.Json = False,
) -> None:
    """Bring a project's translations up to date, and keep what people have corrected."""
    options: dict[str, Any] = {**how.options(), **vars(hardware)}
    with rare_collections():
        outcome = api.sync(
            path,
            **vars(project),
            model=model,
            catalogue=catalogue,
            quality=quality,
            check=dry_run,
            accept=accept,
            prune=prune,
            second_opinion=options.pop("check"),
            keys=keys,
            skip_keys=skip_keys,
            line_length=line_length,
            reading_speed=reading_speed,
            bilingual=bilingual,
            report=report,
            **options,
        )
        gc.freeze()  # The process is about to end, and need not search for garbage first.
    _show(outcome, dry_run)
    if json:
        print_json(outcome.record())
    raise Exit(2 if outcome.failures else int(dry_run and outcome.due))


def _show(outcome: Synced, dry_run: bool) -> None:
    due = [file for file in outcome.files if file.due]
    for file in due:
        log.warning("%s: %s", "due" if dry_run else "updated", file)
    # What this run has translated comes first, since the rest was shown before.
    updated = {file.file for file in due}
    review = sorted(outcome.review, key=lambda each: each.file not in updated)
    for each in review[:_MOST_SHOWN]:
        log.warning("review: %s: %s", each.where, " ".join(each.reason.split()))
    show_problems(outcome.warnings, outcome.failures)
    total = len(outcome.files)
    parts = [f"{len(due):,} of {counted(total, 'file')} {'due' if dry_run else 'updated'}"]
    if count := outcome.translated:
        parts += [f"{counted(count, 'segment')} {'to translate' if dry_run else 'translated'}"]
    if review:
        more = " (--report lists them all)" if len(review) > _MOST_SHOWN else ""
        parts += [f"{len(review):,} to review{more}"]
    if outcome.failures:
        parts += [f"{len(outcome.failures):,} failed"]
    if outcome.usage:
        parts += [str(outcome.usage)]
    if total or not outcome.failures:
        log.warning("%s", ", ".join(parts))
