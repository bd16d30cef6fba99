"""A function's signature as a command."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import pytest
from click.testing import CliRunner

from dragoman.cli.app import build
from dragoman.cli.command import Argument, Command, Group, Option


@dataclass
class Shared:
    dry_run: Annotated[bool, Option()] = False
    seconds: Annotated[float, Option(min=0, max=9)] = 1


def run(*arguments, **environment):
    called = {}

    def example(
        words: Annotated[list[str] | None, Argument()] = None,
        *,
        out: Annotated[Path, Option("-o")],
        files: Annotated[list[Path] | None, Option(envvar="FILES")] = None,
        pair: Annotated[tuple[Path, Path] | None, Option()] = None,
        shared: Shared,
    ):
        called.update(words=words, out=out, files=files, pair=pair, shared=shared)

    return CliRunner().invoke(Command(example), arguments, env=environment).exit_code, called


def test_what_is_left_out_has_its_default():
    expected = {"words": None, "out": Path("a"), "files": None, "pair": None, "shared": Shared()}
    assert run("-o", "a") == (0, expected)


def test_values_have_the_annotated_types():
    _, called = run("x", "-o", "-a", "--dry-run", "y", "--pair", "b", "c", FILES="my file")
    assert called == {
        "words": ["x", "y"],
        "out": Path("-a"),
        "files": [Path("my file")],
        "pair": (Path("b"), Path("c")),
        "shared": Shared(dry_run=True),
    }


@pytest.mark.parametrize("arguments", ["", "-o", "-o a --seconds 10", "-o a --seconds nan"])
def test_a_usage_error_exits_with_2(arguments):
    assert run(*arguments.split()) == (2, {})


def test_an_interrupt_exits_with_130_in_silence():
    def wait():
        raise KeyboardInterrupt

    result = CliRunner().invoke(Group(commands=[Command(wait)]), ["wait"])
    assert (result.exit_code, result.output) == (130, "")


@pytest.mark.parametrize(
    ("arguments", "address"),
    [("", None), ("--ray", "local"), ("--ray --json", "local"), ("--ray auto", "auto")],
)
def test_rays_address_may_be_left_out(arguments, address):
    translate = build("translate").commands["translate"]
    assert translate.make_context("translate", arguments.split()).params["ray"] == address
