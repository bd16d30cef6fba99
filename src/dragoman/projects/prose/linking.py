"""Mends the links of newly written paragraphs, in their own page and to the folder's others."""

import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from dragoman.documents import formats
from dragoman.documents.editing.editor import read_translation
from dragoman.documents.prose import links
from dragoman.documents.prose.paragraphs import Prose
from dragoman.errors import InputError
from dragoman.projects.prose.matching import Held
from dragoman.projects.prose.planning import Item
from dragoman.projects.update import Inputs


def mended(
    texts: Sequence[str],
    inputs: Inputs,
    source: Prose,
    old: Prose | None,
    page: Prose,
    found: Mapping[Item, Held],
    gaps: Sequence[str],
) -> list[str]:
    """Gives the items' `texts` with their links mended.

    `found` is what the new page has for each item, and `gaps` are as we would write them.
    """
    firsts = {item: each.paragraphs[0] for item, each in found.items() if each.paragraphs}
    before = {firsts[item]: gap for item, gap in zip(found, gaps, strict=False) if item in firsts}
    titles, linking = links.lacking_labels(before, page), old.text if old else ""

    @cache
    def renamed(address: str) -> Mapping[str, str]:
        if address.removeprefix("./") not in (
            "",
            inputs.target.source.name,
            inputs.target.path.name,
        ):
            return _of_other_page(inputs, address, linking)
        pairs = {item.paragraph: first for item, first in firsts.items()}
        return links.renamed_anchors(source, page, pairs, linking)

    def of(item: Item, text: str) -> str:
        if item.is_kept or item.text is not None:
            return text
        held = None if item.status.machine else item.held
        theirs = "".join(each.raw for each in held.paragraphs) if held else ""
        return links.without_labels(links.redirected(text, renamed, theirs), titles)

    return list(map(of, found, texts))


def _of_other_page(inputs: Inputs, address: str, linking: str) -> Mapping[str, str]:
    target = inputs.target
    if not (target.folders and target.format) or ":" in address or "\0" in address:
        return {}
    inner = Path(os.path.normpath(target.source.parent.relative_to(target.folders[0]) / address))
    if inner.is_absolute() or ".." in inner.parts or not inner.name:
        return {}
    format, inner = target.format, inner.with_suffix(inner.suffix or target.source.suffix)
    paths = [folder / inner for folder in target.folders]
    try:
        if inner.suffix != target.source.suffix or not all(path.is_file() for path in paths):
            return {}
        data, other = map(formats.file_bytes, paths)
        source = Prose(format, data, format.read(data, target.reading), True)
        page = Prose(format, other, read_translation(format, other, target.reading, False), False)
    except (InputError, OSError):
        return {}  # That page's own update reports its fault.
    pairs = links.paired_headings(source, page)
    # A heading whose source has changed is about to be drafted, and then has the source's anchor.
    if synced := {record.source for record in inputs.records_of(paths[1])}:
        pairs = {ours: theirs for ours, theirs in pairs.items() if ours.digest in synced}
    return links.renamed_anchors(source, page, pairs, f"{linking} {page.text}")
