"""A parser's bracket F1 on treebanks, whether its trees are valid, and what evalb makes of them."""

import argparse
import re
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.common.measure import DRAGOMAN, run
from dragoman.research.parsing.brackets import bracket_scores
from dragoman.research.parsing.tree import Tree
from dragoman.research.parsing.treebank import read_trees, tree_of


def evalb(folder: Path, ours: list[Tree], gold: list[Tree]) -> str:
    """It skips a sentence whose tags disagree on what is punctuation, so it gets the gold tags."""
    retagged = [replace(tree, tags=other.tags) for tree, other in zip(ours, gold, strict=True)]
    with tempfile.TemporaryDirectory() as work:
        files = [Path(work, name) for name in ("gold", "ours")]
        for file, trees in zip(files, (gold, retagged), strict=True):
            file.write_text("".join(f"(TOP{str(tree)[1:]}\n" for tree in trees))
        command = [folder / "evalb", "-p", folder / "COLLINS.prm", *files]
        output = subprocess.check_output(command, text=True, errors="replace")
    figures = re.findall(r"(Valid sentence|Recall|Precision|FMeasure) += +(\S+)", output)
    return ", ".join(f"{name} {value}" for name, value in figures[:4])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("treebanks", type=Path, nargs="+")
    parser.add_argument(
        "--evalb", type=Path, help="a folder with COLLINS.prm and evalb, built as the docs say"
    )
    args = parser.parse_args()

    for path in args.treebanks:
        gold = list(read_trees(path))
        command = [*DRAGOMAN, "parse", "-m", args.model, "--tokenised"]
        result = run(command, [" ".join(tree.words) for tree in gold])
        ours = list(map(tree_of, result.lines))
        valid = sum(tree.words == other.words for tree, other in zip(ours, gold, strict=True))
        print(f"{path}: {valid} of {len(gold)} valid, in {result.seconds:.0f} s")
        print(bracket_scores(ours, gold), flush=True)
        if args.evalb:
            print("evalb:", evalb(args.evalb, ours, gold), flush=True)


if __name__ == "__main__":
    main()
