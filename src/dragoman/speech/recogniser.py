"""Has Whisper write down batches of windows, and tries again where it has gone wrong."""

import itertools
import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dragoman.arrays import Floats
from dragoman.backends.compute import Compute
from dragoman.backends.native_search import NativeSearch, fastest_search
from dragoman.boundary import Heard, Listening, Rows
from dragoman.checkpoint.folder import ModelFolder
from dragoman.errors import InputError
from dragoman.options import SearchOptions
from dragoman.search.beam import Hypothesis, Request, Search
from dragoman.search.constraints import Prefix
from dragoman.search.timestamps import Timestamps
from dragoman.speech.faults import doubted_seconds, faults, without_loops
from dragoman.speech.records import Doubt, Passage
from dragoman.speech.spectrogram import FRAMES, spectrogram
from dragoman.speech.windows import FRAME, Window
from dragoman.speech.words import POSITION, timed_words
from dragoman.text import languages

_BATCH_BYTES, _MOST_IN_BATCH = 240e6, 8
_PROMPT_TOKENS = 96
_NO_SPEECH, _SURE_OF_WORDS = 0.6, -0.4
_SURE_OF_LANGUAGE, _TO_TELL_A_LANGUAGE = 0.9, 4.0  # A probability, and seconds of voice.
_RIVAL = 0.2  # The probability from which a second language is tried.
_RETRIES, _TO_HALVE = 2, 6.0  # How often a window is halved, and down to how many seconds.
_TIME_SLACK = 0.6  # Seconds by which Whisper's own times may be early.
log = logging.getLogger("dragoman")


class Task(NamedTuple):
    language: str
    search: SearchOptions
    context: str = ""
    """Text that Whisper takes for what was said before. It then spells names as they are there."""
    into_english: bool = False


class _Encoded(NamedTuple):
    window: Window
    heard: Heard
    languages: Floats
    """The probability of each of the model's languages."""
    no_speech: float


class Whisper:
    """A loaded model. It is safe across threads."""

    def __init__(self, folder: ModelFolder, compute: Compute) -> None:
        assert folder.config.speech
        self.folder, self.speech = folder, folder.config.speech
        self.vocabulary = (tokenizer := folder.tokenizer()).target
        self.backend = compute.open(folder, folder.never_ids(tokenizer))
        spec = folder.config.spec
        window_bytes = FRAMES * spec.decoder_layers * spec.d_model
        self.batch_size = max(2, min(_MOST_IN_BATCH, int(_BATCH_BYTES / window_bytes)))

    def own_code(self, language: str) -> str:
        known = list(self.speech.languages) or ["en"]
        for code in known:
            if languages.language(code) == languages.language(language):
                return code
        fix = "choose a model without .en" if len(known) == 1 else f"it has {', '.join(known)}"
        raise InputError(f"{self.folder.name} does not transcribe {language}; {fix}")

    def context_ids(self, text: str) -> list[int]:
        never = set(self.folder.config.tokenizer.never_ids)
        ids = self.vocabulary.encode(f" {text}") if text else []
        return [i for i in ids if i not in never and i != self.vocabulary.end_id]

    def task(
        self,
        language: str,
        beam: int | None = None,
        exact: bool = False,
        names: Sequence[str] = (),
        into_english: bool = False,
    ) -> Task:
        sizes = itertools.accumulate(len(self.context_ids(name)) + 1 for name in names)
        told = [name for name, size in zip(names, sizes, strict=True) if size <= _PROMPT_TOKENS]
        if len(told) < len(names):
            log.warning(
                "only the first %d of the glossary's %d names guide the recognition",
                len(told),
                len(names),
            )
        own = self.folder.config.search
        search = replace(
            own, beam=own.beam if beam is None else beam, gap=None if exact else own.gap
        )
        return Task(language, search, f"{', '.join(told)}." if told else "", into_english)


