import json

import pytest
from support import shared
from support.pipeline import sentence_translator

from dragoman.pipeline.prepare.protect import Source
from dragoman.pipeline.verify.faults import Fault, faults, rule_faults
from dragoman.search.beam import Hypothesis


def holds(case, translation):
    source, output = case["source"], translation.text
    said = (
        (output == source or not case.get("unchanged"))
        and all(span in output for span in case.get("keep", ()))
        and all(
            any(stem in output.lower() for stem in stems.lower().split("|"))
            for stems in case.get("mentions", ())
        )
        and not any(word.lower() in output.lower() for word in case.get("avoids", ()))
    )
    return (
        "\n" not in output
        and "⁇" not in output
        and output.count("<unk>") == source.count("<unk>")
        and bool(source) <= len(output) <= 3 * len(source) + 20
        and (said or (case.get("or_warns") and translation.warnings))
    )


def test_the_collected_cases(t5, french):
    with shared("cases/text.jsonl").open(newline="\n") as file:
        cases = list(map(json.loads, file))
    done = [(french if case.get("to") else t5).translate(case["source"]) for case in cases]
    assert [t.text for case, t in zip(cases, done, strict=True) if not holds(case, t)] == []


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Şebnem Öztürk visited İzmir.", "Şebnem Öztürk besuchte İzmir."),
        ("The word Привет means hello.", "Das Wort Привет bedeutet Hallo."),
        ("Austria and Egypt export oil.", "Österreich und Ägypten exportieren Öl."),
        ("Doctors are tired.", "Ärzte sind müde."),
        ("%s of %s files copied", "%s von %s Dateien kopiert"),
        ("The file /usr/local/bin/my-tool is missing.", "Die Datei /usr/local/bin/my-tool fehlt."),
        ("yes yes yes yes yes yes yes!", "ja ja ja ja ja ja ja!"),
        ("The mast is 120 feet high.", "Der Mast ist 120 Fuß hoch."),
        ("The room costs ₪2,400 a month.", "Das Zimmer kostet ₪ 2.400 pro Monat."),
        (
            "You have {n, plural, =0 {no messages} other {# new messages}}.",
            "Sie haben {n, plural, =0 {keine Nachrichten} other {# neue Nachrichten}}.",
        ),
    ],
)
def test_nothing_is_lost(t5, source, expected):
    result = t5.translate(source)
    assert (result.text, result.warnings) == (expected, ())


def test_a_copy_is_tried_again_unless_it_is_right(t5):
    copied = "Total page views: Tells you how many times your project was viewed"
    assert t5.translate(copied, guard=False).text == copied
    assert "Ihr Projekt" in t5.translate(copied).text
    german = t5.translate(text := "Dieser Satz ist schon auf Deutsch und sollte auch so bleiben.")
    assert german.text == text and "not translated" in german.warnings[0]


def test_without_the_guard_the_output_is_raw(t5):
    raw = t5.translate("The oil is cold.", guard=False)
    assert raw.text == "Das l ist kalt." and "cannot write" in raw.warnings[0]


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("It costs 1,250.50 at 3 pm.", "Es kostet 1.250,50 um 15 Uhr.", set()),
        ("It is old.", " .", {Fault.EMPTY}),
        ("It is old.", "Es ist alt alt alt alt alt alt.", {Fault.RUNAWAY}),
        ("Give 50 mg.", "Geben Sie 500 mg.", {Fault.NUMBER}),
        ("Do not open it.", "Öffnen Sie es.", {Fault.RULE}),
        ("Great view!", "Great view!", {Fault.COPIED}),
        ("We sold 250 cars.", "Wir haben 205 Autos verkauft.", {Fault.NUMBER}),
        (copied := "This one was never put into any other tongue.", copied, {Fault.COPIED}),
        ("Open {name} now.", "Jetzt öffnen.", {Fault.SPAN}),
        ("Copy %s to %s.", "Nach X2 kopiere X1.", {Fault.SPAN}),
        ("Copy %1$s to %2$s.", "Nach X2 kopiere X1.", set()),
        ("The house is old, and the garden behind it is very large.", "Das Haus.", {Fault.DROPPED}),
    ],
)
def test_faults(t5_model, source, output, expected):
    model = t5_model
    sentence = Source.read(source, model, None, plural=False)
    masked = sentence.mask(model, strict=False)
    lengths = tuple(len(model.tokenizer.target.encode(text)) for text in (masked.text, output))
    found = rule_faults(model.rules.check(source, masked.restore(output)))
    assert faults(sentence, masked, output, lengths, model) | found >= expected
    assert expected or not faults(sentence, masked, output, lengths, model) | found


