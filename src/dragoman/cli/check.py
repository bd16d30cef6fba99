"""dragoman check"""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from click.exceptions import Exit

from dragoman.cli import flags
from dragoman.cli.command import Argument, Option
from dragoman.cli.streams import print_json
from dragoman.errors import InputError
from dragoman.workflows.review.annotations import annotation, command
from dragoman.workflows.review.checked import Checked
from dragoman.workflows.summary import needing_a_look

if TYPE_CHECKING:
    from dragoman.api.checking import Outcome

# Somebody else's text must neither break the list's lines nor steer the terminal.
_ESCAPES = {
    code: repr(chr(code))[1:-1] for code in (*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029)
}
log = logging.getLogger("dragoman")


def check(
    file: Annotated[
        Path | None,
        Argument(
            metavar="[SOURCE]",
            help="A catalogue, a file of lines, or a bilingual file. Default: read dragoman.toml.",
        ),
    ] = None,
    translation: Annotated[
        Path | None, Argument(help="The translation of each key, or of each line.")
    ] = None,
    *,
    source: flags.Source = None,
    target: Annotated[
        str | None, Option("--to", help="The target language. A project takes several: de,fr.")
    ] = None,
    out: Annotated[
        Path | None, Option("-o", "--out", help="Where SOURCE's translations are, as for sync.")
    ] = None,
    lock: Annotated[Path | None, Option(help="The project's state file, as for sync.")] = None,
    glossary: Annotated[
        Path | None,
        Option(help="Terms that must be used: CSV, TSV or TBX. Default: the project's."),
    ] = None,
    rules_only: Annotated[
        bool, Option("--rules-only", help="Leave out the second opinion, and so need no model.")
    ] = False,
    strict: Annotated[
        bool, Option("--strict", help="Exit with 1 if anything needs review.")
    ] = False,
    github: Annotated[
        bool, Option("--github", help="Print annotations for GitHub Actions.")
    ] = False,
    report: flags.ReportFile = None,
    threads: flags.Threads = None,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
) -> None:
    """Find the segments of anybody's translation that need a look."""
    from dragoman.api.checking import Checking, check_files, not_asked, not_translated
    from dragoman.cli.projects import show_problems

    if json and github:
        raise InputError("--json and --github both print; give one, or use --report for records")
    how = Checking(source, target, rules_only, report, threads, encoding, glossary, out, lock)
    try:
        done = check_files([path for path in (file, translation) if path], how)
    except InputError as error:
        if not github:
            raise
        print(command("error", _escaped(str(error))))
        raise Exit(2) from None
    to_review = sorted((s for s in done.segments if s.review), key=lambda s: not s.is_certain)
    if json:
        for segment in done.segments:
            print_json(segment.record())
    else:
        for text in _annotations(done, to_review) if github else map(_plain, to_review):
            print(text, flush=True)
    if not github:  # The runner reads commands from stderr too, and these quote users' text.
        show_problems(done.warnings, done.failures)
    summary = needing_a_look(len(to_review), len(done.segments), done.unit)
    if done.untranslated:
        summary += f"; {not_translated(done.untranslated)}"
    if done.unasked and not rules_only:
        summary += f"; {not_asked(done.unasked)}"
    log.warning("%s", summary)
    raise Exit(2 if done.failures else 1 if strict and to_review else 0)


def _annotations(done: "Outcome", to_review: list[Checked]) -> Iterator[str]:
    yield from (command("error", _escaped(failure)) for failure in done.failures)
    yield from (annotation(each, _described(each, each.reason)) for each in to_review)
    yield from (command("warning", _escaped(warning)) for warning in done.warnings)


def _plain(segment: Checked) -> str:
    return _described(segment, f"{segment.where}: {segment.reason} (risk {segment.risk:.2f})")


def _described(segment: Checked, head: str) -> str:
    source, text = segment.source_language, segment.target_language
    lines = [head, f"  {source}: {segment.source}", f"  {text}: {segment.text}"]
    return "\n".join(map(_escaped, lines))


def _escaped(text: str) -> str:
    return text.translate(_ESCAPES)
