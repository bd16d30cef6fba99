"""`sync` changes single entries, in the file's own style, and nothing else."""

import json
import stat
import subprocess

import pytest
import yaml
from support.projects import Folder, write

ANDROID = "<resources>\n{}</resources>\n"
QT = '<TS version="2.1"{}>\n<context>\n    <name>C</name>\n{}</context>\n</TS>\n'
HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\nLanguage: de\\n"\n\n'


def synced(root, name, source, translation, **how):
    folder = Folder(root, name, source)
    write(folder.target, translation)
    folder.sync(**how)
    return folder


# In each case, [[ ]] stands round what the sync adds to the translation.
ADDITIONS = [
    (
        "en.json",
        '{\n  "a": "One",\n  "n": {\n    "x": "New"\n  },\n  "b": "Two",\n  "z": "End"\n}',
        '{\n\t"b" : "Zwei",\n\t"a" : "Eins"[[,\n\t"n" : {\n\t\t"x" : "NEW"\n\t}]]\n}\n'.replace(
            '"Zwei",', '"Zwei",[[\n\t"z" : "END",]]'
        ),
    ),
    ("en.json", '{"n": "New", "a": "One"}', '{\r\n [["n":"NEW",\r\n ]]"a":"Eins"\r\n}'),
    ("en.json", '{\n  "a": "One",\n  "n": "New"\n}', '{"a":"Eins"[[,"n":"NEW"]]}'),
    ("en.json", '{"l": ["One", "New"]}', '{"l": ["Eins"[[, "NEW"]]]}'),
    (
        "en.json",
        '{\n  "a": {"message": "One"},\n  "n": {"message": "New", "description": "A hint"}\n}',
        '{\n  "a": {"message": "Eins"}[[,\n  "n": {"message": "NEW", "description": "A hint"}]]\n}',
    ),
    (
        "en.arb",
        '{\n  "@@locale": "en",\n  "a": "One",\n  "@a": {},\n  "n": "New",\n  "@n": {}\n}',
        '{\n  "@@locale": "de",\n  "a": "Eins",\n  "@a": {}[[,\n  "n": "NEW"]]\n}',
    ),
    (
        "en.yml",
        "en:\n  a: One\n  g:\n    n: New\n    p:\n      one: A cat\n      other: '%{count} cats'\n",
        'de:\n    a: "Eins" # agreed[[\n    g:\n        n: NEW\n        p:\n            one: '
        "A CAT\n"
        "            other: '%{count} CATS']]\n\n    # own: off\n",
    ),
    (
        "en.yml",
        "a: One\nb: Two\nn: New\nc: Three\n",
        'a: "Eins"\nb: "Zwei"[[\nn: "NEW"]]\n\n# Numbers\nc: "Drei"\n',
    ),
    ("en.yml", "en:\n  a: New\n", "# Ours\nde:[[\n  a: NEW]]\n"),
    ("en.yml", "l:\n- One\n- New\n", "l:\n  - Eins[[\n  - NEW]]\n"),
    (
        "en.yml",
        "- id: a\n  translation: One\n- id: n\n  translation: New\n",
        "- id: a\n  translation: Eins[[\n- id: n\n  translation: NEW]]\n",
    ),
    (
        "en.yml",
        "a: &base\n  x: One\ng:\n  <<: *base\n  n: New\n",
        "a: &base\n  x: Eins[[\ng:\n  <<: *base\n  n: NEW]]\n",
    ),
    ("en.yml", "a:\n  x: One\ng:\n  x: One\n", "a: &base\n  x: Eins\ng:\n  <<: *base\n"),
    ("en.yml", "a: Invited\nn: New\n", "a:\n  male: Er\n  female: Sie[[\nn: NEW]]\n"),
    ("en.properties", "n=New\na=One\n", "# Header\n\n[[n = NEW\n]]# Mine\na = Eins"),
    ("en.properties", "n=New\na=One\n", "# Header or note\na=Eins[[\nn=NEW]]\n"),
    ("en.properties", "a=One\nn=Caf\\u00e9 time\n", "a=Größe[[\nn=CAFé TIME]]\n"),
    (
        "en.strings",
        '/* First */\n"a" = "One";\n\n/* Next */\n"n" = "New";\n',
        '/* First */\n"a"="Eins"; // ok[[\n\n/* Next */\n"n"="NEW";]]\n',
    ),
    (
        "en.xml",
        ANDROID.format(
            '  <string name="a">One</string>\n  <string-array name="l">\n    <item>New</item>\n'
            '  </string-array>\n  <string name="x" translatable="false">Name</string>\n'
        ),
        ANDROID.format(
            '\t<string name="a" formatted="false">Eins</string> <!-- ok -->[[\n'
            '\t<string-array name="l">\n\t\t<item>NEW</item>\n\t</string-array>]]\n'
            '\t<string name="own">Impressum</string>\n'
        ),
    ),
    (
        "en.ftl",
        "a = One\n    .title = New title\nb = New\n    .label = Two\nn = Last { $x }\n",
        "-own = Eigen\na = Eins[[\n  .title = NEW TITLE]]\n\nb =[[ NEW]]\n  .label = Zwei[[\n"
        "n = LAST { $x }]]\n",
    ),
    (
        "en.toml",
        'top = "New"\n\n[a]\nother = "One"\n\n[n]\ndescription = "Hint"\nother = "Last"\n',
        '[[top = "NEW"\n\n]][a]\nother = "Eins" # ok[[\n\n[n]\ndescription = "Hint"\n'
        'other = "LAST"]]\n',
    ),
    (
        "en.resx",
        '<root>\n  <data name="a"><value>One</value></data>\n'
        '  <data name="n">\n    <value>New</value>\n  </data>\n</root>',
        '<root>\n <data name="a"><value>Eins</value><comment>Mine</comment></data>[[\n'
        ' <data name="n">\n  <value>NEW</value>\n </data>]]\n</root>',
    ),
    (
        "en.csv",
        "key,en\na,One\nn,New\n",
        "de;checked;en;key\nEins;yes;One;a[[\nNEW;;New;n]]\nEigen;;Own;own\n",
    ),
    ("en.tsv", "key\tvalue\na\tOne\nn\tNew\n", "key\tvalue\tby\na\tEins\tme[[\nn\tNEW\t]]\n"),
    (
        "en.pot",
        '#: a.c:9\nmsgid "One"\nmsgstr ""\n\n#: n.c:2\nmsgid "New"\nmsgstr ""\n',
        HEADER
        + '# Mine\n#: a.c:1\nmsgid "One"\nmsgstr "Eins"[[\n\n#: n.c:2\n#, fuzzy\nmsgid "New"\n'
        'msgstr "NEW"]]\n\n#~ msgid "Old"\n#~ msgstr "Alt"\n',
    ),
    (
        "en.po",
        HEADER.replace(": de", ": en") + 'msgid "a"\nmsgstr "One"\n\nmsgid "n"\nmsgstr "New"\n',
        HEADER + 'msgid "a"\nmsgstr "Eins"[[\n\n#, fuzzy\nmsgid "n"\nmsgstr "NEW"]]\n',
    ),
    (
        "en.xlf",
        '<xliff version="1.2"><file source-language="en" target-language="en" original="a"><body>\n'
        '<trans-unit id="a"><source>a.key</source><target>One</target></trans-unit>\n'
        '<trans-unit id="n"><source>n.key</source><target>New</target></trans-unit>\n'
        "</body></file></xliff>",
        '<xliff version="1.2"><file source-language="en" target-language="de" original="b"><body>\n'
        '<trans-unit id="a" approved="yes"><source>a.key</source><target>Eins</target></trans-unit>'
        '[[\n<trans-unit id="n"><source>n.key</source><target state="needs-review-translation" '
        'state-qualifier="mt-suggestion">NEW</target></trans-unit>]]\n</body></file></xliff>',
    ),
]


