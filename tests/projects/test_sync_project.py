import itertools
import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support import assert_fails, cli
from support.projects import Folder, edit, write

import dragoman
from dragoman.backends.compute import Compute
from dragoman.errors import InputError
from dragoman.projects import config, paths
from dragoman.projects.run import run
from dragoman.projects.translating import ProjectTranslator
from dragoman.projects.update import KnownTranslation
from dragoman.runtime.usage import Usage

APP = {"open": "Open the file", "save": "Save it", "quit": "Leave now", "help": "Get help"}
PAGE = "# Title\n\nOpen the file.\n\nSave it.\n"


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


def site(root):
    folder = Folder(root, "en", out="{lang}", languages=("de", "fr"))
    write(root / "en/app.json", json.dumps(APP, indent=1))
    write(root / "en/page.md", PAGE)
    write(root / "en/logo.png", b"\x89PNG one")
    folder.sync()
    edit(root / "de/app.json", "OPEN THE FILE", "Datei auf")
    edit(root / "de/page.md", "OPEN THE FILE", "Datei auf")
    folder.sync()
    return folder


class Killed(BaseException):
    pass


def test_a_run_killed_at_any_write_is_finished_by_the_next(tmp_path, monkeypatch):
    def changed(root):
        folder = site(root)
        edit(root / "en/app.json", "Save it", "Save it all")
        edit(root / "en/app.json", '"open"', '"new": "A doubt",\n "load"')
        edit(root / "en/page.md", "Save it.", "Save it all.\n\nThe end.")
        write(root / "en/logo.png", b"\x89PNG two")
        return folder

    def files(folder):
        return {path.relative_to(folder.root): data for path, data in folder.snapshot().items()}

    (whole := changed(tmp_path / "whole")).sync()
    replace = Path.replace
    for writes in itertools.count():
        folder, left = changed(tmp_path / str(writes)), iter(range(writes))

        def dying(self, target, left=left):
            if next(left, None) is None:
                shutil.copy(self, self.with_name(f".{target.name}.0.partial"))
                raise Killed
            return replace(self, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", dying)
            try:
                folder.attempt()
                break
            except Killed:
                pass
        folder.sync()
        assert files(folder) == files(whole)
    assert writes == 10


def test_a_second_run_waits_for_the_first(tmp_path):
    folder, asked = site(tmp_path), []
    edit(tmp_path / "en/app.json", "Save it", "Save it all")
    second = threading.Thread(target=run, args=(folder.project, lambda *what: asked.append(what)))
    translate = folder._translate  # noqa: SLF001

    def slowly(*what):
        if not second.ident:
            second.start()
            second.join(0.3)
            assert second.is_alive()
        return translate(*what)

    assert not run(folder.project, slowly).failures
    second.join()
    assert not asked


def test_an_edit_during_a_run_is_not_written_over(tmp_path):
    folder = Folder(tmp_path, "en.json", json.dumps(APP))
    folder.sync()
    folder.edit("Save it", "Save it all")

    def meanwhile(*what):
        folder.correct("GET HELP", "Hilfe")
        return folder._translate(*what)  # noqa: SLF001

    assert "changed during this run" in run(folder.project, meanwhile).failures[0]
    folder.sync()
    assert "Hilfe" in folder.text
    assert "SAVE IT ALL" in folder.text


def test_a_folder_s_files_move_and_go(tmp_path):
    folder = site(tmp_path)
    (tmp_path / "en/page.md").rename(tmp_path / "en/guide.md")
    (tmp_path / "en/app.json").unlink()
    write(tmp_path / "de/logo.png", b"\x89PNG deutsch")
    write(tmp_path / "en/logo.png", b"\x89PNG two")
    outcome = folder.sync()
    assert not folder.asked
    assert "Datei auf" in (tmp_path / "de/guide.md").read_text()
    assert {path.name for path in (tmp_path / "fr").iterdir()} == {"guide.md", "logo.png"}
    assert {path.name for path in (tmp_path / "de").iterdir()} == {
        "guide.md",
        "logo.png",
        "app.json",
    }
    assert "app.json" in outcome.warnings[0]
    assert (tmp_path / "de/logo.png").read_bytes().endswith(b"deutsch")
    assert (tmp_path / "fr/logo.png").read_bytes().endswith(b"two")


def merged_states(root, ours, theirs, *flags):
    """Of two branches, each of which is a list of edits."""
    states = []
    for name, edits in (("ours", ours), ("base", []), ("theirs", theirs)):
        folder = site(root / name)
        for file, old, new in edits:
            edit(root / name / file, old, new)
        folder.sync()
        states.append(folder.lock)
    return subprocess.run(["git", "merge-file", "-p", *flags, *states], capture_output=True)


EDITS = [
    ("en/app.json", '"open"', '"new_a": "First one",\n "open"'),
    ("en/app.json", '"quit"', '"new_b": "Other one",\n "quit"'),
    ("en/app.json", ' "save": "Save it",\n', ""),
    ("en/app.json", "Open the file", "Open a file"),
    ("de/app.json", "LEAVE NOW", "Tschüss"),
    ("fr/app.json", "LEAVE NOW", "Salut"),
    ("en/page.md", "Open the file", "Open a file"),
    ("en/page.md", "Save it", "Save it all"),
    ("en/app.json", ' "open": "Open the file",\n', ""),
]


@pytest.mark.parametrize("pair", [(0, 1), (2, 3), (2, 4), (1, 4), (4, 5), (6, 7), (8, 4), (8, 1)])
def test_the_states_of_two_branches_merge(tmp_path, pair):
    ours, theirs = (EDITS[index] for index in pair)
    merged = merged_states(tmp_path, [ours], [theirs])
    assert merged.returncode == 0
    both = site(tmp_path / "both")
    for file, old, new in (ours, theirs):
        edit(both.root / file, old, new)
    both.sync()
    assert merged.stdout == both.lock.read_bytes()


def test_a_conflict_is_named_and_both_sides_lines_resolve_it(tmp_path):
    branches = [[("en/app.json", "Save it", text)] for text in ("Save all", "Save some")]
    folder = Folder(tmp_path / "a/ours", "en", out="{lang}", languages=("de", "fr"))
    conflict = merged_states(tmp_path / "a", *branches).stdout
    write(folder.lock, conflict)
    with pytest.raises(InputError, match=r"dragoman.lock, line \d+: a merge conflict"):
        folder.attempt()
    assert folder.lock.read_bytes() == conflict
    write(folder.lock, b"\n".join(x for x in conflict.split(b"\n") if x[:1] not in b"<=>" or not x))
    assert not folder.sync().due


@pytest.mark.parametrize(
    ("text", "words"),
    [("version 3\n", "upgrade"), ("[tool]\n", "no state file"), ("version 1\n[1]\n", "line 2")],
)
def test_a_bad_state_is_refused(tmp_path, text, words):
    folder = Folder(tmp_path, "en.json", json.dumps(APP))
    write(folder.lock, text)
    with pytest.raises(InputError, match=words):
        folder.attempt()


@pytest.mark.parametrize(
    ("pattern", "language", "expected"),
    [
        ("res/values-{lang}/s.xml", "pt-BR", "res/values-pt-rBR/s.xml"),
        ("res/values-{lang}/s.xml", "zh-Hant", "res/values-b+zh+Hant/s.xml"),
        ("res/values-{lang}/s.xml", "es-419", "res/values-b+es+419/s.xml"),
        ("{lang}.lproj/s.strings", "pt_br", "pt-BR.lproj/s.strings"),
        ("{lang}.lproj/s.strings", "zh-TW", "zh-Hant.lproj/s.strings"),
        ("po/{lang}.po", "pt_BR", "po/pt_BR.po"),
    ],
)
def test_a_language_s_folder(pattern, language, expected):
    assert paths.located(config.FileSet(Path("s"), Path(pattern)), language) == Path(expected)


TOML = """languages = ["de", "pt-BR"]
glossary = "terms.{lang}.csv"
formality = { pt-BR = "formal" }
folders = { pt-BR = "brazil" }

[[files]]
source = "en.json"
out = "{lang}.json"
"""


def test_a_project_s_options(tmp_path):
    write(tmp_path / "dragoman.toml", TOML)
    project = config.load(tmp_path / "dragoman.toml")
    assert paths.located(project.files[0], "pt-BR") == tmp_path / "brazil.json"
    engine, pairs = (
        ProjectTranslator(project, {}, Compute(), Usage()),
        [KnownTranslation("Can you see it?", "Kannst du es sehen?")],
    )
    options = engine.options([], "en", "de", pairs)
    assert (options["formality"], options["glossary"]) == ("informal", tmp_path / "terms.de.csv")
    assert options["memory"][-1].exact("Can you see it?") == "Kannst du es sehen?"
    assert engine.options([], "en", "pt-BR", [])["formality"] == "formal"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("glossary", "glosary", "no key 'glosary'; did you mean 'glossary'"),
        ("out =", "output =", r"no key 'output' in \[\[files\]\]; did you mean 'out'"),
        ("out =", "models = 'x'\nout =", "move it above"),
        ('"formal"', '"polite"', "choose formal or informal"),
        ('{ pt-BR = "brazil"', '{ pt = "brazil"', "not in `languages`"),
        ('["de", "pt-BR"]', "3", "languages"),
        ("[[files]]", "[[files", "line 6"),
        ("{lang}.json", "all.json", "two translations"),
    ],
)
def test_a_bad_configuration_is_refused(tmp_path, old, new, words):
    write(tmp_path / "dragoman.toml", TOML.replace(old, new))
    write(tmp_path / "en.json", json.dumps(APP))
    with pytest.raises(InputError, match=words):
        dragoman.sync(tmp_path / "dragoman.toml", check=True)


def test_the_command(tmp_path, toy):
    write(tmp_path / "en.json", json.dumps(APP))
    command = ["sync", tmp_path / "en.json", "--out", tmp_path / "{lang}.json", "--to", "de"]
    result = cli(*command, "--check", "-m", tmp_path / "no-model")
    assert result.returncode == 1
    assert "4 new" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["en.json"]
    report = tmp_path / "review.jsonl"
    result = cli(*command, "-m", toy, "--threads", 1, "--json", "--report", report)
    assert result.returncode == 0, result.stderr
    record = json.loads(result.stdout)
    assert record["translated"] == 4
    assert len(record["review"]) == len(report.read_text().splitlines())
    assert json.loads((tmp_path / "de.json").read_text()).keys() == APP.keys()
    write(tmp_path / "de.json", "{")
    assert_fails(cli(*command), 2, "de.json, line 1", "untouched")


def test_with_nothing_due_no_engine_is_loaded(tmp_path):
    site(tmp_path)
    code = (
        "import sys, dragoman\n"
        "assert not dragoman.sync('en', '{lang}', target='de,fr', model='missing').due\n"
        "assert 'dragoman.runtime.executor' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
