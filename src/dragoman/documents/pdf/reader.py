"""Reads a PDF. The other modules are imported late, since they need the `pdf` extra."""

from importlib.util import find_spec

from dragoman.documents.core.document import Document, Malformed, OtherFormat, Reading
from dragoman.documents.core.signatures import CUT_OFF, damaged

_LIBRARIES = ("pikepdf", "pdfminer", "uharfbuzz", "bidi")


def read(data: bytes, reading: Reading) -> Document:
    if not all(map(find_spec, _LIBRARIES)):
        raise OtherFormat(None, "PDF needs more packages; install Dragoman with its `pdf` extra")
    if not _is_cut_off(data):
        return _read(data, reading)
    # Without their fonts or their text, the pages that are left may look like scans.
    try:
        document = _read(data, reading)
    except Malformed:
        raise damaged(CUT_OFF) from None
    if not document.segments:
        raise damaged(CUT_OFF)
    return document


def _is_cut_off(data: bytes) -> bool:
    """Whether an object follows the last end mark. Servers append other things to sound files."""
    end = data.rfind(b"%%EOF")
    return b"%PDF-" in data[:1024] and (end < 0 or b" obj" in data[end:])


def _read(data: bytes, reading: Reading) -> Document:
    from dragoman.documents.pdf.content import Reader
    from dragoman.documents.pdf.file import PdfFile, damage_as_error
    from dragoman.documents.pdf.layout import lay_out
    from dragoman.documents.pdf.markdown import markdown
    from dragoman.documents.pdf.metadata import Metadata, warn_of_annotations
    from dragoman.documents.pdf.rewriting import rewrite

    with damage_as_error():
        file = PdfFile(data)
        reader, metadata = Reader(file), Metadata(file)
        pages = list(reader.pages())
        for page in pages:
            warn_of_annotations(page)
        if not reading.text_only:
            file.check_for_saving()
    # With no target, the text is read only to tell its language.
    layout = lay_out(pages, with_ocr=reading.text_only or reading.target is None)
    segments = [paragraph.segment for paragraph in layout.paragraphs if paragraph.segment]
    if segments and not reading.text_only:
        segments += metadata.segments
    warnings = [f"page {page.number}: {problem}" for page in pages for problem in page.problems]
    if _is_cut_off(data):
        warnings[:] = [each for each in warnings if "OCR" not in each]
    if file.repaired or _is_cut_off(data):
        warnings.insert(0, "the PDF is damaged and had to be repaired, so parts may be missing")

    def write() -> bytes:
        if reading.text_only:
            return markdown(layout.paragraphs).encode()
        if not any(segment.changed for segment in segments):
            return data
        with damage_as_error(), file.saving() as output:
            rewrite(file, layout, reader.resources, reading.target or "und")
            warnings.extend(w for w in metadata.write(reading.target) if w not in warnings)
        return output.getvalue()

    return Document(segments, write, warnings=warnings)
