"""Other wordings of a sentence, which are the same up to one word and differ there."""

from collections import Counter
from collections.abc import Sequence

from dragoman.checks.facts import terms
from dragoman.models.routing.detection import detect
from dragoman.pipeline.records import Translation
from dragoman.server.web.parts import Part, whole
from dragoman.text import languages
from dragoman.text.glossary import Glossary, occurrences
from dragoman.text.literal_tags import TAG
from dragoman.text.marked import Beginning, Marked

_TRIED, _OFFERED = 10, 6
# How far an alternative may score below the best one, as the difference times its words.
_WORST_LOSS = 5.0


class Alternatives:
    """Every term of the shown translation holds, except one that the word itself is part of."""

    def __init__(self, shown: Part, word: int, glossary: Glossary | None) -> None:
        self._shown, self._word, self._glossary = shown, word, glossary
        start, end = shown.text_words[word]
        self._kept, rest = shown.text[:start], shown.text[end:]
        found = list(glossary.find(shown.source)) if glossary else []
        self._due: dict[str, int] = {}
        self._freed: list[str] = []
        for target, count in Counter(term.target for term in found).items():
            elsewhere = self._count(target, self._kept) + self._count(target, rest)
            self._due[target] = min(count, elsewhere)
            if elsewhere < min(count, self._count(target, shown.text)):
                self._freed.append(target)

    def tries(self) -> list[Marked]:
        beginnings = (Beginning(self._kept, rank, (*self._freed,)) for rank in range(_TRIED))
        return [Marked(self._shown.source, beginning=each) for each in beginnings]

    def offered(self, tries: Sequence[Translation], target: str) -> list[Part]:
        """Picks one translation for each different word, with the sound and likely ones first."""
        shown, word = self._shown, self._word
        made = [t for t in tries if all(sentence.origin != "source" for sentence in t.sentences)]
        made = [t for t in made if self._has_terms(t.text)]
        # A model of several languages may go on in another, once it is pushed off its way.
        usual = {languages.language(target), detect(shown.text, [target]).language}
        made = [t for t in made if (d := detect(t.text, [target])).is_guess or d.language in usual]
        best = max((each.score for each in made), default=0)
        kept, tags = shown.words()[:word], sorted(TAG.findall(shown.text))
        seen, offered = {shown.words()[word].casefold()}, []
        for each in sorted(made, key=lambda each: (each.review, -each.score)):
            words = (part := whole(shown.source, each)).words()
            fits = words[:word] == kept and sorted(TAG.findall(part.text)) == tags
            is_likely = (best - each.score) * len(words) < _WORST_LOSS
            if fits and is_likely and words[word:] and words[word].casefold() not in seen:
                seen.add(words[word].casefold())
                part.reason = "; ".join(filter(None, [*self._departures(part), part.reason]))
                offered.append(part)
        return offered[:_OFFERED]

    def _count(self, term: str, text: str) -> int:
        return occurrences(term, text, self._glossary.target if self._glossary else None)

    def _has_terms(self, text: str) -> bool:
        return all(self._count(target, text) >= count for target, count in self._due.items())

    def _departures(self, part: Part) -> list[str]:
        found = terms.check(part.source, part.text, self._glossary) if self._glossary else ()
        return [each.message for each in found if each.expected in self._freed]
