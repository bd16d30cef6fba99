"""A decoder-only model in a Hugging Face folder. Code that its `auto_map` names is never run."""

import re

import msgspec
import numpy as np

from dragoman.arrays import Floats
from dragoman.errors import ModelError
from dragoman.models.importers.decoder_only import vocabulary
from dragoman.models.importers.decoder_only.checkpoint import unsupported
from dragoman.models.importers.decoder_only.families import MODEL_TYPES, read_family, read_spec
from dragoman.models.importers.decoder_only.settings import Settings
from dragoman.models.importers.decoder_only.tensors import (
    PLAIN_TYPES,
    check_tensors,
    corrupt,
    read_rows,
)
from dragoman.models.importers.source import Source, StoredTensor, outside_name, safetensors_header
from dragoman.text.chat_tokenizer import TokenizerData

__all__ = ["FILES", "MODEL_TYPES", "WEIGHT_FILE", "HuggingFaceCheckpoint", "read_spec"]

FILES = tuple(
    dict.fromkeys(["config.json", "generation_config.json", "README.md", *vocabulary.FILES])
)
"""What to download besides the weights, as far as the model has them."""
WEIGHT_FILE = "model.safetensors"

_EMBEDDING, _OUTPUT = "embed_tokens.weight", "lm_head.weight"
_NAMES = {
    r"^embedding\.": "embed_tokens.",
    r"^output\.": "lm_head.",
    r"\.attention\.w_([qkvo])\.": r".self_attn.\1_proj.",
    r"\.attention\.": ".self_attn.",
    r"\.feed_forward\.w_(\w+)\.": r".mlp.\1_proj.",
    r"\.attention_norm\.": ".input_layernorm.",
    r"\.feed_forward_norm\.": ".post_attention_layernorm.",
}
_FAMILY_NAMES = {
    "hunyuan": {r"\.q_norm\.": ".query_layernorm.", r"\.k_norm\.": ".key_layernorm."},
    # Llama's name for the norm before the feed-forward layer means another norm in Gemma.
    "gemma3": {
        r"\.feed_forward_norm\.": ".pre_feedforward_layernorm.",
        r"\.attention_output_norm\.": ".post_attention_layernorm.",
        r"\.feed_forward_output_norm\.": ".post_feedforward_layernorm.",
    },
}
# Gemma's text model is under language_model.model or model.language_model, by the file's age.
PREFIX = re.compile(r"^(?:model\.|language_model\.)+")
# Text needs no part that reads images, and old files store frequencies that the settings imply.
_UNUSED = re.compile(r"(?:vision_tower|multi_modal_projector)\..*|.*rotary_emb\.inv_freq")


class HuggingFaceCheckpoint:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.family = read_family(source)
        self.spec = read_spec(source)
        self.licence = source.card_licence()
        self._stored = _stored_tensors(source)
        own, shapes = _FAMILY_NAMES.get(self.family, {}), self.spec.tensor_shapes()
        self._keys = {ours: outside_name(outside_name(ours, own), _NAMES) for ours in shapes}
        expected = {self._keys[ours]: shape for ours, shape in shapes.items()}
        # A tied table may be stored under either of its names, or under both.
        if self.spec.tie_output and _OUTPUT in self._stored:
            if _EMBEDDING in self._stored:
                expected[_OUTPUT] = expected[_EMBEDDING]
            else:
                self._stored[_EMBEDDING] = self._stored.pop(_OUTPUT)
        check_tensors(source.name, self._stored, expected)

    def tensor(self, name: str, rows: slice = slice(None)) -> Floats:
        key = self._keys[name]
        values = self._read(key, rows)
        is_stored_twice = key == _EMBEDDING and self.spec.tie_output and _OUTPUT in self._stored
        if is_stored_twice and not np.array_equal(values, self._read(_OUTPUT, rows)):
            cause = f"{_OUTPUT} differs from {_EMBEDDING}, though tie_word_embeddings is set"
            raise unsupported(self._source.name, cause)
        if self.family == "gemma3" and name.endswith("norm.weight"):
            values += 1  # Gemma stores how far each gain is from 1.
        return values

    def stored_name(self, name: str) -> str:
        """The tensor's name in the files, without its prefix."""
        return self._keys[name]

    def tokenizer(self) -> TokenizerData:
        return vocabulary.from_folder(self._source, self._end_ids())

    def _read(self, key: str, rows: slice) -> Floats:
        return read_rows(self._source.name, key, self._stored[key], rows)

    def _end_ids(self) -> list[int]:
        """Often one file names the end of a text, and another the end of a turn."""
        source = self._source
        ids: list[int] = []
        for file, settings in [
            ("generation_config.json", source.json("generation_config.json", optional=True)),
            ("config.json", source.config),
            ("config.json", Settings(source.name, source.config).table("text_config")),
        ]:
            with source.reading(file):
                given = msgspec.convert(settings.get("eos_token_id"), int | list[int] | None)
            ids += [given] if isinstance(given, int) else given or []
        return list(dict.fromkeys(ids))


def _stored_tensors(source: Source) -> dict[str, StoredTensor]:
    """The text model's tensors in all shards, by their names without a prefix."""
    if not (shards := source.shards(WEIGHT_FILE)):
        raise ModelError(f"{source.name} has no {WEIGHT_FILE}; get a copy of it in safetensors")
    stored = {}
    for shard in shards:
        with source.reading(shard) as path:
            header = safetensors_header(path)
        for name, tensor in header.items():
            if _UNUSED.fullmatch(key := PREFIX.sub("", name)):
                continue
            if key in stored:
                raise corrupt(source.name, f"it has tensor {key!r:.100} twice")
            if tensor.dtype not in PLAIN_TYPES:
                raise unsupported(source.name, f"its tensor {key!r:.100} has type {tensor.dtype}")
            stored[key] = tensor
    return stored
