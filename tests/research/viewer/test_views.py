"""The viewer as a reader uses it: by mouse and by keyboard, on a phone, and in a frame."""

from dataclasses import replace
from decimal import Decimal
from importlib.resources import files

import numpy as np
import pytest
from playwright.sync_api import expect
from support.axe import serious_violations
from support.layout import DESKTOP, PHONE, assert_readable
from support.models import SPECS, save_ours
from support.web import is_uncovered

import dragoman
from dragoman.backends.trace import trace
from dragoman.boundary import TokenPair
from dragoman.research.viewer.packing import packed

TEXT = "The dog sees the street because it was tired"
VIEWS = ("lines", "maps", "steps", "positions", "neighbours", "output")


@pytest.fixture(scope="module")
def seen(t5):
    return t5.attention(TEXT)


@pytest.fixture(scope="module")
def saved(seen, tmp_path_factory):
    seen.save(path := tmp_path_factory.mktemp("viewer") / "page.html")
    return path


@pytest.fixture
def viewer(page, saved):
    page.goto(saved.as_uri())
    return page


@pytest.fixture(scope="module")
def student(tmp_path_factory):
    """It scales its scores, adds positions, and has fewer layers in the decoder."""
    spec = replace(SPECS["marian"], encoder_layers=3, decoder_layers=1)
    folder = save_ours(tmp_path_factory.mktemp("student"), spec)
    return dragoman.load(folder.path).attention("The dog sees Anna.", "A red cat.")


def word(page, side, name):
    return page.locator(f"#{side} button").filter(has=page.get_by_text(name, exact=True))


def numbers(texts):
    return np.array([Decimal(text.replace("−", "-")) for text in texts])


def vector(page, name):
    text = page.locator(".vector", has_text=name).locator("code").inner_text()
    return numbers(text.split()[2:-1])


def test_the_residual_adds_up_to_the_digits_shown_and_is_true(viewer, seen, t5_model):
    pair = TokenPair(t5_model.source_ids(TEXT), t5_model.target_ids(seen.translation)[:-1])
    blocks = trace(t5_model.folder, pair).blocks
    viewer.click("#view-steps")
    for kind, layer in (("encoder", 5), ("decoder", 3), ("cross", 5)):
        viewer.select_option("#kind", kind)
        viewer.select_option("#layer", index=layer)
        viewer.select_option("#piece", index=2)
        one, other, total = (vector(viewer, n) for n in ("sublayer's input", "W^O", "The sum"))
        assert (one + other == total).all()
        inner = blocks[kind][layer].inner
        assert np.abs(inner["input"][2]).max() > 100  # 16 bits would not hold three decimals.
        for shown, name in ((one, "input"), (other, "output")):
            assert np.abs(shown.astype(float) - inner[name][2, :6]).max() < 5.1e-4


def test_the_softmax_follows_from_the_digits_shown(viewer, student):
    def columns(count):
        viewer.click("#view-steps")
        viewer.click("#head-2")
        shown = numbers(viewer.locator("#scores td.number").all_inner_texts())
        return shown.astype(float).reshape(-1, count).T

    def assert_is_softmax(weights, scores):
        assert np.abs(np.exp(scores) / np.exp(scores).sum() - weights).max() <= 5.0001e-5

    _, scaled, bias, weights = columns(4)
    assert_is_softmax(weights, scaled + bias)
    viewer.set_content(student.html())
    scores, scaled, weights = columns(3)
    assert np.abs(scores / SPECS["marian"].d_k ** 0.5 - scaled).max() <= 5.0001e-5
    assert_is_softmax(weights, scaled)


def test_values_of_any_size_reach_the_page_exactly(page):
    values = np.array([[0, -0.001, 0.064, -8.192], [1048.576, -3e6, 2**33, 0.5]], np.float32)
    script = (files("dragoman.research.viewer") / "static/tensors.js").read_text()
    read = page.evaluate(f"t => {{ {script}; return [...unpack(t)] }}", packed(values, 3))
    assert read == [round(float(x), 3) for x in values.ravel()]
    with pytest.raises(dragoman.ModelError, match="overflow"):
        packed(np.array([np.nan]), 3)


