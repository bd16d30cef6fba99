"""One text on its way through a model: cut into sentences, and put together again."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dragoman.pipeline import pivot
from dragoman.pipeline.finish.typeset import typeset_sentence
from dragoman.pipeline.jobs import Deliver, Job, delivering_errors
from dragoman.pipeline.model import Model
from dragoman.pipeline.prepare.begin import without_markup
from dragoman.pipeline.prepare.protect import Source
from dragoman.pipeline.prepare.recall import recall
from dragoman.pipeline.prepare.whole_term import whole_term
from dragoman.pipeline.records import Finished, Sentence, Stretch, Text, characters, summed_up
from dragoman.pipeline.sentence import SentenceTranslator
from dragoman.pipeline.settings import Settings
from dragoman.text import languages, sentences
from dragoman.text.length import excess, too_long
from dragoman.text.literal_tags import literal_tags, with_markup
from dragoman.text.marked import ATOMS, BREAKS, MARKUP, Marked
from dragoman.text.protected import shadow
from dragoman.text.sentences import Span


class TextTranslator:
    """The worker of a step that translates."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self._translator = SentenceTranslator(model, settings)
        self._document: deque[Iterator[Job[None]]] = deque()
        """With context: the jobs of the texts since the last blank one, which run in turn."""

    def jobs(self, text: Text, deliver: Deliver) -> Iterator[Job[None]]:
        translator, document = self._translator, self._document
        jobs = delivering_errors(lambda: TextJob(text, translator, deliver).jobs(), deliver)
        if not translator.settings.context:
            return jobs
        document.append(jobs)
        if not characters(text).strip():  # A blank text ends a document. Documents run together.
            self._translator = SentenceTranslator(translator.model, translator.settings)
            self._document = deque()
        return iter([_in_turn(document)] if len(document) == 1 else [])


def _in_turn(document: deque[Iterator[Job[None]]]) -> Job[None]:
    while document:
        for job in document[0]:
            yield from job
        document.popleft()


