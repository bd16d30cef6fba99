"""A translation with a forced beginning takes the same way as any other."""

import pytest
from support.pipeline import sentence_translator

from dragoman.pipeline.batch import run_alone
from dragoman.pipeline.text import TextJob
from dragoman.text.marked import Beginning, Marked


def begun(model, text, beginning, rank=0, **options):
    done, marked = [], Marked(text, beginning=Beginning(beginning, rank))
    for job in TextJob(marked, sentence_translator(model, **options), done.append).jobs():
        run_alone(job, model)
    return done[0].translation


def test_each_rank_goes_on_with_another_token(t5_model):
    texts = [
        begun(t5_model, "The house is very big.", "Das Gebäude ist ", r).text for r in range(3)
    ]
    assert texts[0] == "Das Gebäude ist sehr groß."
    assert len(set(texts)) == 3 and all(text.startswith("Das Gebäude ist ") for text in texts)


@pytest.mark.parametrize(
    ("text", "beginning", "rest"),
    [
        ("Send %s to %s and {name} today.", "Schicke %s an %s und ", "{name}"),
        ("Open <code>a.txt</code> and <b>save</b> it.", "Öffne <code>a.txt</code> und ", "</b>"),
        ("THE HOUSE IS VERY BIG.", "DIESES HAUS IST ", "SEHR"),
        ("The oil price rose by 25 percent.", "Der Ölpreis erhöhte sich ", "25"),
    ],
)
def test_placeholders_markup_and_style_hold_on_both_sides(t5_model, text, beginning, rest):
    found = begun(t5_model, text, beginning).text
    assert found.startswith(beginning) and rest in found[len(beginning) :]


def test_the_glossary_and_the_form_of_address_hold_in_the_rest(t5_model):
    options = {"glossary": {"house": "Gebäude"}, "formality": "informal"}
    found = begun(t5_model, "Tomorrow you can see the house.", "Am Morgen ", **options).text
    assert found.startswith("Am Morgen kannst du") and "Gebäude" in found


def test_it_outweighs_the_memory(t5_model, tmp_path):
    (path := tmp_path / "memory.tsv").write_text("The house is old.\tAltbau.\n")
    assert begun(t5_model, "The house is old.", "Dieses ", memory=path).text.startswith("Dieses ")


@pytest.mark.parametrize("beginning", ["Wir haben 7 Hunde und 7 ", "Hund " * 300])
def test_a_beginning_that_no_translation_has_gets_a_warning(t5_model, beginning):
    assert begun(t5_model, "We have 25 dogs.", beginning).warnings
