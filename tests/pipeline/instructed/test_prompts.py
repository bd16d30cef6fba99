"""What the model is told, and how a document's markup goes there and back."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.endpoint import LABEL, endpoint

import dragoman
from dragoman.options import SearchOptions
from dragoman.pipeline.instructed.inline import BrokenMarkup, Shown
from dragoman.pipeline.instructed.segments import Segmenter
from dragoman.pipeline.settings import Settings
from dragoman.text.marked import Brief, Marked, Tag

PO = """
msgid "Host"
msgstr ""

#. The number on which the server listens
msgctxt "network"
msgid "TCP Port"
msgstr ""

msgid "%d file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""
"""


def echo(request):
    return request.text


def translated_file(tmp_path, name, content, answer=echo, target="de", **options):
    (source := tmp_path / name).write_text(content)
    with endpoint(answer) as mock:
        translator = dragoman.load(mock.model, source="en", target=target)
        report = translator.translate_file(source, out := tmp_path / f"out-{name}", **options)
    return out.read_text(), mock, report


def test_a_message_comes_with_all_that_is_known_of_it(tmp_path):
    (memory := tmp_path / "memory.tsv").write_text("en\tpl\nPorts\tPorty\nA long way\tDaleko\n")
    options = {"instructions": "A {router}'s app.", "formality": "informal", "memory": memory}
    _, mock, _ = translated_file(
        tmp_path, "a.pot", PO, target="pl", glossary={"Port": "port", "Cat": "kot"}, **options
    )
    prompt = mock.prompt_for("TCP Port")
    known = ["English into Polish", "A {router}'s app.", "informally", "Port → port", "Porty"]
    known += ["context: network", "the server listens", "Host", "%d file"]
    assert [each for each in known if each not in prompt] == []
    assert "kot" not in prompt and "Daleko" not in prompt and prompt.endswith(f"{LABEL}TCP Port")
    forms = [re.search("such as (.*?), and", r.prompt) for r in mock.requests if not r.is_retry]
    assert sorted(found[1][:4] for found in forms if found) == ["0, 5", "1", "2, 3"]
    [shared] = {request.body["messages"][0]["content"] for request in mock.requests}
    assert "informally" in shared and "router" in shared


def test_a_length_limit_is_told_and_checked(tmp_path):
    xliff = (
        '<xliff version="1.2"><file source-language="en" original="a" datatype="x-a"><body>'
        '<trans-unit id="ok" maxwidth="6" size-unit="char"><source>Save</source></trans-unit>'
        "</body></file></xliff>"
    )
    answer = lambda request: "Merken" if request.is_retry else "Abspeichern"  # noqa: E731
    text, mock, report = translated_file(tmp_path, "a.xlf", xliff, answer)
    assert "at most 6 characters" in mock.requests[0].prompt
    assert ">Merken<" in text and not report.warnings


def test_a_paragraph_is_one_request_with_its_markup_and_neighbours(tmp_path):
    page = "# Setup\n\nRead **the [guide](b.md)**. Then run `make`.\n\nThat is all.\n"
    shown = "Read <strong>the <a>guide</a></strong>. Then run `make`."
    table = {
        "Setup": "Einrichtung",
        shown: "Starte `make`, aber lies erst <strong>die <a>Anleitung</a></strong>.",
        "That is all.": "Das ist alles.",
    }
    text, mock, report = translated_file(tmp_path, "a.md", page, table)
    assert "Starte `make`, aber lies erst **die [Anleitung](b.md)**." in text
    assert "Setup" in mock.prompt_for(shown) and "That is all." in mock.prompt_for(shown)
    assert (report.usage.requests, report.usage.tokens, report.warnings) == (3, 330, [])


def test_tags_of_one_name_keep_their_own_attributes(tmp_path):
    page = '<p>Use <a href="x">this one</a> or <a href="y">that one</a>.</p>'
    answer = 'Nimm <a id="2">jenes</a> oder <a id="1">dieses</a>.'
    text, _, _ = translated_file(tmp_path, "a.html", page, lambda request: answer)
    assert 'Nimm <a href="y">jenes</a> oder <a href="x">dieses</a>.' in text


def test_a_subtitle_has_the_lines_around_it(tmp_path):
    cues = (
        "1\n00:00:01,000 --> 00:00:03,000\nIs it her?\n\n2\n00:00:04,000 --> 00:00:06,000\nIt is.\n"
    )
    table = {"Is it her?": "Ist sie es?", "It is.": "Ja."}
    text, mock, _ = translated_file(tmp_path, "a.srt", cues, table)
    assert "subtitle" in mock.prompt_for("It is.") and "Is it her?" in mock.prompt_for("It is.")
    assert text.endswith("00:00:06,000\nJa.\n")


def test_a_text_is_asked_for_by_paragraphs_and_keeps_its_spacing():
    table = {"It rains. I stay.": "Es regnet. Ich bleibe.", "It snows.": "Es schneit."}
    with endpoint(table) as mock:
        done = dragoman.load(mock.model).translate(" It rains. I stay.\r\n\r\nIt snows.\n")
    assert done.text == " Es regnet. Ich bleibe.\r\n\r\nEs schneit.\n"
    assert "It rains." in mock.prompt_for("It snows.")


def test_lines_have_earlier_ones_only_with_context():
    lines = ["One.", "Two.", "", "Three."]
    with endpoint({"One.": "Eins.", "Two.": "Zwei.", "Three.": "Drei."}) as mock:
        dragoman.load(mock.model).translate(lines, context=1)
        assert "One." in mock.prompt_for("Two.") and "Two." not in mock.prompt_for("Three.")


def test_the_form_of_address_is_told_in_any_language():
    with endpoint(lambda request: "와 주세요.") as mock:
        dragoman.load(mock.model, target="ko").translate("Please come.", formality="formal")
    assert "formally" in mock.requests[0].prompt


def test_a_family_gets_its_own_prompt_and_only_its_languages(caplog):
    with endpoint(lambda request: "Es regnet.") as mock:
        name = f"{mock.base}#hf.co/tencent/Hy-MT2-1.8B-GGUF:Q8_0"
        dragoman.load(name).translate("It rains.", glossary={"rains": "regnet"})
        [message] = mock.requests[0].body["messages"]
        assert "rains translates to regnet" in message["content"]
        with pytest.raises(dragoman.InputError, match="not trained for en-fi"):
            dragoman.load(name, target="fi")
        dragoman.load(f"{mock.base}#translategemma:4b").translate("It rains.", instructions="Kind")
    assert "cannot be told the instructions" in caplog.text


@given(
    st.lists(st.sampled_from(["One two. ", "<b>", "</b>", "\n\n", "{a}", "x" * 900]), max_size=30)
)
def test_the_segments_add_up_to_the_text(pieces):
    settings = Settings(search=SearchOptions(), split=False, guard=True, alternatives=0, context=0)
    text = "".join(pieces)
    assert "".join(each.text for each in Segmenter("en", settings).segments(text)) == text


@given(st.lists(st.sampled_from(["<b>", "</b>", "<i>", "</i>", "<br/>", "x", " "]), max_size=9))
def test_an_answer_is_read_only_if_its_tags_are_the_sources(pieces):
    source = Marked("a b c d", (Tag(0, 3, -1), Tag(2, 3, 0), Tag(5, 5, -1)))
    shown = Shown(source, Brief(tags=("<b>", "<i>", "<br/>")))
    assert shown.read(shown.text) == source
    answer = "".join(pieces)
    tags = "".join(piece for piece in pieces if piece[0] == "<")
    try:
        shown.read(answer)
    except BrokenMarkup:
        return
    assert tags in ("<b><i></i></b><br/>", "<br/><b><i></i></b>")


def test_a_tag_around_everything_is_put_back(tmp_path):
    cue = "1\n00:00:01,000 --> 00:00:03,000\n<i>It rains.</i>\n"
    text, _, report = translated_file(tmp_path, "a.srt", cue, lambda request: "Es regnet.")
    assert text.endswith("<i>Es regnet.</i>\n") and not report.warnings


@pytest.mark.parametrize(("target", "word", "kept"), [("ar", "صوت", 3), ("ru", "голос", 0)])
def test_only_a_form_for_one_number_may_leave_it_out(tmp_path, target, word, kept):
    plural = 'msgid "%d vote"\nmsgid_plural "%d votes"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    text, mock, _ = translated_file(tmp_path, "a.pot", plural, lambda request: word, target)
    assert text.count(f'"{word}"') == kept
    assert not any("comes before the text" in request.prompt for request in mock.requests)


def test_words_that_come_from_the_context_do_not_cost_a_sentence_its_translation(french):
    _, built = french.translate(["I love this book.", "It was built in 1990."], context=1)
    assert "construit" in built.text and not built.warnings
