"""How the time to read and write a file grows with it. No model is needed.

The files are those of `common/growth_cases`. The exit code is 1 if ten times the input takes over
twenty times the time.
"""

import argparse
import gc
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from benchmarks.common.growth_cases import all_cases
from dragoman.documents import formats
from dragoman.documents.core.document import Reading
from dragoman.errors import InputError

MOST = 20
_LEAST_SECONDS = 0.01  # A shorter run is mostly noise, so the count rises until it takes this long.
_MOST_COUNT = 30_000


def seconds(format: str, data: bytes | str) -> float:
    """With every segment changed. A refusal counts too, since it has to be quick."""
    data = data.encode() if isinstance(data, str) else data
    gc.collect()
    started = time.process_time()
    with suppress(InputError):
        document = formats.named(format).read(data, Reading("en", "de", overwrite=True))
        for segment in document.segments:
            text = segment.source.text
            segment.translation = segment.source._replace(text=text.replace("o", "a"))
        document.write()
    return time.process_time() - started


def growth(format: str, make: Callable[[int], bytes | str]) -> tuple[int, float, float]:
    seconds(format, make(count := 3))  # Imports the reader.
    while (small := seconds(format, make(count))) < _LEAST_SECONDS and count < _MOST_COUNT:
        count *= 3
    large = seconds(format, make(10 * count))
    if large > MOST * small:  # Noise only ever adds time, so the least of two runs is the truer.
        large = min(large, seconds(format, make(10 * count)))
    return count, small, large


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", help="Default: all")
    asked, ratios = parser.parse_args().formats, []
    for format, name, make in all_cases():
        if not asked or format in asked:
            count, small, large = growth(format, make)
            ratios.append(ratio := large / max(small, 0.001))
            verdict = " TOO SLOW" * (ratio > MOST)
            print(f"{format} {name!r} x{count}: {large:.2f} s, {ratio:.1f}{verdict}", flush=True)
    print(f"{len(ratios)} cases; the worst takes {max(ratios):.1f} times as long")
    sys.exit(max(ratios) > MOST)


if __name__ == "__main__":
    main()
