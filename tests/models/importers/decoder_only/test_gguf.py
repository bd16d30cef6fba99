"""A GGUF file gives the same model as its safetensors, and a damaged one gives one line."""

import os
import struct
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path

import gguf
import huggingface_hub
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file
from support.decoders import FAMILIES, save_decoder

from dragoman.decoder_spec import LayerSpec, Rotation
from dragoman.errors import ModelError
from dragoman.models.importers.decoder_only.gguf import GgufCheckpoint
from dragoman.models.importers.decoder_only.gguf_file import GgufFile
from dragoman.models.importers.decoder_only.hugging_face import HuggingFaceCheckpoint
from dragoman.models.importers.source import Source
from dragoman.text.chat_tokenizer import ChatTokenizer

Type = gguf.GGMLQuantizationType
ARCHITECTURES = {"hunyuan": gguf.MODEL_ARCH.HUNYUAN_DENSE, "gemma3": gguf.MODEL_ARCH.GEMMA3}
ARCHITECTURES |= {"llama": gguf.MODEL_ARCH.LLAMA, "qwen3": gguf.MODEL_ARCH.QWEN3}


def write(path, architecture, values, tensors, dtype=Type.F32, others=None):
    """`values` get the architecture's prefix, and `others` do not. None leaves a thing out."""
    writer = gguf.GGUFWriter(path, architecture)
    for key, value in (
        {f"{architecture}.{k}": v for k, v in values.items()} | (others or {})
    ).items():
        if value is not None:
            writer.add_key_value(key, value, gguf.GGUFValueType.get_type(value))
    for name, tensor in tensors.items():
        if tensor is not None and tensor.ndim == 2:
            writer.add_tensor(name, gguf.quants.quantize(tensor, dtype), raw_dtype=dtype)
        elif tensor is not None:
            writer.add_tensor(name, tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def convert(folder, family, dtype=Type.F32, **changes):
    """Gives a random model from its safetensors and from GGUF. The library names the tensors."""
    extra = {"query_pre_attn_scalar": 32} if family == "gemma3" else {}
    save_decoder(folder, family, **extra, **changes)
    original = HuggingFaceCheckpoint(Source(folder, "tiny"))
    spec, tensors = original.spec, {}
    names = gguf.get_tensor_name_map(ARCHITECTURES[family], len(spec.layers))
    for name, tensor in load_file(folder / "model.safetensors").items():
        if family == "llama" and name.endswith(("q_proj.weight", "k_proj.weight")):
            halves = np.split(tensor.reshape(-1, spec.d_k, spec.d_model), 2, axis=1)
            tensor = np.stack(halves, axis=2).reshape(tensor.shape)
        shift = family == "gemma3" and tensor.ndim == 1
        tensors[names.get_name(name, [".weight"])] = tensor + shift
    values = {
        "context_length": spec.max_positions,
        "embedding_length": spec.d_model,
        "feed_forward_length": spec.d_ff,
        "block_count": len(spec.layers),
        "attention.head_count": spec.heads,
        "attention.head_count_kv": spec.kv_heads,
        "attention.key_length": spec.d_k,
        "attention.layer_norm_rms_epsilon": spec.norm_epsilon,
        "rope.freq_base": spec.rotations[0].base,
    }
    if family == "gemma3":
        values |= {"attention.sliding_window": 8, "attention.sliding_window_pattern": 2}
        values |= {"rope.freq_base_swa": spec.rotations[1].base}
    architecture = gguf.MODEL_ARCH_NAMES[ARCHITECTURES[family]]
    path = write(folder / "model.gguf", architecture, values, tensors, dtype)
    return original, GgufCheckpoint(path, "tiny")


def small(path, architecture="llama", values=(), tensors=(), layers=1, **options):
    """A file that is mostly header."""
    shapes = {"attn_norm": [32], "ffn_norm": [32], "attn_k": [8, 32], "attn_v": [8, 32]}
    shapes |= dict.fromkeys(["attn_q", "attn_output", "ffn_gate", "ffn_up", "ffn_down"], (32, 32))
    if architecture != "llama":
        shapes |= {"attn_q_norm": [8], "attn_k_norm": [8]}
    if architecture == "gemma3":
        shapes |= {"post_attention_norm": [32], "post_ffw_norm": [32]}
    shapes = {f"blk.{n}.{name}": shape for n in range(layers) for name, shape in shapes.items()}
    shapes |= {"token_embd": [4, 32], "output_norm": [32]}
    ones = {f"{name}.weight": np.ones(shape, np.float32) for name, shape in shapes.items()}
    usual = {"context_length": 64, "embedding_length": 32, "feed_forward_length": 32}
    usual |= {"block_count": layers, "attention.head_count": 4, "attention.head_count_kv": 1}
    usual |= {"attention.layer_norm_rms_epsilon": 1e-5}
    return write(
        path / "a.gguf", architecture, usual | dict(values), ones | dict(tensors), **options
    )


def assert_same(original, converted, tolerance=0.0):
    ours, theirs = converted.spec, original.spec
    assert converted.family == original.family
    assert replace(ours, rotations=theirs.rotations) == theirs
    for found, expected in zip(ours.rotations, theirs.rotations, strict=True):
        assert found.frequencies(ours.d_k) == pytest.approx(expected.frequencies(ours.d_k), 1e-6)
    for name in theirs.tensor_shapes():
        assert np.abs(converted.tensor(name) - original.tensor(name)).max() <= tolerance, name


def assert_refused(path, words):
    with pytest.raises(ModelError, match=words) as caught:
        GgufCheckpoint(path, "tiny")
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_equals_its_safetensors(tmp_path, family):
    assert_same(*convert(tmp_path, family, tie_word_embeddings=family != "qwen3"))


@pytest.mark.parametrize(
    ("dtype", "tolerance"),
    [(Type.F16, 1e-3), (Type.BF16, 4e-3), (Type.Q8_0, 5e-3), (Type.Q4_0, 0.1)],
)
def test_narrow_types_whole_and_by_rows(tmp_path, dtype, tolerance):
    original, converted = convert(tmp_path, "llama", dtype)
    assert_same(original, converted, tolerance)
    for name in ["embedding.weight", "layers.1.attention.w_q.weight", "norm.weight"]:
        for rows in [slice(3, 7), slice(20, 70), slice(32, 64), slice(-1, None), slice(40, 9)]:
            assert np.array_equal(converted.tensor(name, rows), converted.tensor(name)[rows])


def test_only_quantised_files_need_the_library(tmp_path, monkeypatch):
    plain = small(tmp_path, dtype=Type.BF16).rename(tmp_path / "plain.gguf")
    quantised = small(tmp_path, dtype=Type.Q8_0)
    monkeypatch.setitem(sys.modules, "gguf", None)
    assert GgufCheckpoint(plain, "tiny").tensor("embedding.weight").min() == 1
    assert_refused(quantised, "`gguf` extra")


@pytest.mark.parametrize(
    ("architecture", "values", "tensors", "expected"),
    [
        ("llama", {}, {"rope_freqs.weight": np.float32([1, 1, 3, 8])}, Rotation(1e4, (1, 1, 3, 8))),
        ("llama", {"rope.scaling.factor": 2.0}, {}, Rotation(1e4, (2,) * 4)),
        ("llama", {"rope.scale_linear": 2.0}, {}, Rotation(1e4, (2,) * 4)),
        ("llama", {"rope.scaling.factor": 2.0, "rope.scaling.type": "none"}, {}, Rotation()),
        ("hunyuan-dense", {"rope.scaling.alpha": 8.0}, {}, Rotation(1e4 * 8 ** (8 / 6))),
    ],
)
def test_rotations(tmp_path, architecture, values, tensors, expected):
    path = small(tmp_path, architecture, values, tensors)
    assert GgufCheckpoint(path, "tiny").spec.rotations == (expected,)


def test_what_a_gemma_file_does_not_say(tmp_path):
    values = {"attention.sliding_window": 9, "rope.freq_base": 1e6, "rope.scaling.factor": 8.0}
    spec = GgufCheckpoint(small(tmp_path, "gemma3", values, layers=7), "tiny").spec
    assert spec.layers == (*[LayerSpec(1, 9)] * 5, LayerSpec(), LayerSpec(1, 9))
    assert spec.rotations == (Rotation(1e6, (8,) * 4), Rotation(1e4))
    assert spec.score_divisor is None
    values["attention.sliding_window_pattern"] = [False, True] * 31
    spec = GgufCheckpoint(small(tmp_path, "gemma3", values, layers=62), "tiny").spec
    assert spec.layers == (LayerSpec(), LayerSpec(1, 9)) * 31 and spec.score_divisor == 8


def test_metadata_has_pythons_types(tmp_path):
    others = {"general.license": "mit", "a": ["é", ""], "b": [1, 2], "c": True, "d": 1e-5, "e": -3}
    metadata = GgufFile(path := small(tmp_path, others=others), "tiny").metadata
    assert metadata.pop("b").tolist() == others.pop("b")
    assert repr({key: metadata[key] for key in others}) == repr(others)
    assert GgufCheckpoint(path, "tiny").licence == "mit"


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"architecture": "mamba"}, "architecture is 'mamba'"),
        ({"others": {"split.count": 3}}, "3 parts"),
        ({"others": {"general.type": "adapter"}}, "adapter"),
        ({"others": {"general.alignment": 0}}, "alignment"),
        ({"values": {"rope.scaling.type": "yarn"}}, "yarn"),
        ({"values": {"rope.dimension_count": 4}}, "rope.dimension_count"),
        ({"values": {"attention.value_length": 4}}, "value_length"),
        ({"values": {"attention.causal": False}}, "causal"),
        ({"values": {"attention.head_count": [4, 2]}}, "head_count"),
        ({"values": {"expert_count": 8}}, "expert_count"),
        ({"values": {"final_logit_softcapping": 30.0}}, "softcapping"),
        ({"values": {"residual_scale": 0.5}}, "residual_scale"),
        ({"values": {"block_count": 10**9}}, "block_count"),
        ({"values": {"context_length": None}}, "context_length"),
        ({"values": {"feed_forward_length": 64}}, "has shape"),
        ({"tensors": {"token_embd.weight": None}}, "token_embd.weight is missing"),
        ({"tensors": {"blk.0.attn_q.bias": np.ones(32, np.float32)}}, "attn_q.bias"),
        ({"tensors": {"output_norm.weight": np.ones(32, np.int32)}}, "quantisation is I32"),
        ({"tensors": {"rope_freqs.weight": np.zeros(4, np.float32)}}, "must be positive"),
    ],
)
def test_refused_by_name(tmp_path, changes, words):
    assert_refused(small(tmp_path, **changes), words)


