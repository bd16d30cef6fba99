"""Looks at a finished translation, and mends it if it addresses the reader wrongly.

Where the language has rules for it, they change the pronouns and their verbs, and no other word.
Failing that, the model is shown a sentence in the asked form as the one before, and translates
again. Rules come first, since a model that is pushed to a form that it seldom saw makes up verbs,
and changes the meaning to avoid them.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache

from dragoman.checks.address import FormJudge
from dragoman.pipeline.generate.search import Steering, forced_log_prob
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.model import Model
from dragoman.pipeline.records import Sentence
from dragoman.pipeline.verify.attempt import UNSURE
from dragoman.text.address import Address, Formality, address_of, other
from dragoman.text.readdress import readdressed
from dragoman.text.tokenizer import SPACE_MARK, Vocabulary

# A steered try that is less like the first has changed more than the form. The lengths are in
# words: beyond these ratios it has lost part of the sentence, or taken in the example.
_LEAST_SIMILARITY = 0.6
_LEAST_RATIO, _MOST_RATIO, _SLACK = 0.8, 1.2, 2


class AskedForm:
    """Brings one sentence's translation into a form of address. `terms` are a glossary's."""

    def __init__(self, model: Model, form: Formality, source: str, terms: Sequence[str]) -> None:
        self._model, self._source = model, source
        addressee = address_of(model.source).addressee(source)
        self._judge = FormJudge(address_of(model.target), addressee, form, terms)

    def rewritten(self, versions: list[Sentence]) -> Job[tuple[list[Sentence], Iterable[Steering]]]:
        """The versions as the rules mend them, and the steered tries that are still called for."""
        model, judge, rewritten = self._model, self._judge, []
        for version in versions:
            if model.can.scores:
                version = yield from _rewritten(model, judge, self._source, version)
            rewritten.append(version)
        first = rewritten[0]
        is_wrong = judge.is_wrong(first.text)
        is_due = is_wrong or (first is versions[0] and judge.may_be_wrong(first.text))
        steers = is_due and model.can.takes_constraints
        return rewritten, _steerings(model, judge, insist=is_wrong) if steers else ()

    def accepted(self, steered: Sequence[Sentence], first: Sentence) -> list[Sentence]:
        """A steered try's versions, if it is both in the form and as sound as the first."""
        best, *others = steered
        if any(self._judge.rank(best.text)) or not _is_as_sound(self._judge.address, best, first):
            return []
        # Confidence is not measured after an example, so the first try's doubt carries over.
        if UNSURE in first.warnings and not best.warnings:
            best = replace(best, warnings=(UNSURE,))
        return self._sifted([_capitalised_like(first, each) for each in (best, *others)])

    def as_it_is(self, versions: Sequence[Sentence]) -> list[Sentence]:
        """The versions to keep when no steered try was accepted. A wrong form gets a warning."""
        first, *others = versions
        if self._judge.is_wrong(first.text):
            warning = f"the translation is not in the {self._judge.form} form of address"
            first = replace(first, warnings=(*first.warnings, warning))
        return self._sifted([first, *others])

    def _sifted(self, versions: Sequence[Sentence]) -> list[Sentence]:
        return [versions[0], *(v for v in versions[1:] if not self._judge.is_wrong(v.text))]


def _rewritten(model: Model, judge: FormJudge, source: str, version: Sentence) -> Job[Sentence]:
    """The version as the rules rewrite it, if they mend all of it and break nothing."""
    if judge.addressee.several or not judge.is_wrong(version.text):
        return version
    fixed = judge.fixed(version.text)
    parts = readdressed(judge.address, judge.form, version.text, judge.addressee, fixed)
    text = ""
    for part, following in zip(parts, [*parts[1:], ""], strict=True):
        if not isinstance(part, str):
            word = "".join(re.findall(r"^\s*\w*", following)) if isinstance(following, str) else ""
            scores = dict.fromkeys(part.proxies, 0.0)
            for option, proxies in part.proxies.items():
                for proxy in proxies:
                    proxy = proxy.capitalize() if option[0].isupper() else proxy
                    ids = model.target_ids(text + proxy + word)[:-1]
                    given = model.source_ids(source, limit=model.config.window)
                    scores[option] += yield from forced_log_prob(model, given, ids, False)
            part = max(scores, key=scores.__getitem__)
        text += part
    check = model.rules.check
    if judge.is_wrong(text) or len(check(source, text)) > len(check(source, version.text)):
        return version
    return replace(version, text=text)


def _capitalised_like(first: Sentence, steered: Sentence) -> Sentence:
    """A model may run on from the example as if no sentence began."""
    if not first.text[:1].isupper():
        return steered
    return replace(steered, text=steered.text[:1].upper() + steered.text[1:])


def _steerings(model: Model, judge: FormJudge, insist: bool) -> Iterator[Steering]:
    """Nothing is banned unless the form is surely wrong, since "Sie" may be "she"."""
    form, addressee = judge.form, judge.addressee
    targets = judge.address.examples(form, addressee.several)
    sources = address_of(model.source).examples(form, addressee.several)
    examples = list(zip(sources or targets, targets, strict=False))
    if addressee.command and len(examples) > 1:
        examples.insert(0, examples.pop(1))
    if not insist:
        yield Steering(examples[0], judge.rank)
        return
    banned = () if judge.keeps_plural else _ids(model.tokenizer.target, judge.address, other(form))
    # A word at the start has a capital in any case, and so may be a third person's.
    free = int(addressee.third and not addressee.opens)
    for example in examples:
        yield Steering(example, judge.rank, banned, free)
    yield Steering(examples[0], judge.rank, banned, free, wide=True)


def _is_as_sound(address: Address, steered: Sentence, first: Sentence) -> bool:
    words, before = len(steered.text.split()), len(first.text.split())
    similarity = SequenceMatcher(None, steered.text, first.text, autojunk=False).ratio()
    return (
        steered.origin != "source"
        and {*steered.warnings} <= {*first.warnings}
        and _LEAST_RATIO * before - _SLACK <= words <= _MOST_RATIO * before + _SLACK
        and address.weighty_words(steered.text) == address.weighty_words(first.text)
        and similarity >= _LEAST_SIMILARITY
    )


@lru_cache(8)
def _ids(vocabulary: Vocabulary, address: Address, form: Formality) -> tuple[int, ...]:
    pieces = (piece.replace(SPACE_MARK, " ") for piece in vocabulary.pieces)
    return tuple(i for i, piece in enumerate(pieces) if address.is_piece_of(form, piece))
