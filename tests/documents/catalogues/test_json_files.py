"""Which of a folder's JSON files are catalogues, a site's labels, and JSON with comments."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.documents import editor, read, same, sources, translated
from support.projects import Folder, edit, write
from support.workflows import run

from dragoman import InputError
from dragoman.documents.core.document import OtherFormat

TEAM = [{"name": "Ann Lee", "role": "Head gardener"}, {"name": "Bo Yu", "role": "Cook"}]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("site/package.json", {"name": "garden", "description": "A site about gardens"}),
        ("docs/en/package.json", {"version": "1.0.0", "description": "A site about gardens"}),
        ("site/tsconfig.app.json", {"compilerOptions": {"strict": True}}),
        ("site/lunaria.config.json", {"title": "Our status page"}),
        ("site/plant.json", {"type": "object", "properties": {"a": {"title": "The height"}}}),
        ("site/api.json", {"openapi": "3.1.0", "info": {"title": "The garden"}}),
        ("site/team.json", TEAM),
        ("site/data.json", {"team": TEAM}),
        ("site/people.json", dict(zip("ab", TEAM, strict=True))),
        ("site/log.json", [{"id": 1, "message": "The disk is full"}]),
        ("site/prices.json", {"title": "Red rose", "price": 3, "stock": 40}),
        ("site/options.json", {"theme": "dark", "mode": "auto", "layout": "wide"}),
        ("site/versions.json", ["2.0", "next"]),
        ("site/words.json", {"stop": ["The end", "Go on"]}),
        ("locales/fr.json", {"save": "Enregistrer"}),
        ("locales/fr/common.json", {"save": "Enregistrer"}),
        ("l10n/app_fr.arb", {"@@locale": "fr", "save": "Enregistrer"}),
    ],
)
def test_in_a_folder_other_files_are_copied(name, content):
    with pytest.raises(OtherFormat):
        read("json", json.dumps(content), name=name, in_folder=True)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("locales/en/common.json", {"ok": "ok", "limit": 3, "home": "https://example.org"}),
        ("locales/en/package.json", {"version": "Version", "dependencies": "Dependencies"}),
        ("locales/en/docs.json", {"navigation": "Navigation", "theme": "Theme"}),
        ("en/settings.json", {"name": "Your name", "theme": "theme"}),
        ("en/hr.json", {"leave": "leave"}),
        ("en/home.json", {"cards": [{"title": "Fast", "text": "It starts at once"}]}),
        ("messages/sign_in.json", {"go": "continue"}),
        ("messages/en.json", {"$schema": "https://example.org/format", "hi": "hello"}),
        ("_locales/en/messages.json", {"a": {"message": "hi", "description": "A greeting"}}),
        ("x/code.json", {"theme.next": {"message": "next"}}),
        ("x/app.arb", {"save": "save", "@save": {"placeholders": {}}}),
        ("x/anything.json", {"save": "Save"}),
        ("x/anything.json", {"menu": {"ok": "OK", "quit": "quit", "name": "Name"}}),
        ("x/template.json", {"Close the door": "", "Open the door": ""}),
    ],
)
def test_in_a_folder_catalogues_are_translated(name, content):
    assert sources("json", json.dumps(content), name=name, in_folder=True)


def test_data_is_translated_when_it_is_asked_for():
    text, name = json.dumps(TEAM), "site/team.json"
    assert len(sources("json", text, name=name)) == 4
    chosen = sources("json", text, name=name, in_folder=True, keys=("*.role",))
    assert chosen == ["Head gardener", "Cook"]


def test_the_current_folder_is_known_by_its_name(tmp_path, monkeypatch):
    write(tmp_path / "en/a.json", '{"go": "continue"}')
    monkeypatch.chdir(tmp_path / "en")
    assert run(type(tmp_path)("."), tmp_path / "de").files == 1


def test_a_template_is_copied_but_a_broken_catalogue_is_reported():
    with pytest.raises(OtherFormat):
        read("json", "{{- $pages | jsonify -}}", name="site/index.json", in_folder=True)
    with pytest.raises(InputError, match="not JSON"):
        read("json", '{"a": "b" "c"}', name="site/words.json", in_folder=True)


@pytest.mark.parametrize(
    ("name", "content", "labels"),
    [
        (
            "_category_.json",
            {"label": "Tools", "className": "red row", "link": {"type": "doc", "title": "All"}},
            ["Tools", "All"],
        ),
        (
            "_meta.json",
            {"*": {"type": "page"}, "v1.0": "Old", "a": {"title": "About", "display": "hidden"}},
            ["Old", "About"],
        ),
        ("_meta.json", ["intro", {"type": "dir", "name": "tools", "label": "Tools"}], ["Tools"]),
        ("meta.json", {"title": "Tools", "icon": "Big Spade", "pages": ["intro"]}, ["Tools"]),
        (
            "docs.json",
            {"theme": "mint", "navigation": {"groups": [{"group": "Start", "pages": ["intro"]}]}},
            ["Start"],
        ),
    ],
)
@pytest.mark.parametrize("in_folder", [True, False])
def test_of_a_sites_settings_only_the_labels_are_translated(name, content, labels, in_folder):
    assert sources("json", json.dumps(content), name=f"docs/{name}", in_folder=in_folder) == labels


def test_a_category_may_be_yaml():
    text = "label: Tools\nposition: 2\nclassName: red row\n"
    assert sources("yaml", text, name="docs/_category_.yml", in_folder=True) == ["Tools"]


def test_sync_updates_a_sites_labels_and_copies_the_rest(tmp_path):
    write(source := tmp_path / "docs/_category_.json", '{"label": "Tools", "className": "a b"}')
    write(tmp_path / "docs/team.json", json.dumps(TEAM))
    project = Folder(tmp_path, "docs", out="{lang}")
    project.sync()
    edit(source, '"a b"', '"red row", "description": "All tools"')
    project.sync()
    result = json.loads((tmp_path / "de/_category_.json").read_text())
    assert result == {"label": "TOOLS", "className": "red row", "description": "ALL TOOLS"}
    assert json.loads((tmp_path / "de/team.json").read_text()) == TEAM


def test_a_file_that_a_project_translates_already_goes_on(tmp_path):
    write(source := tmp_path / "site/team.json", json.dumps(TEAM))
    Folder(tmp_path, "site/team.json", out="{lang}/team.json").sync()
    edit(target := tmp_path / "de/team.json", "COOK", "Koch")
    edit(source, "Head gardener", "Gardener")
    project = Folder(tmp_path, "site", out="{lang}")
    project.sync()
    assert [each["role"] for each in json.loads(target.read_text())] == ["GARDENER", "Koch"]
    assert project.states() == {"draft", "approved"}


COMMENTED = """// The licence