@pytest.mark.parametrize(
    ("after", "skip", "patch", "words"),
    [
        (b"", 0, b"GGML", "not a GGUF file"),
        (b"GGUF", 0, struct.pack("<I", 1), "version is 1"),
        (b"GGUF", 0, struct.pack(">I", 3), "big-endian"),
        (b"GGUF", 4, struct.pack("<Q", 1 << 60), "claims .* tensors"),
        (b"GGUF", 12, struct.pack("<Q", 1 << 24), "claims .* settings"),
        (b"GGUF", 20, struct.pack("<Q", 1 << 27), "false length"),
        (b"words", 8, struct.pack("<Q", 1 << 23), "claims .* texts"),
        (b"numbers", 8, struct.pack("<Q", 1 << 25), "claims .* numbers"),
        (b"numbers", 4, struct.pack("<I", 9), "type 9"),
        (b"token_embd.weight", 0, struct.pack("<I", 1 << 30), "dimensions"),
        (b"token_embd.weight", 12, struct.pack("<Q", 1 << 40), "ends at byte"),
        (b"token_embd.weight", 20, struct.pack("<I", 999), "quantisation is type 999"),
        (b"token_embd.weight", 20, struct.pack("<I", Type.Q4_K), "Q4_K cannot hold"),
        (b"token_embd.weight", 24, struct.pack("<Q", 0), "overlaps"),
    ],
)
def test_a_lie_allocates_nothing_even_in_a_large_file(tmp_path, after, skip, patch, words):
    path = small(tmp_path, others={"words": ["a"], "numbers": [1]})
    at = path.read_bytes().index(after) + len(after) + skip
    with path.open("r+b") as file:
        file.seek(at)
        file.write(patch)
        file.truncate(1 << 28)  # The zeros take no space on the disk.
    assert peak_memory(lambda: assert_refused(path, words)) < 1 << 20


