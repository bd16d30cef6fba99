"""TOML catalogues, as Hugo and go-i18n have them. tomllib checks them, and we note positions."""

import itertools
import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from dragoman.documents.catalogues import keyed, recognition
from dragoman.documents.core.catalogue import Catalogue, Syntax
from dragoman.documents.core.document import Document, Malformed, Reading
from dragoman.documents.core.entries import Entry, Inside, Member
from dragoman.documents.core.splice import Splice
from dragoman.documents.messages.message import Message, add_message
from dragoman.documents.messages.syntaxes.choosing import Library
from dragoman.documents.messages.values import is_prose
from dragoman.documents.plurals import plural_groups
from dragoman.text.plural_rules import CATEGORIES

_NOTES = {"id", "description", "hash", "leftdelim", "rightdelim"}  # go-i18n's metadata keys.
_BASIC, _LITERAL = r'"(?:[^"\\]|\\.)*+"', r"'[^']*+'"
_KEY_PART = re.compile(rf"[\w-]++|{_BASIC}|{_LITERAL}")
_KEY = rf"(?:(?:{_KEY_PART.pattern})[ \t]*+\.?[ \t]*+)++"
_STATEMENT = re.compile(rf"#.*|\[(?P<many>\[)?[ \t]*(?P<table>{_KEY})\]+|(?P<key>{_KEY})=[ \t]*")
_VALUE = re.compile(
    rf'(?:\s|#[^\n]*+|,)*+(?:(?P<key>{_KEY})=[ \t]*)?(?P<value>"""(?:[^\\]|\\.)*?"{{3,5}}'
    rf"|'''.*?'{{3,5}}|{_BASIC}|{_LITERAL}|[\[\]{{}}]|[^,\]}}#\r\n]++)",
    re.DOTALL,
)


class _Value(NamedTuple):
    path: tuple[str, ...]
    key_start: int
    start: int
    end: int
    text: str | None
    """None if it is no string."""
    member: Member
    """The statement that holds it."""


