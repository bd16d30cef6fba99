"""Sets the punctuation of what a model wrote. A person's text stays as it is."""

from dataclasses import replace

from dragoman.pipeline.records import Sentence
from dragoman.pipeline.settings import Settings
from dragoman.text.marked import Marked
from dragoman.text.typography import HouseStyle


def typeset(source: str, text: Marked, settings: Settings, house: HouseStyle | None) -> Marked:
    if not settings.guard:
        return text
    terms = {term.target for term in settings.glossary.find(source)} if settings.glossary else ()
    return settings.typesetter.typeset(source, text, house, sorted(terms))


def typeset_sentence(sentence: Sentence, settings: Settings, house: HouseStyle | None) -> Sentence:
    """The first of two legs writes English, but for the terms that it settles itself."""
    is_machine = sentence.origin in ("model", "adapted") and not settings.into_pivot
    if not is_machine and sentence.origin != "glossary":
        return sentence
    text = typeset(sentence.source, Marked(sentence.text), settings, house).text
    return sentence if text == sentence.text else replace(sentence, text=text)
