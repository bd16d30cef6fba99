"""Keeps a translation's percent signs and apostrophes from being read as a message's syntax.

A model writes "20 %" for "20 percent", on which printf fails. It writes l'{name}, where ICU takes
the apostrophe to begin a quotation and hides the placeholder. A format calls these functions for
the segments of each entry, and the signs are escaped when the segments are written.
"""

import bisect
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Literal, NamedTuple

from dragoman.documents.core.document import Segment
from dragoman.documents.messages import icu
from dragoman.text.marked import MARKUP, Marked
from dragoman.text.protected import icu_branches, protected_spans

Printf = Literal["declared", "usual", "ruby", "possible"]
"""What a file says of printf: that this message is a format, that its platform's placeholders are
printf's, that they are Ruby's, or nothing."""

# The flag " " is left out, since "100% sure" is far more common than "% d".
_DIRECTIVE = re.compile(
    r"%(?:\d\d?\$)?#@\w{1,80}@|%\{\w{1,80}\}"
    r"|%(?P<argument>\([\w.]{1,80}\)|<\w{1,80}>|\d\d?\$|\[\d\d?\])?[-+0#',]{0,5}(?:\d{1,3}|\*)?"
    r"(?:\.(?:\d{1,3}|\*))?(?:hh|ll|[hlLzjtq])?[A-Za-z@]|%<\w{1,80}>"
)
_SIGN = re.compile(f"%%|{_DIRECTIVE.pattern}|%")
# These show that a message is a printf format. Drupal's %site and Qt's %n are not among them.
_SURE = re.compile(
    r"%%|%(?:[(<]|\d\d?\$|#@|@|\d*\.\d|0\d[dx])"
    r"|%[-+,]?\d{0,2}(?:ll|[lz])?(?:d(?![a-z]{3})|[sifuxv](?![a-z]{2}))"
)
# A translation from a memory or a translator may have these although its source does not.
_PLAIN = re.compile(r"%[\d.]*l{0,2}[sdiuf@](?![A-Za-z])")
_ENCODED = re.compile(r"(?:://|\bwww\.|\bmailto:)\S{0,2000}?%[0-9A-F]{2}(?!\$)")
_NOT_ICU = re.compile(r"\{\{[^{}]*\}\}|%\{")
_JAVA_QUOTATION = re.compile(r"(?<!')'[{}](?:[^']|''){0,200}+'")
_DEEPEST = 8


def escape(
    segments: Sequence[Segment], context: Sequence[str] = (), printf: Printf = "possible"
) -> None:
    """Escapes a message whose syntax can only be told from its text.

    `context` is the entry's text that its segments lack, such as a placeholder inside a tag.
    """
    if not escape_percent_signs(segments, context, printf):
        escape_icu_apostrophes(segments, context, needs_braces=printf == "usual")


def escape_percent_signs(
    segments: Sequence[Segment], context: Sequence[str] = (), printf: Printf = "possible"
) -> bool:
    """Tells whether the message is a format. If one form of a plural is, then all are."""
    texts = [*context, *(segment.source.text for segment in segments)]
    if printf != "declared" and not any(_is_format(text, printf) for text in texts):
        return False
    for segment in segments:
        if not _has_literal_percent(segment.source.text, printf):
            segment.escapes.append(partial(_with_percents_doubled, segment.source.text))
    return True


def _is_format(text: str, printf: Printf) -> bool:
    if "%" not in text or _has_literal_percent(text, printf):
        return False
    if printf == "usual" or (printf == "ruby" and "%{" in text):
        return True
    text = re.sub(r"%%\w+%%", "", text)  # Some templates spell a placeholder so.
    return any(_SURE.match(text, sign.start()) for sign in _SIGN.finditer(text))


def _has_literal_percent(text: str, printf: Printf) -> bool:
    """Whether the text has a bare percent sign. Then it is no format, as printf would fail."""
    for sign in _SIGN.finditer(text):
        # Polyglot and vue-i18n have Ruby's %{name} too, but they show %% as two signs.
        if sign[0] == "%" or (sign[0][1] == "{" and printf not in ("ruby", "declared")):
            return True
        is_in_word = re.match("[A-Za-z]", text[sign.end() : sign.end() + 1])
        if _follows_digit(sign) and is_in_word and sign[0] != "%%":  # As in "20%off".
            return True
    return bool(_ENCODED.search(text.replace("%%", "")))


def _follows_digit(sign: re.Match[str]) -> bool:
    return sign.string[sign.start() - 1 : sign.start()].isdigit() and not sign["argument"]


def _with_percents_doubled(source: str, translation: Marked) -> Marked:
    text = translation.text
    due, there = (Counter(sign[0] for sign in _SIGN.finditer(each)) for each in (source, text))
    lone, at = [], 0
    while sign := _SIGN.search(text, at):
        spelt, at = sign[0], sign.end()
        if spelt == "%%":
            # In Turkish the sign comes first, so %%d may be a lone sign and the source's %d.
            hidden = _DIRECTIVE.match(text, sign.start() + 1)
            is_lone = bool(hidden and there[hidden[0]] < due[hidden[0]])
        elif spelt == "%":
            is_lone = True
        elif _follows_digit(sign):  # As in the German "5%ige".
            is_lone = there[spelt] > due[spelt]
        else:
            is_named = sign["argument"] or spelt[1] == "{" or "#@" in spelt
            is_lone = not (due[spelt] or is_named or _PLAIN.match(text, sign.start()))
        if is_lone:
            lone.append(sign.start())
            at = sign.start() + 1
    return _replaced(translation, dict.fromkeys(lone, "%%"))


