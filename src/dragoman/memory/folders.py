"""The files that a memory's path stands for, and which of them are in the right language."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from dragoman.documents.pairs import SUFFIXES, suffix_of
from dragoman.errors import InputError
from dragoman.text import languages
from dragoman.text.plural_rules import category_numbers

_OTHER_SCRIPT, _NO_REGION = 1, 4  # As `languages.closeness` counts.


def files_of(path: Path) -> list[Path]:
    """The files that a path may stand for: itself, those with that stem, or a folder's, sorted."""
    if path.is_file():
        return [path]
    found = sorted(path.parent.glob(f"{glob.escape(path.name)}.*")) if path.name else []
    found = [file for file in found if suffix_of(file) not in SUFFIXES and ending_language(file)]
    return [*found, *in_folder(path)] if path.is_dir() else found


def in_folder(folder: Path) -> list[Path]:
    """The bilingual files, and those that end in a language. Hidden ones are left out."""

    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}; check its permissions")

    found, seen = [], set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        seen.add(Path(parent).resolve())
        folders[:] = [n for n in folders if n[0] != "." and Path(parent, n).resolve() not in seen]
        files = (Path(parent, name) for name in names if name[0] != ".")
        found += [file for file in files if suffix_of(file) in SUFFIXES or ending_language(file)]
    return sorted(found)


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
    # Nearly any three letters are some language's code, such as src and app.
    return [word for word in words if _is_language(re.split("[-_@]", word)[0])]


def _is_language(code: str) -> bool:
    return (len(code) == 2 or languages.normalise(code) == code) and bool(category_numbers(code))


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
