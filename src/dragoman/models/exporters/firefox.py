"""The files that Firefox's engine, Bergamot, runs. docs/firefox.md describes them."""

import itertools
import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import yaml
from sentencepiece import SentencePieceProcessor

from dragoman.arrays import Floats
from dragoman.backends.trace import largest_inputs
from dragoman.boundary import TokenPair
from dragoman.checkpoint.folder import ModelFolder
from dragoman.checkpoint.lexical import LexicalShortlist
from dragoman.corpora.word_translations import BEST, FIRST, learn_shortlist
from dragoman.errors import InputError, ModelError
from dragoman.models.exporters.samples import Samples
from dragoman.models.importers.firefox import layout
from dragoman.models.importers.firefox.folder import METADATA, Metadata
from dragoman.models.importers.firefox.marian_binary import BYTES, Item, container_bytes
from dragoman.models.importers.firefox.shortlist import shortlist_bytes
from dragoman.spec import FIREFOX_DETAILS, TransformerSpec
from dragoman.text.languages import primary
from dragoman.text.tokenizer import Vocabulary

# Bergamot's products take inputs in multiples of 64, and outputs in multiples of 8.
_INPUTS, _OUTPUTS = 64, 8
_NEVER = -1e4  # The output bias of an id that must not be written.
_CALIBRATED_ON = 256  # Sentences.
_ENOUGH_SENTENCES = 20_000
log = logging.getLogger("dragoman")


def write(folder: ModelFolder, out: Path, text: Path | None = None) -> None:
    """`text` has source sentences, which stand in for the corpus of the model's run."""
    _check(folder)
    samples, shortlist = Samples(folder, text), folder.shortlist()
    if shortlist is None:
        shortlist = _new_shortlist(folder, samples)
    elif not samples.count:
        log.warning("with no --text, the activation multipliers come from made-up sentences")
    pairs = samples.pairs() if samples.count else samples.made_up()
    write_files(folder, out, multipliers(folder, pairs), shortlist)


def _check(folder: ModelFolder) -> None:
    config, spec = folder.config, folder.config.spec
    fix = "train one with `--preset student`, or fine-tune one of Firefox's"
    needed = TransformerSpec(vocab_size=1, **FIREFOX_DETAILS)
    free = "vocab_size source_vocab_size encoder_layers decoder_layers d_model d_ff heads d_k"
    unread = "max_positions position_buckets max_distance"
    for name in (*FIREFOX_DETAILS, *vars(needed)):
        has, needs = getattr(spec, name), getattr(needed, name)
        is_known = name == "activation" and has in layout.ACTIVATIONS
        if has != needs and not is_known and name not in f"{free} {unread}".split():
            raise ModelError(
                f"Firefox cannot run {folder.name}: its {name} is {has!r}, not {needs!r}; {fix}"
            )
    if spec.d_model % _INPUTS or spec.d_ff % _INPUTS or spec.heads * spec.d_k != spec.d_model:
        raise ModelError(
            f"Firefox cannot run {folder.name}: d_model and d_ff must be multiples of {_INPUTS}, "
            f"and the heads must fill d_model; {fix}"
        )
    is_plain = not any(route.prefix or route.tag or route.forced for route in config.routes)
    ids = config.tokenizer
    special = (ids.end_id, ids.unknown_id, ids.source_end_id, ids.source_unknown_id)
    if ids.kind != "sentencepiece" or special != (0, 1, 0, 1) or not is_plain:
        raise ModelError(
            f"Firefox cannot run {folder.name}: it needs a SentencePiece vocabulary that begins "
            f"with </s> and <unk>, and no language tags; {fix}"
        )


def _new_shortlist(folder: ModelFolder, samples: Samples) -> LexicalShortlist:
    if not samples.count:
        raise InputError(
            f"{folder.name} has no shortlist, and no run folder to learn one from; "
            "give --text with a file of source sentences"
        )
    pairs: Iterable[TokenPair] = samples.pairs()
    if samples.count < _ENOUGH_SENTENCES:
        log.warning(
            "a shortlist from only %d sentences will lack words; give --text with %d or more",
            samples.count,
            _ENOUGH_SENTENCES,
        )
        pairs = itertools.chain(pairs, samples.each_piece())
    spec = folder.config.spec
    return learn_shortlist(pairs, spec.source_vocab_size or spec.vocab_size, spec.vocab_size)


def multipliers(folder: ModelFolder, pairs: Iterable[TokenPair]) -> dict[str, float]:
    """Each module's input multiplier. As in Marian, 127 stands for the mean, plus 1.1 deviations,
    of its largest input. Taking the largest per sentence, and not per batch, rounds more finely."""
    chosen = (TokenPair(s, t[:-1]) for s, t in itertools.islice(pairs, _CALIBRATED_ON))
    seen = list(largest_inputs(folder, chosen))
    largest = np.array([list(each.values()) for each in seen])  # [pairs, modules]
    ranges = np.maximum(largest.mean(0) + 1.1 * largest.std(0), 1e-6)
    return dict(zip(seen[0], (127 / ranges).tolist(), strict=True))


