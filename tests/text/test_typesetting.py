"""Each language's typography, and a project's own. In the texts, ~ is U+00A0 and ^ is U+202F."""

import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dragoman.text.house_style import house_style
from dragoman.text.marked import Marked, Tag
from dragoman.text.typesetting import Typesetter
from dragoman.text.typography import HouseStyle

SPACES = str.maketrans("~^", "\u00a0\u202f")


def typeset(language, text, source="", house=None, terms=()):
    done = Typesetter("en", language).typeset(source, Marked(text), house, terms)
    return done.text.replace("\u00a0", "~").replace("\u202f", "^")


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("fr", "Nom: l'eau ; oui? Non !!", "Nom~: l’eau~; oui~? Non~!!"),
        ("fr", 'Supprimer "%s"?', "Supprimer «~%s~»~?"),
        ("fr", "Il dit : « Viens! »", "Il dit~: «~Viens~!~»"),
        ("fr", '"Dis "oui" enfin"', "«~Dis “oui” enfin~»"),
        ("fr", "d'{name} et l'<b>eau</b> (vraiment?)", "d’{name} et l’<b>eau</b> (vraiment~?)"),
        ("fr", "<b>Nom:</b> **Âge:** 3", "<b>Nom~:</b> **Âge~:** 3"),
        ("fr", "le mot 'eau' de l'île", "le mot 'eau' de l’île"),
        (
            "fr",
            "{n, plural, offset:1 one {l'ami?} other {# amis: {x}}}!",
            "{n, plural, offset:1 one {l’ami~?} other {# amis~: {x}}}~!",
        ),
        ("fr-ca", 'Nom: "a" ? Oui !', "Nom~: «~a~»? Oui!"),
        ("fr-ch", 'Nom: "a"?', "Nom^: «^a^»^?"),
        ("de", 'Wie geht\'s, "Max"?', "Wie geht's, „Max“?"),
        ("de", "Die »Datei« und “A”-Taste", "Die „Datei“ und „A“-Taste"),
        ("de-ch", "Die „Datei“", "Die «Datei»"),
        ("es", 'Quiere borrar "a"', "Quiere borrar «a»"),
        ("es-mx", 'Borrar "a"', "Borrar “a”"),
        ("es", "Está seguro?", "¿Está seguro?"),
        ("it", "un po' d'acqua", "un po’ d’acqua"),
        ("pl", 'Plik "a"', "Plik „a”"),
        ("ru", 'Файл "a"', "Файл «a»"),
        ("el", "Είστε σίγουροι?", "Είστε σίγουροι;"),
        ("ar", "نعم, هل أنت متأكد?", "نعم، هل أنت متأكد؟"),
        ("zh", '你好, 点击"保存"按钮. 删除 %s?', "你好，点击“保存”按钮。删除 %s？"),
        ("zh-tw", "點擊“儲存”,共1,000個", "點擊「儲存」，共1,000個"),
        ("ja", 'はい, "保存"です.', "はい、「保存」です。"),
        ("ko", '"저장"을 누르세요.', "“저장”을 누르세요."),
    ],
)
def test_each_language_gets_its_own_marks(language, text, expected):
    assert typeset(language, text) == expected
    assert typeset(language, expected.translate(SPACES)) == expected


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("fr", "à 10:30, voir https://a.org/?b=1;c et `x ? y : z`"),
        ("fr", "Bravo :) ;-) :D :P (?)"),
        ("fr", '<a href="x" title="l\'eau: oui?">voir</a> ![image](a.png)'),
        ("fr", "Exemple:: et :ref:`a` ou xref:page.adoc[voir] (hh:mm)"),
        ("fr", "Vraiment&nbsp;? «&nbsp;a&nbsp;» &amp; b"),
        ("fr", "Nom      : a"),
        ("fr", "l''adresse de '{0}'"),
        ("fr", 'un écran de 5" et nom="a"'),
        ("de", 'Zeichen " fehlt'),
        ("de", "Start » Hilfe"),
        ("es", "Hola, cómo estás?"),
        ("zh", "打开 a.txt 或 3.5 版... 10:30 :) Python 3."),
        ("zh", "Hello, world!"),
        ("en", 'It\'s "fine".'),
        ("sw", 'Sema "ndiyo"?'),
    ],
)
def test_what_is_no_punctuation_of_the_language_stays(language, text):
    assert typeset(language, text) == text


