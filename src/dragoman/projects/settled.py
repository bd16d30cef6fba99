"""Remembers, outside the project, that a language's files were up to date as they stood.

A run that finds the same bytes need not parse them. The state cannot hold this, since a digest of
a whole file would conflict in every merge. Losing the cache costs only time.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from dragoman.files import staged
from dragoman.projects.outcome import SyncedFile
from dragoman.projects.paths import Target
from dragoman.projects.state import Section, digest
from dragoman.workflows.review.checked import Checked

_VERSION = 1
"""It goes up with any change in what counts as due."""


class Settled(msgspec.Struct):
    fingerprint: str
    files: list[SyncedFile]
    review: list[Checked]


def fingerprint(files: Iterable[tuple[Target, bytes | None, bytes | None, Section | None]]) -> str:
    """Of each target with its source's bytes, its own, and its part of the state."""
    digests = [str(_VERSION)]
    for target, source, translation, section in files:
        reading = replace(target.reading, labels=None), sorted(target.reading.labels or ())
        names = repr((target[:3], reading, source is None, translation is None, section))
        digests += [digest(names), digest(source or b""), digest(translation or b"")]
    return digest(*digests)


def recall(path: Path) -> Settled | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=Settled)
    return None


def remember(
    path: Path, fingerprint: str, files: Sequence[SyncedFile], review: Sequence[Checked]
) -> None:
    """As the next run would report them."""
    idle = [
        SyncedFile(f.file, f.language, False, kept=f.kept + f.new + f.changed + f.moved)
        for f in files
    ]
    listed = [replace(each, warnings=each.warnings[:1], reason=each.warnings[0]) for each in review]
    with suppress(OSError, UnicodeError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with staged(path) as temporary:
            temporary.write_bytes(msgspec.json.encode(Settled(fingerprint, idle, listed)))
