"""HTML: its text, and the attributes that a reader sees or hears."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from dragoman.documents.core.document import Document, Part, Reading, has_words
from dragoman.documents.core.splice import Splice
from dragoman.documents.html import labels as html_labels
from dragoman.documents.html import linked_data
from dragoman.documents.html.labels import Attribute, Labels
from dragoman.documents.syntax import html_tree, tree
from dragoman.documents.syntax.references import Spelling
from dragoman.documents.syntax.tree import Element, Leaf, Node
from dragoman.text.charsets import declared_encoding
from dragoman.text.marked import Mark
from dragoman.text.neighbours import Named, is_raised, parted
from dragoman.text.protected import protected_spans

INLINE = frozenset(
    "a abbr acronym b bdi bdo big br cite code data del dfn em font i img input ins kbd mark math "
    "nobr picture q rb rp rt rtc ruby s samp small source span strike strong sub sup svg time tt u "
    "var wbr".split()
)
# These tags and custom elements are inline within a sentence, and blocks elsewhere.
_CONTROLS = frozenset("button label output slot".split())
_EMBEDDED = frozenset("audio canvas iframe meter object progress select textarea video".split())
_PRONUNCIATION = frozenset("rp rt rtc".split())
_CODE = _PRONUNCIATION | set("code kbd math pre samp script style svg textarea tt var".split())
_VISIBLE = {
    *"alt title placeholder label summary aria-label aria-description".split(),
    *"aria-placeholder aria-roledescription aria-valuetext".split(),
}
_DESCRIBING = re.compile("(og:|twitter:)?(description|title|image:alt)|keywords", re.IGNORECASE)
_SPACE = re.compile(r"[ \t\r\n\f]+")
_KEEPS_LINES = re.compile(r"white-space\s*:\s*(?:pre|break-spaces)", re.IGNORECASE)
_VERSE = re.compile("poe(?:m|try)|verse|stanza|lyrics", re.IGNORECASE)
_PROSE = re.compile(r"(?<![^\s])(?:[^\W\d_]{1,20}[,;.]?\s{1,20}){12}")

_ROMAN_NUMERAL = re.compile(r"\W*+(?=[IVXL])(?:XL|L?X{0,3})(?:IX|IV|V?I{0,3})\W*", re.I)
_PAGE_NUMBERS = frozenset("doc-pagebreak pagebreak pagenum x-ebookmaker-pageno".split())
_BEFORE_A_NOTE = re.compile(r"[^\W\d]{3}$|[^\w\s]$")


def decoded(data: bytes, reading: Reading) -> Splice:
    return Splice(data, declared_encoding(data, "html", lenient=True) or reading.encoding)


def read(data: bytes, reading: Reading) -> Document:
    splice = decoded(data, reading)
    root = parse(splice, reading)
    for top in root.elements("html") if reading.target else ():
        for each in html_labels.attributes(splice, top):
            if each.name in html_labels.LANGUAGE:
                reading.check_source(each.value, splice.line(each.start))
    translate_page(splice, root, reading, lambda: any(s.changed for s in splice.segments))
    return splice.document("xmlcharrefreplace")


def parse(splice: Splice, reading: Reading) -> Element:
    is_xml = reading.name.lower().endswith(".xhtml") or splice.text.startswith("<?xml")
    return html_tree.parse_page(splice, is_xml)


def translate_page(
    splice: Splice, root: Element, reading: Reading, changed: Callable[[], bool], book: bool = False
) -> None:
    """Translates a page. Its language and direction are updated only if `changed` says so."""
    labels = Labels(splice, reading, changed)
    labels.add_direction(root, lambda block: is_translated(block.name, block.attributes))
    _Reader(splice, labels, book).block(root, True, False)


def translate(splice: Splice, element: Element) -> None:
    """Translates HTML that stands inside a file of another format."""
    splice.html_spans.append((element.start, element.end))
    labels = Labels(splice, Reading(None, None), lambda: False)
    _Reader(splice, labels, book=False).block(element, True, False)


def is_translated(name: str, attributes: Mapping[str, str], inherited: bool = True) -> bool:
    setting = attributes.get("translate", "inherit").strip().lower()
    if setting == "no" or "notranslate" in attributes.get("class", "").split():
        return False
    if _local(name) in _CODE:
        return setting in ("", "yes") and name not in ("script", "style")
    return inherited or setting in ("", "yes")


def is_numeral(parts: Sequence[Part]) -> bool:
    """Whether the text is only a Roman numeral. The "I" that heads a chapter is no pronoun."""
    return bool(_ROMAN_NUMERAL.fullmatch("".join(p for p in parts if isinstance(p, str))))


class _Reader:
    def __init__(self, splice: Splice, labels: Labels, book: bool) -> None:
        self._splice, self._labels, self._book = splice, labels, book

    def block(self, element: Element, inherited: bool, keeps_lines: bool) -> None:
        """Both flags are inherited: whether to translate, and whether white space counts."""
        on = self._enter(element, inherited)
        keeps_lines |= element.name in ("pre", "textarea")
        keeps_lines |= bool(_KEEPS_LINES.search(element.attributes.get("style", "")))
        for inline, run in _runs(element.children):
            if on and inline and not _stand_apart(run):
                self._sentences(run, keeps_lines)
                continue
            for child in run:
                if isinstance(child, Element):
                    self.block(child, on, keeps_lines)

    def _sentences(self, run: Sequence[Node], keeps_lines: bool) -> None:
        markup = list[str]()
        parts = parted(self._parts(run, markup, has_words(_bare_text(run))))
        if is_numeral(parts):
            return
        parts = parts if keeps_lines else tree.flowed(parts, _SPACE)
        self._splice.translate(run[0].start, run[-1].end, parts, Spelling(markup).escape)

    def _parts(self, nodes: Sequence[Node], markup: list[str], sentence: bool) -> Iterator[Named]:
        """`markup` collects the text as it is spelt. A `sentence` has words outside elements."""
        splice, before = self._splice, ""
        for node in nodes:
            if isinstance(node, Leaf):
                if node.kind == "text":
                    markup.append(splice.text[node.start : node.end])
                yield tree.leaf_part(splice, node), ""
                before = node.text[-3:]
                continue
            text = node.text()
            raised = is_raised(node.name, text, before)
            foreign = sentence and self._labels.other_language(node)
            words = text.strip() and not (raised or foreign or node.name in _EMBEDDED)
            if words and self._is_translated(node, True):
                self._enter(node, True)
                inner = list(self._parts(node.children, markup, sentence))
                opening, *closing = tree.around(splice, node, [])
                yield from [(opening, node.name), *inner, *((c, node.name) for c in closing)]
            else:
                self.block(node, not (raised or foreign), False)
                # A note's number hangs on a word, while the 2 of H2O is part of one.
                is_note = node.name == "sup" and (not before or _BEFORE_A_NOTE.search(before))
                yield from self._whole(node, text, bool(is_note))
            before = text[-3:]

    def _whole(self, element: Element, text: str, is_note: bool) -> Iterator[Named]:
        raw = self._splice.raw(element.start, element.end)
        is_picture = _local(element.name) in _EMBEDDED | {"img", "input", "svg"}
        if element.name == "br" or any(element.descendants("br")):
            yield Mark("break", raw), ""
        elif is_note or element.name in _PRONUNCIATION or numbers_pages(element):
            yield Mark("anchor", raw), ""
        elif text.strip() or is_picture or any(element.elements()):
            yield Mark("atom", raw), ""
        else:
            yield Mark("anchor", raw), ""
            if text.isspace():
                yield " ", ""

    def _is_translated(self, element: Element, inherited: bool) -> bool:
        name, get = element.name, element.attributes.get
        if name == "pre" and _VERSE.search(f"{get('class')} {get('epub:type')}"):
            name = "" if self._book else name  # On a page it may name a programming language.
        if _is_address(element) or numbers_pages(element):
            return False
        return is_translated(name, element.attributes, inherited)

    def _enter(self, element: Element, inherited: bool) -> bool:
        """Translates the element's attributes, and tells whether its content is translated."""
        wanted = is_translated("", element.attributes, inherited)
        if wanted and element.attributes and not numbers_pages(element):
            visible = _visible_attributes(element)
            for each in html_labels.attributes(self._splice, element):
                if each.name in visible and has_words([each.value]):
                    self._value(each)
        if wanted and element.name == "script":
            linked_data.translate(self._splice, element, self._labels)
        on = self._is_translated(element, inherited)
        # Word labels its spans with the writer's keyboard, whatever they hold.
        if on and element.name != "span" and (other := self._labels.other_language(element)):
            if element.name not in INLINE and has_words([element.text()]):
                self._warn(element, f"its language is {other}; remove that label to translate it")
            return False
        if on or element.name == "html":
            self._labels.relabel(element)
        elif wanted:
            self._warn_of_prose(element)
        return on

    def _warn_of_prose(self, element: Element) -> None:
        if _local(element.name) == "svg":
            texts = element.descendants("text", "svg:text")
            prose = any(
                has_words([text.text()]) and "translate" not in text.attributes for text in texts
            )
        else:
            is_plain = self._book and element.name == "pre" and not element.first("code")
            prose = is_plain and bool(_PROSE.search(element.text()))
        if prose:
            self._warn(element, 'its layout is fixed; give it translate="yes" to translate it')

    def _warn(self, element: Element, cause: str) -> None:
        line = self._splice.line(element.start)
        self._splice.warnings.append(
            f"line {line}: the text of <{element.name}> is not translated, since {cause}"
        )

    def _value(self, attribute: Attribute) -> None:
        _, value, start, end, quote, _ = attribute
        segment = self._splice.segment(start, tree.flowed([value], _SPACE))
        escape = Spelling([self._splice.text[start:end]], quote or '"').escape
        added = "" if quote else '"'
        self._splice.edit(
            start, end, lambda: added + segment.write(escape) + added if segment.changed else None
        )


