"""Turns a pair of texts into the ids that a model is trained on."""

from collections.abc import Iterable, Iterator

from dragoman.boundary import TokenPair
from dragoman.checkpoint.folder import ModelFolder
from dragoman.models.routing.choosing import only_leg
from dragoman.models.routing.router import Router
from dragoman.pipeline.model import Model
from dragoman.research.parsing.grammar import linearise
from dragoman.research.parsing.treebank import tree_of
from dragoman.text.direction import TextPair
from dragoman.text.words import WORD


def model_for(folder: ModelFolder, source: str, target: str | None) -> Model:
    return Model(only_leg(Router([folder]).route(source, target)))


def encode(model: Model, pair: TextPair) -> TokenPair:
    source = model.source_ids(pair.source)
    if model.config.task != "parse":
        return TokenPair(source, model.target_ids(pair.target))
    target = model.tokenizer.target
    ids = (target.ids.get(piece, target.unknown_id) for piece in linearise(tree_of(pair.target)))
    return TokenPair(source, [*ids, target.end_id])


def tagged(model: Model, pair: TokenPair) -> TokenPair:
    """Marks a back-translation, so that the model learns its target and not its source's faults
    (Caswell et al. 2019). The tag is an end token in first place: every vocabulary has one, and no
    text spells it."""
    return TokenPair([model.tokenizer.source.end_id, *pair.source], pair.target)


def word_for_word(corpus: Iterable[TextPair]) -> Iterator[TextPair]:
    """The pairs with one target word for each source word: the one at the same relative place.

    That is only a guess, so a word with an entry of its own, as in a dictionary, is left out of
    longer pairs. `corpus` is read twice.
    """

    def words() -> Iterator[list[list[str]]]:
        return ([WORD.findall(side) for side in pair] for pair in corpus)

    listed = {source[0] for source, target in words() if len(source) == len(target) == 1}
    for source, target in words():
        links = [
            (word, target[(2 * i + 1) * len(target) // (2 * len(source))])
            for i, word in enumerate(source)
            if word not in listed or len(source) == len(target) == 1
        ]
        if links:
            yield TextPair(*map(" ".join, zip(*links, strict=True)))
