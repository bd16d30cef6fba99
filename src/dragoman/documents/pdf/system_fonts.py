"""The fonts of this machine, and which of them sets a piece of a translation."""

import os
import re
import unicodedata
from collections.abc import Iterator
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import uharfbuzz as hb

from dragoman.documents.pdf.source_fonts import Generic
from dragoman.text import languages

FOLDERS_VARIABLE = "DRAGOMAN_FONTS"

_FOLDERS = (
    "~/.local/share/fonts",
    "~/.fonts",
    "/usr/local/share/fonts",
    "/usr/share/fonts",
    "~/Library/Fonts",
    "/Library/Fonts",
    "/System/Library/Fonts",
    "~/AppData/Local/Microsoft/Windows/Fonts",
    "$WINDIR/Fonts",
)
_SUFFIXES = (".ttf", ".otf", ".ttc", ".otc")
# The fonts with the widths of Times, Helvetica and Courier come first.
_USUAL = {
    "serif": "liberationserif timesnewroman tinos nimbusroman freeserif notoserif dejavuserif",
    "sans": "liberationsans arial arimo helvetica nimbussans freesans notosans dejavusans",
    "mono": "liberationmono couriernew cousine nimbusmonops notosansmono dejavusansmono",
}
_SAME_WIDTHS = {"calibri": "carlito", "cambria": "caladea", "arialnarrow": "liberationsansnarrow"}
# Han characters are drawn differently from country to country.
_REGIONS = {"ja": "jp", "ko": "kr", "zh": "sc", "zh-hans": "sc", "zh-hant": "tc"}
_MAY_NOT_BE_EMBEDDED = 0x0302  # In fsType: a restricted licence, no subsets, or bitmaps only.


class Shaped(NamedTuple):
    """One glyph. Its measures are at a size of 1."""

    glyph: int
    text: str
    advance: float
    x: float
    y: float


class Face:
    def __init__(self, face: hb.Face) -> None:
        self.face = face
        self.family = _key(face.get_name(hb.OTNameIdPredefined.FONT_FAMILY) or "")
        self.name = re.sub(
            r"[^A-Za-z0-9-]", "", face.get_name(hb.OTNameIdPredefined.POSTSCRIPT_NAME) or ""
        )
        style = int.from_bytes(self.table("head")[44:46])
        self.bold, self.italic = bool(style & 1), bool(style & 2)

    @cached_property
    def font(self) -> hb.Font:
        return hb.Font(self.face)

    def table(self, tag: str) -> bytes:
        return bytes(self.face.reference_table(tag).data)

    def has(self, text: str) -> bool:
        glyph_of = self.font.get_nominal_glyph
        return all(glyph_of(ord(c)) or unicodedata.category(c) == "Cf" for c in text)

    def width(self, glyph: int) -> float:
        return float(self.font.get_glyph_h_advance(glyph) / self.face.upem)

    def shape(self, text: str, rtl: bool, language: str) -> tuple[Shaped, ...]:
        """The text's glyphs from left to right. A cluster's first glyph has the cluster's text."""
        buffer = hb.Buffer()
        buffer.add_codepoints([ord(character) for character in text])
        buffer.direction, buffer.language = "rtl" if rtl else "ltr", language
        buffer.cluster_level = hb.BufferClusterLevel.MONOTONE_CHARACTERS
        buffer.guess_segment_properties()
        # Without optional ligatures, any reader can search the text.
        hb.shape(self.font, buffer, {"liga": False} if buffer.script == "Latn" else {})
        starts = sorted({info.cluster for info in buffer.glyph_infos})
        texts = {a: text[a:b] for a, b in zip(starts, [*starts[1:], None], strict=True)}
        em = self.face.upem
        return tuple(
            Shaped(
                info.codepoint,
                texts.pop(info.cluster, ""),
                at.x_advance / em,
                at.x_offset / em,
                at.y_offset / em,
            )
            for info, at in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True)
        )


class Wanted(NamedTuple):
    family: str
    generic: Generic
    bold: bool
    italic: bool


class Fonts:
    def __init__(self, language: str) -> None:
        self._region = _REGIONS.get(languages.by_script(language), "sc")
        faces = _installed(tuple(_folders()))
        self._ranked = cache(lambda wanted: sorted(faces, key=lambda f: self._rank(f, wanted)))
        self.choose = cache(self._choose)

    def _choose(self, wanted: Wanted, text: str) -> Face | None:
        """The closest face that has all of the text."""
        return next((face for face in self._ranked(wanted) if face.has(text)), None)

    def _rank(self, face: Face, wanted: Wanted) -> tuple[int, ...]:
        own, name = _key(wanted.family), face.family
        usual = [own, _SAME_WIDTHS.get(own, own), *_USUAL[wanted.generic].split()]
        wrong_style = 2 * (face.bold != wanted.bold) + (face.italic != wanted.italic)
        if name in usual:
            return 0, wrong_style, usual.index(name)
        return (
            1,
            "cjk" in name and not name.endswith(self._region),
            not name.startswith(f"noto{wanted.generic}"),
            not name.startswith(("noto", "dejavu", "liberation")),
            wrong_style,
            len(name),
        )


def _key(family: str) -> str:
    return re.sub("[^a-z0-9]", "", family.lower())


def _folders() -> Iterator[Path]:
    own = os.environ.get(FOLDERS_VARIABLE, "").split(os.pathsep)
    for name in [*filter(None, own), *_FOLDERS]:
        folder = Path(os.path.expandvars(os.path.expanduser(name)))  # noqa: PTH111
        if folder.is_absolute() or name in own:
            yield folder
    # ReportLab has Bitstream Vera, for Western European text where no font is installed.
    if (reportlab := find_spec("reportlab")) and reportlab.origin:
        yield from sorted(Path(reportlab.origin).with_name("fonts").glob("Vera*.ttf"))


@cache
def _installed(places: tuple[Path, ...]) -> list[Face]:
    faces = []
    for path in (path for place in places for path in [place, *sorted(place.rglob("*"))]):
        if path.suffix.lower() in _SUFFIXES and os.access(path, os.R_OK) and path.is_file():
            try:
                blob = hb.Blob.from_file_path(path)
            except hb.HarfBuzzError:
                continue
            every = (hb.Face(blob, index) for index in range(hb.Face(blob).count))
            faces += [Face(face) for face in every if _can_be_embedded(face)]
    return faces


def _can_be_embedded(face: hb.Face) -> bool:
    tables = set(face.table_tags)
    licence = int.from_bytes(face.reference_table("OS/2").data[8:10])
    outlined = tables & {"glyf", "CFF "} and not tables & {"COLR", "CBDT", "sbix"}
    # Apple's Last Resort font has a box for every character.
    boxes = "lastresort" in _key(face.get_name(hb.OTNameIdPredefined.FONT_FAMILY) or "")
    return bool(outlined) and not licence & _MAY_NOT_BE_EMBEDDED and not boxes
