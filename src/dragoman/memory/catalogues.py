"""Finds a catalogue's files in other languages, by the names that apps give them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from dragoman.text import languages
from dragoman.text.direction import code_of
from dragoman.text.plural_rules import category_numbers

UNNAMED = ""
"""The language of a file such as values/strings.xml, on which an app falls back."""
_LEVELS = 5  # The language is in a file's name, or in one of the folders just above it.
_SUBTAGS = r"(?:[-_](?:r?[A-Z]{2}|[A-Z][a-z]{3}|\d{3}))*(?:@[a-z]+)?"
_LABELS = [
    re.compile(pattern)
    for pattern in (
        r"(values)-b\+([a-z]{2,3}(?:\+\w+)*)()",
        rf"()([a-z]{{2,3}}(?:{_SUBTAGS}|[-_][a-z]{{2}}|[-_]han[st]))(\.lproj|)",
        rf"(.+?)[-_.]([a-z]{{2,3}}{_SUBTAGS})()",
        rf"()([a-z]{{2}}{_SUBTAGS})[_.](.+)",
    )
]


def is_language(code: str) -> bool:
    """Nearly any three letters are some language's code, such as src and app."""
    return (len(code) == 2 or languages.normalise(code) == code) and bool(category_numbers(code))


def language_of(file: Path) -> str | None:
    """The language that a catalogue's name gives, or else that of its folder."""
    return _split(file.stem)[1] or _split(file.absolute().parent.name)[1] or None


def _split(name: str) -> tuple[str, str]:
    """A name without its language, and that language: values-pt-rBR gives values and pt-br."""
    for pattern in _LABELS:
        if found := pattern.fullmatch(name):
            label = re.sub(r"\+|-r(?=[A-Z])", "-", found[2])
            if is_language(re.split("[-_@]", label)[0]) and (code := code_of(label)):
                return found[1] + found[3], code
    return ".lproj" if name == "Base.lproj" else name, UNNAMED


class Families:
    """A family is one catalogue in all its languages. Each folder is listed only once."""

    def __init__(self) -> None:
        self._listed: dict[tuple[Path, str | None], dict[str, dict[str, str]]] = {}

    def of(self, file: Path) -> dict[str, Path]:
        """The file's family by language. It is empty if there is no file in another language."""
        whole = file.absolute()
        for varying in [whole, *whole.parents[:-1]][:_LEVELS]:
            suffix = whole.suffix if varying == whole else None
            rest, _ = _split(varying.name.removesuffix(suffix or ""))
            names = self._names(varying.parent, suffix).get(rest, {})
            paths = {c: varying.parent / n / whole.relative_to(varying) for c, n in names.items()}
            family = {code: path for code, path in paths.items() if path.is_file()}
            if len(family) > 1 and whole in family.values():
                return family
        return {}

    def among(self, files: Iterable[Path]) -> Iterator[dict[str, Path]]:
        """Each family that one of the files belongs to, once."""
        seen: set[Path] = set()
        for file in files:
            if file.absolute() not in seen and (family := self.of(file)):
                seen.update(family.values())
                yield family

    def _names(self, folder: Path, suffix: str | None) -> dict[str, dict[str, str]]:
        """The names in a folder, by what they are without their language, and by that language."""
        if (folder, suffix) not in self._listed:
            names = self._listed[folder, suffix] = {}
            with suppress(OSError):  # A folder above the memory need not be readable.
                for path in sorted(folder.iterdir()):
                    if suffix in (None, path.suffix):
                        rest, code = _split(path.name.removesuffix(suffix or ""))
                        names.setdefault(rest, {})[code] = path.name
        return self._listed[folder, suffix]
