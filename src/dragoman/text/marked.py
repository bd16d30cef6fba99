"""Text with inline markup, in the form in which it is translated.

A pair of tags is a range over the text. Markup that stands for a word (a picture, inline code) or
for a line break is one private-use character, which the pipeline carries through like any other
protected span.
"""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, Literal, NamedTuple, TypeVar

from dragoman.errors import InputError
from dragoman.text.typography import HouseStyle

ATOMS = "\U000f8000-\U000ffffd"
BREAKS = "\U00108000-\U0010fffd"
MARKUP = re.compile(f"[{ATOMS}{BREAKS}]")
MAX_DEPTH = 100

T = TypeVar("T")


class Tag(NamedTuple):
    start: int
    end: int
    parent: int
    """The index of the tag around it, or -1."""


class Beginning(NamedTuple):
    """What is kept of a sentence's translation, when a person wants the rest written anew."""

    text: str
    rank: int = 0
    """Which token is to follow: 0 is the model's likeliest there, 1 its second, and so on."""
    freed: tuple[str, ...] = ()
    """The translations of glossary terms for which the person wants other words at this place."""


class Brief(NamedTuple):
    """What a translator would be told about a text. Only a model that follows instructions can
    use it."""

    kind: Literal["text", "prose", "message", "subtitle"] = "text"
    tags: tuple[str, ...] = ()
    """How each of the text's tags is shown: as <b> if it is a pair, and otherwise whole."""
    atoms: tuple[tuple[str, str], ...] = ()
    """Each character that stands for markup, and how it is shown."""
    key: str = ""
    note: str = ""
    plural: str = ""
    """The CLDR category, if the text is a plural form."""
    title: str = ""
    """How the document begins."""
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    """`before` and `after` are the neighbouring texts, in the document's order."""
    instructions: str = ""
    """The user's instructions for this text's file."""
    is_ambiguous: bool = False
    """Whether its match in the memory was made for another key, and may have another sense."""


class Marked(NamedTuple):
    text: str
    tags: tuple[Tag, ...] = ()
    """The tags nest well, and each follows its parent. An empty one is markup with no width."""
    number: int | None = None
    """For a plural form, a number that takes it. The model sees that in the placeholder's place."""
    context: str = ""
    """What distinguishes it from the same text elsewhere, such as a PO entry's msgctxt."""
    limit: int | None = None
    """The most characters that its translation should have."""
    mnemonic: str = ""
    """The letter of a label's mnemonic, whose sign is not in `text`."""
    beginning: Beginning | None = None
    """How the translation must begin. This is meant for a text of one sentence."""
    brief: Brief | None = None
    house: HouseStyle | None = None
    """How its file or its project sets punctuation."""


class Mark(NamedTuple, Generic[T]):
    kind: Literal["open", "close", "anchor", "atom", "break"]
    raw: T


class Inline(Generic[T]):
    """A run of text and marks. Gives it as `Marked`, and puts the marks back into a translation.

    Opening and closing marks must be balanced.
    """

    def __init__(self, parts: Sequence[str | Mark[T]]) -> None:
        taken = {c for part in parts if isinstance(part, str) for c in part if c >= ATOMS[0]}
        free = {"atom": _characters(ATOMS, taken), "break": _characters(BREAKS, taken)}
        self.atoms: dict[str, Mark[T]] = {}
        self.tags: list[list[Mark[T]]] = []  # For each tag: its two marks, or its anchor.
        tags: list[Tag] = []
        texts, stack, at = [], [-1], 0
        for part in parts:
            if isinstance(part, str) or part.kind in free:
                texts.append(part if isinstance(part, str) else next(free[part.kind]))
                at += len(texts[-1])
                if not isinstance(part, str):
                    self.atoms[texts[-1]] = part
            elif part.kind == "close":
                index = stack.pop()
                tags[index] = tags[index]._replace(end=at)
                self.tags[index].append(part)
            else:
                tags.append(Tag(at, at, stack[-1]))
                self.tags.append([part])
                if part.kind == "open":
                    stack.append(len(tags) - 1)
                if len(stack) > MAX_DEPTH:
                    raise InputError(
                        f"inline tags are nested more than {MAX_DEPTH} deep; flatten them"
                    )
        self.marked = Marked("".join(texts), tuple(tags))

    def parts(self, translated: Marked) -> Iterator[str | Mark[T]]:
        text, tags = translated.text, translated.tags
        children: dict[int, list[int]] = {}
        for index in sorted(range(len(tags)), key=lambda i: (tags[i].start, tags[i].end)):
            children.setdefault(tags[index].parent, []).append(index)

        def within(parent: int, start: int, end: int) -> Iterator[str | Mark[T]]:
            for index in children.get(parent, ()):
                yield from self._plain(text[start : tags[index].start])
                yield self.tags[index][0]
                yield from within(index, tags[index].start, tags[index].end)
                yield from self.tags[index][1:]
                start = tags[index].end
            yield from self._plain(text[start:end])

        return within(-1, 0, len(text))

    def _plain(self, text: str) -> Iterator[str | Mark[T]]:
        for is_mark, group in itertools.groupby(text, self.atoms.__contains__):
            run = "".join(group)
            yield from map(self.atoms.__getitem__, run) if is_mark else [run]


def _characters(limits: str, taken: set[str]) -> Iterator[str]:
    yield from (c for c in map(chr, range(ord(limits[0]), ord(limits[-1]))) if c not in taken)
    raise InputError("one paragraph has more than 32,000 inline elements; split it")


def balanced(parts: Iterable[tuple[str | Mark[T], object]]) -> list[str | Mark[T]]:
    """Turns each opening or closing mark that has no partner of the same name into an anchor."""
    result: list[str | Mark[T]] = []
    stack: list[tuple[int, object]] = []
    unmatched = []
    for part, name in parts:
        if not isinstance(part, str) and part.kind == "open":
            stack.append((len(result), name))
        elif not isinstance(part, str) and part.kind == "close":
            if any(name == other for _, other in stack[-MAX_DEPTH:]):
                while (top := stack.pop())[1] != name:
                    unmatched.append(top[0])
            else:
                unmatched.append(len(result))
        result.append(part)
    for at in [*unmatched, *(at for at, _ in stack)]:
        mark = result[at]
        assert not isinstance(mark, str)
        result[at] = Mark("anchor", mark.raw)
    return result
