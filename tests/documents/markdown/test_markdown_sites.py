"""What documentation sites add to Markdown, MDX and notebooks."""

import json
import re
import tomllib

import nbformat
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from support import shared
from support.documents import jumbles, mirror, read, same, saying, shout, sources, translated

from dragoman import InputError
from dragoman.documents import formats
from dragoman.text.marked import Marked


def check(format, page):
    """«These» are the words that are translated, and no others."""
    source = re.sub("[«»]", "", page)
    expected = re.sub("«(.*?)»", lambda prose: prose[1].upper(), page)
    for end in ("\n", "\r\n"):
        text = source.replace("\n", end)
        assert translated(format, text) == expected.replace("\n", end)
        assert translated(format, text, same) == text
    assert len(sources(format, expected)) == len(sources(format, source))
    assert not read(format, source).warnings


def renamed(marked):
    return marked._replace(text=marked.text.replace("o", "u"))


@pytest.mark.parametrize(
    "page",
    [
        '!!! note inline end "«A» *«hot»* «pan»"\n\n    «one»\n\n\n'
        "    «two»\n\n        code\n\n«out»\n",
        '???+ tip ""\n    «in»\n«out»\n??? faq "«Why»?"\n\t«tabbed»\n',
        '=== "«One»"\n    ===! "«Two»"\n        1. «step»\n\n            ```\n            code\n'
        '            ```\n=== "«Three»"\n\n    «text»\n',
        '- «item»\n\n    !!! note\n\n        «deep»\n\n> !!! note "«Quoted»"\n>     «text»\n',
        "«press» ++ctrl+alt+del++ «or» :material-cog:{ .lg } «in» C++ «and» C++\n",
        '[«go»](a.md){ .md-button title="«Go on»" } «or» *«this»*{.red} «now»\n{: .note }\n',
        "`term`\n\n:   «one»\n\n    «two»\n\n«Other»\n:   «three»\n",
        "`a`\n`b`\n:   «both»\n",
        "---\n«no front matter»\n\n---\n",
        '«use» $a «or the» "$" «sign»\n',
        '<figure markdown="span">\n  ![«a cat»](c.png){ width="3" }\n'
        "  <figcaption>«Tom»</figcaption>\n</figure>\n",
        "1.`a` «is no list»\n",
        "«text»\n\xa0{: .a }\n",
        "«the» W3C\n*[W3C]: «a consortium»\n",
        "- [ ] «open»\n- [x] :smile: «Done»\n",
        '«see»\n--8<-- "some file.md"\n\n--8<--\none file.md\ntwo\n--8<--\n\n[TOC]\n',
        "::: package.module\n    options:\n      heading: some text\n\n## ::: other\n",
        '<div class="grid cards" markdown>\n- :octicons-zap-24: __«Fast»__\n\n    ---\n\n'
        "    «text»\n- «more»\n</div>\n",
        '<aside markdown="1">\n  <img alt="«a face»">\n    «see» [«it»](http://a.b?c=1&d=2)\n'
        "  <p>\n«by me»\n  </p>\n</aside>\n",
        "<center>«see» http://a.b?c=1&d=2</center>\n",
        "> <details>\n> <summary>«More»</summary>\n> «text»\n> </details>\n",
        "/// note | «A title»\n    type: warning\n«text»\n///\n/// html | div.wide\n«in»\n///\n",
        ":::note[«A» *«title»*]{.wide}\n«text»\n:::\n::: tip «Mind this»\n«more»\n:::\n",
        '::: {.callout-note title="«Mind»"}\n«text»\n:::\n::: warning ::::\n«more»\n::::\n',
        ":::{admonition} «Mind»\n:class: tip\n«text»\n:::\n\n```{note}\n«more»\n```\n\n"
        ":::{code-block} sh\nmake all\n:::\n\n(target)=\n«see» {ref}`«this» <target>` {term}`a`\n",
        "> [!NOTE]\n> «text»\n\n> [!faq]- «Why»\n> «so»\n> > [!tip] «Inner»\n",
        "«text»[^a]\n\n[^a]: «one»\n\n    «two»\n[^b]:\n    «three»\n",
        "«let» $x$ «and» \\(y\\) «cost» $5 «or» $6\n$$\na\n- b\n=\nc\n$$\n«so»\n",
        "\\begin{align}\nleft\n\nright\n\\end{align}\n\n\\[\nsum\n\\]\n",
        "{% if user %}\n«hello» {{ user.name }}\n{% endif %}\n{% highlight sh %}\nmake\n\nall\n"
        "{% endhighlight %}\n{# a\n\nnote #}\n",
        '{{< figure src="a b.png"\n  caption="«A cat»" >}}\n«see» [«it»]({{< ref "a page" >}})\n',
        "«see» [«the class»][pkg.Class] «and» [pkg.other][] «or» [[page|«this»]] [[page]] ^id\n",
        "«a» ==«marked»== «and» ^^«new»^^ «word» %%a note%%\n",
        '«text»\n[label]: http://a.b "«A tip»"\n\n[//]: # "a comment"\n',
        "«run» <name> «now» <span translate=no>kept</span>\n",
    ],
)
def test_syntax_stays_and_its_prose_is_translated(page):
    check("markdown", page)


