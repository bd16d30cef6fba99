"""dragoman parse"""

from collections.abc import Iterable
from typing import Annotated

from typer import Argument, Option

from dragoman.cli import flags
from dragoman.cli.streams import print_json, stdin_chunks
from dragoman.pipeline.feed import Feed
from dragoman.text.lines import decode_lines
from dragoman.translator import load


def parse(
    model: Annotated[str, Option("-m", "--model", help="A parser's folder.")],
    text: Annotated[list[str] | None, Argument(help="Default: the lines of stdin.")] = None,
    tokenised: Annotated[
        bool, Option("--tokenised", "--tokenized", help="Each line is one sentence's words.")
    ] = False,
    draw: Annotated[bool, Option("--draw", help="Draw each tree.")] = False,
    beam: flags.Beam = None,
    exact: flags.Exact = False,
    threads: flags.Threads = None,
    backend: flags.Backend = None,
    precision: flags.Precision = None,
    device: flags.Device = None,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
) -> None:
    """Print a constituency tree for each sentence."""
    parser = load(model, backend=backend, precision=precision, device=device, threads=threads)
    lines: Iterable[str] = text or Feed(decode_lines(stdin_chunks(), "stdin", encoding))
    for tree in parser._trees(lines, tokenised, {"beam": beam, "exact": exact}):
        if json:
            print_json({"tree": str(tree), "words": tree.words, "tags": tree.tags})
        else:
            print(tree.drawn() + "\n" if draw else tree if tree.words else "", flush=True)