def scripted(model, source, answer, **options):
    """Translates with a model that writes what `answer` makes of each request."""
    vocabulary = model.tokenizer.target
    job = sentence_translator(model, **options).translate(source)
    request = next(job)
    while True:
        text = answer(vocabulary.decode(request.source).partition(": ")[2], request)
        try:
            request = job.send([Hypothesis(vocabulary.encode(text), -0.1, -1, ended=True)])
        except StopIteration as stop:
            return stop.value[0]


def test_a_fault_is_retried_in_other_ways(t5_model):
    def forgetful(_, request):
        return "Es sind 250." if request.constraint else "Es sind viele."

    assert scripted(t5_model, "There are 250.", forgetful).text == "Es sind 250."

    def first_clause(text, _):
        return text.partition(", ")[0].upper()

    source = "It is old, and the garden behind it is very large and green."
    assert scripted(t5_model, source, first_clause).text == source.upper()


@pytest.mark.parametrize("halves_hold", [True, False])
def test_halves_are_tried_when_a_derailed_sentence_comes_back_with_a_term_twice(
    t5_model, halves_hold
):
    source = "It is old, and the garden behind it is green."
    doubled = "Der Park ist alt, und der Park dahinter ist grün."
    halves = {
        "It is old,": "Es ist alt,",
        "and the garden behind it is green.": "und der Park dahinter ist grün.",
    }

    def derailed(text, _):
        if text == source.replace("garden", "Park"):
            return doubled
        return halves.get(text, "") if halves_hold else ""

    version = scripted(t5_model, source, derailed, glossary={"garden": "Park"})
    assert version.text == (" ".join(halves.values()) if halves_hold else doubled)
    assert version.warnings == (() if halves_hold else (Fault.TERM.value,))


def test_a_long_sentence_that_lost_a_clause_is_halved_before_any_retry(t5_model):
    halves = {
        "The old house at the end of the long street stood empty for many years after the family "
        "had moved away to the city,": "Das alte Haus am Ende der langen Straße stand viele Jahre "
        "leer, nachdem die Familie in die Stadt gezogen war,",
        "and the large garden behind it slowly turned into a forest in which the children of the "
        "village liked to play.": "und der große Garten dahinter wurde langsam zu einem Wald, in "
        "dem die Kinder des Dorfes gern spielten.",
    }
    source, asked = " ".join(halves), []

    def forgetful(text, _):
        asked.append(text)
        return halves.get(text, "Das alte Haus am Ende der langen Straße stand viele Jahre leer.")

    version = scripted(t5_model, source, forgetful)
    assert (version.text, version.warnings) == (" ".join(halves.values()), ())
    assert asked == [source, *halves]


def test_when_all_fails_the_source_is_kept_with_a_warning(t5_model):
    version = scripted(t5_model, "The house is old.", lambda *_: "")
    assert (version.text, version.origin, version.score) == ("The house is old.", "source", -1)
    assert version.warnings == ("the translation was empty, so the source is kept",)


@pytest.mark.parametrize(
    ("source", "word"),
    [("No air conditioning.", "Klimaanlage"), ("Very noisy at night.", "Nacht")],
)
def test_invented_text_is_mended(t5, source, word):
    assert word not in t5.translate(source, guard=False).text
    done = t5.translate(source)
    assert word in done.text and not done.warnings


def test_invented_text_that_cannot_be_mended_is_not_passed_on(t5):
    source = "The wifi was slow."
    assert "Frühstück" in t5.translate(source, guard=False).text
    [sentence] = t5.translate(source).sentences
    assert (sentence.text, sentence.origin) == (source, "source") and sentence.score < -0.5
    assert "invented" in sentence.warnings[0]


def test_a_wrong_number_is_never_passed_on(t5_model):
    version = scripted(t5_model, "Give 50 mg.", lambda *_: "Geben Sie 500 mg.")
    assert "500" not in version.text


def test_a_lost_negation_is_a_warning(t5_model):
    version = scripted(t5_model, "Do not open the door.", lambda *_: "Öffnen Sie die Tür.")
    assert version.text == "Öffnen Sie die Tür." and "negation" in version.warnings[0]


def test_a_translation_that_the_model_is_very_unsure_of_needs_review(t5):
    unsure, sure = t5.translate(["Embed scene", "Open file"])
    assert unsure.review and "unsure" in unsure.warnings[0] and not sure.review
