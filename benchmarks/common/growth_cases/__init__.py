"""Files of any size, in the shapes that are hardest for each format's reader.

Each module has a function `cases`, which yields a format, a name, and a function that makes a file
from a count.
"""

import pkgutil
from collections.abc import Callable, Iterator
from importlib import import_module


def all_cases() -> Iterator[tuple[str, str, Callable[[int], bytes | str]]]:
    for module in pkgutil.iter_modules(__path__):
        yield from import_module(f"{__name__}.{module.name}").cases()
