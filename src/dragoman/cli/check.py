"""dragoman check"""

import logging
from pathlib import Path
from typing import Annotated

from click.exceptions import Exit

from dragoman.cli import flags
from dragoman.cli.command import Argument, Option
from dragoman.cli.streams import print_json
from dragoman.workflows.review.checked import Checked
from dragoman.workflows.summary import needing_a_look

# Somebody else's text must neither break the list's lines nor steer the terminal.
_ESCAPES = {
    code: repr(chr(code))[1:-1] for code in (*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029)
}
log = logging.getLogger("dragoman")


def check(
    file: Annotated[
        Path, Argument(metavar="SOURCE", help="One segment a line; or a PO, XLIFF or TMX file.")
    ],
    translation: Annotated[Path | None, Argument(help="The translation of each line.")] = None,
    *,
    source: flags.Source = None,
    target: flags.Target = None,
    rules_only: Annotated[
        bool, Option("--rules-only", help="Leave out the second opinion, and so need no model.")
    ] = False,
    strict: Annotated[
        bool, Option("--strict", help="Exit with 1 if anything needs review.")
    ] = False,
    report: flags.ReportFile = None,
    threads: flags.Threads = None,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
) -> None:
    """Find the segments of anybody's translation that need a look."""
    from dragoman.api.checking import Checking, check_files, not_translated

    how = Checking(source, target, rules_only, report, threads, encoding)
    paths = [file, translation] if translation else [file]
    segments, untranslated = check_files(paths, how)
    for segment in segments:
        if json:
            print_json(segment.record())
        elif segment.review:
            print(_plain(segment), flush=True)
    to_review = sum(segment.review for segment in segments)
    summary = needing_a_look(to_review, len(segments), "line" if translation else "segment")
    if untranslated:
        summary += f"; {not_translated(untranslated)}"
    log.warning("%s", summary)
    raise Exit(1 if strict and to_review else 0)


def _plain(segment: Checked) -> str:
    lines = [
        f"{segment.where}: {segment.reason} (risk {segment.risk:.2f})",
        f"  {segment.source_language}: {segment.source}",
        f"  {segment.target_language}: {segment.text}",
    ]
    return "\n".join(line.translate(_ESCAPES) for line in lines)
