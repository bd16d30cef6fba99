"""WordprocessingML: its runs and fields, its languages and its direction."""

import itertools
import re
from collections.abc import Iterator

from dragoman.documents.core.locales import Language
from dragoman.documents.core.styles import Style
from dragoman.documents.office.editor import Editor
from dragoman.documents.office.markup import XmlPart, attribute, children, find, number, spelt
from dragoman.documents.office.runs import Dialect, Font, Format, Inset, Kind, Piece, joined
from dragoman.documents.office.word_fields import is_translated_in_place
from dragoman.documents.syntax import xml
from dragoman.documents.syntax.tree import Element, Leaf
from dragoman.text.marked import Mark

_LANGUAGE = {"western": "val", "asian": "eastAsia", "complex": "bidi"}
# Word reads properties in the schema's order.
_RUN_ORDER = {
    name: index
    for index, name in enumerate(
        "rStyle rFonts b bCs i iCs caps smallCaps strike dstrike outline shadow emboss imprint "
        "noProof snapToGrid vanish webHidden color spacing w kern position sz szCs highlight u "
        "effect bdr shd fitText vertAlign rtl cs em lang".split()
    )
}
AFTER_DIRECTION = {
    "pPr": "adjustRightInd snapToGrid spacing ind contextualSpacing mirrorIndents suppressOverlap "
    "jc textDirection textAlignment textboxTightWrap outlineLvl divId cnfStyle rPr sectPr "
    "pPrChange",
    "tblPr": "tblStyleRowBandSize tblStyleColBandSize tblW jc tblCellSpacing tblInd tblBorders "
    "shd tblLayout tblCellMar tblLook tblCaption tblDescription tblPrChange",
    "sectPr": "rtlGutter docGrid printerSettings sectPrChange",
}
_VALUE = re.compile(r'val="([^"]*)"')
_LATIN = re.compile(r"([A-Za-zÀ-ɏ](?:[ -ɏ]*[A-Za-z0-9À-ɏ])?)")


class Word(Dialect):
    properties = ("rPr", "sdtPr", "sdtEndPr", "smartTagPr", "customXmlPr")
    wrappers = tuple("hyperlink ins moveTo smartTag customXml sdt sdtContent dir bdo".split())
    stale = ("proofErr", "lastRenderedPageBreak", "softHyphen")
    breaks = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n"}  # noqa: RUF012
    atoms = ("sym", "object", "fldSimple", "oMath", "oMathPara", "ruby", "pgNum")
    fields = ("fldSimple",)

    def __init__(self, part: XmlPart, editor: Editor) -> None:
        super().__init__(part)
        self._editor = editor

    def text(self, node: Element | Leaf) -> str | None:
        is_hyphen = isinstance(node, Element) and node.name == "noBreakHyphen"
        return "\u2011" if is_hyphen else super().text(node)

    def is_wrapper(self, element: Element) -> bool:
        if element.name == "fldSimple":
            return is_translated_in_place(attribute(element, "instr"), element.text())
        return super().is_wrapper(element)

    def kind(self, element: Element) -> Kind:
        in_line = element.name == "drawing" and element.first("inline")
        return "atom" if in_line else super().kind(element)

    def format(self, run: Element, outer: Format) -> Format:
        kept = (e for e in children(run.first("rPr")) if e.name not in ("lang", "noProof", "rtl"))
        return Format((), tuple((each.name, self.part.markup(each)) for each in kept))

    def write(self, text: str, format: Format, prefix: str, is_first: bool) -> str:
        w, language, properties = prefix, self._editor.language, list(format.children)
        if not language:
            return _run(text, properties, w)
        properties.append(("lang", f'<{w}lang {w}{_LANGUAGE[language.script]}="{language.code}"/>'))
        if language.script == "complex":  # Such scripts have their own bold, italic and size.
            own = dict(properties)
            properties += [
                (f"{name}Cs", own[name].replace(f"{w}{name}", f"{w}{name}Cs", 1))
                for name in ("b", "i", "sz")
                if own.get(name, "").endswith("/>") and f"{name}Cs" not in own
            ]
        if not language.right_to_left:
            return _run(text, properties, w)
        # In a run that is marked right to left, Word would show Latin words in reverse order.
        marked = [*properties, ("rtl", f"<{w}rtl/>")]
        stretches = enumerate(_LATIN.split(text))
        return "".join(_run(s, properties if i % 2 else marked, w) for i, s in stretches if s)

    def font(self, format: Format, inherited: Font) -> Font:
        own = dict(format.children)
        halves = _VALUE.search(own.get("sz", ""))
        return (number(halves[1]) / 2 if halves else inherited[0]), "b" in own, inherited[2]

    def grouped(self, pieces: list[Piece]) -> list[Piece]:
        return _with_hidden(list(_with_fields(pieces)))


