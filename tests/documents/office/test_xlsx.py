import io
import re

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.formatting.rule import CellIsRule, FormulaRule
from openpyxl.styles import Alignment
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table
from support.documents import awkward, jumbles, same, saying, sources, translated
from support.office import converted, keys, members, outcome, saved, with_parts, zipped

SHEET = "xl/worksheets/sheet1.xml"
ROWS = [("Fruit", "State", "Cost"), ("Apple", "Done", 1), ("Pear", "Open", 2), ("Plum", "Done", 4)]
FRUITS, STATES = "Apple Pear Plum", "Done Open"
# Each formula, and the text of `ROWS` that has to stay for it.
FORMULAS = {
    "SUM(C:C)+COUNTA(A:B)": "",
    'IF(A2="",0,C2)+IF(LEN(TRIM(A3))>0,1,0)': "",
    'SUMIF(C:C,">1")+COUNTIF(A:A,"*")': "",
    "SUM(OFFSET(C1,1,0,2))": "",
    'COUNTIF(B:B,"done")': "Done",
    'COUNTIF(A2:A4,"P*")': "Pear Plum",
    'COUNTIF(A2:A4,">M")': FRUITS,
    'SUMIFS(C:C,B:B,"<>Done",A:A,"Pear")': "Pear Done",
    'SUM(COUNTIF(A:A,{"Pear","Plum"}))': "Pear Plum",
    'SUMPRODUCT((B2:B4="Open")*C2:C4)': "Open",
    "COUNTIF(B2:B4,B2)": STATES,
    'VLOOKUP("Pear",A:C,3,FALSE)': "Pear",
    'VLOOKUP("Pf",A2:C4,3)': FRUITS,
    'IF(VLOOKUP("Pear",A1:C4,2,0)="Open",1,0)': "Pear Open",
    'HLOOKUP("Cost",A1:C4,2,FALSE)': "Cost",
    'INDEX(C:C,MATCH("Plum",A:A,0))': "Plum",
    'IF(ISNUMBER(SEARCH("pp",A2)),1,0)': "Apple",
    'A2&" is "&B3': "Apple Open",
    "LEN(Data!A3)": "Pear",
    "SUMPRODUCT(LEN(Data!A2:Data!A4))": FRUITS,
    "LEN(Alias)": "Plum",
    'COUNTIF(Fruits,"Apple")': "Apple",
    'LEN(INDIRECT("A2"))': "Apple",
    "SUMPRODUCT(LEN(A2:INDEX(A2:A4,3)))": FRUITS,
    'LEN(INDIRECT("A"&2))': f"Fruit State Cost {FRUITS} {STATES}",
}


def book(*rows, formula=None):
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet.title = "Data"
    for row in rows or ROWS:
        sheet.append(row)
    workbook.defined_names["Fruits"] = DefinedName("Fruits", attr_text="Data!$A$2:$A$4")
    workbook.defined_names["Alias"] = DefinedName("Alias", attr_text="IF(1,Data!$A$4)")
    if formula:
        sheet["E9"] = f"={formula}"
    return workbook, sheet


def first_sheet(data, **options):
    return openpyxl.load_workbook(io.BytesIO(data), **options).worksheets[0]


def kept(data):
    rows = first_sheet(translated("xlsx", data))["A1:C4"]
    return {c.value for row in rows for c in row if c.data_type == "s" and not c.value.isupper()}


def with_cells(cells):
    """For what openpyxl does not write."""
    contents = members(saved(book()[0]))
    rows = f"<sheetData>{cells}</sheetData>"
    contents[SHEET] = re.sub("<sheetData>.*</sheetData>", rows, contents[SHEET].decode())
    return zipped(contents)


def inline(text, at):
    return f'<c r="{at}" t="inlineStr"><is><t>{text}</t></is></c>'


@pytest.mark.parametrize("formula", FORMULAS)
def test_text_stays_if_a_formula_depends_on_it(formula):
    assert kept(saved(book(formula=formula)[0])) == {*FORMULAS[formula].split()}


def test_what_stays_is_a_warning():
    data = saved(book(formula='IF(B2="Done","All is well","")')[0])
    result, warnings = outcome("xlsx", data)
    assert "Data!B2: not translated" in warnings and "Data!E9: text inside a formula" in warnings
    assert "Data: the names of sheets" in warnings
    assert [cell.value for cell in first_sheet(result)["B"][1:4]] == ["Done", "OPEN", "DONE"]
    assert keys("xlsx", result) == keys("xlsx", data)
    assert translated("xlsx", data, same) == data


