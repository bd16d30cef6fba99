"""The two languages of a corpus, and the names that files give them."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from dragoman.errors import InputError
from dragoman.text import languages

_SCRIPTS = {"latin": "latn", "cyrillic": "cyrl"}  # gettext's modifiers.
_ROLES = {
    **dict.fromkeys(["source", "src", "source text", "source term", "original", "input"], 0),
    **dict.fromkeys(
        ["target", "tgt", "trg", "target text", "target term", "translation", "output"], 1
    ),
}


class OtherLanguagesError(InputError):
    """A file is sound, but not in the languages that were asked for."""


@lru_cache(256)
def code_of(label: str | None) -> str | None:
    """The normalised code for a label such as de_DE.UTF-8 or sr@latin."""
    name, _, modifier = (label or "").strip().partition("@")
    code = languages.named(name.partition(".")[0])
    if not code or code in ("und", "mul", "zxx"):
        return None
    if script := _SCRIPTS.get(modifier):
        return "-".join([languages.primary(code), script, *code.split("-")[1:]])
    return f"{code}-{modifier[:8].lower()}" if modifier.isascii() and modifier.isalpha() else code


class TextPair(NamedTuple):
    source: str
    target: str


class Direction(NamedTuple):
    """A source and a target language, as normalised codes."""

    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source} and {self.target}"

    def find(self, labels: Iterable[str]) -> tuple[int, int] | None:
        """Which of these column names, keys or codes stand for the source and for the target."""
        found: list[list[tuple[int, int]]] = [[], []]
        for at, label in enumerate(labels):
            code = languages.named(label)
            for side, wanted in enumerate(self):
                if code and languages.primary(code) == languages.primary(wanted):
                    found[side].append((code != wanted, at))
                elif code and languages.same(code, wanted):
                    found[side].append((3, at))
            if (role := _ROLES.get(label.strip().lower().replace("_", " "))) is not None:
                found[role].append((2, at))
        if not all(found):
            return None
        source, target = (min(side)[1] for side in found)
        return (source, target) if source != target else None

    @lru_cache(256)  # noqa: B019 (it keeps only pairs of codes alive)
    def is_reversed(self, source: str | None, target: str | None) -> bool:
        """Whether a file that declares these languages runs the other way. Refuses a third one."""
        declared = [languages.named(code or "") for code in (source, target)]
        for reverse, wanted in ((False, self), (True, self[::-1])):
            if all(
                not has or languages.same(has, wants)
                for has, wants in zip(declared, wanted, strict=True)
            ):
                return reverse
        raise OtherLanguagesError(
            f"it translates {source or 'its source'} to {target or 'its target'}, "
            f"not {self.source} to {self.target}; check --from and --to"
        )


UNKNOWN = Direction("qaa", "qab")
"""Private-use codes. If a file can be read with one of them, it names no language for that side."""


def fits_any_target(read: Callable[[Direction], object], source: str) -> bool:
    """Whether a glossary or a memory gives translations whatever target language is asked for."""
    try:
        return not keeps_only(read(Direction(source, UNKNOWN.target)))
    except InputError:
        return False


def keeps_only(found: object) -> bool:
    """Whether a glossary lists only terms that stay untranslated, and so suits every language."""
    return isinstance(found, Mapping) and all(not t or t == s for s, t in found.items())
