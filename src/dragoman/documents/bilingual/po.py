"""gettext's PO and POT."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

import webencodings

from dragoman.documents.bilingual import po_checks, po_syntax
from dragoman.documents.bilingual.po_syntax import Line, PoEntry
from dragoman.documents.catalogues.keyed import wants
from dragoman.documents.core.catalogue import Catalogue, Syntax
from dragoman.documents.core.document import (
    Document,
    Malformed,
    Reading,
    Segment,
    declared_language,
)
from dragoman.documents.core.entries import Entry, Member
from dragoman.documents.core.splice import NEWLINE, Splice
from dragoman.documents.messages.message import Message, add_message
from dragoman.documents.messages.syntaxes.choosing import Library
from dragoman.documents.plurals.gettext_forms import PluralForms, header_for
from dragoman.text.charsets import declared_encoding
from dragoman.text.languages import conventional
from dragoman.text.lines import find_encoding

_NOTE = "# dragoman: "
_FUZZY = re.compile(r", *fuzzy(?![\w-])")
_LIMIT = re.compile(r"max-length:(\d{1,9})")  # Weblate's flag.


def read(data: bytes, reading: Reading) -> Document:
    declared = _declared(data)
    encoding = declared or find_encoding(reading.encoding)
    splice = Splice(data, encoding)
    charset = "utf-8" if splice.is_unicode else encoding.codec_info.name
    catalogue = Catalogue(splice, reading, _SYNTAX)
    catalogue.library = Library()
    reader = _Reader(catalogue, list(po_syntax.units(splice, charset)), charset)

    def write() -> bytes:
        text = splice.edited(0, len(splice.text))
        if declared and declared.name == reader.encoding.name:
            return splice.encode(text, "strict")
        return bytes(webencodings.encode(text, reader.encoding))

    return replace(catalogue.document(), write=write)


def _declared(data: bytes) -> webencodings.Encoding | None:
    try:
        return declared_encoding(data, "po")
    except LookupError as label:
        raise Malformed(None, f"its charset {label} is unknown; mend the header") from None


class _Header:
    def __init__(self, unit: PoEntry | None, reading: Reading, line: int) -> None:
        self._target, self.line = reading.target, line
        self._rows = [row for row in (unit.values["msgstr"] if unit else "").split("\n") if row]
        self.values = po_syntax.header_fields("\n".join(self._rows))
        self.is_source_language = reading.syncing and reading.is_source_language(
            self.values.get("language")
        )
        if self.is_source_language:
            self.values |= {"language": "", "plural-forms": ""}
        self.language = reading.target or declared_language(self.values.get("language"))
        rule = self.values.get("plural-forms", "")
        self._rule = "" if "INTEGER" in rule else rule

    @cached_property
    def plurals(self) -> PluralForms:
        return PluralForms(self._rule or header_for(self.language or "en", self.line), self.line)

    def completed(self, has_plurals: bool, newline: str) -> Line | None:
        """The header's msgstr with a template's blanks filled in, or None if it has no blanks."""
        changes, rows = {}, list(self._rows)
        if has_plurals and not self._rule:
            changes["Plural-Forms"] = header_for(self.language or "en", self.line)
        if not self.values.get("language") and self._target:
            changes["Language"] = conventional(self._target, "_")
        content_type = self.values.get("content-type", "").lower()
        if not re.search(r"charset=(?!charset|(us-)?ascii)", content_type):
            changes["Content-Type"] = "text/plain; charset=UTF-8"
        places = {row.partition(":")[0].strip().lower(): i for i, row in enumerate(rows)}
        for key, value in changes.items():
            at = places.get(key.lower(), len(rows))
            rows[at : at + 1] = [f"{key}: {value}"]
        text = "".join(f"{row}\n" for row in rows)
        return po_syntax.field("msgstr", text, newline, width=1000) if changes else None


class _Reader:
    def __init__(self, catalogue: Catalogue, units: Sequence[PoEntry], charset: str) -> None:
        self._catalogue, self._reading, self._units = catalogue, catalogue.reading, units
        self._splice = splice = catalogue.splice
        unit = next(filter(_is_header, units), None)
        line = splice.line(unit.translations[0].start) if unit else 1
        self._header = header = _Header(unit, self._reading, line)
        get = header.values.get
        self._reading.check_languages(get("x-source-language"), get("language"), line)
        start, end = (unit.lines[0].start, unit.lines[-1].end) if unit else (0, 0)
        self.encoding = _declared(splice.text[start:end].encode()) or webencodings.UTF8
        """The one that the written header names. A template leaves it open, and gets UTF-8."""
        splice.edit(start, end, partial(self._written_header, unit))
        after = 0
        for each in units:
            start, end = each.lines[0].start, each.lines[-1].end
            self._add_obsolete(after, start, charset)
            member, after = catalogue.root.add(_key(each), start, end), end
            if each.values["msgid"]:
                self._add(each, member)
        self._add_obsolete(after, len(splice.text), charset)

    def _written_header(self, unit: PoEntry | None) -> str | None:
        """A header that a team has made is left alone unless we add to their file."""
        newline, lines = self._splice.newline, list(unit.lines) if unit else []
        filled = [entry for entry in self._catalogue.written if _is_filled(entry)]
        has_plurals = any("\0" in (entry.source or "") for entry in filled)
        if not (completed := filled and self._header.completed(has_plurals, newline)):
            return None
        text = po_syntax.joined([*(lines[:-1] or [Line("msgid", 'msgid ""', newline)]), completed])
        return text if unit else text + 2 * newline

    def _add_obsolete(self, start: int, end: int, charset: str) -> None:
        if self._reading.syncing and end - start > len('#~msgid""'):
            for first, last, lines in po_syntax.obsolete_units(self._splice, start, end):
                unit = PoEntry(lines, charset)
                member = self._catalogue.root.add(f"#~{_key(unit)}", first, last)
                _describe(self._catalogue.add_obsolete(_key(unit), "", member), unit)

    def _add(self, unit: PoEntry, member: Member) -> None:
        def make(entry: Entry) -> None:
            names = filter(None, (unit.values.get("msgctxt"), unit.values["msgid"], entry.key))
            messages = self._messages(unit, entry.sources) if wants(self._reading, *names) else {}
            write = partial(self._written, unit, entry, messages)
            self._splice.edit(member.start, member.end, write)

        span = unit.translations[0].start, member.end
        entry = self._catalogue.add(member.name, span, [member], make)
        _describe(entry, unit)
        if self._header.is_source_language:
            entry.reword(entry.texts)
        entry.source_span = unit.of("msgid")[0].start, member.end
        entry.read_translation = partial(self._read_translation, unit)

    def _read_translation(self, unit: PoEntry) -> list[Segment]:
        with self._splice.apart() as (segments, _):
            for line in unit.translations:
                text = po_syntax.legible(unit.values[line.kind])
                add_message(self._splice, line.start + len(line.kind), text)
        categories = self._categories if "msgid_plural" in unit.values else ()
        for segment, category in zip(segments, categories, strict=False):
            segment.plural = category
        segments[0].file_fault = self._file_faults.get(unit, "")
        return segments

    @cached_property
    def _file_faults(self) -> dict[PoEntry, str]:
        faults = po_checks.FileFaults(self._header.values)
        return {unit: faults.of(unit) for unit in self._units if unit.values["msgid"]}

    def _messages(self, unit: PoEntry, reworded: Sequence[str]) -> dict[str, Message]:
        """Makes a message for each msgstr that is to be filled in, by the msgstr's keyword."""
        splice, values, at = self._splice, unit.values, unit.of("msgid")[0].start
        stays = {} if self._reading.overwrite else _filled(unit)
        if len(stays) == len(unit.translations):
            return {}
        singular, plural = values["msgid"], values.get("msgid_plural")
        if reworded:
            singular, plural = reworded[0], plural and reworded[-1]
        if not po_syntax.is_legible(singular + (plural or "")):
            splice.warnings.append(
                f"line {splice.line(at)}: not translated, since its escapes are no {unit.charset} "
                "text; mend them, or the charset in the header"
            )
            return {}
        syntax, messages = po_checks.syntax_of(unit, self._catalogue.library, splice.is_unicode), {}
        if plural is None:
            messages["msgstr"] = add_message(splice, at, singular)
            messages["msgstr"].set_syntax(syntax)
        else:
            plurals, for_rare = self._header.plurals, syntax.for_rare_form()
            needs_number = bool(for_rare.fault(plural, singular))
            sources = plurals.sources(singular, plural, self._reading.source, needs_number)
            for index, (text, number, reword) in enumerate(sources):
                if f"msgstr[{index}]" not in stays:
                    message = messages[f"msgstr[{index}]"] = add_message(splice, at, text)
                    message.set_syntax(for_rare if index in plurals.rare else syntax)
                    message.set_number(number, reword)
                    message.plural = self._categories[index]
        limit = _LIMIT.search(" ".join(unit.flags))
        for message in messages.values():
            message.key = message.context = po_syntax.legible(values.get("msgctxt", ""))
            message.limit = int(limit[1]) if limit else None
        return messages

    @cached_property
    def _categories(self) -> list[str]:
        return self._header.plurals.categories(self._header.language)

    def _written(self, unit: PoEntry, entry: Entry, messages: Mapping[str, Message]) -> str | None:
        if entry.kept is not None:
            return None if entry.kept == entry.raw else self._with_kept(unit, entry.kept)
        if not messages:
            return None
        newline, stays = self._splice.newline, _filled(unit)

        def line(keyword: str) -> Line:
            if keyword not in messages:
                return stays[keyword]._replace(gap=newline)
            return po_syntax.field(keyword, messages[keyword].text(), newline)

        count = 0 if "msgstr" in messages else self._header.plurals.count
        translations = list(map(line, [f"msgstr[{i}]" for i in range(count)] or ["msgstr"]))
        lines = [each for each in unit.lines if not each.text.startswith(_NOTE)]
        if self._reading.syncing:  # With a previous source, every sync would redo it.
            lines = [each for each in lines if each.kind != "#|"]
        at = next(i for i, each in enumerate(lines) if each.kind != "#")
        lines[at:at] = self._note(list(messages.values()))
        fuzzy = not messages or not all(each.approved for each in messages.values())
        return self._assembled(lines, translations, fuzzy)

    def _note(self, messages: Sequence[Message]) -> list[Line]:
        """Our comment on why to review. It follows the translator's, and replaces an older one."""
        reasons = "; ".join(dict.fromkeys(m.reason for m in messages if m.reason))
        # A character of the reason that the file's charset lacks is no cause to fail.
        letters = (c if webencodings.encode(c, self.encoding, "ignore") else "?" for c in reasons)
        return [Line("#", _NOTE + "".join(letters), self._splice.newline)] if reasons else []

    def _with_kept(self, unit: PoEntry, raw: str) -> str:
        """Keeps this file's references, notes, flags and source. The rest is from `raw`."""
        newline = self._splice.newline
        theirs = _parsed(raw, newline)
        translations, fuzzy = theirs.translations, "fuzzy" in theirs.flags
        own = [line.kind for line in unit.translations]
        if not translations:
            translations = [po_syntax.field(keyword, "", newline) for keyword in own]
        elif ("msgstr" in own) != ("msgstr" in theirs.values):
            # The message has gained or lost its plural. msgmerge does the same.
            count = 0 if "msgstr" in own else self._header.plurals.count
            first, fuzzy = translations[0], True
            translations = [
                Line(keyword, first.text.replace(first.kind, keyword, 1), newline)
                for keyword in [f"msgstr[{i}]" for i in range(count)] or own
            ]
        lines = [line for line in unit.lines if line.kind not in ("#", "#|")]
        at = next(i for i, line in enumerate(lines) if line.kind.startswith("msg"))
        lines[at:at] = theirs.of("#|")
        own_comments = [line for line in unit.of("#") if not line.text.startswith(_NOTE)]
        comments = {line.text: line for line in [*own_comments, *theirs.of("#")]}
        return self._assembled([*comments.values(), *lines], translations, fuzzy)

    def _assembled(self, lines: Sequence[Line], translations: Sequence[Line], fuzzy: bool) -> str:
        lines = [line for line in lines if not line.is_translation]
        flags = [i for i, line in enumerate(lines) if line.kind == "#,"]
        if not fuzzy:
            cleared = (
                line._replace(text=_FUZZY.sub("", line.text)) if line.kind == "#," else line
                for line in lines
            )
            lines = [line for line in cleared if line.kind != "#," or line.text.strip("#, ")]
        elif not flags:
            at = next(i for i, line in enumerate(lines) if line.kind.startswith(("#|", "msg")))
            lines.insert(at, Line("#,", "#, fuzzy", self._splice.newline))
        elif "fuzzy" not in PoEntry(lines, "utf-8").flags:
            last = lines[flags[-1]]
            lines[flags[-1]] = last._replace(text=f"#, fuzzy{last.text[1:]}")
        return po_syntax.joined([*lines, *translations])


