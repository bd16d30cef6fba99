"""One text on its way through the model."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from dragoman.pipeline.masking import Sentence
from dragoman.pipeline.model import Model
from dragoman.pipeline.sentence import Job, SentenceTranslator, Version
from dragoman.pipeline.settings import Translation, check_text
from dragoman.pipeline.tags import Stretch, place_tags
from dragoman.text import languages, sentences
from dragoman.text.literal_tags import literal_tags
from dragoman.text.marked import ATOMS, BREAKS, Marked
from dragoman.text.protected import shadow
from dragoman.text.sentences import Span

# Models learn from sentences. Well before their window is full, they start to drop clauses.
_LONGEST_SENTENCE = 160


class Finished(NamedTuple):
    translation: Translation
    marked: Marked
    """The best translation, with the source's tags."""


class Draft:
    """Hands out a job for each of a text's sentences, lazily, and takes results in any order."""

    def __init__(self, text: str | Marked, model: Model, translator: SentenceTranslator) -> None:
        marked = text if isinstance(text, Marked) else Marked(text)
        check_text(marked.text)
        self._model = model
        self._translator = translator
        self._settings = settings = translator.settings
        # A list of a long line's words takes ten times the line's memory.
        memory = settings.memory
        self._remembered = bool(memory) and " ".join(marked.text.split()) in memory
        self._has_marks = isinstance(text, Marked) and max(marked.text, default="") >= ATOMS[0]
        parses = settings.guard and not (marked.tags or self._has_marks or self._remembered)
        self._literal = literal_tags(marked.text) if parses else None
        self._source = self._literal.marked if self._literal else marked
        joint = " " if languages.spaces_sentences(model.target) else ""
        self._assemblies = [
            _Assembly(self._source, joint) for _ in range(settings.alternatives + 1)
        ]
        self._ranks = 1
        self._handed_out = 0
        self._early: dict[int, tuple[Span, list[Version]]] = {}  # Those that wait for their turn.
        self.all_handed_out = False

    @property
    def is_blank(self) -> bool:
        return not self._source.text.strip()

    @property
    def done(self) -> bool:
        return self.all_handed_out and self._assemblies[0].sentences == self._handed_out

    def jobs(self) -> Iterator[Job[None]]:
        text = self._source.text
        for span in (
            sentences.trimmed(text, Span(0, len(text))) if self._remembered else self._cut()
        ):
            self._handed_out += 1
            yield self._job(self._handed_out - 1, span)
        self.all_handed_out = True

    def _job(self, index: int, span: Span) -> Job[None]:
        sentence = self._source.text[span.start : span.end]
        self._early[index] = span, (yield from self._translator.translate(sentence))
        while following := self._early.pop(self._assemblies[0].sentences, None):
            span, versions = following
            self._ranks = max(self._ranks, len(versions))
            for rank, assembly in enumerate(self._assemblies):
                assembly.add(span, versions[: rank + 1][-1])

    def _cut(self) -> Iterator[Span]:
        settings, window = self._settings, self._model.config.window
        outline = self._source.text
        if settings.guard or self._has_marks:
            outline = shadow(outline)
        if settings.split or (self._source.text and max(self._source.text) >= BREAKS[0]):
            spans = sentences.sentences(outline, languages.primary(self._model.source or "en"))
            window = min(window, _LONGEST_SENTENCE)
        else:
            spans = sentences.whole(outline.replace("\t", " "))
        for span in spans:
            yield from self._fitted(outline, span, window)

    def _fitted(self, outline: str, span: Span, window: int) -> Iterator[Span]:
        text = self._source.text[span.start : span.end]
        if not any(map(str.isalpha, text)):
            return
        if self._settings.guard and len(text) > window:
            text = Sentence.read(text, self._model, None, False).mask(self._model, False).text
        if len(text) > 1 and len(self._model.source_ids(text)) > window:
            for half in sentences.halves(outline, span):
                yield from self._fitted(outline, half, window)
        else:
            yield span

    def result(self) -> Finished:
        best, *others = map(self._finish, self._assemblies[: self._ranks])
        alternatives = tuple(other.translation for other in others)
        return Finished(replace(best.translation, alternatives=alternatives), best.marked)

    def _finish(self, assembly: "_Assembly") -> Finished:
        marked = Marked(assembly.close())
        if marked.text == self._source.text:
            marked = self._source
        elif self._source.tags:
            marked = place_tags(self._source, marked.text, assembly.stretches, self._model)
        if self._literal:
            written = (p if isinstance(p, str) else p.raw for p in self._literal.parts(marked))
            marked = Marked("".join(written))
        count = assembly.sentences
        warnings = (f"sentence {n}: " * (count > 1) + warning for n, warning in assembly.warnings)
        return Finished(
            Translation(marked.text, assembly.total / max(count, 1), (*warnings,)), marked
        )


class _Assembly:
    """Joins one version of each sentence, with the text's own spacing. It keeps no more than the
    text, so a line of many sentences needs little memory."""

    def __init__(self, source: Marked, joint: str) -> None:
        """`joint` goes between two translations whose sources had no space."""
        self._source = source
        self._joint = joint
        self._written = bytearray()
        self._at = 0
        self.sentences = 0
        self.total = 0.0
        self.stretches: list[Stretch] = []
        self.warnings: dict[tuple[int, str], None] = {}

    def add(self, span: Span, version: Version) -> None:
        text = self._source.text
        needs_joint = self.sentences and version.text != text[span.start : span.end]
        self._append(span.start, text[self._at : span.start] or self._joint * bool(needs_joint))
        self._append(span.end, version.text)
        self.sentences += 1
        self.total += version.score
        self.warnings.update(dict.fromkeys((self.sentences, said) for said in version.warnings))

    def close(self) -> str:
        self._append(len(self._source.text), self._source.text[self._at :])
        return self._written.decode()

    def _append(self, end: int, part: str) -> None:
        """`part` stands for the source up to `end`."""
        self._written += part.encode()
        if self._source.tags:
            at = self.stretches[-1].target.end if self.stretches else 0
            self.stretches.append(Stretch(Span(self._at, end), Span(at, at + len(part))))
        self._at = end
