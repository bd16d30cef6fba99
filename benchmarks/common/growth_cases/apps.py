"""The catalogues of Android, Apple, .NET and Qt apps."""

import json
from xml.sax.saxutils import escape

_IN_MESSAGES = ("word ", " ", "\n", "%", "&", "<b>", "(", "{")
_FORMS = "<key>one</key><string>one</string><key>other</key><string>more</string>"
_RULE = "<key>NSStringFormatSpecTypeKey</key><string>NSStringPluralRuleType</string>"


def _repeated(format, frame, pieces, quote=str):
    for piece in pieces:
        yield format, piece, lambda n, piece=piece: frame.replace("…", quote(piece * n))


def _catalogue(strings, indent=None):
    return json.dumps({"sourceLanguage": "en", "strings": strings}, indent=indent)


def _english(localization):
    return _catalogue({"a": {"localizations": {"en": localization}}})


def cases():
    plurals = '<plurals name="a"><item quantity="other">%d dogs</item></plurals>'
    units = ('<string name="a">dog</string>', "<!-- note -->", plurals, " ")
    yield from _repeated("android", "<resources>…<string>dog</string></resources>", units)
    frame = "<resources><string-array>…</string-array></resources>"
    yield from _repeated("android", frame, ["<!-- note --><item>dog</item>\n"])
    pieces = ("word ", " ", '"', "\\n", "@", "<b>o</b>", "&amp;", "<![CDATA[o]]>")
    yield from _repeated("android", "<resources><string>…o</string></resources>", pieces)

    units = ('/* note */\n"a" = "dog";\n', "a=dog;", "/**/", "// note\n", "/* ", '"', ";", " ")
    yield from _repeated("strings", '…"a" = "dog";', units)
    pieces = (*_IN_MESSAGES, "\\U00e9", '\\"', "%1$#@a@", "%1$#@", "^[", "](inflect")
    yield from _repeated("strings", '"a" = "o …o";', pieces)
    yield from _repeated("strings", '/* … */ "a" = "dog";', ["max ", "1", "char limit="])

    units = (f"<key>a</key><dict>{_RULE}{_FORMS}</dict>", "<key>a</key><string>dog</string>")
    yield from _repeated("stringsdict", "<plist><dict>…</dict></plist>", units)
    frame = "<plist><dict><key>a</key><dict>…</dict></dict></plist>"
    yield from _repeated("stringsdict", frame, [*units, "<!---->"])

    unit = {"stringUnit": {"state": "translated", "value": "dog"}}
    for indent in (None, 2):
        yield (
            "xcstrings",
            f"strings, indent {indent}",
            lambda n, indent=indent: _catalogue({f"dog {i}": {} for i in range(n)}, indent),
        )
    yield "xcstrings", "phrases", lambda n: _english({"stringSet": {"values": ["dog"] * n}})
    yield (
        "xcstrings",
        "devices",
        lambda n: _english({"variations": {"device": dict.fromkeys(range(n), unit)}}),
    )
    yield (
        "xcstrings",
        "languages",
        lambda n: _catalogue({"dog": {"localizations": {f"fr-{i}": unit for i in range(n)}}}),
    )
    frame = _catalogue({"o": {}}).replace('"o"', '"o …o"')
    yield from _repeated("xcstrings", frame, ("word ", "\\n", "\\\\", "%arg "))

    yield from _repeated("resx", "<root>…</root>", ['<data name="a"><value>dog</value></data>'])
    frame = '<root><data name="a"><value>o …o</value><comment>{Locked="x"}</comment></data></root>'
    yield from _repeated("resx", frame, (*_IN_MESSAGES, "x ", "o|*.o|", "(*.", "|"), escape)
    frame = '<root><data name="a"><value>dog</value><comment>…</comment></data></root>'
    yield from _repeated("resx", frame, ("{Locked=", '{Locked="', '{Locked="a"}', "{Locked=ja}"))

    frame = '<TS language="de"><context>…</context></TS>'
    message = "<message{}><source>%n dog(s)</source><translation/></message>"
    yield from _repeated("qt", frame, [message.format(""), message.format(' numerus="yes"')])
    pieces = (
        *_IN_MESSAGES,
        "%n ",
        "o(s)",
        " && ",
        "o\x9c",
        "o (*.o);;",
        "(*",
        "<html>",
        "</html>",
        "\t",
    )
    source = '<message numerus="yes"><source>…o</source></message>'
    yield from _repeated("qt", frame.replace("…", source), pieces, escape)
    comment = "<message><source>dog</source><translatorcomment>…</translatorcomment></message>"
    yield from _repeated("qt", frame.replace("…", comment), ["\ndragoman: a"])
