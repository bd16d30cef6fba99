"""Puts a text's inline tags around the right words of its translation."""

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from dragoman.arrays import Floats, np
from dragoman.pipeline.generate.word_alignment import WordPair, align
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.model import Model
from dragoman.pipeline.records import Stretch
from dragoman.text.languages import UNSPACED
from dragoman.text.marked import MARKUP, Marked, Tag
from dragoman.text.protected import icu_branches, protected_spans
from dragoman.text.sentences import Span

_LETTERS = re.compile(rf"(?:[^\W{UNSPACED}]|[\u0300-\u036f\u0900-\u0dff])+")
_WORD = re.compile(rf"{_LETTERS.pattern}|\S")
_ALIGNED_AT_ONCE = 8
_CERTAIN = 1e3  # Outweighs any attention.
_DEEPEST = 4  # Of ICU messages in one another.
_THRESHOLD = 0.45  # A word belongs in a tag if this share of its attention goes there.
_LONGEST_WORD = 100
_MOST_OF_A_WORD = 0.6  # A tag that holds this share of a word goes around all its translation.


class _Words(NamedTuple):
    source: list[Span]
    target: list[Span]
    shares: Floats  # [target, source]


def place_tags(
    source: Marked, target: str, stretches: Sequence[Stretch], model: Model
) -> Job[Marked]:
    """Many tags need no alignment, so a dry run first finds the sentences that must be aligned."""
    placer = _Placer(
        source, target, [p for each in stretches for p in _parted(source, target, each)]
    )
    tags = placer.place()
    while placer.unaligned:
        yield from placer.align(model)
        tags = placer.place()
    return Marked(target, tags)


def _parted(source: Marked, target: str, whole: Stretch) -> Iterator[Stretch]:
    """A tag in a branch of an ICU message goes into that branch, so each is a stretch."""
    ours, theirs = _branch_edges(source.text, whole.source), _branch_edges(target, whole.target)
    edges = (at for tag in source.tags for at in tag[:2])
    if len(ours) != len(theirs) or not any(ours[1] < at < ours[-2] for at in edges if ours[2:]):
        yield whole
        return
    for own, other in zip(pairwise(ours), pairwise(theirs), strict=True):
        if own[0] < own[1] or other[0] < other[1]:
            yield Stretch(Span(*own), Span(*other))


def _branch_edges(text: str, span: Span, depth: int = 0) -> list[int]:
    """The span's ends, and between them each place where ICU's syntax begins or ends."""
    edges, part = [span.start], text[slice(*span)]
    for start, end, _ in protected_spans(part) if "{" in part and depth < _DEEPEST else ():
        if branches := icu_branches(part[start:end]):
            edges.append(at := span.start + start)
            for branch in branches:
                edges += _branch_edges(text, Span(at + branch.start, at + branch.end), depth + 1)
            edges.append(span.start + end)
    return [*edges, span.end]


