"""Keeps a page's relative links working when its translation lies in another folder.

A link to a file that is translated or copied too leads to the result, and a link to any other file
leads to the original. A link whose target does not exist is the site's to resolve, and stays.
"""

import html
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from urllib.parse import quote, unquote

from dragoman.documents.core.addresses import Kind
from dragoman.documents.core.document import Reading
from dragoman.documents.formats import Format
from dragoman.documents.prose import sites
from dragoman.text import languages

_NOT_RELATIVE = re.compile(r"[/\\#?{<$@~]|[A-Za-z][\w+.-]*+:|\Z")
_UNSAFE = re.compile(r"""[\s()<>\[\]"'`#?%&|\\]""")
_MODULE_ENDINGS = ".js .jsx .mjs .ts .tsx .json".split()


class Relocation:
    """Where one language's files go."""

    def __init__(self, files: Mapping[Path, Path], outputs: Iterable[Path] = ()) -> None:
        """`files` has the output of each source, and of each folder of sources. `outputs` are the
        files and folders of all languages, which pages may link to before they are written."""
        self._given, self._given_outputs = files, list(outputs)

    @cached_property
    def _files(self) -> dict[Path, Path]:
        return {_absolute(source): _absolute(output) for source, output in self._given.items()}

    @cached_property
    def _outputs(self) -> set[Path]:
        return {*map(_absolute, self._given_outputs), *self._files.values()}

    @cached_property
    def _output_folders(self) -> set[Path]:
        return {folder for output in self._outputs for folder in output.parents}

    @cached_property
    def _source_folders(self) -> set[Path]:
        return {folder for source in self._files for folder in source.parents}

    def relinked(
        self, format: Format, data: bytes, reading: Reading, source: Path, output: Path
    ) -> bytes:
        """The source's bytes, with its links as they have to be in the output's place."""
        if not format.addresses:
            return data
        source, output = _absolute(source), _absolute(output)
        language = languages.name(reading.source) if reading.source else "\0"
        result = format.relink(data, reading, partial(self._moved, source, output, language))
        return data if result == data or sites.serves_at_same_depth(source, output) else result

    def _moved(
        self, page: Path, output: Path, language: str, address: str, kind: Kind, around: str
    ) -> str | None:
        if _NOT_RELATIVE.match(address):
            return None
        spelt = address if kind == "path" else re.split(r"[?#]", address)[0]
        path = _decoded(spelt) if kind == "url" else spelt
        endings = ["", *_MODULE_ENDINGS] if kind == "module" else [""]
        targets = ((_joined(page.parent, path + ending), ending) for ending in endings)
        target, ending = next((pair for pair in targets if self._exists(pair[0])), (None, ""))
        if not target or (kind == "url" and target.is_dir() and sites.has_routes(page, output)):
            return None
        # A page that links to itself by the name of its language offers a choice of languages.
        is_choice = target == page and spelt == address and language in around
        destination = target if is_choice else self._destination(target, page, output)
        if destination == _joined(output.parent, path + ending):
            return None
        try:
            relative = Path(os.path.relpath(destination, output.parent)).as_posix()
        except ValueError:  # It is on another drive.
            return None
        return _spelt_like(spelt, relative.removesuffix(ending), kind) + address[len(spelt) :]

    def _exists(self, path: Path) -> bool:
        with suppress(OSError):  # An address may be too long for a file's name.
            if path.exists():
                return True
        return path in self._output_folders or self._is_output(path)

    def _destination(self, target: Path, page: Path, output: Path) -> Path:
        if target in self._files:
            return self._files[target]
        folder = next((each for each in target.parents if each in self._files), None)
        if folder and target in self._source_folders:
            return self._files[folder] / target.relative_to(folder)
        if folder or self._is_output(target):
            return target
        # People also translate a tree file by file, or keep pictures for each language.
        ours, theirs = page, output
        while ours.name and ours.name == theirs.name:
            ours, theirs = ours.parent, theirs.parent
        if ours != page and target.is_relative_to(ours):
            twin = theirs / target.relative_to(ours)
            if twin.is_file() and not self._is_output(twin):
                return twin
        return target

    def _is_output(self, path: Path) -> bool:
        return path in self._outputs or not self._outputs.isdisjoint(path.parents)


def _absolute(path: Path) -> Path:
    """A file may be a symbolic link, and its links are then still relative to where that is."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def _joined(folder: Path, path: str) -> Path:
    return Path(os.path.normpath(folder / path))


def _decoded(url: str) -> str:
    return unquote(html.unescape(re.sub(r"\\(?=[^\w\s])", "", url)))


def _spelt_like(old: str, path: str, kind: Kind) -> str:
    """The names that the old address had keep their spelling."""
    if kind == "url":
        known = {_decoded(name): name for name in old.split("/")}
        escape = partial(_UNSAFE.sub, lambda found: quote(found[0]))
        path = "/".join(known.get(name) or escape(name) for name in path.split("/"))
    if old.startswith(("./", "../")) and path.partition("/")[0] not in (".", ".."):
        path = f"./{path}"
    return f"{path}/" if old.endswith("/") else path
