"""One segment as a reviewer sees it: its place, both texts, and what is doubtful."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from dragoman.checks.rules import skipped_checks
from dragoman.documents.core.document import line_in
from dragoman.pipeline.records import Translation, words_at
from dragoman.text.marked import ATOMS, BREAKS, MARKUP
from dragoman.text.sentences import Span

_MOST_QUOTED = 6
_DOUBT = "the meaning may differ"
_ONLY_A_DOUBT = re.compile(rf"(?:sentence \d+: )?{_DOUBT}")


@dataclass(frozen=True)
class Checked:
    """docs/api.md describes each field."""

    source: str
    text: str
    warnings: tuple[str, ...] = ()
    risk: float | None = None
    review: bool = False
    reason: str = ""
    source_spans: tuple[Span, ...] = ()
    text_spans: tuple[Span, ...] = ()
    score: float | None = None
    file: str = ""
    place: str = ""
    key: str = ""
    source_language: str | None = None
    target_language: str | None = None
    state: str = ""
    unasked: tuple[str, ...] = ()
    """The checks that did not run on this segment, though they run on others in its languages."""
    model: str = ""

    @property
    def doubted_source(self) -> tuple[str, ...]:
        return words_at(self.source, self.source_spans)

    @property
    def doubted_text(self) -> tuple[str, ...]:
        return words_at(self.text, self.text_spans)

    @property
    def skipped(self) -> tuple[str, ...]:
        return (*skipped_checks(self.source_language, self.target_language), *self.unasked)

    @property
    def is_certain(self) -> bool:
        """Whether it has a warning. A project's state also keeps the encoder's doubts as such."""
        return any(not _ONLY_A_DOUBT.match(warning) for warning in self.warnings)

    @property
    def line(self) -> int | None:
        return line_in(self.place)

    @property
    def where(self) -> str:
        """The file, the place and the key, for a message."""
        where = ", ".join(filter(None, [self.file, self.place]))
        return f"{where} ({self.key})" if self.key else where

    def warned(self, warnings: Sequence[str]) -> "Checked":
        """Gives a copy that has these warnings too."""
        if not warnings:
            return self
        reason = "; ".join(filter(None, [self.reason, *warnings]))
        return replace(self, warnings=(*self.warnings, *warnings), review=True, reason=reason)

    def record(self) -> dict[str, object]:
        """Gives the fields as they are written to JSON."""
        return {
            "file": self.file or None,
            "place": self.place,
            "line": self.line,
            "key": self.key or None,
            "from": self.source_language,
            "to": self.target_language,
            "source": self.source,
            "text": self.text,
            "warnings": self.warnings,
            "risk": self.risk,
            "review": self.review,
            "reason": self.reason,
            "doubted_source": self.doubted_source,
            "doubted_text": self.doubted_text,
            "skipped": self.skipped,
            **({} if self.score is None else {"score": self.score}),
            **({"model": self.model} if self.model else {}),
            **({"state": self.state} if self.state else {}),
        }


def checked(source: str, text: str, translation: Translation) -> Checked:
    """The result has no place yet. Characters that stand for markup are made readable."""
    sentences = translation.sentences
    source_spans = _located(source, [(each.source, each.source_spans) for each in sentences])
    text_spans = _located(text, [(each.text, each.text_spans) for each in sentences])
    scored = any(each.score for each in sentences)
    return Checked(
        source=readable(source),
        text=readable(text),
        warnings=tuple(map(readable, translation.warnings)),
        risk=translation.risk,
        review=translation.review,
        reason=readable(reason(translation)),
        source_spans=_readable_spans(source, source_spans),
        text_spans=_readable_spans(text, text_spans),
        score=translation.score if scored else None,
        unasked=translation.skipped,
        model=translation.model,
    )


def reason(translation: Translation) -> str:
    """Why it needs review, in one line. Empty if it needs none."""
    reasons, sentences = list(translation.warnings), translation.sentences
    for number, sentence in enumerate(sentences, 1):
        if sentence.review and not sentence.warnings:
            doubt = _doubt(sentence.doubted_source, sentence.doubted_text)
            reasons.append(f"sentence {number}: {doubt}" if len(sentences) > 1 else doubt)
    return " ".join("; ".join(reasons).split())


def _doubt(source: Sequence[str], text: Sequence[str]) -> str:
    sides = (("translation", source), ("source", text))
    parts = [
        f"the {side} has no counterpart for {_quoted(words)}" for side, words in sides if words
    ]
    return f"{_DOUBT}: {', and '.join(parts)}" if parts else f"{_DOUBT} from the source's"


def _quoted(words: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(words))
    quoted = ", ".join(f'"{word}"' for word in distinct[:_MOST_QUOTED])
    more = len(distinct) - _MOST_QUOTED
    return f"{quoted} and {more} more" if more > 0 else quoted


def readable(text: str) -> str:
    """Inline markup is numbered, as translators' tools show it, and a break is a line break."""

    def shown(found: re.Match[str]) -> str:
        return "\n" if found[0] >= BREAKS[0] else f"⟨{ord(found[0]) - ord(ATOMS[0]) + 1}⟩"

    return MARKUP.sub(shown, text)


def _readable_spans(text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    moved, at, length = [], 0, 0
    for start, end in spans:
        before = length + len(readable(text[at:start]))
        at, length = end, before + len(readable(text[start:end]))
        moved.append(Span(before, length))
    return tuple(moved)


def _located(whole: str, sentences: Sequence[tuple[str, Sequence[Span]]]) -> Iterator[Span]:
    """The sentences' spans, as places in the whole text."""
    at = 0
    for sentence, spans in sentences if any(spans for _, spans in sentences) else ():
        if (offset := whole.find(sentence, at)) >= 0:
            yield from (Span(offset + start, offset + end) for start, end in spans)
            at = offset + len(sentence)
            continue
        # A sentence's record lacks the tags of plain text, so its words are looked for one by one.
        for word in words_at(sentence, spans):
            alone = re.compile(rf"(?<![\w<]){re.escape(word)}(?![\w>])")
            if found := alone.search(whole, at):
                yield Span(found.start(), at := found.end())
