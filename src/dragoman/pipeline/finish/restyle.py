"""Gives a translation the style of its source: capitals, stress, quotes and the ending."""

import re

from dragoman.checks.rules import negations
from dragoman.pipeline.generate.word_alignment import WordPair, align, words
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.model import Model
from dragoman.pipeline.prepare.normalise import TYPOGRAPHIC_QUOTES, Normalised
from dragoman.text.grammar import Grammar, grammar_of
from dragoman.text.protected import blotted
from dragoman.text.sentences import Span

_QUOTE = re.compile(f'["{TYPOGRAPHIC_QUOTES}]')
_CLOSING = {"«": "»", "»": "«", "“": "”"}
_OPEN_ENDING = re.compile(r"(?:::|\.\.\.|…|:)$")
_ENDING = re.compile(r"\s*[.:…。：]{0,3}$")


def restyle(source: Normalised, output: str, model: Model) -> Job[str]:
    grammar = grammar_of(model.target)
    if source.stressed or source.repetitions:
        output = yield from _with_stress(source, output, model)
    for shown, written in source.respelt.items():
        first = f"(?i:{re.escape(shown[0])})" if written[0].isupper() else re.escape(shown[0])
        pattern = rf"(?<![\w/]){first}{re.escape(shown[1:])}(?!\w)"
        output = _in_prose(pattern, written, output)
    output = _with_ending(source.original, with_quotes(source.original, output, grammar))
    if source.in_capitals:
        kept = sorted(filter(None, set(source.verbatim)), key=len, reverse=True)
        whole = (rf"\b{each}\b" if each.isalpha() else re.escape(each) for each in kept)
        pieces = re.split(f"({'|'.join(whole) or '(?!)'})", output)
        output = "".join(piece if i % 2 else grammar.upper(piece) for i, piece in enumerate(pieces))
    return output


def _in_prose(pattern: str, replacement: str, text: str) -> str:
    """Replaces what lies outside the protected spans."""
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


def with_quotes(source: str, output: str, grammar: Grammar) -> str:
    """Closes a quotation as it was opened, in typographic marks if the source has them."""
    if "’" in source and "'" not in source:
        output = _in_prose(r"(?<=\w)'(?=\w)", "’", output)
    if not _QUOTE.search(source):
        return output
    given, marks = (list(_QUOTE.finditer(blotted(text))) for text in (source, output))
    if len(given) % 2 == 0 and len(marks) == len(given) - 1:
        # Models lose the mark at a sentence's edge.
        after = source[given[-1].end() :]
        if not any(map(str.isalnum, after)) and any(map(str.isalnum, output[marks[-1].end() :])):
            end = len(output.rstrip(".!?")) if after else len(output)
            output = f'{output[:end]}"{output[end:]}'
        elif not given[0].start() and marks[0].start():
            output = f'"{output}'
        elif comma := _end_of_speech(source, given[-1].start(), output, marks[-1].end()):
            output = f'{output[:comma]}"{output[comma:]}'
        marks = list(_QUOTE.finditer(blotted(output)))
    if len(marks) != len(given) or len(marks) % 2:
        return output
    for opening, closing in reversed(list(zip(marks[::2], marks[1::2], strict=True))):
        pair = _pair(opening[0] + closing[0], given[0][0] + given[1][0], grammar)
        if pair != opening[0] + closing[0]:
            space = grammar.quote_space * (pair == grammar.quotes)
            inner = output[opening.end() : closing.start()].strip()
            quoted = pair[0] + space + inner + space + pair[1]
            output = output[: opening.start()] + quoted + output[closing.end() :]
    return output


def _end_of_speech(source: str, closed: int, output: str, opened: int) -> int | None:
    """The comma before "she said": the only one near where the source's quotation ends."""
    if "," not in source[max(0, closed - 1) : closed + 2]:
        return None
    due = closed / len(source) * len(output)
    commas = (found.start() for found in re.finditer(", ", output) if found.start() > opened)
    near = [at for at in commas if abs(at - due) < 0.12 * len(output)]
    return near[0] if len(near) == 1 else None


def _pair(written: str, given: str, grammar: Grammar) -> str:
    """The marks for a quotation that the model has `written`, and the source has in `given`."""
    if written == '""':
        return written if '"' in given else grammar.quotes or given
    if '"' not in written:
        return written
    own = written.strip('"')
    if own in grammar.quotes:
        return grammar.quotes
    return own + _CLOSING[own] if own == written[0] and own in _CLOSING else '""'


def _with_ending(source: str, output: str) -> str:
    """A label gets no full stop, and a colon or an ellipsis that leads on is kept."""
    if source[-1].isalnum():
        # After a short word or a number, the stop may be an abbreviation's.
        return re.sub(r"(?:(?<=[^\W\d]{4})\.|。)$", "", output)
    ending, written = (
        _OPEN_ENDING.search(source[-4:]),
        _ENDING.search(output, max(0, len(output) - 5)),
    )
    if not ending or not written or (ending[0] == ":" and written[0].strip() in (":", "：")):
        return output
    return output[: written.start()] + ending[0] if output[: written.start()] else output
