"""The text of a PDF that is on no page: its title and its outline."""

from collections.abc import Iterator

import pikepdf
from lxml import etree

from dragoman.documents.core.document import Malformed, Segment, has_words
from dragoman.documents.messages.values import is_prose
from dragoman.documents.pdf.file import Object, PdfFile, array, dictionary
from dragoman.documents.pdf.page import Page
from dragoman.text import languages

MAX_OUTLINE = 50_000
_DUBLIN_CORE = "{http://purl.org/dc/elements/1.1/}"
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"


class Metadata:
    def __init__(self, file: PdfFile) -> None:
        self._file = file
        self._root = file.pdf.Root
        info = dictionary(file.pdf.trailer, "/Info")
        places = [(info, "/Title", "title"), (info, "/Subject", "subject")]
        places += [(item, "/Title", "outline") for item in self._outline()]
        self._strings = [
            (holder, key, Segment([text], place))
            for holder, key, place in places
            if (text := _text(holder.get(key))) and has_words([text])
            if place == "outline" or is_prose(text, place)
        ]
        self.segments = [segment for _, _, segment in self._strings]

    def _outline(self) -> Iterator[Object]:
        waiting, seen = [dictionary(self._root, "/Outlines", "/First")], {(0, 0)}
        while waiting:
            if (item := waiting.pop()).objgen not in seen:
                seen.add(item.objgen)
                if len(seen) > MAX_OUTLINE:
                    raise Malformed(None, f"its outline has over {MAX_OUTLINE:,} entries; split it")
                yield item
                waiting += [dictionary(item, "/Next"), dictionary(item, "/First")]

    def write(self, target: str | None) -> Iterator[str]:
        """Writes the translated metadata. Yields a warning for each thing that the file loses."""
        change, root = self._file.change, self._root
        translations = {}
        for holder, key, segment in self._strings:
            if segment.changed:
                change(holder, key, pikepdf.String(text := segment.write(str)))
                translations[segment.source.text] = text
        if target:
            change(root, "/Lang", pikepdf.String(languages.conventional(target)))
        self._write_xmp(translations, target)
        if dictionary(root, "/StructTreeRoot").get("/K") is not None:
            # They would point a screen reader to the text that is gone.
            change(root, "/StructTreeRoot", None)
            change(root, "/MarkInfo", None)
            yield "the tags for screen readers describe the source's text, and are removed"
        if dictionary(root, "/AcroForm").get("/SigFlags") or "/Perms" in root:
            yield "the PDF's digital signature does not hold for the translation"

    def _write_xmp(self, translations: dict[str, str], target: str | None) -> None:
        """Updates the XMP packet, whose copy of the title viewers prefer."""
        parser = etree.XMLParser(resolve_entities=False, no_network=True)
        try:
            packet = etree.fromstring(self._file.inflate(self._root.get("/Metadata")), parser)
        except (etree.XMLSyntaxError, pikepdf.PikepdfError):
            return
        for field in ("title", "description", "language"):
            for item in packet.iterfind(f".//{_DUBLIN_CORE}{field}//{_RDF}li"):
                if field == "language" and target:
                    item.text = languages.conventional(target)
                elif new := translations.get(" ".join((item.text or "").split())):
                    item.text = "".join(c for c in new if c.isprintable())
        data = etree.tostring(packet.getroottree(), encoding="utf-8")
        stream = self._file.pdf.make_stream(
            data, Type=pikepdf.Name.Metadata, Subtype=pikepdf.Name.XML
        )
        self._file.change(self._root, "/Metadata", stream)


def warn_of_annotations(page: Page) -> None:
    for annotation in map(dictionary, array(page.object.get("/Annots"))):
        kind = annotation.get("/Subtype")
        if kind == "/Widget":
            page.warn("the text in its form fields is not translated")
        elif _text(annotation.get("/Contents")) and kind != "/Link":
            page.warn("its comments are not translated")
        elif kind in ("/Highlight", "/Underline", "/StrikeOut", "/Squiggly"):
            page.warn("its highlights stay where they are, and may mark other words")


def _text(value: Object) -> str:
    if not isinstance(value, pikepdf.String):
        return ""
    try:
        return " ".join(str(value).replace("\0", "").split())
    except UnicodeDecodeError:
        return ""
