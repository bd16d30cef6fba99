"""The import of vocabularies and chat templates, against transformers and with bad files."""

import json
import random
import sys

import numpy as np
import pytest
from support.chat_tokenizers import STYLES, gguf_metadata, save_tokenizer, tokenizer_file

from dragoman.errors import ModelError
from dragoman.models.importers.decoder_only import template_sandbox
from dragoman.models.importers.decoder_only.vocabulary import from_folder, from_gguf
from dragoman.models.importers.source import Source
from dragoman.text.chat_tokenizer import CONVERSATIONS, ChatTokenizer

BITS = ["The cat", "the", " ", "  ", "\n", "\n\n", ".", "12", "e\u0301", "\u0301", "猫", "<b>"]
CHAT = [("system", " S "), ("user", " U "), ("assistant", " A "), ("user", " V ")]
TURNS = "{% for m in messages %}<start_of_turn>{{ m.role }}:CONTENT<end_of_turn>{% endfor %}"


def imported(folder, style="gemma3", file=(), files=(), end_ids=(), **config):
    save_tokenizer(folder, style)
    (folder / "config.json").write_text("{}")
    for name, changes in {"tokenizer.json": file, "tokenizer_config.json": config}.items():
        (folder / name).write_text(
            json.dumps(json.loads((folder / name).read_text()) | dict(changes))
        )
    for name, text in dict(files).items():
        (folder / name).write_text(text)
    return ChatTokenizer(from_folder(Source(folder, "tiny"), end_ids))


def spelt(tokenizer, messages=CHAT):
    return tokenizer.decode(tokenizer.prompt(messages))


def assert_equals_transformers(ours, folder):
    theirs = pytest.importorskip("transformers").PreTrainedTokenizerFast.from_pretrained(folder)
    assert ours.size == len(theirs)
    rng = random.Random(0)
    for roles in CONVERSATIONS * 25:
        messages = [(role, "".join(rng.choices(BITS, k=rng.randrange(6)))) for role in roles]
        expected = theirs.apply_chat_template(
            [{"role": role, "content": content} for role, content in messages],
            add_generation_prompt=True,
            enable_thinking=False,
        )
        assert ours.prompt(messages) == expected["input_ids"], messages


@pytest.mark.parametrize("style", STYLES)
def test_prompts_equal_transformers(tmp_path, style):
    assert_equals_transformers(imported(tmp_path, style), tmp_path)


def test_a_control_token_swallows_white_space_if_it_says_so(tmp_path):
    added = tokenizer_file("smollm")["added_tokens"]
    added[2] |= {"lstrip": True, "rstrip": True}
    assert_equals_transformers(imported(tmp_path, "smollm", {"added_tokens": added}), tmp_path)


@pytest.mark.parametrize("style", ["qwen3", "llama2"])
def test_gguf_has_the_folders_prompts(tmp_path, style):
    metadata = gguf_metadata(style)
    size = len(metadata["tokenizer.ggml.tokens"])
    metadata["tokenizer.ggml.tokens"].append(f"[PAD{size}]")
    for key in {"tokenizer.ggml.token_type", "tokenizer.ggml.scores"} & set(metadata):
        metadata[key] = np.append(metadata[key], 5)
    ours, theirs = ChatTokenizer(from_gguf("tiny", metadata)), imported(tmp_path, style)
    assert (ours.size, ours.end_ids) == (theirs.size, theirs.end_ids)
    assert ours.prompt(CHAT) == theirs.prompt(CHAT)


def test_end_ids_are_the_tokenizers_the_configs_and_the_templates(tmp_path):
    padding = {"padding": {"pad_id": 0}, "truncation": {"max_length": 1}}
    tokenizer = imported(tmp_path, file=padding, end_ids=[0, -1, 10**6])
    assert {tokenizer.decode([id]) for id in tokenizer.end_ids} == {
        "<pad>",
        "<eos>",
        "<end_of_turn>",
    }


@pytest.mark.parametrize(
    "content",
    [
        "{{ raise_exception('No system') if m.role == 'system' else m.content | trim }}",
        "{{ m.content | trim if m.role != 'system' }}",
        "{% generation %}{{ m.content[0].text | trim if m.role != 'system' }}{% endgeneration %}",
    ],
    ids=["refuses", "drops", "structured"],
)
def test_a_system_message_is_folded_into_the_users(tmp_path, content):
    tokenizer = imported(tmp_path, chat_template=TURNS.replace("CONTENT", content))
    assert spelt(tokenizer, CHAT[:2]) == "<start_of_turn>user:S \n\n U<end_of_turn>"


def test_a_template_that_writes_only_the_last_message_gets_them_all_as_one(tmp_path):
    tokenizer = imported(tmp_path, chat_template="Q:{{ messages[-1].content }}")
    assert spelt(tokenizer) == "Q: S \n\n U \n\n A \n\n V "