def _run(text: str, properties: list[tuple[str, str]], w: str) -> str:
    ordered = sorted(properties, key=lambda child: _RUN_ORDER.get(child[0], len(_RUN_ORDER)))
    own = f"<{w}rPr>{''.join(markup for _, markup in ordered)}</{w}rPr>" if properties else ""
    return f'<{w}r>{own}<{w}t xml:space="preserve">{xml.escape(text)}</{w}t></{w}r>'


def _with_fields(pieces: list[Piece]) -> Iterator[Piece]:
    """A field, such as a page number, is one word, unless it shows words of its own."""
    begun: list[int] = []
    ends = {}
    for index, piece in enumerate(pieces):
        if (kind := attribute(piece.element, "fldCharType")) == "begin":
            begun.append(index)
        elif kind == "end" and begun:
            ends[begun.pop()] = index
    index = 0
    while index < len(pieces):
        field = pieces[index : ends.get(index, index) + 1]
        first, index = field[0], index + len(field)
        if len(field) == 1 or any(piece.wrappers != first.wrappers for piece in field):
            yield from field
            continue
        kinds = [attribute(piece.element, "fldCharType") for piece in field]
        code = "".join(p.element.text() for p in field if p.element.name == "instrText")
        shown = kinds.index("separate") + 1 if "separate" in kinds else len(field)
        result = "".join(p.content for p in field[shown:-1] if isinstance(p.content, str))
        if is_translated_in_place(code, result):
            link = Style(joined([piece.raw for piece in field[:shown]]), field[-1].raw)
            yield from (p._replace(wrappers=(*p.wrappers, link)) for p in field[shown:-1])
        else:
            whole = joined([piece.raw for piece in field])
            yield first._replace(
                content=Mark("atom", Inset(whole, result, first.element.start, identity=code))
            )


def _with_hidden(pieces: list[Piece]) -> list[Piece]:
    """Hidden text is no part of the sentence around it. Mixed in, it could swap words with that."""
    texts = [piece for piece in pieces if isinstance(piece.content, str) and piece.content.strip()]
    if all(map(_is_hidden, texts)) or not any(map(_is_hidden, texts)):
        return pieces
    result = []
    for (is_hidden, _), group in itertools.groupby(pieces, lambda p: (_is_hidden(p), p.wrappers)):
        own = list(group)
        whole = Inset(joined([piece.raw for piece in own]), start=own[0].element.start)
        result += [own[0]._replace(content=Mark("anchor", whole))] if is_hidden else own
    return result


def _is_hidden(piece: Piece) -> bool:
    setting = dict(piece.format.children).get("vanish") if isinstance(piece.content, str) else None
    return setting is not None and _VALUE.findall(setting) not in (["0"], ["false"], ["off"])


def set_language(styles: XmlPart, language: Language) -> None:
    """Sets the language in the styles, so that text which is typed later gets it too."""
    w = styles.prefix(styles.root)
    label = {f"{w}{_LANGUAGE[language.script]}": language.code}
    for element in styles.root.descendants("lang"):
        styles.set(element, label)
    defaults = find(styles.root, "docDefaults", "rPrDefault", "rPr")
    if defaults and not defaults.first("lang"):
        markup = f"<{w}lang{spelt(label)}/>"
        styles.put(defaults, "lang", markup, ("eastAsianLayout", "specVanish", "oMath"))


def set_direction(part: XmlPart, right_to_left: bool) -> None:
    """Sets it on paragraphs, tables and sections. Word mirrors alignment and indents itself."""
    w = part.prefix(part.root)
    for element in part.root.descendants("p", "tbl", "sectPr"):
        if part.prefix(element) != w:
            continue
        name = "bidiVisual" if element.name == "tbl" else "bidi"
        markup = f"<{w}{name}/>" if right_to_left else f'<{w}{name} {w}val="0"/>'
        holder = element.name.removesuffix("Pr") + "Pr"
        if properties := element if element.name == holder else element.first(holder):
            part.put(properties, name, markup, AFTER_DIRECTION[holder].split())
        else:
            part.prepend(element, f"<{w}{holder}>{markup}</{w}{holder}>")
