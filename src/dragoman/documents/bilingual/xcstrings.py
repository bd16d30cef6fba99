"""Xcode's string catalogues. One file holds every language, and it gains the target's."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial

from dragoman.documents.core import entries
from dragoman.documents.core.catalogue import Catalogue, Syntax
from dragoman.documents.core.document import (
    Document,
    OtherFormat,
    Reading,
    Segment,
    declared_language,
)
from dragoman.documents.core.entries import Entry, Inside
from dragoman.documents.core.splice import Splice
from dragoman.documents.messages import app_message
from dragoman.documents.plurals import plural_items
from dragoman.documents.syntax import comment_notes, json_tree
from dragoman.documents.syntax.json_tree import Array, Member, Node, Object, Scalar
from dragoman.text import languages
from dragoman.text.plural_rules import CATEGORIES

_XCODE_NAMES = {"zh": "zh-Hans", "zh-cn": "zh-Hans", "zh-tw": "zh-Hant", "no": "nb"}
_REVIEW = '"needs_review"'
_SAME_LOCALE = 5  # The least `closeness` of two codes for one locale, as zh-TW and zh-Hant.

_Draft = dict[str, "_Draft"] | list["_Draft"] | Callable[[], str] | str
"""JSON that is yet to be laid out. A string is JSON already, and a function gives a text."""


def read(data: bytes, reading: Reading) -> Document:
    splice = Splice(data, reading.encoding)
    root = json_tree.parse(splice)
    if not isinstance(root, Object) or not isinstance(strings := root.get("strings"), Object):
        raise OtherFormat(1, 'not a string catalogue, as it has no "strings"; try --format json')
    if not (source := root.string("sourceLanguage")):
        raise splice.error(root.start, 'the catalogue has no "sourceLanguage"; add it')
    if reading.source != reading.target:  # With one language, only the entries are asked for.
        at = next(member.start for member in root.members if member.key == "sourceLanguage")
        reading.check_source(source, splice.line(at))
    catalogue = Catalogue(splice, reading, Syntax("brackets", marked=_marked))
    labels = _labels(strings)
    catalogue.languages = source, sorted(labels - {source})
    reader = _Reader(catalogue, root, source, _label(labels, reading.target))
    catalogue.root.start, catalogue.root.end = strings.start, strings.end
    catalogue.root.opened(Inside(strings.start + 1, strings.end - 1, ","))
    for member in strings.members:
        reader.add(member, catalogue.root.add(member.key, member.start, member.value.end))
    if reader.stale:
        splice.warnings.append(
            f"line {splice.line(reader.stale[0])}: stale strings are not translated "
            f"({len(reader.stale)} in all); set any that are in use to be managed manually"
        )
    return catalogue.document()


def _marked(raw: str, for_review: bool) -> str:
    state = _REVIEW if for_review else '"translated"'
    return re.sub(r'(?<!\\)("state"\s*:\s*)"(?:new|needs_review|translated)"', rf"\1{state}", raw)


def _labels(strings: Object) -> set[str]:
    tables = (m.value.get("localizations") for m in strings.members if isinstance(m.value, Object))
    return {m.key for table in tables if isinstance(table, Object) for m in table.members}


def _label(labels: set[str], target: str | None) -> str:
    """The target's name in this file, or else in Xcode."""
    if not target:
        return ""
    codes = ((declared_language(label), label) for label in labels)
    ranked = [(languages.closeness(code, target), label) for code, label in codes if code]
    closeness, label = max(ranked, default=(0, ""))
    if closeness >= _SAME_LOCALE:
        return label
    return _XCODE_NAMES.get(target) or languages.conventional(target)


def _texts(node: Node | None, state: str | None = None) -> Iterator[tuple[str, str | None]]:
    """Each text of a localization, with its state."""
    if isinstance(node, Object):
        state = node.string("state")
        for key, value in ((member.key, member.value) for member in node.members):
            if key in ("value", "values") or isinstance(value, Object):
                yield from _texts(value, state)
    elif isinstance(node, Array):
        for item in node.items:
            yield from _texts(item, state)
    elif node and isinstance(node.value, str):
        yield node.value, state


