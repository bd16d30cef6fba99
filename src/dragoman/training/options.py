"""The options that all kinds of training take from Python. It does not import torch."""

from collections.abc import Sequence
from typing import TypedDict

from dragoman.checkpoint.folder import Module
from dragoman.runtime.plan import File
from dragoman.training.recipe import Config


class TrainingOptions(TypedDict, total=False):
    """Each is the flag of the same name. `source` and `target` are --from and --to."""

    source: str | Sequence[str] | None
    target: str | Sequence[str] | None
    train: File | Sequence[File] | None
    dev: File | Sequence[File] | None
    train_pair: tuple[File, File] | None
    dev_pair: tuple[File, File] | None
    weights: str | Sequence[float] | None
    encoding: str
    minutes: float | None
    epochs: float | None
    steps: int | None
    patience: int | None
    seed: int
    config: Config | None
    module: Module | None
    device: str | None
    precision: str | None
    threads: int | None
