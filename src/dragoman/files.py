"""Writes files and folders whole or not at all, and the lines of JSON Lines."""

import json
import os
import shutil
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from dragoman.errors import InputError

# JSON allows these raw, but many readers of lines would break at them.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def json_line(record: object) -> str:
    return json.dumps(record, ensure_ascii=False).translate(_LINE_BREAKS)


def text_digest(*texts: str | bytes) -> str:
    """The digest is short, since it goes into a state file that people see in their diffs."""
    data = [t if isinstance(t, bytes) else t.encode("utf-8", "surrogatepass") for t in texts]
    import hashlib  # Loading OpenSSL would slow the start of every command.

    return hashlib.sha256(b"\0".join(data)).hexdigest()[:12]


def short_digest(*texts: str) -> str:
    """It is empty for no text, so that the state file can leave it out."""
    return text_digest(*(" ".join(text.split()) for text in texts))[:8] if any(texts) else ""


def digest(*paths: Path) -> str:
    """Digests the files' content, so that a file is still recognised after it has moved."""
    import hashlib

    digests = []
    for path in paths:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest()[:16])
    return "+".join(digests)


@contextmanager
def staged(path: Path, sources: Iterable[Path] = (), executable: bool = False) -> Iterator[Path]:
    """Yields a temporary name beside `path`. What is made there becomes `path` on success.

    A file that is replaced passes its mode on. A file that holds text from `sources` is hidden
    from everybody who cannot read all of them, from the moment that it is created.
    """
    temporary = path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")
    sources, old = list(sources), path.stat() if path.is_file() else None
    try:
        if old or sources:
            usual = 0o777 if executable else 0o666
            mode = stat.S_IMODE(old.st_mode) & 0o777 if old else usual
            mode &= _allowed([path, *sources], _group_of_new_file(path.parent))
            temporary.touch(mode | 0o600, exist_ok=False)
        yield temporary
        for file in temporary.rglob("*") if temporary.is_dir() else [temporary]:
            if file.is_file():
                with file.open("rb+") as written:
                    os.fsync(written.fileno())
        if old:
            temporary.chmod(mode)  # The umask applies only to new files.
        temporary.replace(path)
    finally:
        remove(temporary)


def check_replaceable(path: Path) -> None:
    """The system lets us replace a read-only file, but whoever protected it meant it to stay."""
    if path.is_file() and not path.stat().st_mode & 0o222:
        raise InputError(f"{path} is read-only; make it writable")


def is_executable(path: Path) -> bool:
    return bool(path.stat().st_mode & stat.S_IXUSR)


def keep_private(path: Path, sources: Iterable[Path]) -> None:
    """Hides an existing file or folder from everybody who cannot read all of `sources`."""
    status = path.stat()
    mode = stat.S_IMODE(status.st_mode)
    if hidden := mode & 0o077 & ~_allowed(sources, status.st_gid):
        path.chmod(mode & ~hidden)


def _allowed(sources: Iterable[Path], group: int) -> int:
    """The permission bits that a file of this group may have without exposing a source."""
    allowed = 0o777
    for source in sources:
        with suppress(OSError):
            status = source.stat()
            if not status.st_mode & stat.S_IROTH:
                is_shared = status.st_mode & stat.S_IRGRP and status.st_gid == group
                allowed &= 0o770 if is_shared else 0o700
    return allowed


def _group_of_new_file(folder: Path) -> int:
    status = folder.stat()
    inherits = status.st_mode & stat.S_ISGID or sys.platform != "linux"
    return status.st_gid if inherits else os.getegid()


def mirror_folders(source: Path, target: Path, inner: Path) -> None:
    """Makes `target / inner`. Each new folder is as private as its counterpart under `source`."""
    for relative in reversed([inner, *inner.parents]):
        if not (folder := target / relative).is_dir():
            folder.mkdir(parents=True)
            keep_private(folder, [source / relative])


class Listing(NamedTuple):
    files: list[Path]
    warnings: list[str]
    """One for each link that was not followed."""


def list_folder(folder: Path, skipped: set[Path], on_error: Callable[[OSError], None]) -> Listing:
    """The files under a folder in order, except hidden ones and the real paths in `skipped`.

    A link is followed only to another of these files. Any other link could lead to a file that was
    never meant to be published, such as a key.
    """
    found, root = Listing([], []), folder.resolve()

    def is_wanted(path: Path) -> bool:
        if path.name[0] == "." or (real := Path(os.path.realpath(path))) in skipped:
            return False
        if not path.is_symlink():
            return True
        inner = real.relative_to(root).parts if real.is_relative_to(root) else ("..",)
        if real.is_dir() or any(part[0] == "." for part in inner):
            found.warnings.append(
                f"{path}: this link is left out, since it does not lead to one of the folder's own "
                "files; name its target separately to have that translated"
            )
            return False
        return True

    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = sorted(name for name in folders if is_wanted(Path(parent, name)))
        found.files.extend(filter(is_wanted, (Path(parent, name) for name in sorted(names))))
    return found


def remove_abandoned(*paths: Path) -> None:
    """Clears what killed processes staged for these paths. The caller must be their only writer."""
    ours = set(paths)
    for folder in {path.parent for path in paths}:
        for sibling in folder.glob(".*.partial"):
            if folder / sibling.name[1:].rsplit(".", 2)[0] in ours:
                remove(sibling)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    elif path.exists():
        path.unlink()
