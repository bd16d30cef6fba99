"""Whisper, in all its sizes."""

from dataclasses import replace

import msgspec
import numpy as np

from dragoman.arrays import Floats
from dragoman.checkpoint.config import ModelConfig, Speech
from dragoman.models.importers import fairseq
from dragoman.models.importers.source import Imported, Source, special_ids
from dragoman.options import SearchOptions
from dragoman.spec import TransformerSpec
from dragoman.text.byte_level import ByteLevelVocabulary
from dragoman.text.languages import normalise
from dragoman.text.tokenizer import Tokenizer

FILES = ("tokenizer.json", "generation_config.json")
_POSITIONS = 1500  # Of 30 seconds.
_SEARCH = SearchOptions(beam=4, gap=1.0, early_stopping=False)


def read(source: Source) -> Imported:
    setting = source.setting
    sizes = fairseq.sizes(source, "gelu", scale_embedding=False)
    source.expect(max_source_positions=_POSITIONS, scale_embedding=False)
    source.read_weights()
    source.nest_under("model.", "encoder.", "decoder.")
    taken: dict[str, Floats | None] = {}
    for number, kind in ((number, kind) for number in (0, 1) for kind in ("weight", "bias")):
        taken[f"convolutions.{number}.{kind}"] = source.take(
            f"model.encoder.conv{number + 1}.{kind}"
        )
    # The spec gives both stacks one number of positions, and every projection a bias.
    if (table := source.take("model.decoder.embed_positions.weight")) is not None:
        table = np.pad(table[:_POSITIONS], [(0, max(0, _POSITIONS - len(table))), (0, 0)])
    taken["decoder.positions.weight"] = table
    for stack, kind in (("encoder", "self"), ("decoder", "self"), ("decoder", "cross")):
        for layer in range(sizes[f"{stack}_layers"]):
            name = f"{stack}.layers.{layer}.{kind}_attention.w_k.bias"
            taken[name] = np.zeros(sizes["d_model"], np.float32)
    tied = ("model.decoder.embed_tokens.weight", "proj_out.weight")
    taken["target_embedding.weight"] = source.take(*tied)
    spec = TransformerSpec(
        vocab_size=setting("vocab_size", int),
        mel_bands=setting("num_mel_bins", int, 80),
        norm_position="pre",
        positions="learned",
        max_positions=_POSITIONS,
        **sizes,
    )
    tensors = source.take_rest(spec, taken, fairseq.TENSOR_NAMES)

    end_id = setting("eos_token_id", int)
    with source.reading("tokenizer.json") as file:
        vocabulary = ByteLevelVocabulary(file.read_bytes(), None, end_id, end_id)
    speech, never_ids = _speech(source, vocabulary.ids, spec)
    del vocabulary.pieces[speech.untimed_id + 1 :]  # Search finds the times by their own rules.
    tokenizer = Tokenizer(vocabulary, vocabulary)
    ids = special_ids(tokenizer, vocabulary.ids["<|startoftranscript|>"], never_ids)
    config = ModelConfig(
        task="transcribe",
        spec=spec,
        tokenizer=replace(ids, kind="tokenizers"),
        window=min(_POSITIONS, setting("max_target_positions", int, 448)),
        search=_SEARCH,
        speech=speech,
    )
    return Imported(config, tensors, tokenizer)


def _speech(
    source: Source, ids: dict[str, int], spec: TransformerSpec
) -> tuple[Speech, tuple[int, ...]]:
    """Also gives the ids of the symbols that are never written, such as brackets and notes."""
    settings = fairseq.generation_settings(source)
    names = ("startoftranscript", "translate", "transcribe", "startofprev", "notimestamps")
    if missing := [name for name in names if f"<|{name}|>" not in ids]:
        raise source.refuse(f"its tokenizer has no <|{missing[0]}|>")
    start, translate, transcribe, previous, untimed = (ids[f"<|{name}|>"] for name in names)
    if not start < translate < untimed < spec.vocab_size - _POSITIONS - 1:
        raise source.refuse("its vocabulary has no room for the times")
    is_multilingual = settings.get("is_multilingual", spec.vocab_size >= 51_865)
    tags = {piece[2:-2]: i for piece, i in ids.items() if start < i < translate and is_multilingual}
    # A fine-tuned model may not name its heads. The upper half of the layers then serves.
    upper = range(spec.decoder_layers // 2, spec.decoder_layers)
    usual = [(layer, head) for layer in upper for head in range(spec.heads)]
    with source.reading("generation_config.json"):
        heads = msgspec.convert(settings.get("alignment_heads") or [], list[tuple[int, int]])
        symbols = msgspec.convert(settings.get("suppress_tokens") or [], list[int])
        latest = msgspec.convert(settings.get("max_initial_timestamp_index") or 50, int)
    heads = [(layer, head) for layer, head in heads if layer < spec.decoder_layers]
    speech = Speech(
        languages={normalise(code): i for code, i in sorted(tags.items())},
        transcribe_id=transcribe if tags else None,
        # Turbo's small decoder was trained on transcripts alone, and ignores this task.
        translate_id=translate if tags and spec.decoder_layers == spec.encoder_layers else None,
        previous_id=previous,
        no_speech_id=untimed - 1,
        untimed_id=untimed,
        latest_start=latest,
        alignment_heads=tuple(heads or usual),
    )
    return speech, tuple(i for i in symbols if 0 <= i < start - 1)
