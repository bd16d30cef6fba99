"""Qt Linguist's .ts files, which hold a source text and its translation side by side."""

import re
from functools import partial

from dragoman.documents.core.catalogue import Catalogue, Syntax
from dragoman.documents.core.document import (
    Document,
    OtherFormat,
    Reading,
    Segment,
    declared_language,
)
from dragoman.documents.core.entries import Entry, Member
from dragoman.documents.messages import app_message
from dragoman.documents.messages.values import is_prose
from dragoman.documents.plurals import plural_items, qt_numerus
from dragoman.documents.plurals.plural_items import Writer
from dragoman.documents.syntax import comment_notes, xml
from dragoman.documents.syntax.tree import Element, Leaf, with_attributes
from dragoman.text import languages

_VARIANT = "\x9c"  # Qt puts this between the length variants of one text.
_NOTE = "dragoman: "
_OUR_NOTE = re.compile(rf"(?:\A|\r?\n){_NOTE}[^\r\n]*")
_TYPE = re.compile(r"""\stype\s*=\s*["']\w*["']""")
_MPEG_PACKET = 188
_SHORTCUT = r"(?:(?:Ctrl|Alt|Shift|Meta)\+\S{1,40}|F\d\d?)"
_BETWEEN = re.compile(
    # The head that Designer writes before rich text, with its style sheet, and the end of it.
    r"(\A\s*+(?:<!DOCTYPE[^<>]*+>\s*+)?<html[^<>]*+>\s*+(?:<head/>|<head>.*?</head>)?"
    r"(?:\s*+<body[^<>]*+>)?|(?:</body>)?</html>"
    # The patterns of a file dialog's filters, and a shortcut.
    rf"| ?\(\*[^()]*+\)(?:;;|\Z)|(?:\A|\t){_SHORTCUT}\Z)",
    re.DOTALL | re.IGNORECASE,
)
_ESCAPED = re.compile("([\"'\0-\x08\x0b\x0c\x0e-\x1f\xa0])")


def read(data: bytes, reading: Reading) -> Document:
    if len(data) > 2 * _MPEG_PACKET and set(data[: 20 * _MPEG_PACKET : _MPEG_PACKET]) == {0x47}:
        raise OtherFormat(None, "an MPEG video stream, not Qt's translations; give its subtitles")
    # Without its zero bytes, the start of UTF-16 reads as ASCII.
    start = data[:4096].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if not data.strip():
        raise OtherFormat(None, "the file is empty; make it again with `lupdate`")
    if not start.startswith((b"<?xml", b"<!", b"<TS")):
        raise OtherFormat(
            None,
            "not the XML of Qt's translations, and probably TypeScript, which is not translated; "
            "move its messages into a JSON file",
        )
    splice, root = xml.parse(data)
    if root.name != "TS":
        raise OtherFormat(
            splice.line(root.start), f"the root is <{root.name}>, not Qt's <TS>; check the suffix"
        )
    catalogue = Catalogue(splice, reading, _SYNTAX)
    reader = _Reader(catalogue, root)
    xml.opened(splice, catalogue.root, root)
    for context in root.elements("context"):
        name = _text(context.first("name"))
        parent = xml.opened(splice, xml.add_member(catalogue.root, context, name), context)
        for element in context.elements("name", "comment"):
            xml.add_member(parent, element, f"<{element.name}>")
        for message in context.descendants("message"):
            reader.add(name, message, parent)
    return catalogue.document("xmlcharrefreplace")


def _with_type(markup: str, kind: str) -> str:
    """Gives the <translation> in it this type, or none."""

    def changed(tag: re.Match[str]) -> str:
        return with_attributes(tag[0], {"type": kind}) if kind else _TYPE.sub("", tag[0])

    return re.sub(r"<translation\b[^<>]*>", changed, markup, count=1)


def _retired(message: str) -> str:
    return _with_type(message, "obsolete" if 'type="unfinished"' in message else "vanished")


_SYNTAX = Syntax(
    "tags",
    last_key_wins=False,
    marked=lambda raw, for_review: _with_type(raw, "unfinished" if for_review else ""),
    retired=_retired,
)


def _text(element: Element | None) -> str:
    if not element:
        return ""
    if variants := list(element.elements("lengthvariant")):
        return _VARIANT.join(map(_text, variants)).strip(_VARIANT)
    text = "".join(c.text if isinstance(c, Leaf) else _byte(c) for c in element.children)
    return text.replace("\r\n", "\n")  # As Qt reads it, so that a key outlasts a file's line ends.


