"""Joins the lines of text that was wrapped to a width."""

import re

from dragoman.text.languages import UNSPACED
from dragoman.text.sentences import replaced, sentences

LINE_BREAK = re.compile(r"(?<!\s)[^\S\n]*+\n[^\S\n]*+(?!\n)")
"""A line break and the space around it. A blank line does not match, as it separates paragraphs."""
_BETWEEN_UNSPACED = re.compile(rf"(?<=[{UNSPACED}]){LINE_BREAK.pattern}(?=[{UNSPACED}])")


def unwrapped(text: str, language: str) -> str:
    """Removes the line breaks inside sentences. Those between sentences stay."""
    flat = LINE_BREAK.sub(lambda found: " " * len(found[0]), text)
    edits = []
    for start, end in sentences(flat, language):
        edits.append((start, end, LINE_BREAK.sub(" ", _BETWEEN_UNSPACED.sub("", text[start:end]))))
    return replaced(text, edits)
