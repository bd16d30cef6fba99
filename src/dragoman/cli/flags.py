"""The flags that several commands share, singly and in groups."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Unpack, cast

from dragoman.backends.compute import Compute
from dragoman.cli.command import Option
from dragoman.models.routing.preference import Preference
from dragoman.pipeline.settings import Formality
from dragoman.runtime.plan import Options, SearchChanges

Models = Annotated[
    list[str] | None,
    Option(
        "-m",
        "--model",
        help="A hub id, a folder, or an endpoint as http://HOST/v1#MODEL. May be repeated. "
        "Default: the catalogue's for the pair.",
    ),
]
Catalogue = Annotated[
    str | None,
    Option(help="Where models come from without -m: hub (the default), or firefox for Mozilla's."),
]
Quality = Annotated[
    str | None,
    Option(help="Without -m: fast (the default), or best for a model of several gigabytes."),
]
Model = Annotated[str, Option("-m", "--model", help="A hub id or a folder.")]
Source = Annotated[str | None, Option("--from", help="The source language, such as en.")]
Target = Annotated[str | None, Option("--to", help="The target language, such as de.")]
Backend = Annotated[str | None, Option(help="native (the int8 engine, the default) or torch.")]
Precision = Annotated[str | None, Option(help="int8 (native), or float32 or bfloat16 (torch).")]
Device = Annotated[str | None, Option(help="A PyTorch device, such as cuda.")]
Threads = Annotated[int | None, Option(help="Default: the cores that this process may use.")]
Beam = Annotated[int | None, Option(help="The beam's width; 1 is greedy. Default: the model's.")]
LengthPenalty = Annotated[
    float | None, Option(help="Higher favours longer output. Default: the model's.")
]
Context = Annotated[int, Option(help="Show the model so many earlier sentences.")]
Encoding = Annotated[str, Option(help="Of input that has no byte order mark.")]
ReportFile = Annotated[
    Path | None,
    Option("--report", help="Write a review report, riskiest first: .html, .csv or .jsonl."),
]
Keys = Annotated[
    list[str] | None, Option(help="Translate only these keys or columns. * is any text.")
]
SkipKeys = Annotated[list[str] | None, Option(help="Leave these as they are.")]
LineLength = Annotated[
    int | None,
    Option(metavar="N", help="The most characters in a subtitle's line. Default: the language's."),
]
ReadingSpeed = Annotated[
    float | None,
    Option(metavar="CPS", help="A subtitle's most characters a second. Default: the language's."),
]
Force = Annotated[
    bool, Option(help="Replace an output that Dragoman did not write, or that was changed.")
]
Instructions = Annotated[
    str | None,
    Option(metavar="TEXT", help="What a strong model is told of the product and its style."),
]
Escalate = Annotated[
    str | None,
    Option(
        metavar="MODEL",
        help="A stronger model, or best, for what the first cannot be trusted with.",
    ),
]
TokenBudget = Annotated[
    int | None, Option(help="Stop before an endpoint has used more tokens than this.")
]
Json = Annotated[bool, Option("--json", help="Print JSON Lines.")]


@dataclass(frozen=True)
class Document:
    format: Annotated[str | None, Option(help="The document's. Default: by its suffix.")] = None
    overwrite: Annotated[bool, Option(help="Replace translations that the document has.")] = False
    keys: Keys = None
    skip_keys: SkipKeys = None
    line_length: LineLength = None
    reading_speed: ReadingSpeed = None


@dataclass(frozen=True)
class ModelChoice:
    model: Models = None
    catalogue: Catalogue = None
    quality: Quality = None
    source: Source = None
    target: Target = None

    @property
    def preference(self) -> Preference:
        return Preference(self.catalogue, self.quality)


@dataclass(frozen=True)
class ModelChoiceForTargets(ModelChoice):
    target: Annotated[
        str | None, Option("--to", help="The target language, such as de, or several: de,fr.")
    ] = None


@dataclass(frozen=True)
class Hardware:
    threads: Threads = None
    backend: Backend = None
    precision: Precision = None
    device: Device = None

    def compute(self) -> Compute:
        return Compute(**vars(self))


@dataclass(frozen=True)
class Searching:
    beam: Beam = None
    exact: Annotated[bool, Option(help="Take no shortcut in search.")] = False

    def changes(self, **others: Unpack[SearchChanges]) -> SearchChanges:
        return SearchChanges(beam=self.beam, exact=self.exact) | others


@dataclass(frozen=True)
class Translating(Searching):
    length_penalty: LengthPenalty = None
    no_split: Annotated[bool, Option(help="Treat each line as one sentence.")] = False
    no_guard: Annotated[bool, Option(help="Give the model's raw output.")] = False
    no_typography: Annotated[
        bool, Option(help="Keep the model's quotes, apostrophes and spaces before marks.")
    ] = False
    check: Annotated[
        bool, Option(help="Add a second opinion, which gives each segment a risk.")
    ] = False
    glossary: Annotated[Path | None, Option(help="Terms to use or keep: CSV, TSV or TBX.")] = None
    memory: Annotated[
        list[Path] | None,
        Option(help="Earlier translations: a TMX file, a catalogue or a folder. May be repeated."),
    ] = None
    no_adapt: Annotated[bool, Option(help="Use only the memory's exact matches.")] = False
    formality: Annotated[str | None, Option(help="The form of address: formal or informal.")] = None
    context: Context = 0
    batch_size: Annotated[
        int | None,
        Option(
            help="Sentences in flight. Default: 40 for each core, or 8 requests to an endpoint."
        ),
    ] = None
    instructions: Instructions = None
    escalate: Escalate = None
    speculate: Annotated[
        str | None,
        Option(
            metavar="MODEL", help="A small model that proposes the text for a decoder-only one."
        ),
    ] = None
    token_budget: TokenBudget = None
    redo: Annotated[bool, Option(help="Ask an endpoint again what it has answered before.")] = False

    def options(self) -> Options:
        return Options(
            beam=self.beam,
            exact=self.exact,
            length_penalty=self.length_penalty,
            split=not self.no_split,
            guard=not self.no_guard,
            typography=not self.no_typography,
            check=self.check,
            glossary=self.glossary,
            memory=self.memory,
            adapt=not self.no_adapt,
            formality=cast(Formality | None, self.formality),
            context=self.context,
            batch_size=self.batch_size,
            instructions=self.instructions,
            escalate=self.escalate,
            token_budget=self.token_budget,
            redo=self.redo,
            speculate=self.speculate,
        )
