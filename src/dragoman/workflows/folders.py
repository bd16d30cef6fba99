"""A folder's files, each with its format and the place of its translation."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from dragoman.documents import formats
from dragoman.documents.core.document import Reading
from dragoman.errors import InputError
from dragoman.files import list_folder


class Member(NamedTuple):
    file: Path
    output: Path
    format: formats.Format | None
    """None for a file that is only copied."""


def _fail(error: OSError) -> None:
    raise error


class Folder(NamedTuple):
    members: list[Member]
    reading: Reading
    """The reading also holds what the folder's files have to know of each other."""
    warnings: list[str]

    @classmethod
    def read(
        cls,
        source: Path,
        target: Path,
        only: str | None,
        reading: Reading,
        skipped: set[Path],
        on_error: Callable[[OSError], None] = _fail,
    ) -> "Folder":
        """With `only`, the files of other formats are copied. `skipped` are real paths."""
        if target.exists() and (not target.is_dir() or target.samefile(source)):
            raise InputError(f"cannot write {source} to {target}; give -o another folder")
        asked, members = only and formats.named(only), []
        files, warnings = list_folder(source, skipped, on_error)
        for file in files:
            format, output = formats.of(file), formats.translated_name(file).relative_to(source)
            members.append(
                Member(file, target / output, format if asked in (None, format) else None)
            )
        if not (documents := [member.file for member in members if member.format]):
            raise InputError(f"{source} holds no document; the formats are {formats.NAMES}")
        return cls(members, formats.in_folder(reading, documents), warnings)
