"""How often the rules warn of good translations, how many planted errors they catch, and how fast.

Tune on the odd lines, and keep the even ones for the figures that are reported.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

from benchmarks.common.planting import KINDS, planted
from dragoman.checks.rules import rules_for
from dragoman.text.lines import read_aligned


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stem", help="such as flores/devtest, for devtest.en and devtest.de")
    parser.add_argument("--to", default="de,fr,es,ru,zh,ja,ar,hi,tr")
    parser.add_argument("--lines", choices=["odd", "even"], default="odd")
    args = parser.parse_args()

    print("| to | warned | doubted | " + " | ".join(KINDS) + " | ms a line | warnings |")
    print("|---" * (len(KINDS) + 5) + "|")
    for language in args.to.split(","):
        both = read_aligned(Path(f"{args.stem}.en"), Path(f"{args.stem}.{language}"))
        sources, targets = (lines[args.lines == "even" :: 2] for lines in both)
        rules = rules_for("en", language)
        doubts = list(map(rules.doubts, sources, targets))
        started = time.process_time()
        findings = list(map(rules.check, sources, targets))
        milliseconds = 1000 * (time.process_time() - started) / len(sources)
        cells = [f"{sum(map(bool, found)) / len(sources):.1%}" for found in (findings, doubts)]
        for kind in KINDS:
            spoilt = planted(kind, sources, targets, language)
            caught = [bool(rules.check(sources[at], wrong)) for at, wrong in spoilt]
            cells.append(f"{sum(caught) / len(caught):.0%}" if caught else "-")
        kinds = Counter(kind for found in findings for kind in {finding.kind for finding in found})
        common = ", ".join(f"{kind} {count}" for kind, count in kinds.most_common())
        print(f"| {language} | {' | '.join(cells)} | {milliseconds:.2f} | {common} |")


if __name__ == "__main__":
    main()
