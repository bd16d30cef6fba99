"""The PDF as a file: opening it within limits, reading its streams, and saving a changed copy."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pikepdf

from dragoman.documents.core.document import MAX_BYTES, MAX_DEPTH, Malformed, OtherFormat
from dragoman.documents.core.signatures import CUT_OFF, begins_like, damaged
from dragoman.documents.pdf.filters import LZW, Inflater, filters_of, is_lossless, too_large
from dragoman.documents.pdf.structure import check_structure

MAX_PAGES = 2000
MAX_STREAM = 1 << 24
"""The most bytes that a page's content, a form or a font's table may inflate to."""

Object = Any
"""Any value of a PDF. A file can have anything where the standard asks for a dictionary."""

MISSHAPEN = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError)
"""The exceptions that come from using a PDF object of the wrong type."""


@contextmanager
def damage_as_error() -> Iterator[None]:
    try:
        yield
    except Malformed:
        raise
    except (pikepdf.PikepdfError, RuntimeError, *MISSHAPEN) as error:
        detail = str(error).rpartition(": ")[2][:100]
        raise Malformed(
            None, f"the PDF is damaged ({detail}); export or download it again"
        ) from None


def dictionary(value: Object, *keys: str) -> Object:
    """The dictionary at a path of keys, or an empty one."""
    kinds = (pikepdf.Dictionary, pikepdf.Stream)
    for key in keys:
        value = value.get(key) if isinstance(value, kinds) else None
    return value if isinstance(value, kinds) else pikepdf.Dictionary()


def array(value: Object) -> list[Object]:
    return list(value) if isinstance(value, pikepdf.Array) else []


def copied(value: Object) -> Object:
    """A dictionary that can be changed, though other pages share the original."""
    return pikepdf.Dictionary({k: v for k, v in dictionary(value).items() if v is not None})


def _encrypted(how: str) -> Malformed:
    return OtherFormat(
        None, f"the PDF is encrypted, {how}; translate a copy without the protection"
    )


class PdfFile:
    def __init__(self, data: bytes) -> None:
        # These limits are the process's. They also hold for the streams that qpdf reads itself.
        pikepdf.settings.set_qpdf_limits(
            parser_max_nesting=MAX_DEPTH,
            flate_max_memory=MAX_BYTES,
            png_max_memory=MAX_BYTES,
            tiff_max_memory=MAX_BYTES,
            run_length_max_memory=MAX_BYTES,
        )
        if b"%PDF-" not in data[:1024]:
            if begins_like(b"%PDF-", data):
                raise damaged(CUT_OFF)
            raise Malformed(None, "it is no PDF, since it lacks the header %PDF; check its suffix")
        self._inflater = Inflater(len(data))
        check_structure(data, self._inflater)
        try:
            self.pdf: Object = pikepdf.open(io.BytesIO(data))
        except pikepdf.PasswordError:
            raise _encrypted("and needs a password") from None
        except pikepdf.PdfError as error:
            if "encryption" in str(error):
                raise _encrypted("with a certificate or DRM") from None
            raise
        if self.pdf.is_encrypted:
            raise _encrypted("which restricts changes to it")
        if not (count := len(self.pdf.pages)):
            raise Malformed(None, "the PDF is damaged, and has no pages; export it again")
        if count > MAX_PAGES:
            raise Malformed(None, f"the PDF has over {MAX_PAGES:,} pages; split it")
        self.repaired = any("damaged" in line for line in self.pdf.get_warnings())
        self._undo: list[tuple[Object, str, Object]] = []

    def inflate(self, *streams: Object) -> bytes:
        parts, size = [], 0
        for stream in streams:
            is_stream = isinstance(stream, pikepdf.Stream)
            parts.append(self._inflate(stream, MAX_STREAM) if is_stream else b"")
            size += len(parts[-1])
            if size > MAX_STREAM:
                raise too_large(MAX_STREAM)
        return b"\n".join(parts)

    def check_for_saving(self) -> None:
        """qpdf saves each LZW stream as Flate, so it inflates even those that we never read."""
        for each in self.pdf.objects:
            if isinstance(each, pikepdf.Stream):
                names = filters_of(each)
                if LZW.intersection(names) and is_lossless(names):
                    self._inflate(each, MAX_BYTES)

    def _inflate(self, stream: Object, limit: int) -> bytes:
        return self._inflater.inflate(stream, stream.read_raw_bytes(), limit)

    def parse(self, content: bytes) -> tuple[list[Object], bool]:
        """A content stream's instructions, and whether it is sound."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            scratch = self.pdf.make_stream(content)
            instructions = pikepdf.parse_content_stream(scratch)
            scratch.write(b"")  # The file would hold on to it.
        return list(instructions), not caught and not self.pdf.get_warnings()

    def change(self, holder: Object, key: str, value: Object) -> None:
        """Sets an entry, or removes it for None. `saving` takes that back."""
        self._undo.append((holder, key, holder.get(key)))
        _put(holder, key, value)

    @contextmanager
    def saving(self) -> Iterator[io.BytesIO]:
        """Gives a buffer that has the changed file afterward. The next save starts afresh."""
        try:
            yield (output := io.BytesIO())
            self.pdf.save(
                output,
                deterministic_id=True,
                fix_metadata_version=False,
                stream_decode_level=pikepdf.StreamDecodeLevel.none,
                min_version="1.5",
            )
        finally:
            while self._undo:
                _put(*self._undo.pop())


def _put(holder: Object, key: str, value: Object) -> None:
    if value is not None:
        holder[key] = value
    elif key in holder:
        del holder[key]
