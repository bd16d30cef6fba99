"""Finds the models for a command or a call to `load`: those that it names, or the catalogue's."""

import logging
import os
from collections.abc import Sequence
from contextlib import suppress

from dragoman.checkpoint.config import is_non_commercial
from dragoman.checkpoint.folder import Leg, ModelFolder, Module, not_for_decoders
from dragoman.errors import InputError, ModelError, NotOnHubError
from dragoman.models import store
from dragoman.models.importers.resolve import needs_weights, open_any, opened, resolve
from dragoman.models.routing.endpoint import is_endpoint, parse_endpoint
from dragoman.models.routing.known_models import candidates, entries, firefox_name, weak_models
from dragoman.models.routing.preference import FIREFOX, USUAL, Preference
from dragoman.models.routing.router import (
    PIVOT,
    NoRouteError,
    Route,
    Router,
    listed,
    named_pairs,
    with_defaults,
)
from dragoman.text.languages import normalise, same

Name = str | os.PathLike[str]
"""A hub id, a folder or an endpoint."""
log = logging.getLogger("dragoman")


def find_route(
    models: Sequence[Name], source: str | None, target: str | None, preference: Preference = USUAL
) -> Route:
    """`source` and `target` are language codes as the user wrote them, not yet normalised."""
    preference.check(models)
    source, target = (None if code is None else normalise(code) for code in (source, target))
    if models:
        router = router_of(models)
    else:
        source, target = with_defaults(source, target)
        if route := preferred_best(source, target, preference):
            return route
        router = Router(from_catalogue(source, target, preference.catalogue))
    if router.chat and source and source == target:
        raise InputError(f"--from and --to are both {source}; name two different languages")
    try:
        return router.route(source, target)
    except NoRouteError as error:
        raise NoRouteError(f"{error}; {_advice(router, source, target)}") from None


def preferred_best(source: str, target: str, preference: Preference) -> Route | None:
    """The best model's route, if that is wanted and there is one. Otherwise the fast ones serve."""
    if not preference.wants_best or source == target:
        return None
    from dragoman.models.routing.best import best_route

    if not (route := best_route(source, target)):
        log.warning("none of the best models lists %s to %s, so a fast one is used", source, target)
    return route


def router_of(models: Sequence[Name]) -> Router:
    found = [parse_endpoint(str(name)) if is_endpoint(name) else open_any(name) for name in models]
    chats = {each for each in found if not isinstance(each, ModelFolder)}
    if len(chats) > 1:
        raise InputError(
            "only one endpoint or decoder-only model can be named with -m; give the other with "
            "--escalate or --speculate"
        )
    return Router(
        [each for each in found if isinstance(each, ModelFolder)], next(iter(chats), None)
    )


def find_routes(
    model: Name | Sequence[Name] | None,
    source: str | None,
    target: str | Sequence[str] | None,
    preference: Preference,
) -> dict[str | None, Route]:
    """Takes the arguments of `load`. Each route's key is its target, as the caller wrote it."""
    models = [model] if isinstance(model, str | os.PathLike) else list(model or ())
    routes = {code: find_route(models, source, code, preference) for code in target_codes(target)}
    return {code or route.target: route for code, route in routes.items()}


def target_codes(target: str | Sequence[str] | None) -> list[str | None]:
    """Each target language once, as first written. A string may list several, with commas."""
    if target is None:
        return [None]
    written = [code.strip() for code in (target.split(",") if isinstance(target, str) else target)]
    codes: dict[str, str | None] = {}
    for code in written or [""]:
        codes.setdefault(normalise(code), code)
    return list(codes.values())


def with_module(route: Route, module: Module | None) -> Route:
    """Gives the caller's own network to those of the route's models that were trained with one."""
    legs = (
        leg._replace(folder=leg.folder.with_module(module)) if leg.folder.config.module else leg
        for leg in route.legs
    )
    return route._replace(legs=tuple(legs))


def only_leg(route: Route) -> Leg:
    """The route's one leg, for work that cannot go through two models."""
    if route.endpoint:
        raise needs_weights()
    if route.decoder:
        raise not_for_decoders(route.name)
    if len(route.legs) != 1:
        raise InputError("this needs a model that translates directly; choose other languages")
    return route.legs[0]


def installed() -> list[tuple[str, ModelFolder]]:
    """The installed models that have an encoder and name their languages.

    Damaged ones are left to `models list`.
    """
    found = []
    for name in store.installed():
        with suppress(ModelError):
            found.append((name, opened(store.location(name))))
    return [(name, folder) for name, folder in found if named_pairs(folder.config)]


