"""M2M100 and NLLB, which translate between any two of their languages."""

import re
from typing import Any

import msgspec

from dragoman.checkpoint.config import ModelConfig
from dragoman.models.importers import fairseq
from dragoman.models.importers.source import Imported, Source, special_ids
from dragoman.text import languages
from dragoman.text.tokenizer import Tokenizer, Vocabulary

_MODEL = "sentencepiece.bpe.model"
FILES = (
    _MODEL,
    "vocab.json",
    "added_tokens.json",
    "special_tokens_map.json",
    "tokenizer_config.json",
    "generation_config.json",
)
_SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
_BEGIN_ID, _PAD_ID, _END_ID, _UNKNOWN_ID = range(4)
# M2M100's files may only name its set of languages. Their ids follow in this order.
_LANGUAGES = {
    "m2m100": """
        af am ar ast az ba be bg bn br bs ca ceb cs cy da de el en es et fa ff fi fr fy ga gd gl
        gu ha he hi hr ht hu hy id ig ilo is it ja jv ka kk km kn ko lb lg ln lo lt lv mg mk ml mn
        mr ms my ne nl no ns oc or pa pl ps pt ro ru sd si sk sl so sq sr ss su sv sw ta th tl tn
        tr uk ur uz vi wo xh yi yo zh zu
    """,
    "wmt21": "en ha is ja cs ru zh de",
}
_TAG = re.compile(r"__([a-z]{2,3})__|([a-z]{3}_[A-Z][a-z]{3})")


def read(source: Source) -> Imported:
    sizes = fairseq.sizes(source, "relu", scale_embedding=True)
    source.expect(pad_token_id=_PAD_ID, eos_token_id=_END_ID)
    source.read_weights()
    for stack in ("encoder", "decoder"):
        source.take(f"model.{stack}.embed_positions.weights")  # transformers ignores it too.
    spec, tensors = fairseq.with_one_vocabulary(
        source, {}, positions="shifted", norm_position="pre", **sizes
    )
    vocabulary, tags = _vocabulary(source, spec.vocab_size)
    tokenizer = Tokenizer(vocabulary, vocabulary)
    start_id = source.setting("decoder_start_token_id", int, _END_ID)
    config = ModelConfig(
        spec=spec,
        tokenizer=special_ids(tokenizer, start_id, never_ids=(_BEGIN_ID, _PAD_ID)),
        languages={languages.normalise(tag.strip("_")): tag for tag in tags},
        window=min(512, source.setting("max_position_embeddings", int, 1024)),
        search=fairseq.search(source),
    )
    return Imported(config, tensors, tokenizer)


def _vocabulary(source: Source, size: int) -> tuple[Vocabulary, list[str]]:
    """Returns the vocabulary and the languages' tags, whose ids follow those of all the pieces."""
    with source.reading(_MODEL) as file:
        own = Vocabulary(file.read_bytes(), None, _END_ID, _UNKNOWN_ID)
    with source.reading("vocab.json"):
        ids = msgspec.convert(source.json("vocab.json", optional=True), dict[str, int])
    # NLLB has no table: its ids are SentencePiece's, after one more special token.
    ids = ids or {piece: i for i, piece in enumerate([*_SPECIAL, *own.pieces[3:]])}
    with source.reading("tokenizer_config.json"):
        tags = _tags(source, len(ids))
        ids |= tags
        if not tags or not all(0 <= i < size for i in ids.values()):
            raise ValueError("it lists no languages, or has ids that the model lacks")
    by_id = {i: piece for piece, i in ids.items()}
    pieces = [by_id.get(i, "") for i in range(size)]
    return Vocabulary(own.model, pieces, _END_ID, _UNKNOWN_ID), list(tags)


def _tags(source: Source, first_id: int) -> dict[str, int]:
    """Each language tag's id. Newer folders state it, and older ones list the tags in order."""
    settings = source.json("special_tokens_map.json", optional=True)
    # NLLB's tokenizer_config.json has a null in place of the list.
    declared = source.json("tokenizer_config.json", optional=True)
    settings |= {key: value for key, value in declared.items() if value}
    added = msgspec.convert(settings.get("added_tokens_decoder", {}), dict[str, dict[str, Any]])
    numbered = msgspec.convert(source.json("added_tokens.json", optional=True), dict[str, int])
    numbered |= {str(token.get("content")): int(i) for i, token in added.items()}
    listed = settings.get("additional_special_tokens") or settings.get("extra_special_tokens")
    codes = _LANGUAGES.get(str(settings.get("language_codes")), "").split()
    listed = listed or [f"__{code}__" for code in codes]
    names = (name for name in msgspec.convert(listed or [], list[Any]) if isinstance(name, str))
    ids = {name: i for i, name in enumerate(names, first_id)} | numbered
    return {name: i for name, i in ids.items() if _TAG.fullmatch(name)}