class _Placer:
    def __init__(self, source: Marked, target: str, stretches: Sequence[Stretch]) -> None:
        self._text, self._tags = source.text, source.tags
        self._target = target
        self._stretches = stretches
        self._ends = [stretch.source.end for stretch in stretches]
        self._edges = sorted({at for tag in self._tags for at in tag[:2]})
        self._words: dict[int, _Words] = {}
        self.unaligned: set[int] = set()
        """The stretches whose alignment `place` needed and did not have."""

    def place(self) -> tuple[Tag, ...]:
        children: dict[int, list[int]] = {}
        for index, tag in enumerate(self._tags):
            children.setdefault(tag.parent, []).append(index)
        placed = {-1: Span(0, len(self._target))}
        for parent in sorted(children):
            outer = self._tags[parent] if parent >= 0 else Tag(0, len(self._text), -1)
            placed |= self._siblings(children[parent], outer, placed[parent])
        return tuple(Tag(*placed[i], tag.parent) for i, tag in enumerate(self._tags))

    def _siblings(self, indices: list[int], outer: Tag, room: Span) -> dict[int, Span]:
        """Places the tags of one parent. The surest goes first, and the rest take what is left."""
        if self._text[outer.start : outer.end] == self._target[slice(*room)]:
            shift = room.start - outer.start
            return {i: Span(*(at + shift for at in self._tags[i][:2])) for i in indices}
        wide = [i for i in indices if self._text[self._tags[i].start : self._tags[i].end].strip()]
        evidence = {i: self._evidence(*self._tags[i][:2]) for i in wide}
        placed: dict[int, Span] = {}
        taken: list[Span] = []
        for i in sorted(wide, key=lambda i: -max((g for _, g in evidence[i]), default=0)):
            if self._tags[i][:2] == outer[:2]:
                placed[i] = room
            elif run := _best_run(evidence[i], room, taken):
                placed[i] = self._with_spaces(self._tags[i], run, room, taken)
            else:
                continue
            bisect.insort(taken, placed[i])

        # The rest take up no room, and keep their order, since they may pair up among themselves.
        rest = [i for i in indices if i not in placed]
        points = []
        for i in rest:
            start, end, _ = self._tags[i]
            at = room.start if start <= outer.start else room.end
            if outer.start < start and end < outer.end:
                at = min(max(self._point(start), room.start), room.end)
            inside = _overlapping(taken, Span(at, at))
            points.append(inside.end if inside else at)
        return placed | {i: Span(at, at) for i, at in zip(rest, sorted(points), strict=True)}

    def _with_spaces(self, tag: Tag, run: Span, room: Span, taken: list[Span]) -> Span:
        """White space just inside the tag's edges stays inside."""
        inner, (start, end) = self._text[tag.start : tag.end], run
        for _ in range(len(inner) - len(inner.lstrip())):
            wider = Span(start - 1, start)
            free = start > room.start and not _overlapping(taken, wider)
            start -= free and self._target[start - 1].isspace()
        for _ in range(len(inner) - len(inner.rstrip())):
            free = end < room.end and not _overlapping(taken, Span(end, end + 1))
            end += free and self._target[end].isspace()
        return Span(start, end)

    def _point(self, at: int) -> int:
        """Places an empty tag by the translation of the word that it ends, or of the next word."""
        hangs = not self._text[at - 1].isspace() and not self._text[at : at + 1].isalnum()
        index = min(bisect.bisect_right(self._ends, at - hangs), len(self._ends) - 1)
        source, target = self._stretches[index]
        if at <= source.start or self._is_copy(index):
            return target.start + at - source.start
        if at == source.end:
            return target.end
        words = self._aligned(index)
        near = [j for j, word in enumerate(words.source) if word.end > at - hangs]
        if not near or not words.target:
            return target.end
        word = words.target[int(words.shares[:, near[0]].argmax())]
        return word.end if hangs else word.start

    def _is_copy(self, index: int) -> bool:
        source, target = self._stretches[index]
        return self._text[slice(*source)] == self._target[slice(*target)]

    def _evidence(self, start: int, end: int) -> list[tuple[Span, float]]:
        """Stretches of the translation, in order, each with its gain if it is inside the tag."""
        evidence: list[tuple[Span, float]] = []
        for index in range(bisect.bisect_right(self._ends, start), len(self._ends)):
            source, target = self._stretches[index]
            if source.start >= end:
                break
            a, b = max(start, source.start), min(end, source.end)
            inner = self._text[a:b]
            if not inner.strip():
                continue
            if (a, b) == source:
                evidence.append((target, _CERTAIN))
            elif self._is_copy(index):
                shift = target.start - source.start
                evidence.append((Span(a + shift, b + shift), _CERTAIN))
            elif (a, b) == (start, end) and (part := self._part_of_word(Span(a, b), index)):
                evidence.append((part, _CERTAIN))
            elif (copy := self._copy_of(inner.strip(), source, target)) and (a, b) == (start, end):
                evidence.append((copy, _CERTAIN))
            else:
                words = self._aligned(index)
                inside = np.array([a <= word.start and word.end <= b for word in words.source])
                gains = words.shares @ inside - _THRESHOLD
                for word, gain in zip(words.target, gains.tolist(), strict=True):
                    written = self._target[slice(*word)]
                    if MARKUP.fullmatch(written):
                        gain = _CERTAIN if written in inner else -_CERTAIN
                    elif (
                        not written.isalnum()
                        and written != "-"
                        and inner.replace(" ", "").isalnum()
                    ):
                        gain = min(gain, -0.1)  # Punctuation that the source has outside.
                    evidence.append((word, gain))
        return evidence

    def _word_around(self, part: Span, sentence: Span) -> Span | None:
        """The word that a tag holds only some of, as in m<sup>3</sup> or 10<sup>-6</sup>."""
        if part.start == part.end or any(map(str.isspace, self._text[slice(*part)])):
            return None
        if re.search(f"[{UNSPACED}]", self._text[slice(*part)]):
            return None
        before = self._text[max(sentence.start, part.start - _LONGEST_WORD) : part.start]
        after = self._text[part.end : min(sentence.end, part.end + _LONGEST_WORD)]
        word = Span(part.start - _word_length(before[::-1]), part.end + _word_length(after))
        return None if word == part else word

    def _in_copied_word(self, part: Span, index: int) -> Span | None:
        """The span of the same characters in the translation, if that repeats their word."""
        source, target = self._stretches[index]
        if not (word := self._word_around(part, source)):
            return None
        pattern = re.compile(_delimited(self._text[slice(*word)]))
        ours = [found.start() for found in pattern.finditer(self._text, *source)]
        theirs = [found.start() for found in pattern.finditer(self._target, *target)]
        if word.start not in ours or len(ours) != len(theirs):
            return None
        shift = theirs[ours.index(word.start)] - word.start
        return Span(part.start + shift, part.end + shift)

    def _part_of_word(self, part: Span, index: int) -> Span | None:
        """A tag inside a word never grows: 10<sup>6</sup> must not become <sup>106</sup>.

        None for a tag that is placed like any other.
        """
        source, target = self._stretches[index]
        if not (word := self._word_around(part, source)):
            return None
        if copied := self._in_copied_word(part, index):
            return copied
        inner, before = self._text[slice(*part)], self._text[word.start : part.start]
        if len(inner) == 1 and inner.isalpha() and part.start == source.start:  # An initial.
            letter = re.compile(r"\w").search(self._target, *target)
            return Span(*letter.span()) if letter else None
        has_letters = any(map(str.isalpha, inner))
        if has_letters and not before.isdigit():
            return self._share_of_word(part, word, index)
        # The ending of an ordinal is translated with it: 1st becomes 1er, or has none.
        pattern = rf"(?<!\d){before}([^\W\d]*)" if has_letters else rf"({re.escape(inner)})(?!\d)"
        found = [Span(*f.span(1)) for f in re.compile(pattern).finditer(self._target, *target)]
        if len(found) == 1:
            return found[0]
        end = (self._translation_of(word, index) or target).end
        return min(found, key=lambda span: abs(span.end - end), default=Span(end, end))

    def _share_of_word(self, part: Span, word: Span, index: int) -> Span | None:
        """The same letters of the word's translation, or else as large a share of it."""
        inner, length = self._text[slice(*part)], word.end - word.start
        if len(inner) >= _MOST_OF_A_WORD * length:
            return None
        if not (translation := self._translation_of(word, index)):
            return None
        text = self._target[slice(*translation)]
        places = [at for at in range(len(text)) if text.startswith(inner, at)]
        size = len(inner) if places or len(inner) == 1 else round(len(inner) * len(text) / length)
        size = max(1, size)
        likely = round((len(text) - size) * (part.start - word.start) / (length - len(inner)))
        at = translation.start + min(places, key=lambda at: abs(at - likely), default=likely)
        return Span(at, at + size)

    def _translation_of(self, word: Span, index: int) -> Span | None:
        """The word of the translation that attends most to this source word."""
        words = self._aligned(index)
        inside = np.array([word.start <= a and b <= word.end for a, b in words.source])
        drawn = zip((words.shares @ inside).tolist(), words.target, strict=True)
        return max((d for d in drawn if self._target[d[1].start].isalnum()), default=(0, None))[1]

    def _copy_of(self, inner: str, source: Span, target: Span) -> Span | None:
        """Where `inner` is in the translation, if it occurs exactly once on each side."""
        pattern = re.compile(
            rf"(?<!\w){re.escape(inner)}(?!\w)" if inner[0].isalnum() else re.escape(inner)
        )
        found = list(pattern.finditer(self._target, *target))
        unique = len(found) == 1 and self._text.count(inner, *source) == 1
        return Span(*found[0].span()) if unique else None

    def _aligned(self, index: int) -> _Words:
        if index in self._words:
            return self._words[index]
        self.unaligned.add(index)
        return _Words([], [], np.zeros((0, 0), np.float32))

    def align(self, model: Model) -> Job[None]:
        """Aligns a few stretches at a time, so that a long text does not hold up its batch."""
        unaligned, self.unaligned = sorted(self.unaligned), set()
        for at in range(0, len(unaligned), _ALIGNED_AT_ONCE):
            yield from self._align(model, unaligned[at : at + _ALIGNED_AT_ONCE])

    def _align(self, model: Model, indices: list[int]) -> Job[None]:
        pairs = [self._word_pair(index) for index in indices]
        tables = yield from align(model, pairs)
        for index, pair, shares in zip(indices, pairs, tables, strict=True):
            source, target = self._stretches[index]
            self._words[index] = _Words(
                [Span(a + source.start, b + source.start) for a, b in pair.source_words],
                [Span(a + target.start, b + target.start) for a, b in pair.target_words],
                shares,
            )

    def _word_pair(self, index: int) -> WordPair:
        """Words are cut at the edges of tags, also in the translation where it repeats them."""
        source, target = self._stretches[index]
        texts = self._text[slice(*source)], self._target[slice(*target)]
        edges = self._edges[slice(*(bisect.bisect_left(self._edges, at) for at in source))]
        cuts = [0, *(at - source.start for at in edges), len(texts[0])]
        pieces = (_WORD.finditer(texts[0], a, b) for a, b in itertools.pairwise(cuts))
        words = [Span(*word.span()) for piece in pieces for word in piece]
        legible = [MARKUP.sub("X", text) for text in texts]
        copies = (self._in_copied_word(Span(*pair), index) for pair in itertools.pairwise(edges))
        target_cuts = {at - target.start for copy in copies if copy for at in copy}
        return WordPair(legible[0], words, legible[1], _words(texts[1], sorted(target_cuts)))


