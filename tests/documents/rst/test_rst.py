import io
import re
import subprocess
import sys
from dataclasses import replace

import pytest
from docutils import nodes
from docutils.core import publish_doctree
from hypothesis import given
from hypothesis import strategies as st
from support import shared
from support.documents import awkward, jumbles, read, same, saying, shout, sources, translated

from dragoman import InputError
from dragoman.documents.core.document import Reading
from dragoman.documents.rst import reader
from dragoman.text.marked import Marked, Tag

PAGE = """\
=========
 The dog
=========

:Author: Ann Smith
:Fur colour: dark brown

.. contents:: On this page

Daily *walks*
-------------

The **old** dog sees ``a cat`` [#]_ and reads [BOOK]_, the `price list
<https://example.org/p>`_, `daily walks`_, the `price list`_, a shop_ and `a
map`__. It likes |food|, as in::

    keep this code

>>> keep("this")
'too'

.. keep this comment

.. [#] A small note.
.. [BOOK] The book of dogs.
.. |food| replace:: warm soup
.. |logo| image:: logo.png
   :alt: a round logo
   :target: `The dog`_
.. _shop: https://example.org/shop
.. _walks: `Daily walks`_
__ https://example.org/map

- first item

  1. inner item
     goes on
  #. second item

the term : str
    its meaning

-v, --verbose  say more

| one line
|    another line
  that goes on

Some text `on this page`_.

    A wise word.

    -- the poet

.. note:: Mind the
   step::

      keep this

.. admonition:: A title
   :class: keep

   With a body.

.. figure:: keep.png
   :alt: a picture

   The caption.

+--------+-------------+
| name   | what it is  |
+========+======+======+
| a tall | one  | two  |
| cell   +------+------+
|        | - a list    |
+--------+-------------+

=====  =====  ======
both inputs   output
------------  ------
left   right  all
=====  =====  ======
yes    no     a long
              answer

no     yes    shop_
=====  =====  ======

.. list-table:: Prices

   * - red apple
     - cheap

.. csv-table:: Sweets
   :header: name, "the price"

   cake, "low, very
   low"

.. code:: text

   keep this

.. math:: keep + this
"""


def longer(marked):
    """Other words, which are longer. Each tag keeps its words."""
    pieces = [c + "x" * (c in "aeiou") for c in marked.text]
    places = [len("".join(pieces[:n])) for n in range(len(pieces) + 1)]
    return Marked("".join(pieces), tuple(Tag(places[a], places[b], up) for a, b, up in marked.tags))


def wide(marked):
    return marked._replace(text=re.sub("[a-z]", lambda c: chr(0x4E00 + ord(c[0])), marked.text))


def backwards(marked):
    n = len(marked.text)
    return Marked(marked.text[::-1], tuple(Tag(n - b, n - a, up) for a, b, up in marked.tags))


def tree(text):
    messages = io.StringIO()
    settings = {"file_insertion_enabled": False, "raw_enabled": False, "halt_level": 5}
    found = publish_doctree(text, settings_overrides=settings | {"warning_stream": messages})
    return found, messages.getvalue()


def shape(node):
    """The elements, but for targets. A translation may change the order of inline ones."""
    shown = (c for c in node.children if not isinstance(c, (nodes.Text, nodes.target)))
    inner = [shape(child) for child in shown if child.get("type") != "INFO"]
    return node.tagname, sorted(inner) if isinstance(node, nodes.TextElement) else inner


def links(document):
    """Where each leads: an address, or the number of a section."""
    sections = [document, *document.findall(lambda n: n.tagname in ("section", "topic"))]
    places = {id: n for n, section in enumerate(sections) for id in section["ids"]}
    found = document.findall(nodes.reference)
    return sorted(str(link.get("refuri") or places.get(link.get("refid"))) for link in found)


def assert_sound(text, translate):
    result = translated("rst", text, translate)
    (before, old_messages), (after, messages) = tree(text), tree(result)
    assert messages.count("\n<string>") + bool(messages) <= old_messages.count("<string>"), result
    assert shape(after) == shape(before), result
    assert links(after) == links(before), result
    assert len(sources("rst", result)) == len(sources("rst", text)), result
    return after


def body(text):
    """Without the anchors above titles."""
    return re.sub(r"\.\. _\d+[\w-]*:\r?\n\r?\n", "", text)


