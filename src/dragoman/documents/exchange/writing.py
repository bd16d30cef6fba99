"""Writes the XLIFF."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple
from xml.sax.saxutils import escape, quoteattr

from dragoman.documents.core.document import MAX_BYTES, Malformed, Segment
from dragoman.documents.core.units import Token
from dragoman.documents.exchange.codes import NOT_XML, Codes, Meaning
from dragoman.documents.exchange.hints import hint
from dragoman.documents.exchange.skeleton import MOST_PACKED, Draft, Skeleton, digest, packed
from dragoman.text.languages import conventional

Origin = Literal["model", "memory", "source", "person"]
_STATES: dict[Origin, str] = {
    "model": 'state="needs-review-translation" state-qualifier="mt-suggestion"',
    "memory": 'state="needs-review-translation" state-qualifier="leveraged-tm"',
    "person": 'state="needs-review-translation"',
    "source": 'state="needs-translation"',
}
_NOT_XML = re.compile(f"[{NOT_XML}]")


class Unit(NamedTuple):
    id: str
    segment: Segment
    drafted: tuple[Draft, Origin] | None = None
    note: str = ""
    """What the translator should know besides the file's own note."""
    target: Sequence[Token] | None = None
    """It takes the draft's place, for a translation that has markup of its own."""
    own: Mapping[str, Meaning] = {}
    """What the codes stand for that only `target` has."""


class File(NamedTuple):
    name: str
    format: str
    source: str | None
    target: str | None
    release: str
    header: str
    """What `merge` needs to know, packed."""
    units: Sequence[Unit]


def xliff(
    name: str, segments: Sequence[Segment], skeleton: Skeleton, origins: Sequence[Origin]
) -> bytes:
    """For one document. `origins` are those of the skeleton's drafts."""
    units = [
        Unit(str(index + 1), segment, (skeleton.drafts[index], origins[index]) if origins else None)
        for index, segment in enumerate(segments)
    ]
    languages = skeleton.source, skeleton.target
    return of_files(
        [File(name, skeleton.format, *languages, skeleton.release, packed(skeleton), units)]
    )


def of_files(files: Sequence[File]) -> bytes:
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">',
        *(line for file in files for line in _file(file)),
    ]
    data = "\n".join([*lines, "</xliff>", ""]).encode()
    # It has to be read again when the translator has made it longer.
    if any(len(file.header) > MOST_PACKED for file in files) or len(data) > MAX_BYTES // 2:
        raise Malformed(None, f"its XLIFF would be over {MAX_BYTES >> 21} MiB; split it")
    return data + _seal(data)


def _file(file: File) -> Iterator[str]:
    attributes = {
        "original": file.name,
        "source-language": conventional(file.source or "und"),
        "target-language": conventional(file.target or "und"),
        "datatype": f"x-{file.format}",
        "tool-id": "dragoman",
    }
    yield f"  <file{_attributes(attributes)}>"
    yield "    <header>"
    yield f'      <skl><internal-file form="text/plain">{file.header}</internal-file></skl>'
    yield f'      <tool tool-id="dragoman" tool-name="Dragoman" tool-version="{file.release}"/>'
    yield "    </header>"
    yield "    <body>"
    for unit in file.units:
        yield from (f"      {line}" for line in _unit(unit, Codes(unit.segment, file.source)))
    yield "    </body>"
    yield "  </file>"


def is_untouched(data: bytes) -> bool:
    """Whether a file is an XLIFF just as we wrote it."""
    size = len(_seal(b""))
    return data[-size:] == _seal(data[:-size])


def _seal(data: bytes) -> bytes:
    return f"<!-- {digest(data)[:16]} -->\n".encode()


def _unit(unit: Unit, codes: Codes) -> Iterator[str]:
    segment = codes.segment
    attributes = {"id": unit.id, "resname": segment.key, "xml:space": "preserve"}
    if segment.limit:
        attributes |= {"maxwidth": str(segment.limit), "size-unit": "char"}
    described = {id: _described(id, each) for id, each in {**codes.meanings, **unit.own}.items()}
    yield f"<trans-unit{_attributes(attributes)}>"
    yield f"  <source>{_content(codes.source, described)}</source>"
    reasons = list(segment.warnings)
    if unit.drafted:
        draft, origin = unit.drafted
        content = _content(unit.target or codes.tokens(draft.marked), described)
        yield f"  <target {_STATES[origin]}>{content}</target>"
        reasons.insert(0, draft.reason)
    # Some tools show only a unit's first note.
    if note := "\n".join(filter(None, [*_notes(segment), unit.note])):
        yield f'  <note from="developer" annotates="source">{_text(note)}</note>'
    if reason := "; ".join(filter(None, reasons)):
        yield f'  <note from="dragoman" annotates="target">{_text(reason)}</note>'
    line = re.fullmatch(r"line (\d+)", segment.place)
    contexts = {"linenumber": line[1]} if line else {"x-place": segment.place}
    contexts |= {"x-context": segment.context, "x-plural-category": segment.plural}
    inner = (f'<context context-type="{k}">{_text(v)}</context>' for k, v in contexts.items() if v)
    yield f'  <context-group purpose="location">{"".join(inner)}</context-group>'
    yield "</trans-unit>"


def _notes(segment: Segment) -> Iterator[str]:
    """The notes repeat the attributes and contexts, since many tools show only notes."""
    yield segment.note
    if segment.context and segment.context != segment.key:
        yield f"Context: {segment.context}"
    if segment.plural:
        number = segment.source.number
        example = "" if number is None else f", as for {number}"
        yield f"Plural form: {segment.plural}{example}"
    if segment.request.mnemonic:
        yield "Mark no access key: the translation gets one when it is merged"
    if segment.limit:
        yield f"At most {segment.limit} characters"


def _described(id: str, meaning: Meaning) -> str:
    shown = hint(meaning)
    kind = "lb" if shown == "line break" else f"x-{meaning.kind}"
    return _attributes({"id": id, "ctype": kind, "equiv-text": shown})


def _content(tokens: Sequence[Token], described: dict[str, str]) -> str:
    forms = {"open": "<g{}>", "close": "</g>", "alone": "<x{}/>"}
    return "".join(
        _text(token) if isinstance(token, str) else forms[token.kind].format(described[token.id])
        for token in tokens
    )


def _text(text: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", text))


def _attributes(values: dict[str, str]) -> str:
    legal = ((name, _NOT_XML.sub("\ufffd", value)) for name, value in values.items() if value)
    return "".join(f" {name}={quoteattr(value)}" for name, value in legal)