class TextJob:
    """Hands out a job for each of a text's sentences, lazily, and takes results in any order."""

    def __init__(self, text: Text, translator: SentenceTranslator, deliver: Deliver) -> None:
        """The last job to end calls `deliver`."""
        self._first_step = text.translation.sentences if isinstance(text, Finished) else None
        if isinstance(text, Finished) and text.terms:
            translator = translator.with_terms(dict(text.terms))
        self._terms: set[tuple[str, str]] = set()
        self._translator = translator
        self._deliver = deliver
        self._model, self._settings = model, settings = translator.model, translator.settings
        given = text.marked if isinstance(text, Finished) else text
        self._is_marked = isinstance(given, Marked)
        self._given = marked = given if isinstance(given, Marked) else Marked(characters(text))

        self._remembered = None if marked.beginning else recall(settings, marked)
        self._has_marks = self._is_marked and max(marked.text, default="") >= ATOMS[0]
        parses = settings.guard and not (marked.tags or self._has_marks or self._remembered)
        self._literal = literal_tags(marked.text) if parses else None
        self._source = self._literal.marked if self._literal else marked
        joint = " " if languages.spaces_sentences(model.target) else ""
        self._assemblies = [
            _Assembly(self._source, joint) for _ in range(settings.alternatives + 1)
        ]
        self._ranks = 1
        self._handed_out = 0
        self._early: dict[int, tuple[Span, list[Sentence]]] = {}  # Results that came out of order.
        self._all_handed_out = False

    def jobs(self) -> Iterator[Job[None]]:
        """Yields at least one job. `_all_handed_out` is set before the last is yielded."""
        spans = self._spans()
        if not (following := next(spans, None)):
            yield self._finish()
        while following:
            (span, is_final), following = following, next(spans, None)
            self._handed_out += 1
            self._all_handed_out = not following
            yield self._job(self._handed_out - 1, span, is_final)

    def _job(self, index: int, span: Span, is_final: bool) -> Job[None]:
        text = self._source.text[span.start : span.end]
        translator, given = self._translator, self._given
        term = None if is_final else self._as_term(text)
        if self._settings.into_pivot and self._settings.glossary and not term:
            bridges = yield from pivot.english_terms(self._model, self._settings, text)
            translator = translator.with_terms({each.source: each.english for each in bridges})
            self._terms |= {(each.english, each.target) for each in bridges}
        if is_final:
            self._early[index] = span, [Sentence(text, text, "source")]
        elif term:
            self._early[index] = span, self._typeset([term], self._settings)
        else:
            beginning = None if index or self._settings.into_pivot else given.beginning
            if beginning and self._literal:
                beginning = without_markup(beginning, self._literal)
            versions = yield from translator.translate(
                text, given.number, given.context, given.mnemonic, beginning
            )
            self._early[index] = span, self._typeset(versions, translator.settings)
        done = self._assemblies[0].sentences
        while following := self._early.pop(len(done), None):
            span, versions = following
            self._ranks = max(self._ranks, len(versions))
            for rank, assembly in enumerate(self._assemblies):
                assembly.add(span, versions[: rank + 1][-1])
        if self._all_handed_out and len(done) == self._handed_out:
            yield from self._finish()

    def _as_term(self, text: str) -> Sentence | None:
        """A person's translation of the same text comes first."""
        given, settings = self._given, self._settings
        term = None if given.beginning else whole_term(text, settings.glossary, given.number)
        return None if not term or recall(settings, given._replace(text=text)) else term

    def _typeset(self, versions: Sequence[Sentence], settings: Settings) -> list[Sentence]:
        """Versions that differed only in their typography become one."""
        distinct: dict[str, Sentence] = {}
        for version in versions:
            version = typeset_sentence(version, settings, self._given.house)
            distinct.setdefault(version.text, version)
        return list(distinct.values())

    def _spans(self) -> Iterator[tuple[Span, bool]]:
        """Each sentence, and whether a pivot's first leg has settled it."""
        text, at = self._source.text, 0
        if self._remembered:
            yield from ((span, False) for span in sentences.trimmed(text, Span(0, len(text))))
            return
        outline = shadow(text) if self._settings.guard or self._has_marks else text
        searched = 0
        for earlier in self._first_step or ():
            if not (place := self._place(earlier, searched)):
                continue
            start, searched = place
            if pivot.is_final(earlier) and any(map(str.isalpha, earlier.text)):
                yield from ((span, False) for span in self._cut(outline, Span(at, start)))
                yield Span(start, at := searched), True
        yield from ((span, False) for span in self._cut(outline, Span(at, len(text))))

    def _place(self, earlier: Sentence, at: int) -> Span | None:
        """Finds a first leg's sentence. Its record spells out the markup that is an atom here."""
        text = self._source.text
        if (start := text.find(earlier.text, at)) >= 0:
            return Span(start, start + len(earlier.text))
        if not self._literal or not pivot.is_final(earlier):
            return None
        own = literal_tags(earlier.text)
        pieces = MARKUP.split(own.marked.text if own else earlier.text)
        found = re.compile(MARKUP.pattern.join(map(re.escape, pieces))).search(text, at)
        return Span(*found.span()) if found else None

    def _cut(self, outline: str, whole: Span) -> Iterator[Span]:
        model, part = self._model, outline[whole.start : whole.end]
        window = model.config.window
        if self._settings.split or max(self._source.text, default="") >= BREAKS[0]:
            spans = sentences.sentences(part, languages.primary(model.source or "en"))
            window = min(window, model.tuning.longest_sentence)
        else:
            spans = sentences.whole(part.replace("\t", " "))
        for start, end in spans:
            yield from self._fitted(outline, Span(whole.start + start, whole.start + end), window)

    def _fitted(self, outline: str, span: Span, window: int) -> Iterator[Span]:
        model, text = self._model, self._source.text[span.start : span.end]
        if not any(map(str.isalpha, text)):
            return
        if self._settings.guard and len(text) > window:  # Its spans will be hidden.
            text = Source.read(text, model, None, False).mask(model, False).text
        if len(text) > 1 and not model.fits(text, window):
            for half in sentences.halves(outline, span):
                yield from self._fitted(outline, half, window)
        else:
            yield span

    def _finish(self) -> Job[None]:
        given = self._given
        limit = None if self._settings.into_pivot else given.limit
        if limit is not None:
            yield from self._shorten()
        versions = []
        for assembly in self._assemblies[: self._ranks]:
            marked = yield from self._with_tags(assembly)
            records = list(map(self._as_written, assembly.sentences))
            if self._first_step is not None:
                records = pivot.joined(self._first_step, records)
            if records and (said := too_long(marked.text, limit)):
                # A translation's warnings are those of its sentences.
                records[-1] = replace(records[-1], warnings=(*records[-1].warnings, *said))
            versions.append((summed_up(marked.text, records), marked))
        (best, marked), *others = versions
        if others:
            best = replace(best, alternatives=tuple(other for other, _ in others))
        terms = tuple(sorted(self._terms))
        letter = given.mnemonic
        if letter and self._remembered:
            letter = self._remembered.letter or letter
        marked = marked._replace(number=given.number, limit=given.limit, mnemonic=letter)
        if given.beginning and self._settings.into_pivot:
            marked = marked._replace(beginning=given.beginning)
        if self._settings.into_pivot:
            marked = marked._replace(house=given.house)
        self._deliver(Finished(best, marked if self._is_marked else None, terms))

    def _shorten(self) -> Job[None]:
        """Puts shorter sentences into the best version, if it is too long and they make it fit."""
        best, given, can = self._assemblies[0], self._given, self._model.can
        over = excess(best.text(), given.limit)
        # Without the guard, scores and alignments, nothing would vouch for a shorter version.
        if not (over and self._settings.guard and can.scores and can.aligns):
            return
        from dragoman.pipeline.finish import shorten

        wide, choices = shorten.widened(self._settings), []
        for sentence in best.sentences:
            versions: list[Sentence] = []
            if shorten.may_shorten(sentence):
                again = SentenceTranslator(self._model, wide)
                versions = yield from again.translate(sentence.source, given.number, given.context)
                versions = self._typeset(versions, wide)
            choices.append((yield from shorten.choices(self._model, sentence, versions)))
        if chosen := shorten.cheapest(choices, over):
            self._assemblies[0] = best.with_sentences([option.sentence for option in chosen])

    def _with_tags(self, assembly: "_Assembly") -> Job[Marked]:
        marked = Marked(assembly.close())
        if marked.text == self._source.text:
            marked = self._source
        elif self._source.tags:
            from dragoman.pipeline.finish.tags import place_tags

            marked = yield from place_tags(
                self._source, marked.text, assembly.stretches, self._model
            )
        return Marked(with_markup(self._literal, marked)) if self._literal else marked

    def _as_written(self, sentence: Sentence) -> Sentence:
        """The record with the text's own markup in place of the characters that stood for it."""
        if not (literal := self._literal):
            return sentence
        source, text = (with_markup(literal, Marked(s)) for s in (sentence.source, sentence.text))
        return replace(sentence, source=source, text=text)


