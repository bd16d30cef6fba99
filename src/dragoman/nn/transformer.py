"""The Transformer (Vaswani et al. 2017). Numbers in brackets are the paper's sections.

With the default spec, this is the paper's model. The branches on `spec` make it another family.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from dragoman.nn.attention import KeysValues, MultiHeadAttention, causal_mask, padding_mask
from dragoman.nn.cache import DecoderCache
from dragoman.nn.dropout import Dropout
from dragoman.nn.positions import RelativePositionBias, positional_encoding
from dragoman.nn.ssru import SSRU
from dragoman.spec import TransformerSpec

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": nn.functional.relu,
    "gelu": nn.functional.gelu,
    "gelu_tanh": partial(nn.functional.gelu, approximate="tanh"),
    "swish": nn.functional.silu,
}


class FeedForward(nn.Module):
    """FFN(x) = max(0, x W_1 + b_1) W_2 + b_2, at each position alone (3.3)."""

    def __init__(self, spec: TransformerSpec) -> None:
        super().__init__()
        self.activation = _ACTIVATIONS[spec.activation]
        self.w_1 = nn.Linear(spec.d_model, spec.d_ff, spec.bias)
        self.w_gate = nn.Linear(spec.d_model, spec.d_ff, spec.bias) if spec.gated else None
        self.w_2 = nn.Linear(spec.d_ff, spec.d_model, spec.bias)

    def forward(self, x: Tensor) -> Tensor:  # [..., d_model] -> [..., d_model]
        hidden = self.activation(self.w_1(x))
        return self.w_2(hidden * self.w_gate(x) if self.w_gate else hidden)


def _norm(spec: TransformerSpec) -> nn.Module:
    kind = nn.LayerNorm if spec.norm == "layer" else nn.RMSNorm
    return kind(spec.d_model, spec.norm_epsilon)


class Residual(nn.Module):
    """LayerNorm(x + Dropout(Sublayer(x))) (3.1, 5.4), or with the norm before the sublayer."""

    def __init__(self, spec: TransformerSpec, dropout: float) -> None:
        super().__init__()
        self.pre_norm = spec.norm_position == "pre"
        self.norm = _norm(spec)
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, sublayer: Callable[[Tensor], Tensor]) -> Tensor:
        """[..., d_model] -> [..., d_model]"""
        if self.pre_norm:
            return x + self.dropout(sublayer(self.norm(x)))
        return self.norm(x + self.dropout(sublayer(x)))


class EncoderLayer(nn.Module):
    def __init__(self, spec: TransformerSpec, dropout: float) -> None:
        super().__init__()
        self.self_attention = MultiHeadAttention(spec)
        self.self_attention_residual = Residual(spec, dropout)
        self.feed_forward = FeedForward(spec)
        self.feed_forward_residual = Residual(spec, dropout)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:  # [batch, source, d_model], and back
        x = self.self_attention_residual(x, lambda x: self.self_attention(x, mask=mask))
        return self.feed_forward_residual(x, self.feed_forward)


class DecoderLayer(nn.Module):
    def __init__(self, spec: TransformerSpec, dropout: float) -> None:
        super().__init__()
        self.self_attention = MultiHeadAttention(spec)
        self.self_attention_residual = Residual(spec, dropout)
        self.cross_attention = MultiHeadAttention(spec)
        self.cross_attention_residual = Residual(spec, dropout)
        self.feed_forward = FeedForward(spec)
        self.feed_forward_residual = Residual(spec, dropout)

    def forward(
        self,
        x: Tensor,  # [batch, new, d_model]
        with_earlier: Callable[[KeysValues], KeysValues],
        mask: Tensor,
        source: KeysValues,
        source_mask: Tensor,
    ) -> Tensor:  # [batch, new, d_model]
        """`with_earlier` puts the keys and values of earlier positions before those of x."""
        attend = self.self_attention
        x = self.self_attention_residual(
            x, lambda x: attend(x, with_earlier(attend.keys_values(x)), mask)
        )
        x = self.cross_attention_residual(x, lambda x: self.cross_attention(x, source, source_mask))
        return self.feed_forward_residual(x, self.feed_forward)


class RecurrentDecoderLayer(nn.Module):
    """Not the paper's: Firefox's layer, which has an SSRU where that has self-attention."""

    def __init__(self, spec: TransformerSpec, dropout: float) -> None:
        super().__init__()
        self.recurrence = SSRU(spec)
        self.recurrence_residual = Residual(spec, dropout)
        self.cross_attention = MultiHeadAttention(spec)
        self.cross_attention_residual = Residual(spec, dropout)
        self.feed_forward = FeedForward(spec)
        self.feed_forward_residual = Residual(spec, dropout)

    def forward(
        self,
        x: Tensor,  # [batch, new, d_model]
        cell: Tensor,  # [batch, d_model]
        source: KeysValues,
        source_mask: Tensor,
    ) -> tuple[Tensor, Tensor]:  # [batch, new, d_model], and the new cell
        def recur(x: Tensor) -> Tensor:
            nonlocal cell
            x, cell = self.recurrence(x, cell)
            return x

        x = self.recurrence_residual(x, recur)
        x = self.cross_attention_residual(x, lambda x: self.cross_attention(x, source, source_mask))
        return self.feed_forward_residual(x, self.feed_forward), cell


class Convolutions(nn.ModuleList):
    """Not the paper's: Whisper's embedding of a spectrogram."""

    def __init__(self, bands: int, d_model: int) -> None:
        super().__init__([nn.Conv1d(bands, d_model, 3, 1, 1), nn.Conv1d(d_model, d_model, 3, 2, 1)])

    def forward(
        self, x: Tensor
    ) -> Tensor:  # [batch, frames, bands] -> [batch, frames / 2, d_model]
        for convolution in self:
            x = nn.functional.gelu(convolution(x.mT)).mT
        return x


class _Stack(nn.Module):
    def __init__(self, spec: TransformerSpec, layers: list[nn.Module], causal: bool) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layers)
        # With norms before the sublayers, nothing has normalised the last one's output.
        self.norm = _norm(spec) if spec.norm_position == "pre" else nn.Identity()
        relative = spec.positions == "relative"
        self.position_bias = RelativePositionBias(spec, causal) if relative else None
        self.positions = nn.Embedding(spec.longest, spec.d_model) if spec.longest else None
        self.embedding_norm = _norm(spec) if spec.embedding_norm else nn.Identity()

    def biased(self, mask: Tensor, positions: Tensor) -> Tensor:
        return mask + self.position_bias(positions, mask.shape[-1]) if self.position_bias else mask


class Encoder(_Stack):
    """N layers of self-attention and feed-forward (3.1)."""

    def __init__(self, spec: TransformerSpec, dropout: float = 0.0) -> None:
        layers = range(spec.encoder_layers)
        super().__init__(spec, [EncoderLayer(spec, dropout) for _ in layers], causal=False)

    def forward(
        self,
        x: Tensor,  # [batch, source, d_model]
        source_mask: Tensor,  # [batch, source], False on padding
    ) -> Tensor:  # [batch, source, d_model]
        return self.states(x, source_mask)[-1]

    def states(self, x: Tensor, source_mask: Tensor) -> list[Tensor]:
        """Each layer's output, [batch, source, d_model]."""
        positions = torch.arange(x.shape[1], device=x.device)[None]
        mask = self.biased(padding_mask(source_mask), positions)
        states = [x := layer(x, mask) for layer in self.layers]
        return [*states[:-1], self.norm(x)]


