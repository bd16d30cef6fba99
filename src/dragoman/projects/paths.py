"""Which files a project has, and where each one's translation is."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from dragoman.documents import formats
from dragoman.documents.core.document import Reading
from dragoman.errors import InputError
from dragoman.projects import config, state
from dragoman.projects.config import LANGUAGE, FileSet
from dragoman.projects.terms import chosen, instructions_for
from dragoman.text.languages import conventional, normalise
from dragoman.text.lines import find_encoding
from dragoman.workflows.folders import Folder

_ANDROID = re.compile(r"(?:^|/)(?:values|raw|xml)(?:-mcc\d+)?-\{lang\}")
_OLD_ANDROID_CODES = {"he": "iw", "id": "in", "yi": "ji"}
_APPLE_CODES = {"zh": "zh-Hans", "zh-cn": "zh-Hans", "zh-tw": "zh-Hant", "no": "nb"}


class Target(NamedTuple):
    source: Path
    path: Path
    format: formats.Format | None
    """None for a folder's file that is only copied."""
    reading: Reading
    folders: tuple[Path, Path] | None = None
    """The source folder and the output folder, if it is one of a folder's files."""
    instructions: str = ""
    """What a model that follows instructions is told of this file."""

    @property
    def language(self) -> str:
        return self.reading.target or ""

    @property
    def in_place(self) -> bool:
        return self.path.exists() and self.path.samefile(self.source)


def holds_all_languages(source: Path) -> bool:
    return bool((format := formats.of(source)) and format.holds_languages)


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
    reading = replace(
        reading,
        skip_keys=files.skip_keys,
        line_length=chosen(files.line_length, language),
        reading_speed=chosen(files.reading_speed, language),
    )
    out, instructions = located(files, language), instructions_for(files.instructions, language)
    if files.source.is_dir():
        folder = Folder.read(files.source, out, files.format, reading, outputs | {lock.resolve()})
        warnings += [link for link in folder.warnings if link not in warnings]
        # The folder's own name tells a catalogue from settings. What is above it differs by clone.
        top = Path(files.source.resolve().name)
        return [
            Target(
                file,
                output,
                format,
                replace(folder.reading, name=(top / file.relative_to(files.source)).as_posix()),
                (files.source, out),
                instructions,
            )
            for file, output, format in folder.members
            if file.name not in (config.NAME, state.NAME)
        ]
    format = formats.of_file(files.source, files.format)
    out = out / formats.translated_name(files.source).name if out.is_dir() else out
    reading = replace(reading, name=files.source.name, text_only=format.is_written_as_text(out))
    target = Target(files.source, out, format, reading, None, instructions)
    if target.in_place and not (format.kind == "bilingual" or format.holds_languages):
        raise InputError(f"{out} is the source, and is never written over; give another --out")
    return [target]


def check_apart(all_targets: Sequence[Target]) -> None:
    """No two translations may be one file, and none may be another one's source."""
    sources = {target.source.resolve() for target in all_targets}
    taken: dict[Path, Target] = {}
    for target in all_targets:
        path = target.path.resolve()
        other = taken.setdefault(path, target)
        if path in sources and not target.in_place:
            raise InputError(f"{target.path} is a source, and is never written over; check --out")
        is_shared = target.in_place and target.format and target.format.holds_languages
        if other is not target and not is_shared:
            raise InputError(
                f"two translations would be written to {target.path}; put {LANGUAGE} in --out, "
                "and give each source a path of its own"
            )
