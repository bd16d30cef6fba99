"""The keys in DRAGOMAN_ENDPOINT_KEYS. Each belongs to one host, and no message shows one."""

import os
from urllib.parse import urlsplit

from dragoman.errors import ModelError
from dragoman.models.routing.endpoint import Endpoint

VARIABLE = "DRAGOMAN_ENDPOINT_KEYS"


def key_for(endpoint: Endpoint) -> str:
    """The key is empty if the user has none for this host."""
    key = _entry(endpoint) or ""
    if key and not (endpoint.is_encrypted or endpoint.is_loopback):
        raise ModelError(
            f"the key for {endpoint.host} would cross the network unencrypted; use https://, or "
            f"take the key out of {VARIABLE}"
        )
    return key


def check_named_by_user(endpoint: Endpoint, file: object) -> None:
    """A project's file may be a stranger's, so it cannot send text off this machine by itself."""
    if not endpoint.is_loopback and _entry(endpoint) is None:
        raise ModelError(
            f"{file} would send your text to {endpoint.host}; to allow that, add "
            f"{endpoint.host}=KEY to {VARIABLE}, with no KEY if it needs none"
        )


def _entry(endpoint: Endpoint) -> str | None:
    keys = {}
    for number, entry in enumerate(os.environ.get(VARIABLE, "").split(), 1):
        host, sign, key = entry.partition("=")
        if not (host and sign and key.isascii() and key.isprintable()) or "/" in host:
            raise ModelError(
                f"entry {number} of {VARIABLE} is not HOST=KEY; write entries such as "
                "api.example.com=KEY, with spaces between them"
            )
        keys[host.lower()] = key
    port = urlsplit(endpoint.base).port or (443 if endpoint.is_encrypted else 80)
    name = endpoint.host.removesuffix(f":{port}")
    return keys.get(f"{name}:{port}", keys.get(name))
