"""Marian, the family of the OPUS-MT models."""

import msgspec
import numpy as np

from dragoman.checkpoint.config import ModelConfig
from dragoman.models.importers import fairseq, marian_languages
from dragoman.models.importers.source import Imported, Source, distinct, special_ids
from dragoman.spec import TransformerSpec, sinusoids
from dragoman.text.tokenizer import Tokenizer, Vocabulary

FILES = (
    "source.spm",
    "target.spm",
    "vocab.json",
    "target_vocab.json",
    "tokenizer_config.json",
    "generation_config.json",
    "README.md",
)


def read(source: Source) -> Imported:
    setting = source.setting
    sizes = fairseq.sizes(source, "gelu", scale_embedding=False)
    source.expect(
        normalize_before=False,
        normalize_embedding=False,
        add_final_layer_norm=False,
        static_position_embeddings=True,
    )

    source.read_weights()
    shared = setting("share_encoder_decoder_embeddings", bool, True)
    common = source.take("model.shared.weight")
    embedding = source.take("model.decoder.embed_tokens.weight")
    source_embedding = source.take("model.encoder.embed_tokens.weight")
    output, bias = source.take("lm_head.weight"), source.take("final_logits_bias")
    is_tied = setting("tie_word_embeddings", bool, True)
    # Of tensors that are tied, a file may hold any one.
    if embedding is None:
        tied = [common if shared else None]
        if is_tied:
            tied += [source_embedding if shared else None, output]
        embedding = next((tensor for tensor in tied if tensor is not None), None)
    _check_positions(source, sizes["d_model"])

    source_size = setting("vocab_size", int)
    own_source = not shared or distinct(source_embedding, embedding)
    spec = TransformerSpec(
        vocab_size=source_size if shared else setting("decoder_vocab_size", int, source_size),
        source_vocab_size=source_size if own_source else None,
        # Older copies of the tc-big models hold a wrong lm_head, so the configuration wins.
        tie_output=is_tied or not distinct(output, embedding),
        output_bias=bias is not None,
        positions="halves",
        **sizes,
    )
    taken = {
        "target_embedding.weight": embedding,
        "source_embedding.weight": source_embedding,
        "output.weight": output,
        "output_bias": None if bias is None else bias.ravel(),
    }
    tensors = source.take_rest(spec, taken, fairseq.TENSOR_NAMES)

    separate = source.json("tokenizer_config.json", optional=True).get("separate_vocabs")
    target_table = "target_vocab.json" if separate else "vocab.json"
    tokenizer = Tokenizer(
        _vocabulary(source, "source.spm", "vocab.json", source_size),
        _vocabulary(source, "target.spm", target_table, spec.vocab_size),
    )
    source.expect(eos_token_id=tokenizer.target.end_id)
    pad_id = setting("pad_token_id", int)
    routes, sources = marian_languages.directions(source, tokenizer.source.pieces)
    start_id = setting("decoder_start_token_id", int, pad_id)
    config = ModelConfig(
        spec=spec,
        tokenizer=special_ids(tokenizer, start_id, never_ids=(pad_id,)),
        routes=routes,
        sources=sources,
        window=setting("max_position_embeddings", int, 512),
        search=fairseq.search(source),
    )
    return Imported(config, tensors, tokenizer)


def _check_positions(source: Source, d_model: int) -> None:
    """Older checkpoints store the sinusoids, which we compute."""
    for stack in ("encoder", "decoder"):
        name = f"model.{stack}.embed_positions.weight"
        if (table := source.take(name)) is not None:
            expected = sinusoids(len(table), d_model)
            if table.shape != expected.shape or not np.allclose(table, expected, atol=1e-2):
                raise source.refuse(f"{name} is not the usual table of sinusoids")


def _vocabulary(source: Source, model: str, table: str, size: int) -> Vocabulary:
    with source.reading(table):
        ids = msgspec.convert(source.json(table), dict[str, int])
        if "</s>" not in ids or "<unk>" not in ids:
            raise ValueError("it lacks </s> or <unk>")
        if not all(0 <= i < size for i in ids.values()):
            raise ValueError("it has ids that the model lacks")
    by_id = {i: piece for piece, i in ids.items()}
    pieces = [by_id.get(i, "") for i in range(size)]
    with source.reading(model) as file:
        return Vocabulary(file.read_bytes(), pieces, ids["</s>"], ids["<unk>"])
