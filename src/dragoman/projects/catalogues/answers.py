"""Writes people's answers into a catalogue. All its other entries stay, even those that are due."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from dragoman.documents.core.document import Segment
from dragoman.documents.core.entries import Entry
from dragoman.projects.catalogues.file import CatalogueFile
from dragoman.projects.records import Earlier, Record, entry_digest
from dragoman.projects.rows import Answer, Row, deliver
from dragoman.projects.update import Result


def answered(file: CatalogueFile, answers: Mapping[str, tuple[Row, Answer]]) -> Result:
    editor, changed, typed = file.editor, set[str](), list[str]()
    for key, (row, answer) in answers.items():
        if not answer.has_text:
            if (entry := editor.entries[key]).is_draft:
                editor.set_raw(key, editor.marked(entry.raw, False))
                changed.add(key)
            continue
        if key not in editor.entries and editor.obstacle(key):
            raise file.update.refusal(f": other text is in the place of {key[:80]!r}; sync first")
        changed.add(key)
        if row.raw and answer.texts:
            editor.set_raw(key, editor.marked(answer.texts[0], False))
        else:
            editor.translate(key)
            typed.append(key)
    changed.update(_remove_unanswered(file, answers), file.remove_optional())
    with file.update.writing():
        for key in typed:
            _fill(editor.segments(key), *answers[key])
    data, final = file.written(changed, answers)
    records = list(_records(file, answers, final))
    earlier = [*file.update.inputs.section.earlier, *_replaced(file, answers, final)]
    result = Result(data, records, list(dict.fromkeys(earlier)), file.pending(records))
    result.row = lambda key: file.row(key, final[key], answers[key][1].record)
    return result


def _remove_unanswered(file: CatalogueFile, answered: Mapping[str, object]) -> Iterator[str]:
    """From a new file, which must not show the source's text as a translation."""
    for key, entry in file.sources.items() if file.is_new else ():
        is_translated = entry.source is not None and entry.raw
        if entry.segments and not (key in answered or entry.is_in_list or is_translated):
            file.editor.remove(key, with_note=True)
            yield key


def _fill(segments: Sequence[Segment], row: Row, answer: Answer) -> None:
    """The file's own header may give a plural other forms than the row had."""
    by_form = {source.plural: index for index, source in enumerate(row.sources)}
    marks = [mark for segment in row.translated for mark in segment.marks]
    for index, segment in enumerate(segments):
        if len(segments) != len(row.sources):
            index = by_form.get(segment.plural, len(row.sources) - 1)
        if answer.delivered is not None:
            deliver(segment, answer.delivered[index])
        elif answer.texts is not None:
            segment.set_typed(answer.texts[index], marks)
        segment.approved, segment.reason = not answer.reason, answer.reason


def _records(
    file: CatalogueFile, answers: Mapping[str, tuple[Row, Answer]], final: Mapping[str, Entry]
) -> Iterator[Record]:
    gone = (key for key in file.records_by_key if key is not None)
    for key in dict.fromkeys([*file.sources, *gone]):
        held = file.held.get(key)
        if key in answers:
            yield file.recorded(key, answers[key][1].record, final[key])
        elif key in final and (held.is_copy if held else key not in file.editor.entries):
            # It only has the source's text, which must not pass for a translation.
            source = held.record.source if held else file.digests[key]
            yield Record(key, source, (entry_digest(final[key]),), machine=True)
        else:
            yield from file.records_by_key.get(key, ())


def _replaced(
    file: CatalogueFile, answered: Mapping[str, object], final: Mapping[str, Entry]
) -> Iterator[Earlier]:
    for key in answered:
        held = file.held.get(key)
        if held and not held.record.machine and _wording(held.entry) != _wording(final[key]):
            earlier = held.as_earlier(key)
            yield replace(earlier, is_backup=earlier.source == file.digests[key])


def _wording(entry: Entry) -> tuple[str, ...]:
    return entry.translations or (entry.raw,)
