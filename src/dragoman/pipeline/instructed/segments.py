"""Cuts a text into the segments that are asked for one by one: its paragraphs."""

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from dragoman.pipeline.prepare.recall import recall
from dragoman.pipeline.settings import Settings
from dragoman.text.languages import primary
from dragoman.text.literal_tags import TAG
from dragoman.text.marked import Brief, Marked, Tag
from dragoman.text.protected import shadow
from dragoman.text.sentences import sentences

# In characters. A longer segment and its translation would not fit the 4,096 tokens that local
# servers have by default, and some of them drop the start of such a prompt in silence.
_LONGEST = 2500
_BEFORE, _AFTER = 600, 300
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n\s*")


class Segmenter:
    def __init__(
        self,
        source: str,
        settings: Settings,
        longest: int = _LONGEST,
        size: Callable[[str], int] = len,
    ) -> None:
        """A segment whose `size` is over `longest` is cut between sentences."""
        self._language, self._settings = primary(source), settings
        self._longest, self._size = longest, size
        self._earlier: deque[str] = deque(maxlen=settings.context)

    def segments(self, text: str | Marked) -> list[Marked]:
        """They add up to the text, and each is told of its neighbours."""
        whole = self._with_context(Marked(text)) if isinstance(text, str) else text
        plain = whole.text
        # A message of a catalogue stays whole, even if it has paragraphs.
        has_paragraphs = isinstance(text, str) and _BLANK_LINE.search(plain)
        if not has_paragraphs and self._size(plain) <= self._longest:
            return [whole]
        # A limit is on all of the sentences together.
        if whole.limit is not None or recall(self._settings, whole):
            return [whole]
        brief, segments = whole.brief or Brief(), []
        bounds, starts = [0, *self._cuts(whole), len(plain)], [tag.start for tag in whole.tags]
        firsts = [0, *(bisect_left(starts, cut) for cut in bounds[1:-1]), len(starts)]
        for (start, end), (first, last) in zip(pairwise(bounds), pairwise(firsts), strict=True):
            before = plain[max(0, start - _BEFORE) : start].strip()
            after = plain[end : end + _AFTER].strip()
            own = brief._replace(
                tags=brief.tags[first:last],
                before=(_spelt(before, brief),) if before else brief.before,
                after=(_spelt(after, brief),) if after else brief.after,
            )
            tags = _moved(whole.tags[first:last], -start, -first)
            segments.append(whole._replace(text=plain[start:end], tags=tags, brief=own))
        return segments

    def _with_context(self, line: Marked) -> Marked:
        """A blank line ends a document."""
        before = tuple(self._earlier)
        if line.text.strip():
            self._earlier.append(line.text[-_BEFORE:])
        else:
            self._earlier.clear()
        return line._replace(brief=Brief(before=before))

    def _cuts(self, whole: Marked) -> Iterator[int]:
        """No cut falls inside a placeholder, or between a tag and its closing tag."""
        text, outline = whole.text, shadow(whole.text)
        paragraphs = {found.end() for found in _BLANK_LINE.finditer(outline)}
        starts = {start for start, _ in sentences(outline, self._language)} | paragraphs
        closed = {tag[2] for tag in TAG.finditer(text) if tag[1]}
        literal = (tag for tag in TAG.finditer(text) if tag[2] in closed and not tag[3])
        changes = [(tag.start(), -1 if tag[1] else 1) for tag in literal]
        changes += (each for tag in whole.tags for each in ((tag.start, 1), (tag.end, -1)))
        ahead = deque(sorted(changes, key=lambda change: change[0]))
        last = size = depth = 0
        for start, end in pairwise([*sorted(starts | {0, len(text)})]):
            while ahead and ahead[0][0] < start:
                depth = max(0, depth + ahead.popleft()[1])
            own = self._size(text[start:end])
            if start > last and not depth and (start in paragraphs or size + own > self._longest):
                yield start
                last, size = start, 0
            size += own


def joined(segments: Sequence[Marked]) -> Marked:
    """The reverse of `segments`, for their translations."""
    tags, length = list[Tag](), 0
    for each in segments:
        tags += _moved(each.tags, length, len(tags))
        length += len(each.text)
    return segments[0]._replace(text="".join(each.text for each in segments), tags=tuple(tags))


def _moved(tags: Sequence[Tag], characters: int, places: int) -> tuple[Tag, ...]:
    return tuple(
        Tag(start + characters, end + characters, parent + places if parent >= 0 else parent)
        for start, end, parent in tags
    )


def _spelt(text: str, brief: Brief) -> str:
    return text.translate({ord(atom): name for atom, name in brief.atoms})
