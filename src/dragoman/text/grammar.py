"""What is known of a language's writing: capitals, articles and endings."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal

from dragoman.text.languages import language


@dataclass(frozen=True)
class Grammar:
    """A language's entry in grammar.toml, where an underscore stands for a space."""

    stressed: str = ""
    """Words that are never an acronym, so that in capitals they are stressed."""
    dotted_i: bool = False
    """Whether the capital of i is İ."""
    compounds: bool = True
    """Whether a term may be part of a longer word."""
    determiners: list[str] = field(default_factory=list)
    """Each entry lists the forms of one determiner, for the genders and numbers of nouns."""
    before_vowel: dict[str, str] = field(default_factory=dict)
    """The determiners that are replaced before a vowel, each with its replacement."""
    either_way: str = ""
    """The letters that are a vowel at the start of some words, and not of others."""
    plurals: list[str] = field(default_factory=list)
    """Endings that are added, or after > replace another. A leading ¨ changes the last vowel."""
    loan_plural: str = ""
    """The plural ending of a word that is the same in the source language."""
    same_in_plural: list[str] = field(default_factory=list)
    """The endings of nouns whose plural may be the same as their singular."""
    has_cases: bool = False
    """Whether a plural's ending may also be a singular's, in another case."""
    umlauts: dict[str, str] = field(default_factory=dict)
    head: Literal["first", "last"] = "first"
    """The word of a phrase that takes the plural's ending."""
    capital_nouns: bool = False
    cases: dict[str, str] = field(default_factory=lambda: {"-": "s es x e n en er ern"})
    """The endings of nouns, which follow either number. Each ending of a key may be replaced by
    each of its value. A hyphen is no ending, and a star is any."""
    adjectives: dict[str, str] = field(default_factory=dict)
    verbs: dict[str, str] = field(default_factory=dict)
    """These two are like `cases`."""
    guesses: bool = True
    """Whether the endings are not all listed, so that a form may also end in any other way."""
    longest_ending: int = 4
    name_endings: str = "*"
    """What may follow an acronym or a name in mixed case."""
    stem_changes: str = ""
    verb_changes: str = ""
    """What may happen near the end of a stem that gets another ending, in the form e>ie."""
    doubles: bool = False
    """Whether a last consonant may be doubled before an ending."""
    gerund: str = ""
    """The ending of a verb form that other languages may render by the base form."""
    verb_prefixes: str = ""
    particles: str = ""
    """The prefixes that a verb may part with."""
    reflexives: str = ""
    """The pronouns that stand before a reflexive verb's base form."""
    subjects: str = ""
    """The pronouns that show that a verb beside them is finite."""
    bound_before: str = ""
    bound_after: str = ""
    """What makes another word of a term if a hyphen joins them, as in e-mail and add-on."""

    @cached_property
    def plural_rules(self) -> list[tuple[str, str]]:
        """The ending that each rule replaces, and the new one."""
        rules = [rule.lstrip("¨").rpartition(">")[::2] for rule in self.plurals]
        return [*rules, ("", self.loan_plural)] if self.loan_plural else rules

    def upper(self, text: str) -> str:
        # ẞ keeps Maße apart from Masse.
        return (text.replace("i", "İ") if self.dotted_i else text).replace("ß", "ẞ").upper()

    def lower(self, text: str) -> str:
        return (text.replace("I", "ı") if self.dotted_i else text).replace("İ", "i").lower()

    def capitalised(self, text: str) -> str:
        return self.upper(text[:1]) + text[1:]

    def plural_forms(self, term: str, source: str = "") -> list[str]:
        """Every plural that the endings allow. Most are not words, so a model has to choose."""
        if self.loan_plural and source and term.lower().endswith(source.split()[-1].lower()):
            return [*self.plural_forms(term), term + self.loan_plural]
        words = term.split(" ")
        at = 0 if self.head == "first" else len(words) - 1
        return [
            " ".join([*words[:at], form, *words[at + 1 :]]) for form in self._plurals(words[at])
        ]

    def _plurals(self, word: str) -> list[str]:
        forms = [word] if word.endswith(tuple(self.same_in_plural)) else []
        for rule in self.plurals:
            old, _, new = rule.lstrip("¨").rpartition(">")
            stem = self._with_umlaut(word) if rule.startswith("¨") else word
            if stem and stem.endswith(old) and (old or stem[-1] != new[:1]):
                forms.append(stem.removesuffix(old) + new)
        return list(dict.fromkeys(forms))

    def _with_umlaut(self, word: str) -> str:
        found = re.search(rf"(?<![aeo])({'|'.join(self.umlauts)})[^aeiouäöü]+(?:e[lnr])?$", word)
        return (
            word[: found.start()] + self.umlauts[found[1]] + word[found.end(1) :] if found else ""
        )

    def determiner(self, text: str) -> tuple[int, list[str]]:
        """Where the determiner that ends a text begins, and all its forms."""
        plain, best = self.lower(text[-20:]).replace("’", "'").rstrip(), ""
        found: list[str] = []
        for forms in map(str.split, self.determiners):
            for form in (form.replace("_", " ") for form in forms):
                before = plain.removesuffix(form)
                if before != plain and not before[-1:].isalnum() and len(form) >= len(best):
                    found, best = (found if form == best else []) + forms, form
        start = len(text.rstrip()) - len(best) if best else len(text)
        return start, [form.replace("_", " ") for form in dict.fromkeys(found)]

    def goes_before(self, form: str, word: str) -> bool:
        """Whether a determiner's form may stand before the word, by its first sound."""
        letter = unicodedata.normalize("NFD", word[0].lower())[0]
        if letter in self.either_way or word[0].isdigit():
            return True
        if letter in "aeiouœæ":
            return form.replace(" ", "_") not in self.before_vowel
        return not form.endswith("'")


@lru_cache(256)
def grammar_of(code: str | None) -> Grammar:
    return Grammar(**_languages().get(language(code or ""), {}))


@cache
def _languages() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name("grammar.toml").read_text(encoding="utf-8"))