{
  // The toolbar
  "open": {
    "message": "open // now",
  },
  /* Shown twice, */
  "shut": "shut, ]", // keep it short
  "list": ["up", "down",],
}
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_comments_and_trailing_commas_stay_and_comments_are_notes(newline):
    text = COMMENTED.replace("\n", newline)
    notes = {segment.key: segment.note for segment in read("json", text).segments}
    assert notes == {
        "open": "The toolbar",
        "shut": "Shown twice, keep it short",
        "list.0": "",
        "list.1": "",
    }
    expected = re.sub(r'open // now|shut, \]|"up"|down', lambda found: found[0].upper(), text)
    assert translated("json", text) == expected and translated("json", text, same) == text


@pytest.mark.parametrize("text", ['{\n"a": "b" /* open', "[\n,]", '[\n"a",,]', '{\n"a": "b" / }'])
def test_other_faults_are_still_named(text):
    with pytest.raises(InputError, match="line 2: not JSON"):
        read("json", text)


def test_new_plural_forms_do_not_repeat_a_comment():
    text = '{\n  "a_one": "{{count}} cat", // one\n  "a_other": "{{count}} cats",\n}'
    result = translated("json", text, target="ru")
    assert result.count("// one") == 1
    assert len(sources("json", result, source="ru", target="ru")) == 4


def test_sync_adds_and_removes_entries_beside_comments(tmp_path):
    project = Folder(tmp_path, "en.json", COMMENTED)
    project.sync()
    project.correct('"DOWN",],', '"DOWN",], // ours')
    project.edit('  // The toolbar\n  "open": {\n    "message": "open // now",\n  },\n', "")
    project.edit(",],\n", ',],\n  "new": "new"\n')
    project.sync()
    assert project.text == (
        '// The licence\n\n{\n  /* Shown twice, */\n  "shut": "SHUT, ]", // keep it short\n'
        '  "list": ["UP", "DOWN",], // ours\n  "new": "NEW",\n}\n'
    )


GAPS = st.sampled_from(["", " ", "\n  ", " // note, }\n", "/* note, */", "\n  // note\n  "])


@settings(max_examples=150, derandomize=True)
@given(st.sets(st.sampled_from("abcx")), st.lists(GAPS, min_size=9, max_size=9), st.booleans())
def test_no_layout_of_comments_swallows_an_edit(keys, gaps, has_final_comma):
    gaps = iter(gaps)
    members = [f'{next(gaps)}"{key}": "old"{next(gaps)}' for key in sorted(keys)]
    text = "{" + ",".join(members) + "," * (has_final_comma and bool(keys)) + next(gaps) + "}"
    edits = editor("json", '{"a": "new", "b": "new", "c": "new"}', text)
    for key in sorted(set("abc") - keys):
        edits.copy(key)
    for key in keys & {"x"}:
        edits.remove(key)
    result = edits.write().decode()
    assert sources("json", result) == ["old" if key in keys else "new" for key in "abc"]
    assert result.count("note") == text.count("note")


def test_a_copy_makes_way_when_its_source_turns_out_to_be_a_catalogue(tmp_path):
    write(source := tmp_path / "site/words.json", '{"a": "The door", "b": 1, "c": 2}')
    project = Folder(tmp_path, "site", out="{lang}")
    project.sync()
    write(source, '{"a": "The door", "d": "The gate"}')
    project.sync()
    assert (tmp_path / "de/words.json").read_text() == '{"a": "THE DOOR", "d": "THE GATE"}'
    assert project.states() == {"draft"}