def test_prose_is_found_and_nothing_else():
    assert sources("rst", PAGE) == [
        *("The dog", "Fur colour", "dark brown", "On this page", "Daily walks"),
        "The old dog sees ¤ and reads ¤, the price list, daily walks, the price list, a shop and "
        "a map. It likes ¤, as in:",
        *("A small note.", "The book of dogs.", "warm soup", "a round logo", "first item"),
        *("inner item goes on", "second item", "the term", "its meaning", "say more", "one line"),
        *(
            "another line that goes on",
            "Some text on this page.",
            "A wise word.",
            "the poet",
            "Mind the step:",
        ),
        *("A title", "With a body.", "a picture", "The caption.", "name", "what it is"),
        *("a tall cell", "one", "two", "a list", "both inputs", "output", "left", "right", "all"),
        *("yes", "no", "a long answer", "no", "yes", "shop", "Prices", "red apple", "cheap"),
        *("Sweets", "name", "the price", "cake", "low, very low"),
    ]
    assert not read("rst", PAGE).warnings
    assert translated("rst", PAGE, same) == PAGE


@pytest.mark.parametrize("translate", [shout, longer, wide, backwards])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_docutils_finds_the_same_page(translate, newline):
    assert not tree(PAGE)[1]
    after = assert_sound(PAGE.replace("\n", newline), translate)
    assert after.astext().count("keep this") == 4
    assert {"the-dog", "daily-walks"} <= set(after.ids)
    assert newline == "\n" or not re.search(
        "[^\r]\n", translated("rst", PAGE.replace("\n", newline))
    )


@pytest.mark.parametrize(
    ("text", "translation", "expected"),
    [
        ("Dog\n===\n", "Ein Hund", "Ein Hund\n========\n"),
        ("#####\n Dog\n#####\n", "犬の本", "########\n 犬の本\n########\n"),
        ("Dog\n==========\n", "Hund", "Hund\n==========\n"),
        ("1. Dog\n======\n", "1. Hund", "1. Hund\n=======\n"),
        ("See::\n\n  x\n", "Voir :", "Voir\xa0::\n\n  x\n"),
        ("See::\n\n  x\n", "Siehe.", "Siehe. ::\n\n  x\n"),
        ("See ::\n\n  x\n", "Siehe", "Siehe ::\n\n  x\n"),
        ("See::\n\n> x\n> y\n", "Siehe", "Siehe::\n\n> x\n> y\n"),
        ("See\n", "Siehe::", "Siehe:\\:\n"),
        ("May 1\n", "1. Mai", "\\1. Mai\n"),
        ("a\n", "*x* y_ a_b 2 * 3 \\", "\\*x\\* y\\_ a_b 2 * 3 \\\\\n"),
        ("-v\n\n  dog\n", "Hund", "-v\n\n  Hund\n"),
        ("Dog\u2028===\n", "Hund", "Hund\u2028====\n"),
        ("-\tdog\n\tcat\n", "Hund", "-\tHund\n"),
        ("dog\n  cat\n", "a : b", "a \\: b\n  a : b\n"),
        (".. csv-table::\n\n  dog,1\n", 'a, "b"', '.. csv-table::\n\n  "a, ""b""",1\n'),
        ("+---+\n| a |\n+---+\n", "犬と猫", "+--------+\n| 犬と猫 |\n+--------+\n"),
        ("== ==\na  1\n== ==\n", "Hund", "==== ==\nHund 1\n==== ==\n"),
    ],
)
def test_a_translation_fits_its_place(text, translation, expected):
    assert body(translated("rst", text, saying(translation))) == expected


def test_markup_is_parted_from_the_letters_beside_it():
    def compound(marked):
        return Marked(f"Haupt{marked.text[0]}dateien", (Tag(0, 5, -1),))

    assert translated("rst", "``x`` *main* files", compound) == "*Haupt*\\ ``x``\\ dateien"


def test_a_wrapped_paragraph_is_wrapped_again():
    text = "- " + "\n  ".join(["the old dog sees a cat " * 3] * 3)
    lines = translated("rst", text, longer).splitlines()
    assert len(lines) == 4 and max(map(len, lines)) <= 72
    assert all(line.startswith("  ") for line in lines[1:])


def test_sphinx_roles_keep_their_targets():
    text = (
        ":ref:`the guide <guide>`, :doc:`usage`, :term:`cache`, :func:`open <io.open>`, "
        ":class:`the big dog <Dog>`, :kbd:`Ctrl`, :math:`a <b>`, `code`"
    )
    assert translated("rst", text) == (
        ":ref:`THE GUIDE <guide>`, :doc:`usage`, :term:`CACHE <cache>`, :func:`open <io.open>`, "
        ":class:`THE BIG DOG <Dog>`, :kbd:`Ctrl`, :math:`a <b>`, `code`"
    )


