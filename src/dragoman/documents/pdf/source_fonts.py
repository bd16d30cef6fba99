"""A PDF's own fonts: which text and width each code has, and what the font looks like."""

import io
import logging
import re
import struct
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import pikepdf
import uharfbuzz as hb
from pdfminer.cmapdb import CMapDB, CMapParser, FileUnicodeMap
from pdfminer.encodingdb import EncodingDB, name2unicode
from pdfminer.fontmetrics import FONT_METRICS
from pdfminer.psexceptions import PSException

from dragoman.documents.core.document import Malformed
from dragoman.documents.pdf.file import MISSHAPEN, Object, PdfFile, array, dictionary

UNKNOWN = "\ufffd"
"""The text of a glyph that the file maps to no character."""
Generic = Literal["serif", "sans", "mono"]

_MAX_CODES = 1 << 18  # A range of a few bytes can ask for billions.
_FIXED_PITCH, _SERIF, _SYMBOLIC, _ITALIC, _FORCE_BOLD = 1, 2, 4, 64, 1 << 18
_BOLD_NAME = r"bold|black|heavy|demi|-medi(?!um)|^(cm|sf|ec)(ss)?(bx|b\d|sx)|^lin\w+t[bz]i?$"
_ITALIC_NAME = r"ital|obli|slant|-\w*it$|^(cm|sf|ec)(bx)?(ti|sl)|^lin\w+t[bz]?i$"
_MONO_NAME = (
    r"mono(?!type)|courier|consol|menlo|monaco|typewriter|(?<!uni)code|nimbusmon|"
    r"^(cm|sf|ec|tx)\w{0,2}tt"
)
_SANS_NAME = r"sans|sanl|arial|helvet|calibri|carlito|gothic|grotes|biolinum|^(cm|sf|ec)ss"
_SERIF_NAME = (
    r"serif|times|roman|nimbusrom|georgia|garamond|cambria|caladea|palat|pallad|minion|book[ma]|"
    r"century|baskerv|caslon|charter|libertin|utopia|termes|pagella|stix|mincho|song|simsun|"
    r"^(cm|sf|ec)[a-z]{1,4}\d"
)
_MATH_NAME = r"math|^(cm(mi|b?sy|ex)|ms[ab]m|eu[fs]m|rsfs|r?[tp]x(mi|sy|ex)|mt(mi|sy|ex)|symbol)"
_PICTURE_NAME = r"dingbat|wingding|webding|opensymbol|emoji|awesome|icons"
_TEX_LIGATURES = dict(
    zip([*range(11, 16), *range(27, 32)], "ff fi fl ffi ffl".split() * 2, strict=True)
)
_TEX_SYMBOLS = {
    "lessmuch": "≪",
    "greatermuch": "≫",
    "bardbl": "‖",
    "prime": "′",
    "lscript": "ℓ",
    "epsilon1": "ϵ",
    "latticetop": "⊤",
    "summationtext": "∑",
    "summationdisplay": "∑",
    "producttext": "∏",
    "productdisplay": "∏",
    "integraltext": "∫",
    "integraldisplay": "∫",
}
_PRESENTATION_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fd5]")
_HEX = rb"<([0-9A-Fa-f]{2,8})>\s*"


class Code(NamedTuple):
    raw: bytes
    text: str
    width: float
    """The width at a font size of 1."""


