"""Turns a target that a person has written into a segment's translation."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from dragoman.checks.facts import verbatim
from dragoman.checks.findings import Finding
from dragoman.documents.core.units import Code, Token
from dragoman.documents.exchange.codes import Codes, content, placeholders
from dragoman.documents.exchange.placing import placed
from dragoman.documents.messages import icu
from dragoman.text.marked import BREAKS, MARKUP, Marked
from dragoman.text.sentences import Span

_MOST_NAMED = 5
_SELECTOR = re.compile(r"(?<![\w=])[\w=]++(?=\s*\{$)")
_BREAK = re.compile(f"[{BREAKS}]")
_NEED_NO_NUMBER = ("zero", "one", "two")


class Unusable(Exception):
    """The document would be broken or lack something. The message says why."""


def renumbered(target: Sequence[Token], saved: Sequence[Token], codes: Codes) -> list[Token]:
    """The target with our ids. A tool that renumbers codes does so in the saved source too."""
    theirs, ours = ([t for t in side if isinstance(t, Code)] for side in (saved, codes.source))
    if [code.kind for code in theirs] != [code.kind for code in ours]:
        return list(target)
    ids = {their.id: our.id for their, our in zip(theirs, ours, strict=True)}
    return [t if isinstance(t, str) else Code(t.kind, ids.get(t.id, t.id)) for t in target]


def translation(
    tokens: Sequence[Token], codes: Codes, language: str | None, is_message: bool
) -> tuple[Marked, list[str]]:
    """Also gives the warnings. `is_message` says whether a program fills the placeholders in."""
    source, warnings = codes.segment.source, list[str]()
    start, end = content(source)
    text, asked = _read([source.text[:start], *tokens], codes, warnings)
    whole = Span(start, len(text))
    text = _with_atoms_checked(text, codes, warnings) + source.text[end:]
    warnings += placeholder_warnings(text, codes, language, is_message)
    ids = {meaning.tag: id for id, meaning in codes.meanings.items() if meaning.tag >= 0}
    anchors = {tag for tag, id in ids.items() if codes.meanings[id].kind == "anchor"}
    tags = placed(source, asked, anchors, whole)
    if lost := [id for tag, id in ids.items() if tag not in asked]:
        warnings.append(f"the translation lacks {named(lost)}, so its markup may be out of place")
    if moved := [id for tag, id in ids.items() if asked.get(tag, tags[tag][:2]) != tags[tag][:2]]:
        warnings.append(
            f"{named(moved)} had to be moved, to be nested and ordered as in the source"
        )
    return Marked(text, tags), warnings


def _read(
    tokens: Sequence[Token], codes: Codes, warnings: list[str]
) -> tuple[str, dict[int, Span]]:
    """The text, and where it has each tag."""
    texts, at, last_word = list[str](), 0, 0
    starts: dict[int, int] = {}
    spans: dict[int, Span] = {}
    unknown, doubled = list[str](), list[str]()
    for token in tokens:
        text = ""
        if isinstance(token, str):
            text = token
        elif not (meaning := codes.meanings.get(token.id)):
            unknown.append(token.id[:20])
        elif (tag := meaning.tag) < 0:
            text = "" if token.kind == "close" else meaning.text
        elif token.kind == "close":
            if tag in starts:
                spans[tag] = Span(starts.pop(tag), at)
        elif meaning.kind == "pair" and tag in spans and last_word <= spans[tag].end:
            starts[tag] = spans[tag].start  # A tool has cut the pair in two, at a sentence's end.
        elif tag in spans or tag in starts:
            doubled.append(token.id)
        elif meaning.kind == "anchor":
            spans[tag] = Span(at, at)
        else:
            starts[tag] = at
        texts.append(text)
        at += len(text)
        last_word = at if text.strip() else last_word
    if unknown:
        warnings.append(f"the source has no {named(unknown)}, which is left out")
    if doubled:
        warnings.append(f"the translation repeats {named(doubled)}, and only the first is kept")
    return "".join(texts), spans


def _with_atoms_checked(text: str, codes: Codes, warnings: list[str]) -> str:
    """Refuses a lost or doubled picture or variable, and puts the breaks back in order.

    Nobody can say where a lost one belongs, and a doubled one may clash.
    """
    source = codes.segment.source.text
    ids = {m.text: id for id, m in codes.meanings.items() if m.kind in ("atom", "break")}
    due, there = (Counter(c for c in MARKUP.findall(side) if c in ids) for side in (source, text))
    if icu.ARGUMENT.search(source):  # A translator may add a branch.
        due, there = Counter(due.keys()), Counter(there.keys())
    for verb, wrong in (("lacks", due - there), ("repeats", there - due)):
        if wrong:
            raise Unusable(f"the translation {verb} {named(map(ids.__getitem__, wrong))}")
    ours, theirs = ([c for c in _BREAK.findall(side) if c in ids] for side in (source, text))
    if ours == theirs or len(ours) != len(theirs):
        return text
    moved = (ids[our] for our, their in zip(ours, theirs, strict=True) if our != their)
    warnings.append(f"{named(moved)} had to be put back into the source's order")
    in_order = iter(ours)
    return _BREAK.sub(lambda found: next(in_order) if found[0] in ids else found[0], text)


def placeholder_warnings(
    text: str, codes: Codes, language: str | None, is_message: bool
) -> Iterator[str]:
    """Checks the placeholders. They are sought in the text, since a translator may type them."""
    source, text = (MARKUP.sub(" ", side) for side in (codes.segment.source.text, text))
    kept, written = placeholders(source, codes.language, text), placeholders(text, language, source)

    def breaks_the_program(finding: Finding) -> bool:
        if finding.kind == "tag":  # With no closing tag, it may be a word, as in: copy <file>
            return "</" in source
        is_spelt_out = codes.segment.plural in _NEED_NO_NUMBER and not finding.target
        return not (is_spelt_out and len(kept) == 1)

    for finding in verbatim.check(source, kept, text, written):
        if is_message and breaks_the_program(finding):
            raise Unusable(finding.message)
        yield finding.message
    if lost := _selectors(source, kept) - _selectors(text, written):
        raise Unusable(f"the translation lacks the branch {min(lost)}")


def _selectors(text: str, items: Sequence[verbatim.Item]) -> Counter[str]:
    syntax = (text[slice(*item.span)] for item in items if item.kind == "syntax")
    return Counter({selector for each in syntax for selector in _SELECTOR.findall(each)})


def named(ids: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(ids))
    more = f" and {len(distinct) - _MOST_NAMED} more" if len(distinct) > _MOST_NAMED else ""
    return f"{'codes' if len(distinct) > 1 else 'code'} {', '.join(distinct[:_MOST_NAMED])}{more}"
