"""Where the translations into several languages are written."""

from collections.abc import Sequence
from pathlib import Path

from dragoman.errors import InputError

LANGUAGE = "{lang}"


def output_paths(pattern: Path | None, targets: Sequence[str | None]) -> list[Path]:
    """Gives a path for each target, with its code in place of {lang}, or none without a pattern."""
    if len(targets) > 1 and LANGUAGE not in str(pattern):
        raise InputError(
            f"several targets need a document, and {LANGUAGE} in the output's path, "
            f"as in `-i guide.md -o guide.{LANGUAGE}.md`"
        )
    return [Path(str(pattern).replace(LANGUAGE, code or LANGUAGE)) for code in targets if pattern]
