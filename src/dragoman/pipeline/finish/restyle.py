"""Gives a translation the style of its source: capitals, stress and the ending."""

import re

from dragoman.checks.rules import negations
from dragoman.pipeline.generate.word_alignment import WordPair, align, words
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.model import Model
from dragoman.pipeline.prepare.normalise import Normalised
from dragoman.text.grammar import grammar_of
from dragoman.text.protected import blotted
from dragoman.text.quotes import with_lost_quote
from dragoman.text.sentences import Span

_OPEN_ENDING = re.compile(r"(?:::|\.\.\.|…|:)$")
_ENDING = re.compile(r"\s*[.:…。：]{0,3}$")


def restyle(source: Normalised, output: str, model: Model) -> Job[str]:
    grammar = grammar_of(model.target)
    if source.stressed or source.repetitions:
        output = yield from _with_stress(source, output, model)
    for shown, written in source.respelt.items():
        first = f"(?i:{re.escape(shown[0])})" if written[0].isupper() else re.escape(shown[0])
        pattern = rf"(?<![\w/]){first}{re.escape(shown[1:])}(?!\w)"
        output = _replaced_in_prose(pattern, written, output)
    output = _with_ending(source.original, with_lost_quote(source.original, output))
    if source.in_capitals:
        kept = sorted(filter(None, set(source.verbatim)), key=len, reverse=True)
        whole = (rf"\b{each}\b" if each.isalpha() else re.escape(each) for each in kept)
        pieces = re.split(f"({'|'.join(whole) or '(?!)'})", output)
        output = "".join(piece if i % 2 else grammar.upper(piece) for i, piece in enumerate(pieces))
    return output


def _replaced_in_prose(pattern: str, replacement: str, text: str) -> str:
    outline = blotted(text)
    return re.sub(
        pattern, lambda m: replacement if outline[slice(*m.span())] == m[0] else m[0], text
    )


def _with_stress(source: Normalised, output: str, model: Model) -> Job[str]:
    """Writes in capitals, or repeats, the words that attention aligns with the source's."""
    outline, grammar = blotted(output), grammar_of(model.target)
    free = [w for w in words(output) if outline[w.start : w.end] == output[w.start : w.end]]
    pair = WordPair(source.text, words(source.text), output, free)
    if not free or not pair.source_words:
        return output
    [shares] = yield from align(model, [pair])

    def aligned(span: Span) -> list[Span]:
        inside = [span.start <= word.start < span.end for word in pair.source_words]
        drawn = shares[:, inside].sum(1)
        return [
            word for word, share in zip(free, drawn, strict=True) if share >= min(0.5, drawn.max())
        ]

    edits = {
        word: grammar.upper(output[slice(*word)]) for s in source.stressed for word in aligned(s)
    }
    # A negation may take several words, of which attention finds one.
    negative = {span.start for span in negations(model.source, source.text)}
    if len(negative) == 1 and negative <= {span.start for span in source.stressed}:
        edits |= {w: grammar.upper(output[slice(*w)]) for w in negations(model.target, outline)}
    for span, gaps, in_capitals in source.repetitions:
        found = aligned(span)
        whole = Span(found[0].start, found[-1].end)
        once = output[whole.start : whole.end]
        once = grammar.upper(once) if in_capitals else once
        edits = {w: text for w, text in edits.items() if not whole.start <= w.start < whole.end}
        edits[whole] = once + "".join(gap + once for gap in gaps)
    parts, at = [], 0
    for (start, end), text in sorted(edits.items()):
        if start >= at:
            parts += [output[at:start], text]
            at = end
    return "".join([*parts, output[at:]])


def _with_ending(source: str, output: str) -> str:
    """A label gets no full stop, and a colon or an ellipsis that leads on is kept."""
    if source[-1].isalnum():
        # After a short word or a number, the stop may be an abbreviation's.
        return re.sub(r"(?:(?<=[^\W\d]{4})\.|。)$", "", output)
    if not (ending := _OPEN_ENDING.search(source[-4:])):
        return output
    written = _ENDING.search(output, max(0, len(output) - 5))
    if not written or (ending[0] == ":" and written[0].strip() in (":", "：")):
        return output
    return output[: written.start()] + ending[0] if output[: written.start()] else output
