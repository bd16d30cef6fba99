"""How long a text is on the screen, for the formats that limit it."""

from dragoman.text.literal_tags import TAG
from dragoman.text.marked import MARKUP
from dragoman.text.protected import icu_branches, protected_spans

_DEEPEST = 8  # The most levels of nested ICU branches that are measured.


def shown_length(text: str) -> int:
    """Counts characters, without markup. An ICU plural or select counts as its longest branch."""
    return _length(MARKUP.sub("", TAG.sub("", text)).strip(), 0)


def _length(text: str, depth: int) -> int:
    length = len(text)
    for start, end, _ in protected_spans(text) if "{" in text and depth < _DEEPEST else ():
        whole = text[start:end]
        if branches := icu_branches(whole):
            length += max(_length(whole[b.start : b.end], depth + 1) for b in branches) - len(whole)
    return length


def excess(text: str, limit: int | None) -> int:
    """By how many characters the text is too long."""
    return 0 if limit is None or len(text) <= limit else max(0, shown_length(text) - limit)


def too_long(text: str, limit: int | None) -> tuple[str, ...]:
    """A warning if the text is over the limit, or else an empty tuple."""
    if not excess(text, limit):
        return ()
    return (f"the translation has {shown_length(text):,} characters, and its limit is {limit:,}",)
