"""The log-mel spectrogram that Whisper was trained on (Radford et al. 2022, section 2.2)."""

from functools import cache

import numpy as np

from dragoman.arrays import Floats
from dragoman.speech.recording import RATE

FRAMES, HOP = 3000, 160
_SPAN = 400
_DECADES = 8  # Of power, below the loudest.


def spectrogram(samples: Floats, bands: int) -> Floats:
    """[FRAMES, bands], of up to 30 seconds. Silence fills the rest."""
    padded = np.pad(np.pad(samples, (0, FRAMES * HOP - len(samples))), _SPAN // 2, "reflect")
    spans = np.lib.stride_tricks.sliding_window_view(padded, _SPAN)[::HOP][:FRAMES]
    taper = np.hanning(_SPAN + 1)[:-1].astype(np.float32)
    power = np.square(np.abs(np.fft.rfft(spans * taper))).T.copy()
    # A band reads only a few frequencies. A whole product would also wake the threads of BLAS.
    mel = [(power[row > 0] * row[row > 0, None]).sum(0) for row in _filters(bands)]
    logs = np.log10(np.maximum(np.stack(mel, 1), 1e-10))
    scaled: Floats = (np.maximum(logs, logs.max() - _DECADES) + 4) / 4
    return scaled


@cache
def _filters(bands: int) -> Floats:
    """[bands, frequencies]: triangles of equal area on Slaney's scale, linear up to 1 kHz."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))
    hertz = np.fft.rfftfreq(_SPAN, 1 / RATE)
    triangles = (edges[band : band + 3] for band in range(bands))
    return np.array([np.interp(hertz, at, [0, 2 / (at[2] - at[0]), 0]) for at in triangles], "f4")
