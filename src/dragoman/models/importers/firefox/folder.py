"""Finds a Firefox model's files in a folder, gzipped or not."""

import re
from pathlib import Path

import msgspec

from dragoman.checkpoint.config import LanguagePair
from dragoman.errors import ModelError
from dragoman.models.importers.firefox.convert import convert
from dragoman.models.importers.firefox.files import (
    LARGEST_MODEL,
    LARGEST_SHORTLIST,
    LARGEST_VOCABULARY,
    File,
    Files,
    read_at_most,
    reading,
)
from dragoman.text.languages import normalise

METADATA = "metadata.json"
CODE = "[a-z]{2}(?:[-_](?:hans|hant|latn|cyrl))?"
"""The pattern of a language in a name of Mozilla's."""
_MODEL, _SHORTLIST, _VOCABULARY = "model*.bin", "lex*.bin", "vocab*.spm"
_SPLIT = ("srcvocab*.spm", "trgvocab*.spm")


class Metadata(msgspec.Struct, rename="camel"):
    source_language: str | None = None
    target_language: str | None = None

    def pair(self) -> LanguagePair:
        codes = (self.source_language, self.target_language)
        source, target = (normalise(code) if code else None for code in codes)
        return LanguagePair(source, target)


def holds_model(path: Path) -> bool:
    """Whether the folder is in Firefox's format, even if it is incomplete."""
    patterns = (_MODEL, _SHORTLIST, _VOCABULARY, *_SPLIT)
    return not (path / "config.json").exists() and any(_matches(path, p) for p in patterns)


def import_folder(path: Path, out: Path) -> None:
    model = _read(path, _MODEL, LARGEST_MODEL)
    if any(_matches(path, pattern) for pattern in _SPLIT):
        source, target = (_read(path, pattern, LARGEST_VOCABULARY) for pattern in _SPLIT)
    else:
        source = target = _read(path, _VOCABULARY, LARGEST_VOCABULARY)
    has_shortlist = _matches(path, _SHORTLIST)
    files = Files(
        model=model,
        source_vocabulary=source,
        target_vocabulary=target,
        shortlist=_read(path, _SHORTLIST, LARGEST_SHORTLIST) if has_shortlist else None,
        pair=_pair(path, Path(model.name).name),
    )
    convert(files, out, str(path), None, None)


def _matches(path: Path, pattern: str) -> list[Path]:
    """The files that match. One that is there both gzipped and plain counts once."""
    packed = (file for file in path.glob(f"{pattern}.gz") if not file.with_suffix("").exists())
    return sorted(file for file in [*path.glob(pattern), *packed] if file.is_file())


def _read(path: Path, pattern: str, limit: int) -> File:
    if not (found := _matches(path, pattern)):
        raise ModelError(f"{path} has no {pattern}; get a complete copy of the model")
    if len(found) > 1:
        raise ModelError(f"{path} has both {found[0].name} and {found[1].name}; keep one of them")
    with reading(str(found[0])), found[0].open("rb") as stream:
        stored = read_at_most(stream, limit)
    if stored.startswith(b"version https://git-lfs"):
        raise ModelError(f"{found[0]} is only a Git LFS pointer; fetch it with `git lfs pull`")
    return File.unpacked(str(found[0]), stored, limit)


def _pair(path: Path, model_name: str) -> LanguagePair:
    """Reads the metadata, or the model's file name. A vocabulary's name may be either way round."""
    if (path / METADATA).is_file():
        file = _read(path, METADATA, 1 << 20)
        with reading(file.name):
            pair = msgspec.json.decode(file.data, type=Metadata).pair()
        if pair.source and pair.target:
            return pair
    named = re.match(rf"model\.({CODE})-?({CODE})\.", model_name.lower())
    return Metadata(*named.groups()).pair() if named else LanguagePair()
