"""How a sentence is prepared and repaired follows from what its model can do."""

import copy

from support.pipeline import sentence_translator

from dragoman.checkpoint.capabilities import Capabilities, capabilities_of
from dragoman.pipeline.batch import run_alone
from dragoman.pipeline.jobs import Alignment
from dragoman.pipeline.text import TextJob
from dragoman.text.marked import Marked, Tag


def run(model, text, can, **options):
    """The result, and all that was asked of the model."""
    model, asked, done = copy.copy(model), [], []
    model.can = can

    def watched():
        for job in TextJob(text, sentence_translator(model, **options), done.append).jobs():
            answer = None
            try:
                while True:
                    asked.append(job.send(answer))
                    answer = yield asked[-1]
            except StopIteration:
                pass

    run_alone(watched(), model)
    return done[0], asked


def test_tags_are_placed_without_attention(t5_model):
    text = Marked("The old house has a garden.", (Tag(4, 13, -1),))
    assert any(isinstance(each, Alignment) for each in run(t5_model, text, Capabilities())[1])
    done, asked = run(t5_model, text, Capabilities(aligns=False))
    assert not any(isinstance(each, Alignment) for each in asked)
    [(start, end, _)] = done.marked.tags
    assert 0 < start < end < len(done.marked.text)


def test_a_fault_that_cannot_be_repaired_is_still_found(t5_model):
    text, terms = "The house is old.", {"house": "Gebäude"}
    assert "Gebäude" in run(t5_model, text, Capabilities(), glossary=terms)[0].translation.text
    done, asked = run(t5_model, text, Capabilities(takes_constraints=False), glossary=terms)
    assert [each.constraint for each in asked] == [None]
    assert "glossary term" in done.translation.warnings[0]


def test_only_models_with_attention_align():
    assert capabilities_of("transformer").aligns and not capabilities_of("bytenet").aligns


def test_fitted_values_belong_to_their_model(t5_model, toy, tmp_path):
    from dataclasses import replace

    from dragoman.checkpoint.folder import ModelFolder

    other = ModelFolder.open(toy)
    assert t5_model.folder.fitted("risk")["model"] and not other.fitted("risk")
    assert other.fitted("adapt", fallback="t5") == t5_model.folder.fitted("adapt")
    (tmp_path / "adapt.toml").write_text("power = 1.0")
    assert replace(other, path=tmp_path).fitted("adapt", fallback="t5") == {"power": 1.0}