def peak_memory(call):
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    values = {"attention.sliding_window": 4, "attention.sliding_window_pattern": [True]}
    values |= {"rope.freq_base": 100.0, "rope.scaling.factor": 2.0, "attention.key_length": 8}
    others = {"tokenizer.ggml.tokens": list("abcd"), "tokenizer.ggml.scores": [0.0] * 4}
    return small(tmp_path_factory.mktemp("gguf"), "gemma3", values, dtype=Type.Q8_0, others=others)


@settings(max_examples=400)
@given(random=st.randoms(use_true_random=True), is_cut=st.booleans())
def test_a_damaged_file_is_read_or_refused_in_one_line(sound, random, is_cut):
    data = bytearray(sound.read_bytes())
    header = min(tensor.start for tensor in GgufFile(sound, "tiny").tensors().values())
    at = random.randrange(random.choice([header, header, len(data)]))
    if is_cut:
        del data[at:]
    else:
        patch = random.choice([random.randbytes(1), b"\0", b"\n", b"\xff" * 4, random.randbytes(8)])
        data[at : at + len(patch)] = patch
    (path := sound.with_name("damaged.gguf")).write_bytes(data)

    def read():
        try:
            checkpoint = GgufCheckpoint(path, "tiny")
            assert not is_cut
            for name, shape in checkpoint.spec.tensor_shapes().items():
                assert checkpoint.tensor(name).shape == shape
        except ModelError as error:
            assert len(str(error).splitlines()) == 1 and len(str(error)) < 300

    assert peak_memory(read) < 1 << 21


