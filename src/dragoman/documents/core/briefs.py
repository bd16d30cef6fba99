"""Gives a segment its brief: what a model that follows instructions is told about it."""

import itertools
import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from dragoman.documents.core.document import Segment
from dragoman.documents.core.styles import Style
from dragoman.text.marked import Brief, Mark, Marked

# The most segments and characters that are shown before a segment, and after it.
_BEFORE, _AFTER = (4, 600), (2, 300)
_NEIGHBOURING_MESSAGES = (2, 200)
_OTHER_FORMS = 5
_LONGEST_TITLE, _LONGEST_NOTE, _LONGEST_MARKUP = 120, 1000, 160
_ELEMENT = re.compile(r"<([A-Za-z][\w:.-]{0,40}|\d{1,3})(?=[\s/>])")
_HAS_PROSE = re.compile(r"^!\[|\b(?:alt|title|placeholder|label)=|<sub[ >].*</sub><")
_LINE_BREAK = re.compile(r"[ \t]*(?:\\[nN]|\\?\r?\n[\s>]*|\r)[ \t]*")
# Markup that is no XML is named as HTML would name it.
_HTML_NAMES = {
    "strong": r"^\*\*",
    "em": r"^\*",
    "a": r"^\[|^:(?:ref|doc|term):|`_+$|^<w:hyperlink|^<text:a |\blink\b",
    "b": r"\bbold\b|\\b1",
    "i": r"\bitalic\b|\\i1",
    "u": r"\bunderline\b|\\u1",
    "img": r"^!\[",
}
_OFFICE = ("w:", "a:", "m:", "text:")


def briefed(
    segments: Sequence[Segment], are_messages: bool, chosen: Sequence[Segment] | None = None
) -> list[Marked]:
    """The requests for the `chosen` segments, or for all. `segments` are in their file's order."""

    @cache
    def words(at: int) -> str:
        names = {ord(atom): shown for atom, shown in _names(segments[at])[1]}
        return " ".join(segments[at].source.text.translate(names).split())

    def near(indices: Iterable[int], count: int, room: int) -> list[str]:
        found = []
        for at in itertools.islice(indices, count):
            if room < min(len(words(at)), _LONGEST_TITLE):
                break
            found.append(_shortened(words(at), room))
            room -= len(found[-1])
        return found

    def past_plural_forms(indices: range) -> range:
        forms = itertools.takewhile(lambda at: segments[at].request.number is not None, indices)
        return indices[len(list(itertools.islice(forms, _OTHER_FORMS))) :]

    requests = []
    places = {segment: at for at, segment in enumerate(segments)}
    for segment in segments if chosen is None else chosen:
        at = places[segment]
        limits = (_NEIGHBOURING_MESSAGES,) * 2 if are_messages else (_BEFORE, _AFTER)
        earlier, later = range(at - 1, -1, -1), range(at + 1, len(segments))
        if (
            are_messages and segment.request.number is not None
        ):  # Its other plural forms say nothing new.
            earlier, later = past_plural_forms(earlier), past_plural_forms(later)
        before = near(earlier, *limits[0])
        has_title = at > len(before) and not (are_messages or segment.is_spoken)
        brief = Brief(
            "message" if are_messages else "subtitle" if segment.is_spoken else "prose",
            *_names(segment),
            key=_shortened(segment.key, _LONGEST_MARKUP) if are_messages else "",
            note=_shortened(segment.note, _LONGEST_NOTE),
            plural=segment.plural,
            title=_shortened(words(0), _LONGEST_TITLE) if has_title else "",
            before=tuple(reversed(before)),
            after=tuple(near(later, *limits[1])),
        )
        requests.append(segment.request._replace(brief=brief))
    return requests


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def _names(segment: Segment) -> tuple[tuple[str, ...], tuple[tuple[str, str], ...]]:
    """How the segment's tags and atoms are shown. Two look alike only if they are alike."""
    inline, text = segment.inline, segment.source.text
    shown: dict[object, str] = {}
    groups: dict[str, dict[object, bool]] = {}
    every = [*inline.tags, *([mark] for mark in inline.atoms.values())]
    identities = [_identity(marks) for marks in every]
    owners: dict[str, object] = {}
    for identity, marks in zip(identities, every, strict=True):
        whole = _whole(marks[0]) if len(marks) == 1 else None
        # Markup that also stands in the text, or that looks like other markup, gets a tag.
        is_free = whole is not None and owners.setdefault(whole, identity) == identity
        if whole is not None and is_free and (not whole or whole not in text):
            shown[identity] = whole
        else:
            groups.setdefault(_name(marks), {})[identity] = len(marks) > 1
    taken = " ".join([text, *shown.values()])
    for name, group in groups.items():
        while f"</{name}>" in text or re.search(f"<{re.escape(name)}(?: id=.\\d+.)?/?>", text):
            name += "_"
        ids = (n for n in range(1, len(taken) + len(group) + 1) if f'<{name} id="{n}"' not in taken)
        for identity, is_pair in group.items():
            id = f' id="{next(ids)}"' if len(group) > 1 or f"<{name}" in taken else ""
            shown[identity] = f"<{name}{id}{'' if is_pair else '/'}>"
    names = [shown[identity] for identity in identities]
    count = len(inline.tags)
    return tuple(names[:count]), tuple(zip(inline.atoms, names[count:], strict=True))


def _original(raw: object) -> str | None:
    """The markup as the source has it. None if it cannot be put into words."""
    if isinstance(raw, Style):
        return _original(raw.open)
    return raw if isinstance(raw, str) else getattr(raw, "original", None)


def _identity(marks: Sequence[Mark[Any]]) -> object:
    """It is the same for two pieces of markup that could change places without any effect."""
    originals = [_original(mark.raw) for mark in marks]
    return id(marks[0]) if None in originals else (marks[0].kind, *originals)


def _whole(mark: Mark[Any]) -> str | None:
    """Short markup such as `code` is shown as it is, since it is part of the sentence's sense."""
    if (original := _original(mark.raw)) is None:
        return None
    if mark.kind == "break" and _LINE_BREAK.fullmatch(original):
        return "\n"
    if mark.kind == "break" and original in ("", "\t"):
        return original
    is_short = len(original) <= _LONGEST_MARKUP and original.strip().isprintable()
    is_half = original.startswith("</") or not original.strip()
    return original if is_short and not is_half and not _HAS_PROSE.search(original) else None


def _name(marks: Sequence[Mark[Any]]) -> str:
    original = _original(marks[0].raw) or ""
    if (element := _ELEMENT.match(original)) and not element[1].startswith(_OFFICE):
        return element[1]
    if marks[0].kind == "break":
        return "br"
    names = (name for name, pattern in _HTML_NAMES.items() if re.search(pattern, original))
    name = next(names, "span")
    return name if len(marks) > 1 or name == "img" else "x"
