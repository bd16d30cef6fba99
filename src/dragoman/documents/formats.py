"""The registry of formats. No code outside `documents/` knows a format by its name.

To add a format, write a module with a function `read(data, reading)` that gives a `Document`, and
add a line to `_ALL`. docs/architecture.md has an example.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path, PurePath
from typing import Any, Literal

from dragoman.documents.core.addresses import Move
from dragoman.documents.core.catalogue import CatalogueDocument
from dragoman.documents.core.document import (
    MAX_BYTES,
    Document,
    Malformed,
    OtherFormat,
    OtherLanguage,
    Reading,
)
from dragoman.documents.core.signatures import OLD_OFFICE, EmptyFile, check_signature, is_blank
from dragoman.errors import InputError
from dragoman.text.direction import OtherLanguagesError


@dataclass(frozen=True)
class Format:
    name: str
    kind: Literal["catalogue", "bilingual", "prose", "whole"]
    """A catalogue has one language's messages by key, and a bilingual file has each source beside
    its translation. Prose has paragraphs. A whole file can only be translated anew."""
    module: str
    """Its reader, under `documents`, imported on first use. A function may follow a colon."""
    suffixes: str
    _: KW_ONLY
    container: Literal["text", "xml", "zip", "binary"] = "text"
    shares_suffix: bool = False
    """Whether other kinds of file, such as settings, code or data, have its suffix too."""
    is_table: bool = False
    """Whether it may have columns that are no part of its entries."""
    holds_languages: bool = False
    """Whether one file can hold the translations into every language."""
    parallel: str = ""
    """The reader that takes the place of `module` for a bilingual output, if the format has one."""
    addresses: str = ""
    """For a format with relative links: the module whose function `relink` rewrites them."""

    @property
    def has_entries(self) -> bool:
        return self.kind in ("catalogue", "bilingual")

    def read(self, data: bytes, reading: Reading) -> Document:
        check_signature(self.container, data)
        if reading.bilingual and not self.parallel:
            raise Malformed(None, f"{NOT_BILINGUAL}; leave that out")
        if self.kind == "catalogue":
            reading = _function("catalogues.site_labels", "with_labels")(data, reading)
        try:
            read = _function(self.parallel if reading.bilingual else self.module, "read")
            document: Document = read(data, reading)
        except Malformed:
            if is_blank(data):  # Some formats allow an empty file, and the others say odd things.
                raise EmptyFile from None
            raise
        # A catalogue does this for each entry, when it makes that entry's segments.
        for segment in () if self.has_entries else document.segments:
            segment.set_languages(reading.source, reading.target)
        return document

    def relink(self, data: bytes, reading: Reading, move: Move) -> bytes:
        """Gives the file with the addresses that `move` changes."""
        try:
            return bytes(_function(self.addresses, "relink")(data, reading, move))
        except (Malformed, UnicodeEncodeError):
            return data  # Reading it reports the fault.

    def read_catalogue(self, data: bytes, reading: Reading) -> CatalogueDocument:
        """For a format that has entries."""
        document = self.read(data, reading)
        assert isinstance(document, CatalogueDocument)
        return document

    def is_written_as_text(self, output: PurePath) -> bool:
        """A file with a fixed layout becomes Markdown if its output is named so."""
        return self.kind == "whole" and of(output) in (named("markdown"), named("text"))


def _function(name: str, usual: str) -> Any:
    module, _, function = name.partition(":")
    return getattr(import_module(f"{__package__}.{module}"), function or usual)


_table = partial(Format, shares_suffix=True, is_table=True, holds_languages=True)
_ALL = [
    Format("text", "prose", "plain_text", "txt text", parallel="parallel.text"),
    Format(
        "markdown",
        "prose",
        "markdown.reader",
        "md markdown",
        parallel="parallel.markdown",
        addresses="markdown.addresses",
    ),
    Format(
        "mdx",
        "prose",
        "markdown.reader:read_mdx",
        "mdx",
        parallel="parallel.markdown:read_mdx",
        addresses="markdown.addresses:relink_mdx",
    ),
    Format("rst", "prose", "rst.reader", "rst", addresses="rst.addresses"),
    Format("ipynb", "prose", "markdown.ipynb", "ipynb", addresses="markdown.ipynb"),
    Format(
        "html",
        "prose",
        "html.reader",
        "html htm xhtml",
        parallel="parallel.html",
        addresses="html.addresses",
    ),
    Format("srt", "prose", "subtitles.srt", "srt", parallel="subtitles.srt"),
    Format("vtt", "prose", "subtitles.vtt", "vtt webvtt", parallel="subtitles.vtt"),
    Format("ass", "prose", "subtitles.ass", "ass ssa", parallel="subtitles.ass"),
    Format("po", "bilingual", "bilingual.po", "po pot"),
    Format("xliff", "bilingual", "bilingual.xliff", "xlf xliff", container="xml"),
    Format(
        "docx",
        "prose",
        "office.docx",
        "docx docm dotx dotm",
        container="zip",
        parallel="parallel.docx",
    ),
    Format("pptx", "prose", "office.pptx", "pptx pptm potx potm ppsx ppsm", container="zip"),
    Format("xlsx", "prose", "office.xlsx", "xlsx xlsm xltx xltm", container="zip"),
    Format("odf", "prose", "office.odf", "odt odp ods ott otp ots", container="zip"),
    Format("epub", "prose", "html.epub", "epub", container="zip", parallel="parallel.epub"),
    Format("pdf", "whole", "pdf.reader", "pdf", container="binary"),
    Format("json", "catalogue", "catalogues.json", "json jsonc arb", shares_suffix=True),
    Format(
        "android", "catalogue", "catalogues.android", "xml", container="xml", shares_suffix=True
    ),
    Format("strings", "catalogue", "catalogues.strings", "strings"),
    Format("stringsdict", "catalogue", "catalogues.stringsdict", "stringsdict", container="xml"),
    Format("xcstrings", "bilingual", "bilingual.xcstrings", "xcstrings", holds_languages=True),
    Format("yaml", "catalogue", "catalogues.yaml", "yml yaml", shares_suffix=True),
    Format("properties", "catalogue", "catalogues.properties", "properties", shares_suffix=True),
    Format("resx", "catalogue", "catalogues.resx", "resx resw", container="xml"),
    Format("qt", "bilingual", "bilingual.qt", "ts", container="xml", shares_suffix=True),
    Format("toml", "catalogue", "catalogues.toml", "toml", shares_suffix=True),
    Format("fluent", "catalogue", "catalogues.fluent", "ftl"),
    _table("csv", "catalogue", "tables.table", "csv"),
    _table("tsv", "catalogue", "tables.table:read_tsv", "tsv"),
]
_BY_ALIAS = {alias: each for each in _ALL for alias in (each.name, *each.suffixes.split())}
SUFFIXES = [f".{suffix}" for each in _ALL for suffix in each.suffixes.split()]
NAMES = ", ".join(each.name for each in _ALL)
NOT_BILINGUAL = f"--bilingual is only for {', '.join(each.name for each in _ALL if each.parallel)}"


def named(name: str) -> Format:
    if format := _BY_ALIAS.get(name.lower().removeprefix(".")):
        return format
    raise InputError(f"there is no format {name!r}; choose from {NAMES}")


def of(path: PurePath) -> Format | None:
    return _BY_ALIAS.get(path.suffix.lower().removeprefix("."))


def of_file(path: Path, given: str | None) -> Format:
    """The format of a file that the user has named, perhaps with --format."""
    format = named(given) if given else of(path)
    if not path.exists():
        raise InputError(f"{path} does not exist; check the path")
    if not format:
        raise InputError(f"{path} {unknown_suffix(path, 'give --format, one of')}")
    return format


def translated_name(file: Path) -> Path:
    """gettext's template becomes a catalogue, unless its folder has one of that name."""
    is_template = file.suffix.lower() == ".pot" and not file.with_suffix(".po").exists()
    return file.with_suffix(".po") if is_template else file


