"""Tensors as text for the page. `static/tensors.js` reads them."""

import base64

import numpy as np

from dragoman.arrays import Floats
from dragoman.errors import ModelError

_LARGEST = 2**51  # JavaScript's numbers hold twice as much exactly.


def packed(values: Floats, digits: int) -> dict[str, object]:
    """Rounds every value to `digits` decimals whatever its size, so that sums are exact.

    Each value is a zigzag varint, as in Protocol Buffers. Most need two bytes, and a zero one.
    """
    scaled = np.rint(values.astype(np.float64).ravel() * 10**digits)
    if not (np.abs(scaled) < _LARGEST).all():
        raise ModelError("the model's values overflow, so it is damaged; import or train it again")
    whole = scaled.astype(np.int64)
    zigzag = (whole << 1) ^ (whole >> 63)
    shifts = np.arange(0, max(1, int(zigzag.max(initial=0)).bit_length()), 7)
    rests = zigzag[:, None] >> shifts
    groups = (rests & 127) | (rests > 127) << 7
    data = groups[(rests > 0) | (shifts == 0)].astype(np.uint8).tobytes()
    return {"shape": values.shape, "digits": digits, "values": base64.b64encode(data).decode()}
