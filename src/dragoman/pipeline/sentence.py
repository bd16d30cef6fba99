"""Translates one sentence, as a job that asks search for whatever it needs.

A job is a generator: it yields requests, and is sent their hypotheses. So a retry is plain
sequential code here, and still shares the batch with all other sentences.
"""

import re
from collections import deque
from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from dragoman.options import SearchOptions
from dragoman.pipeline.guard import TOLERABLE, Fault, faults, lost_numbers
from dragoman.pipeline.masking import Masked, Sentence
from dragoman.pipeline.model import AT_LIMIT, Model
from dragoman.pipeline.placing import start_with_term
from dragoman.pipeline.repair import doubtful_ids, repaired
from dragoman.pipeline.settings import Settings
from dragoman.search.beam import Hypothesis, Request
from dragoman.search.constraints import Banned, Constraint, Prefix, Required, both
from dragoman.text import sentences
from dragoman.text.glossary import occurrences
from dragoman.text.marked import ATOMS
from dragoman.text.protected import icu_branches, shadow
from dragoman.text.sentences import Span

T = TypeVar("T")
Job = Generator[Request, list[Hypothesis], T]

_BONUS = 3.0  # For each token of a phrase that has to appear.
_MAX_HALVINGS = 2
_MAX_NESTING = 4  # Of ICU branches.
_CHANT = re.compile(
    r"(?P<word>[^\W\d]{1,20}(?: [^\W\d]{1,20}){0,3}?)(?:[ ,-]+(?P=word)){3,}\W*", re.I
)


class Version(NamedTuple):
    text: str
    score: float = 0.0
    warnings: tuple[str, ...] = ()


class _Attempt(NamedTuple):
    versions: list[Version]
    """The best hypothesis, and then the others that have no fault."""
    faults: set[Fault]
    """Of the best."""
    output: str
    """The best, with its stand-ins."""


