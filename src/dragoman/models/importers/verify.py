"""An import checks itself: the engine against its plain twin, and the output against noise."""

import logging
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dragoman.arrays import Floats, Ids
from dragoman.backends.compute import Compute
from dragoman.backends.trace import Trace, trace
from dragoman.boundary import Backend, Listening, Rows, TokenPair
from dragoman.checkpoint.config import LanguagePair, ModelConfig
from dragoman.checkpoint.folder import ModelFolder
from dragoman.errors import ModelError
from dragoman.text.languages import language
from dragoman.text.tokenizer import Tokenizer

PROBES = Path(__file__).with_name("probes.toml")
_COMPARED_IDS, _COMPARED_FRAMES = 256, 100
_COMPARED_TOKENS, _DRAWN_TOKENS = 8, 12
# The relative error that each measure may have. docs/models.md has what sound models reach.
_TOLERANCES = {"encoder's states": 0.05, "attention": 0.03, "logits": 0.06}
_ROUNDING_MARGIN = 3.0
_NOISE_BELOW = -3.0  # The mean log-probability of the likeliest tokens.
log = logging.getLogger("dragoman")

_Values = dict[str, list[Floats]]
"""By measure, the tables to compare: one for each layer, with a row for each token."""


class _Output(NamedTuple):
    tokens: list[int]
    """The generated ids, without the end token."""
    log_probs: list[float]
    ended: bool


def verify(path: Path) -> None:
    """Every importer calls this after writing the model's folder, and before it is installed.

    It raises if the engine computes the model wrongly, and warns if the output is noise. The
    weights that it packs stay in the folder, which spares the first load that work.
    """
    folder = ModelFolder.open(path)
    config, tokenizer = folder.config, folder.tokenizer()
    backend = Compute(threads=1).open(folder, folder.never_ids(tokenizer))
    rng = np.random.default_rng(0)
    ids = rng.permutation(config.spec.vocab_size)[:_COMPARED_IDS].astype(np.int32)
    if bands := config.spec.mel_bands:
        sound = rng.normal(0, 0.4, (_COMPARED_FRAMES, bands)).astype(np.float32)
        return _compare(folder, backend, TokenPair([], ids[:_DRAWN_TOKENS].tolist()), ids, sound)
    route, sentences, in_its_language = _probes(config)
    sources = [_source_ids(config, tokenizer, route, text) for text in sentences]
    forced = [tokenizer.target.ids[route.forced]] if route.forced else []
    decodes = config.spec.decoder_layers > 0
    outputs = [_greedy(backend, config, source, forced) for source in sources if decodes]

    # The twin reads all the weights for each pair, so the sentences are joined. Random tokens
    # follow, since an output that repeats one token would hide a fault in the decoder's attention.
    written = [token for output in outputs for token in output.tokens[:_COMPARED_TOKENS]]
    target = [*forced, *written, *ids[:_DRAWN_TOKENS].tolist()][: config.window - 1]
    pair = TokenPair(_source_ids(config, tokenizer, route, " ".join(sentences)), target)
    _compare(folder, backend, pair, ids)

    if decodes and in_its_language and (symptom := _noise(outputs, config, route)):
        shown = tokenizer.target.decode(outputs[0].tokens).strip()[:40]
        log.warning(
            "warning: %s seems to write noise (%s: %r became %r); it is installed, but check that "
            "its weights are trained, and belong to its vocabulary",
            *(folder.name, symptom, sentences[0], shown),
        )


def _probes(config: ModelConfig) -> tuple[LanguagePair, list[str], bool]:
    """A direction, sentences for it, and whether they are in its source language."""
    sentences: dict[str, list[str]] = tomllib.loads(PROBES.read_text(encoding="utf-8"))
    order = {code: place for place, code in enumerate(["en", "de", "fr", *sentences][::-1])}

    def rank(code: str | None) -> int:
        return order.get(language(code or "en"), -1)

    if tags := config.languages:
        source, *others = sorted(tags, key=rank, reverse=True)
        route = LanguagePair(tag=tags[source], forced=tags[(others or [source])[0]])
    else:
        source = max(config.sources or [config.routes[0].source or "en"], key=rank)
        route = max(config.routes, key=lambda pair: (pair.target != source, rank(pair.target)))
    # A model that does not name its source may not read English, unless it is a T5 or a BART.
    is_named = bool(tags or config.sources or route.source or config.summary)
    own = sentences.get(language(source))
    return route, own or sentences["en"], bool(own) and is_named


def _source_ids(
    config: ModelConfig, tokenizer: Tokenizer, route: LanguagePair, text: str
) -> list[int]:
    vocabulary = tokenizer.source
    tag = [vocabulary.ids[route.tag]] if route.tag else []
    ids = [*tag, *vocabulary.encode(route.prefix + text)]
    return [*ids[: min(config.window, 64) - 1], vocabulary.end_id]


