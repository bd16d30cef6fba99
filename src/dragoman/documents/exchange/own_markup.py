"""Hands off a person's translation whose markup is not its source's, and takes it back.

Each mark that only the translation has, such as a link of its own, gets a code after the source's.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from dragoman.documents.core.document import Part, Segment
from dragoman.documents.core.marks import prints
from dragoman.documents.core.units import Code, Token
from dragoman.documents.exchange import targets
from dragoman.documents.exchange.codes import Codes, Meaning, content, joined
from dragoman.documents.exchange.skeleton import OwnMarkup
from dragoman.text.marked import Mark


def handed(ours: Codes, theirs: Codes, paragraphs: Sequence[Segment]) -> OwnMarkup:
    """`paragraphs` are all the segments of both sides."""
    unused: dict[str, deque[str]] = defaultdict(deque)
    for id, name in _names(ours, paragraphs).items():
        unused[name].append(id)
    ids, own = dict[str, str](), dict[str, str]()
    for id, name in _names(theirs, paragraphs).items():
        if unused[name]:
            ids[id] = unused[name].popleft()
        else:
            ids[id] = str(len(ours.meanings) + len(own) + 1)
            own[ids[id]] = name
    target = [t if isinstance(t, str) else Code(t.kind, ids[t.id]) for t in theirs.source]
    return OwnMarkup(target, own)


def meanings(
    own: OwnMarkup, translated: Sequence[Codes], paragraphs: Sequence[Segment]
) -> dict[str, Meaning]:
    """Finds what the translation's own codes stand for, as far as its file still has that."""
    found = {
        name: codes.meanings[id]
        for codes in translated
        for id, name in _names(codes, paragraphs).items()
    }
    return {id: found[name] for id, name in own.codes.items() if name in found}


def _names(codes: Codes, paragraphs: Sequence[Segment]) -> dict[str, str]:
    """Gives each code a name that is the same in any file."""
    segment = codes.segment
    every = list(segment.inline.parts(segment.source))
    names = {id(every[at]): each.content for at, each in prints(segment, paragraphs).items()}
    return {
        code: names[id(meaning.marks[0])] if meaning.marks else f"text {meaning.text}"
        for code, meaning in codes.meanings.items()
    }


def translation(
    tokens: Sequence[Token], codes: Codes, own: OwnMarkup, language: str | None, is_message: bool
) -> tuple[list[Part], list[str]]:
    """Also gives the warnings. `codes` has the meanings of the translation's own codes too."""
    ids, before = (_ids(side) for side in (tokens, own.target))
    found = parts(tokens, codes, own, warnings := list[str]())
    if unknown := [id[:20] for id in ids if id not in codes.meanings]:
        warnings.append(f"the source has no {targets.named(unknown)}, which is left out")
    known = {id: each for id, each in codes.meanings.items() if each.marks}
    atoms = [id for id, each in known.items() if each.kind == "atom" and id not in own.codes]
    lacking = [id for id in atoms if id not in ids]
    stand_ins = sum(known[id].kind == "atom" for id in ids if id in known and id in own.codes)
    if any(id in before for id in lacking) or (is_message and len(lacking) > stand_ins):
        raise targets.Unusable(f"the translation lacks {targets.named(lacking)}")
    if lost := [id for id in before if id in known and id not in ids]:
        warnings.append(f"the translation lacks {targets.named(lost)}, which it had before")
    if doubled := [id for id, count in ids.items() if count > 1 and id in known]:
        warnings.append(f"the translation repeats {targets.named(doubled)}")
    text = "".join(part if isinstance(part, str) else " " for part in found)
    return found, [*warnings, *targets.placeholder_warnings(text, codes, language, is_message)]


def parts(tokens: Sequence[Token], codes: Codes, own: OwnMarkup, warnings: list[str]) -> list[Part]:
    if gone := [id for id in _ids(tokens) if id in own.codes and id not in codes.meanings]:
        raise targets.Unusable(f"the file no longer has the markup of {targets.named(gone)}")
    source = codes.segment.source
    start, end = content(source)
    whole = joined([source.text[:start], *tokens, source.text[end:]])
    return list(_nested(whole, codes.meanings, warnings))


def _ids(tokens: Sequence[Token]) -> Counter[str]:
    return Counter(t.id for t in tokens if isinstance(t, Code) and t.kind != "close")


def _nested(
    tokens: Sequence[Token], meanings: Mapping[str, Meaning], warnings: list[str]
) -> Iterator[Part]:
    """The pairs come out well nested, however a tool has saved them."""
    unclosed: dict[str, Mark[Any]] = {}
    is_sound = True
    for token in tokens:
        if isinstance(token, str):
            yield token
        elif not (meaning := meanings.get(token.id)):
            continue
        elif token.kind == "close":
            while token.id in unclosed:
                id, mark = unclosed.popitem()
                is_sound &= id == token.id
                yield mark
        elif meaning.kind != "pair":
            yield meaning.marks[0] if meaning.marks else meaning.text
        elif token.id not in unclosed:
            unclosed[token.id] = meaning.marks[1]
            yield meaning.marks[0]
    yield from reversed(unclosed.values())
    if unclosed or not is_sound:
        warnings.append("its codes overlap or are not closed, so its markup may be out of place")
