"""Makes cross-references and tables of contents show the translation of what they refer to.

A field stores the text that it last showed, and a program shows that until the field is updated.
"""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from dragoman.documents.core.document import Part
from dragoman.documents.office.editor import Editor
from dragoman.documents.office.runs import Inset, Paragraph
from dragoman.text.marked import Mark

Place = tuple[str, int]
"""The name of a part, and the offset of an element in it."""
_WORD = re.compile(r"[^\W\d_]{3}")
_NUMERAL = re.compile(r"\b[IVXLC]+\b", re.IGNORECASE)


class Target(NamedTuple):
    """A stretch of a paragraph, known by the elements at its ends."""

    start: Place | None
    """None stands for the start of the paragraph."""
    end: Place | None
    includes_end: bool = False


class _Texts(NamedTuple):
    source: str
    translation: str


class References:
    """Collects a file's paragraphs, targets and fields. The fields are filled in at the end."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self.paragraphs: list[Paragraph] = []
        self.targets: dict[str, Target] = {}
        self._fields: list[tuple[str, str, Callable[[str], object], str]] = []
        self._entries: list[tuple[str, Paragraph]] = []
        editor.later(self._update)

    def add_field(self, name: str, shown: str, write: Callable[[str], object], place: str) -> None:
        """`name` is its target's, if known. Without a `place`, there is no warning about it."""
        self._fields.append((name, shown, write, place))

    def add_entry(self, name: str, paragraph: Paragraph) -> None:
        """A line of a table of contents. It is translated too, but its heading's wording counts."""
        self._entries.append((name, paragraph))

    def _update(self) -> None:
        for name, paragraph in self._entries:
            if (texts := self._of_target(name)) and texts.source != texts.translation:
                _follow(paragraph, texts)
        for name, shown, write, place in self._fields:
            texts = self._of_target(name)
            # A target may have lost its ends, or reach over several paragraphs.
            if not texts or not _is_alike(texts.source, shown):
                texts = self._by_text.get(_folded(shown), texts)
            if texts and texts.source != texts.translation:
                write(texts.translation)
            elif not texts and place and has_prose(shown):
                self._editor.warn(
                    f"{place}: the cross-reference {shown[:60]!r} is not translated, since its "
                    "target was not found; update it in the document"
                )

    @cached_property
    def _owners(self) -> dict[Place, Paragraph]:
        return {
            (paragraph.dialect.part.name, part.raw.start): paragraph
            for paragraph in self.paragraphs
            for part in paragraph.parts
            if isinstance(part, Mark) and isinstance(part.raw, Inset)
        }

    @cached_property
    def _by_text(self) -> dict[str, _Texts]:
        every = (
            _Texts(_plain(p.text(False)), _plain(p.text(True)))
            for p in self.paragraphs
            if p.segment
        )
        return {_folded(texts.source): texts for texts in reversed(list(every))}

    def _of_target(self, name: str) -> _Texts | None:
        if name not in self._found:
            target = self.targets.get(name)
            self._found[name] = self._texts(target) if target else None
        return self._found[name]

    @cached_property
    def _found(self) -> dict[str, _Texts | None]:
        return {}

    def _texts(self, target: Target) -> _Texts | None:
        owners = {self._owners.get(place) for place in target[:2] if isinstance(place, tuple)}
        if len(owners) != 1 or not (paragraph := owners.pop()):
            return None
        source = _between(paragraph.parts, target)
        if not (source and paragraph.segment):
            return _Texts(source, source) if source else None
        if source == _plain(paragraph.text(False)):
            return _Texts(source, _plain(paragraph.text(True)))
        translation = _between(list(paragraph.segment.parts()), target)
        return _Texts(source, translation) if translation else None


def has_prose(text: str) -> bool:
    """Whether a field shows words, and not only a number such as 2.1 (iii)."""
    return bool(_WORD.search(_NUMERAL.sub("", text)))


def _between(parts: Sequence[Part], target: Target) -> str:
    texts: list[str] | None = None if target.start else []
    for part in parts:
        inset = part.raw if isinstance(part, Mark) and isinstance(part.raw, Inset) else None
        if inset and target.end and inset.start == target.end[1]:
            return _plain("".join([*(texts or ()), inset.shown if target.includes_end else ""]))
        if texts is not None:
            texts.append(inset.shown if inset else part if isinstance(part, str) else "")
        elif inset and target.start and inset.start == target.start[1]:
            texts = []
    return _plain("".join(texts or ()))


def _follow(entry: Paragraph, heading: _Texts) -> None:
    """An entry that a person has translated stays as it is."""
    segment = entry.segment
    if not segment or segment.kept is not None or segment.approved:
        return
    parts = list(segment.inline.parts(segment.source))
    worded = [at for at, part in enumerate(parts) if isinstance(part, str) and has_prose(part)]
    if len(worded) != 1:
        return
    before, found, after = str(parts[worded[0]]).partition(heading.source)
    if found and not has_prose(before + after):
        parts[worded[0]] = before + heading.translation + after
        segment.set_parts(parts)


def _plain(text: str) -> str:
    return re.sub(r"[ \t\n]+", " ", text).strip()


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _is_alike(one: str, other: str) -> bool:
    return _folded(one) == _folded(other)
