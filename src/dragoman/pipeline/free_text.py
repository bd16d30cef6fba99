"""Summaries, and free text from a prompt."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dragoman.errors import InputError
from dragoman.options import SearchOptions
from dragoman.pipeline.model import LoadedModel, Model
from dragoman.pipeline.records import Translation
from dragoman.pipeline.settings import check_text
from dragoman.progress import with_progress
from dragoman.search.beam import Request, Search
from dragoman.search.constraints import Prefix
from dragoman.search.sampling import Sampling
from dragoman.text import sentences
from dragoman.text.sentences import Span

_IN_FLIGHT = 2  # Parts in a search at once. Each has a whole window of keys and values.
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")


def summarize(model: LoadedModel, text: str, options: SearchOptions) -> Translation:
    """One paragraph for each part of the text that fills the model's window."""
    assert model.config.summary
    check_text(text)
    prefix = model.config.summary.prefix
    requests = [summary_request(model, part, options) for part in parts(model, text, prefix)]
    done = list(with_progress(_run(model, requests), "summarising", len(requests), "parts"))
    warnings = (
        f"part {number}: {warning}" if len(done) > 1 else warning
        for number, part in enumerate(done, 1)
        for warning in part.warnings
    )
    score = sum(part.score for part in done) / max(1, len(done))
    return Translation("\n\n".join(part.text for part in done), score, tuple(warnings))


def summary_request(model: LoadedModel, text: str, options: SearchOptions) -> Request:
    assert model.config.summary
    source = model.source_ids(text, model.config.summary.prefix)
    # A model that must write more than it has read makes things up.
    least = min(options.min_length, len(source) // 2)
    return _request(model, source, replace(options, min_length=least))


def parts(model: Model, text: str, prefix: str) -> Iterator[str]:
    """All of the text, in parts of about one size that fit the window. They are cut at paragraphs,
    and a longer paragraph at sentences."""
    room = model.config.window - len(model.source_ids("", prefix))

    def size(span: Span) -> int:
        return len(model.tokenizer.source.encode(_plain(text, span)))

    def fitted(span: Span) -> Iterator[Span]:
        if span.end - span.start < 2 or size(span) <= room:
            yield span
        else:
            for half in _halves(text, span):
                yield from fitted(half)

    for whole in sentences.trimmed(text, Span(0, len(text))):
        yield from (_plain(text, span) for span in fitted(whole))


def _halves(text: str, span: Span) -> Iterator[Span]:
    middle = (span.start + span.end) // 2
    for boundary in (_BLANK_LINE, re.compile(r"(?<=[.!?\"”])\r?\n")):
        if cuts := [found.end() for found in boundary.finditer(text, *span)]:
            cut = min(cuts, key=lambda at: abs(at - middle))
            yield from sentences.trimmed(text, Span(span.start, cut))
            yield from sentences.trimmed(text, Span(cut, span.end))
            return
    yield from sentences.halves(text, span)


def _plain(text: str, span: Span) -> str:
    return " ".join(text[span.start : span.end].split())


def generate(
    model: LoadedModel, prompt: str, options: SearchOptions, sampling: Sampling | None
) -> Translation:
    check_text(prompt)
    source = model.source_ids(prompt, prefix="")
    if len(source) > (window := model.config.window):
        raise InputError(
            f"the prompt has {len(source):,} tokens, and the model reads {window:,}; shorten it"
        )
    if sampling and options.beam > 1:
        raise InputError("sampling has no beam; leave out one of the two")
    [done] = _run(model, [replace(_request(model, source, options), sampling=sampling)])
    return done


def _request(model: LoadedModel, source: list[int], options: SearchOptions) -> Request:
    forced = tuple(model.forced_ids)
    options = model.within_positions(options, len(source))
    return Request(source, options, Prefix(forced) if forced else None, given=len(forced))


def _run(model: LoadedModel, requests: Sequence[Request]) -> Iterator[Translation]:
    ids = model.config.tokenizer
    search: Search[int] = Search(model.backend.start(), ids.start_id, ids.end_id)
    done: dict[int, Translation] = {}
    added = 0
    for wanted in range(len(requests)):
        while wanted not in done:
            if added < len(requests) and len(search) < _IN_FLIGHT:
                search.add([(added, requests[added])])
                added += 1
            for index, (best, *_) in search.step():
                start = len(model.forced_ids)
                text = model.tokenizer.target.decode(best.tokens[start:]).strip()
                done[index] = Translation(text, best.score, model.warnings(best, start))
        yield done.pop(wanted)
