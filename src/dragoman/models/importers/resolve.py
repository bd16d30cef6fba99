"""Finds a model's folder by the name that the user gave, and imports the model if need be.

The importers are loaded only then, which keeps start-up short.
"""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from dragoman.checkpoint.decoder_folder import DecoderFolder
from dragoman.checkpoint.folder import ADAPTER, ModelFolder, not_for_decoders
from dragoman.decoder_spec import Weights
from dragoman.errors import ModelError, NetworkError
from dragoman.models import store
from dragoman.models.routing.endpoint import is_endpoint

if TYPE_CHECKING:
    from dragoman.models.importers.convert import DecoderCheck

FIREFOX = "firefox:"
"""Begins the name of a model in Mozilla's index, such as firefox:en-de."""
_MAX_NAME = 150


def resolve(model: str | os.PathLike[str]) -> ModelFolder:
    """For work that needs a model with an encoder."""

    def refuse(_licence: str | None = None) -> NoReturn:
        raise not_for_decoders(os.fspath(model))

    path = locate(model, refuse)
    return refuse() if DecoderFolder.holds_model(path) else opened(path)


def open_any(
    model: str | os.PathLike[str], no_decoder: str | None = None
) -> ModelFolder | DecoderFolder:
    """With `no_decoder`, a decoder-only model is refused with that fix, before it is downloaded."""

    def check(_licence: str | None = None) -> None:
        if no_decoder:
            raise ModelError(f"{os.fspath(model)} is decoder-only; {no_decoder}")

    path = locate(model, check)
    if DecoderFolder.holds_model(path):
        check()
        return DecoderFolder.open(path)
    return opened(path)


def opened(path: Path) -> ModelFolder:
    """The folder, able to fetch its float weights if they were dropped."""
    return replace(ModelFolder.open(path), fetch=_fetch_weights)


def _fetch_weights(folder: ModelFolder, out: Path) -> None:
    from dragoman.models.importers.hub import write_weights

    try:
        write_weights(folder, out)
    except NetworkError as error:
        raise NetworkError(
            f"{folder.name} needs its float weights again, for PyTorch, an export or to mend its "
            f"int8 weights, and {error}"
        ) from None


def locate(model: str | os.PathLike[str], check: "DecoderCheck" = lambda licence: None) -> Path:
    """`model` is one of our folders, a Hugging Face or Firefox one, a GGUF file, a hub id, or a
    name such as firefox:en-de."""
    name = os.fspath(model)
    if is_endpoint(name):
        raise needs_weights()
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (leaves an unknown ~user as it is)
    if name and os.path.isdir(path):  # noqa: PTH112 (False for an overlong name)
        is_ours = ModelFolder.holds_model(path) or DecoderFolder.holds_model(path)
        return path if is_ours else _import_local(path, check)
    if name.lower().endswith(".gguf"):
        if not os.path.isfile(path):  # noqa: PTH113 (False for an overlong name)
            raise ModelError(f"there is no file {name!r}; download it, and give its path")
        return _import_local(path, check)
    if not isinstance(model, str) or name[:1] in "./~" or len(name) > _MAX_NAME:
        raise ModelError(f"there is no model folder {name!r}; check the path, or give a hub id")
    if store.is_installed(name):
        return store.location(name)
    if name.startswith(FIREFOX):
        from dragoman.models.importers.firefox.index import import_from_index

        pair = name.removeprefix(FIREFOX)
        return store.install(name, lambda out: import_from_index(name, pair, out))
    from dragoman.models.importers.hub import import_from_hub

    return store.install(name, lambda out: import_from_hub(name, out, check))


def float_weights(folder: DecoderFolder) -> Weights:
    """Opens the checkpoint that the folder was made from, with what fine-tuning has added."""
    from dragoman.checkpoint.adapter import Adapted, read_adapter
    from dragoman.models.importers.convert import open_checkpoint

    origin, path = folder.config.origin, origin_of(folder)
    checkpoint = open_checkpoint(path, origin.name) if path.exists() else None
    if not checkpoint or checkpoint.spec != folder.config.spec:
        raise ModelError(
            f"this needs the float weights, and {origin.name} no longer has them; name the model "
            "by the place where they are now"
        )
    if folder.config.tuned_for:
        return Adapted(checkpoint, read_adapter(folder.path / ADAPTER))
    return checkpoint


def origin_of(folder: DecoderFolder) -> Path:
    """The folder or file that it was imported from. The hub's is fetched again if need be."""
    from dragoman.models.importers.hub import downloaded

    origin = folder.config.origin
    return downloaded(origin.name, origin.revision) if origin.revision else Path(origin.name)


def needs_weights() -> ModelError:
    return ModelError(
        "this needs a model's weights, and an endpoint gives only text; name a hub id or a folder"
    )


def _import_local(path: Path, check: "DecoderCheck") -> Path:
    """Imports once for each state of the folder or file, and forgets its earlier states."""
    # A file in the hub's cache is a link, whose target does not have the model's name.
    path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    members = path.iterdir() if path.is_dir() else [path]
    files = sorted((f.name, f.stat()) for f in members if f.is_file())
    state = [(file, status.st_size, status.st_mtime_ns) for file, status in files]
    stem = f"local/{path.name[:20]}-{_digest(path)}@"
    name = stem + _digest(state)
    if not store.is_installed(name):
        store.install(name, lambda out: _convert(path, out, check))
        for other in store.installed():
            if other.startswith(stem) and other != name:
                store.uninstall(other)
    return store.location(name)


def _convert(path: Path, out: Path, check: "DecoderCheck") -> None:
    from dragoman.models.importers.convert import convert, convert_gguf
    from dragoman.models.importers.firefox import folder as firefox
    from dragoman.models.importers.source import Source

    if path.is_file():
        convert_gguf(path, out, check)
    elif firefox.holds_model(path):
        firefox.import_folder(path, out)
    else:
        convert(Source(path, str(path)), out, None, None, check)


def _digest(value: object) -> str:
    import hashlib

    return hashlib.sha256(repr(value).encode()).hexdigest()[:10]
