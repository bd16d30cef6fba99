"""Fluent."""

import pytest
from fluent.syntax import ast, parse
from hypothesis import given
from hypothesis import strategies as st
from support.documents import awkward, read, same, saying, sources, translated, with_kept

from dragoman import InputError
from dragoman.documents.core.document import OtherFormat

RESOURCE = """\
## The toolbar

-brand-name = Aurora
-account = account
    .gender = neuter
# Send is a name and should not be localized.
title = Send
# On a button
open = open { -brand-name } with { "{" }
    .title = opens it
    .accesskey = o
    .style = width: 3em
block =
    first line.

    second line.
files = you have { $n ->
        [0] nothing
        [one] { $n } file
       *[other] { $n } files
    } here
who = { $gender ->
    [female] her cat
   *[other] their cat
}
"""


def is_sound(text):
    return not any(isinstance(entry, ast.Junk) for entry in parse(text).body)


def test_only_the_text_changes():
    assert translated("fluent", RESOURCE, same) == RESOURCE
    expected = RESOURCE
    for words in (
        *("= account", "= open ", "with", "opens it", "first line", "second line", "you have"),
        *("nothing", "} file\n", "} files", "here", "her cat", "their cat"),
    ):
        expected = expected.replace(words, words.upper())
    assert translated("fluent", RESOURCE) == expected
    crlf = translated("fluent", RESOURCE.replace("\n", "\r\n"), target="ru")
    assert crlf == translated("fluent", RESOURCE, target="ru").replace("\n", "\r\n")


def test_keys_and_notes():
    assert [(s.key, s.note) for s in read("fluent", RESOURCE).segments[:3]] == [
        ("-account", "The toolbar"),
        ("open", "On a button"),
        ("open.title", "On a button"),
    ]
    assert sources("fluent", RESOURCE, keys=("*.title",)) == ["opens it"]


def test_selectors_get_the_targets_categories():
    added = "        [few] { $n } FILES\n        [many] { $n } FILES\n       *[other]"
    german = translated("fluent", RESOURCE)
    assert translated("fluent", RESOURCE, target="ru") == german.replace("       *[other]", added)
    assert translated("fluent", RESOURCE, target="ja") == german.replace(
        "        [one] { $n } FILE\n", ""
    )
    text = "a = { $n ->\n   *[one] a cat\n    [other] cats\n}\n"
    assert translated("fluent", text, target="ja") == "a = { $n ->\n   *[other] CATS\n}\n"
    ordinal = 'a = { NUMBER($n, type: "ordinal") ->\n [one] first\n [two] second\n *[other] next\n}'
    assert sources("fluent", ordinal) == ["next"]


@pytest.mark.parametrize("target", ["de", "ru", "ja"])
def test_a_translated_files_values_can_be_kept(target):
    theirs = translated("fluent", RESOURCE, target=target)
    assert with_kept("fluent", RESOURCE, theirs, target) == theirs


@given(
    awkward | st.text('a{}[*.\n "', min_size=1).map(lambda text: f"a{text}a"),
    st.sampled_from(["a = b\n", "a =\n    b\n"]),
)
def test_a_translation_stays_text(text, resource):
    [message] = parse(translated("fluent", resource, saying(text))).body
    parts = [getattr(each, "expression", each).value for each in message.value.elements]
    assert "".join(parts).split() == text.split()


patterns = st.recursive(
    st.sampled_from(["a cat", "{ $n } cats", '{ "}" } dog', "a\n   b", "{ -t(a: 1) }", "{{ $n }}"]),
    lambda inner: st.builds(
        "{} {{ $n ->\n  [{}] {}\n *[other] {}\n }}".format,
        st.sampled_from(["", "see"]),
        st.sampled_from(["one", "1", "male", "few"]),
        inner,
        inner,
    ),
    max_leaves=4,
)


@given(patterns, st.sampled_from(["de", "ru", "ja"]))
def test_any_pattern_stays_sound(pattern, target):
    result = translated("fluent", f"a = {pattern}\nb = end\n", target=target)
    assert is_sound(result) and result.endswith("\nb = END\n")


def test_bad_files_are_named():
    with pytest.raises(InputError, match="line 2: not Fluent"):
        read("fluent", "a = b\nc = }\n")
    with pytest.raises(InputError, match="nested more than"):
        read("fluent", "a = " + "{" * 5000)
    with pytest.raises(InputError, match="CR alone"):
        read("fluent", "# a\rb = c\r")
    with pytest.raises(OtherFormat, match="FreeMarker"):
        read("fluent", "<#if user>${user}</#if>")
