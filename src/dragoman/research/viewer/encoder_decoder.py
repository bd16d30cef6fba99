"""What the viewer shows of a model with an encoder."""

from dataclasses import asdict

from dragoman.backends.trace import trace
from dragoman.boundary import TokenPair
from dragoman.pipeline.model import Model
from dragoman.research.viewer.best_pieces import Lexicon, Scored, neighbours
from dragoman.research.viewer.sides import Side
from dragoman.research.viewer.subject import Subject
from dragoman.research.viewer.tokens import Tokens


def subject(model: Model, tokens: Tokens) -> Subject:
    config, pair = model.config, TokenPair(tokens.source.ids, tokens.inputs.ids[1:])
    folder = model.folder.models[0]  # An ensemble is shown by its first model.
    if config.architecture == "transformer":
        traced = trace(folder, pair)
    else:
        from dragoman.backends.torch import forerunner_trace

        traced = forerunner_trace(folder, pair)
    name = config.origin.name or model.folder.path.name
    source, target = (Lexicon(len(each.pieces), each.label) for each in model.tokenizer)

    def nearest(side: Side, table: str, lexicon: Lexicon) -> list[list[Scored]]:
        whole = folder.tensor(f"{table}_embedding.weight")
        return neighbours(side, lambda rows: whole[rows], lexicon)

    source_table = "source" if config.spec.source_vocab_size else "target"
    return Subject(
        model=f"{name} (the first of its {config.members} models)" if config.members else name,
        spec=asdict(config.spec),
        tokens=tokens,
        trace=traced,
        lexicon=target,
        neighbours=lambda: {
            "source": nearest(tokens.source, source_table, source),
            "inputs": nearest(tokens.inputs, "target", target),
        },
    )
