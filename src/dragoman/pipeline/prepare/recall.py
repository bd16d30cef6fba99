"""Finds a text in the translation memory. The user's terms and form of address outweigh a match."""

from collections.abc import Iterator
from dataclasses import replace

from dragoman.checks.address import has_other_form
from dragoman.checks.facts import terms, verbatim
from dragoman.checks.language import language_for
from dragoman.memory.store import Exact
from dragoman.pipeline.records import Sentence
from dragoman.pipeline.settings import Settings
from dragoman.text.marked import Marked
from dragoman.text.mnemonics import unmarked


def recall(settings: Settings, text: Marked) -> Exact | None:
    """An exact match, white space and mnemonics aside, unless it goes against a choice."""
    found = _found(settings, text)
    return found if found and not _objections(settings, text, found) else None


class Recalled:
    """The memory's exact match for a text, and whether the model has to be asked all the same."""

    def __init__(self, settings: Settings, text: Marked, found: Exact, record: Sentence) -> None:
        self._settings, self._text, self._record = settings, text, record
        self._objections = _objections(settings, text, found)
        self.letter = found.letter

    @property
    def record(self) -> Sentence:
        said = (f"in the memory's match, {objection}" for objection in self._objections)
        return replace(self._record, warnings=(*self._record.warnings, *said))

    @property
    def stands(self) -> bool:
        return not self._objections

    def beats(self, made: Sentence) -> bool:
        """A person's translation is better than a model's that comes no closer to the choices."""
        left = list(_against_choices(self._settings, self._text.text, made.text))
        return made.origin == "source" or len(left) >= len(self._objections)


def recalled(
    settings: Settings, text: Marked, source_code: str | None, target_code: str | None
) -> Recalled | None:
    """The match's record has a warning if its placeholders or tags are wrong."""
    if not (found := _found(settings, text)):
        return None
    source, target, _, _ = unmarked(text.text, found.target)
    kept = verbatim.read(source, language_for(source_code), target)
    written = verbatim.read(target, language_for(target_code), source)
    # A singular may spell its number out, in either language.
    is_spelt = text.number == 1 and abs(len(kept) - len(written)) == 1
    findings = list(verbatim.check(source, kept, target, written))
    warnings = (
        f"in the memory's match, {finding.message}"
        for finding in findings
        if (finding.kind == "tag" and "</" in source)  # A lone <none> is a word in brackets.
        or (finding.kind == "placeholder" and not (is_spelt and len(findings) == 1))
    )
    record = Sentence(text.text, found.target, "memory", warnings=(*warnings,))
    return Recalled(settings, text, found, record)


def _found(settings: Settings, text: Marked) -> Exact | None:
    if not settings.memory:
        return None
    return settings.memory.find(text.text, text.context, text.number, bool(text.mnemonic))


def _objections(settings: Settings, text: Marked, found: Exact) -> list[str]:
    return [] if found.is_final else list(_against_choices(settings, text.text, found.target))


def _against_choices(settings: Settings, source: str, target: str) -> Iterator[str]:
    glossary, chosen = settings.glossary, settings.chosen_form
    if not glossary and not chosen:
        return
    source, target, _, _ = unmarked(source, target)
    if glossary:
        yield from (finding.message for finding in terms.check(source, target, glossary))
    if chosen:
        fixed = [term.target for term in glossary.find(source)] if glossary else []
        if has_other_form(chosen.form, source, target, chosen.source, chosen.target, fixed):
            yield f"the form of address is not the {chosen.form} one"
