"""T5, Flan-T5 and MADLAD-400."""

import re
from dataclasses import replace
from typing import Any

from dragoman.checkpoint.config import LanguagePair, ModelConfig
from dragoman.checkpoint.tuning import Tuning
from dragoman.models.importers.source import Imported, Source, distinct, special_ids
from dragoman.spec import TransformerSpec
from dragoman.text import languages
from dragoman.text.tokenizer import Tokenizer, Vocabulary

FILES = ("spiece.model",)
_USUAL_UNKNOWN_ID = 2
# MADLAD's targets, such as <2de> and <2zh_Hant>. Its other marks, such as <2Latn>, name none.
_TARGET_TAG = re.compile(r"<2([a-z]{2,3}(?:_[A-Z][A-Za-z]{1,3}){0,2})>")
_SUMMARY = {"prefix": "summarize: ", "no_repeat_ngram_size": 3}


def tensor_names(spec: TransformerSpec) -> dict[str, str]:
    return {
        r"^target_embedding": "shared",
        r"^output\.": "lm_head.",
        r"position_bias": "block.0.layer.0.SelfAttention.relative_attention_bias",
        r"coder\.norm": "coder.final_layer_norm",
        r"\.layers\.": ".block.",
        r"self_attention_residual\.norm": "layer.0.layer_norm",
        r"self_attention\.w_": "layer.0.SelfAttention.",
        r"cross_attention_residual\.norm": "layer.1.layer_norm",
        r"cross_attention\.w_": "layer.1.EncDecAttention.",
        r"^(encoder.*)feed_forward": r"\1layer.1.feed_forward",
        r"^(decoder.*)feed_forward": r"\1layer.2.feed_forward",
        r"feed_forward_residual\.norm": "layer_norm",
        r"feed_forward\.w_1": "DenseReluDense.wi_0" if spec.gated else "DenseReluDense.wi",
        r"feed_forward\.w_gate": "DenseReluDense.wi_1",
        r"feed_forward\.w_2": "DenseReluDense.wo",
    }


def read(source: Source) -> Imported:
    setting = source.setting
    source.expect(is_encoder_decoder=True)
    projection = setting("feed_forward_proj", str, "relu")
    activation = "gelu_new" if projection == "gated-gelu" else projection.removeprefix("gated-")
    layers = setting("num_layers", int, 6)

    source.read_weights()
    embedding = source.take(
        "shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight"
    )
    output = source.take("lm_head.weight")
    # The first checkpoints hold this table, which nothing reads.
    source.take("decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight")

    spec = TransformerSpec(
        vocab_size=setting("vocab_size", int, 32128),
        tie_output=not distinct(output, embedding),
        encoder_layers=layers,
        decoder_layers=setting("num_decoder_layers", int, layers),
        d_model=setting("d_model", int, 512),
        d_ff=setting("d_ff", int, 2048),
        heads=setting("num_heads", int, 8),
        d_k=setting("d_kv", int, 64),
        norm="rms",
        norm_position="pre",
        norm_epsilon=setting("layer_norm_epsilon", float, 1e-6),
        activation=source.activation(setting("dense_act_fn", str, activation)),
        gated=setting("is_gated_act", bool, projection.startswith("gated-")),
        bias=False,
        positions="relative",
        position_buckets=setting("relative_attention_num_buckets", int, 32),
        max_distance=setting("relative_attention_max_distance", int, 128),
        scale_embeddings=False,
        scale_attention=False,
        scale_output=setting(
            "scale_decoder_outputs", bool, setting("tie_word_embeddings", bool, True)
        ),
    )
    taken = {"target_embedding.weight": embedding, "output.weight": output}
    tensors = source.take_rest(spec, taken, tensor_names(spec))

    pad_id, end_id = setting("pad_token_id", int, 0), setting("eos_token_id", int, 1)
    with source.reading("spiece.model") as file:
        vocabulary = Vocabulary(file.read_bytes(), None, end_id, _USUAL_UNKNOWN_ID)
        vocabulary.unknown_id = vocabulary.ids.get("<unk>", _USUAL_UNKNOWN_ID)  # MADLAD's is 0.
        if len(vocabulary.pieces) > spec.vocab_size:
            raise ValueError("it has more pieces than the model has ids")
    tokenizer = Tokenizer(vocabulary, vocabulary)
    start_id = setting("decoder_start_token_id", int, pad_id)
    tasks = setting("task_specific_params", dict[str, dict[str, Any]], {})
    routes = [
        LanguagePair(pair[1], pair[2], prefix=str(task.get("prefix") or ""))
        for name, task in tasks.items()
        if (pair := re.fullmatch(r"translation_([a-z]{2,3})_to_([a-z]{2,3})", name))
    ]
    config = ModelConfig(
        spec=spec,
        tokenizer=special_ids(tokenizer, start_id, never_ids=(pad_id,)),
        routes=tuple(routes or [LanguagePair()]),
        window=setting("n_positions", int, 512),
        summary=source.summary(tasks.get("summarization", _SUMMARY)),
    )
    return Imported(_with_target_tags(config, vocabulary), tensors, tokenizer)


def _with_target_tags(config: ModelConfig, vocabulary: Vocabulary) -> ModelConfig:
    """MADLAD goes between any two of its languages, and is told only the target."""
    tags = [tag for piece in vocabulary.pieces if (tag := _TARGET_TAG.fullmatch(piece))]
    if not tags:
        return config
    # The tag is a prefix of the text, since the model has learnt it after a mark for a space.
    routes = [LanguagePair(None, languages.normalise(t[1]), prefix=f"{t[0]} ") for t in tags]
    marks = [i for i, piece in enumerate(vocabulary.pieces) if re.fullmatch(r"<2\w*>", piece)]
    return replace(
        config,
        tokenizer=replace(config.tokenizer, never_ids=(*config.tokenizer.never_ids, *marks)),
        routes=tuple(routes),
        sources=tuple(dict.fromkeys(route.target for route in routes if route.target)),
        summary=None,
        tuning=Tuning(),  # T5's values were chosen for another model.
    )