@pytest.mark.parametrize(("name", "source", "marked"), ADDITIONS)
def test_only_the_new_entries_are_added(tmp_path, name, source, marked):
    pieces = marked.replace("]]]", "\0]").replace("]]", "\0").replace("[[", "\0").split("\0")
    folder = synced(tmp_path, name, source, "".join(pieces[::2]))
    assert folder.text == "".join(pieces)


@pytest.mark.parametrize(
    ("name", "source", "gone", "before", "after"),
    [
        (
            "en.json",
            '{"a": "One", "b": "Two"}',
            ', "b": "Two"',
            '{"a": "I", "b": "II"}',
            '{"a": "I"}',
        ),
        (
            "en.json",
            '{"g": {"b": "Two"}, "a": "One"}',
            '"g": {"b": "Two"}, ',
            '{\n  "g": {\n    "b": "II"\n  },\n  "a": "I"\n}\n',
            '{\n  "a": "I"\n}\n',
        ),
        ("en.yml", "b: Two\na: One\n", "b: Two\n", "b: II # why\na: I\n", "# why\na: I\n"),
        (
            "en.yml",
            "a: One\nb: Two\n",
            "b: Two\n",
            "a: I\n\n# Mine\nb: II\nown: X\n",
            "a: I\n\n# Mine\nown: X\n",
        ),
        (
            "en.strings",
            '"a" = "One";\n\n/* Note */\n"b" = "Two";\n',
            '"b" = "Two";',
            '"a" = "I";\n\n/* Note */\n"b" = "II";\n',
            '"a" = "I";\n',
        ),
        (
            "en.ftl",
            "-b = Two\na = One\n",
            "-b = Two\n",
            "-b = II\na = I { -b }\n",
            "-b = II\na = I { -b }\n",
        ),
        (
            "en.pot",
            'msgid "b"\nmsgstr ""\n\nmsgid "a"\nmsgstr ""\n',
            'msgid "b"\nmsgstr ""\n',
            HEADER + '# Mine\n#: x.c:1\nmsgid "b"\nmsgstr "II"\n\nmsgid "a"\nmsgstr "I"\n',
            HEADER + '# Mine\n#~ msgid "b"\n#~ msgstr "II"\n\nmsgid "a"\nmsgstr "I"\n',
        ),
    ],
)
def test_an_entry_goes_with_its_source_and_comes_back(tmp_path, name, source, gone, before, after):
    folder = synced(tmp_path, name, source, before)
    folder.edit(gone, "")
    folder.sync()
    assert folder.text == after
    write(folder.source, source)
    folder.sync()
    assert not folder.asked
    assert "II" in folder.text.replace('#~ msgstr "II"', "")
    assert folder.states() == {"approved"}


