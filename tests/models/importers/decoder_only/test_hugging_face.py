"""What is read from a Hugging Face folder, and what is refused. tests/nn compares the logits."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from support import shared
from support.decoders import decoder_config, save_decoder
from support.models import edit_json

from dragoman.decoder_spec import LayerSpec, Rotation
from dragoman.errors import ModelError
from dragoman.models.importers.decoder_only import tensors
from dragoman.models.importers.decoder_only.hugging_face import HuggingFaceCheckpoint, read_spec
from dragoman.models.importers.source import Source
from dragoman.text.chat_tokenizer import ChatTokenizer

NORM, EMBEDDING = "model.norm.weight", "model.embed_tokens.weight"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    save_decoder(folder := tmp_path_factory.mktemp("llama"), "llama")
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "model")


def opened(folder):
    return HuggingFaceCheckpoint(Source(folder, "tiny"))


def spec_of(folder, config):
    (folder / "config.json").write_text(json.dumps(config))
    return read_spec(Source(folder, "tiny"))


def edit_tensors(folder, change):
    stored = load_file(folder / "model.safetensors")
    changed = {k: v for k, v in (stored | change(stored)).items() if v is not None}
    save_file(changed, folder / "model.safetensors")


def test_hunyuans_real_config():
    spec = read_spec(Source(shared("data/model-files/hunyuan-1.8b"), "hunyuan"))
    assert (spec.parameters, spec.head_norm) == (1_791_080_448, "after")
    assert spec.rotations == (Rotation(10_000 * 1000 ** (128 / 126)),)


def test_gemmas_text_config_may_leave_out_its_defaults(tmp_path):
    text = {"hidden_size": 2560, "intermediate_size": 10_240, "num_hidden_layers": 34}
    text |= {"sliding_window": 1024, "rope_scaling": {"rope_type": "linear", "factor": 8.0}}
    spec = spec_of(tmp_path, {"model_type": "gemma3", "text_config": text})
    assert (spec.vocab_size, spec.heads, spec.kv_heads, spec.d_k) == (262_208, 8, 4, 256)
    assert spec.layers[:7] == (*[LayerSpec(1, 1024)] * 5, LayerSpec(), LayerSpec(1, 1024))
    assert spec.rotations == (Rotation(1e6, (8.0,) * 128), Rotation(1e4))
    assert spec.tie_output and spec.attention_scale == 1 / 16


@pytest.mark.parametrize(
    ("family", "changes", "words"),
    [
        ("llama", {"model_type": "mixtral"}, "mixtral"),
        ("llama", {"model_type": ["llama"]}, "model_type"),
        ("llama", {"rope_scaling": {"rope_type": "yarn", "factor": 4}}, "yarn"),
        ("llama", {"rope_scaling": {"type": "longrope", "long_factor": [1]}}, "longrope"),
        ("llama", {"rope_scaling": {"type": "dynamic", "alpha": 4}}, "dynamic"),
        ("llama", {"rope_scaling": {"type": "linear"}}, "factor"),
        ("llama", {"rope_parameters": {"partial_rotary_factor": 0.5}}, "partial_rotary_factor"),
        ("llama", {"rope_parameters": {"full_attention": {}}}, "full_attention"),
        ("llama", {"partial_rotary_factor": 0.5}, "partial_rotary_factor"),
        ("llama", {"rope_theta": float("nan")}, "rope_theta"),
        ("llama", {"mlp_bias": True}, "mlp_bias"),
        ("llama", {"hidden_act": "relu"}, "relu"),
        ("llama", {"quantization_config": {"quant_method": "awq"}}, "quantization_config"),
        ("llama", {"num_hidden_layers": 10**9}, "num_hidden_layers"),
        ("llama", {"num_attention_heads": 0}, "num_attention_heads"),
        ("llama", {"num_key_value_heads": 3}, "kv_heads"),
        ("llama", {"hidden_size": "wide\n"}, "hidden_size"),
        ("llama", {"hidden_size": None}, "hidden_size"),
        ("llama", {"head_dim": 10**9, "rope_scaling": {"type": "linear", "factor": 2}}, "d_k"),
        ("qwen3", {"attention_bias": True}, "attention_bias"),
        ("qwen3", {"layer_types": ["linear_attention"] * 2}, "linear_attention"),
        ("hunyuan", {"use_cla": True}, "use_cla"),
        ("hunyuan", {"use_qk_norm": False}, "use_qk_norm"),
        ("hunyuan", {"rope_scaling": {"type": "dynamic", "factor": 2}}, "dynamic"),
        ("hunyuan", {"rope_scaling": {"type": "dynamic", "alpha": -1}}, "alpha"),
        ("gemma3", {"final_logit_softcapping": 30.0}, "final_logit_softcapping"),
        ("gemma3", {"attn_logit_softcapping": 50.0}, "attn_logit_softcapping"),
        ("gemma3", {"use_bidirectional_attention": True}, "use_bidirectional_attention"),
        ("gemma3", {"hidden_activation": "gelu"}, "hidden_activation"),
        ("gemma3", {"layer_types": ["full_attention"]}, "layer_types"),
        ("gemma3", {"sliding_window_pattern": 0}, "sliding_window_pattern"),
        ("gemma3", {"model_type": "gemma3", "quantization_config": {}}, "quantization_config"),
    ],
)
def test_a_setting_is_refused_by_name_without_any_weights(tmp_path, family, changes, words):
    with pytest.raises(ModelError, match=words) as caught:
        spec_of(tmp_path, decoder_config(family, vocab_size=300, **changes))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({NORM: None}, "norm.weight is missing"),
        ({NORM: np.ones(3, np.float32)}, r"norm.weight has shape \(3,\)"),
        ({NORM: np.ones(64, np.int8)}, "has type I8"),
        ({"norm.weight": np.ones(64, np.float32)}, "twice"),
        ({"model.layers.0.self_attn.q_proj.bias": np.ones(128, np.float32)}, "q_proj.bias"),
    ],
)
def test_a_wrong_table_of_tensors_is_refused_on_opening(folder, change, words):
    edit_tensors(folder, lambda _: change)
    with pytest.raises(ModelError, match=words):
        opened(folder)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_value_that_is_no_number_is_refused(folder, value):
    edit_tensors(folder, lambda _: {NORM: np.full(64, value, np.float16)})
    checkpoint = opened(folder)
    with pytest.raises(ModelError, match=r"norm\.weight holds NaN or infinity"):
        checkpoint.tensor("norm.weight")


def test_a_cut_or_missing_file_is_refused(folder):
    checkpoint, file = opened(folder), folder / "model.safetensors"
    file.write_bytes(file.read_bytes()[:-1])
    with pytest.raises(ModelError, match="ends inside"):
        checkpoint.tensor("norm.weight")
    with pytest.raises(ModelError, match="corrupt"):
        opened(folder)
    file.unlink()
    with pytest.raises(ModelError, match=r"has no model\.safetensors"):
        opened(folder)


def test_a_tied_table_may_be_stored_under_either_name_or_both(folder):
    table = opened(folder).tensor("embedding.weight")
    for change in [{"lm_head.weight": table}, {EMBEDDING: None}]:
        edit_tensors(folder, lambda _, change=change: change)
        assert np.array_equal(opened(folder).tensor("embedding.weight"), table)
    edit_tensors(folder, lambda _: {EMBEDDING: table + 1})
    with pytest.raises(ModelError, match="tie_word_embeddings"):
        opened(folder).tensor("embedding.weight")


def test_rows_are_read_alone(folder, monkeypatch):
    monkeypatch.setattr(tensors, "_VALUES_AT_ONCE", 200)
    table = load_file(folder / "model.safetensors")[EMBEDDING]
    for rows in [slice(None), slice(5, 16), slice(-2, 10**6), slice(9, 9)]:
        assert np.array_equal(opened(folder).tensor("embedding.weight", rows), table[rows])


def test_the_end_ids_of_both_files_count(folder):
    edit_json(folder / "config.json", eos_token_id=1)
    edit_json(folder / "generation_config.json", eos_token_id=[2, 3])
    assert ChatTokenizer(opened(folder).tokenizer()).end_ids >= {1, 2, 3}


def test_reading_runs_neither_torch_nor_the_models_own_code(folder):
    (folder / "own.py").write_text("raise SystemExit(1)")
    edit_json(folder / "config.json", auto_map={"AutoModelForCausalLM": "own.Model"})
    script = (
        "import pathlib, sys\n"
        "from dragoman.models.importers.decoder_only import gguf, hugging_face as hf\n"
        "hf.HuggingFaceCheckpoint(hf.Source(pathlib.Path(), 'tiny')).tensor('norm.weight')\n"
        "assert not {'torch', 'transformers', 'gguf'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)
