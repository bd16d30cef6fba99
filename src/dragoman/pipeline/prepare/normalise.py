"""Shows the model text like the text it learnt from. `restyle.py` puts the source's style back."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dragoman.checks.rules import negations
from dragoman.pipeline.model import Model
from dragoman.text.glossary import Glossary
from dragoman.text.grammar import grammar_of
from dragoman.text.inflection import is_name, parts_of
from dragoman.text.protected import protected_spans
from dragoman.text.quotes import TYPOGRAPHIC_QUOTES
from dragoman.text.sentences import Span
from dragoman.text.tokenizer import Vocabulary

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u2060\ufeff"))
_ODD_SPACE = re.compile("[\u00a0\u1680\u2000-\u200a\u202f\u205f]")
# Unicode decomposes none of these.
_PLAINER = {
    **dict.fromkeys("‐‑‒−–—―", "-"),
    **dict.fromkeys("‘’‚‛‹›´ʼ", "'"),
    **dict.fromkeys(TYPOGRAPHIC_QUOTES + "‟", '"'),
    **{"œ": "oe", "Œ": "Oe", "æ": "ae", "Æ": "Ae", "ß": "ss", "ẞ": "SS", "…": "..."},
}
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")
# French puts a space inside its quotes.
_BEFORE_A_SENTENCE = re.compile(r'(?:^\W*|[.!?]"? +"?|[:,.!?] +["«] ?|[:.!?] +- )$')
_DRAWN_OUT = re.compile(r"([^\W\d_])\1{3,}")
_REPEATED = re.compile(
    r"(?<!\w)(?P<once>[^\W\d]{1,20}(?: [^\W\d]{1,20}){0,3}?)(?:[ ,-]+(?P=once)\b){3,}",
    re.IGNORECASE,
)
# Capitals in a row, a letter that is drawn out, or a character other than ASCII and the letters of
# Latin-1. Other scripts' capitals are many, so those take the long way.
_HINT = re.compile(r"[^ -~À-ÖØ-öø-ÿ]|[A-ZÀ-Þ]{2}|([^\W\d_])\1\1\1")
# A unit after its number, the s of GPUs, and ß.
_SMALL_AMONG_CAPITALS = re.compile(r"(?<=\d) ?[^\W\d]{1,3}\b(?<![A-Z]{2})|(?<=[A-Z]{2})s\b|ß")
_MOST_PIECES = 2  # A word that is cut into more pieces is not one that the model knows.


class Repetition(NamedTuple):
    span: Span
    """Where the repeated words stand in the normalised text, which has them only once."""
    gaps: list[str]
    """The separator before each repetition."""
    in_capitals: bool


@dataclass
class Normalised:
    original: str
    text: str
    in_capitals: bool = False
    verbatim: list[str] = field(default_factory=list)
    """What keeps its letter case, if the rest is in capitals."""
    respelt: dict[str, str] = field(default_factory=dict)
    """The source's own spelling of each word that the model may copy."""
    stressed: list[Span] = field(default_factory=list)
    """The words of `text` that were in capitals among small ones."""
    repetitions: list[Repetition] = field(default_factory=list)


def normalise(text: str, model: Model, glossary: Glossary | None) -> Normalised:
    result = Normalised(text, text := _without_title_case(text, model, glossary))
    if _is_plain(text, model):
        return result
    kept = [Span(*span[:2]) for span in protected_spans(text)]
    terms = list(glossary.find(text)) if glossary else []
    kept += [Span(*term[:2]) for term in terms if term.keep or term.is_name]
    parts = list(_parted(text, kept))
    result.verbatim = [part for part, is_prose in parts if not is_prose]
    result.verbatim += [word for term in terms for word in parts_of(term.target) if is_name(word)]
    letters = _SMALL_AMONG_CAPITALS.sub("", " ".join(part for part, is_prose in parts if is_prose))
    result.in_capitals = letters.isupper() and sum(map(str.isupper, letters)) > 1

    result.text = ""
    for part, is_prose in parts:
        if is_prose:
            _add_words(result, _plain_characters(part, model, result.respelt), model)
        else:
            result.text += part
    return result if result.text.strip() else Normalised(result.original, result.original)


