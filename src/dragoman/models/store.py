"""The installed models: imported once, and kept in the user's cache."""

import os
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote, unquote

import platformdirs

from dragoman.errors import ModelError
from dragoman.files import remove, remove_abandoned, staged


def home() -> Path:
    chosen = os.environ.get("DRAGOMAN_HOME") or platformdirs.user_cache_dir("dragoman")
    return Path(chosen).expanduser().absolute()


def data_home() -> Path:
    """The folder for data that could not be made again, and so does not belong in a cache."""
    return home() if os.environ.get("DRAGOMAN_HOME") else platformdirs.user_data_path("dragoman")


def location(name: str) -> Path:
    # Quoting the dot too keeps a name such as ".." inside the store.
    return home() / "models" / quote(name, safe="@").replace(".", "%2E")


def installed() -> list[str]:
    return sorted(unquote(path.name) for path in (home() / "models").glob("[!.]*/"))


def is_installed(name: str) -> bool:
    return bool(name) and os.path.isdir(location(name))  # noqa: PTH112 (False for a long name)


def install(name: str, write: Callable[[Path], None]) -> Path:
    """Has `write` make the model's folder, unless another process gets there first."""
    from filelock import FileLock

    path = location(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        if not path.is_dir():
            remove_abandoned(path)
            with staged(path) as temporary:
                write(temporary)
    return path


def uninstall(name: str) -> None:
    if not is_installed(name):
        raise ModelError(f"{name} is not installed; `dragoman models list` shows what is")
    path = location(name)
    # Renamed first, so that an interruption leaves no model with files missing.
    remove(path.rename(path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")))
