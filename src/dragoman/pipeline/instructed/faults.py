"""Judges a chat model's answer, by the rules and by what such models do wrong."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dragoman.checks.facts import terms
from dragoman.checks.findings import Finding
from dragoman.checks.rules import rules_for
from dragoman.pipeline.instructed.chat import Reply
from dragoman.pipeline.instructed.inline import BrokenMarkup, Shown
from dragoman.pipeline.instructed.language import wrong_language
from dragoman.pipeline.instructed.remarks import remarks
from dragoman.pipeline.records import UNANSWERED
from dragoman.pipeline.repair.formality import has_other_form
from dragoman.pipeline.settings import Settings
from dragoman.text import languages
from dragoman.text.length import too_long
from dragoman.text.marked import ATOMS, Marked

# Servers that do not part a model's reasoning from its answer give it in this form.
_THOUGHTS = re.compile(r"\A.*(?:</think>|\[/THINK\]|<\|channel\|>final<\|message\|>)", re.DOTALL)
_LINE_BREAK = re.compile("[\n\r\v\f\x85\u2028\u2029]+")
_CONTROL = re.compile("[\0-\x08\x0e-\x1f\ud800-\udfff\ufffd-\uffff]")
_QUOTED = re.compile(r"[\"“„«「'‘`][^\"“”„«»「」]*[\"”“»」'’`]\Z")
_ANY_QUOTE = re.compile(r"[\"“”„«»「」『』‘`]|\B'|'\B")
_ASKS = re.compile(r"[?？؟][^\w]{0,4}\Z")
# Japanese, Chinese and Korean may mark a question by a word alone. Greek writes a semicolon.
_MAY_ASK = re.compile(r"[?？؟;;՞፧]|[かの吗嗎呢까요]\W*\Z|か[。、]")
_NO_QUESTION_MARK = ("th", "lo", "my", "km", "bo", "dz")
_ENDINGS = {
    "cut off": "the answer was cut off",
    "looped": "the answer repeats itself without end",
    "refused": "the model refused to translate it",
}
_SYNTAX = re.compile(f"[%{{}}$<{ATOMS}]")


class Fault(NamedTuple):
    message: str
    is_fatal: bool = False
    """Whether the answer would break the file or the program, or is no translation at all."""


class Verdict(NamedTuple):
    marked: Marked | None
    """None if the answer cannot be used."""
    faults: list[str]


class Judge:
    def __init__(self, source: str, target: str, settings: Settings) -> None:
        self._source, self._target, self._settings = source, target, settings

    def verdict(self, source: Marked, shown: Shown, reply: Reply) -> Verdict:
        if reply.ending != "complete":
            return Verdict(None, [_ENDINGS.get(reply.ending, f"{UNANSWERED} ({reply.text})")])
        answer = answer_of(reply, shown.text)
        faults = list(self._of_answer(shown.text, answer))
        try:
            marked = shown.read(answer)
        except BrokenMarkup as error:
            faults.append(Fault(str(error), True))
        else:
            is_judged = self._settings.guard and not any(fault.is_fatal for fault in faults)
            faults += self._of_translation(source, marked.text) if is_judged else []
        messages = list(dict.fromkeys(shown.spelt(fault.message) for fault in faults))
        return Verdict(None if any(fault.is_fatal for fault in faults) else marked, messages)

    def _of_answer(self, source: str, answer: str) -> Iterator[Fault]:
        """Both texts have their markup inline."""
        if not answer:
            yield Fault("the answer is empty", True)
            return
        if set(_CONTROL.findall(answer)) - set(source):
            yield Fault("the answer has characters that are no text", True)
        if self._settings.guard:
            yield from map(Fault._make, remarks(source, answer, self._source, self._target))
        due, there = (_count_lines(text) for text in (source, answer))
        if there > due == 1:
            yield Fault("the answer has several lines, where the source has one", True)
        elif there != due:
            yield Fault(f"the source has {due} lines, the translation {there}")
        if not self._settings.guard:
            return
        if _QUOTED.match(answer) and not _ANY_QUOTE.search(source):
            yield Fault("the translation is in quotation marks that the source lacks")
        if any(sign in answer and sign not in source for sign in ("**", "```")):
            yield Fault("the translation has formatting that the source lacks")
        may_not_show = languages.language(self._target) in _NO_QUESTION_MARK
        if _ASKS.search(source[-8:]) and not _MAY_ASK.search(answer) and not may_not_show:
            yield Fault("the source asks a question, and the translation does not")

    def _of_translation(self, marked: Marked, text: str) -> Iterator[Fault]:
        source, settings = marked.text, self._settings
        findings = rules_for(self._source, self._target).check(source, text)
        if marked.number == 1:  # A singular may spell its number out, in either language.
            counts = [f for f in findings if f.kind in ("placeholder", "number")]
            is_spelt = all(not (f.source and f.target) for f in counts)
            if is_spelt and sum(f.kind == "placeholder" for f in counts) <= 1:
                findings = [f for f in findings if f not in counts]
        findings += terms.check(source, text, settings.glossary) if settings.glossary else []
        yield from (Fault(each.message, _breaks(each, source, text)) for each in findings)
        is_copy = any(each.kind == "untranslated" for each in findings)
        if not is_copy and (message := wrong_language(source, text, self._target)):
            yield Fault(message)
        form = settings.formality
        if form and has_other_form(form, source, text, self._source, self._target):
            yield Fault(f"the translation does not address the reader in the {form} way")
        yield from map(Fault, too_long(text, marked.limit))


def _breaks(finding: Finding, source: str, text: str) -> bool:
    """Whether a program could fail on the text. A name such as max_size that was changed is only
    wrong, and a reader is better off with the translation and a warning."""
    if finding.kind != "placeholder":
        return finding.kind in ("empty", "tag")
    lost = source[slice(*finding.source)] if finding.source else ""
    added = text[slice(*finding.target)] if finding.target else ""
    return not (lost or added) or lost.startswith(":") or bool(_SYNTAX.search(lost + added))


def answer_of(reply: Reply, source: str) -> str:
    """The reply without the reasoning that came before it."""
    return (reply.text if _THOUGHTS.match(source) else _THOUGHTS.sub("", reply.text)).strip()


def _count_lines(text: str) -> int:
    return sum(bool(line.strip()) for line in _LINE_BREAK.split(text))
