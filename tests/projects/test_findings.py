"""`check` and `status` on a project, and the findings for what a person types."""

# ruff: noqa: E501

import json

import pytest
from support import cli
from support.projects import Folder, write

import dragoman
from dragoman.projects.findings import findings, findings_for_typed
from dragoman.text.glossary import Glossary

ANDROID = "<resources>{}</resources>".format
SETTINGS = 'languages = ["de", "fr"]\n{}[[files]]\nsource = "en"\nout = "{{lang}}"\n'


def plurals(**forms):
    items = "".join(f'<item quantity="{name}">{text}</item>' for name, text in forms.items())
    return ANDROID(f'<plurals name="a">{items}</plurals>')


def string(text):
    return ANDROID(f'<string name="a">{text}</string>')


def only_row(root, name, source, translation, language="de"):
    folder = Folder(root, name, source, languages=(language,))
    write(folder.target, translation)
    [row] = folder.rows()
    return row


FILES = plurals(one="%d file", other="%d files")
SELECT = "a = { $n ->\n    [one] One file of {$user}\n   *[other] {$n} files of {$user}\n}\n"
# Each case has a source, a right translation, and an edit that spoils it.
CASES = [
    ("de", "xml", FILES, plurals(one="Eine Datei", other="%d Dateien"), "%d D", "Viele D"),
    ("de", "xml", FILES, plurals(one="%d Datei", other="%d Dateien"), "%d Datei<", "%s Datei<"),
    (
        *("ru", "xml", FILES, plurals(one="%d файл", few="%d файла", many="%d файлов", other="%d ф")),
        *("%d файл<", "Один файл<"),
    ),
    ("ja", "xml", FILES, plurals(other="%d 個のファイル"), "%d", ""),
    ("de", "xml", string('Hi <xliff:g id="n">%s</xliff:g>'), string("Hallo %s"), "%s", "%d"),
    ("de", "xml", string("The <b>old</b> dog"), string("Der <b>alte</b> Hund"), "b>", "i>"),
    ("de", "json", '{"a": "{count} files"}', '{"a": "{count} Dateien"}', "{count} Dateien", "{n}"),
    ("ru", "json", '{"a": "{n} day | {n} days"}', '{"a": "{n} день | {n} дня | {n} дней"}', "{n} дня", "{m} дня"),
    ("de", "json", '{"a": "Up to {{ max_size }}"}', '{"a": "Bis {{max_size}}"}', "_", ""),
    (
        *("pl", "json", '{"a": "{n, plural, one {# dog} other {# dogs}}"}'),
        *('{"a": "{n, plural, one {# pies} few {# psy} many {# psów} other {# psa}}"}', "{n,", "{ile,"),
    ),
    ("de", "ftl", SELECT, "a = { $n } Dateien von { $user }\n", "$user", "$nutzer"),
    ("de", "ftl", "a = Empty {trash}\n", "a = { trash } leeren\n", "trash", "papierkorb"),
    ("ru", "properties", "a=Do &not save\n", "a=Н&е сохранять\n", "Н&е сохранять", "&Сохранить"),
    ("de", "md", "Run `make` as [here](/en/a).", "*Starte* `make` wie [hier](/de/a).", "make", "mach"),
]  # fmt: skip


@pytest.mark.parametrize(("language", "suffix", "source", "right", "old", "new"), CASES)
def test_a_row_has_a_finding_only_if_it_is_wrong(
    tmp_path, language, suffix, source, right, old, new
):
    source = source.replace("<resources>", '<resources xmlns:xliff="urn:xliff">')
    row = only_row(tmp_path, f"en.{suffix}", source, right, language)
    assert findings(row, "en", language) == []
    typed = [f"{field.text}." for field in row.fields]
    assert findings_for_typed(row, typed, "en", language) == []
    wrong = only_row(tmp_path, f"en.{suffix}", source, right.replace(old, new), language)
    assert findings(wrong, "en", language)
    if len(wrong.fields) == len(row.fields) and wrong.translated:
        assert findings_for_typed(row, [field.text for field in wrong.fields], "en", language)


