"""A paragraph, a title or the like: a segment with inline markup."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from dragoman.documents.core.document import Part, has_words
from dragoman.documents.rst import inline
from dragoman.documents.rst.inline import Markup, escaped_inside, normalised
from dragoman.documents.rst.source import Joined, Line, Source
from dragoman.documents.rst.targets import Link, Targets, Use
from dragoman.text.marked import Mark

_TEXT_ROLES = {"emphasis", "strong", "dfn", "term"}
_LINK_ROLES = {"ref", "doc", "term", "numref", "download", "any", "pep", "rfc"}
_CODE_ROLES = {"", "code", "literal", "math", "samp", "file", "kbd", "command", "raw", "index"}
_LABEL_ROLES = {"ref", "numref", "any"}
_WORDS = re.compile(r"[^\W\d_]+(?:[ '’-][^\W\d_]+)+")
_SPACES = re.compile(r"[ \t\n\v\f\r\x1c-\x1e\x85\u2028\u2029\0]+")


class _Piece(NamedTuple):
    markup: Markup
    text: str
    """The translation of the markup's text."""


class Prose:
    def __init__(
        self, source: Source, targets: Targets, lines: Sequence[Line], translate: bool = True
    ) -> None:
        """Even if the text is not translated, its references follow their renamed targets."""
        self._source, self._targets = source, targets
        self._joined = Joined(lines)
        self._markups = list(inline.find(self._joined.text))
        self.start, self.end = lines[0].at, lines[-1].end
        for markup in self._markups:
            self._register(markup)
        if any(markup.is_anonymous for markup in self._markups):
            targets.anonymous_orders.append(self._anonymous_order)
        self._parts = list(self._read())
        wanted = translate and has_words(self._parts)
        self.segment = source.segment(self.start, self._parts) if wanted else None

    @property
    def changed(self) -> bool:
        return bool(self.segment and self.segment.changed and self.segment.translation.text.strip())

    def name(self) -> str:
        """The name by which references call this text, if it is a title."""
        return _name(self._flat(self._parts))

    def new_name(self) -> str:
        return _name(self._pieces)

    def written(self) -> str:
        """The translation, with a line feed for each space at which it may be wrapped."""
        self._check_order()
        texts: list[str] = []
        after_markup = False
        for index, piece in enumerate(self._pieces):
            if isinstance(piece, str):
                text = inline.escaped(piece, before_markup=index + 1 < len(self._pieces))
                apart = after_markup and not inline.may_follow(text)
                text = re.sub(r" (?=[^\W_]|\Z)", "\n", text)
            else:
                text = self._markup(*piece)
                apart = bool(texts) and not inline.may_precede(texts[-1][-1], text)
                if apart and self._joined.text[piece.markup.start - 1] == " " and _is_note(piece):
                    text, apart = f" {text}", False
            texts.append(f"\\ {text}" if apart else text)
            after_markup = not isinstance(piece, str)
        return "".join(texts).strip()

    def _register(self, markup: Markup) -> None:
        targets, at = self._targets, self._joined.place(markup.start)
        if name := markup.refers_to:
            targets.referenced.add(name)
            end = self._joined.place(markup.end - 1) + 1
            self._source.splice.edit(at, end, partial(self._redirected, markup))
        if markup.kind == "reference" and markup.sign == "_" and markup.target and markup.text:
            targets.links.append(Link(markup, partial(self._new_name_of, markup)))
        elif markup.kind == "role" and _role(markup) in _LABEL_ROLES:
            label = markup.target or markup.text
            targets.used_labels.setdefault(normalised(label), Use(self._source, at, label))
        elif markup.kind == "target":
            targets.define(markup.text)
            self._source.warn(at, f"{markup.raw} is not translated, since links may name it")

    def _read(self) -> Iterator[Part]:
        text, at = self._joined.text, 0
        for markup in self._markups:
            before = _plain(text[at : markup.start])
            at = markup.end
            # A footnote's mark is no word of the sentence, but a citation's is.
            if markup.kind == "note" and markup.start and re.match(r"\d+$|[#*]", markup.text):
                yield from (before.rstrip(" "), Mark("anchor", markup))
            elif _is_translated(markup):
                inner = _SPACES.sub(" ", markup.text)
                yield from (before, Mark("open", markup), inner, Mark("close", markup))
            else:
                yield from (before, Mark("atom", markup))
        yield _plain(text[at:])

    @cached_property
    def _pieces(self) -> list[str | _Piece]:
        return self._flat(
            list(self.segment.parts()) if self.segment and self.changed else self._parts
        )

    @staticmethod
    def _flat(parts: Sequence[Part]) -> list[str | _Piece]:
        """Markup cannot nest, so a pair of marks goes around its first words, up to any other."""
        pieces: list[str | _Piece] = []
        waiting: Markup | None = None

        def add(text: str) -> None:
            if pieces and isinstance(pieces[-1], str):
                text = str(pieces.pop()) + text
            pieces.extend([_SPACES.sub(" ", text)] if text else [])

        for part in parts:
            if isinstance(part, str):
                if waiting and (words := part.strip()):
                    before, _, part = part.partition(words)
                    add(before)
                    pieces.append(_Piece(waiting, _SPACES.sub(" ", words)))
                    waiting = None
                add(part)
            elif part.kind == "open":
                waiting = part.raw
            elif part.kind != "close" or (waiting and waiting.kind != "emphasis"):
                pieces.append(_Piece(part.raw, part.raw.text))
                waiting = None if part.kind == "close" else waiting
            else:
                waiting = None
        return _notes_after_words(pieces)

    @cached_property
    def _new_texts(self) -> dict[int, str]:
        return {p.markup.start: p.text for p in self._pieces if isinstance(p, _Piece)}

    def _new_name_of(self, markup: Markup) -> str:
        return normalised(self._new_texts.get(markup.start, ""))

    def _anonymous_order(self) -> list[int]:
        indices = {m.start: i for i, m in enumerate(m for m in self._markups if m.is_anonymous)}
        return [indices[start] for start in self._new_texts if start in indices]

    def _check_order(self) -> None:
        """Warns if footnotes or links that are matched by their order have been reordered."""
        assert self.segment
        marks = [piece.markup for piece in self._pieces if isinstance(piece, _Piece)]
        counted = [[m for m in marks if m.raw == raw] for raw in ("[#]_", "[*]_")]
        anonymous = [markup for markup in marks if markup.is_anonymous]
        if anonymous != sorted(anonymous) and not self._targets.can_reorder:
            counted.append(anonymous)
        if any(markups != sorted(markups) for markups in counted):
            self.segment.warnings.append(
                "footnotes or links that have no name changed their order; check where they lead"
            )

    def _redirected(self, markup: Markup) -> str | None:
        if self.changed or not self._targets.moved(markup.refers_to):
            return None
        return self._markup(markup, markup.text)

    def _markup(self, markup: Markup, text: str) -> str:
        moved = self._targets.moved(markup.refers_to)
        if moved and markup.kind == "substitution":
            self._source.warn(self.start, f"the target of {markup.raw} has a new name; mend it")
            return markup.raw
        if text == markup.text and not moved:
            return markup.raw
        if markup.kind == "emphasis":
            return f"{markup.sign}{escaped_inside(text, '*')}{markup.sign}"
        shown = escaped_inside(text, "`<>")
        if markup.kind == "role":
            term = escaped_inside(markup.text, "`<>") if _role(markup) == "term" else ""
            target = markup.target or term
            return f":{markup.sign}:`{shown} <{target}>`" if target else f":{markup.sign}:`{shown}`"
        if markup.is_anonymous:
            return f"`{shown}`__"
        if not markup.target:
            return f"`{shown} <{moved or escaped_inside(markup.text, '`<>:@') + '_'}>`__"
        is_named = markup.sign == "_" and self._targets.may_define(markup, text)
        return f"`{f'{shown} <{moved or markup.target}>'.lstrip()}`{'_' if is_named else '__'}"


