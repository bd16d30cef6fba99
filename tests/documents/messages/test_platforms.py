"""A stand-in writes every awkward sign into each message. The platform's library must show them."""

import json
import re

import pytest
from support import platforms, shared
from support.documents import read

from dragoman.documents import formats
from dragoman.text.protected import icu_branches, protected_spans

pytestmark = pytest.mark.slow

SIGNS = "% ' \" { } $ @ | < & \\ #\nfin"


def awkward(text):
    """The signs go into each branch of an ICU plural, or else at the end."""
    for start, end, _ in protected_spans(text):
        if branches := icu_branches(text[start:end]):
            for branch in reversed(branches):
                text = f"{text[: start + branch.end]} {SIGNS}{text[start + branch.end :]}"
            return text
    return f"{text} {SIGNS}"


def catalogue(**messages):
    return json.dumps(messages)


def po(**messages):
    entries = (
        f'#, {name}-format\nmsgctxt "{name}"\nmsgid "{text}"\nmsgstr ""\n'.replace("_", "-")
        for name, text in messages.items()
    )
    return "\n".join(entries).replace("#, plain-format\n", "")


PLURAL = "{n, plural, one {# door} other {# doors}}"
EXTENSION = {"message": "Open $NAME$", "placeholders": {"name": {"content": "$1"}}}
SAMPLES = [
    (platforms.node("icu"), "en.json", catalogue(a="Go on", b="Open <b>{name}</b>", c=PLURAL)),
    (platforms.node("icu"), "en.arb", catalogue(a="Go on", b="Open {name}", c=PLURAL)),
    (platforms.node("i18next"), "en.json", catalogue(a="Go on", b="Open {{name}}")),
    (
        platforms.node("vue"),
        "en.json",
        catalogue(a="Go on", b="Ask {name} at a{'@'}b.org", c="a door | {count} doors"),
    ),
    (
        platforms.node("fluent"),
        "en.ftl",
        "a = Open { $name }\nb = { $n ->\n    [one] a door\n   *[other] { $n } doors\n}\n",
    ),
    (
        platforms.node("angular"),
        "en.xlf",
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
        '<file source-language="en" original="ng2.template"><body>'
        '<trans-unit id="a"><source>Go on</source></trans-unit><trans-unit id="b"><source>Open '
        '<x id="INTERPOLATION" equiv-text="{{name}}"/></source></trans-unit></body></file></xliff>',
    ),
    (platforms.extension, "messages.json", catalogue(a={"message": "It costs $$5"}, b=EXTENSION)),
    (
        platforms.java,
        "en.properties",
        "p=Go on\nf=%s has %d doors\nm=Open {0}\nm2=It has {1,choice,1#a door|1<{1} doors}\n",
    ),
    (
        platforms.android,
        "en.xml",
        '<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2"><string name="a">Go on'
        '</string><string name="b"><xliff:g id="a">%1$s</xliff:g> has %2$d doors</string>'
        '<string name="c"><![CDATA[<p>Open %s</p>]]></string><plurals name="d"><item quantity='
        '"one">One door</item><item quantity="other">%2$d doors</item></plurals></resources>',
    ),
    (
        platforms.dotnet,
        "en.resx",
        '<root><resheader name="resmimetype"><value>text/microsoft-resx</value></resheader>'
        '<resheader name="reader"><value>System.Resources.ResXResourceReader</value></resheader>'
        '<resheader name="writer"><value>System.Resources.ResXResourceWriter</value></resheader>'
        '<data name="p"><value>Go on</value></data>'
        '<data name="f"><value>{0} has {1:N0} doors</value></data></root>',
    ),
    (platforms.apple, "en.strings", '"p" = "Go on";\n"f" = "%@ has %lld doors";\n'),
    (platforms.rails, "en.yml", 'en:\n  a: Go on\n  b: "Open %{name} for %<price>.2f"\n'),
    (
        platforms.qt,
        "en.ts",
        '<TS version="2.1"><context><name>A</name><message><source>Open %1</source>'
        '<translation type="unfinished"/></message></context></TS>',
    ),
    (
        platforms.po,
        "en.pot",
        po(plain="Go on", c="%s has %d", python="%(name)s has", python_brace="{name} has")
        + "\n"
        + po(php="%s has %d", java="{0} has"),
    ),
]
COLLECTED = {
    "angular-codes.xlf": platforms.node("angular"),
    "commented-messages.json": platforms.extension,
    "dollar-messages.json": platforms.extension,
    "doubled-apostrophe.arb": platforms.node("icu"),
    "french-spaces.json": platforms.node("i18next"),
    "literal-at.json": platforms.node("vue"),
    "named-format.yml": platforms.rails,
    "numbered-steps.arb": platforms.node("icu"),
    "singular-digit.arb": platforms.node("icu"),
}


def assert_shown(show, name, data, tmp_path):
    path = tmp_path / name.replace(".pot", ".po")
    document = read(formats.of(path), data, target="fr", name=name)
    for segment in document.segments:
        # The bars between plural forms are markup, and each form gets the signs.
        forms = re.split("([\U00108000-\U0010fffd])", segment.request.text)
        text = "".join(each if at % 2 else awkward(each) for at, each in enumerate(forms))
        segment.take(segment.request._replace(text=text))
        assert not segment.warnings
    path.write_bytes(document.write())
    shown = show(path)
    assert shown
    for text in shown:
        assert SIGNS in text, path.read_text()


@pytest.mark.parametrize(("show", "name", "data"), SAMPLES, ids=[each[1] for each in SAMPLES])
def test_each_platform_shows_every_sign(show, name, data, tmp_path):
    assert_shown(show, name, data, tmp_path)


@pytest.mark.parametrize("name", COLLECTED)
def test_so_it_does_in_the_collected_files(name, tmp_path):
    assert_shown(
        COLLECTED[name], name, shared(f"cases/messages/files/{name}").read_text(), tmp_path
    )
