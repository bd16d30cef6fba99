"""What an entry's `raw` says, in each format."""

import json
import re
from collections.abc import Iterator

from dragoman.documents.core.document import Entry
from dragoman.projects.state import digest
from dragoman.text.plural_rules import CATEGORIES

_FORM = "|".join(CATEGORIES)
_JSON_FORM = re.compile(rf'"((?:[^"\\]|\\.)*?)({_FORM})"(?=\s*:)')
_NO_TEXT = re.compile(
    rf"""</?item\b[^<>]*>|<string\s*/>|</?string>|"[^"]*"\s*:|\b(?:{_FORM}):"""
    r"""|\{\s*""\s*\}|""|''|[\s,]|^null$|^~$"""
)
_DRAFT = re.compile(r'^#, fuzzy$|type="unfinished"|"needs_review"|[":]needs-[a-z]', re.MULTILINE)


def value_digest(format: str, raw: str) -> str:
    """It is the same for other quotes, indentation, line ends or names of a plural's keys."""
    if stem := _stem(format, raw):
        raw = raw.replace(f'"{stem}', '"')
    text = " ".join(raw.split())
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        text = text[1:-1]
    return digest(re.sub(r"""\\(?=["'])|'(?=')""", "", text))


def source_digest(format: str, entry: Entry) -> str:
    return value_digest(format, entry.raw if entry.source is None else entry.source)


def is_empty(entry: Entry) -> bool:
    """Translation platforms write an empty string for one that nobody has translated."""
    if entry.source is not None:
        return not entry.raw
    return not entry.segments and not _NO_TEXT.sub("", entry.raw)


def is_draft(entry: Entry) -> bool:
    """Whether the file itself marks the translation as not reviewed."""
    return entry.source is not None and bool(_DRAFT.search(entry.raw))


def moved(format: str, raw: str, to: Entry) -> str:
    """A plural in JSON holds its own keys."""
    old, new = _stem(format, raw), _stem(format, to.raw)
    if old is None or new is None:
        return raw
    return re.sub(rf'"{re.escape(old)}(?=(?:{_FORM})"\s*:)', lambda _: f'"{new}', raw)


def _stem(format: str, raw: str) -> str | None:
    found = _JSON_FORM.match(raw) if format == "json" else None
    return found[1] if found else None


def translations(format: str, entry: Entry) -> tuple[str, ...]:
    """The plain text of each of its forms, in a translated file."""
    raw = entry.raw
    if entry.source is None:
        return tuple(segment.source.text for segment in entry.segments)
    if not raw:
        return ()
    if format == "po":
        from dragoman.documents.bilingual import po_syntax

        unit = po_syntax.PoEntry(list(po_syntax.lines(raw)), "utf-8")
        return tuple(po_syntax.legible(unit.values[line.kind]) for line in unit.translations)
    if format == "xcstrings":
        return tuple(_values(json.loads(raw, strict=False)))
    if format in ("qt", "xliff"):
        from dragoman.documents.syntax import xml

        # With a DOCTYPE, an entity need not be declared.
        _, root = xml.parse(f'<!DOCTYPE unit SYSTEM "none">{raw}'.encode())
        forms = list(root.descendants("numerusform" if format == "qt" else "target"))
        return tuple(form.text() for form in forms or [root])
    return (raw[1:-1].replace('""', '"') if raw.startswith('"') else raw,)


def _values(node: object) -> Iterator[str]:
    for key, value in node.items() if isinstance(node, dict) else ():
        if key in ("value", "values"):
            yield from map(str, value if isinstance(value, list) else [value])
        else:
            yield from _values(value)
