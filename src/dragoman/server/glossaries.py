"""The glossaries that clients store: a JSON file for each. docs/server.md describes the format."""

import csv
import io
import threading
import uuid
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from dragoman.checkpoint.folder import read_versioned
from dragoman.errors import InputError, ModelError, first_line
from dragoman.files import staged
from dragoman.server.refusal import Refusal
from dragoman.text.glossary import Glossary
from dragoman.text.languages import named, normalise, primary, same

GLOSSARY_VERSION = 1
_MOST, _MOST_DICTIONARIES = 1000, 50
_MOST_BYTES = 4 << 20


@dataclass(frozen=True)
class Dictionary:
    source: str
    target: str
    entries: dict[str, str]

    @classmethod
    def read(cls, source: str, target: str, text: str, format: str) -> "Dictionary":
        source, target = (primary(normalise(code)) for code in (source, target))
        lines, entries = io.StringIO(text.removeprefix("\ufeff"), newline=""), {}
        tabs = csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
        try:
            for number, row in enumerate(csv.reader(lines) if format == "csv" else tabs, 1):
                cells = [" ".join(cell.split()) for cell in row]
                if any(cells) and (len(cells) < 2 or not all(cells[:2]) or cells[0] in entries):
                    raise InputError(f"entry {number}: give a new term and its translation")
                # A CSV row may name its languages after the terms.
                pair = [primary(named(cell) or cell) for cell in cells[2:] if cell]
                if any(cells) and pair in ([], [source, target]):
                    entries[cells[0]] = cells[1]
        except csv.Error as error:
            raise InputError(
                f"the entries are malformed ({first_line(error)}); mend them"
            ) from None
        if not entries:
            raise InputError(f"there is no entry from {source} to {target}; give some as {format}")
        Glossary(entries, source)  # Refuses what could not be used.
        return cls(source, target, entries)


def merged(dictionaries: Iterable[Dictionary]) -> list[Dictionary]:
    """Gives one dictionary for each pair of languages. Later entries win."""
    entries: dict[tuple[str, str], dict[str, str]] = {}
    for each in dictionaries:
        entries.setdefault((each.source, each.target), {}).update(each.entries)
    return [Dictionary(*pair, terms) for pair, terms in entries.items()]


@dataclass(frozen=True, kw_only=True)
class Stored:
    format_version: int = GLOSSARY_VERSION
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    created: str = field(default_factory=lambda: f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}")
    owner: str
    name: str
    dictionaries: list[Dictionary]

    def dictionary(self, source: str, target: str) -> Dictionary:
        pair = [primary(normalise(code)) for code in (source, target)]
        exact = [d for d in self.dictionaries if [d.source, d.target] == pair]
        alike = [d for d in self.dictionaries if all(map(same, (d.source, d.target), pair))]
        if exact or alike:
            return (exact or alike)[0]
        raise InputError(f"the glossary has no terms from {pair[0]} to {pair[1]}; choose another")

    def normalised(self) -> "Stored":
        """A file may spell a code in a way that `normalise` no longer does, such as ger for de."""
        respelt = (
            Dictionary(primary(normalise(d.source)), primary(normalise(d.target)), d.entries)
            for d in self.dictionaries
        )
        return replace(self, dictionaries=merged(respelt))


class Glossaries:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.changing = threading.RLock()
        """This lock is held from finding a glossary to saving it, so that no change is lost."""
        self._held: dict[str, Stored] = {}
        for file in sorted(folder.glob("*.json")):
            try:
                stored = read_versioned(file, Stored, GLOSSARY_VERSION).normalised()
            except ValueError as error:
                raise ModelError(
                    f"{file} is damaged ({first_line(error)}); restore or remove it"
                ) from None
            with suppress(OSError):  # The folder may be read-only, or another user's.
                file.chmod(file.stat().st_mode & 0o700)
            self._held[stored.id] = stored

    def of(self, owner: str) -> list[Stored]:
        held = list(self._held.values())
        return sorted((each for each in held if each.owner == owner), key=lambda g: g.created)

    def find(self, owner: str, id: str) -> Stored:
        if (stored := self._held.get(id)) and stored.owner == owner:
            return stored
        raise Refusal(404, "there is no such glossary; list them to see their ids")

    def save(self, stored: Stored) -> Stored:
        if len(stored.dictionaries) > _MOST_DICTIONARIES:
            raise InputError(f"a glossary has at most {_MOST_DICTIONARIES} dictionaries; split it")
        if len(data := msgspec.json.encode(stored)) > _MOST_BYTES:
            raise InputError(f"a glossary holds at most {_MOST_BYTES >> 20} MiB; split it")
        with self.changing:
            if stored.id not in self._held and len(self.of(stored.owner)) >= _MOST:
                raise Refusal(456, f"there are {_MOST:,} glossaries already; delete one")
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            with staged(self._folder / f"{stored.id}.json") as temporary:
                temporary.touch(0o600)
                temporary.write_bytes(data)
            self._held[stored.id] = stored
        return stored

    def delete(self, stored: Stored) -> None:
        (self._folder / f"{stored.id}.json").unlink(missing_ok=True)
        del self._held[stored.id]
