"""Finds the models for a command or a call to `load`: those that it names, or the catalogue's."""

import logging
import os
from collections.abc import Sequence
from contextlib import suppress

from dragoman.checkpoint import store
from dragoman.checkpoint.config import is_non_commercial
from dragoman.checkpoint.folder import ModelFolder, Step
from dragoman.errors import InputError, ModelError, NotOnHubError
from dragoman.importers.resolve import resolve
from dragoman.routing.catalogue import FIREFOX, candidates, checked_name, entries, firefox_name
from dragoman.routing.router import PIVOT, NoRouteError, Route, Router, listed, named_pairs
from dragoman.text.languages import normalise, same

Name = str | os.PathLike[str]
"""A hub id or a folder."""
log = logging.getLogger("dragoman")


def find_route(
    models: Sequence[Name], source: str | None, target: str | None, catalogue: str | None = None
) -> Route:
    """The codes are as the user wrote them."""
    check_choice(models, catalogue)
    source, target = (None if code is None else normalise(code) for code in (source, target))
    if models:
        router = Router(list(map(resolve, models)))
    else:
        source = source or ("de" if target and same(target, PIVOT) else PIVOT)
        target = target or (PIVOT if not same(source, PIVOT) else "de")
        router = Router(from_catalogue(source, target, catalogue))
    try:
        return router.route(source, target)
    except NoRouteError as error:
        raise NoRouteError(f"{error}; {_advice(router, source, target)}") from None


def check_choice(models: Sequence[Name], catalogue: str | None) -> None:
    if catalogue is not None and checked_name(catalogue) and models:
        raise InputError("a catalogue chooses the models; give either -m or --catalogue")


def target_codes(target: str | Sequence[str] | None) -> list[str | None]:
    """Each language once, as it was first written. A text may have commas between them."""
    if target is None:
        return [None]
    written = [code.strip() for code in (target.split(",") if isinstance(target, str) else target)]
    codes: dict[str, str | None] = {}
    for code in written or [""]:
        codes.setdefault(normalise(code), code)
    return list(codes.values())


def one_step(route: Route) -> Step:
    """For what only a single model can do."""
    if len(route.steps) != 1:
        raise InputError("this needs a model that translates directly; choose other languages")
    return route.steps[0]


def installed() -> list[tuple[str, ModelFolder]]:
    """The models that name their languages. A damaged one is for `models list` to report."""
    found = []
    for name in store.installed():
        with suppress(ModelError):
            found.append((name, ModelFolder.open(store.location(name))))
    return [(name, folder) for name, folder in found if named_pairs(folder.config)]


def served_models(models: Sequence[Name], catalogue: str | None) -> list[ModelFolder]:
    """Those that are named; or the installed ones, of that catalogue if one is named; or else the
    catalogue's from English to German."""
    check_choice(models, catalogue)
    if models:
        return list(map(resolve, models))
    folders = []
    for name, folder in installed():
        if catalogue and name.startswith(f"{FIREFOX}:") != (catalogue == FIREFOX):
            continue
        if is_non_commercial(folder.config.licence):
            log.warning("%s is not for commercial use, so it is served only if -m names it", name)
        else:
            folders.append(folder)
    return folders or from_catalogue(PIVOT, "de", catalogue)


def from_catalogue(source: str, target: str, catalogue: str | None = None) -> list[ModelFolder]:
    """The best model for a pair, or else two through English. Installed ones need no request."""
    if source == target:
        raise InputError(f"--from and --to are both {source}; name two different languages")
    halves = _halves(source, target)
    if checked_name(catalogue) == FIREFOX:  # All of its models go to or from English.
        return [resolve(firefox_name(*pair)) for pair in halves or [(source, target)]]
    direct = candidates(source, target)
    if halves and not _installed(source, target) and all(_installed(*half) for half in halves):
        log.warning("going through English; `dragoman models pull %s` may be direct", direct[0])
        return [_best(*half) for half in halves]
    refused, missing = [], (source, target)
    for pairs in filter(None, [[(source, target)], halves]):
        try:
            return [_best(*pair) for pair in pairs]
        except NotOnHubError:
            missing = next(pair for pair in pairs if not _installed(*pair))
            refused.append(candidates(*missing)[0])
    unasked = "".join(
        f"; -m {entry.name} translates {'-'.join(missing)}, but not for commercial use"
        for entry in entries(*missing)
        if is_non_commercial(entry.licence)
    )
    raise ModelError(
        f"no model for {source} to {target}: the hub does not offer {' or '.join(refused)}; "
        f"{_inventory()}; check the language codes, or name models with -m, such as one that "
        f"`dragoman models pull NAME` adds, or try --catalogue firefox{unasked}"
    )


def _halves(source: str, target: str) -> list[tuple[str, str]]:
    needless = same(source, PIVOT) or same(target, PIVOT) or same(source, target)
    return [] if needless else [(source, PIVOT), (PIVOT, target)]


def _installed(source: str, target: str) -> str | None:
    return next(filter(store.is_installed, candidates(source, target)), None)


def _best(source: str, target: str) -> ModelFolder:
    best, *_ = names = candidates(source, target)
    if name := _installed(source, target):
        if name != best:
            log.warning("using %s; `dragoman models pull %s` gets a better model", name, best)
        return _for_any_use(name)
    # An installed model stays the default, so only a refusal may lead to a worse one.
    for name in names:
        with suppress(NotOnHubError):
            folder = _for_any_use(name)
            if name != best:
                log.warning("the hub did not give %s, so %s is used instead", best, name)
            return folder
    raise NotOnHubError(f"the hub does not offer {' or '.join(names)}")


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
    lacking = [half for half in _halves(source, target) if not router.step(*half)]
    return lacking[0] if len(lacking) == 1 else (source, target)


def _advice(router: Router, source: str | None, target: str | None) -> str:
    source, target = missing_pair(router, source or PIVOT, target or PIVOT)
    if same(source, target):
        return "name two different languages with --from and --to"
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
