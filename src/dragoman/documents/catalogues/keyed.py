"""What the catalogues with nested or dotted keys share: JSON, YAML, .properties and Fluent."""

import re
from dataclasses import replace

from dragoman.documents.core.document import Reading
from dragoman.documents.core.splice import Splice
from dragoman.documents.messages.message import Message, add_message
from dragoman.documents.plurals.plural_groups import Slot
from dragoman.text import languages
from dragoman.text.plural_rules import CATEGORIES

MAX_KEY = 2000
"""The limit on a key's path. It repeats its parents' keys, in memory for each value under it."""

# i18next's $t(key) and vue-i18n's @:key stand for another message. Symfony, Laravel and vue-i18n
# put | between plural forms, each of which may begin with the range of numbers that it is for.
_RANGE = r"(?:[\[\]]-?(?:\d+|Inf|\*), ?\+?(?:\d+|Inf|\*)[\[\]]|\{\d+(?:, ?\d+)*\}) ?"
LIBRARY_MARKUP = re.compile(
    r"(?P<atom>\$t\((?:[^()]|\([^()]{0,200}\)){1,300}\)"
    r"|(?<!\w)@(?:\.\w{1,20})?:(?:[\w.-]*\w|\([\w.-]{1,200}\)))"
    rf"|(?P<break>^{_RANGE}(?=[^|]*\|{_RANGE})| ?\| ?(?:{_RANGE})?)"
    r"|\{[^{}]{0,200}\}|<[^<>]{0,500}>|://\S+|`[^`]{0,200}`"
)
_FORBIDS = re.compile(
    r"(?:do not|don['’]t|not be|never) (?:translate|locali[sz]e)d?\b", re.IGNORECASE
)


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
    message = add_message(splice, at, text, markup=LIBRARY_MARKUP)
    message.key, message.plural = key, slot.name if slot.name in CATEGORIES else ""
    message.set_number(slot.number, slot.singular)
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