class Decoder(_Stack):
    """N layers of masked self-attention, attention over the source, and feed-forward (3.1)."""

    def __init__(self, spec: TransformerSpec, dropout: float = 0.0) -> None:
        kind = RecurrentDecoderLayer if spec.decoder_history == "ssru" else DecoderLayer
        layers = range(spec.decoder_layers)
        super().__init__(spec, [kind(spec, dropout) for _ in layers], causal=True)

    def forward(
        self,
        x: Tensor,  # [batch, new, d_model]
        positions: Tensor,  # [batch or 1, new]
        cache: DecoderCache,
    ) -> Tensor:  # [batch, new, d_model]
        keys = cache.target[0].keys.shape[2] + x.shape[1]
        mask = self.biased(causal_mask(positions, keys), positions)
        source_mask = padding_mask(cache.source_mask)
        for i, (layer, source) in enumerate(zip(self.layers, cache.source, strict=True)):
            if cache.cells:
                x, cache.cells[i] = layer(x, cache.cells[i], source, source_mask)
            else:
                x = layer(x, partial(cache.extend, i, keys=keys), mask, source, source_mask)
        cache.lengths = cache.lengths + x.shape[1]
        return self.norm(x)


class Transformer(nn.Module):
    """The encoder and decoder of figure 1, with their embeddings and the output projection."""

    def __init__(self, spec: TransformerSpec, dropout: float = 0.0) -> None:
        super().__init__()
        self.spec = spec
        # One matrix serves source, target and output (3.4), unless the spec says otherwise.
        own_source = spec.source_vocab_size
        self.target_embedding = nn.Embedding(spec.vocab_size, spec.d_model)
        self.source_embedding = nn.Embedding(own_source, spec.d_model) if own_source else None
        self.output = None if spec.tie_output else nn.Linear(spec.d_model, spec.vocab_size, False)
        self.output_bias = nn.Parameter(torch.zeros(spec.vocab_size)) if spec.output_bias else None
        self.convolutions = Convolutions(spec.mel_bands, spec.d_model) if spec.mel_bands else None
        self.dropout = Dropout(dropout)
        self.encoder = Encoder(spec, dropout)
        if spec.decoder_layers:
            self.decoder = Decoder(spec, dropout)

        for module in self.modules():
            if isinstance(module, nn.Embedding):
                nn.init.normal_(module.weight, std=spec.d_model**-0.5)
            elif isinstance(module, nn.Linear):
                nn.init.xavier_uniform_(module.weight)
                if module.bias is not None:
                    nn.init.zeros_(module.bias)

    def forward(
        self,
        source: Tensor,  # [batch, source]
        target: Tensor,  # [batch, target]: the start token, then all but the last
        source_mask: Tensor | None = None,  # [batch, source], False on padding
    ) -> Tensor:  # [batch, target, vocabulary]
        """The logits of the token that follows each of the target's."""
        return self.project(self.decode(target, self.start(source, source_mask)))

    def start(self, source: Tensor, source_mask: Tensor | None = None) -> DecoderCache:
        """Encodes the source, [batch, source], and readies the decoder."""
        return self.start_cache(self.encode(source, source_mask), source_mask)

    def encode(self, source: Tensor, source_mask: Tensor | None = None) -> Tensor:
        """[batch, source] -> [batch, source, d_model]"""
        x = self._embed_source(source)
        return self.encoder(x, _or_all(source_mask, x))

    def encoder_states(self, source: Tensor, source_mask: Tensor) -> Tensor:
        """[batch, source] -> [layers, batch, source, d_model]"""
        return torch.stack(self.encoder.states(self._embed_source(source), source_mask))

    def start_cache(self, memory: Tensor, source_mask: Tensor | None = None) -> DecoderCache:
        """From the encoder's output [batch, source, d_model], whose keys and values are fixed."""
        kinds = (DecoderLayer, RecurrentDecoderLayer)
        layers = [layer for layer in self.decoder.layers if isinstance(layer, kinds)]
        source = [layer.cross_attention.keys_values(memory) for layer in layers]
        empty = [KeysValues(keys[:, :, :0], values[:, :, :0]) for keys, values in source]
        lengths = torch.zeros(len(memory), dtype=torch.long, device=memory.device)
        cell = torch.zeros_like(memory[:, 0], dtype=torch.float32)
        cells = [cell for layer in layers if isinstance(layer, RecurrentDecoderLayer)]
        return DecoderCache(source, _or_all(source_mask, memory), empty, lengths, cells)

    def decode(self, target: Tensor, cache: DecoderCache) -> Tensor:
        """[batch, new] -> [batch, new, d_model]. The tokens follow those in the cache."""
        positions = torch.arange(target.shape[1], device=target.device)[None]
        if cache.target[0].keys.shape[2] or cache.cells:
            positions = positions + cache.lengths[:, None]
        words = self.target_embedding(target)
        if not self.spec.start_embedding:
            words = words * (positions > 0)[..., None]
        return self.decoder(self._embed(self.decoder, words, positions), positions, cache)

    def project(self, states: Tensor) -> Tensor:  # [..., d_model] -> [..., vocabulary]
        if self.spec.scale_output:
            states = states * self.spec.d_model**-0.5
        weight = (self.output or self.target_embedding).weight
        return nn.functional.linear(states, weight, self.output_bias)

    def _embed_source(self, source: Tensor) -> Tensor:  # [batch, source] -> [..., d_model]
        words = (self.convolutions or self.source_embedding or self.target_embedding)(source)
        return self._embed(self.encoder, words, torch.arange(words.shape[1], device=source.device))

    def _embed(self, stack: _Stack, x: Tensor, positions: Tensor) -> Tensor:
        """Adds positions to the words' vectors, [batch, length, d_model] (3.4, 3.5)."""
        spec = self.spec
        if spec.scale_embeddings:
            x = x * spec.d_model**0.5
        if stack.positions:
            x = x + stack.positions(positions)
        elif spec.positions != "relative":
            x = x + positional_encoding(positions, spec.d_model, spec.positions).to(x.dtype)
        return self.dropout(stack.embedding_norm(x))


def _or_all(mask: Tensor | None, x: Tensor) -> Tensor:
    return x.new_ones(x.shape[:2], dtype=torch.bool) if mask is None else mask
