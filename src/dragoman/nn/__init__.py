"""The Transformer of "Attention Is All You Need", in PyTorch. Start at transformer.py."""

from dragoman.decoder_spec import DecoderSpec
from dragoman.nn.attention import MultiHeadAttention, causal_mask, scaled_dot_product_attention
from dragoman.nn.cache import DecoderCache
from dragoman.nn.decoder_only import DecoderOnly
from dragoman.nn.positions import positional_encoding
from dragoman.nn.transformer import Decoder, Encoder, FeedForward, Transformer
from dragoman.spec import TransformerSpec

__all__ = [
    "Decoder",
    "DecoderCache",
    "DecoderOnly",
    "DecoderSpec",
    "Encoder",
    "FeedForward",
    "MultiHeadAttention",
    "Transformer",
    "TransformerSpec",
    "causal_mask",
    "positional_encoding",
    "scaled_dot_product_attention",
]
