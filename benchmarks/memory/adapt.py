"""What a translation memory's near matches gain in BLEU, and what they cost in time."""

import argparse
import statistics
import time
from pathlib import Path

import dragoman
from benchmarks.common.measure import DRAGOMAN, run
from benchmarks.memory.adapt_data import pairs, trials
from dragoman.workflows.evaluation import quality


def scores(outputs: list[str], lines: list[tuple[str, str]]) -> str:
    found = quality(outputs, [reference for _, reference in lines], "de")
    return f"BLEU {found.bleu:.2f}, chrF {found.chrf:.1f}"


def tune(data: Path, model: str) -> None:
    translator = dragoman.load(model, source="en", target="de")
    for name, _, memory, lines in trials(data, fitting=False):
        for given in (None, memory):
            done = translator.translate(
                [source for source, _ in lines], memory=given, typography=False
            )
            found = scores([each.text for each in done], lines)
            print(f"{name}, {'adapted' if given else 'alone'}: {found}")


def test(data: Path, model: str, rounds: int) -> None:
    memory, software = data / "software/memory", pairs(data / "software/test", "de")
    command = [*DRAGOMAN, "translate", "-m", model, "--from", "en", "--to", "de"]
    news = pairs(data / "wmt14/newstest2014.en-de", "de")
    for name, lines, times in (("software/test", software, rounds), ("newstest2014", news, 1)):
        sources, flags = [source for source, _ in lines], ([], ["--memory", str(memory)])
        runs = [[run(command + each, sources) for each in flags] for _ in range(times)]
        ratio = statistics.median(adapted.seconds / alone.seconds for alone, adapted in runs)
        alone, adapted = (scores(each.lines, lines) for each in runs[0])
        print(f"{name}: alone {alone}; with the memory {adapted}; {ratio:.2f} times the time")

    def seconds(threads: int, memory: Path | None) -> float:
        translator = dragoman.load(model, source="en", target="de", threads=threads)
        translator.translate("A first sentence reads the memory.", memory=memory)
        started = time.perf_counter()
        translator.translate([source for source, _ in software], memory=memory)
        return time.perf_counter() - started

    for threads in (1, 2):
        ratios = (seconds(threads, memory) / seconds(threads, None) for _ in range(rounds))
        print(f"software/test, loaded, {threads} threads: {statistics.median(ratios):.2f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder of corpora")
    parser.add_argument("-m", "--model", default="google-t5/t5-small")
    parser.add_argument("--dev", action="store_true", help="The sets for tuning")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.dev:
        tune(arguments.data, arguments.model)
    else:
        test(arguments.data, arguments.model, arguments.rounds)


if __name__ == "__main__":
    main()
