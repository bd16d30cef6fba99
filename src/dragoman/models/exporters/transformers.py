"""A Hugging Face folder: Marian, Pegasus for norms before the sublayers, or T5."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from dragoman.checkpoint.config import ModelConfig
from dragoman.checkpoint.folder import ModelFolder, save_tensors
from dragoman.errors import ModelError
from dragoman.models.exporters.sinusoids import in_halves
from dragoman.models.importers import fairseq, t5
from dragoman.models.importers.source import outside_name
from dragoman.spec import TransformerSpec, sinusoids
from dragoman.text.tokenizer import Tokenizer, Vocabulary

_POSITIONS = 1024
_ACTIVATIONS = {"relu": "relu", "gelu": "gelu", "gelu_tanh": "gelu_new", "swish": "swish"}


def write(folder: ModelFolder, out: Path) -> None:
    config, tokenizer = folder.config, folder.tokenizer()
    spec, tensors = in_halves(config.spec, folder.tensors())
    ids = config.tokenizer
    special = {
        "decoder_start_token_id": ids.start_id,
        "pad_token_id": ids.start_id,
        "eos_token_id": ids.end_id,
    }
    if spec.positions == "relative":
        settings, names = _t5_config(config), t5.tensor_names(spec)
        _write_t5_tokenizer(tokenizer.source, out)
    else:
        settings, names = _marian_config(spec), dict(fairseq.TENSOR_NAMES)
        _write_marian_tokenizer(config, tokenizer, out)
        tensors["output_bias"] = tensors.get("output_bias", np.zeros(spec.vocab_size, "f"))[None]
        table = sinusoids(_POSITIONS, spec.d_model)
        tensors |= {f"{stack}.embed_positions.weight": table for stack in ("encoder", "decoder")}
        if spec.source_vocab_size is None:
            names = {**names, "^target_embedding": "model.shared"}
    renamed = {outside_name(name, names): tensor for name, tensor in tensors.items()}
    if spec.positions != "relative" and not spec.tie_output and spec.source_vocab_size is None:
        # transformers ties nothing in such a model, not even the two embeddings.
        for stack in ("encoder", "decoder"):
            renamed[f"model.{stack}.embed_tokens.weight"] = renamed["model.shared.weight"]
    save_tensors(renamed, out / "model.safetensors", {"format": "pt"})
    _write_json(out / "config.json", {**settings, **special, "is_encoder_decoder": True})
    generation = {
        **special,
        "num_beams": config.search.beam,
        "length_penalty": config.search.length_penalty,
        "early_stopping": config.search.early_stopping,
        "max_length": 512,
        "suppress_tokens": folder.never_ids(tokenizer),
    }
    _write_json(out / "generation_config.json", generation)


def _marian_config(spec: TransformerSpec) -> dict[str, Any]:
    pegasus = spec.norm_position == "pre"
    standard = spec.norm == "layer" and spec.bias and spec.scale_attention and not spec.gated
    if (
        not standard
        or spec.scale_output
        or spec.heads * spec.d_k != spec.d_model
        or (pegasus and spec.source_vocab_size)
    ):
        raise ModelError("transformers has no architecture with this model's spec; use Dragoman")
    return {
        "model_type": "pegasus" if pegasus else "marian",
        "architectures": ["PegasusForConditionalGeneration" if pegasus else "MarianMTModel"],
        "vocab_size": spec.source_vocab_size or spec.vocab_size,
        "decoder_vocab_size": spec.vocab_size,
        "share_encoder_decoder_embeddings": spec.source_vocab_size is None,
        "tie_word_embeddings": spec.tie_output,
        "d_model": spec.d_model,
        "encoder_layers": spec.encoder_layers,
        "decoder_layers": spec.decoder_layers,
        "encoder_attention_heads": spec.heads,
        "decoder_attention_heads": spec.heads,
        "encoder_ffn_dim": spec.d_ff,
        "decoder_ffn_dim": spec.d_ff,
        "activation_function": _ACTIVATIONS[spec.activation],
        "scale_embedding": spec.scale_embeddings,
        "normalize_before": pegasus,
        "normalize_embedding": False,
        "max_position_embeddings": _POSITIONS,
        "forced_eos_token_id": None,
        "tokenizer_class": "MarianTokenizer",
    }


def _t5_config(config: ModelConfig) -> dict[str, Any]:
    spec, activation = config.spec, _ACTIVATIONS[config.spec.activation]
    tasks = {
        f"translation_{route.source}_to_{route.target}": {"prefix": route.prefix}
        for route in config.routes
        if route.source and route.target
    }
    return {
        "model_type": "t5",
        "architectures": ["T5ForConditionalGeneration"],
        "vocab_size": spec.vocab_size,
        "d_model": spec.d_model,
        "d_kv": spec.d_k,
        "d_ff": spec.d_ff,
        "num_heads": spec.heads,
        "num_layers": spec.encoder_layers,
        "num_decoder_layers": spec.decoder_layers,
        "feed_forward_proj": f"gated-{activation}" if spec.gated else activation,
        "layer_norm_epsilon": spec.norm_epsilon,
        "relative_attention_num_buckets": spec.position_buckets,
        "relative_attention_max_distance": spec.max_distance,
        "tie_word_embeddings": spec.scale_output,  # transformers reads the scaling from this.
        "n_positions": config.window,
        "task_specific_params": tasks,
    }


def _write_marian_tokenizer(config: ModelConfig, tokenizer: Tokenizer, out: Path) -> None:
    """Marian's tokenizer is plain SentencePiece with a table of ids, so Pegasus gets it too."""
    separate = tokenizer.source.pieces != tokenizer.target.pieces
    (out / "source.spm").write_bytes(tokenizer.source.model)
    (out / "target.spm").write_bytes(tokenizer.target.model)
    tables = {"vocab.json": tokenizer.source}
    if separate:
        tables["target_vocab.json"] = tokenizer.target
    for file, side in tables.items():
        _write_json(out / file, {piece: i for piece, i in side.ids.items() if piece})
    targets = {route.target for route in config.routes}
    settings = {
        "tokenizer_class": "MarianTokenizer",
        "source_lang": config.routes[0].source or "+".join(config.sources) or None,
        "target_lang": targets.pop() if len(targets) == 1 else None,
        "separate_vocabs": separate,
        "clean_up_tokenization_spaces": False,
    }
    _write_json(out / "tokenizer_config.json", settings)


def _write_t5_tokenizer(vocabulary: Vocabulary, out: Path) -> None:
    (out / "spiece.model").write_bytes(vocabulary.aligned_model())
    settings = {"tokenizer_class": "T5Tokenizer", "extra_ids": 0}
    _write_json(out / "tokenizer_config.json", {**settings, "clean_up_tokenization_spaces": False})


def _write_json(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, indent=2) + "\n")
