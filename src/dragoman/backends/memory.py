"""How much memory this process can still get."""

import os
import re
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dragoman.backends.cores import control_groups
from dragoman.errors import ModelError


def check_fits(name: str, needed: int) -> None:
    """`needed` is in bytes. A model that the system had to page would seem to hang."""
    if needed > (free := available_memory()):
        raise ModelError(
            f"{name} needs {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB are available; "
            "free some, or choose a smaller model"
        )


def available_memory(root: Path = Path("/")) -> int:
    return min(_limits(root))


def _limits(root: Path) -> Iterator[int]:
    yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    with suppress(OSError):
        if found := re.search(r"MemAvailable: *(\d+)", (root / "proc/meminfo").read_text()):
            yield int(found[1]) << 10
    if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        yield address_space
    for folder in control_groups(root, "memory"):
        for file in ("memory.max", "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):  # No file and "max" both mean no limit.
                yield int((folder / file).read_text())