class SourceFont:
    def __init__(self, font: Object, file: PdfFile) -> None:
        self.object, self._file = font, file
        composite = font.get("/Subtype") == "/Type0"
        inner = dictionary(next(iter(array(font.get("/DescendantFonts"))), font))
        self._descriptor = dictionary(inner, "/FontDescriptor")
        name = inner.get("/BaseFont") or self._descriptor.get("/FontName")
        self._name = _name(name).rpartition("+")[2]
        self._flags = int(self._descriptor.get("/Flags", 0))
        self._describe()
        self.vertical = False
        self.em = 1.0
        """The size of its letters at a font size of 1."""
        self._codes: dict[bytes, Code] = {}
        self._widths: dict[int, float] = {}
        self._default_width = 0.0
        self._texts: dict[int, str] = {}
        self._split: Callable[[bytes], Iterator[tuple[bytes, int]]] = _fixed_codes(1)
        self._to_unicode = self._read_to_unicode()
        if composite:
            self._read_composite(inner)
        else:
            self._read_simple()

    def decode(self, string: bytes) -> Iterator[Code]:
        for raw, cid in self._split(string):
            if raw not in self._codes:
                text = self._to_unicode.get(int.from_bytes(raw)) or self._texts.get(cid, UNKNOWN)
                width = self._widths.get(cid, self._default_width)
                self._codes[raw] = Code(raw, readable(text), width)
            yield self._codes[raw]

    def _describe(self) -> None:
        def named(pattern: str) -> bool:
            return bool(re.search(pattern, self._name.replace(" ", ""), re.IGNORECASE))

        weight = float(self._descriptor.get("/FontWeight", 0))
        self.bold = named(_BOLD_NAME) or weight >= 600 or bool(self._flags & _FORCE_BOLD)
        self.italic = named(_ITALIC_NAME) or bool(self._flags & _ITALIC)
        self.math = named(_MATH_NAME)
        self.pictorial = named(_PICTURE_NAME)
        self.family = re.sub(r"(PS)?(MT)?([-,].*)?$", "", self._name, count=1)
        self.generic: Generic = "sans"
        if named(_MONO_NAME):
            self.generic = "mono"
        elif not named(_SANS_NAME):
            if named(_SERIF_NAME):
                self.generic = "serif"
            elif self._flags & (_FIXED_PITCH | _SERIF):
                self.generic = "mono" if self._flags & _FIXED_PITCH else "serif"

    def _read_to_unicode(self) -> dict[int, str]:
        mapping = _BoundedMap()
        if data := self._file.inflate(self.object.get("/ToUnicode")):
            _quieten_pdfminer()
            with suppress(PSException, AssertionError, struct.error, *MISSHAPEN):
                CMapParser(mapping, io.BytesIO(data)).run()
            _check_codes(mapping.count)
        return mapping.cid2unichr

    def _read_simple(self) -> None:
        font, unit = self.object, 0.001
        type3 = font.get("/Subtype") == "/Type3"
        if type3:
            unit = float(font.FontMatrix[0])
        if not type3 or "/BaseEncoding" in dictionary(font, "/Encoding"):
            self._texts = self._base_encoding()
        code = 0
        for item in array(dictionary(font, "/Encoding").get("/Differences")):
            if isinstance(item, pikepdf.Name):
                self._texts[code] = _text_of_name(_name(item), code)
                code += 1
            else:
                code = int(item)
        first = int(font.get("/FirstChar", 0))
        widths = array(font.get("/Widths"))[:256]
        self._widths = {first + i: float(w or 0) * unit for i, w in enumerate(widths)}
        self._default_width = float(self._descriptor.get("/MissingWidth", 0)) * unit
        if not widths:
            _, known = FONT_METRICS.get(self._name, FONT_METRICS["Helvetica"])
            self._widths = {c: known.get(t, 600) * unit for c, t in self._texts.items()}
            self._default_width = 0.6
        used = [abs(width) for width in self._widths.values() if width]
        # A Type 3 font may have any scale. A letter is about half an em wide.
        if type3 and used and not 0.2 < (mean := sum(used) / len(used)) < 1.6:
            self.em = 2 * mean

    def _base_encoding(self) -> dict[int, str]:
        encoding = self.object.get("/Encoding")
        name = _name(dictionary(encoding).get("/BaseEncoding", encoding))
        if name in EncodingDB.encodings:
            return dict(EncodingDB.encodings[name])
        # A Type 1 font's program has its own encoding in clear text.
        program = self._file.inflate(self._descriptor.get("/FontFile"))
        if own := re.findall(rb"dup (\d{1,3}) ?/([\w.]+) put", program.partition(b"eexec")[0]):
            return {int(code): _text_of_name(glyph.decode(), int(code)) for code, glyph in own}
        if self.pictorial or self._name.startswith("Symbol"):
            return {32: " "}
        if self.object.get("/Subtype") == "/TrueType":
            own_order = self._flags & _SYMBOLIC and "/FontFile2" in self._descriptor
            return {} if own_order else dict(EncodingDB.win2unicode)
        return dict(EncodingDB.std2unicode)

    def _read_composite(self, inner: Object) -> None:
        encoding = self.object.get("/Encoding")
        name = _name(dictionary(encoding).get("/CMapName", encoding))
        self.vertical = name.endswith("-V") or name == "V"
        self._split = _fixed_codes(2)
        if isinstance(encoding, pikepdf.Stream):
            self._split = _embedded_codes(self._file.inflate(encoding))
        elif re.fullmatch(r"[\w-]+", name) and not name.startswith("Identity"):
            with suppress(CMapDB.CMapNotFound):
                cmap: Any = CMapDB.get_cmap(name)
                self._split = _predefined_codes(getattr(cmap, "code2cid", {}))
        self._default_width = float(inner.get("/DW", 1000)) / 1000
        for count, (cid, width) in enumerate(_cid_widths(array(inner.get("/W")))):
            _check_codes(count)
            self._widths[cid] = width / 1000
        if self._to_unicode:
            return
        ordering = str(dictionary(inner, "/CIDSystemInfo").get("/Ordering"))
        if ordering in ("Japan1", "GB1", "CNS1", "Korea1"):
            self._texts = CMapDB.get_unicode_map(f"Adobe-{ordering}").cid2unichr
        elif not isinstance(inner.get("/CIDToGIDMap"), pikepdf.Stream):
            face = hb.Face(self._file.inflate(self._descriptor.get("/FontFile2")))
            glyph_of = hb.Font(face).get_nominal_glyph
            self._texts = {glyph_of(c): chr(c) for c in sorted(face.unicodes, reverse=True)}


