"""Tiny decoder-only models with random weights, as transformers saves them."""

from support.chat_tokenizers import save_tokenizer

FAMILIES = ("llama", "qwen3", "hunyuan", "gemma3")

# No size equals another by chance, and every row holds whole blocks of a quantised GGUF.
_SIZES = {
    "hidden_size": 64,
    "intermediate_size": 160,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 32,
    "max_position_embeddings": 512,
    "tie_word_embeddings": True,
    "rms_norm_eps": 1e-3,  # A smaller one would have no visible effect.
    "bos_token_id": None,
    "eos_token_id": None,
    "pad_token_id": None,
}
_CONFIGS = {
    "llama": {"model_type": "llama", "rope_theta": 500.0},
    "qwen3": {"model_type": "qwen3", "rope_theta": 2000.0},
    "hunyuan": {
        "model_type": "hunyuan_v1_dense",
        "rope_theta": 10_000.0,
        "rope_scaling": {"type": "dynamic", "alpha": 1000.0, "factor": 1.0},
    },
    "gemma3": {
        "model_type": "gemma3_text",
        "num_hidden_layers": 3,
        "sliding_window": 8,
        "sliding_window_pattern": 2,
        "query_pre_attn_scalar": 24,
        "rope_theta": 5000.0,
        "rope_local_base_freq": 100.0,
    },
}


def decoder_config(family, **changes):
    """A config.json in transformers 4's spelling, less its vocab_size."""
    return _SIZES | _CONFIGS[family] | changes


def save_decoder(folder, family, **config_changes):
    """Saves a model and its tokenizer, and returns transformers' model."""
    import copy

    import transformers

    folder.mkdir(parents=True, exist_ok=True)
    settings = {"vocab_size": save_tokenizer(folder, family)}
    settings |= copy.deepcopy(decoder_config(family, **config_changes))
    config = transformers.AutoConfig.for_model(**settings)
    model = transformers.AutoModelForCausalLM.from_config(config, attn_implementation="eager")
    randomise(model, gain=0.0 if family == "gemma3" else 1.0)
    model.save_pretrained(folder)
    return model.eval()


def randomise(model, gain):
    """Each sublayer's output is as large as its input, so that every detail moves the logits."""
    import torch

    generator = torch.Generator().manual_seed(0)
    with torch.no_grad():
        for name, weight in model.named_parameters():
            if weight.ndim == 1:
                weight.uniform_(gain - 0.5, gain + 0.5, generator=generator)
            else:
                # A large tied embedding would make the model repeat the last token for ever.
                scale = 1.0 if "embed_tokens" in name else 1.5
                weight.normal_(std=scale * weight.shape[-1] ** -0.5, generator=generator)
