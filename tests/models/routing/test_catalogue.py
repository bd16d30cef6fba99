import json
import re
from dataclasses import replace
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from support import T5_SMALL, assert_fails, cli, shared

import dragoman
from dragoman.checkpoint.config import LanguagePair, Origin
from dragoman.checkpoint.folder import ModelFolder
from dragoman.cli.app import build
from dragoman.errors import InputError, ModelError, NetworkError, NotOnHubError
from dragoman.models import store
from dragoman.models.routing import choosing
from dragoman.models.routing import known_models as catalogue
from dragoman.models.routing.choosing import find_route
from dragoman.models.routing.preference import Preference
from dragoman.models.routing.router import NoRouteError
from dragoman.models.routing.served import served_models

OPUS = "Helsinki-NLP/opus-mt-"


@pytest.fixture
def remote(toy, tmp_path, monkeypatch):
    """Stands in for `resolve`, so that no host is called."""
    monkeypatch.setenv("DRAGOMAN_HOME", str(tmp_path / "home"))
    config, offered, asked = ModelFolder.open(toy).config, {}, []

    def offer(name, pair, licence=None, installed=False):
        """`pair` is like en-de, or for a group like "de nl-en"."""
        sources, targets = (side.replace("_", "-").split() for side in pair.split("-"))
        only, members = (None, tuple(sources)) if sources[1:] else (sources[0], ())
        routes = tuple(LanguagePair(only, target) for target in targets)
        origin = Origin(name, family="firefox" if name.startswith("firefox:") else None)
        changed = replace(config, routes=routes, sources=members, origin=origin, licence=licence)
        offered[name] = ModelFolder(toy, changed)
        if installed:
            store.location(name).mkdir(parents=True)
            ModelFolder(store.location(name), changed).write_config(changed)

    def resolve(name):
        asked.append(name)
        if name not in offered:
            raise state.failure(name)
        return offered[name]

    monkeypatch.setattr(choosing, "resolve", resolve)
    monkeypatch.setattr(choosing, "open_any", resolve)
    return (state := SimpleNamespace(offer=offer, asked=asked, failure=NotOnHubError))


def chosen(source, target, catalogue=None):
    return [leg.folder.name for leg in find_route([], source, target, Preference(catalogue)).legs]


def test_each_name_is_in_the_lists():
    files, facts = shared("data/model-files"), shared("facts.md").read_text()
    known = set((files / "opus-mt-names-2021.txt").read_text().split())
    known |= {OPUS + folder.name for folder in files.iterdir()}
    existing = re.findall(r"`(.+?)`", re.search(r"These exist: (.*?)\. ", facts)[1])
    known |= {f"Helsinki-NLP/{n}" if n.startswith("opus") else OPUS + n for n in existing}
    known |= set(re.findall(r"`([\w-]+/[\w.-]+)`", facts))
    nllb = json.loads((files / "nllb-200-1.3B/tokenizer_config.json").read_text())
    names = {e.name for pair in catalogue.best_entries() for e in catalogue.entries(*pair)}
    assert names - known == {nllb["name_or_path"]}
    assert f"{OPUS}tc-big-en-ko" not in names


def test_all_of_firefoxs_languages_but_korean_have_a_free_model_each_way():
    text = shared("firefox-models.md").read_text()
    codes = re.search(r"languages \(.*?\): ([a-z ]+)\.", text)[1].split()
    free = {pair for pair, e in catalogue.best_entries().items() if "-nc-" not in e.licence}
    assert len(codes) == 50
    assert [code for code in codes if not {("en", code), (code, "en")} <= free] == ["ko"]


@pytest.mark.parametrize(
    ("pair", "names"),
    [
        ("en de", [f"{OPUS}en-de", T5_SMALL]),
        ("de fr", [f"{OPUS}de-fr"]),
        ("en sw", [f"{OPUS}en-sw"]),
        ("fr-ca en", [f"{OPUS}tc-big-fr-en", f"{OPUS}fr-en"]),
        ("en no", [f"{OPUS}tc-big-en-gmq", f"{OPUS}en-no"]),
        ("en pt-br", [f"{OPUS}tc-big-en-pt", f"{OPUS}en-pt"]),
        ("en tr", [f"{OPUS}tc-big-en-tr", f"{OPUS}en-trk", f"{OPUS}en-tr"]),
        ("en ko", [f"{OPUS}en-ko"]),
    ],
)
def test_candidates(pair, names):
    assert catalogue.candidates(*pair.split()) == names


