"""Tiny tokenizers in the style of each family of decoder-only models, with templates of our own.

The four families are llama, qwen3, hunyuan and gemma3. Two more styles of the Llama family are
smollm and llama2. Ids 0, 1 and 2 are always the padding, the begin token and the end token.
"""

import json
from collections import Counter
from functools import cache
from itertools import pairwise

FAMILIES = ("llama", "qwen3", "hunyuan", "gemma3")
STYLES = (*FAMILIES, "smollm", "llama2")
PAD_ID, BEGIN_ID, END_ID = 0, 1, 2

CORPUS = """Translate the following text from French to English. You are a translator.
The cat sat on the mat, and the other cats didn't. It's 2024, and there are 12345 of them!

Le chat est sur le tapis, et les autres chats étaient déjà là.   Où est la gare ?
Die Katze saß auf der Matte. Кошка сидела на ковре. 猫はマットの上に座った。猫坐在垫子上。
system user assistant model <think> </think> <b> </b> <s> </s> <eos> <eos> <eos>...
"""

_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|DIGITS"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_SPLITS = {
    "llama": [_WORDS.replace("DIGITS", r"\p{N}{1,3}")],
    "qwen3": [_WORDS.replace("DIGITS", r"\p{N}")],
    "hunyuan": [
        r"\p{N}{1,3}",
        "[一-龥\u3040-ゟ゠-ヿ]+",
        r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+"""
        r"| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    ],
}
SPECIAL = {
    "llama": ["<|pad|>", "<|begin_of_text|>", "<|end_of_text|>", "<|head|>", "<|eot_id|>"],
    "qwen3": ["<|endoftext|>", "<|im_start|>", "<|im_end|>"],
    "smollm": ["<|endoftext|>", "<|im_start|>", "<|im_end|>"],
    "hunyuan": [
        "<｜hy_▁pad▁｜>",
        "<｜hy_begin▁of▁sentence｜>",
        "<｜hy_end▁of▁sentence｜>",
        "<｜hy_User｜>",
        "<｜hy_Assistant｜>",
    ],
    "gemma3": ["<pad>", "<bos>", "<eos>", "<start_of_turn>", "<end_of_turn>"],
    "llama2": ["<unk>", "<s>", "</s>"],
}
NOT_SPECIAL = {
    "qwen3": ["<think>", "</think>", "<tool_call>"],
    "gemma3": ["\n", "\n\n", "▁▁", "<b>", "</b>", "<unused0>"],
}
"""Added tokens that the files do not mark as special, though some are control tokens."""

_CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
TEMPLATES = {
    "llama": (
        "{{ bos_token }}{% for m in messages %}<|head|>{{ m.role }}\n\n{{ m.content | trim }}"
        "<|eot_id|>{% endfor %}{% if add_generation_prompt %}<|head|>assistant\n\n{% endif %}"
    ),
    "qwen3": _CHATML + "{% if enable_thinking is false %}<think>\n\n</think>\n\n{% endif %}",
    "smollm": (
        "{% if messages[0].role != 'system' %}<|im_start|>system\nBe brief.<|im_end|>\n{% endif %}"
        + _CHATML
    ),
    "hunyuan": (
        "{{ bos_token }}{% for m in messages %}{% if m.role == 'user' %}<｜hy_User｜>"
        "{{ m.content }}<｜hy_Assistant｜>{% else %}{{ m.content }}"
        "{{ eos_token if m.role == 'assistant' }}{% endif %}{% endfor %}"
    ),
    "gemma3": (
        "{{ bos_token }}{% set system = messages[0].role == 'system' %}"
        "{% for m in (messages[1:] if system else messages) %}"
        "<start_of_turn>{{ 'user' if m.role == 'user' else 'model' }}\n"
        "{{ messages[0].content + '\n\n' if system and loop.first }}{{ m.content | trim }}"
        "<end_of_turn>\n{% endfor %}{% if add_generation_prompt %}<start_of_turn>model\n{% endif %}"
    ),
    "llama2": (
        "{% for m in messages %}{% if m.role == 'user' %}{{ bos_token }}[INST] "
        "{{ m.content.rstrip() }} [/INST]{% elif m.role == 'system' %}{{ m.content }}"
        "{% else %} {{ m.content }} {{ eos_token }}{% endif %}{% endfor %}"
    ),
}


def save_tokenizer(folder, family):
    """Writes tokenizer.json and tokenizer_config.json, and returns the vocabulary's size."""
    file = tokenizer_file(family)
    config = dict(zip(("pad_token", "bos_token", "eos_token"), SPECIAL[family], strict=False))
    config |= {"tokenizer_class": "PreTrainedTokenizerFast", "chat_template": TEMPLATES[family]}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tokenizer.json").write_text(json.dumps(file))
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    return len(_pieces(file))


def gguf_metadata(family):
    """The same tokenizer, as llama.cpp's converter would describe it."""
    import numpy as np

    file = tokenizer_file(family)
    pieces, merges = _pieces(file), file["model"]["merges"]
    types = [6 if piece.startswith("<0x") else 1 for piece in pieces]
    for token in file["added_tokens"]:
        types[token["id"]] = 3 if token["special"] else 4
        if not token["special"]:
            pieces[token["id"]] = token["content"].replace("▁", " ")
    values = {"tokens": pieces, "token_type": np.array(types, np.int32)}
    values |= {"padding_token_id": PAD_ID, "bos_token_id": BEGIN_ID, "eos_token_id": END_ID}
    if file["model"]["byte_fallback"]:
        values |= {"model": "llama", "pre": "default", "add_space_prefix": family == "llama2"}
        values["scores"] = -np.arange(len(pieces), dtype=np.float32)
    else:
        pre = {"llama": "llama-bpe", "qwen3": "qwen2", "hunyuan": "hunyuan-dense"}
        values |= {"model": "gpt2", "pre": pre.get(family, family)}
        values["merges"] = [" ".join(merge) for merge in merges]
    named = {f"tokenizer.ggml.{key}": value for key, value in values.items()}
    return named | {"tokenizer.chat_template": TEMPLATES[family]}


def tokenizer_file(family):
    byte_level = family not in ("gemma3", "llama2")
    pieces, merges = _learn(byte_level)
    if family == "llama":
        pieces = [*pieces, "Ġunmerged"]  # Only ignore_merges reaches it.
    added = [*SPECIAL[family], *NOT_SPECIAL.get(family, [])]
    vocab = {piece: id for id, piece in enumerate(dict.fromkeys([*added, *pieces]))}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": vocab[text], "content": text, "special": text in SPECIAL[family], **flags}
            for text in added
        ],
        "model": {
            "type": "BPE",
            "vocab": vocab,
            "merges": [list(merge) for merge in merges],
            "byte_fallback": not byte_level,
            "ignore_merges": family == "llama",
        },
        **(_byte_level_steps(family) if byte_level else _sentencepiece_steps(family)),
    }


