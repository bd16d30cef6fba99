"""Tells the source language for `--from auto`, from a sample of the input."""

import itertools
import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from dragoman.documents import formats
from dragoman.errors import InputError
from dragoman.files import list_folder
from dragoman.models.routing.choosing import installed, router_of
from dragoman.models.routing.detection import detect
from dragoman.models.routing.router import PIVOT, Router
from dragoman.text import languages
from dragoman.workflows.documents import language_sample

_LINES = 50
_FILES = 5
log = logging.getLogger("dragoman")


def detected(sample: str, models: Sequence[str]) -> str:
    if models:
        sources = router_of(models).sources
    else:  # The catalogue has a model from English to any language.
        sources = [*Router([folder for _, folder in installed()]).sources, PIVOT]
    language = detect(sample, sources).language
    log.warning("the source seems to be %s (%s)", languages.name(language), language)
    return language


def first_lines(lines: Iterable[str], typed: bool) -> tuple[str, Iterator[str]]:
    """Gives a sample, and all the lines. For someone who types, the sample is the first line."""
    rest, read = iter(lines), []
    for line in rest:
        read.append(line)
        if len(read) >= _LINES or (typed and line.strip()):
            break
    return " ".join(read), itertools.chain(read, rest)


def first_words(path: Path, format: str | None, encoding: str) -> str:
    """Gives the first words of a document, or of the first few documents in a folder."""
    samples = []
    for file in list_folder(path, set(), lambda error: None).files if path.is_dir() else [path]:
        with suppress(InputError, OSError):  # A bad file is reported later, when it is translated.
            if file.is_file():
                read = formats.of_file(file, format if file == path else None).read
                samples.append(language_sample(read, formats.file_bytes(file), encoding)[:800])
        if len(samples) >= _FILES:
            break
    return " ".join(samples)
