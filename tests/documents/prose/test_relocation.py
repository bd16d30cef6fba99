"""Relative links still arrive when a translation lies in another folder."""

import json

import pytest
from docutils.core import publish_doctree
from support.documents import same
from support.projects import Folder, edit, write
from support.workflows import run

from dragoman.projects.config import FileSet, Project

FILES = ["img/a.png", "img/b c.png", "LICENSE", "guide.md", "src/Box.tsx", "style.css"]


def tree(root, *names):
    for name in (*FILES, *names):
        write(root / name, "x")


def moved(root, name, text, output="de/{}"):
    tree(root)
    write(root / name, text)
    run(root / name, target := root / output.format(name), stand_in=same, force=True)
    return target.read_bytes().decode()


@pytest.mark.parametrize(
    ("name", "page"),
    [
        ("a.md", '![A door](¤img/a.png "Tip") and [terms](¤LICENSE#top), [all](¤img/).\r\n'),
        (
            "a.md",
            "[![D](¤img/a.png)](¤guide.md?plain=1) ![](<¤img/b c.png>) ![](¤img/b%20c.png)",
        ),
        ("a.md", '[Door][d]\n\n[d]: ¤img/a.png "Tip"\n> [e]:\n>\n\n[f]: <¤LICENSE>\n'),
        ("a.md", '<p><img src="¤img/a.png" srcset="¤img/a.png 1x, ¤img/a.png 2x"></p>\n'),
        ("a.md", "A ` tick.\n\nThe <a href=¤guide.md>guide</a> and `[x](guide.md)`.\n"),
        ("a.md", "```md\n[x](guide.md)\n{{#include ¤LICENSE:2}}\n```\n\n    [x](guide.md)\n"),
        ("a.md", "!!! note\n\n    See [this](¤guide.md).\n\n```{figure} ¤img/a.png\nDoor\n```\n"),
        ("a.md", "[a](none.md) [b](/img/a.png) [c](#top) [d](https://example.org/img/a.png) [e]()"),
        ("a.md", "[a](guide) [b]({{ site }}/LICENSE) [c](a%00b) [d](" + "x" * 300 + ")"),
        (
            "a.html",
            '<link href="¤style.css"><p style="mask:url(¤img/a.png)">A <a href=¤LICENSE>b</a>',
        ),
        ("a.html", "<style>p { background: url('¤img/a.png') }</style><pre>src=\"LICENSE\"</pre>"),
        ("a.html", '<base href="/"><p>A <a href="LICENSE">door</a></p>'),
        ("a.rst", "See `it <¤guide.md>`_, :download:`¤LICENSE` and ```x <LICENSE>`_``.\n"),
        ("a.rst", ".. image:: ¤img/a.png\n   :target: ¤guide.md\n\n.. _terms: ¤LICENSE\n"),
        (
            "a.rst",
            ".. |a| image:: ¤img/a.png\n\n- An `item <¤LICENSE>`__\n\n.. include:: ¤LICENSE\n",
        ),
        ("a.rst", "Code::\n\n   .. image:: img/a.png\n\n.. code:: rst\n\n   `x <LICENSE>`_\n"),
    ],
)
def test_links_lead_to_the_originals(tmp_path, name, page):
    assert moved(tmp_path, name, page.replace("¤", "")) == page.replace("¤", "../")


def test_imports_and_front_matter_keep_their_dots(tmp_path):
    page = (
        "---\nimage: ¤img/a.png\n---\n\nimport Box from '¤src/Box';\nimport T from '@theme/Tabs';"
        "\n\n<img src={require('¤img/a.png').default} />\n\n```js\nimport './src/Box';\n```\n"
    )
    assert moved(tmp_path, "a.mdx", page.replace("¤", "./")) == page.replace("¤", "../")
    assert moved(tmp_path, "sub/a.mdx", page.replace("¤", "../"), "b.mdx") == page.replace(
        "¤", "./"
    )


def test_a_notebooks_cells_are_relinked(tmp_path):
    cells = [{"cell_type": kind, "source": ["![A](img/a.png)"]} for kind in ("markdown", "code")]
    result = json.loads(moved(tmp_path, "a.ipynb", json.dumps({"cells": cells})))["cells"]
    assert [cell["source"] for cell in result] == [["![A](../img/a.png)"], ["![A](img/a.png)"]]


def test_a_table_is_redrawn_around_a_longer_link(tmp_path):
    rule = "+--------------------+---+\n"
    result = moved(tmp_path, "a.rst", f"{rule}| `Terms <LICENSE>`_ | b |\n{rule}")
    table = publish_doctree(result, settings_overrides={"halt_level": 2})
    assert 'refuri="../LICENSE"' in str(table) and str(table).count("<entry>") == 2


def test_a_new_name_in_an_address_is_escaped(tmp_path):
    write(tmp_path / "my (old) docs/b.png", "x")
    result = moved(tmp_path, "my (old) docs/a.md", "![A](b.png)", "a.md")
    assert result == "![A](my%20%28old%29%20docs/b.png)"


