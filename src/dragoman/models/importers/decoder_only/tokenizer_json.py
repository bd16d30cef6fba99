"""Reads the `tokenizers` library's tokenizer.json, and refuses any step that we do not compute."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import msgspec

from dragoman.models.importers.decoder_only.checkpoint import unsupported
from dragoman.text.bpe import SPACE, AddedToken, BpeData, PrefixSpace
from dragoman.text.pretokenizer import WordSplitter

GPT2_WORDS = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"

Step = dict[str, Any]


class Added(msgspec.Struct):
    content: str
    id: int = -1
    special: bool = False
    normalized: bool = False
    lstrip: bool = False
    rstrip: bool = False
    single_word: bool = False


class _Model(msgspec.Struct):
    vocab: dict[str, int]
    merges: list[str | tuple[str, str]]
    byte_fallback: bool = False
    ignore_merges: bool = False
    dropout: float | None = None
    continuing_subword_prefix: str | None = None
    end_of_word_suffix: str | None = None


class TokenizerFile(msgspec.Struct):
    """Padding and truncation are for batches, and the decoder follows from the other steps."""

    model: Step
    added_tokens: list[Added] = []
    normalizer: Step | None = None
    pre_tokenizer: Step | None = None
    post_processor: Step | None = None


class _Preparation(msgspec.Struct):
    """What the normalisers and pre-tokenizers come to."""

    splits: list[str] = []
    nfc: bool = False
    byte_level: bool = False
    marks_spaces: bool = False
    prefix_space: PrefixSpace = "never"


def read_bpe(
    name: str, file: TokenizerFile, more_added: Sequence[Added], special: Collection[str]
) -> BpeData:
    """tokenizer_config.json may have `more_added` tokens, and name some pieces as `special`.

    Raises ValueError for malformed data.
    """
    if (kind := file.model.get("type", "BPE")) != "BPE":
        raise unsupported(name, f"its tokenizer's model is {kind!r}, not BPE")
    model = msgspec.convert(file.model, _Model)
    for setting in ("dropout", "continuing_subword_prefix", "end_of_word_suffix"):
        if getattr(model, setting):
            raise unsupported(name, f"its tokenizer sets {setting}")
    steps = _Preparation()
    for step in _flatten(file.normalizer, "normalizers"):
        if not _add_normalizer(steps, step):
            raise unsupported(name, f"its tokenizer has the normalizer {_describe(step)}")
    for step in _flatten(file.pre_tokenizer, "pretokenizers"):
        if not _add_pre_tokenizer(steps, step):
            raise unsupported(name, f"its tokenizer has the pre-tokenizer {_describe(step)}")
    if not steps.byte_level and not (steps.marks_spaces and model.byte_fallback):
        raise unsupported(name, "its BPE is neither byte-level nor SentencePiece's with fallback")
    try:
        WordSplitter(steps.splits)
    except ValueError as error:
        raise unsupported(name, str(error)) from None

    # A special token of one character, such as a "!" that pads, has to remain a part of text.
    named = [Added(text, model.vocab[text]) for text in special if text[1:] and text in model.vocab]
    added = {token.id: token for token in [*named, *more_added, *file.added_tokens]}
    control = {*special, *(t.content for t in [*more_added, *file.added_tokens] if t.special)}
    for token in added.values():
        if token.single_word and token.content not in control:
            raise unsupported(name, f"its added token {token.content[:40]!r} sets single_word")
    return BpeData(
        pieces=_pieces(model.vocab, added.values()),
        merges=_merges(model),
        added=[
            AddedToken(id, t.content in control, t.normalized, t.lstrip, t.rstrip)
            for id, t in sorted(added.items())
            if t.content
        ],
        byte_level=steps.byte_level,
        splits=steps.splits,
        nfc=steps.nfc,
        ignore_merges=model.ignore_merges,
        prefix_space=steps.prefix_space,
    )


def begin_tokens(file: TokenizerFile) -> Iterator[str]:
    """The special tokens that the post-processor puts before a text."""
    for step in _flatten(file.post_processor, "processors"):
        for item in msgspec.convert(step.get("single", []), list[dict[str, Step]]):
            if "SpecialToken" not in item:
                return
            yield msgspec.convert(item["SpecialToken"].get("id"), str)


def _flatten(step: Step | None, key: str) -> Iterator[Step]:
    if step and step.get("type") == "Sequence":
        for inner in msgspec.convert(step.get(key), list[Step]):
            yield from _flatten(inner, key)
    elif step:
        yield step


def _describe(step: Step) -> str:
    settings = {key: value for key, value in step.items() if key != "type"}
    return repr(step.get("type"))[:40] + (f" with {str(settings)[:120]}" if settings else "")


def _add_normalizer(steps: _Preparation, step: Step) -> bool:
    """Returns whether we compute it."""
    match step:
        case {"type": "NFC"}:
            steps.nfc = True
        case {"type": "Prepend", "prepend": "▁"} if steps.prefix_space == "never":
            steps.prefix_space = "dummy"
        case {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}:
            steps.marks_spaces = True
        case _:
            return False
    return True


def _add_pre_tokenizer(steps: _Preparation, step: Step) -> bool:
    """Returns whether we compute it."""
    if steps.byte_level:
        return False  # It would see the bytes' symbols, where our patterns see the text.
    untouched = not steps.marks_spaces and steps.prefix_space == "never"
    match step:
        case {"type": "Split", "pattern": {"Regex": str(pattern)}, "behavior": "Isolated"}:
            steps.splits.append(pattern)
        case {"type": "Split", "pattern": {"String": str(text)}, "behavior": "Isolated"}:
            steps.splits.append(re.escape(text))
        case {"type": "Split", "pattern": {"String": " "}} if steps.marks_spaces:
            return not step.get("invert")  # Gemma splits at spaces when none is left.
        case {"type": "Digits"}:
            steps.splits.append(r"\p{N}" if step.get("individual_digits") else r"\p{N}+")
        case {"type": "ByteLevel", "add_prefix_space": False} if untouched:
            steps.byte_level = True
            if step.get("use_regex", True):
                steps.splits.append(GPT2_WORDS)
        case {"type": "Metaspace", "replacement": "▁"} if untouched and not steps.splits:
            scheme = step.get("prepend_scheme", "always")
            if scheme not in ("never", "first", "always"):
                return False
            steps.marks_spaces = True
            steps.prefix_space = scheme if step.get("add_prefix_space", True) else "never"
            if step.get("split", True):
                steps.splits.append(f"{SPACE}[^{SPACE}]*")
        case _:
            return False
    return True


def _pieces(vocab: dict[str, int], added: Collection[Added]) -> list[str]:
    by_id = {id: piece for piece, id in vocab.items()}
    if len(by_id) < len(vocab):
        raise ValueError("two pieces have the same id")
    by_id |= {token.id: token.content for token in added}
    # Real vocabularies have small gaps, if any. A huge id must not make us allocate a huge list.
    if not by_id or min(by_id) < 0 or max(by_id) > 2 * len(by_id) + 1024:
        raise ValueError("its ids do not count its pieces")
    return [by_id.get(id, "") for id in range(max(by_id) + 1)]


def _merges(model: _Model) -> list[str]:
    merges = []
    for merge in model.merges:
        left, right = merge.partition(" ")[::2] if isinstance(merge, str) else merge
        if not (left in model.vocab and right in model.vocab and left + right in model.vocab):
            raise ValueError(f"the merge of {left[:40]!r} and {right[:40]!r} has no piece")
        merges.append(f"{left} {right}")
    return merges
