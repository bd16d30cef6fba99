"""One text on its way through the model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from dragoman.errors import InputError
from dragoman.options import SearchOptions
from dragoman.pipeline.model import Model
from dragoman.search.beam import Hypothesis, Request
from dragoman.text import languages, sentences
from dragoman.text.lines import MAX_LINE
from dragoman.text.sentences import Span

# Models learn from sentences. Well before their window is full, they start to drop clauses.
_LONGEST_SENTENCE = 160


@dataclass(frozen=True)
class Translation:
    text: str
    score: float = 0.0
    """The log-probability after the length penalty; for several sentences, their mean."""
    warnings: tuple[str, ...] = ()
    alternatives: tuple["Translation", ...] = ()
    """Other translations, best first, if any were asked for."""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Settings:
    search: SearchOptions
    split: bool
    alternatives: int
    batch_size: int


class _Version(NamedTuple):
    text: str
    score: float
    warnings: tuple[str, ...]


def check_text(text: object) -> None:
    if not isinstance(text, str):
        raise InputError(f"expected text, not {type(text).__name__}; pass a str")
    if len(text) > MAX_LINE:
        raise InputError(f"a text is longer than {MAX_LINE:,} characters; split it into lines")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InputError(
            f"character {error.start + 1} of a text is a byte that was not decoded; "
            "convert the text to UTF-8"
        ) from None


class Draft:
    """Hands out a text's sentences lazily, and collects their translations in any order."""

    def __init__(self, text: str, model: Model, settings: Settings) -> None:
        check_text(text)
        self._text = text
        self._model = model
        self._settings = settings
        self._spans: list[Span] = []
        self._versions: dict[int, tuple[_Version, ...]] = {}
        self._all_handed_out = False

    @property
    def done(self) -> bool:
        return self._all_handed_out and len(self._versions) == len(self._spans)

    def requests(self) -> Iterator[tuple[int, Request]]:
        text, window = self._text, self._model.config.window
        if self._settings.split:
            spans = sentences.sentences(text, languages.primary(self._model.source or "en"))
            window = min(window, _LONGEST_SENTENCE)
        else:
            spans = sentences.whole(text)
        for span in spans:
            yield from self._fitted(span, window)
        self._all_handed_out = True

    def _fitted(self, span: Span, window: int) -> Iterator[tuple[int, Request]]:
        sentence = self._text[span.start : span.end]
        if not any(map(str.isalpha, sentence)):
            return
        ids = self._model.source_ids(sentence)
        if len(ids) > window and len(sentence) > 1:
            for half in sentences.halves(self._text, span):
                yield from self._fitted(half, window)
        else:
            self._spans.append(span)
            yield len(self._spans) - 1, Request(ids, self._settings.search)

    def accept(self, index: int, hypotheses: list[Hypothesis]) -> None:
        versions: dict[str, _Version] = {}
        for hypothesis in hypotheses:
            version = self._version(hypothesis)
            versions.setdefault(version.text, version)
            if len(versions) > self._settings.alternatives:
                break
        self._versions[index] = tuple(versions.values())

    def _version(self, hypothesis: Hypothesis) -> _Version:
        warnings = []
        if not hypothesis.ended:
            warnings.append("the translation reached the length limit, and may be incomplete")
        if self._model.tokenizer.target.unknown_id in hypothesis.tokens:
            warnings.append("the model cannot write a character here, which is left out")
        text = self._model.target_text(hypothesis.tokens)
        return _Version(text, hypothesis.score, tuple(warnings))

    def result(self) -> Translation:
        ranks = range(max(map(len, self._versions.values()), default=1))
        best, *others = map(self._assemble, ranks)
        return replace(best, alternatives=tuple(others))

    def _assemble(self, rank: int) -> Translation:
        """Each sentence's version of this rank, or its last, with the text's own spacing."""
        parts, total, at = [], 0.0, 0
        warnings: dict[str, None] = {}
        joint = " " if languages.spaces_sentences(self._model.target) else ""
        for index, span in enumerate(self._spans):
            version = self._versions[index][: rank + 1][-1]
            parts += [self._text[at : span.start] or (joint if index else ""), version.text]
            total, at = total + version.score, span.end
            place = f"sentence {index + 1}: " if len(self._spans) > 1 else ""
            warnings.update(dict.fromkeys(place + warning for warning in version.warnings))
        text = "".join([*parts, self._text[at:]])
        return Translation(text, total / max(len(self._spans), 1), tuple(warnings))