def test_cross_attention_shows_the_step_that_produces_a_word(viewer, seen):
    viewer.select_option("#kind", "cross")
    viewer.select_option("#layer", index=5)
    word(viewer, "queries", "Hund").click()
    weights = numbers(viewer.locator("#keys output").all_inner_texts())
    assert seen.labels("cross")[1][5 + weights[5:-1].argmax()] == "dog"
    viewer.click("#view-output")
    assert viewer.locator("#output [aria-current] bdi").first.inner_text() == "▁Hund"
    viewer.click("#view-lines")
    viewer.select_option("#kind", "decoder")
    assert viewer.inner_text("#queries [aria-pressed=true]") == "Hund"


def test_the_layer_the_heads_and_the_word_are_kept_between_views(viewer):
    viewer.select_option("#layer", index=4)
    viewer.click("#head-2")
    viewer.click("#head-7", modifiers=["Shift"])
    word(viewer, "queries", "it").click()
    viewer.click("#view-maps")
    assert viewer.locator("#view h2").first.inner_text() == "Layer 5, mean of heads 2, 7"
    assert viewer.inner_text("#map-queries [aria-current]") == "it"
    viewer.click("#view-steps")
    assert viewer.locator("#piece :checked").text_content() == "it"
    assert viewer.inner_text("#heads [aria-pressed=true]") == "7"
    viewer.select_option("#piece", label="street")
    viewer.click("#view-neighbours")
    assert viewer.locator("[aria-current] td").first.inner_text() == "street"
    viewer.click("#view-lines")
    for kind in ("cross", "encoder"):
        viewer.select_option("#kind", kind)
    viewer.uncheck("#merge")
    viewer.uncheck("#special")
    assert viewer.inner_text("#queries [aria-pressed=true]") == "street"
    assert viewer.locator("#heads [aria-pressed=true]").all_inner_texts() == ["2", "7"]
    assert viewer.input_value("#layer") == "4"


def test_the_layer_is_kept_past_a_shallow_decoder(page, student):
    page.set_content(student.html())
    page.select_option("#layer", index=2)
    for kind, layer in (("cross", "0"), ("encoder", "2")):
        page.select_option("#kind", kind)
        assert page.input_value("#layer") == layer


@pytest.mark.parametrize("keeps", [True, False])
def test_the_ranking_is_reached_by_keyboard(viewer, seen, keeps):
    at = seen.labels()[0].index("it")
    viewer.focus("#special")
    for key in ("Tab", *["ArrowDown"] * at, *["Enter", "End"] * keeps, "Tab", "Tab", "Enter"):
        viewer.keyboard.press(key)
    weights = seen.weights()[:, :, at, 5:-1].max(-1)
    layer, head = np.unravel_index(weights.argmax(), weights.shape)
    assert viewer.input_value("#layer") == str(layer)
    assert viewer.inner_text("#heads [aria-pressed=true]") == str(head + 1)
    assert viewer.inner_text("#queries [aria-pressed=true]") == "it"
    expect(viewer.locator("#ranking button").first).to_be_focused()


def test_positions_have_axes_that_agree_with_the_cells(viewer, student):
    def read_at(tick, row):
        axes = viewer.locator(".axes").first
        places = (
            axes.locator(".x-ticks").get_by_text(tick, exact=True),
            axes.locator(".y-ticks > div").nth(row),
        )
        x, y = (place.bounding_box() for place in places)
        viewer.mouse.click(x["x"] + x["width"] / 2, y["y"] + y["height"] / 2)
        return viewer.inner_text("#readout")

    viewer.click("#view-positions")
    assert "Distance from query to key" in viewer.locator(".x-title").first.inner_text()
    assert read_at("−10", 2).startswith("Head 3, distance −10:")
    viewer.set_content(student.html())
    viewer.click("#view-positions")
    assert viewer.locator(".y-title").first.inner_text() == "Position"
    assert read_at("20", 3).startswith("Position 3 (") and ", dimension 20:" in read_at("20", 3)


def test_a_given_text_and_pieces_without_width_are_labelled(viewer, t5):
    assert viewer.inner_text("#origin") == "Written by the model:"
    viewer.set_content(t5.attention("a\u200bb c\u00ad", "x \ufe0f").html())
    assert viewer.inner_text("#origin") == "Given to the model:"
    viewer.uncheck("#merge")
    assert {"U+200B", "U+00AD"} < set(viewer.locator("#queries button").all_inner_texts())
    viewer.click("#view-output")
    assert viewer.locator("#output th").nth(1).inner_text() == "Given"
    assert "reads as unknown: U+FE0F" in viewer.inner_text("#notes")


