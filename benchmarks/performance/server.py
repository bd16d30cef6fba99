"""The server's throughput beside the command line's and a peer's, and its latency under load."""

import argparse
import asyncio
import statistics
import time
from pathlib import Path

from benchmarks.common.measure import DRAGOMAN, environment, processor, run
from benchmarks.performance.clients import Client, serving
from benchmarks.performance.peer import REQUIREMENTS, Peer
from dragoman.backends.cores import usable_cores
from dragoman.text.lines import read_lines


def request(text: str) -> dict[str, str]:
    return {"q": text, "source": "en", "target": "de"}


async def seconds_each(port: int, lines: list[str], clients: int) -> list[float]:
    left, times = iter(lines), []

    async def work(client: Client) -> None:
        for line in left:
            started = time.perf_counter()
            status, _ = await client.ask("/translate", request(line))
            assert status == 200
            times.append(time.perf_counter() - started)
        client.leave()

    await asyncio.gather(*(work(Client(port)) for _ in range(clients)))
    return times


def throughput(port: int, lines: list[str], clients: int) -> float:
    asyncio.run(seconds_each(port, lines[:2], 2))  # Loads the model.
    started = time.perf_counter()
    asyncio.run(seconds_each(port, lines, clients))
    return len(lines) / (time.perf_counter() - started)


async def latency(port: int, lines: list[str], document: str | None) -> float:
    """The 95th percentile, with a pause after each request in which the document runs."""
    other, times = Client(port), []
    reader = await other.send("/translate", request(document)) if document else None
    for line in lines:
        await asyncio.sleep(0.05)
        times += await seconds_each(port, [line], 1)
    if reader:
        answered, _ = await asyncio.wait([asyncio.ensure_future(reader.read(1))], timeout=0.01)
        assert not answered, "the document was done too soon"
    other.leave()
    return statistics.quantiles(times, n=20)[-1]


def peer_throughput(name: str, lines: list[str], clients: int) -> float:
    python = environment("ctranslate2-server", *REQUIREMENTS, "fastapi", "uvicorn[standard]")
    model = Peer(name, "de")
    peer = [
        python / "python",
        Path(__file__).with_name("peer_server.py"),
        model.path,
        model.prefix,
        usable_cores(),
    ]
    with serving(list(map(str, peer))) as (port, _):
        return throughput(port, lines, clients)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="English sentences, one a line")
    parser.add_argument("--model", default="google-t5/t5-small", help="a T5 model's hub id")
    parser.add_argument("--every", type=int, default=5, help="take every Nth line")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=3, help="the best of so many counts")
    parser.add_argument("--no-peer", action="store_true", help="leave CTranslate2 out")
    args = parser.parse_args()

    whole = list(read_lines(args.text))
    lines, short = whole[:: args.every], [line for line in whole if len(line) < 100][:100]
    print(processor())
    command = [*DRAGOMAN, "translate", "-m", args.model, "--to", "de"]
    start_up = min(run(command, [""]).seconds for _ in range(2))
    plain = ours = 0.0
    with serving([*DRAGOMAN, "serve", "-m", args.model, "--port", "0"]) as (port, _):
        for _ in range(args.rounds):  # In turns, so that both meet the same machine.
            plain = max(plain, len(lines) / (run(command, lines).seconds - start_up))
            ours = max(ours, throughput(port, lines, args.clients))
        idle, busy = (asyncio.run(latency(port, short, d)) for d in (None, "\n".join(whole)))
    print(f"lines/s: command line {plain:.1f}, server {ours:.1f}, which is {ours / plain:.0%}")
    print(f"95th percentile: {idle * 1e3:.0f} ms idle, {busy * 1e3:.0f} ms beside a document")
    if not args.no_peer:
        theirs = peer_throughput(args.model, lines, args.clients)
        print(f"lines/s: peer's server {theirs:.1f}; ours has {ours / theirs:.2f} times as many")


if __name__ == "__main__":
    main()
