"""Turns a conversation into a decoder-only model's ids, and its ids into text."""

from collections.abc import Iterable, Sequence

import msgspec


class TokenizerData(msgspec.Struct, frozen=True):
    """A vocabulary and a chat format, as a model folder's vocabulary.json stores them."""


class ChatTokenizer:
    def __init__(self, data: TokenizerData) -> None:
        self.size: int
        """The number of ids that have a piece. The model may have a few more."""
        self.end_ids: frozenset[int]
        """The ids that end the model's turn."""

    def prompt(self, messages: Sequence[tuple[str, str]]) -> list[int]:
        """Takes each message's role and content. The ids end where the model's answer begins."""
        raise NotImplementedError

    def place_in_prompt(self, messages: Sequence[tuple[str, str]], text: str) -> range:
        """Which of the prompt's ids spell the last occurrence of `text` in the last message."""
        raise NotImplementedError

    def encode(self, text: str) -> list[int]:
        """The ids of an answer or of a part of one. None of them is a control token."""
        raise NotImplementedError

    def decode(self, ids: Iterable[int]) -> str:
        """A control token is spelt out, and bytes that are no UTF-8 become U+FFFD."""
        raise NotImplementedError

    def piece(self, id: int) -> bytes:
        """What the id adds to a text."""
        raise NotImplementedError
