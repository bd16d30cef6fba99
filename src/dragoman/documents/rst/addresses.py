"""Finds the files that a reStructuredText page links to, shows or includes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dragoman.documents.core.addresses import Address, Kind, Move, moved, rewrite
from dragoman.documents.core.document import Reading
from dragoman.documents.core.splice import Splice
from dragoman.documents.html.addresses import in_tags
from dragoman.documents.rst import writing
from dragoman.documents.rst.blocks import Blocks, Lines
from dragoman.documents.rst.source import Line, Source, flush_until
from dragoman.documents.rst.targets import Targets

_WITH_FILE = frozenset("image figure include literalinclude graphviz uml plot video".split())
_FILE_OPTIONS = frozenset("file diff img-top img-bottom img-background".split())
_INLINE = re.compile(
    r"``(?:[^`]|`(?!`)){1,999}+``|<(?P<url>[^\s<>`]++)>`_"
    r"|:download:`(?:[^`<>]{0,999}+<)?(?P<path>[^`<>\r\n]{1,999}+)>?`"
)


def relink(data: bytes, reading: Reading, move: Move) -> bytes:
    source = Source(Splice(data, reading.encoding))
    _Relinking(source, Targets(reading.name, ()), True, move=move).read(source.lines())
    return source.splice.document().write()


@dataclass(frozen=True, kw_only=True)
class _Relinking(Blocks):
    """It walks the page as translating does, which skips code and redraws a changed table."""

    move: Move

    def _rewrite(self, addresses: Iterable[Address]) -> None:
        rewrite(self.source.splice, moved(self.source.splice, addresses, self.move))

    def _inline(self, lines: Lines) -> Iterator[Address]:
        for found in _INLINE.finditer(self.source.splice.text, lines[0].at, lines[-1].end):
            kind: Kind = "url" if found["url"] else "path"
            yield from [Address(*found.span(kind), kind)] if found.lastgroup else ()

    def _text(self, lines: Lines, at: int) -> int:
        end = super()._text(lines, at)
        is_title = end == at + 2 and writing.MARKERS["line"].match(lines[at + 1].text)
        if not is_title:  # A longer title would outgrow its underline.
            self._rewrite(self._inline(lines[at : min(end, flush_until(lines, at))]))
        return end

    def _prose(self, lines: Lines, finish: writing.Finish = str) -> None:
        super()._prose(lines, finish)
        if (first := next((at for at, line in enumerate(lines) if line.text), None)) is not None:
            self._rewrite(self._inline(lines[first : flush_until(lines, first)]))

    def _target(self, name: str, block: Lines) -> None:
        super()._target(name, block)
        self._rewrite(Address(line.at, line.end) for line in block[:2] if line.text)

    def _directive(self, name: str, top: Line, block: Lines) -> None:
        super()._directive(name, top, block)
        if name in _WITH_FILE:
            self._rewrite([Address(block[0].at, block[0].end, "path")])
        elif name == "raw":
            self._rewrite(in_tags(self.source.splice.text, block[0].at, block[-1].end))

    def _option(self, directive: str, name: str, value: Lines) -> None:
        super()._option(directive, name, value)
        if name in _FILE_OPTIONS:
            self._rewrite(Address(line.at, line.end, "path") for line in value[:1])
