"""The terms of definition lists and of Sphinx's glossary."""

import re
from collections.abc import Sequence
from functools import cache

from dragoman.documents.rst import writing
from dragoman.documents.rst.inline import find
from dragoman.documents.rst.prose import Prose
from dragoman.documents.rst.source import Line, Source
from dragoman.documents.rst.targets import Targets

_SOURCE_TERMS = ".. As references name it:"


def split(term: Line) -> list[Line]:
    """Splits a line into a term and its classifiers. A colon inside markup does not count."""
    text, parts, at = term.text, [], 0
    for markup in find(text) if " : " in text else ():
        parts += [text[at : markup.start], "x" * len(markup.raw)]
        at = markup.end
    colons = [found.start() for found in re.finditer("(?<= ):(?= )", "".join(parts) + text[at:])]
    spans = zip([-1, *colons], [*colons, len(text)], strict=True)
    return [term.part(start + 1, end) for start, end in spans]


def terms(source: Source, targets: Targets, lines: Sequence[Line], known: set[str]) -> None:
    """Translates one entry's terms. Any page may refer to a term, so the old one stays below.

    `known` has the names of all the glossary's terms, since Sphinx warns of one that is repeated.
    """
    texts = [line.text for line in lines]
    count = texts.index(_SOURCE_TERMS) if _SOURCE_TERMS in texts else len(lines)
    proses = {
        index: Prose(source, targets, split(line)[:1])
        for index, line in enumerate(lines[:count])
        if not line.text.startswith(".. ")
    }

    @cache
    def write() -> str | None:
        new, kept = texts[:count], []
        for index, prose in proses.items():
            if prose.changed and prose.new_name() not in known:
                known.add(prose.new_name())
                text = writing.as_text(writing.without_colons(prose.written().replace("\n", " ")))
                new[index] = text + texts[index][prose.end - lines[index].at :]
                kept.append(texts[index])
        between = source.splice.newline + " " * lines[0].indent
        return between.join([*new, _SOURCE_TERMS, *kept, *texts[count + 1 :]]) if kept else None

    if proses:
        source.splice.edit(lines[0].at, lines[-1].end, write)
