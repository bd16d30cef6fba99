"""An address by which a page refers to another file, and the rewriting of such addresses."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Literal, NamedTuple

from dragoman.documents.core.splice import Splice

_NEAR = 80

Kind = Literal["url", "path", "module"]
"""A URL has escapes, and may have a query or a fragment. A path is spelt as it is. A module is what
JavaScript imports: it begins with a dot, and may lack its suffix."""


class Address(NamedTuple):
    start: int
    end: int
    kind: Kind = "url"


Move = Callable[[str, Kind, str], str | None]
"""Takes an address, its kind and the text around it. Gives the new address, if it needs one."""
Moved = list[tuple[Address, str]]


def moved(splice: Splice, addresses: Iterable[Address], move: Move) -> Moved:
    text, found = splice.text, []
    for address in addresses:
        start, end, kind = address
        before = text[max(0, start - _NEAR) : start].rpartition("\n")[2]
        after = text[end : end + _NEAR].partition("\n")[0]
        if new := move(text[start:end], kind, f"{before} {after}"):
            found.append((address, new))
    return found


def rewrite(splice: Splice, changes: Moved) -> None:
    for address, new in changes:
        splice.edit(address.start, address.end, partial(str, new))
