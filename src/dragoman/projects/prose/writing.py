"""Writes a translated document from its plan, and finds its paragraphs in the result."""

import bisect
import itertools
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from dragoman.documents.core.document import Malformed
from dragoman.documents.core.splice import Block, Splice
from dragoman.documents.prose.paragraphs import Prose, prose_digest
from dragoman.documents.prose.transplant import transplant
from dragoman.projects.prose import linking, matching, split_cues
from dragoman.projects.prose.gaps import Gaps, Slot
from dragoman.projects.prose.matching import Held
from dragoman.projects.prose.planning import Item, Plan
from dragoman.projects.records import Earlier, Record
from dragoman.projects.update import Inputs
from dragoman.text.marked import Marked

END = "end"
"""The key of the record of what follows the last paragraph."""
_CONFLICT = (
    "the code or markup next to it changed in the source, and has changes of its own here; "
    "compare the two"
)


class Written(NamedTuple):
    data: bytes
    page: Prose
    held: list[Held]
    """One for each item in order, and between them the paragraphs that people have added."""
    gaps: list[str]
    """As we would write them."""
    earlier: Sequence[Earlier] = ()
    """People's gaps that the state has to keep."""


def merged(
    plan: Plan,
    inputs: Inputs,
    source: Prose,
    old: Prose | None,
    gaps: Gaps | None,
    read: Callable[[bytes], Prose],
) -> Written:
    """For a format whose prose is in one text. What stays is copied from the old file."""
    items, splice, source_gaps = plan.items, source.splice, source.gaps()
    assert splice
    _keep(plan)
    pieces = splice.cut([item.paragraph.block for item in items])
    fresh, shown = pieces[::2], [at for at, item in enumerate(items) if not item.is_joined]
    if source.timeline:
        fresh = list(map(source.timeline.whole, fresh))
    slots = [
        Slot(items[at].record.source, source_gaps[at], fresh[at], items[at].held, items[at].is_kept)
        for at in shown
    ]
    slots.append(Slot(END, source_gaps[-1], fresh[-1], None, True))
    between = gaps.merged(slots, plan.earlier_by_place) if gaps else [slot.fresh for slot in slots]
    for index in sorted(gaps.conflicts) if gaps and shown else ():
        item = items[shown[min(index, len(shown) - 1)]]
        item.status = replace(item.status, stale=True, dismissed=False)
        item.reasons.append(_CONFLICT)

    def joined(texts: Sequence[str]) -> Written:
        pairs = zip(shown, between, strict=False)
        parts = [source.encodable(part) for at, gap in pairs for part in (gap, texts[at])]
        *parts, last = split_cues.laid_out([*parts, between[-1]], items, source, old)
        text = "".join([*parts, last])
        page = old if old and text == old.text else read(splice.encode(text, "strict"))
        ends = list(itertools.accumulate(map(len, parts)))
        spans = dict(zip(shown, zip(ends[::2], ends[1::2], strict=True), strict=True))
        split_cues.recognise(page, held := _located(items, page, spans))
        return Written(page.data, page, held, fresh, gaps.earlier if gaps else ())

    written = joined(texts := pieces[1::2])
    # Only the written page shows which anchors its headings have.
    found = dict(zip(items, (each for each in written.held if each.record.source), strict=True))
    mended = linking.mended(texts, inputs, source, old, written.page, found, fresh)
    return written if mended == texts else joined(mended)


def packed(plan: Plan, source: Prose, read: Callable[[bytes], Prose]) -> Written:
    """For a format that can only be made anew from its source."""
    items = plan.items
    kept = {item.held for item in items if item.is_kept}
    for each in plan.held:
        is_block = each.record.is_split or each.record.is_joined
        if not each.record.source or (is_block and each in kept and not each.record.machine):
            raise Unkept(
                None,
                f"at {each.place or 'one place'} its paragraphs are not those of its source, and "
                "this format cannot keep such a change; take it out, sync, and redo it",
            )
    _keep(plan)
    page = read(data := source.document.write())
    if len(page.paragraphs) == len(items):
        pairs = zip(items, page.paragraphs, strict=True)
        held = [Held(item.record, [paragraph]) for item, paragraph in pairs]
    else:
        expected = [replace(item.record, translation=(_expected(item),)) for item in items]
        held = matching.traced(expected, page)
    return Written(data, page, held, source.gaps())


class Unkept(Malformed):
    """A person's work that the new file could not hold."""


def _keep(plan: Plan) -> None:
    """Puts people's translations, and the machine's that stay, into the source's document."""
    texts: dict[Splice, list[tuple[Block, str]]] = defaultdict(list)
    for item in plan.items:
        held, splice = item.held, item.paragraph.splice
        if item.text is not None and splice:
            texts[splice].append((item.paragraph.block, splice.with_own_newlines(item.text)))
            # Anchors, underlines and links to a title follow from the segments.
            for segment in item.segments:
                segment.translation = Marked(" ".join(item.text.split()))
        elif item.is_kept and held and held.paragraphs:
            pairs = list(zip(item.segments, plan.translations[held], strict=False))
            if splice and (other := held.paragraphs[0].splice):
                texts[splice].append((item.paragraph.block, other.text[slice(*held.span)]))
                for segment, (_, theirs) in pairs:
                    if theirs and not transplant(theirs, segment, True):
                        segment.translation = Marked(theirs.source.text)
            elif not all(theirs and transplant(theirs, ours, True) for ours, (_, theirs) in pairs):
                raise Unkept(
                    None,
                    f"{held.place} has a link, a picture or a style that its source lacks; take "
                    "that out, sync, and put it back",
                )
    for splice, kept in texts.items():
        splice.keep(kept)


def _located(
    items: Sequence[Item], page: Prose, spans: Mapping[int, tuple[int, int]]
) -> list[Held]:
    """What the new file reads as. `spans` say where each item was written, by its index."""
    held = [Held(replace(item.record, is_joined=item.is_joined), []) for item in items]
    indices, ends = list(spans), [end for _, end in spans.values()]
    extras: dict[int, list[Held]] = defaultdict(list)
    for paragraph in page.paragraphs:
        at = bisect.bisect_right(ends, paragraph.block.start)
        index = indices[at] if at < len(indices) else len(held)
        if index in spans and paragraph.block.end > spans[index][0]:
            held[index].paragraphs.append(paragraph)
        else:
            extras[index].append(Held(Record(""), [paragraph]))
    for index, (start, end) in spans.items():
        if found := held[index].paragraphs:
            margins = max(0, found[0].block.start - start), max(0, end - found[-1].block.end)
            held[index].record = replace(held[index].record, margins=margins)
        elif not items[index].status.machine:
            raise Malformed(None, f"{items[index].paragraph.text[:60]!r} would have no translation")
    ordered = (each for index, own in enumerate(held) for each in (*extras[index], own))
    return [*ordered, *extras[len(held)]]


def _expected(item: Item) -> str:
    block, splice = item.paragraph.block, item.paragraph.splice
    if splice:
        return prose_digest(splice.edited(block.start, block.end))
    return prose_digest(block.segments[0].translation.text)
