"""What an OpenDocument sheet's names, conditions, filters and pivot tables depend on."""

import re

from dragoman.documents.office import formulas
from dragoman.documents.office.dependencies import Dependencies, Formula, Use, bounds, constants
from dragoman.documents.office.formulas import Area, Call, from_open_addresses, from_open_formula
from dragoman.documents.office.markup import attribute, children, integer
from dragoman.documents.syntax.tree import Element

_COMPARISON = re.compile(r"(?:cell-content\(\))?\s*+(!=|[<>]=?|=)(.*)", re.DOTALL)
_FUNCTION = re.compile(r"(?:[\w-]++\(\) and )?([\w-]*+)(.*)", re.DOTALL)
_SEARCHING = ("contains-text", "not-contains-text", "begins-with", "ends-with")
_FORMULAS = ("formula-is", "is-true-formula")


def read_workbook(graph: Dependencies, workbook: Element) -> None:
    settings = workbook.first("calculation-settings")
    whole = attribute(settings, "search-criteria-must-apply-to-whole-cell")
    graph.matches_parts = whole == "false"
    graph.matches_regex = attribute(settings, "use-regular-expressions") != "false"
    for holder in (workbook, *workbook.elements("table")):
        for name in children(holder.first("named-expressions")):
            cells = from_open_addresses(attribute(name, "cell-range-address"))
            formula = cells or from_open_formula(attribute(name, "expression"))
            graph.define(attribute(name, "name"), formula)
    for database in children(workbook.first("database-ranges")):
        target = from_open_addresses(attribute(database, "target-range-address"))
        graph.define(attribute(database, "name"), target)
        for area in graph.areas(target):
            _read_filters(graph, database, area)
    for pivot in children(workbook.first("data-pilot-tables")):
        source = pivot.first("source-cell-range")
        graph.mark(areas_in(graph, pivot, "target-range-address"), Use.READ)
        graph.mark(areas_in(graph, source, "cell-range-address"), Use.READ)


def areas_in(graph: Dependencies, element: Element | None, name: str) -> list[Area]:
    """The areas that the attribute `name` lists."""
    return graph.areas(from_open_addresses(attribute(element, name)))


def _read_filters(graph: Dependencies, database: Element, area: Area) -> None:
    for rule in database.descendants("filter-condition"):
        column, sign = area.left + integer(rule, "field-number"), attribute(rule, "operator")
        values = [attribute(each, "value") for each in (rule, *rule.elements())]
        pattern = (
            "{}" if sign in ("=", "!=") else "<{}" if re.search("[<>]|match", sign) else "*{}*"
        )
        top = area.top + (attribute(database, "contains-header") != "false")
        graph.test(
            [Area(area.sheet, top, column, area.bottom, column)], map(pattern.format, values)
        )


def read_condition(graph: Dependencies, rule: Element, areas: list[Area]) -> None:
    """Records what a conditional format or a validation rule depends on."""
    text = re.sub(r"^\w++:", "", attribute(rule, "condition") or attribute(rule, "value"))
    name, rest = _FUNCTION.findall(text)[0]
    rest = from_open_formula(rest)
    terms = formulas.parse(rest) or []
    arguments = terms[0].arguments if len(terms) == 1 and isinstance(terms[0], Call) else []
    texts = constants([Call("{", arguments)]) if all(map(constants, arguments)) else None
    if comparison := _COMPARISON.match(text):
        sign = comparison[1].replace("!=", "<>")
        return graph.compare(areas, sign, from_open_formula(comparison[2]))
    if texts and name == "cell-content-is-in-list":
        return graph.test(areas, texts)
    if texts and name in _SEARCHING:
        return graph.test(areas, [f"*{each}*" for each in texts])
    base = areas_in(graph, rule, "base-cell-address")
    for area in bounds(areas) if arguments else ():
        # The references are relative to the base, which is nearly always the first cell.
        is_first = not base or base[0][1:3] == area[1:3]
        graph.use(Formula(rest, area if is_first else area._replace(sheet=-1)), Use.READ)
    is_textual = re.search("list|text|duplicate|unique|with", name) or '"' in rest
    if is_textual and name not in _FORMULAS:
        graph.mark(areas, Use.READ)