@pytest.mark.parametrize(
    "page",
    [
        'import {\n  a,\n\n  b,\n} from "c"\nexport const D = () => (\n\n  <b>d</b>\n)\n\n«text»\n',
        "<Tabs values={[{label: '«One»', value: 'one'}]}>\n  <Tab value=\"one\" label=\"«One»\">\n"
        "      «text»\n\n      - «item»\n\n      ```js\n      code\n      ```\n      «end»\n"
        "      </Tab>\n</Tabs>\n",
        '«see» <Link to="a b">«this»</Link> «and» <A.B text={<b>«That»</b>} /> {a > "}" && b}\n',
        "- <Term />\n  : «a word»\n",
        "{/* a note\n\nthat goes on */}\n«text» {/* more */}\n",
        "<CodeBlock>\n  make all\n\n  {`a`}\n</CodeBlock>\n\n«text» <code>kept</code>\n",
        '<Card\n  title={"«A card»"}\n  code={`title: "kept"`}\n  {...rest}\n/>\n',
        '<div translate="no">\n<div>\nkept\n</div>\nkept\n</div>\n\n«a» \\{ «b» \\<\n',
    ],
)
def test_mdx_translates_prose_children_and_props(page):
    check("mdx", page)


def test_a_markdown_page_with_imports_is_mdx():
    check("markdown", 'import A from "a";\n\n<A>\n\n    «text»\n\n</A>\n')


def test_components_side_by_side_are_no_sentence():
    assert sources("mdx", "<Tab>One</Tab> <Tab>Two</Tab>") == ["One ¤Two"]


def test_a_translation_is_no_code():
    assert translated("mdx", "word", saying("a {b} <c>")) == r"a \{b} \<c>"
    assert translated("mdx", "word", saying("import a")) == "&#105;mport a"
    assert translated("mdx", '<A title="word"/>', saying('"a"')) == '<A title="&quot;a&quot;"/>'
    assert (
        translated("mdx", "<A b={{label: 'word'}}/>", saying("l'a")) == r"<A b={{label: 'l\'a'}}/>"
    )
    assert translated("markdown", '{% a title="word" %}', saying('a"')) == '{% a title="a”" %}'


@pytest.mark.parametrize(
    "text",
    [
        ":::note a",
        "!!! a",
        '=== "a"',
        "/// a",
        "a {{ b }}",
        "a {% b %}",
        "a :b: ++c++ $d$",
        "a ==b==",
    ],
)
def test_a_translation_is_no_extension(text):
    assert sources("markdown", translated("markdown", "word", saying(text))) == [text]


def test_a_templates_control_flow_keeps_its_order():
    assert read("markdown", "a {% if b %}c{% endif %}").segments[0].source.text[2] >= "\U00108000"


def test_an_attribute_list_stays_behind_its_element():
    result = translated("markdown", "see [it](a){ .b } and *c*{.d} now", mirror)
    assert result == "NOW *C*{.d} AND [IT](a){ .b } SEE"


def test_a_link_that_its_text_names_may_have_a_footnote():
    result = translated("markdown", "[word][^1]\n\n[word]: /a\n")
    assert result == "[WORD][word][^1]\n\n[word]: /a\n"


def test_equal_tabs_stay_equal():
    labels = iter(["Eins", "Erstens"])
    page = '=== "One"\n\n=== "One"\n'
    assert translated("markdown", page, lambda _: Marked(next(labels))) == page.replace(
        "One", "Eins"
    )


@pytest.mark.parametrize(
    ("format", "page", "warning"),
    [
        ("mdx", '\n<Faq q="How do you pay for it?" />', "line 2: .*code of a component"),
        ("mdx", 'export const a = "This is some text"', "in an import or export"),
        ("markdown", "a\n\n    This is not code at all.", "line 3: .*indented like code"),
        ("markdown", "| a |\n|-|\n| b | This cell is extra |", "line 3: .*last column"),
        ("markdown", "```{custom}\nThis is some text.\n```", "in a custom directive"),
        ("markdown", "---\nblurb: This is some text\n---\n", "line 2: .*field blurb"),
        ("markdown", "---\ntitle: a: b\n---\n", "line 2: not YAML.*not translated"),
        ("markdown", "+++\ntitle = a\n+++\n", "not TOML"),
        ("markdown", '<div translate="no">\n\ntext', "line 1: nothing after this"),
    ],
)
def test_prose_that_stays_gives_a_warning(format, page, warning):
    [given] = read(format, page).warnings
    assert re.search(warning, given)