def _pieces(file):
    return list(file["model"]["vocab"])


def _split(pattern, behavior="Isolated"):
    return {"type": "Split", "pattern": pattern, "behavior": behavior, "invert": False}


def _byte_level_steps(family):
    to_bytes = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    if family == "smollm":
        steps = [{"type": "Digits", "individual_digits": True}, to_bytes | {"use_regex": True}]
    else:
        steps = [*(_split({"Regex": p}) for p in _SPLITS[family]), to_bytes | {"use_regex": False}]
    return {
        "normalizer": {"type": "NFC"} if family == "qwen3" else None,
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps},
        "decoder": to_bytes,
    }


def _sentencepiece_steps(family):
    mark = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
    unmark = {"type": "Replace", "pattern": {"String": "▁"}, "content": " "}
    decoder = {"type": "Sequence", "decoders": [unmark, {"type": "ByteFallback"}, {"type": "Fuse"}]}
    if family == "gemma3":
        split = _split({"String": " "}, "MergedWithPrevious")
        return {"normalizer": mark, "pre_tokenizer": split, "decoder": decoder}
    steps = [{"type": "Prepend", "prepend": "▁"}, mark]
    return {"normalizer": {"type": "Sequence", "normalizers": steps}, "decoder": decoder}


@cache
def _learn(byte_level, count=120):
    """Plain BPE over the whole corpus, so that some merges cross words and a wrong split shows."""
    if byte_level:
        printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
        others = [byte for byte in range(256) if byte not in printable]
        symbol = {b: chr(b) for b in printable} | {b: chr(256 + i) for i, b in enumerate(others)}
        text, pieces = [symbol[byte] for byte in CORPUS.encode()], sorted(symbol.values())
        merges = [("Ġ", "Ġ"), ("Ċ", "Ċ"), ("1", "2"), ("3", "4")]
    else:
        text = list(CORPUS.replace(" ", "▁"))
        pieces = [*(f"<0x{byte:02X}>" for byte in range(256)), *sorted(set(text))]
        merges = [("▁", "▁")]
    for step in range(count):
        if step == len(merges):
            merges.append(Counter(pairwise(text)).most_common(1)[0][0])
        merged = []
        for piece in text:
            if merged and (merged[-1], piece) == merges[step]:
                merged[-1] += piece
            else:
                merged.append(piece)
        text = merged
    pieces = list(dict.fromkeys([*pieces, *map("".join, merges)]))
    if not byte_level:
        # SentencePiece may make a piece from any two others, and its converters list them all.
        cuts = [(piece[:i], piece[i:]) for piece in pieces for i in range(len(piece) - 1, 0, -1)]
        merges = [cut for cut in cuts if set(cut) <= set(pieces)]
    return pieces, merges
