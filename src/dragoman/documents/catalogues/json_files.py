"""Parses a JSON catalogue, and tells it from a folder's settings, schemas and data.

Catalogues have no fixed names or keys, so a file counts as one unless something speaks against it.
The less its path says, the more its content has to read like messages.
"""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from dragoman.documents.catalogues import recognition
from dragoman.documents.catalogues.keyed import known_language
from dragoman.documents.core.catalogue import Catalogue
from dragoman.documents.core.document import Malformed, OtherFormat, Reading
from dragoman.documents.core.splice import Splice
from dragoman.documents.messages.values import is_prose
from dragoman.documents.syntax import comment_notes, json_tree
from dragoman.documents.syntax.comment_notes import Comment
from dragoman.documents.syntax.json_tree import Array, Node, Object

_TOOL_FILE = re.compile(
    r"(?:package(?:-lock)?|npm-shrinkwrap|[jt]sconfig|composer|bower|deno|angular|nx|turbo|lerna"
    r"|biome|renovate|vercel|firebase|manifest|appsettings|launchsettings|cspell|typedoc|docfx"
    r"|openapi|swagger|asyncapi)(?:[-.].*)?|.*\.(?:config|schema|tmlanguage|lock)"
)
_TOOL_KEYS = frozenset(
    "$schema $defs compilerOptions devDependencies dependencies lockfileVersion manifest_version "
    "openapi swagger asyncapi @context".split()
)
# Under these keys data has names. A catalogue has the key's own word, as in "name": "Your name".
_FIELDS = frozenset(
    "id name slug type kind version author license main city country code sku".split()
)
_WITH_MESSAGE = frozenset(
    "message defaultMessage translation description placeholders context id meaning comment".split()
)
_TEMPLATE = re.compile(r"\{\{[-< ]|\{%|<%|\A---")
_SAMPLED = 2000


class _Value(NamedTuple):
    key: str
    text: str | None
    """None if it is no string."""
    is_in_list: bool
    is_message: bool = False
    """Whether it stands under "message", with nothing beside it but notes for translators."""


def parse(splice: Splice, reading: Reading) -> tuple[Node, list[Comment]]:
    """In a folder, it raises `OtherFormat` for a file that is no catalogue."""
    path = PurePosixPath(reading.name.lower())
    is_doubtful = reading.in_folder and path.suffix != ".arb"
    try:
        root, comments = json_tree.parse_with_comments(splice)
    except Malformed:
        # A template is no JSON until it is filled in. Any other file may be a broken catalogue.
        is_other = _TOOL_FILE.fullmatch(path.stem) or _TEMPLATE.search(splice.text)
        if is_doubtful and is_other and not recognition.is_named_for_messages(reading):
            raise OtherFormat(None, recognition.NO_CATALOGUE) from None
        raise
    if is_doubtful and not _is_catalogue(root, reading):
        raise OtherFormat(None, recognition.NO_CATALOGUE)
    if reading.in_folder:
        recognition.check_language(reading, _named_language(reading))
    return root, comments


def add_notes(catalogue: Catalogue, comments: list[Comment]) -> None:
    """A comment above a key, or after its value, is that entry's note."""
    spans = []
    for entry in catalogue.entries.values() if comments else ():
        first, parent = entry.members[0], entry.members[0].parent
        spans.append(((first.start, entry.span[1]), entry))
        # A message with its description is an object, and the key is that object's.
        if parent and ".".join(parent.path) == entry.key:
            spans.append(((parent.start, parent.start), entry))
    spans.sort(key=lambda each: each[0])
    notes = comment_notes.notes(catalogue.splice, [span for span, _ in spans], comments)
    for (_, entry), note in zip(spans, notes, strict=True):
        entry.note = "\n".join(filter(None, [entry.note, note]))


def _is_catalogue(root: Node, reading: Reading) -> bool:
    values = list(_values(root, "", False))
    values = values[:: 1 + len(values) // _SAMPLED]
    is_among_messages = recognition.is_among_messages(reading)
    is_named = recognition.is_named_for_messages(reading)
    if not is_among_messages and _is_for_a_tool(root, reading, is_named):
        return False
    if reading.keys or 2 * sum(each.is_message for each in values) > len(values):
        return True
    if is_among_messages:  # Words for dates and numbers stand beside many patterns.
        return any(_is_prose(each) for each in values)
    texts = [each for each in values if _is_prose(each) and not _is_field(each)]
    if is_named:
        return 2 * len(texts) > len(values)
    is_plain = isinstance(root, Object) and 2 * sum(v.is_in_list for v in values) < len(values)
    worded = sum(recognition.is_worded(v.text or "") or _repeats_key(v) for v in texts)
    return is_plain and len(texts) >= 0.75 * len(values) and 2 * worded >= len(values)


def _is_for_a_tool(root: Node, reading: Reading, is_named: bool) -> bool:
    if not isinstance(root, Object):
        return False
    keys = {member.key for member in root.members}
    if _TOOL_FILE.fullmatch(PurePosixPath(reading.name.lower()).stem):
        return not is_named or "version" in keys or bool(keys & _TOOL_KEYS)
    is_schema = root.string("type") == "object" and "properties" in keys
    return is_schema or (not is_named and bool(keys & _TOOL_KEYS))


def _values(node: Node, key: str, is_in_list: bool) -> Iterator[_Value]:
    if isinstance(node, Array):
        for item in node.items:
            yield from _values(item, key, True)
    elif isinstance(node, Object):
        keys = {member.key for member in node.members}
        text = node.string("defaultMessage") or node.string("message") or node.string("translation")
        if text and keys <= _WITH_MESSAGE and ("id" not in keys or node.string("id")):
            yield _Value(key, text, False, is_message=True)
            return
        for member in node.members:
            if not member.key.startswith(("@", "$schema")):
                yield from _values(member.value, member.key, is_in_list)
    elif node.value == "":
        # In a template, the key is the source.
        yield from [_Value("", key, is_in_list)] if " " in key.strip() else ()
    else:
        yield _Value(key, node.value if isinstance(node.value, str) else None, is_in_list)


def _is_prose(value: _Value) -> bool:
    return value.text is not None and is_prose(value.text, value.key)


def _is_field(value: _Value) -> bool:
    return value.key.lower() in _FIELDS and not _repeats_key(value)


def _repeats_key(value: _Value) -> bool:
    return len(value.key) > 1 and value.key.lower() in (value.text or "").lower()


def _named_language(reading: Reading) -> str | None:
    """The language in a path such as de.json, app_de.arb or locales/de/common.json.

    A catalogue for one screen may be called sign_in.json, or hr.json in the source's folder.
    """
    path = PurePosixPath(reading.name)
    if folder := known_language(path.parent.name):
        is_source = recognition.is_source_language(reading, folder)
        if is_source or recognition.is_folder_for_messages(path.parent.parent.name):
            return folder
    ending = path.stem.partition("_")[2] if path.suffix == ".arb" else ""
    return known_language(ending) or known_language(path.stem.rpartition(".")[2])
