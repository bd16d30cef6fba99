"""One try at a sentence: its search, and the verdict on what that found."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from dragoman.checks.findings import Finding
from dragoman.options import SearchOptions
from dragoman.pipeline.generate.restore import restore
from dragoman.pipeline.generate.search import History, Searched, Steering, search
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.model import AT_LIMIT, Model
from dragoman.pipeline.prepare.begin import Opening
from dragoman.pipeline.prepare.protect import Masked, Source
from dragoman.pipeline.records import Origin, Sentence
from dragoman.pipeline.settings import Settings
from dragoman.pipeline.verify.attribution import confidence, owes_less
from dragoman.pipeline.verify.faults import (
    TOLERABLE,
    Fault,
    faults,
    is_only_its_term,
    left_untranslated,
    rule_faults,
)
from dragoman.pipeline.verify.spelling import with_terms_respelt
from dragoman.search.beam import Hypothesis
from dragoman.search.constraints import Constraint
from dragoman.search.guide import Guide
from dragoman.text.quotes import with_lost_quote

UNSURE = "the model is unsure of this translation"


class Attempt(NamedTuple):
    versions: list[Sentence]
    """The best hypothesis, and then the others that have no fault."""
    faults: set[Fault]
    """The faults of the best version. The fields below also describe that version."""
    findings: list[Finding]
    output: str
    """The model's text, which still has its stand-ins."""

    @property
    def is_usable(self) -> bool:
        return not self.faults - TOLERABLE

    @property
    def badness(self) -> tuple[int, int, float]:
        doubt = -self.versions[0].score if Fault.UNSURE in self.faults else math.inf
        return len(self.faults - TOLERABLE), len(self.faults), doubt


@dataclass(frozen=True)
class Attempts:
    """Makes the tries at one sentence."""

    model: Model
    settings: Settings
    source: Source
    steering: Steering | None = None
    """The steering towards a form of address, which holds for the retries too."""
    first: Attempt | None = None
    """The first attempt, if these are retries. A retry takes the hypothesis with fewest faults."""
    opening: Opening | None = None
    """The beginning that a person has chosen, which every try is forced to write."""

    def make(
        self,
        masked: Masked,
        options: SearchOptions | None = None,
        history: History = (),
        constraint: Constraint | None = None,
        guide: Guide | None = None,
    ) -> Job[Attempt]:
        searched = yield from self.generate(masked, options, history, constraint, guide)
        return (yield from self.verify(masked, searched))

    def generate(
        self,
        masked: Masked,
        options: SearchOptions | None = None,
        history: History = (),
        constraint: Constraint | None = None,
        guide: Guide | None = None,
    ) -> Job[Searched]:
        options = options or self.settings.search
        opening = self.opening.ids(self.model, masked) if self.opening else ()
        return search(
            self.model, masked.text, options, history, constraint, self.steering, guide, opening
        )

    def verify(self, masked: Masked, searched: Searched) -> Job[Attempt]:
        # A hypothesis that has a term by chance seldom has the grammar for it.
        chooses = self.first and Fault.TERM not in self.first.faults
        judged: list[Attempt] = []
        for hypothesis in searched.hypotheses:
            judged.append((yield from self._judged(masked, searched, hypothesis)))
            if not self.settings.alternatives and not (chooses and judged[-1].faults):
                break
        sound = [each for each in judged if not each.faults]
        best = min(judged, key=lambda each: each.badness) if chooses else judged[0]
        best.versions.extend(each.versions[0] for each in sound if each is not best)
        return best

    def _judged(self, masked: Masked, searched: Searched, hypothesis: Hypothesis) -> Job[Attempt]:
        model, usual = self.model, self.settings.search
        output, legible = yield from restore(model, searched, hypothesis, usual.shortlist)
        lengths = searched.read, len(hypothesis.tokens) - len(searched.prefix)
        output = with_terms_respelt(masked.unframed(output), self.source, model.target)
        # After earlier sentences, a model may go on in small letters.
        if len(searched.prefix) > len(model.forced_ids) and masked.text[0].isupper():
            output = output[:1].upper() + output[1:]
        found = faults(self.source, masked, output, lengths, model)
        text, findings = self._corrected(masked.restore(output))
        found |= rule_faults(findings)
        if not legible:
            found.add(Fault.UNKNOWN)
        if self.first:
            earlier = "" if Fault.COPIED in self.first.faults else self.first.output
            if left_untranslated(self.source, output, earlier):
                found.add(Fault.COPIED)
            if is_only_its_term(self.source, text, model):
                found.add(Fault.DROPPED)
        # Hitting the caller's length limit is no fault. Hitting ours means that it ran away.
        if not hypothesis.ended and not usual.max_length:
            found.add(Fault.RUNAWAY)
        elif not hypothesis.ended and len(masked.places(output)) == len(masked.hidden):
            found, findings = set(), []
        elif self.settings.guard and model.can.scores and Fault.EMPTY not in found:
            found |= yield from self._invention(masked, searched, hypothesis)
        warnings = () if hypothesis.ended else (AT_LIMIT,)
        # A retry's or a context's forced tokens say nothing of the model's confidence.
        is_free = not self.first and len(searched.prefix) == len(model.forced_ids)
        is_unsure = (
            model.can.scores and confidence(searched, hypothesis) < model.tuning.unsure_below
        )
        if self.settings.guard and hypothesis is searched.hypotheses[0] and is_free and is_unsure:
            warnings = warnings or (UNSURE,)
        origin: Origin = "adapted" if searched.is_guided else "model"
        version = Sentence(self.source.text, text, origin, hypothesis.score, warnings)
        return Attempt([version], found, findings, output)

    def _corrected(self, text: str) -> tuple[str, list[Finding]]:
        """Where the rules know the right number, unit or time, it takes the wrong one's place."""
        if not self.settings.guard:
            return text, []
        check = self.model.rules.check
        text = with_lost_quote(self.source.text, text)
        if not (findings := check(self.source.text, text)):
            return text, []
        corrected = text
        known = {each.target: each.expected for each in findings if each.target and each.expected}
        for (start, end), expected in sorted(known.items(), reverse=True):
            corrected = corrected[:start] + expected + corrected[end:]
        if known and len(left := check(self.source.text, corrected)) <= len(findings) - len(known):
            return corrected, left
        return text, findings

    def _invention(
        self, masked: Masked, searched: Searched, hypothesis: Hypothesis
    ) -> Job[set[Fault]]:
        model, tuning = self.model, self.model.tuning
        is_mending = bool(self.first and Fault.INVENTED in self.first.faults)
        # The measure costs a second pass, and a model is never sure of what it invents.
        doubtful = confidence(searched, hypothesis) < tuning.doubtful_below
        if not is_mending and not doubtful:
            return set()
        shortlist = self.settings.search.shortlist
        bar = tuning.mended_above if is_mending else tuning.invented_below
        if (yield from owes_less(bar, model, masked.text, searched, hypothesis, shortlist)):
            return {Fault.INVENTED}
        return {Fault.UNSURE} if is_mending and doubtful else set()
