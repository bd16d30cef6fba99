"""Errors. Each message is one line that names the cause and the fix."""

import re
from dataclasses import fields
from functools import cache
from typing import Any, Literal, get_args, get_origin


class DragomanError(Exception):
    """The base of all our errors."""


class InputError(DragomanError, ValueError):
    """Text, a file or an option that cannot be used."""


class ModelError(DragomanError):
    """A model that is missing, corrupt or unsupported."""


class NotOnHubError(ModelError):
    """The hub can be reached, but has no such model that we may download."""


class NetworkError(DragomanError):
    """A download failed: the host cannot be reached, is busy, or withholds a file."""


class EndpointError(NetworkError):
    """An endpoint answers nothing more: it is dead, or refuses the key, the model or the cost."""


def first_line(error: BaseException) -> str:
    """A library's error in a form that fits into one of our messages."""
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


def malformed_xml(error: SyntaxError) -> str:
    cause = re.sub(r", line \d+.*", "", first_line(error))
    return f"malformed XML ({cause}); mend it or export it again"


def check_choices(record: Any) -> None:
    """Checks that each Literal field of a dataclass holds one of its allowed values."""
    for name, choices in _choices(record.__class__):
        if (value := getattr(record, name)) not in choices:
            raise InputError(f"{name} is {value!r}; choose from {', '.join(choices)}")


@cache
def _choices(kind: Any) -> list[tuple[str, tuple[str, ...]]]:
    return [(f.name, get_args(f.type)) for f in fields(kind) if get_origin(f.type) is Literal]
