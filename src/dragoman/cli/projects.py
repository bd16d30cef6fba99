"""dragoman status, dragoman approve, and the flags that name a project."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

from click.exceptions import Exit

from dragoman.api import projects as api
from dragoman.cli import flags
from dragoman.cli.command import Argument, Option
from dragoman.cli.streams import print_json
from dragoman.projects.status import FileStatus
from dragoman.workflows.summary import counted

_COLUMNS = ("approved", "draft", "stale", "missing", "findings")
log = logging.getLogger("dragoman")

Source = Annotated[
    Path | None,
    Argument(metavar="[SOURCE]", help="A file or a folder. Default: read dragoman.toml."),
]


@dataclass(frozen=True)
class ProjectFlags:
    out: Annotated[
        Path | None,
        Option("-o", "--out", help="Where the translations are. {lang} is the language."),
    ] = None
    target: Annotated[str | None, Option("--to", help="The languages, such as de,fr.")] = None
    source: Annotated[str | None, Option("--from", help="The source's. Default: en.")] = None
    lock: Annotated[
        Path | None, Option(help="The state file. Default: dragoman.lock, above the translations.")
    ] = None
    format: Annotated[str | None, Option(help="The source's. Default: by its suffix.")] = None
    encoding: Annotated[
        str | None, Option(help="Of files with no byte order mark. Default: utf-8.")
    ] = None


def status(
    path: Source = None,
    *,
    project: ProjectFlags,
    keys: flags.Keys = None,
    skip_keys: flags.SkipKeys = None,
    strict: Annotated[bool, Option(help="Exit with 1 unless all is approved.")] = False,
    report: flags.ReportFile = None,
    json: flags.Json = False,
) -> None:
    """Count what is approved, a draft, stale or missing in a project. It needs no model."""
    found = api.status(path, **vars(project), keys=keys, skip_keys=skip_keys, report=report)
    if json:
        print_json(found.record())
    else:
        print(_table(found.files))
    show_problems(found.warnings, found.failures)
    raise Exit(2 if found.failures else int(strict and not found.is_approved))


def _table(files: Sequence[FileStatus]) -> str:
    rows = [["language", *_COLUMNS, "file"]]
    for language in dict.fromkeys(file.language for file in files):
        own = [asdict(file) for file in files if file.language == language]
        if len(own) > 1:
            own.append(
                {name: sum(each[name] for each in own) for name in _COLUMNS} | {"file": "(all)"}
            )
        rows += [[language, *(f"{each[c]:,}" for c in _COLUMNS), each["file"]] for each in own]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([first.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), last])
        for first, *numbers, last in rows
    )


def approve(
    files: Annotated[
        list[Path] | None,
        Argument(
            metavar="[FILE]...",
            help="Translations, sources or folders. Default: all. With --out, SOURCE comes first.",
        ),
    ] = None,
    *,
    project: ProjectFlags,
    keys: Annotated[
        list[str] | None,
        Option(help="Only these keys, or paragraphs with this source. * is any text."),
    ] = None,
    json: flags.Json = False,
) -> None:
    """Mark translations as read, and dismiss their findings until either text changes."""
    done = api.approve(*files or (), **vars(project), keys=keys)
    if json:
        print_json(asdict(done))
    show_problems(done.warnings, done.failures)
    log.warning("%s approved in %s", f"{done.approved:,}", counted(len(done.files), "file"))
    raise Exit(2 if done.failures else 0)


def show_problems(warnings: Sequence[str], failures: Sequence[str]) -> None:
    for warning in warnings:
        log.warning("warning: %s", warning)
    for failure in failures:
        log.error("error: %s", failure)
