"""Turns a route and a caller's options into the settings of each leg."""

import logging
import os
import threading
from collections.abc import Callable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict, TypeVar

from cachetools import LRUCache, cached

from dragoman.checkpoint.config import ModelConfig
from dragoman.checkpoint.folder import Leg
from dragoman.checks.rules import skipped_notices
from dragoman.errors import InputError
from dragoman.memory.store import Memory
from dragoman.models.routing.best import best_route
from dragoman.models.routing.choosing import find_route
from dragoman.models.routing.endpoint import is_endpoint
from dragoman.models.routing.preference import BEST
from dragoman.models.routing.router import Route, with_defaults
from dragoman.options import MAX_BEAM, MAX_CONTEXT, SearchOptions, check_count
from dragoman.pipeline.settings import ChosenForm, Formality, Settings, check_text
from dragoman.runtime.usage import Redo
from dragoman.text.address import address_of, check_formality
from dragoman.text.direction import Direction, fits_any_target, keeps_only
from dragoman.text.glossary import Glossary
from dragoman.text.languages import language, primary
from dragoman.text.typesetting import Typesetter
from dragoman.text.typography import HouseStyle

File = str | os.PathLike[str]
T = TypeVar("T")
MAX_INSTRUCTIONS = 8000
_MOST_KEPT = 32  # Glossaries, memories and the like.
log = logging.getLogger("dragoman")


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
    check: bool
    context: int
    glossary: File | Mapping[str, str] | None
    memory: File | Memory | Sequence[File | Memory] | None
    adapt: bool
    typography: bool | HouseStyle
    formality: Formality | None
    instructions: str | None
    escalate: File | None
    token_budget: int | None
    redo: bool | Redo
    speculate: File | None


class Plan(NamedTuple):
    """All that decides a translation."""

    route: Route
    settings: tuple[Settings, ...]
    """There is one for each of the route's models."""
    batch_size: int | None = None
    encoder: Leg | None = None
    """The model for the second opinion, if that is asked for."""
    escalation: "Plan | None" = None
    """The strong model's plan for the texts that this one cannot be trusted with."""
    token_budget: int | None = None
    redo: Redo | None = None
    """Set if an endpoint is asked again what it has answered before."""
    draft: "Plan | None" = None
    """The plan of the small model that proposes tokens to a decoder-only one."""

    @property
    def uses_briefs(self) -> bool:
        """Whether one of its models can be told about a text."""
        return bool(self.route.prompts or (self.escalation and self.escalation.uses_briefs))

    @property
    def has_context(self) -> bool:
        """Whether a translation depends on the texts before it."""
        return any(settings.context for settings in self.settings)

    def with_matches_in_any_form(self) -> "Plan":
        """For a form of address that nobody chose, which must not outweigh a memory."""
        return self._replace(
            settings=tuple(replace(each, chosen_form=None) for each in self.settings),
            escalation=self.escalation and self.escalation.with_matches_in_any_form(),
        )


