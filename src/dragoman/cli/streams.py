"""Stdin and stdout."""

import json
import os
from collections.abc import Iterator

from dragoman.text.lines import CHUNK

# JSON allows these raw, but many readers of lines would break at them.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def print_json(record: object) -> None:
    print(json.dumps(record, ensure_ascii=False).translate(_LINE_BREAKS), flush=True)


def stdin_chunks() -> Iterator[bytes]:
    # Not sys.stdin: a thread that waits on it holds a lock that Python needs in order to exit.
    return iter(lambda: os.read(0, CHUNK), b"")