class _Apostrophe(NamedTuple):
    at: int
    follows_letter: bool
    quotes: str
    """The syntax after it that ICU would take as quoted, if there is any."""


def escape_icu_apostrophes(
    segments: Sequence[Segment], context: Sequence[str] = (), needs_braces: bool = False
) -> None:
    """Makes apostrophes typographic. ICU's own escape would show as '' in another library.

    With `needs_braces`, only a message with a brace may be ICU's. A tag is not enough.
    """
    for segment in segments:
        whole = " ".join([segment.source.text, *context])
        is_other = _NOT_ICU.search(whole) or (needs_braces and "{" not in whole)
        if icu.ARGUMENT.search(whole) or not is_other:
            # The file's own tags may stand for the message's placeholders and tags.
            in_markup = any("{" in text or "<" in text for text in context)
            segment.escapes.append(partial(_without_icu_quotes, segment.source, in_markup))


def _without_icu_quotes(source: Marked, in_markup: bool, translation: Marked) -> Marked:
    if "'" not in translation.text:
        return translation
    # An apostrophe that the source has in the same position is meant as a quote, or is harmless.
    meant = {each[1:] for each in _apostrophes(source, in_markup)}
    changes: dict[int, str] = {}
    is_open = False
    for each in _apostrophes(translation, in_markup):
        if is_open and not translation.text[each.at + 1 : each.at + 2].isalpha():
            changes[each.at], is_open = "’", False
        elif each.quotes and each[1:] not in meant:
            changes[each.at] = _typographic(translation.text, each.at)
            is_open = is_open or changes[each.at] == "‘"
    return _replaced(translation, changes)


def escape_java_apostrophes(segments: Sequence[Segment], is_declared: bool) -> None:
    """To MessageFormat, any apostrophe begins a quotation.

    Apostrophes are doubled if the file declares that syntax, and otherwise become typographic.
    """
    for segment in segments:
        segment.escapes.append(partial(_without_java_quotes, segment.source.text, is_declared))


def _without_java_quotes(source: str, is_declared: bool, translation: Marked) -> Marked:
    text, meant = translation.text, set(_JAVA_QUOTATION.findall(source))
    changes, quoted_until = {}, 0
    for at, _, _ in _apostrophes(translation, False):
        quotation = _JAVA_QUOTATION.match(text, at)
        if at >= quoted_until and quotation and quotation[0] in meant:
            quoted_until = quotation.end()
        elif at >= quoted_until:
            changes[at] = "''" if is_declared else _typographic(text, at)
    return _replaced(translation, changes)


def _typographic(text: str, at: int) -> str:
    opens = at == 0 or text[at - 1].isspace() or text[at - 1] in "([{"
    return "‘" if opens else "’"


def _apostrophes(marked: Marked, in_markup: bool) -> Iterator[_Apostrophe]:
    """The apostrophes that are not doubled, outside of placeholders, tags and code."""
    text = marked.text
    edges = {at for tag in marked.tags for at in tag[:2]} if in_markup else set()
    for start, end, following, is_plural in _prose(text, 0, len(text), False, 0):
        for run in re.compile("'+").finditer(text, start, end):
            if len(run[0]) % 2 == 0:
                continue
            after = following if run.end() == end else text[run.end()]
            is_syntax = after.startswith(tuple("{}<>#" if is_plural else "{}<>"))
            if not (is_syntax or (in_markup and MARKUP.match(after))):
                after = "<" if run.end() in edges else ""
            yield _Apostrophe(run.end() - 1, text[run.start() - 1 : run.start()].isalpha(), after)


def _prose(
    text: str, start: int, end: int, is_plural: bool, depth: int
) -> Iterator[tuple[int, int, str, bool]]:
    """Each stretch between protected spans, the syntax after it, and whether it is in a plural."""
    at = start
    for span in protected_spans(text[start:end]):
        first, last = start + span.start, start + span.end
        branches = icu_branches(text[first:last]) if depth < _DEEPEST else []
        yield at, first, "{" if branches else text[first:last], is_plural
        for branch in branches:
            inner = first + branch.start, first + branch.end
            yield from _prose(text, *inner, is_plural or branch.plural, depth + 1)
        at = last
    yield at, end, text[end : end + 1], is_plural


def _replaced(marked: Marked, changes: Mapping[int, str]) -> Marked:
    """Each change puts one or two characters in place of one. The tags move with their text."""
    if not changes:
        return marked
    grown = sorted(at for at, new in changes.items() if len(new) == 2)

    def moved(at: int) -> int:
        return at + bisect.bisect_left(grown, at)

    return marked._replace(
        text="".join(changes.get(at, old) for at, old in enumerate(marked.text)),
        tags=tuple(tag._replace(start=moved(tag.start), end=moved(tag.end)) for tag in marked.tags),
    )
