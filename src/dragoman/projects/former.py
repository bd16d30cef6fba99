"""Knows a translation that has left its file, so that its return is not taken for an edit.

A checkout in git or a download from a translation platform may put one back. A record names each by
a short digest. That of a person's is followed by the digest of the source that it was written for.
"""

from collections.abc import Callable, Collection, Iterable

from msgspec.structs import replace

from dragoman.files import text_digest
from dragoman.projects.records import Record

RESTORED = "it is the translation of an earlier source, and has come back into the file"
_RESTORED_DRAFT = "it is an earlier draft that has come back, and may be for an earlier source"
_MOST = 4  # Drafts are counted apart, so that they never push out what a person wrote.


def digest_of(translation: Collection[str]) -> str:
    """Shortens the digests that a record has for its translation to one."""
    return ("".join(translation) if len(translation) < 2 else text_digest(*translation))[:8]


def digests(record: Record) -> list[str]:
    return [each.partition(":")[0] for each in record.former]


def remembered(
    records: Iterable[Record], source: str, present: Callable[[], Collection[str]] = tuple
) -> tuple[str, ...]:
    """Gives `former` for the record that follows these, and whose source has this digest.

    `present` gives the digests of its own translation. Few records need them, and they take time.
    """
    found: list[str] = []
    for record in records:
        found += record.former
        if record.is_missing or not record.translation:
            continue
        digest = record.wording or digest_of(record.translation)
        made_for = record.was if record.stale and record.was else record.source
        if record.machine:
            found.append(digest)
        elif made_for != source:
            found.append(f"{digest}:{made_for}")
    if not found:
        return ()
    own = present()
    latest = {each.partition(":")[0]: each for each in found}
    kept = [each for digest, each in latest.items() if digest not in own]
    people, drafts = ([each for each in kept if (":" in each) == side] for side in (True, False))
    return (*people[-_MOST:], *drafts[-_MOST:])


def edited(record: Record) -> Record:
    """Gives the record for a translation that a person has written in place of this one's."""
    return replace(record.approved(), former=remembered([record], record.source))


def stale(record: Record, source: str) -> Record:
    """Gives the record for a person's translation of this earlier source, which is back."""
    return replace(edited(record), stale=True, was=source, review=RESTORED)


def restored(record: Record, found: Collection[str]) -> Record | None:
    """Gives the record for a translation with one of these digests, if that is a former one."""
    for each in record.former:
        digest, _, source = each.partition(":")
        if digest not in found or source == record.source:
            continue
        if source:
            return stale(record, source)
        draft = replace(edited(record), machine=True, review=_RESTORED_DRAFT, terms=record.terms)
        return replace(draft, stale=record.stale, was=record.was)
    return None
