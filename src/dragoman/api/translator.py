"""The public Translator."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack, overload

from dragoman.backends.compute import Compute
from dragoman.checkpoint.folder import Module
from dragoman.errors import InputError
from dragoman.models.routing.choosing import find_route, find_routes, only_leg, with_module
from dragoman.models.routing.preference import Preference
from dragoman.models.routing.router import Route
from dragoman.options import SearchOptions
from dragoman.pipeline import free_text
from dragoman.pipeline.model import LoadedModel
from dragoman.pipeline.records import Sentence, Translation
from dragoman.pipeline.scoring import score_all
from dragoman.pipeline.settings import check_text
from dragoman.progress import with_progress
from dragoman.runtime.executor import Caller, Executor
from dragoman.runtime.plan import File, Options, Planner, SearchChanges, search_options
from dragoman.runtime.usage import Usage
from dragoman.search.sampling import Sampling
from dragoman.text.feed import Feed
from dragoman.workflows.output_paths import output_paths
from dragoman.workflows.summary import Report

if TYPE_CHECKING:
    from dragoman.research.parsing.tree import Tree
    from dragoman.research.viewer.attention import Attention
    from dragoman.research.viewer.tokens import Tokens

__all__ = ["Report", "Sentence", "Translation", "Translator", "load"]

_FREE_TEXT = SearchOptions(beam=1, max_length=256)


class TextOptions(Options, total=False):
    force: bool
    """Whether the report may replace a file that Dragoman did not write."""
    encoding: str
    """The encoding of a glossary or a memory that declares none."""


class DetailedOptions(TextOptions, total=False):
    details: bool
    """Whether each sentence also gets its `tokens` and its `alignment`."""


class Translator:
    """Models set to one direction, as `load` gives them.

    It is safe across threads, and pickles as a reference to its models' folders.
    """

    def __init__(
        self, routes: dict[str | None, Route], executor: Executor, source_is_assumed: bool
    ) -> None:
        """`routes` are keyed by their target language, as the caller wrote it."""
        self._routes, self._executor, self._source_is_assumed = routes, executor, source_is_assumed
        self._planner = Planner()

    @property
    def source(self) -> str | None:
        """The source language, if it is known."""
        return next(iter(self._routes.values())).source

    @property
    def target(self) -> str | None:
        """The target language, if it is known. Several are joined by commas."""
        return ",".join(route.target or "" for route in self._routes.values()) or None

    @property
    def usage(self) -> Usage:
        """What it has asked of strong models since it was loaded."""
        return replace(self._executor.usage)

    @overload
    def translate(  # type: ignore[overload-overlap]
        self, text: str, *, report: File | None = None, **options: Unpack[DetailedOptions]
    ) -> Translation: ...
    @overload
    def translate(
        self, text: Iterable[str], *, report: File | None = None, **options: Unpack[DetailedOptions]
    ) -> list[Translation]: ...

    def translate(
        self,
        text: str | Iterable[str],
        *,
        report: File | None = None,
        **options: Unpack[DetailedOptions],
    ) -> Translation | list[Translation]:
        """Translates a text, or each of several. Spacing and line breaks are kept."""
        several = isinstance(text, Iterable) and not isinstance(text, str | bytes)
        texts: Iterable[str] = text if several else [text]  # type: ignore[list-item]
        translations = list(self._translations(texts, "text", Caller(), report, options))
        return translations if several else translations[0]

    def stream(
        self,
        lines: Iterable[str],
        *,
        report: File | None = None,
        **options: Unpack[DetailedOptions],
    ) -> Iterator[Translation]:
        """Translates lines lazily, in order and in flat memory. A final line feed is dropped."""
        if isinstance(lines, str):
            raise InputError("stream takes lines, not one str; use translate for that")
        texts = (line.removesuffix("\n") if isinstance(line, str) else line for line in lines)
        caller = Caller(feed=lines if isinstance(lines, Feed) else None)
        return self._translations(texts, "line", caller, report, options)

    def _translations(
        self,
        texts: Iterable[str],
        unit: str,
        caller: Caller,
        report: File | None,
        options: DetailedOptions,
    ) -> Iterator[Translation]:
        encoding, force = options.pop("encoding", "utf-8"), options.pop("force", False)
        model = self._model if options.pop("details", False) else None
        plan = self._planner.plan(self._route, options, encoding)

        def translate(texts: Iterable[str]) -> Iterator[Translation]:
            found = (done.translation for done in self._executor.translate(texts, plan, caller))
            if not model:
                return found
            from dragoman.pipeline.details import with_details

            return with_details(found, model, caller.ready)

        if report is None:
            return translate(texts)
        from dragoman.workflows.review.paths import reviews_for
        from dragoman.workflows.review.report import reported

        reviews = reviews_for(report, [self._route.target], options, force=force)
        return reported(translate, texts, unit, plan.route, *reviews)

    def translate_file(
        self,
        source: File,
        target: File,
        *,
        format: str | None = None,
        encoding: str = "utf-8",
        overwrite: bool = False,
        force: bool = False,
        keys: str | Sequence[str] | None = None,
        skip_keys: str | Sequence[str] | None = None,
        bilingual: bool = False,
        line_length: int | None = None,
        reading_speed: float | None = None,
        report: File | None = None,
        **options: Unpack[Options],
    ) -> Report:
        """Translates a document, or a folder of them. In a folder, one bad file stops no other.

        An output is replaced only if it is as Dragoman wrote it, or with `force`.
        """
        from dragoman.workflows.files import FileOptions, translate_files

        paths = output_paths(Path(target), list(self._routes))
        from dragoman.workflows.review.paths import reviews_for

        reviews = reviews_for(report, list(self._routes), options, Path(source), paths, force)
        routes = list(self._routes.values())
        plans = self._planner.plans(routes, options | Options(alternatives=0), encoding)
        how = FileOptions(
            *(format, encoding, overwrite, keys, skip_keys, force, self._source_is_assumed),
            *(bilingual, line_length, reading_speed),
        )
        targets = list(zip(plans, paths, strict=True))
        return translate_files(Path(source), targets, how, self._executor, reviews)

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
            return next(self._scores([(source, target)], 0))
        sources, targets = list(source), list(target)
        if isinstance(source, str) or isinstance(target, str) or len(sources) != len(targets):
            raise InputError("sources and targets do not pair up; give equally many of each")
        scores = self._scores(zip(sources, targets, strict=True), context)
        return list(with_progress(scores, "scoring", len(sources)))

    def _scores(self, pairs: Iterable[tuple[str, str]], context: int) -> Iterator[float]:
        if not (folder := self._route.decoder):
            return score_all(pairs, self._model, context)
        from dragoman.runtime import decoder_tasks

        plan = self._planner.plan(self._route, Options(context=context))
        return decoder_tasks.scores(self._executor.chat_models.decoder(folder), plan, pairs)

    def attention(
        self,
        text: str,
        translation: str | None = None,
        *,
        layer: int = 1,
        **options: Unpack[Options],
    ) -> "Attention":
        """Shows what the heads attend to while `text` is translated, or forced to `translation`.

        `layer`, counted from 1, is the one that is shown first.
        """
        from dragoman.research.viewer import encoder_decoder, tokens
        from dragoman.research.viewer.attention import Attention

        if folder := self._route.decoder:
            from dragoman.research.viewer import decoder_only

            plan = self._planner.plan(self._route, options | Options(guard=False))
            decoder = self._executor.chat_models.decoder(folder)
            return Attention(decoder_only.subject(decoder, plan, text, translation, layer), layer)
        config, beam = (model := self._model).config, {"beam": options.get("beam")}
        if config.task == "parse":
            if translation is not None:
                raise InputError("a parser shows only its own tree; leave out the translation")
            found = self._tree_tokens(text, search_options(config, config.search, beam))
        elif translation is not None:
            found = tokens.given(model, text, translation)
        elif config.task == "summarize" and config.summary:
            search = search_options(config, config.summary.search, beam)
            found = tokens.summarised(model, text, search)
        else:
            options["split"] = options["guard"] = False
            found = tokens.translated(
                model, text, *self._planner.plan(self._route, options).settings
            )
        return Attention(encoder_decoder.subject(model, found), layer)

    def summarize(self, text: str, **options: Unpack[SearchChanges]) -> Translation:
        """A text longer than the model's window gets a paragraph for each of its parts."""
        model = self._model
        if not (summary := model.config.summary):
            raise InputError(f"{model.folder.name} cannot summarise; choose a T5 or BART model")
        search = search_options(model.config, summary.search, options)
        return free_text.summarize(model, text, search)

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
        """Writes free text, greedily unless a beam or one of the sampling settings is given."""
        settings = {"temperature": temperature, "top_p": top_p}
        given = {name: value for name, value in settings.items() if value is not None}
        seed = int.from_bytes(os.urandom(8)) >> 1 if seed is None else seed
        sampling = Sampling(seed, **given) if sample or given else None
        if folder := self._route.decoder:
            from dragoman.runtime import decoder_tasks

            decoder = self._executor.chat_models.decoder(folder)
            return decoder_tasks.generate(decoder, prompt, options, sampling)
        search = search_options((model := self._model).config, _FREE_TEXT, options)
        return free_text.generate(model, prompt, search, sampling)

    def parse(
        self, text: str, *, tokenised: bool = False, **options: Unpack[SearchChanges]
    ) -> list["Tree"]:
        """A tree for each sentence. If `tokenised`, each line is one sentence's words."""
        from dragoman.research.parsing.parser import parse_lines

        check_text(text)
        config = (model := self._model).config
        search = search_options(config, config.search, options)
        trees = parse_lines(text.split("\n"), tokenised, model, search)
        return [tree for tree in with_progress(trees, "parsing", None, "trees") if tree.words]

    def __reduce__(self) -> tuple[Callable[[], "Translator"], tuple[()]]:
        # Each route keeps its own models, since another target's might serve its pair too.
        references = {code: _Reference.to(route) for code, route in self._routes.items()}
        compute = asdict(self._executor.compute)
        return partial(_reload, references, compute, self._source_is_assumed), ()

    def __repr__(self) -> str:
        routes = self._routes.values()
        models = [f"{leg.folder.name} {leg.pair}" for route in routes for leg in route.legs]
        models += (f"{r.endpoint or r.name} {r.source}-{r.target}" for r in routes if r.chat)
        return f"<Translator {', '.join(models)}>"

    @property
    def _route(self) -> Route:
        if len(self._routes) > 1:
            raise InputError("only translate_file takes several targets; load one for this")
        return next(iter(self._routes.values()))

    @property
    def _model(self) -> LoadedModel:
        return self._executor.load(only_leg(self._route))

    def _tree_tokens(self, text: str, search: SearchOptions) -> "Tokens":
        from dragoman.research.parsing.grammar import Grammar
        from dragoman.research.parsing.parser import tree_request
        from dragoman.research.parsing.words import treebank_words
        from dragoman.research.viewer import tokens

        check_text(text)
        model, words = self._model, treebank_words(text)
        grammar = Grammar(model.tokenizer.target)
        request = tree_request(model, grammar, words, search)
        return tokens.parsed(
            model, " ".join(words), request, lambda ids: str(grammar.tree(words, ids))
        )


