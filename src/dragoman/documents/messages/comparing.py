"""Takes out of a unit's two texts what may rightly differ, so that the rest can be compared."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from dragoman.documents.core.document import Part, Segment, written
from dragoman.documents.core.message_syntax import (
    BRANCHES,
    PLAIN,
    WOULD_NOT_LOAD,
    MessageSyntax,
    Placeholder,
)
from dragoman.documents.core.units import Unit
from dragoman.documents.messages import icu
from dragoman.documents.messages.message import Message
from dragoman.documents.messages.syntaxes.gettext import Gettext
from dragoman.documents.messages.syntaxes.web import Fluent
from dragoman.text import languages
from dragoman.text.marked import Mark, Marked
from dragoman.text.mnemonics import unmarked, without_mnemonic
from dragoman.text.protected import protected_spans, unpadded, without_spans
from dragoman.text.sentences import replaced

_FEW = 2  # The most numbers that an exact plural form covers. French has one for 0 and 1.
_ALIKE = 45  # From this ratio on, two texts between bars are taken for forms of one message.
_OBJECT = "<x/>"  # Stands for a picture or a field, which the rules then count.
# These only wrap text for tools, or stand for one of Fluent's selectors, which has its own units.
_WRAPPER = re.compile(
    r"</?(?:xliff:g|mrk)\b[^<>]{0,500}>|<!\[CDATA\[|\]\]>|\{ (?:\S{1,60} -> |#)\d+ \}"
)
_CODE = re.compile(
    r"""<(x|ph|bx|ex|sc|ec)\s[^<>]{0,500}?\bid=["']([^"'<>]{1,80})["'][^<>]{0,500}/>"""
)
_APPLE_VARIABLE = re.compile(r"%(?:\d\d?\$)?#@\w{1,80}@")
_MNEMONIC = re.compile(r"(?<!&)&(?=[^\W_])(?!\w*+[;=])")
_LINK_TARGET = re.compile(r"\]\((?:[^()\s]|\([^()\s]{0,200}\)){0,2000}(?: [^()\n]{0,200})?\)")
# Symfony, Laravel and vue-i18n put a bar between plural forms, and may name each one's numbers.
_INTERVAL = re.compile(r"[\[\]][-+\w*]{1,9}, ?[-+\w*]{1,9}[\[\]]")
_NUMBERS = re.compile(rf"^(?:{_INTERVAL.pattern}|\{{[\d, ]+\}}) *")


class Compared(NamedTuple):
    shown: tuple[str, str]
    """The source and the translation, as the file has them."""
    source: str
    text: str
    is_free: bool = False
    """Whether the wording may rightly differ, so that only the placeholders can be compared."""
    faults: tuple[str, ...] = ()
    """Why the program would not load the translation, its source or its file."""
    findings: tuple[str, ...] = ()
    """Those that only a program's message can have."""


def compared(unit: Unit, language: str = "") -> Iterator[Compared]:
    """Gives one pair, or one for each plural form of a message that has them between bars.

    `language` is the translation's, and is given only if the texts are a program's messages.
    """
    problem = fault(unit)
    for index, pair in enumerate(_pairs(unit)):
        if (problem or unit.file_fault) and not (pair.text.strip() or unit.form):
            pair = pair._replace(source="", is_free=True)
        elif problem.startswith(WOULD_NOT_LOAD):
            # The rules would only report the same in other words.
            pair = pair._replace(source=_bare(pair.source), text=_bare(pair.text))
        if not index:
            findings = tuple(_findings(unit, language)) if language and not unit.is_joined else ()
            faults = tuple(filter(None, [unit.file_fault, problem]))
            pair = pair._replace(faults=faults, findings=findings)
        yield pair


def fault(unit: Unit) -> str:
    """Why the program would not load the unit's translation, or its source."""
    syntax, (source, text) = unit.syntax, unit.loaded or unit.tagged or unit[:2]
    if syntax is PLAIN:
        return ""
    if rejection := syntax.rejection(source):
        return "" if unit.is_joined else f"its source{rejection.removeprefix('it')}"
    if unit.is_joined:
        return syntax.rejection(text)
    return syntax.fault(source, text) if text else ""


