"""NumPy, imported at its first use, and the types of its arrays.

A plain translation on the engine needs no array, and importing NumPy would be a fifth of the time
that one sentence takes from the shell. The modules on that path take `np` from here.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["Array", "Floats", "Ids", "Mask", "np"]


class _NumPy:
    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(import_module("numpy"), name))
        return found


if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Array = NDArray[Any]
    Ids = NDArray[np.int32]
    Floats = NDArray[np.float32]
    Mask = NDArray[np.bool_]
else:
    np = _NumPy()
    Array = Ids = Floats = Mask = Any
