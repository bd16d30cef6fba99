"""The folder that --out names: a usable model, with the run's own files under run/."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import msgspec
import safetensors
from filelock import FileLock, Timeout

from dragoman.arrays import Floats
from dragoman.checkpoint.folder import (
    MODEL_FILES,
    WEIGHTS,
    ModelFolder,
    Module,
    read_versioned,
    save_tensors,
)
from dragoman.errors import InputError, ModelError, first_line
from dragoman.files import remove, staged
from dragoman.text.direction import TextPair
from dragoman.text.languages import normalise
from dragoman.training.record import RUN_VERSION, Progress, Setup

SETUP = "run.json"
DEV = "dev.json"
DEV_DIRECTIONS = "dev_directions.json"
START = "start"
ORIGINAL = "original"
LABELS = "labels"
"""This folder lies beside run/, since labels are written before run/ exists."""
ORIGIN = "origin.json"
_LOCK = ".lock"


class RunFolder:
    def __init__(self, out: Path, module: Module | None = None) -> None:
        """`module` is the user's own network, if the run trains one."""
        self.out, self.module = out, module
        self.path = out / "run"
        self._checkpoint = self.path / "checkpoint.safetensors"

    @property
    def is_prepared(self) -> bool:
        return (self.path / SETUP).exists()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Claims the folder, and clears what a killed run was in the middle of writing."""
        out, is_new = self.out, not self.out.exists()
        if not is_new and not self.is_prepared and not (out.is_dir() and _holds_nothing(out)):
            raise InputError(
                f"{out} holds something other than a training run; choose another --out"
            )
        out.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(out / _LOCK).acquire(blocking=False)
        except Timeout:
            raise InputError(f"another process is training in {out}; wait, or stop it") from None
        try:
            with lock:
                for pattern in (".*.partial", "run/**/.*.partial", f"{LABELS}/.*.partial"):
                    for leftover in list(out.glob(pattern)):
                        remove(leftover)
                yield
        finally:
            if is_new and not self.is_prepared and not (out / LABELS).exists():
                with suppress(OSError):
                    (out / _LOCK).unlink(missing_ok=True)
                    out.rmdir()

    def setup(self) -> Setup:
        with reading(self.path / SETUP) as file:
            setup = read_versioned(file, Setup, RUN_VERSION)
            # The file may spell a code in a way that `normalise` no longer does, such as kaz.
            source, target = normalise(setup.plan.source), normalise(setup.plan.target)
        return replace(setup, plan=replace(setup.plan, source=source, target=target))

    def dev(self) -> list[TextPair]:
        with reading(self.path / DEV) as file:
            return msgspec.json.decode(file.read_bytes(), type=list[TextPair])

    def dev_by_direction(self) -> list[list[TextPair]]:
        """In the order of the plan's directions."""
        if not (self.path / DEV_DIRECTIONS).exists():
            return [self.dev()]
        with reading(self.path / DEV_DIRECTIONS) as file:
            indices = msgspec.json.decode(file.read_bytes(), type=list[int])
            pairs = list(zip(self.dev(), indices, strict=True))
        return [[pair for pair, its in pairs if its == i] for i in range(max(indices) + 1)]

    def model(self, name: str) -> ModelFolder:
        return ModelFolder.open(self.path / name).with_module(self.module)

    def result(self) -> ModelFolder:
        return ModelFolder.open(self.out).with_module(self.module)

    def save(self, progress: Progress, state: Mapping[str, Floats]) -> None:
        with staged(self._checkpoint) as temporary:
            save_tensors(state, temporary, {"progress": msgspec.json.encode(progress).decode()})

    def load(self) -> tuple[Progress, dict[str, Floats]]:
        if not self._checkpoint.exists():
            return Progress(), {}
        with reading(self._checkpoint) as path, safetensors.safe_open(path, "np") as file:
            names = file.keys()
            progress = msgspec.json.decode(file.metadata()["progress"], type=Progress)
            return progress, {name: file.get_tensor(name) for name in names}

    def write_model(self, name: str, weights: Mapping[str, Floats]) -> ModelFolder:
        """Makes run/NAME a model like the one that the run started from, with these weights."""
        path = self.path / name
        path.mkdir(exist_ok=True)
        with staged(path / WEIGHTS) as temporary:
            save_tensors(weights, temporary)
        copy_model(self.path / START, path, [file for file in MODEL_FILES if file != WEIGHTS])
        return self.model(name)


@contextmanager
def reading(file: Path) -> Iterator[Path]:
    """Reports any failure to read a run's file as damage to that file."""
    try:
        yield file
    except (OSError, ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
        raise ModelError(
            f"{file} is damaged ({first_line(error)}); restore it, or choose another --out"
        ) from error


def write_setup(path: Path, setup: Setup) -> None:
    """`path` is the folder run/."""
    with staged(path / SETUP) as temporary:
        data = msgspec.json.encode(replace(setup, format_version=RUN_VERSION))
        temporary.write_bytes(msgspec.json.format(data))


def copy_model(source: Path, target: Path, files: list[str] | None = None) -> None:
    """Replaces each file whole. Within a run only the weights differ, so a model stays usable."""
    target.mkdir(exist_ok=True)
    for file in files or MODEL_FILES:
        if not (source / file).exists():
            continue
        with staged(target / file) as temporary:
            try:
                os.link(source / file, temporary)  # Safe, since no file is ever rewritten in place.
            except OSError:
                shutil.copyfile(source / file, temporary)


def _holds_nothing(folder: Path) -> bool:
    """Whether the folder is empty, apart from what a run writes before it is prepared."""
    early = (".run.*.partial", f".{LABELS}.*.partial", _LOCK)
    return all(
        any(map(path.match, early)) or (path.name == LABELS and (path / ORIGIN).exists())
        for path in folder.iterdir()
    )
