"""Finds the glossary and the memories that a project has for a language."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from dragoman.projects.config import LANGUAGE, Project, listed
from dragoman.text.direction import Direction
from dragoman.text.glossary import Glossary
from dragoman.text.languages import normalise


def chosen(by_language: Mapping[str, Any], language: str) -> Any:
    return by_language.get(normalise(language), by_language.get(""))


def instructions_for(by_language: Mapping[str, str], language: str) -> str:
    """A language's own are added to those for all."""
    return "\n".join(filter(None, map(by_language.get, ("", normalise(language)))))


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
    return Glossary(given, source, normalise(language))


def memories_for(project: Project, language: str) -> list[Any]:
    return [located(each, language) for each in listed(chosen(project.memory, language))]


def check_sharing(project: Project, source: str) -> None:
    """A glossary or a memory that is not given by language serves all that have no other."""
    from dragoman.runtime.plan import Options, check_shared

    codes = list(map(normalise, dict.fromkeys([*project.languages, *project.other_languages])))
    for name, table in (("glossary", project.glossary), ("memory", project.memory)):
        for given in listed(table.get("")):
            if not (isinstance(given, str | Path) and LANGUAGE in str(given)):
                served = [code for code in codes if code not in table]
                options = cast(Options, {name: given})
                check_shared(options, source, served, project.files[0].encoding)
