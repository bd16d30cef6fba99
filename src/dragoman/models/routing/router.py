"""Turns two languages, and the models at hand, into a route of one leg or two."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dragoman.checkpoint.config import LanguagePair, ModelConfig
from dragoman.checkpoint.decoder_folder import DecoderFolder
from dragoman.checkpoint.folder import Leg, ModelFolder
from dragoman.errors import InputError
from dragoman.models.routing.endpoint import Endpoint
from dragoman.text.languages import closeness, language, same, script, states_script

if TYPE_CHECKING:
    from dragoman.models.prompts.families import Prompts

ChatModel = Endpoint | DecoderFolder
"""A model that follows instructions, and so serves any pair of its languages directly."""
PIVOT = "en"
_USUAL_TARGET = "de"  # Used if no target is named, and a model has several.
_MOST_LISTED = 12
_MOST_LANGUAGES = 512
_ANY_SCRIPT, _SAME_SCRIPT = 2, 3  # The least `closeness` of a plain code, and of the right script.
# Each is widely written in two scripts, and its plain code is taken for the usual one.
_TWO_SCRIPTS = ("zh", "sr")


class Route(NamedTuple):
    source: str | None
    target: str | None
    legs: tuple[Leg, ...]
    """One for a direct model, and two through English. A chat model has none."""
    chat: ChatModel | None = None

    @property
    def endpoint(self) -> Endpoint | None:
        return self.chat if isinstance(self.chat, Endpoint) else None

    @property
    def decoder(self) -> DecoderFolder | None:
        return self.chat if isinstance(self.chat, DecoderFolder) else None

    @property
    def translates(self) -> bool:
        """It does not if the text is to stay as it is."""
        return bool(self.legs or self.chat)

    @property
    def prompts(self) -> "Prompts | None":
        """The prompts of its model, if that follows instructions."""
        return prompts_of(self.chat) if self.chat else None

    @property
    def name(self) -> str:
        """The name of its model, or those of both."""
        if self.chat:
            return self.chat.name
        return " + ".join(leg.folder.name for leg in self.legs)

    @property
    def folders(self) -> list[ModelFolder | DecoderFolder]:
        """Those of its models that are on this machine."""
        return [self.decoder] if self.decoder else [leg.folder for leg in self.legs]

    def weight_files(self) -> list[Path]:
        return [file for folder in self.folders for file in folder.weight_files()]

    @property
    def pivot(self) -> str | None:
        return PIVOT if len(self.legs) > 1 else None


class NoRouteError(InputError):
    """None of the models at hand serves the pair. The caller knows what else there is."""


class Router:
    """All codes are normalised. docs/models.md says which of several models serves a pair."""

    def __init__(
        self,
        folders: Sequence[ModelFolder],
        chat: ChatModel | None = None,
        chosen_for: Callable[[str, str], bool] | None = None,
    ) -> None:
        """A chat model serves the pairs for which no folder is direct. If the catalogue has chosen
        it, it serves all the pairs that it is `chosen_for`, and no others."""
        for folder in folders:
            folder.require_decoder()
        self.folders, self.chat, self._chosen_for = folders, chat, chosen_for
        self._breadths = [_breadth(folder.config) for folder in folders]

    def route(self, source: str | None, target: str | None) -> Route:
        """A language of None is left to the models."""
        found = [[leg] for leg in [self.leg(source, target)] if leg]
        if self.chat and (self._chosen_for or not found):
            source, target = with_defaults(source, target)
            if self._chat_has(source, target):
                return Route(source, target, (), self.chat)
        if source and target and not same(source, target):
            first, second = self.leg(source, PIVOT), self.leg(PIVOT, target)
            if first and second and not same(source, PIVOT) and not same(target, PIVOT):
                found.append([first, second])
        if not found and self.chat:
            raise NoRouteError(
                f"{self.chat.name} was not trained for {LanguagePair(source, target)}, only "
                f"for {', '.join(prompts_of(self.chat).listed)}"
            )
        if not found:
            names = " or ".join(dict.fromkeys(folder.name for folder in self.folders))
            offered = listed(pair for folder in self.folders for pair in offers(folder.config))
            raise NoRouteError(
                f"{names} does not translate {LanguagePair(source, target)}, only {offered}"
            )
        # A model that names no languages fits any, but two that name theirs are the surer way.
        legs = max(found, key=lambda legs: all(map(_is_named, legs)))
        return Route(legs[0].source, legs[-1].target, tuple(legs))

    def leg(self, source: str | None, target: str | None) -> Leg | None:
        """The best single model for a pair."""
        fitting = [
            (folder, pair, breadth)
            for folder, breadth in zip(self.folders, self._breadths, strict=True)
            for pair in _fitting_pairs(folder.config, source, target)
        ]
        if not fitting:
            return None

        def preference(candidate: tuple[ModelFolder, LanguagePair, int]) -> tuple[int, ...]:
            folder, pair, breadth = candidate
            to = closeness(pair.target, target or _USUAL_TARGET) if pair.target else 0
            from_ = closeness(pair.source, source or PIVOT) if pair.source else 0
            is_the_variant = bool(target) and pair.target == target != language(target or "")
            return (
                folder.config.task == "translate",
                bool(pair.source) + bool(pair.target),
                min(to, _SAME_SCRIPT),
                min(from_, _ANY_SCRIPT),
                is_the_variant,
                -breadth,
                to,
                from_,
            )

        folder, pair, _ = max(fitting, key=preference)
        directions = {str(pair) for _, pair, _ in fitting}
        if target is None and len(directions) > 1 and pair.target != _USUAL_TARGET:
            written = {pair.target or "" for _, pair, _ in fitting}
            # Of several variants of one language, such as pt and pt-BR, the plain one is meant.
            if len(written) > 1 and len(keys := set(map(language, written))) == 1:
                return self.leg(source, keys.pop())
            choices = listed(dict.fromkeys(pair for _, pair, _ in fitting))
            raise InputError(f"{folder.name} translates {choices}; choose one with --to")
        return Leg(folder, pair, source or pair.source, target or pair.target)

    def _chat_has(self, source: str, target: str) -> bool:
        if self._chosen_for:
            return self._chosen_for(source, target)
        return self._chat_knows(language(source)) and self._chat_knows(language(target))

    @cached_property
    def _chat_knows(self) -> Callable[[str], bool]:
        """It keeps its answers, since a server asks about every pair of a hundred languages."""
        assert self.chat
        return lru_cache(_MOST_LANGUAGES)(prompts_of(self.chat).knows)

    @cached_property
    def _without_chat(self) -> "Router":
        return Router(self.folders)

    @cached_property
    def _targets(self) -> dict[str, set[str]]:
        """For each source language, the targets that a single model reaches."""
        targets: dict[str, set[str]] = {}
        for folder in self.folders:
            for source, target in named_pairs(folder.config):
                targets.setdefault(language(source), set()).add(language(target))
        for source in (every := prompts_of(self.chat).listed if self.chat else []):
            targets.setdefault(source, set()).update(every)
        return targets

    @cached_property
    def sources(self) -> list[str]:
        """The languages that the models name as their sources, English first."""
        return sorted(self._targets, key=lambda code: (code != PIVOT, code))

    @cached_property
    def languages(self) -> list[str]:
        return sorted(set(self._targets).union(*self._targets.values()))

    def targets(self, source: str) -> list[str]:
        direct = self._targets.get(language(source), set())
        further = self._targets.get(PIVOT, set()) if PIVOT in direct else set()
        found = sorted((direct | further) - {language(source)})
        if not self.chat:
            return found
        # A chat model is never one half of a way through English.
        others = set(self._without_chat.targets(source))
        return [target for target in found if target in others or self._chat_has(source, target)]


def with_defaults(source: str | None, target: str | None) -> tuple[str, str]:
    """The pair that is meant where no model's own languages can fill in what is not given."""
    source = source or (_USUAL_TARGET if target and same(target, PIVOT) else PIVOT)
    return source, target or (_USUAL_TARGET if same(source, PIVOT) else PIVOT)


