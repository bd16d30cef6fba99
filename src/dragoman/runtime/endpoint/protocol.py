"""The bodies of OpenAI's chat completions, and how the servers that speak it differ."""

import re
from typing import Any, Literal, NamedTuple

import msgspec

from dragoman.pipeline.instructed.chat import Message, Question, Reply

_BYTES_PER_TOKEN = 3
_TOKENS_FOR_REASONING = 8192
_LONGEST_MESSAGE = 200


class Dialect(NamedTuple):
    """What a server accepts. No request suits all, so this is learnt from its refusals."""

    length_field: str = "max_tokens"
    """Ollama ignores the newer name, and OpenAI's reasoning models refuse this one."""
    has_temperature: bool = True
    efforts: tuple[str, ...] = ("none", "low")
    """The values of `reasoning_effort` that it has not refused. The first is sent."""
    has_system_role: bool = True
    reasons: bool = False
    """Whether the model spends tokens on reasoning all the same."""

    def room(self, question: Question) -> int:
        return question.max_tokens + (_TOKENS_FOR_REASONING if self.reasons else 0)

    def body(self, model: str, question: Question, is_limited: bool) -> dict[str, object]:
        messages = list(question.messages)
        if not self.has_system_role and messages[0].role == "system":
            messages[:2] = [Message("user", f"{messages[0].content}\n\n{messages[1].content}")]
        body: dict[str, object] = {"model": model, "messages": [m._asdict() for m in messages]}
        if is_limited:
            body[self.length_field] = self.room(question)
        if self.has_temperature:
            body["temperature"] = 0
        if self.efforts:
            body["reasoning_effort"] = self.efforts[0]
        return body

    def after(self, refusal: str) -> "Dialect":
        """Gives up what the server's message complains of. Gives `self` if that is nothing."""
        refusal = refusal.lower()
        if self.efforts and re.search("reasoning|effort|thinking", refusal):
            return self._replace(efforts=self.efforts[1:])
        if "max_completion_tokens" in refusal and "support" in refusal:
            return self._replace(length_field="max_completion_tokens")
        if "temperature" in refusal:
            return self._replace(has_temperature=False)
        if re.search(r"system.*(?:role|support)|role.*system|roles must alternate", refusal):
            return self._replace(has_system_role=False)
        return self


class _Part(msgspec.Struct):
    type: str = "text"
    text: str = ""


class _Message(msgspec.Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None


class _Choice(msgspec.Struct):
    message: _Message | None = None
    finish_reason: str | None = "stop"


class _Tokens(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Body(msgspec.Struct):
    choices: list[_Choice]
    usage: _Tokens | None = None


class Completion(NamedTuple):
    reply: Reply
    prompt_tokens: int
    answer_tokens: int
    has_reasoned: bool


def read_completion(data: bytes, question: Question) -> Completion | None:
    """None if the data is no finished completion. Some servers send their errors with a 200."""
    try:
        body = msgspec.json.decode(data, type=_Body)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
    if not body.choices or (reason := body.choices[0].finish_reason or "") in ("error", "abort"):
        return None
    message, tokens = body.choices[0].message or _Message(), body.usage or _Tokens()
    text = message.content or ""
    if isinstance(text, list):
        text = "".join(part.text for part in text if part.type == "text")
    if message.refusal or reason.startswith("content_filter"):
        reply = Reply(text, "refused")
    else:
        reply = Reply(text, "cut off" if reason == "length" else "complete")
    return Completion(
        reply,
        tokens.prompt_tokens or estimated_prompt(question),
        tokens.completion_tokens or _estimated(text),
        bool(message.reasoning or message.reasoning_content or "<think>" in text or not text),
    )


def estimated_prompt(question: Question) -> int:
    return sum(_estimated(message.content) for message in question.messages)


def _estimated(text: str) -> int:
    return 1 + len(text.encode()) // _BYTES_PER_TOKEN


Cause = Literal["key", "quota", "model", "route", "busy", "length", "filter", "fault", "request"]
# The first that matches decides. Statuses alone do not: a wrong key is a 400 at Google, and spent
# credit is a 429 at OpenAI, a 402 at OpenRouter and a 400 at Anthropic.
_CAUSES: list[tuple[Cause, str]] = [
    ("filter", r"^40[03] .*(?:content_filter|invalid_prompt|flagged|moderation)"),
    ("key", r"^40[13] |^400 .*api.key (?:not valid|invalid|expired)"),
    (
        "quota",
        r"^402 |^4.. .*(?:insufficient_quota|credit.balance|no credits|(?:spend|usage)_limit)",
    ),
    ("busy", r"^(?:408|409|429|503|529) "),
    (
        "length",
        r"^413 |^4.. .*(?:context[ _](?:length|size|window)|too long|max_tokens.*too large)",
    ),
    (
        "model",
        r"^40[04] .*(?:model.{0,200}(?:not.found|not exist|unknown)|(?:valid|unknown) model)",
    ),
    ("model", r"^404 .*(?:model|deploymentnotfound)"),
    ("route", r"^(?:3..|404|405) |^200 .*unexpected endpoint"),
    ("fault", r"^[25].. "),
]


def cause_of(status: int, data: bytes) -> Cause:
    """Takes a response that is no completion."""
    said = f"{status} {data[:2000].decode(errors='replace')}".lower()
    return next((cause for cause, sign in _CAUSES if re.search(sign, said, re.DOTALL)), "request")


def error_message(data: bytes, key: str) -> str:
    """The server's own words, in one short line and without the key. Empty if it has none."""
    try:
        found = msgspec.json.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return ""
    while found and isinstance(found, list | dict):
        if isinstance(found, list):
            found = found[0]
        else:
            found = next(filter(None, map(found.get, ("error", "message", "detail", "msg"))), "")
    text = found if isinstance(found, str) else ""
    words = (text.replace(key, "…") if key else text).split()
    return "".join(filter(str.isprintable, " ".join(words)))[:_LONGEST_MESSAGE].rstrip(".")