class _Assembly:
    """Joins one version of each sentence, with the text's own spacing."""

    def __init__(self, source: Marked, joint: str) -> None:
        """`joint` goes between two translations whose sources had no space."""
        self._source = source
        self._joint = joint
        self._parts: list[str] = []
        self._at = 0
        self._spans: list[Span] = []
        self.sentences: list[Sentence] = []
        self.stretches: list[Stretch] = []

    def add(self, span: Span, sentence: Sentence) -> None:
        text = self._source.text
        needs_joint = self.sentences and sentence.text != text[span.start : span.end]
        joint = self._joint if needs_joint else ""
        self._append(span.start, text[self._at : span.start] or joint)
        self._append(span.end, sentence.text)
        self._spans.append(span)
        self.sentences.append(sentence)

    def with_sentences(self, sentences: Sequence[Sentence]) -> "_Assembly":
        other = _Assembly(self._source, self._joint)
        for span, sentence in zip(self._spans, sentences, strict=True):
            other.add(span, sentence)
        return other

    def text(self) -> str:
        return "".join([*self._parts, self._source.text[self._at :]])

    def close(self) -> str:
        self._append(len(self._source.text), self._source.text[self._at :])
        return "".join(self._parts)

    def _append(self, end: int, part: str) -> None:
        """`part` stands for the source up to `end`."""
        self._parts.append(part)
        if self._source.tags:
            at = self.stretches[-1].target.end if self.stretches else 0
            self.stretches.append(Stretch(Span(self._at, end), Span(at, at + len(part))))
        self._at = end
