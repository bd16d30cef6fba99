"""What the names of a table's columns say: which holds the keys, and which each language."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from dragoman.documents.catalogues.keyed import known_language
from dragoman.text import languages

_KEY = re.compile(r"(?:(?:string|message|msg|resource|text|term) ?)?(?:keys?|id|identifier)|name")
_NOTE = re.compile(r"(?:\w+ )?(?:comments?|notes?|context|description|desc)")
_LIMIT = re.compile(r"max(?:imum)? ?(?:length|len|chars|characters)|(?:char(?:acter)? )?limit")
_VALUES = {"value", "text", "message", "string"}
_ROLES = {
    "source": "source source_text source_string original msgid".split(),
    "target": "target target_text target_string translation translated_text msgstr".split(),
}
_CODE = r"[A-Za-z]{2,3}(?:[-_](?:[A-Za-z]{2}|[A-Z][a-z]{3}|\d{3})){0,2}"
# The code is the whole name, or is in brackets, or ends or begins it.
_LABELS = [
    re.compile(pattern)
    for pattern in (
        rf"()({_CODE})()",
        rf"(.*[(\[])({_CODE})([)\]])",
        rf"(.+?[ _.:-])({_CODE})()",
        rf"()({_CODE})([ _.:-].+)",
    )
]
# Codes that more often head a column as words.
_WORDS = {"id", "no", "nr", "to", "is", "as", "an", "or", "so", "be", "my", "os", "am", "ts"}


class Language(NamedTuple):
    """A column with the text of one language."""

    position: int
    code: str
    """A language code, or "source" or "target" where the column is named so."""
    field: str
    """The rest of its name, as `title` in title_en. Columns with one field belong together."""
    before: str
    label: str
    after: str

    def name_for(self, target: str) -> str:
        """The name of a new column that belongs with this one."""
        before, label = self.before, self.label
        if self.code == "source":
            name = "target"
        elif not re.fullmatch(_CODE, label):
            name = languages.name(target).lower() if label.islower() else languages.name(target)
        else:
            name = languages.conventional(target, "_" if "_" in label else "-")
            # As in Unity's English(en).
            if not self.field and before:
                before = languages.name(target) + before[len(before.rstrip(" ([")) :]
        name = name.upper() if label.isupper() else name
        name = name[0].upper() + name[1:] if label.istitle() else name
        return before + name + self.after


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", name.lower()).strip()


def _first(names: Sequence[str], pattern: re.Pattern[str]) -> int | None:
    return next((i for i, name in enumerate(names) if pattern.fullmatch(_words(name))), None)


def key_column(names: Sequence[str], with_name: bool) -> int | None:
    """In a plain table, a column called `name` holds text."""
    found = [i for i, name in enumerate(names) if _KEY.fullmatch(_words(name))]
    # Unity has both Key and Id.
    found.sort(key=lambda i: ("key" not in names[i].lower(), _words(names[i]) == "name"))
    return next((i for i in found if with_name or _words(names[i]) != "name"), None)


def value_column(names: Sequence[str]) -> int | None:
    """Of a catalogue with one language, whose column does not name it."""
    found = [i for i, name in enumerate(names) if name.lower() in _VALUES]
    return found[0] if len(found) == 1 else None


def note_column(names: Sequence[str]) -> int | None:
    return _first(names, _NOTE)


def limit_column(names: Sequence[str]) -> int | None:
    return _first(names, _LIMIT)


def language_columns(names: Sequence[str], asked: Sequence[str | None]) -> list[Language]:
    """`asked` are the languages of the run, whose codes count even if they look like words."""
    key = key_column(names, False)
    found = (_language(i, name.strip(), asked) for i, name in enumerate(names) if i != key)
    return [column for column in found if column]


def _language(index: int, name: str, asked: Sequence[str | None]) -> Language | None:
    if len(name) > 100:
        return None
    for role, spellings in _ROLES.items():
        if _words(name).replace(" ", "_") in spellings:
            return Language(index, role, "", "", name, "")
    for pattern in _LABELS:
        if not (found := pattern.fullmatch(name)):
            continue
        before, label, after = found.groups()
        code = languages.normalise(label)
        is_asked = any(each and languages.same(code, each) for each in asked)
        is_known = known_language(languages.conventional(code)) and label.lower() not in _WORDS
        if is_asked or (is_known and len(re.split("[-_]", label)[0]) == 2):
            field = _words(before + after)
            in_words = after in (")", "]") and _is_name(before.partition("(")[0].rstrip("[ "))
            return Language(index, code, "" if in_words else field, before, label, after)
    if _is_name(plain := name.partition("(")[0].strip()):
        return Language(index, languages.named(plain) or "", "", "", name, "")
    return None


def _is_name(label: str) -> bool:
    return len(label) > 3 and not re.search("[-_]", label) and bool(languages.named(label))
