"""A sentence's way: recall, normalise, protect, adapt, search, restore, check, retry, restyle.

Each is a file in stages/. One more, formality, mends a sentence that comes out in the wrong form of
address, and may send it from search to retry once again. Where a person has kept the beginning of
a translation, `begin` takes the place of recall and adapt.
"""

from collections import deque
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from dragoman.pipeline.finish.restyle import restyle
from dragoman.pipeline.generate.search import History, Steering, raw, word_by_word
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.model import Model
from dragoman.pipeline.prepare.begin import opening, unstyled
from dragoman.pipeline.prepare.normalise import normalise
from dragoman.pipeline.prepare.protect import Source
from dragoman.pipeline.prepare.recall import recalled
from dragoman.pipeline.records import Origin, Sentence
from dragoman.pipeline.repair.formality import in_form
from dragoman.pipeline.repair.retry import retry
from dragoman.pipeline.settings import Settings
from dragoman.pipeline.verify.attempt import Attempt, Attempts
from dragoman.pipeline.verify.faults import Fault, rule_faults
from dragoman.text import sentences
from dragoman.text.glossary import Glossary
from dragoman.text.languages import primary
from dragoman.text.marked import ATOMS, Beginning, Marked
from dragoman.text.plural_rules import example_number
from dragoman.text.protected import Branch, icu_branches, shadow
from dragoman.text.sentences import Span

_LONG = 200  # Characters.
_SHORT = 60  # Characters.
_MAX_HALVINGS = 2
_MAX_NESTING = 4  # Of ICU branches.
_NO_WAY_ON = "no translation goes on from that beginning, so the source is kept"


class _Part(NamedTuple):
    """How a text that is translated on its own stands in its sentence."""

    plural: bool = False
    """Whether it is in a branch of an ICU plural, where # is the number."""
    number: int | None = None
    """One that takes its plural form."""
    halvings: int = 0
    nesting: int = 0
    steering: Steering | None = None
    """To another form of address than the model chose at first."""
    beginning: Beginning | None = None


