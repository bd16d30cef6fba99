"""The public Translator."""

import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack, overload

from dragoman.backends import Compute
from dragoman.documents.report import Report
from dragoman.errors import InputError
from dragoman.importers.resolve import choose, resolve
from dragoman.options import MAX_BEAM, MAX_CONTEXT, SearchOptions, check_count
from dragoman.pipeline import generation
from dragoman.pipeline.batching import translate_all
from dragoman.pipeline.feed import Feed
from dragoman.pipeline.model import Model
from dragoman.pipeline.scoring import score_all
from dragoman.pipeline.settings import Settings, Translation, check_text
from dragoman.search.sampling import Sampling
from dragoman.text.glossary import Glossary
from dragoman.text.languages import normalise, primary
from dragoman.text.marked import Marked

if TYPE_CHECKING:
    from dragoman.corpora.direction import Direction
    from dragoman.documents.job import Job
    from dragoman.parsing.tree import Tree
    from dragoman.viewer.attention import Attention

__all__ = ["Report", "Translation", "Translator", "load"]

_GAP = 0.7  # Chosen on newstest2013; see docs/performance.md.
_BATCH_SIZE = 32
_FREE_TEXT = SearchOptions(beam=1, max_length=256)
_File = str | os.PathLike[str]


class SearchChanges(TypedDict, total=False):
    """docs/api.md describes each option. None stands for the default."""

    beam: int | None
    length_penalty: float | None
    min_length: int | None
    max_length: int | None
    no_repeat_ngram: int | None
    early_stopping: bool | Literal["never"] | None
    exact: bool


class Options(SearchChanges, total=False):
    alternatives: int
    split: bool
    batch_size: int | None
    guard: bool
    context: int
    glossary: _File | Mapping[str, str] | None
    memory: _File | None


def _given(options: Mapping[str, Any], known: Set[str]) -> dict[str, Any]:
    if unknown := options.keys() - known:
        raise InputError(
            f"there is no option {min(unknown)!r}; choose from {', '.join(sorted(known))}"
        )
    return {name: value for name, value in options.items() if value is not None}


def _changed(search: SearchOptions, options: Mapping[str, Any]) -> SearchOptions:
    given = _given(options, SearchChanges.__optional_keys__)
    exact = given.pop("exact", False)
    return replace(search, gap=None if exact else search.gap or _GAP, shortlist=not exact, **given)


