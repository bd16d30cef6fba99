"""Tells which language a text is in."""

import math
import os
import re
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from dragoman.checks.language import language_for
from dragoman.checks.phrases import fold
from dragoman.errors import InputError
from dragoman.models.routing.router import PIVOT
from dragoman.text.languages import UNSPACED, language, same
from dragoman.text.languages import name as language_name

_SAMPLE = 4000  # Characters.
_MARKUP = re.compile(r"<[^<>]{0,500}>|https?://\S+")
# A few words fit many languages. These weights favour the languages that can be a source, and
# English a little more still, since many of its words are spelt as in another language.
_PRIOR, _PRIOR_OF_ENGLISH = 12.0, 20.0
_FEW_WORDS = 200  # Characters.
_SURE = 0.6
# A text under _SHORT letters takes its list's language, unless one is _RULED_OUT times likelier.
_SHORT, _RULED_OUT = 24, 100.0
# A file's language is judged in up to `_BLOCKS` blocks of `_BLOCK` characters, since one line says
# too little. A block of fewer than `_TELLING` characters is not judged.
_BLOCKS, _BLOCK, _TELLING = 20, 1000, 60
_FUNCTION_WORDS = 0.14  # Their least share in a language's own text. Related languages have less.
_FEWEST_LETTERS, _PLAIN_SHARE, _HOPELESS, _UNLIKELY = 16, 0.33, 1e-3, 0.05
# The identifier often takes one of these for another of its group.
_RELATIVES = [
    group.split()
    for group in "nb nn da,hr bs sr sh cnr,id ms,hi mr ne,gl pt,cs sk,af nl,ca oc,xh zu,"
    "ar ary arz,fa prs,zh yue wuu".split(",")
]
_PHRASE = re.compile(rf"\S +\S++ +\S|[{UNSPACED}]{{6}}")
# The lock of each process. A forked child must not wait for one that its parent held.
_LOADING: dict[int, threading.Lock] = {}


class Detected(NamedTuple):
    language: str
    confidence: float
    """From 0 to 1."""

    @property
    def is_guess(self) -> bool:
        """Whether the text says too little to be sure."""
        return self.confidence < _SURE


def _identifier() -> Any:
    # Without the lock, each of a server's first requests would load a copy of its own.
    with _LOADING.setdefault(os.getpid(), threading.Lock()):
        return _loaded_identifier()


@cache
def _loaded_identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def unload() -> None:
    """Frees the identifier's 150 MB, until a language is next detected."""
    _loaded_identifier.cache_clear()


def detect(text: str, sources: Sequence[str]) -> Detected:
    """`sources` are the languages that can be translated. A text with no words is in the first."""
    return _likeliest(_chances(text), sources)


