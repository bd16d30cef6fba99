"""No command drops a model, a file or a language in silence."""

import json
import shutil
from dataclasses import replace

import pytest
from click.testing import CliRunner

from dragoman import InputError
from dragoman.checkpoint.config import LanguagePair
from dragoman.checkpoint.folder import ModelFolder
from dragoman.cli.app import build


@pytest.fixture
def run(toy, tmp_path, monkeypatch):
    """In a folder with the models de-en, en-fr and en-fr-2, and the file `text`."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text").write_text("The dog.\n")
    for name in ("de-en", "en-fr", "en-fr-2"):
        folder = ModelFolder.open(shutil.copytree(toy, tmp_path / name))
        folder.write_config(replace(folder.config, routes=(LanguagePair(*name.split("-")[:2]),)))
    return lambda command: CliRunner().invoke(build(), command.split(), catch_exceptions=False)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate text text -m de-en -m en-fr --from en --to fr", "de-en would not be used"),
        ("evaluate text text -m de-en -m en-fr", "en-fr writes fr, not en"),
        ("score text text -m en-fr -m en-fr-2", "en-fr-2 would not be used"),
        ("parse -m en-fr --model de-en dog", "-m or --model takes one value"),
        ("translate -m en-fr -i a -i text", "--input takes one value"),
        ("translate -m en-fr --glossary a --glossary b dog", "--glossary takes one value"),
        ("translate -m en-fr --to de --to fr dog", "--to takes one value"),
        ("models export en-fr --format firefox -o a -o b", "--out takes one value"),
    ],
)
def test_what_would_be_dropped_is_refused(run, command, message):
    with pytest.raises(InputError, match=message):
        run(command)


def test_a_pivot_is_one_system_and_numbers_and_switches_may_be_repeated(run):
    pivot = "-m de-en -m en-fr --from de --to fr"
    result = run(f"evaluate text text {pivot} --beam 2 --beam 1 --json --json")
    assert json.loads(result.stdout)["lines"] == 1
