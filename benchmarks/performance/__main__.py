"""Times each command, call and route beside its peer and the last release.

It writes the tables of docs/performance.md, and lists the worst gaps. A stopped run goes on where
it was, unless --afresh is given.
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common.measure import WORK, processor
from benchmarks.performance import commands, lines, page, routes
from benchmarks.performance.peer import Peer
from benchmarks.performance.rows import Job, measured
from benchmarks.performance.subjects import Subject
from dragoman.backends.native import instruction_set
from dragoman.text.lines import read_aligned

T5, CHAT = "google-t5/t5-small", "HuggingFaceTB/SmolLM2-1.7B-Instruct"


def jobs(
    student: Subject, t5: Subject, chat: Subject | None, bergamot: str | None
) -> Iterator[Job]:
    peer = Peer(T5, t5.target)
    yield lines.in_bulk(t5, 1, peer, guarded=False)
    yield lines.in_bulk(t5, 150, guarded=False)
    yield lines.in_bulk(t5, 1500, peer)
    yield lines.one_by_one(t5, 60, peer)
    for size in (1, 1000, 10_000):
        yield lines.in_bulk(student, size, guarded=size == 10_000)
    yield lines.from_python(student, 10_000, False, bergamot)
    yield lines.from_python(student, 500, True, bergamot)
    for size in (1, 3, 30) if chat else ():
        yield lines.in_bulk(chat, size, guarded=False)
    yield from commands.jobs(student, commands.COMMANDS, [1, 200, 2000])
    yield from commands.jobs(t5, commands.OF_ONE_SENTENCE, [1])
    yield routes.job(t5, routes.BUSY, 1000)
    yield routes.job(student, routes.BUSY, 3000)
    for name in routes.ROUTES:
        yield routes.job(student, name, 1)
        if name != routes.BUSY:
            yield routes.job(student, name, 1000)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--news", type=Path, nargs=2, required=True, help="English, and German")
    parser.add_argument("--student", type=Path, required=True, help="from English to German")
    parser.add_argument("--short", type=Path, nargs=2, required=True, help="its 10,000 pairs")
    parser.add_argument("--released", type=Path, help="a Python that has the last release")
    parser.add_argument("--bergamot", help="a Python that has Bergamot")
    parser.add_argument("--no-chat", action="store_true", help=f"leave out {CHAT}")
    parser.add_argument("--only", help="run the jobs that match this pattern, and write no page")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--afresh", action="store_true")
    return parser.parse_args()


def main() -> None:
    args, journal = arguments(), WORK / "performance.json"
    WORK.mkdir(parents=True, exist_ok=True)
    if args.afresh:
        journal.unlink(missing_ok=True)
    news = [side[::2] for side in read_aligned(*args.news)]
    folder, short = str(args.student.absolute()), read_aligned(*args.short)
    student = Subject("student", folder, "en", "de", *short, args.released)
    t5 = Subject("t5-small", T5, "en", "de", *news, args.released)
    # It writes English far better than German.
    chat = None if args.no_chat else Subject("SmolLM2-1.7B", CHAT, "de", "en", *news[::-1], None)
    for subject in filter(None, (student, t5, chat)):
        subject.install()
    every = jobs(student, t5, chat, args.bergamot)
    rows = [measured(j, args.rounds, journal) for j in every if re.search(args.only or "", j.key)]
    if not args.only:
        page.write(
            rows, f"These figures are from this processor: {processor()}, with {instruction_set()}."
        )
    print("\nThe worst gaps:", *page.gaps(rows), sep="\n")


if __name__ == "__main__":
    main()
