"""Which files a project has, and where each one's translation is."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from dragoman.documents import formats
from dragoman.documents.core.document import Reading
from dragoman.errors import InputError
from dragoman.files import list_folder
from dragoman.projects import config, state
from dragoman.projects.config import LANGUAGE, FileSet
from dragoman.text.languages import conventional, normalise
from dragoman.text.lines import find_encoding

_ANDROID = re.compile(r"(?:^|/)(?:values|raw|xml)(?:-mcc\d+)?-\{lang\}")
_OLD_ANDROID_CODES = {"he": "iw", "id": "in", "yi": "ji"}
_APPLE_CODES = {"zh": "zh-Hans", "zh-cn": "zh-Hans", "zh-tw": "zh-Hant", "no": "nb"}
_ALL_LANGUAGES = ("xcstrings", "csv", "tsv")
"""The formats that can hold every language in one file."""


class Target(NamedTuple):
    source: Path
    path: Path
    format: str | None
    """None for a folder's file that is only copied."""
    reading: Reading
    folders: tuple[Path, Path] | None = None
    """The source folder and the output folder, if it is one of a folder's files."""

    @property
    def in_place(self) -> bool:
        return self.path.exists() and self.path.samefile(self.source)


def default_lock(files: FileSet) -> Path:
    """Above all the translations, so that it does not depend on where the command is run."""
    inside = files.out / "*" if files.source.is_dir() else files.out
    return next(parent for parent in inside.parents if LANGUAGE not in str(parent)) / state.NAME


def located(files: FileSet, language: str) -> Path:
    """Where a language's translation is. `language` is as the user wrote it."""
    pattern, code = files.out.as_posix(), normalise(language)
    names = [language]
    if code in files.folders:
        names = [files.folders[code]]
    elif _ANDROID.search(pattern):
        first, *rest = conventional(code).split("-")
        firsts = [first, _OLD_ANDROID_CODES.get(first, first)]
        names = [_android_qualifier(each, rest) for each in firsts]
    elif f"{LANGUAGE}.lproj" in pattern:
        names = [_APPLE_CODES.get(code) or conventional(code), language]
    paths = [Path(pattern.replace(LANGUAGE, name)) for name in names]
    return next((path for path in paths if path.exists()), paths[0])


def _android_qualifier(language: str, subtags: Sequence[str]) -> str:
    if len(subtags) > 1 or any(len(subtag) != 2 for subtag in subtags):
        return "+".join(["b", language, *subtags])
    return "-r".join([language, *subtags])


def targets(
    files: FileSet, source: str, language: str, outputs: set[Path], lock: Path, warnings: list[str]
) -> list[Target]:
    """`outputs` are the real paths of all the project's translations, which are never sources."""
    find_encoding(files.encoding)
    reading = Reading(source, normalise(language), files.encoding, True, files.keys, syncing=True)
    reading = replace(reading, skip_keys=files.skip_keys)
    asked, out = files.format and formats.named(files.format), located(files, language)
    if files.source.is_dir():
        found, links = list_folder(files.source, outputs | {lock.resolve()}, _fail)
        found = [file for file in found if file.name not in (config.NAME, state.NAME)]
        warnings += [link for link in links if link not in warnings]
        return _in_folder(files, found, out, asked, reading)
    if not files.source.is_file():
        raise InputError(f"{files.source} does not exist; check the path")
    if not (format := asked or formats.of(files.source)):
        fix = formats.unknown_suffix(files.source, "give --format, one of")
        raise InputError(f"{files.source} {fix}")
    out = out / _translated_name(files.source).name if out.is_dir() else out
    text_only = format == "pdf" and formats.of(out) in ("markdown", "text")
    reading = replace(reading, name=files.source.name, text_only=text_only)
    target = Target(files.source, out, format, reading)
    if target.in_place and format not in (*formats.BILINGUAL, *_ALL_LANGUAGES):
        raise InputError(f"{out} is the source, and is never written over; give another --out")
    return [target]


def _in_folder(
    files: FileSet, found: list[Path], out: Path, asked: str | None, reading: Reading
) -> list[Target]:
    if out.exists() and (not out.is_dir() or out.samefile(files.source)):
        raise InputError(f"cannot write {files.source} to {out}; give --out another folder")
    kinds = {
        file: formats.of(file) if asked in (None, formats.of(file)) else None for file in found
    }
    if not any(kinds.values()):
        raise InputError(f"{files.source} holds no document; the formats are {formats.NAMES}")
    reading = formats.in_folder(reading, filter(kinds.get, found))
    # The folder's own name tells a catalogue from settings. What is above it differs by clone.
    top = Path(files.source.resolve().name)
    return [
        Target(
            file,
            out / _translated_name(file).relative_to(files.source),
            format,
            replace(reading, name=(top / file.relative_to(files.source)).as_posix()),
            (files.source, out),
        )
        for file, format in kinds.items()
    ]


def check_apart(all_targets: Sequence[Target]) -> None:
    """No two translations may be one file, and none may be another one's source."""
    sources = {target.source.resolve() for target in all_targets}
    taken: dict[Path, Target] = {}
    for target in all_targets:
        path = target.path.resolve()
        other = taken.setdefault(path, target)
        if path in sources and not target.in_place:
            raise InputError(f"{target.path} is a source, and is never written over; check --out")
        is_shared = target.in_place and target.format in _ALL_LANGUAGES
        if other is not target and not is_shared:
            raise InputError(
                f"two translations would be written to {target.path}; put {LANGUAGE} in --out, "
                "and give each source a path of its own"
            )


def _fail(error: OSError) -> None:
    raise error  # The files of a folder that cannot be read would count as removed.


def _translated_name(file: Path) -> Path:
    is_template = file.suffix.lower() == ".pot" and not file.with_suffix(".po").exists()
    return file.with_suffix(".po") if is_template else file