def test_a_template_that_wants_language_codes_gives_gemmas_plain_turns(tmp_path):
    content = "From {{ m.content[0].source_lang_code.upper() }}: {{ m.content[0].text }}"
    tokenizer = imported(tmp_path, chat_template=TURNS.replace("CONTENT", content))
    turn = "<start_of_turn>user\n{}<end_of_turn>\n<start_of_turn>model\n"
    assert spelt(tokenizer, CHAT[1:2]) == "<bos>" + turn.format("U")
    assert spelt(tokenizer, CHAT[1:]) == f"<bos>{turn}A<end_of_turn>\n{turn}".format("U", "V")


def test_no_template_means_the_begin_token_and_the_text(tmp_path):
    single = [{"SpecialToken": {"id": "<bos>"}}, {"Sequence": {"id": "A"}}]
    file = {"post_processor": {"type": "TemplateProcessing", "single": single}}
    assert spelt(imported(tmp_path, chat_template=None), CHAT[:2]) == " S \n\n U "
    assert spelt(imported(tmp_path, file=file, chat_template=None), CHAT[1:2]) == "<bos> U "
    assert imported(tmp_path, chat_template=None, add_bos_token=True).prompt(CHAT)[0] == 1


def test_a_template_may_be_in_any_of_three_files(tmp_path):
    def first(**options):
        return spelt(imported(tmp_path, **options))[0]

    template = "{{ messages[-1].content }}"
    files = {"chat_template.json": json.dumps({"chat_template": "1" + template})}
    assert first(files=files, chat_template=None) == "1"
    assert first(chat_template=[{"name": "default", "template": "2" + template}]) == "2"
    assert first(files={"chat_template.jinja": "3" + template}) == "3"


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "long"),
        ("{{ 'a' * 10**6 }}", "writes 1,000,000 characters"),
        pytest.param(
            "{{ 'a' * 10**9 }}",
            "too much memory",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="needs a memory limit"),
        ),
        ("{{ ''.__class__.__mro__ }}", "unsafe"),
        ("{{ messages.pop() }}", "unsafe"),
        ("{% include 'config.json' %}", "fails"),
        ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "recursion"),
        ("{% if %}", "malformed"),
        ("{{ messages[0].content | upper }}", "does not write a user's message"),
    ],
)
def test_a_bad_template_is_refused(tmp_path, monkeypatch, template, message):
    monkeypatch.setattr(template_sandbox, "PROCESSOR_SECONDS", 1)
    with pytest.raises(ModelError, match=f"tiny is not supported: its chat template .*{message}"):
        imported(tmp_path, chat_template=template)


MODEL = tokenizer_file("gemma3")["model"]


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ({"normalizer": {"type": "NFKC"}}, "normalizer 'NFKC'"),
        ({"pre_tokenizer": {"type": "Whitespace"}}, "pre-tokenizer 'Whitespace'"),
        ({"pre_tokenizer": {"type": "Split", "pattern": 1}}, "pre-tokenizer 'Split' with"),
        ({"model": {"type": "Unigram", "vocab": []}}, "'Unigram'"),
        ({"model": MODEL | {"dropout": 0.1}}, "dropout"),
        ({"model": MODEL | {"byte_fallback": False}}, "neither byte-level"),
        ({"model": MODEL | {"merges": ["no such"]}}, "corrupt .*has no piece"),
        ({"model": MODEL | {"vocab": {"a": 10**12}}}, "corrupt .*ids"),
        ({"model": None}, "corrupt"),
        ({"normalizer": {"type": "Sequence"}}, "corrupt"),
        ({"post_processor": {"single": [{"SpecialToken": {}}]}}, "corrupt"),
        ({"added_tokens": [{"id": 1, "content": "\ud800"}]}, "corrupt"),
    ],
)
def test_a_strange_tokenizer_is_refused(tmp_path, file, message):
    with pytest.raises(ModelError, match=message):
        imported(tmp_path, file=file)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"chat_template": 1}, "tokenizer_config.json of tiny is corrupt"),
        ({"eos_token": {}}, "tokenizer_config.json of tiny is corrupt"),
        ({"chat_template": [{"name": "tools", "template": ""}]}, "is the default"),
        ({"chat_template": None, "eos_token": None}, "no token that ends"),
    ],
)
def test_a_strange_configuration_is_refused(tmp_path, config, message):
    with pytest.raises(ModelError, match=message):
        imported(tmp_path, **config)


@pytest.mark.parametrize(
    ("style", "key", "value", "message"),
    [
        ("llama", "model", "bert", "not supported: .*'bert'"),
        ("llama", "pre", "tekken", "not supported: .*'tekken'"),
        ("llama", "tokens", None, "tokens is missing"),
        ("llama", "tokens", np.arange(3), "corrupt"),
        ("llama", "token_type", np.ones(3, np.int32), "3 token types"),
        ("llama", "merges", ["no such"], "has no piece"),
        ("llama", "eos_token_id", "2", "corrupt"),
        ("gemma3", "scores", np.zeros(3), "3 scores"),
        ("gemma3", "remove_extra_whitespaces", True, "remove_extra_whitespaces"),
    ],
)
def test_a_strange_gguf_vocabulary_is_refused(style, key, value, message):
    with pytest.raises(ModelError, match=message):
        from_gguf("tiny", gguf_metadata(style) | {f"tokenizer.ggml.{key}": value})
