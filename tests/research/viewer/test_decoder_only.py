"""The viewer for decoder-only models, against the attention weights of transformers."""

import json
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from support import cli
from support.decoders import FAMILIES, save_decoder
from support.server import serving
from support.web import translate, visit

import dragoman
from dragoman.errors import InputError
from dragoman.models.routing.choosing import find_route
from dragoman.research.viewer import decoder_only, sides
from dragoman.runtime.decoders import Decoder

TEXT, TRANSLATION = "Le chat est déjà là.", "The 猫 sat </script><b>."
SUMS = ["<first token>", "<rest of prompt>"]


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    """Gives a family's translator, transformers' model, and its folder."""

    @cache
    def open_family(family):
        # Its name chooses a short prompt, which goes on after the text.
        folder = tmp_path_factory.mktemp(family) / "milmmt"
        oracle = save_decoder(folder, family)
        return dragoman.load(folder, source="fr", target="en"), oracle, folder

    return open_family


def imported(folder):
    return find_route([folder], "fr", "en").decoder


def read_ids(seen):
    """What the model reads at each step."""
    data = re.search('id="data">(.*?)</script>', seen.html())[1]
    return json.loads(data)["inputs"]["ids"]


def sent(translator, text, monkeypatch):
    """The completion that `translate` makes of a text."""
    completions, complete = [], Decoder.complete
    with monkeypatch.context() as patch:
        patch.setattr(Decoder, "complete", lambda m, c: completions.append(c) or complete(m, c))
        translator.translate(text, guard=False)
    return completions[0]


@pytest.mark.parametrize("family", FAMILIES)
def test_the_views_are_slices_of_transformers_attention(opened, family, monkeypatch):
    translator, oracle, folder = opened(family)
    tokenizer, completion = imported(folder).tokenizer(), sent(translator, TEXT, monkeypatch)
    prompt = completion.tokens[: completion.prompt_length]
    with torch.no_grad():
        ids = torch.tensor([prompt + tokenizer.encode(TRANSLATION)])
        whole = torch.cat(oracle(ids, output_attentions=True).attentions).numpy()
    end = next(n for n in range(len(prompt)) if TEXT in tokenizer.decode(prompt[:n]))
    start = max(n for n in range(end) if TEXT in tokenizer.decode(prompt[n:end]))
    source, steps = slice(start, end), slice(len(prompt) - 1, None)

    seen = translator.attention(TEXT, TRANSLATION)
    for kind, queries, keys, last in (
        ("encoder", source, source, None),
        ("cross", steps, source, slice(len(prompt), None)),
        ("decoder", steps, steps, source),
    ):
        weights, rows = seen.weights(kind, words=False), whole[:, :, queries]
        count = rows[..., keys].shape[-1]
        assert np.abs(weights[..., :count] - rows[..., keys]).max() < 1e-4
        assert np.abs(weights[..., count] - rows[..., 0]).max() < 1e-4
        assert not last or np.abs(weights[..., -1] - rows[..., last].sum(-1)).max() < 1e-4
        for words in (False, True):
            assert np.abs(seen.weights(kind, words).sum(-1) - 1).max() < 1e-5
            assert seen.weights(kind, words).shape[2:] == (*map(len, seen.labels(kind, words)),)
    assert seen.labels("cross")[1][-3:] == [*SUMS, "<translation>"]
    assert seen.labels("decoder")[1][-3:] == [*SUMS, "<source>"]
    assert seen.labels("decoder")[0][0] == "<end of prompt>"


def test_the_rows_are_the_ids_that_the_model_wrote(opened, monkeypatch):
    translator, _, folder = opened("llama")
    monkeypatch.setattr(decoder_only, "MAX_TOKENS", 20)
    written = sent(translator, TEXT, monkeypatch).output[:19]
    seen = translator.attention(TEXT)
    assert read_ids(seen)[1:] == written
    assert seen.translation == imported(folder).tokenizer().decode(written).strip()
    assert seen.labels("cross")[0][-1] == "<cut off>" and "was cut off" in seen.html()


def test_a_text_is_not_mistaken_for_the_prompts_own_words(opened):
    translator, *_ = opened("llama")
    # The prompt ends in "English:". The same token there would not give the same weights.
    one, other = (translator.attention(text, "") for text in ("English", "English English"))
    first, again = (seen.weights(words=False)[:, :, 0, 0] for seen in (one, other))
    assert one.labels()[0] == ["English"] and np.abs(first - again).max() < 1e-5


def test_a_character_may_span_several_pieces():
    pieces = [b"d\xc3", b"\xa9j\xc3\xa0", b" \xe7", b"\x8c", b"\xab", b"\n", b"ok", b" \xff"]
    side = sides.of_bytes(range(len(pieces)), pieces.__getitem__)
    assert side.words == ["déjà", "猫", "ok", "\ufffd"]
    assert side.word_of == [0, 0, 1, 1, 1, 2, 2, 3]
    assert side.pieces[:6] == ["d<0xC3>", "<0xA9>jà", "<0xE7>", "<0x8C>", "<0xAB>", "U+000A"]