class Planner:
    """A planner keeps the glossaries and memories that it has read, until their files change."""

    def __init__(self) -> None:
        self._kept: LRUCache[object, Any] = LRUCache(_MOST_KEPT)
        self._lock = threading.Lock()

    def plans(self, routes: Sequence[Route], options: Options, encoding: str) -> list[Plan]:
        """Makes the plans for one source language and several targets, which share the options."""
        if routes and routes[0].source:
            check_shared(options, routes[0].source, [r.target or "" for r in routes], encoding)
        options = options | Options(redo=_redo(options.get("redo")) or False)
        return [self.plan(route, options, encoding) for route in routes]

    def plan(self, route: Route, options: Options, encoding: str = "utf-8") -> Plan:
        """`encoding` is that of a glossary or a memory that declares none."""
        given = _given(options, Options.__optional_keys__)
        if (strong := given.get("escalate")) and route.translates:
            return self._escalating(route, strong, options, encoding)
        split, guard = given.pop("split", True), given.pop("guard", True)
        check = given.pop("check", False)
        context, alternatives = given.pop("context", 0), given.pop("alternatives", 0)
        check_count("context", context, 0, MAX_CONTEXT)
        check_count("alternatives", alternatives, 0, MAX_BEAM - 1)
        if (batch_size := given.pop("batch_size", None)) is not None:
            check_count("batch_size", batch_size, 1, 4096)
        glossary = self._glossary(given.pop("glossary", None), route, encoding)
        memory = self.memory(given.pop("memory", None), route, encoding)
        typesetter = self._typesetter(given.pop("typography", True), memory, route)
        adapt, formality = given.pop("adapt", True), given.pop("formality", None)
        check_formality(formality, route.target, is_told=bool(route.prompts))
        instructions, redo = given.pop("instructions", ""), _redo(given.pop("redo", None))
        if (token_budget := given.pop("token_budget", None)) is not None:
            check_count("token_budget", token_budget, 1, 1 << 50)
        given.pop("escalate", None)
        draft = self._draft(route, given.pop("speculate", None))
        self.check_instructions(route, instructions, formality, glossary)

        settings = []
        chosen_form = formality and ChosenForm(formality, route.source, route.target)
        if route.prompts:
            refuse_search(route.name, given | {"alternatives": alternatives})
            told = Settings(
                search=SearchOptions(beam=1),
                split=False,
                guard=guard,
                alternatives=0,
                context=context,
                glossary=glossary,
                memory=memory,
                adapt=adapt,
                formality=formality,
                chosen_form=chosen_form,
                instructions=instructions,
                typesetter=typesetter,
            )
            settings.append(told)
        for number, leg in enumerate(route.legs, 1):
            config = leg.folder.config
            if config.task != "translate":
                raise InputError(
                    f"{leg.folder.name} does not translate; use `{config.task}`, or another model"
                )
            wanted = alternatives if number == len(route.legs) else 0
            # Alternatives are the very hypotheses that pruning would drop.
            search = search_options(
                config, config.search, given | {"exact": True} if wanted else given
            )
            settings.append(
                Settings(
                    search=replace(search, beam=max(search.beam, wanted + 1)),
                    split=split,
                    guard=guard,
                    alternatives=wanted,
                    context=context,
                    into_pivot=number < len(route.legs),
                    glossary=glossary if number == 1 else None,
                    memory=memory if number == 1 else None,
                    adapt=adapt and len(route.legs) == 1,
                    formality=formality if number == len(route.legs) else None,
                    chosen_form=chosen_form,
                    typesetter=typesetter,
                )
            )
        if memory and settings[0].adapt:
            memory.index()  # Indexing here spares each replica's process from doing it.
        encoder = self._encoder(route) if check else None
        return Plan(route, tuple(settings), batch_size, encoder, None, token_budget, redo, draft)

    def _draft(self, route: Route, small: File | None) -> Plan | None:
        if not small or not route.translates:
            return None
        if is_endpoint(small):
            raise InputError("--speculate needs a model on this machine; name a small one")
        if not route.decoder:  # One of several targets may have fallen to a fast model.
            notice = (
                f"{route.name} is no decoder-only model on this machine, so --speculate is unused"
            )
            self._once(notice, partial(log.warning, "%s", notice))
            return None
        # A draft need not be sound, only quick.
        own = self._route_of(small, route)
        return self.plan(own, Options(guard=False, beam=None if own.decoder else 1))

    def _route_of(self, model: File, like: Route) -> Route:
        key = "route", model, like.source, like.target
        return self._once(key, lambda: find_route([model], like.source, like.target))

    def _best_for(self, route: Route) -> Route | None:
        """The route that `--escalate best` means. If there is none, that is said once."""
        source, target = with_defaults(route.source, route.target)

        def find() -> Route | None:
            if not (best := best_route(source, target)):
                cause = f"none of the best models lists {source} to {target}"
            elif best.chat == route.chat:
                cause = f"{best.name} translates all of {source} to {target}"
            else:
                return best
            log.warning("%s, so nothing is escalated", cause)
            return None

        return self._once((BEST, source, target, route.name), find)

    def _escalating(self, route: Route, strong: File, options: Options, encoding: str) -> Plan:
        """Each of the two models gets the options that it can use."""
        if options.get("context") or options.get("alternatives") or options.get("guard") is False:
            raise InputError(
                "--escalate needs the guard, and takes neither --context nor --alternatives; "
                "leave one of them out"
            )
        second = self._best_for(route) if strong == BEST else self._route_of(strong, route)
        if not second:
            small = options.get("speculate") if route.decoder else None
            return self.plan(route, options | Options(escalate=None, speculate=small), encoding)
        fast, told = options | Options(check=True, escalate=None), options | Options(escalate=None)
        (fast if second.decoder else told)["speculate"] = None
        if second.prompts and not route.prompts:
            fast["instructions"] = None
            if not address_of(route.target).has_forms:
                fast["formality"] = None
            told |= Options(beam=None, length_penalty=None, min_length=None, max_length=None)
            told |= Options(no_repeat_ngram=None, early_stopping=None, exact=False)
        escalation = self.plan(second, told, encoding)
        return self.plan(route, fast, encoding)._replace(escalation=escalation)

    def check_instructions(
        self,
        route: Route,
        instructions: object,
        form: Formality | None = None,
        terms: Glossary | None = None,
    ) -> None:
        """What a model cannot be told is said once, so that nobody relies on it."""
        if not isinstance(instructions, str) or len(instructions) > MAX_INSTRUCTIONS:
            raise InputError(
                f"instructions must be a text of up to {MAX_INSTRUCTIONS:,} characters"
            )
        check_text(instructions)
        prompts = route.prompts
        if not route.translates or (prompts and prompts.takes_instructions):
            return
        untold = {"instructions": instructions}
        if prompts:
            untold |= {"form of address": form or "", "glossary": "yes" if terms else ""}
        for name in filter(untold.get, untold):
            notice = f"{route.name} cannot be told the {name}; a general chat model can"
            self._once(notice, partial(log.warning, "%s", notice))

    def _encoder(self, route: Route) -> Leg:
        from dragoman.runtime.encoder import encoder_leg

        def find() -> Leg:
            leg = encoder_leg(route.source, route.target)
            for notice in skipped_notices([(route.source, route.target)]):
                log.warning("%s", notice)
            return leg

        return self._once(("encoder", route.source, route.target), find)

    def _glossary(
        self, given: File | Mapping[str, str] | None, route: Route, encoding: str
    ) -> Glossary | None:
        pair = primary(route.source or "en"), route.target
        if isinstance(given, Mapping):
            kept = self._once(("terms", id(given), pair), lambda: Glossary(given, *pair))
            if kept.entries != given:  # The caller changed it, or its id was reused.
                with self._lock:
                    self._kept["terms", id(given), pair] = kept = Glossary(given, *pair)
            return kept if given else None
        if given is None:
            return None
        from dragoman.corpora.terminology import read_glossary

        path, direction = Path(given), _direction(route)
        return self._once(
            ("glossary", path.absolute(), direction, encoding, _state([path])),
            lambda: Glossary(read_glossary(path, direction, encoding), *pair),
        )

    def _typesetter(self, given: object, memory: Memory | None, route: Route) -> Typesetter:
        if isinstance(given, HouseStyle):
            return Typesetter(route.source, route.target, True, given)
        house = self.house_style(memory, route) if given else None
        return Typesetter(route.source, route.target, bool(given), house)

    def house_style(self, memory: Memory | None, route: Route) -> HouseStyle | None:
        """How a memory's translations set their punctuation."""
        if not memory:
            return None
        from dragoman.text.house_style import SAMPLED, house_style

        def learn() -> HouseStyle:
            return house_style((unit[:2] for unit in memory.sample(5 * SAMPLED)), route.target)

        return self._once(("house style", memory.digest, route.target), learn)

    def memory(self, given: object, route: Route, encoding: str) -> Memory | None:
        """Of several memories, the later ones win."""
        makers: dict[object, Callable[[], Memory]] = {}
        for each in memory_parts(given):
            key, make = self._memory_maker(each, route, encoding)
            makers.pop(key, None)
            makers[key] = make
        if len(makers) < 2:
            return next((make() for make in makers.values()), None)
        return self._once((*makers,), lambda: Memory(*(make() for make in makers.values())))

    def _memory_maker(
        self, given: Path | Memory, route: Route, encoding: str
    ) -> tuple[object, Callable[[], Memory]]:
        """Gives a key that changes when the memory does, and a function that reads the memory."""
        if isinstance(given, Memory):
            return given, lambda: given
        from dragoman.memory import folders, reading

        direction = _direction(route)
        key = "memory", given.absolute(), direction, encoding, _state(folders.files_of(given))
        return key, lambda: self._once(key, lambda: reading.read_memory(given, direction, encoding))

    def _once(self, key: object, make: Callable[[], T]) -> T:
        return cached(self._kept, lambda: key, self._lock)(make)()


