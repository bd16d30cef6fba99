"""What each syntax refuses and accepts, in `translate` and in `check`."""

import json
import plistlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.documents import read

import dragoman
from dragoman.documents.messages.syntaxes import printf
from dragoman.documents.messages.syntaxes.braces import DotNetFormat, PythonFormat
from dragoman.documents.messages.syntaxes.message_format import Icu, JavaFormat
from dragoman.documents.messages.syntaxes.printf import Printf
from dragoman.documents.messages.syntaxes.web import Extension, VueI18n
from dragoman.text.marked import Marked


def beside(other):
    return lambda text: json.dumps({"a": text, "b": other})


FILES = {
    "android": ("xml", '<resources><string name="a">{}</string></resources>'.format),
    "strings": ("strings", '"a" = "{}";'.format),
    "resx": ("resx", '<root><data name="a"><value>{}</value></data></root>'.format),
    "properties": ("properties", "a={}".format),
    "fluent": ("ftl", "a = {}".format),
    "rails": ("yml", lambda text: f"en:\n  a: {json.dumps(text)}"),
    "json": ("json", lambda text: json.dumps({"a": text})),
    "arb": ("arb", lambda text: json.dumps({"a": text})),
    "icu": ("json", beside("{n, plural, one {#} other {#}}")),
    "vue": ("json", beside("{'@'}")),
    "extension": ("json", lambda text: json.dumps({"a": {"message": text, "placeholders": {}}})),
}


def warnings(tmp_path, kind, source, text, language="de"):
    suffix, file = FILES[kind]
    (ours := tmp_path / f"en.{suffix}").write_text(file(source))
    theirs = tmp_path / f"{language}.{suffix}"
    theirs.write_text(file(text).replace("en:", f"{language}:", kind == "rails"))
    return [w for each in dragoman.check(ours, theirs, rules_only=True) for w in each.warnings]


def document(kind, source, target="de"):
    suffix, file = FILES[kind]
    format = {"xml": "android", "ftl": "fluent", "yml": "yaml", "arb": "json"}.get(suffix, suffix)
    return read(format, file(source), name=f"en.{suffix}", target=target)


PLURAL = "{n, plural, one {# door} other {# doors}}"
FAULTS = [
    ("android", "It has %1$d%%", "Es hat %1$d%", "begins no placeholder"),
    ("android", "It has %.1f%%", "Es hat %. 1f%%", "begins no placeholder"),
    ("android", "It has %1$.1f", "Es hat %1$.1ф", "begins no placeholder"),
    ("android", "%s has %d", "%d hat %s", "the source has %s, the translation %d"),
    ("android", "It has %1$s", "Es hat %2$s", "adds %2$s"),
    ("strings", "%@ is gone", "%@ ist weg, %@", "adds %@"),
    ("strings", "%1$@ has %2$d", "%1$d hat %2$@", "the source has %1$@, the translation %1$d"),
    ("resx", "Open {0}", "Öffne {0", "a { belongs to no placeholder"),
    ("resx", "Open {0}", "Öffne {1}", "adds {1}"),
    ("properties", "Open {0}", "Mach's auf, {0}", "a lone '"),
    ("properties", "Open {0,number}", "Öffne {0,Zahl}", "the type Zahl"),
    ("rails", "Open %{name}", "Öffne %{Name}", "adds %{Name}"),
    ("json", "Open {name}", "Öffne {name", "a { belongs to no placeholder"),
    ("json", "Open {{name}}", "Öffne {{name}", "has no partner"),
    ("json", "Open $t(a.b)", "Öffne $t(a.b", "never closed"),
    ("json", PLURAL, "{n, plural, one {# Tür} andere {# Türen}}", "keep the English names"),
    ("json", PLURAL, "{n, plural, one {# Tür} other {# Türen}", "belongs to no"),
    ("json", PLURAL, "{n, Mehrzahl, one {# Tür} other {# Türen}}", "would not load"),
    ("json", PLURAL, "{n, plural, one {# Tür} other {# Türen", "never closed"),
    ("arb", PLURAL, "{n, plural, one {# Tür}}", "lacks the branch other"),
    ("icu", "Open {name}", "Öffne '{name}'", "makes it plain text"),
    ("icu", "Open {name}", "Öffne d'{name}", "hides what follows"),
    ("icu", "Open <b>it</b>", "Öffne <b>es", "<b> is never closed"),
    ("vue", "Write to us", "Schreib @uns", "write {'@'}"),
    ("vue", "a door | doors", "eine Tür | ", "no plural form"),
    ("extension", "Open $FILE$", "Öffne $DATEI$", "adds $DATEI$"),
    ("extension", "It costs $$5", "Es kostet 5 $", "write $$"),
]


