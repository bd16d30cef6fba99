"""Bergamot as a worker of compare.py. It runs in Bergamot's own Python, 3.10.

    peer_bergamot.py FOLDER WORKERS MINI_BATCH_WORDS MAX_LENGTH_FACTOR [shortlist]

As in Firefox, the lexical shortlist is used only if it is asked for.

Each line of input is a request, {"lines": [...], "singly": false}. Each gets a line in answer,
with `seconds`, `outputs`, and the count of their `tokens` without the end tokens.
"""

import importlib
import importlib.util
import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any


def engine() -> Any:
    """The compiled module alone. Importing its package would call an outside host."""
    package = importlib.util.find_spec("bergamot")
    sys.path.insert(0, package.submodule_search_locations[0])
    return importlib.import_module("_bergamot")


def settings(folder: Path, words: int, factor: float, shortlist: bool) -> dict[str, Any]:
    """Firefox's own, but for the last three."""

    def found(pattern: str) -> list[str]:
        return [str(file) for file in sorted(folder.absolute().glob(pattern))]

    return {
        "models": found("model.*.bin"),
        "vocabs": found("???vocab.*.spm") or found("vocab.*.spm") * 2,
        **({"shortlist": [*found("lex.*.bin"), False]} if shortlist else {}),
        "beam-size": 1,
        "normalize": 1.0,
        "word-penalty": 0,
        "max-length-break": 128,
        "workspace": 128,
        "skip-cost": True,
        "quiet": True,
        "quiet-translation": True,
        "gemm-precision": "int8shiftAlphaAll",
        "ssplit-mode": "sentence",
        "mini-batch-words": words,
        "max-length-factor": factor,
    }


def main() -> None:
    folder, workers, words, factor, *shortlist = sys.argv[1:]
    bergamot = engine()
    service = bergamot.Service(bergamot.ServiceConfig(numWorkers=int(workers), logLevel="off"))
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch, "config.yml")  # JSON is YAML.
        chosen = settings(Path(folder), int(words), float(factor), bool(shortlist))
        config.write_text(json.dumps(chosen))
        model = service.modelFromConfigPath(str(config))
    options = bergamot.ResponseOptions(alignment=False, qualityScores=False, HTML=False)
    for request in map(json.loads, sys.stdin):
        lines = request["lines"]
        calls = [[line] for line in lines] if request["singly"] else [lines]
        started = time.perf_counter()
        answers = [service.translate(model, bergamot.VectorString(c), options) for c in calls]
        seconds = time.perf_counter() - started
        targets = [response.target for answer in answers for response in answer]
        tokens = sum(t.numWords(i) for t in targets for i in range(t.numSentences()))
        answer = {"seconds": seconds, "outputs": [t.text for t in targets], "tokens": tokens}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