def test_a_phone_shows_a_heat_map_with_its_words(viewer, seen):
    viewer.set_viewport_size(PHONE)
    for view in (*VIEWS, "maps"):
        viewer.click(f"#view-{view}")
        assert_readable(viewer)
    viewer.click("#map-5-2")
    words = seen.labels()[0]
    assert viewer.locator("#map-queries bdi").all_inner_texts() == words
    assert viewer.locator("#map-frame").evaluate("e => e.scrollWidth <= e.clientWidth")
    i, j = words.index("it"), words.index("dog")
    row, column = (
        viewer.locator(f"#map-{side} > div").nth(n).bounding_box()
        for side, n in (("queries", i), ("keys", j))
    )
    viewer.mouse.click(column["x"] + column["width"] / 2, row["y"] + row["height"] / 2)
    said, weight = viewer.inner_text("#readout").split(": ")
    assert said == "Layer 5, head 2, from “it” to “dog”"
    assert float(weight) == pytest.approx(seen.weights()[4, 1, i, j], abs=1e-4)


@pytest.fixture(scope="module")
def long(t5, tmp_path_factory):
    """A page for 25 words."""
    text = "We went to the old house by the river, where " * 2 + "the dog sleeps all day."
    t5.attention(text).save(path := tmp_path_factory.mktemp("viewer") / "long.html")
    return path.as_uri()


def test_25_words_have_the_steps_of_every_layer_and_on_a_phone_their_ranking(page, long):
    page.set_viewport_size(PHONE)
    page.goto(long)
    for name in ("translate", "sleeps"):
        word(page, "queries", name).click()
        expect(page.locator("aside h2")).to_contain_text(name)
        expect(page.locator("#ranking tr.link").first).to_be_in_viewport(ratio=1)
        assert is_uncovered(word(page, "queries", name))
    page.click("#view-steps")
    page.select_option("#layer", index=4)
    expect(page.locator("#scores")).to_be_visible()


@pytest.mark.parametrize(
    "view", ["lines", *(pytest.param(view, marks=pytest.mark.slow) for view in ("maps", "steps"))]
)
def test_the_kind_changes_under_a_word_that_has_the_focus_and_the_pointer(page, student, view):
    page.set_content(student.html())
    page.evaluate("() => { window.faults = []; onerror = (said) => faults.push(said) }")
    for kind in ("decoder", "cross", "encoder", "cross", "decoder", "encoder"):
        page.click("#view-lines")
        page.locator("#keys button").last.click()
        page.locator("#queries button").last.click()
        page.keyboard.press("Home")
        if view != "lines":
            page.click(f"#view-{view}")
        page.select_option("#kind", kind)
    page.evaluate("new Promise(requestAnimationFrame)")
    assert page.evaluate("faults") == []


def test_in_a_hidden_frame_it_is_drawn_once_shown_and_adds_no_history(page, student):
    page.set_content(f"<div hidden>{student._repr_html_()}</div>")
    frame, entries = page.frame_locator("iframe"), page.evaluate("history.length")
    frame.locator("#queries button").first.wait_for(state="attached")
    page.evaluate("document.querySelector('div').hidden = false")
    page.frames[1].wait_for_function("""() => {
        const c = document.querySelector("canvas"), pen = c.getContext("2d");
        return c.width && pen.getImageData(0, 0, c.width, c.height).data.some(Boolean)
    }""")
    for view in VIEWS:
        frame.locator(f"#view-{view}").click()
    assert page.evaluate("history.length") == entries


@pytest.mark.slow
@pytest.mark.parametrize("size", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_axe_finds_nothing_serious_in_any_view(page, seen, student, size):
    page.set_viewport_size(size)
    for each, kind in ((seen, "encoder"), (seen, "cross"), (student, "decoder")):
        page.set_content(each.html())
        page.select_option("#kind", kind)
        assert serious_violations(page) == []
        page.locator("#keys button").nth(1).click()
        page.locator("#queries button").nth(2).click()
        for view in VIEWS:
            page.click(f"#view-{view}")
            assert serious_violations(page) == [], view