def other_language(texts: Sequence[str], code: str) -> str | None:
    """The language that most of the texts are surely in, if that is not `code`."""
    if not (texts := [text[:_BLOCK] for text in texts if text]):
        return None
    size = max(math.ceil(len(texts) / _BLOCKS), len(texts) * _BLOCK // sum(map(len, texts)))
    blocks = [" ".join(texts[at : at + size])[:_BLOCK] for at in range(0, len(texts), size)]
    # The identifier takes half a second to load, so text that is plainly right does without it.
    doubtful = [b for b in blocks if len(b) >= _TELLING and not _has_function_words(b, code)]
    if 2 * len(doubtful) <= len(blocks):
        return None
    if not any(same(known, code) for known in _identifier().nb_classes if known != "zxx"):
        return None
    found = (detect(block, [code]) for block in doubtful)
    others = Counter(d.language for d in found if not d.is_guess and not same(d.language, code))
    return others.most_common(1)[0][0] if 2 * others.total() > len(blocks) else None


def language_instead_of(text: str, code: str) -> str | None:
    """The language that one text is surely in, if that is not `code` nor a close relative."""
    if sum(map(str.isalpha, text)) < _FEWEST_LETTERS or _is_plainly_in(text, code):
        return None
    if same(_identifier().classify(f" {_sample(text)} ")[0], code):  # Ranking takes far longer.
        return None
    chances = _chances(text)
    best = max(chances, key=chances.__getitem__, default=None)
    return best if best and _is_ruled_out(code, chances, _HOPELESS * chances[best]) else None


def seeming_language(text: str, code: str, sources: Sequence[str]) -> str | None:
    """The language that a text seems to be in, although a person has named `code`.

    It is for a hint, and so needs less evidence than `language_instead_of`.
    """
    if not _PHRASE.search(text[:_SAMPLE]):
        return None
    found = _likeliest(chances := _chances(text), [code, *sources])
    if found.is_guess or not _is_ruled_out(code, chances, _UNLIKELY * chances[found.language]):
        return None
    return found.language


def _is_ruled_out(code: str, chances: dict[str, float], least: float) -> bool:
    """A language that the identifier does not know is never ruled out."""
    relatives = next((group for group in _RELATIVES if language(code) in group), [code])
    own = [chance for known, chance in chances.items() if any(same(known, r) for r in relatives)]
    return bool(own) and sum(own) < least


def _is_plainly_in(text: str, code: str) -> bool:
    """This spares most texts the identifier. Related languages share some function words."""
    words, known = re.findall(r"[^\W\d_]+", fold(text)), language_for(code).function_words
    found = [word for word in words if word in known]
    return len(set(found)) > 2 and len(found) > _PLAIN_SHARE * len(words)


def _has_function_words(text: str, code: str) -> bool:
    words, known = re.findall(r"[^\W\d_]+", fold(text)), language_for(code).function_words
    return sum(word in known for word in words) > _FUNCTION_WORDS * len(words)


def check_assumed_source(name: object, texts: Iterable[str], code: str) -> None:
    """Refuses a file whose assumed language seems wrong. Labels and names are too short to use."""
    phrases = [text for text in texts if _PHRASE.search(text)]
    if other := other_language(phrases, code):
        raise InputError(
            f"{name} seems to be in {language_name(other)}, but was taken for "
            f"{language_name(code)}; give --from {other}, or --from {code} if that is right"
        )


def detect_together(texts: Sequence[str], sources: Sequence[str]) -> Detected:
    """The language of a list as a whole. No long text crowds out the others."""
    share = max(200, _SAMPLE // max(1, len(texts)))
    return detect(" ".join(_sample(text)[:share] for text in texts[:_SAMPLE]), sources)


def detect_each(texts: Sequence[str], sources: Sequence[str]) -> list[Detected]:
    """Detects each text's language. A text too short to tell takes that of the whole list."""
    if len(texts) < 2:
        return [detect(text, sources) for text in texts]
    whole = detect_together(texts, sources)

    def detected(text: str) -> Detected:
        chances = _chances(text)
        is_short = sum(map(str.isalpha, _sample(text))) < _SHORT
        fits = max(chances.values(), default=0) <= _RULED_OUT * chances.get(whole.language, 0)
        return whole if is_short and fits else _likeliest(chances, sources)

    return list(map(detected, texts))


def _sample(text: str) -> str:
    return _MARKUP.sub(" ", text[: 10 * _SAMPLE])[:_SAMPLE]


def _chances(text: str) -> dict[str, float]:
    sample = _sample(text)
    if not any(map(str.isalpha, sample)):
        return {}
    # The identifier learnt from running text, where a word has spaces around it, and where its
    # capital is a sign of German. So a few words are also judged in small letters.
    chances = dict(_identifier().rank(f" {sample} "))
    if len(sample) <= _FEW_WORDS:
        small = _identifier().rank(f" {sample.lower()} ")
        chances = {code: math.sqrt(chances[code] * chance) for code, chance in small}
    return {code: chance for code, chance in chances.items() if code != "zxx"}


def _likeliest(chances: dict[str, float], sources: Sequence[str]) -> Detected:
    sources = sources or ["en"]
    if not chances:
        return Detected(sources[0], 0.0)
    priors = {c: _PRIOR_OF_ENGLISH if c == PIVOT else _PRIOR for c in map(language, sources)}
    weights = {code: chance * priors.get(language(code), 1) for code, chance in chances.items()}
    best = max(weights, key=weights.__getitem__)
    return Detected(best, weights[best] / sum(weights.values()))