def _is_plain(text: str, model: Model) -> bool:
    """Most sentences have nothing to normalise, and this rules them out quickly."""
    if _HINT.search(text):
        return False
    if not text.isascii() and (model.lost(text) or not unicodedata.is_normalized("NFC", text)):
        return False
    # Words that are repeated stand four times at least.
    words = text.lower().replace("-", " ").replace(",", " ").split()
    return len(set(words)) + 2 > len(words) or not _REPEATED.search(text)


def _without_title_case(text: str, model: Model, glossary: Glossary | None) -> str:
    """Lowers A Label Like This. Two words, or any uncommon word, may be a name, and so stay."""
    first, *rest = text.split(" ")
    if len(rest) < 2 or not all(word.istitle() or len(word) < 4 for word in rest):
        return text
    bare = [word.rstrip(".:…") for word in (first, *rest)]
    if not all(word.isalpha() and _usual_case(word.upper(), model).islower() for word in bare):
        return text
    if glossary and any(term.keep or term.is_name for term in glossary.find(text)):
        return text
    return " ".join([first, *(w.lower() if w.istitle() and w[1:] else w for w in rest)])


def _parted(text: str, kept: Sequence[Span]) -> Iterator[tuple[str, bool]]:
    """Each stretch of the text, and whether it is prose."""
    at = 0
    for start, end in sorted(kept):
        yield text[at:start], True
        yield text[max(at, start) : end], False
        at = max(at, end)
    yield text[at:], True


def _plain_characters(text: str, model: Model, respelt: dict[str, str]) -> str:
    if text.isascii():
        return text

    def plainer(character: str) -> str:
        # Models have seen typewriter quotes far more often than any others.
        is_quote = character in f"{TYPOGRAPHIC_QUOTES}’" and _prefers_plain(character, model)
        if character.isalpha() or (model.carries(character) and not is_quote):
            return character
        other = _PLAINER.get(character, character)
        return other if all(map(model.carries, other)) else character

    def word(found: re.Match[str]) -> str:
        written = found[0]
        shown = unicodedata.normalize("NFC", written).translate(_INVISIBLE)
        shown = "".join(map(plainer, _ODD_SPACE.sub(" ", shown)))
        if (bare := _bare(shown)) and bare != _bare(written):
            respelt[bare] = _bare(written)
        return shown

    return re.sub("[^ ]+", word, text)


def _prefers_plain(character: str, model: Model) -> bool:
    vocabulary = model.tokenizer.source
    return (
        vocabulary.commonness(f"a{_PLAINER[character]}s")
        > vocabulary.commonness(f"a{character}s") - 2
    )


def _bare(word: str) -> str:
    """The word without the quotes and stops around it."""
    return word.strip(f"{TYPOGRAPHIC_QUOTES}\"'‘’‹›.,;:!?()… \u00a0\u202f")


def _add_words(result: Normalised, text: str, model: Model) -> None:
    """A model cannot count, so words that are repeated are shown once."""
    at = 0
    for run in _REPEATED.finditer(text):
        _add_cased(result, text[at : run.start()], model)
        start = len(result.text)
        _add_cased(result, run["once"], model)
        gaps = re.findall(rf"([ ,-]+){re.escape(run['once'])}", run[0][len(run["once"]) :], re.I)
        result.repetitions.append(Repetition(Span(start, len(result.text)), gaps, run[0].isupper()))
        at = run.end()
    _add_cased(result, text[at:], model)


