"""Who may ask, and how often."""

import hashlib
import math
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import MovingWindowRateLimiter

from dragoman.errors import InputError
from dragoman.server.refusal import Refusal
from dragoman.text.lines import read_lines


def read_keys(entries: list[str], file: Path | None, rate_limit: int) -> dict[str, int]:
    """Each entry or line holds a key, optionally followed by a space and its own rate limit."""
    lines = list(read_lines(file)) if file else []
    keys = {}
    for number, entry in enumerate([*lines, *entries], 1):
        match entry.split():
            case [first, *_] if first.startswith("#") and number <= len(lines):
                pass
            case [key]:
                keys[key] = rate_limit
            case [key, limit] if limit.isdecimal():
                keys[key] = int(limit)
            case [_, *_]:
                place = f"{file}, line {number}" if number <= len(lines) else "--api-key"
                raise InputError(f"{place}: write a key, and after it at most a number")
    if (file or entries) and not keys:
        raise InputError(f"{file or '--api-key'} has no key, so anyone could ask; add one")
    return keys


def header_key(authorization: str) -> str:
    """Gives the key after the scheme, such as DeepL-Auth-Key. Starlette read it as Latin-1."""
    return authorization.encode("latin-1").decode(errors="replace").strip().rpartition(" ")[2]


class Access:
    def __init__(self, keys: dict[str, int], rate_limit: int) -> None:
        # Digests are compared, so that the time of a lookup tells nothing of a key.
        self._limits = {_digest(key): limit for key, limit in keys.items()}
        self._rate_limit = rate_limit
        self._limiter = MovingWindowRateLimiter(MemoryStorage())
        self.characters: Counter[str] = Counter()
        """The characters translated since the server started, by owner."""

    def admit(self, keys: Iterable[str], address: str, counts: bool = True) -> str:
        """Gives a name for the owner of the first valid key.

        On a server with no keys all clients share one owner, and limits go by address.
        """
        digests = (_digest(key.strip()) for key in keys)
        owner = next((digest for digest in digests if digest in self._limits), "")
        if self._limits and not owner:
            raise Refusal(403, "the API key is missing or wrong; ask the server's operator for one")
        if counts and (limit := self._limits.get(owner, self._rate_limit)):
            item, who = RateLimitItemPerMinute(limit), owner or address
            if not self._limiter.hit(item, who):
                wait = math.ceil(self._limiter.get_window_stats(item, who).reset_time - time.time())
                raise Refusal(429, f"over {limit} requests a minute; slow down", max(1, wait))
        return owner


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()
