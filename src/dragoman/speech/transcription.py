"""Takes one recording from its sound to its timed words."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from dragoman.speech.journal import Journal
from dragoman.speech.recogniser import Recogniser, Task, Whisper
from dragoman.speech.recording import Recording
from dragoman.speech.records import Passage, Spoken, Word
from dragoman.speech.windows import Window, windows
from dragoman.text import languages

_DETECTED_FROM = 2  # Windows. A greeting or a song at the start should not decide alone.
_SURE_OF_LANGUAGE = 0.8
log = logging.getLogger("dragoman")


class Transcription:
    """It has two stages, since what is done with the words may depend on their language."""

    def __init__(self, recording: Recording, model: Whisper, language: str | None) -> None:
        self._recording, self._model, self._recogniser = recording, model, Recogniser(model)
        self.language = language and model.own_code(language)
        """As the model names it. It is None if none was given and there is no speech."""
        self.spoken, self._certainty = Spoken([], []), 1.0
        self._windows = windows(recording.blocks())
        if language or not (first := list(itertools.islice(self._windows, _DETECTED_FROM))):
            return
        self._windows = itertools.chain(first, self._windows)
        self.language, self._certainty = self._recogniser.language(first)
        log.info("%s is in %s", recording.name, languages.name(self.language))

    def run(
        self, task: Task, batch_size: int | None = None, journal: Journal | None = None
    ) -> Iterator[int]:
        """Counts the seconds that it has done. At its end, `spoken` has the result."""
        passages, done = journal.read() if journal else [], 0
        if passages:
            log.warning("resuming after %d windows", len(passages))
        size = batch_size or self._model.batch_size
        for window, passage in self._passages(task, size, len(passages)):
            if journal:
                journal.add(len(passages), passage)
            passages.append(passage)
            yield from range(done, done := int(window.end))
        if not any(each.words for each in passages):
            return
        is_spaced = task.into_english or languages.spaces_sentences(task.language)
        words = [word for each in passages for word in _joinable(each.words, is_spaced)]
        self.spoken = Spoken(words, [doubt for each in passages for doubt in each.doubts])
        if self._certainty < _SURE_OF_LANGUAGE:
            name = languages.name(task.language)
            self._recording.warnings.append(
                f"its language was taken for {name}, with some doubt; if that is wrong, give --from"
            )

    def _passages(self, task: Task, size: int, skipped: int) -> Iterator[tuple[Window, Passage]]:
        rest = itertools.islice(self._windows, skipped, None)

        def read() -> list[Window]:
            return list(itertools.islice(rest, size))

        with ThreadPoolExecutor(1) as reader:  # It finds the next batch while this one is heard.
            coming = reader.submit(read)
            while batch := coming.result():
                coming = reader.submit(read)
                yield from zip(batch, self._recogniser.passages(batch, task), strict=True)


def _joinable(words: Sequence[Word], is_spaced: bool) -> Sequence[Word]:
    """A window's first word gets the space that its language has between sentences."""
    if not words:
        return words
    first, *rest = words
    return [Word(" " * is_spaced + first.text.lstrip(), first.start, first.end), *rest]
