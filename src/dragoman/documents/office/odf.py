"""OpenDocument texts, decks and sheets: ODT, ODP and ODS."""

from dragoman.documents.core.document import Document, Malformed, Reading
from dragoman.documents.office.editor import Editor
from dragoman.documents.office.odf_body import translate_folder
from dragoman.documents.syntax.archive import Archive

_MANIFEST = "META-INF/manifest.xml"


def read(data: bytes, reading: Reading) -> Document:
    archive = Archive(data, "odt", "odp", "ods")
    # It is not parsed, since LibreOffice opens files whose manifest is malformed.
    if b"encryption-data" in archive.read(_MANIFEST):
        raise Malformed(None, "it is encrypted; save it with no password")
    if "content.xml" not in archive:
        raise archive.other_kind()
    editor = Editor(archive, reading)
    if not editor.part("content.xml").root.first("body"):
        raise archive.other_kind()
    translate_folder(editor, "")
    if "meta.xml" in archive:
        part = editor.part("meta.xml")
        for metadata in part.root.elements("meta"):
            editor.label_language(part, metadata)
    return editor.document()