def prompts_of(chat: ChatModel) -> "Prompts":
    return prompts_named(chat.name)


def prompts_named(model: str) -> "Prompts":
    """A run with a small model is spared the import."""
    from dragoman.models.prompts.families import prompts_for

    return prompts_for(model)


def named_pairs(config: ModelConfig) -> list[tuple[str, str]]:
    """The directions that a model says it translates in."""
    if config.task != "translate":
        return []
    named = [
        (source, pair.target)
        for pair in config.routes
        for source in ([pair.source] if pair.source else config.sources)
        if pair.target
    ]
    named += [(one, other) for one in config.languages for other in config.languages]
    return [(one, other) for one, other in named if not same(one, other)]


def shown_pairs(config: ModelConfig) -> list[str]:
    """A model's directions as text, or just its languages if any goes to any other."""
    if every := _any_to_any(config):
        return every
    return [
        str(replace(pair, source=source))
        for pair in config.routes
        for source in ([pair.source] if pair.source or not config.sources else config.sources)
    ]


def offers(config: ModelConfig) -> list[str]:
    """Like `shown_pairs`, but short enough for a message."""
    if every := _any_to_any(config):
        return [f"between {len(every)} languages (see `dragoman models list --json`)"]
    return shown_pairs(config)


def listed(items: Iterable[object]) -> str:
    names = list(map(str, items))
    return ", ".join(names[:_MOST_LISTED]) + (" and more" if len(names) > _MOST_LISTED else "")