def load(
    model: File | Sequence[File] | None = None,
    *,
    source: str | None = None,
    target: str | Sequence[str] | None = None,
    catalogue: str | None = None,
    quality: str | None = None,
    backend: str | None = None,
    precision: str | None = None,
    device: str | None = None,
    threads: int | None = None,
    module: Module | None = None,
) -> Translator:
    """Loads models by hub id, folder or endpoint, or with none the catalogue's for the languages.

    Where no one model serves the pair, two translate through English. `catalogue` is "hub", or
    "firefox" for the models of Mozilla's index. `quality` is "fast", or "best" for a large
    decoder-only model. `module` is the network of a model that was trained with its own.
    """
    executor = Executor(Compute(backend, precision, device, threads))
    if isinstance(model, list | tuple) and not model:
        raise InputError("the list of models is empty; name one, or pass None for the catalogue's")
    routes = find_routes(model, source, target, Preference(catalogue, quality))
    routes = {code: with_module(route, module) for code, route in routes.items()}
    if module and not any(leg.folder.module for route in routes.values() for leg in route.legs):
        raise InputError("the model was not trained with a module; leave `module` out")
    executor.load_all(routes.values())
    return Translator(routes, executor, source_is_assumed=source is None)


class _Reference(NamedTuple):
    """A route as it is pickled: the arguments with which `find_route` finds it again."""

    models: list[File]
    source: str | None
    target: str | None

    @classmethod
    def to(cls, route: Route) -> "_Reference":
        paths: list[File] = [folder.path for folder in route.folders]
        return cls(paths or [str(route.endpoint)], route.source, route.target)


def _reload(
    references: dict[str | None, _Reference], compute: dict[str, Any], source_is_assumed: bool
) -> Translator:
    executor = Executor(Compute(**compute))
    routes = {code: find_route(*reference) for code, reference in references.items()}
    executor.load_all(routes.values())
    return Translator(routes, executor, source_is_assumed)
