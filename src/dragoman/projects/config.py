"""What a project is: its files, its languages and how they are translated."""

import difflib
import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import msgspec

from dragoman.errors import InputError
from dragoman.models.routing.preference import BEST, USUAL, Preference
from dragoman.projects import state
from dragoman.text.languages import normalise

NAME = "dragoman.toml"
LANGUAGE = "{lang}"
NO_BILINGUAL = (
    "sync keeps no file with both languages up to date; make that with `dragoman translate "
    "--bilingual`"
)
_FORMS = ("formal", "informal")
_Length = Annotated[int, msgspec.Meta(gt=0)]
_Speed = Annotated[float, msgspec.Meta(gt=0)]
_OTHER_NAMES = {"to": "languages", "model": "models", "output": "out", "target": "out"}


@dataclass(frozen=True)
class FileSet:
    """A file or a folder, and where its translations are."""

    source: Path
    out: Path
    format: str | None = None
    encoding: str = "utf-8"
    keys: tuple[str, ...] = ()
    skip_keys: tuple[str, ...] = ()
    folders: Mapping[str, str] = field(default_factory=dict)
    """What stands for {lang}, by normalised code."""
    instructions: Mapping[str, str] = field(default_factory=dict)
    """They are added to the project's own."""
    line_length: Mapping[str, int] = field(default_factory=dict)
    reading_speed: Mapping[str, float] = field(default_factory=dict)
    """The limits of subtitles, by normalised code, and under "" for all other languages."""


@dataclass(frozen=True)
class Project:
    files: Sequence[FileSet]
    languages: Sequence[str]
    """As they were written."""
    lock: Path
    source_language: str | None = None
    models: Sequence[str | os.PathLike[str]] = ()
    preference: Preference = USUAL
    glossary: Mapping[str, Any] = field(default_factory=dict)
    memory: Mapping[str, Any] = field(default_factory=dict)
    formality: Mapping[str, Any] = field(default_factory=dict)
    instructions: Mapping[str, str] = field(default_factory=dict)
    """These four are by normalised code, and under "" for all other languages."""
    other_languages: Sequence[str] = ()
    """The project's, where a run is for only some of them."""
    escalate: str | os.PathLike[str] | None = None

    def with_limits(self, line_length: int | None, reading_speed: float | None) -> "Project":
        """A limit of subtitles that is given holds for all files and languages."""
        given = {"line_length": line_length, "reading_speed": reading_speed}
        limits: dict[str, Any] = {name: {"": n} for name, n in given.items() if n is not None}
        return replace(self, files=[replace(each, **limits) for each in self.files])


class _Files(msgspec.Struct):
    source: str
    out: str | None = None
    format: str | None = None
    encoding: str = "utf-8"
    keys: str | list[str] = []
    skip_keys: str | list[str] = []
    folders: dict[str, str] = {}
    instructions: str | dict[str, str] = {}
    line_length: _Length | dict[str, _Length] = {}
    reading_speed: _Speed | dict[str, _Speed] = {}


class _Settings(msgspec.Struct, rename={"source_language": "from"}):
    files: list[_Files]
    languages: list[str]
    version: int = 1
    source_language: str | None = None
    models: str | list[str] = []
    catalogue: str | None = None
    quality: str | None = None
    lock: str = state.NAME
    glossary: str | dict[str, str] = {}
    memory: str | list[str] | dict[str, str | list[str]] = {}
    formality: str | dict[str, str] = {}
    instructions: str | dict[str, str] = {}
    escalate: str | None = None
    line_length: _Length | dict[str, _Length] = {}
    reading_speed: _Speed | dict[str, _Speed] = {}
    folders: dict[str, str] = {}


def look_for(folder: Path) -> Path | None:
    """The settings file in the folder, or above it."""
    found = (parent / NAME for parent in (folder, *folder.absolute().parents))
    return next((Path(os.path.relpath(path)) for path in found if path.is_file()), None)


