"""Many strings as one block of bytes, which is small and quick to pickle."""

from collections.abc import Iterator, Sequence

from dragoman.arrays import Array, np

Ids = Array  # Integers of any width.
_ERRORS = "surrogatepass"


def encoded(text: str) -> bytes:
    return text.encode(errors=_ERRORS)


class Texts:
    def __init__(self, texts: Sequence[str]) -> None:
        parts = [text.encode("utf-8", _ERRORS) for text in texts]
        self.data = b"".join(parts)
        self.starts = np.zeros(len(parts) + 1, np.min_scalar_type(len(self.data)))
        self.starts[1:] = np.fromiter(map(len, parts), np.int64, len(parts)).cumsum()

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, at: int) -> str:
        return self.data[self.starts[at] : self.starts[at + 1]].decode(errors=_ERRORS)

    def take(self, ids: Ids) -> list[str]:
        data = self.data
        spans = zip(self.starts[ids].tolist(), self.starts[ids + 1].tolist(), strict=True)
        return [data[start:end].decode("utf-8", _ERRORS) for start, end in spans]

    def batches(self, size: int) -> Iterator[list[str]]:
        for start in range(0, len(self), size):
            yield self.take(np.arange(start, min(start + size, len(self))))
