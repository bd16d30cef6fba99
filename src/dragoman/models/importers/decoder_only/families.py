"""Each family as a value of the spec, and the reading of transformers' config.json."""

import math
from dataclasses import replace
from typing import Any

from dragoman.decoder_spec import DecoderSpec, LayerSpec, Rotation
from dragoman.models.importers.decoder_only.checkpoint import unsupported
from dragoman.models.importers.decoder_only.settings import Settings
from dragoman.models.importers.source import Source

MODEL_TYPES = {
    "llama": "llama",
    "qwen3": "qwen3",
    "hunyuan_v1_dense": "hunyuan",
    "gemma3_text": "gemma3",
    "gemma3": "gemma3",  # It also reads images, with parts that we leave out.
}
"""The family of each model_type."""

GEMMA_LOCAL_BASE = 10_000.0
GEMMA_PERIOD = 6
"""Every sixth layer of Gemma sees the whole text, and the others have a window."""

# What transformers assumes where config.json is silent. Gemma's larger models leave out even sizes.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "llama": {"max_position_embeddings": 2048, "rms_norm_eps": 1e-6},
    "qwen3": {"max_position_embeddings": 32_768, "rms_norm_eps": 1e-6, "head_dim": 128},
    "hunyuan": {"max_position_embeddings": 2048, "rms_norm_eps": 1e-5},
    "gemma3": {
        "vocab_size": 262_208,
        "hidden_size": 2304,
        "intermediate_size": 9216,
        "num_hidden_layers": 26,
        "num_attention_heads": 8,
        "num_key_value_heads": 4,
        "head_dim": 256,
        "max_position_embeddings": 131_072,
        "rms_norm_eps": 1e-6,
        "tie_word_embeddings": True,
        "query_pre_attn_scalar": 256,
        "rope_theta": 1_000_000.0,
    },
}

# Settings that would change the result, each with the values that do not.
_EXPECTED: dict[str, tuple[object, ...]] = {
    "quantization_config": (),
    "attention_bias": (False,),
    "mlp_bias": (False,),
    "attn_logit_softcapping": (),
    "final_logit_softcapping": (),
    "use_bidirectional_attention": (False,),
    "is_causal": (True,),
    "partial_rotary_factor": (1,),
    "rope_interleaved": (False,),
    "num_experts": (0, 1),
}
_EXPECTED_OF_HUNYUAN: dict[str, tuple[object, ...]] = {
    "use_cla": (False,),
    "use_mla": (False,),
    "use_qk_norm": (True,),
    "use_rotary_pos_emb": (True,),
    "norm_type": ("rms", "hf_rms"),
    "add_classification_head": (False,),
}


def with_traits(family: str, spec: DecoderSpec) -> DecoderSpec:
    """Adds to a Llama's spec what all models of the family share, and so no file states."""
    match family:
        case "qwen3":
            return replace(spec, head_norm="before")
        case "hunyuan":
            return replace(spec, head_norm="after")
        case "gemma3":
            return replace(
                spec,
                head_norm="before",
                activation="gelu_tanh",
                output_norms=True,
                embedding_scale=math.sqrt(spec.d_model),
            )
    return spec


def stretched_base(base: float, alpha: float, d_k: int) -> float:
    """Hunyuan's base for long texts, with which the slowest pair turns alpha times slower."""
    return float(base * alpha ** (d_k / max(d_k - 2, 1)))


def read_family(source: Source) -> str:
    model_type = source.config.get("model_type")
    if not isinstance(model_type, str) or model_type not in MODEL_TYPES:
        raise unsupported(source.name, f"its model_type is {model_type!r:.80}")
    return MODEL_TYPES[model_type]


