"""Puts the glyphs that a translation uses into the PDF, as a font that can be searched."""

import hashlib
from itertools import islice

import pikepdf
import uharfbuzz as hb
from pikepdf import Array, Dictionary, Name

from dragoman.documents.pdf.file import Object
from dragoman.documents.pdf.system_fonts import Face, Shaped

_NOTHING = "\u200b"  # For a glyph that has no text, some readers would make one up.
_CMAP = """/CIDInit /ProcSet findresource begin
12 dict begin
begincmap
/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def
/CMapName /Adobe-Identity-UCS def
/CMapType 2 def
1 begincodespacerange
<0000> <FFFF>
endcodespacerange
{}endcmap
CMapName currentdict /CMap defineresource pop
end
end
"""


class Embedded:
    """A face that is embedded in the PDF. A glyph's code is its number in the face."""

    def __init__(self, face: Face, pdf: Object) -> None:
        self._face, self._pdf = face, pdf
        self._texts: dict[int, str] = {}
        self.object = pdf.make_indirect(Dictionary(Type=Name.Font, Subtype=Name.Type0))

    def use(self, glyphs: list[Shaped]) -> bool:
        """Adds glyphs. Says whether ToUnicode, with one text per glyph, gives back their text."""
        return all([self._texts.setdefault(g.glyph, g.text) == g.text != "" for g in glyphs])  # noqa: C419

    def finish(self) -> None:
        face, pdf, glyphs = self._face, self._pdf, sorted(self._texts)
        tag = "".join(
            chr(65 + byte % 26) for byte in hashlib.sha256(str(glyphs).encode()).digest()[:6]
        )
        name = Name(f"/{tag}+{face.name or 'Font'}")
        extents, em = face.font.get_font_extents("ltr"), face.face.upem
        head = face.table("head")
        corners = [int.from_bytes(head[at : at + 2], signed=True) for at in range(36, 44, 2)]
        descriptor = Dictionary(
            Type=Name.FontDescriptor,
            FontName=name,
            Flags=4 + 64 if face.italic else 4,
            FontBBox=[1000 * corner // em for corner in corners],
            ItalicAngle=-12 if face.italic else 0,
            Ascent=1000 * extents.ascender // em,
            Descent=1000 * extents.descender // em,
            CapHeight=700,
            StemV=160 if face.bold else 80,
        )
        inner = Dictionary(
            Type=Name.Font,
            BaseFont=name,
            CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
            W=Array([x for g in glyphs for x in (g, Array([round(1000 * face.width(g), 2)]))]),
        )
        subset = self._subset(glyphs)
        if outlines := subset.reference_table("CFF ").data:
            inner.Subtype = Name.CIDFontType0
            descriptor.FontFile3 = pikepdf.Stream(pdf, outlines, Subtype=Name.CIDFontType0C)
        else:
            inner.Subtype, inner.CIDToGIDMap = Name.CIDFontType2, Name.Identity
            program = subset.blob.data
            descriptor.FontFile2 = pikepdf.Stream(pdf, program, Length1=len(program))
        inner.FontDescriptor = pdf.make_indirect(descriptor)
        self.object.BaseFont, self.object.Encoding = name, Name("/Identity-H")
        self.object.DescendantFonts = [pdf.make_indirect(inner)]
        self.object.ToUnicode = pdf.make_stream(self._to_unicode().encode())

    def _subset(self, glyphs: list[int]) -> hb.Face:
        request = hb.SubsetInput()
        request.glyph_set.update(glyphs)
        request.flags = hb.SubsetFlags.RETAIN_GIDS | hb.SubsetFlags.NO_LAYOUT_CLOSURE
        request.drop_table_tag_set.update([int.from_bytes(t) for t in (b"GSUB", b"GPOS", b"GDEF")])
        return hb.subset(self._face.face, request)

    def _to_unicode(self) -> str:
        entries = (
            f"<{glyph:04X}> <{(text or _NOTHING).encode('utf-16-be').hex()}>\n"
            for glyph, text in sorted(self._texts.items())
        )
        sections = []
        while section := list(islice(entries, 100)):
            sections.append(f"{len(section)} beginbfchar\n{''.join(section)}endbfchar\n")
        return _CMAP.format("".join(sections))
