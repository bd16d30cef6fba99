"""Each family's logits are those of transformers, from the files that it saves."""

import json

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file
from support.decoders import FAMILIES, decoder_config, randomise, save_decoder

from dragoman.backends.decoder_torch import load_decoder
from dragoman.models.importers.decoder_only.hugging_face import HuggingFaceCheckpoint
from dragoman.models.importers.source import Source
from dragoman.nn import DecoderOnly

IDS = torch.randint(200, (2, 40), generator=torch.Generator().manual_seed(0))
LINEAR = {"rope_scaling": {"rope_type": "linear", "factor": 8.0}}
LLAMA3 = {
    "rope_scaling": {
        "rope_type": "llama3",
        "factor": 8.0,
        "low_freq_factor": 1.0,
        "high_freq_factor": 4.0,
        "original_max_position_embeddings": 64,
    }
}
VARIANTS = [
    *((family, {}) for family in FAMILIES),
    *((family, {"tie_word_embeddings": False}) for family in FAMILIES),
    ("llama", LLAMA3),
    ("llama", {"rope_scaling": {"type": "linear", "factor": 4.0}}),
    ("llama", {"head_dim": None, "num_key_value_heads": None}),
    ("qwen3", {"use_sliding_window": True, "sliding_window": 5, "max_window_layers": 1}),
    ("qwen3", {"use_sliding_window": False, "sliding_window": 5, "max_window_layers": 1}),
    ("gemma3", LINEAR),
    ("gemma3", {"layer_types": ["full_attention", "sliding_attention", "sliding_attention"]}),
]


@torch.no_grad()
def assert_same_logits(folder, theirs):
    checkpoint = HuggingFaceCheckpoint(Source(folder, "tiny"))
    ours = load_decoder(checkpoint, torch.device("cpu"), torch.float32)
    torch.testing.assert_close(ours(IDS), theirs(IDS).logits, atol=1e-3, rtol=0)


@pytest.mark.parametrize(("family", "changes"), VARIANTS)
def test_logits_equal_those_of_transformers_in_both_spellings(tmp_path, family, changes):
    theirs = save_decoder(tmp_path, family, **changes)
    assert "rope_parameters" in json.loads((tmp_path / "config.json").read_text())
    assert_same_logits(tmp_path, theirs)
    older = decoder_config(family, vocab_size=theirs.config.vocab_size, **changes)
    (tmp_path / "config.json").write_text(json.dumps(older))
    assert_same_logits(tmp_path, theirs)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_narrow_weights_in_shards(tmp_path, dtype):
    theirs = save_decoder(tmp_path / "whole", "gemma3")
    for weight in theirs.parameters():
        weight.data = weight.data.to(dtype)
    theirs.save_pretrained(tmp_path, max_shard_size="100KB")
    assert len(list(tmp_path.glob("*.safetensors"))) > 1
    assert_same_logits(tmp_path, theirs.float())


def test_the_gemma_that_also_reads_images_in_both_layouts(tmp_path):
    vision = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    vision |= {"num_attention_heads": 1, "image_size": 8, "patch_size": 4}
    text = decoder_config("gemma3", vocab_size=256, **LINEAR)
    config = transformers.Gemma3Config(
        text_config=text, vision_config=vision, mm_tokens_per_image=4
    )
    theirs = transformers.Gemma3ForConditionalGeneration(config).eval()
    randomise(theirs, gain=0.0)
    theirs.save_pretrained(tmp_path)
    file = tmp_path / "model.safetensors"
    assert "language_model.model.norm.weight" in load_file(file)
    assert_same_logits(tmp_path, theirs)
    newer = {name: tensor.clone() for name, tensor in theirs.state_dict().items()}
    assert {"model.language_model.norm.weight", "lm_head.weight"} < newer.keys()
    save_file(newer, file)
    assert_same_logits(tmp_path, theirs)


@pytest.mark.parametrize(("family", "changes"), VARIANTS[:5])
def test_the_state_dict_is_the_specs(tmp_path, family, changes):
    save_decoder(tmp_path, family, **changes)
    spec = HuggingFaceCheckpoint(Source(tmp_path, "tiny")).spec
    state = DecoderOnly(spec).state_dict()
    assert {name: tuple(x.shape) for name, x in state.items()} == spec.tensor_shapes()


@torch.no_grad()
def test_a_hook_is_given_the_attention_weights(tmp_path):
    theirs = save_decoder(tmp_path, "gemma3")
    checkpoint = HuggingFaceCheckpoint(Source(tmp_path, "tiny"))
    ours, seen = load_decoder(checkpoint, torch.device("cpu"), torch.float32), []
    for layer in ours.layers:
        layer.attention.weights.register_forward_hook(lambda _, __, weights: seen.append(weights))
    ours(IDS)
    expected = theirs(IDS, output_attentions=True).attentions
    torch.testing.assert_close(seen, list(expected), atol=1e-4, rtol=0)
