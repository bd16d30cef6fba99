"""Fast Transformer translation on ordinary CPUs."""

from importlib import import_module
from typing import TYPE_CHECKING

from dragoman.errors import DragomanError, InputError, ModelError, NetworkError

if TYPE_CHECKING:
    from dragoman.api.checking import Checked, check
    from dragoman.api.exchange import extract, merge
    from dragoman.api.sync import Synced, sync
    from dragoman.api.translator import Report, Sentence, Translation, Translator, load

__all__ = [
    "Checked",
    "DragomanError",
    "InputError",
    "ModelError",
    "NetworkError",
    "Report",
    "Sentence",
    "Synced",
    "Translation",
    "Translator",
    "check",
    "extract",
    "load",
    "merge",
    "sync",
]


_MODULES = {
    **dict.fromkeys(["Checked", "check"], "checking"),
    **dict.fromkeys(["extract", "merge"], "exchange"),
    **dict.fromkeys(["Synced", "sync"], "sync"),
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that the command line catches Ctrl-C from its first moment.
    if name in __all__:
        return getattr(import_module(f"dragoman.api.{_MODULES.get(name, 'translator')}"), name)
    raise AttributeError(f"module 'dragoman' has no attribute {name!r}")