def _add_cased(result: Normalised, text: str, model: Model) -> None:
    grammar, words = grammar_of(model.source), list(_WORD.finditer(text))
    stressed = set() if result.in_capitals else _stressed(text, words, model)
    at = 0
    for index, word in enumerate(words):
        result.text += text[at : word.start()]
        shown = written = word[0]
        is_first = bool(_BEFORE_A_SENTENCE.search(result.text, max(0, len(result.text) - 8)))
        in_code = any(c.isdigit() for c in text[max(0, word.start() - 1) : word.end() + 1])
        if index in stressed:
            shown = grammar.lower(written)
        elif result.in_capitals and _is_upper(written) and not in_code:
            shown = _usual_case(written, model)
        elif result.in_capitals:
            result.verbatim.append(written)
        shown = grammar.capitalised(shown) if is_first and shown != written else shown
        if (known := _known_spelling(shown, is_first, model)) != shown:
            result.respelt[known] = shown
        if index in stressed:
            result.stressed.append(Span(len(result.text), len(result.text) + len(known)))
        result.text += known
        at = word.end()
    result.text += text[at:]


def _is_upper(word: str) -> bool:
    return word.replace("ß", "").isupper()


def _usual_case(word: str, model: Model) -> str:
    return usual_case(word, model.source, model.tokenizer.source)


def usual_case(word: str, language: str | None, vocabulary: Vocabulary) -> str:
    """The vocabulary knows whether "obama", "Obama" or "OBAMA" is the commoner."""
    grammar = grammar_of(language)
    stem, apostrophe, ending = word.partition("'")
    small = grammar.lower(stem)
    # Any word may begin a sentence, so a capital has to be clearly the commoner.
    # A word that the vocabulary has to spell out is more likely a name.
    is_common = len(vocabulary.cut(small)) <= _MOST_PIECES
    bonuses = {small: 1.0 if is_common else -1.0, grammar.capitalised(small): 0.0, stem: 0.0}
    best = max(bonuses, key=lambda form: vocabulary.commonness(form, bare=True) + bonuses[form])
    return best + apostrophe + grammar.lower(ending)


def _stressed(text: str, words: Sequence[re.Match[str]], model: Model) -> set[int]:
    """The indices of stressed words: NEVER, not NASA. Doubtful ones like POST may be names."""
    upper = {i for i, word in enumerate(words) if _is_upper(word[0]) and len(word[0]) > 1}
    if not upper:
        return set()
    grammar, vocabulary = grammar_of(model.source), model.tokenizer.source
    negative = {span.start for span in negations(model.source, text)}
    listed = grammar.stressed.split()

    def is_word(index: int) -> bool:
        return index in upper and _usual_case(words[index][0], model).islower()

    def is_stressed(index: int) -> bool:
        word = words[index]
        if word.start() in negative or grammar.lower(word[0]) in listed:
            return True
        if not is_word(index) or len(vocabulary.cut(grammar.lower(word[0]))) > _MOST_PIECES:
            return False
        in_phrase = any(
            is_word(other)
            and text[words[min(index, other)].end() : words[max(index, other)].start()] == " "
            for other in (index - 1, index + 1)
        )
        # A common word that is often written in capitals has a piece for that too.
        return in_phrase or (len(word[0]) > 3 and len(vocabulary.cut(word[0])) == 1)

    return set(filter(is_stressed, upper))


def _known_spelling(word: str, is_first: bool, model: Model) -> str:
    """A common word in letters that the model has. A name is left for a stand-in to hide."""
    vocabulary = model.tokenizer.source
    if _DRAWN_OUT.search(word):
        shorter = (_DRAWN_OUT.sub(r"\1" * count, word) for count in (1, 2))
        word = max(shorter, key=vocabulary.commonness)
    if all(map(model.carries, word)) or (word[0].isupper() and not is_first):
        return word

    def folded(letter: str) -> str:
        plain = _PLAINER.get(letter) or unicodedata.normalize("NFKD", letter)
        return letter if model.carries(letter) else "".join(filter(str.isalpha, plain))

    for form in (word[0].lower() + word[1:], word):
        form = "".join(map(folded, form))
        is_known = word.islower() or len(vocabulary.cut(form)) <= _MOST_PIECES
        if form and all(map(model.carries, form)) and is_known:
            return form
    return word
