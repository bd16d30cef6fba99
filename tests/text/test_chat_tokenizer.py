"""Our BPE against the `tokenizers` library, and the stored form of a vocabulary."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import msgspec
import pytest
from support.chat_tokenizers import (
    CORPUS,
    NOT_SPECIAL,
    SPECIAL,
    STYLES,
    gguf_metadata,
    tokenizer_file,
)

from dragoman.errors import InputError, ModelError
from dragoman.models.importers.decoder_only.chat_template import with_chat_format
from dragoman.models.importers.decoder_only.tokenizer_json import TokenizerFile, read_bpe
from dragoman.models.importers.decoder_only.vocabulary import from_gguf
from dragoman.text import bpe, pretokenizer
from dragoman.text.chat_tokenizer import ChatTokenizer, TokenizerData

BITS = [
    *CORPUS.split(" "),
    *" \n\r\t\x0b\x1c\x85\xa0\u2028\u3000\x00▁Ġſ½٣²😀\u0301\u200d\ufeff",
    *[" ", " ", "  ", "   ", "\n\n", "\r\n", "'S", "'ll", "e\u0301", "\u1112\u1161", "<0x41>"],
    *[" unmerged", "1234", "<b>", "</b>", "हिन्दी"],
]


def texts(count, bits=BITS):
    rng = random.Random(0)
    return ["".join(rng.choices(bits, k=rng.randrange(14))) for _ in range(count)]


def without_template(file):
    data = read_bpe("tiny", msgspec.convert(file, TokenizerFile), [], [])
    return with_chat_format("tiny", data, None, {}, [], [2])


@cache
def chat(style):
    return from_gguf("tiny", gguf_metadata(style))


def assert_equals_the_library(file, bits=BITS):
    theirs = pytest.importorskip("tokenizers").Tokenizer.from_str(json.dumps(file))
    ours = ChatTokenizer(without_template(file))
    compared = 0
    for text in texts(500, bits):
        expected = theirs.encode(text).ids
        if ours.control_ids.isdisjoint(expected):
            assert ours.prompt([("user", text)]) == expected, text
            assert ours.decode(expected) == theirs.decode(expected), text
            compared += 1
    assert compared > 300


@pytest.mark.parametrize("style", STYLES)
def test_ids_equal_the_librarys(style):
    assert_equals_the_library(tokenizer_file(style))


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize("scheme", ["first", "always", "never"])
def test_metaspace_equals_the_librarys(scheme, split):
    step = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": split}
    file = tokenizer_file("gemma3") | {"normalizer": None, "pre_tokenizer": step}
    file["added_tokens"] = [t for t in file["added_tokens"] if t["content"] != "▁▁"]
    assert_equals_the_library(file)


@pytest.mark.parametrize("style", ["qwen3", "llama2"])
@pytest.mark.parametrize("flag", ["normalized", "lstrip", "rstrip"])
def test_an_added_tokens_flags_equal_the_librarys(style, flag):
    file = tokenizer_file(style)
    for i, text in enumerate(["한q", "한qq"]):
        token = {"id": len(file["model"]["vocab"]) + i, "content": text, "special": False}
        file["added_tokens"].append(file["added_tokens"][0] | token | {flag: True})
    theirs = pytest.importorskip("tokenizers").Tokenizer.from_str(json.dumps(file))
    ours = ChatTokenizer(without_template(file))
    for text in texts(300, ["한q", "\u1112\u1161\u11abq", "q", " ", "\n", "\x1c", "cat"]):
        assert ours.prompt([("user", text)]) == theirs.encode(text).ids, text


def test_a_byte_that_the_vocabulary_lacks_is_left_out_as_in_the_library():
    file = tokenizer_file("smollm")
    del file["model"]["vocab"]["Ā"]
    assert_equals_the_library(file)


@pytest.mark.parametrize("style", STYLES)
def test_gguf_gives_the_same_ids_as_tokenizer_json(style):
    ours, theirs = (
        ChatTokenizer(chat(style)),
        ChatTokenizer(without_template(tokenizer_file(style))),
    )
    assert ours.size == theirs.size
    for text in texts(300, [bit for bit in BITS if bit != "▁"]):
        assert ours.encode(text) == theirs.encode(text), text


@pytest.mark.parametrize("style", STYLES)
def test_text_never_becomes_a_control_token(style):
    tokenizer = ChatTokenizer(chat(style))
    ordinary = ("\n", "\n\n", "▁▁", "<b>", "</b>")
    control = [t for t in SPECIAL[style] + NOT_SPECIAL.get(style, []) if t not in ordinary]
    assert {tokenizer.decode([id]) for id in tokenizer.control_ids} == set(control)

    def control_ids(text):
        ids = tokenizer.prompt([("system", text), ("user", text)])
        return [id for id in ids if id in tokenizer.control_ids]

    for text in texts(200, [*control, "<", ">", "|", " ", "\n", "eos", "s"]):
        assert control_ids(text) == control_ids("plain")
        assert tokenizer.control_ids.isdisjoint(ids := tokenizer.encode(text))
        assert tokenizer.decode(ids) == text


def test_merges_that_spell_a_control_token_stop_short_of_it():
    file = tokenizer_file("gemma3")
    vocab = file["model"]["vocab"]
    for piece in ("<e", "<eo", "<eos"):
        vocab.setdefault(piece, len(vocab))
    file["model"]["merges"][:0] = [["<", "e"], ["<e", "o"], ["<eo", "s"], ["<eos", ">"]]
    tokenizer = ChatTokenizer(without_template(file))
    assert tokenizer.encode("<eos>") == [vocab["<eos"], vocab[">"]]


@pytest.mark.parametrize("style", ["llama", "gemma3"])
def test_broken_characters_and_unused_ids_decode(style):
    tokenizer = ChatTokenizer(chat(style))
    assert tokenizer.decode(tokenizer.encode("😀")[:2]) == "\ufffd"
    assert set(tokenizer.decode(tokenizer.encode("\ud800"))) == {"\ufffd"}
    assert tokenizer.piece(tokenizer.size) == tokenizer.piece(-1) == b""


@pytest.mark.parametrize("style", STYLES)
def test_a_text_is_placed_in_the_prompt(style):
    tokenizer = ChatTokenizer(chat(style))
    for text in ["model", "assistant", "de\u0301ja\u0300 猫😀", "<b>the cat</b>"]:
        messages = [("system", text), ("user", f"  {text} e\u0301:\n{text}  ")]
        ids, place = tokenizer.prompt(messages), tokenizer.place_in_prompt(messages, text)
        spelt = tokenizer.decode(tokenizer.encode(text))
        assert spelt in tokenizer.decode(ids[place.start : place.stop])
        assert spelt not in tokenizer.decode(ids[place.start + 1 : place.stop])
        assert spelt not in tokenizer.decode(ids[place.start : place.stop - 1])
        assert tokenizer.decode(ids[: place.stop]).count(spelt) == 3
    assert not tokenizer.place_in_prompt([("user", "cat")], "dog")
    assert not tokenizer.place_in_prompt([("user", "cat")], "")


def test_another_conversation_is_refused():
    with pytest.raises(InputError, match=r"roles are \[assistant\]; send \[user\] or"):
        ChatTokenizer(chat("llama")).prompt([("assistant", "Hello")])


@pytest.mark.parametrize("style", ["hunyuan", "gemma3"])
@pytest.mark.parametrize("unit", ["the", " "])
def test_a_huge_word_takes_little_time(style, unit):
    tokenizer, text = ChatTokenizer(chat(style)), unit * (100_000 // len(unit))
    start = time.process_time()
    assert tokenizer.decode(tokenizer.encode(text)) == text
    assert time.process_time() - start < 5


def test_threads_share_a_cache_that_keeps_overflowing(monkeypatch):
    expected = list(map(ChatTokenizer(chat("qwen3")).encode, texts(400)))
    monkeypatch.setattr(bpe, "_CACHED_WORDS", 5)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ChatTokenizer(chat("qwen3")).encode, texts(400))) == expected


def test_a_pattern_that_backtracks_for_ever_is_stopped(monkeypatch):
    monkeypatch.setattr(pretokenizer, "SECONDS", 0.05)
    with pytest.raises(ModelError, match="takes too long"):
        pretokenizer.WordSplitter([r"(a|aa)+$"]).split("a" * 80 + "b")


@pytest.mark.parametrize(
    "pattern",
    [
        "(",
        "a{999999999}",
        "((a{99}){99}){99}",
        "(" * 40 + "a" + ")+" * 40,
        "(?x)a",
        "(?R)",
        "a" * 5000,
    ],
    ids=lambda pattern: pattern[:12],
)
def test_a_pattern_that_is_unsafe_to_compile_is_refused(pattern):
    with pytest.raises(ValueError, match="for splitting words"):
        pretokenizer.WordSplitter([pattern])


def test_the_stored_form_reads_back():
    data = chat("gemma3")
    assert msgspec.json.decode(msgspec.json.encode(data), type=TokenizerData) == data


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data.update(end_ids=[]), "end tokens"),
        (lambda data: data.update(end_ids=[10**6]), "end tokens"),
        (lambda data: data.update(later=1), "unknown field"),
        (lambda data: data["frames"].pop(), "no frame"),
        (lambda data: data["frames"][0]["parts"].append(300), "no control token"),
        (lambda data: data["frames"][0]["parts"].append({"message": 1}), "do not match"),
        (lambda data: data["bpe"]["added"].append({"id": -1}), "has no piece"),
        (lambda data: data["bpe"]["added"].append({"id": 1}), "same id"),
        (lambda data: data["bpe"].update(splits=["["]), "malformed"),
    ],
)
def test_a_damaged_stored_form_is_refused(damage, message):
    damage(data := json.loads(msgspec.json.encode(chat("llama"))))
    with pytest.raises(msgspec.ValidationError, match=message):
        msgspec.json.decode(json.dumps(data), type=TokenizerData)
