"""dragoman translate"""

import logging
import os
import stat
import sys
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, NoReturn

from click.exceptions import Exit

from dragoman.api.translator import TextOptions, Translator, load
from dragoman.checks.rules import skipped_checks
from dragoman.cli import flags
from dragoman.cli.command import Argument, Option
from dragoman.cli.streams import print_json, stdin_chunks
from dragoman.errors import InputError
from dragoman.models.routing.choosing import find_routes, target_codes
from dragoman.pipeline.records import Sentence, Translation
from dragoman.progress import with_progress
from dragoman.text.feed import Feed
from dragoman.text.lines import decode_lines
from dragoman.workflows.output_paths import output_paths
from dragoman.workflows.review.checked import reason
from dragoman.workflows.review.report import check_suffix
from dragoman.workflows.summary import Report, needing_a_look

_SENTENCE_KEYS = ("source", "text", "origin", "score", "warnings")
_OPINION_KEYS = ("risk", "review", "doubted_source", "doubted_text")
log = logging.getLogger("dragoman")


def translate(
    text: Annotated[list[str] | None, Argument(help="Default: the lines of stdin.")] = None,
    *,
    input: Annotated[Path | None, Option("-i", "--input", help="A document or a folder.")] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", help="Where it is written. {lang} is the target.")
    ] = None,
    document: flags.Document,
    bilingual: Annotated[
        bool, Option(help="Write a document with its source beside each translation.")
    ] = False,
    force: flags.Force = False,
    choice: flags.ModelChoiceForTargets,
    how: flags.Translating,
    alternatives: Annotated[int, Option(help="Also give up to so many other translations.")] = 0,
    details: Annotated[
        bool, Option(help="With --json: each sentence's tokens, and its word alignment.")
    ] = False,
    report: flags.ReportFile = None,
    ray: Annotated[
        str | None,
        Option(
            metavar="[ADDRESS]",
            is_flag=False,
            flag_value="local",
            help="Run on a Ray cluster. Default: a local one.",
        ),
    ] = None,
    hardware: flags.Hardware,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
) -> None:
    """Translate the arguments, a document, or stdin with one line out for each line in."""
    has_flags = bilingual or any(vars(document).values())
    if (input is None) != (output is None) or (input and text) or (has_flags and not input):
        raise InputError("a document needs both -i and -o, and no TEXT; give just those")
    if details and (input or ray or not json):
        raise InputError("--details is for lines of text; give --json, and neither -i nor --ray")
    output_paths(output, target_codes(choice.target))  # Refuses one path for several targets early.
    if report:
        check_suffix(report)
    lines = decode_lines(stdin_chunks(), "stdin", encoding)
    if choice.source and choice.source.lower() == "auto":
        from dragoman.workflows import detecting

        if input:
            sample = detecting.first_words(input, document.format, encoding)
        elif text:
            sample = " ".join(text)
        else:
            sample, lines = detecting.first_lines(lines, typed=os.isatty(0))
        choice = replace(choice, source=detecting.detected(sample, choice.model or []))
    if ray:
        from dragoman.cluster.translating import Cluster

        cluster = Cluster(ray, hardware.compute())
        routes = find_routes(choice.model, choice.source, choice.target, choice.preference)
        translator = Translator(routes, cluster, not choice.source)
    else:
        translator = load(**vars(choice), **vars(hardware))
    options = TextOptions(
        **how.options(), alternatives=alternatives, encoding=encoding, force=force
    )

    if input and output:
        summary = translator.translate_file(
            input, output, bilingual=bilingual, report=report, **vars(document), **options
        )
        show_report(summary, json)
    done: Iterable[Translation]
    if text:
        done = translator.translate(text, report=report, details=details, **options)
    else:
        total = _count_stdin_lines()
        done = translator.stream(
            lines if ray else Feed(lines), report=report, details=details, **options
        )
        # On a terminal the results are their own progress, and a bar would garble typing.
        if not sys.stdout.isatty() and not os.isatty(0) and not ray:
            done = with_progress(done, "translating", total)
    skipped = skipped_checks(translator.source, translator.target) if how.check else None
    if doubts := _show(done, "text" if text else "line", json, bool(alternatives), skipped):
        log.warning("%s", doubts)
    if translator.usage:
        log.warning("%s", translator.usage)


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


def _show(
    done: Iterable[Translation],
    unit: str,
    json: bool,
    alternatives: bool,
    skipped: tuple[str, ...] | None,
) -> str | None:
    """Returns a summary if anything needs a look. `skipped` is None without --check."""
    number = to_review = 0
    for number, translation in enumerate(done, 1):
        to_review += translation.review
        for warning in translation.warnings:
            log.warning("warning: %s %d: %s", unit, number, warning)
        if translation.review and not translation.warnings:
            log.warning("review: %s %d: %s", unit, number, reason(translation))
        if json:
            record = _record(translation)
            if alternatives:
                record["alternatives"] = list(map(_record, translation.alternatives))
            if skipped is not None:
                record["reason"] = reason(translation)
                record["skipped"] = (*skipped, *translation.skipped)
            print_json(record)
        else:
            print(f"{_plain(translation)}\n", end="", flush=True)  # In one write.
    return needing_a_look(to_review, number, unit) if to_review else None


def _record(translation: Translation) -> dict[str, object]:
    sentences = [
        {name: getattr(each, name) for name in _SENTENCE_KEYS} | _opinion(each) | _details(each)
        for each in translation.sentences
    ]
    return {
        "text": translation.text,
        "model": translation.model or None,
        "score": translation.score,
        "warnings": translation.warnings,
        "review": translation.review,
        "sentences": sentences,
    } | _opinion(translation)


def _details(sentence: Sentence) -> dict[str, object]:
    tokens, links = ([x._asdict() for x in each] for each in (sentence.tokens, sentence.alignment))
    return {"tokens": tokens, "alignment": links} if tokens else {}


def _opinion(judged: Sentence | Translation) -> dict[str, object]:
    return {} if judged.risk is None else {name: getattr(judged, name) for name in _OPINION_KEYS}


def _plain(translation: Translation) -> str:
    """Alternatives follow on the same line, after tabs. A CRLF's CR stays at the end."""
    *texts, last = [translation.text, *(other.text for other in translation.alternatives)]
    return "\t".join([*(text.removesuffix("\r") for text in texts), last])


def _count_stdin_lines() -> int | None:
    """Counts stdin's lines for the progress bar, if stdin is a file."""
    if not sys.stderr.isatty() or not stat.S_ISREG(os.fstat(0).st_mode):
        return None
    start = os.lseek(0, 0, os.SEEK_CUR)
    count = sum(chunk.count(b"\n") for chunk in stdin_chunks())
    os.lseek(0, start, os.SEEK_SET)
    return count
