"""dragoman translate"""

import logging
import os
import stat
import sys
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from dragoman.cli import flags
from dragoman.cli.streams import print_json, stdin_chunks
from dragoman.errors import InputError
from dragoman.pipeline.feed import Feed
from dragoman.progress import with_progress
from dragoman.text.lines import decode_lines
from dragoman.translator import Options, Translation, load

log = logging.getLogger("dragoman")


def translate(
    text: Annotated[list[str] | None, Argument(help="Default: the lines of stdin.")] = None,
    input: Annotated[Path | None, Option("-i", "--input", help="A document or a folder.")] = None,
    output: Annotated[Path | None, Option("-o", "--output", help="Where it is written.")] = None,
    format: Annotated[str | None, Option(help="The document's. Default: by its suffix.")] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace translations that the document has.")
    ] = False,
    model: flags.Model = None,
    source: flags.Source = None,
    target: flags.Target = None,
    beam: flags.Beam = None,
    length_penalty: flags.LengthPenalty = None,
    exact: flags.Exact = False,
    no_split: flags.NoSplit = False,
    no_guard: flags.NoGuard = False,
    glossary: flags.Glossary = None,
    memory: flags.Memory = None,
    context: flags.Context = 0,
    alternatives: Annotated[int, Option(help="Also give up to so many other translations.")] = 0,
    batch_size: flags.BatchSize = None,
    ray: Annotated[
        str | None, Option(metavar="[ADDRESS]", help="Run on a Ray cluster. Default: a local one.")
    ] = None,
    threads: flags.Threads = None,
    backend: flags.Backend = None,
    precision: flags.Precision = None,
    device: flags.Device = None,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
) -> None:
    """Translate the arguments, a document, or stdin with one line out for each line in."""
    if (
        (input is None) != (output is None)
        or (input and text)
        or (not input and (format or overwrite))
    ):
        raise InputError("a document needs both -i and -o, and no TEXT; give just those")
    lines = decode_lines(stdin_chunks(), "stdin", encoding)
    if source and source.lower() == "auto":
        from dragoman.cli import detecting

        if input or text:
            sample = (
                detecting.first_words(input, format, encoding) if input else " ".join(text or [])
            )
        else:
            sample, lines = detecting.first_lines(lines, typed=os.isatty(0))
        source = detecting.detected(sample, model)
    translator = load(
        model,
        source=source,
        target=target,
        backend=backend,
        precision=precision,
        device=device,
        threads=threads,
    )
    options = Options(
        beam=beam,
        length_penalty=length_penalty,
        exact=exact,
        split=not no_split,
        guard=not no_guard,
        glossary=glossary,
        memory=memory,
        context=context,
        alternatives=alternatives,
        batch_size=batch_size,
    )
    cluster = None
    if ray:
        from dragoman.cluster.translating import Cluster

        cluster = Cluster(translator, translator._settings(options), ray)
    if input and output:
        job = translator._job(translator._settings(options), format, encoding, overwrite)
        report = cluster.documents(job, input, output) if cluster else job.run(input, output)
        for warning in report.warnings:
            log.warning("warning: %s", warning)
        for failure in report.failures:
            log.error("error: %s", failure)
        if json:
            print_json(asdict(report))
        log.warning("%s", report)
        raise Exit(2 if report.failures else 0)

    warned = 0
    translations: Iterable[Translation]
    if cluster:
        translations = cluster.lines(text or lines)
    elif text:
        translations = translator.translate(text, **options)
    else:
        translations = translator.stream(Feed(lines), **options)
        # On a terminal the results are their own progress, and a bar would garble typing.
        if not sys.stdout.isatty() and not os.isatty(0):
            translations = with_progress(translations, "translating", _count_stdin_lines())
    for number, translation in enumerate(translations, 1):
        warned += len(translation.warnings)
        for warning in translation.warnings:
            log.warning("warning: %s %d: %s", "text" if text else "line", number, warning)
        if json:
            record = asdict(translation)
            for holder in record["alternatives"] if alternatives else [record]:
                del holder["alternatives"]
            print_json(record)
        else:
            print(_plain(translation), flush=True)
    if warned > 1:
        log.warning("%d warnings", warned)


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
