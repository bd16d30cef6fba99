"""BERT with XLM-R's vocabulary: the multilingual encoder that gives the second opinion."""

from collections.abc import Collection

from dragoman.checkpoint.config import LanguagePair, ModelConfig
from dragoman.models.importers.source import Imported, Source, special_ids
from dragoman.spec import TransformerSpec
from dragoman.text.tokenizer import Tokenizer, Vocabulary

_MODEL = "sentencepiece.bpe.model"
FILES = (_MODEL,)
LAYERS = 12
"""Only this many layers are imported, since the second opinion reads none above them."""

_SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
_BEGIN_ID, _PAD_ID, _END_ID, _UNKNOWN_ID = range(4)
_TENSOR_NAMES = {
    r"^target_embedding": "embeddings.word_embeddings",
    r"^encoder\.positions": "embeddings.position_embeddings",
    r"^encoder\.embedding_norm": "embeddings.LayerNorm",
    r"\.layers\.": ".layer.",
    r"self_attention\.w_q": "attention.self.query",
    r"self_attention\.w_k": "attention.self.key",
    r"self_attention\.w_v": "attention.self.value",
    r"self_attention\.w_o": "attention.output.dense",
    r"self_attention_residual\.norm": "attention.output.LayerNorm",
    r"feed_forward\.w_1": "intermediate.dense",
    r"feed_forward\.w_2": "output.dense",
    r"feed_forward_residual\.norm": "output.LayerNorm",
}


def check_files(source: Source, files: Collection[str]) -> None:
    if _MODEL not in files:
        raise source.refuse(f"its architecture is 'bert', and it has no {_MODEL}")


def read(source: Source) -> Imported:
    check_files(source, [file.name for file in source.path.iterdir()])
    spec = _spec(source)
    source.read_weights()
    source.discard(r"pooler\.")
    for layer in range(spec.encoder_layers, source.setting("num_hidden_layers", int)):
        source.discard(rf"encoder\.layer\.{layer}\.")
    # Every token is of the first segment, so that segment's vector is added to each position's.
    positions = source.take("embeddings.position_embeddings.weight")
    segments = source.take("embeddings.token_type_embeddings.weight")
    if positions is not None:
        if segments is None or segments[:1].shape != positions[:1].shape:
            raise source.refuse("it has no token_type_embeddings that fit its positions")
        positions = positions + segments[:1]
    tensors = source.take_rest(spec, {"encoder.positions.weight": positions}, _TENSOR_NAMES)

    with source.reading(_MODEL) as file:
        own = Vocabulary(file.read_bytes(), None, _END_ID, _UNKNOWN_ID)
        # The ids are SentencePiece's, after one more special token.
        pieces = [*_SPECIAL, *own.pieces[3:]]
        if len(pieces) > spec.vocab_size:
            raise ValueError("it has more pieces than the model has ids")
        vocabulary = Vocabulary(own.model, pieces, _END_ID, _UNKNOWN_ID)
    tokenizer = Tokenizer(vocabulary, vocabulary)
    config = ModelConfig(
        task="encode",
        spec=spec,
        tokenizer=special_ids(tokenizer, _BEGIN_ID, never_ids=()),
        routes=(LanguagePair(tag=_SPECIAL[_BEGIN_ID]),),
        window=spec.max_positions,
    )
    return Imported(config, tensors, tokenizer)


def _spec(source: Source) -> TransformerSpec:
    setting = source.setting
    source.expect(position_embedding_type="absolute", is_decoder=False, add_cross_attention=False)
    d_model, heads = setting("hidden_size", int), setting("num_attention_heads", int)
    if heads < 1 or d_model % heads:
        raise source.refuse(f"its {heads} heads do not divide hidden_size")
    return TransformerSpec(
        vocab_size=setting("vocab_size", int),
        encoder_layers=min(LAYERS, setting("num_hidden_layers", int)),
        decoder_layers=0,
        d_model=d_model,
        d_ff=setting("intermediate_size", int),
        heads=heads,
        d_k=d_model // heads,
        norm_epsilon=setting("layer_norm_eps", float, 1e-12),
        activation=source.activation(setting("hidden_act", str, "gelu")),
        positions="learned",
        max_positions=setting("max_position_embeddings", int, 512),
        embedding_norm=True,
        scale_embeddings=False,
    )
