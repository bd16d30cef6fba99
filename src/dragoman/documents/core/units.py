"""A source with its translation, as any file of pairs has it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from dragoman.documents.core.message_syntax import PLAIN, MessageSyntax


@dataclass(frozen=True)
class Code:
    """An inline code. A pair has the id of its first half, however the file spells it."""

    kind: Literal["open", "close", "alone"]
    id: str
    tag: str = field(default="", compare=False)
    """The code as translators' tools show it, such as <g1>. It is the same in both texts."""


Token = str | Code


class PluralForm(NamedTuple):
    """One form of a plural. The unit's own source is that of its category, or the singular."""

    plural: str
    """The source's usual plural."""
    numbers: tuple[int, ...]
    """The numbers below 200 that take this form."""
    is_only: bool
    """Whether the language has no other form."""
    is_complete: bool
    """Whether the entry has a text for every form."""


class Unit(NamedTuple):
    source: str
    target: str
    """Both texts are without their inline codes. The target is empty if there is none."""
    languages: tuple[str | None, str | None] = (None, None)
    """The two languages, as the file writes them."""
    line: int = 0
    """The line of the translation, in a file that has lines."""
    key: str = ""
    context: str = ""
    """What distinguishes it from another unit with the same source, such as a msgctxt."""
    is_draft: bool = False
    """Whether the file says that the target is not to be relied on, as `fuzzy` does."""
    tagged: tuple[str, str] | None = None
    """Both texts with their markup, or with a tag for each inline code."""
    category: str = ""
    """Its CLDR category, if it is a plural form that the file names by one."""
    form: PluralForm | None = None
    is_joined: bool = False
    """Whether each text is several, such as variants, which do not pair up one by one."""
    syntax: MessageSyntax = PLAIN
    loaded: tuple[str, str] | None = None
    """Both texts as the program gets them, where that is not how they are shown."""
    file_fault: str = ""
    """Why its file would not load with it, whatever its texts are."""

    @property
    def is_translated(self) -> bool:
        """An empty plural form beside filled ones counts as translated, since users get no text."""
        return bool(self.form or self.file_fault or (self.tagged or self)[1].strip())


def plain(tokens: Sequence[Token]) -> str:
    return "".join(token for token in tokens if isinstance(token, str))


def tagged(tokens: Sequence[Token]) -> str:
    return "".join(token if isinstance(token, str) else token.tag for token in tokens)
