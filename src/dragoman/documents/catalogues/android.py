"""Android's strings.xml."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath

from dragoman.documents.core.catalogue import Catalogue, Syntax
from dragoman.documents.core.document import (
    Document,
    OtherFormat,
    Part,
    Reading,
    Segment,
    has_words,
)
from dragoman.documents.core.entries import Entry, Member
from dragoman.documents.core.splice import Splice
from dragoman.documents.messages import icu
from dragoman.documents.messages.message import Message, add_message
from dragoman.documents.messages.syntaxes import choosing, printf
from dragoman.documents.messages.values import is_prose
from dragoman.documents.plurals import plural_items
from dragoman.documents.plurals.categories import plural_forms
from dragoman.documents.plurals.plural_items import Item, Writer
from dragoman.documents.syntax import comment_notes, tree, xml
from dragoman.documents.syntax.tree import Element, Leaf
from dragoman.text.languages import conventional
from dragoman.text.plural_rules import CATEGORIES

_TOKEN = re.compile(r'\\u([0-9A-Fa-f]{4})|\\(.)|(")|([ \t\r\n]+)', re.DOTALL)
_ESCAPES = str.maketrans({"\\": r"\\", "'": r"\'", '"': r"\"", "\n": r"\n", "\t": r"\t"})
_REFERENCE = re.compile(r"\s*+[@?][\w.:/+*]++\s*+")
_SPACE = " \t\r\n"
_TEXTS = ("string", "plurals", "string-array")


def read(data: bytes, reading: Reading) -> Document:
    splice, root = xml.parse(data)
    if root.name != "resources":
        raise OtherFormat(
            splice.line(root.start),
            f"the root is <{root.name}>, not Android's <resources>; give --format if it is XLIFF",
        )
    if reading.in_folder and PurePosixPath(reading.name).name.startswith("donottranslate"):
        raise OtherFormat(None, "its name tells Android's tools not to translate it")
    # Translation platforms copy tools:locale from the source, so a translation's is not checked.
    if reading.source != reading.target and not reading.is_translation:
        reading.check_source(root.attributes.get("locale"), splice.line(root.start))
        locale = re.search(r":locale\s*=\s*.([\w-]+)", splice.text[root.start : root.inner_start])
        if locale and reading.target:
            start, end = (root.start + at for at in locale.span(1))
            splice.relabel(start, end, conventional(reading.target), reading.syncing)
    catalogue = Catalogue(splice, reading, Syntax("tags"))
    xml.opened(splice, catalogue.root, root)
    for resource, note in xml.commented(splice, root) if _is_translatable(root) else ():
        _resource(catalogue, resource, resource.attributes.get("description") or note)
    return catalogue.document("xmlcharrefreplace")


def _is_translatable(element: Element) -> bool:
    return element.attributes.get("translatable", "").lower() != "false"


def _kind(resource: Element) -> str | None:
    return resource.attributes.get("type") if resource.name == "item" else resource.name


def _resource(catalogue: Catalogue, resource: Element, note: str) -> None:
    splice, reading, kind = catalogue.splice, catalogue.reading, _kind(resource)
    name, product = resource.attributes.get("name", ""), resource.attributes.get("product")
    label = name if product in (None, "default") else f"{name}@{product}"
    # A string may have the same name as a resource of another kind.
    key = label if kind == "string" else f"{kind}/{label}"
    member = xml.add_member(catalogue.root, resource, key)
    if not (_is_translatable(resource) and kind in _TEXTS):
        if reading.syncing and name:
            # A copy in a language's folder would hide later changes of the source.
            span = resource.inner_start, resource.inner_end
            catalogue.add(key, span, [member]).is_optional = True
        elif kind == "array" and _is_translatable(resource) and reading.wants(name):
            _warn_of_array(splice, resource)
    elif kind == "string-array":
        xml.opened(splice, member, resource, is_list=True)
        for index, (item, own) in enumerate(xml.commented(splice, resource)):
            child = xml.add_member(member, item, str(index))
            if item.name == "item" and _is_translatable(item):
                _entry(catalogue, child, item, name, f"{label}[{index}]", f"{note} {own}".strip())
    else:
        _entry(catalogue, member, resource, name, key, note)


def _warn_of_array(splice: Splice, array: Element) -> None:
    texts = (item.text().strip() for item in array.elements("item"))
    if any(" " in text and is_prose(text) for text in texts):
        splice.warnings.append(
            f"line {splice.line(array.start)}: an <array> is not translated; make it a "
            "<string-array> if it holds text"
        )


def _entry(
    catalogue: Catalogue, member: Member, element: Element, name: str, key: str, note: str
) -> None:
    splice, reading = catalogue.splice, catalogue.reading

    def translate(entry: Entry) -> None:
        if reading.wants(name) and element.name == "plurals":
            _plurals(splice, reading, element, name)
        elif reading.wants(name):
            splice.edit(*entry.span, _string(splice, element, name))
        for segment in splice.segments:
            segment.key = key.removeprefix("plurals/")
        items = element.elements("item") if element.name == "plurals" else [element]
        texts = [item.text() for item in items]
        is_formatted = element.attributes.get("formatted") != "false"
        # Apps also set formatted="false" only to have several %s without positions.
        catalogue.set_syntax(texts, choosing.of_app(texts, printf.JAVA, is_usual=is_formatted))
        comment_notes.set_limits(splice.segments, entry.note)

    if element.inner_end < element.end:  # <string/> has no room for a value.
        span = element.inner_start, element.inner_end
        catalogue.add(key, span, [member], translate).note = note


def _plurals(splice: Splice, reading: Reading, plurals: Element, name: str) -> None:
    items, texts = dict[str, Item](), dict[str, str]()
    for item in plurals.elements("item"):
        category = item.attributes.get("quantity", "").strip()
        if category not in CATEGORIES or category in items:
            raise splice.error(
                item.start, f"each <item> needs its own quantity, out of {', '.join(CATEGORIES)}"
            )
        attributes = tree.ATTRIBUTE.finditer(splice.text, item.start, item.inner_start)
        quantity = next(each for each in attributes if each[1].rpartition(":")[2] == "quantity")
        label, value = quantity.span(quantity.lastindex or 0), (item.inner_start, item.inner_end)
        items[category] = Item(
            item.start, item.end, label, value, partial(_string, splice, item, name)
        )
        texts[category] = item.text()
    plural_items.regroup(splice, items, plural_forms(texts, reading.source, reading.target))


def _string(splice: Splice, string: Element, name: str) -> Writer:
    """Makes the string's segment, if it is prose. The writer gives what stands between its tags."""
    inner = splice.text[string.inner_start : string.inner_end]
    if not _is_translatable(string) or _REFERENCE.fullmatch(string.text()):
        return lambda: inner
    parts, escape = _parts(splice, string), xml.escaper(splice, string)
    words = "".join(part if isinstance(part, str) else " " for part in parts)
    if not has_words(parts) or not is_prose(words, name):
        return lambda: inner
    # Android ignores white space at the ends, which stays in the file.
    before, after = inner[: -len(inner.lstrip(_SPACE))], inner[len(inner.rstrip(_SPACE)) :]
    at, is_icu = string.inner_start + len(before), icu.ARGUMENT.search(words)
    if is_icu and all(isinstance(part, str) for part in parts):
        segment: Segment = add_message(splice, at, words, mnemonics=False)
    else:
        segment = splice.segment(at, parts, icu.WithPlurals)

    def write() -> str:
        if not segment.changed:
            return inner
        if isinstance(segment, Message):
            text = escape(segment.text().translate(_ESCAPES))
        else:
            text = segment.write(lambda text: escape(text.translate(_ESCAPES)))
        if re.search(r"^ |  | $", segment.translation.text):
            return f'{before}"{text}"{after}'
        return before + re.sub(r"^(<!\[CDATA\[)?([@?])", r"\1\\\2", text) + after

    return write


def _parts(splice: Splice, string: Element) -> list[Part]:
    quoted = False

    def unescaped(token: re.Match[str]) -> str:
        nonlocal quoted
        code, escaped, quote, space = token.groups()
        quoted ^= bool(quote)
        if code or escaped:
            return chr(int(code, 16)) if code else {"n": "\n", "t": "\t"}.get(escaped, escaped)
        return "" if quote else space if quoted else " "

    def parts(element: Element) -> Iterator[Part]:
        for child in element.children:
            if isinstance(child, Leaf) and child.text:
                text = (
                    child.text.lstrip(_SPACE) if child.start == string.inner_start else child.text
                )
                text = text.rstrip(_SPACE) if child.end == string.inner_end else text
                units = _TOKEN.sub(unescaped, text).encode("utf-16", "surrogatepass")
                yield units.decode("utf-16", "replace")
            elif isinstance(child, Leaf):
                yield tree.leaf_part(splice, child)
            elif child.name == "g" or not child.children:
                yield tree.whole(splice, child, "break" if child.name == "br" else "atom")
            else:
                yield from tree.around(splice, child, list(parts(child)))

    return list(parts(string))