def find(folder: Path) -> Path:
    if path := look_for(folder):
        return path
    raise InputError(f"there is no {NAME} here or above; write one, or give SOURCE, --out and --to")


def load(path: Path) -> Project:
    try:
        table = tomllib.loads(path.read_bytes().decode("utf-8-sig"))
        _check_keys(table, _Settings, "")
        files = table.get("files")
        for each in files if isinstance(files, list) else ():
            _check_keys(each, _Files, " in [[files]]")
        return _project(msgspec.convert(table, _Settings), path.parent)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8; save it so") from None
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {str(error).replace('$.', '')}; mend it") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _check_keys(table: object, kind: type[msgspec.Struct], where: str) -> None:
    known = [each.encode_name for each in msgspec.structs.fields(kind)]
    for key in table if isinstance(table, dict) else ():
        if key in known:
            continue
        if key == "bilingual":
            raise InputError(NO_BILINGUAL)
        near = [name for name in [_OTHER_NAMES.get(key)] if name in known]
        near += difflib.get_close_matches(key, known, 1)
        fix = f"did you mean {near[0]!r}?" if near else f"choose from {', '.join(known)}"
        if where and key in _Settings.__struct_encode_fields__:
            fix = "move it above the first table"
        raise InputError(f"there is no key {key!r}{where}; {fix}")


def _project(settings: _Settings, folder: Path) -> Project:
    if settings.version != 1:
        raise InputError(f"it has version {settings.version}; upgrade Dragoman to read it")
    if not settings.files or not settings.languages:
        raise InputError("it needs `languages` and a [[files]] table; add them")
    codes = [normalise(code) for code in settings.languages]

    def by_language(key: str, value: Any) -> dict[str, Any]:
        if not isinstance(value, dict):
            return {"": value}
        for label in value:
            if not _is_among(label, codes):
                raise InputError(f"[{key}] has {label!r}, which is not in `languages`; mend it")
        return {normalise(label): each for label, each in value.items()}

    def instructions(value: str | dict[str, str]) -> dict[str, str]:
        """In a table, those under `all` are for every language."""
        own = dict(value) if isinstance(value, dict) else {"all": value}
        return {"": own.pop("all", "")} | by_language("instructions", own)

    def limit(key: str, files: _Files) -> dict[str, Any]:
        """A file's own outweighs the project's."""
        own = by_language(key, getattr(files, key))
        return own if "" in own else by_language(key, getattr(settings, key)) | own

    def model(name: str) -> str | Path:
        return folder / name if os.path.isdir(folder / name) else name  # noqa: PTH112 (a long name)

    formality = by_language("formality", settings.formality)
    if wrong := [form for form in formality.values() if form not in _FORMS]:
        raise InputError(f"formality is {wrong[0]!r}; choose formal or informal")
    files = [
        FileSet(
            folder / each.source,
            folder / (each.out or each.source),
            each.format,
            each.encoding,
            tuple(listed(each.keys)),
            tuple(listed(each.skip_keys)),
            by_language("folders", settings.folders | each.folders),
            instructions(each.instructions),
            limit("line_length", each),
            limit("reading_speed", each),
        )
        for each in settings.files
    ]
    memory, strong = by_language("memory", settings.memory), settings.escalate
    return Project(
        files,
        settings.languages,
        folder / settings.lock,
        settings.source_language,
        list(map(model, listed(settings.models))),
        Preference(settings.catalogue, settings.quality),
        {code: folder / name for code, name in by_language("glossary", settings.glossary).items()},
        {code: [folder / name for name in listed(names)] for code, names in memory.items()},
        formality,
        instructions(settings.instructions),
        escalate=model(strong) if strong and strong != BEST else strong or None,
    )


def _is_among(label: str, codes: Sequence[str]) -> bool:
    try:
        return normalise(label) in codes
    except InputError:
        return False


def listed(value: Any) -> list[Any]:
    """One value, several, or none."""
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]
