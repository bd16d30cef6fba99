"""Reads Penn-style treebanks, without their empty elements and function tags."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from dragoman.corpora.corpus import Corpus
from dragoman.errors import InputError
from dragoman.research.parsing.tree import Bracket, Tree
from dragoman.text.direction import TextPair
from dragoman.text.lines import read_lines

MAX_NODES = 20_000
_TOKEN = re.compile(r"[()]|[^\s()]+")
# A typographic space inside a leaf, as in (CD 10 000), does not end its word.
_LEAF = re.compile(r"(\([^\s()]+\s+)([^()]+)")
_INNER_SPACE = re.compile(r"[^\S\0-\x7f]")
_FUNCTION_TAGS = re.compile(r"(?<=[^-=])[-=].+")
_ROOTS = ("", "TOP", "ROOT", "S1")
_COMMENTS = ("*", "#", "%", ";")


@dataclass(frozen=True)
class Treebank(Corpus):
    """Each pair is a sentence's words and its tree."""

    def raw_pairs(self, malformed: object = None) -> Iterator[TextPair]:
        for tree in read_trees(self.files[0], self.encoding):
            yield TextPair(" ".join(tree.words), str(tree))


def read_trees(path: Path, encoding: str = "utf-8") -> Iterator[Tree]:
    return trees_of(read_lines(path, encoding), str(path))


def tree_of(text: str) -> Tree:
    [tree] = trees_of([text], "a tree")
    return tree


@dataclass
class _Node:
    start: int
    label: str | None = None
    end: int = 0
    has_word: bool = False


def trees_of(lines: Iterable[str], name: str) -> Iterator[Tree]:
    """A tree may take any number of lines."""
    nodes: list[_Node] = []
    stack: list[_Node] = []
    words: list[str] = []
    tags: list[str] = []
    began = 0

    def malformed(number: int, cause: str) -> InputError:
        return InputError(f"{name}, line {number}: {cause}; give trees such as (NP (NN dog))")

    for number, line in enumerate(lines, 1):
        if not stack and line.startswith(_COMMENTS):
            continue
        for match in _TOKEN.finditer(line if line.isascii() else _LEAF.sub(_closed_up, line)):
            token, top = match[0], stack[-1] if stack else None
            if top and top.has_word and token != ")":
                raise malformed(number, f"{token[:40]!r} follows a word where ) belongs")
            if token == "(":
                began = began if stack else number
                if top and top.label is None:
                    top.label = ""
                stack.append(_Node(len(words)))
                nodes.append(stack[-1])
                if len(nodes) > MAX_NODES:
                    raise malformed(began, f"a tree lacks a ), or has over {MAX_NODES:,} nodes")
            elif top is None:
                raise malformed(number, f"{token[:40]!r} stands outside any tree")
            elif token == ")":
                stack.pop().end = len(words)
                if top.label == "" and top.end > top.start and len(stack) > 1:
                    raise malformed(began, "a tree lacks a ), or a phrase its label")
                if not stack:
                    yield Tree(tuple(words), tuple(tags), _brackets(nodes))
                    nodes, words, tags = [], [], []
            elif top.label is None:
                top.label = token if token[0] == "-" else _FUNCTION_TAGS.sub("", token)
            elif top is not nodes[-1]:
                raise malformed(number, f"the word {token[:40]!r} has no tag of its own")
            else:
                top.has_word = True
                if top.label != "-NONE-":
                    words.append(token.replace("-LRB-", "(").replace("-RRB-", ")"))
                    tags.append(top.label)
    if stack:
        raise malformed(began, "a tree lacks a )")


def _closed_up(leaf: re.Match[str]) -> str:
    return leaf[1] + _INNER_SPACE.sub("", leaf[2])


def _brackets(nodes: list[_Node]) -> tuple[Bracket, ...]:
    phrases = (node for node in nodes if not node.has_word and node.end > node.start)
    return tuple(
        Bracket(n.label, n.start, n.end) for n in phrases if n.label and n.label not in _ROOTS
    )
