"""dragoman sync"""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from click.exceptions import Exit

from dragoman.api import sync as api
from dragoman.cli import flags
from dragoman.cli.command import Argument, Option
from dragoman.cli.streams import print_json
from dragoman.projects.outcome import Synced
from dragoman.workflows.summary import counted

_MOST_SHOWN = 20
log = logging.getLogger("dragoman")


@dataclass(frozen=True)
class _Translating(flags.Translating):
    """Here --check has another meaning."""

    check: Annotated[
        bool, Option("--second-opinion", help="Also list new translations with a high risk.")
    ] = False


def sync(
    path: Annotated[
        Path | None,
        Argument(metavar="[SOURCE]", help="A file or a folder. Default: read dragoman.toml."),
    ] = None,
    *,
    out: Annotated[
        Path | None,
        Option("-o", "--out", help="Where the translations are. {lang} is the language."),
    ] = None,
    target: Annotated[str | None, Option("--to", help="The languages, such as de,fr.")] = None,
    source: Annotated[str | None, Option("--from", help="The source's. Default: en.")] = None,
    lock: Annotated[
        Path | None, Option(help="The state file. Default: dragoman.lock, above the translations.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--check", help="Write nothing, and exit with 1 if anything is due.")
    ] = False,
    accept: Annotated[
        bool, Option("--accept", help="Take what is listed for review as read and right.")
    ] = False,
    format: Annotated[str | None, Option(help="The source's. Default: by its suffix.")] = None,
    keys: flags.Keys = None,
    skip_keys: flags.SkipKeys = None,
    model: flags.Models = None,
    catalogue: flags.Catalogue = None,
    how: _Translating,
    report: flags.ReportFile = None,
    hardware: flags.Hardware,
    encoding: Annotated[
        str | None, Option(help="Of files with no byte order mark. Default: utf-8.")
    ] = None,
    json: flags.Json = False,
) -> None:
    """Bring a project's translations up to date, and keep what people have corrected."""
    options: dict[str, Any] = {**how.options(), **vars(hardware)}
    outcome = api.sync(
        path,
        out,
        target=target,
        source=source,
        model=model,
        catalogue=catalogue,
        lock=lock,
        check=dry_run,
        accept=accept,
        second_opinion=options.pop("check"),
        format=format,
        encoding=encoding,
        keys=keys,
        skip_keys=skip_keys,
        report=report,
        **options,
    )
    _show(outcome, dry_run)
    if json:
        print_json(outcome.record())
    raise Exit(2 if outcome.failures else int(dry_run and outcome.due))


def _show(outcome: Synced, dry_run: bool) -> None:
    due = [file for file in outcome.files if file.due]
    for file in due:
        log.warning("%s: %s", "due" if dry_run else "updated", file)
    for warning in outcome.warnings:
        log.warning("warning: %s", warning)
    # What this run has translated comes first, since the rest was shown before.
    updated = {file.file for file in due}
    review = sorted(outcome.review, key=lambda each: each.file not in updated)
    for each in review[:_MOST_SHOWN]:
        log.warning("review: %s: %s", each.where, " ".join(each.reason.split()))
    for failure in outcome.failures:
        log.error("error: %s", failure)
    total = len(outcome.files)
    parts = [f"{len(due):,} of {counted(total, 'file')} {'due' if dry_run else 'updated'}"]
    if count := outcome.translated:
        parts += [f"{counted(count, 'segment')} {'to translate' if dry_run else 'translated'}"]
    if review:
        more = " (--report lists them all)" if len(review) > _MOST_SHOWN else ""
        parts += [f"{len(review):,} to review{more}"]
    if outcome.failures:
        parts += [f"{len(outcome.failures):,} failed"]
    if total or not outcome.failures:
        log.warning("%s", ", ".join(parts))
