"""A sentence's way: prepare, generate, verify, repair, finish. Each stage is a folder beside this.

Read `SentenceTranslator._way` first. The methods after it send a piece of a sentence the same way:
an ICU branch, a half, or the whole once more in another form of address.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

from dragoman.pipeline.finish.finished import finish
from dragoman.pipeline.generate.search import History, Steering, raw, word_by_word
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.model import Model
from dragoman.pipeline.prepare.prepared import Part, Prepared, prepare
from dragoman.pipeline.prepare.recall import recalled
from dragoman.pipeline.records import Sentence, from_parts
from dragoman.pipeline.repair import fallback
from dragoman.pipeline.repair.formality import AskedForm
from dragoman.pipeline.repair.retry import retry
from dragoman.pipeline.settings import Settings
from dragoman.pipeline.verify.attempt import Attempt, Attempts
from dragoman.pipeline.verify.faults import Fault
from dragoman.text.glossary import Glossary
from dragoman.text.marked import ATOMS, Beginning, Marked

Versions = Job[list[Sentence]]
"""A job that gives the best translation, and then the alternatives."""
_MAX_HALVINGS = 2


class SentenceTranslator:
    """Translates sentences with one model. With context, its jobs must run one after another."""

    def __init__(
        self,
        model: Model,
        settings: Settings,
        history: deque[tuple[str, str]] | None = None,
        chosen: Settings | None = None,
    ) -> None:
        """`chosen` are the user's settings, where `settings` has the terms of a pivot's leg."""
        self.model = model
        self.settings = settings
        self._history = deque(maxlen=settings.context) if history is None else history
        self._chosen = chosen or settings

    def with_terms(self, terms: dict[str, str]) -> "SentenceTranslator":
        """A translator with another glossary, which shares this one's earlier sentences."""
        glossary = Glossary(terms, self.model.source or "en", self.model.target) if terms else None
        settings = replace(self.settings, glossary=glossary)
        return SentenceTranslator(self.model, settings, self._history, self._chosen)

    def translate(
        self,
        text: str,
        number: int | None = None,
        context: str = "",
        mnemonic: str = "",
        beginning: Beginning | None = None,
    ) -> Versions:
        model, settings = self.model, self.settings
        request = Marked(text, number=number, context=context, mnemonic=mnemonic)
        needs_stages = settings.guard or settings.glossary or beginning or max(text) >= ATOMS[0]
        match = None if beginning else recalled(self._chosen, request, model.source, model.target)
        if match and match.stands:
            versions = [match.record]
        elif needs_stages and not model.can.word_for_word:
            versions = yield from self._way(text, Part(number=number, beginning=beginning))
        else:
            versions = yield from self._raw(text, Part())
        # The first leg of a pivot writes English, which says nothing of the choices.
        if match and not match.stands and not settings.into_pivot and match.beats(versions[0]):
            versions = [match.record]
        self._history.append((text, versions[0].text))
        distinct: dict[str, Sentence] = {}
        for version in versions:
            distinct.setdefault(version.text, version)
        return list(distinct.values())[: settings.alternatives + 1]

    def _way(self, text: str, part: Part, steering: Steering | None = None) -> Versions:
        model, settings = self.model, self.settings

        # Prepare: make the text like those that the model learnt from, and hide what it must copy.
        sentence = yield from prepare(model, settings, text, part)
        branches = yield from self._branches(sentence)
        if sentence.kept:
            return (yield from finish(model, sentence, [sentence.kept], branches))

        # Generate: search, guided by the memory's near matches if there are any.
        attempts = Attempts(model, settings, sentence.source, steering, opening=sentence.opening)
        history = () if part.halvings or part.nesting else self._earlier()
        masked, guided = sentence.masked, None
        adapts = settings.adapt and settings.guard and model.can.takes_constraints
        if settings.memory and adapts and not part.beginning:
            from dragoman.pipeline.generate import adapt  # Only a run with a memory loads it.

            guided = adapt.guided(model, settings, sentence, is_steered=bool(steering))
        options, guide = (guided.options, guided.guide) if guided else (settings.search, None)
        searched = yield from attempts.generate(masked, options, history, guide=guide)

        # Verify: by the rules, the protected spans and terms, and the model's own scores.
        first = yield from attempts.verify(masked, searched)

        # Repair: each of these does nothing to a translation that is sound.
        if guided:
            from dragoman.pipeline.repair.misled import unless_misled

            first = yield from unless_misled(attempts, masked, history, guided, first)
        if history and Fault.INVENTED in first.faults:
            # Its words may have come from the context, which says nothing against the sentence.
            first = yield from attempts.make(masked)
        versions = first.versions
        if first.faults:
            versions = yield from self._retried(attempts, sentence, first)
        if settings.formality:
            terms = [term.target for term in sentence.source.terms]
            shown = sentence.source.text
            versions = yield from self._in_form(self._way, shown, sentence.part, versions, terms)

        # Finish: put back the branches, and the source's capitals and ending.
        return (yield from finish(model, sentence, versions, branches))

    def _raw(self, text: str, part: Part, steering: Steering | None = None) -> Versions:
        """The model's own output, which `--no-guard` asks for."""
        if self.model.can.word_for_word:
            versions = [(yield from word_by_word(self.model, text))]
        else:
            search = self.settings.search
            versions = yield from raw(self.model, text, search, self._earlier(), steering)
        return (yield from self._in_form(self._raw, text, part, versions))

    def _earlier(self) -> History:
        return (*self.settings.earlier, *self._history)

    def _branches(self, sentence: Prepared) -> Job[list[Sentence]]:
        """The best translation of each branch of an ICU message."""
        outer, translations = sentence.part, []
        for branch in sentence.message.branches if sentence.message else ():
            number = branch.number if branch.is_plural else outer.number
            part = Part(outer.plural or branch.is_plural, number, nesting=outer.nesting + 1)
            translations.append((yield from self._way(branch.text, part))[0])
        return translations

    def _retried(self, attempts: Attempts, sentence: Prepared, first: Attempt) -> Versions:
        text, halved, best = sentence.source.text, None, first
        if fallback.halves_before_retries(text, first):
            halved = yield from self._in_halves(sentence, attempts.steering)
            if halved and not halved.warnings:
                return [halved]
        if fallback.is_worth_retries(text, first):
            best = yield from retry(attempts, sentence.masked, first)
        if fallback.halves_after_retries(text, first, best):
            halved = halved or (yield from self._in_halves(sentence, attempts.steering))
            if halved and not (best.is_usable and halved.warnings):
                return [halved]
        return fallback.with_warnings(text, first, best)

    def _in_halves(self, sentence: Prepared, steering: Steering | None) -> Job[Sentence | None]:
        """Translates the two halves. None if it cannot be halved, or was halved too often."""
        text, part = sentence.source.text, sentence.part
        if part.halvings >= _MAX_HALVINGS or part.beginning or not (cut := fallback.halves(text)):
            return None
        half = part._replace(halvings=part.halvings + 1, is_repair=True)
        first, *_ = yield from self._way(cut[0], half, steering)
        second, *_ = yield from self._way(cut[2], half, steering)
        return from_parts(text, first.text + cut[1] + second.text, [first, second])

    def _in_form(
        self,
        way: Callable[[str, Part, Steering], Versions],
        text: str,
        part: Part,
        versions: list[Sentence],
        terms: Sequence[str] = (),
    ) -> Versions:
        """Brings `versions` into the asked form of address. `way` is the method that gave them."""
        if not self.settings.formality or part.is_repair or versions[0].origin == "source":
            return versions
        form = AskedForm(self.model, self.settings.formality, text, terms)
        versions, steerings = yield from form.rewritten(versions)
        for steering in steerings:
            steered = yield from way(text, part._replace(is_repair=True), steering)
            if accepted := form.accepted(steered, versions[0]):
                return accepted
        return form.as_it_is(versions)
