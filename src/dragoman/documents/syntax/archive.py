"""The zip file around a Word, PowerPoint, Excel, OpenDocument or EPUB document."""

import copy
import io
import posixpath
import re
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from urllib.parse import unquote

from dragoman.documents.core.document import MAX_BYTES, Document, Malformed, Segment
from dragoman.documents.core.signatures import CUT_OFF, ZIP, begins_like, damaged
from dragoman.documents.core.splice import Splice
from dragoman.documents.syntax import xml
from dragoman.documents.syntax.tree import Element
from dragoman.errors import first_line

MAX_UNZIPPED = 1 << 28
MAX_MEMBERS = 10_000
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # Flags of a member.
_DAMAGED = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, RuntimeError, ValueError)
_END, _END_FIELDS = b"PK\x05\x06", 18  # The last record, and the bytes after its signature.
_KINDS = {
    "docx": ("a Word document", rb"(?:wordprocessingml|ms-word)[\w.]{1,50}\.main\+xml"),
    "pptx": ("a PowerPoint deck", rb"(?:presentationml|ms-powerpoint)[\w.]{1,50}\.main\+xml"),
    "xlsx": ("an Excel workbook", rb"(?:spreadsheetml|ms-excel)[\w.]{1,50}\.main\+xml"),
    "odt": ("an OpenDocument text", rb"\Aapplication/vnd\.oasis\.opendocument\.text"),
    "odp": ("an OpenDocument deck", rb"\Aapplication/vnd\.oasis\.opendocument\.presentation"),
    "ods": ("an OpenDocument sheet", rb"\Aapplication/vnd\.oasis\.opendocument\.spreadsheet"),
    "epub": ("an EPUB book", rb"\Aapplication/epub\+zip"),
}


