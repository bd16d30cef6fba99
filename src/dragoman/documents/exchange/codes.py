"""A segment as a translator's tool has it: text, and numbered codes for all that is not text."""

import itertools
import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from dragoman.checks.facts import verbatim
from dragoman.checks.language import language_for
from dragoman.documents.core.document import Segment
from dragoman.documents.core.units import Code, Token
from dragoman.text.marked import MARKUP, Mark, Marked

SPACE = " \t\r\n"
NOT_XML = "\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff"
# XML cannot hold these, or tools take them for its layout.
_FRAGILE = rf"(?<![ \t])[ \t]*+(?:\r\n?|\n)[ \t]*+|[\t\r\n\x85\u2028\u2029{NOT_XML}]"
_SPECIAL = re.compile(f"{MARKUP.pattern}|{_FRAGILE}")


class Meaning(NamedTuple):
    """What a code stands for."""

    kind: Literal["pair", "anchor", "atom", "break", "placeholder", "character"]
    text: str = ""
    """The code's text in the segment. It is empty for a pair or an anchor."""
    tag: int = -1
    marks: Sequence[Mark[Any]] = ()


class _Edge(NamedTuple):
    kind: Literal["open", "close", "alone"]
    tag: int


class Codes:
    """The codes of one segment, which must have no translation yet."""

    def __init__(self, segment: Segment, language: str | None) -> None:
        self.segment, self.language = segment, language
        self._tags, self._atoms = segment.inline.tags, segment.inline.atoms
        self.meanings: dict[str, Meaning] = {}
        self._ids: dict[int, str] = {}
        """The id of each tag's code, by the tag's index."""
        self.source = joined([self._numbered(piece) for piece in self._pieces(segment.source)])

    def tokens(self, translation: Marked) -> list[Token]:
        """A translation with the source's codes."""
        unused: dict[str, deque[str]] = {}
        for id, meaning in self.meanings.items():
            unused.setdefault(meaning.text, deque()).append(id)
        tokens: list[Token] = []
        for piece in self._pieces(translation):
            if isinstance(piece, _Edge):
                tokens.append(Code(piece.kind, self._ids[piece.tag]))
            elif isinstance(piece, str):
                tokens.append(piece)
            elif ids := unused.get(piece.text):
                tokens.append(Code("alone", ids.popleft()))
            else:
                tokens.append(re.sub(f"[{NOT_XML}]", "", re.sub("\r\n?", "\n", piece.text)))
        return joined(tokens)

    def _numbered(self, piece: str | _Edge | Meaning) -> Token:
        if isinstance(piece, str):
            return piece
        id = str(len(self.meanings) + 1)
        if isinstance(piece, Meaning):
            self.meanings[id] = piece
            return Code("alone", id)
        if piece.kind != "close":
            self._ids[piece.tag], marks = id, self._tags[piece.tag]
            self.meanings[id] = Meaning(
                "pair" if piece.kind == "open" else "anchor", "", piece.tag, marks
            )
        return Code(piece.kind, self._ids[piece.tag])

    def _pieces(self, marked: Marked) -> Iterator[str | _Edge | Meaning]:
        """Yields the text and the markup, without the white space at the ends, which is layout."""
        text = marked.text
        start, end = content(marked)
        items = placeholders(text, self.language, self.segment.source.text)
        spans = deque(item.span for item in items if not MARKUP.search(text, *item.span))
        for at, edge in [*self._edges(marked), (end, None)]:
            while spans and spans[0].start < at:
                first, last = spans.popleft()
                if start <= first < last <= at:
                    yield from self._plain(text[start:first])
                    yield Meaning("placeholder", text[first:last])
                    start = last
            yield from self._plain(text[start:at])
            start = at
            if edge:
                yield edge

    def _edges(self, marked: Marked) -> Iterator[tuple[int, _Edge]]:
        tags, children = marked.tags, dict[int, list[int]]()
        for index in sorted(range(len(tags)), key=lambda i: tags[i][:2]):
            children.setdefault(tags[index].parent, []).append(index)

        def within(parent: int) -> Iterator[tuple[int, _Edge]]:
            for index in children.get(parent, ()):
                if self._tags[index][0].kind == "anchor":
                    yield tags[index].start, _Edge("alone", index)
                    continue
                yield tags[index].start, _Edge("open", index)
                yield from within(index)
                yield tags[index].end, _Edge("close", index)

        return within(-1)

    def _plain(self, text: str) -> Iterator[str | Meaning]:
        at = 0
        for found in _SPECIAL.finditer(text):
            yield text[at : found.start()]
            at = found.end()
            if mark := self._atoms.get(found[0]):
                yield Meaning("atom" if mark.kind == "atom" else "break", found[0], marks=[mark])
            else:
                yield Meaning("character", found[0])
        yield text[at:]


def placeholders(text: str, language: str | None, other: str) -> list[verbatim.Item]:
    """The text's placeholders, tags and ICU syntax. `other` is its source or its translation."""
    items = verbatim.read(text, language_for(language), other)
    return [item for item in items if item.kind in ("placeholder", "tag", "syntax")]


def content(marked: Marked) -> tuple[int, int]:
    """Where the text begins and ends, apart from white space outside all of its tags."""
    text, tags = marked.text, marked.tags
    start = min([len(text) - len(text.lstrip(SPACE)), *(tag.start for tag in tags)])
    return start, max([start, len(text.rstrip(SPACE)), *(tag.end for tag in tags)])


def joined(tokens: Sequence[Token]) -> list[Token]:
    """Merges neighbouring texts, and drops the empty ones."""
    result: list[Token] = []
    for is_text, run in itertools.groupby(tokens, lambda token: isinstance(token, str)):
        own = list(run)
        result += ["".join(map(str, own))] if is_text else own
    return [token for token in result if token]


def spelt(tokens: Sequence[Token]) -> str:
    """The tokens as one string, for comparing."""
    return "".join(t if isinstance(t, str) else f"\0{t.kind}:{t.id}\0" for t in tokens)
