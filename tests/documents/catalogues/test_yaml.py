"""YAML catalogues. PyYAML is the oracle."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support.documents import awkward, phrases, read, same, saying, sources, translated, with_kept

from dragoman import InputError
from dragoman.documents.core.document import OtherFormat

RAILS = """\
# A licence
en:
  # On the first page
  plain: hello there  # stays
  single: 'it''s here'
  double: "say \\"hi\\"\\n"
  literal: |  # a header
    first line
      second line

  folded: >-
    some words
    go on

    and more
  base: &base
    name: &name !!str dog
  copy:
    <<: *base
    again: *name
  flow: {up: go up, list: [left, 1, true, ~]}
  default: :symbol
  date:
    order: [year, month, day]
  link: https://example.org
  cats:
    zero: no cats
    one: one cat  # singular
    other: "%{count} cats"
  dogs: {one: "%{count} dog", other: "%{count} dogs"}
"""


def test_styles_anchors_and_comments_stay():
    assert translated("yaml", RAILS, same) == RAILS
    expected = RAILS.replace("\nen:", "\nde:").replace("some words\n    go on", "SOME WORDS GO ON")
    for words in (
        *("hello there", "it''s here", "say", "hi", "first line", "second line", "and more"),
        *("go up", "left", "no cats", "one cat", 'cats"', 'dog"', 'dogs"', "dog\n"),
    ):
        expected = expected.replace(words, words.upper())
    assert translated("yaml", RAILS) == expected
    crlf = translated("yaml", RAILS.replace("\n", "\r\n"), target="ru")
    assert crlf == translated("yaml", RAILS, target="ru").replace("\n", "\r\n")


def test_keys_and_notes():
    first = read("yaml", RAILS).segments[0]
    assert (first.key, first.note, first.place) == ("plain", "On the first page", "line 4")
    assert sources("yaml", RAILS, keys=("flow.*", "en.plain")) == ["hello there", "go up", "left"]
    assert "one cat" not in sources("yaml", RAILS, skip_keys=("cats",))


def test_plurals_get_the_targets_categories():
    russian = yaml.safe_load(translated("yaml", RAILS, target="ru"))["ru"]
    many = dict.fromkeys(["one", "few", "many", "other"], "%{count} CATS")
    assert russian["cats"] == {"zero": "NO CATS", **many}
    assert list(russian["dogs"]) == list(many)
    japanese = yaml.safe_load(translated("yaml", RAILS, target="ja"))["ja"]
    assert list(japanese["cats"]) == ["zero", "other"]
    shared = "a:\n  one: &x one cat\n  other: '%{count} cats'\n"
    assert "add few, many by hand" in read("yaml", shared, target="ru").warnings[0]


def test_hugo_and_several_documents():
    text = "home:\n  description: A link\n  other: Home\n---\n- id: up\n  translation: Up\n"
    document = read("yaml", text, target="ru")
    assert [(s.key, s.note) for s in document.segments] == [("home.other", "A link"), ("up", "")]


@pytest.mark.parametrize(("target", "root"), [("pt-br", "pt-BR"), ("no", '"no"')])
def test_the_root_key_becomes_the_targets(target, root):
    assert translated("yaml", "en-US:\n  a: b\n", target=target) == f"{root}:\n  a: B\n"
    assert translated("yaml", "app:\n  a: b\n", target=target) == "app:\n  a: B\n"


@given(
    awkward
    | st.sampled_from(["No", "ja: x", "12", "1e3", "~", "- a", "a #b", ":a", " a", "a\n b\n\nc"])
    | st.text("a \n\t#:-\x85\u2028", min_size=1).map(lambda text: text + "a"),
    st.sampled_from(["a", "'a'", '"a"', "|-\n    a", ">-\n    a\n    b", "[a]", "|2-\n     a"]),
)
def test_a_translation_stays_a_string(text, scalar):
    result = yaml.safe_load(translated("yaml", f"top:\n  k: {scalar}\n  next: 1\n", saying(text)))
    assert result == {"top": {"k": [text] if scalar == "[a]" else text, "next": 1}}


trees = st.recursive(
    phrases | phrases.map("{0}\n{0}\n".format) | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(awkward, inner, max_size=3),
    max_leaves=8,
)


@given(trees, st.sampled_from([None, "'", '"', "|", ">"]), st.booleans())
def test_any_tree_keeps_its_structure(tree, style, flow):
    def shouted(value):
        if isinstance(value, dict):
            return {key: shouted(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(shouted, value))
        return value.upper() if isinstance(value, str) else value

    text = yaml.safe_dump({"en": {"k": tree}}, default_style=style, default_flow_style=flow)
    assert translated("yaml", text, same) == text
    assert yaml.safe_load(translated("yaml", text))
    assert yaml.safe_load(translated("yaml", text)).popitem()[1] == {"k": shouted(tree)}


def test_html_keys_stay_html():
    result = translated("yaml", "a_html: x\nb: x\n", saying("<b>A & B</b> &amp; 1 < 2"))
    assert yaml.safe_load(result) == {
        "a_html": "<b>A &amp; B</b> &amp; 1 &lt; 2",
        "b": "<b>A & B</b> &amp; 1 < 2",
    }


@pytest.mark.parametrize("target", ["de", "fr", "ru", "ja"])
def test_a_translated_files_values_can_be_kept(target):
    theirs = translated("yaml", RAILS, target=target)
    assert with_kept("yaml", RAILS, theirs, target) == theirs


def test_kept_values_fit_another_layout():
    ours = """en:
    deep:
        a: text  # a comment
        b:
            one: a cat
            other: cats
        c: {d: text, e: {one: a cat, other: cats}}
        f:
            one: a cat
            other: cats
        g: text
