"""EPUB 2 and 3: the chapters in reading order, the tables of contents and the metadata."""

import re
from collections.abc import Iterator
from functools import cache

from dragoman.documents.core.document import (
    Document,
    Malformed,
    OtherFormat,
    Reading,
    Segment,
    declared_language,
)
from dragoman.documents.core.splice import Splice
from dragoman.documents.html import labels, reader
from dragoman.documents.syntax import html_tree, tree, xml
from dragoman.documents.syntax.archive import Archive
from dragoman.documents.syntax.tree import Element
from dragoman.text import languages
from dragoman.text.charsets import declared_encoding
from dragoman.text.marked import Mark

_INDEX = "META-INF/container.xml"
_ENCRYPTION = "META-INF/encryption.xml"
_OBFUSCATIONS = ("http://www.idpf.org/2008/embedding", "http://ns.adobe.com/pdf/enc#RC")
"""These only scramble a font with the book's identifier, which we leave as it is."""
_DRM = {
    "META-INF/license.lcpl": "Readium LCP's",
    "META-INF/sinf.xml": "Apple's FairPlay",
    "META-INF/rights.xml": "Adobe's",
}
_PAGES = ("application/xhtml+xml", "text/html", "text/x-oeb1-document")
_NCX = "application/x-dtbncx+xml"
_DESCRIBING = ("title", "description", "subject")
_DESCRIBING_PROPERTY = re.compile(
    r"dcterms:(?:title|alternative|description|abstract|subject)|se:long-description"
    r"|schema:(?:accessibilitySummary|abstract|description|alternativeHeadline)"
)
_VERTICAL = re.compile(rb"writing-mode\s{0,9}:\s{0,9}(?:vertical|tb)-rl")
_WRITTEN_VERTICALLY = ("ja", "zh", "yue", "ko")
_SUBDIVISION = re.compile("(--| / )")  # It splits a subject, as in "Gardens--History".
_SPACE = re.compile(r"[ \t\r\n]+")


def read(data: bytes, reading: Reading) -> Document:
    container = Archive(data, "epub")
    if _INDEX not in container:
        raise container.other_kind()
    _check_for_drm(container)
    book = _Book(container, reading)
    paths = (
        rootfile.attributes.get("full-path", "")
        for rootfile in container.parse(_INDEX)[1].descendants("rootfile")
        if "oebps" in rootfile.attributes.get("media-type", "oebps")
    )
    packages = dict.fromkeys(filter(None, map(container.resolve, paths)))
    if not packages:
        raise Malformed(None, f"its {_INDEX} names no package that is in the book; export it again")
    for name in packages:
        book.package(name)
    if "META-INF/signatures.xml" in container:
        container.warnings.append("META-INF/signatures.xml: its signatures are of the original")
    document = container.document()
    book.segments = document.segments
    return document


def _check_for_drm(container: Archive) -> None:
    """A licence alone locks nothing: it is often left in a book that is no longer encrypted."""
    owner = ""
    if b"<kdrm" in container.read("rights.xml"):
        owner = "Kobo's"
    elif container.read(_ENCRYPTION).strip():
        for encrypted in container.parse(_ENCRYPTION)[1].descendants("EncryptedData"):
            method = encrypted.first("EncryptionMethod")
            if not method or method.attributes.get("Algorithm") not in _OBFUSCATIONS:
                owner = next((_DRM[name] for name in _DRM if name in container), "some")
    if owner:
        raise OtherFormat(
            None, f"the book is encrypted with {owner} DRM; get a copy of it that has no DRM"
        )


