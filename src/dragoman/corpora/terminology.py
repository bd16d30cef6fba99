"""Glossaries, as the pipeline takes them."""

import re
from pathlib import Path

from dragoman.documents.pairs import read_terms
from dragoman.errors import InputError
from dragoman.text.composing import composed
from dragoman.text.direction import Direction


def read_glossary(path: Path, direction: Direction, encoding: str = "utf-8") -> dict[str, str]:
    """Maps terms to translations. A term with no translation is to be left untranslated."""
    terms: dict[str, str] = {}
    for pair in read_terms(path, direction, encoding):
        source, target = (
            composed(re.sub(r"[^\S\u00a0\u202f]+", " ", side).strip()) for side in pair
        )
        target = target or source
        if source and terms.setdefault(source, target) != target:
            raise InputError(
                f"{path} translates {source!r} as both {terms[source]!r} and {target!r}; keep one"
            )
    if not terms:
        raise InputError(f"{path} holds no terms; give one pair of terms in each row")
    return terms