def _local(name: str) -> str:
    """XHTML may give SVG and MathML a prefix."""
    return name.partition(":")[2] if name.endswith((":svg", ":math")) else name


def _visible_attributes(element: Element) -> set[str]:
    get = element.attributes.get
    if element.name == "meta" and _DESCRIBING.fullmatch(get("name") or get("property") or ""):
        return {*_VISIBLE, "content"}
    if element.name == "input" and get("type", "").lower() in ("submit", "button", "reset"):
        return {*_VISIBLE, "value"}
    return _VISIBLE


def _is_address(element: Element) -> bool:
    """Whether it is a link that shows a URL, a tag or a user's name, cut up by elements.

    Mastodon hides the ends of a URL so: <span class="invisible">https://</span>.
    """
    if element.name != "a" or not any(element.elements()):
        return False
    text = element.text().strip()
    if not text or _SPACE.search(text):
        return False
    return text[0] in "#@" or any(span[:2] == (0, len(text)) for span in protected_spans(text))


def numbers_pages(element: Element) -> bool:
    """Whether it shows where a page of the printed book began, often within a sentence."""
    kinds = (element.attributes.get(name, "") for name in ("class", "role", "epub:type"))
    return not _PAGE_NUMBERS.isdisjoint(" ".join(kinds).split()) and len(element.text().split()) < 3


