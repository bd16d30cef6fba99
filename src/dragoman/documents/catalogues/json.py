"""JSON catalogues: nested or flat keys, i18next, ARB and the messages of web extensions."""

import json
import re
import string
from collections.abc import Callable, Sequence
from functools import partial

from dragoman.documents.catalogues import json_files, keyed
from dragoman.documents.core import entries
from dragoman.documents.core.catalogue import Catalogue, Syntax
from dragoman.documents.core.document import Document, Reading
from dragoman.documents.core.entries import Entry, Inside
from dragoman.documents.core.splice import Splice
from dragoman.documents.messages.message import Message, add_message
from dragoman.documents.messages.syntaxes.choosing import Library
from dragoman.documents.messages.values import is_prose
from dragoman.documents.plurals import plural_groups
from dragoman.documents.syntax import json_tree
from dragoman.documents.syntax.json_tree import Array, Member, Node, Object, Scalar
from dragoman.text.languages import conventional
from dragoman.text.plural_rules import CATEGORIES

_MESSAGES = {"message", "defaultMessage"}
# These keys stand beside a message, and are meant for translators.
_NOTES = {"description", "placeholders", "context", "id", "meaning", "comment"}
_ENDINGS = tuple(CATEGORIES)
_FORM = re.compile(rf"(|.*[_.-])({'|'.join(CATEGORIES)})", re.DOTALL)


def read(data: bytes, reading: Reading) -> Document:
    splice = Splice(data, reading.encoding)
    root, comments = json_files.parse(splice, reading)
    catalogue = Catalogue(splice, reading, Syntax("brackets"))
    catalogue.root.start, catalogue.root.end = root.start, root.end
    _Reader(catalogue).value(root, catalogue.root, "", "")
    json_files.add_notes(catalogue, comments)
    return catalogue.document()


def _text(node: Node) -> str | None:
    return node.value if isinstance(node, Scalar) and isinstance(node.value, str) else None


def _path(parent: str, key: str) -> str:
    return f"{parent}.{key}" if parent else key


