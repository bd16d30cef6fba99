"""The tokens that the viewer shows: those that a search generated, or those of a given text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from dragoman.errors import InputError
from dragoman.options import SearchOptions
from dragoman.pipeline.batch import run_alone
from dragoman.pipeline.finish.typeset import typeset_sentence
from dragoman.pipeline.free_text import summary_request
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.model import AT_LIMIT, LoadedModel, Model
from dragoman.pipeline.records import Sentence
from dragoman.pipeline.sentence import SentenceTranslator
from dragoman.pipeline.settings import Settings, check_text
from dragoman.research.viewer import sides
from dragoman.research.viewer.sides import Side
from dragoman.runtime.plan import search_options
from dragoman.search.beam import Hypothesis, Request
from dragoman.text.typesetting import Typesetter

MAX_TOKENS = 256
_ALTERNATIVES = 3
_NOT_FOUND = (
    "No search was found that wrote this translation, so the model is made to follow it. "
    "It may be edited, remembered, steered, or joined from parts."
)

_Found = tuple[Request, Hypothesis]


@dataclass(frozen=True)
class Tokens:
    text: str
    translation: str
    source: Side
    inputs: Side
    """What the decoder reads at each step. The first is the start token."""
    outputs: Side
    """What the decoder produces at each step. The last is the end token."""
    is_generated: bool
    """False if the translation was given, and the model only made to follow it."""
    ended: bool = True
    """False if the length limit stopped the search, so that the last step produced nothing."""
    notes: tuple[str, ...] = ()
    """Notes on where the tokens differ from the two texts."""


def given(model: Model, text: str, translation: str) -> Tokens:
    source = _source(model, text)
    check_text(translation)
    _check_length(model, len(model.target_ids(translation)), "translation")
    vocabulary = model.tokenizer.target
    target = sides.of_text(translation, vocabulary) if translation.strip() else Side()
    notes = (*_unread(model, source), *_unread(model, target, is_target=True))
    return Tokens(text, translation, source, *_steps(model, target), False, notes=notes)


def translated(model: LoadedModel, text: str, settings: Settings) -> Tokens:
    """The best translation. One that no single search wrote, as from a memory, counts as given."""
    _source(model, text)
    (best, found), *_ = _versions(model, text, settings)
    return (
        _generated(model, text, best.text, found) if found else _not_found(model, text, best.text)
    )


def displayed(
    model: LoadedModel, text: str, translation: str, settings: Settings | None = None
) -> Tokens:
    """The tokens of an earlier translation. The text is translated again to find their ids.

    It counts as given unless it is the best translation with these settings, or an alternative.
    """
    as_given, config = _not_found(model, text, translation), model.config
    usual = search_options(config, config.search, {})
    typesetter = Typesetter(model.source, model.target)
    settings = settings or Settings(
        search=usual, split=True, guard=True, alternatives=0, context=0, typesetter=typesetter
    )
    beam = max(usual.beam, _ALTERNATIVES + 1)
    wide = search_options(config, settings.search, {"exact": True, "beam": beam})
    for each in (settings, replace(settings, search=wide, alternatives=_ALTERNATIVES)):
        for version, found in _versions(model, text, each):
            if found and version.text == translation.strip():
                return _generated(model, text, translation, found)
    return as_given


def summarised(model: LoadedModel, text: str, options: SearchOptions) -> Tokens:
    _source(model, text)
    request = summary_request(model, " ".join(text.split()), options)
    best = run_alone(_best(request), model)
    summary = model.target_text(best.tokens[len(model.forced_ids) :])
    return _generated(model, text, summary, (request, best))


def parsed(
    model: LoadedModel, text: str, request: Request, tree: Callable[[Sequence[int]], str]
) -> Tokens:
    """`tree` writes out the ids that the request gives."""
    source = _source(model, text)
    _check_length(model, request.options.max_length or 0, "tree")
    ids = run_alone(_best(request), model).tokens
    labels = (model.tokenizer.target.pieces[i].strip() for i in ids)
    target = sides.of_tokens(ids, labels, special=False)
    return Tokens(text, tree(ids), source, *_steps(model, target), True)


def _best(request: Request) -> Job[Hypothesis]:
    hypotheses: list[Hypothesis] = yield request
    return hypotheses[0]


def _versions(
    model: LoadedModel, text: str, settings: Settings
) -> list[tuple[Sentence, _Found | None]]:
    """The translations, best first, each with the search and the hypothesis that it came from."""
    by_score: dict[float, _Found] = {}

    def watched(job: Job[list[Sentence]]) -> Job[list[Sentence]]:
        answer = None
        while True:
            try:
                asked = job.send(answer)
            except StopIteration as end:
                return list(end.value)
            answer = yield asked
            if isinstance(asked, Request):
                for hypothesis in answer:
                    by_score.setdefault(hypothesis.score, (asked, hypothesis))

    # A sentence keeps its hypothesis's score through all stages, to the last bit. One that was
    # joined from parts, or steered by an example, has a score of its own.
    job = SentenceTranslator(model, settings).translate(text.strip())
    versions = (typeset_sentence(each, settings, None) for each in run_alone(watched(job), model))
    return [(v, by_score.get(v.score) if v.origin == "model" else None) for v in versions]


def _not_found(model: Model, text: str, translation: str) -> Tokens:
    tokens = given(model, text, translation)
    return replace(tokens, notes=(_NOT_FOUND, *tokens.notes))


def _generated(model: Model, text: str, translation: str, found: _Found) -> Tokens:
    (request, hypothesis), source, notes = found, _source(model, text), []
    if source.ids != list(request.source):
        _check_length(model, len(request.source), "text")
        read = request.source[len(model.tag_ids) : -1]
        source = _framed(model, sides.of_ids(read, model.tokenizer.source, _prefix(model)))
        notes.append("The source was prepared for the model, and is shown as the model read it.")
    notes += _unread(model, source)
    _check_length(model, len(hypothesis.tokens) + 1, "translation")
    ids, vocabulary = hypothesis.tokens[len(model.forced_ids) :], model.tokenizer.target
    if model.target_text(ids) != translation.strip():
        notes.append(
            "The translation was touched up afterwards, and is shown as the model wrote it."
        )
    if vocabulary.unknown_id in ids:
        unknown = vocabulary.pieces[vocabulary.unknown_id]
        notes.append(f"The model wrote {unknown} for a character that it has no piece for.")
    if not hypothesis.ended:
        notes.append(f"{AT_LIMIT.capitalize()}.")
    steps = _steps(model, sides.of_ids(ids, vocabulary), hypothesis.ended)
    return Tokens(text, translation, source, *steps, True, hypothesis.ended, tuple(notes))


def _source(model: Model, text: str) -> Side:
    check_text(text)
    text, vocabulary = text.strip(), model.tokenizer.source
    if not text or not vocabulary.encode(text):
        raise InputError("there is nothing to look at; give a sentence")
    _check_length(model, len(model.source_ids(text, _prefix(model))), "text")
    return _framed(model, sides.of_text(text, vocabulary, _prefix(model)))


def _prefix(model: Model) -> str:
    config = model.config
    is_summary = config.task == "summarize"
    return config.summary.prefix if is_summary and config.summary else model.pair.prefix


def _framed(model: Model, source: Side) -> Side:
    vocabulary = model.tokenizer.source
    tag, end = (sides.of_special(ids, vocabulary) for ids in (model.tag_ids, [vocabulary.end_id]))
    return tag + source + end


def _steps(model: Model, target: Side, ended: bool = True) -> tuple[Side, Side]:
    """The decoder's inputs, and its outputs, which are one token ahead."""
    vocabulary, start_id = model.tokenizer.target, model.config.tokenizer.start_id
    # Without a start embedding, the model never reads that token.
    start = vocabulary.pieces[start_id] if model.config.spec.start_embedding else "<start>"
    end = vocabulary.pieces[vocabulary.end_id] if ended else "<cut off>"
    target = sides.of_special(model.forced_ids, vocabulary) + target
    first, last = sides.of_tokens([start_id], [start]), sides.of_tokens([vocabulary.end_id], [end])
    return first + target, target + last


def _unread(model: Model, side: Side, is_target: bool = False) -> Iterator[str]:
    vocabulary = model.tokenizer.target if is_target else model.tokenizer.source
    pieces = zip(side.ids, side.pieces, strict=True)
    if unknown := dict.fromkeys(piece for i, piece in pieces if i == vocabulary.unknown_id):
        where = "translation" if is_target else "source"
        yield f"In the {where}, the model reads as unknown: {', '.join(unknown)}"


def _check_length(model: Model, tokens: int, name: str) -> None:
    check_length(tokens, min(MAX_TOKENS, model.config.spec.longest or MAX_TOKENS), name)


def check_length(tokens: int, limit: int, name: str) -> None:
    if tokens > limit:
        raise InputError(
            f"the {name} has {tokens:,} tokens, and the limit is {limit:,}; shorten it"
        )
