"""Fast Transformer translation on ordinary CPUs."""

from importlib import import_module
from typing import TYPE_CHECKING

from dragoman.errors import DragomanError, EndpointError, InputError, ModelError, NetworkError

if TYPE_CHECKING:
    from dragoman.api.checking import Checked, check
    from dragoman.api.evaluation import Evaluation, evaluate
    from dragoman.api.exchange import extract, merge
    from dragoman.api.projects import Approved, Status, approve, status
    from dragoman.api.speech import Transcript, transcribe
    from dragoman.api.sync import Synced, sync
    from dragoman.api.training import Trained, compare, distill, finetune, load_module, train
    from dragoman.api.translator import Report, Sentence, Translation, Translator, load

__all__ = [
    "Approved",
    "Checked",
    "DragomanError",
    "EndpointError",
    "Evaluation",
    "InputError",
    "ModelError",
    "NetworkError",
    "Report",
    "Sentence",
    "Status",
    "Synced",
    "Trained",
    "Transcript",
    "Translation",
    "Translator",
    "approve",
    "check",
    "compare",
    "distill",
    "evaluate",
    "extract",
    "finetune",
    "load",
    "load_module",
    "merge",
    "status",
    "sync",
    "train",
    "transcribe",
]


_MODULES = {
    **dict.fromkeys(["Checked", "check"], "checking"),
    **dict.fromkeys(["extract", "merge"], "exchange"),
    **dict.fromkeys(["Approved", "Status", "approve", "status"], "projects"),
    **dict.fromkeys(["Transcript", "transcribe"], "speech"),
    **dict.fromkeys(["Synced", "sync"], "sync"),
    **dict.fromkeys(["Evaluation", "evaluate"], "evaluation"),
    **dict.fromkeys("Trained compare distill finetune load_module train".split(), "training"),
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that the command line catches Ctrl-C from its first moment.
    if name in __all__:
        return getattr(import_module(f"dragoman.api.{_MODULES.get(name, 'translator')}"), name)
    raise AttributeError(f"module 'dragoman' has no attribute {name!r}")
