"""A program written against the last release keeps working.

`released.toml` holds that release's surface. Additions pass; a removal or a change fails, and is
mended in the code, never in that file. Only public entry points are used.
"""

import dataclasses
import json
import re
import shutil
import tomllib
from importlib import import_module
from pathlib import Path

import pytest
import requests
import torch
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from support import assert_fails, cli, pdf, surface
from support.models import edit_json
from support.runs import write_config
from support.server import serving

import dragoman
import dragoman.nn
from dragoman.cli.app import build

RELEASED = tomllib.loads(Path(__file__).with_name("released.toml").read_text())
TEXT = "The dog sees the cat."


@pytest.fixture(scope="module")
def translator(toy):
    return dragoman.load(toy, source="en", target="de")


@pytest.fixture(scope="module")
def summarizer(toy, tmp_path_factory):
    folder = shutil.copytree(toy, tmp_path_factory.mktemp("summarizer") / "model")
    edit_json(folder / "config.json", summary={"prefix": "", "search": {"max_length": 8}})
    return dragoman.load(folder)


@pytest.fixture(scope="module")
def parser(tmp_path_factory):
    """It has learnt nothing, but whatever a parser writes is a tree."""
    folder = tmp_path_factory.mktemp("parser")
    trees = (f"( (S (NP (DT the) (NN dog{n})) (VP (VBZ sees))))\n" for n in range(40))
    (folder / "t.mrg").write_text("".join(trees))
    config = write_config(folder / "c.toml", validations=1, averaged=1)
    options = ["--train", folder / "t.mrg", "--config", config, "--steps", 2, "--threads", 1]
    result = cli("train", "--task", "parse", *options, "--out", folder / "out")
    assert result.returncode == 0, result.stderr
    return dragoman.load(folder / "out")


@pytest.fixture(scope="module")
def instances(translator, parser, toy, tmp_path_factory):
    """By the names that their classes had. Some classes are known only by what a call returns."""
    spec = dragoman.nn.TransformerSpec.base(8, encoder_layers=1, decoder_layers=1)
    x = torch.zeros(1, 1, spec.d_model)
    [tree] = parser.parse("the dog1 sees", tokenised=True)
    folder = tmp_path_factory.mktemp("instances")
    (folder / "en").mkdir()
    (folder / "en/a.txt").write_text(TEXT)
    (folder / "en/b.bin").write_text(TEXT)
    (folder / "en.json").write_text(json.dumps({"a": TEXT}))
    report = translator.translate_file(folder / "en", folder / "de", guard=False)
    languages = {"source": "en", "target": "de"}
    synced = dragoman.sync(
        folder / "en.json", str(folder / "{lang}.json"), model=toy, guard=False, **languages
    )
    translation = translator.translate(TEXT, guard=False)
    return {
        "Translator": translator,
        "Translation": translation,
        "Sentence": translation.sentences[0],
        "Report": report,
        "Copy": report.copies[0],
        "Checked": dragoman.check(TEXT, TEXT, rules_only=True, **languages),
        "Synced": synced,
        "SyncedFile": synced.files[0],
        "Attention": translator.attention(TEXT, TEXT),
        "Tree": tree,
        "Bracket": tree.brackets[0],
        "TransformerSpec": spec,
        "Transformer": dragoman.nn.Transformer(spec),
        "Attended": dragoman.nn.scaled_dot_product_attention(x, x, x),
        "KeysValues": dragoman.nn.MultiHeadAttention(spec).keys_values(x),
    }


@pytest.fixture(scope="module")
def find(instances):
    """Gives the function, class or method of a name in `released.toml`."""

    def find(name):
        owner, _, member = name.partition(".")
        modules = [module for module, names in RELEASED["exports"].items() if owner in names]
        found = getattr(import_module(modules[0]), owner) if modules else type(instances[owner])
        return getattr(found, member) if member else found

    return find


def test_names_are_exported():
    for module, names in RELEASED["exports"].items():
        assert set(names) <= set(import_module(module).__all__)
        assert [name for name in names if not hasattr(import_module(module), name)] == []


def test_classes_keep_their_bases(find):
    for name, bases in RELEASED["bases"].items():
        assert set(bases) <= {base.__name__ for base in find(name).__mro__}, name


def test_fields_keep_their_order(find):
    for name, released in RELEASED["fields"].items():
        if issubclass(record := find(name), tuple):
            # One more field would break a caller who unpacks it.
            assert list(record._fields) == released, name
        else:
            now = [field.name for field in dataclasses.fields(record)]
            assert now[: len(released)] == released, name


def test_objects_keep_their_attributes(instances):
    for name, attributes in RELEASED["attributes"].items():
        assert [each for each in attributes if not hasattr(instances[name], each)] == [], name