def from_catalogue(source: str, target: str, catalogue: str | None = None) -> list[ModelFolder]:
    """The fast model for a pair, or else two through English. Installed ones need no request."""
    if source == target:
        raise InputError(f"--from and --to are both {source}; name two different languages")
    halves = _halves(source, target)
    if catalogue == FIREFOX:  # All of its models go to or from English.
        return [resolve(firefox_name(*pair)) for pair in halves or [(source, target)]]
    if halves and not _installed(source, target) and all(_installed(*half) for half in halves):
        direct = candidates(source, target)[0]
        log.warning("going through English; `dragoman models pull %s` may be direct", direct)
        return [_best(*half) for half in halves]
    refused = []
    for pairs in filter(None, [[(source, target)], halves]):
        found = {}
        try:
            # A half that is likely to fail goes first, so that the other is not fetched in vain.
            for missing in sorted(pairs, key=lambda pair: not _only_if_named(*pair)):
                found[missing] = _best(*missing)
        except NotOnHubError:
            refused += candidates(*missing)[:1]
        else:
            return [found[pair] for pair in pairs]
    causes = [f"the hub does not offer {' or '.join(refused)}"] if refused else []
    causes += _only_if_named(*missing)
    raise ModelError(
        f"no model for {source} to {target}: {'; '.join(causes)}; {_inventory()}; check the "
        "language codes, or name models with -m, such as one that `dragoman models pull NAME` "
        "adds, or try --catalogue firefox"
    )


def _only_if_named(source: str, target: str) -> list[str]:
    """For messages: the models that have the pair, and why they are not chosen."""
    restricted = [
        f"-m {entry.name} translates {source}-{target}, but not for commercial use"
        for entry in entries(source, target)
        if is_non_commercial(entry.licence)
    ]
    weak = [
        f"-m {name} translates {source}-{target}, but with a published BLEU of only {bleu}"
        for name, bleu in weak_models(source, target).items()
    ]
    return restricted + weak


def _halves(source: str, target: str) -> list[tuple[str, str]]:
    needless = same(source, PIVOT) or same(target, PIVOT) or same(source, target)
    return [] if needless else [(source, PIVOT), (PIVOT, target)]


def _installed(source: str, target: str) -> str | None:
    return next(filter(store.is_installed, candidates(source, target)), None)


def _best(source: str, target: str) -> ModelFolder:
    names = candidates(source, target)
    if name := _installed(source, target):
        if name != names[0]:
            log.warning("using %s; `dragoman models pull %s` gets a better model", name, names[0])
        return _for_any_use(name)
    # An installed model stays the default, so only a refusal may lead to a worse one.
    for name in names:
        with suppress(NotOnHubError):
            folder = _for_any_use(name)
            if name != names[0]:
                log.warning("the hub did not give %s, so %s is used instead", names[0], name)
            return folder
    raise NotOnHubError(f"the hub offers no model for {source} to {target}")


def _for_any_use(name: str) -> ModelFolder:
    """The model's own card has the last word on its licence."""
    folder = resolve(name)
    if is_non_commercial(licence := folder.config.licence):
        raise ModelError(
            f"{name} is licensed under {licence}, which forbids commercial use, so it is not "
            "chosen unasked; name it with -m if that suits you"
        )
    return folder


def missing_pair(router: Router, source: str, target: str) -> tuple[str, str]:
    """The one more direction that would give the router a route."""
    lacking = [half for half in _halves(source, target) if not router.leg(*half)]
    return lacking[0] if len(lacking) == 1 else (source, target)


def _advice(router: Router, source: str | None, target: str | None) -> str:
    source, target = missing_pair(router, source or PIVOT, target or PIVOT)
    if same(source, target):
        return "name two different languages with --from and --to"
    if weak_models(source, target):
        return "; ".join([_inventory(), *_only_if_named(source, target)])
    return (
        f"{_inventory()}; `dragoman models pull --from {source} --to {target}` would add "
        f"{candidates(source, target)[0]}; name each model to use with -m"
    )


def _inventory() -> str:
    described = [
        f"{name} ({listed('-'.join(pair) for pair in named_pairs(folder.config))})"
        for name, folder in installed()
    ]
    return f"installed: {listed(described)}" if described else "no model is installed"
