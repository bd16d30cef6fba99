"""What an Excel sheet's lists of allowed values, conditional formats and filters depend on."""

from dragoman.documents.office import formulas
from dragoman.documents.office.dependencies import Dependencies, Formula, Use, bounds
from dragoman.documents.office.formulas import Area
from dragoman.documents.office.markup import attribute, integer
from dragoman.documents.syntax.tree import Element

_CELL_IS = {"equal": "=", "notEqual": "<>"}


def read_rules(graph: Dependencies, root: Element, sheet: int) -> None:
    for block in root.elements():
        if block.name == "sheetData":
            continue
        names = ("dataValidation", "conditionalFormatting")
        for rule in [block] if block.name in names else block.descendants(*names):
            ranges = attribute(rule, "sqref") or "".join(e.text() for e in rule.elements("sqref"))
            areas = [formulas.area(sheet, each) for each in ranges.split()]
            if areas and rule.name == "dataValidation":
                _read_validation(graph, rule, areas)
            for condition in rule.elements("cfRule") if areas else ():
                _read_condition(graph, condition, areas)
    read_filters(graph, root, sheet)


def _read_validation(graph: Dependencies, rule: Element, areas: list[Area]) -> None:
    kind = attribute(rule, "type")
    for formula in (each.text() for each in rule.elements("formula1", "formula2")):
        graph.use(Formula(formula, bounds(areas)[0]), Use.READ)
        if kind == "list" and formula.startswith('"'):
            graph.test(areas, formula.strip('"').replace('""', '"').split(","))
        elif kind in ("list", "textLength"):
            graph.mark(areas, Use.READ)


def _read_condition(graph: Dependencies, rule: Element, areas: list[Area]) -> None:
    kind, conditions = attribute(rule, "type"), [e.text() for e in rule.elements("formula", "f")]
    if "text" in rule.attributes and kind != "expression":
        return graph.test(areas, [f"*{attribute(rule, 'text')}*"])
    for condition in conditions:
        if kind == "cellIs":
            graph.compare(areas, _CELL_IS.get(attribute(rule, "operator"), "<"), condition)
        else:
            graph.use(Formula(condition, bounds(areas)[0]), Use.READ)
    if kind in ("duplicateValues", "uniqueValues"):
        graph.mark(areas, Use.READ)


def read_filters(graph: Dependencies, parent: Element, sheet: int) -> None:
    for filter in parent.elements("autoFilter"):
        whole = formulas.area(sheet, attribute(filter, "ref"))
        for rule in filter.elements("filterColumn"):
            column = whole.left + integer(rule, "colId")
            criteria = []
            for each in rule.descendants("filter", "customFilter"):
                sign = "<" if attribute(each, "operator").startswith(("less", "greater")) else ""
                criteria.append(sign + attribute(each, "val"))
            graph.test([Area(sheet, whole.top + 1, column, whole.bottom, column)], criteria)
