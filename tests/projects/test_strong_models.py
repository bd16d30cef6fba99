"""`sync`, `extract` and `evaluate` with an endpoint."""

import json
from contextlib import suppress

import pytest
import tenacity
from support import cli
from support.endpoint import endpoint, error
from support.projects import write

import dragoman
from dragoman.runtime.endpoint import client

TABLE = {"Port": "Port", "Hide": "Ausblenden", "Help": "Hilfe", "It rains.": "Es regnet."}
STRINGS = """<resources>
<string name="a">Hide all</string>
<string name="b">Hide none</string>
<!-- Where the server listens -->
<string name="port">Port</string>
<string name="hide">Hide</string>
</resources>"""


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.setattr(client, "_BACKOFF", tenacity.wait_none())
    monkeypatch.chdir(tmp_path)


def configure(root, model, top="", files=""):
    settings = f'languages = ["de"]\nmodels = "{model}"\n{top}\n'
    write(root / "dragoman.toml", settings + f'[[files]]\nsource = "en"\nout = "{{lang}}"\n{files}')


def test_sync_tells_the_model_what_the_project_knows(tmp_path):
    write(tmp_path / "en/strings.xml", STRINGS)
    ours = '<string name="a">Alle verbergen</string><string name="b">Nichts verbergen</string>'
    write(tmp_path / "de/strings.xml", f"<resources>{ours}</resources>")
    write(tmp_path / "en/page.md", "# Help\n\nIt rains.\n")
    write(tmp_path / "de/page.md", "# Hilfe\n")
    with endpoint(TABLE) as mock:
        told = 'instructions = { all = "For routers.", de = "Say du." }'
        configure(tmp_path, mock.model, told, 'instructions = "Keep it short."')
        outcome = dragoman.sync(report="r.jsonl")
    assert sorted(mock.texts) == ["Hide", "It rains.", "Port"] and outcome.usage.requests == 3
    assert "For routers.\nSay du.\nKeep it short." in mock.prompt_for("Port")
    assert all(each in mock.prompt_for("Port") for each in ("key: port", "listens", "Hide none"))
    assert "Alle verbergen" in mock.prompt_for("Hide") and "Help" in mock.prompt_for("It rains.")
    assert (tmp_path / "de/page.md").read_text().endswith("Es regnet.\n")
    rows = map(json.loads, (tmp_path / "r.jsonl").read_text().splitlines())
    assert {row.get("model") for row in rows} == {"strong"}


def test_only_redo_asks_again_and_no_draft_is_an_example(tmp_path):
    write(tmp_path / "en/a.json", '{"a": "Hide"}')
    with endpoint({"Hide": "Fell", "Hide it": "Ausblenden"}) as mock:
        configure(tmp_path, mock.model)
        dragoman.sync()
        write(tmp_path / "en/b.json", '{"a": "Hide it"}')
        dragoman.sync()
        assert "Fell" not in mock.prompt_for("Hide it")
        mock.answer = lambda request: "Verbergen"
        dragoman.sync(redo=True)
    assert len(mock.requests) == 4 and "Verbergen" in (tmp_path / "de/a.json").read_text()


def test_a_text_that_got_no_answer_is_asked_for_by_the_next_sync(tmp_path):
    write(tmp_path / "en/a.json", '{"a": "Hide", "b": "Help"}')
    write(tmp_path / "en/b.md", "It rains.\n")
    with endpoint(lambda r: "Hilfe" if r.text in (None, "Help") else error(500, "Bad")) as mock:
        configure(tmp_path, mock.model)
        assert len(dragoman.sync().review) == 2 and dragoman.sync(check=True).due
        mock.answer = lambda request: TABLE[request.text]
        assert not dragoman.sync().review
    assert json.loads((tmp_path / "de/a.json").read_text()) == {"a": "Ausblenden", "b": "Hilfe"}
    assert (tmp_path / "de/b.md").read_text() == "Es regnet.\n"


def test_files_that_were_finished_are_written_before_the_error(tmp_path):
    write(tmp_path / "en/a.json", '{"a": "Hide"}')
    write(tmp_path / "en/b.json", '{"a": "Help"}')
    write(tmp_path / "de/b.json", "{}")
    spent = error(402, "No credit")
    with endpoint(lambda request: spent if request.text == "Help" else "Ausblenden") as mock:
        configure(tmp_path, mock.model)
        with pytest.raises(dragoman.EndpointError, match="quota"):
            dragoman.sync()
    assert "Ausblenden" in (tmp_path / "de/a.json").read_text()
    assert (tmp_path / "de/b.json").read_text() == "{}"
    assert [file.due for file in dragoman.sync(check=True).files] == [False, True]


