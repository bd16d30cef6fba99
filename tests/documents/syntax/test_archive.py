import io
import zipfile

import pytest
from support.office import members, open_document, zipped

from dragoman import InputError
from dragoman.documents.syntax import xml
from dragoman.documents.syntax.archive import Archive


def test_only_the_edited_member_changes():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("b.xml", "<a>\nold</a>")
        archive.writestr("mimetype", "application/epub+zip")
        archive.writestr("é.png", b"\0\1", zipfile.ZIP_STORED)
    container = Archive(file.getvalue(), "epub")
    with container.edit("b.xml") as (splice, root):
        splice.translate(root.inner_start, root.inner_end, [root.text()], xml.escape)
    splice.warnings.append("line 1: a doubt")
    document = container.document()
    [segment] = document.segments
    assert (segment.place, document.warnings) == ("b.xml, line 2", ["b.xml, line 1: a doubt"])
    assert document.write() == file.getvalue()
    segment.translation = segment.source._replace(text="new")
    result = document.write()
    assert result[30:58] == b"mimetypeapplication/epub+zip"
    assert members(result) == members(file.getvalue()) | {"b.xml": b"<a>new</a>"}
    listed = [(m.filename, m.compress_type) for m in zipfile.ZipFile(io.BytesIO(result)).infolist()]
    assert listed == [("mimetype", 0), ("b.xml", 8), ("é.png", 0)]


def test_links_find_their_members():
    container = Archive(zipped({"a/b c.xml": "", "d.xml": ""}), "epub")
    assert container.resolve("b%20c.xml", "a/x.xml") == "a/b c.xml"
    assert container.resolve("../../D.xml", "a/x.xml") == "d.xml"
    assert container.resolve("d.xml", "a/x.xml") is None


def test_what_is_wrong_is_named():
    encrypted = bytearray(zipped({"a": "b"}))
    encrypted[encrypted.index(b"PK\1\2") + 8] |= 1
    with pytest.raises(InputError, match="encrypted"):
        Archive(bytes(encrypted), "docx")
    with pytest.raises(InputError, match="10,000 files"):
        Archive(zipped(dict.fromkeys(map(str, range(10_001)), "")), "docx")
    error = Archive(open_document("spreadsheet", ""), "xlsx").other_kind()
    assert "OpenDocument sheet, not .xlsx; rename it to end in .ods" in str(error)
