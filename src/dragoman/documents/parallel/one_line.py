"""Puts a translation into its source's own line, where there is room for only one text."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from dragoman.documents.core.document import Part
from dragoman.documents.core.marks import closing, kind_of, signatures
from dragoman.documents.parallel.pairing import Pair
from dragoman.text.marked import Mark, Marked

SLASH = " / "


class Joining(NamedTuple):
    joint: Part = SLASH
    copy: Callable[[list[Part]], list[Part]] = list
    """Leaves out of a translation what must stand only once."""
    divides: Callable[[Mark[Any]], bool] = lambda mark: True
    """Whether a break stands only once, so that the text on each side of it is joined by itself."""

    def join(self, pairs: Iterable[Pair]) -> None:
        for source, translated in (pair for pair in pairs if pair.differs):
            source.kept = self._joined(list(source.parts()), list(translated.parts()))
            source.translation = Marked(_words(source.kept))

    def _joined(self, source: list[Part], translation: list[Part]) -> list[Part]:
        ours, theirs = self._divided(source), self._divided(translation)
        if len(ours) == len(theirs) > 1:
            stretches = enumerate(zip(ours, theirs, strict=True))
            return [p for at, (a, b) in stretches for p in (a if at % 2 else self._joined(a, b))]
        if _words(source).split() == _words(translation).split():
            return source
        (before, own, after), other = _edges(source), trimmed(translation)
        # What encloses both, such as the link in a table of contents, stands once.
        if (around := enclosing(own)) and around == enclosing(other):
            return [*before, own[0], *self._joined(own[1:-1], other[1:-1]), own[-1], *after]
        return [*before, *own, self.joint, *trimmed(self.copy(other)), *after]

    def _divided(self, parts: Sequence[Part]) -> list[list[Part]]:
        """Stretches, and the breaks between them, in turn."""
        stretches: list[list[Part]] = [[]]
        depth = 0
        for part in parts:
            depth += {"open": 1, "close": -1}.get(kind_of(part), 0)
            if isinstance(part, Mark) and part.kind == "break" and not depth and self.divides(part):
                stretches += [[part], []]
            else:
                stretches[-1].append(part)
        return stretches


def enclosing(parts: Sequence[Part]) -> str:
    """The markup of the pair of marks around all the parts, if there is one."""
    return signatures(parts)[0][1] if closing(parts).get(0) == len(parts) - 1 else ""


def trimmed(parts: Sequence[Part]) -> list[Part]:
    return _edges(parts)[1]


def _edges(parts: Sequence[Part]) -> tuple[list[Part], list[Part], list[Part]]:
    """The white space before the parts, the rest, and the white space after that."""
    filled = [at for at, part in enumerate(parts) if not isinstance(part, str) or part.strip()]
    if not filled:
        return list(parts), [], []
    before, after = list(parts[: filled[0]]), list(parts[filled[-1] + 1 :])
    core = list(parts[filled[0] : filled[-1] + 1])
    if isinstance(first := core[0], str):
        core[0] = first.lstrip()
        before.append(first[: -len(first.lstrip())])
    if isinstance(last := core[-1], str):
        core[-1] = last.rstrip()
        after.insert(0, last[len(last.rstrip()) :])
    return list(filter(None, before)), core, list(filter(None, after))


def _words(parts: Sequence[Part]) -> str:
    return "".join(part for part in parts if isinstance(part, str))