def _byte(element: Element) -> str:
    """Qt writes a character that XML forbids as <byte value="x1b"/>."""
    value = re.fullmatch(r"x([0-9A-Fa-f]{1,3})|([0-9]{1,4})", element.attributes.get("value", ""))
    return chr(int(value[1], 16) if value[1] else int(value[2])) if value else element.text()


def _escape(text: str) -> str:
    """Escapes text as lupdate does, so that its next run changes nothing."""
    known = {'"': "&quot;", "'": "&apos;", "\xa0": "&#xa0;"}
    return "".join(
        known.get(piece, f'<byte value="x{ord(piece):x}"/>') if index % 2 else xml.escape(piece)
        for index, piece in enumerate(_ESCAPED.split(text))
    )


class _Reader:
    def __init__(self, catalogue: Catalogue, root: Element) -> None:
        splice, reading = catalogue.splice, catalogue.reading
        self._catalogue, self._splice, self._reading = catalogue, splice, reading
        line, label = splice.line(root.start), root.attributes.get("language")
        source, target, declared = reading.source, reading.target, declared_language(label)
        catalogue.languages = root.attributes.get("sourcelanguage"), [label] if label else []
        if source != target:  # With one language, only the entries are asked for.
            reading.check_source(root.attributes.get("sourcelanguage"), line)
        self._in_source_language = reading.is_source_language(label)
        if self._in_source_language:
            declared = None
        else:
            reading.check_target(label, line)
        self._language = declared or target
        if target and not declared:
            tag = splice.text[root.start : root.inner_start]
            tag = with_attributes(tag, {"language": languages.conventional(target, "_")})
            splice.edit(root.start, root.inner_start, lambda: tag if catalogue.entries else None)

    def add(self, context: str, message: Element, parent: Member) -> None:
        splice, old = self._splice, message.first("translation")
        source, identifier = message.first("source"), message.attributes.get("id")
        kind = old.attributes.get("type") if old else None
        is_obsolete = kind in ("vanished", "obsolete")
        if not (source or identifier or is_obsolete):
            raise splice.error(message.start, "a <message> has no <source>; mend it")
        text, disambiguation = _text(source), _text(message.first("comment"))
        key = identifier or f"{context}.{text}" + (disambiguation and f"|{disambiguation}")
        numerus = message.attributes.get("numerus") == "yes"
        forms = (list(old.elements("numerusform")) if numerus else [old]) if old else []
        if numerus and not forms and _text(old).strip() and not is_obsolete:
            raise splice.error(message.start, "a plural's translation needs <numerusform>; mend it")
        texts = [text]
        if self._in_source_language:
            # lupdate guesses an unfinished translation from a similar message.
            finished = [] if kind == "unfinished" and text else forms
            texts, forms = list(filter(None, map(_text, finished))) or texts, []
        translated = {index: form for index, form in enumerate(forms) if _text(form)}
        raw = splice.text[old.start : old.end] if old and translated else ""
        member = xml.add_member(parent, message, f"<{kind}>{key}" if is_obsolete else key)
        if is_obsolete:
            # An obsolete translation was unfinished when its source went, and a vanished one not.
            state = "unfinished" if kind == "obsolete" else ""
            entry = self._catalogue.add_obsolete(key, "", member)
            entry.revived = _with_type(splice.text[message.start : message.end], state)
            entry.raw, entry.is_draft = _with_type(raw, state), bool(state)
        else:
            make = partial(self._translate, key, message, translated)
            place = old or message
            entry = self._catalogue.add(key, (place.start, place.end), [member], make)
            entry.raw, entry.is_draft = raw, bool(raw) and kind == "unfinished"
            entry.read_translation = partial(self._read_translation, forms, numerus)
        entry.note = " ".join(filter(None, [disambiguation, _text(message.first("extracomment"))]))
        entry.source, entry.sources, entry.declared_source = "\n".join(texts), texts, text
        entry.source_span = (source.start, source.end) if source else None
        entry.texts = tuple(form.text() for form in forms)
        entry.has_comment = bool(_OUR_NOTE.sub("", _text(message.first("translatorcomment"))))

    def _translate(
        self, key: str, message: Element, translated: dict[int, Element], entry: Entry
    ) -> None:
        splice, texts, writer = self._splice, list(entry.sources), None
        stay = {} if self._reading.overwrite else translated
        if self._reading.wants(key) and self._is_readable(message, texts, warn=not stay):
            numerus = message.attributes.get("numerus") == "yes"
            writer = self._translation(message, texts, numerus, stay)
        comment_notes.set_limits(splice.segments, entry.note)
        if entry.raw and not splice.segments:  # A person's shortcut or date format beats a copy.
            writer = None

        def replacement() -> str | None:
            if entry.kept is None and writer:
                return self._message(message, writer(), entry.segments)
            if entry.kept and entry.kept != entry.raw:
                return self._message(message, entry.kept, [])
            return None

        splice.edit(message.start, message.end, replacement)

    def _read_translation(self, forms: list[Element], numerus: bool) -> list[Segment]:
        names = qt_numerus.forms(["%n"], self._language) if numerus else []
        with self._splice.apart() as (segments, _):
            for index, form in enumerate(forms):
                first = len(segments)
                for variant in _text(form).split(_VARIANT):
                    app_message.in_pieces(self._splice, form.start, variant, _BETWEEN, None)
                for segment in segments[first:] if index < len(names) else ():
                    segment.plural = names[index][1].category
        return segments

    def _is_readable(self, message: Element, texts: list[str], warn: bool) -> bool:
        source = message.first("source")
        if source and any(isinstance(c, Leaf) and c.kind == "entity" for c in source.children):
            problem = "its source holds an entity; write it as text"
        elif not any(texts) and "id" in message.attributes:
            problem = "it has only an id; give it a source text with //%"
        else:
            return any(texts)
        if warn:
            line = self._splice.line(message.start)
            self._splice.warnings.append(f"line {line}: not translated, since {problem}")
        return False

    def _translation(
        self, message: Element, texts: list[str], numerus: bool, stay: dict[int, Element]
    ) -> Writer | None:
        """Gives the writer of the <translation>. The forms in `stay` are translated already."""
        splice, opening = self._splice, 'translation type="unfinished"'
        outer = xml.indentation(splice, (message.first("source") or message).start)
        step = outer.removeprefix(xml.indentation(splice, message.start))
        step = step if "\n" not in step and "\r" not in step else "    "
        if not numerus:
            return None if stay else self._form(message, texts[0], opening, outer, step)
        writers: list[Writer] = []
        for index, (text, form) in enumerate(qt_numerus.forms(texts, self._language)):
            if old := stay.get(index):
                writers.append(partial(str, splice.text[old.start : old.end]))
                continue
            first = len(splice.segments)
            writers.append(self._form(message, text, "numerusform", outer + step, step))
            plural_items.set_form(splice.segments[first:], form)
        inner = outer + step
        return lambda: f"<{opening}>{''.join(inner + w() for w in writers)}{outer}</translation>"

    def _form(self, message: Element, text: str, opening: str, outer: str, step: str) -> Writer:
        variants = [self._variant(message, variant) for variant in text.split(_VARIANT)]
        name = opening.split()[0]

        def write() -> str:
            if len(variants) == 1:
                return f"<{opening}>{_escape(variants[0]())}</{name}>"
            inner = (
                f"{outer}{step}<lengthvariant>{_escape(v())}</lengthvariant>" for v in variants
            )
            return f'<{opening} variants="yes">{"".join(inner)}{outer}</{name}>'

        return write

    def _variant(self, message: Element, text: str) -> Writer:
        if not is_prose(_BETWEEN.sub(" ", re.sub(r"%L?[n\d]", "%d", text))):
            return lambda: text
        at = (message.first("source") or message).start
        write = app_message.in_pieces(self._splice, at, text, _BETWEEN, None)
        return lambda: write().replace("\n", self._splice.newline)

    def _message(self, message: Element, translation: str, segments: list[Segment]) -> str:
        """With this <translation>. The segments' reasons replace those of an earlier run."""
        splice, text = self._splice, self._splice.text
        old, comment = message.first("translation"), message.first("translatorcomment")
        *_, last = message, *message.elements()
        if last is message:
            return text[message.start : message.end]
        indentation = xml.indentation(splice, (old or last).start)
        start, end = (old.start - len(indentation), old.end) if old else (last.end, last.end)
        if segments and all(segment.approved for segment in segments):
            translation = translation.replace(' type="unfinished"', "", 1)
        edits = [(start, end, indentation + translation)]
        reasons = "; ".join(dict.fromkeys(s.reason for s in segments if s.reason))
        earlier = text[comment.inner_start : comment.inner_end] if comment else ""
        theirs = earlier if "<![CDATA[" in earlier else _OUR_NOTE.sub("", earlier).lstrip("\r\n")
        notes = splice.newline.join(filter(None, [theirs, reasons and _NOTE + _escape(reasons)]))
        if notes != earlier:
            span = (start, start)
            if comment:
                indentation = xml.indentation(splice, comment.start)
                span = (comment.start - len(indentation), comment.end)
            element = f"{indentation}<translatorcomment>{notes}</translatorcomment>"
            edits.insert(0, (*span, element if notes else ""))
        pieces, at = [], message.start
        for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
            pieces += [text[at:start], new]
            at = end
        return "".join([*pieces, text[at : message.end]])