def test_a_translation_must_not_become_what_a_formula_looks_for():
    result, warnings = outcome("xlsx", saved(book(formula='COUNTIF(B3,"Done")')[0]), saying("done"))
    assert first_sheet(result)["B3"].value == "Open" and "looks for the text" in warnings


def test_lists_conditions_and_filters():
    def with_rule(add):
        workbook, sheet = book()
        add(sheet)
        return kept(saved(workbook))

    def allow(formula):
        rule = DataValidation("list", formula, sqref="B2:B4")
        return with_rule(lambda sheet: sheet.add_data_validation(rule))

    def colour(rule):
        return with_rule(lambda sheet: sheet.conditional_formatting.add("A2:C4", rule))

    def filtered(sheet):
        sheet.auto_filter.ref = "A1:C4"
        sheet.auto_filter.add_filter_column(1, ["Open"])

    assert allow('"Done,Open"') == {"Done", "Open"}
    assert allow("$A$2:$A$3") == {"Done", "Open", "Apple", "Pear"}
    assert colour(CellIsRule("equal", ['"Pear"'])) == {"Pear"}
    assert colour(FormulaRule(['$B2="Open"'])) == {"Open"}
    assert with_rule(filtered) == {"Open"}


def test_a_pivot_table_keeps_its_source():
    cache = '<p><cacheSource><worksheetSource ref="B1:C4" sheet="Data"/></cacheSource></p>'
    data = with_parts(saved(book()[0]), "xl/workbook.xml", pivotCacheDefinition=cache)
    assert sources("xlsx", data) == ["Fruit", "Apple", "Pear", "Plum"]


def test_a_table_keeps_the_names_of_its_headers():
    workbook, sheet = book(formula="SUM(Stock[Cost])")
    sheet.add_table(Table(displayName="Stock", ref="A1:C4"))
    for translate, names in (
        (lambda m: m._replace(text=f"{m.text}s"), ["Fruits", "States", "Cost"]),
        (saying("Name"), ["Name", "State", "Cost"]),
    ):
        result = first_sheet(translated("xlsx", saved(workbook), translate))
        assert (
            [cell.value for cell in result[1][:3]] == result.tables["Stock"].column_names == names
        )


def test_results_follow_the_cells_that_they_show():
    shown = '<c r="B1" t="str"><f>A1</f><v>Apple</v></c><c r="C1" t="str"><f>B1</f><v>Apple</v></c>'
    data = with_cells(f'<row>{inline("Apple", "A1")}{shown}<c t="str"><v>Pear</v></c></row>')
    result = first_sheet(translated("xlsx", data), data_only=True)
    assert list(result.values) == [("APPLE", "APPLE", "APPLE", "PEAR")]
    measured = '<c r="D1"><f>LEN(C1)</f><v>5</v></c>'
    assert not sources("xlsx", with_cells(f"<row>{inline('Apple', 'A1')}{shown}{measured}</row>"))


def test_a_shared_formula_reaches_as_far_as_it_is_filled():
    first, rest = '<f t="shared" ref="B1:B2" si="0">LEN(A1)</f>', '<f t="shared" si="0"/>'
    rows = (
        f'<row>{inline(text, f"A{row}")}<c r="B{row}">{formula}</c></row>'
        for row, text, formula in ((1, "one", first), (2, "two", rest), (3, "three", ""))
    )
    assert sources("xlsx", with_cells("".join(rows))) == ["three"]


def test_rich_text_comments_prompts_headers_and_charts():
    workbook, sheet = book(
        ("AB-12", CellRichText("The ", TextBlock(InlineFont(b=True), "red"), " car"))
    )
    sheet["A1"].comment = Comment("Check this", "Ann")
    sheet.add_data_validation(DataValidation(promptTitle="Hint", sqref="A1"))
    sheet.oddFooter.left.text = "Page &P of R&&D"
    chart = BarChart()
    chart.title = "Sales"
    chart.add_data(Reference(sheet, 3, 1))
    sheet.add_chart(chart)
    data = saved(workbook)
    assert sources("xlsx", data) == ["The red car", "Check this", "Sales", "Hint", "¤Page ¤ of R&D"]
    assert keys("xlsx", data)[:2] == ["Data!B1", "Data!A1/comment"]
    assert sources("xlsx", data, keys=("Data!B*",)) == ["The red car"]
    result = first_sheet(translated("xlsx", data), rich_text=True)
    assert [run.text for run in result["B1"].value if isinstance(run, TextBlock)] == ["RED"]
    assert (result["A1"].comment.text, result.oddFooter.left.text) == (
        "CHECK THIS",
        "PAGE &P OF R&&D",
    )
    assert "over 32 characters" in outcome("xlsx", data, saying("long " * 7))[1]


