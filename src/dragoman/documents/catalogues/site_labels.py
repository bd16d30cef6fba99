"""Chooses the labels that a site shows, in its settings files such as `_category_.json`."""

import glob
import tomllib
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path, PurePosixPath

import msgspec

from dragoman.documents.catalogues.recognition import is_among_messages
from dragoman.documents.core.document import Malformed, Reading
from dragoman.documents.core.splice import Splice
from dragoman.documents.syntax import json_tree


class _Site(msgspec.Struct, forbid_unknown_fields=True):
    names: list[str]
    """Patterns for the file's name."""
    labels: list[str]
    """Patterns for the keys that are translated."""
    has_labels_by_page: bool = False
    """Whether each string at the top is a label too, with a page's name as its key."""
    is_common_name: bool = False
    """Whether an app's catalogue may have such a name too."""
    keys: list[str] = []
    """If there are any, the file has at least one of them at its top."""


@cache
def _sites() -> list[_Site]:
    data = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return msgspec.convert(data["site"], list[_Site])


def with_labels(data: bytes, reading: Reading) -> Reading:
    """For a site's settings, gives a reading of their labels. The user's own keys come first."""
    name = PurePosixPath(reading.name).name
    site = next((s for s in _sites() if any(fnmatchcase(name, each) for each in s.names)), None)
    if not site or (site.is_common_name and is_among_messages(reading)):
        return reading
    top = _top_members(data, reading) if site.keys or site.has_labels_by_page else []
    if site.keys and not any(member.key in site.keys for member in top):
        return reading
    pages = [glob.escape(member.key) for member in top] if site.has_labels_by_page else []
    return replace(reading, in_folder=False, keys=reading.keys or (*site.labels, *pages))


def _top_members(data: bytes, reading: Reading) -> list[json_tree.Member]:
    with suppress(Malformed):  # The file's reader reports the fault.
        root, _ = json_tree.parse_with_comments(Splice(data, reading.encoding))
        if isinstance(root, json_tree.Object):
            return root.members
    return []
