"""Finds a model's folder by the name that the user gave, and imports the model if need be.

The importers are loaded only then, which keeps start-up short.
"""

import hashlib
import os
from pathlib import Path

from dragoman.checkpoint.folder import ModelFolder
from dragoman.errors import ModelError
from dragoman.models import store
from dragoman.models.routing.endpoint import is_endpoint

FIREFOX = "firefox:"
"""Begins the name of a model in Mozilla's index, such as firefox:en-de."""
_MAX_NAME = 150


def resolve(model: str | os.PathLike[str]) -> ModelFolder:
    """`model` is one of our folders, a Hugging Face or Firefox one, a hub id, or firefox:en-de."""
    name = os.fspath(model)
    if is_endpoint(name):
        raise needs_weights()
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (leaves an unknown ~user as it is)
    if name and os.path.isdir(path):  # noqa: PTH112 (False for an overlong name)
        return ModelFolder.open(path if ModelFolder.holds_model(path) else _import_folder(path))
    if not isinstance(model, str) or name[:1] in "./~" or len(name) > _MAX_NAME:
        raise ModelError(f"there is no model folder {name!r}; check the path, or give a hub id")
    if store.is_installed(name):
        return ModelFolder.open(store.location(name))
    if name.startswith(FIREFOX):
        from dragoman.models.importers.firefox.index import import_from_index

        pair = name.removeprefix(FIREFOX)
        return ModelFolder.open(store.install(name, lambda out: import_from_index(name, pair, out)))
    from dragoman.models.importers.hub import import_from_hub

    return ModelFolder.open(store.install(name, lambda out: import_from_hub(name, out)))


def needs_weights() -> ModelError:
    return ModelError(
        "this needs a model's weights, and an endpoint gives only text; name a hub id or a folder"
    )


def _import_folder(path: Path) -> Path:
    """Imports once for each state of the folder, and forgets its earlier states."""
    path = path.resolve()
    files = sorted((f.name, f.stat()) for f in path.iterdir() if f.is_file())
    state = [(file, status.st_size, status.st_mtime_ns) for file, status in files]
    stem = f"local/{path.name[:20]}-{_digest(path)}@"
    name = stem + _digest(state)
    if not store.is_installed(name):
        store.install(name, lambda out: _convert_folder(path, out))
        for other in store.installed():
            if other.startswith(stem) and other != name:
                store.uninstall(other)
    return store.location(name)


def _convert_folder(path: Path, out: Path) -> None:
    from dragoman.models.importers.convert import convert
    from dragoman.models.importers.firefox import folder as firefox
    from dragoman.models.importers.source import Source

    if firefox.holds_model(path):
        firefox.import_folder(path, out)
    else:
        convert(Source(path, str(path)), out, None, None)


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:10]
