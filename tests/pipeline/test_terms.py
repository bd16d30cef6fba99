"""Glossaries, translation memories and context."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.documents import phrases

import dragoman
from dragoman.corpora.terminology import read_glossary
from dragoman.text.direction import Direction

TERMS = {"car": "Wagen", "Big Garden": "Big Garden"}
TBX = """<martif><text><body>
<termEntry><langSet xml:lang="de"><tig><term>Karre</term><termNote>deprecatedTerm</termNote></tig>
<tig><term>Wagen</term></tig></langSet>
<langSet xml:lang="en-US"><tig><term>car</term></tig></langSet>
</termEntry><termEntry><langSet xml:lang="en"><tig><term>Big Garden</term></tig></langSet>
<langSet xml:lang="de"><tig><term>Big Garden</term></tig></langSet>
</termEntry></body></text></martif>"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "car,Wagen\nBig Garden,\n"),
        ("a.csv", "Our terms\r\nDE;EN;note\r\nWagen;car;x\r\n\r\n;Big Garden;\r\n"),
        ("a.TSV", "source\ttarget\ncar\tWagen\nBig Garden\n"),
        ("a.tbx", TBX),
    ],
)
def test_glossary_files(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert read_glossary(tmp_path / name, Direction("en", "de")) == TERMS


@given(st.dictionaries(phrases, phrases, min_size=1), st.sampled_from(",;\t"))
def test_a_glossary_is_read_as_written(tmp_path_factory, terms, separator):
    path = tmp_path_factory.mktemp("terms") / "a.csv"
    path.write_text("".join(f'"{a}"{separator}{b}\n' for a, b in {"en": "de", **terms}.items()))
    assert read_glossary(path, Direction("en", "de")) == terms


def test_a_contradiction_is_refused(t5, tmp_path):
    (tmp_path / "a.csv").write_text("car,Wagen\ncar,Auto\n")
    with pytest.raises(dragoman.InputError, match="both 'Wagen' and 'Auto'"):
        t5.translate("Hi.", glossary=tmp_path / "a.csv")


def test_terms_are_used_or_kept(t5):
    source = "The car is in the Big Garden."
    assert "Wagen" not in t5.translate(source).text
    result = t5.translate(source, glossary=TERMS)
    assert result.text.count("Wagen") == 1 and "Big Garden" in result.text and not result.warnings


def test_a_term_may_be_inflected(t5):
    assert (
        t5.translate("The houses are old.", glossary={"house": "Haus"}).text
        == "Die Häuser sind alt."
    )


def test_an_exact_match_in_the_memory_is_used_as_it_is(t5, tmp_path):
    pairs = {"The house is old.": "Die Hütte ist betagt.", "Hi. Bye.": "Servus!"}
    units = "".join(
        f'<tu><tuv xml:lang="EN-GB"><seg>{a}</seg></tuv>'
        f'<tuv xml:lang="de"><seg>{b}</seg></tuv></tu>'
        for a, b in pairs.items()
    )
    (memory := tmp_path / "a.tmx").write_text(f"<tmx><body>{units}</body></tmx>")
    texts = [" The house is old. The dog is small.", "Hi. Bye.", "The house is old!"]
    assert [t.text for t in t5.translate(texts, memory=memory, adapt=False)] == [
        " Die Hütte ist betagt. Der Hund ist klein.",
        "Servus!",
        "Das Haus ist alt!",
    ]
    assert re.fullmatch(r"Die Hütte ist \w+!", t5.translate(texts[2], memory=memory).text)


def test_a_term_that_the_model_will_not_copy_takes_the_place_of_its_own_word(t5):
    text = '"My husband and I have just sold a boat, so all my money is safe," Mrs Lee says.'
    done = t5.translate(text, glossary={"husband": "Gatte", "boat": "Kahn"})
    assert done.text.startswith("„Mein Gatte und ich") and "Kahn verkauft" in done.text
    assert not done.warnings


def test_documents_with_context_run_side_by_side_and_do_not_mix(t5):
    nouns = ["The garden is large.", "The street is long.", "The house is old."]
    documents = [[noun, "It is green. It is wide.", ""] for noun in nouns]
    alone = [t for lines in documents for t in t5.translate(lines, context=1, batch_size=1)]
    assert t5.translate([line for lines in documents for line in lines], context=1) == alone


def test_context_makes_a_pronoun_agree_and_a_blank_line_ends_it(t5):
    lines = ["The garden is large.", "It is green.", "", "It is green."]
    assert [t.text for t in t5.translate(lines, context=1)] == [
        "Der Garten ist groß.",
        "Er ist grün.",
        "",
        t5.translate("It is green.").text,
    ]
    assert t5.translate("It is green.").text != "Er ist grün."

    def preference(context):
        targets = (["Der Garten ist groß.", f"{pronoun} ist grün."] for pronoun in ("Er", "Es"))
        masculine, neuter = (t5.score(lines[:2], target, context=context)[1] for target in targets)
        return masculine - neuter

    assert preference(0) < 0 < preference(1)


@pytest.mark.parametrize(
    ("source", "terms", "expected"),
    [
        ("We bought two cars.", {"car": "Kutsche"}, "zwei Kutschen"),
        ("The shelves are full of boxes.", {"box": "Schachtel"}, "Schachteln"),
        ("Empty the baskets.", {"basket": "Warenkorb"}, "Warenkörbe"),
        ("He cancels the order.", {"cancel": "stornieren"}, "stornier"),
    ],
)
def test_a_terms_number_follows_the_source(t5, source, terms, expected):
    assert expected in t5.translate(source, glossary=terms).text


@pytest.mark.parametrize(
    ("source", "terms", "expected"),
    [
        ("Open the school.", {"school": "collège"}, "le collège"),
        ("Close the box.", {"box": "écrin"}, "l’écrin"),
        ("We need new jobs.", {"job": "travail"}, "travaux"),
        ("My teacher has a car.", {"teacher": "prof"}, "Mon prof a"),
    ],
)
def test_french_articles_elide_rightly_around_a_term(french, source, terms, expected):
    assert expected in french.translate(source, glossary=terms).text


@pytest.mark.parametrize(
    ("language", "source", "terms", "expected"),
    [
        ("fr", "The REST API accepts requests.", {"REST API": "API REST"}, "L’API REST accepte"),
        ("fr", "USE THE REST API", {"REST API": "API REST"}, "UTILISEZ L’API REST"),
        ("fr", "Select the color.", {"select": "cocher"}, "Cochez la couleur."),
        ("de", "The markets are open.", {"market": "Basar"}, "Die Basare sind"),
        ("de", "Please sign in.", {"sign in": "sich anmelden"}, "Bitte melden Sie sich an."),
        ("de", "Edit the selected rows.", {"select": "markieren"}, "die markierten Zeilen"),
    ],
)
def test_a_term_is_written_as_given_in_the_form_that_its_place_needs(
    t5, french, language, source, terms, expected
):
    done = {"de": t5, "fr": french}[language].translate(source, glossary=terms)
    assert expected in done.text and not done.warnings


@pytest.mark.parametrize(
    ("language", "source", "terms"),
    [
        ("fr", "Please sign in.", {"sign in": "s'identifier"}),
        ("de", "God created the world.", {"create": "anlegen"}),
        ("de", "Cell range:", {"range": "Zellbereich"}),
    ],
)
def test_a_term_that_cannot_be_fitted_in_is_a_warning(t5, french, language, source, terms):
    [warning] = {"de": t5, "fr": french}[language].translate(source, glossary=terms).warnings
    assert "term" in warning


@pytest.mark.parametrize(
    ("text", "terms", "expected"),
    [
        ("Login name:", {"name": "Bezeichnung"}, "Anmeldebezeichnung:"),
        ("Default mode", {"mode": "Betriebsart"}, "Standardbetriebsart"),
        ("Library scan", {"library": "Mediathek"}, "Mediathek-Scan"),
    ],
)
def test_a_term_replaces_only_its_part_of_a_compound(t5, text, terms, expected):
    assert t5.translate(text, glossary=terms).text == expected


@pytest.mark.parametrize("text", ["Relative size:", "Define size", "Grid size", "Size limit"])
def test_a_term_alone_never_stands_for_a_longer_label(t5, text):
    assert t5.translate(text, glossary={"size": "Umfang"}).text.strip(":") != "Umfang"
