"""What the rules find in a project's rows."""

from dragoman.checks.rules import rules_for
from dragoman.projects.rows import Row


def findings(row: Row, source: str, target: str) -> list[str]:
    """Those that nobody has dismissed. They need no model."""
    if row.is_dismissed or not (row.translated and row.is_paired):
        return []
    rules = rules_for(source, target)
    pairs = zip(row.sources, row.translated, strict=True)
    found = (f for ours, theirs in pairs for f in rules.check(ours.source.text, theirs.source.text))
    return list(dict.fromkeys(finding.message for finding in found))
