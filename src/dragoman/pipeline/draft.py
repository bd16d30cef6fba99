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
        self._remembered = " ".join(marked.text.split()) in settings.memory
        self._has_marks = isinstance(text, Marked) and max(marked.text, default="") >= ATOMS[0]
        parses = settings.guard and not (marked.tags or self._has_marks or self._remembered)
        self._literal = literal_tags(marked.text) if parses else None
        self._source = self._literal.marked if self._literal else marked
        self._spans: list[Span] = []
        self._versions: dict[int, tuple[Version, ...]] = {}
        self.all_handed_out = False

    @property
    def is_blank(self) -> bool:
        return not self._source.text.strip()

    @property
    def done(self) -> bool:
        return self.all_handed_out and len(self._versions) == len(self._spans)

    def jobs(self) -> Iterator[Job[None]]:
        text = self._source.text
        for span in (
            sentences.trimmed(text, Span(0, len(text))) if self._remembered else self._cut()
        ):
            self._spans.append(span)
            yield self._job(len(self._spans) - 1, text[span.start : span.end])
        self.all_handed_out = True

    def _job(self, index: int, sentence: str) -> Job[None]:
        self._versions[index] = tuple((yield from self._translator.translate(sentence)))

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
        ranks = range(max(map(len, self._versions.values()), default=1))
        best, *others = map(self._assemble, ranks)
        alternatives = tuple(other.translation for other in others)
        return Finished(replace(best.translation, alternatives=alternatives), best.marked)

    def _assemble(self, rank: int) -> Finished:
        """Each sentence's version of this rank, or its last, with the text's own spacing."""
        text, tags = self._source
        parts: list[str] = []
        stretches: list[Stretch] = []

        def append(source: Span, part: str) -> None:
            parts.append(part)
            if tags:
                at = stretches[-1].target.end if stretches else 0
                stretches.append(Stretch(source, Span(at, at + len(part))))

        total, at = 0.0, 0
        warnings: dict[str, None] = {}
        joint = " " if languages.spaces_sentences(self._model.target) else ""
        for index, span in enumerate(self._spans):
            version = self._versions[index][: rank + 1][-1]
            kept = version.text == text[span.start : span.end]
            append(Span(at, span.start), text[at : span.start] or joint * bool(index and not kept))
            append(span, version.text)
            total, at = total + version.score, span.end
            place = f"sentence {index + 1}: " if len(self._spans) > 1 else ""
            warnings.update(dict.fromkeys(place + warning for warning in version.warnings))
        append(Span(at, len(text)), text[at:])

        marked = Marked("".join(parts))
        if marked.text == text:
            marked = self._source
        elif tags:
            marked = place_tags(self._source, marked.text, stretches, self._model)
        if self._literal:
            written = (p if isinstance(p, str) else p.raw for p in self._literal.parts(marked))
            marked = Marked("".join(written))
        score = total / max(len(self._spans), 1)
        return Finished(Translation(marked.text, score, tuple(warnings)), marked)