def test_a_plural_form_that_is_not_there_is_a_finding(tmp_path):
    entry = 'msgid "%d dog"\nmsgid_plural "%d dogs"\nmsgstr[0] "{}"\n'.format
    row = only_row(tmp_path, "a.pot", entry(""), entry("%d Hund"))
    assert findings(row, "en", "de")[1:] == ["the translation is empty"]
    assert "the header has no Plural-Forms" in findings(row, "en", "de")[0]


@pytest.mark.parametrize(("flag", "is_fault"), [("c-format", False), ("python-format", True)])
def test_only_some_programs_let_a_translation_number_its_placeholders(tmp_path, flag, is_fault):
    entry = '#, {}\nmsgid "%s has %d dogs"\nmsgstr "{}"\n'.format
    row = only_row(tmp_path, "a.pot", entry(flag, ""), entry(flag, "%2$d Hunde hat %1$s"))
    [alone] = dragoman.check(tmp_path / "de.po", target="de", rules_only=True)
    assert bool(findings(row, "en", "de")) == alone.review == is_fault


def test_a_term_is_found_in_its_forms_but_not_in_a_placeholder(tmp_path):
    glossary = Glossary({"port": "Anschluss", "Dragoman": "", "user": "Nutzer"}, "en", "de")
    row = only_row(
        tmp_path, "en.json", '{"a": "Dragoman ports of {user}"}', '{"a": "Häfen {user}"}'
    )
    keep, port = findings(row, "en", "de", glossary)
    assert "Dragoman" in keep and "Anschluss" in port
    assert findings_for_typed(row, ["Dragoman-Anschlüsse von {user}"], "en", "de", glossary) == []
    russian = Glossary({"port": "гавань"}, "en", "ru")
    assert findings_for_typed(row, ["Гавани Dragoman {user}"], "en", "ru", russian) == []


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = {"a": "Take 50 mg.", "b": "The port", "c": "The dog"}
    write(tmp_path / "dragoman.toml", SETTINGS.format('glossary = {de = "terms.csv"}\n'))
    write(tmp_path / "terms.csv", "en,de\nport,Anschluss\n")
    write(tmp_path / "en/messages.json", json.dumps(texts))
    write(tmp_path / "en/a.md", "# The house\n\nIt has 3 doors.\n")
    write(tmp_path / "de/messages.json", '{\n"b": "Der Hafen",\n"a": "Nimm 500 mg."}')
    write(tmp_path / "de/a.md", "# Das Haus\n\nEs hat 4 Türen.\n")
    write(tmp_path / "fr/messages.json", '{"a": "Prenez 50 mg.", "b": "Le port", "c": "Le chien"}')
    return tmp_path


def flagged(**how):
    return [each.where for each in dragoman.check(rules_only=True, **how) if each.review]


def test_it_checks_catalogues_and_prose_with_the_projects_glossary(project):
    prose = "de/a.md, line 3"
    number, term = "de/messages.json, line 3 (a)", "de/messages.json, line 2 (b)"
    assert flagged() == [prose, number, term] and flagged(to="fr") == []
    assert flagged(to="de", glossary={"port": "Hafen"}) == [prose, number]
    assert sum(file.findings for file in dragoman.status().files) == 3
    result = cli("check", "--rules-only", "--strict")
    assert result.returncode == 1 and "3 untranslated units" in result.stderr


def test_a_dismissed_finding_stays_so_until_the_text_changes(project):
    dragoman.approve()
    assert flagged() == []
    assert all("dismissed" in each.skipped for each in dragoman.check(rules_only=True))
    write(project / "de/a.md", "# Das Haus\n\nEs hat 5 Türen.\n")
    assert flagged() == ["de/a.md, line 3"]


def test_a_file_that_cannot_be_read_is_named_and_stops_no_other(project):
    write(project / "fr/messages.json", "{")
    result = cli("check", "--rules-only", "--report", "r.csv")
    assert result.returncode == 2 and "de/a.md, line 3" in result.stdout
    assert "fr/messages.json" in result.stderr and "fr/messages" in (project / "r.csv").read_text()
    *_, last = dragoman.check(rules_only=True)
    assert last.review and "fr/messages.json" in last.reason


def test_one_languages_glossary_is_not_held_against_another(project):
    write(project / "plain.csv", "port,Anschluss\n")
    with pytest.raises(dragoman.InputError, match="does not name its target language"):
        flagged(glossary="plain.csv")