class _Reader:
    def __init__(self, catalogue: Catalogue, root: Object, source: str, target: str) -> None:
        self._catalogue, self._reading = catalogue, catalogue.reading
        self._splice = splice = catalogue.splice
        self._source, self._target = source, target
        first = root.members[0]
        self._colon = splice.text[first.key_end : first.value.start]
        indentation = re.search(r"[\r\n]([ \t]*)$", splice.text[root.start : first.start][-80:])
        self._indent = indentation[1] if indentation else None
        self._ascii = json_tree.escapes_all(splice)
        self.stale: list[int] = []

    def add(self, member: Member, place: entries.Member) -> None:
        splice, key, string = self._splice, member.key, self._object(member.value)
        table = string.get("localizations")
        table = self._object(table) if table else None
        original, existing = (table and table.get(code) for code in (self._source, self._target))
        sources = [text for text, _ in _texts(original)]
        if not any(sources):
            original, sources = None, [key]
        untranslated = {"", *sources}
        done = [
            state == "translated" or not (text in untranslated if state == "new" else not text)
            for text, state in _texts(existing)
        ]
        switch = string.get("shouldTranslate")
        if isinstance(switch, Scalar) and switch.value is False:
            return
        wanted = self._reading.wants(key) and self._target != self._source
        due = wanted and (self._reading.overwrite or not any(done))
        if string.string("extractionState") == "stale":
            self.stale += [member.start] if due else []
            return
        if wanted and not due and not all(done):
            splice.warnings.append(
                f"line {splice.line(member.start)}: only some forms are translated, and they "
                "stay as they are; fill in the others, or give --overwrite"
            )

        def make(entry: Entry) -> None:
            draft: _Draft | None = None
            if due and original:
                language = self._reading.source or declared_language(self._source)
                draft = self._draft(self._object(original), language)
            elif due:
                draft = {"stringUnit": {"state": _REVIEW, "value": self._text(member.start, key)}}
            self._catalogue.set_syntax(sources, app_message.apple_syntax(sources))
            comment_notes.set_limits(splice.segments, entry.note)
            # What is no prose is copied, since an app shows the key where it lacks a string.
            if not splice.segments and (entry.raw or not original):
                draft = None
            splice.edit(string.start, string.end, partial(self._with, string, entry, draft))

        value = existing or string
        entry = self._catalogue.add(key, (value.start, value.end), [place], make)
        entry.note, entry.source = string.string("comment") or "", "\n".join(sources)
        entry.raw = entry.raw if existing and any(done) else ""
        entry.texts = tuple(text for text, _ in _texts(existing))
        entry.is_draft = any(state == "needs_review" for _, state in _texts(existing))
        entry.source_span = (original.start, original.end) if original else None
        entry.read_translation = partial(self._read_translation, existing)

    def _with(self, string: Object, entry: Entry, draft: _Draft | None) -> str | None:
        """The string with its new translation."""
        value = draft if entry.kept is None else entry.kept
        if not value or not self._target:
            return None
        if entry.kept is None and entry.segments and all(s.approved for s in entry.segments):
            value = _marked(self._written(value, 4), False)
        if not isinstance(table := string.get("localizations"), Object):
            localizations: _Draft = {self._target: value}
            return self._edited(string, *self._added(string, "localizations", localizations, 3))
        if existing := table.get(self._target):
            return self._edited(string, existing.start, existing.end, self._written(value, 4))
        return self._edited(string, *self._added(table, self._target, value, 4))

    def _read_translation(self, localization: Node | None) -> list[Segment]:
        with self._splice.apart() as (segments, _):
            if isinstance(localization, Object):
                self._draft(localization, self._reading.target)
        return segments

    def _object(self, node: Node) -> Object:
        if not isinstance(node, Object):
            raise self._splice.error(node.start, "a string catalogue needs an object here; mend it")
        return node

    def _draft(self, node: Object, language: str | None) -> _Draft:
        """The translation of a localization, or of any part of one."""
        draft: dict[str, _Draft] = {}
        for key, value in ((member.key, member.value) for member in node.members):
            if not isinstance(value, Object):
                draft[key] = self._splice.text[value.start : value.end]
            elif isinstance(value.get("value") or value.get("values"), Scalar | Array):
                draft[key] = self._unit(value)
            elif key == "plural" and any(m.key in CATEGORIES for m in value.members):
                draft[key] = self._plural(value, language)
            else:
                draft[key] = self._draft(value, language)
        return draft

    def _plural(self, node: Object, language: str | None) -> _Draft:
        if any(inner.key == "plural" for inner in _members(node)):  # Each level would multiply.
            raise self._splice.error(node.start, "a plural inside a plural; use substitutions")
        variants = {m.key: self._object(m.value) for m in node.members if m.key in CATEGORIES}
        texts = {key: " ".join(t for t, _ in _texts(value)) for key, value in variants.items()}
        draft: dict[str, _Draft] = {}
        for form in plural_items.apple_forms(texts, language, self._reading.target):
            first = len(self._splice.segments)
            draft[form.category] = self._draft(variants[form.source], language)
            plural_items.set_form(self._splice.segments[first:], form)
        return dict(sorted(draft.items()))

    def _unit(self, unit: Object) -> _Draft:
        """A stringUnit, or a stringSet with its several phrases."""
        at = (unit.get("value") or unit.get("values") or unit).start
        texts = [self._text(at, text) for text, _ in _texts(unit)]
        if isinstance(unit.get("values"), Array):
            return {"state": _REVIEW, "values": texts}
        if len(texts) != 1:
            raise self._splice.error(unit.start, 'a unit needs one string as its "value"; mend it')
        return {"state": _REVIEW, "value": texts[0]}

    def _text(self, at: int, text: str) -> _Draft:
        json_tree.check_text(self._splice, at, text)
        return app_message.apple(self._splice, at, text)

    def _edited(self, node: Object, start: int, end: int, text: str) -> str:
        return self._splice.text[node.start : start] + text + self._splice.text[end : node.end]

    def _added(self, parent: Object, key: str, value: _Draft, depth: int) -> tuple[int, int, str]:
        """The edit that adds a member where Xcode would, which sorts the keys."""
        member = self._member(key, value, depth)
        if not parent.members:
            return parent.start, parent.end, self._block("{}", [member], depth - 1)
        if following := next((m for m in parent.members if m.key > key), None):
            return following.start, following.start, f"{member},{self._line(depth)}"
        end = parent.members[-1].value.end
        return end, end, f",{self._line(depth)}{member}"

    def _member(self, key: str, value: _Draft, depth: int) -> str:
        return json.dumps(key) + self._colon + self._written(value, depth)

    def _written(self, value: _Draft, depth: int) -> str:
        if isinstance(value, dict):
            members = [self._member(key, item, depth + 1) for key, item in value.items()]
            return self._block("{}", members, depth)
        if isinstance(value, list):
            return self._block("[]", [self._written(item, depth + 1) for item in value], depth)
        return value if isinstance(value, str) else json.dumps(value(), ensure_ascii=self._ascii)

    def _block(self, brackets: str, items: list[str], depth: int) -> str:
        inner = ",".join(self._line(depth + 1) + item for item in items)
        return brackets[0] + inner + self._line(depth) + brackets[1]

    def _line(self, depth: int) -> str:
        return "" if self._indent is None else self._splice.newline + self._indent * depth


def _members(node: Object) -> Iterator[Member]:
    """The object's members, at any depth."""
    for member in node.members:
        yield member
        if isinstance(member.value, Object):
            yield from _members(member.value)