def _redo(given: bool | Redo | None) -> Redo | None:
    return given if isinstance(given, Redo) else Redo() if given else None


def refuse_search(model: str, options: Mapping[str, Any]) -> None:
    """A chat model writes greedily, which is a beam of 1 with no shortcut."""
    options = {**options, "exact": None, "beam": options.get("beam") not in (None, 1)}
    if name := next((name for name, value in options.items() if value), None):
        raise InputError(
            f"{model} is only asked for its one answer, so --{name.replace('_', '-')} does "
            "not apply; leave it out"
        )


def check_shared(options: Options, source: str, targets: Sequence[str], encoding: str) -> None:
    """Refuses a glossary or a memory that would give one language's words to several."""
    if len(set(map(language, targets))) < 2:
        return
    from dragoman.corpora.terminology import read_glossary
    from dragoman.memory.reading import read_memory

    glossary = options.get("glossary")
    if isinstance(glossary, Mapping) and not keeps_only(glossary):
        raise InputError(
            "a glossary that is a mapping has one target language; translate each language with "
            "its own, or give a table with a column for each"
        )
    readers: list[tuple[Path, Callable[..., object]]] = []
    if isinstance(glossary, str | os.PathLike):
        readers.append((Path(glossary), read_glossary))
    readers += [
        (m, read_memory) for m in memory_parts(options.get("memory")) if isinstance(m, Path)
    ]
    for path, read in readers:
        if fits_any_target(partial(read, path, encoding=encoding), source):
            raise InputError(
                f"{path} does not name its target language, and there are several; name it, in a "
                f"table with a header row such as {','.join([source, *targets])}"
            )