@pytest.mark.slow
def test_the_file_of_llama_cpps_converter_equals_its_safetensors(tmp_path):
    if not (llama_cpp := os.environ.get("LLAMA_CPP")):
        pytest.skip("needs LLAMA_CPP to name the folder of llama.cpp's source")
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    files = ["config.json", "generation_config.json", "tokenizer_config.json", "tokenizer.json"]
    paths = [huggingface_hub.hf_hub_download(name, file) for file in [*files, "model.safetensors"]]
    folder, path = Path(paths[0]).parent, tmp_path / "model.gguf"
    command = [sys.executable, Path(llama_cpp) / "convert_hf_to_gguf.py", folder]
    command += ["--outtype", "bf16", "--outfile", path]
    subprocess.run(command, check=True, env=os.environ | {"HF_HUB_OFFLINE": "1"})
    both = HuggingFaceCheckpoint(Source(folder, name)), GgufCheckpoint(path, name)
    assert_same(*both)
    assert both[0].spec == both[1].spec
    original, converted = (ChatTokenizer(each.tokenizer()) for each in both)
    assert converted.end_ids == original.end_ids
    for text in ["Il a payé 1 234,56 € l'été.", "  two\n\nlines\t<|im_end|> 日本語 🦙", "I'LL go"]:
        for messages in [[("user", text)], [("system", "Translate."), ("user", text)]]:
            assert converted.prompt(messages) == original.prompt(messages)
