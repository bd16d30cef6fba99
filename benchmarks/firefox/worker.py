"""Dragoman as a worker of compare.py, through its public API. It answers as peer_bergamot.py does.

worker.py FOLDER THREADS OPTIONS_AS_JSON
"""

import json
import sys
import time

import dragoman


def main() -> None:
    folder, threads, options = sys.argv[1], int(sys.argv[2]), json.loads(sys.argv[3])
    translator = dragoman.load(folder, threads=threads, backend=options.pop("backend", None))
    for request in map(json.loads, sys.stdin):
        lines, started = request["lines"], time.perf_counter()
        if request["singly"]:
            results = [translator.translate(line, **options) for line in lines]
        else:
            results = translator.translate(lines, **options)
        seconds = time.perf_counter() - started
        print(json.dumps({"seconds": seconds, "outputs": [r.text for r in results]}), flush=True)


if __name__ == "__main__":
    main()
