"""Chooses the backend that computes a model, and opens it."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec

from dragoman.backends.ensemble import EnsembleBackend, shares_of
from dragoman.boundary import Backend
from dragoman.checkpoint.folder import ModelFolder
from dragoman.errors import InputError
from dragoman.options import check_count

_PRECISIONS = {"native": ("int8",), "torch": ("float32", "bfloat16")}


@dataclass(frozen=True)
class Compute:
    """Where and how a model is computed. None leaves the choice to us."""

    backend: str | None = None
    precision: str | None = None
    device: str | None = None
    threads: int | None = None

    def __post_init__(self) -> None:
        if self.kind not in _PRECISIONS:
            raise InputError(f"there is no backend {self.kind!r}; choose native or torch")
        if self.precision not in (None, *_PRECISIONS[self.kind]):
            raise InputError(
                f"the {self.kind} backend does not compute in {self.precision}; choose int8 "
                "with the native backend, or float32 or bfloat16 with torch"
            )
        if self.kind == "native" and self.device not in (None, "cpu"):
            raise InputError(f"the native backend runs on the CPU; use torch for {self.device}")
        if self.kind == "torch":
            require_torch("the torch backend")
        if self.threads is not None:
            check_count("threads", self.threads, 1, 1024)

    @property
    def kind(self) -> str:
        native = self.precision in (None, "int8") and self.device in (None, "cpu")
        return self.backend or ("native" if native else "torch")

    def uses_engine(self, folder: ModelFolder) -> bool:
        return self.kind == "native" and all(model.config.is_standard for model in folder.models)

    def open(
        self, folder: ModelFolder, suppressed: Sequence[int], shared_weights: bytes | None = None
    ) -> Backend:
        """`suppressed` are the ids that are never generated. `shared_weights` names weights that
        another process has loaded for this model, so that they are mapped and not copied."""
        for model in folder.models:
            if not model.module:
                model.require_ours("loaded by its folder alone")
            if not model.config.is_standard:
                architecture = model.config.module or model.config.architecture
                if self.backend == "native" or self.precision == "int8":
                    raise InputError(
                        f"the engine runs no {architecture} model; use --backend torch"
                    )
                require_torch(f"the {architecture} architecture")
        native = self.uses_engine(folder)
        if not folder.config.members:
            return self._open_one(native, folder, suppressed, shared_weights)
        shares = zip(folder.models, shares_of(shared_weights, len(folder.models)), strict=True)
        return EnsembleBackend(
            [self._open_one(native, model, suppressed, shared) for model, shared in shares],
            [model.config.tokenizer.start_id for model in folder.models],
        )

    def _open_one(
        self, native: bool, folder: ModelFolder, suppressed: Sequence[int], shared: bytes | None
    ) -> Backend:
        if native:
            from dragoman.backends.native import NativeBackend

            return NativeBackend(folder, suppressed, self.threads, shared)
        from dragoman.backends.torch import TorchBackend

        folder.check_weights()
        return TorchBackend(folder, suppressed, self.precision, self.device, self.threads)


def require_torch(purpose: str) -> None:
    if find_spec("torch") is None:
        raise InputError(f"{purpose} needs PyTorch; install Dragoman with its `train` extra")
