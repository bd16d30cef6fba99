"""Judges a chat model's answer, by the rules and by what such models do wrong."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dragoman.checks.address import has_other_form
from dragoman.checks.facts import terms
from dragoman.checks.findings import Finding
from dragoman.checks.rules import rules_for
from dragoman.pipeline.finish.typeset import typeset
from dragoman.pipeline.instructed.chat import Reply
from dragoman.pipeline.instructed.inline import BrokenMarkup, Shown
from dragoman.pipeline.instructed.language import wrong_language
from dragoman.pipeline.instructed.remarks import remarks
from dragoman.pipeline.records import UNANSWERED
from dragoman.pipeline.settings import Settings
from dragoman.text import languages
from dragoman.text.length import too_long
from dragoman.text.marked import ATOMS, Marked
from dragoman.text.plural_rules import category_numbers
from dragoman.text.protected import icu_branches, pictures, protected_spans

# Servers that do not part a model's reasoning from its answer give it in this form.
_THOUGHTS = re.compile(r"\A.*(?:</think>|\[/THINK\]|<\|channel\|>final<\|message\|>)", re.DOTALL)
_LINE_BREAK = re.compile("[\n\r\v\f\x85\u2028\u2029]+")
_CONTROL = re.compile("[\0-\x08\x0e-\x1f\ud800-\udfff\ufffd-\uffff]")
_QUOTED = re.compile(r"[\"“„«「'‘`][^\"“”„«»「」]*[\"”“»」'’`]\Z")
_ANY_QUOTE = re.compile(r"[\"“”„«»「」『』‘]|\B'|'\B")
_ASKS = re.compile(r"[?？؟][^\w]{0,4}\Z")
# Japanese, Chinese and Korean may mark a question by a word alone. Greek writes a semicolon.
_MAY_ASK = re.compile(r"[?？؟;;՞፧]|[かの吗嗎呢까요]\W*\Z|か[。、]")
_ARROW = re.compile("[>←-⇿➔-➿⟵-⟿»›▸▶]")
_CHOICE, _LABEL_WORDS = re.compile(r"[/|,&]|\bor\b", re.IGNORECASE), 3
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
            if self._settings.typesetter.is_on:  # This model has seen the source's own marks.
                marked = typeset(source.text, marked, self._settings, source.house)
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
        has_code = "`" in source and answer[0] == "`"
        if _QUOTED.match(answer) and not has_code and not _ANY_QUOTE.search(source):
            yield Fault("the translation is in quotation marks that the source lacks")
        if any(sign in answer and sign not in source for sign in ("**", "```")):
            yield Fault("the translation has formatting that the source lacks")
        if lost := [each for each in pictures(source) if each not in answer]:
            yield Fault(f"the translation lacks {lost[0]}")
        if "→" in answer and not _ARROW.search(source):
            yield Fault("the answer has an arrow, as the examples do")
        is_label = len(source.split()) <= _LABEL_WORDS and not _CHOICE.search(source)
        if is_label and " / " in answer:
            yield Fault("the answer gives several translations")
        may_not_show = languages.language(self._target) in _NO_QUESTION_MARK
        if _ASKS.search(source[-8:]) and not _MAY_ASK.search(answer) and not may_not_show:
            yield Fault("the source asks a question, and the translation does not")

    def _of_translation(self, marked: Marked, text: str) -> Iterator[Fault]:
        source, settings = marked.text, self._settings
        findings = rules_for(self._source, self._target).check(source, text)
        findings = self._without_spelt_number(findings, marked.number)
        findings += terms.check(source, text, settings.glossary) if settings.glossary else []
        yield from (Fault(each.message, _breaks(each, source, text)) for each in findings)
        if lacking := _selectors(source) - _selectors(text):
            yield Fault(f"the translation lacks the branch {min(lacking)}")
        is_copy = any(each.kind == "untranslated" for each in findings)
        if not is_copy and (message := wrong_language(source, text, self._target)):
            yield Fault(message)
        form = settings.formality
        if form and has_other_form(form, source, text, self._source, self._target):
            yield Fault(f"the translation does not address the reader in the {form} way")
        yield from map(Fault, too_long(text, marked.limit))

    def _without_spelt_number(self, findings: list[Finding], number: int | None) -> list[Finding]:
        """A plural form that stands for one number may spell it out, as may a source's singular.
        Russian's singular may not, since it also stands for 21."""
        if number is None:
            return findings
        taking = next((own for own in category_numbers(self._target).values() if number in own), [])
        may_spell = taking in ([number], [0, 1]) or (number == 1 and not taking)
        placeholders = [each for each in findings if each.kind == "placeholder"]
        if len(placeholders) > 1:
            return findings

        def is_spelt(each: Finding) -> bool:
            if each.kind == "placeholder" and each.source:
                return may_spell and not each.target
            if each.kind == "placeholder":
                return number == 1 and bool(each.target)
            return (
                each.kind == "number"
                and (may_spell or number == 1)
                and not (each.source and each.target)
            )

        return [each for each in findings if not is_spelt(each)]


def _selectors(text: str) -> set[str]:
    """The names of the branches in the text's outermost ICU arguments."""
    spans = protected_spans(text) if "{" in text else ()
    return {each.selector for start, end, _ in spans for each in icu_branches(text[start:end])}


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
