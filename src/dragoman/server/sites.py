"""Keeps other sites out of a server that has no keys.

A browser lets any page send requests to loopback. A site can also point its own name at loopback,
and its page may then read the answers too. So both the Host and the Origin of a request count.
"""

import ipaddress
import re
from collections.abc import Iterable

from starlette.datastructures import Headers

from dragoman.errors import InputError
from dragoman.server.refusal import Refusal
from dragoman.server.settings import ServerSettings

_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+?)\.?)(?::\d{0,5})?")


def host_name(authority: str) -> str:
    """Gives the host in lower case and without its port, or "" if `authority` is malformed."""
    found = _AUTHORITY.fullmatch(authority.lower())
    return (found[1] or found[2]) if found else ""


def read_hosts(given: Iterable[str]) -> frozenset[str]:
    """The names of --allowed-host, as a browser sends them."""
    names = set()
    for each in given:
        try:
            name = host_name(each.encode("idna").decode()) or host_name(f"[{each}]")
        except UnicodeError:
            name = ""
        if not name:
            raise InputError(
                f"--allowed-host {each!r} is no host name; give one such as mt.example.org, with "
                "no scheme, path or *"
            )
        names.add(name)
    return frozenset(names)


def is_loopback(name: str) -> bool:
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return name == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def check_host(headers: Headers, names: frozenset[str]) -> None:
    """`names` are the server's own besides loopback's. Only browsers always name a host."""
    for name in map(host_name, headers.getlist("host")):
        if not (is_loopback(name) or name in names):
            raise Refusal(
                421,
                "this server does not answer under that host name; if the name is yours, start "
                f"the server with --allowed-host {name or 'NAME'}",
            )


def is_foreign(headers: Headers, settings: ServerSettings) -> bool:
    """Whether the request is from a page that is not ours, and that no key or --cors admits."""
    if settings.keys or "*" in settings.origins or headers.get("origin") in settings.origins:
        return False
    return is_cross_origin(headers, settings.allowed_hosts)


def is_cross_origin(headers: Headers, proxies: frozenset[str] = frozenset()) -> bool:
    """Another port is another origin. `proxies` are the host names under which we are served."""
    origin, site = headers.get("origin"), headers.get("sec-fetch-site")
    if origin == "null":
        return True
    # This is the browser's own verdict, which holds even if a proxy has rewritten the Host.
    if site:
        return site not in ("same-origin", "none")
    if origin is None:
        return False
    # Over plain HTTP a browser gives no verdict, except to loopback.
    authority = origin.partition("://")[2].lower()
    is_own = authority == headers.get("host", "").lower()
    return not (is_own or host_name(authority) in proxies)


def foreign_refusal() -> Refusal:
    return Refusal(
        403,
        "another site's page may not ask this; start the server with --cors for that site, or "
        "with --allowed-host if this is the server's own page behind a proxy",
    )