def _word_length(text: str) -> int:
    """The length of the word that the text begins with."""
    letters = _LETTERS.match(text)
    return letters.end() if letters else 0


def _delimited(word: str) -> str:
    """A pattern for a word that is not part of a longer number or a longer run of letters."""
    first, last = (r"\d" if c.isdigit() else rf"[^\W\d{UNSPACED}]" for c in (word[0], word[-1]))
    return f"(?<!{first}){re.escape(word)}(?!{last})"


def _words(text: str, cuts: Sequence[int]) -> list[Span]:
    """The text's words, split at `cuts`. A protected span is one word, so no tag lands in it."""
    words, at = [], 0
    for start, end, _ in [*protected_spans(text), (len(text), len(text), "")]:
        for a, b in itertools.pairwise([at, *(cut for cut in cuts if at < cut < start), start]):
            words += [Span(*word.span()) for word in _WORD.finditer(text, a, b)]
        if end > start:
            words.append(Span(start, end))
        at = end
    return words


def _overlapping(taken: list[Span], span: Span) -> Span | None:
    """The span in `taken` that overlaps this one. `taken` is sorted, and has no overlaps."""
    at = bisect.bisect_right(taken, span.start, key=lambda other: other.end)
    return taken[at] if at < len(taken) and taken[at].start < span.end else None


def _best_run(evidence: list[tuple[Span, float]], room: Span, taken: list[Span]) -> Span | None:
    """The free run with the largest sum of gains, by Kadane's algorithm."""
    best, most = None, -_CERTAIN / 2
    start, total = None, 0.0
    for word, gain in evidence:
        reach = Span(word.start if start is None else start, word.end)
        if start is None or total <= 0 or _overlapping(taken, reach):
            start, total = word.start, 0.0
        if word.start < room.start or word.end > room.end or _overlapping(taken, word):
            start = None
            continue
        total += gain
        if total > most:
            best, most = Span(start, word.end), total
    return best
