import pytest
from support import T5_SMALL, assert_fails, cli
from support.pipeline import sentence_translator

from dragoman.memory.store import Memory, MemoryUnit
from dragoman.pipeline.batch import run_alone
from dragoman.pipeline.records import Sentence
from dragoman.pipeline.repair.formality import AskedForm

PASSWORD = "Enter your password."


def informal(translator, text, **options):
    done = translator.translate(text, formality="informal", **options)
    assert not done.warnings
    return done.text


def with_tries(model, source, *tries):
    """The result where the model gives these in turn, and how it was steered."""
    form = AskedForm(model, "informal", source, ())
    versions, due = run_alone(form.rewritten([tries[0]]), model)
    steerings = [None]
    for steering in due:
        steerings.append(steering)
        if accepted := form.accepted([tries[min(len(steerings), len(tries)) - 1]], versions[0]):
            return accepted[0], steerings
    return form.as_it_is(versions)[0], steerings


def test_commands_and_verbs_agree(t5, french):
    assert informal(t5, PASSWORD) == "Gib dein Passwort ein."
    assert informal(t5, "Did you see that?", guard=False) == "Hast du das gesehen?"
    assert informal(french, "You love your house and your garden.") == (
        "Tu aimes ta maison et ton jardin."
    )
    assert t5.translate("Do you like it?").text == "Magst du es?"
    assert t5.translate("Do you like it?", formality="formal").text == "Mögen Sie es?"


def test_she_they_and_several_survive(t5, french):
    assert informal(t5, "She loves you.") == "Sie liebt dich."
    assert informal(t5, "They are here, and you are not.").startswith("Sie sind hier, und du bist")
    assert informal(t5, "Do you guys have your tickets?") == "Habt ihr eure Tickets?"
    assert informal(french, "Can you all hear me?").startswith("Pouvez-vous")


@pytest.mark.parametrize("text", ["The house is old.", "They have their tickets.", "She is here."])
def test_a_sentence_that_addresses_nobody_costs_nothing(t5_model, text):
    def counted(**options):
        job, answer, count = sentence_translator(t5_model, **options).translate(text), None, 0
        try:
            while True:
                answer, count = (yield job.send(answer)), count + 1
        except StopIteration as stop:
            return stop.value, count

    plain = run_alone(counted(), t5_model)
    assert run_alone(counted(formality="informal"), t5_model) == plain


def test_placeholders_branches_terms_and_alternatives(t5):
    icu = "You have {n, plural, one {# message in your inbox} other {# messages in your inbox}}."
    text = informal(t5, icu)
    assert text.startswith("Du hast {n, plural, one {#") and text.count("deinem") == 2
    assert informal(t5, "Can you open {Sie}?") == "Kannst du {Sie} öffnen?"
    terms = {"Your Money": "Ihr Geld"}
    assert informal(t5, "Can you open Your Money?", glossary=terms) == "Kannst du Ihr Geld öffnen?"
    done = t5.translate("Can you help me?", formality="informal", alternatives=3)
    assert done.alternatives and all("Sie" not in each.text for each in done.alternatives)


def test_a_steered_sentence_keeps_its_placeholder_term_and_context(t5):
    texts = ["The trip begins.", "Do you guys have your tickets for {city}?"]
    options = {"context": 1, "glossary": {"tickets": "Fahrkarten"}}
    first, second = t5.translate(texts, formality="informal", **options)
    assert first == t5.translate(texts, **options)[0]
    assert second.text == "Habt ihr eure Fahrkarten für {city}?" and not second.warnings


def test_an_exact_match_in_the_other_form_gives_way_but_lends_its_words(t5):
    memory = Memory([MemoryUnit(PASSWORD, "Geben Sie Ihr Kennwort an.")])
    assert informal(t5, PASSWORD, memory=memory) == "Gib dein Kennwort an."


@pytest.mark.parametrize(
    "steered",
    [
        Sentence("", "Haben Sie alle Ihre Karten?"),
        Sentence("", "Haben du alle deine Karten?"),
        Sentence("", "Wenn ihr alle eure Karten habt?"),
        Sentence("", "Könnt ihr mir alle sagen, was ihr denkt? Habt ihr alle eure Karten?"),
        Sentence("", "Habt ihr alle eure Karten?", warnings=("a number is lost",)),
    ],
)
def test_a_form_that_cannot_be_had_is_a_warning(t5_model, steered):
    source, first = "Do you all have your cards?", Sentence("", "Haben Sie alle Ihre Karten?")
    done, steerings = with_tries(t5_model, source, first, steered)
    assert done.text == first.text and steerings[1].banned
    assert done.warnings == ("the translation is not in the informal form of address",)
    sound = Sentence("", "Habt ihr alle eure Karten?")
    assert with_tries(t5_model, source, first, steered, sound)[0] == sound


def test_the_command_refuses_a_language_with_no_data(t5):
    result = cli("translate", "-m", T5_SMALL, "--to", "ro", "--formality", "formal", stdin=b"Hi")
    assert_fails(result, 2, "Romanian")
