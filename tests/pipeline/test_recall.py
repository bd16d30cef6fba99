"""A memory's exact match, against the user's terms and form of address."""

import json

import pytest
from support import T5_SMALL
from support.endpoint import endpoint
from support.projects import edit, write

import dragoman
from dragoman.memory.store import Memory, MemoryUnit

ASKING, FORMAL = "Can you see the door?", "Können Sie die Pforte sehen?"
MEMORY = Memory([MemoryUnit(ASKING, FORMAL), MemoryUnit("&Open the door", "&Pforte auf")])


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        (ASKING, {"formality": "formal"}),
        (ASKING, {"glossary": {"door": "Pforte", "dog": "Köter"}}),
        ("&Open the door", {"formality": "informal", "glossary": {"door": "Pforte"}}),
    ],
)
def test_a_match_that_agrees_with_the_choices_stands(t5, text, choices):
    [sentence] = t5.translate(text, memory=MEMORY, **choices).sentences
    assert (sentence.text, sentence.origin, sentence.warnings) == (MEMORY.exact(text), "memory", ())


@pytest.mark.parametrize("more", [{}, {"adapt": False}, {"guard": False}])
def test_a_choice_outweighs_a_match_alone_and_inside_a_text(t5, more):
    texts = [ASKING, f"The house is old. {ASKING}"]
    for choice, due in (
        ({"formality": "informal"}, "Kannst du"),
        ({"glossary": {"door": "Luke"}}, "Luke"),
    ):
        for done in t5.translate(texts, memory=MEMORY, **choice, **more):
            assert due in done.text and done.sentences[-1].origin != "memory"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Kannst du die Pforte sehen?", "Kannst du die Pforte sehen?"),
        ("Sehen Sie die Tür?", FORMAL),
    ],
)
def test_a_strong_model_is_asked_and_has_to_do_better_than_the_match(answer, expected):
    with endpoint(lambda request: answer) as mock:
        strong = dragoman.load(mock.model, source="en", target="de")
        done = strong.translate(ASKING, memory=MEMORY, formality="informal")
    said = "in the memory's match, the form of address is not the informal one"
    assert (done.text, done.warnings) == (expected, (said,) if expected == FORMAL else ())


def test_only_the_last_memory_can_be_final():
    own = Memory([MemoryUnit("Open", "Auf")], is_final=True)
    both = Memory(Memory([MemoryUnit("Open", "Öffnen"), MemoryUnit("Save", "Sichern")]), own)
    assert [both.find(text).is_final for text in ("Open", "Save")] == [True, False]
    assert both.digest != Memory(list(both)).digest


def test_sync_keeps_a_persons_sentence_against_both_choices(t5, tmp_path):
    source, target = tmp_path / "en.json", tmp_path / "de.json"
    write(source, json.dumps({"a": f"{ASKING} The house is old."}))
    write(target, json.dumps({"a": f"{FORMAL} Das Haus ist alt."}))
    write(tmp_path / "terms.csv", "en,de\ndoor,Luke\n")
    how = {"out": tmp_path / "{lang}.json", "to": "de", "model": T5_SMALL}
    how |= {"formality": "informal", "glossary": tmp_path / "terms.csv"}
    dragoman.sync(source, **how)
    edit(source, 'is old."', f'is new.", "b": "{ASKING}", "c": "Can you open the door?"')
    dragoman.sync(source, **how, redo=True)
    done = json.loads(target.read_text())
    assert done["a"].startswith(FORMAL) and done["b"] == FORMAL
    assert "du" in done["c"] and "Luke" in done["c"]


@pytest.mark.slow
def test_a_form_that_sync_has_only_inferred_leaves_a_match_alone(t5, tmp_path):
    write(source := tmp_path / "en.json", json.dumps({"a": "Do you have a dog?"}))
    how = {"out": tmp_path / "{lang}.json", "to": "de", "model": T5_SMALL}
    dragoman.sync(source, **how)
    write(tmp_path / "team.csv", f"en,de\n{ASKING},Siehst du die Pforte?\n")
    edit(source, "}", f', "b": "{ASKING}"}}')
    dragoman.sync(source, **how, memory=tmp_path / "team.csv")
    done = json.loads((tmp_path / "de.json").read_text())
    assert "Sie " in done["a"] and done["b"] == "Siehst du die Pforte?"
