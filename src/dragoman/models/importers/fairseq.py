"""What the families that descend from fairseq's Transformer share: Marian, BART and M2M100."""

from typing import Any

import msgspec

from dragoman.arrays import Floats
from dragoman.models.importers.source import Source, distinct
from dragoman.options import SearchOptions
from dragoman.spec import TransformerSpec

TENSOR_NAMES = {
    r"^target_embedding": "decoder.embed_tokens",
    r"^source_embedding": "encoder.embed_tokens",
    r"^output\.": "lm_head.",
    r"^output_bias": "final_logits_bias",
    r"^(encoder|decoder)": r"model.\1",
    r"coder\.norm": "coder.layer_norm",
    r"embedding_norm": "layernorm_embedding",
    r"\.positions": ".embed_positions",
    r"self_attention": "self_attn",
    r"cross_attention": "encoder_attn",
    r"feed_forward_residual\.norm": "final_layer_norm",
    r"_residual\.norm": "_layer_norm",
    r"w_o": "out_proj",
    r"w_([qkv])": r"\1_proj",
    r"feed_forward\.w_": "fc",
}


def sizes(source: Source, activation: str, scale_embedding: bool) -> dict[str, Any]:
    """The spec's values that config.json gives. The last two arguments are family defaults."""
    setting = source.setting
    d_model = setting("d_model", int)
    heads, d_ff = setting("encoder_attention_heads", int), setting("encoder_ffn_dim", int)
    source.expect(decoder_attention_heads=heads, decoder_ffn_dim=d_ff, is_encoder_decoder=True)
    if heads < 1 or d_model % heads:
        raise source.refuse(f"its {heads} heads do not divide d_model")
    return {
        "encoder_layers": setting("encoder_layers", int),
        "decoder_layers": setting("decoder_layers", int),
        "d_model": d_model,
        "d_ff": d_ff,
        "heads": heads,
        "d_k": d_model // heads,
        "activation": source.activation(setting("activation_function", str, activation)),
        "scale_embeddings": setting("scale_embedding", bool, scale_embedding),
    }


def with_one_vocabulary(
    source: Source, taken: dict[str, Floats | None], **values: Any
) -> tuple[TransformerSpec, dict[str, Floats]]:
    """The spec and all the tensors of a model whose two sides share an embedding."""
    stacks = (f"model.{stack}.embed_tokens.weight" for stack in ("encoder", "decoder"))
    embedding, output = source.take("model.shared.weight", *stacks), source.take("lm_head.weight")
    is_tied = source.setting("tie_word_embeddings", bool, True)
    if embedding is None and is_tied:
        embedding = output
    bias = source.take("final_logits_bias")
    spec = TransformerSpec(
        vocab_size=source.setting("vocab_size", int),
        tie_output=is_tied or not distinct(output, embedding),
        output_bias=bias is not None,
        **values,
    )
    taken = taken | {"target_embedding.weight": embedding, "output.weight": output}
    taken["output_bias"] = None if bias is None else bias.ravel()
    return spec, source.take_rest(spec, taken, TENSOR_NAMES)


def generation_settings(source: Source) -> dict[str, Any]:
    return source.config | source.json("generation_config.json", optional=True)


def search(source: Source) -> SearchOptions:
    """The search options for translating. The model's own beam and lengths are not taken over."""
    settings = generation_settings(source)
    names = {
        "length_penalty": "length_penalty",
        "early_stopping": "early_stopping",
        "no_repeat_ngram_size": "no_repeat_ngram",
    }
    chosen = {ours: settings[key] for key, ours in names.items() if settings.get(key) is not None}
    with source.reading("generation_config.json"):
        return msgspec.convert({"early_stopping": False, **chosen}, SearchOptions)
