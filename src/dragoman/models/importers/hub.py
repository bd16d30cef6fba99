"""Downloads models from the Hugging Face hub, through its client's own cache."""

import errno
import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import huggingface_hub
from huggingface_hub import constants, errors

from dragoman.backends.memory import check_fits
from dragoman.backends.packing import PACKED
from dragoman.checkpoint.folder import ModelFolder, save_tensors
from dragoman.errors import ModelError, NetworkError, NotOnHubError, first_line
from dragoman.models.importers import bert
from dragoman.models.importers.convert import DecoderCheck, convert, family, is_decoder_only
from dragoman.models.importers.decoder_only import hugging_face
from dragoman.models.importers.retrying import (
    TransientError,
    download_failed,
    raise_if_busy,
    with_retries,
)
from dragoman.models.importers.source import FAMILIES, WEIGHT_FILES, Source

T = TypeVar("T")

_TIMEOUT = 20
_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EIO)
log = logging.getLogger("dragoman")


def import_from_hub(name: str, out: Path, check: DecoderCheck) -> None:
    """`name` is a hub id, optionally with @revision.

    NotOnHubError lets the caller choose another model, so only a refused listing raises it.
    """
    revision = name.partition("@")[2] or None
    try:
        listing = _Listing(name, revision)
    except NetworkError:
        # Another program may have left the model in the client's cache.
        if cached := _cached(name, revision):
            with suppress(ModelError):
                return convert(Source(cached, name), out, cached.name, None, check)
        raise
    if "config.json" not in listing.files:
        has_gguf = any(file.lower().endswith(".gguf") for file in listing.files)
        fix = "download one of its GGUF files, and give that path"
        raise ModelError(
            f"{name} has no config.json; {fix if has_gguf else f'choose a {FAMILIES} model'}"
        )
    source = Source(listing.download("config.json").parent, name)
    # What would be refused is refused before the weights are fetched.
    if is_decoder_only(source):
        _admit_decoder(source, listing, check)
        files = hugging_face.FILES
    else:
        files = (importer := family(source)).FILES
        if importer is bert:  # Most BERTs are of no use here.
            bert.check_files(source, listing.files)
        log.info("importing %s, which happens once", name)
    wanted = [file for file in files if file in listing.files]
    for file in wanted + _weight_files(listing.files):
        listing.download(file)
    convert(source, out, listing.revision, listing.licence)
    if listing.revision and (out / PACKED).exists():
        ModelFolder.open(out).drop_weights()


def write_weights(folder: ModelFolder, out: Path) -> None:
    """Converts a model's float weights again, from the commit that it was imported at."""
    origin = folder.config.origin
    assert origin.revision
    source = Source(downloaded(origin.name, origin.revision), origin.name)
    save_tensors(family(source).read(source).tensors, out)


def downloaded(name: str, revision: str) -> Path:
    """The folder of a model's float weights, in the client's cache.

    `revision` is a commit, whose files never change, so a complete copy needs no request.
    """
    if cached := _cached(name, revision):
        source = Source(cached, name)
        shards = next(filter(None, map(source.shards, WEIGHT_FILES)), None)
        if shards and all((cached / shard).exists() for shard in shards):
            return cached
    listing = _Listing(name, revision)
    log.warning("downloading the float weights of %s again", name)
    source = Source(listing.download("config.json").parent, name)
    files = () if is_decoder_only(source) else family(source).FILES
    for file in [file for file in files if file in listing.files] + _weight_files(listing.files):
        listing.download(file)
    return source.path


class _Listing:
    """What the hub says of one revision of a model."""

    def __init__(self, name: str, revision: str | None) -> None:
        self._name, self._repository = name, name.partition("@")[0]
        ask = partial(
            huggingface_hub.model_info, self._repository, revision=revision, timeout=_TIMEOUT
        )
        info = _request(name, ask, is_listing=True)
        self.revision = info.sha
        self.files = [sibling.rfilename for sibling in info.siblings or []]
        licence = info.card_data.get("license") if info.card_data else None
        licences = licence if isinstance(licence, list) else [licence or ""]
        self.licence = " and ".join(map(str, licences)) or None

    def download(self, file: str) -> Path:
        fetch = partial(
            huggingface_hub.hf_hub_download, self._repository, file, revision=self.revision
        )
        return Path(str(_request(self._name, fetch)))


def _cached(name: str, revision: str | None) -> Path | None:
    """The model's folder in the client's cache. It may lack all files but config.json."""
    repository = name.partition("@")[0]
    config = huggingface_hub.try_to_load_from_cache(repository, "config.json", revision=revision)
    return Path(config).parent if isinstance(config, str) else None


