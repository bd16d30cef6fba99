"""Word, PowerPoint, Excel and OpenDocument files."""

import io
import zipfile
from functools import partial

SIZE = '<xfrm><off x="0" y="0"/><ext cx="900000" cy="400000"/></xfrm>'
RUN, BOLD = "<r><t>old dog </t></r>", '<r><rPr b="1"><b/></rPr><t>now </t></r>'
FIELD = '<r><fldChar fldCharType="{}"/></r>'.format
WORD = "<p>old dog</p>"


def zipped(contents):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return file.getvalue()


def package(main, kind="none", part=""):
    link = '<R><R Id="a" Type="/{}" Target="{}.xml"/></R>'.format
    links = {"_rels/.rels": link("officeDocument", "m"), "_rels/m.xml.rels": link(kind, "p")}
    return zipped({**links, "m.xml": main, "p.xml": part or "<a/>"})


def docx(body):
    return package(f"<document><body>{body}</body></document>")


def pptx(shapes):
    main = '<presentation xmlns:r="r"><sldIdLst><sldId id="1" r:id="a"/></sldIdLst></presentation>'
    return package(main, "slide", f"<sld><cSld><spTree>{shapes}</spTree></cSld></sld>")


def shape(paragraphs):
    return f"<sp><spPr>{SIZE}</spPr><txBody><bodyPr/>{paragraphs}</txBody></sp>"


def xlsx(rows, after=""):
    main = '<workbook xmlns:r="r"><sheets><sheet name="S1" r:id="a"/></sheets></workbook>'
    sheet = f"<worksheet><sheetData>{rows}</sheetData>{after}</worksheet>"
    return package(main, "worksheet", sheet)


def cell(text="old dog"):
    return f'<c t="inlineStr"><is><t>{text}</t></is></c>'


def odf(kind, body):
    return zipped({"content.xml": f"<d><body><{kind}>{body}</{kind}></body></d>"})


def ods(rows):
    return odf("spreadsheet", f"<table>{rows}</table>")


def filled(formula, n):
    rows = (f"<row>{cell()}<c><f>{formula.format(i + 1)}</f></c></row>" for i in range(n))
    return xlsx("".join(rows))


def _repeating(template, piece):
    return lambda n: template(piece * n)


def cases():
    table = '<graphicFrame>{}<graphic><graphicData><tbl><tblGrid><gridCol w="900000"/></tblGrid>'
    table = (table.format(SIZE) + "{}</tbl></graphicData></graphic></graphicFrame>").format
    box = '<frame width="2in" height="1in"><text-box>{}</text-box></frame>'.format
    header = "<headerFooter><oddHeader>word{}</oddHeader></headerFooter>".format
    open_cell = "<table-row><table-cell {}>" + WORD + "</table-cell></table-row>"
    link = f"<hyperlink>{RUN}</hyperlink>"
    fields = FIELD("begin"), FIELD("begin") + RUN + FIELD("end")
    words = "dog ", "o", " ", "-", "\n", "_x000D_", "_x"
    syntax = "A1+", "(", "[", "'", '"', "a", "a:", "A1:", "IF(A1,1)&amp;", "1", " ", "$", "T[a]"
    groups = [
        ("docx", docx, [f"<p>{RUN}</p>"]),
        ("docx", lambda s: docx(f"<p>{RUN}{s}</p>"), [RUN, RUN + BOLD, link, *fields]),
        ("pptx", pptx, [shape(f"<p>{RUN}</p>")]),
        ("pptx", lambda s: pptx(shape(s)), [f"<p>{RUN}</p>"]),
        ("pptx", lambda s: pptx(shape(f"<p>{RUN}{s}</p>")), [RUN + BOLD, "<br/>"]),
        ("pptx", lambda s: pptx(table(s)), [f"<tr><tc><txBody><p>{RUN}</p></txBody></tc></tr>"]),
        ("xlsx", xlsx, [f"<row>{cell()}{cell()}</row>"]),
        ("xlsx", lambda s: xlsx(f"<row>{s}</row>"), [cell()]),
        ("xlsx", lambda s: xlsx(f"<row>{cell(f'word{s}')}</row>"), words),
        ("xlsx", lambda s: xlsx(f"<row>{cell()}<c><f>{s}1</f></c></row>"), syntax),
        ("xlsx", lambda s: xlsx("", header(s)), ["&amp;P", '&amp;"', "&amp;&amp;"]),
        ("odf", partial(odf, "text"), [WORD]),
        ("odf", lambda s: odf("text", f"<p>word{s}</p>"), ["<s/>", "<tab/>", "<a>o</a> ", " "]),
        ("odf", lambda s: odf("presentation", f"<page>{s}</page>"), [box(WORD)]),
        ("odf", lambda s: odf("presentation", f"<page>{box(s)}</page>"), [WORD]),
        ("odf", ods, [open_cell.format(""), open_cell.format('formula="LEN([.A:.A])"')]),
        ("odf", lambda s: ods(open_cell.format(f'formula="{s}"')), ["[.A1]+", "[", "['", "[a."]),
    ]
    for format, template, pieces in groups:
        for piece in pieces:
            yield format, piece[:40], _repeating(template, piece)
    for formula in ('COUNTIF(A$1:A{0},"a{0}")', "VLOOKUP(A{},A:B,2,0)", "INDIRECT(A{})", "A{}"):
        yield "xlsx", formula, partial(filled, formula)
