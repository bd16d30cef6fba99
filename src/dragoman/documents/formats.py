"""The formats. Each module has a function `read(data, reading)` that gives a `Document`."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path, PurePath

from dragoman.documents.core.document import MAX_BYTES, Document, Malformed, OtherFormat, Reading
from dragoman.documents.core.signatures import OLD_OFFICE, check_signature
from dragoman.documents.messages.message import Message
from dragoman.errors import InputError

_SUFFIXES = {
    "text": ("txt", "text"),
    "markdown": ("md", "markdown"),
    "mdx": ("mdx",),
    "rst": ("rst",),
    "ipynb": ("ipynb",),
    "html": ("html", "htm", "xhtml"),
    "srt": ("srt",),
    "vtt": ("vtt", "webvtt"),
    "ass": ("ass", "ssa"),
    "po": ("po", "pot"),
    "xliff": ("xlf", "xliff"),
    "docx": ("docx",),
    "pptx": ("pptx",),
    "xlsx": ("xlsx",),
    "odf": ("odt", "odp", "ods"),
    "epub": ("epub",),
    "pdf": ("pdf",),
    "json": ("json", "arb"),
    "android": ("xml",),
    "strings": ("strings",),
    "stringsdict": ("stringsdict",),
    "xcstrings": ("xcstrings",),
    "yaml": ("yml", "yaml"),
    "properties": ("properties",),
    "resx": ("resx", "resw"),
    "qt": ("ts",),
    "fluent": ("ftl",),
    "csv": ("csv",),
    "tsv": ("tsv",),
}
_MODULES = {
    "text": "plain_text",
    **{name: f"{name}.reader" for name in ("html", "rst", "pdf")},
    **{
        name: f"{folder}.{name}"
        for folder, names in {
            "markdown": "markdown mdx ipynb",
            "subtitles": "srt vtt ass",
            "bilingual": "po xliff qt xcstrings",
            "office": "docx pptx xlsx odf",
            "html": "epub",
            "catalogues": "json android strings stringsdict yaml properties resx fluent",
            "tables": "csv tsv",
        }.items()
        for name in names.split()
    },
}
_FORMATS = {alias: name for name, suffixes in _SUFFIXES.items() for alias in (name, *suffixes)}
SUFFIXES = [f".{suffix}" for suffixes in _SUFFIXES.values() for suffix in suffixes]
NAMES = ", ".join(_SUFFIXES)
BILINGUAL = ("po", "xliff", "qt", "xcstrings")
_SHARED_SUFFIXES = ("android", "yaml", "properties", "qt", "csv", "tsv")
"""The formats whose suffix other kinds of file have too, such as settings, code or data."""


def named(name: str) -> str:
    if format := _FORMATS.get(name.lower().removeprefix(".")):
        return format
    raise InputError(f"there is no format {name!r}; choose from {NAMES}")


def of(path: PurePath) -> str | None:
    return _FORMATS.get(path.suffix.lower().removeprefix("."))


def unknown_suffix(path: PurePath, fix: str) -> str:
    """Why a file has no format. It reads on from the file's name."""
    if newer := OLD_OFFICE.get(path.suffix.lower().removeprefix(".")):
        return f"is in Office's old binary format; save it as .{newer}"
    return f"has no suffix that we know; {fix} {NAMES}"


def in_folder(reading: Reading, files: Iterable[Path]) -> Reading:
    """How each of a folder's files is read. It holds what they have to know of each other."""
    reading = replace(reading, in_folder=True)
    if not (pages := [file for file in files if of(file) == "rst" and file.is_file()]):
        return reading
    from dragoman.documents.rst.reader import section_labels

    def contents() -> Iterator[bytes]:
        for page in pages:
            with suppress(OSError, Malformed):  # Translating it reports the fault.
                yield file_bytes(page)

    return replace(reading, labels=section_labels(contents(), reading))


def file_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        fault = OtherFormat if of(path) in _SHARED_SUFFIXES else Malformed
        raise fault(None, f"larger than {MAX_BYTES >> 20} MiB; split it")
    return data


def read(format: str, data: bytes, reading: Reading) -> Document:
    check_signature(format, data)
    document: Document = import_module(f"dragoman.documents.{_MODULES[format]}").read(data, reading)
    for segment in document.segments:
        if isinstance(segment, Message):
            segment.set_languages(reading.source, reading.target)
    return document
