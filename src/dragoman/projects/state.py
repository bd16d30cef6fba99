"""The state file: for each translation, what it was made from and who made it.

It holds digests and source texts, and no translation. Each record is a line that names it, a line
of values and a blank line, so that git finds unchanged lines between any two changes. A file's
records are in its source's order, so two branches add to one place only if they do in the source.
"""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from dragoman.documents.core.document import Entry
from dragoman.errors import InputError
from dragoman.files import json_line, keep_private, staged, text_digest

NAME = "dragoman.lock"
_VERSION = 1
_HEAD = f"# What `dragoman sync` knows of each translation. Commit this file.\nversion {_VERSION}\n"
_CONFLICT = re.compile(r"<{7}|={7}|>{7}|\|{7}")
_NEWLINE = re.compile(r"\r\n?|\n")
_Name = tuple[str, str, str | None, str]


class Record(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    key: str | None = None
    """An entry's key, or a block's digest. The record of the whole file has none."""
    source: str = ""
    """The digest of the source. It is empty for a paragraph that a person has added."""
    translation: tuple[str, ...] = ()
    """The digest of the entry, or of each block that the translation reads as."""
    machine: bool = False
    review: str = ""
    text: tuple[str, ...] = ()
    """The source's segments, which guide the next translation when they change."""
    origin: str = ""
    """Of the whole file: the source's path."""

    # The rest is for prose.
    gap: str = ""
    """The digest of what stands before the block in the source."""
    written: str = ""
    """The digest of that gap as we would write it. Any other in the translation is a person's."""
    segments: tuple[str, ...] = ()
    """The digest of each translated segment, where there are several."""
    margins: tuple[int, int] = (0, 0)
    """How many characters of the translation stand before and after the blocks that it reads as."""
    follows: bool = False
    """A sentence runs on into it, as in subtitles."""
    is_split: bool = False
    """A person has made several paragraphs of it, or put one of their own beside it."""
    is_joined: bool = False
    """It has no paragraph of its own in the translation."""


@dataclass
class Section:
    """Of one translated file."""

    records: list[Record] = field(default_factory=list)
    pending: list[Record] = field(default_factory=list)
    """What holds once the file is written. It is there only if a run was killed at that step."""


def value_digest(raw: str) -> str:
    """It is the same for other quotes, indentation or line ends."""
    text = " ".join(raw.split())
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        text = text[1:-1]
    return text_digest(re.sub(r"""\\(?=["'])|'(?=')""", "", text))


def entry_digest(entry: Entry) -> str:
    """It is the same, too, for a plural whose keys have another stem."""
    return value_digest(entry.moved_to(""))


def source_digest(entry: Entry) -> str:
    return entry_digest(entry) if entry.source is None else value_digest(entry.source)


class State:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.sections: dict[tuple[str, str], Section] = {}
        """By the translated file's name and its language."""
        self.quoted: set[Path] = set()
        """The files and folders whose text it holds. It is as private as they are."""
        self._data = self._on_disk()
        self._read((self._data or b"").decode("utf-8-sig", "replace"))
        self._saved = self._copy()

    def name(self, path: Path) -> str:
        """A file's path from the state file's folder, which is the same in every clone."""
        return Path(os.path.relpath(path.absolute(), self.path.absolute().parent)).as_posix()

    def file(self, name: str) -> Path:
        return Path(os.path.normpath(self.path.parent / name))

    def save(self) -> None:
        if self.path.exists():
            keep_private(self.path, self.quoted)
        if self.sections == self._saved:
            return
        if self._on_disk() != self._data:
            raise InputError(f"{self.path} was changed during this run; run it again")
        data = "".join([_HEAD, *self._lines(), "\n# end\n"]).encode(errors="backslashreplace")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with staged(self.path.resolve(), self.quoted) as temporary:
            temporary.write_bytes(data)
        self._data, self._saved = data, self._copy()

    def _on_disk(self) -> bytes | None:
        if self.path.exists() and not self.path.is_file():
            raise InputError(f"{self.path} is not a regular file; give another --lock")
        return self.path.read_bytes() if self.path.exists() else None

    def _copy(self) -> dict[tuple[str, str], Section]:
        return {name: Section(s.records[:], s.pending[:]) for name, s in self.sections.items()}

    def _lines(self) -> Iterator[str]:
        for (file, language), section in sorted(self.sections.items()):
            for records, mark in ((section.records, []), (section.pending, ["pending"])):
                for record in records:
                    values = msgspec.to_builtins(record)
                    name = json_line([file, language, values.pop("key", None), *mark])
                    values = {key: value for key, value in values.items() if value != (0, 0)}
                    yield f"\n{name}\n  {json_line(values)}\n"

    def _read(self, text: str) -> None:
        lines = [
            (n, line.strip()) for n, line in enumerate(_NEWLINE.split(text), 1) if line.strip()
        ]
        lines = [(number, line) for number, line in lines if line[0] != "#"]
        if conflict := next((number for number, line in lines if _CONFLICT.match(line)), None):
            raise InputError(
                f"{self.path}, line {conflict}: a merge conflict; delete git's marker lines and "
                "keep the lines of both sides"
            )
        if lines and lines[0][1] != f"version {_VERSION}":
            if re.fullmatch(r"version \d+", lines[0][1]):
                raise InputError(f"{self.path} has {lines[0][1]}; upgrade Dragoman to read it")
            raise InputError(f"{self.path} is no state file of Dragoman's; give another --lock")
        name: _Name | None = None
        for number, line in lines[1:]:
            try:
                if line[0] == "[" or not name:
                    name = msgspec.convert([*json.loads(line), ""][:4], _Name)
                elif line != lines[0][1]:
                    record = msgspec.convert(json.loads(line) | {"key": name[2]}, Record)
                    section = self.sections.setdefault(name[:2], Section())
                    (section.pending if name[3] else section.records).append(record)
            except (ValueError, TypeError, RecursionError, msgspec.ValidationError):
                raise InputError(
                    f"{self.path}, line {number}: not a record; restore the file, or delete it "
                    "to take all translations as current"
                ) from None