def _is_header(unit: PoEntry) -> bool:
    return unit.values.keys() == {"msgid", "msgstr"} and not unit.values["msgid"]


def _key(unit: PoEntry) -> str:
    """gettext's own compiled files join the context and the source in the same way."""
    texts = (unit.values[keyword] for keyword in ("msgctxt", "msgid") if keyword in unit.values)
    return po_syntax.legible("\x04".join(texts))


def _source(values: Mapping[str, str]) -> str:
    texts = (values[keyword] for keyword in ("msgid", "msgid_plural") if keyword in values)
    return po_syntax.legible("\0".join(texts))


def _describe(entry: Entry, unit: PoEntry) -> None:
    entry.raw, entry.source = _translation(unit), _source(unit.values)
    entry.texts = tuple(po_syntax.legible(unit.values[line.kind]) for line in unit.translations)
    if unit.lines[0].kind.startswith("#"):
        entry.note = "\n".join(line.text[2:].strip() for line in unit.of("#."))
        entry.has_comment = any(not line.text.startswith(_NOTE) for line in unit.of("#"))
        entry.is_draft = bool(entry.raw) and "fuzzy" in unit.flags
    if entry.is_draft and "msgid" in (previous := unit.previous):
        entry.previous = _source(previous)


def _parsed(raw: str, newline: str) -> PoEntry:
    return PoEntry(list(po_syntax.lines(NEWLINE.sub(newline, raw) + newline)), "utf-8")


