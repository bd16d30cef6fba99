"""gettext's PO and POT."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property, partial

import webencodings

from dragoman.documents.bilingual import po_syntax
from dragoman.documents.bilingual.po_syntax import Line, PoEntry
from dragoman.documents.catalogues.keyed import wants
from dragoman.documents.core.document import Document, Entry, Malformed, Reading, declared_language
from dragoman.documents.core.splice import NEWLINE, Splice
from dragoman.documents.messages import escaping
from dragoman.documents.messages.message import Message, add_message
from dragoman.documents.plurals.gettext_forms import PluralForms, header_for
from dragoman.text.charsets import declared_encoding
from dragoman.text.languages import conventional
from dragoman.text.lines import find_encoding

_NOTE = "# dragoman: "
_FUZZY = re.compile(r", *fuzzy(?![\w-])")
_LIMIT = re.compile(r"max-length:(\d{1,9})")  # Weblate's flag.
# The languages whose formats, as in the flag c-format, write a percent sign as %%.
_PRINTF = frozenset(
    "awk boost c d elisp gcc-internal gfc-internal go java-printf javascript librep "
    "lua modula2 objc object-pascal ocaml perl php python ruby sh-printf smalltalk tcl ycp".split()
)


def read(data: bytes, reading: Reading) -> Document:
    declared = _declared(data)
    encoding = declared or find_encoding(reading.encoding)
    splice = Splice(data, encoding)
    charset = "utf-8" if splice.is_unicode else encoding.codec_info.name
    catalogue = _Catalogue(splice, reading, list(po_syntax.units(splice, charset)))

    def write() -> bytes:
        text = splice.edited(0, len(splice.text))
        if declared and declared.name == catalogue.encoding.name:
            return splice.encode(text, "strict")
        return bytes(webencodings.encode(text, catalogue.encoding))

    return Document(splice.segments, write, splice.entries, splice.warnings, catalogue.header_entry)


def _declared(data: bytes) -> webencodings.Encoding | None:
    try:
        return declared_encoding(data, "po")
    except LookupError as label:
        raise Malformed(None, f"its charset {label} is unknown; mend the header") from None


class _Header:
    """A PO header: the file's own, or that of an earlier translation, which takes its place."""

    def __init__(self, unit: PoEntry | None, target: str | None, line: int) -> None:
        self._unit, self._target, self.line = unit, target, line
        self._rows = [row for row in (unit.values["msgstr"] if unit else "").split("\n") if row]
        self.values = po_syntax.header_fields("\n".join(self._rows))
        self.language = target or declared_language(self.values.get("language"))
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


