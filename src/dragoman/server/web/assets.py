"""Reads the files in a page's `static` folder, and sends them."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import PurePosixPath

from fastapi import Response

from dragoman.server.refusal import Refusal

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


def read_assets(package: str) -> dict[str, str]:
    found = (files(package) / "static").iterdir()
    return {f.name: f.read_text("utf-8") for f in found if f.name.endswith((*_TYPES,))}


def asset_response(assets: Mapping[str, str], name: str) -> Response:
    """`name` may be from a request, since it is only looked up, and never opened."""
    if name not in assets:
        raise Refusal(404, "there is no such file")
    return Response(assets[name], media_type=_TYPES[PurePosixPath(name).suffix])