def _plain(text: str) -> str:
    return _SPACES.sub(" ", inline.unescaped(text))


def _name(pieces: Sequence[str | _Piece]) -> str:
    return normalised("".join(p if isinstance(p, str) else p.text for p in pieces))


def _is_note(piece: str | _Piece) -> bool:
    return isinstance(piece, _Piece) and piece.markup.kind == "note"


def _notes_after_words(pieces: list[str | _Piece]) -> list[str | _Piece]:
    """A footnote's mark that has come to stand before a word gets a space after it."""
    for index in range(1, len(pieces) - 1):
        before, note, after = pieces[index - 1 : index + 2]
        is_between = _is_note(note) and isinstance(before, str) and before.endswith(" ")
        if is_between and isinstance(after, str) and after[0].isalnum():
            pieces[index + 1] = f" {after}"
    return pieces


def _role(markup: Markup) -> str:
    return markup.sign.lower().rpartition(":")[2]


def _is_translated(markup: Markup) -> bool:
    if not has_words([markup.text]):
        return False
    if markup.kind != "role":
        return markup.kind in ("emphasis", "reference")
    if not markup.target:
        return _role(markup) in _TEXT_ROLES
    # The title of a link to a class or a function is mostly its name.
    return _role(markup) in _LINK_ROLES or (
        _role(markup) not in _CODE_ROLES
        and (" " in markup.text or not markup.text.isascii())
        and bool(_WORDS.fullmatch(markup.text) or markup.text.isalpha())
    )
