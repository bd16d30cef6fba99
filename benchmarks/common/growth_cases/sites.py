"""Markdown, MDX and notebooks."""

import json

_BLOCKS = (
    "## Go on\n",
    "Go\n=\n",
    '!!! note "Go"\n    word\n',
    '=== "Go"\n',
    ":::note Go\nword\n",
    "> [!tip] Go\n",
    "word\n: word\n\n",
    "[^a]: word\n",
    "[a]: /b 'Go'\n",
    "| word |\n|-|\n",
    "$$ word\n",
    "\\begin{a}\n",
    "{% highlight a %}\n",
    "{{< a\n",
    "```{note}\nword\n```\n",
    "<p markdown>\nword\n",
    "<h2>Go</h2>\n",
)
_INLINE = (
    *("[", "![a", "[^", "[a]", "[a](", "[[a|", "*old* ", "`", "word ", " ", '"', ":", ":a: ", "$"),
    *("$o$ ", "\\(", "++a", "==o", "{", "{{ ", "{% ", "{.a}", "{#", "<", "<a ", "<b>o</b>", "&"),
    *("<code>", "<!--", "#", "|", "word\n"),
)
_JSX = (
    *("{", "{/*", '{"', "{`", "{a} ", "{\n", "<A ", "<A>", "<A/>", "<A/>\n", "<A b={", "<Code>\n"),
    *("<A>\n    word\n", "<code>a</code>", "import {\n", "export a\n\n ", "word\n", "Go\n=\n"),
)
_FRAMES = (
    '!!! a "{}',
    "::: a {}",
    "# {}",
    "<p markdown>{}",
    "{{% a {} %}}",
    "---\ntitle: {}\n---\n",
)


def _notebook(sources):
    return json.dumps({"cells": [{"cell_type": "markdown", "source": s} for s in sources]})


def cases():
    for piece in _BLOCKS:
        yield "markdown", piece, lambda n, piece=piece: piece * n
    for piece in _INLINE:
        yield "markdown", piece, lambda n, piece=piece: f"word {piece * n}word ]"
    for frame in _FRAMES:
        for piece in (" ", 'o="', "{ "):
            yield "markdown", frame.format(piece), lambda n, f=frame, p=piece: f.format(p * n + "o")
    for piece in _JSX:
        yield "mdx", piece, lambda n, piece=piece: f"{piece * n}word\n\nword {piece * n}"
    yield "mdx", "props", lambda n: "<A " + 'title="Go" ' * n + "/>"
    yield "mdx", "JSX text", lambda n: "<A b={<b>" + "o " * n + "<" + " " * n + "} />"
    yield "mdx", "nested code", lambda n: "<Code>\n" * n + "</Code>\n" * n
    yield "ipynb", "cells", lambda n: _notebook([["# Go\n", "word"]] * n)
    yield "ipynb", "lines", lambda n: _notebook([["word\n", "\n"] * n])