class SentenceTranslator:
    """With context, its jobs must run one after another."""

    def __init__(self, codec: Model, settings: Settings) -> None:
        self.codec = codec
        self.settings = settings
        self.history: deque[tuple[str, str]] = deque(maxlen=settings.context)
        self._doubtful = doubtful_ids(codec)

    def translate(self, text: str) -> Job[list[Version]]:
        """Gives the best version first."""
        settings = self.settings
        if remembered := settings.memory.get(" ".join(text.split())):
            versions = [Version(remembered)]
        elif self.codec.config.architecture == "ffnn":
            versions = yield from self._word_by_word(text)
        elif settings.guard or settings.glossary or max(text) >= ATOMS[0]:
            versions = yield from self._guarded(text)
        else:
            versions = yield from self._raw(text)
        self.history.append((text, versions[0].text))
        return self._distinct(versions)

    def _distinct(self, versions: list[Version]) -> list[Version]:
        first = {version.text: version for version in reversed(versions)}
        texts = dict.fromkeys(version.text for version in versions)
        return [first[text] for text in texts][: self.settings.alternatives + 1]

    def _raw(self, text: str) -> Job[list[Version]]:
        _, prefix, hypotheses = yield from self._search(text, with_context=True)
        codec, start = self.codec, len(prefix)
        return [
            Version(
                codec.target_text(found.tokens[start:]), found.score, codec.warnings(found, start)
            )
            for found in hypotheses
        ]

    def _word_by_word(self, text: str) -> Job[list[Version]]:
        """With no search. What the model does not know, and all that is no word, stays."""
        source, target = self.codec.tokenizer
        ids = self.codec.source_ids(text)
        [best] = yield Request(ids, SearchOptions(beam=1, min_length=len(ids), max_length=len(ids)))
        parts, unknown, at = [], [], 0
        for (start, end), read, written in zip(
            source.offsets(text), ids, best.tokens, strict=False
        ):
            if not any(map(str.isalpha, text[start:end])):
                continue
            if read == source.unknown_id:
                unknown.append(text[start:end])
            else:
                parts += [text[at:start], target.pieces[written]]
                at = end
        warnings = [f"the model does not know {word}, which is kept" for word in unknown]
        return [Version("".join([*parts, text[at:]]), best.score, (*warnings,))]

    def _guarded(
        self, text: str, plural: bool = False, halvings: int = 0, nesting: int = 0
    ) -> Job[list[Version]]:
        warnings: list[str] = []
        sentence = Sentence.read(text, self.codec, self.settings.glossary, plural)
        if "{" in text and nesting < _MAX_NESTING and not halvings:
            text = yield from self._with_branches(sentence, plural, nesting, warnings)
            sentence = Sentence.read(text, self.codec, self.settings.glossary, plural)
        if not any(map(str.isalpha, sentence.prose())):
            return [Version(text, 0.0, (*warnings,))]

        # A model cannot count, so a chant is translated once and then repeated.
        if (chant := _CHANT.fullmatch(text)) and not halvings:
            once, *_ = yield from self._guarded(chant["word"], plural, 1, nesting)
            said = re.sub(rf"(?i){chant['word']}", lambda _: once.text.rstrip(".!"), text)
            return [once._replace(text=said)]

        attempts = yield from self._attempts(sentence, with_context=not halvings and not nesting)
        best = min(attempts, key=lambda a: (len(a.faults - TOLERABLE), len(a.faults)))
        usable = not best.faults - TOLERABLE
        # Where the whole sentence derails the model, its halves may also get a term right.
        if not usable or (Fault.TERM in best.faults and attempts[0].faults - TOLERABLE):
            halved = yield from self._in_halves(text, plural, halvings, nesting)
            if halved and not (usable and halved.warnings):
                return [halved._replace(warnings=(*warnings, *halved.warnings))]
        if usable:
            warnings += [fault.value for fault in best.faults]
            return [v._replace(warnings=(*warnings, *v.warnings)) for v in best.versions]
        cause = next(fault for fault in Fault if fault in attempts[0].faults)
        return [Version(text, 0.0, (*warnings, f"{cause.value}, so the source is kept"))]

    def _in_halves(
        self, text: str, plural: bool, halvings: int, nesting: int
    ) -> Job[Version | None]:
        """None where it cannot be halved, or has been too often."""
        parts = list(sentences.halves(shadow(text), Span(0, len(text)))) if " " in text else []
        if len(parts) != 2 or halvings >= _MAX_HALVINGS or not _at_a_gap(text, *parts):
            return None
        (_, end), (start, _) = parts
        first, *_ = yield from self._guarded(text[:end], plural, halvings + 1, nesting)
        second, *_ = yield from self._guarded(text[start:], plural, halvings + 1, nesting)
        joined = first.text + text[end:start] + second.text
        warnings = dict.fromkeys(first.warnings + second.warnings)
        return Version(joined, (first.score + second.score) / 2, (*warnings,))

    def _with_branches(
        self, sentence: Sentence, plural: bool, nesting: int, warnings: list[str]
    ) -> Job[str]:
        """The sentence with the branches of its ICU plurals and selects translated."""
        text, parts, at = sentence.text, [], 0
        for span in sentence.spans:
            for branch in icu_branches(text[span.start : span.end]):
                whole = Span(span.start + branch.start, span.start + branch.end)
                for start, end in sentences.trimmed(text, whole):
                    inner = self._guarded(text[start:end], plural or branch.plural, 0, nesting + 1)
                    version, *_ = yield from inner
                    parts += [text[at:start], version.text]
                    warnings += version.warnings
                    at = end
        return "".join([*parts, text[at:]])

    def _attempts(self, sentence: Sentence, with_context: bool) -> Job[list[_Attempt]]:
        """Ever stricter ones, up to the first with no fault."""
        codec, target = self.codec, self.codec.tokenizer.target
        plain = sentence.mask(codec, strict=False)
        attempts = [(yield from self._attempt(sentence, plain, with_context))]
        if not (found := attempts[-1].faults):
            return attempts

        strict = sentence.mask(codec, strict=True)
        changes: dict[str, int | None] = {"gap": None}
        if Fault.RUNAWAY in found:
            changes["no_repeat_ngram"] = 3
        banned = [target.unknown_id] * (Fault.UNKNOWN in found)
        if Fault.COPIED in found:  # Once a model has begun to translate, it goes on.
            words = re.findall(r"\b(?:[a-z]{3,}|^[A-Z][a-z]+)\b", strict.text)[:2]
            banned += [i for word in words for i in target.encode(word)[-1:]]
        known = Banned(tuple(banned)) if banned else None
        attempts.append((yield from self._attempt(sentence, strict, False, known, **changes)))
        if attempts[-1].faults and found == {Fault.TERM}:
            attempts += yield from self._with_terms_placed(sentence, plain, attempts[0])
        if attempts[-1].faults & {Fault.SPAN, Fault.NUMBER, Fault.TERM}:
            last = attempts[-1].versions[0].text
            terms = [t.target for t in sentence.terms if t.target not in strict.hidden.values()]
            phrases = [
                *strict.hidden,
                *lost_numbers(sentence, last),
                *(term for term in terms if term in last or not occurrences(term, last)),
            ]
            ids = tuple(tuple(target.encode(phrase)) for phrase in phrases)
            if ids and all(ids):
                required = both(Required(ids, target.end_id, _BONUS), known)
                attempts.append(
                    (yield from self._attempt(sentence, strict, False, required, **changes))
                )
        return attempts

    def _with_terms_placed(
        self, sentence: Sentence, masked: Masked, attempt: _Attempt
    ) -> Job[list[_Attempt]]:
        """Forces one missing term after another, in place of the model's own word for it."""
        attempts, start = [attempt], ""
        while attempts[-1].faults == {Fault.TERM} and len(attempts) <= len(sentence.terms):
            output = attempts[-1].output
            start = start_with_term(self.codec, sentence, masked.text, output, len(start)) or ""
            if not start:
                break
            forced = Prefix(tuple(self.codec.target_ids(start)[:-1]))
            attempts.append((yield from self._attempt(sentence, masked, False, forced)))
        return attempts[1:]

    def _attempt(
        self,
        sentence: Sentence,
        masked: Masked,
        with_context: bool,
        constraint: Constraint | None = None,
        **changes: int | None,
    ) -> Job[_Attempt]:
        codec = self.codec
        source, prefix, hypotheses = yield from self._search(
            masked.text, with_context, constraint, **changes
        )
        length = len(codec.tokenizer.source.encode(masked.text))
        versions: list[Version] = []
        of_best: tuple[set[Fault], str] = set(), ""
        for hypothesis in hypotheses if self.settings.alternatives else hypotheses[:1]:
            tokens = hypothesis.tokens[len(prefix) :]
            output, found = codec.target_text(tokens), set()
            if not self._doubtful.isdisjoint(tokens):
                shortlist = self.settings.search.shortlist
                mended = yield from repaired(source, prefix, tokens, codec, shortlist)
                output = mended or output
                if not mended and codec.tokenizer.target.unknown_id in tokens:
                    found.add(Fault.UNKNOWN)
            found |= faults(sentence, masked, output, (length, len(tokens)))
            # A limit that the caller set is the caller's to hit. Ours means that it ran away.
            if not hypothesis.ended and self.settings.search.max_length:
                found = set() if _holds_all(masked, output) else found
            elif not hypothesis.ended:
                found.add(Fault.RUNAWAY)
            if not versions:
                of_best = found, output
            if not versions or not found:
                warnings = () if hypothesis.ended else (AT_LIMIT,)
                versions.append(Version(masked.restore(output), hypothesis.score, warnings))
        return _Attempt(versions, *of_best)

    def _search(
        self,
        text: str,
        with_context: bool,
        constraint: Constraint | None = None,
        **changes: int | None,
    ) -> Job[tuple[Sequence[int], Sequence[int], list[Hypothesis]]]:
        """Gives the source's ids, the tokens that were forced as context, and the hypotheses."""
        source, prefix = self.codec.in_context(text, self.history if with_context else ())
        options = self.settings.search
        if prefix:
            constraint = both(Prefix(tuple(prefix)), constraint)
            limit = options.max_length and options.max_length + len(prefix)
            changes |= {"min_length": len(prefix) + max(2, options.min_length), "max_length": limit}
        options = replace(options, **changes) if changes else options  # type: ignore[arg-type]
        options = self.codec.within_positions(options, len(source))
        request = Request(source, options, constraint, given=len(self.codec.forced_ids))
        return source, prefix, (yield request)


def _holds_all(masked: Masked, output: str) -> bool:
    return len(masked.places(output)) == len(masked.hidden)


def _at_a_gap(text: str, first: Span, second: Span) -> bool:
    """Whether two halves are parted by white space, and so not inside a word or a span."""
    return first.end < second.start and text[first.end : second.start].isspace()
