"""Has the threads of a process take turns on CUDA.

PyTorch allows one capture of a graph at a time, and no other CUDA work on any thread meanwhile.
Our threads all use the default stream, where their kernels would wait for each other anyway.
"""

import threading
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

_lock = threading.Lock()
_retired: deque[object] = deque()


@contextmanager
def device_lock(device_type: str) -> Iterator[None]:
    """Hold this for all work on a device. It must not be nested, and it locks only for CUDA."""
    if device_type != "cuda":
        yield
        return
    with _lock:
        _retired.clear()
        yield


def free_under_lock(owner: object, graphs: object) -> None:
    """The garbage collector runs at any time, and destroying a graph disturbs another's capture.
    So `graphs` outlive their owner, until the lock is next taken."""
    weakref.finalize(owner, _retired.append, graphs)
