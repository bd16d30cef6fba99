"""What the rules find in a project's rows, and what `check` compares of them."""

from collections.abc import Iterable, Iterator, Sequence

from dragoman.documents.core.units import Unit
from dragoman.documents.messages.comparing import typed_prose
from dragoman.documents.pairs import pair_typed, pair_up
from dragoman.projects.answering import planned
from dragoman.projects.rows import Row
from dragoman.projects.workspace import Workspace
from dragoman.text.glossary import Glossary
from dragoman.workflows.review.judging import warnings
from dragoman.workflows.review.units import ToCheck, to_check


def findings(row: Row, source: str, target: str, glossary: Glossary | None = None) -> list[str]:
    """Those that nobody has dismissed. They need no model."""
    return _found(_to_check(row, source, target), glossary)


def findings_for_typed(
    row: Row, texts: Sequence[str], source: str, target: str, glossary: Glossary | None = None
) -> list[str]:
    """The same for what a person is typing: one text for each of the row's `fields`."""
    fields = row.fields
    if list(texts) == [field.text for field in fields]:
        return findings(row, source, target, glossary)
    texts = [*texts, *[""] * len(fields)][: len(fields)]
    ours, theirs = "\n".join(field.source for field in fields), "\n".join(texts)
    if not row.has_markup_as_text:
        segments = [*row.sources, *row.translated]
        units = [Unit(typed_prose(ours, segments), typed_prose(theirs, segments))]
    elif row.raw or len(fields) != len(row.sources):
        # The text is in the file's own syntax, in which only what it lacks can be told.
        spelt = "\n".join(segment.spelt for segment in row.sources)
        units = [Unit(spelt, theirs, is_joined=True)]
    else:
        units = pair_typed(row.sources, texts, target)
    return _found((each for unit in units for each in to_check(unit, (source, target))), glossary)


def _found(units: Iterable[ToCheck], glossary: Glossary | None) -> list[str]:
    return list(dict.fromkeys(each for unit in units for each in warnings(unit, glossary)))


def _to_check(row: Row, source: str, target: str) -> Iterator[ToCheck]:
    translated, is_prose = row.translated or row.no_prose, not row.has_markup_as_text
    for unit in pair_up(row.sources, translated, target, row.key, is_prose):
        for each in to_check(unit, (source, target)):
            place = each.place or row.place
            yield each._replace(place=place, state=row.state, is_dismissed=row.is_dismissed)


def read_project(workspace: Workspace) -> Iterator[ToCheck | None]:
    """None stands for a row that is missing. The workspace names the files that cannot be read."""
    for update in planned(workspace):
        target, units = update.inputs.target, list[ToCheck | None]()
        with workspace.reported(target):
            for row in update.rows():
                own = _to_check(row, workspace.source, target.language)
                placed = [each._replace(file=str(target.path)) for each in own]
                units += [None] if row.state == "missing" else placed
        yield from units
