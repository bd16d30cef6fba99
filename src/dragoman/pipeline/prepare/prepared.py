"""Puts the preparations together: normalise, take out ICU's branches, protect, and begin."""

from typing import NamedTuple

from dragoman.pipeline.jobs import Job
from dragoman.pipeline.model import Model
from dragoman.pipeline.prepare.begin import Opening, opening, unstyled, without_freed
from dragoman.pipeline.prepare.branches import Message, split_message
from dragoman.pipeline.prepare.normalise import Normalised, normalise
from dragoman.pipeline.prepare.protect import Masked, Source
from dragoman.pipeline.records import Sentence
from dragoman.pipeline.settings import Settings
from dragoman.text.marked import Beginning

_MAX_NESTING = 4  # The most levels of nested ICU branches that are translated.
_NO_WAY_ON = "no translation goes on from that beginning, so the source is kept"


class Part(NamedTuple):
    """Where a text stands in its sentence. The defaults describe a whole sentence."""

    plural: bool = False
    """Whether it is in a branch of an ICU plural, where # is the number."""
    number: int | None = None
    """A number that takes its plural form."""
    beginning: Beginning | None = None
    """The start of its translation, if a person has chosen one."""
    nesting: int = 0
    halvings: int = 0
    is_repair: bool = False
    """Whether a repair is translating it again, in which case it is normalised already."""


class Prepared(NamedTuple):
    text: str
    """The text as it was given."""
    part: Part
    normalised: Normalised | None
    message: Message | None
    source: Source
    masked: Masked
    """What the model is shown first."""
    opening: Opening | None = None
    kept: Sentence | None = None
    """The result, if there is nothing for the model to translate."""


def prepare(model: Model, settings: Settings, text: str, part: Part) -> Job[Prepared]:
    def protected(text: str) -> Source:
        return Source.read(text, model, settings.glossary, part.plural, part.number)

    normalised = message = None
    if settings.guard and not part.is_repair:
        normalised = normalise(text, model, settings.glossary)
        if part.beginning:
            part = part._replace(beginning=unstyled(part.beginning, normalised, model))
    source = protected(normalised.text if normalised else text)
    if "{" in source.text and part.nesting < _MAX_NESTING and not part.is_repair:
        message = split_message(source.text, source.spans, model.target or "")
        source = protected(message.frame) if message.arguments else source
    prepared = Prepared(text, part, normalised, message, source, source.mask(model, strict=False))
    if not any(map(str.isalpha, source.prose())):
        return prepared._replace(kept=Sentence(source.text, source.text, "source"))
    if not part.beginning:
        return prepared
    if forced := (yield from opening(model, prepared.masked, part.beginning, settings.search)):
        return prepared._replace(
            opening=forced, source=without_freed(source, part.beginning, model.target)
        )
    kept = Sentence(source.text, source.text, "source", warnings=(_NO_WAY_ON,))
    return prepared._replace(kept=kept)
