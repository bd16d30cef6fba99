"""Puts back a quotation mark that a model has lost. `typesetting.py` gives it its shape."""

import re

from dragoman.text.protected import blotted

TYPOGRAPHIC_QUOTES = "“”„«»"
_QUOTE = re.compile(f'["{TYPOGRAPHIC_QUOTES}]')


def with_lost_quote(source: str, output: str) -> str:
    """Models lose the mark at a sentence's edge, and the one before "she said"."""
    if not _QUOTE.search(source):
        return output
    given, marks = (list(_QUOTE.finditer(blotted(text))) for text in (source, output))
    if len(given) % 2 or len(marks) != len(given) - 1:
        return output
    after = source[given[-1].end() :]
    if not any(map(str.isalnum, after)) and any(map(str.isalnum, output[marks[-1].end() :])):
        end = len(output.rstrip(".!?").rstrip()) if after else len(output)
        return f'{output[:end]}"{output[end:]}'
    if not given[0].start() and marks[0].start():
        return f'"{output}'
    if comma := _end_of_speech(source, given[-1].start(), output, marks[-1].end()):
        return f'{output[:comma]}"{output[comma:]}'
    return output


def _end_of_speech(source: str, closed: int, output: str, opened: int) -> int | None:
    """The comma before "she said": the only one near where the source's quotation ends."""
    if "," not in source[max(0, closed - 1) : closed + 2]:
        return None
    due = closed / len(source) * len(output)
    commas = (found.start() for found in re.finditer(", ", output) if found.start() > opened)
    near = [at for at in commas if abs(at - due) < 0.12 * len(output)]
    return near[0] if len(near) == 1 else None
