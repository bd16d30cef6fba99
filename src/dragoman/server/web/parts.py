"""Cuts a text and its translation into the sentences and words that the web page shows."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from dragoman.pipeline.batch import run_alone
from dragoman.pipeline.generate.word_alignment import WordPair, align
from dragoman.pipeline.model import LoadedModel
from dragoman.pipeline.records import Translation, summed_up
from dragoman.text.glossary import Glossary
from dragoman.text.languages import UNSPACED, primary
from dragoman.text.literal_tags import TAG
from dragoman.text.protected import protected_spans
from dragoman.text.sentences import Span
from dragoman.workflows.review.checked import reason

_WORD = re.compile(rf"[^\W_{UNSPACED}]+(?:['’-][^\W_{UNSPACED}]+)*|[{UNSPACED}]")
_FILLER = "\ufffc"
_LONGEST_LINKED = 200  # Tokens.
_LINKED = 0.25  # Two words are linked if one gets at least this share of the other's attention.


@dataclass
class Part:
    """A sentence, or what stands between two. The parts add up to both texts."""

    source: str
    text: str
    source_words: list[Span] = field(default_factory=list)
    text_words: list[Span] = field(default_factory=list)
    reason: str = ""
    """Why it needs a look, if it does."""
    doubted: list[int] = field(default_factory=list)
    """Indices of `text_words`."""
    links: list[tuple[int, int]] = field(default_factory=list)
    """Indices of a source word and of the word that it became."""
    is_match: bool = False
    """Whether it is an exact match from the team's memory."""
    terms: list[tuple[str, str]] = field(default_factory=list)
    """The entries of the page's glossary that its source has."""

    def words(self) -> list[str]:
        return [self.text[start:end] for start, end in self.text_words]

    def json(self) -> dict[str, object]:
        """Texts go as pieces, every second one a word, since JavaScript's offsets differ."""
        return {
            "source": _pieces(self.source, self.source_words),
            "text": _pieces(self.text, self.text_words),
            "reason": self.reason,
            "doubted": self.doubted,
            "links": self.links,
            "isMatch": self.is_match,
            "terms": self.terms,
        }


def words(text: str) -> list[Span]:
    """Finds the words of the prose. Placeholders, addresses and tags cannot be reworded."""
    # An accent or a vowel sign belongs to its word, though it is no letter.
    letters = ["a" if unicodedata.category(c)[0] == "M" else c for c in _without_tags(text)]
    for start, end, _ in protected_spans(text):
        letters[start:end] = _FILLER * (end - start)
    return [Span(*word.span()) for word in _WORD.finditer("".join(letters))]


def whole(source: str, translation: Translation) -> Part:
    """Makes one part of a text and its translation, however many sentences they have."""
    part = Part(source, translation.text, words(source), words(translation.text))
    part.reason = reason(translation)
    part.is_match = any(each.origin == "memory" for each in translation.sentences)
    spans = [s for each in translation.sentences if each.text == part.text for s in each.text_spans]
    part.doubted = [
        index
        for index, word in enumerate(part.text_words)
        if part.reason and any(word.start < end and start < word.end for start, end in spans)
    ]
    return part


def parts(source: str, translation: Translation) -> list[Part]:
    records, text = translation.sentences, translation.text
    sources = list(_places(source, [each.source for each in records]))
    texts = list(_places(text, [each.text for each in records]))
    if not len(records) == len(sources) == len(texts):
        return [whole(source, translation)]
    found, source_at, text_at = [], 0, 0
    for record, one, other in zip(records, sources, texts, strict=True):
        found.append(Part(source[source_at : one.start], text[text_at : other.start]))
        found.append(whole(source[slice(*one)], summed_up(text[slice(*other)], [record])))
        source_at, text_at = one.end, other.end
    found.append(Part(source[source_at:], text[text_at:]))
    return [part for part in found if part.source or part.text]


def note_terms(some: Sequence[Part], terms: Mapping[str, str] | None, language: str) -> None:
    """Fills in the parts' terms. A wording that was chosen lasts while these stay the same."""
    if terms:
        glossary = Glossary(terms, primary(language))
        for part in some:
            entries = dict.fromkeys(term.entry for term in glossary.find(part.source))
            part.terms = [(entry, terms[entry]) for entry in entries]


def link(model: LoadedModel, some: Sequence[Part]) -> None:
    """Fills in the parts' links, from the model's attention."""
    longest = min(_LONGEST_LINKED, model.config.spec.longest or _LONGEST_LINKED)
    chosen = [
        part
        for part in some
        if part.source_words and part.text_words
        if max(len(model.source_ids(part.source)), len(model.target_ids(part.text))) <= longest
    ]
    pairs = [WordPair(p.source, p.source_words, p.text, p.text_words) for p in chosen]
    tables = run_alone(align(model, pairs), model) if pairs else []
    for part, shares in zip(chosen, tables, strict=True):
        part.links = [(int(i), int(j)) for j, i in zip(*(shares >= _LINKED).nonzero(), strict=True)]


def _pieces(text: str, spans: Sequence[Span]) -> list[str]:
    bounds = [0, *(at for span in spans for at in span)]
    return [text[a:b] for a, b in zip(bounds, [*bounds[1:], None], strict=True)]


def _without_tags(text: str) -> str:
    return TAG.sub(lambda tag: _FILLER * len(tag[0]), text)


def _places(text: str, sentences: Sequence[str]) -> Iterator[Span]:
    """Finds each sentence in the text in turn, and stops at the first that is not found.

    A sentence's record lacks the pairs of tags and the marks of emphasis that it has in the text.
    """
    outline, at = _without_tags(text), 0
    for sentence in sentences:
        start = end = -1
        for character in "".join(TAG.sub("", sentence).split()):
            if (end := outline.find(character, max(at, end)) + 1) == 0:
                return
            start = end - 1 if start < 0 else start
        if start < 0:
            return
        if 0 <= (exact := text.find(sentence, at, end + len(sentence))) < end:
            start, end = exact, exact + len(sentence)
        else:  # The span takes in the markup at its edges, so that no pair is cut in two.
            while start > at and not (outline[start - 1].isspace() or outline[start - 1].isalnum()):
                start -= 1
            while end < len(text) and not (outline[end].isspace() or outline[end].isalnum()):
                end += 1
        yield Span(start, at := end)