@pytest.mark.parametrize(
    "page",
    [
        "---\ntitle: «A page» # note\nslug: a page\ntags: [one]\nsidebar:\n  label: '«Page»'\n"
        "description: >\n  «Some text»\n---\n",
        "+++\ntitle = \"«A page»\"\ndraft = true\n[params]\nsubtitle = '«More»'\n+++\n",
        "Title: «A page»\nDate: today\n\n«text»\n",
    ],
)
def test_front_matter_has_its_prose_translated(page):
    check("markdown", page)


@pytest.mark.parametrize("text", ["a: b # c", "'a' \"b\" \\", "no", "- [a]"])
def test_a_translated_field_reads_back(text):
    page = translated("markdown", "---\nlang: en\ntitle: word\n---\n", saying(text))
    assert yaml.safe_load(page.strip("-\n")) == {"lang": "de", "title": text}
    page = translated("markdown", "+++\nlang = 'en'\ntitle = 'word'\n+++\n", saying(text))
    assert tomllib.loads(page.strip("+\n")) == {"lang": "de", "title": text}


@pytest.mark.parametrize(
    ("format", "page", "expected"),
    [
        ("markdown", "## Go `on`", '## Gu `on`<a id="go-on"></a>'),
        ("markdown", "## Go ##\n## Stay\n", '## Gu<a id="go"></a> ##\n## Stay\n'),
        ("markdown", "Go\n--\n", 'Gu<a id="go"></a>\n--\n'),
        ("markdown", "##Go\n", '##Gu<a id="go"></a>\n'),
        ("markdown", "## Go & é", '## Gu & é<a id="go--é"></a><a id="go-e"></a>'),
        (
            "markdown",
            "## Go\n## Go",
            '## Gu<a id="go"></a>\n## Gu<a id="go-1"></a><a id="go_1"></a>',
        ),
        ("markdown", "## Go { #a }\n## Go {.b}", '## Gu { #a }\n## Gu<a id="go"></a> {.b}'),
        ("markdown", "## :zap: Go", '## :zap: Gu<a id="zap-go"></a><a id="go"></a>'),
        ("markdown", "[a](#go-1-2)\n## Go 1.2", '## Gu 1.2<a id="go-12"></a><a id="go-1-2"></a>'),
        ("markdown", "<h2>Go</h2>", '<h2>Gu<a id="go"></a></h2>'),
        ("markdown", "# Go\ntext\n", '# Gu\n\n<a id="go"></a>\n\ntext\n'),
        ("markdown", "---\ntitle: A\n---\n# Go\n", '# Gu<a id="go"></a>\n'),
        ("markdown", "+++\na = 1\n+++\n## Go\n", "## Gu {#go}\n"),
        ("mdx", "## Go\n## Go", '## Gu<a id="go"></a>\n## Gu<a id="go-1"></a>'),
        ("mdx", "import A from '@theme/A'\n\n## Go\n## Go {#b}", "## Gu {#go}\n## Gu {#b}"),
        ("mdx", "## Go {/* #a */}\n## Go [#b]", "## Gu {/* #a */}\n## Gu [#b]"),
    ],
)
def test_a_heading_keeps_its_slug_once(format, page, expected):
    result = translated(format, page, renamed)
    assert result.endswith(expected)
    assert len(sources(format, result)) == len(sources(format, page))
    again = translated(format, result, lambda m: m._replace(text=m.text.replace("u", "i")))
    assert again == result.replace("Gu", "Gi")


def test_a_slug_that_an_earlier_heading_takes_gives_a_warning():
    document = read("markdown", "## Setup\n## Installation\n")
    for segment in document.segments:
        segment.translation = Marked("Installation")
    document.write()
    assert document.warnings == [
        "line 2: links to #installation now reach the heading in line 1; give both headings an id"
    ]


