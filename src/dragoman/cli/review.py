"""dragoman review"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from dragoman.api.projects import open_project
from dragoman.cli import flags
from dragoman.cli.command import Option
from dragoman.cli.projects import ProjectFlags, Source
from dragoman.server.extra import check_installed


def review(
    path: Source = None,
    *,
    project: ProjectFlags,
    keys: flags.Keys = None,
    skip_keys: flags.SkipKeys = None,
    line_length: flags.LineLength = None,
    glossary: Annotated[
        Path | None, Option(help="Terms to show and check: CSV, TSV or TBX.")
    ] = None,
    memory: Annotated[
        list[Path] | None, Option(help="Earlier translations, for near matches. May be repeated.")
    ] = None,
    port: Annotated[
        int | None,
        Option(help="0 takes any that is free. Default: one for the project.", min=0, max=65535),
    ] = None,
    no_browser: Annotated[bool, Option(help="Only print the address.")] = False,
) -> None:
    """Read, correct and approve a project's translations in a browser. It needs no model."""
    check_installed("`dragoman review`")
    from dragoman.server.review.app import serve

    opened = open_project(path, **vars(project), keys=keys, skip_keys=skip_keys)
    opened = opened.with_limits(line_length, None)
    if glossary:
        opened = replace(opened, glossary={"": glossary})
    if memory:
        opened = replace(opened, memory={"": memory})
    serve(opened, port, not no_browser)
