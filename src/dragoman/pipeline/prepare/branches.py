"""Takes the branches out of an ICU plural or select, since each is a sentence of its own."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dragoman.text import sentences
from dragoman.text.plural_rules import example_number
from dragoman.text.protected import Protected, icu_branches
from dragoman.text.sentences import Span, replaced


class Branch(NamedTuple):
    argument: str
    """The placeholder that stands in the frame for the whole plural or select."""
    span: Span
    """Where the branch stands in that argument's text."""
    text: str
    is_plural: bool
    number: int | None
    """For a plural's branch, a number that takes it in the target language."""


class Message(NamedTuple):
    frame: str
    """The text with a plain placeholder for each plural or select."""
    arguments: dict[str, str]
    branches: list[Branch]

    def filled(self, frame: str, translations: Sequence[str]) -> str:
        """The translated frame with its arguments, given a translation for each branch."""
        edits: dict[str, list[tuple[int, int, str]]] = {name: [] for name in self.arguments}
        for branch, text in zip(self.branches, translations, strict=True):
            edits[branch.argument].append((*branch.span, text))
        for name, argument in self.arguments.items():
            frame = frame.replace(name, replaced(argument, edits[name]), 1)
        return frame


def split_message(text: str, spans: Sequence[Protected], target: str) -> Message:
    """`spans` are the text's protected spans, and `target` is the target language."""
    edits, arguments, branches = [], dict[str, str](), list[Branch]()
    for start, end, _ in spans:
        if icu_branches(whole := text[start:end]):
            # The placeholder names its type, so that a plural's is taken for a number.
            name = f"{{{len(arguments)}, {whole.split(',')[1].strip()}}}"
            arguments[name] = whole
            branches += _branches(name, whole, target)
            edits.append((start, end, name))
    return Message(replaced(text, edits), arguments, branches)


def _branches(name: str, text: str, target: str) -> Iterator[Branch]:
    found = icu_branches(text)
    other = next((text[b.start : b.end] for b in found if b.selector == "other"), None)
    for each in found:
        number = None
        if each.plural:
            is_singular = text[each.start : each.end] != other
            number = example_number(each.selector, target, each.ordinal, is_singular)
            number = 1 if each.selector == "=1" else number
        for span in sentences.trimmed(text, Span(each.start, each.end)):
            yield Branch(name, span, text[span.start : span.end], each.plural, number)
