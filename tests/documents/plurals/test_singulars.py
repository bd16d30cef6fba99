"""What a model is asked for, where a singular needs a number that its source lacks."""

import json
import plistlib

import pytest
from support.documents import read

from dragoman.documents.plurals.singulars import Singular
from dragoman.text.marked import Marked


@pytest.mark.parametrize(
    ("singular", "plural", "asked"),
    [
        ("One file", "%d files", "%d file"),
        ("1 Adult", "{n} Adults", "{n} Adult"),
        ("One person", "%d people", "%d person"),
        ("an hour ago", "# hours ago", "# hour ago"),
        (
            "There is a single file in a box",
            "There are %d files in a box",
            "There is %d file in a box",
        ),
        ("%1$s has one child", "%1$s has %2$d children", "%1$s has %2$d child"),
        ("One file is ready", "%d files have been prepared", "%d file is ready"),
        ("Delete this file?", "Delete these %d files?", "Delete this %d file?"),
        # These say something else, of which only the noun's form is taken.
        ("Last week", "%d weeks ago", "%d week ago"),
        ("Next week", "In %d weeks", "In %d week"),
        ("Just now", "%d minutes", "%d minutes"),
    ],
)
def test_the_plural_gets_the_singulars_words(singular, plural, asked):
    assert Singular(singular, "en")(Marked(plural, number=1)) == Marked(asked, number=1)


def test_other_source_languages_and_numbers():
    assert Singular("Eine Datei", "de")(Marked("%d Dateien", number=21))[::2][:2] == ("%d Datei", 1)
    plural = Marked("Delete %d files", number=21)
    assert Singular("Delete file", "en")(plural) == plural


RULE = {"NSStringFormatSpecTypeKey": "NSStringPluralRuleType"}
ITEMS = '<item quantity="one">One file</item><item quantity="other">{}</item>'
FILES = [
    ("android", f'<resources><plurals name="a">{ITEMS.format("%d files")}</plurals></resources>'),
    (
        "android",
        f'<resources><plurals name="a">{ITEMS.format("<b>%d</b> files")}</plurals></resources>',
    ),
    ("stringsdict", plistlib.dumps({"a": {"n": RULE | {"one": "1 file", "other": "%d files"}}})),
    ("json", json.dumps({"a_one": "A file", "a_other": "{{count}} files"})),
    ("json", json.dumps(["{n, plural, one {1 file} other {# files}}"])),
    ("yaml", 'en:\n  a:\n    one: One file\n    other: "%{count} files"'),
    ("toml", '[a]\none = "One file"\nother = "{{.Count}} files"'),
    ("fluent", "a = { $n ->\n    [one] One file\n   *[other] { $n } files\n}\n"),
    ("po", 'msgid "One file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'),
]


@pytest.mark.parametrize("target", ["fr", "ru"])
@pytest.mark.parametrize(("format", "data"), FILES)
def test_every_format_asks_for_one_singular_with_its_number(format, data, target):
    asked = " ".join(each.request.text for each in read(format, data, target=target).segments)
    assert asked.count(" file") == asked.count(" files") + 1
    assert not any(number in asked for number in ("One ", "1 ", "A "))


def test_a_singular_with_another_placeholder_still_needs_the_number():
    forms = json.dumps({"a": {"one": "One file in %s", "other": "%d files in %s"}})
    assert read("json", forms, target="ru").segments[0].request.text == "%d file in %s"


def test_arb_has_no_plurals_by_key():
    steps = json.dumps({"@@locale": "en", "step_one": "Open it", "step_other": "Open {thing}"})
    assert list(json.loads(read("json", steps, target="fr").write())) == list(json.loads(steps))
