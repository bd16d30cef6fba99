"""What the page's routes give, with no browser."""

import pytest

from dragoman.pipeline.records import Sentence, summed_up
from dragoman.server.web.parts import parts, words
from dragoman.text.sentences import Span


def joined(found, side):
    return "".join(piece for part in found for piece in part[side])


@pytest.mark.parametrize(
    "text",
    [
        "  One is here.\r\n\r\n12. Two is there 😀.\t",
        '<p>One is <a href="a b">here</a>.</p><p>**Two** is <br/> there.</p>',
        "{n, plural, one {# dog} other {# dogs}} ran. %s",
        "12 + 3",
    ],
)
def test_the_parts_add_up_to_both_texts(server, text):
    asked = {"q": text, "source": "en", "target": "de"}
    found = server.post("page/translate", **asked).json()["parts"]
    assert joined(found, "source") == text
    assert joined(found, "text") == server.post("translate", **asked).json()["translatedText"]


def test_a_sentence_has_its_markup_its_reason_and_its_doubted_words():
    records = [
        Sentence("Go here.", "Geh hier."),
        Sentence("A dog.", "Eine Katze.", risk=0.99, text_spans=(Span(5, 10),)),
    ]
    first, _, second = parts(
        "<b>Go</b> here. A dog.", summed_up("<b>Geh</b> hier. Eine Katze.", records)
    )
    assert (first.text, first.words(), first.reason) == ("<b>Geh</b> hier.", ["Geh", "hier"], "")
    assert second.doubted == [1] and '"Katze"' in second.reason


def test_words_keep_their_marks_and_leave_placeholders_out():
    text = "l'eau {name} हिन्दी https://a.org 猫が"
    assert [text[a:b] for a, b in words(text)] == ["l'eau", "हिन्दी", "猫", "が"]


def test_alternatives_differ_at_the_word_and_stay_in_the_language(server):
    shown = "Hallo %s, Sie haben {count} neue Nachrichten."
    asked = {"q": "Hello %s, you have {count} new messages.", "source": "en", "target": "de"}
    found = server.post("page/alternatives", **asked, translation=shown, word=1).json()
    others = [part["text"][3] for part in found]
    assert len({*others, "Sie"}) == len(others) + 1 > 3 and "vous" not in others
    for part in found:
        assert joined([part], "text").startswith("Hallo %s, ") and "{count}" in "".join(
            part["text"]
        )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "text", "terms"),
    [
        ("de", "The old house has a large garden.", {"house": "Gebäude", "garden": "Park"}),
        ("de", "Save the file in a new folder.", {"file": "Akte", "folder": "Mappe"}),
        ("fr", "The dog sleeps in the house today.", {"dog": "cabot", "house": "villa"}),
    ],
)
def test_at_every_word_the_alternatives_keep_all_other_terms(server, target, text, terms):
    asked = {"q": text, "source": "en", "target": target, "glossaries": {target: [*terms.items()]}}
    [part] = server.post("page/translate", **asked).json()["parts"]
    shown, counts = "".join(part["text"]), {}
    for index, word in enumerate(part["text"][1::2]):
        found = server.post("page/alternatives", **asked, translation=shown, word=index).json()
        due = [term.lower() for term in terms.values() if term != word]
        assert all(term in joined([each], "text").lower() for each in found for term in due)
        counts[word] = len(found)
    assert all(counts[term] for term in terms.values())


@pytest.mark.parametrize(
    ("path", "asked", "message"),
    [
        ("translate", {"q": "a" * 100_001}, "drop it here as a file"),
        ("translate", {"q": "a", "glossaries": {"de": [["a", "b"]] * 101}}, "glossaries"),
        ("alternatives", {"q": "A dog.", "translation": "Ein Hund.", "word": 2}, "no such word"),
        ("alternatives", {"q": "a " * 1001, "translation": "b", "word": 0}, "2,000 characters"),
        ("attention", {"q": "Un perro.", "translation": "Ein Hund.", "source": "es"}, "directly"),
    ],
)
def test_bad_requests_are_refused(server, path, asked, message):
    answer = server.post(f"page/{path}", **{"source": "en", "target": "de"} | asked)
    assert answer.status_code == 400 and message in answer.json()["error"]


def test_the_viewer_knows_a_sentence_that_the_page_s_glossary_shaped(server):
    asked = {"q": "The house is old.", "source": "en", "target": "de"}
    terms = {"glossaries": {"de": [["house", "Hütte"]]}}
    shown = joined(server.post("page/translate", **asked, **terms).json()["parts"], "text")
    with_terms, without = (
        server.post("page/attention", **asked, **more, translation=shown).json()
        for more in (terms, {})
    )
    assert "Hütte" in shown
    assert "No search was found" in without and "No search was found" not in with_terms
