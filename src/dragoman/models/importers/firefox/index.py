"""Downloads a model that Mozilla's index lists.

Downloads stay in memory until they are checked, and no name from the index becomes a path here.
"""

import hashlib
import http.client
import logging
import os
import re
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import quote, urlsplit

import msgspec

from dragoman.errors import ModelError, NotOnHubError, first_line
from dragoman.models.importers.firefox.convert import convert
from dragoman.models.importers.firefox.files import (
    LARGEST_MODEL,
    LARGEST_SHORTLIST,
    LARGEST_VOCABULARY,
    File,
    Files,
    read_at_most,
    reading,
)
from dragoman.models.importers.firefox.folder import CODE, Metadata
from dragoman.models.importers.retrying import (
    TransientError,
    download_failed,
    raise_if_busy,
    with_retries,
)

_INDEX = (
    "https://storage.googleapis.com/moz-fx-translations-data--303e-prod-translations-data"
    "/db/models.json"
)
_LICENCE = "mpl-2.0"
_LARGEST_INDEX = 1 << 26
_TIMEOUT = 20
_PREFERRED = ("tiny", "base", "base-memory")  # The last is as good as base, and smaller.
log = logging.getLogger("dragoman")


class _Listed(msgspec.Struct, rename="camel"):
    path: str
    uncompressed_size: int | None = None
    uncompressed_hash: str | None = None


class _Listing(msgspec.Struct, rename="camel"):
    model: _Listed
    lexical_shortlist: _Listed | None = None
    vocab: _Listed | None = None
    src_vocab: _Listed | None = None
    trg_vocab: _Listed | None = None


class _Entry(Metadata, kw_only=True, rename="camel"):
    architecture: str
    release_status: str | None = None
    files: _Listing

    def rank(self) -> tuple[bool, int]:
        kind = _PREFERRED.index(self.architecture) if self.architecture in _PREFERRED else -1
        return (self.release_status or "").startswith("Release"), kind


class _Index(msgspec.Struct, rename="camel"):
    base_url: str
    models: dict[str, msgspec.Raw]
    """Each direction is decoded only when asked for, so an odd entry stops no other model."""


def import_from_index(name: str, wanted: str, out: Path) -> None:
    """`wanted` is a direction, optionally with a kind: en-de, or en-de@tiny."""
    address = os.environ.get("DRAGOMAN_FIREFOX_INDEX") or _INDEX
    stored = _download(address, _LARGEST_INDEX)
    with reading(address):
        index = msgspec.json.decode(stored.data, type=_Index)
        entry = _choose(index, name, wanted)
        # The key under which a model is listed has its scripts, which its entry may leave out.
        named = re.fullmatch(f"({CODE})-({CODE})", wanted.lower().partition("@")[0])
        listing, pair = entry.files, (Metadata(*named.groups()) if named else entry).pair()
        source, target = listing.src_vocab or listing.vocab, listing.trg_vocab or listing.vocab
        if not source or not target or not listing.model.uncompressed_hash:
            raise ValueError(f"its entry for {wanted} lacks a vocabulary or a checksum")
        if urlsplit(index.base_url).scheme not in ("https", urlsplit(address).scheme):
            raise ValueError("its baseUrl is not an https address")
        for listed in filter(None, [listing.model, source, target, listing.lexical_shortlist]):
            if {"", ".", ".."} & {*listed.path.replace("\\", "/").split("/")}:
                raise ValueError(f"the path {listed.path[:200]!r} leaves its baseUrl")

    log.info("importing %s (%s), which happens once", name, entry.architecture)
    base, lexical = index.base_url.rstrip("/"), listing.lexical_shortlist
    vocabulary = _fetch(base, source, LARGEST_VOCABULARY)
    other = vocabulary if target == source else _fetch(base, target, LARGEST_VOCABULARY)
    files = Files(
        model=_fetch(base, listing.model, LARGEST_MODEL),
        source_vocabulary=vocabulary,
        target_vocabulary=other,
        shortlist=_fetch(base, lexical, LARGEST_SHORTLIST) if lexical else None,
        pair=pair,
    )
    convert(files, out, name, listing.model.uncompressed_hash, _LICENCE)


def _choose(index: _Index, name: str, wanted: str) -> _Entry:
    direction, _, kind = wanted.lower().replace("_", "-").partition("@")
    listed = {key.lower().replace("_", "-"): raw for key, raw in index.models.items()}
    entries = msgspec.json.decode(listed.get(direction, b"[]"), type=list[_Entry])
    if not entries:
        raise NotOnHubError(
            f"Mozilla's index has no {name}; name a direction to or from English that it lists, "
            "such as firefox:en-de"
        )
    if not (fitting := [entry for entry in entries if kind in ("", entry.architecture)]):
        kinds = ", ".join(repr(entry.architecture) for entry in entries)
        raise NotOnHubError(f"Mozilla's index has no {name}; after the @, choose from {kinds}")
    return max(fitting, key=_Entry.rank)


def _fetch(base: str, listed: _Listed, limit: int) -> File:
    address, size = f"{base}/{quote(listed.path)}", listed.uncompressed_size
    if size is not None and not 0 < size <= limit:
        raise ModelError(f"{address} is listed with {size:,} bytes, which no model has; report it")
    file = _download(address, size or limit)
    with reading(address):
        if size not in (None, len(file.data)):
            raise ValueError(f"it has {len(file.data):,} bytes, and the index says {size:,}")
        stated = listed.uncompressed_hash
        if stated and hashlib.sha256(file.data).hexdigest() != stated.lower():
            raise ValueError("its checksum is not the one in the index")
    return file


def _download(address: str, limit: int) -> File:
    """`limit` is the most bytes that it may unpack to."""
    stored = with_retries(address, lambda: _read(address, limit))
    return File.unpacked(address, stored, limit)


def _read(address: str, limit: int) -> bytes:
    try:
        if urlsplit(address).scheme not in ("http", "https"):
            raise ValueError("it is not an http or https address")
        with urllib.request.urlopen(address, timeout=_TIMEOUT) as response:
            with reading(address):
                # gzip makes what it cannot compress a little longer.
                stored = read_at_most(response, limit + limit // 100 + 4096)
            if response.length:
                raise ConnectionError("the connection closed before the end")
    except urllib.error.HTTPError as error:
        raise_if_busy(error.code, error.headers.get("Retry-After"))
        raise download_failed(address, first_line(error)) from error
    except (OSError, http.client.HTTPException) as error:
        raise TransientError(first_line(error)) from error
    except ValueError as error:
        raise download_failed(address, first_line(error)) from error
    return stored
