"""What context gains on contrastive tests of discourse, and what it costs on news by document."""

import argparse
import itertools
import json
import time
from collections.abc import Iterator
from pathlib import Path

import dragoman
from dragoman.text.lines import read_aligned, read_lines
from dragoman.workflows.evaluation import quality


def contrasts(path: Path) -> Iterator[tuple[list[str], list[str], list[str]]]:
    """The source, a right and a wrong translation, each as a sentence after its context."""
    for block in json.loads(path.read_text()).values():
        examples = block.get("examples") or [{"src": block["src"], "trg": t} for t in block["trg"]]
        for example in examples:
            target = example["trg"]
            yield (
                example["src"],
                target.get("correct") or target["semi-correct"],
                target["incorrect"],
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--discourse", type=Path, help="DiscEvalMT's folder")
    parser.add_argument("--news", help="the stem of STEM.en, STEM.de and STEM.docids")
    parser.add_argument("--model", default="google-t5/t5-base")
    args = parser.parse_args()

    translator = dragoman.load(args.model, target="fr")
    for name in ("anaphora", "lexical-choice") if args.discourse else ():
        for context in (0, 1):
            wins = [
                translator.score(source, right, context=context)[1]
                > translator.score(source, wrong, context=context)[1]
                for source, right, wrong in contrasts(args.discourse / f"{name}.json")
            ]
            print(f"{name}, context {context}: {sum(wins) / len(wins):.1%}", flush=True)

    if args.news:
        translator = dragoman.load(args.model, target="de")
        sources, references = read_aligned(Path(f"{args.news}.en"), Path(f"{args.news}.de"))
        named = zip(read_lines(Path(f"{args.news}.docids")), sources, strict=True)
        documents = itertools.groupby(named, key=lambda pair: pair[0])
        lines = [line for _, pairs in documents for line in [*(s for _, s in pairs), ""]]
        for context in (0, 1):
            started = time.perf_counter()
            outputs = translator.translate(lines, context=context, typography=False)
            seconds = time.perf_counter() - started
            texts = [output.text for output, line in zip(outputs, lines, strict=True) if line]
            scores = quality(texts, references, "de")
            print(
                f"news, context {context}: BLEU {scores.bleu:.2f}, chrF {scores.chrf:.2f}, "
                f"{sum(bool(output.warnings) for output in outputs)} warnings, {seconds:.0f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
