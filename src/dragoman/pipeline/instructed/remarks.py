"""Finds a chat model's own words in its answer: a preface, a note, a refusal or its reasoning."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from dragoman.checks.language import language_for
from dragoman.text import languages

_COLON = re.compile("[:：]")
_REASONING = re.compile(
    r"</?(?:think|thinking|reasoning)>|\[/?THINK\]"
    r"|\bthe user (?:wants|asks|is asking|has asked|said|provided)\b"
    r"|\b(?:let me|let's|i (?:need to|should|will|must)|i'll) (?:translate|think|start by)\b",
    re.IGNORECASE,
)
_CONTROL_TOKEN = re.compile(r"<[|｜][\w▁]+[|｜]?>|<(?:start|end)_of_turn>")
_OF_THE_TASK = re.compile(
    r"\b(?:assist|help|comply|fulfil+|provide|translate|process)\b", re.IGNORECASE
)
_OUR_LABELS = ("Text to translate:", "[Source Text]", "[Background Information]")


class Remark(NamedTuple):
    message: str
    is_certain: bool


@cache
def _data() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("remarks.toml").read_text("utf-8"))


@cache
def _pattern(kind: str, before: str = "", after: str = "") -> re.Pattern[str]:
    words = "|".join(table[kind] for table in _data().values())
    return re.compile(f"{before}(?:{words}){after}", re.IGNORECASE)


def remarks(source: str, answer: str, source_code: str, target_code: str) -> Iterator[Remark]:
    # In a language with no data, the source might itself hold an apology or the like.
    is_known = languages.language(source_code) in _data()
    into_english = languages.same(target_code, "en")
    if (found := _REASONING.search(answer)) and found[0].lower() not in source.lower():
        if not (into_english and found[0][0].isalpha()):
            yield Remark("the answer holds the model's reasoning", True)
        elif _is_new("translation", source, answer):
            yield Remark("the answer holds the model's reasoning", is_known)
    if (token := _CONTROL_TOKEN.search(answer)) and token[0] not in source:
        yield Remark("the answer holds a control token of the model's", True)
    if any(label in answer and label not in source for label in _OUR_LABELS):
        yield Remark("the answer repeats the prompt", True)
    if _is_new("inability", source, answer) and not _pattern("apology").search(source):
        head = answer[:120]
        if _pattern("apology").search(head):
            yield Remark("the model refused to translate the text", is_known)
        elif _pattern("inability", r"\A\W*(?:ich\b|ik\b|я |)").search(head) and (
            _OF_THE_TASK.search(head) or _is_new("translation", source, answer)
        ):
            yield Remark("the model refused to translate the text", False)
    more_colons = len(_COLON.findall(answer)) > len(_COLON.findall(source))
    if more_colons and _is_new(
        "translation", source, answer, r"\A[^:：]{0,100}", r"[^:：]{0,80}[:：]"
    ):
        yield Remark("the answer has a preface", is_known)
    elif more_colons and (_begins_with_here(answer) or _is_labelled(answer, target_code)):
        yield Remark("the answer has a preface", False)
    elif _has_note(source, answer, more_colons):
        yield Remark("the answer has a note", False)
    elif (
        not into_english and "translat" in answer.lower() and _is_new("translation", source, answer)
    ):
        yield Remark("the answer speaks of translating", False)
    if _is_reply(source, answer):
        yield Remark("the answer replies to the text, and does not translate it", False)


def _is_new(kind: str, source: str, answer: str, before: str = "", after: str = "") -> bool:
    """Whether the answer has a word of this kind between two patterns, and the source has none."""
    cue = _whole_word(kind) if kind == "note" else _pattern(kind)
    return bool(_pattern(kind, before, after).search(answer)) and not cue.search(source)


def _whole_word(kind: str) -> re.Pattern[str]:
    return _pattern(kind, r"(?<![a-z])", r"(?![a-z])")


def _begins_with_here(answer: str) -> bool:
    """As in "Sure, here it is in German:"."""
    pattern = _pattern("here", r"\A\W*(?:\w+(?: \w+)?[,.!] )?", r"[^:：.]{0,60}[:：]")
    return bool(pattern.search(answer))


def _has_note(source: str, answer: str, more_colons: bool) -> bool:
    """A note has a heading, or speaks of the translation in brackets."""
    if more_colons and _is_new("note", source, answer, r"(?:\A|[(\[（*.!?。]) ?", r"\** ?[:：]"):
        return True
    in_brackets = _is_new("translation", source, answer, r"[(\[（][^()\[\]（）]{0,100}")
    return in_brackets and not re.search(r"[(\[（]", source)


def _is_reply(source: str, answer: str) -> bool:
    """As in "Sure, I will". A source that begins so has a comma or a stop after a few words."""
    if not _pattern("assent", r"\A¡?", r" ?[,.!，！。、،]\s*\w").search(answer):
        return False
    has_pause = re.search(r"[,.!:;…–—，！。、،]", source[:30].rstrip(".!。！"))
    return not has_pause and not _whole_word("assent").search(source)


def _is_labelled(answer: str, target_code: str) -> bool:
    """As in "German: Das Haus"."""
    label = _COLON.split(answer, 1)[0].strip(" *").casefold().removeprefix("in ")
    locale = language_for(target_code).locale
    names = {languages.name(languages.language(target_code)), locale and locale.language_name}
    return label in {"answer", "output", "result", *(name.casefold() for name in names if name)}
