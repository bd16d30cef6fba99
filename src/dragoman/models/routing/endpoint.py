"""A model behind an OpenAI-compatible endpoint, which is named as http://HOST/v1#MODEL."""

import ipaddress
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from dragoman.errors import ModelError

_EXAMPLE = "http://localhost:11434/v1#MODEL"
_ROUTE = "/chat/completions"
_HOST = re.compile(r"(?:[\w.-]+|\[[\da-f:.]+\])(?::\d{1,5})?", re.ASCII | re.IGNORECASE)


class Endpoint(NamedTuple):
    base: str
    """The address, without the route."""
    model: str

    def __str__(self) -> str:
        return f"{self.base}#{self.model}"

    @property
    def name(self) -> str:
        """The model's name in messages and records."""
        return self.model

    @property
    def url(self) -> str:
        return self.base + _ROUTE

    @property
    def host(self) -> str:
        """The host as the address has it, with its port if that is given."""
        return urlsplit(self.base).netloc

    @property
    def is_encrypted(self) -> bool:
        return self.base.startswith("https:")

    @property
    def is_loopback(self) -> bool:
        name = urlsplit(self.base).hostname or ""
        try:
            return ipaddress.ip_address(name).is_loopback
        except ValueError:
            return name == "localhost"


def is_endpoint(name: object) -> bool:
    return isinstance(name, str) and name.lower().startswith(("http://", "https://"))


def parse_endpoint(name: str) -> Endpoint:
    """No message repeats an address that is refused, since it may hold a key."""
    address, _, model = name.partition("#")
    scheme, _, rest = address.partition("://")
    host, slash, path = rest.partition("/")
    if "@" in rest or "?" in rest:
        raise ModelError(
            "an endpoint's address may hold no user, password or query; put the key into "
            "DRAGOMAN_ENDPOINT_KEYS, as HOST=KEY"
        )
    base = f"{scheme.lower()}://{host.lower()}{slash}{path}".rstrip("/").removesuffix(_ROUTE)
    try:
        is_valid = _HOST.fullmatch(host) and urlsplit(base).port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not (path + model).isprintable():
        raise ModelError(f"an endpoint's address is malformed; write it as {_EXAMPLE}")
    if not model.strip():
        raise ModelError(f"{base} names no model; add its name after a #, as in {_EXAMPLE}")
    return Endpoint(base, model.strip())