class _Book:
    def __init__(self, container: Archive, reading: Reading) -> None:
        self._container, self._reading = container, reading
        self.segments: list[Segment] = []
        self._changed = cache(lambda: any(segment.changed for segment in self.segments))
        self._read: set[str] = set()

    def package(self, name: str) -> None:
        with self._container.edit(name) as (splice, root):
            spine = root.first("spine")
            if root.name != "package" or not spine:
                raise splice.error(root.start, "a package needs a <spine>; export the book again")
            self._languages(splice, root)
            self._metadata(splice, root)
            self._page_direction(splice, root, spine)
            self._warn_of_layout(splice, root)
            members = list(self._members(splice, root, spine, name))
        for member, media_type in members:
            if member in self._read or member == name:
                continue
            self._read.add(member)
            if media_type == _NCX:
                self._contents(member)
            elif media_type in _PAGES or media_type == "image/svg+xml":
                self._container.embed(member, self._page)
            else:
                self._container.warnings.append(f"{member}: not translated, since it is no XHTML")

    def _members(
        self, splice: Splice, root: Element, spine: Element, base: str
    ) -> Iterator[tuple[str, str]]:
        """Yields each file with its media type: first the spine's, then other pages and the NCX."""
        items = list(root.descendants("item"))
        by_id = {item.attributes.get("id"): item for item in items}
        listed = [by_id.get(ref.attributes.get("idref"), ref) for ref in spine.elements("itemref")]
        others = [item for item in items if item.attributes.get("media-type") in (*_PAGES, _NCX)]
        for item in {item.start: item for item in [*listed, *others]}.values():
            get = item.attributes.get
            if member := self._container.resolve(get("href", "").partition("#")[0], base):
                is_page = member.lower().endswith(("html", ".htm"))
                yield member, _PAGES[0] if is_page else get("media-type", "")
            else:
                missing = get("href") or get("idref")
                splice.warnings.append(f"line {splice.line(item.start)}: the book lacks {missing}")

    def _page(self, data: bytes) -> Document:
        try:
            splice = Splice(data, declared_encoding(data, "xml") or self._reading.encoding)
        except LookupError as label:
            raise Malformed(1, f"its encoding {label} is unknown; save it as UTF-8") from None
        root = html_tree.parse_page(splice, xml=True)
        # A page's own language is not checked, since it is often that of a template.
        reader.translate_page(splice, root, self._reading, self._changed, book=True)
        return splice.document("xmlcharrefreplace")

    def _contents(self, name: str) -> None:
        with self._container.edit(name) as (splice, root):
            numbers = {e.start for page in root.descendants("pageTarget") for e in page.elements()}
            for element in (root, *root.descendants("docTitle", "navLabel", "navInfo")):
                self._relabel(splice, element)
                for text in element.elements("text") if element.start not in numbers else ():
                    _translate_text(splice, text)

    def _languages(self, splice: Splice, root: Element) -> None:
        """Sets the book's language. If it names several, only the source language is replaced."""
        source, target = self._reading.source, self._reading.target
        named = [e for e in root.descendants("language", "Language") if e.text().strip()]
        if not named or not target:
            return
        ours = [e for e in named if labels.same_language(declared_language(e.text()), source)]
        if not ours:
            self._reading.check_source(named[0].text().strip(), splice.line(named[0].start))
        for element in ours or named[:1]:
            self._replace(splice, element.inner_start, element.inner_end)

    def _metadata(self, splice: Splice, root: Element) -> None:
        """Translates what describes the book. Names, identifiers and the rights statement stay."""
        self._relabel(splice, root)
        metadata = root.first("metadata") or root
        names = (*_DESCRIBING, *map(str.title, _DESCRIBING))
        titles = {f"#{e.attributes.get('id')}": e.text() for e in metadata.descendants("title")}
        for element in metadata.descendants(*names, "meta"):
            get = element.attributes.get
            kind = get("property", "")
            # A library sorts by this, and would otherwise file the book under its old title.
            sorts = kind == "file-as" and get("refines") in titles
            describes = element.name != "meta" or _DESCRIBING_PROPERTY.fullmatch(kind)
            code = declared_language(get("lang"))
            is_foreign = code and not languages.same(code, self._reading.source or code)
            if (sorts or describes) and not is_foreign:
                self._relabel(splice, element)
                _translate_text(splice, element)
        for reference in root.descendants("reference"):
            for each in labels.attributes(splice, reference):
                if each.name == "title":
                    splice.translate(each.start, each.end, [each.value], _in_attribute)

    def _relabel(self, splice: Splice, element: Element) -> None:
        direction = "rtl" if labels.is_right_to_left(self._reading.target) else "ltr"
        for each in labels.attributes(splice, element) if self._reading.target else ():
            if each.name == "xml:lang":
                self._replace(splice, each.start, each.end)
            elif each.name == "dir" and each.value != "auto":
                self._replace(splice, each.start, each.end, direction)

    def _page_direction(self, splice: Splice, root: Element, spine: Element) -> None:
        """Sets the direction in which the pages turn. EPUB 2 has no attribute for it."""
        if not (target := self._reading.target) or root.attributes.get("version", "") < "3":
            return
        was = spine.attributes.get("page-progression-direction") == "rtl"
        # Vertical text runs from right to left too.
        stays = was and not labels.is_right_to_left(self._reading.source) and _vertical(target)
        if (wanted := labels.is_right_to_left(target) or stays) != was:
            values = {"page-progression-direction": "rtl" if wanted else "ltr"}
            tag = tree.with_attributes(splice.text[spine.start : spine.inner_start], values)
            self._replace(splice, spine.start, spine.inner_start, tag)

    def _warn_of_layout(self, splice: Splice, root: Element) -> None:
        def warn(element: Element, text: str) -> None:
            splice.warnings.append(f"line {splice.line(element.start)}: {text}")

        for meta in root.descendants("meta"):
            if meta.attributes.get("property") == "rendition:layout" and "pre-" in meta.text():
                warn(meta, "the pages have a fixed layout, which a longer text may overflow")
        for item in [i for i in root.descendants("item") if "media-overlay" in i.attributes][:1]:
            warn(item, "the recording that is read along with the text is not translated")
        target = self._reading.target
        turns = target and not _vertical(target) and _vertical(self._reading.source)
        sheets = (name for name in self._container if name.lower().endswith(".css"))
        if turns and any(_VERTICAL.search(self._container.read(name)) for name in sheets):
            warn(root, "the style sheets still set the text vertically; mend their writing-mode")

    def _replace(self, splice: Splice, start: int, end: int, text: str | None = None) -> None:
        """Writes `text`, or else the target language. A book with no new text stays as it is."""
        text = text or languages.conventional(self._reading.target or "")
        splice.edit(start, end, lambda: text if self._changed() else None)


def _vertical(code: str | None) -> bool:
    return languages.language(code or "") in _WRITTEN_VERTICALLY


def _in_attribute(text: str) -> str:
    return xml.escape(text).replace('"', "&quot;").replace("'", "&apos;")


def _translate_text(splice: Splice, element: Element) -> None:
    """A description often holds HTML as text, whose tags the pipeline knows."""
    parts = [
        tree.whole(splice, node, "atom")
        if isinstance(node, Element)
        else tree.leaf_part(splice, node)
        for node in element.children
    ]
    if reader.is_numeral(parts):
        return
    parts = tree.flowed(parts, _SPACE)
    if element.name.lower() == "subject" and len(parts) == 1 and isinstance(parts[0], str):
        pieces = enumerate(_SUBDIVISION.split(parts[0]))
        parts = [Mark("break", piece) if index % 2 else piece for index, piece in pieces]
    splice.translate(element.inner_start, element.inner_end, parts, xml.escaper(splice, element))
