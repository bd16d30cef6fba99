"""What needs a look as GitHub's workflow commands, which it shows beside the lines of a diff."""

import os
from pathlib import Path

from dragoman.workflows.review.checked import Checked

# A command ends with its line. The runner looks for no second command in a line that is one.
_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotation(segment: Checked, message: str) -> str:
    """An error for a certain fault, and a warning for a doubt."""
    properties = {
        "file": _in_repository(segment.file),
        "line": segment.line,
        # Such as a slide, which is no line that GitHub could show.
        "title": segment.key if segment.line else segment.place,
    }
    return command("error" if segment.is_certain else "warning", message, **properties)


def command(name: str, message: str, **properties: object) -> str:
    given = (
        f"{key}={str(value).translate(_PROPERTY)}" for key, value in properties.items() if value
    )
    return f"::{name} {','.join(given)}".rstrip(" ") + f"::{message.translate(_MESSAGE)}"


def _in_repository(file: str) -> str:
    """GitHub reads a path from the repository's root, wherever the step runs."""
    path, root = Path(file), os.environ.get("GITHUB_WORKSPACE")
    if root and (whole := path.resolve()).is_relative_to(top := Path(root).resolve()):
        path = whole.relative_to(top)
    return path.as_posix()
