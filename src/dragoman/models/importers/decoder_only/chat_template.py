"""Turns a model's chat template into frames, so that no template runs after the import.

The template is given sentinels in place of the messages' texts. What it writes around them is the
frame, and only there is anything read as a control token.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise, product

import msgspec

from dragoman.models.importers.decoder_only.checkpoint import unsupported
from dragoman.models.importers.decoder_only.template_sandbox import TemplateError, render
from dragoman.text.bpe import SPACE, BpeData
from dragoman.text.chat_tokenizer import CONVERSATIONS, Content, Frame, TokenizerData
from dragoman.text.pretokenizer import AddedTokenFinder

_SENTINEL = re.compile(r"Dragoman([0-3])Sentinel")
# A space that no template writes itself shows which ends of a message it trims.
_PADDING = "\u2005"

# TranslateGemma's template takes language codes and writes a whole prompt from them. We write that
# prompt ourselves, and need only the turns around it.
_GEMMA_TURNS = (
    "{{ bos_token }}{% for message in messages %}"
    "{% if message.role != 'system' %}"
    "<start_of_turn>{{ 'user' if message.role == 'user' else 'model' }}\n"
    "{{ message.content | trim }}<end_of_turn>\n"
    "{% endif %}{% endfor %}<start_of_turn>model{{ '\\n' }}"
)

# Many tokenizers do not mark all their control tokens as special: Qwen's <think> is one. So every
# added token in brackets counts as one, but for the HTML tags that Gemma has for the sake of text.
_BRACKETED = re.compile(r"<.+>|\[.+\]", re.DOTALL)
_HTML_TAG = re.compile(
    r"</?(a|b|blockquote|body|br|caption|code|div|em|footer|h[1-6]|html|i|iframe|img|li|ol|p|s"
    r"|span|strong|sub|sup|table|tbody|td|tfoot|th|thead|tr|u|ul)>"
)


def with_chat_format(
    name: str,
    bpe: BpeData,
    template: str | None,
    named_tokens: Mapping[str, str],
    begin_ids: Sequence[int],
    end_ids: Collection[int],
) -> TokenizerData:
    """`named_tokens` has the template's variables, such as bos_token.

    `begin_ids` are what the tokenizer puts before a text. A template writes its own.
    """
    if template:
        texts = _run(name, template, named_tokens)
    else:
        begin = "".join(bpe.pieces[id] for id in begin_ids)
        texts = {
            roles: (begin + _join(range(len(roles)), ""), _join(range(len(roles)), _PADDING))
            for roles in CONVERSATIONS
        }
    written = "".join(_SENTINEL.sub("\0", bare) for bare, _ in texts.values())
    bpe = _mark_control_tokens(bpe, written, end_ids)
    control = {bpe.pieces[token.id]: token.id for token in bpe.added if token.control}
    frames = [Frame(roles, list(_parts(*texts[roles], control))) for roles in CONVERSATIONS]
    ends = {id for id in end_ids if bpe.has(id)} | set(_end_of_turn(frames))
    if not ends:
        raise unsupported(name, "it names no token that ends an answer")
    return TokenizerData(bpe, frames, sorted(ends))


def _run(
    name: str, template: str, named_tokens: Mapping[str, str]
) -> dict[tuple[str, ...], tuple[str, str]]:
    """The text of each conversation, with bare sentinels and with padded ones."""
    if "source_lang_code" in template and "<start_of_turn>" in template:
        template = _GEMMA_TURNS
    # Each conversation is tried as it is, then with the system's message folded into the user's,
    # and then as one message. Each of those is tried with plain and with structured contents.
    attempts = [
        (roles, folded, structured)
        for roles in CONVERSATIONS
        for folded in sorted({0, roles.index("user"), len(roles) - 1})
        for structured in (False, True)
    ]
    conversations = [_messages(*each, pad) for each, pad in product(attempts, ("", _PADDING))]
    settings = {"add_generation_prompt": True, "enable_thinking": False}
    variables = {**named_tokens, **settings, "tools": None, "documents": None}
    try:
        rendered = render(template, variables, conversations)
    except TemplateError as error:
        raise unsupported(name, f"its chat template {error}") from None
    texts: dict[tuple[str, ...], tuple[str, str]] = {}
    for (roles, _, _), bare, padded in zip(attempts, rendered[::2], rendered[1::2], strict=True):
        shown = [int(message) for message in _SENTINEL.findall(bare.text)]
        # A template that expects a string may write out a structured content's fields.
        sound = "'text'" not in bare.text or "'text'" in rendered[0].text
        if sound and set(shown) == set(range(len(roles))) and len(shown) <= 2 * len(roles):
            texts.setdefault(roles, (bare.text, padded.text))
    if len(texts) < len(CONVERSATIONS):
        refusal = rendered[0].refusal
        fault = f"fails ({refusal!r})" if refusal else "does not write a user's message as it is"
        raise unsupported(name, f"its chat template {fault}")
    return texts


def _join(messages: range, padding: str) -> str:
    return "\n\n".join(f"{padding}Dragoman{i}Sentinel{padding}" for i in messages)


def _messages(
    roles: tuple[str, ...], folded: int, structured: bool, padding: str
) -> list[dict[str, object]]:
    """The first `folded` messages become the start of the next one, which is a user's."""
    messages: list[dict[str, object]] = []
    for i in range(folded, len(roles)):
        text = _join(range(0 if i == folded else i, i + 1), padding)
        content = [{"type": "text", "text": text}] if structured else text
        messages.append({"role": roles[i], "content": content})
    return messages


def _mark_control_tokens(bpe: BpeData, written: str, end_ids: Collection[int]) -> BpeData:
    """`written` is what the template writes. White space is text, even if it is an added token."""
    used = set(AddedTokenFinder(bpe.pieces[t.id] for t in bpe.added).split(written)[1::2])

    def is_control(id: int) -> bool:
        text = bpe.pieces[id]
        if id in end_ids or text in used:
            return bool(text.replace(SPACE, " ").strip())
        return bool(_BRACKETED.fullmatch(text)) and not _HTML_TAG.fullmatch(text)

    added = [msgspec.structs.replace(t, control=t.control or is_control(t.id)) for t in bpe.added]
    return msgspec.structs.replace(bpe, added=added)


def _parts(bare: str, padded: str, control: Mapping[str, int]) -> Iterator[int | str | Content]:
    finder = AddedTokenFinder(control)
    for i, part in enumerate(_SENTINEL.split(bare)):
        if i % 2:
            sentinel = _join(range(int(part), int(part) + 1), "")
            lstrip, rstrip = _PADDING + sentinel not in padded, sentinel + _PADDING not in padded
            yield Content(int(part), lstrip, rstrip)
        else:
            texts = enumerate(finder.split(part))
            yield from (control[text] if j % 2 else text for j, text in texts if text)


def _end_of_turn(frames: list[Frame]) -> Iterator[int]:
    """The control token that the template puts right after an assistant's message."""
    for frame in frames:
        parts = [part for part in frame.parts if not isinstance(part, str) or part.strip()]
        for part, following in pairwise(parts):
            answer = isinstance(part, Content) and frame.roles[part.message] == "assistant"
            if answer and isinstance(following, int):
                yield following
