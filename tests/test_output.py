"""No command writes over a person's work, or shows a private file's text to others."""

import os
import stat

import pytest

import dragoman
from dragoman import InputError
from dragoman.files import staged
from dragoman.output import Output

FRENCH = (
    "La porte de la maison est ouverte.\n\nVoulez-vous vraiment supprimer ce fichier ?\n\n"
    "Votre mot de passe a été modifié avec succès.\n"
)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.fixture(scope="module")
def translator(toy):
    return dragoman.load(toy, source="en", target="de")


@pytest.fixture
def page(tmp_path):
    (path := tmp_path / "en.md").write_text("The house is old.\n")
    return path


def test_only_an_unchanged_output_is_replaced(translator, page, tmp_path):
    out = tmp_path / "de.md"
    translator.translate_file(page, out)
    page.write_text("The garden is large.\n")
    translator.translate_file(page, out)
    out.write_text("Der Garten ist groß.\n")
    with pytest.raises(InputError, match=r"has been changed.*dragoman sync.*--force"):
        translator.translate_file(page, out, overwrite=True)
    assert out.read_text() == "Der Garten ist groß.\n"
    translator.translate_file(page, out, force=True)
    assert out.read_text() != "Der Garten ist groß.\n"


def test_a_fresh_checkout_is_not_written_over(translator, page, tmp_path, monkeypatch):
    translator.translate_file(page, out := tmp_path / "de.md")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another-machine"))
    with pytest.raises(InputError, match=r"no record.*dragoman sync.*--force"):
        translator.translate_file(page, out)
    out.write_text("")
    assert translator.translate_file(page, out).files == 1


def test_a_file_that_is_saved_during_the_work_stays(tmp_path):
    output = Output(tmp_path / "de.md")
    with pytest.raises(InputError, match="no record"), output.staged() as temporary:
        temporary.write_text("machine")
        output.path.write_text("person")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["person"]


def test_in_a_folder_each_changed_file_stays(translator, tmp_path):
    site, out = tmp_path / "site", tmp_path / "out"
    site.mkdir()
    for name in ("a.md", "b.md", "logo.svg", "same.bin"):
        (site / name).write_text("The house is old.\n")
    out.mkdir()
    (out / "same.bin").write_text("The house is old.\n")
    assert not translator.translate_file(site, out).failures
    for name in ("a.md", "logo.svg"):
        (out / name).write_text("Von Hand.\n")
    report = translator.translate_file(site, out)
    assert (report.files, report.copied, len(report.failures)) == (1, 1, 2)
    assert (out / "a.md").read_text() == (out / "logo.svg").read_text() == "Von Hand.\n"


def test_a_delivery_is_replaced_only_by_another(translator, page, tmp_path):
    xliff, out = tmp_path / "de.xlf", tmp_path / "de.md"
    dragoman.extract(page, xliff, target="de", drafts=False)
    delivered = xliff.read_text().replace("</source>", "</source><target>Alt ist es.</target>")
    xliff.write_text(delivered)
    translator.translate_file(page, out)
    dragoman.merge(page, xliff, out)
    dragoman.merge(page, xliff, out)
    with pytest.raises(InputError, match="a translator's work"):
        translator.translate_file(page, out)
    assert out.read_text() == "Alt ist es.\n"
    out.write_text("Alt ist das Haus.\n")
    with pytest.raises(InputError, match="--force"):
        dragoman.merge(page, xliff, out)
    dragoman.merge(page, xliff, out, force=True)
    assert out.read_text() == "Alt ist es.\n"


def test_reports_pictures_and_xliff_do_not_replace_a_persons_file(translator, page, tmp_path):
    (own := tmp_path / "notes.html").write_text("<p>My notes</p>")
    for write in (
        lambda: translator.translate("The house.", report=own),
        lambda: dragoman.check("a", "b", source="en", target="de", rules_only=True, report=own),
        lambda: translator.attention("The house.").save(own),
        lambda: dragoman.extract(page, own, target="de", drafts=False),
    ):
        with pytest.raises(InputError, match=r"notes\.html"):
            write()
    assert own.read_text() == "<p>My notes</p>"


