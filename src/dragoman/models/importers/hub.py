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
from dragoman.errors import ModelError, NetworkError, NotOnHubError, first_line
from dragoman.models.importers import bert
from dragoman.models.importers.convert import convert, family, is_decoder_only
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


def import_from_hub(name: str, out: Path) -> None:
    """`name` is a hub id, optionally with @revision.

    NotOnHubError lets the caller choose another model, so only a refused listing raises it.
    """
    repository, _, revision = name.partition("@")
    listing = partial(
        huggingface_hub.model_info, repository, revision=revision or None, timeout=_TIMEOUT
    )
    try:
        info = _request(name, listing, is_listing=True)
    except NetworkError:
        # Another program may have left the model in the client's cache.
        config = huggingface_hub.try_to_load_from_cache(
            repository, "config.json", revision=revision or None
        )
        if isinstance(config, str):
            with suppress(ModelError):
                cached = Path(config).parent
                return convert(Source(cached, name), out, cached.name, None)
        raise

    def download(file: str) -> Path:
        fetch = partial(huggingface_hub.hf_hub_download, repository, file, revision=info.sha)
        return Path(str(_request(name, fetch)))

    available = [sibling.rfilename for sibling in info.siblings or []]
    if "config.json" not in available:
        raise ModelError(f"{name} has no config.json; choose a {FAMILIES} model")
    source = Source(download("config.json").parent, name)
    # What would be refused is refused before the weights are fetched.
    if is_decoder_only(source):
        parameters, files = hugging_face.read_spec(source).parameters, hugging_face.FILES
        check_fits(name, parameters)
        size = (
            f"{2 * parameters / 1e9:.1f} GB to download, and {parameters / 1e9:.1f} GB more on disk"
        )
        log.warning("importing %s, which happens once: about %s", name, size)
    else:
        files = (importer := family(source)).FILES
        if importer is bert:  # Most BERTs are of no use here.
            bert.check_files(source, available)
        log.info("importing %s, which happens once", name)
    wanted = [file for file in files if file in available]
    for file in wanted + _weight_files(available):
        download(file)
    licence = info.card_data.get("license") if info.card_data else None
    return convert(source, out, info.sha, str(licence) if licence else None)


def downloaded(name: str, revision: str) -> Path:
    """The folder of a decoder-only model's float weights, in the client's cache."""
    fetch = partial(
        huggingface_hub.snapshot_download,
        name.partition("@")[0],
        revision=revision,
        allow_patterns=["config.json", "model*.safetensors", "model.safetensors.index.json"],
    )
    return Path(str(_request(name, fetch)))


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
