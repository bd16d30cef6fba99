"""Forms of address: which one a text shows, and whom a source speaks to."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from dragoman.errors import InputError
from dragoman.text.languages import language, name

Formality = Literal["formal", "informal"]
FORMS: tuple[Formality, Formality] = ("formal", "informal")
_MAJORITY = 2 / 3
_NEVER = "(?!)"
_OPENING = r"(?:^|[.!?:…]\s|[„“«\"(¿¡])[\W\d_]{0,8}"
_CLAUSE = r"(?:^|[.!?:…,;]\s|\s[-–—]\s|[„“«\"(¿¡])[\W\d_]{0,8}"


def other(form: Formality) -> Formality:
    return "informal" if form == "formal" else "formal"


class Addressee(NamedTuple):
    """What a source says about its reader. A field is None if the language does not tell."""

    you: bool | None = None
    several: bool = False
    third: bool = True
    """Whether it may also speak of somebody or something else."""
    command: bool | None = None
    subject: bool = True
    """Whether it may say what the reader does. If not, the reader's verbs are commands."""
    opens: bool = False
    """Whether the source begins with a word for the reader."""


class Shown(NamedTuple):
    sure: set[Formality]
    possible: set[Formality]
    """The forms shown only by words that could also refer to a third person."""


class Address:
    """One language's table in address.toml, which describes the keys."""

    def __init__(self, table: dict[str, Any]) -> None:
        self._table = table
        self.has_forms = "formal" in table
        self.plural_is_formal: bool = table.get("plural_is_formal", False)
        self.drops_pronouns: bool = table.get("drops_pronouns", False)
        pairs = [entry.replace("_", " ").split("/") for entry in table.get("verbs", "").split()]
        self._verbs = {"informal": [p[0] for p in pairs], "formal": [p[1] for p in pairs]}
        self._patterns: dict[str, re.Pattern[str]] = {}

    def shown(self, text: str, addressee: Addressee = Addressee()) -> Shown:  # noqa: B008
        shown = Shown(set(), set())
        plain = self._pattern("neither").sub("x ", text)
        verbs = self._pattern("no_command").sub("x", plain)
        for form in FORMS:
            shared = addressee.you is not False and self._has(f"{form}_or_third", plain)
            command = addressee.command is not False and self._has(f"{form}_verbs", verbs)
            if (
                self._has(form, self._pattern(f"{form}_or_third").sub("x", plain))
                or (shared and self._is_the_reader(addressee))
                or (command and addressee.command)
            ):
                shown.sure.add(form)
            elif shared or command:
                shown.possible.add(form)
        return shown

    def not_of(self, form: Formality, text: str, addressee: Addressee) -> list[range]:
        """The words that look like this form of address, but are not known to be it."""
        keys = ["neither"] if self._is_the_reader(addressee) else ["neither", f"{form}_or_third"]
        return [range(*found.span()) for key in keys for found in self._pattern(key).finditer(text)]

    def _is_the_reader(self, addressee: Addressee) -> bool:
        """Whether a word that could refer to a third person must refer to the reader here."""
        opens = addressee.opens and not self.drops_pronouns
        return bool(addressee.you) and (opens or not addressee.third)

    def rules(self, form: Formality) -> list[list[str]]:
        """The rewriting rules that put a sentence into this form of address."""
        rules: list[list[str]] = self._table.get(f"to_{form}", [])
        words = self._table.get("words", {}) | {"command": "|".join(self._verbs["informal"])}
        for word, pattern in words.items():
            rules = [[rule[0].replace(f"<{word}>", f"(?:{pattern})"), *rule[1:]] for rule in rules]
        return rules

    def inflected(self, inflections: str, word: str) -> str:
        """Applies each of the inflections, whose names are joined by underscores."""
        new = word.lower()
        if inflections == "command":
            new = self._verbs["formal"][self._verbs["informal"].index(new)]
        for inflection in inflections.split("_") if inflections != "command" else ():
            for entry in self._table["inflections"][inflection].split():
                old, _, ending = entry.rpartition(">")
                if found := compiled(f"(?:{old})$").search(new):
                    new = new[: found.start()] + found.expand(ending)
                    break
        return new[:1].upper() + new[1:] if word[:1].isupper() else new

    def weighty_words(self, text: str) -> int:
        return len(self._pattern("weighty").findall(text))

    def disagrees(self, text: str) -> bool:
        """Whether a pronoun of one form has a verb of the other."""
        return self._has("disagreement", text)

    def addressee(self, source: str) -> Addressee:
        """What a source text in this language says about its reader."""
        several = self._has("several", source)
        if "you" not in self._table:
            you = True if several or self.shown(source).sure else None
            return Addressee(you, several)
        cues = {key: self._has(key, source) for key in ("third", "command", "subject", "opens")}
        return Addressee(several or self._has("you", source), several, **cues)

    def examples(self, form: Formality, several: bool = False) -> list[str]:
        """Sentences in this form. The nth one means the same in every language."""
        table = self._table
        plural = table.get(f"{form}_plural_examples", table.get("plural_examples"))
        own: list[str] = table.get(f"{form}_examples", table.get("examples", []))
        return list(plural) if several and plural else own

    def is_piece_of(self, form: Formality, piece: str) -> bool:
        """Whether a model's piece, with a space if it begins a word, gives the form away."""
        return bool(self._pattern(f"{form}_pieces").fullmatch(piece))

    def _has(self, key: str, text: str) -> bool:
        return bool(self._pattern(key).search(text))

    def _pattern(self, key: str) -> re.Pattern[str]:
        if key not in self._patterns:
            sources = self._table.get(key, [])
            if key.endswith("_verbs") and (verbs := self._verbs[key.removesuffix("_verbs")]):
                lead = self._table.get("before_verb", _NEVER)
                sources = [rf"(?:<clause>|\b(?:{lead})\s)(?:{'|'.join(verbs)})\b(?!['’])"]
            self._patterns[key] = compiled("|".join(f"(?:{each})" for each in sources) or _NEVER)
        return self._patterns[key]


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compiles a pattern from address.toml, with its <opening> and <clause> filled in."""
    whole = pattern.replace("<opening>", _OPENING).replace("<clause>", _CLAUSE)
    return re.compile(whole, re.IGNORECASE)


@lru_cache(256)
def address_of(code: str | None) -> Address:
    """A language with no data gets an empty table, which finds no form of address."""
    return Address(_languages().get(language(code or ""), {}))


def check_formality(form: object, target: str | None, is_told: bool = False) -> None:
    """`is_told` says that the model can be told the form, and so needs no data on the language."""
    if form is None:
        return
    if form not in FORMS:
        raise InputError(f"there is no formality {form!r}; choose formal or informal")
    if not target:
        raise InputError(
            "formality needs the target language, which the model does not name; give --to"
        )
    if not is_told and not address_of(target).has_forms:
        known = sorted(name(code) for code, table in _languages().items() if "formal" in table)
        raise InputError(
            f"formality is not available for {name(target)} ({target}), only for "
            f"{', '.join(known)}; leave it out"
        )


def prevailing(texts: Iterable[str], language: str) -> Formality | None:
    """The form of at least two thirds of the texts that show one, if there is such a form."""
    address = address_of(language)
    if not address.has_forms:
        return None
    # A word that may be a third person's is no evidence, and a command is.
    reader = Addressee(you=False, command=True)
    counts = Counter(form for text in texts for form in address.shown(text, reader).sure)
    return next((form for form in counts if counts[form] >= _MAJORITY * counts.total()), None)


@cache
def _languages() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name("address.toml").read_text(encoding="utf-8"))
