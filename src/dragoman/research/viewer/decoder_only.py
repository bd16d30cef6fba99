"""What the viewer shows of a decoder-only model, as it answers the prompt of `translate`."""

import math
from dataclasses import asdict

from dragoman.arrays import Floats
from dragoman.backends.decoder_trace import DecoderTrace
from dragoman.backends.trace import Block, Kind, Trace
from dragoman.decoder_spec import DecoderSpec, Weights
from dragoman.errors import InputError
from dragoman.models.importers.resolve import float_weights
from dragoman.options import check_count
from dragoman.pipeline.settings import check_text
from dragoman.research.viewer import sides
from dragoman.research.viewer.best_pieces import Lexicon, neighbours
from dragoman.research.viewer.slices import Slice, slices
from dragoman.research.viewer.subject import Subject
from dragoman.research.viewer.tokens import MAX_TOKENS, Tokens, check_length
from dragoman.runtime import decoder_tasks
from dragoman.runtime.decoders import Decoder
from dragoman.runtime.instructed import translator_of
from dragoman.runtime.plan import Plan

_MOST_WEIGHTS = 24_000_000  # In a page, for all layers, heads and views.
_LONGEST_PROMPT = 1024  # One layer's attention is held whole, and grows with the square of this.
_TITLES: dict[Kind, str] = {
    "encoder": "source to source",
    "decoder": "translation to translation",
    "cross": "translation to source",
}
_ONE_ATTENTION = (
    "This model has one attention, in which a token sees only itself and earlier ones. Each view "
    "is a slice of it. The last keys, in angle brackets, sum up all other tokens, so that each row "
    "sums to 1."
)
_ENDINGS = {
    "cut off": "The translation was cut off, since the page has room for no more.",
    "looped": "The translation repeats itself, and was stopped.",
}


def subject(model: Decoder, plan: Plan, text: str, translation: str | None, layer: int) -> Subject:
    """Only `layer`, which is counted from 1, keeps its inner values."""
    tokenizer, spec = model.tokenizer, model.folder.config.spec
    check_count("layer", layer, 1, len(spec.layers))
    limit = longest_side(spec)
    prompt, source = _prompt(model, plan, text, limit)
    if translation is None:
        weights = float_weights(model.folder)  # If they are gone, nothing need be written.
        written, ending = decoder_tasks.answer(model, prompt, limit - 1, len(source))
        shown = tokenizer.decode(written).strip()
    else:
        check_text(translation)
        written, ending, shown = tokenizer.encode(translation.strip()), "complete", translation
        check_length(len(written) + 1, min(limit, model.window - len(prompt)), "translation")
        weights = float_weights(model.folder)

    views = slices(source, len(prompt), len(prompt) + len(written))
    trace = _trace(weights, [*prompt, *written], len(written) + 1, views, layer)
    lexicon = Lexicon(tokenizer.size, lambda id: sides.spelt(tokenizer.piece(id)))
    end = max(sorted(tokenizer.end_ids), key=lambda id: float(trace.log_probs[-1, id]))
    ended, target = ending == "complete", sides.of_bytes(written, tokenizer.piece)
    tokens = Tokens(
        text,
        shown,
        sides.of_bytes(prompt[source.start : source.stop], tokenizer.piece),
        sides.of_tokens(prompt[-1:], ["<end of prompt>"]) + target,
        target + sides.of_tokens([end], [lexicon.label(end) if ended else "<cut off>"]),
        is_generated=translation is None,
        ended=ended,
        notes=(_ONE_ATTENTION,) if ended else (_ONE_ATTENTION, _ENDINGS[ending]),
    )

    def embedding(rows: slice) -> Floats:
        return weights.tensor("embedding.weight", rows)

    return Subject(
        model=model.folder.name,
        spec=asdict(spec) | {"decoder_only": True},
        tokens=tokens,
        trace=trace,
        lexicon=lexicon,
        neighbours=lambda: {
            "source": neighbours(tokens.source, embedding, lexicon),
            "inputs": neighbours(tokens.inputs, embedding, lexicon),
        },
        sums={kind: view.sums for kind, view in views.items()},
        titles=_TITLES,
    )


def longest_side(spec: DecoderSpec) -> int:
    """The most tokens of a text or a translation. The more heads a model has, the fewer fit."""
    maps = len(_TITLES) * len(spec.layers) * spec.heads
    return min(MAX_TOKENS, math.isqrt(_MOST_WEIGHTS // maps))


def _prompt(model: Decoder, plan: Plan, text: str, limit: int) -> tuple[list[int], range]:
    """The prompt's ids, and which of them are the text."""
    check_text(text)
    if not (text := text.strip()):
        raise InputError("there is nothing to look at; give a sentence")
    tokenizer = model.tokenizer
    check_length(len(tokenizer.encode(text)), limit, "text")
    messages = (translator := translator_of(plan)).messages(text)
    prompt = tokenizer.prompt(messages)
    check_length(len(prompt), min(_LONGEST_PROMPT, model.window), "text with its prompt")
    # A prompt may go on after the text, as in "English:", and a short text may occur there too.
    after = translator.messages("\0")[-1].content.rpartition("\0")[2]
    if (text + after).rfind(text) == 0:
        return prompt, tokenizer.place_in_prompt(messages, text)
    start, stop = (tokenizer.place_in_prompt(messages, x).start for x in (text + after, after))
    return prompt, range(start, max(stop, start + 1))


def _trace(
    weights: Weights, ids: list[int], steps: int, views: dict[Kind, Slice], layer: int
) -> Trace:
    blocks: dict[Kind, list[Block]] = {kind: [] for kind in views}

    def keep(block: Block) -> None:
        for kind, own in blocks.items():
            own.append(views[kind].cut(block, weights.spec.attention_scale, len(own) + 1 == layer))

    twin = DecoderTrace(weights, [ids], see_block=keep)
    return Trace(blocks, twin.log_probs(twin.states()[-steps:]))