def test_a_mention_moves_with_its_name():
    mention = '<mentions><mention startIndex="4" length="4"/></mentions>'
    thread = f'<t><threadedComment ref="A1"><text>Ask @Ann</text>{mention}</threadedComment></t>'
    data = with_parts(saved(book((1,))[0]), SHEET, threadedComment=thread)
    result = translated("xlsx", data, lambda m: m._replace(text=m.text.replace("Ask", "Frag 😀")))
    assert (
        '@Ann</text><mentions><mention startIndex="8"'
        in members(result)["threadedComment.xml"].decode()
    )


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.sampled_from(["", "=", "+", "-", "@", "a\n"]), awkward)
def test_any_translation_stays_text(start, text):
    cell = first_sheet(translated("xlsx", saved(book(("word",))[0]), saying(start + text)))["A1"]
    assert (cell.value, cell.data_type) == (start + text, "s")
    assert cell.quotePrefix == (len(start) == 1)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    jumbles(*"( ) , : ! A1 $B:$B Data IF( VLOOKUP( OFFSET( INDIRECT( MATCH( = \" ' [ ] { }".split())
)
def test_no_formula_is_an_error(formula):
    data = saved(book(formula=formula)[0])
    assert first_sheet(translated("xlsx", data))["E9"].value == first_sheet(data)["E9"].value


def test_a_cell_that_would_be_cut_off_wraps_and_its_row_grows():
    workbook, sheet = book(("one", 1), ("two",), ("three",))
    sheet["A3"].alignment, sheet.row_dimensions[3].height = Alignment(wrap_text=True), 15
    data = saved(workbook)
    result = first_sheet(translated("xlsx", data, saying("a few more short words")))
    assert [bool(cell.alignment.wrap_text) for cell in result["A"]] == [True, False, True]
    assert [(result.row_dimensions[r].height or 0) > 40 for r in (1, 2, 3)] == [True, False, True]
    assert "wider than its column" in outcome("xlsx", data, saying("Geschwindigkeit"))[1]
    assert "too long for the tallest row" in outcome("xlsx", data, saying("word " * 99))[1]


def test_the_language_and_the_direction_are_set():
    data = saved(book()[0])
    assert not first_sheet(translated("xlsx", data)).sheet_view.rightToLeft
    sheet = first_sheet(translated("xlsx", data, target="he"))
    assert sheet.sheet_view.rightToLeft and sheet.parent.properties.language == "he"


@pytest.mark.slow
def test_libreoffice_computes_the_same_values(tmp_path):
    def other(marked):
        return marked._replace(text=f"zz{marked.text[::-1]}")

    def stale(data):
        """With no stored results, so that they have to be computed."""
        contents = members(data)
        cell = rb"(<table:table-cell [^>]*?table:formula=\"[^\"]*\")[^>]*><text:p>[^<]*</text:p>"
        contents["content.xml"], count = re.subn(cell, rb"\1>", contents["content.xml"])
        assert count == 1
        return zipped(contents)

    books = {f"f{i}": saved(book(formula=formula)[0]) for i, formula in enumerate(FORMULAS)}
    sheets = converted(tmp_path, {f"{name}.xlsx": data for name, data in books.items()}, "ods")
    files = {f"{name}.xlsx": data for name, data in books.items()}
    files |= {f"{name}x.xlsx": translated("xlsx", data, other) for name, data in books.items()}
    files |= {f"{name}o.ods": stale(translated("odf", d, other)) for name, d in sheets.items()}
    tables = {name: data.decode() for name, data in converted(tmp_path, files, "csv").items()}
    for name, formula in zip(books, FORMULAS, strict=True):
        [result] = {tables[name + kind].splitlines()[-1] for kind in ("", "x", "o")}
        assert result.strip(",") and not re.search("#|Err", result), formula
        assert tables[f"{name}x"] == tables[f"{name}o"], formula
