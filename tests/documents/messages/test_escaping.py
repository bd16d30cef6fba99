"""Percent signs and apostrophes that a model adds. msgfmt and Java are the oracles."""

import json
import os
import plistlib
import subprocess

import polib
import pytest
import yaml
from support.documents import read, saying, translated, with_kept
from support.oracles import program

from dragoman.text.marked import Marked, Tag

HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n\n'


def android(body):
    return f'<resources xmlns:xliff="x">{body}</resources>'


def xliff(source, id="a"):
    unit = f'<trans-unit id="{id}"><source>{source}</source></trans-unit>'
    return f'<xliff version="1.2"><file><body>{unit}</body></file></xliff>'


def po(source, flags=""):
    return HEADER + f"#, {flags}\n" * bool(flags) + f'msgid "{source}"\nmsgstr ""\n'


def in_json(source, translation):
    return json.loads(translated("json", json.dumps([source]), saying(translation)))[0]


def in_po(source, flags, translation):
    return polib.pofile(translated("po", po(source, flags), saying(translation)))[0].msgstr


FILES = {
    "android": lambda text: android(f'<string name="a">{text}</string>'),
    "strings": lambda text: f'"a" = "{text}";',
    "stringsdict": lambda text: plistlib.dumps({"a": text}).decode(),
    "xcstrings": lambda text: json.dumps({"sourceLanguage": "en", "strings": {text: {}}}),
    "po": po,
    "json": lambda text: json.dumps({"a": text}),
    "yaml": lambda text: f'a: "{text}"',
    "properties": lambda text: f"a={text}",
    "xliff": xliff,
    "csv": lambda text: f"key,en\na,{text}\n",
}


@pytest.mark.parametrize("format", FILES)
@pytest.mark.parametrize(
    ("source", "said", "written"),
    [
        ("Only %1$s has 20 percent", "20 % de %1$s", "20 %% de %1$s"),
        ("It has %d percent", "Il a %d%.", "Il a %d%%."),
        ("Is 5%% or 9 percent", "Est 5%% ou 9 % ici", "Est 5%% ou 9 %% ici"),
        ("It has 20 percent", "Il a 20 % ici", "Il a 20 % ici"),
        ("Get 20% off %s now", "Ont 20 % sur %s", "Ont 20 % sur %s"),
        ("Get 20%off now", "Ont 20 % ici", "Ont 20 % ici"),
        ("Hi %name% at 5 percent", "Oh %name% a 5 % ici", "Oh %name% a 5 % ici"),
        ("A percent of www.a.org/b%20d", "Un % de www.a.org/b%20d", "Un % de www.a.org/b%20d"),
    ],
)
def test_a_percent_sign_is_doubled_in_a_format_and_nowhere_else(format, source, said, written):
    assert written in translated(format, FILES[format](source), saying(said))


@pytest.mark.parametrize(
    ("source", "said", "written"),
    [
        ("a %i percent rate", "%i 5%ige Rate", "%i 5%%ige Rate"),
        ("by %d percent", "%d%-os", "%d%%-os"),
        ("by %d percent", "yüzde %%d ve %20", "yüzde %%%d ve %%20"),
        ("%d%% of %s", "%d%%%s", "%d%%%s"),
        ("%(n)d percent of %<x>s", "%(n)d % de %<x>s", "%(n)d %% de %<x>s"),
        ("took %.2fms, a percent", "%.2fms, 1%", "%.2fms, 1%%"),
        # A translator may put the arguments in another order.
        ("%s of %s", "%2$s de %1$s", "%2$s de %1$s"),
        ("%{n} percent", "%{n} %", "%{n} %"),
        ("{n} percent", "{n} %", "{n} %"),
        ("%site has a percent", "%site a 1 %", "%site a 1 %"),
        ("%%site%% has a percent", "%%site%% a 1 %", "%%site%% a 1 %"),
    ],
)
def test_placeholders_are_told_from_percent_signs(source, said, written):
    assert in_json(source, said) == written


@pytest.mark.parametrize(
    ("format", "text"),
    [("text", "Use %s at 5 percent."), ("fluent", "a = Use %s at 5 percent.")],
)
def test_other_formats_have_no_printf(format, text):
    assert "%s à 5 % ici" in translated(format, text, saying("%s à 5 % ici"))