class SentenceTranslator:
    """With context, its jobs must run one after another."""

    def __init__(
        self, model: Model, settings: Settings, history: deque[tuple[str, str]] | None = None
    ) -> None:
        self.model = model
        self.settings = settings
        self._history = deque(maxlen=settings.context) if history is None else history

    def with_terms(self, terms: dict[str, str]) -> "SentenceTranslator":
        """With another glossary. It shares the earlier sentences with this one."""
        glossary = Glossary(terms, primary(self.model.source or "en")) if terms else None
        settings = replace(self.settings, glossary=glossary)
        return SentenceTranslator(self.model, settings, self._history)

    def translate(
        self,
        text: str,
        number: int | None = None,
        context: str = "",
        mnemonic: str = "",
        beginning: Beginning | None = None,
    ) -> Job[list[Sentence]]:
        """The best version, and then the alternatives."""
        model, settings = self.model, self.settings
        request = Marked(text, number=number, context=context, mnemonic=mnemonic)
        if not beginning and (remembered := recalled(settings.memory, request, model)):
            versions = [remembered]
        elif model.config.architecture == "ffnn":
            versions = yield from in_form(
                model, settings.formality, text, lambda _: self._words(text)
            )
        elif settings.guard or settings.glossary or beginning or max(text) >= ATOMS[0]:
            versions = yield from self._guarded(text, _Part(number=number, beginning=beginning))
        else:
            translate = partial(raw, model, text, settings.search, self._earlier())
            versions = yield from in_form(model, settings.formality, text, translate)
        self._history.append((text, versions[0].text))
        distinct: dict[str, Sentence] = {}
        for version in versions:
            distinct.setdefault(version.text, version)
        return list(distinct.values())[: settings.alternatives + 1]

    def _earlier(self) -> History:
        return (*self.settings.earlier, *self._history)

    def _words(self, text: str) -> Job[list[Sentence]]:
        return [(yield from word_by_word(self.model, text))]

    def _guarded(self, text: str, part: _Part) -> Job[list[Sentence]]:
        if not self.settings.guard:
            return (yield from self._with_icu(text, part))
        normalised, versions = normalise(text, self.model, self.settings.glossary), []
        if part.beginning:
            part = part._replace(beginning=unstyled(part.beginning, normalised, self.model))
        for version in (yield from self._with_icu(normalised.text, part)):
            styled = text
            if version.origin != "source":
                styled = yield from restyle(normalised, version.text, self.model)
            versions.append(replace(version, source=text, text=styled))
        return versions

    def _with_icu(self, text: str, part: _Part) -> Job[list[Sentence]]:
        """The branches of an ICU message are translated first, and then the text around them."""
        source = self._protect(text, part)
        if "{" not in text or part.nesting >= _MAX_NESTING:
            return (yield from self._in_form(source, part))
        outer, at, inner, branches = "", 0, dict[str, str](), list[Sentence]()
        for start, end, _ in source.spans:
            if icu_branches(whole := text[start:end]):
                # The text around it sees a plain placeholder, of a number if it is a plural.
                name = f"{{{len(inner)}, {whole.split(',')[1].strip()}}}"
                inner[name], done = yield from self._with_branches(whole, part)
                outer, at, branches = outer + text[at:start] + name, end, branches + done
        around = self._protect(outer + text[at:], part) if inner else source
        versions = []
        for version in (yield from self._in_form(around, part)):
            written = version.text
            for name, translated in inner.items():
                written = written.replace(name, translated, 1)
            versions.append(_joined(text, written, [*branches, version]))
        return versions

    def _protect(self, text: str, part: _Part) -> Source:
        return Source.read(text, self.model, self.settings.glossary, part.plural, part.number)

    def _in_form(self, source: Source, part: _Part) -> Job[list[Sentence]]:
        def translate(steering: Steering | None) -> Job[list[Sentence]]:
            return self._translated(source, part._replace(steering=steering))

        terms = [term.target for term in source.terms]
        return in_form(self.model, self.settings.formality, source.text, translate, terms)

    def _translated(self, source: Source, part: _Part) -> Job[list[Sentence]]:
        text = source.text
        if not any(map(str.isalpha, source.prose())):
            return [Sentence(text, text, "source")]
        attempts = Attempts(self.model, self.settings, source, part.steering)
        masked = source.mask(self.model, strict=False)
        history = () if part.halvings or part.nesting else self._earlier()
        if part.beginning:
            forced = yield from opening(self.model, masked, part.beginning, self.settings.search)
            if not forced:
                return [Sentence(text, text, "source", warnings=(_NO_WAY_ON,))]
            attempts = replace(attempts, opening=forced)
        elif self.settings.memory and self.settings.adapt and self.settings.guard:
            from dragoman.pipeline.generate.adapt import (
                adapted,
            )  # Only a run with a memory loads it.

            if versions := (yield from adapted(attempts, masked, history)):
                return versions
        first = yield from attempts.make(masked, history=history)
        if not first.faults:
            return first.versions

        # Retries of a long sentence are slow, and seldom bring back a clause or a bracket.
        kinds = {each.kind for each in first.findings} if len(text) > _LONG else set()
        halved = (yield from self._in_halves(text, part)) if "omission" in kinds else None
        if halved and not halved.warnings:
            return [halved]
        made = [first]
        if kinds != {"pairing"} or first.faults != {Fault.RULE}:
            made += yield from retry(attempts, masked, first)
        best = min(made, key=lambda each: each.badness)
        # Where the whole sentence derails the model, its halves may also get a term right.
        omits = any(each.kind == "omission" for each in best.findings)
        derailed = not best.is_usable or (Fault.TERM in best.faults and not first.is_usable)
        # A scrap of a clause only invites more invention.
        if (derailed or omits) and (Fault.INVENTED not in first.faults or len(text) > _SHORT):
            halved = halved or (yield from self._in_halves(text, part))
            if halved and not (best.is_usable and halved.warnings):
                return [halved]
        if best.is_usable:
            said = (*_warnings(best), *best.versions[0].warnings)
            return [replace(best.versions[0], warnings=said), *best.versions[1:]]
        cause = next(fault for fault in Fault if fault in first.faults)
        warning = f"{cause.value}, so the source is kept"
        return [Sentence(text, text, "source", best.versions[0].score, (warning,))]

    def _in_halves(self, text: str, part: _Part) -> Job[Sentence | None]:
        """None where it cannot be halved, or has been too often."""
        spans = list(sentences.halves(shadow(text), Span(0, len(text)))) if " " in text else []
        if len(spans) != 2 or part.halvings >= _MAX_HALVINGS or part.beginning:
            return None
        (_, end), (start, _) = spans
        if not text[end:start].isspace():  # The cut is inside a word or a span.
            return None
        half = part._replace(halvings=part.halvings + 1)
        first, *_ = yield from self._translated(self._protect(text[:end], half), half)
        second, *_ = yield from self._translated(self._protect(text[start:], half), half)
        return _joined(text, first.text + text[end:start] + second.text, [first, second])

    def _with_branches(self, text: str, part: _Part) -> Job[tuple[str, list[Sentence]]]:
        """An ICU plural or select with its branches translated, and those."""
        pieces, branches, at = [], [], 0
        found = icu_branches(text)
        other = next((text[b.start : b.end] for b in found if b.selector == "other"), None)
        for branch in found:
            is_singular = text[branch.start : branch.end] != other
            number = self._number(branch, is_singular) if branch.plural else part.number
            inner = _Part(part.plural or branch.plural, number, 0, part.nesting + 1)
            for start, end in sentences.trimmed(text, Span(branch.start, branch.end)):
                version, *_ = yield from self._guarded(text[start:end], inner)
                pieces += [text[at:start], version.text]
                branches.append(version)
                at = end
        return "".join([*pieces, text[at:]]), branches

    def _number(self, branch: Branch, is_singular: bool) -> int | None:
        """One that takes the branch in the target language."""
        if branch.selector == "=1":
            return 1
        return example_number(branch.selector, self.model.target or "", branch.ordinal, is_singular)


def _warnings(attempt: Attempt) -> list[str]:
    """The rules' own messages say more than the faults that they stand for."""
    unexplained = attempt.faults - rule_faults(attempt.findings)
    return [
        *(fault.value for fault in Fault if fault in unexplained),
        *(each.message for each in attempt.findings),
    ]


def _joined(source: str, text: str, parts: list[Sentence]) -> Sentence:
    """One record for a sentence that was translated in parts."""
    origins = {part.origin for part in parts} - {"source"}
    origin: Origin = "adapted" if "adapted" in origins else "model" if origins else "source"
    scores = [part.score for part in parts if part.score] or [0.0]
    warnings = dict.fromkeys(warning for part in parts for warning in part.warnings)
    return Sentence(source, text, origin, sum(scores) / len(scores), (*warnings,))
