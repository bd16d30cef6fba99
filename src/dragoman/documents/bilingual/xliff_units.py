"""XLIFF 1.2 and 2 as units, and the rules that the format's editor shares with this reader."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lxml import etree

from dragoman.documents.bilingual import inline_content
from dragoman.documents.core.document import XLIFF_INDENTATION, Malformed, Reading
from dragoman.documents.core.message_syntax import MessageSyntax
from dragoman.documents.core.units import Unit
from dragoman.documents.messages.syntaxes import choosing
from dragoman.documents.messages.syntaxes.printf import APPLE, Printf
from dragoman.documents.plurals.gettext_forms import PluralForms, header_for
from dragoman.documents.syntax import xml
from dragoman.text.plural_rules import CATEGORIES

UNTRANSLATED = ("new", "needs-translation", "initial")
"""Tools fill a target that has one of these states with the source."""
LONGEST_NAME = 500  # The limit on a file's or unit's name. Every key repeats the file's name.
_ANGULAR = ("ng2.template", "ng.template")
_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
# Xcode ends a plural form's id with its category, and gettext's converters with its index.
_FORM = re.compile(
    rf"(?:\|==\|.*plural\.|:dict/)({'|'.join(CATEGORIES)})(?::dict/:string)?$|\[(\d)\]$"
)


def plural_category(id: str, case: str, restype: str | None, language: str | None) -> str:
    """The CLDR category of a unit that is a plural form. For any other unit it is empty."""
    form = _FORM.search(id[-LONGEST_NAME:])
    category = form[1] if form else case.rpartition(" ")[2]
    if form and form[2] and restype == "x-gettext-plurals":
        with suppress(Malformed, IndexError):  # The language's forms are unknown, or fewer.
            category = PluralForms(header_for(language, 1), 1).categories(language)[int(form[2])]
    return category if category in CATEGORIES else ""


def syntax_of(
    texts: Sequence[str],
    codes: Sequence[str],
    id: str,
    file: str,
    library: Callable[[Sequence[str]], MessageSyntax],
) -> MessageSyntax:
    """For the unit with this `id` in the <file> of this name. `codes` are what its codes hold."""
    if file in _ANGULAR:
        return choosing.of_angular(texts)
    if plural_category(id, "", None, None):
        # Xcode gives each plural form a unit, and each is a format even if it has no placeholder.
        syntax = choosing.first_to_read([Printf(APPLE)], texts)
        return syntax if any("%" in text for text in texts) else replace(syntax, forms=("%d",))
    return choosing.of_xliff(texts, codes, library)


def read_units(path: Path, reading: Reading) -> Iterator[Unit]:
    for element in xml.streamed(path, "trans-unit", "segment"):
        settings = {}
        for each in (*reversed(list(element.iterancestors())), element):
            settings.update(each.attrib)
        if settings.get("translate") != "no":
            yield _unit(element, settings, reading)


def _unit(element: etree._Element, settings: dict[str, str], reading: Reading) -> Unit:
    """`settings` are the element's attributes, with those that it inherits."""
    original, translation = element.find("{*}source"), element.find("{*}target")
    if original is None:
        raise Malformed(element.sourceline, "a unit has no <source>; mend it")
    source, target, tagged = inline_content.texts(original, translation)
    if original.get(_XML_SPACE, settings.get(_XML_SPACE)) != "preserve":
        source, target = _flowed(source), _flowed(target)
        tagged = tagged and (_flowed(tagged[0]), _flowed(tagged[1]))
    own_state = None if translation is None else translation.get("state")
    if (element.get("state") or own_state) in UNTRANSLATED and target.strip() == source.strip():
        target, tagged = "", None
    holder = next(element.iterancestors("{*}unit"), None)
    if holder is None:
        context = inline_content.context(element.iterfind("{*}context-group/*"), "context-type")
    else:
        context = inline_content.context(holder.iterfind("{*}notes/{*}note"), "category")
    ids = [each.get("id") for each in (holder, element) if each is not None]
    case = next((value for key, value in element.items() if key.rpartition("}")[2] == "case"), "")
    languages = (
        settings.get("source-language") or settings.get("srcLang"),
        settings.get("target-language") or settings.get("trgLang"),
    )
    line = (element if translation is None else translation).sourceline
    unit = Unit(
        *(source, target, languages, line, "/".join(filter(None, ids)), context),
        is_draft=own_state in UNTRANSLATED or _is_unread_draft(element, translation),
        tagged=tagged,
        category=plural_category(ids[-1] or "", case, settings.get("restype"), reading.target),
    )
    if not reading.checking:
        return unit
    file = settings.get("original", "")
    syntax = syntax_of([source], [], ids[-1] or "", file, choosing.Library())
    return unit._replace(syntax=syntax, loaded=(source, target))


def _is_unread_draft(element: etree._Element, translation: etree._Element | None) -> bool:
    """Whether a machine wrote the target, and it still needs review."""
    get = (element if translation is None else translation).get
    is_marked = get("state-qualifier") == "mt-suggestion" and "needs-" in get("state", "")
    return is_marked or element.get("subState") == "dragoman:needs-review"


def _flowed(text: str) -> str:
    return XLIFF_INDENTATION.sub(" ", text).strip()
