"""Puts the commands together."""

import io
import logging
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from dragoman.cli import flags
from dragoman.cli.command import Command

# Each command's module. Only the one that is asked for is loaded, which keeps start-up short.
_COMMANDS = {
    "translate": "translate",
    "check": "check",
    "sync": "sync",
    "extract": "exchange",
    "merge": "exchange",
    "evaluate": "evaluate",
    "score": "evaluate",
    "attention": "attention",
    "parse": "parse",
    "summarize": "generate",
    "generate": "generate",
    "train": "train",
    "finetune": "train",
    "distill": "distill",
    "compare": "compare",
    "serve": "serve",
}


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("dragoman", version("dragoman"))
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Fast Transformer translation on ordinary CPUs."""


def build(only: str = "") -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name in [only] if only in _COMMANDS else _COMMANDS:
        module = import_module(f"dragoman.cli.{_COMMANDS[name]}")
        app.command(cls=Command)(flags.with_groups(getattr(module, name)))
    if only not in _COMMANDS:
        app.add_typer(import_module("dragoman.cli.models").build(), name="models")
    return app


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    log = logging.getLogger("dragoman")
    log.addHandler(_Notices())
    log.setLevel(logging.INFO if sys.stderr.isatty() else logging.WARNING)
    log.propagate = False
    build("".join(sys.argv[1:2]))(_with_ray_address(sys.argv[1:]), prog_name="dragoman")


def _with_ray_address(arguments: list[str]) -> list[str]:
    """Typer has no option whose value may be left out."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    pairs = zip(arguments[:end], [*arguments[1:end], "-"], strict=False)
    bare = ("--ray=local" if one == "--ray" and after[:1] == "-" else one for one, after in pairs)
    return [*bare, *arguments[end:]]


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looks stderr up each time, because a progress bar redirects it.
        print(f"dragoman: {record.getMessage()}", file=sys.stderr)
