"""HTML and Markdown."""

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


def test_html_changes_only_what_a_reader_sees():
    page = """<!DOCTYPE html>
<HTML lang=en-GB><head><title>A title</title><meta name=description content="All of it">
<script>if (a<b) say("<p>no</p>")</script><style>p { color: red }</style>
<body><!-- a note -->
<p class='x'>
  Press <kbd>enter</kbd> or <a href="/go" title="Go on">go
  <img src=a.png alt=home></a> &amp; wait
<p translate=no>a brand <span translate=yes>but this</span><p>next<br>
  line
<pre>kept</pre><input type=submit value='Send it' name="field"><i class="notranslate">kept</i>
"""
    assert (
        translated("html", page)
        == """<!DOCTYPE html>
<HTML lang=de><head><title>A TITLE</title><meta name=description content="ALL OF IT">
<script>if (a<b) say("<p>no</p>")</script><style>p { color: red }</style>
<body><!-- a note -->
<p class='x'>
  PRESS <kbd>enter</kbd> OR <a href="/go" title="GO ON">GO <img src=a.png alt="HOME"></a> &amp; WAIT
<p translate=no>a brand <span translate=yes>BUT THIS</span><p>NEXT<br>
  LINE
<pre>kept</pre><input type=submit value='SEND IT' name="field"><i class="notranslate">kept</i>
"""
    )


def test_an_html_sentence_stays_whole_and_a_menu_does_not():
    assert sources("html", "<p>The <b>red</b> car<sup>1</sup> has H<sub>2</sub>O.") == [
        "The red car has H¤O."
    ]
    assert sources("html", "<nav><a>Home</a> | <a>About us</a></nav>") == ["Home", "About us"]


def test_html_keeps_its_declared_charset():
    page = '<meta charset="iso-8859-1"><p>café'.encode("latin-1")
    assert sources("html", page) == ["café"]
    assert translated("html", page, saying("été 漢")).endswith(b"<p>\xe9t\xe9 &#28450;")


def test_markdown_changes_only_prose():
    text = """---
title: kept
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
    page = translated("html", "<p title=word>word</p>", saying(text))
    element = lxml.html.fromstring(page)
    assert (element.text, element.get("title"), len(element)) == (text, text, 0)


def marked_up(frames):
    def wrapped(inner):
        framed = st.builds(str.format, st.sampled_from(frames), inner)
        return st.lists(framed | phrases, min_size=1, max_size=3).map(" and ".join)

    return st.recursive(phrases, wrapped, max_leaves=6)


@given(marked_up(["<b>{}</b>", "<a href=x>{}</a>", "<li>{}</li>", "{}<br>", "{}<img src=y>"]))
def test_html_keeps_its_tags_and_words_when_they_move(page):
    result = translated("html", page, mirror)
    assert Counter(re.findall("<.*?>", result)) == Counter(re.findall("<.*?>", page))
    assert all_words(result) == all_words(page, str.upper)


@given(marked_up(["*{}*", "**{}**", "[{}](x)", "~~{}~~", "{} `1`"]), st.sampled_from(["", "> 1. "]))
def test_markdown_keeps_its_markup_and_words_when_they_move(text, prefix):
    before = MARKDOWN.render(prefix + text)
    after = MARKDOWN.render(translated("markdown", prefix + text, mirror))
    assert Counter(re.findall("<.*?>", after)) == Counter(re.findall("<.*?>", before))
    assert all_words(after) == all_words(before, str.upper)


def all_words(page, change=str):
    return Counter(re.findall("[A-Za-z]+", change(re.sub("<.*?>", " ", page))))


@given(jumbles("<p>", "</p>", "<b>", "</b>", "<", ">", "<!--", "<a title=", '"', "&", "<script>"))
def test_any_html_is_read_and_kept(page):
    assert translated("html", page, same) == page
    assert translated("html", page).lower().count("word") == page.count("word")


@given(
    jumbles("*", "_", "[", "](x)", "![", "`", "> ", "- ", "\t", "|", "|-|", "\\", "<b>", "#", "  ")
)
def test_any_markdown_is_read_and_kept(text):
    assert translated("markdown", text, same) == text
    assert translated("markdown", text).lower().count("word") == text.count("word")


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("html", "\n<html lang='fr'>", "line 2: its source language is fr, not en"),
        ("html", "<div>" * 300, "nested more than 200"),
        ("html", b"<p>\ncaf\xe9", "line 2: byte 0xe9"),
        ("markdown", "---\nlang: fr\n---\n", "line 2: its source language is fr"),
        ("markdown", "> " * 100 + "deep", "nested more than 40"),
        ("markdown", "text".encode("utf-16le"), "UTF-16 with no byte order mark"),
    ],
)
def test_bad_markup_is_named(format, text, message):
    with pytest.raises(InputError, match=message):
        read(format, text)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "  \n"])
def test_line_ends_change_neither_front_matter_nor_passages(end):
    assert sources("markdown", f"---{end}title: x{end}---{end}Text.{end}") == ["Text."]
    passages = sources("text", f"It is{end}old.{end}Yes.{end}")
    assert [passage.split() for passage in passages] == [["It", "is", "old."], ["Yes."]]
