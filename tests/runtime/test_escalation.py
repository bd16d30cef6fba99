"""A fast model translates, and a strong one gets what cannot be trusted."""

import json

import pytest
from support import T5_SMALL, cli
from support.endpoint import endpoint

import dragoman
from dragoman.pipeline.records import Finished, Sentence, Translation, summed_up
from dragoman.runtime.escalation import escalated
from dragoman.runtime.usage import Usage


def record(text, model, **fields):
    whole = summed_up(text, [Sentence(text, text, **fields)])
    return Finished(Translation(**vars(whole) | {"model": model}))


def test_warnings_high_risks_and_labels_are_escalated_and_nothing_else():
    drafts = {
        "sound": record("sound", "fast", risk=0.01),
        "warned": record("warned", "fast", warnings=("a number",), risk=0.1),
        "risky": record("risky", "fast", risk=0.99),
        "label": record("label", "fast", risk=0.01, skipped=("meaning",)),
        "remembered": record("remembered", "", origin="memory", risk=0.99),
        "": Finished(Translation("")),
        "refused": record("refused", "fast", risk=0.99),
    }

    def strong(texts):
        refusal = record("refused", "", origin="source", warnings=("not translated: it refused",))
        return (refusal if text == "refused" else record(text, "strong") for text in texts)

    usage = Usage()
    done = escalated(iter(drafts), lambda: True, lambda own: map(drafts.get, own), strong, usage)
    translations = [each.translation for each in done]
    assert [each.text for each in translations] == list(drafts)
    assert [each.model for each in translations] == ["fast", *["strong"] * 3, "", "", "fast"]
    assert translations[-1].warnings == ("it was not escalated: it refused",)
    assert str(usage) == "4 of 6 escalated (67%)"


def test_the_command_names_each_model_and_gives_the_share(t5, random_encoder):
    with endpoint(lambda request: "Anschluss") as mock:
        flags = [
            "-m",
            T5_SMALL,
            "--escalate",
            mock.model,
            "--instructions",
            "Routers.",
            "--beam",
            2,
        ]
        result = cli("translate", *flags, "--json", stdin=b"Port\n\n")
    port, blank = map(json.loads, result.stdout.splitlines())
    assert (port["text"], port["model"], blank["model"]) == ("Anschluss", "strong", None)
    assert "1 of 1 escalated (100%), 1 request" in result.stderr
    assert "cannot be told" not in result.stderr and "Routers." in mock.requests[0].prompt


def test_a_small_model_says_that_it_cannot_be_told(toy, caplog):
    translator = dragoman.load(toy, source="en", target="de")
    assert translator.translate("The dog.", instructions="Be kind.", guard=False).model
    assert "cannot be told the instructions" in caplog.text
    with pytest.raises(dragoman.InputError, match="--escalate needs the guard"):
        translator.translate("The dog.", escalate="http://127.0.0.1:9/v1#a", guard=False)
