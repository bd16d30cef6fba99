"""Turns a hypothesis into text, and works out which letter a model meant by its unknown token.

T5 has no Ä or Ö, and writes the unknown token in their place. It does know ä and ö, so it can say
which of "älpreis" and "ölpreis" is the likelier word there. Fine-tuning adds the capitals, but a
small corpus does not teach them apart, so they are checked in the same way.
"""

import unicodedata
from collections.abc import Sequence

from dragoman.pipeline.generate.search import Searched, forced_log_prob
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.model import Model
from dragoman.search.beam import Hypothesis
from dragoman.text.languages import primary

_LETTERS = {
    "de": "äöü",
    "fr": "àâçéèêëîïôœùû",
    "ro": "ăâîșț",
    "es": "áéíóúñü",
    "it": "àèéìòù",
    "pt": "áàâãçéêíóôõú",
}
_MARK = "\ufffc"
_MAX_REPAIRS = 6


def restore(
    model: Model, searched: Searched, hypothesis: Hypothesis, shortlist: bool
) -> Job[tuple[str, bool]]:
    """The text, still with its stand-ins, and whether all its letters are known."""
    tokens = hypothesis.tokens[len(searched.prefix) :]
    is_doubtful = not _doubtful_ids(model).isdisjoint(tokens)
    if is_doubtful and (repaired := (yield from _repaired(model, searched, tokens, shortlist))):
        return repaired, True
    return model.target_text(tokens), model.tokenizer.target.unknown_id not in tokens


def _doubtful_ids(model: Model) -> frozenset[int]:
    if model.doubtful_ids is None:
        vocabulary, capitals = model.tokenizer.target, _letters(model).upper()
        added = [c for c in model.config.tokenizer.added if c in capitals and c in vocabulary.ids]
        ids = (vocabulary.ids[c] for c in added if vocabulary.spells(c.lower()))
        model.doubtful_ids = frozenset({vocabulary.unknown_id, *ids})
    return model.doubtful_ids


def _repaired(
    model: Model, searched: Searched, tokens: Sequence[int], shortlist: bool
) -> Job[str | None]:
    """The text of `tokens`, which follow the search's prefix, or None if it cannot be repaired."""
    vocabulary, doubtful = model.tokenizer.target, _doubtful_ids(model)
    text = model.target_text([vocabulary.unknown_id if i in doubtful else i for i in tokens], _MARK)
    if text.count(_MARK) > _MAX_REPAIRS:
        return None
    legible = text  # The text with each chosen letter in a spelling that the model knows.
    while _MARK in text:
        before, _, after = legible.partition(_MARK)
        rest_of_word = after.partition(" ")[0].partition(_MARK)[0]
        candidates = _candidates(before, model)
        if not candidates:
            return None
        scores = {}
        for letter, spelling in candidates.items():
            # The model has seen few sentences begin with a small letter, so the vocabulary helps.
            word = before.rpartition(" ")[2] + spelling + rest_of_word
            scores[letter] = 2 * vocabulary.commonness(word)
            for tried in (spelling, letter) if letter in vocabulary.ids else (spelling,):
                ids = (*searched.prefix, *vocabulary.encode(before + tried + rest_of_word))
                scores[letter] += yield from forced_log_prob(model, searched.source, ids, shortlist)
        best = max(scores, key=scores.__getitem__)
        text, legible = text.replace(_MARK, best, 1), before + candidates[best] + after
    return text


def _letters(model: Model) -> str:
    return _LETTERS.get(primary(model.target or ""), "")


def _candidates(before: str, model: Model) -> dict[str, str]:
    """The letters that could stand after `before`, each with a spelling that the model knows."""
    vocabulary, candidates = model.tokenizer.target, {}
    begins_word = not before[-1:].isalpha()
    for small in _letters(model):
        capital = small.upper()
        unsure = capital in model.config.tokenizer.added or not vocabulary.spells(capital)
        if not vocabulary.spells(small):
            if not begins_word or small == "œ":
                bare = "oe" if small == "œ" else unicodedata.normalize("NFD", small)[0]
                candidates[small if before.strip() else capital] = bare
        elif unsure and (begins_word or before[-2:].isupper()):
            candidates[capital] = small
    return candidates