def write_files(
    folder: ModelFolder, out: Path, multipliers: dict[str, float], shortlist: LexicalShortlist
) -> None:
    spec, route, tokenizer = folder.config.spec, folder.config.routes[0], folder.tokenizer()
    source_size = _padded(spec.source_vocab_size or spec.vocab_size)
    padded = replace(
        spec,
        vocab_size=_padded(spec.vocab_size),
        source_vocab_size=spec.source_vocab_size and source_size,
    )
    tensors = folder.tensors()
    for name in tensors.keys() & {"source_embedding.weight", "target_embedding.weight"}:
        tensors[name] = np.pad(tensors[name], [(0, -len(tensors[name]) % _OUTPUTS), (0, 0)])
    bias = np.pad(tensors["output_bias"], (0, -spec.vocab_size % _OUTPUTS), constant_values=_NEVER)
    # Marian itself keeps only the unknown token out.
    bias[[i for i in folder.never_ids(tokenizer) if i != tokenizer.target.unknown_id]] = _NEVER
    tensors["output_bias"] = bias
    offsets = np.pad(shortlist.offsets, (0, source_size + 1 - len(shortlist.offsets)), "edge")

    pair = primary(route.source) + primary(route.target) if route.source and route.target else "any"
    source, target = map(_spm, tokenizer, (source_size, padded.vocab_size))
    files = {
        f"model.{pair}.intgemm.alphas.bin": container_bytes(_items(padded, tensors, multipliers)),
        f"lex.{FIRST}.{BEST}.{pair}.s2t.bin": shortlist_bytes(replace(shortlist, offsets=offsets)),
        METADATA: msgspec.json.encode(Metadata(route.source, route.target)) + b"\n",
    }
    if source == target and not spec.source_vocab_size:
        files[f"vocab.{pair}.spm"] = source
    else:
        files |= {f"srcvocab.{pair}.spm": source, f"trgvocab.{pair}.spm": target}
    for name, data in files.items():
        (out / name).write_bytes(data)


def _padded(size: int) -> int:
    return size + -size % _OUTPUTS


def _spm(vocabulary: Vocabulary, size: int) -> bytes:
    """Marian has no table of pieces, so SentencePiece's own ids have to be ours."""
    processor = SentencePieceProcessor(model_proto=vocabulary.model)
    if len(processor) == size and processor.id_to_piece(list(range(size))) == vocabulary.pieces:
        return vocabulary.model
    return vocabulary.with_pieces([], size).aligned_model()


def _items(
    spec: TransformerSpec, tensors: dict[str, Floats], multipliers: dict[str, float]
) -> dict[str, Item]:
    items = {}
    for ours, tensor in tensors.items():
        name = layout.marian_name(ours, spec)
        if tensor.ndim == 1:
            items[name] = Item.of_floats(tensor[None])
            continue
        items[name] = Item.quantised(tensor, layout.header_shape(name, tensor.shape))
        if (module := ours.removesuffix(".weight")) in multipliers:
            multiplier = np.full((1, 1), multipliers[module], np.float32)
            items[name + layout.MULTIPLIER] = Item.of_floats(multiplier)
            if "Wemb" in name:
                # Under a shortlist the output's matrix has no name. Marian stores this one's
                # multiplier in int8, as it does every item with Wemb in its name.
                items["none" + layout.MULTIPLIER] = Item.of_floats(multiplier)
                items[name + layout.MULTIPLIER] = Item.quantised(multiplier, (1, 1))
    settings = yaml.safe_dump(_settings(spec)).encode() + b"\0"
    return items | {layout.SETTINGS_ITEM: Item(BYTES, (len(settings),), settings)}


def _settings(spec: TransformerSpec) -> dict[str, object]:
    fixed = {
        key: yaml.safe_load(value) if value else "" for key, value in layout.FIXED_SETTINGS.items()
    }
    return fixed | {
        "dim-emb": spec.d_model,
        "dim-vocabs": [spec.source_vocab_size or spec.vocab_size, spec.vocab_size],
        "enc-depth": spec.encoder_layers,
        "dec-depth": spec.decoder_layers,
        "transformer-heads": spec.heads,
        "transformer-dim-ffn": spec.d_ff,
        "transformer-ffn-activation": spec.activation,
        "tied-embeddings": True,
        "tied-embeddings-src": False,
        "tied-embeddings-all": not spec.source_vocab_size,
    }
