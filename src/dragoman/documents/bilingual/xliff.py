"""XLIFF 1.2 and 2."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from dragoman.documents.bilingual import xliff_kept, xliff_notes, xliff_units
from dragoman.documents.bilingual.xliff_inline import Content
from dragoman.documents.bilingual.xliff_notes import Change
from dragoman.documents.catalogues.keyed import wants
from dragoman.documents.core.catalogue import Catalogue, Syntax
from dragoman.documents.core.document import (
    XLIFF_INDENTATION,
    Document,
    Reading,
    Segment,
    has_words,
)
from dragoman.documents.core.entries import Entry, Member
from dragoman.documents.messages import icu
from dragoman.documents.messages.message import add_message
from dragoman.documents.messages.syntaxes.choosing import Library
from dragoman.documents.messages.syntaxes.message_format import Angular
from dragoman.documents.plurals.categories import plural_forms
from dragoman.documents.syntax import tree, xml
from dragoman.documents.syntax.tree import Element
from dragoman.text.languages import conventional

_LANGUAGES = {"file": ("source-language", "target-language"), "xliff": ("srcLang", "trgLang")}
_TARGET_FOR_REVIEW = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
_SEGMENT_FOR_REVIEW = {"state": "translated", "subState": "dragoman:needs-review"}
_APPROVED = {"state": "translated"}
_QUALIFIER = re.compile(r"""\s(?:state-qualifier|subState)\s*=\s*["'][\w:-]*["']""")
_OUR_NOTE = re.compile(r'<((?:[\w.-]+:)?note) [^<>]*(?:from|category)="dragoman"[^<>]*>[^<]*</\1>')
_STATES = ("state", "subState")
_INHERITED = ("translate", "space", "maxwidth", "size-unit", "restype")
_MOST = re.compile(r"(?:\d+,)?(\d{1,9})")


def read(data: bytes, reading: Reading) -> Document:
    splice, root = xml.parse(data)
    if root.name != "xliff":
        raise splice.error(root.start, f"the root is <{root.name}>, not <xliff>; check --format")
    syntax = Syntax("tags", last_key_wins=False, names_segments=False, marked=_marked)
    catalogue = Catalogue(splice, reading, syntax)
    catalogue.library = Library(splice.text)
    reader = _Reader(catalogue, root.attributes.get("version", "") >= "2")
    reader.walk(root, catalogue.root, {}, {})
    return catalogue.document("xmlcharrefreplace")


def _marked(raw: str, for_review: bool) -> str:
    is_version_2 = raw.startswith("<unit")

    def with_state(found: re.Match[str]) -> str:
        if for_review:
            states = _SEGMENT_FOR_REVIEW if is_version_2 else {"state": _TARGET_FOR_REVIEW["state"]}
            return tree.with_attributes(found[0], states)
        if "needs-" not in found[0]:
            return found[0]
        return tree.with_attributes(_QUALIFIER.sub("", found[0]), _APPROVED)

    name = "segment" if is_version_2 else "target"
    raw = re.sub(rf"<(?:[\w.-]+:)?{name}\b[^<>]*>", with_state, raw)
    if for_review:
        return re.sub(r'^(<[^<>]* approved=)"yes"', r'\1"no"', raw)
    return _OUR_NOTE.sub("", raw)


def _originals(element: Element) -> Iterator[str]:
    for code in element.elements():
        yield from filter(None, map(code.attributes.get, ("equiv-text", "equiv", "disp")))
        if code.name == "data":
            yield code.text()
        yield from _originals(code)


class _Target(NamedTuple):
    """A <target> that is to be written."""

    pair: Element
    """The <trans-unit> or <segment>."""
    source: Element
    content: Callable[[], str]
    segments: list[Segment]
    """The last segment is the source's own, and any before it are inside its codes."""


class _Reader:
    def __init__(self, catalogue: Catalogue, version_2: bool) -> None:
        self._catalogue, self._version_2 = catalogue, version_2
        self._splice, self._reading = catalogue.splice, catalogue.reading
        self._codes: list[str] = []
        """The languages as the file spells them."""
        self._file = ""
        self._counts_characters = True
        self._in_source_language = False

    def walk(
        self,
        element: Element,
        member: Member,
        inherited: Mapping[str, str],
        namespaces: xliff_kept.Namespaces,
    ) -> None:
        own = {name: element.attributes[name] for name in _INHERITED if name in element.attributes}
        settings = {**inherited, **own}
        namespaces = xliff_kept.namespaces(self._splice, element, namespaces)
        if element.name == ("xliff" if self._version_2 else "file"):
            self._languages(element)
        if element.name == "file":
            self._begin_file(element)
        if element.name in ("trans-unit", "unit"):
            self._unit(element, member, settings, namespaces)
            return
        xml.opened(self._splice, member, element)
        is_only_file = len(list(element.elements("file"))) == 1
        for child in element.elements():
            names = filter(None, map(child.attributes.get, ("original", "resname", "id", "name")))
            # Translation platforms rename a document's one file.
            name = child.name if is_only_file else f"{child.name}/{next(names, '')}"
            inner = xml.add_member(member, child, name)
            if child.name in ("file", "body", "group", "unit", "bin-unit", "trans-unit"):
                self.walk(child, inner, settings, namespaces)

    def _languages(self, element: Element) -> None:
        splice, names = self._splice, _LANGUAGES[element.name]
        source, target = map(element.attributes.get, names)
        self._codes = list(filter(None, (source, target)))
        self._in_source_language = self._reading.syncing and self._reading.is_source_language(
            target
        )
        target = None if self._in_source_language else target
        self._reading.check_languages(source, target, splice.line(element.start))
        if not target and self._reading.target:
            tag = splice.text[element.start : element.inner_start]
            tag = tree.with_attributes(tag, {names[1]: conventional(self._reading.target)})
            splice.edit(element.start, element.inner_start, lambda: tag)

    def _begin_file(self, file: Element) -> None:
        name = file.attributes.get("original") or file.attributes.get("id", "")
        # Symfony calls it messages.en in the source, and messages.de in the translation.
        stem, _, ending = name.rpartition(".")
        self._file = (stem if ending in self._codes else name)[-xliff_units.LONGEST_NAME :]
        profiles = file.first("profiles")
        profile = profiles.attributes.get("generalProfile") if profiles else None
        self._counts_characters = profile in (None, "xliff:codepoints")

    def _unit(
        self,
        unit: Element,
        member: Member,
        settings: Mapping[str, str],
        namespaces: xliff_kept.Namespaces,
    ) -> None:
        splice, get = self._splice, unit.attributes.get
        sources = [(pair, self._source(pair)) for pair in xliff_kept.pairs(unit)]
        content = Content(splice, (s for _, s in sources), settings.get("translate") != "no")
        sources = [
            (pair, source)
            for pair, source in sources
            if pair.name != "ignorable" and content.is_translated(source)
        ]
        if not sources:
            return
        text = xliff_kept.unit_source(unit)
        if settings.get("space") != "preserve":
            text = XLIFF_INDENTATION.sub(" ", text).strip()
        names = list(filter(None, map(get, ("resname", "id", "name"))))
        key = (f"{self._file}/" if self._file else "") + (names[0] if names else text)
        done = [self._is_done(pair, source) for pair, source in sources]
        counts_characters, file = self._counts_characters, self._file

        def make(entry: Entry) -> None:
            targets = [
                self._target(pair, source, content, settings, entry.sources)
                for (pair, source), is_done in zip(sources, done, strict=True)
                if source.children and (self._reading.overwrite or not is_done)
                if wants(self._reading, key, *names)
            ]
            for segment in splice.segments:
                segment.key = "".join(names[:1])
            for target in targets:
                for segment in target.segments[-1:]:
                    self._set_plural(segment, unit, target.pair, settings)
            size = get("sizeRestriction", "") if counts_characters else ""
            self._set_limits(size, settings, targets, [source for _, source in sources])
            self._set_syntax(unit, [source for _, source in sources], file)
            write = partial(self._written, unit, namespaces, entry, targets)
            splice.edit(unit.start, unit.end, write)

        pairs = xliff_kept.pairs(unit)
        written = [target for pair in pairs for target in pair.elements("target")]
        place = written[0] if written else unit
        entry = self._catalogue.add(key, (place.start, place.end), [member], make)
        entry.raw = xliff_kept.extracted(splice, unit, namespaces) if any(done) else ""
        entry.source, entry.texts = text, tuple(target.text() for target in written)
        states = [e.attributes.get(name, "") for e in (*pairs, *written) for name in _STATES]
        entry.is_draft = bool(entry.raw) and any("needs-" in state for state in states)
        if self._in_source_language:
            is_plain = len(written) == len(sources) == 1 and not any(written[0].elements())
            is_begun = not any(state in xliff_units.UNTRANSLATED for state in states)
            entry.reword(entry.texts if is_plain and is_begun else ())
        notes = [note for note in xliff_notes.notes(unit) if not xliff_notes.is_ours(note)]
        entry.note = "\n".join(filter(None, (note.text().strip() for note in notes)))
        entry.has_comment = any(map(xliff_notes.is_translators, notes))
        replaced = pairs if self._version_2 else list(unit.elements("source", "seg-source"))
        entry.source_span = replaced[0].start, replaced[-1].end
        entry.read_translation = partial(self._read_translation, unit, sources, settings)

    def _set_syntax(self, unit: Element, sources: Sequence[Element], file: str) -> None:
        """The unit's placeholders may be in its text, or in what its codes stand for."""
        texts, catalogue = [source.text() for source in sources], self._catalogue
        holders = [*sources, *unit.elements("originalData")]
        codes = [text for element in holders for text in _originals(element)]
        id = unit.attributes.get("id", "")
        catalogue.set_syntax(
            texts, xliff_units.syntax_of(texts, codes, id, file, catalogue.library)
        )

    def _read_translation(
        self, unit: Element, sources: Sequence[tuple[Element, Element]], settings: Mapping[str, str]
    ) -> list[Segment]:
        targets = [(pair, target) for pair, _ in sources for target in pair.elements("target")]
        content = Content(self._splice, (target for _, target in targets), True)
        with self._splice.apart() as (segments, _):
            for pair, target in targets:
                for segment in self._target(pair, target, content, settings).segments[-1:]:
                    self._set_plural(segment, unit, pair, settings)
        return segments

    def _source(self, pair: Element) -> Element:
        if source := pair.first("source") and (pair.first("seg-source") or pair.first("source")):
            return source
        raise self._splice.error(pair.start, f"a <{pair.name}> has no <source>; mend it")

    def _is_done(self, pair: Element, source: Element) -> bool:
        """Tools fill an untranslated target with the source, and say so in its state."""
        if not (target := pair.first("target")):
            return False
        state = (pair if self._version_2 else target).attributes.get("state")
        text = target.text().strip()
        if state in xliff_units.UNTRANSLATED and text == source.text().strip():
            return False
        only_codes = not source.text().strip() and any(target.elements())
        return bool(text) or only_codes or state in ("final", "signed-off")

    def _target(
        self,
        pair: Element,
        source: Element,
        content: Content,
        settings: Mapping[str, str],
        reworded: Sequence[str] = (),
    ) -> _Target:
        splice, in_xml = self._splice, xml.escaper(self._splice, source)
        earlier = len(splice.segments)

        def escape(text: str) -> str:
            return Angular.in_xml(in_xml(text))

        space = {**settings, **pair.attributes, **source.attributes}.get("space")
        parts = [*reworded] or content.parts(source, space == "preserve")
        texts = [part for part in parts if isinstance(part, str)]
        original = partial(splice.edited, source.inner_start, source.inner_end)
        write: Callable[[], str] = original
        if has_words(parts) and len(texts) == len(parts):
            message = add_message(splice, source.start, "".join(texts))
            write = lambda: escape(message.text()) if message.changed else original()  # noqa: E731
        elif has_words(parts):
            segment = splice.segment(source.start, parts, icu.WithPlurals)
            write = lambda: segment.write(escape) if segment.changed else original()  # noqa: E731
        return _Target(pair, source, write, splice.segments[earlier:])

    def _set_limits(
        self,
        size: str,
        settings: Mapping[str, str],
        targets: Sequence[_Target],
        sources: Sequence[Element],
    ) -> None:
        """The segments of a unit share its limit, in proportion to their sources."""
        if settings.get("size-unit") == "char":  # Widths are in pixels unless it says so.
            size = settings.get("maxwidth", "")
        if most := _MOST.fullmatch(size.strip()):
            total = max(1, sum(len(source.text()) for source in sources))
            for target in targets:
                for segment in target.segments[-1:]:
                    segment.limit = max(1, int(most[1]) * len(target.source.text()) // total)

    def _set_plural(
        self, segment: Segment, unit: Element, pair: Element, settings: Mapping[str, str]
    ) -> None:
        target = self._reading.target
        id, case = unit.attributes.get("id", ""), pair.attributes.get("case", "")
        if category := xliff_units.plural_category(id, case, settings.get("restype"), target):
            segment.plural = category
            forms = plural_forms({"one": segment.source.text, "other": ""}, None, target)
            segment.set_number(next((f.number for f in forms if f.category == category), None))

    def _written(
        self,
        unit: Element,
        namespaces: xliff_kept.Namespaces,
        entry: Entry,
        targets: Sequence[_Target],
    ) -> str:
        """Writes the unit. It never gives None, as the edits inside a source are for its target."""
        changes: list[Change] = []
        if entry.kept is None and targets:
            changes = [change for target in targets for change in self._filled(target)]
            changes += self._annotated(unit, targets)
        elif entry.kept is not None and entry.kept != entry.raw:
            changes = list(xliff_kept.inserted(self._splice, unit, namespaces, entry.kept))
        parts, at = [], unit.start
        # The sort is stable, so a new target comes before the notes that are put in at its place.
        for start, end, text in sorted(changes, key=lambda change: change[:2]):
            parts += [self._splice.text[at:start], text]
            at = max(at, end)
        return "".join([*parts, self._splice.text[at : unit.end]])

    def _filled(self, new: _Target) -> Iterator[Change]:
        splice, pair, source = self._splice, new.pair, new.source
        name = f"{xml.prefix(splice, source)}target"
        if target := pair.first("target"):
            start, end, indent = target.start, target.end, ""
            tag = splice.text[start : target.inner_start]
            tag = f"{tag[:-2].rstrip()}>" if tag.endswith("/>") else tag
            name = f"{xml.prefix(splice, target)}target"
        else:
            start = end = source.end
            indent, space = xml.indentation(splice, source.start), source.attributes.get("space")
            tag = (
                f'<{name} xml:space="{space}">' if space in ("default", "preserve") else f"<{name}>"
            )
        is_approved = bool(new.segments) and all(each.approved for each in new.segments)
        states = _SEGMENT_FOR_REVIEW
        if is_approved and self._version_2:
            stale = {"subState": "dragoman:approved"} if "subState" in pair.attributes else {}
            states = _APPROVED | stale
        elif is_approved:
            tag, states = tree.with_attributes(_QUALIFIER.sub("", tag), _APPROVED), {}
        elif not self._version_2:
            tag = tree.with_attributes(tag, _TARGET_FOR_REVIEW)
            states = {"approved": "no"} if pair.attributes.get("approved") == "yes" else {}
        opening = tree.with_attributes(splice.text[pair.start : pair.inner_start], states)
        yield Change(pair.start, pair.inner_start, opening)
        yield Change(start, end, f"{indent}{tag}{new.content()}</{name}>")

    def _annotated(self, unit: Element, targets: Sequence[_Target]) -> list[Change]:
        """Adds notes on why each segment needs review, in place of those of an earlier run."""
        numbers = {e.start: number for number, e in enumerate(unit.elements("segment"), 1)}
        added, replaced = [], set[str | None]()
        for target in targets:
            number = numbers.get(target.pair.start, 1)
            replaced.add(xliff_notes.note_id(number))
            if reason := "; ".join(dict.fromkeys(s.reason for s in target.segments if s.reason)):
                reason = f"segment {number}: {reason}" if len(numbers) > 1 else reason
                added.append(xliff_notes.our_note(self._splice, unit, reason, number))

        def goes(note: Element) -> bool:
            return note.attributes.get("id") in replaced if numbers else xliff_notes.is_ours(note)

        return xliff_notes.replace_notes(self._splice, unit, goes, added)
