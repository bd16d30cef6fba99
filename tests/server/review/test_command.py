"""`dragoman review` as a process."""

import shlex
import signal
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from support import ROOT, assert_fails, cli
from support.projects import write
from support.review import Client, drafted, place, reviewing
from support.server import wait_for

from dragoman.cli.review import review
from dragoman.errors import InputError
from dragoman.server import extra
from dragoman.server.listening import listen

PROJECT = ["en.json", "--out", "{lang}.json", "--to", "de"]


def test_it_opens_the_browser_and_ends_quietly(tmp_path):
    drafted(tmp_path)
    write(tmp_path / "terms.csv", "en,de\nfile,Datei\n")
    write(tmp_path / "old.tsv", "en\tde\nOpen a file\tÖffne eine Datei\n")
    opened = tmp_path / "opened"
    browser = f"sh -c 'echo $0 > {shlex.quote(str(opened))}' %s"
    flags = ["--skip-keys", "quit", "--glossary", "terms.csv", "--memory", "old.tsv"]
    with reviewing(tmp_path, *PROJECT, *flags, BROWSER=browser) as server:
        assert wait_for(lambda: opened.exists() and opened.read_text()).strip() == server.url
        client = Client(server.url)
        rows = client.rows()
        assert [row["key"] for row in rows] == ["open", "save", "doors"]
        found = client.ask("surroundings", place(rows[0]))
        assert found["terms"] and found["matches"]
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(60) == 130
        assert len(server.log.read_text().splitlines()) == 2
    opened.unlink()
    with reviewing(tmp_path, *PROJECT, "--no-browser", BROWSER=browser) as again:
        assert Client(again.url).rows() and not opened.exists()
        assert urlsplit(again.url).port == urlsplit(server.url).port and again.url != server.url


def test_what_cannot_be_reviewed_is_named_before_any_address(tmp_path, monkeypatch):
    folder = drafted(tmp_path)
    monkeypatch.chdir(tmp_path)
    with listen("127.0.0.1", 0) as taken:
        assert_fails(cli("review", *PROJECT, "--port", taken.getsockname()[1]), 2, "choose another")
    assert_fails(cli("review", *PROJECT, "--glossary", "none.csv"), 2, "none.csv")
    assert_fails(cli("review", *PROJECT, "--keys", "nothing"), 2, "no text to review")
    write(folder.target, "{")
    assert_fails(cli("review", *PROJECT), 2, "de.json")


def test_a_missing_extra_is_named_with_its_command(monkeypatch):
    monkeypatch.setattr(extra, "find_spec", lambda name: name != "uvicorn")
    with pytest.raises(InputError, match=r'pip install "\.\[serve\]"'):
        review(project=None)


@pytest.mark.slow
def test_a_sync_that_is_killed_holds_no_save_up(tmp_path):
    folder = drafted(tmp_path)
    hanging = (
        "import sys, time, pathlib\n"
        "from support.projects import Folder\n"
        "from dragoman.projects.run import run\n"
        "def translate(*_):\n"
        "    print(flush=True)\n"
        "    time.sleep(600)\n"
        "run(Folder(pathlib.Path(sys.argv[1]), 'en.json').project, translate)"
    )
    with reviewing(tmp_path, *PROJECT, "--no-browser") as server:
        client = Client(server.url)
        folder.edit("Leave now", "Stay here")
        command = [sys.executable, "-c", hanging, tmp_path]
        with subprocess.Popen(command, cwd=ROOT / "tests", stdout=subprocess.PIPE) as sync:
            try:
                sync.stdout.readline()
                assert client.save(client.rows()[0], "Datei auf").status_code == 429
            finally:
                sync.kill()
        assert client.save(client.rows()[0], "Datei auf").json()["outcome"] == "saved"
    folder.sync()
    assert folder.asked == ["Stay here"] and "Datei auf" in folder.text