def readable(text: str) -> str:
    """Turns ligatures and Arabic's joined forms into letters, and non-characters into UNKNOWN."""
    if text.isspace():
        return " "
    if any(c == UNKNOWN or unicodedata.category(c) in ("Cc", "Co", "Cs") for c in text):
        return UNKNOWN
    text = text.replace("\u200b", "").replace("\ufeff", "")
    return _PRESENTATION_FORMS.sub(lambda form: unicodedata.normalize("NFKC", form[0]), text)


def _name(value: Object) -> str:
    if not isinstance(value, pikepdf.Name):
        return ""
    return value.unparse()[1:128].decode("latin-1").replace("#20", " ").replace("#2c", ",")


def _text_of_name(name: str, code: int) -> str:
    with suppress(KeyError, ValueError):
        return name2unicode(name)
    if name in _TEX_SYMBOLS:
        return _TEX_SYMBOLS[name]
    if name == f"a{code}":  # The bitmap fonts of pdfTeX.
        return chr(code) if 32 <= code < 127 else _TEX_LIGATURES.get(code, UNKNOWN)
    return UNKNOWN


def _check_codes(count: int) -> None:
    if count > _MAX_CODES:
        raise Malformed(None, f"a font of the PDF maps over {_MAX_CODES:,} codes; export it again")


def _quieten_pdfminer() -> None:
    """pdfminer would print its remarks on a font's table. Our own warnings say what is lost."""
    if not (logger := logging.getLogger("pdfminer")).handlers:
        logger.addHandler(logging.NullHandler())


class _BoundedMap(FileUnicodeMap):
    count = 0

    def add_cid2unichr(self, cid: int, code: Any) -> None:
        self.count += 1
        _check_codes(self.count)
        super().add_cid2unichr(cid, code)


def _cid_widths(items: list[Object]) -> Iterator[tuple[int, float]]:
    rest = iter(items)
    for first in rest:
        if isinstance(second := next(rest, 0), pikepdf.Array):
            yield from enumerate(map(float, array(second)), int(first))
        else:
            width = float(next(rest, 0))
            yield from ((cid, width) for cid in range(int(first), int(second) + 1))


def _fixed_codes(length: int) -> Callable[[bytes], Iterator[tuple[bytes, int]]]:
    def split(string: bytes) -> Iterator[tuple[bytes, int]]:
        for at in range(0, len(string), length):
            yield string[at : at + length], int.from_bytes(string[at : at + length])

    return split


def _predefined_codes(trie: dict[int, Any]) -> Callable[[bytes], Iterator[tuple[bytes, int]]]:
    def split(string: bytes) -> Iterator[tuple[bytes, int]]:
        start, node = 0, trie
        for at, byte in enumerate(string, 1):
            if not isinstance(node := node.get(byte, 0), dict):
                yield string[start:at], node
                start, node = at, trie

    return split


def _embedded_codes(cmap: bytes) -> Callable[[bytes], Iterator[tuple[bytes, int]]]:
    """pdfminer reads only the CMaps that have a name."""
    trie: dict[int, Any] = {}
    count = 0
    for low, high, cid in re.findall(_HEX + b"(?:" + _HEX + rb")?(\d{1,5})\b(?!\s*begin)", cmap):
        for offset, code in enumerate(range(int(low, 16), int(high or low, 16) + 1)):
            _check_codes(count := count + 1)
            *path, last = code.to_bytes(4)[-(len(low) // 2) :]
            node = trie
            for byte in path:
                node = node.setdefault(byte, {})
            node[last] = int(cid) + offset
    return _predefined_codes(trie) if trie else _fixed_codes(2)
