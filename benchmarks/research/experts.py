"""The share of tokens that each expert of a `moe` model gets, on a corpus."""

import argparse
from pathlib import Path

import torch

from dragoman.backends.torch import load_network, padded
from dragoman.checkpoint.folder import ModelFolder
from dragoman.text.lines import read_aligned
from dragoman.training.examples import model_for


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "source", "target"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()

    folder, cpu = ModelFolder.open(args.model), torch.device("cpu")
    model, tokenizing = (
        load_network(folder).eval(),
        model_for(folder, folder.config.routes[0].source, None),
    )
    sources, targets = read_aligned(args.source, args.target)
    start = folder.config.tokenizer.start_id
    source, source_mask = padded([tokenizing.source_ids(line) for line in sources], cpu)
    target, target_mask = padded(
        [[start, *tokenizing.target_ids(line)[:-1]] for line in targets], cpu
    )
    with torch.inference_mode():
        model.decode(target, state := model.start(source, source_mask))
    for stack, mask in (("encoder", source_mask), ("decoder", target_mask)):
        loads = (state.routings[stack].gates[mask] > 0).sum(0)
        print(stack, *(f"{share:.1%}" for share in (loads / loads.sum()).tolist()))


if __name__ == "__main__":
    main()
