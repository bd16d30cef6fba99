"""Where a run trains: the device, the precision, and its fellow processes under torchrun."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import distributed

from dragoman.backends.cores import usable_cores
from dragoman.backends.torch import has_bfloat16, usable_device
from dragoman.errors import InputError
from dragoman.options import check_count

# The other processes wait while the first prepares the corpus, or validates.
_PATIENCE = timedelta(hours=12)


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    dtype: torch.dtype
    threads: int
    rank: int = 0
    processes: int = 1

    @property
    def leads(self) -> bool:
        """The first process alone writes files and messages."""
        return self.rank == 0

    def total(self, *values: float) -> list[float]:
        """Each value summed over the processes, which all wait here for one another."""
        if self.processes == 1:
            return list(values)
        tensor = torch.tensor(values, dtype=torch.float64, device=self.device)
        distributed.all_reduce(tensor)
        return tensor.tolist()

    def __str__(self) -> str:
        precision = str(self.dtype).removeprefix("torch.")
        times = f"{self.processes} x " if self.processes > 1 else ""
        return f"{times}{self.device.type} in {precision}"


@contextmanager
def claim(device: str | None, precision: str | None, threads: int | None) -> Iterator[Hardware]:
    processes = int(os.environ.get("WORLD_SIZE", "1"))
    name = device or ("cuda" if torch.cuda.is_available() else "cpu")
    if name == "cuda":
        name = f"cuda:{os.environ.get('LOCAL_RANK', '0')}"
    chosen = usable_device(name)
    if chosen.type == "cuda":
        torch.cuda.set_device(chosen)
    if precision not in (None, "float32", "bfloat16"):
        raise InputError(f"cannot train in {precision}; choose float32 or bfloat16")
    use_bfloat16 = precision == "bfloat16" if precision else has_bfloat16(chosen)
    if threads is None:
        threads = max(1, usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))
    check_count("threads", threads, 1, 1024)
    # A confident softmax is full of subnormal numbers, which some processors are slow on.
    torch.set_flush_denormal(True)
    # Under autocast, PyTorch hands LSTMs to oneDNN even where that cannot run them in bfloat16.
    torch.backends.mkldnn.enabled = not use_bfloat16 or has_bfloat16(chosen)  # type: ignore[assignment]
    earlier_threads = torch.get_num_threads()
    torch.set_num_threads(threads)
    _keep_freed_memory()
    _cache_few_kernels()
    if processes > 1:
        distributed.init_process_group(
            "nccl" if chosen.type == "cuda" else "gloo", timeout=_PATIENCE
        )
    try:
        rank = distributed.get_rank() if processes > 1 else 0
        dtype = torch.bfloat16 if use_bfloat16 else torch.float32
        yield Hardware(chosen, dtype, threads, rank, processes)
    finally:
        torch.set_num_threads(earlier_threads)
        torch.set_flush_denormal(False)
        torch.backends.mkldnn.enabled = True  # type: ignore[assignment]
        if processes > 1:
            distributed.destroy_process_group()


def _keep_freed_memory() -> None:
    """glibc returns each large tensor to the system, and every step pays to map it again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        for parameter in (trim_threshold, mmap_threshold):
            ctypes.CDLL(None).mallopt(parameter, 1 << 28)


def return_freed_memory() -> None:
    """Steps, writing a model and validating each need blocks of other sizes. If each kept what it
    has freed, the run's peak would be their sum."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _cache_few_kernels() -> None:
    """oneDNN keeps a kernel for each of the last 1,024 shapes. Nearly every batch has new shapes,
    so those only scatter over the heap: a run grows by gigabytes, and faults in pages all along."""
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "96")
