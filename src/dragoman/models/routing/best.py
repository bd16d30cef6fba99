"""Chooses the decoder-only model for `--quality best` and `--escalate best`."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from dragoman.checkpoint.decoder_folder import DecoderFolder
from dragoman.checkpoint.folder import ModelFolder
from dragoman.errors import ModelError, NotOnHubError
from dragoman.models import store
from dragoman.models.importers.resolve import locate
from dragoman.models.routing.known_models import LargeEntry, large_entries
from dragoman.models.routing.router import Route, Router

# The hub's ids for licences that limit neither the use nor the country. A list of what is allowed
# is needed, since a maker's own terms appear as "other" or under a new name.
_PERMISSIVE = ("apache-2.0", "mit", "bsd-2-clause", "bsd-3-clause", "cc-by-4.0", "cc0-1.0")
log = logging.getLogger("dragoman")


def best_route(source: str, target: str) -> Route | None:
    """Gives None if none of the models lists the pair."""
    fitting = [entry for entry in large_entries() if entry.has(source, target)]
    return Route(source, target, (), _choose(fitting)[1]) if fitting else None


def best_model() -> DecoderFolder:
    """The one that is chosen where no pair is given."""
    return _choose(large_entries())[1]


def best_router(others: Sequence[ModelFolder] = ()) -> Router:
    """One model is chosen for all pairs. `others` serve those that it lacks."""
    entry, folder = _choose(large_entries())
    return Router(others, folder, chosen_for=entry.has)


def _choose(entries: Sequence[LargeEntry]) -> tuple[LargeEntry, DecoderFolder]:
    first, names = entries[0].name, [entry.name for entry in entries]
    installed = (entry for entry in entries if store.is_installed(entry.name))
    barred = []
    for entry in installed:
        folder = DecoderFolder.open(store.location(entry.name))
        if not _is_permissive(folder.config.licence):
            barred.append(entry.name)
            continue
        if entry.name != first and first not in barred:
            log.warning(
                "using %s; `dragoman models pull %s` gets a better model", entry.name, first
            )
        return entry, folder
    # An installed model stays the default, so only a refusal may lead to a worse one.
    for number, entry in enumerate(entries, 1):
        check = partial(_check_licence, entry.name, names[number:])
        with suppress(NotOnHubError):
            folder = DecoderFolder.open(locate(entry.name, check))
            check(folder.config.licence)  # It may have been installed by name, with no check.
            if entry.name != first:
                log.warning("the hub did not give %s, so %s is used instead", first, entry.name)
            return entry, folder
    raise ModelError(
        f"there is no best model: the hub does not offer {' or '.join(names)}; check HF_ENDPOINT "
        "and HF_TOKEN, or name a model's folder or GGUF file in place of `best`, as -m and "
        "--escalate take it, or use the fast models"
    )


def _check_licence(name: str, worse: Sequence[str], licence: str | None) -> None:
    """The model's own card has the last word on its licence."""
    if _is_permissive(licence):
        return
    found = f"gives its licence as {licence!r:.60}" if licence else "names no licence"
    other = f", or get the next best with `dragoman models pull {worse[0]}`" if worse else ""
    raise ModelError(
        f"the card of {name} {found}, so it is not chosen unasked; read its terms and name it "
        f"with -m if they suit you{other}"
    )


def _is_permissive(licence: str | None) -> bool:
    return (licence or "").lower() in _PERMISSIVE
