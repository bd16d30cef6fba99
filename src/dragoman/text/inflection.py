"""Tells which words are forms of a term. The pipeline, `check` and the glossary's search share it.

The forms come from the endings in grammar.toml. They include some that are no words, since no
dictionary says which declension a term has.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from dragoman.text.grammar import Grammar, grammar_of
from dragoman.text.languages import MARKS, UNSPACED
from dragoman.text.sentences import Span

LETTER = rf"(?:[^\W_{UNSPACED}]|[{MARKS}])"
"""A letter or digit of a script that puts spaces between words."""
_IS_LETTER = re.compile(LETTER)
_SEPARATOR = re.compile(r"(\s+|[-‐‑])")
_SPELLINGS = {
    **dict.fromkeys("'’ʼ", "['’ʼ]"),
    **dict.fromkeys("её", "[её]"),
    **dict.fromkeys("șş", "[șş]"),
    **dict.fromkeys("țţ", "[țţ]"),
    "ß": "(?:ß|ss)",
}
_GLUED = re.compile(r"%(?:\d\d?\$[sd]|[sd](?=[A-Z]))")
_SHORTEST_STEM = 3
SHORTEST_PART = 3  # Of a compound, beside the term.
_CHANGING = 4  # A stem changes only in this many of its last letters.


def is_name(word: str) -> bool:
    """Whether it is an acronym or in mixed case, and so keeps each of its letters."""
    return any(part[1:] != part[1:].lower() for part in re.split(r"\W", word))


def parts_of(term: str) -> list[str]:
    """Its words, with the spaces and hyphens between them."""
    return _SEPARATOR.split(term)


def with_capital(term: str, grammar: Grammar) -> str:
    """As it begins a sentence. A name such as iPhone does so in a small letter."""
    return term if is_name(parts_of(term)[0]) else grammar.capitalised(term)


def places(term: str, text: str, language: str | None) -> list[Span]:
    """Where a text has the term or one of its forms. Both must have composed accents."""
    pattern = _pattern(term, language, text.isupper())
    return [Span(*found.span()) for found in pattern.finditer(unglued(text))]


def unglued(text: str) -> str:
    """Blots the letter of a directive that a word follows directly, as in %1$sShow."""
    return _GLUED.sub(lambda found: found[0][:-1] + "%", text) if "%" in text else text


def misfit(term: str, text: str, language: str | None) -> Span | None:
    """Where the term stands in its base form, though the words beside it rule that out."""
    grammar = grammar_of(language)
    verb = verb_of(term, grammar)
    is_reflexive = _without_reflexive(term, grammar) != term
    wrong_after = grammar.reflexives.split() if is_reflexive else []
    if is_reflexive or particle_of(verb, grammar):
        wrong_after += grammar.subjects.split()
    if not grammar.before_vowel and not wrong_after:
        return None
    for found in re.finditer(rf"(?<!{LETTER}){_spelt(term)}(?!{LETTER})", text, re.IGNORECASE):
        before = text[max(0, found.start() - 20) : found.start()]
        start, forms = grammar.determiner(before)
        article = grammar.lower(before[start:]).strip().replace("’", "'")
        following = re.match(r" (\w+)", text[found.end() : found.end() + 20])
        if forms and not grammar.goes_before(article, term):
            return Span(*found.span())
        if following and following[1].lower() in wrong_after:
            return Span(*found.span())
    return None


def base_forms(word: str, grammar: Grammar, adjectives: bool = False) -> Iterator[str]:
    """The word, which is in small letters, and each noun that it may be a form of."""
    yield word
    rules = [*grammar.plural_rules, *_rules(grammar.cases)]
    rules += _rules(grammar.adjectives) if adjectives else []
    stems = [(word[: len(word) - len(new)], old) for old, new in rules if word.endswith(new)]
    for stem, old in stems:
        # A Korean letter is a whole syllable.
        if len(stem + old) >= (2 if word >= "\uac00" else _SHORTEST_STEM):
            yield stem + old
            yield from [stem[:-1]] if grammar.doubles and stem[-1:] == stem[-2:-1] else ()
            yield from [_without_umlaut(stem, grammar) + old] if grammar.umlauts else ()


def _without_umlaut(stem: str, grammar: Grammar) -> str:
    for plain, changed in grammar.umlauts.items():
        if changed in stem[-6:]:
            return plain.join(stem.rsplit(changed, 1))
    return stem


def _rules(table: Mapping[str, str]) -> list[tuple[str, str]]:
    return [
        (old.strip("-"), new.strip("-"))
        for olds, news in table.items()
        for old in olds.split()
        for new in news.split()
    ]


def _inflected(word: str, table: Mapping[str, str], changes: str) -> Iterator[str]:
    """A star in a form stands for any ending."""
    for old, new in _rules(table):
        stem = word[: len(word) - len(old)]
        if word.endswith(old) and (len(stem) >= 2 or not old or word >= "\u3040"):
            yield from (each + new for each in _stems(stem, changes))


def _stems(stem: str, changes: str) -> Iterator[str]:
    yield stem
    for old, new in (change.split(">") for change in changes.split()):
        if (at := stem.rfind(old, max(0, len(stem) - _CHANGING))) >= 0:
            yield stem[:at] + new + stem[at + len(old) :]


def is_infinitive(word: str, grammar: Grammar) -> bool:
    """Whether it ends like a verb's base form. Some nouns do too."""
    endings = tuple(old for olds in grammar.verbs for old in olds.split())
    return len(word) > _SHORTEST_STEM and word.lower().endswith(endings)


