"""dragoman translate"""

import logging
import os
import stat
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

from typer import Argument, Exit, Option

from dragoman.cli import flags
from dragoman.cli.streams import print_json, stdin_chunks
from dragoman.errors import InputError
from dragoman.models.routing.choosing import find_route, target_codes
from dragoman.pipeline.records import Finished, Sentence, Translation
from dragoman.progress import with_progress
from dragoman.runtime.executor import Caller, Executor
from dragoman.runtime.plan import Options, Plan, Planner
from dragoman.text.feed import Feed
from dragoman.text.lines import decode_lines
from dragoman.workflows.output_paths import output_paths
from dragoman.workflows.review.checked import checked, reason, skipped_checks
from dragoman.workflows.review.paths import reviews_for
from dragoman.workflows.review.report import ReviewReport, check_suffix
from dragoman.workflows.summary import Report, needing_a_look

if TYPE_CHECKING:
    from dragoman.cluster.translating import Cluster

_SENTENCE_KEYS = ("source", "text", "origin", "score", "warnings")
_OPINION_KEYS = ("risk", "review", "doubted_source", "doubted_text")
log = logging.getLogger("dragoman")

Format = Annotated[str | None, Option(help="The document's. Default: by its suffix.")]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace translations that the document has.")
]
Keys = Annotated[
    list[str] | None, Option(help="Translate only these keys or columns. * is any text.")
]
SkipKeys = Annotated[list[str] | None, Option(help="Leave these as they are.")]
Targets = Annotated[
    str | None, Option("--to", help="The target language, such as de, or several: de,fr.")
]


def translate(
    text: Annotated[list[str] | None, Argument(help="Default: the lines of stdin.")] = None,
    *,
    input: Annotated[Path | None, Option("-i", "--input", help="A document or a folder.")] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", help="Where it is written. {lang} is the target.")
    ] = None,
    format: Format = None,
    overwrite: Overwrite = False,
    force: flags.Force = False,
    keys: Keys = None,
    skip_keys: SkipKeys = None,
    model: flags.Models = None,
    catalogue: flags.Catalogue = None,
    source: flags.Source = None,
    target: Targets = None,
    how: flags.Translating,
    alternatives: Annotated[int, Option(help="Also give up to so many other translations.")] = 0,
    report: flags.ReportFile = None,
    ray: Annotated[
        str | None, Option(metavar="[ADDRESS]", help="Run on a Ray cluster. Default: a local one.")
    ] = None,
    hardware: flags.Hardware,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
) -> None:
    """Translate the arguments, a document, or stdin with one line out for each line in."""
    if (
        (input is None) != (output is None)
        or (input and text)
        or (not input and (format or overwrite or keys or skip_keys))
    ):
        raise InputError("a document needs both -i and -o, and no TEXT; give just those")
    codes, compute = target_codes(target), hardware.compute()
    output_paths(output, codes)  # Refuses several targets with one path, before any work.
    if report:
        check_suffix(report)
    lines = decode_lines(stdin_chunks(), "stdin", encoding)
    if source and source.lower() == "auto":
        from dragoman.cli import detecting

        if input or text:
            sample = (
                detecting.first_words(input, format, encoding) if input else " ".join(text or [])
            )
        else:
            sample, lines = detecting.first_lines(lines, typed=os.isatty(0))
        source = detecting.detected(sample, model or [])
    options = how.options() | Options(alternatives=alternatives)
    routes = [find_route(model or [], source, code, catalogue) for code in codes]
    written = [code or route.target for code, route in zip(codes, routes, strict=True)]
    outputs = output_paths(output, written)
    reviews = reviews_for(report, written, options, input, outputs, (0, 1, 2), force)
    plans = Planner().plans(routes, options, encoding)
    runner: Executor | Cluster
    if ray:
        from dragoman.cluster import translating

        runner = translating.Cluster(ray, compute)
    else:
        runner = Executor(compute)
        runner.load_plans(plans)

    if input and output:
        from dragoman.workflows.files import FileOptions, patterns, translate_files

        targets = list(zip(plans, outputs, strict=True))
        file_options = FileOptions(
            format, encoding, overwrite, patterns(keys), patterns(skip_keys), force, not source
        )
        show_report(translate_files(input, targets, file_options, runner, reviews), json)

    [plan], unit, sources = plans, "text" if text else "line", deque[str]()
    texts = _noted(text or lines, sources) if reviews else text or lines
    done: Iterable[Finished]
    if text or not isinstance(runner, Executor):
        done = list(runner.translate(texts, plan)) if text else runner.translate(texts, plan)
    else:
        done = runner.translate(feed := Feed(texts), plan, Caller(feed=feed))
        # On a terminal the results are their own progress, and a bar would garble typing.
        if not sys.stdout.isatty() and not os.isatty(0):
            done = with_progress(done, "translating", _count_stdin_lines())
    for review in reviews:
        done = _reported(done, sources, unit, plan, review)
    if summary := _show(done, unit, plan, json):
        log.warning("%s", summary)


