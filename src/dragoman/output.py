"""A file that a command writes for the user. It never takes the place of a person's work.

For each output, the user's state folder holds the digest of what Dragoman wrote. An existing file
is replaced only if it still has that digest.
"""

import hashlib
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_state_path

from dragoman.errors import InputError
from dragoman.files import digest, staged

USE_SYNC = (
    "`dragoman sync` updates a translation and keeps what people wrote, and --force replaces it"
)
_MERGED = "merged "
log = logging.getLogger("dragoman")


@dataclass(frozen=True)
class Output:
    path: Path
    force: bool = False
    fix: str = USE_SYNC
    """What a refusal tells the user to do."""
    from_translator: bool = False
    """Whether `merge` writes a translator's work to it. Only `merge` may then replace it."""

    def check(self) -> None:
        """Refuses a file that may hold a person's work. Call it before the work, to fail early."""
        if self.force or not self.path.is_file() or not self.path.stat().st_size:
            return
        known, found = self._known(), digest(self.path)
        if found in known or (self.from_translator and _MERGED + found in known):
            return
        if _MERGED + found in known:
            cause = "holds a translator's work, which `merge` wrote"
        elif known:
            cause = "has been changed since Dragoman wrote it"
        else:
            cause = "exists, and Dragoman has no record of writing it on this machine"
        raise InputError(f"{self.path} {cause}; {self.fix}")

    def write(self, data: bytes, sources: Iterable[Path] = (), executable: bool = False) -> None:
        with self.staged(sources, executable) as temporary:
            temporary.write_bytes(data)

    @contextmanager
    def staged(self, sources: Iterable[Path] = (), executable: bool = False) -> Iterator[Path]:
        """Like `files.staged`. It checks again, since a person may have saved the file since."""
        with staged(Path(os.path.realpath(self.path)), sources, executable) as temporary:
            yield temporary
            self.check()
            new = _MERGED + digest(temporary) if self.from_translator else digest(temporary)
            # The old file stays on record until it is gone, in case this process is killed.
            self._record([*self._known(), new])
        with suppress(OSError):
            self._entry.write_text(new)

    def forget(self) -> None:
        """Deletes the record of a file that was only a step on the way."""
        with suppress(OSError):
            for suffix in ("", ".bilingual"):
                self._entry.with_suffix(suffix).unlink(missing_ok=True)

    def note_untranslated(self, digests: Iterable[str]) -> None:
        """Of the source's texts that stand in it for want of a translation."""
        with suppress(OSError):
            self._entry.with_suffix(".untranslated").write_text("\n".join(digests))

    def note_bilingual(self) -> None:
        """Notes that it has two languages, which nothing in a text or a subtitle would show."""
        with suppress(OSError):
            self._entry.with_suffix(".bilingual").write_text(digest(self.path))

    def is_bilingual(self) -> bool:
        """Whether it is still as it was written with --bilingual."""
        try:
            return self._entry.with_suffix(".bilingual").read_bytes() == digest(self.path).encode()
        except OSError:
            return False

    def untranslated(self) -> set[str]:
        try:
            return set(self._entry.with_suffix(".untranslated").read_text(errors="replace").split())
        except OSError:
            return set()

    @property
    def _entry(self) -> Path:
        name = hashlib.sha256(os.fsencode(os.path.realpath(self.path))).hexdigest()[:32]
        return user_state_path("dragoman") / "outputs" / name

    def _known(self) -> list[str]:
        try:
            return self._entry.read_text(errors="replace").splitlines()
        except OSError:
            return []

    def _record(self, digests: list[str]) -> None:
        try:
            self._entry.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._entry.write_text("\n".join(digests))
        except OSError as error:
            log.warning(
                "cannot note in %s that %s is Dragoman's (%s), so the next run will not replace it",
                *(self._entry.parent, self.path, error.strerror),
            )
