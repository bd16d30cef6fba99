"""dragoman parse"""

from collections.abc import Iterable
from typing import Annotated

from dragoman.cli import flags
from dragoman.cli.command import Argument, Option
from dragoman.cli.streams import print_json, stdin_chunks
from dragoman.models.importers.resolve import resolve
from dragoman.models.routing.choosing import find_route, only_leg
from dragoman.pipeline.model import LoadedModel
from dragoman.runtime.plan import search_options
from dragoman.text.feed import Feed
from dragoman.text.lines import decode_lines


def parse(
    text: Annotated[list[str] | None, Argument(help="Default: the lines of stdin.")] = None,
    *,
    model: flags.Model,
    tokenised: Annotated[
        bool, Option("--tokenised", "--tokenized", help="Each line is one sentence's words.")
    ] = False,
    draw: Annotated[bool, Option(help="Draw each tree.")] = False,
    how: flags.Searching,
    hardware: flags.Hardware,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
) -> None:
    """Print a constituency tree for each sentence."""
    from dragoman.research.parsing.parser import parse_lines

    route = find_route([resolve(model).path], None, None)
    parser = LoadedModel(only_leg(route), hardware.compute())
    search = search_options(parser.config, parser.config.search, how.changes())
    lines: Iterable[str] = text or Feed(decode_lines(stdin_chunks(), "stdin", encoding))
    for tree in parse_lines(lines, tokenised, parser, search):
        if json:
            print_json({"tree": str(tree), "words": tree.words, "tags": tree.tags})
        else:
            print(tree.drawn() + "\n" if draw else tree if tree.words else "", flush=True)