def read(data: bytes, reading: Reading) -> Document:
    splice = Splice(data, reading.encoding)
    try:
        tomllib.loads(splice.text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        if reading.in_folder:
            recognition.check_is_catalogue(reading, [], False)
        cause = "nested too deep" if isinstance(error, RecursionError) else error
        raise Malformed(None, f"not TOML ({cause}); mend it") from None
    catalogue = Catalogue(splice, reading, Syntax())
    catalogue.library = Library(splice.text)
    values = list(_values(splice, catalogue.root))
    if reading.in_folder:
        texts = [(v.path[-1], v.text or "") for v in values if v.path[-1] not in _NOTES]
        recognition.check_is_catalogue(reading, texts, False)
    for parent, group in itertools.groupby(values, lambda value: value.path[:-1]):
        _table(catalogue, ".".join(parent), list(group))
    return catalogue.document()


def _values(splice: Splice, root: Member) -> Iterator[_Value]:
    """Each value that is no array or table, in the file's order."""
    text, at, table, counts = splice.text, 0, tuple[str, ...](), dict[tuple[str, ...], int]()
    parent = root
    while found := _STATEMENT.search(text, at):
        at = found.end()
        if found["table"]:
            table = _path(found["table"])
            counts[table] = counts.get(table, -1) + 1
            table += (str(counts[table]),) if found["many"] else ()
            parent = root.add(".".join(table), *found.span()).opened(Inside(at, at))
        elif found["key"]:
            at, opened = found.start(), [(table, itertools.count())]
            if parent is root:  # The keys that are in no table have a container of their own.
                parent = root.add("", at, at).opened(Inside(at, at))
            member = parent.add(".".join(_path(found["key"])), at, at)
            member.assignment = at + len(found["key"].rstrip()), found.end()
            while token := _VALUE.match(text, at):
                raw, at = token["value"].rstrip(), token.end()
                if raw in "]}":
                    opened.pop()
                else:
                    own = _path(token["key"]) if token["key"] else (str(next(opened[-1][1])),)
                    keyed.check_key(splice, at, ".".join(path := opened[-1][0] + own))
                    start, key_start = token.start("value"), token.start("key")
                    if raw in "[{":
                        opened.append((path, itertools.count()))
                    else:
                        yield _Value(path, key_start, start, start + len(raw), _string(raw), member)
                if len(opened) == 1:
                    member.end = parent.end = token.start("value") + len(raw)
                    parent.inside = parent.inside and parent.inside._replace(end=parent.end)
                    break


def _path(key: str) -> tuple[str, ...]:
    return tuple(_string(part) or part for part in _KEY_PART.findall(key))


def _string(raw: str) -> str | None:
    return tomllib.loads(f"v = {raw}")["v"] if raw[0] in "\"'" else None


def _table(catalogue: Catalogue, path: str, values: Sequence[_Value]) -> None:
    splice, reading = catalogue.splice, catalogue.reading
    texts = {value.path[-1]: value.text for value in values if value.text is not None}
    forms = {name: text for name, text in texts.items() if name in CATEGORIES}
    is_message = path and len(texts) == len(values) and texts.keys() <= forms.keys() | _NOTES
    if is_message and plural_groups.is_plural(forms, reading.source):
        _plural(catalogue, path, values, forms)
        return

    def translate(value: _Value, key: str, entry: Entry) -> None:
        if value.text and reading.wants(key) and is_prose(value.text, key):
            message = add_message(splice, value.start, value.text, markup=keyed.LIBRARY_MARKUP)
            catalogue.set_syntax([value.text])
            splice.edit(value.start, value.end, partial(_spelt, splice, value, message))

    for value in values:
        if value.text is not None or reading.syncing:
            key, span = ".".join(value.path), (value.start, value.end)
            catalogue.add(key, span, [value.member], partial(translate, value, key)).fit = _as_value


def _as_value(raw: str) -> str:
    """The forms of a plural become an inline table where a single value stands."""
    if not re.match(rf"{_KEY}=", raw):
        return raw
    forms = (f"{name} = {json.dumps(text, ensure_ascii=False)}" for name, text in _forms(raw))
    return "{ " + ", ".join(forms) + " }"


def _as_forms(gap: str, raw: str) -> str:
    if not re.match(rf"{_KEY}=", raw):
        return f"other = {raw}"
    if ("\n" in raw) == ("\n" in gap):
        return raw
    return gap.join(
        f"{name} = {json.dumps(text, ensure_ascii=False)}" for name, text in _forms(raw)
    )


def _forms(raw: str) -> Iterable[tuple[str, object]]:
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(raw).items()
    return list(tomllib.loads(f"v = {{{raw}}}")["v"].items())


def _plural(
    catalogue: Catalogue, key: str, values: Sequence[_Value], forms: dict[str, str]
) -> None:
    splice, reading = catalogue.splice, catalogue.reading
    note = next((value.text for value in values if value.path[-1] == "description"), "")
    places = [at for at, value in enumerate(values) if value.path[-1] in forms]
    values = values[places[0] : places[-1] + 1]
    members = [plural_groups.Member(v.path[-1], v.key_start, v.end, v.text or "") for v in values]
    start, end = members[0].start, members[-1].end
    indentation = splice.text[splice.line_starts[splice.line(start) - 1] : start]
    gap = ", " if indentation.strip() else splice.newline + indentation

    def writer(slot: plural_groups.Slot) -> Callable[[], str]:
        layout, origin = values[slot.layout], values[slot.origin]
        head = slot.name.join(
            splice.text[layout.key_start : layout.start].rsplit(layout.path[-1], 1)
        )
        if slot.name in _NOTES or not origin.text or not is_prose(origin.text):
            return lambda: head + splice.text[origin.start : origin.end]
        message = keyed.form_message(splice, origin.start, origin.text, f"{key}.{slot.name}", slot)
        return lambda: head + _spelt(splice, origin, message)

    def translate(entry: Entry) -> None:
        if keyed.wants(reading, key, *(f"{key}.{name}" for name in forms)):
            due = plural_groups.keyed_forms(forms, reading.source, reading.target)
            slots = plural_groups.slots(splice.text, members, due, gap)
            splice.edit(start, end, partial(plural_groups.joined, slots, list(map(writer, slots))))
            catalogue.set_syntax(list(forms.values()))

    statements = list(dict.fromkeys(value.member for value in values))
    entry = catalogue.add(key, (start, end), statements, translate)
    entry.note, entry.fit = note or "", partial(_as_forms, gap)


def _spelt(splice: Splice, value: _Value, message: Message) -> str:
    """Writes the translation in the value's own kind of quotes, if it reads back the same."""
    raw = splice.text[value.start : value.end]
    if not message.changed:
        return raw
    text, quotes = message.text(), raw[:3] if raw[:3] in ('"""', "'''") else raw[0]
    first_break = splice.newline if raw[len(quotes)] in "\r\n" else ""
    alike = quotes + first_break + text.replace("\n", splice.newline) + quotes
    with suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(f"v = {alike}") == {"v": text}:
            return alike
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
