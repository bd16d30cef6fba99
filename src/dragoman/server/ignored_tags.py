"""DeepL's `ignore_tags`, for plain text and HTML. The reader of XML does this by itself."""

import re
from collections.abc import Set

from dragoman.errors import InputError
from dragoman.text.literal_tags import TAG

_KEPT = re.compile(r'<dragoman-kept n="(\d{1,7})"/>')


class Ignored:
    def __init__(self, names: Set[str]) -> None:
        self._names = names
        self._kept: list[str] = []

    def hidden(self, text: str) -> str:
        """Puts an empty tag in place of each element that has one of the ignored names."""
        parts, at, depth, start, name = [], 0, 0, 0, ""
        for tag in TAG.finditer(text) if self._names else ():
            closing, found, empty = tag.groups()
            lookalike = not depth and _KEPT.fullmatch(tag[0])
            if not depth and (lookalike or (found in self._names and not closing and not empty)):
                start, name = tag.start(), found
            elif not depth or found != name or empty:
                continue
            depth += 0 if lookalike else -1 if closing else 1
            if not depth:
                parts += [text[at:start], f'<dragoman-kept n="{len(self._kept)}"/>']
                self._kept.append(text[start : (at := tag.end())])
        if depth:
            raise InputError(f"<{name}> is never closed; mend the text, or ignore_tags")
        return "".join([*parts, text[at:]])

    def restored(self, text: str) -> str:
        return _KEPT.sub(lambda found: self._kept[int(found[1])], text) if self._kept else text