def test_qt_s_entry_vanishes_with_its_comment_and_comes_back(tmp_path):
    def message(text, inner='<translation type="unfinished"/>'):
        return f"    <message><source>{text}</source>{inner}</message>\n"

    two = "<translatorcomment>Mine</translatorcomment><translation>II</translation>"
    theirs = QT.format(
        ' language="de"', message("One", "<translation>I</translation>") + message("Two", two)
    )
    source = QT.format("", message("One") + message("Two"))
    folder = synced(tmp_path, "en.ts", source, theirs)
    folder.edit(message("Two"), "")
    folder.sync()
    assert folder.text == theirs.replace("<translation>II", '<translation type="vanished">II')
    write(folder.source, source)
    folder.sync()
    assert folder.text == theirs


def test_prune_removes_what_the_source_never_had_and_the_state_keeps_it(tmp_path):
    folder = synced(
        tmp_path, "en.json", '{"a": "One"}', '{"a": "Eins", "own": "Eigen"}', prune=True
    )
    assert folder.text == '{"a": "Eins"}'
    assert "Eigen" in folder.lock.read_text()


def test_text_of_another_shape_is_left_and_named_until_it_is_pruned(tmp_path):
    folder = Folder(tmp_path, "en.json", '{"a": "One", "g": {"x": "New"}}')
    write(folder.target, before := '{"a": "Eins", "g": "Alt"}')
    assert "'g.x' is not translated" in folder.sync().warnings[0]
    assert (folder.text, folder.states()) == (before, {"approved", "missing"})
    folder.sync(prune=True)
    assert json.loads(folder.text) == {"a": "Eins", "g": {"x": "NEW"}}


