"""One sentence's way through a model, in the form that the viewer shows for every kind of model."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from dragoman.backends.trace import Kind, Trace
from dragoman.research.viewer.best_pieces import Lexicon, Scored
from dragoman.research.viewer.sides import Side
from dragoman.research.viewer.tokens import Tokens


@dataclass(frozen=True, kw_only=True)
class Subject:
    model: str
    """The model's name."""
    spec: Mapping[str, object]
    tokens: Tokens
    trace: Trace
    lexicon: Lexicon
    """The pieces that the model may write."""
    neighbours: Callable[[], dict[str, list[list[Scored]]]]
    """For the words of `source` and `inputs`. Only a page needs them, and they take a while."""
    sums: Mapping[Kind, Side] = field(default_factory=dict)
    """A view's last keys, each of which stands for tokens that the view does not show singly."""
    titles: Mapping[Kind, str] = field(default_factory=dict)
    """What a view is called, where its kind would mislead."""

    def sides(self, kind: Kind) -> tuple[Side, Side]:
        """The queries and the keys."""
        tokens = self.tokens
        queries, keys = {
            "encoder": (tokens.source, tokens.source),
            "decoder": (tokens.inputs, tokens.inputs),
            "cross": (tokens.outputs, tokens.source),
        }[kind]
        return queries, keys + self.sums.get(kind, Side())
