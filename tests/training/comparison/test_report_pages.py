"""The reports of a real, short `train` and `compare`, in a browser."""

from xml.etree import ElementTree

import pytest
from support import cli
from support.axe import serious_violations
from support.layout import DESKTOP, PHONE, assert_readable
from support.runs import write_config, write_corpus

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["train", "compare"])
def report(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    options = ["--train", write_corpus(folder / "t.tsv"), "--from", "en", "--to", "de"]
    options += ["--config", write_config(folder / "c"), "--steps", 60, "--out", folder / "o"]
    result = cli(request.param, *options, "--threads", 1, "--precision", "float32")
    assert result.returncode == 0, result.stderr
    if request.param == "compare":
        assert len(ElementTree.parse(folder / "o/plots.svg").findall("*/*[@id='axes_4']")) == 1
    return (folder / "o/report.html").as_uri()


@pytest.mark.parametrize("size", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_plots_and_tables_can_be_read(page, report, size):
    page.set_viewport_size(size)
    page.goto(report)
    assert_readable(page)
    one, other = (page.locator("svg").nth(n).bounding_box() for n in (0, 1))
    assert (one["y"] < other["y"]) == (size is PHONE)
    narrowest = "cells => Math.min(...cells.map((cell) => cell.offsetWidth))"
    assert page.locator("td div").evaluate_all(narrowest) > (150 if size is PHONE else 30)


def test_the_plots_take_the_colours_of_a_dark_page(page, report):
    page.emulate_media(color_scheme="dark")
    page.goto(report)
    fills = page.locator("svg text").evaluate_all("all => all.map((e) => getComputedStyle(e).fill)")
    assert set(fills) == {page.evaluate("getComputedStyle(document.body).color")}
    assert "#ffffff" not in page.content() and "rgb(0, 0, 0)" not in fills


@pytest.mark.parametrize("size", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_axe_finds_nothing_serious(page, report, size):
    page.set_viewport_size(size)
    page.goto(report)
    assert serious_violations(page) == []
