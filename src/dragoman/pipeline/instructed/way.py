"""A text's way through a model that follows instructions: ask, verify, and ask once more.

The model gets a whole paragraph or message as it is, and no rule rewrites its words.
"""

from collections.abc import Sequence
from dataclasses import replace

from dragoman.checks.facts import verbatim
from dragoman.checks.language import language_for
from dragoman.models.prompts.families import Prompts, filled
from dragoman.pipeline.finish.typeset import typeset
from dragoman.pipeline.instructed.chat import Chat, Message, Question, Reply
from dragoman.pipeline.instructed.context import Context
from dragoman.pipeline.instructed.faults import Judge, Verdict, answer_of
from dragoman.pipeline.instructed.inline import Shown
from dragoman.pipeline.prepare.recall import recall, recalled
from dragoman.pipeline.prepare.whole_term import whole_term
from dragoman.pipeline.records import UNANSWERED, UNUSABLE, Finished, Origin, Sentence, summed_up
from dragoman.pipeline.settings import Settings
from dragoman.text.length import too_long
from dragoman.text.marked import Brief, Marked, Tag
from dragoman.text.sentences import replaced

# Some tokenizers take several tokens for one letter of a rare script.
_TOKENS_PER_CHARACTER, _SPARE_TOKENS, _MOST_TOKENS = 2, 64, 4096
_LONGEST_QUOTED = 4000  # Characters of a faulty answer that the model is shown again.


class InstructedTranslator:
    def __init__(self, prompts: Prompts, source: str, target: str, settings: Settings) -> None:
        self._prompts, self._settings, self._languages = prompts, settings, (source, target)
        self._context = Context(prompts, source, target, settings)
        self._judge = Judge(source, target, settings)

    def translate(self, given: Marked) -> Chat[Finished]:
        if done := self._as_term(given):
            return done
        # White space at either end is kept as it is, and the model never sees it.
        start = len(given.text) - len(given.text.lstrip())
        source = _sliced(given, start, max(start, len(given.text.rstrip())))
        letter = given.mnemonic
        # A match does not say where tags would go, so for such a text it is only an example. So is
        # that of a label which may mean something else here.
        is_settled = not source.tags and not (source.brief and source.brief.is_ambiguous)
        match = recalled(self._settings, source, *self._languages) if is_settled else None
        marked, record = source, Sentence(source.text, source.text, "source")
        if not (match and match.stands) and self._has_content(source.text):
            found, faults = yield from self._best(source)
            marked = found or source
            origin: Origin = "model" if found else "source"
            said = "; ".join(faults)
            cause = said if UNANSWERED in said else f"{UNUSABLE}: {said}"
            warnings = faults if found else [f"not translated: {cause}"]
            record = Sentence(source.text, marked.text, origin, warnings=tuple(warnings))
        if match and (match.stands or match.beats(record)):
            marked, record = Marked(match.record.text), match.record
            letter = letter and (match.letter or letter)
            record = replace(record, warnings=record.warnings + too_long(record.text, given.limit))
        whole = given if marked is source else _padded(marked, given, start, len(source.text))
        whole = Marked(whole.text, whole.tags, given.number, limit=given.limit, mnemonic=letter)
        return Finished(summed_up(whole.text, [record] if source.text else []), whole)

    def _as_term(self, given: Marked) -> Finished | None:
        """For a text that is one term, unless a tag cuts the term or the memory has the text."""
        settings, text = self._settings, given.text
        if not (term := whole_term(text, settings.glossary, given.number)):
            return None
        if recall(settings, given):
            return None
        places = {}
        for at in (at for tag in given.tags for at in tag[:2]):
            has_before, has_after = (any(map(str.isalnum, side)) for side in (text[:at], text[at:]))
            if has_before and has_after:
                return None
            places[at] = at + len(term.text) - len(text) if has_before else at
        tags = tuple(Tag(places[start], places[end], parent) for start, end, parent in given.tags)
        marked = given._replace(text=term.text, tags=tags, brief=None, house=None)
        marked = typeset(text, marked, settings, given.house)
        record = replace(term, text=marked.text, warnings=too_long(marked.text, given.limit))
        return Finished(summed_up(marked.text, [record]), marked)

    def _has_content(self, text: str) -> bool:
        """A date or an amount may be written differently. A bare integer or placeholder is not."""
        items = verbatim.read(text, language_for(self._languages[0]), "")
        if "</" not in text:  # Then <not set> is no tag, but words.
            items = [
                each for each in items if each.kind != "tag" or each.key.endswith(("/>", "<br>"))
            ]
        rest = replaced(text, [(*item.span, " ") for item in items])
        return any(map(str.isalnum, rest)) and not rest.strip().isdecimal()

    def messages(self, text: str, before: Sequence[str] = ()) -> tuple[Message, ...]:
        """The prompt for a plain text."""
        values = self._context.values(Marked(text), Brief(before=tuple(before)), text)
        return self._prompts.messages(values)

    def _best(self, source: Marked) -> Chat[Verdict]:
        brief = source.brief or Brief()
        shown = Shown(source, brief)
        values = self._context.values(source, brief, shown.text)
        room = min(_SPARE_TOKENS + _TOKENS_PER_CHARACTER * len(shown.text.encode()), _MOST_TOKENS)
        question = Question(self._prompts.messages(values), room, shown.text)
        reply = yield question
        first = self._judge.verdict(source, shown, reply)
        if not first.faults or reply.ending == "failed" or not self._settings.guard:
            return first

        again = self._again(question, reply, first, values)
        if again == question:
            return first
        second = self._judge.verdict(source, shown, (yield again))
        # A finding may be false, so the first answer stays unless the second is better.
        return min(first, second, key=lambda each: (each.marked is None, len(each.faults)))

    def _again(
        self, question: Question, reply: Reply, verdict: Verdict, values: dict[str, str]
    ) -> Question:
        room = question.max_tokens * (2 if reply.ending == "cut off" else 1)
        if not self._prompts.retry:
            bare = self._prompts.messages(self._context.bare(question.text))
            return Question(bare, room, question.text)
        answer = answer_of(reply, question.text)[:_LONGEST_QUOTED] or "…"
        told = filled(self._prompts.retry, values | {"faults": "; ".join(verdict.faults)})
        later = Message("assistant", answer), Message("user", told)
        return Question((*question.messages, *later), room, question.text)


def _sliced(marked: Marked, start: int, end: int) -> Marked:
    def moved(at: int) -> int:
        return min(max(at, start), end) - start

    tags = tuple(Tag(moved(tag.start), moved(tag.end), tag.parent) for tag in marked.tags)
    return marked._replace(text=marked.text[start:end], tags=tags)


def _padded(marked: Marked, given: Marked, start: int, length: int) -> Marked:
    """The translation with the white space that `given` has at its ends."""
    text = given.text[:start] + marked.text + given.text[start + length :]
    tags = (Tag(tag.start + start, tag.end + start, tag.parent) for tag in marked.tags)
    return Marked(text, tuple(tags))