def test_a_pair_with_no_direct_model_goes_through_english(remote):
    remote.offer(f"{OPUS}tc-big-el-en", "el-en")
    remote.offer("Helsinki-NLP/opus-tatoeba-en-ja", "en-ja")
    assert chosen("el", "ja") == [f"{OPUS}tc-big-el-en", "Helsinki-NLP/opus-tatoeba-en-ja"]
    assert remote.asked[0] == f"{OPUS}el-ja"


def test_a_model_that_an_earlier_catalogue_installed_needs_no_request(remote, caplog):
    remote.offer(f"{OPUS}fr-en", "fr-en", installed=True)
    assert chosen("fr", "en") == remote.asked == [f"{OPUS}fr-en"]
    assert f"models pull {OPUS}tc-big-fr-en" in caplog.text


def test_a_dead_network_is_not_taken_for_a_missing_model(remote):
    remote.failure = NetworkError
    with pytest.raises(NetworkError, match="tc-big-en-gmq"):
        chosen("en", "nb")


def test_a_non_commercial_model_is_never_chosen_unasked(remote):
    remote.offer(nllb := "facebook/nllb-200-distilled-600M", "en-ko", "cc-by-nc-4.0", True)
    with pytest.raises(ModelError, match=f"-m {nllb} translates en-ko, but not for commercial"):
        chosen("en", "ko")
    assert nllb not in remote.asked
    remote.offer(f"{OPUS}en-sw", "en-sw", "cc-by-nc-sa-4.0")
    with pytest.raises(ModelError, match="not chosen unasked"):
        chosen("en", "sw")
    remote.offer(f"{OPUS}en-fi", "en-fi", installed=True)
    assert [folder.name for folder in served_models([]).folders] == [f"{OPUS}en-fi"]
    assert [folder.name for folder in served_models([nllb]).folders] == [nllb]


@pytest.mark.parametrize(
    ("source", "target", "name", "pair"),
    [
        ("en", "fa", "en-iir", "en-fa"),
        ("fa-IR", "en", "iir-en", "fa-en"),
        ("en", "kn", "en-dra", "en-kn"),
        ("en", "te", "en-dra", "en-te"),
        ("de", "ta", "en-dra", "en-ta"),
        ("kn", "de", "dra-en", "kn-en"),
        ("en", "ig", "en-ig", "en-ig"),
    ],
)
def test_a_weak_model_is_never_chosen_unasked(remote, source, target, name, pair):
    remote.offer(OPUS + name, pair, installed=True)
    for half in ("de-en", "en-de"):
        remote.offer(OPUS + half, half)
    with pytest.raises(ModelError, match=f"-m {OPUS}{name} translates .* BLEU of only"):
        chosen(source, target)
    assert not {OPUS + name, f"{OPUS}de-en", f"{OPUS}en-de"} & set(remote.asked)
    assert find_route([OPUS + name], *pair.split("-")).legs[0].folder.name == OPUS + name


def test_a_server_leaves_out_the_weak_pairs_of_installed_models(remote):
    remote.offer(f"{OPUS}dra-en", "kn ta-en", installed=True)
    remote.offer(f"{OPUS}en-dra", "en-kn ml te", installed=True)
    remote.offer(f"{OPUS}en-iir", "en-fa", installed=True)
    router = served_models([])
    assert (router.sources, router.targets("en")) == (["en", "ta"], ["ml"])
    assert chosen("ta", "en") == [f"{OPUS}dra-en"]
    assert served_models([f"{OPUS}en-iir"]).targets("en") == ["fa"]


