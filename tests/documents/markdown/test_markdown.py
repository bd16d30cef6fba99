"""Markdown."""

import re
from collections import Counter

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support.documents import (
    awkward,
    jumbles,
    mirror,
    phrases,
    read,
    same,
    saying,
    sources,
    translated,
)

from dragoman import InputError
from dragoman.text.marked import Marked, Tag

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def test_markdown_changes_only_prose():
    text = """---
slug: kept
---
# A title {#id}

> - [x] some *very* old
>   [text](http://a.b "tip") with `code`[^1] and ![a cat](c.png)\\
>   more <kbd>key</kbd> [label] \\*here

| one | two \\| three |
|---|---|
| **four** | 5 |

```sh
kept
```

    kept

<div translate="no">

kept

</div>

<p align="center">centred</p>

[label]: http://c.d
"""
    expected = (
        text.replace("A title", "A TITLE")
        .replace("some *very* old\n>   [text]", "SOME *VERY* OLD [TEXT]")
        .replace("with `code`[^1] and ![a cat]", "WITH `code`[^1] AND ![A CAT]")
        .replace(
            "more <kbd>key</kbd> [label] \\*here", "MORE <kbd>key</kbd> [LABEL][label] \\*HERE"
        )
        .replace("one | two \\| three", "ONE | TWO \\| THREE")
        .replace('"tip"', '"TIP"')
        .replace("four", "FOUR")
        .replace("centred", "CENTRED")
    )
    assert translated("markdown", text) == expected
    assert translated("markdown", text.replace("\n", "\r\n")) == expected.replace("\n", "\r\n")


def test_markdown_emphasis_survives_inside_a_word_and_no_list_begins():
    inside = translated("markdown", "a _red_ wine", lambda _: Marked("Rotwein", (Tag(0, 3, -1),)))
    assert inside == "*Rot*wein"
    assert translated("markdown", "1st place", saying("1. Platz")) == "1\\. Platz"


@given(awkward, st.sampled_from(["{}", "# {}", "- {}", "| {} |\n|---|"]))
def test_a_translation_stays_text(text, frame):
    rendered = MARKDOWN.render(translated("markdown", frame.format("word"), saying(text)))
    assert lxml.html.fromstring(rendered).text_content().strip() == text


def marked_up(frames):
    def wrapped(inner):
        framed = st.builds(str.format, st.sampled_from(frames), inner)
        return st.lists(framed | phrases, min_size=1, max_size=3).map(" and ".join)

    return st.recursive(phrases, wrapped, max_leaves=6)


@given(marked_up(["*{}*", "**{}**", "[{}](x)", "~~{}~~", "{} `1`"]), st.sampled_from(["", "> 1. "]))
def test_markdown_keeps_its_markup_and_words_when_they_move(text, prefix):
    before = MARKDOWN.render(prefix + text)
    after = MARKDOWN.render(translated("markdown", prefix + text, mirror))
    assert Counter(re.findall("<.*?>", after)) == Counter(re.findall("<.*?>", before))
    assert all_words(after) == all_words(before, str.upper)


def all_words(page, change=str):
    return Counter(re.findall("[A-Za-z]+", change(re.sub("<.*?>", " ", page))))


@given(
    jumbles("*", "_", "[", "](x)", "![", "`", "> ", "- ", "\t", "|", "|-|", "\\", "<b>", "#", "  ")
)
def test_any_markdown_is_read_and_kept(text):
    assert translated("markdown", text, same) == text
    result = re.sub('id="[^"]*"', "", translated("markdown", text))
    assert result.lower().count("word") == text.count("word")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("---\nlang: fr\n---\n", "line 2: its source language is fr"),
        ("> " * 100 + "deep", "nested more than 40"),
        ("text".encode("utf-16le"), "UTF-16 with no byte order mark"),
    ],
)
def test_bad_markdown_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read("markdown", text)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "  \n"])
def test_line_ends_do_not_change_front_matter(end):
    assert sources("markdown", f"---{end}slug: x{end}---{end}Text.{end}") == ["Text."]