def test_sphinx_directives():
    text = """\
:orphan:

.. toctree::
   :caption: THE PARTS
   :maxdepth: 2

   usage
   FIRST STEPS <start>

.. versionadded:: 1.2b THE FLAG.

.. only:: html and web

   .. tabs::
      .. tab:: ON A MAC

         .. code-block:: sh
            :caption: HOW TO START

            run it

.. py:function:: feed(dog, food)
   :async:

   GIVES FOOD.

   :param str dog: WHO EATS.
   :type food: list of str
   :returns: NOTHING
   :rtype: the class

.. meta::
   :description lang=en: ABOUT DOGS
"""
    assert translated("rst", text.lower()) == text
    assert not read("rst", text).warnings


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("a\n\n.. fancy::\n\n   Some text.\n", "line 3: the directive fancy is unknown"),
        (".. include:: ../README.rst\n", "../README.rst is included"),
        (".. automodule:: dogs\n.. autoclass:: Dog\n", "docstrings that automodule"),
        (".. index:: dog\n.. index:: cat\n", "entries of the index"),
        (".. raw:: html\n\n   <p>Hello</p>\n", "raw HTML"),
        (".. csv-table::\n   :file: a.csv\n", "another file"),
        ("+---+\n| dog |\n+---+\n", "line 1: the table is malformed"),
        ("An _`inline target`.\n", "links may name it"),
        ("See :ref:`First steps`.\n", "names a title in another page"),
    ],
)
def test_what_is_left_out_is_a_warning(text, warning):
    [found] = read("rst", text).warnings
    assert warning in found


def test_references_that_count_keep_their_partners():
    text = "`one`__ and `two`__\n\n__ https://example.org/1\n.. __: https://example.org/2\n"
    found = assert_sound(text, backwards).findall(nodes.reference)
    assert [(link.astext(), link["refuri"][-1]) for link in found] == [("owt", "2"), ("eno", "1")]
    document = read("rst", "a [#]_ and b [#]_ c\n")
    document.segments[0].translation = backwards(document.segments[0].source)
    document.write()
    assert "changed their order" in document.segments[0].warnings[0]


def test_names_that_become_equal_do_not_clash():
    def one_word(marked):
        return Marked("Wort", tuple(Tag(0, 4, -1) for _ in marked.tags))

    text = "Wort\n====\n\nword_\n\nword\n====\n\nWort_\n\n`a <x:1>`_\n\n`b <x:2>`_\n\n`std::a`_\n"
    after = assert_sound(text + "\n.. _`std::a`: x:3\n", one_word)
    assert {link.astext() for link in after.findall(nodes.reference)} == {"Wort"}


def test_a_reference_in_text_that_stays_follows_its_title():
    def titles_only(marked):
        return Marked("Hund") if marked.text == "Dog" else marked

    assert_sound("Dog\n===\n\nSee dog_.\n\n.. parsed-literal::\n\n   run dog_\n", titles_only)


def test_a_glossary_keeps_the_terms_that_references_name():
    text = ".. glossary::\n\n   cat\n   dog : d\n      A pet.\n"
    result = translated("rst", text, longer)
    assert "caxt\n   doxg : d\n   .. As references name it:\n   cat\n   dog : d\n" in result
    assert sources("rst", result) == ["caxt", "doxg", "A pext."]


def test_titles_get_the_labels_that_other_pages_use():
    pages = [b":ref:`usage` :ref:`a/b:Usage` :ref:`c:Usage` :ref:`x`", b".. _x:\n\nUsage\n=====\n"]
    reading = Reading("en", "de", name="docs/a/b.rst")
    reading = replace(reading, labels=reader.section_labels(pages, reading))
    assert reading.labels == {"usage", "a/b:usage", "c:usage"}
    assert not reader.read(pages[0], reading).warnings
    document = reader.read(pages[1], reading)
    document.segments[0].translation = Marked("Nutzung")
    assert re.findall("_`(.*)`:", document.write().decode()) == ["a/b:usage", "usage"]


def test_deep_nesting_is_refused():
    for text in ("- " * 300 + "a", ".. note:: " * 300 + "a"):
        with pytest.raises(InputError, match="line 1: nested over 100"):
            read("rst", text)


