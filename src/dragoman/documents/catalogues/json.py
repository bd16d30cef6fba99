"""JSON catalogues: nested or flat keys, i18next, ARB and the messages of web extensions."""

import json
import re
import string
from collections.abc import Callable, Sequence
from functools import partial

from dragoman.documents.catalogues import keyed
from dragoman.documents.core.document import Document, Entry, Reading
from dragoman.documents.core.splice import Splice
from dragoman.documents.messages import escaping
from dragoman.documents.messages.message import Message, add_message
from dragoman.documents.messages.values import is_prose
from dragoman.documents.plurals import plural_groups
from dragoman.documents.syntax import json_tree
from dragoman.documents.syntax.json_tree import Array, Member, Node, Object, Scalar
from dragoman.text.languages import conventional
from dragoman.text.plural_rules import CATEGORIES

_MESSAGES = {"message", "defaultMessage"}
# These keys stand beside a message, and are meant for translators.
_NOTES = {"description", "placeholders", "context", "id", "meaning", "comment"}
_FORM = re.compile(rf"(|.*[_.-])({'|'.join(CATEGORIES)})", re.DOTALL)


def read(data: bytes, reading: Reading) -> Document:
    splice = Splice(data, reading.encoding)
    _Reader(splice, reading).value(json_tree.parse(splice), "", "")
    return splice.document()


def _text(node: Node) -> str | None:
    return node.value if isinstance(node, Scalar) and isinstance(node.value, str) else None


def _path(parent: str, key: str) -> str:
    return f"{parent}.{key}" if parent else key