class _Reader:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._splice, self._reading = catalogue.splice, catalogue.reading
        catalogue.library = self._library = Library(self._splice.text, self._reading.name)
        self._spelt = partial(json.dumps, ensure_ascii=json_tree.escapes_all(self._splice))

    def value(self, node: Node, member: entries.Member, key: str, note: str) -> None:
        keyed.check_key(self._splice, node.start, key)
        if isinstance(node, Object):
            self._object(node, member, key)
        elif isinstance(node, Array):
            member.opened(Inside(node.start + 1, node.end - 1, ",", is_list=True))
            for index, item in enumerate(node.items):
                child = member.add(str(index), item.start, item.end)
                self.value(item, child, _path(key, str(index)), note)
        elif isinstance(node.value, str):
            self._string(node, member, key, node.value).note = note
        elif self._reading.syncing:
            self._catalogue.add(key, (node.start, node.end), (member,))

    def _string(self, node: Node, member: entries.Member, key: str, text: str) -> Entry:
        make = partial(self._translate, node, key, text)
        return self._catalogue.add(key, (node.start, node.end), (member,), make)

    def _translate(self, node: Node, key: str, text: str, entry: Entry) -> None:
        if self._reading.wants(key) and is_prose(text, key):
            json_tree.check_text(self._splice, node.start, text)
            message = add_message(self._splice, node.start, text, markup=keyed.LIBRARY_MARKUP)
            self._catalogue.set_syntax([text])
            written = partial(self._if_changed, message)
            self._splice.edit(node.start, node.end, lambda: written() or entry.raw)

    def _if_changed(self, message: Message) -> str | None:
        return self._spelt(message.text()) if message.changed else None

    def _object(self, node: Object, parent: entries.Member, path: str) -> None:
        members = node.members
        keys = {member.key for member in members}
        parent.opened(Inside(node.start + 1, node.end - 1, ","))
        children = [
            parent.add(m.key, m.start, m.value.end, (m.key_end, m.value.start)) for m in members
        ]
        if path and keys <= _MESSAGES | _NOTES and keys & _MESSAGES:
            note = node.string("description") or node.string("comment") or node.string("context")
            for member, child in zip(members, children, strict=True):
                if member.key in _MESSAGES:
                    # A lone message takes its parent's key, which is the one the program uses.
                    is_only = len(keys & _MESSAGES) == 1 and _text(member.value) is not None
                    key = path if is_only else f"{path}.{member.key}"
                    self.value(member.value, child, key, note or "")
            return
        groups = {} if self._library.is_arb else self._groups(members)  # ARB's plurals are ICU's.
        grouped = {index for group in groups.values() for index in group}
        natural = self._natural_keys(members)
        for index, (member, child) in enumerate(zip(members, children, strict=True)):
            if index in groups:
                self._plural(members, groups[index], children, path)
            elif member.key in natural:
                entry = self._string(member.value, child, _path(path, member.key), member.key)
                entry.raw = self._splice.text[member.start : member.key_end]
            elif index not in grouped and not member.key.startswith(("@", "$schema")):
                self.value(member.value, child, _path(path, member.key), "")
        for member, child in zip(members, children, strict=True):
            if member.key.startswith("@"):
                self._metadata(member, child, path)

    def _natural_keys(self, members: Sequence[Member]) -> set[str]:
        """Those that are themselves the source, as in a template whose values are all empty."""
        if self._reading.source == self._reading.target:
            return set()
        empty = {m.key for m in members if _text(m.value) == "" and m.key[:1] != "@"}
        phrases = {key for key in empty if " " in key.strip()}
        # In a translation, only the entries that were copied from the source are translated.
        is_template = self._reading.is_translation or (phrases and 2 * len(empty) > len(members))
        return empty if is_template else phrases

    def _metadata(self, member: Member, child: entries.Member, path: str) -> None:
        """ARB describes the file under @@ keys, and each message under its key with an @."""
        if member.key == "@@locale":
            self._locale(member.value)
        elif entry := self._catalogue.entries.get(_path(path, member.key[1:])):
            entry.metadata = child
            if isinstance(member.value, Object):
                entry.note = member.value.string("description") or ""

    def _locale(self, node: Node) -> None:
        reading = self._reading
        if (declared := _text(node)) is not None and (target := reading.target):
            reading.check_language(declared, self._splice.line(node.start))
            if not reading.is_translation:
                label = f'"{conventional(target, "_")}"'
                self._splice.relabel(node.start, node.end, label, reading.syncing)

    def _groups(self, members: Sequence[Member]) -> dict[int, list[int]]:
        """The indices of each plural's forms, by the first: one, item_one or item.one."""
        by_stem: dict[str, dict[str, int]] = {}
        for index, member in enumerate(members):
            form = member.key.endswith(_ENDINGS) and _FORM.fullmatch(member.key)
            if form and _text(member.value) is not None:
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

    def _plural(
        self,
        siblings: Sequence[Member],
        indices: list[int],
        children: Sequence[entries.Member],
        path: str,
    ) -> None:
        """Its entry has the key of the form `other`, which every language has."""
        splice, reading, own = self._splice, self._reading, [siblings[i] for i in indices]
        stem = own[0].key.rstrip(string.ascii_lowercase)
        members = [
            plural_groups.Member(m.key[len(stem) :], m.start, m.value.end, _text(m.value) or "")
            for m in own
        ]
        gap = json_tree.without_comments(self._gap(siblings, indices[0]))
        is_apart = indices[-1] - indices[0] >= len(indices)
        key = keyed.check_key(splice, own[0].start, _path(path, stem + "other"))
        start, end = members[0].start, members[0 if is_apart else -1].end

        def translate(entry: Entry) -> None:
            names = [_path(path, stem[:-1]) if stem else path]
            names += [_path(path, member.key) for member in own]
            texts = {member.name: member.text for member in members}
            if not (keyed.wants(reading, *names) and any(texts.values())):
                return
            is_ordinal = stem.endswith("_ordinal_")
            forms = plural_groups.keyed_forms(texts, reading.source, reading.target, is_ordinal)
            slots = plural_groups.slots("" if is_apart else splice.text, members, forms, gap)
            slots = [slot._replace(gap=slot.gap or gap) for slot in slots[:-1]] + slots[-1:]
            writers = [self._form(own, slot, path, stem) for slot in slots]
            self._catalogue.set_syntax(list(texts.values()))
            is_new = partial(_is_new, entry, not plural_groups.is_as_before(slots, members))
            splice.edit(
                start, end, lambda: plural_groups.joined(slots, writers) if is_new() else None
            )
            # Forms with other keys between them are brought together at the first.
            for index in indices[1:] if is_apart else ():
                span = siblings[index - 1].value.end, siblings[index].value.end
                splice.edit(*span, lambda: "" if is_new() else None)

        entry = self._catalogue.add(key, (start, end), [children[i] for i in indices], translate)
        entry.stem = splice.text[start + 1 : own[0].key_end - 1 - len(members[0].name)]
        if is_apart:
            entry.raw = gap.join(splice.text[m.start : m.end] for m in members)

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
