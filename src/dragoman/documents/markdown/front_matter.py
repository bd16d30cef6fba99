"""A page's front matter: YAML, TOML, or the bare lines of MkDocs and Pelican."""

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
from dragoman.documents.syntax import yaml_scalars
from dragoman.text.languages import conventional

_FENCED = re.compile(
    r"\s*+(?P<fence>---|\+\+\+)[ \t]*+(?:\r\n?|\n)"
    # If no field comes first, the fences are horizontal rules with ordinary text between them.
    r"""(?=(?:\s*+#[^\r\n]*+)*+\s*+(?:[\w"'$][\w "'.$-]{0,60}+[:=]|\{|\[++[\w.]++\]++\s))"""
    r"(?P<fields>.*?[\r\n])"
    r"(?:(?P=fence)|\.\.\.)[ \t]*+(?=[\r\n]|\Z)",
    re.DOTALL,
)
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


def translate(splice: Splice, reading: Reading) -> int:
    """Makes the front matter's segments. Returns where it ends, or 0 if the page has none."""
    if found := _FENCED.match(splice.text):
        reader = _yaml if found["fence"] == "---" else _toml
        try:
            fields = list(reader(splice, *found.span("fields")))
        except Malformed as error:
            problem = str(error).removeprefix(", ")
            splice.warnings.append(f"{problem}. The front matter is not translated")
            fields = []
    elif found := _BARE.match(splice.text):
        bare = _BARE_FIELD.finditer(found[0])
        fields = [_Field(f[1], f[2], *f.span(2), lambda t: t.replace("\n", " ")) for f in bare]
    else:
        return 0
    for field in fields:
        _translate(splice, reading, field)
    return found.end()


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