@pytest.mark.parametrize(("kind", "source", "text", "said"), FAULTS)
def test_check_reports_what_would_not_load(tmp_path, kind, source, text, said):
    found = warnings(tmp_path, kind, source, text)
    assert [each for each in found if each.startswith("it would not load") and said in each], found


@pytest.mark.parametrize(("kind", "source", "text", "said"), FAULTS)
def test_the_machine_writes_none_of_that(tmp_path, kind, source, text, said):
    """It is escaped, or else the source stays and there is a warning."""
    read = document(kind, source)
    segment = read.segments[0]
    segment.take(Marked(text))
    assert not segment.fault()
    if segment.warnings:
        assert "would not load" in segment.warnings[0]
        assert read.write().replace(b"de:", b"en:").decode() == FILES[kind][1](source)
    else:
        assert segment.changed


@pytest.mark.parametrize(
    ("kind", "source", "text"),
    [
        ("android", "%s has %d doors", "%2$d Türen hat %1$s"),
        ("android", "It has %,d doors", "Es hat %d Türen"),
        ("strings", "%@ has %lld doors", "%2$lld Türen hat %1$@"),
        ("resx", "{0} has {1:N0} doors", "{1:N0} Türen hat {0}"),
        ("properties", "{0} has ''{1}''", "''{1}'' hat''s {0}"),
        ("json", "It has {{n}} doors", "Es hat {{n, number}} Türen"),
        ("json", "{0} no door|{1} a door|[2,*] doors", "{0} keine Tür|{1} eine Tür|[2,*] Türen"),
        ("arb", "Open {name}", "Öffne d'{name}"),
        ("icu", "Open '{name}'", "Öffne „{name}“"),
        ("icu", "It has {n} doors", "Es hat {n, plural, one {eine Tür} other {# Türen}}"),
        ("extension", "Open $FILE$", "Öffne $file$"),
        ("fluent", "Open { $name }", "Öffne {$name}"),
    ],
)
def test_check_accepts_what_the_syntax_allows(tmp_path, kind, source, text):
    assert not warnings(tmp_path, kind, source, text)


LINK = "Read <a href='/terms' title='Our terms'>the rules</a>"


@pytest.mark.parametrize(
    ("source", "text", "said"),
    [
        (LINK, "Lies <a href='/regeln' title='x'>die Regeln</a>", 'has href="/terms"'),
        (LINK, "Lies <a title='x'>die Regeln</a>", "lacks the href"),
        (LINK, 'Lies <a title="Unsere Regeln" href="/terms">die Regeln</a>', None),
        ("See https://a.org/help", "Siehe https://a.org/hilfe", "https://a.org/help"),
        ("Write to me@a.org", "Schreib an ich@a.org", "me@a.org"),
        ("Your name: ", "Dein Name:", "only the source ends with a space"),
        ("Your name", " Dein Name", "only the translation begins with a space"),
        ("&Open the door", "Öffne die Tür", "lacks a mnemonic"),
        ("&Open the door", "&Öffne die &Tür", "several mnemonics"),
        ("&Open the door", "Öffne die &Tür", None),
        ("It costs %.1f", "Es kostet %,1f", "%"),
    ],
)
def test_check_finds_a_changed_attribute_address_edge_or_mnemonic(tmp_path, source, text, said):
    found = warnings(tmp_path, "json", source, text)
    assert [each for each in found if said in each] if said else not found, found


def test_a_languages_own_spacing_is_no_changed_edge(tmp_path):
    assert not warnings(tmp_path, "json", "Your name: ", "名前：", "ja")
    assert not warnings(tmp_path, "json", ": the door", "\xa0: la porte", "fr")


@pytest.mark.parametrize(
    ("kind", "source"),
    [
        ("arb", "Open the {door"),
        ("json", "{n, plural, one {a door}}"),
        ("resx", "Open the {0 now"),
        ("vue", "Write to me@a.org"),
    ],
)
def test_a_source_that_its_syntax_rejects_is_named_and_kept(tmp_path, kind, source):
    read = document(kind, source, "ru")
    read.segments[0].take(Marked("Etwas"))
    assert "its source would not load" in read.segments[0].warnings[0]
    assert read.write().decode() == FILES[kind][1](source)
    assert "its source would not load" in "".join(warnings(tmp_path, kind, source, "Etwas"))


