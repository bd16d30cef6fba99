"""Forces the beginning that a person has kept of a translation, and one more token after it.

The beginning arrives as the person saw it, so it is first put into the form the model writes.
The rest of the sentence then takes the usual way, with all its checks.
"""

import re
from dataclasses import replace
from typing import NamedTuple

from dragoman.options import SearchOptions
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.model import Model
from dragoman.pipeline.prepare.normalise import Normalised, usual_case
from dragoman.pipeline.prepare.protect import Masked, Source
from dragoman.search.beam import Request
from dragoman.search.constraints import Prefix
from dragoman.text.glossary import occurrences
from dragoman.text.grammar import grammar_of
from dragoman.text.marked import MARKUP, Beginning, Inline, Marked
from dragoman.text.protected import blotted

_CAPITALS = re.compile(r"\b[^\W\d_]{2,}\b")


class Opening(NamedTuple):
    text: str
    token: int

    def ids(self, model: Model, masked: Masked) -> tuple[int, ...]:
        """The ids to force. They depend on `masked`, since each try may have other stand-ins."""
        return (*_ids(model, masked, self.text), self.token)


def without_markup(beginning: Beginning, literal: Inline[str]) -> Beginning:
    """Reads a beginning's markup like the source's: pairs of tags go, and others become atoms."""
    text = beginning.text
    for character in MARKUP.findall(literal.marked.text):
        for part in literal.parts(Marked(character)):
            if not isinstance(part, str) and part.raw:
                text = text.replace(part.raw, character, 1)
    for part in literal.parts(literal.marked):
        if not isinstance(part, str) and part.kind in ("open", "close"):
            text = text.replace(part.raw, "", 1)
    return beginning._replace(text=text)


def unstyled(beginning: Beginning, source: Normalised, model: Model) -> Beginning:
    """The beginning without the capitals and spellings that `restyle` took from the source."""
    text = beginning.text
    if source.in_capitals or source.stressed:
        outline = blotted(text)

        def cased(word: re.Match[str]) -> str:
            is_styled = word[0].isupper() and outline[slice(*word.span())] == word[0]
            if not is_styled or word[0] in source.text:
                return word[0]
            usual = usual_case(word[0], model.target, model.tokenizer.target)
            return usual if word.start() else grammar_of(model.target).capitalised(usual)

        text = _CAPITALS.sub(cased, text)
    for shown, written in source.respelt.items():
        text = text.replace(written, shown)
    return beginning._replace(text=text)


def without_freed(source: Source, beginning: Beginning, language: str | None) -> Source:
    """Takes out the terms that are being replaced, so that the repairs see to the others.

    Of a term that stands several times, it is the first that the beginning does not have.
    """
    terms = list(source.terms)
    for target in beginning.freed:
        if same := [term for term in terms if term.target == target]:
            terms.remove(same[min(occurrences(target, beginning.text, language), len(same) - 1)])
    return replace(source, terms=terms)


def opening(
    model: Model, masked: Masked, beginning: Beginning, usual: SearchOptions
) -> Job[Opening | None]:
    """Finds the token after a beginning. None if the output would end there, or is too long."""
    source, kept = model.source_ids(masked.text), _ids(model, masked, beginning.text)
    if len(kept) >= model.within_positions(usual, len(source)).length_limit(len(source)):
        return None
    options = replace(usual, beam=beginning.rank + 1, gap=None, max_length=len(kept) + 1)
    request = Request(source, options, Prefix(kept) if kept else None, given=len(kept))
    found = yield request
    if len(found) <= beginning.rank or len(tokens := found[beginning.rank].tokens) <= len(kept):
        return None
    return Opening(beginning.text, tokens[-1])


def _ids(model: Model, masked: Masked, text: str) -> tuple[int, ...]:
    waiting: dict[str, list[str]] = {}
    for stand_in, hidden in masked.hidden.items():
        waiting.setdefault(hidden, []).append(stand_in)
    if waiting:
        # The longest first, since %1 is the start of %10.
        pattern = "|".join(map(re.escape, sorted(waiting, key=len, reverse=True)))
        text = re.sub(pattern, lambda found: (waiting[found[0]] or [found[0]]).pop(0), text)
    return tuple(model.target_ids(text.rstrip())[:-1])
