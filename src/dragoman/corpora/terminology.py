"""Glossaries, as the pipeline takes them."""

from pathlib import Path

from dragoman.corpora.memories import read_tbx
from dragoman.corpora.tables import read_table
from dragoman.errors import InputError
from dragoman.text.direction import Direction


def read_glossary(path: Path, direction: Direction, encoding: str = "utf-8") -> dict[str, str]:
    """A term with no translation is one not to translate."""
    suffix = path.suffix.lower()
    if suffix == ".tbx":
        pairs = read_tbx(path, direction, encoding)
    elif suffix in (".csv", ".tsv"):
        pairs = read_table(path, direction, encoding, lone_sources=True)
    else:
        raise InputError(f"{path} is no glossary; give a file that ends in .csv, .tsv or .tbx")
    terms: dict[str, str] = {}
    for pair in pairs:
        source, target = (" ".join(side.split()) for side in pair)
        target = target or source
        # In TBX a word may stand under several concepts, and the first has it.
        if source and terms.setdefault(source, target) != target and suffix != ".tbx":
            raise InputError(
                f"{path} translates {source!r} as both {terms[source]!r} and {target!r}; keep one"
            )
    if not terms:
        raise InputError(f"{path} holds no terms; give one pair of terms in each row")
    return terms