def _findings(unit: Unit, language: str) -> Iterator[str]:
    source, text = unit.tagged or unit[:2]
    if not (source.strip() and text.strip()):
        return
    for verb, at in (("begins", 0), ("ends", -1)):
        ours, theirs = source[at] == " ", text[at] in " \xa0\u202f\u3000"
        # French has a space before a colon, and Chinese none after one.
        is_usual = text.strip()[at] in ":;?!»" if theirs and not at else False
        is_usual |= ours and not languages.spaces_sentences(language)
        if ours != theirs and source[at] not in "\n\t\xa0" and not is_usual:
            yield f"only the {'source' if ours else 'translation'} {verb} with a space"
    if (mnemonic := without_mnemonic(source)[1]) and mnemonic.sign not in text.replace("&&", ""):
        yield f"the translation lacks a mnemonic, such as the source's {''.join(mnemonic)}"
    elif mnemonic and mnemonic.sign == "&" and len(_MNEMONIC.findall(text)) > 1:
        yield "the translation has several mnemonics; write && for a plain &"


def _respelt(syntax: MessageSyntax, source: str, text: str) -> str:
    """Gives the translation its source's placeholders, in the source's order.

    That is done if they take the same arguments, since the rules would mind how they are spelt.
    """
    if syntax is PLAIN or syntax.rejection(source) or syntax.rejection(text):
        return text
    ours, theirs = ([p for p in syntax.placeholders(t) if p.type != "tag"] for t in (source, text))
    if sorted(p[2:] for p in ours) != sorted(p[2:] for p in theirs):
        return text
    pairs = list(zip(_spans(ours), _spans(theirs), strict=False))
    if any(p.type == BRANCHES for p in (*ours, *theirs)) or len(_spans(ours)) != len(
        _spans(theirs)
    ):
        return text
    # The rules report a lost precision, as in %,1f for %.1f, unless msgfmt is the measure.
    dots = [
        sum("." in t[slice(*s)] for s in _spans(p)) for t, p in ((source, ours), (text, theirs))
    ]
    if dots[1] < dots[0] and not isinstance(syntax, Gettext):
        return text
    return replaced(text, [(*old, source[slice(*new)]) for new, old in pairs])


def _spans(placeholders: Iterable[Placeholder]) -> list[tuple[int, int]]:
    """One placeholder may take several arguments, or have others inside it."""
    spans: list[tuple[int, int]] = []
    for start, end, *_ in placeholders:
        if not spans or start >= spans[-1][1]:
            spans.append((start, end))
    return spans


def _bare(text: str) -> str:
    spans = (span for span in protected_spans(text) if text[span.start] in "%{$<")
    return re.sub("[{}]", " ", without_spans(text, spans))


def _pairs(unit: Unit) -> Iterator[Compared]:
    source, text = unit.tagged or unit[:2]
    if unit.is_joined:
        pair = _evened(unit, source, text)
        # A translation's frame of nothing but such variables is no prose, and so is not here.
        yield pair._replace(source=_APPLE_VARIABLE.sub(" ", pair.source), is_free=True)
    elif form := unit.form:
        count, is_exact = _count(form.plural), 0 < len(form.numbers) <= _FEW
        is_counted, was_counted = (unpadded(count) in unpadded(each) for each in (text, source))
        # gettext has only one singular and one plural, whatever forms the translation has.
        is_plural = form.is_only or not (unit.category or 1 in form.numbers)
        # A form for one number may name it in words ("Eine Datei" for "%d file"), or the other way
        # round. A form that also covers numbers such as 21 may not.
        if is_plural or (not was_counted and (is_counted or not is_exact)):
            source = form.plural
        pair = _evened(unit, source, text, count if is_exact and not form.is_only else "")
        # "No files" is a fine translation of "%d files" for 0.
        yield pair._replace(is_free=form.numbers == (0,) and was_counted and not is_counted)
    elif forms := _between_bars(source, text):
        for number, (ours, theirs) in enumerate(forms, 1):
            yield _evened(unit, ours, theirs, _count(ours) if number < len(forms) else "")
    else:
        yield _evened(unit, source, text)


def _evened(unit: Unit, source: str, text: str, optional: str = "") -> Compared:
    """The translation may leave out the `optional` placeholder."""
    ours = _without_wrappers(source)
    theirs = _respelt(unit.syntax, ours, _without_wrappers(text))
    ours = ours if unpadded(optional) in unpadded(theirs) else ours.replace(optional, " ")
    ours, theirs = _without_mnemonics(ours, theirs)
    if isinstance(unit.syntax, Fluent):  # It reads { name } as {name}.
        ours, theirs = unpadded(ours), unpadded(theirs)
    return Compared((source, text), ours, theirs)