def _bare_text(nodes: Sequence[Node]) -> list[str]:
    return [node.text for node in nodes if isinstance(node, Leaf)]


def _runs(nodes: Sequence[Node]) -> Iterator[tuple[bool, list[Node]]]:
    """Each stretch of text and inline elements, and each stretch of blocks."""
    for inline, indices in itertools.groupby(range(len(nodes)), partial(_is_inline, nodes)):
        yield inline, [nodes[at] for at in indices]


def _is_inline(nodes: Sequence[Node], at: int) -> bool:
    node = nodes[at]
    if isinstance(node, Leaf) or _local(node.name) in ("svg", "math"):
        return True
    if node.name in INLINE:
        return _holds_no_block(node)
    if node.name in _EMBEDDED:
        return _is_in_sentence(nodes, at)
    is_control = node.name in _CONTROLS or "-" in node.name or ":" in node.name
    return is_control and _is_in_sentence(nodes, at) and _holds_no_block(node)


def _holds_no_block(element: Element) -> bool:
    return all(_is_inline(element.children, at) for at in range(len(element.children)))


def _is_in_sentence(nodes: Sequence[Node], at: int) -> bool:
    """Whether a sentence runs on after the node at that index."""
    before = "".join(_bare_text(nodes[at - 1 : at])).rstrip()[-1:]
    following = "".join(_bare_text(nodes[at + 1 : at + 2])).lstrip()[:1]
    return following.islower() or (before.isalpha() and following in tuple(".,;:!?"))


def _stand_apart(run: Sequence[Node]) -> bool:
    """Whether the run is links or labels side by side, as in a menu, and so is no sentence."""
    if has_words(_bare_text(run)):
        return False
    elements = [node for node in run if isinstance(node, Element)]
    if len(elements) > 1 and any(element.name not in ("a", "span") for element in elements):
        return False
    # Word processors put all of a sentence into spans, with its spaces.
    worded = [(element, text) for element in elements if (text := element.text()).strip()]
    return not any(
        "span" in (left.name, right.name) and _runs_on(first, second, right.start - left.end)
        for (left, first), (right, second) in itertools.pairwise(worded)
    )


def _runs_on(left: str, right: str, distance: int) -> bool:
    """Whether two texts are one sentence. `distance` is the length of the markup between them."""
    if distance:
        return distance == 1 and right[0].islower() and " " not in left.strip()
    is_initial = len(left) == 1 and left.isalpha() and right[0].isalpha()
    return is_initial or bool(re.search(r"\S[ \xa0]\Z", left[-2:]) or re.match(r"[ \xa0]\S", right))