def test_signatures_take_the_same_calls(find):
    breaks = [
        f"{name}: {message}"
        for name, released in RELEASED["signatures"].items()
        for message in surface.signature_breaks(
            surface.parameters_from(released), surface.parameters_of(find(name))
        )
    ]
    assert breaks == []


def test_str_gives_a_translations_text_and_a_trees_brackets(instances):
    assert str(dragoman.Translation("Hund")) == "Hund"
    assert re.fullmatch(r"\( \(.* the\).* dog1\).* sees\)+", str(instances["Tree"]))


@pytest.mark.parametrize("method", RELEASED["options"])
def test_a_method_takes_its_options(request, translator, random_encoder, tmp_path, method):
    (memory := tmp_path / "memory.tsv").write_text("The house.\tDas Haus.\n")
    (document := tmp_path / "en.txt").write_text(TEXT)
    values = {
        **{"beam": 2, "length_penalty": 0.6, "exact": True, "early_stopping": "never"},
        **{"min_length": 1, "max_length": 20, "no_repeat_ngram": 9},
        **{"alternatives": 1, "split": False, "batch_size": 2, "guard": False, "context": 1},
        **{"glossary": {"dog": "dog"}, "memory": memory},
        **{"formality": "formal", "adapt": False, "check": True},
    }
    model = {"summarize": "summarizer", "parse": "parser"}.get(method, "translator")
    arguments = {"stream": [[TEXT]], "translate_file": [document, tmp_path / "de.txt"]}

    def call(**options):
        function = getattr(request.getfixturevalue(model), method)
        result = function(*arguments.get(method, [TEXT]), **options)
        return list(result) if method == "stream" else result

    for name in RELEASED["options"][method]:
        assert call(**{name: values[name]}), name
    # So an option that passes is known, and not just ignored.
    with pytest.raises(dragoman.InputError, match="no_such_option"):
        call(no_such_option=1)


def test_commands_keep_their_flags_arguments_and_variables():
    now = surface.commands_of(build())
    assert RELEASED["commands"].keys() <= now.keys()
    breaks = [
        f"{command}: {message}"
        for command, released in RELEASED["commands"].items()
        for message in surface.command_breaks(released, now[command])
    ]
    assert breaks == []


def test_ray_needs_no_address(tmp_path):
    # If --ray took the next word for its address, there would be no help.
    result = cli("translate", "-m", tmp_path, "--ray", "--help")
    assert result.returncode == 0 and "--ray" in result.stdout


def test_dragoman_home_is_where_models_are_installed(toy, tmp_path):
    shutil.copytree(toy, tmp_path / "models" / "toy")
    result = cli("models", "list", "--json", DRAGOMAN_HOME=str(tmp_path))
    assert json.loads(result.stdout)["name"] == "toy"


def test_dragoman_isa_chooses_the_kernels(toy):
    assert cli("translate", "-m", toy, TEXT, DRAGOMAN_ISA="portable").returncode == 0
    assert_fails(cli("translate", "-m", toy, TEXT, DRAGOMAN_ISA="abacus"), 2, "DRAGOMAN_ISA")


def test_dragoman_firefox_index_is_where_mozillas_models_are_looked_up():
    index = "http://127.0.0.1:0/promised.json"
    result = cli("models", "pull", "firefox:en-de", DRAGOMAN_FIREFOX_INDEX=index)
    assert result.returncode != 0 and index in result.stderr