def _any_to_any(config: ModelConfig) -> list[str]:
    is_symmetric = set(config.sources) == {pair.target for pair in config.routes}
    return list(config.sources if is_symmetric else config.languages)


def _breadth(config: ModelConfig) -> int:
    """How many pairs of languages a model has. A direct model has one, and a group model many."""
    if config.languages:
        return len(config.languages) * (len(config.languages) - 1)
    sources = config.sources or [pair.source or "" for pair in config.routes]
    targets = [pair.target or "" for pair in config.routes]
    return len(set(map(language, sources))) * len(set(map(language, targets)))


def _is_named(leg: Leg) -> bool:
    return bool(leg.pair.source and leg.pair.target)


def _fitting_pairs(
    config: ModelConfig, source: str | None, target: str | None
) -> list[LanguagePair]:
    if tags := config.languages:
        asked = source or PIVOT, target or _USUAL_TARGET
        one, other = (max(tags, key=lambda code: closeness(code, side)) for side in asked)
        fits = same(one, asked[0]) and same(other, asked[1])
        pair = LanguagePair(one, other, tag=tags[one], forced=tags[other])
        return [pair] if fits and _has_scripts(config, pair, source, target) else []

    def fit(offered: str | None, asked: str | None) -> bool:
        return offered is None or asked is None or same(offered, asked)

    routes = [pair for pair in config.routes if fit(pair.target, target)]
    if source and config.sources:
        member = max(config.sources, key=lambda code: closeness(code, source))
        routes = [replace(pair, source=pair.source or member) for pair in routes]
    routes = [pair for pair in routes if fit(pair.source, source)]
    return [pair for pair in routes if _has_scripts(config, pair, source, target)]


def _has_scripts(
    config: ModelConfig, pair: LanguagePair, source: str | None, target: str | None
) -> bool:
    """Whether a direction that has the languages asked for also has their scripts."""
    if target and _implies_script(target) and _scripts_differ(pair.target, target):
        return False
    # A plain source code says nothing of the script, since the detector gives no other. A model
    # with a plain code reads any script, as OPUS-MT's do, but Mozilla has a model for each.
    reads_one = states_script(pair.source or "") or config.origin.family == "firefox"
    asks_for_script = source and source != language(source) and _implies_script(source)
    return not (reads_one and asks_for_script and _scripts_differ(pair.source, source))


def _implies_script(code: str) -> bool:
    return states_script(code) or language(code) in _TWO_SCRIPTS


def _scripts_differ(offered: str | None, asked: str | None) -> bool:
    """False if either script is unknown."""
    one, other = script(offered or ""), script(asked or "")
    return bool(one and other) and one != other