def _marked(raw: str, for_review: bool) -> str:
    unit = _parsed(raw, "\n")
    if for_review:
        lines = [*unit.of("#"), Line("#,", "#, fuzzy", "\n"), *unit.of("#|")]
    else:
        lines = [line for line in unit.of("#") if not line.text.startswith(_NOTE)]
    return po_syntax.joined([*lines, *unit.translations])


_SYNTAX = Syntax(names_segments=False, marked=_marked, retired=po_syntax.retired)


def _is_filled(entry: Entry) -> bool:
    """Whether it gets a translation that the file does not have."""
    if entry.kept is None:
        return bool(entry.segments)
    return bool(entry.kept) and _marked(entry.kept, False) != _marked(entry.raw, False)


def _filled(unit: PoEntry) -> dict[str, Line]:
    return {line.kind: line for line in unit.translations if unit.values[line.kind]}


def _translation(unit: PoEntry) -> str:
    """All that a translator has put into the entry. A new template changes none of this."""
    if not _filled(unit):
        return ""
    lines = unit.translations
    if unit.lines[0].kind.startswith("#"):
        fuzzy = [Line("#,", "#, fuzzy", "\n")] if "fuzzy" in unit.flags else []
        lines = [*unit.of("#"), *fuzzy, *unit.of("#|"), *lines]
    return NEWLINE.sub("\n", po_syntax.joined(lines))
