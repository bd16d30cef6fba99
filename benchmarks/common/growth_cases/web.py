"""HTML, EPUB, PO and XLIFF."""

import io
import zipfile

HTML = (
    *(
        "<p>The <b>old</b> dog.</p>",
        "<b>old</b>",
        "<b>Old dog</b><i>Old cat</i>",
        "<span>o </span>",
    ),
    *("<a>Home</a> ", "o<br>", "o<sup>2</sup>", "<ruby>o<rt>o</ruby>", "<button>o</button> o"),
    *(
        "<x-o>",
        "</b>",
        "<",
        "<a b='",
        "<a b=",
        "<!--",
        "<![CDATA[",
        "<!DOCTYPE o [",
        "<?",
        "<title>",
    ),
    *("&", "&amp;", "&#9", "&a", "o&o=", "9", " ", "o", "<p lang=fr>o", "<p dir=rtl lang=en>o"),
    *("<img alt=o>", "<svg><text>o</text></svg>", "<a><i>#</i>o</a>"),
)
PO = (*("o ", "o", "\\n", "\\303\\251", "\\351", "\\0", '" "', '"\n"o', "\\\\", "%d "),)
XLIFF = (
    *(
        "o ",
        "\n ",
        '<ph id="1"/>',
        '<pc id="1">Old dog</pc>',
        '<sc id="1"/>o',
        '<ec startRef="2"/>',
    ),
    *('<sm id="1" translate="no"/>o', '<mrk translate="no">o</mrk> o', "<ph><sub>o</sub></ph>"),
    *("&amp;", "<![CDATA[o]]>", "o:"),
)


def book(pages, metadata="", body="<p>The old dog.</p>"):
    names = [f"{i}.xhtml" for i in range(pages)]
    items = "".join(f'<item id="{name}" href="{name}"/>' for name in names)
    spine = "".join(f'<itemref idref="{name}"/>' for name in names)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("META-INF/container.xml", '<c><rootfile full-path="p.opf"/></c>')
        archive.writestr(
            "p.opf",
            f"<package><metadata>{metadata}</metadata><manifest>{items}</manifest>"
            f"<spine>{spine}</spine></package>",
        )
        for name in names:
            archive.writestr(name, f'<html xml:lang="en">{body}</html>')
    return file.getvalue()


def xliff(body, version="2.0"):
    return f'<xliff version="{version}"><file>{body}</file></xliff>'


def cases():
    for piece in HTML:
        yield "html", piece, lambda n, piece=piece: f"<?xml?><p>word {piece * n} word"
    yield "html", "attributes", lambda n: f"<p {'title=o ' * n}/>word"
    yield "html", "a long value", lambda n: f"<p title='{'o &amp; &o ' * n}'>word"
    yield "html", "spans alone", lambda n: "<span>Old</span>" * n

    yield "epub", "pages", book
    for piece in ("<subject>o</subject>", "<language>en</language>", "<title id='t'>o</title>"):
        yield "epub", piece, lambda n, piece=piece: book(1, piece * n)
    for piece in ("o ", "o", " ", "o 1 "):
        yield "epub", f"pre {piece}", lambda n, piece=piece: book(1, body=f"<pre>{piece * n}</pre>")

    entry = 'msgid "dog"\nmsgstr "x"\n'
    yield "po", "entries", lambda n: f"#. a\n#, c-format\n{entry}" * n
    yield "po", "plurals", lambda n: 'msgid "o"\nmsgid_plural "os"\nmsgstr[0] ""\n' * n
    yield "po", "header", lambda n: 'msgid ""\nmsgstr ""\n' + '"A: b\\n"\n' * n + entry
    for piece in PO:
        yield "po", piece, lambda n, piece=piece: f'msgid "o{piece * n}o"\nmsgstr ""\n'
    for piece in ("# o\n", "#. o\n", "#, fuzzy\n", '#, fuzzy\n#| msgid "o"\n', "#~ o\n", "\n", '"'):
        yield "po", f"before: {piece}", lambda n, piece=piece: piece * n + entry
    yield "po", "flags", lambda n: f"#{', o' * n}{' ' * n}\n{entry}"

    unit = "<trans-unit id='a'><source>dog</source><target>x</target><note>a</note></trans-unit>"
    segment = "<segment><source>dog</source><target>x</target></segment>"
    yield "xliff", "units", lambda n: xliff(unit * n, "1.2")
    yield "xliff", "segments", lambda n: xliff(f"<unit sizeRestriction='9'>{segment * n}</unit>")
    yield "xliff", "notes", lambda n: xliff(unit.replace("<note>a</note>", "<note/>" * n), "1.2")
    yield "xliff", "spaces", lambda n: xliff(unit.replace("<target>", " " * n + "<target>"), "1.2")
    for piece in XLIFF:
        frame = f"<unit>{segment}</unit>".replace("x<", "{0}<").replace("dog", "o{0}")
        yield "xliff", piece, lambda n, piece=piece, frame=frame: xliff(frame.format(piece * n))
