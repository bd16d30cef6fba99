"""What a model can do. This decides how the pipeline prepares and repairs a translation."""

from typing import NamedTuple


class Capabilities(NamedTuple):
    aligns: bool = True
    """Its attention shows which source word each word translates."""
    scores: bool = True
    """It gives the probability of any text, and so can choose between wordings."""
    takes_constraints: bool = True
    """Its search can be made to write, avoid or prefer given tokens."""
    word_for_word: bool = False
    """It maps each word to one word, and never reads a sentence."""


def capabilities_of(architecture: str, has_own_module: bool = False) -> Capabilities:
    has_attention = architecture not in ("ffnn", "rnn", "bytenet") and not has_own_module
    return Capabilities(aligns=has_attention, word_for_word=architecture == "ffnn")
