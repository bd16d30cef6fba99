"""The text and the inline codes of a source or a target, in XLIFF and in TMX."""

import re
import sys
from collections.abc import Iterable
from contextlib import suppress

from lxml import etree

from dragoman.documents.core.units import Code, Token, plain, tagged

GAP = "\r"
"""A place between two sentences that may need a space. XML reads line ends as line feeds."""
_CONTEXT = re.compile(r"(?:x-)?(?:(?:gettext-|po-)?msgctxt|context)", re.IGNORECASE)
_AROUND = {"g", "pc", "hi"}
_ALONE = {"x", "ph", "it", "ut"}
_OPENING = {"bx": "bx", "bpt": "bpt", "sc": "pc"}  # XLIFF 2 may write a <pc> as <sc> and <ec>.
_CLOSING = {"ex": "bx", "ept": "bpt", "ec": "pc"}


class Content:
    def __init__(self, element: etree._Element | None, source: "Content | None" = None) -> None:
        """A target is given its `source`, so that the same code gets the same tag in both."""
        self.tokens: list[Token] = []
        self.has_entity = False
        self.sentences: dict[str, bool] = {}
        """Where a tool has marked the sentences: whether each has any text, by its id."""
        self.natives: dict[str, list[str]] = source.natives if source else {}
        """For each tag, the original format's codes that the unit has under that tag."""
        self._opened: dict[str, Code] = {}
        self._sentence_end = -1
        if element is not None:
            self._read(element)

    def _read(self, element: etree._Element) -> None:
        self._text(element.text)
        for child in element:
            if isinstance(child.tag, str):
                self._element(child)
            self.has_entity |= child.tag is etree.Entity
            self._text(child.tail)

    def _text(self, text: str | None) -> None:
        if text:
            self.tokens.append(text.replace("\r\n", "\n").replace("\r", "\n"))

    def _element(self, code: etree._Element) -> None:
        name, id = code.tag.rpartition("}")[2], code.get("id", "").strip()
        link = code.get("startRef") or code.get("rid") or code.get("i") or id
        if name == "cp":
            self.tokens.append(_character(code.get("hex", "")))
        elif name in _AROUND:
            tag = self._tag(name, code, is_native=False)
            self.tokens.append(Code("open", id, f"<{tag}>"))
            self._read(code)
            self.tokens.append(Code("close", id, f"</{tag}>"))
        elif name in _OPENING:
            self.tokens.append(opened := Code("open", id, f"<{self._tag(_OPENING[name], code)}>"))
            self._opened[link] = opened
        elif name in _CLOSING:
            own = (
                Code("open", id, f"<{self._tag(_CLOSING[name], code)}>")
                if not self._opened
                else None
            )
            opened = own or self._opened.pop(self._partner(link, id))
            self.tokens.append(Code("close", opened.id, f"</{opened.tag[1:]}"))
        elif name in _ALONE:
            alone = Code("alone", id, f"<{self._tag(name, code)}/>")
            if code.get("pos") in ("open", "close"):  # The half of a pair, in XLIFF's <it>.
                alone = self._half(alone, code.get("pos") == "open", link)
            self.tokens.append(alone)
        elif code.get("mtype") == "seg":
            self._sentence(code)
        elif "delete" not in code.get("mtype", "") and code.get("tctype") != "del":
            self._read(code)  # In a tracked change, only what was added counts.

    def _partner(self, link: str, id: str) -> str:
        """Some tools number a closing code on its own. It then closes the last that was opened."""
        by_id = (key for key, opened in reversed(self._opened.items()) if opened.id == id)
        return link if link in self._opened else next(by_id, next(reversed(self._opened)))

    def _half(self, code: Code, opens: bool, link: str) -> Code:
        if opens:
            self._opened[link] = code
            return Code("open", code.id, code.tag)
        opened = self._opened.pop(self._partner(link, code.id)) if self._opened else code
        return Code("close", opened.id, code.tag)

    def _sentence(self, element: etree._Element) -> None:
        if self._sentence_end == len(self.tokens):  # The space between two is often left out.
            self.tokens.append(GAP)
        start = len(self.tokens)
        self._read(element)
        self._sentence_end = len(self.tokens)
        has_text = any(isinstance(token, str) and token.strip() for token in self.tokens[start:])
        self.sentences[element.get("mid", "")] = has_text

    def _tag(self, name: str, code: etree._Element, is_native: bool = True) -> str:
        # A <sub> in a code holds text that is translated, and so is no part of the code.
        native = (code.text or "") + "".join(sub.tail or "" for sub in code) if is_native else ""
        # TMX matches codes across languages by `x`, and where that is left out, by what they hold.
        id = re.sub(r"\W", "_", code.get("id") or code.get("x") or code.get("startRef") or "")
        natives = self.natives.setdefault(tag := f"{name}{id[-24:]}", [])
        if native not in natives:
            natives.append(native)
        version = natives.index(native) + 1
        return f"{tag}{version}" if not id else tag if version == 1 else f"{tag}-changed"


def _character(hexadecimal: str) -> str:
    with suppress(ValueError):
        if 0 <= (number := int(hexadecimal, 16)) <= sys.maxunicode:
            return chr(number).encode(errors="replace").decode()
    return "\ufffd"


def texts(
    source: etree._Element | None, target: etree._Element | None
) -> tuple[str, str, tuple[str, str] | None]:
    """Gives both texts without their codes, and then both with tags if there are any codes."""
    if source is not None and target is not None and not len(source) and not len(target):
        return source.text or "", target.text or "", None
    ours = Content(source)
    one, other = ([" " if t == GAP else t for t in c.tokens] for c in (ours, Content(target, ours)))
    return plain(one), plain(other), (tagged(one), tagged(other))


def context(elements: Iterable[etree._Element], attribute: str) -> str:
    """The msgctxt that a converter has kept in one of these properties or notes."""
    named = (each.text or "" for each in elements if _CONTEXT.fullmatch(each.get(attribute, "")))
    # Trados keeps the hashes of a unit's neighbours under the same name.
    return next((text for text in named if not re.fullmatch(r"-?\d+, -?\d+", text)), "")
