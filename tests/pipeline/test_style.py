"""What the model is shown, and what is put back."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dragoman.pipeline.prepare.normalise import normalise
from dragoman.text.glossary import Glossary
from dragoman.text.marked import Marked
from dragoman.text.quotes import with_lost_quote
from dragoman.text.typesetting import Typesetter


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("OBAMA DIDN'T VISIT THE FBI IN BERLIN.", "Obama didn't visit the FBI in Berlin."),
        ("FILE %s IS AT https://x.org/A", "File %s is at https://x.org/A"),
        ("Do NOT tell the IT staff.", "Do not tell the IT staff."),
        ("Send a POST request, and press ENTER.", "Send a POST request, and press ENTER."),
        ("This is REALLY BAD news.", "This is really bad news."),
        ("Delete All Old Files", "Delete all old files"),
        ("New York Times", "New York Times"),
        ("The ta\u00adble is 2\u00a0m\u200b long.", "The table is 2 m long."),
        ("It’s “a well‑known” cafe\u0301.", 'It\'s "a well-known" café.'),
        ("A naïve œuvre by Dvořák.", "A naive oeuvre by Dvořák."),
        ("It is soooooo very very very very good.", "It is so very good."),
    ],
)
def test_what_the_model_is_shown(t5_model, source, shown):
    assert normalise(source, t5_model, None).text == shown


def test_a_term_to_keep_is_left_as_it_is(t5_model):
    glossary = Glossary({"OPEN DOOR": "OPEN DOOR"}, "en")
    assert normalise("BUY OPEN DOOR NOW", t5_model, glossary).text == "Buy OPEN DOOR now"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("THE STREET IS 5 km LONG.", "DIE STRAẞE IST 5 km LANG."),
        ("THE FILE %s IS OLD", "DIE DATEI %s IST ALT"),
        ("You MUST wear a helmet.", "Sie MÜSSEN einen Helm tragen."),
        ("She said “no” to him.", "Sie sagte ihm „Nein“."),
        ("It is 10\u00a0km away.", "Es ist 10\u00a0km entfernt."),
        ("The file was deleted", "Die Datei wurde gelöscht"),
        ("Open the file…", "Öffnen Sie die Datei…"),
        (
            "{n, plural, one {# file} other {# files}}",
            "{n, plural, one {# Datei} other {# Dateien}}",
        ),
        ("Read *this* [page](a_b.md).", "Lesen Sie *diese* [Seite](a_b.md)."),
    ],
)
def test_the_style_is_put_back(t5, source, expected):
    done = t5.translate(source)
    assert (done.text, done.warnings) == (expected, ())


@pytest.mark.parametrize(
    ("name", "text", "forms"),
    [
        ("a.json", '{"n_one": "{{count}} book", "n_other": "{{count}} books"}', ("Buch", "Bücher")),
        ("a.po", 'msgid "%s book"\nmsgid_plural "%s books"\nmsgstr[0] ""\n', ("Buch", "Bücher")),
    ],
)
def test_a_plural_form_has_its_own_number(t5, tmp_path, name, text, forms):
    (tmp_path / name).write_text(text)
    t5.translate_file(tmp_path / name, tmp_path / "out")
    assert all(f' {form}"' in (tmp_path / "out").read_text() for form in forms)


@pytest.mark.parametrize(
    ("source", "output", "language", "expected"),
    [
        ('He said, "Go."', "Il a dit : « Va.", "fr", "Il a dit : « Va. »"),
        ('"Go", he said.', 'Geh", sagte er.', "de", '"Geh", sagte er.'),
        ('"We go home," he said.', "« Nous rentrons, dit-il.", "fr", "« Nous rentrons », dit-il."),
        ('Say "yes".', 'Sag „ja".', "de", "Sag „ja“."),
        ("Say “yes”.", 'Sano "joo".', "fi", "Sano ”joo”."),
        ('It is 5" wide.', 'Es ist 5" breit.', "de", 'Es ist 5" breit.'),
    ],
)
def test_quotes_are_closed_as_they_were_opened(source, output, language, expected):
    setter = Typesetter("en", language, is_on=False)
    assert setter.typeset(source, Marked(with_lost_quote(source, output))).text == expected


@given(st.text('aAB İß\u00ad\u00a0’“”"…:%s{}-.1ïŒ', min_size=1, max_size=25))
def test_any_text_comes_through(t5, text):
    assert bool(t5.translate(text, beam=1).text.strip()) == bool(text.strip())
