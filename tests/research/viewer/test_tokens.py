"""Which tokens the viewer shows, and what it calls them."""

import pytest
from support import T5_SMALL, cli
from support.models import SPECS, save_bart, save_forerunner, save_ours
from support.pipeline import open_model
from support.server import serving

import dragoman
from dragoman.checkpoint.config import Summary
from dragoman.options import SearchOptions
from dragoman.pipeline.batch import run_alone
from dragoman.pipeline.generate.search import search
from dragoman.research.viewer import sides, tokens
from dragoman.runtime.plan import search_options

STYLED = "He didn’t say “hello” to {name}."


def test_the_ids_are_those_of_the_search_and_not_of_its_text(toy):
    model, text = open_model(toy), "The dog sees a red cat"
    options = search_options(model.config, model.config.search, {})
    written = run_alone(search(model, text, options), model).hypotheses[0].tokens
    seen = dragoman.load(toy).attention(text)
    assert model.target_ids(seen.translation)[:-1] != written
    assert seen.weights("cross", words=False).shape[2] == len(written) + 1
    pieces = [model.tokenizer.target.pieces[i].replace("▁", "") for i in written]
    assert [p.replace("▁", "") for p in seen.labels("cross", words=False)[0][:-1]] == pieces


def test_an_unknown_token_is_shown_just_where_the_model_wrote_one(t5, t5_model):
    assert t5.attention("The oil price fell.").labels("cross")[0][1] == "<unk>lpreis"
    unknown, shown = t5_model.tokenizer.target.unknown_id, t5.translate(STYLED).text
    assert unknown in t5_model.target_ids(shown)
    found = tokens.displayed(t5_model, STYLED, shown)
    assert found.is_generated and (found.text, found.translation) == (STYLED, shown)
    assert unknown not in found.outputs.ids + found.source.ids
    assert "as the model read it" in found.notes[0] and "as the model wrote it" in found.notes[1]


def test_an_alternative_is_the_models_own_and_an_edited_sentence_is_given(t5, t5_model):
    text = "The oil price fell."
    other = t5.translate(text, alternatives=3).alternatives[-1].text
    found = tokens.displayed(t5_model, text, other)
    assert found.is_generated and found.outputs.words[-3] == other.rstrip(". ").split()[-1]
    edited = tokens.displayed(t5_model, text, "Das Erdöl wurde billig.")
    assert not edited.is_generated and edited.outputs.words[:2] == ["Das", "Erdöl"]


@pytest.mark.slow
def test_options_that_change_the_translation_still_apply(t5, tmp_path):
    text = "The house is old."
    seen = t5.attention(text, glossary={"house": "Villa"})
    assert "Villa" in seen.translation and "Villa" in seen.labels("cross")[0]
    (memory := tmp_path / "m.tsv").write_text(f"{text}\tEin alter Bau.\n")
    seen = t5.attention(text, memory=memory)
    assert seen.translation == "Ein alter Bau." and '"is_generated": false' in seen.html()


def test_a_row_of_cross_attention_is_named_by_what_it_produces(t5):
    seen = t5.attention("The dog sees the house.")
    rows, columns = seen.labels("cross")
    assert rows == ["Der", "Hund", "sieht", "das", "Haus", ".", "</s>"]
    assert seen.labels("decoder")[0] == ["<pad>", *rows[:-1]]
    looks = seen.weights("cross")[-1].mean(0)[:, 5:-1].argmax(1) + 5
    assert [columns[looks[rows.index(word)]] for word in ("Hund", "Haus")] == ["dog", "house"]


def test_an_output_that_was_cut_off_has_no_end_token(toy):
    seen = dragoman.load(toy).attention("The dog sees the house.", min_length=2, max_length=2)
    assert seen.labels("cross", words=False)[0][2:] == ["<cut off>"]
    assert "reached the length limit" in seen.html()


def test_a_summary_is_read_with_its_own_prefix(tmp_path):
    summary = Summary("a dog ", SearchOptions(beam=2, max_length=6))
    folder = save_ours(tmp_path, SPECS["marian"], task="summarize", summary=summary)
    translator = dragoman.load(folder.path)
    seen = translator.attention("red cat")
    assert seen.translation == translator.summarize("red cat").text
    assert seen.labels()[0] == ["a", "dog", "red", "cat", "</s>"]


@pytest.mark.slow
def test_bytes_of_one_character_stay_in_its_word(tmp_path):
    save_bart(tmp_path)
    vocabulary, text = open_model(tmp_path).tokenizer.target, "the 出 dög"
    side = sides.of_ids(vocabulary.encode(text), vocabulary)
    assert side.words == text.split() and all(side.pieces)


@pytest.mark.parametrize("character", "\u200b\u00ad\u2060\ufe0f\u3164")
def test_a_piece_without_width_has_a_label(character):
    assert sides.visible(character) == f"U+{ord(character):04X}"
    assert sides.visible(f"a{character}") == f"a{character}"


def test_no_words_and_no_attention_are_refused(t5, tmp_path):
    with pytest.raises(dragoman.InputError, match="nothing to look at"):
        t5.attention("\u200b")
    with pytest.raises(dragoman.InputError, match="has no attention"):
        dragoman.load(save_forerunner(tmp_path, "ffnn").path).attention("the dog")


@pytest.mark.slow
def test_the_server_and_the_command_say_who_wrote_the_translation(t5, page, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    asked = {"q": STYLED, "source": "en", "target": "de"}
    with serving("-m", T5_SMALL) as server:
        shown = server.post("translate", **asked).json()["translatedText"]
        page.set_content(server.post("page/attention", **asked, translation=shown).json())
    assert page.inner_text("header p") == f"Written by the model: {shown}"
    page.click("#view-output")
    assert "<unk>" not in page.locator("#output td:nth-child(2) bdi").all_inner_texts()
    for given, origin in (([], "Written by"), (["--translation", "Hund"], "Given to")):
        path = tmp_path / f"{len(given)}.html"
        assert cli("attention", "dog", "-m", T5_SMALL, "-o", path, *given).returncode == 0
        page.goto(path.as_uri())
        assert page.inner_text("#origin") == f"{origin} the model:"
