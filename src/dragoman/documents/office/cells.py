"""Which cells of a workbook are translated, and what the formulas then show."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from dragoman.documents.core.document import Segment, has_words
from dragoman.documents.office.dependencies import Cell, Dependencies, Use
from dragoman.documents.office.editor import Editor, keep_source, listed
from dragoman.documents.office.formulas import address
from dragoman.documents.office.markup import XmlPart
from dragoman.documents.office.runs import Paragraph
from dragoman.documents.syntax.tree import Element

_CODE = re.compile(r"(?=\D*+\d)[A-Z0-9_./#-]++")
_WORD = re.compile(r"[^\W\d_]{2}")
_GIVEN_NAME = re.compile(r"[^\W\d_]+ ?\d+")  # Such as Sheet1, in any language.


class Cells:
    def __init__(
        self,
        editor: Editor,
        sheets: Sequence[str],
        graph: Dependencies,
        charted: Iterable[str] = (),
    ) -> None:
        """`charted` is the text in the caches of charts."""
        self._editor, self._sheets, self._graph = editor, sheets, graph
        graph.resolve()
        self.paragraphs: dict[Cell, Sequence[Paragraph]] = {}
        """The paragraphs of each cell that is translated."""
        self._kept: defaultdict[int, list[str]] = defaultdict(list)
        self._formulas: defaultdict[int, list[str]] = defaultdict(list)
        self.shown = {cell.text for cell in graph.cells if Use.SHOWN in cell.uses}
        cached, fixed = set(charted), set[str]()
        for cell in graph.cells:
            formula, is_shown = cell.formula, Use.SHOWN in cell.uses
            if formula and any(map(_WORD.search, formula.constants)):
                self._formulas[cell.sheet].append(address(cell.row, cell.column))
            if formula and formula.shows_cells:
                cached.add(cell.text)
                fixed.update({cell.text} & formula.constants)
            elif is_shown and (formula or graph.must_stay(cell) or not self._is_wanted(cell)):
                fixed.add(cell.text)
        # If two cells have one text, a result may come from either. So if one stays, both do.
        self._ambiguous = cached & fixed
        editor.later(self._guard)

    def key(self, cell: Cell) -> str:
        return f"{self._sheets[cell.sheet]}!{address(cell.row, cell.column)}"

    def _is_wanted(self, cell: Cell) -> bool:
        return self._editor.reading.wants(self.key(cell))

    def is_free(self, cell: Cell) -> bool:
        """Whether to translate it. Ask once, since one that has to stay is noted for `warn`."""
        if cell.formula or not has_words([cell.text]) or _CODE.fullmatch(cell.text):
            return False
        if not self._is_wanted(cell):
            return False
        if self._graph.must_stay(cell) or (Use.SHOWN in cell.uses and cell.text in self._ambiguous):
            self._kept[cell.sheet].append(address(cell.row, cell.column))
            return False
        return True

    def warn(self) -> None:
        warn = self._editor.warn
        for sheet, names in self._kept.items():
            warn(
                f"{self._sheets[sheet]}!{listed(names)}: not translated, since formulas, lists, "
                "filters or pivot tables depend on the text"
            )
        for sheet, names in self._formulas.items():
            warn(f"{self._sheets[sheet]}!{listed(names)}: text inside a formula is not translated")
        for formula in self._graph.unknown[:1] if self._kept else ():
            warn(f"the formula {formula.text[:80]} may refer to any cell")

    def warn_of_names(self) -> None:
        names = [name for name in self._sheets if _WORD.search(name)]
        if names := [name for name in names if not _GIVEN_NAME.fullmatch(name)]:
            self._editor.warn(
                f"{listed(names)}: the names of sheets are not translated, since formulas and "
                "links in other files may use them"
            )

    def translation(self, cell: Cell) -> str:
        if not any(paragraph.changed for paragraph in self.paragraphs.get(cell, ())):
            return cell.text
        return "\n".join(paragraph.text(True) for paragraph in self.paragraphs[cell])

    def segments(self, cell: Cell) -> list[Segment]:
        return [p.segment for p in self.paragraphs.get(cell, ()) if p.segment and p.changed]

    def keep(self, cell: Cell, reason: str) -> None:
        for segment in self.segments(cell):
            keep_source(segment, reason)

    def _guard(self) -> None:
        for cell in self.paragraphs:
            if Use.TESTED in cell.uses and self._graph.matches(self.translation(cell)):
                self.keep(cell, "a formula or a filter looks for the text of its translation")

    @cached_property
    def _origins(self) -> dict[str, Cell]:
        return {c.text: c for c in reversed(self.paragraphs) if Use.SHOWN in c.uses}

    def update_label(self, chart: XmlPart, label: Element, text: str) -> None:
        """Keeps a chart's copy of a cell's text in step with the cell."""
        if (cell := self._origins.get(text)) and (translation := self.translation(cell)) != text:
            chart.set_text(label, translation)

    def refresh(self, write: Callable[[Cell, str], object]) -> None:
        """Gives `write` each formula whose stored result is the text of a translated cell."""
        for cell in self._graph.cells:
            shows_cells = cell.formula and cell.formula.shows_cells
            origin = self._origins.get(cell.text) if shows_cells else None
            if origin and (text := self.translation(origin)) != cell.text:
                self.paragraphs[cell] = self.paragraphs[origin]
                write(cell, text)