class _Reader:
    def __init__(self, splice: Splice, reading: Reading) -> None:
        self._splice, self._reading = splice, reading
        self._spelt = partial(json.dumps, ensure_ascii=json_tree.escapes_all(splice))

    def value(self, node: Node, key: str, note: str) -> None:
        splice = self._splice
        keyed.check_key(splice, node.start, key)
        if isinstance(node, Object):
            self._object(node, key)
        elif isinstance(node, Array):
            for index, item in enumerate(node.items):
                self.value(item, _path(key, str(index)), note)
        elif isinstance(text := node.value, str):
            with splice.entry(key, node.start, node.end, note):
                if self._reading.wants(key) and is_prose(text, key):
                    json_tree.check_text(splice, node.start, text)
                    message = add_message(splice, node.start, text, syntax=keyed.LIBRARY_SYNTAX)
                    escaping.escape([message])
                    splice.edit(node.start, node.end, partial(self._if_changed, message))
        else:
            self._setting(node, key)

    def _setting(self, node: Node, key: str) -> None:
        if self._reading.syncing:
            with self._splice.entry(key, node.start, node.end):
                pass

    def _if_changed(self, message: Message) -> str | None:
        return self._spelt(message.text()) if message.changed else None

    def _object(self, node: Object, path: str) -> None:
        members = node.members
        keys = {member.key for member in members}
        if path and keys <= _MESSAGES | _NOTES and keys & _MESSAGES:
            note = node.string("description") or node.string("comment") or node.string("context")
            for member in members:
                if member.key in _MESSAGES:
                    # A lone message takes its parent's key, which is the one the program uses.
                    is_only = len(keys & _MESSAGES) == 1 and _text(member.value) is not None
                    self.value(
                        member.value, path if is_only else f"{path}.{member.key}", note or ""
                    )
            return
        notes = {
            member.key[1:]: member.value.string("description") or ""
            for member in members
            if member.key.startswith("@") and isinstance(member.value, Object)
        }
        groups = self._groups(members)
        grouped = {index for group in groups.values() for index in group}
        for index, member in enumerate(members):
            if index in groups:
                self._plural(members, groups[index], path)
            elif member.key == "@@locale":
                self._locale(member.value)
            elif member.key.startswith(("@@", "@metadata")):  # Such as the translators' names.
                self._setting(member.value, _path(path, member.key))
            elif index not in grouped and not member.key.startswith(("@", "$schema")):
                self.value(member.value, _path(path, member.key), notes.get(member.key, ""))

    def _locale(self, node: Node) -> None:
        if (declared := _text(node)) is not None and (target := self._reading.target):
            self._reading.check_source(declared, self._splice.line(node.start))
            self._splice.relabel(node.start, node.end, f'"{conventional(target, "_")}"')

    def _groups(self, members: Sequence[Member]) -> dict[int, list[int]]:
        """The indices of each plural's forms, by the first: one, item_one or item.one."""
        by_stem: dict[str, dict[str, int]] = {}
        for index, member in enumerate(members):
            if (form := _FORM.fullmatch(member.key)) and _text(member.value) is not None:
                by_stem.setdefault(form[1], {}).setdefault(form[2], index)
        # Beside other keys, "one" and "other" are ordinary words.
        if any(not (m.key in (*CATEGORIES, *_NOTES) or m.key.isdigit()) for m in members):
            by_stem.pop("", None)
        groups = {}
        for stem, indices in by_stem.items():
            texts = {name: _text(members[index].value) or "" for name, index in indices.items()}
            is_ordinal = stem.endswith("_ordinal_") and "other" in texts
            is_plural = is_ordinal or plural_groups.is_plural(texts, self._reading.source)
            if is_plural and not stem.startswith("@"):
                groups[min(indices.values())] = list(indices.values())
        return groups

    def _plural(self, siblings: Sequence[Member], indices: list[int], path: str) -> None:
        """Reads a plural. Its entry has the key of the form `other`, which every language has."""
        splice, reading, own = self._splice, self._reading, [siblings[i] for i in indices]
        stem = own[0].key.rstrip(string.ascii_lowercase)
        members = [
            plural_groups.Member(m.key[len(stem) :], m.start, m.value.end, _text(m.value) or "")
            for m in own
        ]
        gap, is_apart = self._gap(siblings, indices[0]), indices[-1] - indices[0] >= len(indices)
        key = keyed.check_key(splice, own[0].start, _path(path, stem + "other"))
        names = [_path(path, stem[:-1]) if stem else path]
        names += [_path(path, member.key) for member in own]
        start, end = members[0].start, members[0 if is_apart else -1].end
        texts = {member.name: member.text for member in members}
        with splice.entry(key, start, end) as entry:
            entry.stem = splice.text[start + 1 : own[0].key_end - 1 - len(members[0].name)]
            if is_apart:
                entry.raw = gap.join(splice.text[m.start : m.end] for m in members)
            laid_out, writers = [], []
            if keyed.wants(reading, *names) and any(texts.values()):
                is_ordinal = stem.endswith("_ordinal_")
                forms = plural_groups.keyed_forms(texts, reading.source, reading.target, is_ordinal)
                laid_out = plural_groups.slots("" if is_apart else splice.text, members, forms, gap)
                laid_out = [s._replace(gap=s.gap or gap) for s in laid_out[:-1]] + laid_out[-1:]
                writers = [self._form(own, slot, path, stem) for slot in laid_out]
            is_reshaped = bool(laid_out) and not plural_groups.is_as_before(laid_out, members)
            is_new = partial(_is_new, entry, is_reshaped)
            splice.edit(
                start, end, lambda: plural_groups.joined(laid_out, writers) if is_new() else None
            )
        escaping.escape(entry.segments, list(texts.values()))
        # Forms with other keys between them are brought together at the first.
        for index in indices[1:] if is_apart else ():
            splice.edit(
                siblings[index - 1].value.end,
                siblings[index].value.end,
                lambda: "" if entry.kept is not None or is_new() else None,
            )

    def _gap(self, members: Sequence[Member], index: int) -> str:
        """What the object has between two members."""
        text = self._splice.text
        if len(members) > 1:
            index = min(index, len(members) - 2)
            return text[members[index].value.end : members[index + 1].start]
        start = members[0].start
        return "," + (text[text.rfind("{", 0, start) + 1 : start] or " ")

    def _form(
        self, own: Sequence[Member], slot: plural_groups.Slot, path: str, stem: str
    ) -> Callable[[], str]:
        source, layout, origin = self._splice.text, own[slot.layout], own[slot.origin].value
        key = stem + slot.name
        head = source[layout.start : layout.value.start]
        if key != layout.key:
            head = self._spelt(key) + source[layout.key_end : layout.value.start]
        text, raw = _text(origin) or "", source[origin.start : origin.end]
        if not is_prose(text):
            return lambda: head + raw
        json_tree.check_text(self._splice, origin.start, text)
        message = keyed.form_message(self._splice, origin.start, text, _path(path, key), slot)
        return lambda: head + (self._if_changed(message) or raw)


def _is_new(entry: Entry, is_reshaped: bool) -> bool:
    return is_reshaped or any(segment.changed for segment in entry.segments)