def _row(slot: int, step: int, token: int, wanted: Ids | None = None) -> Rows:
    slots, parents, tokens = np.array([[slot], [0 if step else -1], [token]], np.int32)
    return Rows(slots, parents, tokens, wanted=wanted)


def _greedy(
    backend: Backend, config: ModelConfig, source: Sequence[int], forced: list[int]
) -> _Output:
    decoding, given = backend.start(), [config.tokenizer.start_id, *forced]
    [slot], tokens, log_probs = decoding.add([source]), list(given), []
    for step in range(min(2 * len(source) + 10, config.window)):
        best = decoding.step(_row(slot, step, tokens[step]), 1)
        if step >= len(forced):
            log_probs.append(float(best.log_probs[0, 0]))
            if best.ids[0, 0] in (config.tokenizer.end_id, -1):
                return _Output(tokens[len(given) :], log_probs, True)
            tokens.append(int(best.ids[0, 0]))
    return _Output(tokens[len(given) :], log_probs, False)


def _noise(outputs: list[_Output], config: ModelConfig, route: LanguagePair) -> str | None:
    if np.mean([value for output in outputs for value in output.log_probs]) < _NOISE_BELOW:
        return "it is unsure of every word"
    if len({tuple(output.tokens) for output in outputs}) == 1:
        return "its output does not depend on the source"
    # A model that is not set to translate may go on for a while, but not round in circles.
    translates = bool(route.target or config.languages)
    if all(
        not output.ended and (translates or 2 * len(set(output.tokens)) < len(output.tokens))
        for output in outputs
    ):
        return "its output does not end"
    return None


def _compare(
    folder: ModelFolder, backend: Backend, pair: TokenPair, ids: Ids, sound: Floats | None = None
) -> None:
    plain = _twin_values(trace(folder, pair, spectrogram=sound), ids)
    errors = _errors(_engine_values(backend, folder.config, pair, ids, sound), plain)
    if all(error <= _TOLERANCES[measure] for measure, error in errors.items()):
        return
    # Some models, such as BART, magnify rounding. The twin shows by how much, by rounding too.
    rounding = _errors(
        _twin_values(trace(folder, pair, rounded=True, spectrogram=sound), ids), plain
    )
    for measure, error in errors.items():
        tolerance = max(_TOLERANCES[measure], _ROUNDING_MARGIN * rounding[measure])
        if not error <= tolerance:
            raise ModelError(
                f"{folder.name} was not installed: the engine and its plain twin disagree on its "
                f"{measure} by {error:.0%}, where int8 explains {tolerance:.0%}; report this as a "
                "bug, and try again with DRAGOMAN_ISA=portable"
            )


def _engine_values(
    backend: Backend, config: ModelConfig, pair: TokenPair, ids: Ids, sound: Floats | None
) -> _Values:
    decoding, source, values = backend.start(), pair.source, {}
    layers, inputs = range(config.spec.decoder_layers), [config.tokenizer.start_id, *pair.target]
    if sound is None:
        values["encoder's states"] = list(decoding.encode([source])[0])
        attention = [decoding.align([pair], layer)[0] for layer in layers]
    else:
        assert isinstance(decoding, Listening)
        source = decoding.listen(sound)
        heads = [(layer, head) for layer in layers for head in range(config.spec.heads)]
        by_layer = np.split(decoding.watch(source, inputs, heads), len(layers))
        attention = [weights.mean(0) for weights in by_layer]
    if layers:
        [slot], values["attention"] = decoding.add([source]), attention
        steps = (_row(slot, step, token, ids[None]) for step, token in enumerate(inputs))
        values["logits"] = [_centred(np.stack([decoding.step(s, 1).wanted[0] for s in steps]))]
    return values


def _twin_values(twin: Trace, ids: Ids) -> _Values:
    values = {"encoder's states": twin.encoder_states}
    if "cross" in twin.blocks:
        values["attention"] = [block.weights.mean(0) for block in twin.blocks["cross"]]
        values["logits"] = [_centred(twin.log_probs[:, ids])]
    return values


def _centred(log_probs: Floats) -> Floats:
    """Removes the constant that the softmax adds to a row, which would swamp the differences."""
    centred: Floats = log_probs - log_probs.mean(1, keepdims=True)
    return centred


def _errors(found: _Values, expected: _Values) -> dict[str, float]:
    """Each measure's error in its worst layer: a row's difference over its size, on average."""

    def error(table: Floats, plain: Floats) -> float:
        return float(np.mean(np.abs(table - plain).sum(1) / (np.abs(plain).sum(1) + 1e-4)))

    return {name: float(np.max([*map(error, found[name], expected[name])])) for name in found}
