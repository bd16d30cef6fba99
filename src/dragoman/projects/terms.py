"""Finds the glossary and the memories that a project has for a language."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dragoman.projects.config import LANGUAGE, Project
from dragoman.text.direction import Direction
from dragoman.text.glossary import Glossary
from dragoman.text.languages import normalise


def chosen(by_language: Mapping[str, Any], language: str) -> Any:
    return by_language.get(normalise(language), by_language.get(""))


def located(given: Any, language: str) -> Any:
    """A path with the language in place of {lang}. Any other value stays as it is."""
    is_path = isinstance(given, str | os.PathLike)
    return Path(os.fspath(given).replace(LANGUAGE, language)) if is_path else given


def glossary_for(project: Project, language: str) -> Glossary | None:
    source = normalise(project.source_language or "en")
    if (given := located(chosen(project.glossary, language), language)) is None:
        return None
    if isinstance(given, Path):
        from dragoman.corpora.terminology import read_glossary

        direction = Direction(source, normalise(language))
        given = read_glossary(given, direction, project.files[0].encoding)
    return Glossary(given, source)
