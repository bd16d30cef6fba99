"""A decoder-only model's vocabulary and chat format, from a Hugging Face folder or from GGUF."""

from collections.abc import Collection, Mapping
from typing import Any

import msgspec

from dragoman.errors import ModelError, first_line
from dragoman.models.importers.decoder_only import gguf_vocabulary, tokenizer_json
from dragoman.models.importers.decoder_only.chat_template import with_chat_format
from dragoman.models.importers.decoder_only.checkpoint import unsupported
from dragoman.models.importers.decoder_only.gguf_vocabulary import setting
from dragoman.models.importers.decoder_only.tokenizer_json import Added, TokenizerFile
from dragoman.models.importers.source import Source
from dragoman.text.bpe import AddedToken
from dragoman.text.chat_tokenizer import TokenizerData

FILES = (
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "chat_template.jinja",
    "chat_template.json",
)
"""The files to download, where the model has them. Only the first is required."""

_GGUF_NAMES = {
    "bos_token": "bos",
    "eos_token": "eos",
    "unk_token": "unknown",
    "pad_token": "padding",
}
"""A template's name for a token, and GGUF's."""


class _NamedTemplate(msgspec.Struct):
    name: str
    template: str


class _Config(msgspec.Struct):
    added_tokens_decoder: dict[int, Added] = {}
    additional_special_tokens: list[str | Added] | None = None
    add_bos_token: bool | None = None
    chat_template: str | list[_NamedTemplate] | None = None


def from_folder(source: Source, end_ids: Collection[int]) -> TokenizerData:
    """`end_ids` are those of config.json and generation_config.json."""
    settings: dict[str, Any] = {}
    named: dict[str, str] = {}
    for file_name in ("special_tokens_map.json", "tokenizer_config.json"):
        with source.reading(file_name):
            settings |= source.json(file_name, optional=True)
            config = msgspec.convert(settings, _Config, str_keys=True)
            named |= {
                key: _content(msgspec.convert(value, str | Added))
                for key, value in settings.items()
                if key.endswith("_token") and isinstance(value, str | dict)
            }
    special = {*named.values(), *map(_content, config.additional_special_tokens or [])}
    added = [msgspec.structs.replace(t, id=id) for id, t in config.added_tokens_decoder.items()]
    with source.reading("tokenizer.json") as path:
        file = msgspec.json.decode(path.read_bytes(), type=TokenizerFile)
        bpe = tokenizer_json.read_bpe(source.name, file, added, special)
        begin = list(tokenizer_json.begin_tokens(file))
    with source.reading("tokenizer_config.json"):
        # JSON can hold half of a surrogate pair, which could not be stored.
        "".join(token.content for token in added).encode()
    if config.add_bos_token is not None:
        begin = [named.get("bos_token", "")] if config.add_bos_token else []
    control = {bpe.pieces[token.id]: token.id for token in bpe.added if token.control}
    begin_ids = [control[text] for text in begin if text in control]
    ends = {*end_ids, control.get(named.get("eos_token", ""), -1)}
    return with_chat_format(source.name, bpe, _template(source, config), named, begin_ids, ends)


def from_gguf(name: str, metadata: Mapping[str, Any]) -> TokenizerData:
    """`metadata` maps GGUF's keys to scalars, strings, lists of strings and NumPy arrays."""
    try:
        bpe = gguf_vocabulary.read_bpe(name, metadata)
        kinds = [*_GGUF_NAMES.values(), "eot", "eom"]
        given = {kind: setting(metadata, f"ggml.{kind}_token_id", int, -1) for kind in kinds}
        template = setting(metadata, "chat_template", str, "")
        adds_begin = gguf_vocabulary.adds_begin_token(metadata, bpe)
    except ValueError as error:
        cause = first_line(error)
        raise ModelError(f"{name} has a corrupt vocabulary ({cause}); download it again") from error
    ids = {kind: id for kind, id in given.items() if bpe.has(id)}
    # Some converters leave a named token's type as normal. One character has to remain text.
    control = {id: AddedToken(id, control=True) for id in ids.values() if bpe.pieces[id][1:]}
    added = {token.id: token for token in bpe.added} | control
    bpe = msgspec.structs.replace(bpe, added=[added[id] for id in sorted(added)])
    named = {key: bpe.pieces[ids[kind]] for key, kind in _GGUF_NAMES.items() if kind in ids}
    begin_ids = [ids["bos"]] if adds_begin and "bos" in ids else []
    end_ids = {ids[kind] for kind in ("eos", "eot", "eom") if kind in ids}
    return with_chat_format(name, bpe, template, named, begin_ids, end_ids)


def _content(token: str | Added) -> str:
    return token if isinstance(token, str) else token.content


def _template(source: Source, config: _Config) -> str | None:
    with source.reading("chat_template.jinja") as path:
        if path.exists():
            return path.read_text(encoding="utf-8")
    template = config.chat_template
    if not template:
        with source.reading("chat_template.json"):
            settings = source.json("chat_template.json", optional=True)
            template = msgspec.convert(settings, _Config).chat_template
    if not isinstance(template, list):
        return template
    by_name = {each.name: each.template for each in template}
    if "default" not in by_name:
        raise unsupported(source.name, "none of its chat templates is the default")
    return by_name["default"]
