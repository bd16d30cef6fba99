"""Hides a sentence's protected spans behind stand-ins that a model copies, and brings them back."""

import itertools
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dragoman.pipeline.model import Model
from dragoman.text.glossary import Glossary, Term
from dragoman.text.marked import ATOMS
from dragoman.text.protected import Protected, protected_spans, without_spans
from dragoman.text.sentences import replaced

_UNSPACED_FROM = "\u0e00"  # Later scripts may have no spaces, so no word can be made out there.
_CURRENCIES = "€£$"  # A sign that the model knows stands in for another, so the amount shows.
_QUOTES = '"“”„«»「」'
_ATTACHED = re.compile(r"\d+(?:[.,]\d+)*|[A-Za-z]{1,2}(?![^\W\d])")


@dataclass(frozen=True)
class Masked:
    text: str
    hidden: dict[str, str]
    """The hidden spans, keyed by their stand-ins, in the source's order."""
    ending: str | None = None
    """The source's final punctuation, if a retry has given the text other punctuation."""

    def unframed(self, output: str) -> str:
        if self.ending is None:
            return output
        return output.lstrip(f"-–{_QUOTES} ").rstrip(f".:!?…。！？：{_QUOTES} ") + self.ending

    def places(self, output: str) -> list[re.Match[str]]:
        if not self.hidden:
            return []
        # A stand-in must not touch a digit. It may touch letters, as in a compound or an ending.
        apart = (rf"(?<!\d){s}(?!\d)" if s.isalnum() else re.escape(s) for s in self.hidden)
        return list(re.finditer("|".join(apart), output))

    def restore(self, output: str) -> str:
        if not self.hidden:
            return output
        return replaced(output, [(*at.span(), self.hidden[at[0]]) for at in self.places(output)])


@dataclass(frozen=True)
class Source:
    """A sentence, with all that its translation has to hold."""

    text: str
    spans: list[Protected]
    terms: list[Term]
    number: int | None = None
    """What the first placeholder for a number stands for, in a plural form."""

    @classmethod
    def read(
        cls,
        text: str,
        model: Model,
        glossary: Glossary | None,
        plural: bool,
        number: int | None = None,
    ) -> "Source":
        terms = list(glossary.find(text)) if glossary else []
        found = list(protected_spans(text, plural))
        if lost := model.lost(text):
            found += _unspelt(text, lost)
        if not found and not terms:
            return cls(text, [], [], number)
        found += (Protected(term.start, term.end, "word") for term in terms if term.keep)
        spans = _merged(text, [_widened(text, span) for span in found])
        free = [
            term
            for term in terms
            if not any(span.start < term.end and term.start < span.end for span in spans)
        ]
        if number is not None and all(span.kind != "number" for span in spans):
            first = next((s for s in spans if re.match(f"[%{{$:{ATOMS}]", text[s.start])), None)
            spans = [span._replace(kind="number") if span is first else span for span in spans]
        return cls(text, spans, free, number)

    def prose(self) -> str:
        """The text without its protected spans."""
        return without_spans(self.text, self.spans) if self.spans else self.text

    def mask(self, model: Model, strict: bool) -> Masked:
        """`strict` hides every span, behind other stand-ins, and writes the terms' translations
        into the source, from where the model copies and inflects them."""
        if not self.spans and not self.terms:
            return Masked(self.text, {})
        names, letters = model.tuning.name_stand_ins, model.tuning.code_stand_ins[strict]
        words = (f"{letters}{i}" for i in itertools.count(1))
        numbers = (str(i) for i in itertools.count(427 if strict else 27, 11))
        own = [] if self.number is None else [str(self.number)]
        signs = [] if strict else list(filter(model.carries, _CURRENCIES))
        supplies = {
            "number": itertools.chain(own, numbers),
            "name": itertools.chain(() if strict else names, words),
            "currency": itertools.chain(signs, words),
        }
        checked = (self.text[a:b] for a, b, kind in self.spans if kind == "checked")
        shown = " ".join([self.prose(), *checked])
        hidden: dict[str, str] = {}
        changes = []
        for start, end, kind in self.spans:
            if strict or kind != "checked":
                supply = supplies.get(kind, words)
                stand_in = next(n for n in supply if n not in hidden and n not in shown)
                hidden[stand_in] = self.text[start:end]
                # A code must not run on into the amount.
                before, after = (
                    " " if side.isdigit() and stand_in[0].isalnum() else ""
                    for side in (self.text[max(0, start - 1) : start], self.text[end : end + 1])
                )
                changes.append((start, end, before + stand_in + after))
        for start, end, target, *_ in self.terms if strict else ():
            if all(map(model.carries, target)):
                changes.append((start, end, target))
            else:
                stand_in = next(name for name in words if name not in self.text)
                hidden[stand_in] = target
                changes.append((start, end, stand_in))
        return Masked(replaced(self.text, sorted(changes)), hidden)


def _unspelt(text: str, lost: set[str]) -> Iterator[Protected]:
    """Each character that the model would lose, with the word that it is in."""

    def in_word(at: int) -> bool:
        if not 0 <= at < len(text) or text[at] >= _UNSPACED_FROM:
            return False
        return text[at].isalpha() or unicodedata.category(text[at]).startswith("M")

    end = 0
    for at, character in enumerate(text):
        if character in lost and at >= end:
            start, end = at, at + 1
            if in_word(at) or unicodedata.category(character) == "No":  # As in m².
                while in_word(start - 1):
                    start -= 1
                while in_word(end):
                    end += 1
            if unicodedata.category(character) == "Sc":
                yield Protected(start, end, "currency")
            else:
                yield Protected(start, end, "name" if text[start].isupper() else "word")


def _widened(text: str, span: Protected) -> Protected:
    """Takes in the digits and the symbol that a span touches, as in ~4000 or H<sub>2</sub>O, since
    a stand-in could not be told from them."""
    start, end, kind = span
    if kind in ("checked", "currency"):
        return span
    before = _ATTACHED.match(text[max(0, start - 40) : start][::-1])
    after = _ATTACHED.match(text, end)
    start, end = start - len(before[0] if before else ""), after.end() if after else end
    return Protected(start, end, kind)


def _merged(text: str, spans: Sequence[Protected]) -> list[Protected]:
    """Merges spans that overlap or touch, and the parts of a name."""
    merged: list[Protected] = []
    for span in sorted(spans):
        last = merged[-1] if merged else None
        one_name = last and last.kind == span.kind == "name" and text[last.end : span.start] == " "
        if last and (span.start <= last.end or one_name):
            kind = last.kind if one_name or span.end <= last.end else "word"
            kind = "word" if kind == "checked" else kind
            span = Protected(merged.pop().start, max(last.end, span.end), kind)
        merged.append(span)
    return merged