class Recogniser:
    """For one recording. A window's result depends on that window and the task alone."""

    def __init__(self, model: Whisper) -> None:
        decoding = model.backend.start()
        assert isinstance(decoding, Listening)
        self._model, self._decoding, self._speech = model, decoding, model.speech
        self._config, self._codes = model.folder.config, list(model.speech.languages)
        self._kept: list[_Encoded] = []

    def language(self, windows: Sequence[Window]) -> tuple[str, float]:
        """The likeliest language, and its probability. The windows stay encoded for `passages`."""
        if not self._codes:
            return "en", 1.0
        self._kept = self._encode(windows)
        weights = [each.window.voiced.sum() * (1 - each.no_speech) + 1e-6 for each in self._kept]
        shares = np.average([each.languages for each in self._kept], 0, weights)
        best, second = shares.argsort()[::-1][:2].tolist() if shares[1:].size else (0, 0)
        # Some accents sound foreign to Whisper. It then fails to write what it hears.
        if shares[second] > _RIVAL and self._fails(windows[0], best):
            best = best if self._fails(windows[0], second) else second
        return self._codes[best], float(shares[best])

    def _fails(self, window: Window, language: int) -> bool:
        [passage] = self._attempts([window], self._model.task(self._codes[language]))
        return doubted_seconds(passage) is not None

    def passages(self, windows: Sequence[Window], task: Task) -> list[Passage]:
        """One for each window of a batch."""
        return list(map(without_loops, self._mended(windows, task, _RETRIES)))

    def _mended(self, windows: Sequence[Window], task: Task, retries: int) -> list[Passage]:
        found = self._attempts(windows, task)
        for number, (window, first) in enumerate(zip(windows, found, strict=True)):
            if retries and doubted_seconds(first) is not None:
                found[number] = min(first, self._again(window, task, retries - 1), key=_badness)
        return found

    def _again(self, window: Window, task: Task, retries: int) -> Passage:
        """Whisper seldom fails twice at one place, if that has moved in its window."""
        frames = len(window.voiced)
        parts = window.cut_near(frames // 2) if frames * FRAME > _TO_HALVE else [window]
        # The context is left out, since that may be what it has repeated.
        wider = task._replace(search=replace(task.search, gap=None), context="")
        heard = [part for part in parts if part.voiced.any()]
        tried = self._mended(heard, wider, retries if parts[1:] else 0)
        words = [word for each in tried for word in each.words]
        doubts = [doubt for each in tried for doubt in each.doubts]
        return Passage(words, doubts, float(np.mean([each.log_prob for each in tried])))

    def _encode(self, windows: Sequence[Window]) -> list[_Encoded]:
        bands, count = self._config.spec.mel_bands or 0, len(windows)
        heard = [self._decoding.listen(spectrogram(w.samples.ravel(), bands)) for w in windows]
        if not heard:
            return []
        # The token after the start names the language, or says that there is no speech.
        wanted = [self._speech.no_speech_id, *self._speech.languages.values()]
        slots = np.array([each.slot for each in heard], np.int32)
        starts = np.full(count, self._config.tokenizer.start_id, np.int32)
        rows = Rows(
            slots, np.full_like(slots, -1), starts, wanted=np.array([wanted] * count, np.int32)
        )
        shares = np.exp(self._decoding.step(rows, 1).wanted)
        return [
            _Encoded(window, source, own[1:] / (own[1:].sum() + 1e-30), float(own[0]))
            for window, source, own in zip(windows, heard, shares, strict=True)
        ]

    def _attempts(self, windows: Sequence[Window], task: Task) -> list[Passage]:
        kept = {id(each.window): each for each in self._kept}
        new = iter(self._encode([window for window in windows if id(window) not in kept]))
        batch = [kept.pop(id(each)) if id(each) in kept else next(new) for each in windows]
        self._kept = list(kept.values())
        best = self._search(batch, task)
        found = [self._passage(each, best[number], task) for number, each in enumerate(batch)]
        self._decoding.drop([each.heard.slot for each in batch])
        return found

    def _prompt(self, task: Task) -> list[int]:
        speech, start = self._speech, self._config.tokenizer.start_id
        verb = speech.translate_id if task.into_english else speech.transcribe_id
        return [start, speech.languages[task.language], verb] if verb else [start]

    def _search(self, batch: Sequence[_Encoded], task: Task) -> dict[int, Hypothesis]:
        speech, end_id = self._speech, self._config.tokenizer.end_id
        context = self._model.context_ids(task.context)[-_PROMPT_TOKENS:]
        first, *given = ([speech.previous_id, *context] if context else []) + self._prompt(task)
        search: Search[int] | NativeSearch[int] = fastest_search(self._decoding, first, end_id)
        options, requests = replace(task.search, max_length=self._config.window - 1), []
        for each in batch:
            times = min(math.ceil(len(each.window.voiced) * FRAME / POSITION) + 25, FRAMES // 2) + 1
            rules = Timestamps(
                end_id, speech.untimed_id + 1, times, speech.latest_start, len(given)
            )
            prefix = Prefix(tuple(given)) if given else None
            requests.append(Request(each.heard, options, prefix, len(given), timestamps=rules))
        search.add(list(enumerate(requests)))
        found = {}
        while len(search):
            for number, [best, *_] in search.step():
                found[number] = replace(best, tokens=best.tokens[len(given) :])
        return found

    def _passage(self, source: _Encoded, best: Hypothesis, task: Task) -> Passage:
        window, speech = source.window, self._speech
        log_prob = best.log_prob / (len(best.tokens) + 1)
        if source.no_speech > _NO_SPEECH and log_prob < _SURE_OF_WORDS:
            doubt = Doubt(window.start, window.end, "this seems to be no speech, and has no text")
            return Passage([], [doubt], log_prob)
        text = [token for token in best.tokens if token < self._config.tokenizer.end_id]
        prompt, words = [*self._prompt(task), speech.untimed_id], []
        if text := text[: self._config.window - len(prompt)]:
            weights = self._decoding.watch(source.heard, [*prompt, *text], speech.alignment_heads)
            # If it has stopped early, its words must not be spread over the rest of the window.
            last = best.tokens[-1] - speech.untimed_id
            covered = max(last + round(_TIME_SLACK / POSITION), len(text) + 1) if last > 0 else None
            attention = weights[:, len(prompt) - 1 :, :covered]
            words = timed_words(text, self._model.vocabulary, attention, window)
        doubts = faults(words, window, log_prob, best.ended)
        if self._codes and window.voiced.sum() * FRAME > _TO_TELL_A_LANGUAGE:
            heard = self._codes[source.languages.argmax()]
            if heard != task.language and source.languages.max() > _SURE_OF_LANGUAGE:
                said = (
                    f"this seems to be {languages.name(heard)}, not {languages.name(task.language)}"
                )
                doubts.append(Doubt(window.start, window.end, said))
        return Passage(words, doubts, log_prob)


def _badness(passage: Passage) -> tuple[bool, float, float]:
    return not passage.words, doubted_seconds(passage) or 0, -passage.log_prob
