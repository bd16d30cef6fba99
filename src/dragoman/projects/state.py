"""The state file, `dragoman.lock`. docs/sync.md describes its format.

Each record is a line that names it, a line of values and a blank line, so that git finds unchanged
lines between any two changes. A file's records are in its source's order, so two branches add to
the same place only if they do so in the source. An earlier translation is a single line, which no
merge can take apart.
"""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import msgspec
from msgspec.structs import force_setattr, replace

from dragoman.errors import InputError
from dragoman.files import check_replaceable, keep_private, staged
from dragoman.projects.records import UNKNOWN_TERMS, Earlier, Record, Section

NAME = "dragoman.lock"
_VERSION = 2
_HEAD = f"# What `dragoman sync` knows of each translation. Commit this file.\nversion {_VERSION}\n"
_CONFLICT = re.compile(rb"<{7}|={7}|>{7}|\|{7}")
_Name = list[str | None]
T = TypeVar("T")


class _EarlierLine(NamedTuple):
    file: str
    language: str
    key: str
    kind: Literal["earlier"]
    earlier: Earlier


_DECODERS: dict[object, msgspec.json.Decoder[Any]] = {
    kind: msgspec.json.Decoder(kind) for kind in (_Name, Record, _EarlierLine)
}


class StateFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.sections: dict[tuple[str, str], Section] = {}
        """The keys are a file's name and language. Replace a section, rather than change it."""
        self.text_sources: set[Path] = set()
        """The state file holds text from these files and folders, and is as private as they."""
        self._data = self._on_disk()
        version = self._read((self._data or b"").removeprefix(b"\xef\xbb\xbf"))
        self._saved = dict(self.sections) if version == _VERSION else {}

    def name(self, path: Path) -> str:
        """Gives a file's path from the state file's folder, which is the same in every clone."""
        return Path(os.path.relpath(path.absolute(), self.path.absolute().parent)).as_posix()

    def file(self, name: str) -> Path:
        return Path(os.path.normpath(self.path.parent / name))

    def save(self) -> None:
        if self.path.exists():
            keep_private(self.path, self.text_sources)
        if self.sections == self._saved:
            return
        if self._on_disk() != self._data:
            raise InputError(f"{self.path} was changed during this run; run it again")
        check_replaceable(self.path)
        data = b"".join([_HEAD.encode(), *self._lines(), b"\n# end\n"])
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with staged(self.path.resolve(), self.text_sources) as temporary:
            temporary.write_bytes(data)
        self._data, self._saved = data, dict(self.sections)

    def _on_disk(self) -> bytes | None:
        if self.path.exists() and not self.path.is_file():
            raise InputError(f"{self.path} is not a regular file; give another --lock")
        return self.path.read_bytes() if self.path.exists() else None

    def _lines(self) -> Iterator[bytes]:
        for (file, language), section in sorted(self.sections.items()):
            after: dict[str | None, list[Earlier]] = defaultdict(list)
            for earlier, key in section.earlier.items():
                after[key].append(earlier)
            for record in [Record(origin=section.origin), *section.records]:
                yield _spelt(file, language, record)
                for earlier in after.pop(record.key, ()):
                    yield _spelt_earlier(file, language, earlier)
            yield from (_spelt_earlier(file, language, e) for es in after.values() for e in es)
            yield from (_spelt(file, language, record, "pending") for record in section.pending)

    def _read(self, data: bytes) -> int:
        """Gives the file's version."""
        version, name, section = 0, _Name(), Section()
        for number, line in enumerate(data.splitlines(), 1):
            if not (line := line.strip()) or line.startswith(b"#"):
                continue
            try:
                if line.startswith(b"{") and name:
                    _add(section, name, line, version)
                elif line.startswith(b"[") and line.endswith(b"}]") and version:
                    file, language, key, _, earlier = _decoded(line, _EarlierLine)
                    own = self._section(file, language)
                    own.earlier[replace(earlier, key=key)] = (
                        own.records[-1].key if own.records else None
                    )
                elif line.startswith(b"[") and version:
                    file_name, code, _, *_ = name = _decoded(line, _Name)
                    section = self._section(file_name or "", code or "")
                else:
                    version = self._version(number, line, version)
            except InputError:
                raise
            except (ValueError, RecursionError, msgspec.DecodeError):
                raise InputError(
                    f"{self.path}, line {number}: not a record; mend it, or restore the file"
                ) from None
        return version or _VERSION

    def _section(self, file: str, language: str) -> Section:
        place = file, language
        return self.sections.get(place) or self.sections.setdefault(place, Section())

    def _version(self, number: int, line: bytes, known: int) -> int:
        if _CONFLICT.match(line):
            raise InputError(
                f"{self.path}, line {number}: a merge conflict; delete git's marker lines and keep "
                "the lines of both sides"
            )
        if not (found := re.fullmatch(rb"version (\d{1,9})", line)):
            if known:
                raise ValueError(line)
            raise InputError(f"{self.path} is no state file of Dragoman's; give another --lock")
        if int(found[1]) not in (1, _VERSION):
            raise InputError(f"{self.path} has {line.decode()}; upgrade Dragoman to read it")
        return int(found[1])


def _add(section: Section, name: _Name, line: bytes, version: int) -> None:
    key, is_pending = name[2], len(name) > 3
    record = _decoded(line, Record)
    force_setattr(record, "key", key)
    if version == 1:
        record = _migrated(record)
    if key is None:
        section.origin = record.origin
    else:
        (section.pending if is_pending else section.records).append(record)


def _migrated(record: Record) -> Record:
    """Version 1 listed a person's text for review only when its source had moved on."""
    if record.machine:
        return replace(record, terms=UNKNOWN_TERMS if record.text else "")
    return replace(record, stale=bool(record.review))


def _spelt(file: str, language: str, record: Record, *kind: str) -> bytes:
    name, values = [file, language, record.key, *kind], replace(record, key=None)
    return b"\n%b\n  %b\n" % (_encoded(name), _encoded(values))


def _spelt_earlier(file: str, language: str, earlier: Earlier) -> bytes:
    return b"\n%b\n" % _encoded([file, language, earlier.key, "earlier", replace(earlier, key="")])


# msgspec is ten times as fast as the json module, but refuses half a surrogate pair. A file's name
# has one for each byte that is no text.
def _encoded(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        return json.dumps(msgspec.to_builtins(value)).encode()


def _decoded(line: bytes, kind: type[T]) -> T:
    if b"\\ud" in line:
        return msgspec.convert(json.loads(line), kind)
    decoder: msgspec.json.Decoder[T] = _DECODERS[kind]
    return decoder.decode(line)
