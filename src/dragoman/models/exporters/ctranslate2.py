"""A CTranslate2 model in float32, written through that library's own specification classes."""

from pathlib import Path
from typing import Any

import numpy as np

from dragoman.arrays import Floats
from dragoman.checkpoint.folder import ModelFolder
from dragoman.errors import InputError, ModelError
from dragoman.models.exporters.sinusoids import in_halves
from dragoman.spec import TransformerSpec, sinusoids
from dragoman.text.tokenizer import Vocabulary

_POSITIONS = 1024
_ACTIVATIONS = {"relu": "RELU", "gelu": "GELU", "gelu_tanh": "GELUTanh", "swish": "SWISH"}


def write(folder: ModelFolder, out: Path) -> None:
    try:
        from ctranslate2 import specs
    except ImportError:
        raise InputError("this export needs CTranslate2; run `pip install ctranslate2`") from None

    spec, tensors = in_halves(folder.config.spec, folder.tensors())
    if spec.positions != "relative" and spec.heads * spec.d_k != spec.d_model:
        raise ModelError("CTranslate2 has no architecture with this model's spec; use Dragoman")
    model = specs.TransformerSpec.from_config(
        (spec.encoder_layers, spec.decoder_layers),
        spec.heads,
        pre_norm=spec.norm_position == "pre",
        activation=specs.Activation[_ACTIVATIONS[spec.activation]],
        relative_attention_bias=spec.positions == "relative",
        ffn_glu=spec.gated,
        rms_norm=spec.norm == "rms",
    )
    filler = _Filler(spec, tensors)
    filler.stack(model.encoder, "encoder")
    filler.stack(model.decoder, "decoder")
    embedding = tensors["target_embedding.weight"]
    model.encoder.embeddings[0].weight = tensors.get("source_embedding.weight", embedding)
    model.decoder.embeddings.weight = embedding
    model.decoder.projection.weight = tensors.get("output.weight", embedding)
    if spec.scale_output:
        model.decoder.scale_outputs = spec.d_model**-0.5

    ids, tokenizer = folder.config.tokenizer, folder.tokenizer()
    source, target = tokenizer
    # CTranslate2 has no list of ids that are never generated, so a bias keeps them out.
    bias = tensors.get("output_bias", np.zeros(spec.vocab_size, np.float32)).copy()
    bias[folder.never_ids(tokenizer)] = -1e4
    model.decoder.projection.bias = bias
    model.register_source_vocabulary(_tokens(source, spec.source_vocab_size or spec.vocab_size))
    model.register_target_vocabulary(tokens := _tokens(target, spec.vocab_size))
    model.config.decoder_start_token = model.config.bos_token = tokens[ids.start_id]
    model.config.eos_token = tokens[ids.end_id]
    model.config.add_source_eos = True  # The model was trained on sources that end with it.
    model.config.unk_token = tokens[ids.unknown_id]
    model.config.layer_norm_epsilon = spec.norm_epsilon
    model.validate()
    model.optimize()
    model.save(str(out))
    (out / "source.spm").write_bytes(source.model)
    (out / "target.spm").write_bytes(target.model)


def _tokens(vocabulary: Vocabulary, size: int) -> list[str]:
    pieces = vocabulary.pieces + [""] * (size - len(vocabulary.pieces))
    return [piece or f"<unused_{i}>" for i, piece in enumerate(pieces)]


class _Filler:
    def __init__(self, spec: TransformerSpec, tensors: dict[str, Floats]) -> None:
        self._spec = spec
        self._tensors = tensors

    def stack(self, stack: Any, name: str) -> None:
        spec = self._spec
        stack.scale_embeddings = spec.scale_embeddings
        if spec.positions != "relative":
            stack.position_encodings.encodings = sinusoids(_POSITIONS, spec.d_model)
        if spec.norm_position == "pre":
            self._norm(stack.layer_norm, f"{name}.norm")
        for i, layer in enumerate(stack.layer):
            prefix = f"{name}.layers.{i}"
            self._attention(layer.self_attention, f"{prefix}.self_attention", ["qkv", "o"])
            if spec.positions == "relative":
                bias = self._tensors[f"{name}.position_bias.weight"]
                layer.self_attention.relative_attention_bias = bias
                layer.self_attention.relative_attention_max_distance = np.int32(spec.max_distance)
            if name == "decoder":
                self._attention(layer.attention, f"{prefix}.cross_attention", ["q", "kv", "o"])
            self._norm(layer.ffn.layer_norm, f"{prefix}.feed_forward_residual.norm")
            self._linear(layer.ffn.linear_0, [f"{prefix}.feed_forward.w_1"])
            self._linear(layer.ffn.linear_1, [f"{prefix}.feed_forward.w_2"])
            if spec.gated:
                self._linear(layer.ffn.linear_0_noact, [f"{prefix}.feed_forward.w_gate"])

    def _attention(self, attention: Any, name: str, fused: list[str]) -> None:
        if not self._spec.scale_attention:
            attention.queries_scale = 1.0
        self._norm(attention.layer_norm, f"{name}_residual.norm")
        for linear, letters in zip(attention.linear, fused, strict=True):
            self._linear(linear, [f"{name}.w_{letter}" for letter in letters])

    def _linear(self, linear: Any, names: list[str]) -> None:
        for kind in ("weight", "bias") if self._spec.bias else ("weight",):
            setattr(linear, kind, np.concatenate([self._tensors[f"{n}.{kind}"] for n in names]))

    def _norm(self, norm: Any, name: str) -> None:
        norm.gamma = self._tensors[f"{name}.weight"]
        if self._spec.norm == "layer":
            norm.beta = self._tensors[f"{name}.bias"]