def read_spec(source: Source) -> DecoderSpec:
    """Needs only config.json, so that a model can be refused before its weights are downloaded."""
    family = read_family(source)
    config = _text_settings(source, family)
    _refuse_variants(config, family)
    d_model, heads = config.count("hidden_size"), config.count("num_attention_heads")
    with config.making_spec():
        spec = DecoderSpec(
            vocab_size=config.count("vocab_size"),
            d_model=d_model,
            d_ff=config.count("intermediate_size"),
            heads=heads,
            kv_heads=config.count("num_key_value_heads", heads),
            d_k=config.count("head_dim", d_model // heads),
            layers=tuple(LayerSpec(window=window) for window in _windows(config, family)),
            max_positions=config.count("max_position_embeddings"),
            tie_output=config.get("tie_word_embeddings", bool, False),
            norm_epsilon=config.positive("rms_norm_eps"),
        )
        spec = with_traits(family, spec)
        if family == "gemma3":
            return _with_gemmas_attention(config, spec)
        rope = config.table("rope_scaling") or config.table("rope_parameters")
        base = config.positive("rope_theta", 10_000.0)
        return replace(spec, rotations=(_rotation(config, rope, base, spec),))


def _text_settings(source: Source, family: str) -> Settings:
    config = Settings(source.name, source.config)
    if config.values["model_type"] == "gemma3":
        text = Settings(source.name, config.table("text_config"))
        text.expect("model_type", "gemma3_text")
        outer = ("tie_word_embeddings", "quantization_config")
        text.values |= {key: config.values[key] for key in outer if key in config}
        config = text
    return Settings(source.name, _DEFAULTS[family] | config.values)


def _refuse_variants(config: Settings, family: str) -> None:
    for key, allowed in (_EXPECTED | (_EXPECTED_OF_HUNYUAN if family == "hunyuan" else {})).items():
        config.expect(key, *allowed)
    if family == "gemma3":
        config.expect("hidden_activation", "gelu_pytorch_tanh", "gelu_new")
    else:
        config.expect("hidden_act", "silu", "swish")


def _windows(config: Settings, family: str) -> list[int | None]:
    """Each layer's window. transformers 5 lists the layers' types, where 4 gives a rule."""
    numbers = range(config.layer_count("num_hidden_layers"))
    may_slide = family == "gemma3" or (
        family == "qwen3" and config.get("use_sliding_window", bool, False)
    )
    if "layer_types" in config:
        types = config.get("layer_types", list[str])
        known = {"full_attention", "sliding_attention"} if may_slide else {"full_attention"}
        if unknown := set(types) - known:
            raise unsupported(config.name, f"its layer_types has {min(unknown)!r:.80}")
        if len(types) != len(numbers):
            raise unsupported(config.name, "its layer_types does not match its num_hidden_layers")
        slides = [kind == "sliding_attention" for kind in types]
    elif family == "gemma3":
        period = config.count("sliding_window_pattern", GEMMA_PERIOD)
        slides = [(number + 1) % period != 0 for number in numbers]
    else:
        slides = [may_slide and n >= config.get("max_window_layers", int, 28) for n in numbers]
    return [config.count("sliding_window", 4096) if each else None for each in slides]


def _with_gemmas_attention(config: Settings, spec: DecoderSpec) -> DecoderSpec:
    """Layers with a window have a rotation of their own, which rope_scaling does not touch."""
    by_type = Settings(config.name, config.table("rope_parameters"))
    if by_type.values.keys() - {"full_attention", "sliding_attention"}:
        raise config.refuse("rope_parameters")
    full = by_type.table("full_attention") | _with_type(config.table("rope_scaling"))
    local_base = config.positive("rope_local_base_freq", GEMMA_LOCAL_BASE)
    rotations = (
        _rotation(config, full, config.positive("rope_theta"), spec),
        _rotation(config, by_type.table("sliding_attention"), local_base, spec),
    )
    layers = tuple(LayerSpec(int(each.window is not None), each.window) for each in spec.layers)
    divisor = config.positive("query_pre_attn_scalar")
    score_divisor = None if divisor == spec.d_k else divisor
    return replace(spec, rotations=rotations, layers=layers, score_divisor=score_divisor)


def _with_type(rope: dict[str, Any]) -> dict[str, Any]:
    """Older files call the rope_type `type`."""
    return {"rope_type": rope["type"]} | rope if "type" in rope else rope


def _rotation(config: Settings, values: dict[str, Any], base: float, spec: DecoderSpec) -> Rotation:
    """`values` are rope_scaling or rope_parameters. A base among them takes precedence."""
    rope = Settings(config.name, _with_type(values))
    rope.expect("partial_rotary_factor", 1)
    for key, value in rope.values.items():
        if isinstance(value, dict | list):  # These differ by layer, or by dimension.
            rope.expect("rope_type", "default", "linear", "llama3", "dynamic")
            raise rope.refuse(key)
    base = rope.positive("rope_theta", base)
    match rope.get("rope_type", str, "default"):
        case "default":
            return Rotation(base)
        case "linear":
            return Rotation(base, (rope.positive("factor"),) * (spec.d_k // 2))
        case "llama3":
            return Rotation(base, _llama3_divisors(rope, base, spec))
        # Without alpha, the frequencies would change with the length of the text.
        case "dynamic" if "alpha" in rope and config.values.get("model_type") == "hunyuan_v1_dense":
            return Rotation(stretched_base(base, rope.positive("alpha"), spec.d_k))
    raise rope.refuse("rope_type")


def _llama3_divisors(rope: Settings, base: float, spec: DecoderSpec) -> tuple[float, ...]:
    """Pairs that turned little within the length of the first training are slowed by the whole
    factor, those that turned often are left alone, and the ones between are blended."""
    factor = rope.positive("factor")
    few, many = rope.positive("low_freq_factor"), rope.positive("high_freq_factor")
    length = rope.count("original_max_position_embeddings", spec.max_positions)

    def divisor(frequency: float) -> float:
        turns = length * frequency / math.tau
        if turns <= few:
            return factor
        if turns >= many:
            return 1.0
        kept = (turns - few) / (many - few)
        return 1 / ((1 - kept) / factor + kept)

    return tuple(map(divisor, Rotation(base).frequencies(spec.d_k).tolist()))
