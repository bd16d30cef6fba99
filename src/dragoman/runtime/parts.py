"""Cuts a long text at sentences into parts that several replicas can share, and joins the results.

The cuts do not depend on the replicas, and so neither does the translation.
"""

from collections.abc import Sequence
from dataclasses import replace

from dragoman.pipeline.prepare.recall import recall
from dragoman.pipeline.records import Finished, Translation, characters, summed_up
from dragoman.runtime.plan import Plan
from dragoman.text.languages import primary
from dragoman.text.literal_tags import TAG
from dragoman.text.marked import ATOMS, Marked
from dragoman.text.protected import shadow
from dragoman.text.sentences import sentences

_PART = 4096  # Characters.


def cut(text: str | Marked, plan: Plan) -> Sequence[str | Marked]:
    """The parts add up to the text. Tags may span sentences, so a text with any stays whole."""
    plain = characters(text)
    if len(plain) < 2 * _PART or plan.route.prompts:
        return (text,)
    settings = plan.settings[0]
    has_tags = TAG.search(plain) or max(plain) >= ATOMS[0] or (plain is not text and text[1])
    whole = Marked(text) if isinstance(text, str) else text
    if whole.limit is not None:  # Its sentences share the limit.
        return (text,)
    if has_tags or settings.context or not settings.split or recall(settings, whole):
        return (text,)
    starts = [0]
    outline = shadow(plain) if settings.guard else plain
    for start, _ in sentences(outline, primary(plan.route.source or "en")):
        if start - starts[-1] >= _PART and plain[start - 1].isspace():
            starts.append(start)
    parts = [plain[a:b] for a, b in zip(starts, [*starts[1:], None], strict=True)]
    return parts if isinstance(text, str) else [Marked(part, house=text.house) for part in parts]


def join(parts: Sequence[Finished]) -> Finished:
    if len(parts) == 1:
        return parts[0]
    versions = [[part.translation, *part.translation.alternatives] for part in parts]

    def joined(rank: int) -> Translation:
        chosen = [each[: rank + 1][-1] for each in versions]
        records = [sentence for each in chosen for sentence in each.sentences]
        whole = summed_up("".join(each.text for each in chosen), records)
        return whole if whole.risk else replace(whole, risk=chosen[0].risk)

    best, *others = map(joined, range(max(map(len, versions))))
    marked = None if parts[0].marked is None else Marked(best.text)
    return Finished(replace(best, alternatives=tuple(others)), marked)
