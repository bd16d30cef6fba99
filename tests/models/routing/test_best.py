"""`--quality best` and `--escalate best`, and the `models` commands with a decoder-only model."""

import json
import pickle
import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest
import requests
from click.testing import CliRunner
from support.decoders import save_decoder
from support.models import edit_json
from support.server import serving

import dragoman
from dragoman.checkpoint.config import Origin
from dragoman.checkpoint.decoder_folder import DecoderFolder
from dragoman.cli.app import build
from dragoman.errors import InputError, ModelError, NetworkError, NotOnHubError
from dragoman.models import store
from dragoman.models.importers import hub as hub_importer
from dragoman.models.importers.resolve import locate
from dragoman.models.routing.choosing import find_route
from dragoman.models.routing.preference import Preference
from dragoman.models.routing.served import escalated_to, served_models
from dragoman.runtime.plan import Planner

HY3, HY2, LMT = "tencent/Hy-MT3-1.8B", "tencent/Hy-MT2-1.8B", "NiuTrans/LMT-60-1.7B"
BEST = Preference(quality="best")


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    save_decoder(path := tmp_path_factory.mktemp("decoder"), "hunyuan")
    return path


@pytest.fixture(scope="module")
def imported(checkpoint):
    return DecoderFolder.open(locate(checkpoint))


@pytest.fixture
def hub(imported, toy, tmp_path, monkeypatch):
    """Stands in for the hub's importer, so that no host is called. `offered` holds licences."""
    monkeypatch.setenv("DRAGOMAN_HOME", str(tmp_path / "home"))

    def write(name, out, licence):
        config = replace(imported.config, origin=Origin(name), licence=licence)
        DecoderFolder(shutil.copytree(imported.path, out), config).write_config()

    def import_from_hub(name, out, check):
        state.asked.append(name)
        if name not in state.offered:
            raise state.failure(name)
        check(state.offered[name])
        write(name, out, state.offered[name])

    def install(name, licence="apache-2.0"):
        write(name, store.location(name), licence)

    def install_fast(source, target):
        name = f"Helsinki-NLP/opus-mt-{source}-{target}"
        config = shutil.copytree(toy, store.location(name)) / "config.json"
        edit_json(config, routes=[{"source": source, "target": target}], origin={"name": name})
        return name

    monkeypatch.setattr(hub_importer, "import_from_hub", import_from_hub)
    state = SimpleNamespace(offered={}, asked=[], failure=NotOnHubError)
    state.install, state.install_fast = install, install_fast
    return state


def chosen(source, target):
    return find_route([], source, target, BEST).name


def run(*arguments):
    return CliRunner().invoke(build(), list(map(str, arguments)), catch_exceptions=False).stdout


def test_only_a_refusal_leads_to_the_next_model_that_has_the_pair(hub):
    with pytest.raises(ModelError, match=f"not offer {HY3} or {HY2} or {LMT}; .* -m "):
        chosen("en", "de")
    with pytest.raises(ModelError, match=f"not offer {HY3} or {HY2};"):
        chosen("de", "fr")  # LMT-60 has both, but only with English or Chinese.
    with pytest.raises(ModelError, match=f"not offer {HY3} or {HY2};"):
        chosen("en", "zh-TW")
    hub.offered[LMT], hub.failure = "apache-2.0", NetworkError
    with pytest.raises(NetworkError):
        chosen("sv", "zh")
    hub.failure, hub.asked = NotOnHubError, []
    assert chosen("sv", "zh") == LMT and hub.asked == [HY3, LMT]


def test_an_installed_one_needs_no_request(hub, caplog):
    hub.install(HY2), hub.install(LMT), hub.install("tencent/HY-MT1.5-1.8B")
    assert [chosen("en", "de"), chosen("en", "sv")] == [HY2, LMT] and hub.asked == []
    assert f"models pull {HY3}" in caplog.text


@pytest.mark.parametrize("licence", [None, "other", "gemma", "cc-by-nc-4.0"])
def test_the_card_has_the_last_word(hub, licence):
    hub.offered[HY3] = licence
    for _ in range(2):
        with pytest.raises(ModelError, match=f"card of {HY3} .* not chosen unasked"):
            chosen("en", "de")
        assert find_route([HY3], "en", "de").name == HY3
    hub.install(HY2)
    assert chosen("en", "de") == HY2


def test_other_languages_fall_to_the_fast_model_and_a_pickle_keeps_each_route(hub, caplog):
    hub.install(HY2), hub.install(LMT)
    halves = hub.install_fast("zh", "en"), hub.install_fast("en", "xh")
    translator = dragoman.load(source="zh", target="en,sv,xh", quality="best")
    assert caplog.text.count("none of the best models lists zh to xh") == 1
    assert all(name in repr(translator) for name in (HY2, LMT, *halves))
    assert repr(pickle.loads(pickle.dumps(translator))) == repr(translator)


