"""gettext's PO as units."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dragoman.documents.bilingual import po_checks, po_syntax
from dragoman.documents.core.document import Malformed, OtherLanguage, Reading, declared_language
from dragoman.documents.core.splice import Splice
from dragoman.documents.core.units import PluralForm, Unit
from dragoman.documents.messages.syntaxes.choosing import Library
from dragoman.documents.messages.syntaxes.gettext import Gettext
from dragoman.documents.plurals.gettext_forms import header_for, is_rare, numbers_by_form
from dragoman.text.charsets import declared_encoding
from dragoman.text.direction import Direction, OtherLanguagesError
from dragoman.text.lines import find_encoding, open_bytes

MAX_BYTES = 1 << 28  # The file is read whole.


def read_units(path: Path, reading: Reading) -> Iterator[Unit]:
    with open_bytes(path) as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise Malformed(None, f"larger than {MAX_BYTES >> 20} MiB; split it")
    encoding = declared_encoding(data, "po", lenient=True) or find_encoding(reading.encoding)
    splice, header = Splice(data, encoding), dict[str, str]()
    forms: dict[int, list[int]] = {}
    faults, library = None, Library()
    for entry in po_syntax.units(
        splice, "utf-8" if splice.is_unicode else encoding.codec_info.name
    ):
        values = {keyword: po_syntax.legible(text) for keyword, text in entry.values.items()}
        if not values["msgid"]:
            header = header or po_syntax.header_fields(values.get("msgstr", ""))
            # A locale folder has dozens of languages, so the others are refused before parsing.
            code = declared_language(header.get("language"))
            if code and reading.source and reading.target and not reading.checking:
                try:
                    Direction(reading.source, reading.target).is_reversed(None, code)
                except OtherLanguagesError as error:
                    raise OtherLanguage(None, str(error)) from None
            continue
        pair = header.get("x-source-language"), header.get("language")
        if reading.checking and not (pair[0] or reading.source):
            pair = (
                "en",
                pair[1],
            )  # gettext's messages are in English, unless somebody says otherwise.
        lines = {
            each.kind: splice.line_of(values[each.kind], each.start + len(each.kind))
            for each in entry.translations
        }
        line, context = min(lines.values()), values.get("msgctxt", "")
        text, is_fuzzy = values.get("msgstr", ""), "fuzzy" in entry.flags
        unit = Unit(values["msgid"], text, pair, line, context, context, is_fuzzy)
        if reading.checking:
            faults = faults or po_checks.FileFaults(header)
            syntax = po_checks.syntax_of(entry, library)
            unit = unit._replace(syntax=syntax, file_fault=faults.of(entry))
        if "msgstr" in values or not any(values[each.kind] for each in entry.translations):
            yield unit
        else:
            forms = forms or _forms(header, declared_language(pair[1]) or reading.target)
            yield from _plural(unit, lines, values, forms)


def _forms(header: dict[str, str], language: str | None) -> dict[int, list[int]]:
    """Each form's numbers, by the header's rule, the language's usual one, or else English's."""
    if (rule := header.get("plural-forms")) and "INTEGER" not in rule:
        return numbers_by_form(rule, 1)
    with suppress(Malformed):
        return numbers_by_form(header_for(language, 1), 1)
    return numbers_by_form(header_for("en", 1), 1)


def _plural(
    unit: Unit, lines: dict[str, int], values: dict[str, str], forms: dict[int, list[int]]
) -> Iterator[Unit]:
    """`lines` has the line of each msgstr[n]."""
    texts = {int(keyword[7:-1]): values[keyword] for keyword in lines}
    is_complete = all(map(texts.get, forms))
    for index in sorted({*texts, *forms}):
        numbers = tuple(forms.get(index, ()))
        form = PluralForm(values["msgid_plural"], numbers, len(forms) == 1, is_complete)
        key = ", ".join(filter(None, [unit.context, f"msgstr[{index}]"]))
        line = lines.get(f"msgstr[{index}]", unit.line)
        own = unit._replace(target=texts.get(index, ""), line=line, key=key, form=form)
        if isinstance(unit.syntax, Gettext) and is_rare(numbers):
            own = own._replace(syntax=unit.syntax.for_rare_form())
        yield own._replace(file_fault="") if index else own
