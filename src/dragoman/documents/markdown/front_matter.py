"""A page's front matter: YAML, TOML, JSON, or the bare lines of MkDocs and Pelican."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from dragoman.documents.core.document import Malformed, Reading, declared_language
from dragoman.documents.core.splice import Splice
from dragoman.documents.markdown.attributes import warn_of_prose
from dragoman.documents.messages.values import is_prose
from dragoman.documents.syntax import json_tree, yaml_scalars
from dragoman.text.languages import conventional

_FENCED = re.compile(
    r"\s*+(?P<fence>---|\+\+\+)(?P<language>json|toml|yaml)?[ \t]*+(?:\r\n?|\n)"
    # If no field comes first, the fences are horizontal rules with ordinary text between them.
    r"""(?=(?:\s*+#[^\r\n]*+)*+\s*+(?:[\w"'$][\w "'.$-]{0,60}+[:=]|\{|\[++[\w.]++\]++\s))"""
    r"(?P<fields>.*?[\r\n])"
    r"(?:(?P=fence)|\.\.\.)[ \t]*+(?=[\r\n]|\Z)",
    re.DOTALL,
)
_JSON_START = re.compile(r'\s*+(?=\{\s*+"[^"\r\n]{1,200}+"\s*+:)')
_JSON_END = re.compile(r"(?<=[\r\n])\}")
_BARE = re.compile(
    r"(?=(?i:title|template|description|summary|authors?|date): )"
    r"(?:[\w-]++:[^\r\n]*+(?:\r\n?|\n)){2,}+(?=[\r\n])"
)
_BARE_FIELD = re.compile(r"([\w-]++):[ \t]*+([^\r\n]*+)")
_TOML = re.compile(
    r"""(?<![^\r\n])[ \t]*+(?:\[++(?P<table>[\w. -]++)\]|(?P<key>[\w.-]++)[ \t]*+=[ \t]*+"""
    r"""(?P<value>"{3}(?:[^"\\]|\\.|"(?!""))*+"{3,5}|'{3}.*?'{3,5}|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'))""",
    re.DOTALL,
)
# The last word of a key, as in `title`, `sidebar_label`, `linkTitle` and `og:description`.
_PROSE_KEY = re.compile(
    r"(?:title|label|description|summary|excerpt|abstract|tagline|caption|headline|heading"
    r"|(?<![a-z])(?:alt|text|details|intro|lead|teaser))(?:\.\d+)?$|^(?:grand_)?parent$",
    re.IGNORECASE,
)
_MACHINE_KEY = re.compile(r"(?:kernelspec|jupytext|jupyter)\.|label$")


class _Field(NamedTuple):
    key: str
    text: str
    start: int
    end: int
    spell: Callable[[str], str]


class _FrontMatter(NamedTuple):
    reader: Callable[[Splice, int, int], Iterator[_Field]]
    fields: tuple[int, int]
    """The span between its fences."""
    end: int


def translate(splice: Splice, reading: Reading) -> int:
    """Makes the front matter's segments. Returns where it ends, or 0 if the page has none."""
    if not (found := _find(splice.text)):
        return 0
    try:
        fields = list(found.reader(splice, *found.fields))
    except Malformed as error:
        problem = str(error).removeprefix(", ")
        splice.warnings.append(f"{problem}. The front matter is not translated")
        fields = []
    for field in fields:
        _translate(splice, reading, field)
    return found.end


def end_of(text: str) -> int:
    return found.end if (found := _find(text)) else 0


def _find(text: str) -> _FrontMatter | None:
    if found := _FENCED.match(text):
        language = found["language"] or ("yaml" if found["fence"] == "---" else "toml")
        reader = {"yaml": _yaml, "toml": _toml, "json": _json}[language]
        return _FrontMatter(reader, found.span("fields"), found.end())
    if (found := _JSON_START.match(text)) and (end := _json_end(text, found.end())):
        return _FrontMatter(_json, (found.end(), end), end)
    if found := _BARE.match(text):
        return _FrontMatter(_bare, found.span(), found.end())
    return None


def _json_end(text: str, start: int) -> int | None:
    """Hugo's JSON has no fences. If it is malformed, a brace at the margin shows where it ends."""
    try:
        return json.JSONDecoder(parse_int=float).raw_decode(text, start)[1]
    except (ValueError, RecursionError):
        return found.end() if (found := _JSON_END.search(text, start)) else None


def _translate(splice: Splice, reading: Reading, field: _Field) -> None:
    key, text, start, end, spell = field
    if key.lower() in ("lang", "language") and declared_language(text):
        reading.check_source(text, splice.line(start))
        if reading.target:
            splice.relabel(start, end, spell(conventional(reading.target)))
    elif _MACHINE_KEY.match(key) or not reading.wants(key):
        return
    elif not _PROSE_KEY.search(key[-100:]):
        warn_of_prose(splice, start, text, f"in the field {key[-100:]} of the front matter")
    elif is_prose(text):
        segment = splice.segment(start, [text])
        segment.key = key
        splice.edit(start, end, lambda: spell(segment.write(str)) if segment.changed else None)


def _yaml(splice: Splice, start: int, end: int) -> Iterator[_Field]:
    source = splice.text[start:end]

    def fields(node: yaml_scalars.Node, key: str) -> Iterator[_Field]:
        if node.is_string:
            spell = partial(yaml_scalars.spelt, scalar=node, source=source, newline=splice.newline)
            yield _Field(key[1:], node.text, start + node.start, start + node.end, spell)
        for name, value in node.pairs():
            yield from fields(value, f"{key[-200:]}.{name.text}")
        for index, item in enumerate(node.children if node.kind == "sequence" else []):
            yield from fields(item, f"{key[-200:]}.{index}")

    for root in yaml_scalars.parse(source, lambda at, problem: splice.error(start + at, problem)):
        yield from fields(root, "")


def _json(splice: Splice, start: int, end: int) -> Iterator[_Field]:
    spell = partial(json.dumps, ensure_ascii=not splice.is_unicode)

    def fields(node: json_tree.Node, key: str) -> Iterator[_Field]:
        if isinstance(node, json_tree.Object):
            for member in node.members:
                yield from fields(member.value, f"{key[-200:]}.{member.key}")
        elif isinstance(node, json_tree.Array):
            for index, item in enumerate(node.items):
                yield from fields(item, f"{key[-200:]}.{index}")
        elif isinstance(node.value, str):
            json_tree.check_text(splice, node.start, node.value)
            yield _Field(key[1:], node.value, node.start, node.end, spell)

    return fields(json_tree.parse(splice, start, end), "")


def _bare(splice: Splice, start: int, end: int) -> Iterator[_Field]:
    for found in _BARE_FIELD.finditer(splice.text, start, end):
        yield _Field(found[1], found[2], *found.span(2), lambda text: text.replace("\n", " "))


def _toml(splice: Splice, start: int, end: int) -> Iterator[_Field]:
    """tomllib gives no positions, so it only checks the text and reads each string."""
    table = ""
    try:
        tomllib.loads(splice.text[start:end])
        for found in _TOML.finditer(splice.text, start, end):
            if found["table"]:
                table = f"{found['table'][-200:]}."
            else:
                text = tomllib.loads(f"value = {found['value']}")["value"]
                spell = partial(_toml_string, is_literal=found["value"][0] == "'")
                yield _Field(table + found["key"], text, *found.span("value"), spell)
    except (ValueError, RecursionError):
        raise splice.error(start, "not TOML; mend it") from None


def _toml_string(text: str, is_literal: bool) -> str:
    if is_literal and "'" not in text and text.isprintable():
        return f"'{text}'"
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
