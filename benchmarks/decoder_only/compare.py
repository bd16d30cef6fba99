"""A decoder-only model on our engine and in llama.cpp's server, on the same lines and prompts.

Both are driven by `dragoman translate`. Our time includes loading the model, and the server's does
not. Give each setting of the server with --peer, as in --peer="-m q8.gguf -np 8 -kvu -c 4096".
"""

import argparse
import os
import re
import shlex
import socket
import subprocess
import tempfile
import time
import urllib.request
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sacrebleu.metrics.chrf import CHRF

from benchmarks.common.measure import DRAGOMAN, Run, run
from dragoman.text.lines import read_aligned


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--languages", default="--from fr --to en")
    parser.add_argument("--lines", type=int, default=200)
    parser.add_argument("--threads", default="2")
    parser.add_argument("--alone", action="store_true", help="one sentence at a time")
    parser.add_argument("--ours", action="append", default=[], help="our flags, with -m")
    parser.add_argument("--peer", action="append", default=[], help="the server's flags")
    parser.add_argument("--server", default="llama-server", help="built for this processor")
    args = parser.parse_args()
    sources, references = (side[: args.lines] for side in read_aligned(args.source, args.reference))
    translate = [*DRAGOMAN, "translate", "--no-typography", *shlex.split(args.languages)]

    def show(name: str, done: Run) -> None:
        chrf = CHRF().corpus_score(done.lines, [references]).score
        speed = len(sources) / done.seconds
        print(f"| {name} | {speed:.3f} | {done.megabytes:.0f} | {chrf:.2f} |", flush=True)

    print("| | lines a second | peak MB | chrF |\n|---|---|---|---|")
    for flags in args.ours:
        own = [*shlex.split(flags), "--threads", args.threads]
        own += ["--batch-size", "1"] if args.alone else []
        show(f"Dragoman {flags}", run([*translate, *own], sources))
    for flags in args.peer:
        server = [args.server, *shlex.split(flags), "--threads", args.threads]
        client = [*translate, "--redo", "--batch-size", "1" if args.alone else "64"]
        show(f"llama.cpp {flags}", through_server(server, client, sources))


def through_server(server: list[str], client: list[str], sources: list[str]) -> Run:
    """The peak memory is the server's alone."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [*server, "--host", "127.0.0.1", "--port", str(port), "--offline"]
    address = f"http://127.0.0.1:{port}"
    with (
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process,
        tempfile.TemporaryDirectory() as home,
    ):
        try:
            while not is_ready(address):
                if process.poll() is not None:
                    raise SystemExit(f"{shlex.join(command)} failed")
                time.sleep(0.2)
            # With a long time-out, the client never holds requests back from a slow server.
            settings = [f"DRAGOMAN_HOME={home}", "DRAGOMAN_ENDPOINT_TIMEOUT=10000"]
            done = run(["env", *settings, *client, "-m", f"{address}/v1#peer"], sources)
            status = Path(os.sep, "proc", str(process.pid), "status").read_text()
        finally:
            process.terminate()
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", status)
    return replace(done, megabytes=int(kilobytes) * 1024 / 1e6)


def is_ready(address: str) -> bool:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with suppress(OSError), direct.open(f"{address}/health"):
        return True
    return False


if __name__ == "__main__":
    main()
