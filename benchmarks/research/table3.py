"""Runs rows A, B, D and E of the paper's Table 3 on Multi30k, and prints them beside the paper's.

The base is the `tiny` preset with the paper's heads and dropout. A stopped run resumes.
"""

import argparse
import logging
from pathlib import Path

import dragoman

BASE = {"model": {"heads": 8}, "training": {"dropout": 0.1, "validations": 1}}
D_K = 24
# Each row's table, setting and value, and then the paper's perplexity and BLEU on its dev set.
ROWS = {
    "base": ("model", "heads", 8, 4.92, 25.8),
    "A, 1 head": ("model", "heads", 1, 5.29, 24.9),
    "A, 4 heads": ("model", "heads", 4, 5.00, 25.5),
    "A, 16 heads": ("model", "heads", 16, 4.91, 25.8),
    "A, 32 heads": ("model", "heads", 32, 5.01, 25.4),
    "B, a quarter of d_k": ("model", "d_k", D_K // 4, 5.16, 25.1),
    "B, half of d_k": ("model", "d_k", D_K // 2, 5.01, 25.4),
    "D, dropout 0": ("training", "dropout", 0.0, 5.77, 24.6),
    "D, dropout 0.2": ("training", "dropout", 0.2, 4.95, 25.5),
    "D, smoothing 0": ("training", "label_smoothing", 0.0, 4.67, 25.3),
    "D, smoothing 0.2": ("training", "label_smoothing", 0.2, 5.47, 25.7),
    "E, learned positions": ("model", "positions", "learned", 4.92, 25.7),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("multi30k", type=Path, help="the folder with train, val and test2016")
    parser.add_argument("--out", type=Path, default=Path("table3"))
    parser.add_argument("--epochs", type=float, default=3)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--threads", type=int)
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("dragoman").setLevel(logging.INFO)
    configs = {
        name: BASE | {table: BASE[table] | {setting: value}}
        for name, (table, setting, value, *_) in ROWS.items()
    }
    train, dev, test = (args.multi30k / name for name in ("train", "val", "test2016"))
    corpora = {"train": train, "dev": dev, "test": test, "source": "en", "target": "de"}
    budget = {"epochs": args.epochs, "seeds": args.seeds, "threads": args.threads}
    entries = dragoman.compare(args.out, configs=configs, **corpora, **budget)
    print("| row | perplexity | BLEU | change (95%) | p | the paper's perplexity | its change |")
    print("|---" * 7 + "|")
    for entry, (*_, perplexity, bleu) in zip(entries, ROWS.values(), strict=True):
        change = p = theirs = ""
        if entry.difference_interval:
            low, high = entry.difference_interval
            change = f"{entry.bleu - entries[0].bleu:+.1f} ({low:+.1f} to {high:+.1f})"
            p, theirs = f"{entry.p:.3f}", f"{bleu - ROWS['base'][-1]:+.1f}"
        ours = f"{entry.name} | {entry.perplexity:.2f} | {entry.bleu:.1f} | {change} | {p}"
        print(f"| {ours} | {perplexity:.2f} | {theirs} |")


if __name__ == "__main__":
    main()
