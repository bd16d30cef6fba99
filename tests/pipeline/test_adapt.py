"""Near matches steer the model, and lend it nothing that the sentence does not say."""

# ruff: noqa: E501

import numpy as np
import pytest

from dragoman.memory.renderings import Renderings
from dragoman.memory.store import Memory, MemoryUnit
from dragoman.search.guide import GAP, LEVELS, START, Guide, levels

SHEETS = [
    ("Sheet", "Tabelle"),
    ("Rename sheet", "Tabelle umbenennen"),
    ("Hide sheet", "Tabelle ausblenden"),
    ("Delete row", "Zeile löschen"),
    ("Delete column", "Spalte löschen"),
    ("Rename column", "Spalte umbenennen"),
]


def memory(*pairs):
    return Memory(MemoryUnit(*pair) for pair in pairs)


def test_a_memory_teaches_its_words_and_style(t5):
    [taught] = t5.translate("Delete sheet", memory=memory(*SHEETS)).sentences
    assert (taught.text, taught.origin) == ("Tabelle löschen", "adapted")
    for options in ({"adapt": False}, {"guard": False}):
        [plain] = t5.translate("Delete sheet", memory=memory(*SHEETS), **options).sentences
        assert plain.origin == "model" and "Tabelle" not in plain.text


def test_an_unrelated_memory_changes_nothing(t5):
    text = "The farmers sold their apples at the market."
    assert t5.translate(text, memory=memory(*SHEETS)).sentences == t5.translate(text).sentences


@pytest.mark.parametrize(
    ("match", "text", "has", "lacks"),
    [
        (
            ("The trial ends in 30 days and cannot be renewed.", "Der Test endet in 30 Tagen und lässt sich nicht verlängern."),
            "The trial ends in 14 days and cannot be renewed.",
            "14 Tagen",
            "30",
        ),
        (
            ("You can open at most two windows at the same time.", "Sie können höchstens zwei Fenster zugleich öffnen."),
            "You can open at most five windows at the same time.",
            "fünf Fenster",
            "zwei",
        ),
        (
            ("Send the signed report to Miller before the meeting.", "Senden Sie den signierten Bericht vor der Sitzung an Miller."),
            "Send the signed report to Okafor before the meeting.",
            "Okafor",
            "Miller",
        ),
        (
            ("This service is only offered to customers in Germany.", "Diesen Dienst gibt es nur für Kunden in Deutschland."),
            "This service is only offered to customers in Sweden.",
            "Schweden",
            "Deutschland",
        ),
        (
            ("The changes to this document were not saved on the server.", "Die Änderungen an diesem Dokument wurden nicht auf dem Server gesichert."),
            "The changes to this document were saved on the server.",
            "Server",
            "nicht",
        ),
        (
            ("The changes to this document were saved on the server.", "Die Änderungen an diesem Dokument wurden auf dem Server gesichert."),
            "The changes to this document were not saved on the server.",
            "nicht",
            "\n",
        ),
        (
            ("The range from which the minimum is taken.", "Der Bereich, aus dem das Minimum genommen wird."),
            "The range from which the maximum is taken.",
            "Maximum",
            "Minimum",
        ),
        (
            ("Do you want to save the changes?", "Möchten Sie die Änderungen speichern?"),
            "Do you want to save the changes to the index?",
            "Index",
            "\n",
        ),
        (
            ("Delete %(name)s from the sheet", "%(name)s aus der Tabelle löschen"),
            "Delete {file} from the sheet",
            "{file} aus der Tabelle",
            "name",
        ),
    ],
)  # fmt: skip
def test_what_differs_from_the_match_comes_from_the_source(t5, match, text, has, lacks):
    done = t5.translate(text, memory=memory(*SHEETS, match))
    assert has in done.text and lacks not in done.text and not done.warnings


def test_it_does_not_depend_on_the_batch(t5):
    texts = ["Delete sheet", "Hide column", "Rename row", "Hide the last sheet"]
    together = t5.translate(texts, memory=(sheets := memory(*SHEETS)))
    assert together == [t5.translate(text, memory=sheets) for text in texts]


def test_the_lexicon_finds_a_word_inside_a_compound():
    rendering = Renderings(memory(*SHEETS, *((f"a {n}", "eins") for n in range(40)))).rendering(
        "sheet"
    )
    assert max(rendering.stems, key=rendering.stems.get) == "tabel"
    assert rendering.is_in("arbeitstabelle") and not rendering.is_in("blatt")


def test_a_guide_lifts_the_token_that_goes_on_and_keeps_a_distribution():
    before = np.array([[START, GAP, GAP], [5, START, GAP], [6, 5, START]], np.int32)
    assert levels(before, []).tolist() == [LEVELS - 1, 0, 0]
    assert levels(before, [5, 6]).tolist() == [0, 0, 3]
    assert levels(before, [9, 6]).tolist() == [0, 0, 1]
    weights = np.tile(np.array([0, 1, 1, 2, 1], np.float32), (3, 1))
    guide = Guide(np.array([5, 6, 7], np.int32), before, weights, power=0.5, reuse=1)
    guide.mix([5, 6], np.array([8, 5, 6, 7]), log_probs := np.log([0.55, 0.1, 0.1, 0.25]))
    assert np.exp(log_probs) == pytest.approx([0.275, 0.05, 0.05, 0.625])


def test_the_asked_form_of_address_beats_that_of_the_memory(t5):
    formal = memory(*SHEETS, ("You can hide this sheet.", "Sie können diese Tabelle ausblenden."))
    done = t5.translate("You can delete this sheet.", memory=formal, formality="informal")
    assert done.text.startswith("Du kannst ") and done.sentences[0].origin == "adapted"
