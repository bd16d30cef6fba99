"""Translation memories and localisation files: TMX, TBX, XLIFF and PO."""

import re
from collections.abc import Iterator
from pathlib import Path

import polib
import webencodings
from lxml import etree

from dragoman.errors import InputError, malformed_xml
from dragoman.text.charsets import declared_encoding
from dragoman.text.direction import Direction, OtherLanguagesError, TextPair
from dragoman.text.lines import find_encoding, open_bytes

MAX_PO_BYTES = 1 << 28  # polib reads a file whole.
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
# These inline elements hold the original format's codes. The others hold text.
_CODES = {"bpt", "ept", "ph", "it", "ut"}


def read_tmx(path: Path, direction: Direction, _encoding: str) -> Iterator[TextPair]:
    """A unit that lacks one of the languages is an empty pair."""
    return (pair for _, pair in tmx_pairs(path, direction))


def tmx_pairs(path: Path, direction: Direction) -> Iterator[tuple[etree._Element, TextPair]]:
    seen: set[str] = set()
    matched = False
    for unit in elements(path, "tu"):
        variants, codes = tmx_variants(unit)
        if columns := direction.find(codes):
            matched = True
            yield unit, TextPair(*(_text(variants[column].find("{*}seg")) for column in columns))
        else:
            seen.update(codes)
            yield unit, TextPair("", "")
    if not matched:
        has = f"it has {', '.join(sorted(seen)[:10])}" if seen else "it has no units"
        raise OtherLanguagesError(
            f"{path} has no unit in both {direction} ({has}); check --from and --to"
        )


def tmx_variants(unit: etree._Element) -> tuple[list[etree._Element], list[str]]:
    """With their languages, as the file writes them."""
    variants = unit.findall("{*}tuv")
    return variants, [variant.get(XML_LANG) or variant.get("lang") or "" for variant in variants]


def read_tbx(path: Path, direction: Direction, _encoding: str) -> Iterator[TextPair]:
    """Each source term of a concept, with its first target term that is not deprecated."""
    matched = False
    for entry in elements(path, "termEntry", "conceptEntry"):
        sets = [*entry.iterfind("{*}langSet"), *entry.iterfind("{*}langSec")]
        if columns := direction.find(terms.get(XML_LANG) or "" for terms in sets):
            matched = True
            sources, targets = (list(sets[column].iter("{*}term")) for column in columns)
            usable = [_text(term) for term in targets if not _is_deprecated(term)]
            yield from (TextPair(_text(term), first) for term in sources for first in usable[:1])
    if not matched:
        raise OtherLanguagesError(f"{path} has no term in both {direction}; check --from and --to")


def _is_deprecated(term: etree._Element) -> bool:
    notes = (note.text or "" for note in term.getparent().iterfind("{*}termNote"))
    return any(note.startswith(("deprecated", "superseded", "notRecommended")) for note in notes)


def read_xliff(path: Path, direction: Direction, _encoding: str) -> Iterator[TextPair]:
    """Versions 1.2 and 2. A target that is marked as untranslated counts as empty."""
    for unit in elements(path, "trans-unit", "segment"):
        source, target = xliff_languages(unit)
        reverse = direction.is_reversed(f"{path}, line {unit.sourceline}:", source, target)
        pair = xliff_pair(unit)
        yield TextPair(*(reversed(pair) if reverse else pair))


def xliff_pair(unit: etree._Element) -> TextPair:
    translation = unit.find("{*}target")
    if translation is not None and translation.get("state") in ("new", "needs-translation"):
        translation = None
    return TextPair(_text(unit.find("{*}source")), _text(translation))


def xliff_languages(unit: etree._Element) -> tuple[str | None, str | None]:
    """The source's and the target's, as the file writes them."""
    holders = list(unit.iterancestors("{*}file", "{*}xliff"))
    source, target = (
        next(filter(None, (holder.get(key) for holder in holders for key in keys)), None)
        for keys in (("source-language", "srcLang"), ("target-language", "trgLang"))
    )
    return source, target


def read_catalogue(path: Path, encoding: str) -> tuple[polib.POFile, list[str]]:
    """A PO file, and the lines that its entries' numbers count."""
    with open_bytes(path) as file:
        data = file.read(MAX_PO_BYTES + 1)
    if len(data) > MAX_PO_BYTES:
        raise InputError(f"{path} is larger than {MAX_PO_BYTES >> 20} MiB; split it")
    charset = declared_encoding(data, "po", lenient=True) or find_encoding(encoding)
    try:
        text, _ = webencodings.decode(data, charset, "strict")
        # polib would end a line at any of these. The last line feed keeps it from taking the
        # text for a file's name.
        text = re.sub("[\v\f\x1c-\x1e\x85\u2028\u2029]", " ", text) + "\n"
        return polib.pofile(text), text.splitlines()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: not {charset.name} text; mend its charset"
        ) from None
    except OSError as error:
        found = re.search(r"line (\d+)", str(error))
        place = f"{path}, line {found[1]}" if found else path
        raise InputError(f"{place}: not PO syntax; `msgfmt --check` shows the fault") from error


def read_po(path: Path, direction: Direction, encoding: str) -> Iterator[TextPair]:
    """A fuzzy entry counts as empty. A plural entry gives its singular and its first plural."""
    catalogue, _ = read_catalogue(path, encoding)
    reverse = direction.is_reversed(str(path), None, catalogue.metadata.get("Language"))
    for entry in catalogue:
        if entry.obsolete:
            continue
        pairs = [(entry.msgid, entry.msgstr or entry.msgstr_plural.get(0, ""))]
        if 1 in entry.msgstr_plural:
            pairs.append((entry.msgid_plural, entry.msgstr_plural[1]))
        for source, target in pairs:
            pair = (source, "" if entry.fuzzy else target)
            yield TextPair(*(reversed(pair) if reverse else pair))


def elements(path: Path, *names: str) -> Iterator[etree._Element]:
    """Each is freed after use. No outside entity is read, and libxml2 bounds the inner ones."""
    with open_bytes(path) as file:
        events = etree.iterparse(
            file,
            tag=[f"{{*}}{name}" for name in names],
            resolve_entities="internal",
            no_network=True,
            remove_comments=True,
            remove_pis=True,
        )
        try:
            for _, element in events:
                yield element
                element.clear()
                for node in (element, *element.iterancestors()):
                    while node.getprevious() is not None:
                        del node.getparent()[0]
        except etree.XMLSyntaxError as error:
            raise InputError(f"{path}, line {error.lineno or 1}: {malformed_xml(error)}") from error


def _text(element: etree._Element | None) -> str:
    if element is None or etree.QName(element).localname in _CODES:
        return ""
    return (element.text or "") + "".join(_text(child) + (child.tail or "") for child in element)