class Archive:
    """A zip file. Members are read by name, and those opened as documents are written anew.

    Segments come in the order in which their members were opened.
    """

    def __init__(self, data: bytes, *suffixes: str) -> None:
        """The suffixes, such as "docx", say which kinds of file are expected."""
        self._data, self._suffixes = data, suffixes
        self._members, self._comment = self._unzipped()
        self.unzipped_size = sum(len(content) for _, content in self._members.values())
        self._spellings = {_folded(name): name for name in self._members}
        self._trees: dict[str, tuple[Splice, Element]] = {}
        self._documents: dict[str, Document] = {}
        self.warnings: list[str] = []

    def _unzipped(self) -> tuple[dict[str, tuple[zipfile.ZipInfo, bytes]], bytes]:
        try:
            with zipfile.ZipFile(io.BytesIO(self._data)) as archive:
                _check(members := archive.infolist())
                # In a file that is cut off, zipfile may find the end of one that is stored in it.
                if self._data.startswith(ZIP) and all(m.header_offset for m in members):
                    raise damaged(CUT_OFF)
                # Asking for the stated size keeps a member that lies about it from going further.
                contents = {_name(m): (m, archive.open(m).read(m.file_size + 1)) for m in members}
                return contents, archive.comment
        except Malformed:
            raise
        except _DAMAGED as error:
            if begins_like(ZIP, self._data):
                has_end = _END in self._data[-(1 << 16) : -_END_FIELDS]
                raise damaged(first_line(error) if has_end else CUT_OFF) from None
            kind = self._suffixes[0].upper() if len(self._suffixes) == 1 else "OpenDocument"
            raise Malformed(
                None,
                f"not {'an' if kind[0] in 'EOX' else 'a'} {kind} file ({first_line(error)}); "
                f"save it as {self._endings()}",
            ) from None

    def _endings(self) -> str:
        return " or ".join(f".{suffix}" for suffix in self._suffixes)

    def other_kind(self) -> Malformed:
        """The error for a zip file that lacks what its format needs. It says what the file is."""
        label = self.read("mimetype").strip() or self.read("[Content_Types].xml")
        for suffix, (kind, pattern) in _KINDS.items():
            if suffix not in self._suffixes and re.search(pattern, label):
                return Malformed(
                    None, f"it is {kind}, not {self._endings()}; rename it to end in .{suffix}"
                )
        wanted = _KINDS[self._suffixes[0]][0].partition(" ")[2]
        wanted = wanted if len(self._suffixes) == 1 else "OpenDocument text, deck or sheet"
        return Malformed(None, f"a zip file, but no {wanted}; save it as {self._endings()}")

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __contains__(self, name: str) -> bool:
        return name in self._members

    def resolve(self, reference: str, base: str = "") -> str | None:
        """The member that a link in the member `base` means, if there is one."""
        path = posixpath.join("/", posixpath.dirname(base), reference.replace("\\", "/"))
        path = posixpath.normpath(path).lstrip("/")
        exact = (name for name in (unquote(path), path) if name in self._members)
        return next(exact, None) or self._spellings.get(_folded(path))

    def read(self, name: str) -> bytes:
        """A member's bytes, which are empty if the member is missing."""
        content = self._members[name][1] if name in self._members else b""
        if len(content) > MAX_BYTES:
            raise Malformed(None, f"its {name} is larger than {MAX_BYTES >> 20} MiB; split it")
        return content

    def parse(self, name: str) -> tuple[Splice, Element]:
        """Parses an XML member, to look things up in. Each is parsed only once."""
        if name not in self._trees:
            content = self.read(name)
            with _inside(name):
                self._trees[name] = xml.parse(content)
        return self._trees[name]

    @contextmanager
    def edit(self, name: str) -> Iterator[tuple[Splice, Element]]:
        """Opens an XML member to translate. Its errors and new segments get the member's name."""
        splice, root = self.parse(name)
        self._documents.setdefault(name, splice.document("xmlcharrefreplace"))
        known = len(splice.segments)
        with _inside(name):
            yield splice, root
        _place(splice.segments[known:], name)

    def embed(self, name: str, read: Callable[[bytes], Document]) -> Document:
        """A member that another reader translates, such as a book's chapter."""
        if name not in self._documents:
            content = self.read(name)
            with _inside(name):
                self._documents[name] = read(content)
            _place(self._documents[name].segments, name)
        return self._documents[name]

    def document(self, segments: list[Segment] | None = None) -> Document:
        """Call this last. `segments` is for a format that keeps its own list, in another order."""
        documents, warnings = self._documents, self.warnings
        collected = dict.fromkeys(documents, 0)

        def collect_warnings() -> None:
            for name, document in documents.items():
                warnings.extend(f"{name}, {w}" for w in document.warnings[collected[name] :])
                collected[name] = len(document.warnings)

        def write() -> bytes:
            contents = {name: document.write() for name, document in documents.items()}
            collect_warnings()
            same = all(content == self._members[name][1] for name, content in contents.items())
            return self._data if same else self._zipped(contents)

        collect_warnings()
        if segments is None:
            segments = [segment for document in documents.values() for segment in document.segments]
        return Document(segments, write, warnings=warnings)

    def _zipped(self, contents: dict[str, bytes]) -> bytes:
        with zipfile.ZipFile(output := io.BytesIO(), "w") as archive:
            archive.comment = self._comment
            # EPUB and OpenDocument are known by a `mimetype` that lies bare at a fixed offset.
            for name in sorted(self._members, key=lambda name: name != "mimetype"):
                original, content = self._members[name]
                member = copy.copy(original)
                member.filename, member.extra = name, b""
                if name == "mimetype":
                    member.compress_type = zipfile.ZIP_STORED
                archive.writestr(member, contents.get(name, content))
        return output.getvalue()


def _check(members: list[zipfile.ZipInfo]) -> None:
    if len(members) > MAX_MEMBERS or sum(m.file_size for m in members) > MAX_UNZIPPED:
        raise Malformed(
            None, f"unzips to over {MAX_UNZIPPED >> 20} MiB or {MAX_MEMBERS:,} files; split it"
        )
    if any(member.flag_bits & _ENCRYPTED for member in members):
        raise Malformed(None, "the zip file is encrypted; save it with no password")
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise Malformed(None, "zipped in a way that documents do not use; open and save it again")
    if not all(member.filename for member in members):
        raise zipfile.BadZipFile("a member has no name")


def _name(member: zipfile.ZipInfo) -> str:
    """Many programs write a name in UTF-8 and do not set the flag that says so."""
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _folded(name: str) -> str:
    """Office finds a member whatever its capitals, slashes and percent signs."""
    return unquote(name).replace("\\", "/").lstrip("/").lower()


@contextmanager
def _inside(name: str) -> Iterator[None]:
    try:
        yield
    except Malformed as error:
        raise Malformed(None, f"{name}{error}") from None


def _place(segments: list[Segment], name: str) -> None:
    for segment in segments:
        segment.place = f"{name}, {segment.place}"