def verb_of(term: str, grammar: Grammar) -> str:
    """The term's word that may be a verb in its base form, or else an empty string."""
    words = _without_reflexive(term, grammar).split()
    word = words[0 if grammar.head == "first" else -1]
    return word if word.islower() and is_infinitive(word, grammar) else ""


def conjugated(verb: str, grammar: Grammar) -> list[str]:
    """The forms that the verb has if it is regular."""
    forms = _inflected(verb, grammar.verbs, "")
    return list(dict.fromkeys(form for form in forms if "*" not in form))


def particle_of(verb: str, grammar: Grammar) -> str:
    """The prefix that a verb may part with, as "anmelden" does in "melden Sie sich an"."""
    fitting = (p for p in grammar.particles.split() if verb.startswith(p) and verb[len(p) + 4 :])
    return max(fitting, key=len, default="")


def _without_reflexive(term: str, grammar: Grammar) -> str:
    """The pronoun changes with the subject, and may stand anywhere."""
    pronouns = "|".join(map(_spelt, grammar.reflexives.split()))
    bare = re.sub(rf"(?i)^(?:{pronouns})(?:\s+|(?<=['’]))", "", term) if pronouns else term
    return bare if any(is_infinitive(word, grammar) for word in bare.split()) else term


@lru_cache(4096)
def _pattern(term: str, language: str | None, in_capitals: bool) -> re.Pattern[str]:
    grammar = grammar_of(language)
    pieces = parts_of(_without_reflexive(term.strip(), grammar))
    words = [_word(word, grammar, in_capitals) if word else "" for word in pieces[::2]]
    joints = [r"[\s‐‑-]+" if joint.isspace() else "[-‐‑]" for joint in pieces[1::2]]
    pattern = "".join(word + joint for word, joint in zip(words, [*joints, ""], strict=True))

    if _IS_LETTER.match(pieces[0]):
        if is_name(pieces[0]) or not grammar.compounds:
            pattern = f"(?<!{LETTER}){pattern}"
        elif not grammar.guesses:  # Other languages may have prefixes of any length.
            pattern = f"(?:(?<!{LETTER})|(?<={LETTER}{{{SHORTEST_PART}}})){pattern}"
    if _IS_LETTER.match(pieces[-1][-1:]):
        goes_on = grammar.compounds and not is_name(pieces[-1])
        end = f"(?!{LETTER})"
        # Only the whole term begins a compound. Its stem alone begins too many other words.
        whole = f"(?<={_fixed_width(pieces[-1][-3:])})"
        pattern += f"(?:{end}|{whole}(?={LETTER}{{{SHORTEST_PART}}}))" if goes_on else end
    return re.compile(pattern, re.IGNORECASE)


def _fixed_width(text: str) -> str:
    return "".join(re.escape(c) if c == "ß" else _spelt(c) for c in text)


def _word(word: str, grammar: Grammar, in_capitals: bool) -> str:
    """A pattern for the word's forms."""
    if is_name(word):
        letters = _spelt(word.upper() if in_capitals else word)
        endings = _any_of(grammar.name_endings.split(), grammar)
        # An ending in capitals would make another word of an acronym.
        is_open = "*" in grammar.name_endings
        endings = f"(?-i:(?![A-ZА-Я])){endings}" if is_open or not in_capitals else endings
        return f"(?-i:{letters})(?:{endings})?"
    small = grammar.lower(word)
    numbers = [
        small,
        *grammar.plural_forms(small),
        *filter(None, [grammar.loan_plural and small + grammar.loan_plural]),
    ]
    changes = grammar.stem_changes
    nouns = [*numbers, *(form for n in numbers for form in _inflected(n, grammar.cases, changes))]
    if grammar.guesses and _IS_LETTER.match(small[-1]):
        lost = min(2, max(0, len(small) - 4)) or int(len(small) > _SHORTEST_STEM)
        nouns += [f"{small[: len(small) - n]}*" for n in range(lost + 1)]
    others = [_any_of(list(_inflected(small, grammar.adjectives, changes)), grammar)]
    others.append(
        _verb(small, grammar) if is_infinitive(small, grammar) or word >= "\u3040" else ""
    )
    pattern = "|".join(filter(None, others))
    if pattern and grammar.capital_nouns and word != small and not in_capitals:
        pattern = f"(?-i:(?=[a-zäöü])(?<!{LETTER}))(?:{pattern})"  # A noun has no such forms.
    return f"(?:{'|'.join(filter(None, [_any_of(nouns, grammar), pattern]))})"


def _verb(verb: str, grammar: Grammar) -> str:
    def forms(word: str) -> str:
        return _any_of([word, *_inflected(word, grammar.verbs, grammar.verb_changes)], grammar)

    prefix = f"(?:{'|'.join(grammar.verb_prefixes.split())})?"
    if not (particle := particle_of(verb, grammar)):
        return prefix + forms(verb)
    rest = forms(verb.removeprefix(particle))
    parted = rf"{rest}(?=[^.!?;]{{0,200}}?(?<!{LETTER}){particle}(?!{LETTER}))"
    return f"(?:{particle}{prefix}{rest}|{parted}|{forms(verb)})"


def _any_of(forms: list[str], grammar: Grammar) -> str:
    """The longest first, so that a match takes in the whole ending."""
    any_ending = f"{LETTER}{{0,{grammar.longest_ending}}}"
    ordered = sorted(set(forms), key=lambda form: (-len(form), form))
    spelt = (_spelt(f[:-1]) + any_ending if f.endswith("*") else _spelt(f) for f in ordered)
    return f"(?:{'|'.join(spelt)})" if forms else ""


def _spelt(word: str) -> str:
    return "".join(_SPELLINGS.get(letter) or re.escape(letter) for letter in word)