def test_what_is_made_from_a_private_file_is_private(translator, page, tmp_path):
    names = ("de.md", "report.csv", "de.xlf", "merged.md")
    out, report, xliff, merged = paths = [tmp_path / name for name in names]

    def modes():
        translator.translate_file(page, out, report=report)
        dragoman.extract(page, xliff, target="de", drafts=False)
        dragoman.merge(page, xliff, merged)
        return set(map(mode, paths))

    assert modes() == {0o644}
    page.chmod(0o640)
    assert modes() == {0o640}
    page.chmod(0o400)
    assert modes() == {0o600}


def test_a_private_file_is_private_while_it_is_written(page, tmp_path):
    page.chmod(0o600)
    for path, sources in ((tmp_path / "new", [page]), (page, [])):
        with staged(path, sources) as temporary:
            assert mode(temporary) == 0o600


def test_a_folder_keeps_its_modes_and_follows_no_link_out(translator, tmp_path):
    site, out = tmp_path / "site", tmp_path / "out"
    (site / "inner").mkdir(0o700, parents=True)
    modes = {"a.md": 0o600, "b.md": 0o644, "run.sh": 0o755, "inner/c.md": 0o644, ".env": 0o644}
    for name, bits in modes.items():
        (site / name).write_text("The house is old.\n")
        (site / name).chmod(bits)
    (tmp_path / "secret.md").write_text("The key is secret.\n")
    links = {"out.md": "../secret.md", "env.bin": ".env", "up": "..", "own.md": "a.md"}
    for name, target in links.items():
        (site / name).symlink_to(target)
    report = translator.translate_file(site, out)
    del modes[".env"]
    found = {path.relative_to(out).as_posix(): mode(path) for path in out.rglob("*")}
    assert found == modes | {"inner": 0o700, "own.md": 0o600}
    assert sum("this link is left out" in warning for warning in report.warnings) == 3


def test_a_file_in_another_language_than_the_assumed_is_refused(t5, tmp_path):
    (source := tmp_path / "a.md").write_text(FRENCH)
    model, out = "google-t5/t5-small", tmp_path / "out.md"
    for work in (
        lambda: dragoman.load(model, target="de").translate_file(source, out),
        lambda: dragoman.extract(source, out, target="de", drafts=False),
    ):
        with pytest.raises(InputError, match=r"seems to be in French.*--from fr"):
            work()
    [failure] = dragoman.sync(source, out, target="de", model=model).failures
    assert "seems to be in French" in failure
    assert not out.exists()
    assert t5.translate_file(source, out).files == 1


@pytest.mark.parametrize(
    ("option", "name", "content"),
    [
        ("glossary", "terms.csv", "house,Gebäude\n"),
        ("glossary", "terms.tsv", "source\ttarget\nhouse\tGebäude\n"),
        ("memory", "memory.tsv", "The house is old.\tAlt ist das Haus.\n"),
        ("memory", "memory.po", 'msgid "The house is old."\nmsgstr "Alt ist das Haus."\n'),
    ],
)
def test_a_table_of_no_language_serves_one_target(t5, page, tmp_path, option, name, content):
    (table := tmp_path / name).write_text(content)
    how, out = {"model": "google-t5/t5-small", "target": "de,fr"}, tmp_path / "{lang}.md"
    both = dragoman.load(how["model"], target="de,fr")
    for work in (
        lambda: both.translate_file(page, out, **{option: table}),
        lambda: dragoman.extract(page, out, **how, **{option: table}),
        lambda: dragoman.sync(page, out, **how, **{option: table}),
    ):
        with pytest.raises(InputError, match="does not name its target language"):
            work()
    assert not (tmp_path / "de.md").exists()
    assert t5.translate_file(page, tmp_path / "de.md", **{option: table}).files == 1


@pytest.mark.parametrize("content", ["house\n", "en,de,fr\nhouse,Gebäude,bâtiment\n"])
def test_a_table_that_suits_all_targets_serves_them(t5, page, tmp_path, content):
    (table := tmp_path / "terms.csv").write_text(content)
    both = dragoman.load("google-t5/t5-small", target="de,fr")
    assert both.translate_file(page, tmp_path / "{lang}.md", glossary=table).files == 2
    with pytest.raises(InputError, match="one target language"):
        both.translate_file(page, tmp_path / "{lang}.md", glossary={"house": "Gebäude"})