def test_a_choice_of_languages_still_offers_each(tmp_path):
    page = "[English](¤a.md) | [Deutsch]({}a.md)\n\nSee [below](a.md#end).\n"
    result = moved(tmp_path, "a.md", page.format("de/").replace("¤", ""))
    assert result == page.format("").replace("¤", "../")


def test_a_file_that_is_there_for_the_language_is_preferred(tmp_path):
    tree(tmp_path, "de/img/a.png")
    assert (
        moved(tmp_path, "a.md", "![A](img/a.png) [B](LICENSE)") == "![A](img/a.png) [B](../LICENSE)"
    )


def test_in_a_folder_only_links_that_leave_it_change(tmp_path):
    page = "[A](../b.md) ![B](c.png) [C](../sub/) [D]({0}../../LICENSE) [E]({1}.hidden)"
    tree(tmp_path, "docs/b.md", "docs/sub/c.png", "docs/sub/.hidden")
    write(tmp_path / "docs/sub/a.md", page.format("", ""))
    run(tmp_path / "docs", tmp_path / "i18n/de", stand_in=same)
    assert (tmp_path / "i18n/de/sub/a.md").read_text() == page.format("../", "../../../docs/sub/")


@pytest.mark.parametrize(
    ("settings", "text", "source", "output"),
    [
        ("hugo.toml", "", "content/en/post/a.md", "content/de/post/a.md"),
        ("mkdocs.yml", "plugins:\n  - i18n:\n", "docs/en/a.md", "docs/de/a.md"),
        ("en/mkdocs.yml", "site_name: A\n", "en/docs/a.md", "de/docs/a.md"),
    ],
)
def test_a_site_that_falls_back_on_the_original_keeps_its_links(
    tmp_path, settings, text, source, output
):
    write(tmp_path / settings, text)
    write((tmp_path / source).with_name("b.png"), "x")
    assert moved(tmp_path, source, "![A](b.png)", output) == "![A](b.png)"
    (tmp_path / settings).unlink()
    assert moved(tmp_path, source, "![A](b.png)", output).startswith("![A](../")


def test_docusaurus_needs_its_pictures_moved_but_not_its_routes(tmp_path):
    tree(tmp_path, "blog/post.md")
    output = "i18n/de/docusaurus-plugin-content-docs/current/a.md"
    result = moved(tmp_path, "docs/a.md", "![A](../img/a.png) [Blog](../blog)", output)
    assert result == "![A](../../../../img/a.png) [Blog](../blog)"


def test_in_sphinx_a_folders_name_is_a_label(tmp_path):
    tree(tmp_path, "conf.py")
    assert moved(tmp_path, "a.md", "[A](img) ![B](img/a.png)") == "[A](img) ![B](../img/a.png)"


PAGE = """[English](README.md) | [French](lang/fr/README.md)

Read [the guide](guide.md) first.

The [terms](LICENSE) apply.

![A door](img/a.png)

<img src="img/a.png">

[label]: img/a.png
"""


@pytest.fixture
def project(tmp_path):
    tree(tmp_path)
    return Folder(tmp_path, "README.md", PAGE, "lang/{lang}/README.md", ("de", "fr"))


def test_sync_takes_its_own_links_for_no_edit(project):
    project.sync()
    assert "[ENGLISH](../../README.md) | [FRENCH](../fr/README.md)" in project.text
    assert project.text.count("../../img/a.png") == 3 and project.states() == {"draft"}
    assert not project.attempt(check=True).due


def test_a_persons_paragraph_follows_a_changed_link(project):
    project.sync()
    project.correct("APPLY", "gelten")
    project.sync()
    project.edit("(LICENSE)", "(style.css)")
    project.sync()
    assert "THE [TERMS](../../style.css) gelten." in project.text and not project.asked


def test_when_targets_appear_drafts_follow_and_peoples_paragraphs_stay(tmp_path):
    project = Folder(tmp_path, "README.md", PAGE, "lang/{lang}/README.md")
    project.sync()
    project.correct("APPLY", "gelten")
    project.correct("[label]: img/a.png", "[label]: img/tuer.png")
    project.sync()
    tree(tmp_path)
    project.sync()
    assert "THE [TERMS](LICENSE) gelten." in project.text and "img/tuer.png" in project.text
    assert "(../../guide.md)" in project.text
    assert project.states() == {"draft", "approved"}


def test_a_link_leads_to_the_projects_translation_of_its_target(project, tmp_path):
    project.sync()
    guide = FileSet(tmp_path / "guide.md", tmp_path / "lang/{lang}/help.md")
    project.project = Project([*project.project.files, guide], ("de", "fr"), project.lock)
    project.sync()
    assert "[THE GUIDE](help.md)" in project.text and project.states() == {"draft"}


def test_an_adopted_translation_is_not_touched(project):
    text = PAGE.replace("Read", "Lies").replace("(LICENSE)", "(../../LICENSE)")
    write(project.target, text)
    project.sync()
    assert project.text == text
    edit(project.source, "![A door]", "New [text](LICENSE).\n\n![A door]")
    project.sync()
    assert project.text == text.replace("![A door]", "NEW [TEXT](../../LICENSE).\n\n![A door]")
