"""Trees as tokens, and the constraint that makes any output a tree of the input's words.

Each word takes two tokens. The first opens brackets: `(S(NP`, or `(` for none. The second is the
word's placeholder, with its tag and the place where the next word goes:

    NN)        in the same phrase
    NN)VP      in the nearest VP above it; NN)VP)2 is the second nearest
    NN)^       in the top phrase; NN)^^ is outside even that

A small decoder learns such places far sooner than it learns to count closing brackets.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dragoman.research.parsing.tree import Bracket, Tree
from dragoman.search.constraints import Constraint
from dragoman.text.tokenizer import Vocabulary

_MARK = " "  # It begins every tree token, and no piece of ordinary text.
_TOP, _OUTSIDE = "^", "^^"


def _places(stack: Sequence[str]) -> dict[str, int]:
    """How many of the open brackets each place leaves open."""
    places = {"": len(stack), _TOP: min(1, len(stack)), _OUTSIDE: 0}
    seen: dict[str, int] = {}
    for depth in range(len(stack) - 1, 1, -1):
        label = stack[depth - 1]
        seen[label] = nth = seen.get(label, 0) + 1
        places[label if nth == 1 else f"{label}){nth}"] = depth
    return places


def linearise(tree: Tree) -> Iterator[str]:
    """The tree as vocabulary pieces, two for each word."""
    stack: list[str] = []
    for i, (tag, (opened, closed)) in enumerate(zip(tree.tags, tree.edges(), strict=True), 1):
        stack += opened
        depth = len(stack) - closed
        place = next(place for place, left in _places(stack).items() if left == depth)
        yield f"{_MARK}({'('.join(opened)}"
        yield f"{_MARK}{tag}){_TOP if i == len(tree.words) else place}"
        del stack[depth:]


class Grammar:
    """The pieces of a vocabulary that make up trees."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.end_id = vocabulary.end_id
        self.openers: dict[int, tuple[str, ...]] = {}
        self.placeholders: dict[int, tuple[str, str]] = {}
        """Each placeholder's tag and place, by its id."""
        self.by_place: dict[str, array[int]] = defaultdict(lambda: array("i"))
        for i, piece in enumerate(vocabulary.pieces):
            if piece.startswith(f"{_MARK}("):
                self.openers[i] = tuple(filter(None, piece[1:].split("(")))
            elif piece.startswith(_MARK):
                tag, _, place = piece[1:].partition(")")
                self.placeholders[i] = tag, place
                self.by_place[place].append(i)
        self.opener_ids = array("i", self.openers)

    def constraint(self, words: int) -> Constraint:
        return _WellFormed(self, 2 * words, ())

    def tree(self, words: Sequence[str], ids: Sequence[int]) -> Tree:
        """Builds the tree from the ids that the search wrote under the constraint."""
        brackets: list[Bracket] = []
        stack: list[int] = []
        tags = []
        for i, (opener, placeholder) in enumerate(zip(ids[::2], ids[1::2], strict=True)):
            for label in self.openers[opener]:
                stack.append(len(brackets))
                brackets.append(Bracket(label, i, len(words)))
            tag, place = self.placeholders[placeholder]
            tags.append(tag)
            depth = _places([brackets[at].label for at in stack])[place]
            for at in stack[depth:]:
                brackets[at] = brackets[at]._replace(end=i + 1)
            del stack[depth:]
        return Tree(tuple(words), tuple(tags), tuple(brackets))


@dataclass(frozen=True)
class _WellFormed(Constraint):
    grammar: Grammar
    tokens_left: int
    stack: tuple[str, ...]

    def allowed(self) -> Sequence[int]:
        grammar = self.grammar
        if self.tokens_left % 2 == 0:
            return grammar.opener_ids if self.tokens_left else (grammar.end_id,)
        ids = array("i")
        for place in _places(self.stack) if self.tokens_left > 1 else (_TOP,):
            ids.extend(grammar.by_place.get(place, ()))
        return ids

    def after(self, token: int) -> Constraint:
        grammar, stack = self.grammar, self.stack
        if token in grammar.openers:
            stack += grammar.openers[token]
        else:
            stack = stack[: _places(stack)[grammar.placeholders[token][1]]]
        return _WellFormed(grammar, self.tokens_left - 1, stack)