"""
    theirs = """de:
 deep:
  a: |
   Zeile
   zwei
  b:
   one: Katze
   other: >
    viele
    Katzen
  c:
   d: ja, gut
   e:
    one: Katze
    other: Katzen
  f: Katzen
  g:
   one: Katze
   other: Katzen
"""
    assert yaml.safe_load(with_kept("yaml", ours, theirs)) == yaml.safe_load(theirs)
    ours, theirs = "a:\n    - one: cat\n      other: cats\n", "a:\n- one: x\n  other: z\n"
    assert yaml.safe_load(with_kept("yaml", ours, theirs)) == yaml.safe_load(theirs)
    theirs = "a:\n- other: |\n    z\n"
    assert yaml.safe_load(with_kept("yaml", ours, theirs)) == yaml.safe_load(theirs)


def test_a_word_that_yaml_reads_as_a_boolean_is_reported():
    assert read("yaml", "a: Yes\nb: true\n").warnings[0].startswith("line 1: YAML reads Yes")


BOMB = "a0: &a0 [ha]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: b\n c: d\n", "line 2: not YAML"),
        ("a: b\nc: \x01\n", "line 2: not YAML"),
        ("a:\n\tb: c\n", "line 2: .*indent with spaces"),
        ("[" * 5000, "nested more than 200"),
        (BOMB, "aliases expand"),
        ("a: &a [*a]", "no finished anchor"),
        ("fr:\n  a: b\n", "source language is fr, not en"),
        ("en:\n  a: b\nde:\n  a: c\n", "line 3: it has de already"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_files_are_named(text, message):
    with pytest.raises(InputError, match=message):
        read("yaml", text)


def test_tags_run_nothing():
    text = "a: !!python/object/apply:builtins.str [1]\nb: !secret my word\n"
    assert translated("yaml", text) == text


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("docs/en/mkdocs.yml", "site_name: My docs\nsite_description: All about it\n"),
        ("docker-compose.yml", "services:\n  web:\n    image: nginx\n"),
        ("ci/test.yml", "name: Run tests\njobs:\n  a:\n    steps:\n    - name: Check out\n"),
        ("_data/team.yml", "- name: Ann Lee\n- name: Bo Yu\n- name: Cy Day\n"),
        ("chart/templates/pod.yaml", "{{- if a }}\nb: c\n"),
        ("config/locales/fr.yml", "fr:\n  a: Bonjour\n"),
        ("translations/messages.fr.yaml", "a: Bonjour\n"),
        ("empty.yml", ""),
    ],
)
def test_in_a_folder_other_files_are_copied(name, text):
    with pytest.raises(OtherFormat):
        read("yaml", text, name=name, in_folder=True)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("devise.yml", "en:\n  a: save\n"),
        ("translations/messages+intl-icu.en.yaml", "a: save\n"),
        ("i18n/en.yaml", "home:\n  other: Home\n"),
        ("ui.yml", "a: Save\nb: Close the file\nc: Are you sure?\n"),
    ],
)
def test_in_a_folder_catalogues_are_translated(name, text):
    assert read("yaml", text, name=name, in_folder=True).segments
