"""The language and the direction of writing that an HTML page names."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from dragoman.documents.core.document import Reading, declared_language, has_words
from dragoman.documents.core.locales import Language, described
from dragoman.documents.core.splice import Splice
from dragoman.documents.syntax import tree
from dragoman.documents.syntax.references import unescape
from dragoman.documents.syntax.tree import Element
from dragoman.text import languages

LANGUAGE = ("lang", "xml:lang")
_PAGE = ("html", "body")
_BLOCKS = "article aside blockquote div dl figure h1 h2 h3 h4 h5 h6 main ol p section table ul"


class Attribute(NamedTuple):
    name: str
    value: str
    start: int
    """Where the value begins."""
    end: int
    quote: str
    """The mark around the value, if it has one."""
    whole: tuple[int, int]


def attributes(splice: Splice, element: Element) -> Iterator[Attribute]:
    """The element's attributes that have a value, with their offsets."""
    start = element.start + 1 + len(element.name)
    for found in tree.ATTRIBUTE.finditer(splice.text, start, element.inner_start):
        if (group := found.lastindex or 0) > 1:
            quote = {2: '"', 3: "'"}.get(group, "")
            value = unescape(found[group])
            yield Attribute(found[1].lower(), value, *found.span(group), quote, found.span())


def is_right_to_left(code: str | None) -> bool:
    return bool(code and described(code).right_to_left)


def same_language(one: str | None, other: str | None) -> bool:
    return bool(one and other and languages.same(one, other))


class Labels:
    def __init__(self, splice: Splice, reading: Reading, changed: Callable[[], bool]) -> None:
        """No label changes unless `changed` says that some text did."""
        self._splice, self._changed = splice, cache(changed)
        self._source, self._target = reading.source, reading.target
        self._rtl = is_right_to_left(reading.target)
        self._turns = self._rtl != is_right_to_left(reading.source)

    def other_language(self, element: Element) -> str | None:
        """The language that the element names, if it is known to differ from the source's."""
        label = next(filter(None, map(element.attributes.get, LANGUAGE)), None)
        code = declared_language(label) if self._source and element.name not in _PAGE else None
        return label if code and not same_language(code, self._source) else None

    def relabel(self, element: Element) -> None:
        """Updates the language and the direction of an element that is translated."""
        names_language = element.attributes.get("http-equiv", "").lower() == "content-language"
        if element.attributes.get("property") == "og:locale" and self._target:
            self._relabel_locale(element, described(self._target))
        labels = (*LANGUAGE, "content") if names_language else LANGUAGE
        if not self._target or element.attributes.keys().isdisjoint((*labels, "dir")):
            return
        is_page = element.name in _PAGE
        for each in attributes(self._splice, element):
            if each.name in labels and (is_page or self._is_source(each.value)):
                self._replace(each.start, each.end, languages.conventional(self._target))
            is_wrong = each.name == "dir" and each.value.lower() == ("ltr" if self._rtl else "rtl")
            # Within a page, the other direction may be that of a number or a foreign name.
            if is_wrong and (is_page or (self._turns and has_words([element.text()]))):
                self._turn(each)

    def relabel_value(self, label: str, start: int, end: int) -> None:
        if self._target and self._is_source(label):
            self._replace(start, end, languages.conventional(self._target))

    def _relabel_locale(self, element: Element, target: Language) -> None:
        """Open Graph wants a language with its region, as in de_DE."""
        locale = "_".join(filter(None, [languages.primary(target.code), target.region]))
        for each in attributes(self._splice, element):
            if each.name == "content" and self._is_source(each.value):
                self._replace(each.start, each.end, locale)

    def _is_source(self, label: str) -> bool:
        return same_language(declared_language(label), self._source)

    def _turn(self, direction: Attribute) -> None:
        start, end = direction.whole
        if self._rtl:
            self._replace(direction.start, direction.end, "rtl")
        else:
            self._replace(start - (self._splice.text[start - 1] == " "), end, "")

    def add_direction(self, root: Element, is_translated: Callable[[Element], bool]) -> None:
        """Adds dir="rtl", if the target needs it, to the page or to each block of a fragment."""
        page = root.first("html") or root.first("body")
        blocks = filter(is_translated, root.elements(*_BLOCKS.split()))
        for element in ([page] if page else blocks) if self._rtl else ():
            if "dir" not in element.attributes:
                last = list(attributes(self._splice, element))[-1:]
                at = last[0].whole[1] if last else element.start + 1 + len(element.name)
                self._replace(at, at, ' dir="rtl"')

    def _replace(self, start: int, end: int, text: str) -> None:
        self._splice.edit(start, end, lambda: text if self._changed() else None)
