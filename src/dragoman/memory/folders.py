"""The files that a memory's path stands for, and which of them are in the right language."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from dragoman.documents import formats
from dragoman.documents.pairs import SUFFIXES, suffix_of
from dragoman.errors import InputError
from dragoman.memory.catalogues import Families, is_language
from dragoman.text import languages

_OTHER_SCRIPT, _NO_REGION = 1, 4  # As `languages.closeness` counts.


def files_of(path: Path) -> list[Path]:
    """The files that a path may stand for: itself, those with that stem, or a folder's.

    A catalogue also stands for its files in other languages, wherever they are.
    """
    found = _named_by(path)
    families = Families().among(filter(may_have_family, found))
    own = {file.absolute() for file in found}
    return [*found, *(file for each in families for file in each.values() if file not in own)]


def may_have_family(file: Path) -> bool:
    return bool((format := formats.of(file)) and format.kind == "catalogue")


def _named_by(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    found = sorted(path.parent.glob(f"{glob.escape(path.name)}.*")) if path.name else []
    found = [file for file in found if suffix_of(file) not in SUFFIXES and ending_language(file)]
    return [*found, *in_folder(path)] if path.is_dir() else found


def in_folder(folder: Path) -> list[Path]:
    """The bilingual files, catalogues, and files that end in a language, but no hidden ones."""

    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}; check its permissions")

    found, seen = list[Path](), set[Path]()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        seen.add(Path(parent).resolve())
        folders[:] = [n for n in folders if n[0] != "." and Path(parent, n).resolve() not in seen]
        files = (Path(parent, name) for name in names if name[0] != ".")
        found += filter(_may_be_memory, files)
    return sorted(found)


def _may_be_memory(file: Path) -> bool:
    has_entries = (format := formats.of(file)) and format.has_entries
    return bool(has_entries or suffix_of(file) in SUFFIXES or ending_language(file))


def ending_language(file: Path) -> str | None:
    return languages.named(suffix_of(file)[1:])


def languages_in_path(file: Path, folder: Path) -> list[str]:
    """The language codes in a path, as written: de/LC_MESSAGES/app.po, app.pt_BR.po, en-fr.tsv."""
    name = file.name.removesuffix(".gz").rpartition(".")[0]
    parts = [folder.name, *file.relative_to(folder).parent.parts, name]
    words = (
        found
        for part in parts
        for found in re.findall(
            r"(?<![^\W_])[a-z]{2,3}(?:[-_](?:[A-Z]{2}|[A-Z][a-z]{3}))*(?:@\w+)?(?![^\W_])", part
        )
    )
    return [word for word in words if is_language(re.split("[-_@]", word)[0])]


def fitting(codes: Iterable[str], asked: str) -> dict[str, int]:
    """The varieties that serve, each with its rank: the higher, the closer.

    Another region's serves only if there is none closer. de-DE counts as de, and pt-BR as pt.
    """
    from babel.core import get_global

    ranks = {code: languages.closeness(code, asked) for code in codes}
    usual = get_global("likely_subtags").get(languages.language(asked), "").rpartition("_")[2]
    if f"{asked}-{usual.lower()}" in ranks:
        ranks[f"{asked}-{usual.lower()}"] = _NO_REGION
    least = min(max([*ranks.values(), _OTHER_SCRIPT + 1]), _NO_REGION)
    return {code: rank for code, rank in ranks.items() if rank >= least}
