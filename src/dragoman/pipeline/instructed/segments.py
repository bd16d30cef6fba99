"""Cuts a text into the segments that are asked for one by one: its paragraphs."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import pairwise

from dragoman.pipeline.prepare.recall import recall
from dragoman.pipeline.settings import Settings
from dragoman.text.languages import primary
from dragoman.text.literal_tags import TAG
from dragoman.text.marked import Brief, Marked
from dragoman.text.protected import shadow
from dragoman.text.sentences import sentences

# In characters. A longer segment and its translation would not fit the 4,096 tokens that local
# servers have by default, and some of them drop the start of such a prompt in silence.
_LONGEST = 2500
_BEFORE, _AFTER = 600, 300
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n\s*")


class Segmenter:
    def __init__(self, source: str, settings: Settings) -> None:
        self._language, self._settings = primary(source), settings
        self._earlier: deque[str] = deque(maxlen=settings.context)

    def segments(self, text: str | Marked) -> list[Marked]:
        """They add up to the text, and each is told of its neighbours."""
        whole = self._with_context(Marked(text)) if isinstance(text, str) else text
        plain = whole.text
        # Tags may span sentences, and a limit is on all of them together.
        if whole.tags or whole.limit is not None or recall(self._settings.memory, whole):
            return [whole]
        # A message of a catalogue stays whole, even if it has paragraphs.
        if len(plain) <= _LONGEST and not (isinstance(text, str) and _BLANK_LINE.search(plain)):
            return [whole]
        brief, segments = whole.brief or Brief(), []
        for start, end in pairwise([0, *self._cuts(plain), len(plain)]):
            before = plain[max(0, start - _BEFORE) : start].strip()
            after = plain[end : end + _AFTER].strip()
            own = brief._replace(
                before=(before,) if before else brief.before,
                after=(after,) if after else brief.after,
            )
            segments.append(whole._replace(text=plain[start:end], brief=own))
        return segments

    def _with_context(self, line: Marked) -> Marked:
        """A blank line ends a document."""
        before = tuple(self._earlier)
        if line.text.strip():
            self._earlier.append(line.text[-_BEFORE:])
        else:
            self._earlier.clear()
        return line._replace(brief=Brief(before=before))

    def _cuts(self, text: str) -> Iterator[int]:
        """No cut falls inside a placeholder, or between a literal tag and its closing tag."""
        outline = shadow(text)
        paragraphs = {found.end() for found in _BLANK_LINE.finditer(outline)}
        starts = {start for start, _ in sentences(outline, self._language)} | paragraphs
        closed = {tag[2] for tag in TAG.finditer(text) if tag[1]}
        tags = deque(tag for tag in TAG.finditer(text) if tag[2] in closed and not tag[3])
        last = depth = 0
        for start, following in pairwise([*sorted(starts - {0, len(text)}), len(text)]):
            while tags and tags[0].start() < start:
                depth = max(0, depth + (-1 if tags.popleft()[1] else 1))
            if not depth and (start in paragraphs or following - last > _LONGEST):
                yield (last := start)
