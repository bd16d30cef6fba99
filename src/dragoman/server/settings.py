"""How a server is set up, and its fixed limits. docs/server.md describes each."""

from dataclasses import dataclass
from pathlib import Path

MAX_BODY = 1 << 20
MAX_TEXTS = 1000
MAX_ALTERNATIVES = 10
MAX_RUNNING_UPLOADS = 16
MAX_RECORDING_SECONDS = 3 * 3600
MAX_INSTRUCTIONS, MAX_INSTRUCTION = 10, 300  # DeepL's limits: how many, and the characters of each.
MAX_TEAM_INSTRUCTIONS = 4000  # With a client's, they stay within what the planner takes.


@dataclass(frozen=True, kw_only=True)
class ServerSettings:
    keys: dict[str, int]
    """Each key's requests a minute, or 0 for no limit. If there are no keys, anyone may ask."""
    rate_limit: int
    origins: list[str]
    """The origins whose pages may ask any route."""
    open_to_pages: bool
    """Whether any page may ask LibreTranslate's routes."""
    allowed_hosts: frozenset[str]
    """The host names under which a proxy serves this server."""
    prefix: str
    max_queue: int
    max_upload: int
    """In bytes."""
    keep_seconds: float
    timeout: float
    """Seconds for which a client may stall."""
    glossaries: Path