PLACES = [
    "{}\n",
    "{}\n====\n",
    "{}\n  b\n",
    ":Name: {}\n",
    "{}::\n\n  code\n",
    "| {}\n",
    "*{}*\n",
    "`{}`_\n\n.. _a: https://example.org\n",
    ".. note:: {}\n",
    "+---+---+\n| {} | b |\n+---+---+\n",
    "== ==\n{}  b\n== ==\n",
    ".. csv-table::\n\n   {}, b\n",
]


@given(
    st.sampled_from(PLACES),
    st.sampled_from(["", "- ", "1. ", ":f: ", ".. ", "| ", ">>> ", "-- ", "__ ", "*", "-v  "]),
    awkward.filter(lambda text: "@" not in text),
    st.sampled_from(["", "::", " : c", "_", "\\", " <y>", "*"]),
)
def test_any_translation_stays_text(place, start, middle, end):
    text = start + middle + end

    def translate(marked):
        tags = tuple(Tag(0, len(text), -1) for _ in marked.tags)
        return Marked(text, tags) if marked.text in ("a", "a:") else marked

    after = assert_sound(place.format("a"), translate)
    assert " ".join(text.split()).rstrip(":") in after.astext()


@given(
    jumbles(
        *("\n\n", "  ", "- ", "::", "*", "`", "_", "|", "====", ".. ", "note:: ", ":a: ", "\\"),
        *("+--+", "== ==", "[#]_", " <a>", "\t", "glossary::", "csv-table::", '"', ",", " : "),
    )
)
def test_any_page_is_read_and_kept(text):
    assert translated("rst", text, same) == text
    read("rst", translated("rst", text, longer))


@pytest.mark.parametrize("name", ["requests-quickstart", "pysubs2-tutorial"])
def test_samples(name):
    text = shared(f"data/formats/rst/{name}.rst").read_text()
    assert translated("rst", text, same) == text
    assert_sound(text, longer)


SITE = {
    "conf.py": "extensions = ['sphinx.ext.autosectionlabel'] * AUTO\n",
    "index.rst": """\
The garden book
===============

Read :ref:`the chapter about water <water>` first, and then `Common mistakes`_. Every
:term:`flower bed` needs care, as the `price list <https://example.org/p>`_ shows.

.. toctree::
   :caption: All chapters

   How to give water <water>

Common mistakes
---------------

.. warning:: Never call :func:`pour` at noon. See the `price list`_ and `these
   examples <water.html#good-examples>`__.

.. glossary::

   flower bed
      A place where flowers grow.

ONE
""",
    "water.rst": """\
.. _water:

Giving water
============

.. versionadded:: 2.0 The can is larger.

.. py:function:: pour(litres)

   Pours water on the ground.

   :param litres: How much water is used.

Good examples
-------------

.. code-block:: python
   :caption: A small program

   pour(3)  # the water flows

========  ==============
Plant     Amount
========  ==============
Tree      A lot of water
========  ==============

TWO
""",
}


def built(folder):
    command = [sys.executable, "-m", "sphinx", "-W", "-n", "-q", folder, folder / "_html"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert not done.returncode, done.stderr
    pages = {name: (folder / "_html" / name).read_text() for name in ("index.html", "water.html")}
    found = {}
    for name, page in pages.items():
        main = page[page.index('role="main"') : page.index('class="sphinxsidebar"')]
        hrefs = re.findall(r'class="reference \w+" href="([^"#]*)#?([^"]*)"', main)
        assert all(f'id="{id}"' in pages[file or name] for file, id in hrefs if id)
        found[name] = (
            re.findall(r'class="(admonition \w+|versionadded|docutils align-default)', main),
            re.findall(r"(?s)<pre>.*?</pre>", main),
            sorted(file for file, _ in hrefs),
        )
    return found, "".join(pages.values())


@pytest.mark.slow
@pytest.mark.parametrize("autosectionlabel", [False, True])
def test_a_sphinx_site_builds_as_before(t5, tmp_path, autosectionlabel):
    pytest.importorskip("sphinx")
    # Without autosectionlabel, pages may have equal titles.
    twice = "More questions\n--------------\n\nSee `More questions`_."
    one, two = (":ref:`Common mistakes`", "") if autosectionlabel else (twice, twice)
    (tmp_path / "en").mkdir()
    for name, text in SITE.items():
        text = text.replace("ONE", one).replace("TWO", two).replace("AUTO", str(autosectionlabel))
        (tmp_path / "en" / name).write_text(text)
    t5.translate_file(tmp_path / "en", tmp_path / "de")
    (before, _), (after, html) = built(tmp_path / "en"), built(tmp_path / "de")
    assert after == before
    assert "Wasser" in html and "Common mistakes" not in html
