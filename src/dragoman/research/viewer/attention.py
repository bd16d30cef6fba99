"""What `Translator.attention` gives."""

import html
import os
from pathlib import Path

import numpy as np

from dragoman.arrays import Floats
from dragoman.backends.trace import Kind
from dragoman.errors import InputError
from dragoman.options import check_count
from dragoman.output import Output
from dragoman.research.viewer.html_page import page
from dragoman.research.viewer.sides import Side, merged
from dragoman.research.viewer.subject import Subject


class Attention:
    """One sentence on its way through a model. In a notebook it shows itself."""

    def __init__(self, subject: Subject, layer: int = 1) -> None:
        self.translation = subject.tokens.translation
        self._subject, self._trace = subject, subject.trace
        check_count("layer", layer, 1, max(map(len, self._trace.blocks.values())))
        self._layer = layer

    def labels(self, kind: str = "encoder", words: bool = True) -> tuple[list[str], list[str]]:
        """The labels of the queries and the keys. In `cross`, a query is named by its output."""
        queries, keys = (side.words if words else side.pieces for side in self._sides(kind))
        return list(queries), list(keys)

    def weights(self, kind: str = "encoder", words: bool = True) -> Floats:
        """[layers, heads, queries, keys], for `encoder`, `decoder` or `cross` attention."""
        pieces = np.stack([block.weights for block in self._trace.blocks[self._kind(kind)]])
        return merged(pieces, *self._sides(kind)) if words else pieces

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        kind: str | None = None,
        head: int | None = None,
        force: bool = False,
    ) -> None:
        """Writes the viewer to a .html file, or the layer's heat maps to a .png or .svg.

        A file is replaced only if it is as Dragoman wrote it, or with `force`.
        """
        path, kind = Path(path), self._kind(kind or next(iter(self._trace.blocks)))
        weights = self.weights(kind)
        check_count("layer", self._layer, 1, len(weights))
        check_count("head", 1 if head is None else head, 1, weights.shape[1])
        with Output(path, force, "choose another path, or give --force").staged() as temporary:
            if (suffix := picture_format(path)) is None:
                temporary.write_text(self._page(kind, head), encoding="utf-8")
                return
            from dragoman.research.viewer.picture import draw

            heads = [head] if head else range(1, weights.shape[1] + 1)
            name = self._subject.titles.get(kind, f"{kind} attention")
            title = f"{name}, layer {self._layer}, head"
            maps = {f"{title} {h}": weights[self._layer - 1, h - 1] for h in heads}
            draw(maps, *self.labels(kind), temporary, suffix)

    def html(self) -> str:
        """The viewer, as a whole page."""
        return self._page(next(iter(self._trace.blocks)), None)

    def _repr_html_(self) -> str:
        document = html.escape(self.html())
        style = "width:100%;height:720px;border:0;resize:vertical"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{document}"></iframe>'

    def _page(self, kind: Kind, head: int | None) -> str:
        first = {"kind": kind, "layer": self._layer - 1, "head": head and head - 1}
        return page(self._subject, first)

    def _kind(self, name: str) -> Kind:
        for kind in self._trace.blocks:
            if kind == name:
                return kind
        cause = f"there is no {name!r} attention"
        if name == "decoder" and self._subject.spec.get("decoder_history") == "ssru":
            cause = "this model's decoder has an SSRU in place of self-attention"
        raise InputError(f"{cause}; choose {', '.join(self._trace.blocks)}")

    def _sides(self, kind: str) -> tuple[Side, Side]:
        return self._subject.sides(self._kind(kind))


def picture_format(path: Path) -> str | None:
    """The picture's format by the path's suffix, or None for an HTML page."""
    if (suffix := path.suffix.lower()[1:]) not in ("html", "htm", "png", "svg"):
        raise InputError(f"cannot write {path}; name a file that ends in .html, .png or .svg")
    return None if suffix.startswith("htm") else suffix