def memory_parts(given: object) -> list[Path | Memory]:
    """What the option `memory` names, without memories that are empty."""
    if given is None:
        return []
    parts: list[Path | Memory] = []
    for each in given if isinstance(given, list | tuple) else [given]:
        if isinstance(each, Memory):
            parts += [each] if each else []
        elif isinstance(each, str | os.PathLike) and os.fspath(each):
            parts.append(Path(each))
        else:
            raise InputError(f"memory cannot be {each!r:.40}; give a path, or a list of paths")
    return parts


def search_options(
    config: ModelConfig, usual: SearchOptions, options: Mapping[str, Any]
) -> SearchOptions:
    """Applies a caller's changes to `usual`. The shortcuts are on unless it asks for `exact`."""
    given = _given(options, SearchChanges.__optional_keys__)
    exact = given.pop("exact", False)
    gap = None if exact else usual.gap or config.tuned.gap
    return replace(usual, gap=gap, shortlist=not exact, **given)


def _given(options: Mapping[str, Any], known: Set[str]) -> dict[str, Any]:
    if unknown := options.keys() - known:
        raise InputError(
            f"there is no option {min(unknown)!r}; choose from {', '.join(sorted(known))}"
        )
    return {name: value for name, value in options.items() if value is not None}


def _direction(route: Route) -> Direction:
    if not route.source or not route.target:
        raise InputError("the model does not name its languages; give --from and --to")
    return Direction(route.source, route.target)


def _state(files: Sequence[Path]) -> tuple[object, ...]:
    """Gives a value that changes when the files do. A missing file is left to its reader."""
    states = []
    for file in files:
        with suppress(OSError):
            status = file.stat()
            states.append((file, status.st_ino, status.st_size, status.st_mtime_ns))
    return tuple(states)