class _Catalogue:
    def __init__(self, splice: Splice, reading: Reading, units: Sequence[PoEntry]) -> None:
        self._splice, self._reading = splice, reading
        self._plurals: list[Entry] = []
        unit = next(filter(_is_header, units), None)
        line = splice.line(unit.translations[0].start) if unit else 1
        self._header = header = _Header(unit, reading.target, line)
        get = header.values.get
        reading.check_languages(get("x-source-language"), get("language"), line)
        start, end = (unit.lines[0].start, unit.lines[-1].end) if unit else (0, 0)
        self.header_entry = Entry("", splice.text[start:end], source="")
        splice.edit(start, end, partial(self._written_header, unit))
        for each in units:
            if each.values["msgid"]:
                self._add(each)

    @cached_property
    def encoding(self) -> webencodings.Encoding:
        """The encoding that the written header names. A template names none, and gets UTF-8."""
        header = self.header_entry.kept or self.header_entry.raw
        return _declared(header.encode()) or webencodings.UTF8

    @cached_property
    def _kept_header(self) -> PoEntry | None:
        unit = self._parsed(self.header_entry.kept or "")
        return unit if _is_header(unit) else None

    @cached_property
    def _final_header(self) -> _Header:
        kept = self._kept_header
        return _Header(kept, self._reading.target, self._header.line) if kept else self._header

    def _parsed(self, raw: str) -> PoEntry:
        newline = self._splice.newline
        return PoEntry(list(po_syntax.lines(NEWLINE.sub(newline, raw) + newline)), "utf-8")

    def _written_header(self, own: PoEntry | None) -> str | None:
        newline, unit = self._splice.newline, self._kept_header or own
        lines = list(unit.lines) if unit else []
        entries = self._splice.entries
        # A header that a team has made is left alone unless we add to their file.
        if any(map(_is_translated_anew, entries)) or (
            not self._kept_header and any(map(_is_filled, entries))
        ):
            has_plurals = any(map(_is_filled, self._plurals))
            if completed := self._final_header.completed(has_plurals, newline):
                lines = [*(lines[:-1] or [Line("msgid", 'msgid ""', newline)]), completed]
        return po_syntax.joined(lines) + 2 * newline * (not own) if lines else None

    def _add(self, unit: PoEntry) -> None:
        values, context = unit.values, unit.values.get("msgctxt")
        # gettext's own compiled files join these texts in the same way.
        key = values["msgid"] if context is None else f"{context}\x04{values['msgid']}"
        raw = _translation(unit)
        previous = unit.previous if raw and "fuzzy" in unit.flags else {}
        made_for = previous if "msgid" in previous else values
        source = "\0".join(made_for[k] for k in ("msgid", "msgid_plural") if k in made_for)
        with self._splice.new_entry(
            po_syntax.legible(key), raw, po_syntax.legible(source)
        ) as entry:
            entry.texts = tuple(po_syntax.legible(values[line.kind]) for line in unit.translations)
            if raw and "fuzzy" in unit.flags:
                entry.is_draft, entry.unmarked = True, raw.replace("#, fuzzy\n", "")
            if made_for is previous:
                entry.previous = entry.source
            if self._reading.syncing:
                current = (values[k] for k in ("msgid", "msgid_plural") if k in values)
                entry.source = po_syntax.legible("\0".join(current))
            names = filter(None, (context, values["msgid"], key))
            messages = self._messages(unit) if wants(self._reading, *names) else {}
        if "msgid_plural" in values:
            self._plurals.append(entry)
        write = partial(self._written, unit, entry, messages)
        self._splice.edit(unit.lines[0].start, unit.lines[-1].end, write)

    def _messages(self, unit: PoEntry) -> dict[str, Message]:
        """Makes a message for each msgstr that is to be filled in, by the msgstr's keyword."""
        splice, values, at = self._splice, unit.values, unit.of("msgid")[0].start
        stays = {} if self._reading.overwrite else _filled(unit)
        if len(stays) == len(unit.translations):
            return {}
        singular, plural = values["msgid"], values.get("msgid_plural")
        if not po_syntax.is_legible(singular + (plural or "")):
            splice.warnings.append(
                f"line {splice.line(at)}: not translated, since its escapes are no {unit.charset} "
                "text; mend them, or the charset in the header"
            )
            return {}
        forms: dict[str, tuple[tuple[str, int | None], str]] = {"msgstr": ((singular, None), "")}
        if plural is not None:
            sources = zip(
                self._header.plurals.sources(singular, plural), self._categories, strict=True
            )
            forms = {f"msgstr[{i}]": form for i, form in enumerate(sources)}
        limit = _LIMIT.search(" ".join(unit.flags))
        messages = {}
        for keyword, ((text, number), category) in forms.items():
            if keyword not in stays:
                message = messages[keyword] = add_message(splice, at, text)
                message.set_number(number)
                message.key = message.context = po_syntax.legible(values.get("msgctxt", ""))
                message.note = "\n".join(line.text[2:].strip() for line in unit.of("#."))
                message.plural, message.limit = category, int(limit[1]) if limit else None
        self._escape(list(messages.values()), unit, [singular, plural or ""])
        return messages

    def _escape(self, messages: Sequence[Message], unit: PoEntry, sources: Sequence[str]) -> None:
        """The flags name a message's syntax. Many tools write none, and then its text decides."""
        named = {flag.removesuffix("-format") for flag in unit.flags if flag.endswith("-format")}
        denied = {name.removeprefix("no-") for name in named if name.startswith("no-")}
        named = {name.removeprefix("possible-") for name in named if not name.startswith("no-")}
        is_printf = bool(named & _PRINTF)
        if is_printf:
            escaping.escape_percent_signs(messages, sources, "declared")
        elif not named and not denied & _PRINTF:
            is_printf = escaping.escape_percent_signs(messages, sources)
        if "java" in named:
            escaping.escape_java_apostrophes(messages, is_declared=True)
        # An older charset may lack the typographic apostrophe.
        elif named <= {"icu", "icu-message"} and not is_printf and self._splice.is_unicode:
            escaping.escape_icu_apostrophes(messages)

    @cached_property
    def _categories(self) -> list[str]:
        return self._header.plurals.categories(self._header.language)

    def _written(self, unit: PoEntry, entry: Entry, messages: Mapping[str, Message]) -> str | None:
        if entry.kept is not None:
            return None if entry.kept == entry.raw else self._with_kept(unit, entry.kept)
        if not messages:
            return None
        newline, stays = self._splice.newline, _filled(unit)

        def line(keyword: str, source: str) -> Line:
            if source not in messages:
                return stays[source]._replace(
                    text=stays[source].text.replace(source, keyword, 1), gap=newline
                )
            return po_syntax.field(keyword, messages[source].text(), newline)

        translations = [line("msgstr", "msgstr")] if "msgstr" in messages else []
        if not translations:
            # A team's header may have other forms than those that were translated.
            forms = self._final_header.plurals.counterparts(self._header.plurals)
            forms = forms if self._kept_header else list(range(len(forms)))
            translations = [line(f"msgstr[{i}]", f"msgstr[{f}]") for i, f in enumerate(forms)]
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
        return [Line("#", _NOTE + "".join(letters), self._splice.newline)] * bool(reasons)

    def _with_kept(self, unit: PoEntry, raw: str) -> str:
        """Keeps this file's references, notes, flags and source. The rest is from `raw`."""
        theirs, newline = self._parsed(raw), self._splice.newline
        translations, fuzzy = theirs.translations, "fuzzy" in theirs.flags
        own = [line.kind for line in unit.translations]
        if not translations:
            translations = [po_syntax.field(keyword, "", newline) for keyword in own]
        elif ("msgstr" in own) != ("msgstr" in theirs.values):
            # The message has gained or lost its plural. msgmerge does the same.
            count = 0 if "msgstr" in own else self._final_header.plurals.count
            first, fuzzy = translations[0], True
            translations = [
                Line(keyword, first.text.replace(first.kind, keyword, 1), newline)
                for keyword in [f"msgstr[{i}]" for i in range(count)] or own
            ]
        lines = [line for line in unit.lines if line.kind not in ("#", "#|")]
        at = next(i for i, line in enumerate(lines) if line.kind.startswith("msg"))
        lines[at:at] = theirs.of("#|")
        return self._assembled([*theirs.of("#"), *lines], translations, fuzzy)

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
        elif "fuzzy" not in PoEntry(lines, "").flags:
            last = lines[flags[-1]]
            lines[flags[-1]] = last._replace(text=f"#, fuzzy{last.text[1:]}")
        return po_syntax.joined([*lines, *translations])


def _is_header(unit: PoEntry) -> bool:
    return unit.values.keys() == {"msgid", "msgstr"} and not unit.values["msgid"]


def _is_translated_anew(entry: Entry) -> bool:
    return entry.kept is None and bool(entry.segments)


def _is_filled(entry: Entry) -> bool:
    """Whether the entry gets a translation that the file does not have."""
    return _is_translated_anew(entry) or entry.kept not in (None, "", entry.raw)


def _filled(unit: PoEntry) -> dict[str, Line]:
    return {line.kind: line for line in unit.translations if unit.values[line.kind]}


def _translation(unit: PoEntry) -> str:
    """All that a translator has put into the entry. A new template changes none of this."""
    if not _filled(unit):
        return ""
    fuzzy = [Line("#,", "#, fuzzy", "\n")] * ("fuzzy" in unit.flags)
    lines = [*unit.of("#"), *fuzzy, *unit.of("#|"), *unit.translations]
    return NEWLINE.sub("\n", po_syntax.joined(lines))