@pytest.mark.parametrize(
    ("language", "source", "text", "expected"),
    [
        ("fr", "Yahoo! is big", "Yahoo! est grand", None),
        ("fr", "Send Content-Type: text/html", "Envoyez Content-Type: text/html", None),
        ("fr", "Ask O'Brien", "Demandez à O'Brien", None),
        ("fr", 'Run git commit -m "fix"', 'Lancez git commit -m "fix"', None),
        ("fr-ca", "Press ? for help", "Tapez ? pour aider", None),
        ("de", "« Back", "« Zurück", None),
        ("fr", "Note: Paris", "Note: Paris", "Note~: Paris"),
        ("de", '"Go home.', '"Geh heim.', "„Geh heim."),
        ("de", 'Now."', 'Jetzt."', "Jetzt.“"),
        ("en", "Er sagt „ja“, wie’s geht", 'He says "yes", it\'s on', "He says “yes”, it’s on"),
        ("sw", "Say “yes”", 'Sema "ndiyo"', "Sema “ndiyo”"),
    ],
)
def test_the_source_tells_what_was_copied(language, source, text, expected):
    assert typeset(language, text, source) == (expected or text)


def test_a_term_keeps_the_marks_that_the_glossary_gives_it():
    assert typeset("fr", "l'une des files d’attente", terms=["file d'attente"]) == (
        "l’une des files d'attente"
    )
    assert typeset("fr", "Jouer à Go !", terms=["Go!"]) == "Jouer à Go!"
    assert typeset("de", "Joe's Bar", terms=["Joe’s Bar"]) == "Joe’s Bar"


def test_tags_move_with_their_words():
    marked = Marked('Nom: "eau" bleue!', (Tag(0, 3, -1), Tag(6, 9, -1), Tag(11, 17, -1)))
    text, tags, *_ = Typesetter("en", "fr").typeset("", marked)
    assert [text[start:end] for start, end, _ in tags] == ["Nom", "eau", "bleue\u00a0!"]


@pytest.mark.parametrize(
    ("language", "charset", "text", "expected"),
    [
        ("fr-ch", "latin-1", 'l’eau "a"?', "l'eau «~a~»~?"),
        ("fr", "cp1252", "l'eau?", "l’eau~?"),
        ("fr", "ascii", "l'eau « a »?", 'l\'eau "a" ?'),
        ("de", "latin-1", "Die „Datei“", 'Die "Datei"'),
    ],
)
def test_an_encoding_gets_the_nearest_marks_that_it_has(language, charset, text, expected):
    assert typeset(language, text, house=HouseStyle(charset=charset)) == expected


@pytest.mark.parametrize(
    ("language", "theirs", "expected"),
    [
        ("fr", [], "l’eau~: «~a~»~?"),
        ("fr", ["Nom : l'eau", "Oui !"], "l'eau : « a » ?"),
        ("fr", ["Nom:", 'Le "b"!'], 'l’eau: "a"?'),
        ("fr", ["Nom~:", "Oui^?", "«^b^»"], "l’eau~: «^a^»^?"),
        ("fr", ["d’un", "d’une", "l’un", "l'autre", "Oui :", "Non~:"], "l’eau~: «~a~»~?"),
        ("fr", ["l''eau {0}", "à 10:30 :)"], "l'eau~: «~a~»~?"),
        ("fr-ca", ["Nom :"], "l’eau : « a »?"),
        ("de", ["Die »Datei«"], "l'eau: »a«?"),
    ],
)
def test_peoples_translations_outweigh_the_data(language, theirs, expected):
    pairs = [("Name: it's", "Name: it's"), *(("", text.translate(SPACES)) for text in theirs)]
    assert typeset(language, 'l\'eau: "a"?', house=house_style(pairs, language)) == expected


def test_a_project_may_keep_narrow_marks():
    house = house_style([("", "名称:"), ("", "你好，再见")], "zh")
    assert typeset("zh", "大小: 好,不", house=house) == "大小: 好，不"


@given(
    st.text("aé好 \"'«»“”„:;?!.,{}<>b/%s\n", max_size=20), st.sampled_from(["fr", "de", "zh", "es"])
)
def test_no_word_changes(text, language):
    assert re.findall(r"\w+", typeset(language, text, text)) == re.findall(r"\w+", text)


@pytest.mark.parametrize("piece", ['"a" ', "a: ", "<b>", "l'", '"', "好,", " "])
def test_the_time_is_linear(piece):
    started, text = time.perf_counter(), piece * 5_000 + "?"
    for language in ("fr", "zh"):
        typeset(language, text, text)
    assert time.perf_counter() - started < 3
