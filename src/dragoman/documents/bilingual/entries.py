"""The entries of a file that has each source beside its translation: PO and XLIFF.

Such a translation is more than one stretch of the file: it has a state and comments too. So `raw`
is those put together, and the format spreads a kept one over the unit again.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from dragoman.documents.core.document import Entry, Reading
from dragoman.documents.core.splice import Splice


class Entries:
    def __init__(self, splice: Splice) -> None:
        self._splice = splice
        self._keys: Counter[str] = Counter()

    @contextmanager
    def add(self, key: str, source: str, raw: str) -> Iterator[Entry]:
        """The segments that are made meanwhile are its own. A repeated key gets a count."""
        self._keys[key] += 1
        count, first = self._keys[key], len(self._splice.segments)
        entry = Entry(key if count == 1 else f"{key}#{count}", raw, source=source)
        self._splice.entries.append(entry)
        yield entry
        entry.segments = self._splice.segments[first:]


def check_languages(reading: Reading, source: str | None, target: str | None, line: int) -> None:
    """A translation that is read for its entries alone has its own language as the source."""
    if reading.source != reading.target:
        reading.check_source(source, line)
    reading.check_target(target, line)
