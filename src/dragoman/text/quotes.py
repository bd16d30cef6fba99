"""Gives a translation the quotation marks of its source."""

import re

from dragoman.text.grammar import Grammar
from dragoman.text.protected import blotted

TYPOGRAPHIC_QUOTES = "“”„«»"
_QUOTE = re.compile(f'["{TYPOGRAPHIC_QUOTES}]')
_CLOSING = {"«": "»", "»": "«", "“": "”"}


def with_quotes(source: str, output: str, grammar: Grammar) -> str:
    """Closes a quotation as it was opened, in typographic marks if the source has them."""
    if "’" in source and "'" not in source:
        output = replace_in_prose(r"(?<=\w)'(?=\w)", "’", output)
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
            space = grammar.quote_space if pair == grammar.quotes else ""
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


def replace_in_prose(pattern: str, replacement: str, text: str) -> str:
    """Replaces what lies outside the protected spans."""
    outline = blotted(text)
    return re.sub(
        pattern, lambda m: replacement if outline[slice(*m.span())] == m[0] else m[0], text
    )
