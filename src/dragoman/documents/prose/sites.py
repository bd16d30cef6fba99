"""Tells whether a site's generator resolves a page's links in a way of its own."""

import re
from contextlib import suppress
from pathlib import Path

_HUGO = [
    f"{stem}.{suffix}" for stem in ("hugo", "config") for suffix in ("toml", "yaml", "yml", "json")
]
_MKDOCS_FOLDER = re.compile(r"""^docs_dir: *+["']?([^\s"']++)""", re.MULTILINE)
_MKDOCS_LANGUAGES = re.compile(r"^\s*+(?:- *+)?i18n *+:", re.MULTILINE)


def serves_at_same_depth(source: Path, output: Path) -> bool:
    """Whether the site puts the translation in the source's place, and fills in missing files.

    The source's links are then right as they are, and a path to the original would break.
    """
    for folder in source.parents[1:]:
        inner = source.relative_to(folder).parts[0]
        if inner == "content" and any((folder / n).exists() for n in (*_HUGO, "config/_default")):
            return output.is_relative_to(folder)
        if (settings := _mkdocs_settings(folder)) is not None:
            named = _MKDOCS_FOLDER.search(settings)
            pages = folder / (named[1] if named else "docs")
            # MkDocs follows no link out of its folder of pages.
            if source.is_relative_to(pages):
                return bool(_MKDOCS_LANGUAGES.search(settings)) or not output.is_relative_to(pages)
    return False


def has_routes(source: Path, output: Path) -> bool:
    """Whether a link that matches a folder names a page or a label, as in Docusaurus and Sphinx."""
    if any(part.startswith("docusaurus-plugin-content-") for part in output.parts):
        return True
    return any((folder / "conf.py").is_file() for folder in source.parents)


def _mkdocs_settings(folder: Path) -> str | None:
    for name in ("mkdocs.yml", "mkdocs.yaml"):
        with suppress(OSError):
            if (folder / name).is_file():
                return (folder / name).read_text("utf-8", "replace")
    return None
