"""What is asked of a model that follows instructions, and what it answers."""

from collections.abc import Generator
from typing import Literal, NamedTuple, TypeVar

from dragoman.models.prompts.families import Message as Message

T = TypeVar("T")


class Question(NamedTuple):
    messages: tuple[Message, ...]
    max_tokens: int
    """Far more than a translation needs. It only stops an answer that would not end."""
    text: str = ""
    """The text to translate, as the last message has it."""


class Reply(NamedTuple):
    text: str
    ending: Literal["complete", "cut off", "looped", "refused", "failed"] = "complete"
    """If the request has failed, `text` says why."""


Chat = Generator[Question, Reply, T]
"""Yields questions, and is sent the replies. An endpoint or the engine may answer them."""
