"""Inflates streams within limits. qpdf can stop its other filters at a size, but not LZW."""

import pikepdf

from dragoman.documents.core.document import MAX_BYTES, Malformed

MAX_INFLATED = 1 << 28
"""The most bytes that all the streams of a file may inflate to together."""
LZW = frozenset({"/LZWDecode", "/LZW"})
_ASCII85 = frozenset({"/ASCII85Decode", "/A85"})
_OTHERS = {"/FlateDecode", "/Fl", "/RunLengthDecode", "/RL", "/ASCIIHexDecode", "/AHx", "/Crypt"}
_PARAMETERS = ("/Predictor", "/Columns", "/Colors", "/BitsPerComponent", "/EarlyChange")
_MOST_FILTERS = 25  # qpdf's own limit.
_SPARE_LZW = 1 << 22  # In bytes, beyond the file's size.
_CLEAR, _END, _FIRST_FREE, _CODES = 256, 257, 258, 4096


def filters_of(header: pikepdf.Object) -> list[str]:
    """The names of a stream's filters, in the order in which they are undone."""
    return [str(name) for name in _listed(header.get("/Filter"))]


def is_lossless(names: list[str]) -> bool:
    """Whether `Inflater` undoes them all. The other filters are for pictures."""
    return len(names) <= _MOST_FILTERS and set(names) <= LZW | _ASCII85 | _OTHERS


def too_large(limit: int) -> Malformed:
    return Malformed(
        None, f"a stream of the PDF inflates to over {limit >> 20} MiB; simplify its pages"
    )


class Inflater:
    """Inflates the streams of one file, and counts their total size."""

    def __init__(self, file_size: int) -> None:
        self._scratch = pikepdf.new()
        self._inflated = 0
        # Measuring LZW is slow, and another filter could make far more of it than the file holds.
        self._lzw_left = file_size + _SPARE_LZW
        self._lzw_sizes: dict[tuple[bytes, int], int] = {}

    def inflate(self, header: pikepdf.Object, data: bytes, limit: int) -> bytes:
        """`header` is the stream's dictionary. `limit` holds for the output of each filter."""
        names = filters_of(header)
        if not is_lossless(names):
            raise pikepdf.PdfError(f"a stream has the filters {' '.join(names)}")
        given = _listed(header.get("/DecodeParms"))
        if names and given and len(given) != len(names):
            raise pikepdf.PdfError("a stream's parameters do not match its filters")
        for at, name in enumerate(names):
            data = self._undo(name, _parameters(given[at] if given else None), data, limit)
            self._count(len(data))
        if not names:
            self._count(len(data))
        return data

    def _undo(self, name: str, parameters: dict[str, int], data: bytes, limit: int) -> bytes:
        if name in LZW and self._lzw_size(data, parameters.get("/EarlyChange", 1)) > limit:
            raise too_large(limit)
        if name in _ASCII85 and 4 * data.count(b"z") > limit:  # Each z stands for four bytes.
            raise too_large(limit)
        stream = self._scratch.make_stream(data, Filter=pikepdf.Name(name))
        if parameters:
            stream.DecodeParms = pikepdf.Dictionary(parameters)
        try:
            data = stream.read_bytes(pikepdf.StreamDecodeLevel.specialized)
        except (pikepdf.PikepdfError, RuntimeError) as error:
            if "memory limit" in " ".join([str(error), *self._scratch.get_warnings()]):
                raise too_large(limit) from None
            raise
        finally:
            stream.write(b"")  # The scratch file would hold on to it.
        if len(data) > limit:
            raise too_large(limit)
        return data

    def _count(self, size: int) -> None:
        self._inflated += size
        if self._inflated > MAX_INFLATED:
            raise Malformed(None, f"the PDF inflates to over {MAX_INFLATED >> 20} MiB; split it")

    def _lzw_size(self, data: bytes, early: int) -> int:
        if (data, early) not in self._lzw_sizes:
            self._lzw_left -= len(data)
            if self._lzw_left < 0:
                raise Malformed(None, "the PDF inflates to too much LZW data; save it again")
            self._lzw_sizes[data, early] = _measure_lzw(data, early)
        return self._lzw_sizes[data, early]


def _listed(value: pikepdf.Object | None) -> list[pikepdf.Object]:
    if value is None:
        return []
    return list(value) if isinstance(value, pikepdf.Array) else [value]


def _parameters(given: pikepdf.Object | None) -> dict[str, int]:
    if given is None:
        return {}
    if not isinstance(given, pikepdf.Dictionary):
        raise pikepdf.PdfError("a filter's parameters are no dictionary")
    parameters = {key: int(given[key]) for key in _PARAMETERS if key in given}
    if parameters.get("/EarlyChange", 1) not in (0, 1):
        raise pikepdf.PdfError("a filter's EarlyChange is neither 0 nor 1")
    return parameters


def _measure_lzw(data: bytes, early: int) -> int:
    """The size that LZW data inflates to, from the lengths of its table's entries. Counting stops
    beyond MAX_BYTES. With an `early` of 1, the codes widen one entry before they have to."""
    lengths = [1] * _FIRST_FREE  # By code.
    size = previous = bits = count = 0
    width = 9
    for byte in data:
        bits, count = bits << 8 | byte, count + 8
        if count < width:
            continue
        count -= width
        code, bits = bits >> count, bits & ((1 << count) - 1)
        if code == _CLEAR:
            del lengths[_FIRST_FREE:]
            previous, width = 0, 9
            continue
        if code == _END or size > MAX_BYTES:
            break
        if previous:
            lengths.append(previous + 1)
        if code >= len(lengths) or len(lengths) > _CODES:
            raise pikepdf.PdfError("its LZW data has a bad code")
        previous = lengths[code]
        size += previous
        if len(lengths) + early == 1 << width and width < 12:
            width += 1
    return size