def test_what_cannot_be_shown_is_refused_before_the_model_runs(opened, monkeypatch):
    translator, _, folder = opened("llama")
    monkeypatch.setattr(decoder_only, "float_weights", None)
    for arguments, options, said in (
        (["chat " * 300], {}, "the text has .* the limit is 256"),
        ([TEXT, "cat " * 300], {}, "the translation has"),
        ([" "], {}, "nothing to look at"),
        ([TEXT], {"layer": 3}, "layer"),
        ([TEXT], {"beam": 4}, "--beam does not apply"),
    ):
        with pytest.raises(InputError, match=said):
            translator.attention(*arguments, **options)
    spec = imported(folder).config.spec
    assert decoder_only.longest_side(replace(spec, heads=32, layers=spec.layers * 12)) == 102


def test_a_picture_does_not_speak_of_an_encoder(opened, tmp_path):
    pytest.importorskip("matplotlib")
    model = ("-m", opened("llama")[2], "--from", "fr", "--to", "en")
    cli("attention", TEXT, *model, "--translation", "Hi", "--head", "2", "-o", tmp_path / "a.svg")
    picture = (tmp_path / "a.svg").read_text()
    assert "source to source, layer 1, head 2" in picture and "&lt;first token&gt;" in picture


def numbers(texts):
    return np.array([float(text.replace("−", "-")) for text in texts])


def test_the_page_shows_true_numbers(opened, page, monkeypatch):
    """This family has a window, grouped queries, its own scale, and a norm on each output."""
    translator, oracle, folder = opened("gemma3")
    seen = translator.attention(TEXT, TRANSLATION)
    page.set_content(seen.html())
    assert page.inner_text("#translation") == TRANSLATION
    assert "coder" not in page.inner_text("#controls")
    page.uncheck("#merge")
    page.click("#head-3")
    for kind in ("encoder", "cross", "decoder"):
        expected = seen.weights(kind, words=False)[0, 2, 9]
        page.click("#view-lines")
        page.select_option("#kind", kind)
        page.locator("#queries button").nth(9).hover()
        assert (
            np.abs(numbers(page.locator("#keys output").all_inner_texts()) - expected).max() < 1e-4
        )
        page.click("#view-steps")
        page.select_option("#piece", index=9)
        softmax = numbers(page.locator("#scores td:nth-child(5)").all_inner_texts())
        assert np.abs(softmax - expected).max() < 2e-4
    said = page.inner_text("#view")
    assert all(x in said for x in ("Heads 3 to 4 share", "last 8 pieces", "√24", "masked"))

    def vector(name):
        code = page.locator(".vector", has_text=name).locator("code").inner_text()
        return numbers(code.split()[2:-1])

    tokenizer, layer, read = imported(folder).tokenizer(), oracle.model.layers[0], {}
    completion = sent(translator, TEXT, monkeypatch)
    ids = completion.tokens[: completion.prompt_length] + tokenizer.encode(TRANSLATION)[:9]
    names = {
        layer.pre_feedforward_layernorm: "The sum",
        layer.mlp: "Its norm",
        layer.mlp.down_proj: "W_gate",
    }
    for module in names:
        module.register_forward_pre_hook(lambda m, inputs: read.update({names[m]: inputs[0]}))
    with torch.no_grad():
        oracle(torch.tensor([ids]))
    for name in names.values():
        assert np.abs(vector(name) - read[name][0, -1, :6].numpy()).max() < 2e-3
    for view in ("maps", "neighbours", "output"):
        page.click(f"#view-{view}")
    assert page.locator("#output tbody tr").count() == len(seen.labels("cross", words=False)[0])
    assert not page.locator("#view-positions").count()


def test_a_view_with_fewer_rows_may_replace_one_with_more(opened, page):
    page.set_content(opened("llama")[0].attention(TEXT, "Hi").html())
    page.select_option("#kind", "cross")
    page.locator("#queries button").first.click()
    assert page.locator("#queries button").count() == 2


@pytest.mark.slow
def test_the_servers_page_shows_the_steps_of_any_layer(page, opened):
    translator, _, folder = opened("llama")
    with serving("-m", folder) as server:
        visit(page, server.url).select_option("#from", "fr")
        page.select_option("#to", "en")
        shown, frame = translate(page, TEXT), page.frame_locator("#viewer")
        page.click("#look")
        frame.locator("#view-steps").click()
        frame.locator("#layer").select_option(index=1)
        frame.locator("#piece").select_option(index=2)
        softmax = frame.locator("#scores td:nth-last-child(2)").all_text_contents()
    expected = translator.attention(TEXT, shown).weights(words=False)[1, 0, 2]
    assert list(map(float, softmax)) == pytest.approx(list(expected), abs=3e-4)
