"""The units of a bilingual file, with their contexts and plural forms."""

import gettext
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import polib
from lxml import etree

from dragoman.corpora import memories
from dragoman.memory.units import MemoryUnit
from dragoman.text.direction import Direction
from dragoman.text.plural_rules import category_numbers

Numbers = tuple[int, ...]
_NUMBERS = range(200)
_CATEGORIES = ("zero", "one", "two", "few", "many", "other")
_LONGEST_NAME = 200
# The names under which converters keep a msgctxt, in TMX's <prop> and in XLIFF's <context>.
_CONTEXT = re.compile(r"(?:x-)?(?:(?:gettext-|po-)?msgctxt|context)", re.IGNORECASE)
# Xcode ends a plural form's id with its category, and gettext's converters with its index.
_CATEGORY = re.compile(rf"(?:\|==\|.*plural\.|:dict/)({'|'.join(_CATEGORIES)})(?::dict/:string)?$")
_INDEX = re.compile(r"\[(\d)\]$")


def po_units(catalogue: polib.POFile, language: str, reverse: bool) -> Iterator[MemoryUnit]:
    """`language` is that of the msgstr. With `reverse`, that is the source."""
    forms = _forms_by_rule(catalogue.metadata.get("Plural-Forms", "")) or _usual_forms(language)
    for entry in catalogue:
        if entry.obsolete or entry.fuzzy:
            continue
        context = entry.msgctxt or ""
        if not entry.msgstr_plural:
            unit = MemoryUnit(entry.msgid, entry.msgstr, context)
            yield _reversed(unit) if reverse else unit
            continue
        is_whole = all(entry.msgstr_plural.get(form) for form in range(len(forms)))
        for form, numbers in enumerate(forms):
            text = entry.msgstr_plural.get(form, "")
            if reverse and 1 in numbers:
                yield MemoryUnit(text, entry.msgid, context, (1,))
            elif 1 in numbers:
                yield MemoryUnit(entry.msgid, text, context, (1,))
            # The singular's form is also the plural's translation where 21 takes it.
            if numbers and (1 not in numbers or (numbers[-1] > 1 and is_whole)):
                if reverse:
                    yield MemoryUnit(text, entry.msgid_plural, context, (0, *_NUMBERS[2:]))
                else:
                    yield MemoryUnit(entry.msgid_plural, text, context, numbers)


def _forms_by_rule(header: str) -> list[Numbers]:
    """The numbers that take each form. Empty if the header does not say."""
    if found := re.search(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)", header):
        with suppress(ValueError, ArithmeticError, SyntaxError):
            rule = gettext.c2py(found[2])  # A parser of arithmetic, not eval.
            return [tuple(n for n in _NUMBERS if rule(n) == form) for form in range(int(found[1]))]
    return []


def _usual_forms(language: str) -> list[Numbers]:
    forms = category_numbers(language) or category_numbers("en")
    return [tuple(numbers) for numbers in forms.values() if numbers]


def tmx_units(path: Path, direction: Direction) -> Iterator[MemoryUnit]:
    for unit, pair in memories.tmx_pairs(path, direction):
        yield MemoryUnit(*pair, _context(unit.iter("{*}prop"), "type"))


def xliff_unit(unit: etree._Element, language: str, reverse: bool) -> MemoryUnit | None:
    """`language` is the one that is translated into. None for a form that no whole number takes."""
    pair = memories.xliff_pair(unit)
    context = _context(unit.iterfind("{*}context-group/{*}context"), "context-type")
    if (parent := unit.getparent()) is not None and etree.QName(parent).localname == "unit":
        context = _context(parent.iterfind("{*}notes/{*}note"), "category")
    numbers = _xliff_numbers(unit, language)
    if numbers == ():
        return None
    found = MemoryUnit(*pair, context, numbers or ())
    return _reversed(found) if reverse else found


def _reversed(unit: MemoryUnit) -> MemoryUnit:
    return unit._replace(source=unit.target, target=unit.source)


def _xliff_numbers(unit: etree._Element, language: str) -> Numbers | None:
    """None unless it is a plural form."""
    name = unit.get("id", "")[-_LONGEST_NAME:]
    case = next((v for key, v in unit.items() if etree.QName(key).localname == "case"), "")
    category = named[1] if (named := _CATEGORY.search(name)) else case.rpartition(" ")[2]
    if category in _CATEGORIES:
        return tuple(category_numbers(language).get(category, [0] * (category == "zero")))
    groups = (group.get("restype") for group in unit.iterancestors("{*}group"))
    if (index := _INDEX.search(name)) and "x-gettext-plurals" in groups:
        return next(iter(_usual_forms(language)[int(index[1]) :]), ())
    return None


def _context(elements: Iterator[etree._Element], attribute: str) -> str:
    named = (each.text or "" for each in elements if _CONTEXT.fullmatch(each.get(attribute, "")))
    # Trados keeps the hashes of a unit's neighbours under the same name.
    return next((text for text in named if not re.fullmatch(r"-?\d+, -?\d+", text)), "")
