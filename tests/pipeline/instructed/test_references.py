"""An endpoint answers with professionals' translations, which must arrive in their very words."""

import json
import re

import pytest
from lxml import etree
from support import shared
from support.endpoint import endpoint

import dragoman

FLORES = "de fr es ru zh ja ar hi tr".split()


def assert_arrive(arrived, expected, requests):
    same = sum(one.strip() == other.strip() for one, other in zip(arrived, expected, strict=True))
    print(f"{same / len(expected):.2%} arrive, in {requests / len(expected):.3f} requests each")
    assert same >= 0.99 * len(expected) and requests <= 1.05 * len(expected)


def assert_lines_arrive(sources, references, target):
    table = dict(zip(map(str.strip, sources), references, strict=True))
    with endpoint(table) as mock:
        done = dragoman.load(mock.model, source="en", target=target).translate(
            sources, typography=False
        )
    expected = [table[source.strip()] for source in sources]
    assert_arrive([each.text for each in done], expected, len(mock.requests))


@pytest.mark.slow
@pytest.mark.parametrize("target", FLORES)
def test_flores(target):
    sources, references = (
        shared(f"data/flores/devtest.{code}").read_text().splitlines() for code in ("en", target)
    )
    assert_lines_arrive(sources, references, target)


@pytest.mark.slow
@pytest.mark.parametrize("target", ["de", "fr"])
def test_segments_with_tags(target):
    sources, references = (
        json.loads(shared(f"data/xml-markup/en{target}_{code}_dev.json").read_text())["text"]
        for code in ("en", target)
    )
    assert_lines_arrive(list(sources.values()), [references[id] for id in sources], target)


def json_strings(path):
    def flat(value, key):
        if isinstance(value, dict):
            return {k: v for name in value for k, v in flat(value[name], (*key, name)).items()}
        return {".".join(key): value}

    return flat(json.loads(path.read_text()), ())


def android_strings(path):
    def text(element):
        inner = etree.tostring(element, encoding="unicode", with_tail=False)
        inner = (
            "".join(element.itertext())
            if not len(element)
            else inner[inner.find(">") + 1 : inner.rfind("<")]
        )
        inner = re.sub(r"\\u([\da-fA-F]{4})", lambda m: chr(int(m[1], 16)), " ".join(inner.split()))
        return re.sub(r"\\(.)|\"", lambda m: "\n" if m[1] == "n" else m[1] or "", inner)

    return {
        (
            element.get("name") or f"{element.getparent().get('name')}/{element.get('quantity')}"
        ): text(element)
        for element in etree.parse(path).iter("string", "item")
        if element.get("translatable") != "false"
    }


@pytest.mark.parametrize(
    ("app", "suffix", "read"),
    [("excalidraw", "json", json_strings), ("antennapod", "xml", android_strings)],
)
def test_apps(app, suffix, read, tmp_path):
    folder = shared(f"data/releases/{app}/new")
    sources, references = (
        read(folder / f"en.{suffix}"),
        read(folder / f"de.{suffix}"),
    )
    references = {key: text for key, text in references.items() if text and key in sources}

    def answer(request):
        key = re.search("The string's key: (.*)", request.prompt)[1]
        plural = re.search('plural form "(.*?)"', request.prompt)
        return references.get(f"{key}/{plural[1]}" if plural else key) or references.get(key, "…")

    with endpoint(answer) as mock:
        translator = dragoman.load(mock.model, source="en", target="de")
        translator.translate_file(
            folder / f"en.{suffix}", out := tmp_path / f"de.{suffix}", typography=False
        )
    arrived = read(out)
    requests = sum(answer(request) != "…" for request in mock.requests)
    assert_arrive([arrived[key] for key in references], list(references.values()), requests)
