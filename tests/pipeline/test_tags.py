import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from support.documents import phrases

import dragoman
from dragoman.pipeline.batch import run_alone
from dragoman.pipeline.generate.word_alignment import WordPair, align
from dragoman.text.sentences import Span


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("I have <b>read</b> the <i>book</i>.", "Ich habe das <i>Buch</i> <b>gelesen</b>."),
        (
            "The <a href='x'>old <b>house</b></a> is big.",
            "Das <a href='x'>alte <b>Haus</b></a> ist groß.",
        ),
        ("<i>It rains. The dog</i> is small.", "<i>Es regnet. Der Hund</i> ist klein."),
        ("The dog.<br/>The <code>old cat</code>.", "Der Hund.<br/>Der <code>old cat</code>."),
    ],
)
def test_tags_go_around_the_right_words(t5, source, expected):
    assert t5.translate(source).text == expected


def test_a_note_stays_on_its_word(t5, tmp_path):
    (tmp_path / "en.md").write_text("I have read[^1] the book.[^2] It is old.")
    t5.translate_file(tmp_path / "en.md", tmp_path / "de.md")
    assert (tmp_path / "de.md").read_text() == "Ich habe das Buch gelesen[^1].[^2] Es ist alt."


def test_alignment_follows_reordered_words(t5_model):
    texts = "I have read the book", "Ich habe das Buch gelesen"
    source, target = ([Span(*w.span()) for w in re.finditer(r"\S+", text)] for text in texts)
    [shares] = run_alone(align(t5_model, [WordPair(texts[0], source, texts[1], target)]), t5_model)
    assert shares.argmax(1).tolist() == [0, 1, 3, 4, 2]


segments = st.recursive(
    phrases | st.sampled_from(["", ".", " "]),
    lambda inner: st.lists(
        inner | st.builds("<{0}>{1}</{0}>".format, st.sampled_from("xyz"), inner), max_size=3
    ).map(" ".join),
    max_leaves=8,
)


@given(segments)
def test_tags_stay_well_nested_whatever_the_model_writes(toy, segment):
    def family(text):
        root = etree.fromstring(f"<r>{text}</r>")
        return sorted(tuple(a.tag for a in (e, *e.iterancestors())) for e in root.iter())

    assert family(dragoman.load(toy, threads=1).translate(segment, beam=1).text) == family(segment)
