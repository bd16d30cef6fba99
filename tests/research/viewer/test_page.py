"""The viewer in a real browser, against the attention weights of transformers."""

import numpy as np
import pytest
import torch
import transformers
from support import T5_SMALL, assert_fails, cli
from support.models import SPECS, save_forerunner, save_ours

import dragoman
from dragoman.backends.compute import Compute
from dragoman.backends.trace import trace
from dragoman.boundary import TokenPair

ANIMAL = "The animal didn't cross the street because it was too tired"
VIEWS = ("lines", "maps", "steps", "positions", "neighbours", "output")


@pytest.fixture(scope="module")
def animal(t5, tmp_path_factory):
    """The page, and what transformers has: by kind, [layers, heads, queries, keys]."""
    seen = t5.attention(ANIMAL)
    seen.save(path := tmp_path_factory.mktemp("viewer") / "animal.html")
    tokenizer = transformers.AutoTokenizer.from_pretrained(T5_SMALL)
    oracle = transformers.T5ForConditionalGeneration.from_pretrained(
        T5_SMALL, attn_implementation="eager"
    )
    source = tokenizer(f"translate English to German: {ANIMAL}").input_ids
    target = [0, *tokenizer(seen.translation).input_ids[:-1]]
    with torch.no_grad():
        ids = {"input_ids": torch.tensor([source]), "decoder_input_ids": torch.tensor([target])}
        found = oracle(**ids, output_attentions=True)
    kinds = ("encoder", "decoder", "cross")
    return path, {kind: torch.cat(found[f"{kind}_attentions"]).numpy() for kind in kinds}, seen


def shown(page, selector="#keys output"):
    return np.array([float(t.replace("−", "-")) for t in page.locator(selector).all_inner_texts()])


@pytest.mark.parametrize("kind", ["encoder", "decoder", "cross"])
def test_the_displayed_weights_are_those_of_transformers(page, animal, kind):
    path, expected, seen = animal
    assert np.abs(seen.weights(kind, words=False) - expected[kind]).max() < 1e-4
    page.goto(path.as_uri())
    page.uncheck("#merge")
    page.select_option("#kind", kind)
    for layer, head, query in ((0, 0, 3), (2, 5, 9), (5, 7, 6)):
        page.select_option("#layer", index=layer)
        page.click(f"#head-{head + 1}")
        page.locator("#queries button").nth(query).hover()
        assert np.abs(shown(page) - expected[kind][layer, head, query]).max() < 1e-4
    page.click("#head-2", modifiers=["Shift"])
    page.locator("#queries button").nth(4).hover()
    assert np.abs(shown(page) - expected[kind][5, [1, 7], 4].mean(0)).max() < 1e-4


def test_pieces_merge_into_words_and_heads_are_ranked(page, animal):
    path, _, seen = animal
    words = seen.labels()[0]
    assert words[5:-1] == ANIMAL.split()
    page.goto(path.as_uri())
    page.locator("#keys button").nth(words.index("didn't")).click()
    page.locator("#queries button").nth(words.index("it")).click()
    weights = seen.weights()[:, :, words.index("it"), words.index("didn't")]
    layer, head, word, weight = page.locator("#ranking tr.link").first.inner_text().split()
    assert (int(layer) - 1, int(head) - 1) == np.unravel_index(weights.argmax(), weights.shape)
    assert word == "didn't" and float(weight) == pytest.approx(weights.max(), abs=2e-4)


def test_the_steps_add_up_to_the_softmax(page, animal):
    path, expected, _ = animal
    page.goto(path.as_uri())
    page.select_option("#layer", index=3)
    page.click("#view-steps")
    page.click("#head-3")
    page.select_option("#piece", index=7)
    _, scaled, bias, softmax = shown(page, "#scores td.number").reshape(-1, 4).T
    assert np.abs(softmax - expected["encoder"][3, 2, 7]).max() < 1e-4
    assert np.abs(torch.tensor(scaled + bias).softmax(0).numpy() - softmax).max() < 2e-3


def test_markup_stays_text_in_every_view_and_in_a_notebook(page, toy, tmp_path):
    text = '</script><img src=x onerror="document.body.remove()"> $data <!-- &amp;'
    seen = dragoman.load(toy).attention(text, "<b>bold</b>")
    seen.save(tmp_path / "a.html")
    page.goto((tmp_path / "a.html").as_uri())
    for view in VIEWS:
        page.click(f"#view-{view}")
        assert page.inner_text("#view") and not page.locator("img, b").count()
    assert page.inner_text("#sentence") == text
    page.goto("about:blank")
    page.set_content(seen._repr_html_())
    assert page.frame_locator("iframe").locator("#sentence").inner_text() == text


@pytest.mark.slow
def test_a_sentence_of_100_words_can_be_read_to_its_end(page, t5, tmp_path):
    text = " ".join((ANIMAL.split() * 10)[:100])
    seen = t5.attention(text, " ".join(["Das Tier war zu müde"] * 20))
    seen.save(tmp_path / "a.html")
    assert (tmp_path / "a.html").stat().st_size < 16e6
    page.goto((tmp_path / "a.html").as_uri())
    page.locator("#queries button").nth(104).hover()
    assert np.abs(shown(page) - seen.weights()[0, :, 104].mean(0)).max() < 2e-4
    for view in VIEWS:
        page.click(f"#view-{view}")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_forerunner_shows_its_alignment(page, tmp_path):
    seen = dragoman.load(save_forerunner(tmp_path, "conv").path).attention("the dog", "a cat")
    seen.save(tmp_path / "a.html")
    page.goto((tmp_path / "a.html").as_uri())
    page.locator("#queries button").nth(1).hover()
    assert np.abs(shown(page) - seen.weights("cross")[0, 0, 1]).max() < 2e-4
    for button in page.locator("#views button").all():
        button.click()


@pytest.mark.parametrize("family", SPECS)
def test_the_trace_computes_what_torch_does(tmp_path, family):
    folder, pair = (
        save_ours(tmp_path, SPECS[family]),
        TokenPair([*range(3, 25), 1], [9, 8, 7, 30, 4]),
    )
    [expected] = Compute("torch").open(folder, []).score([pair])
    assert np.abs(trace(folder, pair).log_probs[range(5), pair.target] - expected).max() < 1e-4


def test_pictures_and_bad_input(toy, tmp_path):
    for name, start in (("a.png", b"\x89PNG"), ("a.svg", b"<?xml")):
        dragoman.load(toy).attention("The $dog$ <b>", "cat").save(tmp_path / name, kind="cross")
        assert (tmp_path / name).read_bytes().startswith(start)
    assert "<b>" not in (tmp_path / "a.svg").read_text()
    command = ["attention", "-m", toy, "-o", tmp_path / "b.html"]
    assert_fails(cli(*command, "dog " * 300), 2, "limit is 256")
    assert_fails(cli(*command, "dog", "--head", 9), 2, "from 1 to 4")
    assert not (tmp_path / "b.html").exists()
    assert cli(*command, "dog").returncode == 0 and (tmp_path / "b.html").exists()


def test_the_page_of_a_recurrent_decoder_says_that_it_has_no_attention(page, tmp_path):
    translator = dragoman.load(save_ours(tmp_path / "model", SPECS["student"]).path)
    translator.attention("The dog sees Anna.", "A cat.").save(tmp_path / "page.html", kind="cross")
    page.goto((tmp_path / "page.html").as_uri())
    assert page.locator("#kind option:disabled").text_content().startswith("Decoder: an SSRU")
    for view in page.locator("#views button").all():
        view.click()
