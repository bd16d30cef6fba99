"""Finds the models that the server loads."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from dragoman.checkpoint.config import is_non_commercial
from dragoman.checkpoint.folder import ModelFolder
from dragoman.models.routing.best import best_router
from dragoman.models.routing.choosing import Name, from_catalogue, installed, router_of
from dragoman.models.routing.known_models import rank, weak_models
from dragoman.models.routing.preference import BEST, FIREFOX, USUAL, Preference
from dragoman.models.routing.router import PIVOT, Router, listed, named_pairs

log = logging.getLogger("dragoman")


def served_models(models: Sequence[Name], preference: Preference = USUAL) -> Router:
    """The server loads the named models, or else the installed fast ones, limited to a catalogue
    if that is given. If there are none, it loads the catalogue's model from English to German.

    A decoder-only model takes gigabytes, so it is loaded only if it is named or the best is wanted.
    """
    preference.check(models)
    if models:
        return router_of(models)
    folders, catalogue = [], preference.catalogue
    for name, folder in sorted(installed(), key=lambda each: rank(each[0])):
        if catalogue and name.startswith(f"{FIREFOX}:") != (catalogue == FIREFOX):
            continue
        if is_non_commercial(folder.config.licence):
            log.warning("%s is not for commercial use, so it is served only if -m names it", name)
        elif served := _without_weak_pairs(name, folder):
            folders.append(served)
    if preference.wants_best:
        return best_router(folders)
    return Router(folders or from_catalogue(PIVOT, "de", catalogue))


def escalated_to(model: str, served: Router) -> Router:
    """The server's strong model, which is `best` or is named as -m takes it."""
    if model != BEST:
        return router_of([model])
    strong = best_router()
    assert strong.chat
    lacking = [
        f"{source}-{target}"
        for source in served.sources
        for target in sorted(set(served.targets(source)) - set(strong.targets(source)))
    ]
    if lacking:
        log.warning("%s lacks %s, so nothing there is escalated", strong.chat.name, listed(lacking))
    return strong


def _without_weak_pairs(name: str, folder: ModelFolder) -> ModelFolder | None:
    """Drops a group model's weak pairs and keeps the rest. Returns None if no pair is left."""
    config = folder.config
    pairs = named_pairs(config)
    if not (weak := [pair for pair in pairs if name in weak_models(*pair)]):
        return folder
    shown = listed(map("-".join, weak))
    log.warning("%s has a BLEU under 10 for %s, which it serves only if -m names it", name, shown)
    if not (good := [pair for pair in pairs if pair not in weak]):
        return None
    sources, targets = zip(*good, strict=True)
    routes = tuple(
        pair for pair in config.routes if pair.target in targets and pair.source in (None, *sources)
    )
    members = tuple(source for source in config.sources if source in sources)
    return replace(folder, config=replace(config, routes=routes, sources=members))
