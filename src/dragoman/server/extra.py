"""Checks for the server's packages. It imports none of them itself."""

from importlib.util import find_spec

from dragoman.errors import InputError


def check_installed(needed_by: str) -> None:
    if not all(map(find_spec, ("fastapi", "uvicorn", "limits", "prometheus_client"))):
        raise InputError(
            f"{needed_by} needs more packages; install Dragoman with its `serve` extra, as in "
            '`pip install ".[serve]"`'
        )
