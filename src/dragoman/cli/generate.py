"""dragoman summarize and dragoman generate"""

import logging
from pathlib import Path
from typing import Annotated

from dragoman.api.translator import Translation, load
from dragoman.cli import flags
from dragoman.cli.command import Argument, Option
from dragoman.cli.streams import print_json, stdin_chunks
from dragoman.errors import InputError
from dragoman.models.importers.resolve import resolve
from dragoman.text.lines import MAX_LINE, decode_lines, read_lines

log = logging.getLogger("dragoman")

Texts = Annotated[list[str] | None, Argument(help="Default: all of stdin, as one text.")]
Input = Annotated[Path | None, Option("-i", "--input", help="A text file.")]
Length = Annotated[int | None, Option(help="In tokens.")]


def summarize(
    text: Texts = None,
    *,
    input: Input = None,
    model: flags.Model = "facebook/bart-large-cnn",
    how: flags.Searching,
    length_penalty: flags.LengthPenalty = None,
    min_length: Length = None,
    max_length: Length = None,
    hardware: flags.Hardware,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
) -> None:
    """Summarise a text. A long one gets a paragraph for each part."""
    texts = _texts(text, input, encoding)
    loaded = load(resolve(model).path, **vars(hardware))
    search = how.changes(
        length_penalty=length_penalty, min_length=min_length, max_length=max_length
    )
    for each in texts:
        _show(loaded.summarize(each, **search), json)


def generate(
    text: Texts = None,
    *,
    input: Input = None,
    model: flags.Model = "google/flan-t5-small",
    sample: Annotated[bool, Option(help="Draw each token by its chance.")] = False,
    temperature: Annotated[float | None, Option(help="Below 1 is tamer. Implies --sample.")] = None,
    top_p: Annotated[float | None, Option(help="Draw from this share. Implies --sample.")] = None,
    seed: Annotated[int | None, Option(help="Makes sampling repeatable.")] = None,
    how: flags.Searching,
    min_length: Length = None,
    max_length: Length = None,
    hardware: flags.Hardware,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
) -> None:
    """Write free text from a prompt."""
    prompts = _texts(text, input, encoding)
    loaded = load(model, **vars(hardware))
    search = how.changes(min_length=min_length, max_length=max_length)
    for prompt in prompts:
        answer = loaded.generate(
            prompt, sample=sample, temperature=temperature, top_p=top_p, seed=seed, **search
        )
        _show(answer, json)


def _texts(arguments: list[str] | None, file: Path | None, encoding: str) -> list[str]:
    if arguments and file:
        raise InputError("there are both TEXT and -i; give one of them")
    if arguments:
        return arguments
    lines, size = [], 0
    for line in (
        read_lines(file, encoding) if file else decode_lines(stdin_chunks(), "stdin", encoding)
    ):
        lines.append(line.removesuffix("\r"))
        if (size := size + len(line) + 1) > MAX_LINE:
            raise InputError(f"the text is longer than {MAX_LINE:,} characters; split it")
    return ["\n".join(lines)]


def _show(result: Translation, json: bool) -> None:
    for warning in result.warnings:
        log.warning("warning: %s", warning)
    if json:
        print_json({"text": result.text, "score": result.score, "warnings": result.warnings})
    else:
        print(result.text, flush=True)