def unknown_suffix(path: PurePath, fix: str) -> str:
    """Why a file has no format. The message is written to follow the file's name."""
    if newer := OLD_OFFICE.get(path.suffix.lower().removeprefix(".")):
        return f"is in Office's old binary format; save it as .{newer}"
    return f"has no suffix that we know; {fix} {NAMES}"


def in_folder(reading: Reading, files: Iterable[Path]) -> Reading:
    """The `Reading` for a folder's files, with what they have to know about each other."""
    reading = replace(reading, in_folder=True)
    if not (pages := [file for file in files if of(file) == named("rst") and file.is_file()]):
        return reading
    from dragoman.documents.rst.reader import section_labels

    def contents() -> Iterator[bytes]:
        for page in pages:
            with suppress(OSError, Malformed):  # Translating it reports the fault.
                yield file_bytes(page)

    return replace(reading, labels=section_labels(contents(), reading))


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Puts the file's name before a reader's message."""
    try:
        yield
    except Malformed as error:
        kind = OtherLanguagesError if isinstance(error, OtherLanguage) else InputError
        raise kind(f"{path}{error}") from None


def file_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        fault = OtherFormat if (format := of(path)) and format.shares_suffix else Malformed
        raise fault(None, f"larger than {MAX_BYTES >> 20} MiB; split it")
    return data
