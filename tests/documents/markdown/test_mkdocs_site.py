"""A small MkDocs Material site is built before and after translation."""

import re
from collections import Counter
from urllib.parse import unquote, urljoin

import lxml.html
import pytest
from support.documents import translated

CONFIGURATION = """\
site_name: Garden
use_directory_urls: false
strict: true
theme: {name: material, font: false}
plugins: []
validation: {anchors: warn}
markdown_extensions:
  [abbr, admonition, attr_list, def_list, footnotes, md_in_html, pymdownx.details, pymdownx.keys,
   pymdownx.superfences, pymdownx.tasklist, pymdownx.blocks.caption, pymdownx.arithmatex,
   pymdownx.tabbed: {alternate_style: true}]
"""
PAGES = {
    "index.md": """\
---
title: The garden
description: How to look after the garden.
---

# Welcome to the garden

Read [how to water](water.md#watering-the-plants), [the second example](water.md#example_1) and
[the rules](water.md#rules), or go to [the tools](#tools-seeds).[^1]

[^1]: The garden is closed in winter.

<div class="grid cards" markdown>

- __Good soil__

    ---

    The soil is dark and soft. [Read more](water.md#example){ .md-button }

</div>

## Tools & seeds

Spade
:   A tool for digging.

- [x] Buy the seeds.
- [ ] Press ++ctrl+s++ to save the plan as a PDF.

*[PDF]: A format for documents
""",
    "water.md": """\
# Watering the plants

!!! warning "Hot water"

    Never use hot water.

    ??? tip "Why not?"

        It harms the roots.

=== "Summer"

    === "Morning"

        Open the tap.

        ```sh
        tap open --slowly
        ```

    === "Evening"

        1. Close the tap.

            !!! note
                The timer needs two batteries.

=== "Winter"

    Each plant needs $n + 1$ cups.

## Example

Go back to [the start](index.md#welcome-to-the-garden).

## Example

| Plant | Water |
|---|---|
| Rose | Every day |

/// caption
The needs of each plant
///

## The rules of the house { #rules }
""",
}


def built(folder):
    """For each page: its elements, its code, its text, and the heading that each link reaches."""
    pytest.importorskip("material", reason="needs mkdocs-material")
    from mkdocs.commands.build import build
    from mkdocs.config import load_config

    (folder / "mkdocs.yml").write_text(CONFIGURATION)
    build(load_config(str(folder / "mkdocs.yml")))
    pages = {
        path.name: lxml.html.fromstring(path.read_text("utf-8")).find(".//article")
        for path in sorted((folder / "site").glob("[iw]*.html"))
    }

    def reached(name, link):
        page, _, fragment = urljoin(name, link.get("href")).partition("#")
        [target] = pages[page].xpath("//*[@id=$id]", id=unquote(fragment))
        return page, len(target.xpath("(ancestor-or-self::*|preceding::*)[self::h1 or self::h2]"))

    def is_anchor(element):
        return not element.text_content() and element.xpath("descendant-or-self::a[@id]")

    structure = [
        (
            Counter((e.tag, e.get("class")) for e in page.iter() if not is_anchor(e)),
            [code.text_content() for code in page.iter("pre")],
            sorted(reached(name, link) for link in page.xpath(".//a[contains(@href, '#')]")),
        )
        for name, page in pages.items()
    ]
    return structure, " ".join(page.text_content() for page in pages.values())


def site(folder, change=str):
    (folder / "docs").mkdir(parents=True)
    for name, page in PAGES.items():
        (folder / "docs" / name).write_text(change(page), "utf-8")
    return folder


def test_a_site_keeps_its_structure_and_links(tmp_path):
    def renamed(marked):
        return marked._replace(text=marked.text.replace("e", "é").replace("a", "o"))

    before, _ = built(site(tmp_path / "en"))
    after, text = built(site(tmp_path / "de", lambda page: translated("markdown", page, renamed)))
    assert after == before
    # All that stays is code and the theme's own title.
    assert re.findall(r"\w*[ae]\w*", text) == ["tap", "open", "Note"]


@pytest.mark.slow
def test_a_site_keeps_its_structure_and_links_with_the_real_model(t5, tmp_path):
    before, _ = built(site(tmp_path / "en"))
    (tmp_path / "de/docs").mkdir(parents=True)
    for name in PAGES:
        t5.translate_file(tmp_path / "en/docs" / name, tmp_path / "de/docs" / name)
    after, text = built(tmp_path / "de")
    assert after == before
    assert "Wasser" in text and not re.search("Never use|It harms|Close the tap|The soil", text)
