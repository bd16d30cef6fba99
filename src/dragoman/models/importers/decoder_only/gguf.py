"""A decoder-only model in a GGUF file, read as llama.cpp reads it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from dragoman.arrays import Floats
from dragoman.decoder_spec import DecoderSpec, LayerSpec, Rotation
from dragoman.errors import ModelError
from dragoman.models.importers.decoder_only import families, vocabulary
from dragoman.models.importers.decoder_only.checkpoint import unsupported
from dragoman.models.importers.decoder_only.gguf_file import GgufFile
from dragoman.models.importers.decoder_only.gguf_types import decode
from dragoman.models.importers.decoder_only.settings import Settings
from dragoman.models.importers.decoder_only.tensors import (
    check_tensors,
    corrupt,
    neighbours,
    read_rows,
)
from dragoman.models.importers.source import outside_name
from dragoman.text.chat_tokenizer import TokenizerData

ARCHITECTURES = {"llama": "llama", "qwen3": "qwen3", "hunyuan-dense": "hunyuan", "gemma3": "gemma3"}
"""The family of each general.architecture."""

_EMBEDDING, _OUTPUT, _DIVISORS = "token_embd.weight", "output.weight", "rope_freqs.weight"
_NAMES = {
    r"^embedding\.": "token_embd.",
    r"^norm\.": "output_norm.",
    r"^layers\.": "blk.",
    r"\.attention\.w_o\.": ".attn_output.",
    r"\.attention(?:\.w_|\.|_(?=norm))": ".attn_",
    r"\.feed_forward(?:\.w_|_(?=norm))": ".ffn_",
    r"\.attention_output_norm\.": ".post_attention_norm.",
    r"\.feed_forward_output_norm\.": ".post_ffw_norm.",
}

# An architecture's settings, less its prefix. One that is in none of these tables is refused.
_KNOWN = {
    *("vocab_size", "context_length", "embedding_length", "feed_forward_length", "block_count"),
    *("attention.head_count", "attention.head_count_kv", "attention.layer_norm_rms_epsilon"),
    *("attention.key_length", "attention.value_length", "rope.dimension_count", "rope.freq_base"),
    *("rope.scaling.factor", "rope.scale_linear"),
    *("rope.scaling.original_context_length", "rope.scaling.finetuned"),  # Only YaRN reads these.
}
_KNOWN_OF_FAMILY = {
    "hunyuan": {"rope.scaling.alpha"},
    "gemma3": {
        "attention.sliding_window",
        "attention.sliding_window_pattern",
        "rope.freq_base_swa",
    },
}
_EXPECTED: dict[str, tuple[object, ...]] = {
    "rope.scaling.type": ("none", "linear"),
    "rope.scaling.attn_factor": (1,),
    "attention.causal": (True,),
    "attn_logit_softcapping": (0,),
    "final_logit_softcapping": (0,),
    "expert_count": (0, 1),
    "expert_used_count": (0, 1),
    "pooling_type": (0,),
}
_LONGEST_SETTING = 1 << 11  # No list has more than a value for each layer.
_LAYERS_OF_GEMMA_27B = 62


class GgufCheckpoint:
    def __init__(self, path: Path, name: str) -> None:
        """`name` is what the user calls the model."""
        self._name = name
        file = GgufFile(path, name)
        self._metadata = file.metadata
        general = self._settings("general.")
        if (architecture := general.get("architecture", str)) not in ARCHITECTURES:
            raise general.refuse("architecture")
        general.expect("type", "model")  # An adapter names its base model's architecture.
        if (parts := self._settings("split.").get("count", int, 1)) > 1:
            raise ModelError(
                f"{name} is one of {parts} parts of a split model; join them with "
                "`llama-gguf-split --merge`"
            )
        self.family = ARCHITECTURES[architecture]
        licence = general.values.get("license")
        self.licence = licence if isinstance(licence, str) else None

        settings = self._settings(f"{architecture}.")
        _refuse_variants(settings, self.family)
        self._stored = file.tensors()
        with settings.making_spec():
            spec = self._plain_spec(settings)
            shapes = spec.tensor_shapes()
            self._keys = {ours: outside_name(ours, _NAMES) for ours in shapes}
            expected = {self._keys[ours]: shape for ours, shape in shapes.items()}
            if self.family == "llama" and _DIVISORS in self._stored:
                expected[_DIVISORS] = (spec.d_k // 2,)
            check_tensors(name, self._stored, expected)
            spec = replace(spec, rotations=(self._rotation(settings, spec.d_k),))
            self.spec = _with_gemmas_attention(settings, spec) if self.family == "gemma3" else spec

    def tensor(self, name: str, rows: slice = slice(None)) -> Floats:
        """The converter has already added the 1 to Gemma's gains."""
        key = self._keys[name]
        if self.family != "llama" or not name.endswith((".w_q.weight", ".w_k.weight")):
            return self._read(key, rows)
        # llama.cpp turns a Llama's neighbouring dimensions together, so its converter interleaves
        # the two halves of each head. Undoing that takes whole heads.
        d_k, chosen = self.spec.d_k, neighbours(rows, self._stored[key].shape[0])
        first = chosen.start - chosen.start % d_k
        heads = self._read(key, slice(first, chosen.stop + -chosen.stop % d_k))
        order = np.arange(len(heads)).reshape(-1, d_k // 2, 2).swapaxes(1, 2).ravel()
        return heads[order[chosen.start - first :][: len(chosen)]]

    def tokenizer(self) -> TokenizerData:
        return vocabulary.from_gguf(self._name, self._metadata)

    def _read(self, key: str, rows: slice = slice(None)) -> Floats:
        return read_rows(self._name, key, self._stored[key], rows, decode)

    def _settings(self, prefix: str) -> Settings:
        values = {
            key.removeprefix(prefix): (
                value[:_LONGEST_SETTING].tolist() if isinstance(value, np.ndarray) else value
            )
            for key, value in self._metadata.items()
            if key.startswith(prefix)
        }
        return Settings(self._name, values)

    def _plain_spec(self, settings: Settings) -> DecoderSpec:
        """All but the rotations and the windows."""
        if _EMBEDDING not in self._stored:
            raise corrupt(self._name, f"tensor {_EMBEDDING} is missing")
        d_model, heads = settings.count("embedding_length"), settings.count("attention.head_count")
        d_k = settings.count("attention.key_length", d_model // heads)
        settings.expect("attention.value_length", d_k)
        settings.expect("rope.dimension_count", d_k)
        spec = DecoderSpec(
            vocab_size=settings.count("vocab_size", self._stored[_EMBEDDING].shape[0]),
            d_model=d_model,
            d_ff=settings.count("feed_forward_length"),
            heads=heads,
            kv_heads=settings.count("attention.head_count_kv", heads),
            d_k=d_k,
            layers=(LayerSpec(),) * settings.layer_count("block_count"),
            max_positions=settings.count("context_length"),
            tie_output=_OUTPUT not in self._stored,
            norm_epsilon=settings.positive("attention.layer_norm_rms_epsilon"),
        )
        return families.with_traits(self.family, spec)

    def _rotation(self, settings: Settings, d_k: int) -> Rotation:
        base = settings.positive("rope.freq_base", 10_000.0)
        # Most Hunyuan files have no alpha, since the converter has put it into the base.
        base = families.stretched_base(base, _factor(settings, "rope.scaling.alpha"), d_k)
        factor = 1.0
        if settings.get("rope.scaling.type", str, "linear") == "linear":
            is_old = "rope.scaling.factor" not in settings
            factor = _factor(settings, "rope.scale_linear" if is_old else "rope.scaling.factor")
        if _DIVISORS in self._stored:  # Llama 3's scaling, as the converter has worked it out.
            return Rotation(base, tuple(factor * each for each in self._read(_DIVISORS).tolist()))
        return Rotation(base, () if factor == 1 else (factor,) * (d_k // 2))


def _refuse_variants(settings: Settings, family: str) -> None:
    for key, allowed in _EXPECTED.items():
        settings.expect(key, *allowed)
    known = _KNOWN | _KNOWN_OF_FAMILY.get(family, set()) | _EXPECTED.keys()
    if unknown := settings.values.keys() - known:
        raise unsupported(
            settings.name, f"it has a setting {min(unknown)!r:.100} that we do not know"
        )


def _factor(settings: Settings, key: str) -> float:
    """llama.cpp takes 0 to mean that there is none."""
    return settings.positive(key) if settings.get(key, float, 0.0) else 1.0


def _with_gemmas_attention(settings: Settings, spec: DecoderSpec) -> DecoderSpec:
    """A file seldom says which layers have a window, or their base, and never gives the scores'
    divisor. llama.cpp assumes those of Google's models, and tells the largest by its depth."""
    numbers, key = range(len(spec.layers)), "attention.sliding_window_pattern"
    if isinstance(slides := settings.values.get(key), list):
        if len(slides) != len(numbers) or any(each not in (0, 1) for each in slides):
            raise settings.refuse(key)
    else:
        if (period := settings.get(key, int, families.GEMMA_PERIOD)) < 0:
            raise settings.refuse(key)
        slides = [period == 0 or (number + 1) % period != 0 for number in numbers]
    window = settings.get("attention.sliding_window", int, 0)
    local = Rotation(settings.positive("rope.freq_base_swa", families.GEMMA_LOCAL_BASE))
    is_largest = len(numbers) == _LAYERS_OF_GEMMA_27B
    return replace(
        spec,
        layers=tuple(LayerSpec(1, window) if window and each else LayerSpec() for each in slides),
        rotations=(*spec.rotations, local),
        score_divisor=float(spec.d_model // spec.heads) if is_largest else None,
    )