def notebook(*sources, **layout):
    cells = [{"cell_type": "markdown", "metadata": {}, "source": source} for source in sources]
    code = {"cell_type": "code", "execution_count": 1, "outputs": [], "source": ["# note"]}
    cells.append({"metadata": {}, **code})
    return json.dumps(
        {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, **layout
    )


@pytest.mark.parametrize("layout", [{}, {"indent": 1}, {"indent": "\t", "ensure_ascii": False}])
def test_a_notebook_keeps_its_layout(layout):
    source = notebook(["# Go on\n", "\n", 'too "é"\n', "old $o$"], "one\n\ntwo", [], **layout)
    heading = '# Gu un<a id="Go-on"></a><a id="go-on"></a>\n'
    expected = notebook([heading, "\n", 'tuu "é" uld $o$'], "une\n\ntwu", [], **layout)
    assert translated("ipynb", source, renamed) == expected
    assert translated("ipynb", source, same) == source
    nbformat.validate(nbformat.reads(expected, 4))


def test_a_notebooks_segments_name_the_files_lines():
    source = notebook(["one\n", "\n", "| two |\n", "|-|"], indent=1)
    assert [segment.place for segment in read("ipynb", source).segments] == ["line 7", "line 9"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not JSON"),
        ("[]", "no list of cells"),
        ('{"worksheets": []}', "version 3"),
        ('{"cells": [1]}', "no object"),
        (notebook([1]), "no text"),
        (notebook("\ud800"), "surrogate"),
        (notebook("> " * 100 + "deep"), "nested more than 40"),
    ],
)
def test_a_bad_notebook_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read("ipynb", text)


PAGES = jumbles(
    *("!!! a ", '"', "=== ", "    ", ":::", "/// a | ", "> ", "[!a] ", "- ", ": ", "[^1]", "# "),
    *("$$", "{% a ", "%}", "{", "}", "{.a}", "<A ", "</A>", ">", "title=", "<p markdown>", "=="),
)


@settings(derandomize=True)
@given(PAGES, st.sampled_from(["markdown", "mdx", "ipynb"]))
def test_any_page_is_read_and_kept(page, format):
    page = notebook(page.splitlines(keepends=True)) if format == "ipynb" else page
    assert translated(format, page, same) == page
    result = translated(format, page)
    read(format, result)
    without_anchors = re.sub("<a id=.*?></a>", "", result)
    assert without_anchors.lower().count("word") == page.count("word")


@pytest.mark.parametrize("format", ["md", "mdx", "ipynb"])
def test_a_sample_reads_as_the_same_segments_after_translation(format):
    for path in sorted(shared(f"data/formats/{format}").iterdir()):
        name, data = formats.of(path), path.read_bytes()
        assert translated(name, data, same) == data
        for translate in (renamed, shout):
            result = translated(name, data, translate)
            assert len(sources(name, result, source="de")) == len(sources(name, data)), path.name


@pytest.mark.parametrize("id", [r"\{#grass}", r"\{#grass\}", "{/* #grass */}", "<!-- #grass -->"])
def test_a_headings_id_stays_at_its_end_however_it_is_spelt(id):
    assert translated("mdx", f"## Cut grass {id}\n", mirror) == f"## GRASS CUT {id}\n"


def test_a_page_that_escapes_its_ids_gets_escaped_ones():
    page = "---\nsidebar_position: 1\n---\n\n## Cut \\{#cut}\n\n## Old house\n"
    assert translated("mdx", page, mirror).endswith("## HOUSE OLD \\{#old-house}\n")


@pytest.mark.parametrize("format", ["markdown", "mdx"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_content_of_an_mdx_code_block_is_part_of_the_page(format, newline):
    page = (
        '```mdx-code-block\n<Tabs>\n<TabItem value="am" label="early">\n```\n\nearly\n\n'
        "````mdx-code-block\nearly\n```js\nlate\n```\n</TabItem>\n</Tabs>\n````\n\n"
        "````md\n```mdx-code-block\nlate\n```\n````\n"
    ).replace("\n", newline)
    assert translated(format, page) == page.replace("early", "EARLY")


@pytest.mark.parametrize(
    "front",
    [
        '{{\n  "title": "{}",\n  "menu": {{\n"layout": "single"\n}},\n  "weight": 2\n}}',
        '{{ "title": "{}", "layout": "single" }}',
        '---json\n{{"title": "{}", "layout": "single"}}\n---',
        '---toml\ntitle = "{}"\nlayout = "single"\n---',
    ],
)
def test_front_matter_may_be_json(front):
    result = translated("markdown", front.format("Old") + "\n\nText\n", saying('a "b"'))
    assert result == front.format(r"a \"b\"") + '\n\na "b"\n'


def test_malformed_json_front_matter_stays_with_a_warning():
    document = read("markdown", '{\n  "title": "Old" "house"\n}\n\nText\n')
    assert [segment.source.text for segment in document.segments] == ["Text"]
    assert "line 2: not JSON" in document.warnings[0]
