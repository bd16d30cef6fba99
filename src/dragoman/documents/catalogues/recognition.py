"""Tells a folder's message catalogues from settings and data that have the same suffix."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from dragoman.documents.catalogues.keyed import known_language
from dragoman.documents.core.document import OtherFormat, Reading
from dragoman.documents.messages.values import is_prose
from dragoman.text import languages

_FOLDERS = re.compile(r"_?(?:locales?|i18n|l10n|langs?|languages|translations?|messages|nls)")
_STEMS = re.compile(r"messages|bundle|strings|labels|texts|translations?|locali[sz]ation|i18n$")
_SETTINGS = re.compile(
    r"(?:mkdocs|(?:docker-)?compose|_?config|application|bootstrap|gradle|log4j2?|logging|pubspec"
    r"|action|chart|values|openapi|swagger|crowdin|l10n|i18n-tasks|settings|_?toc|sonar-project)"
    r"(?:[-_.](?!messages).*)?"
)
_SHORTEST_UNNAMED = 3
NO_CATALOGUE = "no message catalogue; to translate it, give it alone"


def check_is_catalogue(reading: Reading, values: Sequence[tuple[str, str]], is_plain: bool) -> None:
    """Refuses a folder's file that neither its path nor its keys and values show to be messages.

    `is_plain` is false if it has what settings and data have, such as numbers or lists of records.
    """
    path = PurePosixPath(reading.name)
    ending = re.search(r"(?:^|[._-])([a-z]{2}(?:[-_](?:[A-Z]{2}|[A-Z][a-z]{3}))*)$", path.stem)
    language = known_language(ending[1]) if ending else None
    folders = [part.lower() for part in path.parts[-4:-1]]
    codes = language, known_language(path.parent.name)
    is_source = any(is_source_language(reading, code) for code in codes)
    is_named = _STEMS.search(path.stem.lower()) or any(map(_FOLDERS.fullmatch, folders))
    prose = [value for key, value in values if is_prose(value, key)]
    if _SETTINGS.fullmatch(path.stem.lower()) and not (is_source and is_named):
        is_catalogue = False
    elif is_named or (language and is_source):
        is_catalogue = 2 * len(prose) >= len(values)
    else:
        worded = sum(map(is_worded, prose))
        is_catalogue = is_plain and worded >= max(_SHORTEST_UNNAMED, 0.8 * len(values))
    if not is_catalogue:
        raise OtherFormat(None, NO_CATALOGUE)
    check_language(reading, language)


def check_language(reading: Reading, language: str | None) -> None:
    """Refuses a folder's catalogue whose path names another language than the source."""
    if language and reading.source and not languages.same(language, reading.source):
        raise OtherFormat(None, f"its name says that it is in {languages.name(language)}")


def is_source_language(reading: Reading, code: str | None) -> bool:
    return bool(code and languages.same(code, reading.source or "en"))


def is_folder_for_messages(name: str) -> bool:
    return bool(_FOLDERS.fullmatch(name.lower()))


def is_among_messages(reading: Reading) -> bool:
    """Whether the path leaves little doubt, as en.json and locales/en/settings.json do."""
    path = PurePosixPath(reading.name)
    if is_source_language(reading, known_language(path.stem)):
        return True
    has_language = known_language(path.parent.name) is not None
    return has_language and is_folder_for_messages(path.parent.parent.name)


def is_named_for_messages(reading: Reading) -> bool:
    """Whether the file's name or one of its nearest folders suggests messages, or the source."""
    path = PurePosixPath(reading.name)
    folders = path.parts[-4:-1]
    codes = map(known_language, [*folders[-2:], *re.split("[._-]", path.stem)[-2:]])
    if any(is_source_language(reading, code) for code in codes):
        return True
    return bool(_STEMS.search(path.stem.lower())) or any(map(is_folder_for_messages, folders))


def is_worded(value: str) -> bool:
    return not value.isascii() or bool(
        re.match(r"[A-Z][a-z]+\W*$|.*?\w,? [A-Za-z]{2}", value[:200])
    )
