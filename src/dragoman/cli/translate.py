"""dragoman translate"""

import logging
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from dragoman.cli import flags
from dragoman.cli.output import print_json
from dragoman.pipeline.feed import Feed
from dragoman.progress import with_progress
from dragoman.text.lines import CHUNK, decode_lines
from dragoman.translator import Options, Translation, load

log = logging.getLogger("dragoman")


def translate(
    text: Annotated[list[str] | None, Argument(help="Default: the lines of stdin.")] = None,
    model: flags.Model = None,
    source: flags.Source = None,
    target: flags.Target = None,
    beam: flags.Beam = None,
    length_penalty: flags.LengthPenalty = None,
    exact: flags.Exact = False,
    no_split: flags.NoSplit = False,
    alternatives: Annotated[int, Option(help="Also give up to so many other translations.")] = 0,
    batch_size: flags.BatchSize = None,
    threads: flags.Threads = None,
    backend: flags.Backend = None,
    precision: flags.Precision = None,
    device: flags.Device = None,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
) -> None:
    """Translate the arguments, or stdin with one line out for each line in."""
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
        alternatives=alternatives,
        batch_size=batch_size,
    )
    translations: Iterable[Translation]
    if text:
        translations = translator.translate(text, **options)
    else:
        translations = translator.stream(Feed(decode_lines(_stdin(), "stdin", encoding)), **options)
        # On a terminal the results are their own progress, and a bar would garble typing.
        if not sys.stdout.isatty() and not os.isatty(0):
            translations = with_progress(translations, "translating", _count_stdin_lines())
    for number, translation in enumerate(translations, 1):
        for warning in translation.warnings:
            log.warning("warning: %s %d: %s", "text" if text else "line", number, warning)
        if json:
            record = asdict(translation)
            for holder in record["alternatives"] if alternatives else [record]:
                del holder["alternatives"]
            print_json(record)
        else:
            print(_plain(translation), flush=True)


def _plain(translation: Translation) -> str:
    """Alternatives follow on the same line, after tabs. A CRLF's CR stays at the end."""
    *texts, last = [translation.text, *(other.text for other in translation.alternatives)]
    return "\t".join([*(text.removesuffix("\r") for text in texts), last])


def _stdin() -> Iterator[bytes]:
    # Not sys.stdin: a thread that waits on it holds a lock that Python needs in order to exit.
    return iter(lambda: os.read(0, CHUNK), b"")


def _count_stdin_lines() -> int | None:
    """For the progress bar, where stdin is a file."""
    if not sys.stderr.isatty() or not stat.S_ISREG(os.fstat(0).st_mode):
        return None
    start = os.lseek(0, 0, os.SEEK_CUR)
    count = sum(chunk.count(b"\n") for chunk in _stdin())
    os.lseek(0, start, os.SEEK_SET)
    return count