def test_rails_has_rubys_formats():
    def in_yaml(source, said):
        return yaml.safe_load(translated("yaml", f'en:\n  a: "{source}"', saying(said)))["de"]["a"]

    assert in_yaml("%{n} percent", "%{n} % de") == "%{n} %% de"
    assert in_yaml("%<n>.1f percent", "%<n>.1f % de") == "%<n>.1f %% de"
    assert in_yaml("%{n} percent", "%%{n} de") == "%%%{n} de"
    assert in_yaml("%{n}% done", "%{n} % de") == "%{n} % de"
    assert in_yaml("5 percent", "5 % de") == "5 % de"


def test_a_form_with_no_placeholder_is_a_format_like_its_plural():
    forms = {"one": "one percent", "other": "%d percent"}
    items = "".join(f'<item quantity="{name}">{text}</item>' for name, text in forms.items())
    rule = {"NSStringFormatSpecTypeKey": "NSStringPluralRuleType", "one": "one", "other": "many"}
    units = {name: {"stringUnit": {"value": text}} for name, text in forms.items()}
    string = {"localizations": {"en": {"variations": {"plural": units}}}}
    files = {
        "android": android(f'<plurals name="a">{items}</plurals>'),
        "stringsdict": plistlib.dumps({"a": {"NSStringLocalizedFormatKey": "%#@n@", "n": rule}}),
        "xcstrings": json.dumps({"sourceLanguage": "en", "strings": {"a": string}}),
        "json": json.dumps({"a": forms}),
        "yaml": yaml.dump({"a": forms}),
        "po": 'msgid "one percent"\nmsgid_plural "%d percent"\nmsgstr[0] ""\nmsgstr[1] ""\n',
    }
    for format, data in files.items():
        assert str(translated(format, data, saying("je 1 % hier"))).count("1 %% hier") == 2, format
    form = xliff("one percent", "a|==|plural.one")
    assert "1 %% hier" in translated("xliff", form, saying("je 1 % hier"))


@pytest.mark.parametrize(
    ("format", "text", "written"),
    [
        (
            "android",
            android('<string name="a"><xliff:g>%s</xliff:g> is <b>low</b></string>'),
            "<xliff:g>%s</xliff:g> 5%% <b>9%%</b>",
        ),
        (
            "xliff",
            xliff('<x id="1" equiv-text="%s"/> is <g id="2">low</g>'),
            '"%s"/> 5%% <g id="2">9%%</g>',
        ),
    ],
)
def test_a_placeholder_may_be_in_a_tag_and_tags_keep_their_text(format, text, written):
    said = translated(format, text, lambda s: Marked(f"{s.text[0]} 5% 9%", (Tag(5, 7, -1),)))
    assert written in said


@pytest.mark.parametrize(
    ("flags", "source", "said", "written"),
    [
        ("c-format", "%zu percent", "%zu % de", "%zu %% de"),
        ("c-format", "%<PRIu64> percent", "%<PRIu64> % de", "%<PRIu64> %% de"),
        ("python-format", "%(n)s percent", "%(n)s % de", "%(n)s %% de"),
        ("php-format", "%1$s percent", "%1$s % de", "%1$s %% de"),
        ("c-format", "five percent", "5 % de", "5 %% de"),
        ("no-c-format", "%s percent", "%s % de", "%s % de"),
        ("python-brace-format", "the {n} percent", "l'{n} % de", "l'{n} % de"),
        ("qt-format", "%1 percent", "%1 % de", "%1 % de"),
        ("java-format", "the one of {0}", "l'un d'{0} %", "l''un d''{0} %"),
        ("", "of {name}", "l'un d'{name}", "l'un d’{name}"),
    ],
)
def test_a_po_entrys_flags_name_its_syntax(flags, source, said, written):
    assert in_po(source, flags, said) == written
    command = [program("msgfmt"), "--check-format", "--use-fuzzy", "-o", os.devnull, "-"]
    file = translated("po", po(source, flags), saying(said))
    subprocess.run(command, input=file.encode(), check=True)


