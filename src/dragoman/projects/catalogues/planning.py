"""Decides what becomes of each entry of a translated catalogue."""

from collections import defaultdict, deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from dragoman.documents.core.entries import Entry, with_stem
from dragoman.documents.editing.editor import has_same_source
from dragoman.projects.catalogues.file import CatalogueFile
from dragoman.projects.catalogues.tracing import SAME_AS_SOURCE, Held
from dragoman.projects.former import RESTORED
from dragoman.projects.records import Earlier, Record, entry_digest, source_digest
from dragoman.projects.small_changes import is_small_change, wording
from dragoman.projects.update import BOTH_CHANGED, SIMILAR, SMALL_CHANGE, plain
from dragoman.text.mnemonics import without_mnemonic

_KEPT_VALUE = "its source changed, and is not for a model to translate, so it was kept"
_RENAMED = 80  # The ratio from which a text whose key changed too is still taken for the same.

Action = Literal["keep", "set", "revive", "retype", "translate", "copy", "skip"]


@dataclass(eq=False, slots=True)
class Step:
    """A step says what is done for one entry of the source."""

    action: Action
    record: Record
    """This will be the entry's record, once it has the new digests."""
    change: str = "kept"
    """The entry is counted under this name, or not at all if that is empty."""
    raw: str = ""
    """The action "set" writes this value, which is spelt as in the file."""
    guide: Earlier | None = None
    """This is a person's translation that guides the draft, or that comes back."""


