"""A constituency tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Bracket(NamedTuple):
    label: str
    start: int
    end: int
    """One past its last word."""


@dataclass(frozen=True)
class Tree:
    """The tree is stored flat, so that deep nesting needs no recursion."""

    words: tuple[str, ...]
    tags: tuple[str, ...]
    """Each word's part of speech."""
    brackets: tuple[Bracket, ...]
    """Each phrase, before those inside it. The outermost, unlabelled bracket is not among them."""

    def __str__(self) -> str:
        """The tree in the Penn Treebank's brackets, on one line."""
        parts = []
        for word, tag, (opened, closed) in zip(self.words, self.tags, self.edges(), strict=True):
            parts += [*(f"({label}" for label in opened), f"({tag} {escaped(word)})" + ")" * closed]
        return f"( {' '.join(parts)})"

    def edges(self) -> list[tuple[list[str], int]]:
        """For each word, the labels that open before it, and how many brackets close after it."""
        opened: list[list[str]] = [[] for _ in self.words]
        closed = [0] * len(self.words)
        for label, start, end in self.brackets:
            opened[start].append(label)
            closed[end - 1] += 1
        return list(zip(opened, closed, strict=True))

    def drawn(self) -> str:
        """The tree as a drawing, with a line for each word and branches from left to right."""
        lines, pending = [], list(reversed(self.brackets))
        above: list[tuple[Bracket, int]] = []  # The open phrases, each with its branch's column.
        for i, (word, tag) in enumerate(zip(self.words, self.tags, strict=True)):
            while above and above[-1][0].end <= i:
                above.pop()
            chain = []
            while pending and pending[-1].start == i:
                chain.append(pending.pop())
            ends = [bracket.end for bracket in chain] + [i + 1]
            inner = [*(bracket.end for bracket, _ in above[1:]), ends[0]]
            line = ""
            for (bracket, column), end in zip(above, inner, strict=False):
                marks = "├└" if bracket is above[-1][0] else "│ "
                line = line.ljust(column) + marks[end == bracket.end]
            if above:
                line += "─ "
            for bracket, end in zip(chain, ends[1:], strict=True):
                line += f"{bracket.label} ─"
                above.append((bracket, len(line)))
                line += "── " if end == bracket.end else "┬─ "
            lines.append(f"{line}{tag} {word}")
        return "\n".join(lines)


def escaped(word: str) -> str:
    return word.replace("(", "-LRB-").replace(")", "-RRB-")


def joined(trees: Sequence[Tree]) -> Tree:
    """Several trees, side by side under one S."""
    if len(trees) == 1:
        return trees[0]
    words = tuple(word for tree in trees for word in tree.words)
    brackets, at = [Bracket("S", 0, len(words))] if words else [], 0
    for tree in trees:
        brackets += [Bracket(label, at + start, at + end) for label, start, end in tree.brackets]
        at += len(tree.words)
    return Tree(words, tuple(tag for tree in trees for tag in tree.tags), tuple(brackets))