def _admit_decoder(source: Source, listing: _Listing, check: DecoderCheck) -> None:
    """Refuses a decoder-only model that would be of no use, or else says how large it is."""
    if not listing.licence and "README.md" in listing.files:
        listing.download("README.md")
    check(listing.licence or source.card_licence())
    parameters = hugging_face.read_spec(source).parameters
    if not any(file.endswith(".safetensors") for file in _weight_files(listing.files)):
        raise ModelError(
            f"{source.name} has no {hugging_face.WEIGHT_FILE}; choose a copy of it in safetensors, "
            "or give the path of a GGUF file"
        )
    check_fits(source.name, parameters)
    width = 4 if "float32" in map(source.config.get, ("dtype", "torch_dtype")) else 2
    log.warning(
        "importing %s, which happens once: about %.1f GB to download, and %.1f GB more on disk",
        source.name,
        width * parameters / 1e9,
        parameters / 1e9,
    )


def _weight_files(available: list[str]) -> list[str]:
    for file in WEIGHT_FILES:
        if file in available:
            return [file]
        if (index := f"{file}.index.json") in available:
            stem, suffix = file.split(".")
            shards = [f for f in available if f.startswith(f"{stem}-") and f.endswith(suffix)]
            return [index, *shards]
    return []


def _request(name: str, call: Callable[[], T], is_listing: bool = False) -> T:
    """Calls the hub's client, with retries, and turns its errors into ours."""

    def attempt() -> T:
        try:
            with _raising_when_busy():
                return call()
        except TransientError:
            raise
        except Exception as error:  # Which HTTP library raises depends on the client's version.
            raise _explained(name, error, is_listing) from error

    return with_retries(name, attempt)


@contextmanager
def _raising_when_busy() -> Iterator[None]:
    """Left to itself, the client retries only some requests, and waits however long it is told."""
    thread = threading.get_ident()

    def check(response: Any) -> None:
        if threading.get_ident() == thread:  # The whole process shares the session.
            raise_if_busy(response.status_code, response.headers.get("Retry-After"))

    hooks = huggingface_hub.get_session().event_hooks["response"]
    hooks.append(check)
    try:
        yield
    finally:
        hooks.remove(check)


def _explained(name: str, error: BaseException, is_listing: bool) -> Exception:
    if isinstance(error, errors.LocalEntryNotFoundError):
        error = error.__cause__ or error  # The client says only that its cache lacks the file.
    if isinstance(error, errors.HFValidationError):
        return ModelError(
            f"{name} is neither a folder nor a hub id; check the path, or give an id such as "
            "google-t5/t5-small"
        )
    if isinstance(error, errors.OfflineModeIsEnabled):
        return download_failed(name, "HF_HUB_OFFLINE is set", "unset it")
    if isinstance(error, errors.HfHubHTTPError):
        return _refusal(name, error.response, is_listing)
    if isinstance(error, OSError) and error.filename:
        return OSError(error.errno, error.strerror, error.filename)
    # A failed write names no file, and the client's Xet downloader gives only the error's text.
    for code in _DISK_FAULTS:
        if getattr(error, "errno", None) == code or os.strerror(code) in str(error):
            return OSError(code, os.strerror(code), constants.HF_HUB_CACHE)
    return TransientError(first_line(error))


def _refusal(name: str, response: Any, is_listing: bool) -> Exception:
    status, code = response.status_code, response.headers.get("X-Error-Code")
    message = response.headers.get("X-Error-Message", "")
    # With a valid token, a missing model gets 404. With no token, it gets 401.
    has_token = "Authorization" in response.request.headers
    is_rejected = has_token and code not in ("RepoNotFound", "GatedRepo")
    if status == 401 and (is_rejected or message.startswith("Invalid credentials")):
        return ModelError(
            f"cannot download {name}: the hub says that the access token is invalid or has "
            "expired; correct or unset HF_TOKEN, or run `hf auth login`"
        )
    if code == "GatedRepo":
        return ModelError(
            f"{name} is gated; ask for access at {constants.ENDPOINT}/{name.partition('@')[0]}, "
            "and set HF_TOKEN to a token of that account"
        )
    if is_listing and status in (401, 403, 404) and code != "EgressLimitReached":
        return NotOnHubError(
            f"{name} is not a folder, and the hub does not offer it (HTTP {status}); "
            "check the name, or set HF_TOKEN if the model is private"
        )
    return download_failed(name, ", ".join(filter(None, [f"HTTP {status}", message or code])))
