"""Finds a text in the translation memory."""

from dragoman.checks.facts import verbatim
from dragoman.checks.language import language_for
from dragoman.memory.store import Exact, Memory
from dragoman.pipeline.records import Sentence
from dragoman.text.marked import Marked
from dragoman.text.mnemonics import unmarked


def recall(memory: Memory | None, text: Marked) -> Exact | None:
    """An exact match, white space and mnemonics aside."""
    if not memory:
        return None
    return memory.find(text.text, text.context, text.number, bool(text.mnemonic))


def recalled(
    memory: Memory | None, text: Marked, source_code: str | None, target_code: str | None
) -> Sentence | None:
    """The exact match as a record, with a warning if its placeholders or tags are wrong."""
    if not (found := recall(memory, text)):
        return None
    source, target, _, _ = unmarked(text.text, found.target)
    kept = verbatim.read(source, language_for(source_code), target)
    written = verbatim.read(target, language_for(target_code), source)
    # A singular may spell its number out, in either language.
    is_spelt = text.number == 1 and abs(len(kept) - len(written)) == 1
    findings = list(verbatim.check(source, kept, target, written))
    warnings = (
        f"in the memory's match, {finding.message}"
        for finding in findings
        if (finding.kind == "tag" and "</" in source)  # A lone <none> is a word in brackets.
        or (finding.kind == "placeholder" and not (is_spelt and len(findings) == 1))
    )
    return Sentence(text.text, found.target, "memory", warnings=(*warnings,))
