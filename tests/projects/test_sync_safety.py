"""`sync` deletes nothing that a person wrote because of a mistake, and leaks no private text."""

import stat

import pytest
from support.projects import Folder, edit, write

PAGE = "The house is old.\n\nThe dog barks.\n\nI drink tea.\n\nSee below.\n"
GERMAN = "Alt ist das Haus.\n\nEs bellt der Hund.\n\nTee trinke ich.\n\nSiehe unten.\n"
ANDROID = '<resources><string name="a">{}</string></resources>'


@pytest.mark.parametrize(
    ("name", "source", "translation", "emptied"),
    [
        ("en.md", PAGE, GERMAN, ""),
        ("en.md", PAGE, GERMAN, "```\ncode\n```\n"),
        ("en.txt", PAGE, GERMAN, "\n"),
        ("en.html", "<p>The house.</p>", "<p>Das Haus.</p>", "<p></p>"),
        ("en.json", '{"a": "The house"}', '{"a": "Das Haus"}', "{}"),
        ("en.json", '{"a": "The house"}', '{"a": "Das Haus"}', '{"b": "Wholly other"}'),
        ("en.properties", "a=The house\n", "a=Das Haus\n", ""),
        ("en.xml", ANDROID.format("The house"), ANDROID.format("Das Haus"), "<resources/>"),
        ("en.pot", 'msgid "House"\nmsgstr ""\n', 'msgid "House"\nmsgstr "Haus"\n', ""),
    ],
)
def test_a_source_that_is_emptied_costs_nothing(tmp_path, name, source, translation, emptied):
    project = Folder(tmp_path, name, source)
    write(project.target, translation)
    project.sync()
    before = project.text
    write(project.source, emptied)
    assert project.attempt().failures
    write(project.source, source)
    project.sync()
    assert (project.text, project.asked) == (before, [])


def test_the_machines_own_page_follows_an_emptied_source(tmp_path):
    project = Folder(tmp_path, "en.md", PAGE)
    project.sync()
    write(project.source, "")
    project.attempt()
    write(project.source, PAGE)
    project.sync()
    assert project.text == PAGE.upper()


@pytest.mark.parametrize(
    ("name", "source", "other"),
    [
        ("en.json", '{"door": "The door"}', '{"name": "shop", "version": "1.2.0"}'),
        ("en.json", '{"door": "The door"}', '{"port": 8080, "debug": true}'),
        ("en.yml", "door: The door\n", "services:\n  web:\n    image: nginx\n"),
        ("en.properties", "door=The door\n", "server.port=8080\n"),
        ("en.pot", 'msgid "Door"\nmsgstr ""\n', 'msgid "Quit now"\nmsgstr "Beenden"\n'),
        ("en.md", "The door is open.\n", "```sh\nmake install\n```\n"),
    ],
)
def test_a_file_that_is_no_translation_of_the_source_is_refused(tmp_path, name, source, other):
    project = Folder(tmp_path, name, source)
    write(project.target, other)
    project.refused("none of its text")


@pytest.mark.parametrize(
    ("name", "source", "empty"),
    [
        ("en.json", '{"a": "The door"}', "{}\n"),
        ("en.yml", "en:\n  a: The door\n", "# German, by the team\n---\nde: {}\n"),
        (
            "en.xml",
            ANDROID.format("The door"),
            '<?xml version="1.0"?>\n<!-- Ours -->\n<resources/>',
        ),
    ],
)
def test_an_empty_translation_is_filled(tmp_path, name, source, empty):
    project = Folder(tmp_path, name, source)
    write(project.target, empty)
    project.sync()
    assert "THE DOOR" in project.text


@pytest.fixture
def site(tmp_path):
    site = Folder(tmp_path, "en", out="{lang}")
    write(site.source / "a.md", PAGE)
    write(site.target / "a.md", GERMAN)
    site.sync()
    return site


@pytest.mark.parametrize(
    "new", ["Another page.\n\nSee below.\n", PAGE.replace("The dog barks.", "Cats sleep.")]
)
def test_a_page_stays_unless_all_of_it_moves_with_its_source(site, new):
    (site.source / "a.md").unlink()
    write(site.source / "new.md", new)
    [warning] = site.sync().warnings
    assert "holds a person's work" in warning
    assert (site.target / "a.md").read_text() == GERMAN
    assert ("Alt ist das Haus." in (site.target / "new.md").read_text()) == ("house" in new)


def test_a_correction_made_while_its_file_is_renamed_is_kept(site):
    (site.source / "a.md").rename(site.source / "b.md")
    write(site.source / "c.md", "Something to translate.\n")
    translate = site._translate  # noqa: SLF001

    def correcting(*arguments):
        edit(site.target / "a.md", "Es bellt", "Laut bellt")
        return translate(*arguments)

    site._translate = correcting  # noqa: SLF001
    [failure] = site.attempt().failures
    assert "a.md was changed during this run" in failure
    assert not (site.target / "b.md").exists()
    site._translate = translate  # noqa: SLF001
    site.sync()
    assert "Laut bellt" in (site.target / "b.md").read_text()
    assert not (site.target / "a.md").exists()


@pytest.mark.parametrize("private", ["inner", "inner/b.md"])
def test_the_state_is_as_private_as_the_sources(site, private):
    write(site.source / "inner/b.md", "The plan is secret.\n")
    (site.source / private).chmod(0o700)
    (site.root / "key.md").write_text("The key is secret.\n")
    (site.source / "link.md").symlink_to("../key.md")
    assert "link.md" in site.sync().warnings[0]
    for path in (site.lock, site.target / private):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077
    assert "key" not in site.lock.read_text()
    assert not (site.target / "link.md").exists()
