"""JSON, YAML, .properties, Fluent, CSV and TSV."""

import json

ICU = "{n, plural, one {# dog} other {# dogs}} "


def _many(line, before="", after=""):
    return lambda n: before + "".join(line.replace("NUMBER", str(i)) for i in range(n)) + after


def _lines(format, frame, *pieces):
    before, after = frame.split("HERE")
    for piece in pieces:
        yield format, piece, lambda n, piece=piece: before + piece * n + after


def cases():
    yield "json", "messages", _many('"kNUMBER": "old dog",\n', "{", '"z": 1}')
    yield (
        "json",
        "plurals",
        _many('"kNUMBER_one": "a dog", "kNUMBER_other": "dogs",', "{", '"z":1}'),
    )
    for piece in (
        ICU,
        "{n, plural, ",
        "{",
        "$t(",
        "@:a ",
        "|",
        "[1,2] ",
        "%",
        "<a",
        "a_",
        "a.",
        "1",
    ):
        yield "json", piece, lambda n, piece=piece: json.dumps([f"dog {piece * n} dog"])
    yield from _lines("json", '["{n, plural, HERE other {dog}}"]', "=1 {dog} ")

    yield "yaml", "messages", _many("  # note\n  kNUMBER: old dog\n", "en:\n")
    yield "yaml", "plurals", _many("  kNUMBER:\n    one: a dog\n    other: dogs\n", "en:\n")
    yield "yaml", "flow", _many("kNUMBER: {one: dog, other: dogs}, ", "{", "}")
    yield "yaml", "aliases", _many("kNUMBER: *a\n", "a: &a dog\n")
    yield "yaml", "roots", _many("---\nen:\n  a: dog\n")
    yield from _lines("yaml", "a: dog HERE dog\n", "word ", " ", "#", ":a", "&", "\n  word")
    yield from _lines(
        "yaml", "a_html: >\n  dog HERE dog\n", "word ", "word\n  ", "\n\n  ", "<", "o"
    )
    yield from _lines("yaml", "HERE\na: dog", "# note\n", "[", "- ", "? ", "&a ", "\n")
    yield from _lines("yaml", "a: [HERE]", "dog, ", "'dog', ", "[], ")

    yield "properties", "messages", _many("# note\nkNUMBER=old {0} dog\n")
    pieces = ("\\\n", "\\u00e9", "\\\\", "''", "'{'", "'{'{", "{0}", "{", "}", "\\n\\\n  dog")
    yield from _lines("properties", "a={0} dog HERE dog", *pieces, "{0,choice,1#dog|1<dogs}")
    yield from _lines("properties", "a={0,choice,HERE1<dogs}", "1#dog|", "'")
    yield from _lines("properties", "HEREa=dog", " ", "\\ ", "#\n", "a.", "\\\n ")

    select = "{ $n ->\n [one] dog\n *[other] dogs\n }"
    yield "fluent", "messages", _many(f"# note\nkNUMBER = old {select}\n")
    yield "fluent", "attributes", _many(" .kNUMBER = dog\n", "a = dog\n")
    yield "fluent", "variants", _many(" [NUMBER] dog\n", "a = { $n ->\n", " *[other] dog\n }")
    pieces = ("word ", "{ $n }", '{"{"}', "{", "\n word", "\n", " ", select)
    yield from _lines("fluent", "a = dog HERE dog\n", *pieces)
    yield from _lines("fluent", "HERE\na = dog\n", "# note\n", "junk\n")

    for format, separator in (("csv", ","), ("tsv", "\t")):
        row = f"kNUMBER{separator}old dog\n"
        yield format, "sheet", _many(row, f"key{separator}en\n")
        yield format, "table", _many(row, f"id{separator}title\n")
        pieces = ('"', '""', separator, f'"a{separator}', "\n", " ", f'{separator} "')
        yield from _lines(format, f"key{separator}en\na{separator}HEREdog\n", *pieces)
        yield from _lines(format, "HEREz\ndog\n", f"a{separator}", f"en{separator}")
