"""Turns the files of a Firefox model into one of our folders."""

import reprlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml
from sentencepiece import SentencePieceProcessor

from dragoman.arrays import Floats
from dragoman.checkpoint.config import ModelConfig, Origin
from dragoman.checkpoint.folder import ModelFolder, write_model
from dragoman.checkpoint.tuning import family_tuning
from dragoman.errors import ModelError, first_line
from dragoman.models.importers.firefox import layout
from dragoman.models.importers.firefox.files import File, Files, reading
from dragoman.models.importers.firefox.marian_binary import BYTES, Item, read_container
from dragoman.models.importers.firefox.shortlist import read_shortlist
from dragoman.models.importers.source import special_ids
from dragoman.models.importers.verify import verify
from dragoman.options import SearchOptions
from dragoman.spec import FIREFOX_DETAILS, TransformerSpec, tensor_shapes
from dragoman.text.tokenizer import Tokenizer, Vocabulary

FAMILY = "firefox"
_LONGEST_SETTINGS = 1 << 16
# Firefox allows twice the longest source of a batch. The margin gives a short sentence some of the
# room that it has there from its neighbours.
SEARCH = SearchOptions(beam=1, length_ratio=2.0, length_margin=8)


def convert(files: Files, out: Path, name: str, revision: str | None, licence: str | None) -> None:
    """`name` is what the user calls the model."""
    with reading(files.model.name):
        items = read_container(files.model.data)
        spec = _spec(files.model, items)
        tensors = _tensors(files.model, items, spec)
    sizes = spec.source_vocab_size or spec.vocab_size, spec.vocab_size
    source = _vocabulary(files.source_vocabulary, sizes[0], files.model)
    target = _vocabulary(files.target_vocabulary, sizes[1], files.model)
    shortlist = None
    if files.shortlist:
        with reading(files.shortlist.name):
            shortlist = read_shortlist(files.shortlist.data, *sizes)
        shortlist = replace(shortlist, first=max(shortlist.first, target.end_id + 1))

    # Mozilla trains the last layer's attention to align words.
    tuning = replace(family_tuning(FAMILY), alignment_layer=spec.decoder_layers - 1)
    tokenizer = Tokenizer(source, target)
    config = ModelConfig(
        spec=spec,
        # Any start id will do, since the decoder never reads it.
        tokenizer=special_ids(tokenizer, target.end_id, never_ids=(target.unknown_id,)),
        routes=(files.pair,),
        window=tuning.longest_sentence,
        search=SEARCH,
        tuning=tuning,
        origin=Origin(name, revision, FAMILY),
        licence=licence,
    )
    write_model(out, config, tensors, tokenizer)
    if shortlist:
        ModelFolder(out, config).write_shortlist(shortlist)
    verify(out)


def _refuse(model: File, cause: str) -> ModelError:
    return ModelError(f"{model.name} is not supported: {cause}; choose one of Firefox's models")


def _settings(items: dict[str, Item]) -> dict[str, Any]:
    item = items.pop(layout.SETTINGS_ITEM, None)
    if item is None or item.type != BYTES or len(item.data) > _LONGEST_SETTINGS:
        raise ValueError(f"it lacks its settings, {layout.SETTINGS_ITEM}")
    try:
        # This loader builds nothing but strings, lists and mappings.
        settings = yaml.load(bytes(item.data).partition(b"\0")[0], yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(f"its settings are not YAML: {first_line(error)}") from error
    if not isinstance(settings, dict):
        raise ValueError("its settings are not a mapping")
    return settings


def _spec(model: File, items: dict[str, Item]) -> TransformerSpec:
    """Older models lack some settings. The tensors then give the sizes."""
    settings = _settings(items)
    allowed: dict[str, list[Any]] = {key: [value] for key, value in layout.FIXED_SETTINGS.items()}
    allowed |= {
        "transformer-ffn-activation": list(layout.ACTIVATIONS),
        "transformer-tied-layers": [[]],
        # Dropout, the d, does nothing in translation.
        "transformer-preprocess": ["", "d"],
        "transformer-postprocess": ["dan", "an"],
        "transformer-postprocess-emb": ["d", ""],
    }
    for key, values in allowed.items():
        if (value := settings.get(key, values[0])) not in values:
            raise _refuse(model, f"its {key} is {reprlib.repr(value)}, not {values[0]!r}")

    def shape(name: str) -> tuple[int, ...]:
        if name not in items or len(items[name].shape) != 2:
            raise ValueError(f"it has no matrix {name}")
        return items[name].shape

    def number(key: str, default: int) -> int:
        if not isinstance(value := settings.get(key, str(default)), str) or not value.isdecimal():
            raise ValueError(f"its {key} is not a number")
        return int(value)

    def depth(stack: str) -> int:
        return sum(name.startswith(stack) and name.endswith("_ffn_W1") for name in items)

    is_split = "Wemb" not in items
    vocab_size, width = shape("decoder_Wemb" if is_split else "Wemb")
    d_model, heads = number("dim-emb", width), number("transformer-heads", 8)
    if not heads or d_model % heads:
        raise ValueError(f"its {heads} heads do not divide {d_model} dimensions")
    if not (decoder_layers := number("dec-depth", depth("decoder"))):
        raise ValueError("it has no decoder")
    return TransformerSpec(
        vocab_size=vocab_size,
        source_vocab_size=shape("encoder_Wemb")[0] if is_split else None,
        encoder_layers=number("enc-depth", depth("encoder")),
        decoder_layers=decoder_layers,
        d_model=d_model,
        d_ff=number("transformer-dim-ffn", shape("encoder_l1_ffn_W1")[1]),
        heads=heads,
        d_k=d_model // heads,
        activation=settings.get("transformer-ffn-activation", "relu"),
        **FIREFOX_DETAILS,
    )


def _tensors(model: File, items: dict[str, Item], spec: TransformerSpec) -> dict[str, Floats]:
    # The engine scales each row of an input by itself, and needs no fixed multipliers.
    unused = {name: item for name, item in items.items() if not name.endswith(layout.MULTIPLIER)}
    tensors = {}
    for ours, shape in tensor_shapes(spec).items():
        name = layout.marian_name(ours, spec)
        stated = layout.header_shape(name, shape)
        try:
            if (item := unused.pop(name, None)) is None:
                raise ValueError("is missing")
            if item.shape != stated:
                raise ValueError(f"has shape {item.shape} where the settings imply {stated}")
            values = item.floats()
        except ValueError as error:
            raise ValueError(f"tensor {name} {error}") from error
        # Quantising transposed a matrix to our [out, in], and left its header as it was.
        is_transposed = not item.is_quantised and len(shape) == 2 and "Wemb" not in name
        tensors[ours] = values.reshape(stated).T if is_transposed else values.reshape(shape)
    if unused:
        raise _refuse(model, f"it has a tensor {min(unused)} that we do not compute")
    return tensors


def _vocabulary(file: File, size: int, model: File) -> Vocabulary:
    with reading(file.name):
        if not file.data:
            raise ValueError("it is empty")
        try:
            processor = SentencePieceProcessor(model_proto=file.data)
        except RuntimeError:
            raise ValueError("it is not a SentencePiece model") from None
        if processor.eos_id() < 0:
            raise ValueError("it has no </s>")
        vocabulary = Vocabulary(file.data, None, processor.eos_id(), processor.unk_id())
    if len(vocabulary.pieces) != size:
        raise ModelError(
            f"{file.name} has {len(vocabulary.pieces):,} pieces, and {model.name} has weights for "
            f"{size:,}; get the vocabulary that belongs to this model"
        )
    return vocabulary
