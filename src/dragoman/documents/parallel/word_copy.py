"""Takes out of a Word paragraph's translation what its source has, and may stand only once."""

from dragoman.documents.parallel.fragments import Fragment, Tagged
from dragoman.documents.syntax.tree import Element

_ONCE = frozenset(
    "alternatecontent annotationref bookmarkend bookmarkstart commentrangeend commentrangestart "
    "commentreference del drawing endnoteref endnotereference footnoteref footnotereference "
    "movefrom movefromrangeend movefromrangestart movetorangeend movetorangestart object permend "
    "permstart pict rprchange sdtendpr sdtpr".split()
)
_WITH_IDS = frozenset("ins moveto sdt sdtcontent".split())
# Any other field becomes the text that it shows. A caption's would count its figure twice.
_REPEATABLE_FIELDS = frozenset(
    "DATE HYPERLINK NOTEREF NUMPAGES PAGE PAGEREF SECTIONPAGES STYLEREF TIME".split()
)


def repeated(runs: str) -> str:
    fragment = Fragment(runs, is_xml=True)
    kept = _repeatable_fields(fragment.root)

    def rewrite(element: Element, tagged: Tagged) -> str:
        name = _local(element.name)
        if name in _ONCE or begins_page(name, _attribute(element, "type")):
            return ""
        if name in ("fldchar", "instrtext") and element.start not in kept:
            return ""
        if name == "fldsimple" and not _is_repeatable(_attribute(element, "instr")):
            return tagged.inner
        return tagged.inner if name in _WITH_IDS else "".join(tagged)

    return fragment.rewritten(rewrite)


def begins_page(name: str, kind: str) -> bool:
    return name == "br" and kind in ("page", "column")


def _repeatable_fields(root: Element) -> set[int]:
    """The starts of their marks and codes. A field that goes on in another paragraph is none."""
    kept: set[int] = set()
    begun: list[list[Element]] = []
    waiting = list(root.elements())[::-1]
    while waiting:
        element = waiting.pop()
        waiting += list(element.elements())[::-1]
        kind = _attribute(element, "fldchartype")
        if kind == "begin":
            begun.append([])
        if begun and (kind or _local(element.name) == "instrtext"):
            begun[-1].append(element)
        if begun and kind == "end":
            field = begun.pop()
            if _is_repeatable("".join(each.text() for each in field)):
                kept.update(each.start for each in field)
    return kept


def _is_repeatable(code: str) -> bool:
    return not _REPEATABLE_FIELDS.isdisjoint(code.upper().split()[:1])


def _local(name: str) -> str:
    return name.rpartition(":")[2]


def _attribute(element: Element, name: str) -> str:
    return next((v for key, v in element.attributes.items() if _local(key) == name), "")
