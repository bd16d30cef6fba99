"""The flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Model = Annotated[
    str | None,
    Option("-m", "--model", help="A hub id or a folder. Default: the catalogue's for the pair."),
]
Source = Annotated[str | None, Option("--from", help="The source language, such as en.")]
Target = Annotated[str | None, Option("--to", help="The target language, such as de.")]
Backend = Annotated[str | None, Option(help="native (the int8 engine, the default) or torch.")]
Precision = Annotated[str | None, Option(help="int8 (native), or float32 or bfloat16 (torch).")]
Device = Annotated[str | None, Option(help="A PyTorch device, such as cuda.")]
Threads = Annotated[int | None, Option(help="Default: the cores that this process may use.")]
Beam = Annotated[int | None, Option(help="The beam's width; 1 is greedy. Default: 4.")]
LengthPenalty = Annotated[
    float | None, Option(help="Higher favours longer output. Default: the model's.")
]
Exact = Annotated[bool, Option("--exact", help="Take no shortcut in search.")]
NoSplit = Annotated[bool, Option("--no-split", help="Treat each line as one sentence.")]
NoGuard = Annotated[bool, Option("--no-guard", help="Give the model's raw output.")]
Glossary = Annotated[Path | None, Option(help="Terms to use or keep: CSV, TSV or TBX.")]
Memory = Annotated[
    Path | None, Option(help="A TMX file, whose exact matches are used as they are.")
]
Context = Annotated[int, Option(help="Show the model so many earlier sentences.")]
BatchSize = Annotated[int | None, Option(help="Sentences in flight. Default: 32.")]
Encoding = Annotated[str, Option(help="Of input that has no byte order mark.")]
Json = Annotated[bool, Option("--json", help="Print JSON Lines.")]
