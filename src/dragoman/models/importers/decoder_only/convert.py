"""Turns a decoder-only checkpoint into one of our folders, and checks the result.

The plain twin runs once through the float weights. Some of its sample texts show how large each
activation is, which packing needs. On the others, the engine is then compared with it.
"""

import logging
import tomllib
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from dragoman.arrays import Floats
from dragoman.backends.decoder_native import NativeDecoder, threads_for
from dragoman.backends.decoder_packing import Energies, write_packed
from dragoman.backends.decoder_trace import DecoderTrace
from dragoman.backends.memory import check_fits
from dragoman.checkpoint.config import Origin, is_non_commercial
from dragoman.checkpoint.decoder_folder import DecoderConfig, DecoderFolder
from dragoman.checkpoint.folder import PACKED_WEIGHTS, PIECES
from dragoman.decoder_spec import Weights
from dragoman.errors import ModelError
from dragoman.models.importers.decoder_only.checkpoint import Checkpoint
from dragoman.models.importers.verify import PROBES
from dragoman.search.decoder_only.tree import Scorer, TokenTree
from dragoman.text import languages
from dragoman.text.chat_tokenizer import ChatTokenizer

_MEASURED = (("en", "de"), ("zh", "en"), ("fr", "ru"), ("ar", "ja"))
_CHECKED = (("es", "en"), ("en", "ko"))
_LONGEST_SAMPLE, _COMPARED_IDS = 96, 64
# Mean KL divergences. docs/decoder-only.md has what sound models reach.
_NOTABLE, _UNUSABLE = 0.02, 0.1
log = logging.getLogger("dragoman")


def convert(
    checkpoint: Checkpoint, out: Path, name: str, revision: str | None, licence: str | None
) -> None:
    """`name` is the hub id or the path at which the float weights can be found again."""
    spec, data = checkpoint.spec, checkpoint.tokenizer()
    check_fits(name, spec.parameters)
    if (tokenizer := ChatTokenizer(data)).size > spec.vocab_size:
        raise ModelError(f"{name} has more pieces than ids; get a copy with its own tokenizer")
    if is_non_commercial(licence := licence or checkpoint.licence):
        log.warning("%s is licensed under %s, which forbids commercial use", name, licence)
    origin = Origin(name, revision, checkpoint.family)
    config = DecoderConfig(spec=spec, origin=origin, licence=licence)
    out.mkdir(exist_ok=True)
    (out / PIECES).write_bytes(msgspec.json.encode(data))
    pack(checkpoint, tokenizer, config, out)


def pack(weights: Weights, tokenizer: ChatTokenizer, config: DecoderConfig, out: Path) -> None:
    """Writes the int8 weights and, once they have passed the check, the config."""
    spec, name = config.spec, config.origin.name
    longest = min(_LONGEST_SAMPLE, config.window)
    measured, checked = (
        [_sample(tokenizer, *pair)[:longest] for pair in pairs] for pairs in (_MEASURED, _CHECKED)
    )
    count, energies = sum(map(len, measured)), Energies()
    twin = DecoderTrace(weights, measured + checked, lambda name, x: energies.add(name, x[:count]))
    expected = twin.log_probs(twin.states()[count:])
    write_packed(weights, energies, out / PACKED_WEIGHTS)

    engine = NativeDecoder(spec, out / PACKED_WEIGHTS, tokenizer.size, threads_for(None))
    found = divergence(Scorer(TokenTree(engine.start(2 * longest), 2 * longest)), checked, expected)
    said = f"in int8 its predictions differ from float32's by a KL divergence of {found:.3f}"
    if not found <= _UNUSABLE:
        raise ModelError(
            f"{name} was not installed: {said}, where {_UNUSABLE} is the limit; serve it from an "
            "endpoint, and report this as a bug"
        )
    if found > _NOTABLE:
        log.warning("warning: %s: %s; --backend torch is slower, and exact", name, said)
    DecoderFolder(out, replace(config, divergence=round(found, 5))).write_config()


def _sample(tokenizer: ChatTokenizer, source: str, target: str) -> list[int]:
    probes = tomllib.loads(PROBES.read_text(encoding="utf-8"))
    order = f"Translate into {languages.name(target)}:\n{' '.join(probes[source][:2])}"
    return [*tokenizer.prompt([("user", order)]), *tokenizer.encode(" ".join(probes[target][:2]))]


def divergence(
    scorer: Scorer, texts: list[list[int]], expected: Floats, ids: int = _COMPARED_IDS
) -> float:
    """The mean KL divergence of a backend from `expected`, which has a row for each token.

    The likeliest `ids` of each row are compared one by one, and all others as one. What follows a
    text's first token is left out. Nothing is ever generated there, and that one prediction is
    mostly rounding, since these models give the first token an activation that later cancels out.
    """
    likeliest = np.argsort(-expected, axis=1)[:, :ids].astype(np.int32)
    rows = np.split(likeliest, np.cumsum([len(text) for text in texts])[:-1])
    found = np.concatenate(list(map(scorer.log_probs, texts, rows)))
    p, q = (
        np.exp(x, dtype=np.float64) for x in (np.take_along_axis(expected, likeliest, 1), found)
    )
    p, q = (np.column_stack([x, np.maximum(1 - x.sum(1), 1e-6)]) + 1e-30 for x in (p, q))
    firsts = np.cumsum([0, *map(len, texts[:-1])])
    return float(np.delete((p * np.log(p / q)).sum(1), firsts).mean())
