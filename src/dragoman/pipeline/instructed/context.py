"""Gathers what is known about a text, as the values of a prompt's fields."""

from collections.abc import Iterator, Sequence

from dragoman.checks.facts.terms import due_terms
from dragoman.memory.store import Memory
from dragoman.models.prompts.families import Prompts
from dragoman.pipeline.generate.examples import Examples, prose_words
from dragoman.pipeline.settings import Settings
from dragoman.text import languages
from dragoman.text.marked import MARKUP, Brief, Marked
from dragoman.text.plural_rules import category_numbers
from dragoman.text.protected import icu_branches, protected_spans
from dragoman.text.sentences import sentences

_NEAR = 0.6  # The least similarity of a near match.
_MOST_SENTENCES = 12
_MOST_EXAMPLES, _ROOM_FOR_EXAMPLES = 8, 1500  # Units, and characters.
_MOST_TERMS, _MOST_NUMBERS = 40, 5


class Context:
    def __init__(self, prompts: Prompts, source: str, target: str, settings: Settings) -> None:
        self._prompts, self._settings = prompts, settings
        self._source, self._target = source, target
        memory = settings.memory if settings.adapt else None
        self._examples = (memory, Examples(memory)) if memory else None

    def bare(self, text: str) -> dict[str, str]:
        """The values without which there is no prompt."""
        return {
            "source": self._prompts.name(self._source),
            "target": self._prompts.name(self._target),
            "source_code": languages.conventional(self._source),
            "target_code": languages.conventional(self._target),
            "text": text,
        }

    def values(self, marked: Marked, brief: Brief, text: str) -> dict[str, str]:
        """`text` has the markup inline. A value that is empty does not apply."""
        prompts, settings = self._prompts, self._settings
        terms = due_terms(marked.text, settings.glossary) if settings.glossary else []
        pairs = [(term.entry, term.target) for term in terms[:_MOST_TERMS]]
        instructions = _lines(settings.instructions, brief.instructions)
        values = self.bare(text) | {
            f"is_{brief.kind}": "yes",
            f"is_{settings.formality}": "yes",
            "is_icu": "yes" if _is_icu(marked.text) else "",
            "instructions": instructions,
            "title": brief.title,
            "before": _lines(settings.background, *brief.before),
            "after": _lines(*brief.after),
            "examples": _listed(prompts.example, self._chosen_examples(marked.text)),
            "terms": _listed(prompts.term, pairs),
            "key": "" if brief.key == marked.context else _one_line(brief.key),
            "context": _one_line(marked.context),
            "note": _one_line(brief.note),
            "plural": brief.plural,
            "numbers": self._numbers(marked.number, brief.plural),
            "limit": "" if marked.limit is None else str(marked.limit),
        }
        # A model that was trained only to translate has a few slots, and no other wording.
        background = (values[name] for name in ("title", "before", "key", "context", "note"))
        return values | {
            "background": _lines(*background),
            "references": _lines(values["examples"], values["terms"]),
            "style": _one_line("; ".join(filter(None, [settings.formality, instructions]))),
        }

    def _numbers(self, number: int | None, category: str) -> str:
        forms = category_numbers(self._target) if number is not None or category else {}
        taking = next((own for own in forms.values() if number in own), forms.get(category, []))
        # Where a category has no whole number, as Polish "other", it is for fractions.
        return ", ".join(map(str, taking[:_MOST_NUMBERS])) or ("1.5" if category in forms else "")

    def _chosen_examples(self, text: str) -> list[tuple[str, str]]:
        chosen, room = list[tuple[str, str]](), _ROOM_FOR_EXAMPLES
        found = self._candidates(text, *self._examples) if self._examples else ()
        for source, target in dict.fromkeys(found):
            if (size := len(source) + len(target)) <= room and len(chosen) < _MOST_EXAMPLES:
                # A memory does not know what its markup stood for.
                chosen.append((_one_line(source), _one_line(target)))
                room -= size
        return chosen

    def _candidates(
        self, text: str, memory: Memory, examples: Examples
    ) -> Iterator[tuple[str, str]]:
        """Near matches show the wording. After them come units that show a rare word's term."""
        spans = list(sentences(text, languages.primary(self._source)))[:_MOST_SENTENCES]
        own = [text[start:end] for start, end in spans]
        for each in dict.fromkeys([text, *own]):
            near = memory.near(each, 3 if each == text else 1)
            yield from (match[:2] for match in near if match.similarity >= _NEAR)
        found = [example for each in own for example in examples.of(each)]
        own_words, shown = set(prose_words(text)), set[str]()
        for example in sorted(found, key=lambda each: -each.evidence.precision):
            words = {w for w in example.words & own_words if examples.is_rare(w)}
            if words - shown:
                shown |= words
                yield example.source, example.target


def _is_icu(text: str) -> bool:
    spans = protected_spans(text) if "{" in text else ()
    return any(icu_branches(text[start:end]) for start, end, _ in spans)


def _listed(pattern: str, pairs: Sequence[tuple[str, str]]) -> str:
    return _lines(*(pattern.format(source=source, target=target) for source, target in pairs))


def _lines(*texts: str) -> str:
    return "\n".join(filter(None, map(str.strip, texts)))


def _one_line(text: str) -> str:
    return " ".join(MARKUP.sub("…", text).split())
