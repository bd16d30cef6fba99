"""An office file while it is translated: its segments, and what follows from their translations."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

from dragoman.documents.core.document import Document, Part, Reading, Segment, has_words
from dragoman.documents.core.locales import described
from dragoman.documents.office.markup import XmlPart, attributes_of, quoted
from dragoman.documents.office.wrapping import segment_of
from dragoman.documents.syntax.archive import Archive
from dragoman.documents.syntax.tree import Element

_LISTED = 5
_DUBLIN_CORE = "http://purl.org/dc/elements/1.1/"


class Editor:
    def __init__(self, archive: Archive, reading: Reading) -> None:
        self.archive, self.reading = archive, reading
        self.segments: list[Segment] = []
        self.language = described(reading.target) if reading.target else None
        was_right_to_left = bool(reading.source and described(reading.source).right_to_left)
        self.right_to_left = bool(self.language and self.language.right_to_left)
        self.flips_direction = bool(self.language) and self.right_to_left != was_right_to_left
        """Whether the target is written in the other direction."""
        self._parts: dict[str, XmlPart] = {}
        self._visited: set[str] = set()
        self._steps: list[Callable[[], object]] = []

    def part(self, name: str) -> XmlPart:
        if name not in self._parts:
            with self.archive.edit(name) as (splice, root):
                self._parts[name] = XmlPart(name, splice, root)
        return self._parts[name]

    def first_visit(self, name: str) -> bool:
        """True only once for each part. Several parts may point to it, even in a circle."""
        is_new = name not in self._visited
        self._visited.add(name)
        return is_new

    def warn(self, warning: str) -> None:
        self.archive.warnings.append(warning)

    def segment(self, parts: Sequence[Part], place: str, key: str = "") -> Segment | None:
        if not has_words(parts) or (key and not self.reading.wants(key)):
            return None
        self.segments.append(segment := segment_of(parts, place, self.reading))
        segment.key = key
        return segment

    def translate_text(self, part: XmlPart, element: Element, place: str, key: str = "") -> None:
        """Translates an element that holds only text."""
        if segment := self.segment([element.text()], place, key):
            self.when_changed(segment, lambda text: part.set_text(element, text))

    def translate_attribute(
        self, part: XmlPart, element: Element, name: str, place: str, key: str = "", limit: int = 0
    ) -> None:
        """Office takes a file for damaged if a value is longer than its `limit`."""
        if segment := self.segment([element.attributes.get(name, "")], place, key):
            segment.limit = limit or None
            names = attributes_of(part.start_tag(element))
            full = next((n for n in names if n.rpartition(":")[2] == name), name)
            self.when_changed(segment, lambda text: part.set(element, {full: quoted(text)}))

    def label_language(self, part: XmlPart, metadata: Element) -> None:
        if self.language:
            markup = f'<dc:language xmlns:dc="{_DUBLIN_CORE}">{self.language.code}</dc:language>'
            self.later(lambda: part.put(metadata, "language", markup))

    def when_changed(self, segment: Segment, write: Callable[[str], object]) -> None:
        def step() -> None:
            if segment.changed and within_limit(segment, text := segment.write(str)):
                write(text)

        self.later(step)

    def later(self, step: Callable[[], object]) -> None:
        """Steps run in order before the file is written, and only if some text has changed."""
        self._steps.append(step)

    @contextmanager
    def embedded(self, name: str, archive: Archive, place: str) -> Iterator["Editor"]:
        """An office file inside this one. Its segments count as ours."""
        inner = Editor(archive, replace(self.reading, keys=(), skip_keys=()))
        yield inner
        for segment in inner.segments:
            segment.place, segment.key = f"{place}, {segment.place}", ""
        self.segments += inner.segments
        document = replace(inner.document(), segments=[])
        self.archive.embed(name, lambda _: document)
        self.later(document.write)  # Our own steps may depend on what its steps decide.

    def document(self) -> Document:
        document = self.archive.document(self.segments)

        @cache
        def write() -> bytes:
            if any(segment.changed for segment in self.segments):
                for step in self._steps:
                    step()
            return document.write()

        return replace(document, write=write)


def within_limit(segment: Segment, text: str) -> bool:
    """Whether the text is within the segment's limit. If not, the segment keeps its source."""
    if segment.limit is None or len(text) <= segment.limit:
        return True
    keep_source(segment, f"its translation has over {segment.limit:,} characters, the most allowed")
    return False


def keep_source(segment: Segment, reason: str) -> None:
    segment.translation = segment.source
    segment.warnings.append(f"not translated, since {reason}")


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more