def test_a_server_takes_the_direct_model_and_then_the_catalogues_better_one(remote):
    pairs = {"mul-en": "fr ms ru-en", "ru-en": "ru-en", "fr-en": "fr-en", "tc-big-fr-en": "fr-en"}
    for name, pair in pairs.items():
        remote.offer(OPUS + name, pair, installed=True)
    router = served_models([])
    names = [router.leg(source, "en").folder.name for source in ("ru", "fr", "ms")]
    assert names == [f"{OPUS}ru-en", f"{OPUS}tc-big-fr-en", f"{OPUS}mul-en"]


def test_firefox_has_a_model_for_each_script(remote):
    for pair in ("en-zh", "zh-en", "en-zh_hant", "zh_hant-en", "de-en"):
        remote.offer(f"firefox:{pair}", pair)
    assert chosen("de", "zh-Hant", "firefox") == ["firefox:de-en", "firefox:en-zh_hant"]
    assert chosen("zh-TW", "en", "firefox") == ["firefox:zh_hant-en"]
    assert chosen("en", "zh-Hans", "firefox") == ["firefox:en-zh"]
    with pytest.raises(NoRouteError):
        served_models(["firefox:zh-en"]).route("zh-hant", "en")


def test_firefoxs_models_are_asked_for_only_by_name(remote):
    for pair in ("nb-en", "en-pt", "en-de"):
        remote.offer(f"firefox:{pair}", pair)
    with pytest.raises(ModelError, match="--catalogue firefox"):
        chosen("no", "pt-BR")
    assert not any("firefox" in name for name in remote.asked)
    remote.asked.clear()
    assert chosen("no", "pt-BR", "firefox") == remote.asked == ["firefox:nb-en", "firefox:en-pt"]
    assert "firefox:en-de" in repr(dragoman.load(catalogue="firefox", threads=1))
    remote.offer(f"{OPUS}en-fi", "en-fi", installed=True)
    assert [folder.name for folder in served_models([], Preference("firefox")).folders] == [
        "firefox:en-de"
    ]


@pytest.mark.parametrize(
    "command",
    ["translate dog", "score T T", "evaluate T T", "attention dog -o T.html", "models pull"],
)
def test_each_command_takes_the_catalogue(remote, tmp_path, command):
    remote.offer("firefox:en-pt", "en-pt")
    (text := tmp_path / "text").write_text("The dog.\n")
    arguments = [word.replace("T", str(text)) for word in command.split()]
    flags = ["--catalogue", "firefox", "--from", "en", "--to", "pt"]
    result = CliRunner().invoke(build(), [*arguments, *flags], catch_exceptions=False)
    assert result.exit_code == 0 and remote.asked == ["firefox:en-pt"]


def test_bad_choices_of_a_catalogue(remote, toy):
    with pytest.raises(InputError, match="either -m or --catalogue"):
        dragoman.load(toy, catalogue="firefox")
    assert_fails(cli("translate", "--catalogue", "opus", "x"), 2, "'opus'", "hub or firefox")


def test_the_catalogue_is_listed():
    lines = cli("models", "list", "--available", "--json").stdout.splitlines()
    records = {(r["source"], r["target"]): r for r in map(json.loads, lines[:-3])}
    assert len(records) == len(lines) - 3 == 100
    best = {"name": "tencent/Hy-MT3-1.8B", "quality": "best", "bytes": 3_582_160_896}
    assert best.items() <= json.loads(lines[-3]).items()
    assert records["zh", "en"] == {
        **{"source": "zh", "target": "en", "name": f"{OPUS}zh-en", "bytes": 309_936_036},
        **{"licence": "cc-by-4.0", "non_commercial": False, "installed": False},
    }
    plain = cli("models", "list", "--available").stdout
    assert re.search(r"^en-ko +facebook/nllb\S+ +cc-by-nc-4.0, only with -m$", plain, re.M)
    assert re.search(r"^best +NiuTrans/LMT\S+ +3400 MB +apache-2.0, 60 languages to", plain, re.M)
    assert records["en", "fa"]["low_bleu"] == 3.4
    assert re.search(r"^en-fa .* BLEU 3.4, only with -m$", plain, re.M)
