"""Turns a conversation into a decoder-only model's ids, and its ids into text."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

import msgspec

from dragoman.errors import InputError
from dragoman.text.bpe import AddedToken, Bpe, BpeData, strip_around

CONVERSATIONS = (
    ("user",),
    ("system", "user"),
    ("user", "assistant", "user"),
    ("system", "user", "assistant", "user"),
)
"""The roles of each conversation that we send."""


class Content(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The place of a message's text, and whether the format trims each of its ends."""

    message: int
    lstrip: bool = False
    rstrip: bool = False


class Frame(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What the model's chat template makes of a conversation with these roles."""

    roles: tuple[str, ...]
    parts: list[int | str | Content]
    """An integer is a control token's id, and a string is the template's own text."""

    def __post_init__(self) -> None:
        placed = {part.message for part in self.parts if isinstance(part, Content)}
        if placed != set(range(len(self.roles))):
            raise ValueError("a frame's contents do not match its roles")


class TokenizerData(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A vocabulary and a chat format, as a model folder's pieces.json stores them."""

    bpe: BpeData
    frames: list[Frame]
    end_ids: list[int]

    def __post_init__(self) -> None:
        if not self.end_ids or not all(map(self.bpe.has, self.end_ids)):
            raise ValueError("its end tokens are missing from its vocabulary")
        if not {frame.roles for frame in self.frames}.issuperset(CONVERSATIONS):
            raise ValueError("a conversation has no frame")
        written = {part for frame in self.frames for part in frame.parts if isinstance(part, int)}
        if stray := written - {token.id for token in self.bpe.added if token.control}:
            raise ValueError(f"a frame has the id {min(stray)}, which is no control token")


class ChatTokenizer:
    """Threads may share one."""

    def __init__(self, data: TokenizerData) -> None:
        self.size = len(data.bpe.pieces)
        """The number of ids that have a piece. The model may have a few more."""
        self.end_ids = frozenset(data.end_ids)
        """The ids that end the model's turn."""
        self.control_ids = frozenset(token.id for token in data.bpe.added if token.control)
        """The ids that no text becomes."""
        self._bpe = Bpe(data.bpe)
        self._frames = {frame.roles: frame.parts for frame in data.frames}

    @property
    def end_of_turn(self) -> int:
        """The id with which the chat format ends an answer."""
        parts = self._frames["user", "assistant", "user"]
        answer = next(i for i, p in enumerate(parts) if isinstance(p, Content) and p.message == 1)
        later = (part for part in parts[answer:] if isinstance(part, int) and part in self.end_ids)
        return next(later, min(self.end_ids))

    def prompt(self, messages: Sequence[tuple[str, str]]) -> list[int]:
        """Takes each message's role and content. The ids end where the model's answer begins."""
        return self._encode_parts(self._fill(self._frame(messages), messages))

    def place_in_prompt(self, messages: Sequence[tuple[str, str]], text: str) -> range:
        """Which of the prompt's ids spell the last occurrence of `text` in the last message.

        An id that spells only some of it counts. If it does not occur, the range is empty.
        """
        frame, content = self._frame(messages), messages[-1][1]
        parts = self._fill(frame, messages)
        at, slot = [
            (i, part)
            for i, part in enumerate(frame)
            if isinstance(part, Content) and part.message == len(messages) - 1
        ][-1]
        if (found := content.rfind(text)) < 0:
            return range(0)
        trimmed = len(content) - len(content.lstrip()) if slot.lstrip else 0

        def bytes_before(index: int) -> int:
            # Normalising changes lengths, so the prompt up to there is encoded and measured.
            head = _trim(content, slot)[: max(index - trimmed, 0)]
            return sum(len(self.piece(id)) for id in self._encode_parts([*parts[:at], head]))

        start, stop = bytes_before(found), bytes_before(found + len(text))
        ends = list(accumulate(len(self.piece(id)) for id in self._encode_parts(parts)))
        first = bisect_right(ends, start)
        return range(first, min(bisect_left(ends, stop) + 1, len(ends)) if stop > start else first)

    def encode(self, text: str) -> list[int]:
        """The ids of an answer or of a part of one. None of them is a control token.

        No space is put in front, even by a vocabulary that puts one before a prompt.
        """
        return self._bpe.encode(text, "within")

    def decode(self, ids: Iterable[int]) -> str:
        """A control token is spelt out, and bytes that are no UTF-8 become U+FFFD."""
        return b"".join(map(self._bpe.piece, ids)).decode(errors="replace")

    def piece(self, id: int) -> bytes:
        """What the id adds to a text. An id that has no piece adds nothing."""
        return self._bpe.piece(id)

    def _frame(self, messages: Sequence[tuple[str, str]]) -> list[int | str | Content]:
        roles = tuple(role for role, _ in messages)
        if roles not in self._frames:
            choices = " or ".join(f"[{', '.join(each)}]" for each in self._frames)
            raise InputError(f"a conversation's roles are [{', '.join(roles)}]; send {choices}")
        return self._frames[roles]

    @staticmethod
    def _fill(
        frame: list[int | str | Content], messages: Sequence[tuple[str, str]]
    ) -> list[int | str]:
        return [_trim(messages[p.message][1], p) if isinstance(p, Content) else p for p in frame]

    def _encode_parts(self, parts: list[int | str]) -> list[int]:
        # All the text between two control tokens is one run, since a piece may span the border
        # between the template's text and a message's.
        runs: list[str | AddedToken] = []
        for part in parts:
            if isinstance(part, int):
                runs.append(self._bpe.added[part])
            elif runs and isinstance(runs[-1], str):
                runs[-1] += part
            else:
                runs.append(part)
        ids: list[int] = []
        for run in strip_around(runs):
            if isinstance(run, int):
                ids.append(run)
            else:
                ids += self._bpe.encode(run, "later" if ids else "first")
        return ids


def _trim(text: str, place: Content) -> str:
    text = text.lstrip() if place.lstrip else text
    return text.rstrip() if place.rstrip else text
