"""The prompts, which are data: a general one, and a family's own where it was trained on one."""

import re
import string
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from dragoman.text import languages

_FOLDER = Path(__file__).parent


class Message(NamedTuple):
    role: Literal["system", "user", "assistant"]
    content: str


class Part(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    text: str
    when: str = ""
    unless: str = ""

    @property
    def fields(self) -> list[str]:
        return [name for _, name, _, _ in string.Formatter().parse(self.text) if name]

    def applies(self, values: Mapping[str, str]) -> bool:
        needed = [*self.fields, *self.when.split()]
        return all(map(values.get, needed)) and not any(map(values.get, self.unless.split()))


class Prompts(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    user: list[Part]
    system: list[Part] = []
    retry: list[Part] = []
    term: str = ""
    example: str = ""
    models: str = ""
    languages: str = ""
    usual_languages: str = ""
    names: dict[str, str] = {}

    def messages(self, values: Mapping[str, str]) -> tuple[Message, ...]:
        user = Message("user", filled(self.user, values))
        return (Message("system", filled(self.system, values)), user) if self.system else (user,)

    @property
    def takes_instructions(self) -> bool:
        fields = {field for part in (*self.system, *self.user) for field in part.fields}
        return bool(fields & {"instructions", "style"})

    @property
    def listed(self) -> list[str]:
        """The languages that a server lists for the model."""
        codes = self.languages or _families()["general"].usual_languages
        return sorted(set(map(languages.language, codes.split())))

    def knows(self, code: str) -> bool:
        return not self.languages or any(languages.same(code, c) for c in self.languages.split())

    def name(self, code: str) -> str:
        """The language's name. A family that has names of its own has none for other variants."""
        if not self.names:
            return languages.name(code)
        plain = languages.language(code)
        keys = code, f"{plain}-{languages.script(code)}", plain
        return next(filter(None, map(self.names.get, keys)), languages.name(plain))


def filled(parts: Sequence[Part], values: Mapping[str, str]) -> str:
    """The values are put in as they are, so braces in a user's text mean nothing here."""
    return "".join(part.text.format_map(values) for part in parts if part.applies(values))


def prompts_for(model: str) -> Prompts:
    """Chooses by the model's name."""
    families = _families()
    own = (p for p in families.values() if p.models and re.search(p.models, model, re.IGNORECASE))
    return next(own, families["general"])


@cache
def _families() -> dict[str, Prompts]:
    files = {f.stem: tomllib.loads(f.read_text("utf-8")) for f in sorted(_FOLDER.glob("*.toml"))}
    return {
        name: msgspec.convert(files.get(own.pop("like", ""), {}) | own, Prompts)
        for name, own in files.items()
    }