def _without_mnemonics(source: str, text: str) -> tuple[str, str]:
    """The sign in {{ max_height }} is none."""
    both = zip((source, text), unmarked(source, text)[:2], strict=True)
    ours, theirs = (
        new if new == old or _placeholders(new) == _placeholders(old) else old for old, new in both
    )
    return ours, theirs


def _without_wrappers(text: str) -> str:
    """XLIFF's codes get their ids into their names, since the rules pass over attributes."""
    if "<" not in text and "{ " not in text:
        return text
    return _CODE.sub(_short_code, _WRAPPER.sub("", text))


def _short_code(code: re.Match[str]) -> str:
    return "<{}{}/>".format(code[1], re.sub(r"\W", "_", code[2])[-24:])


def _count(message: str) -> str:
    """The placeholder for the number, or an empty text if none can be told."""
    message = _WRAPPER.sub("", message)
    spans = [span for span in protected_spans(message) if message[span.start] in "%{:"]
    numeric = [span for span in spans if span.kind == "number"] or spans
    found = {message[span.start : span.end] for span in numeric}
    return found.pop() if len(found) == 1 else ""


def _between_bars(source: str, text: str) -> list[tuple[str, str]]:
    """Each of the translation's forms, with the source's that is most like it."""
    if "|" not in source and "|" not in text:
        return []
    from rapidfuzz import fuzz

    ours, theirs = (_forms(each) for each in (source, text))
    several = ours if len(ours) > 1 else theirs
    is_in_brackets = any(form.count("(") != form.count(")") for form in several)
    if is_in_brackets or fuzz.ratio(*several[-2:]) < _ALIKE:
        return []
    pairs = []
    for index, form in enumerate(theirs):
        # Languages agree best on their last form, so the others are counted from there.
        own = ours[max(0, len(ours) - len(theirs) + index)]
        fitting = (e for e in (own, *reversed(ours)) if _placeholders(e) == _placeholders(form))
        pairs.append((own if index == len(theirs) - 1 else next(fitting, own), form))
    return pairs


def _forms(text: str) -> list[str]:
    forms = [form.strip() for form in text.split("|")]
    # Without an interval among them, the {0} before a form is a placeholder.
    return [_NUMBERS.sub("", f) for f in forms] if any(map(_INTERVAL.match, forms)) else forms


def _placeholders(text: str) -> set[str]:
    return {text[start:end] for start, end, _ in protected_spans(text) if text[start] in "%{$:<`"}


def remembered(segment: Segment) -> str:
    """A catalogue's segment as a memory holds it, which is as a model is asked for it."""
    if isinstance(segment, Message) and not segment.marks:
        # An ICU message is looked up with the target's plural forms.
        text = segment.source.text if icu.ARGUMENT.search(segment.spelt) else segment.spelt
        return segment.syntax.plain(Marked(text)).text
    if any(mark.kind in ("atom", "break") for mark in segment.marks):
        return ""  # Such a text never matches, and without its markup it is no sentence.
    return segment.source.text


def prose(segment: Segment) -> str:
    """A paragraph without its emphasis and its links' targets, which translators do change."""
    return _prose(segment.inline.parts(segment.source))


def typed_prose(text: str, segments: Iterable[Segment]) -> str:
    """The same for a paragraph as its file spells it. It may have the markup of the `segments`."""
    marks = {_spelling(mark): mark for segment in segments for mark in segment.marks}
    text = _LINK_TARGET.sub(lambda link: link[0] if link[0] in marks else "]", text)
    known = "|".join(map(re.escape, sorted(filter(None, marks), key=len, reverse=True)))
    pieces: Sequence[str] = re.split(f"({known})", text) if known else [text]
    return _prose(marks[piece] if at % 2 else piece for at, piece in enumerate(pieces))


def _prose(parts: Iterable[Part]) -> str:
    return "".join(part if isinstance(part, str) else _in_prose(part) for part in parts)


def _in_prose(mark: Mark[Any]) -> str:
    if mark.kind != "atom":
        return "\n" if mark.kind == "break" else ""
    raw = _spelling(mark)
    is_known = [span[:2] for span in protected_spans(raw)] == [(0, len(raw))]
    return raw if is_known else _OBJECT


def _spelling(mark: Mark[Any]) -> str:
    """An office file's markup is no text."""
    return written(mark.raw) if isinstance(mark.raw, str) or callable(mark.raw) else ""