def test_of_a_repeated_key_the_last_is_edited(tmp_path):
    folder = synced(tmp_path, "en.json", '{"a": "One"}', '{"a": "Alt", "a": "Eins"}')
    folder.edit("One", "Another")
    folder.sync()
    assert folder.text == '{"a": "Alt", "a": "ANOTHER"}'


def test_keys_that_are_sentences_are_translated(tmp_path):
    source = '{"Open it": "", "Close": "", "Your name?": ""}'
    folder = synced(tmp_path, "en.json", source, '{"Your name?": "Dein Name?"}')
    assert json.loads(folder.text) == {
        "Open it": "OPEN IT",
        "Close": "CLOSE",
        "Your name?": "Dein Name?",
    }


def test_an_alias_whose_anchor_the_file_lacks_is_named(tmp_path):
    folder = Folder(tmp_path, "en.yml", "a: &x One\nb: *x\nn: New\n")
    write(folder.target, "a: Eins\n")
    assert "&x" in folder.sync().warnings[0]
    assert yaml.safe_load(folder.text) == {"a": "Eins", "n": "NEW"}


def test_other_quotes_and_escapes_are_neither_due_nor_an_approval(tmp_path):
    folder = Folder(tmp_path, "en.json", '{"a": "Wait…", "b": "Café"}')
    folder.sync()
    for path in (folder.source, folder.target):
        write(path, json.dumps(json.loads(path.read_text()), indent=4))
    assert not folder.attempt(check=True).due
    assert folder.states() == {"draft"}


def test_a_catalogue_that_msgmerge_has_wrapped_again_keeps_its_states(tmp_path):
    long = "A long sentence that gettext wraps " * 4
    folder = Folder(
        tmp_path, "en.pot", f'{HEADER.replace("Language: de", "X: y")}msgid "{long}"\nmsgstr ""\n'
    )
    folder.sync()
    subprocess.run(
        [
            "msgmerge",
            "-qU",
            "--backup=off",
            "--no-wrap",
            "--force-po",
            folder.target,
            folder.source,
        ],
        check=True,
    )
    folder.sync(redo=True)
    assert len(folder.asked) == 1


@pytest.mark.parametrize("suffix", ["properties", "md", "csv", "txt", "html", "strings", "yml"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_conflict_markers_are_named(tmp_path, suffix, encoding):
    sources = {"strings": '"a" = "One";\n', "yml": "a: One\n", "csv": "key,en\na,One\n"}
    folder = Folder(tmp_path, f"en.{suffix}", sources.get(suffix, "a=The house\n"))
    write(
        folder.target, "\n<<<<<<< HEAD\na=Haus\n=======\na=Heim\n>>>>>>> topic\n".encode(encoding)
    )
    folder.refused("line 2", "merge conflict")


def test_a_page_may_show_conflict_markers_as_its_source_does(tmp_path):
    example = "\n```\n<<<<<<< HEAD\n=======\n>>>>>>> topic\n```\n"
    synced(tmp_path, "en.md", f"A conflict:\n{example}", f"Ein Konflikt:\n{example}")


def test_a_read_only_file_is_not_replaced_or_counted(tmp_path):
    folder = synced(tmp_path, "en.json", '{"a": "One"}', '{"a": "Eins"}')
    folder.target.chmod(stat.S_IRUSR)
    folder.edit("One", "Another")
    folder.refused("read-only")
    assert not folder.attempt().files
    folder.target.chmod(0o600)
    assert folder.sync().due


def test_a_write_that_fails_is_no_update(tmp_path, monkeypatch):
    folder = synced(tmp_path, "en.json", '{"a": "One"}', '{"a": "Eins"}')
    folder.edit("One", "Another")
    replace = type(tmp_path).replace

    def full(self, target):
        if target.name == "de.json":
            raise OSError(28, "No space left on device", str(self))
        return replace(self, target)

    with monkeypatch.context() as patch:
        patch.setattr(type(tmp_path), "replace", full)
        outcome = folder.attempt()
    assert (outcome.files, outcome.review) == ([], [])
    assert "de.json: No space left" in outcome.failures[0]
    folder.sync()
    assert "ANOTHER" in folder.text
