"""BART."""

from dataclasses import replace

from dragoman.arrays import Floats
from dragoman.checkpoint.config import LanguagePair, ModelConfig
from dragoman.models.importers import fairseq
from dragoman.models.importers.source import Imported, Source, special_ids
from dragoman.text.byte_level import ByteLevelVocabulary
from dragoman.text.tokenizer import Tokenizer

FILES = ("tokenizer.json", "generation_config.json")
_UNKNOWN_ID = 3
_FIRST_POSITION = 2


def read(source: Source) -> Imported:
    setting = source.setting
    sizes = fairseq.sizes(source, "gelu", scale_embedding=False)
    source.expect(
        normalize_before=False,
        normalize_embedding=True,
        add_final_layer_norm=False,
        static_position_embeddings=False,
        extra_pos_embeddings=_FIRST_POSITION,
    )
    source.read_weights()
    source.nest_under("model.", "shared.", "encoder.", "decoder.")
    taken: dict[str, Floats | None] = {}
    for stack in ("encoder", "decoder"):
        source.take(f"model.{stack}.version")
        table = source.take(f"model.{stack}.embed_positions.weight")
        taken[f"{stack}.positions.weight"] = None if table is None else table[_FIRST_POSITION:]
    window = setting("max_position_embeddings", int, 1024)
    spec, tensors = fairseq.with_one_vocabulary(
        source, taken, positions="learned", max_positions=window, embedding_norm=True, **sizes
    )

    end_id = setting("eos_token_id", int, 2)
    generation = fairseq.generation_settings(source)
    with source.reading("tokenizer.json") as file:
        vocabulary = ByteLevelVocabulary(file.read_bytes(), None, end_id, _UNKNOWN_ID)
        del vocabulary.pieces[spec.vocab_size :]  # A fine-tuned model may lack <mask>.
        begin = "".join(vocabulary.pieces[setting("bos_token_id", int, 0) :][:1])
    forces = generation.get("forced_bos_token_id") is not None
    if forces and vocabulary.ids.get(begin) != generation["forced_bos_token_id"]:
        raise source.refuse(f"its forced_bos_token_id is not that of {begin}")
    tokenizer = Tokenizer(vocabulary, vocabulary)
    start_id = setting("decoder_start_token_id", int, end_id)
    ids = special_ids(tokenizer, start_id, never_ids=(setting("pad_token_id", int, 1),))
    config = ModelConfig(
        task="summarize",
        spec=spec,
        tokenizer=replace(ids, kind="tokenizers"),
        routes=(LanguagePair(tag=begin, forced=begin if forces else ""),),
        window=window,
        summary=source.summary(generation | {"prefix": ""}),
    )
    return Imported(config, tensors, tokenizer)