def test_what_contradicts_it_is_refused(hub, toy):
    for given, words in [
        ({"model": toy, "quality": "best"}, "either -m or --quality best"),
        ({"catalogue": "firefox", "quality": "best"}, "--catalogue firefox"),
        ({"quality": "good"}, "fast or best"),
        ({"source": "de", "target": "de", "quality": "best"}, "two different"),
    ]:
        with pytest.raises(InputError, match=words):
            dragoman.load(**given)
    assert dragoman.load(toy, quality="fast") and hub.asked == []


def test_escalating_to_it(random_encoder, encoder_home, hub, toy, caplog):
    shutil.copytree(encoder_home / "models", store.home() / "models")
    hub.install(HY3)
    planner = Planner()

    def escalation(route):
        return planner.plan(route, {"escalate": "best"}).escalation

    assert escalation(find_route([toy], "en", "de")).route.name == HY3
    for _ in range(2):
        assert not escalation(find_route([toy], "en", "xh"))
        assert not escalation(find_route([], "en", "de", BEST))
    assert caplog.text.count("so nothing is escalated") == 2


def test_a_projects_quality_gives_way_to_the_flags(hub, toy, tmp_path):
    hub.install(HY3)
    (tmp_path / "en.json").write_text('{"a": "The dog."}')
    files = '[[files]]\nsource = "en.json"\nout = "{lang}.json"'
    settings = tmp_path / "dragoman.toml"

    def asks_best(setting, **flags):
        settings.write_text(f'from = "en"\nlanguages = ["de"]\n{setting}\n{files}')
        try:
            dragoman.sync(settings, redo=True, beam=2, guard=False, **flags)
        except InputError as error:
            return f"{HY3} is only asked for its one answer" in str(error) or pytest.fail(error)
        return False

    hub.install_fast("en", "de")
    assert asks_best('quality = "best"')
    assert asks_best('catalogue = "firefox"', quality="best")
    assert asks_best(f'models = "{toy}"', quality="best")
    assert not asks_best('quality = "best"', quality="fast")
    assert not asks_best('quality = "best"', model=toy)


def test_the_server_has_it_only_when_asked(hub, caplog):
    hub.install(LMT)
    fast = [hub.install_fast(*pair) for pair in [("en", "de"), ("en", "xh"), ("fr", "de")]]
    plain, router = served_models([]), served_models([], BEST)
    assert not plain.chat and plain.route("en", "de").name == fast[0]
    pairs = [("en", "de"), ("en", "xh"), ("fr", "de")]
    assert [router.route(*pair).name for pair in pairs] == [LMT, *fast[1:]]
    assert router.targets("fr") == ["de", "en", "zh"]
    assert escalated_to("best", plain).chat.name == LMT and "lacks en-xh, fr-de," in caplog.text
    with serving("--quality", "best", HF_ENDPOINT="http://127.0.0.1:0") as server:
        listed = requests.get(f"{server.url}languages", timeout=60).json()
        assert {"sv", "xh"} <= {each["code"] for each in listed}
        assert server.post("translate", q="Hund", source="sv", target="en").status_code == 200
        assert server.post("translate", q="Hund", source="sv", target="de").status_code == 400


def test_it_is_pulled_listed_and_removed(hub, checkpoint):
    hub.offered[HY3] = "apache-2.0"
    pulled = run("models", "pull", "--quality", "best", "--from", "de", "--to", "fr")
    assert pulled == f"{store.location(HY3)}\n"
    run("models", "pull", checkpoint)
    local, best = map(json.loads, run("models", "list", "--json").splitlines())
    assert local["decoder_only"] and local["pairs"] == [] and "cy" in best["pairs"]
    assert "apache-2.0       decoder-only, " in run("models", "list")
    run("models", "remove", HY3), run("models", "remove", local["name"])
    assert store.installed() == []


def test_work_that_needs_an_encoder_refuses_it_before_the_import(hub, checkpoint, toy, tmp_path):
    for command in [
        ("models", "export", checkpoint, "--format", "ctranslate2", "--out", tmp_path / "out"),
        ("models", "ensemble", toy, checkpoint, "--out", tmp_path / "out"),
        ("finetune", checkpoint, "--train", "corpus.tsv", "--out", tmp_path / "out"),
        ("summarize", "-m", checkpoint, "x"),
        ("parse", "-m", checkpoint, "x"),
    ]:
        with pytest.raises(ModelError, match="is decoder-only"):
            run(*command)
    assert store.installed() == []
