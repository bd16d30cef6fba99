"""What the rules find in a project's rows."""

from collections.abc import Iterable, Sequence

from dragoman.checks.rules import rules_for
from dragoman.projects.rows import Row
from dragoman.text.glossary import Glossary


def findings(row: Row, source: str, target: str, glossary: Glossary | None = None) -> list[str]:
    """Those that nobody has dismissed. They need no model."""
    if row.is_dismissed or not (row.translated and row.is_paired):
        return []
    pairs = zip(row.sources, row.translated, strict=True)
    return _found(
        ((ours.source.text, theirs.source.text) for ours, theirs in pairs), source, target
    )


def findings_for_typed(
    row: Row, texts: Sequence[str], source: str, target: str, glossary: Glossary | None = None
) -> list[str]:
    """The same for what a person is typing: one text for each of the row's `fields`."""
    pairs = zip((field.source for field in row.fields), texts, strict=False)
    return _found(pairs, source, target)


def _found(pairs: Iterable[tuple[str, str]], source: str, target: str) -> list[str]:
    rules = rules_for(source, target)
    return list(dict.fromkeys(finding.message for pair in pairs for finding in rules.check(*pair)))
