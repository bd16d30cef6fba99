"""A source with its translation, as any file of pairs has it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple


@dataclass(frozen=True)
class Code:
    """An inline code. A pair has the id of its first half, however the file spells it."""

    kind: Literal["open", "close", "alone"]
    id: str
    tag: str = field(default="", compare=False)
    """As translators' tools show it, such as <g1>. The same code has the same tag in both texts."""


Token = str | Code


class GettextForm(NamedTuple):
    """One msgstr[n] of a plural. The unit's own source is the singular."""

    plural: str
    numbers: tuple[int, ...]
    """Those below 200 that take it."""
    is_only: bool
    """Whether the language has no other form."""
    is_complete: bool
    """Whether the entry has a text for every form."""


class Unit(NamedTuple):
    source: str
    target: str
    """Both are without their inline codes. The target is empty if it is not translated."""
    languages: tuple[str | None, str | None] = (None, None)
    """As the file writes them."""
    line: int = 0
    key: str = ""
    context: str = ""
    """What tells it from another unit with the same source, such as a msgctxt."""
    is_draft: bool = False
    """Whether the file says that the target is not to be relied on, as `fuzzy` does."""
    tagged: tuple[str, str] | None = None
    """Both texts with a tag for each inline code, if there are any."""
    category: str = ""
    """Of a plural form that the file names by CLDR's category."""
    form: GettextForm | None = None

    @property
    def is_translated(self) -> bool:
        """An empty form beside others counts, since users would get no text."""
        return bool(self.form or (self.tagged or self)[1].strip())


def plain(tokens: Sequence[Token]) -> str:
    return "".join(token for token in tokens if isinstance(token, str))


def tagged(tokens: Sequence[Token]) -> str:
    return "".join(token if isinstance(token, str) else token.tag for token in tokens)