def test_dragoman_fonts_adds_a_folder_of_fonts(toy, tmp_path):
    letter = "\u0378"  # Unicode has not assigned it, so no installed font has it.
    font, names = FontBuilder(1000), [".notdef", "letter"]
    font.setupGlyphOrder(names)
    font.setupCharacterMap({ord(letter): "letter"})
    font.setupGlyf({name: TTGlyphPen(None).glyph() for name in names})
    font.setupHorizontalMetrics(dict.fromkeys(names, (500, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Rare", "styleName": "Regular", "psName": "Rare"})
    font.setupOS2(fsType=0)
    font.setupPost()
    font.save(tmp_path / "Rare.ttf")
    (tmp_path / "en.pdf").write_bytes(pdf.build(pdf.line(TEXT)))
    (tmp_path / "memory.tsv").write_text(f"{TEXT}\tHund{letter}\n")
    options = ["-m", toy, "--from", "en", "--to", "de", "--memory", tmp_path / "memory.tsv"]
    command = ["translate", *options, "-i", tmp_path / "en.pdf", "-o", tmp_path / "de.pdf"]
    assert_fails(cli(*command), 2, "DRAGOMAN_FONTS")
    result = cli(*command, DRAGOMAN_FONTS=str(tmp_path))
    assert result.returncode == 0, result.stderr


def test_json_keeps_its_keys(toy, random_encoder, tmp_path):
    def first(*arguments):
        result = cli(*arguments, "--json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout.splitlines()[0])

    def printed(*arguments):
        return first("translate", "-m", toy, "--no-guard", *arguments)

    source, xliff = tmp_path / "en.txt", tmp_path / "de.xlf"
    languages = "--from", "en", "--to", "de"
    source.write_text(TEXT)
    dragoman.extract(source, xliff, model=toy, source="en", target="de", guard=False)
    several = printed(TEXT, "--alternatives", 1)
    records = {
        "line": printed(TEXT),
        "with_alternatives": several,
        "alternative": several["alternatives"][0],
        "document": printed("-i", source, "-o", tmp_path / "de.txt"),
        "with_check": printed(TEXT, "--check", *languages),
        "check": first("check", source, tmp_path / "de.txt", "--rules-only", *languages),
        "sync": first("sync", source, "-o", tmp_path / "{lang}/a.txt", "-m", toy, *languages),
        "merge": first("merge", source, xliff, "-o", tmp_path / "merged.txt"),
        "available": first("models", "list", "--available"),
    }
    for name, keys in RELEASED["json"].items():
        assert set(keys) <= records[name].keys(), name


def test_the_server_keeps_its_routes_and_their_parameters(toy, tmp_path):
    model = shutil.copytree(toy, tmp_path / "model")
    edit_json(model / "config.json", routes=[{"source": "en", "target": "de"}])
    with serving("-m", model, DRAGOMAN_PREFIX="/behind") as server:
        assert server.url.endswith("/behind/")
        now = surface.routes_of(requests.get(f"{server.url}openapi.json", timeout=60).json())
    assert RELEASED["routes"].keys() <= now.keys()
    breaks = [
        f"{route}: {message}"
        for route, released in RELEASED["routes"].items()
        for message in surface.route_breaks(released, now[route])
    ]
    assert breaks == []


# The comparisons themselves: each has to pass an addition, and to name a break.


@pytest.mark.parametrize(
    ("now", "expected"),
    [
        ("a, b=1, new=0, *, c=2, newer=0, **options", []),
        ("a=0, b=1, c=2, **rest", []),
        ("a, *, c=2, **options", ["b is gone"]),
        ("a, b=1, *, c=2", ["**options is gone"]),
        ("a, new=0, b=1, *, c=2, **options", ["b has moved"]),
        ("a, *, b=1, c=2, **options", ["b is now keyword-only"]),
        ("a, b=1, *, c=3, **options", ["c has another default"]),
        ("a, b=1, *, c=2, new, **options", ["new is newly required"]),
    ],
)
def test_a_broken_signature_is_noticed(now, expected):
    released = surface.parameters_from("a, b=1, *, c=2, **options")
    assert list(surface.signature_breaks(released, surface.parameters_from(now))) == expected


@pytest.mark.parametrize(
    ("spellings", "changes", "expected"),
    [
        ("-n --number --count", {"takes": "float", "default": [4], "min": 0}, []),
        ("--number", {}, ["-n is gone"]),
        ("-n --number", {"takes": "nothing"}, ["-n takes other values"]),
        ("-n --number", {"values": 2}, ["-n takes other values"]),
        ("-n --number", {"repeats": False}, ["-n no longer repeats"]),
        ("-n --number", {"default": 5}, ["-n has another default"]),
        ("-n --number", {"max": 9}, ["-n has a narrower range"]),
        ("-n --number", {"variable": "M"}, ["-n no longer reads N"]),
        ("-n --number", {"required": True}, ["-n --number is newly required"]),
    ],
)
def test_a_broken_flag_is_noticed(spellings, changes, expected):
    flag = {"takes": "int", "repeats": True, "default": 4, "min": 1, "variable": "N"}
    now = {spellings: flag | changes, "--new": {"takes": "text"}}
    assert list(surface.command_breaks({"-n --number": flag}, now))[:1] == expected


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"required": [], "optional": ["q", "to", "new"], "choices": {"to": ["a", "b", "c"]}}, []),
        ({"required": []}, ["q is gone"]),
        ({"required": ["q", "new"]}, ["new is newly required"]),
        ({"defaults": {"to": "b"}}, ["to has another default"]),
        ({"choices": {"to": ["a"]}}, ["to has fewer choices"]),
        ({"body": []}, ["a body of json is no longer taken"]),
    ],
)
def test_a_broken_route_is_noticed(changes, expected):
    route = {"body": ["json"], "required": ["q"], "optional": ["to"]}
    route |= {"defaults": {"to": "a"}, "choices": {"to": ["a", "b"]}}
    assert list(surface.route_breaks(route, route | changes)) == expected
