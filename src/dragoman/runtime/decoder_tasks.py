"""What a decoder-only model does besides translating: it scores translations, and writes freely."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from dragoman.errors import InputError
from dragoman.options import MAX_LENGTH, check_count
from dragoman.pipeline.instructed.chat import Reply
from dragoman.pipeline.model import AT_LIMIT
from dragoman.pipeline.records import Translation
from dragoman.pipeline.settings import check_text
from dragoman.runtime.decoders import Decoder
from dragoman.runtime.instructed import translator_of
from dragoman.runtime.plan import Plan, SearchChanges, refuse_search
from dragoman.search.decoder_only.batch import Completion
from dragoman.search.decoder_only.proposals import repeating
from dragoman.search.sampling import Sampling

_FREE_TOKENS = 256
_WARNINGS = {"cut off": (AT_LIMIT,), "looped": ("the output repeats itself, and was stopped",)}


def scores(model: Decoder, plan: Plan, pairs: Iterable[tuple[str, str]]) -> Iterator[float]:
    """Each target is scored as the answer to the prompt that `translate` would send."""
    translator, tokenizer = translator_of(plan), model.tokenizer
    earlier: deque[str] = deque(maxlen=plan.settings[0].context)
    for number, (source, target) in enumerate(pairs, 1):
        check_text(source)
        check_text(target)
        # A prompt leaves out a field that is empty, and would then not ask for anything.
        prompt = tokenizer.prompt(translator.messages(source or " ", earlier))
        answer = tokenizer.encode(target)
        if (size := len(prompt) + len(answer)) > model.window:
            raise InputError(
                f"pair {number} has {size:,} tokens with its prompt, and the limit is "
                f"{model.window:,}; split it into sentences"
            )
        yield model.score(prompt, answer)
        if source.strip():
            earlier.append(source)
        else:
            earlier.clear()


def generate(
    model: Decoder, prompt: str, options: SearchChanges, sampling: Sampling | None
) -> Translation:
    """The prompt is a user's message to the model."""
    check_text(prompt)
    check_count("max_length", length := options.get("max_length") or _FREE_TOKENS, 1, MAX_LENGTH)
    refuse_search(model.folder.name, {**options, "max_length": None})
    tokens = model.tokenizer.prompt([("user", prompt)])
    completion = Completion(tokens, length, sampling=sampling, proposers=[repeating()])
    text, ending = _reply(model, completion)
    score = completion.log_prob / (len(completion.output) + (ending == "complete"))
    return Translation(text.strip(), score, _WARNINGS.get(ending, ()), model=model.folder.name)


def answer(
    model: Decoder, prompt: Sequence[int], max_tokens: int, expected: int
) -> tuple[list[int], str]:
    """The very ids that the model writes, and how it ended. It should write about `expected`."""
    completion = Completion(list(prompt), max_tokens, expected, proposers=[repeating()])
    ending = _reply(model, completion).ending
    return completion.output, ending


def _reply(model: Decoder, completion: Completion) -> Reply:
    future = model.complete(completion)
    try:
        reply = future.result()
    finally:
        future.cancel()
    if reply.ending == "failed":
        raise InputError(f"{reply.text}; shorten it")
    return reply
