"""Puts the commands together."""

import io
import logging
import os
import sys
from importlib import import_module

import click

from dragoman.cli.command import Command, Group
from dragoman.progress import print_above_bars

# Each command's module. Only the one that is asked for is loaded, which keeps start-up short.
_COMMANDS = {
    "translate": "translate",
    "transcribe": "transcribe",
    "check": "check",
    "sync": "sync",
    "status": "projects",
    "approve": "projects",
    "review": "review",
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


def build(only: str = "") -> Group:
    app = Group("dragoman", help="Fast Transformer translation on ordinary CPUs.")
    add_version = click.version_option(
        package_name="dragoman", message="dragoman %(version)s", help="Show the version."
    )
    for name in [only] if only in _COMMANDS else _COMMANDS:
        module = import_module(f"dragoman.cli.{_COMMANDS[name]}")
        app.add_command(Command(getattr(module, name)))
    if only not in _COMMANDS:
        app.add_command(import_module("dragoman.cli.models").build())
    return add_version(app)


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
    build("".join(sys.argv[1:2]))(sys.argv[1:], prog_name="dragoman")


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print_above_bars(f"dragoman: {record.getMessage()}")