class Plan:
    def __init__(self, file: CatalogueFile) -> None:
        update, editor, held = file.update, file.editor, file.held
        self._update, self._editor = update, editor
        self._sources, self._translation = file.sources, file.translation
        self._held, self._digests = held, file.digests
        self._earlier = [each for each in update.inputs.section.earlier if not each.is_backup]
        self._earlier_for = {(each.key, each.source): each for each in self._earlier}
        self._earlier_by_source = {each.source: each for each in self._earlier}
        self._earlier_by_key = {each.key: each for each in self._earlier}
        self.steps: dict[str, Step] = {}
        self.warnings: list[str] = []
        self.displaced = dict(held)
        """These translations will be nowhere in the new file. They are listed by key."""
        self.replaced: set[str] = set()
        """These keys are gone, and a new key takes the place of each."""
        for key, each in held.items():
            if key in self._sources and (step := self._unchanged(key, each)):
                self.steps[key] = step
        self.gone = self._find_gone()
        self._move()
        leaving = {editor.entries[key] for key in self.gone}
        for key, entry in self._sources.items():
            if key not in self.steps:
                self.steps[key] = self._blocked(key, leaving) or self._changed(key, entry)
        self._find_forerunners()

    def _keep(self, key: str, record: Record, change: str = "kept") -> Step:
        del self.displaced[key]
        return Step("keep", record, change if record.text or change != "kept" else "")

    def _unchanged(self, key: str, held: Held) -> Step | None:
        record, present = held.record, self._digests[key]
        if record.source != present and not self._differs_in_layout(key, held):
            return None
        # A person's translation can arrive after the draft, by a merge in git or from a translator.
        is_unguided = not record.stale and key in self._earlier_by_key
        if record.machine and record.text and (is_unguided or (key, present) in self._earlier_for):
            return None
        if held.is_copy and self._sources[key].segments:
            return None
        choices = self._update.inputs.choices
        is_untranslated = choices.redo and record.review == SAME_AS_SOURCE
        if is_untranslated or self._update.needs_new_draft(record):
            record = replace(record, review="", machine=True)
            return Step("translate", record, "changed", guide=self.earlier_for(record))
        if choices.accept and record.review:
            del self.displaced[key]
            return self._approval(held.entry, record.approved(dismissed=True), "")
        if record.review == RESTORED and not has_same_source(self._sources[key], held.entry):
            return self._kept_wording(key, held, RESTORED)
        return self._keep(key, record)

    def _approval(self, entry: Entry, record: Record, change: str) -> Step:
        """Makes the step that approves a translated entry, and clears its mark for review."""
        if entry.is_draft:
            return Step("set", record, change, self._editor.marked(entry.raw, False))
        return Step("keep", record, change)

    def earlier_for(self, record: Record) -> Earlier | None:
        """Gives what a person had written before a stale draft."""
        return self._earlier_by_source.get(record.was) if record.was else None

    def _differs_in_layout(self, key: str, held: Held) -> bool:
        """Tells whether the source only spells the same text otherwise, as with other escapes."""
        spelt = tuple(segment.spelt for segment in self._sources[key].segments)
        if not spelt or spelt != held.record.text:
            return False
        # A record's text has no mnemonic, so only the translation shows that there was one.
        return not any(without_mnemonic(each.spelt)[1] for each in held.entry.translated)

    def _find_gone(self) -> list[str]:
        """Gives the keys to remove from the file."""
        gone, prunes = [], self._update.inputs.choices.prune
        known = {record.key for record in self._update.old_records}
        for key, entry in self._editor.entries.items():
            if key in self._sources:
                continue
            if entry.is_referred_to or not (prunes or key in known):
                self.displaced.pop(key, None)
                continue
            gone.append(key)
            if key not in self._held and not entry.is_empty:
                source = "" if entry.source is None else source_digest(entry)
                text = plain(entry.segments) if source else ()
                self.displaced[key] = Held(entry, Record(key, source, text=text))
        return gone

    def _move(self) -> None:
        """A translation follows its source to another key."""
        vacated: dict[str, deque[str]] = defaultdict(deque)
        for key, held in self.displaced.items():
            if held.record.text and key not in self.steps:
                vacated[held.record.source].append(key)
        present = set(self._digests.values())
        for key, entry in self._sources.items() if vacated else ():
            waiting, own = vacated.get(self._digests[key]), self._held.get(key)
            if not waiting or key in self.steps or (key, self._digests[key]) in self._earlier_for:
                continue
            held = self.displaced[waiting[0]]
            # What a person has just written stays, unless its own source has moved on as well.
            is_taken = own and own.is_edited and own.record.source not in present
            if is_taken or self._update.needs_new_draft(held.record):
                continue
            if not own and self._editor.obstacle(key, {held.entry}):
                continue
            self.replaced.add(old_key := waiting.popleft())
            del self.displaced[old_key]
            raw = with_stem(held.entry.raw, held.entry.stem, entry.stem)
            self.steps[key] = Step("set", held.record, "moved", raw)

    def _blocked(self, key: str, leaving: set[Entry]) -> Step | None:
        """Skips an entry that the file lacks, if the file cannot or should not get it."""
        entry = self._sources[key]
        if key in self._editor.entries:
            return None
        obstacle = self._editor.obstacle(key, leaving)
        if obstacle == "in the way" and entry.segments:
            self.warnings.append(
                f"{key[:80]!r} is not translated, since the file has text of another shape in its "
                "place; mend that, or give --prune"
            )
            return Step("skip", Record(is_missing=True), "")
        if obstacle or entry.is_optional or not self._editor.can_add(key):
            return Step("skip", Record(), "")
        return None

    def _changed(self, key: str, entry: Entry) -> Step:
        held, present = self._held.get(key), self._digests[key]
        held = held if key in self.displaced else None
        change = "changed" if held and not held.is_copy else "new"
        if held and held.is_edited:
            is_updated = entry_digest(held.entry) == present
            return self._kept_wording(key, held, "" if is_updated else BOTH_CHANGED)
        if held and not held.record.machine and held.record.was == present:
            del self.displaced[key]
            return self._approval(self._editor.entries[key], held.record.approved(), "changed")
        if step := self._revived(key, entry, change):
            return step
        is_own = bool(held and not held.record.machine)
        if held and is_own and not entry.segments:
            if held.record.translation != (held.record.source,):
                return self._kept_wording(key, held, _KEPT_VALUE)
            del self.displaced[key]  # It was the same as the old source, and follows the new one.
        if not entry.segments:
            is_there = entry.source is not None and key in self._editor.entries and not held
            return Step("keep" if is_there else "copy", Record(machine=True), "")
        if held and is_own:
            if is_small_change(held.record.text, entry.segments, held.entry.raw, held.record.marks):
                return self._kept_wording(key, held, SMALL_CHANGE)
            return self._guided(entry, held.as_earlier(key), change)
        guide = self.earlier_for(held.record) if held else None
        return self._guided(entry, guide or self._earlier_by_key.get(key), change)

    def _kept_wording(self, key: str, held: Held, reason: str) -> Step:
        record = held.record.gone_stale(reason) if reason else held.record
        step = self._keep(key, record, "changed")
        if held.entry.source is not None:  # The file has to show the new source.
            step.action, step.raw = "set", self._editor.marked(held.entry.raw, bool(reason))
        return step

    def _revived(self, key: str, entry: Entry, change: str) -> Step | None:
        present = self._digests[key]
        obsolete = self._translation.obsolete.get(key)
        earlier = self._earlier_for.get((key, present))
        is_vacant = key not in self.displaced
        if is_vacant and obsolete and obsolete.raw and has_same_source(entry, obsolete):
            return Step("revive", Record(), change, guide=earlier)
        renamed = self._earlier_by_source.get(present)
        if not earlier and renamed and entry.segments and renamed.key not in self._sources:
            earlier = renamed
        if earlier and earlier.raw:
            raw = with_stem(earlier.raw, earlier.stem, entry.stem)
            return Step("set", Record(), change, raw, earlier)
        is_plain = not any(segment.marks for segment in entry.segments)
        if earlier and is_plain and len(earlier.translations) == len(entry.segments):
            return Step("retype", Record(), change, guide=earlier)
        if entry.source is not None and entry.raw and entry is not self._editor.entries.get(key):
            return Step("set", Record(), change, entry.raw)  # The source's own file has one.
        return None

    def _guided(self, entry: Entry, guide: Earlier | None, change: str) -> Step:
        if not guide:
            return Step("translate", Record(machine=True), change)
        record = Record(stale=True, was=guide.source)
        if guide.raw and is_small_change(guide.text, entry.segments, guide.raw):
            raw = self._editor.marked(with_stem(guide.raw, guide.stem, entry.stem), True)
            return Step("set", replace(record, review=SMALL_CHANGE), change, raw, guide)
        return Step("translate", replace(record, machine=True), change, guide=guide)

    def _find_forerunners(self) -> None:
        """Where the source is the key, as in PO, a changed source looks like a new entry."""
        new = [k for k, s in self.steps.items() if (s.action, s.change) == ("translate", "new")]
        new = [key for key in new if not self.steps[key].guide]
        gone = {key: self.displaced[key] for key in self.gone if key in self.displaced}
        texts = {key: " ".join(held.record.text) for key, held in gone.items() if held.record.text}
        unused = self._unused_by_wording() if new else {}
        for key in new:
            entry = self._sources[key]
            if old_key := self._most_similar(entry, texts):
                del texts[old_key]
                self.replaced.add(old_key)
                held = gone[old_key]
                guide = self.earlier_for(held.record)
                guide = guide if held.record.machine else held.as_earlier(old_key)
                self.steps[key] = self._guided(entry, guide, "changed")
            elif guide := unused.get(wording([key])):
                self.steps[key] = self._guided(entry, guide, "new")

    def _unused_by_wording(self) -> dict[str, Earlier]:
        """Gives people's unused translations from the state and the file, by their keys' words."""
        found = {wording([each.key]): each for each in self._earlier if each.text}
        for key, entry in self._editor.entries.items():
            if (
                entry.source
                and entry.raw
                and key not in self._sources
                and key not in self.displaced
            ):
                text = plain(entry.segments)
                found[wording([key])] = Earlier(
                    key, source_digest(entry), text, entry.translations, entry.raw
                )
        return found

    def _most_similar(self, entry: Entry, texts: Mapping[str, str]) -> str | None:
        if not texts:
            return None
        from rapidfuzz import fuzz, process

        text, source = " ".join(plain(entry.segments)), entry.source or "\0"
        # A plural's key has only the first of its sources.
        is_keyed_by_text = text in entry.key or entry.key.endswith(
            source.partition("\0")[0] or "\0"
        )
        least = SIMILAR if is_keyed_by_text else _RENAMED
        best = process.extractOne(
            text, texts, scorer=fuzz.ratio, processor=str.casefold, score_cutoff=least
        )
        return best[2] if best else None
