"""Writes a list of keys and texts as a source catalogue, in each format."""

import json


def lines(head, line, tail="", between=""):
    return lambda pairs: head + between.join(line.format(k=k, v=v) for k, v in pairs) + tail


def xcstrings(pairs):
    def unit(text):
        return {"localizations": {"en": {"stringUnit": {"state": "translated", "value": text}}}}

    return json.dumps({"sourceLanguage": "en", "strings": {k: unit(v) for k, v in pairs}}, indent=2)


FORMATS = {
    "json": lines("{\n", '  "{k}": "{v}"', "\n}\n", ",\n"),
    "xml": lines("<resources>\n", '  <string name="{k}">{v}</string>\n', "</resources>\n"),
    "strings": lines("", '"{k}" = "{v}";\n'),
    "stringsdict": lines(
        "<plist><dict>\n", "<key>{k}</key><string>{v}</string>\n", "</dict></plist>"
    ),
    "yml": lines("en:\n", "  {k}: {v}\n"),
    "properties": lines("", "{k}={v}\n"),
    "resx": lines("<root>\n", '<data name="{k}"><value>{v}</value></data>\n', "</root>\n"),
    "ftl": lines("", "{k} = {v}\n"),
    "toml": lines("", '[{k}]\nother = "{v}"\n\n'),
    "csv": lines("key,en\n", "{k},{v}\n"),
    "tsv": lines("key\tvalue\n", "{k}\t{v}\n"),
    "pot": lines("", 'msgctxt "{k}"\nmsgid "{v}"\nmsgstr ""\n\n'),
    "xlf": lines(
        '<xliff version="1.2"><file source-language="en" original="app"><body>\n',
        '<trans-unit id="{k}"><source>{v}</source></trans-unit>\n',
        "</body></file></xliff>\n",
    ),
    "ts": lines(
        '<?xml version="1.0"?>\n<TS version="2.1"><context><name>App</name>\n',
        '<message id="{k}"><source>{v}</source><translation type="unfinished"/></message>\n',
        "</context></TS>\n",
    ),
    "xcstrings": xcstrings,
}