@pytest.mark.parametrize("key", ["models", "escalate"])
def test_a_projects_file_alone_sends_no_text_off_this_machine(tmp_path, key, monkeypatch):
    monkeypatch.setattr(client.Connection, "post", None)
    write(tmp_path / "en/a.json", '{"a": "Hide"}')
    far, near = "https://model.invalid/v1#a", "http://127.0.0.1:9/v1#a"
    configure(tmp_path, *((far, "") if key == "models" else (near, f'escalate = "{far}"')))
    with pytest.raises(dragoman.ModelError, match=r"would send your text to model\.invalid"):
        dragoman.sync()


def test_extract_and_evaluate_take_an_endpoint(tmp_path):
    write(tmp_path / "en.xml", STRINGS)
    write(tmp_path / "a.en", "It rains.\n")
    write(tmp_path / "a.de", "Es regnet.\n")
    with endpoint(
        lambda request: TABLE.get(
            request.text, "Nichts verbergen" if "none" in request.text else "Alle verbergen"
        )
    ) as mock:
        report = dragoman.extract("en.xml", "de.xlf", model=mock.model)
        scores = json.loads(cli("evaluate", "a.en", "a.de", "-m", mock.model, "--json").stdout)
    assert "listens" in mock.prompt_for("Port") and report.usage.requests == 4
    assert "Ausblenden" in (tmp_path / "de.xlf").read_text()
    assert (scores["chrf"], scores["usage"]["requests"]) == (100, 1)


def test_a_label_that_another_key_has_is_asked_for_with_that_example(tmp_path):
    long = "Write your own post"
    source = {"noun": "Post", "a": long, "verb": "Post", "b": long}
    write(tmp_path / "en/a.json", json.dumps(source))
    write(tmp_path / "de/a.json", '{"noun": "Beitrag", "a": "Schreib etwas"}')
    with endpoint({"Post": "Posten"}) as mock:
        configure(tmp_path, mock.model)
        dragoman.sync()
    found = json.loads((tmp_path / "de/a.json").read_text())
    assert (found["verb"], found["b"]) == ("Posten", "Schreib etwas")
    assert mock.texts == ["Post"] and "Beitrag" in mock.prompt_for("Post")


def test_a_text_with_no_usable_answer_stays_due(tmp_path):
    write(tmp_path / "en/a.json", '{"a": "Hide %s"}')
    with endpoint(lambda request: "Ausblenden") as mock:
        configure(tmp_path, mock.model)
        assert dragoman.sync().review and dragoman.sync(check=True).due
        mock.answer = lambda request: "%s ausblenden"
        assert not dragoman.sync(model=f"{mock.base}#better").review


def test_a_redo_that_its_budget_stops_goes_on_and_then_ends(tmp_path):
    write(tmp_path / "en/a.json", json.dumps({f"k{n}": f"Room {n}" for n in range(12)}))
    with endpoint(lambda request: request.text.replace("Room", "Raum")) as mock:
        configure(tmp_path, mock.model)
        dragoman.sync(target="de,nl")
        runs = 0
        while (runs := runs + 1) < 10:
            with suppress(dragoman.EndpointError):
                dragoman.sync(target="de,nl", redo=True, token_budget=1500)
                break
        assert 1 < runs < 10 and len(mock.requests) == 2 * 24
        dragoman.sync(target="de,nl", redo=True)
    assert len(mock.requests) == 3 * 24


@pytest.mark.parametrize(
    ("name", "layout"), [("en.json", '{{"a": "{}", "b": "{}"}}'), ("en.md", "{}\n\n{}\n")]
)
def test_a_persons_wording_stays_while_the_model_gives_nothing(tmp_path, name, layout):
    source, target = tmp_path / name, tmp_path / name.replace("en", "de")

    def synced(answer, **how):
        with endpoint(answer) as mock:
            out = str(tmp_path / name.replace("en", "{lang}"))
            dragoman.sync(source, out=out, to="de", model=mock.model, lock=tmp_path / "lock", **how)
        return target.read_text()

    source.write_text(layout.format("Show the map", "Delete the file"))
    target.write_text(layout.format("Karte zeigen", "Datei löschen"))
    synced(TABLE)
    source.write_text(layout.format("Show the large map", "Delete the file %s"))
    assert synced(lambda request: " ") == layout.format("Karte zeigen", "Delete the file %s")
    answers = {"Show the large map": "Große Karte zeigen", "Delete the file %s": "Datei %s löschen"}
    assert synced(answers) == layout.format(*answers.values())
    assert synced(lambda request: " ", redo=True) == layout.format(*answers.values())
