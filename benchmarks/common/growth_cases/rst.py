"""reStructuredText."""

UNITS = {
    "paragraphs": "The *old* dog\nsees a cat.\n\n",
    "lines": "word\n",
    "items": "- word\n",
    "terms": "word\n  word\n",
    "fields": ":Word: word\n",
    "directives": ".. note:: word\n\n.. other::\n\n   word\n\n",
    "anonymous links": "`word`__\n\n__ https://example.org\n\n",
    "tables": "+------+\n| word |\n+------+\n\n",
    "open tables": "== ==\nword\n\n",
    "literal blocks": "word::\n\n",
}
INLINE = (
    *("word ", "*o* ", "*o ", "**o ", "`o ", "``o ", "|o ", "o_ ", "`o <o>`_ ", "o-", ":o", "_"),
    *("[#]_ ", "\\", " ", "\t", "- ", " : ", "<", " <o", ":ref:`o` ", "=", "-o, ", "+-", ","),
)
AROUND = ("{}o", "o {}\n  o", "`o {}`_", ".. _{}", ".. csv-table::\n\n  {}", "{}o\n====")


def cases():
    for name, unit in UNITS.items():
        yield "rst", name, lambda n, unit=unit: unit * n
    yield "rst", "titles", lambda n: "".join(f"o{i}\n======\n\no{i}_\n\n" for i in range(n))
    yield "rst", "grid rows", lambda n: "+---+---+\n" + "| o | o |\n+---+---+\n" * n
    yield "rst", "grid columns", lambda n: f"+{'---+' * n}\n|{' o |' * n}\n+{'---+' * n}\n"
    yield "rst", "simple rows", lambda n: "== ==\n" + "o  o\n" * n + "== ==\n"
    yield "rst", "csv rows", lambda n: ".. csv-table::\n\n" + '  o, "o"\n' * n
    yield "rst", "glossary", lambda n: ".. glossary::\n\n" + "  word\n    word\n\n" * n
    yield "rst", "raw HTML", lambda n: ".. raw:: html\n\n  " + "<script &o" * n
    for piece in INLINE:
        yield "rst", piece, lambda n, p=piece: "\n\n".join(a.format(p * n) for a in AROUND)
