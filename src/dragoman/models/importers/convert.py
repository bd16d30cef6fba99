"""Turns a Hugging Face folder into one of ours."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from dragoman.checkpoint.config import Origin, is_non_commercial
from dragoman.checkpoint.folder import write_model
from dragoman.checkpoint.tuning import family_tuning
from dragoman.errors import InputError
from dragoman.models.importers import bart, bert, m2m100, marian, t5, whisper
from dragoman.models.importers.decoder_only import hugging_face
from dragoman.models.importers.decoder_only.checkpoint import Checkpoint
from dragoman.models.importers.decoder_only.convert import convert as convert_decoder
from dragoman.models.importers.decoder_only.gguf import GgufCheckpoint
from dragoman.models.importers.source import Imported, Source
from dragoman.models.importers.verify import verify

DecoderCheck = Callable[[str | None], None]
"""It gets the licence of a decoder-only model whose weights are about to be fetched or converted.
That takes gigabytes and minutes, so a caller who would refuse the model raises here."""

_FAMILIES = {
    "marian": marian,
    "t5": t5,
    "bart": bart,
    "m2m_100": m2m100,
    "bert": bert,
    "whisper": whisper,
}
log = logging.getLogger("dragoman")


def family(source: Source) -> ModuleType:
    """The importer: a module with `read`, and the `FILES` that it needs besides the weights."""
    model_type = source.config.get("model_type")
    if not isinstance(model_type, str) or model_type not in _FAMILIES:
        raise source.refuse(f"its architecture is {model_type!r}")
    if "auto_map" in source.config:
        raise source.refuse("it needs code of its own (auto_map), which is never run")
    if "quantization_config" in source.config:
        raise source.refuse("its weights are already quantised (quantization_config)")
    return _FAMILIES[model_type]


def convert(
    source: Source,
    out: Path,
    revision: str | None,
    licence: str | None,
    check: DecoderCheck | None = None,
) -> None:
    if is_decoder_only(source):
        if check:
            check(licence or source.card_licence())
        checkpoint = hugging_face.HuggingFaceCheckpoint(source)
        return convert_decoder(checkpoint, out, source.name, revision, licence)
    _write(source, out, revision, licence)  # A call of its own frees the tensors before the check.
    return verify(out)


def convert_gguf(file: Path, out: Path, check: DecoderCheck) -> None:
    checkpoint = open_checkpoint(file, str(file))
    check(checkpoint.licence)
    convert_decoder(checkpoint, out, str(file), None, None)


def is_decoder_only(source: Source) -> bool:
    return str(source.config.get("model_type")) in hugging_face.MODEL_TYPES


def open_checkpoint(path: Path, name: str) -> Checkpoint:
    """Takes a decoder-only model's folder or GGUF file."""
    if path.is_file():
        return GgufCheckpoint(path, name)
    return hugging_face.HuggingFaceCheckpoint(Source(path, name))


def _write(source: Source, out: Path, revision: str | None, licence: str | None) -> None:
    try:
        imported: Imported = family(source).read(source)
    except InputError as error:
        raise source.refuse(str(error)) from error
    licence = licence or source.card_licence()
    if is_non_commercial(licence):
        log.warning("%s is licensed under %s, which forbids commercial use", source.name, licence)
    origin = Origin(source.name, revision, source.config["model_type"])
    tuning = imported.config.tuning or family_tuning(origin.family)
    config = replace(imported.config, origin=origin, licence=licence, tuning=tuning)
    write_model(out, config, imported.tensors, imported.tokenizer)