@pytest.mark.parametrize(
    ("source", "said", "written"),
    [
        ("Read <a>the deal</a>", "Lis l'<a>accord d'ici</a>", "Lis l’<a>accord d'ici</a>"),
        ("Read <a>the deal</a>", "Lis <a>l'</a>accord", "Lis <a>l’</a>accord"),
        ("Open {name}", "Ouvre l'{name}", "Ouvre l’{name}"),
        ('Open "{name}"', "Ouvre '{name}' d'ici", "Ouvre ‘{name}’ d'ici"),
        ("{n, plural, other {of #}}", "{n, plural, other {d'#}}", "{n, plural, other {d’#}}"),
        ("{g, select, other {a bit}}", "{g, select, other {po'}}", "{g, select, other {po’}}"),
        ("Item #1 of {a}", "L'#1 de {a}", "L'#1 de {a}"),
        # These are escaped already, or are the source's own syntax.
        ("Open {name}", "Ouvre l''{name}", "Ouvre l''{name}"),
        ("Type '{' in {name}", "Mets '{' dans l'{name}", "Mets '{' dans l’{name}"),
        ("Open '{a}' of {b}", "Ouvre '{a}' d'{b}", "Ouvre '{a}' d’{b}"),
        ("Use {'@'} in {a}", "Mets {'@'} dans l'{a}", "Mets {'@'} dans l'{a}"),
        ("See <a href='{url}'>it</a>", "L'<a href='{url}'>a</a>", "L’<a href='{url}'>a</a>"),
        ("Open <b>{{name}}</b>", "L'<b>d'{{name}}</b>", "L'<b>d'{{name}}</b>"),
    ],
)
def test_an_apostrophe_begins_no_icu_quotation(source, said, written):
    assert in_json(source, said) == written


@pytest.mark.parametrize("format", FILES)
def test_any_catalogue_may_hold_icu_messages(format):
    result = translated(format, FILES[format]("Open the {name}"), saying("Ouvre l'{name}"))
    assert "l’{name}" in result.replace("\\u2019", "’")


def test_an_xliff_code_may_stand_for_an_argument():
    def in_xliff(argument):
        source = xliff(f'Open <x id="1" equiv-text="{argument}"/>')
        return translated("xliff", source, lambda s: Marked(f"L'un d'{s.text[-1]}"))

    assert "L'un d’<x" in in_xliff("{name}")
    assert "L’un d’<x" in in_xliff("{0}")
    assert "L'un d'<x" in in_xliff("{{name}}")


def test_an_existing_translation_is_not_changed():
    source = json.dumps({"a": "%d percent", "b": "Open {name}"})
    theirs = json.dumps({"a": "%d % ici", "b": "Ouvre l'{name}"})
    assert with_kept("json", source, theirs) == theirs
    done = HEADER + '#, c-format\nmsgid "%d percent"\nmsgstr "%d % ici"\n'
    assert translated("po", done) == done


JAVA = """
import java.io.*; import java.text.*; import java.util.*;
public class Show {
    public static void main(String[] arguments) throws IOException {
        var bundle = new Properties();
        bundle.load(System.in);
        var out = new PrintStream(System.out, true, "UTF-8");
        out.println(String.format(bundle.getProperty("a"), "X"));
        out.println(MessageFormat.format(bundle.getProperty("b"), "X"));
    }
}"""


@pytest.mark.slow
def test_java_shows_both_signs(tmp_path):
    program("javac")
    (tmp_path / "Show.java").write_text(JAVA)
    document = read("properties", "a=%s is at 20 percent\nb=Can't open {0}")
    for segment, text in zip(document.segments, ["%s à 20 % de", "N'ouvre pas {0}"], strict=True):
        segment.translation = Marked(text)
    command = ["java", tmp_path / "Show.java"]
    shown = subprocess.run(command, input=document.write(), capture_output=True, check=True)
    assert shown.stdout.decode().splitlines() == ["X à 20 % de", "N’ouvre pas X"]


def test_an_added_percent_sign_is_no_finding_and_a_lost_one_is():
    from dragoman.checks.rules import rules_for

    check = rules_for("en", "fr").check
    assert not check("%1$s is at 20 percent.", "%1$s est à 20 %%.")
    assert [each.kind for each in check("%d%% done", "%d fait")] == ["placeholder"]