def show_report(report: Report, json: bool) -> NoReturn:
    for warning in report.warnings:
        log.warning("warning: %s", warning)
    for copy in dict.fromkeys(report.copies):
        if copy.reason and f"{copy.file}: {copy.reason}" not in report.warnings:
            log.warning("copied: %s: %s", copy.file, copy.reason)
    for doubt in report.doubts:
        log.warning("review: %s", doubt)
    for failure in report.failures:
        log.error("error: %s", failure)
    if json:
        print_json(asdict(report))
    log.warning("%s", report)
    raise Exit(2 if report.failures else 0)


def _show(done: Iterable[Finished], unit: str, plan: Plan, json: bool) -> str | None:
    """Gives the summary, if anything needs a look."""
    number = to_review = 0
    for number, (translation, *_) in enumerate(done, 1):
        to_review += translation.review
        for warning in translation.warnings:
            log.warning("warning: %s %d: %s", unit, number, warning)
        if translation.review and not translation.warnings:
            log.warning("review: %s %d: %s", unit, number, reason(translation))
        if json:
            record = _record(translation)
            if plan.settings[-1].alternatives:
                record["alternatives"] = list(map(_record, translation.alternatives))
            if plan.encoder:
                record["reason"] = reason(translation)
                record["skipped"] = skipped_checks(plan.route.source, plan.route.target)
            print_json(record)
        else:
            print(f"{_plain(translation)}\n", end="", flush=True)  # In one write.
    return needing_a_look(to_review, number, unit) if to_review else None


def _record(translation: Translation) -> dict[str, object]:
    sentences = [
        {name: getattr(each, name) for name in _SENTENCE_KEYS} | _opinion(each)
        for each in translation.sentences
    ]
    return {
        "text": translation.text,
        "score": translation.score,
        "warnings": translation.warnings,
        "review": translation.review,
        "sentences": sentences,
    } | _opinion(translation)


def _opinion(judged: Sentence | Translation) -> dict[str, object]:
    return {} if judged.risk is None else {name: getattr(judged, name) for name in _OPINION_KEYS}


def _noted(lines: Iterable[str], sources: deque[str]) -> Iterator[str]:
    for line in lines:
        sources.append(line)
        yield line


def _reported(
    done: Iterable[Finished], sources: deque[str], unit: str, plan: Plan, review: ReviewReport
) -> Iterator[Finished]:
    """Passes the results on, and writes the report after the last."""
    for number, finished in enumerate(done, 1):
        source, text = (
            s.removesuffix("\r") for s in (sources.popleft(), finished.translation.text)
        )
        segment = replace(checked(source, text, finished.translation), place=f"{unit} {number}")
        review.add([segment], plan.route.source, plan.route.target)
        yield finished
    review.write()


def _plain(translation: Translation) -> str:
    """Alternatives follow on the same line, after tabs. A CRLF's CR stays at the end."""
    *texts, last = [translation.text, *(other.text for other in translation.alternatives)]
    return "\t".join([*(text.removesuffix("\r") for text in texts), last])


def _count_stdin_lines() -> int | None:
    """For the progress bar, where stdin is a file."""
    if not sys.stderr.isatty() or not stat.S_ISREG(os.fstat(0).st_mode):
        return None
    start = os.lseek(0, 0, os.SEEK_CUR)
    count = sum(chunk.count(b"\n") for chunk in stdin_chunks())
    os.lseek(0, start, os.SEEK_SET)
    return count