@pytest.mark.parametrize(
    ("kind", "source", "asked", "said", "written"),
    [
        ("extension", "It costs $$5", "It costs $5", "Il coûte 5 $", "Il coûte 5 $$"),
        ("extension", "It costs $$5", "It costs $5", "Kostet $5", "Kostet $$5"),
        ("extension", "$1 costs $$1", "$1 costs $$1", "$1 à $$1", "$1 à $$1"),
        ("vue", "Ask me{'@'}a.org", "Ask me@a.org", "Frag me@a.org", "Frag me{'@'}a.org"),
        ("arb", "You can''t go", "You can't go", "N'y va pas", "N''y va pas"),
        ("arb", "You can't go", "You can't go", "N'y va pas", "N'y va pas"),
        ("resx", "&amp;Go on", "Go on", "Gut & weiter", "&amp;Gut &amp;&amp; weiter"),
    ],
)
def test_a_model_sees_signs_and_not_their_escapes(kind, source, asked, said, written):
    read = document(kind, source)
    assert read.segments[0].request.text == asked
    read.segments[0].take(Marked(said))
    assert written in read.write().decode()


def test_a_file_that_doubles_apostrophes_does_so_in_every_message():
    arb = read("json", json.dumps({"a": "Open it", "b": "Don''t"}), name="en.arb")
    arb.segments[0].take(Marked("Ouvre l'objet"))
    assert json.loads(arb.write())["a"] == "Ouvre l''objet"


@pytest.mark.parametrize("placeholder", ["%,d", "%1$,.2f"])
def test_a_placeholder_that_only_its_syntax_knows_is_markup(placeholder):
    [segment] = document("android", f"It has {placeholder} now").segments
    assert [mark.raw for mark in segment.marks] == [placeholder]


def test_words_between_angulars_codes_and_in_apples_frame_are_in_their_sentence():
    codes = '<x id="START_LINK_1"/>our rules<x id="CLOSE_LINK"/> <x id="INTERPOLATION"/>'
    unit = f'<trans-unit id="a"><source>Read {codes}</source></trans-unit>'
    xliff = f'<xliff version="1.2"><file original="ng2.template"><body>{unit}</body></file></xliff>'
    [segment] = read("xliff", xliff).segments
    assert (segment.source.text[:-1], segment.source.tags) == ("Read our rules ", ((5, 14, -1),))
    [segment] = read(
        "stringsdict", plistlib.dumps({"a": "Buy ^[%lld egg](inflect: true)"})
    ).segments
    assert segment.source[:2] == ("Buy %lld egg", ((4, 12, -1),))


def test_an_angular_plural_gets_the_targets_forms():
    text = '{VAR_PLURAL, plural, one {a door} other {<x id="INTERPOLATION"/> doors}}'
    unit = f'<trans-unit id="a"><source>{text}</source></trans-unit>'
    xliff = f'<xliff version="1.2"><file original="ng2.template"><body>{unit}</body></file></xliff>'
    target = read("xliff", xliff, target="ru").write().decode().partition("<target")[2]
    assert 'few {<x id="INTERPOLATION"/> doors}' in target


SYNTAXES = [
    (Printf(printf.C), "%1$s"),
    (Printf(printf.JAVA), "%1$s"),
    (Printf(printf.PYTHON), "%(a)s"),
    (PythonFormat(), "{a}"),
    (DotNetFormat(), "{0}"),
    (Icu(has_tags=True), "{a}"),
    (Icu(quotes=False), "{a}"),
    (JavaFormat(), "{0}"),
    (VueI18n(), "{a}"),
    (Extension(), "$a$"),
]
signs = st.lists(st.sampled_from([*"%'\"{}$@|<&\\#\n", "é"]), max_size=12)


@pytest.mark.parametrize(("syntax", "placeholder"), SYNTAXES)
@given(before=signs, after=signs)
def test_any_signs_load_once_they_are_escaped(syntax, placeholder, before, after):
    source, said = f"Open {placeholder}", " … ".join([*before, placeholder, *after])
    assert not syntax.fault(source, syntax.escaped(source, Marked(said)).text)
    assert syntax.escaped(source, Marked(source)).text == source


def test_a_bar_inside_brackets_parts_no_plural_forms(tmp_path):
    area = "Notes in [(%{min_lat}|%{min_lon}) -- (%{max_lat}|%{max_lon})]"
    (source := tmp_path / "en.yml").write_text(f'en:\n  area: "{area}"\n')
    right = area.replace("Notes in", "Remarques dans").replace("|", " ; ")
    for text, is_wrong in ((right, False), ("%{max_lon})]", True)):
        (target := tmp_path / "fr.yml").write_text(f'fr:\n  area: "{text}"\n')
        [checked] = dragoman.check(source, target, target="fr", rules_only=True)
        assert bool(checked.warnings) == is_wrong