class Translator:
    """A model set to one direction, as `load` gives it.

    It is safe across threads, and pickles as a reference to its model's folder.
    """

    def __init__(self, model: Model, compute: Compute) -> None:
        self._model = model
        self._compute = compute

    @property
    def source(self) -> str | None:
        """The source language, if it is known."""
        return self._model.source

    @property
    def target(self) -> str | None:
        """The target language, if it is known."""
        return self._model.target

    @overload
    def translate(self, text: str, **options: Unpack[Options]) -> Translation: ...  # type: ignore[overload-overlap]
    @overload
    def translate(self, text: Iterable[str], **options: Unpack[Options]) -> list[Translation]: ...

    def translate(
        self, text: str | Iterable[str], **options: Unpack[Options]
    ) -> Translation | list[Translation]:
        """Translates a text, or each of several. Spacing and line breaks are kept."""
        settings = self._settings(options)
        several = isinstance(text, Iterable) and not isinstance(text, str | bytes)
        done = translate_all(text if several else [text], self._model, settings)  # type: ignore[list-item]
        translations = [finished.translation for finished in done]
        return translations if several else translations[0]

    def stream(self, lines: Iterable[str], **options: Unpack[Options]) -> Iterator[Translation]:
        """Translates lines lazily, in order and in flat memory. Line feeds at their ends go."""
        if isinstance(lines, str):
            raise InputError("stream takes lines, not one str; use translate for that")
        texts = (line.removesuffix("\n") if isinstance(line, str) else line for line in lines)
        ready = lines.ready if isinstance(lines, Feed) else lambda: True
        done = translate_all(texts, self._model, self._settings(options), ready)
        return (finished.translation for finished in done)

    def translate_file(
        self,
        source: _File,
        target: _File,
        *,
        format: str | None = None,
        encoding: str = "utf-8",
        overwrite: bool = False,
        **options: Unpack[Options],
    ) -> Report:
        """Translates a document, or a folder of them. In a folder, one bad file stops no other."""
        job = self._job(self._settings(options), format, encoding, overwrite)
        return job.run(Path(source), Path(target))

    def _job(self, settings: Settings, format: str | None, encoding: str, overwrite: bool) -> "Job":
        from dragoman.documents.document import Reading
        from dragoman.documents.job import Job

        settings = replace(settings, alternatives=0)

        def translate(segments: Iterable[Marked]) -> Iterator[tuple[Marked, tuple[str, ...]]]:
            done = translate_all(segments, self._model, settings)
            return ((finished.marked, finished.translation.warnings) for finished in done)

        reading = Reading(self.source, self.target, encoding, overwrite)
        return Job(translate, reading, format, reuse=not settings.context)

    @overload
    def score(self, source: str, target: str) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def score(
        self, source: Iterable[str], target: Iterable[str], *, context: int = 0
    ) -> list[float]: ...

    def score(
        self, source: str | Iterable[str], target: str | Iterable[str], *, context: int = 0
    ) -> float | list[float]:
        """The natural logarithm of the probability of `target` given `source`, or of each pair."""
        if isinstance(source, str) and isinstance(target, str):
            return next(score_all([(source, target)], self._model))
        sources, targets = list(source), list(target)
        if isinstance(source, str) or isinstance(target, str) or len(sources) != len(targets):
            raise InputError("sources and targets do not pair up; give equally many of each")
        return list(score_all(zip(sources, targets, strict=True), self._model, context))

    def attention(
        self,
        text: str,
        translation: str | None = None,
        *,
        layer: int = 1,
        **options: Unpack[Options],
    ) -> "Attention":
        """What the heads attend to on the way from a sentence to its translation, or to this one.

        `layer`, counted from 1, is the one that is shown first.
        """
        from dragoman.viewer.attention import Attention, source_side

        if self._model.config.task == "parse":
            from dragoman.parsing.grammar import linearise
            from dragoman.parsing.words import treebank_words

            source = source_side(self._model, " ".join(treebank_words(text)))
            [tree] = self.parse(source.text, tokenised=True, beam=options.get("beam"))
            return Attention(self._model, source, str(tree), layer, list(linearise(tree)))
        source = source_side(self._model, text)
        if translation is None and self._model.config.task == "summarize":
            translation = self.summarize(text, beam=options.get("beam")).text
        elif translation is None:
            options["split"] = options["guard"] = False
            translation = self.translate(text, **options).text
        return Attention(self._model, source, translation, layer)

    def summarize(self, text: str, **options: Unpack[SearchChanges]) -> Translation:
        """A text longer than the model's window gets a paragraph for each of its parts."""
        if not (summary := self._model.config.summary):
            raise InputError(f"{self._name} cannot summarise; choose a T5 or BART model")
        return generation.summarize(self._model, text, _changed(summary.search, options))

    def generate(
        self,
        prompt: str,
        *,
        sample: bool = False,
        temperature: float | None = None,
        top_p: float | None = None,
        seed: int | None = None,
        **options: Unpack[SearchChanges],
    ) -> Translation:
        """Free text. It is greedy unless a beam, or one of the settings of sampling, is given."""
        settings = {"temperature": temperature, "top_p": top_p}
        given = {name: value for name, value in settings.items() if value is not None}
        seed = secrets.randbits(63) if seed is None else seed
        sampling = Sampling(seed, **given) if sample or given else None
        return generation.generate(self._model, prompt, _changed(_FREE_TEXT, options), sampling)

    def parse(
        self, text: str, *, tokenised: bool = False, **options: Unpack[SearchChanges]
    ) -> list["Tree"]:
        """A tree for each sentence. If `tokenised`, each line is one sentence's words."""
        check_text(text)
        return [tree for tree in self._trees(text.split("\n"), tokenised, options) if tree.words]

    def _trees(
        self, lines: Iterable[str], tokenised: bool, options: SearchChanges
    ) -> Iterator["Tree"]:
        """A blank line gives a tree with no words."""
        from dragoman.parsing.parser import parse_lines

        if self._model.config.task != "parse":
            raise InputError(f"{self._name} is no parser; make one with `train --task parse`")
        search = _changed(self._model.config.search, options)
        return parse_lines(lines, tokenised, self._model, search)

    def __reduce__(self) -> tuple[Callable[[], "Translator"], tuple[()]]:
        path, compute = self._model.folder.path, asdict(self._compute)
        return partial(load, path, source=self.source, target=self.target, **compute), ()

    def __repr__(self) -> str:
        return f"<Translator {self._name} {self._model.route}>"

    @property
    def _name(self) -> str:
        return self._model.config.origin.name or str(self._model.folder.path)

    def _settings(self, options: Options) -> Settings:
        if (task := self._model.config.task) != "translate":
            raise InputError(f"{self._name} does not translate; use `{task}`, or another model")
        given = _given(options, Options.__optional_keys__)
        split = given.pop("split", True)
        alternatives = given.pop("alternatives", 0)
        batch_size = given.pop("batch_size", _BATCH_SIZE)
        guard, context = given.pop("guard", True), given.pop("context", 0)
        glossary, memory = given.pop("glossary", None), given.pop("memory", None)
        check_count("context", context, 0, MAX_CONTEXT)
        check_count("alternatives", alternatives, 0, MAX_BEAM - 1)
        check_count("batch_size", batch_size, 1, 4096)
        # Alternatives are the very hypotheses that pruning would drop.
        search = _changed(
            self._model.config.search, given | ({"exact": True} if alternatives else {})
        )
        search = replace(search, beam=max(search.beam, alternatives + 1))
        if memory is not None or not isinstance(glossary, Mapping | None):
            from dragoman.corpora import terminology

            if memory is not None:
                memory = terminology.read_memory(Path(memory), self._direction())
            if not isinstance(glossary, Mapping | None):
                glossary = terminology.read_glossary(Path(glossary), self._direction())
        return Settings(
            search=search,
            split=split,
            guard=guard,
            alternatives=alternatives,
            batch_size=batch_size,
            context=context,
            glossary=Glossary(glossary, primary(self.source or "en")) if glossary else None,
            memory=memory or {},
        )

    def _direction(self) -> "Direction":
        from dragoman.corpora.direction import Direction

        if not self.source or not self.target:
            raise InputError("the model does not name its languages; give --from and --to")
        return Direction(self.source, self.target)


def load(
    model: str | os.PathLike[str] | None = None,
    *,
    source: str | None = None,
    target: str | None = None,
    backend: str | None = None,
    precision: str | None = None,
    device: str | None = None,
    threads: int | None = None,
) -> Translator:
    """Loads a model by its hub id or folder, or with none the catalogue's for the languages."""
    compute = Compute(backend, precision, device, threads)
    source, target = (None if code is None else normalise(code) for code in (source, target))
    if model is None:
        source = source or ("de" if target == "en" else "en")
        target = target or ("de" if source == "en" else "en")
        folder = choose(source, target)
    else:
        folder = resolve(model)
    return Translator(Model(folder, source, target, compute), compute)
