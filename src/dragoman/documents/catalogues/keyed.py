"""What the catalogues with nested or dotted keys share: JSON, YAML, .properties and Fluent."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from dragoman.documents.core.document import OtherFormat, Reading
from dragoman.documents.core.splice import Splice
from dragoman.documents.messages.message import Message, add_message
from dragoman.documents.messages.values import is_prose
from dragoman.documents.plurals.plural_groups import Slot
from dragoman.text import languages
from dragoman.text.plural_rules import CATEGORIES

MAX_KEY = 2000
"""The limit on a key's path. It repeats its parents' keys, in memory for each value under it."""

# i18next's $t(key) and vue-i18n's @:key stand for another message. Symfony, Laravel and vue-i18n
# put | between plural forms, each of which may begin with the range of numbers that it is for.
_RANGE = r"(?:[\[\]]-?(?:\d+|Inf|\*), ?\+?(?:\d+|Inf|\*)[\[\]]|\{\d+(?:, ?\d+)*\}) ?"
LIBRARY_SYNTAX = re.compile(
    r"(?P<atom>\$t\((?:[^()]|\([^()]{0,200}\)){1,300}\)"
    r"|(?<!\w)@(?:\.\w{1,20})?:(?:[\w.-]*\w|\([\w.-]{1,200}\)))"
    rf"|(?P<break>^{_RANGE}(?=[^|]*\|{_RANGE})| ?\| ?(?:{_RANGE})?)"
    r"|\{[^{}]{0,200}\}|<[^<>]{0,500}>|://\S+|`[^`]{0,200}`"
)
_FORBIDS = re.compile(
    r"(?:do not|don['’]t|not be|never) (?:translate|locali[sz]e)d?\b", re.IGNORECASE
)
_FOLDERS = re.compile(r"_?(?:locales?|i18n|l10n|langs?|languages|translations?|messages|nls)")
_STEMS = re.compile(r"messages|bundle|strings|labels|texts|translations?|locali[sz]ation|i18n$")
_SETTINGS = re.compile(
    r"(?:mkdocs|(?:docker-)?compose|_?config|application|bootstrap|gradle|log4j2?|logging|pubspec"
    r"|action|chart|values|openapi|swagger|crowdin|l10n|i18n-tasks|settings|_?toc|sonar-project)"
    r"(?:[-_.](?!messages).*)?"
)
_SHORTEST_UNNAMED = 3


def check_key(splice: Splice, at: int, key: str) -> str:
    if len(key) > MAX_KEY:
        raise splice.error(at, f"a key's path has over {MAX_KEY:,} characters; shorten it")
    return key


def wants(reading: Reading, *names: str) -> bool:
    """Whether a message with several names is wanted. A plural form has its own and its group's."""
    if not (reading.keys or reading.skip_keys):
        return True
    chosen, skipping = replace(reading, skip_keys=()), replace(reading, keys=())
    return any(map(chosen.wants, names)) and all(map(skipping.wants, names))


def form_message(splice: Splice, at: int, text: str, key: str, slot: Slot) -> Message:
    message = add_message(splice, at, text, syntax=LIBRARY_SYNTAX)
    message.key, message.plural = key, slot.name if slot.name in CATEGORIES else ""
    message.set_number(slot.number)
    return message


def is_forbidden(value: str, note: str) -> bool:
    """Whether a note says not to translate the whole value, and not just a name in it."""
    if not (found := _FORBIDS.search(note)):
        return False
    rest = note[: found.start()] + note[found.end() :]
    is_all = re.fullmatch(r"(?:\W|please|this|string|message|it|should|must)*", rest.lower())
    return bool(is_all) or f" {value.strip()} " in " {} ".format(re.sub("[\n,.\"“”']", " ", rest))


def known_language(label: str) -> str | None:
    """The language of a code such as de or pt_BR. Three letters alone are often a word ("new")."""
    if not re.fullmatch(
        r"[a-z]{2}|[a-z]{2,3}(?:[-_](?:[A-Za-z]{2}|[A-Z][a-z]{3}|\d{3})){1,2}", label
    ):
        return None
    code = languages.normalise(label)
    return code if languages.name(code) != code else None


def check_is_catalogue(reading: Reading, values: Sequence[tuple[str, str]], is_plain: bool) -> None:
    """Refuses a folder's file that neither its path nor its keys and values show to be messages.

    `is_plain` is false if it has what settings and data have, such as numbers or lists of records.
    """
    path = PurePosixPath(reading.name)
    ending = re.search(r"(?:^|[._-])([a-z]{2}(?:[-_](?:[A-Z]{2}|[A-Z][a-z]{3}))*)$", path.stem)
    language = known_language(ending[1]) if ending else None
    folders = [part.lower() for part in path.parts[-4:-1]]
    is_source = any(
        code and languages.same(code, reading.source or "en")
        for code in (language, known_language(path.parent.name))
    )
    is_named = _STEMS.search(path.stem.lower()) or any(map(_FOLDERS.fullmatch, folders))
    prose = [value for key, value in values if is_prose(value, key)]
    if _SETTINGS.fullmatch(path.stem.lower()) and not (is_source and is_named):
        is_catalogue = False
    elif is_named or (language and is_source):
        is_catalogue = 2 * len(prose) >= len(values)
    else:
        worded = sum(map(_is_worded, prose))
        is_catalogue = is_plain and worded >= max(_SHORTEST_UNNAMED, 0.8 * len(values))
    if not is_catalogue:
        raise OtherFormat(None, "no message catalogue; to translate it, give it alone")
    if language and reading.source and not languages.same(language, reading.source):
        raise OtherFormat(None, f"its name says that it is in {languages.name(language)}")


def _is_worded(value: str) -> bool:
    return not value.isascii() or bool(
        re.match(r"[A-Z][a-z]+\W*$|.*?\w,? [A-Za-z]{2}", value[:200])
    )
