"""Which of a catalogue's translations the model gets as its memory."""

from collections.abc import Collection, Iterator, Mapping

from dragoman.documents.core.entries import Entry
from dragoman.projects.catalogues.planning import Plan
from dragoman.projects.catalogues.tracing import Held
from dragoman.projects.update import KnownTranslation, guiding

_SAMPLED = 1000
_NEAREST = 20  # For each text that is due.


def known(
    sources: Mapping[str, Entry], held: Mapping[str, Held], plan: Plan, due: Collection[str]
) -> Iterator[KnownTranslation]:
    usable = {
        key: each for key, each in held.items() if each.record.text and not each.record.review
    }
    for key in _chosen(usable, plan, due):
        yield from _pairs(usable[key], sources.get(key), key in plan.displaced)
    for step in plan.steps.values():
        if step.action == "translate" and step.guide:
            yield from guiding(step.guide)


def _chosen(usable: Mapping[str, Held], plan: Plan, due: Collection[str]) -> Collection[str]:
    """Indexing a large catalogue would take longer than translating a few texts does. Then the
    memory has the nearest entries, and a sample that shows the project's terms and tone."""
    if len(usable) <= _SAMPLED + _NEAREST * len(due):
        return usable
    from rapidfuzz import fuzz, process

    texts = {key: " ".join(each.record.text) for key, each in usable.items()}
    chosen = {*list(usable)[:: len(usable) // _SAMPLED], *plan.displaced}
    for text in due:
        nearest = process.extract(text, texts, scorer=fuzz.ratio, limit=_NEAREST)
        chosen.update(key for _, _, key in nearest)
    return [key for key in usable if key in chosen]


def _pairs(held: Held, source: Entry | None, is_stale: bool) -> list[KnownTranslation]:
    record, entry = held.record, held.entry
    if record.translation == (record.source,):
        return []
    if entry.is_draft and not (record.machine or is_stale):
        return []  # Nothing tells how good it is.
    segments = (source or entry).segments
    has_tags = entry.source is not None and any(each.source.tags for each in segments)
    targets = entry.translations
    # More than two forms of a plural have one source, and would match each other's.
    if has_tags or len(targets) != len(record.text) or len(set(record.text)) < len(targets):
        return []
    context = segments[0].context if segments else ""
    pairs = zip(record.text, targets, strict=True)
    return [KnownTranslation(*pair, context, record.machine, is_stale) for pair in pairs]
