"""Mixed requests, with uploads, bad bodies, and clients that leave or stall: memory and answers."""

import argparse
import asyncio
import html
import random
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import dragoman
from benchmarks.common.measure import DRAGOMAN
from benchmarks.performance.clients import Client, request, serving, upload
from dragoman.text.lines import read_lines

CLIENTS = 16
TIMEOUT, KEEP_MINUTES = 2, 0.1
BAD = [b"{", b"\xff\xfe", b'{"q": 3}', b'{"q": "a", "target": "xx"}', b"[" * 5000]


async def soak(
    port: int, pid: int, alone: dict[str, str], order: dict[str, str], count: int
) -> None:
    rng, texts, numbers, outcomes = (
        random.Random(0),
        list(alone),
        iter(range(1, count + 1)),
        Counter(),
    )

    stalled: list[asyncio.Task[None]] = []

    async def stall(data: bytes) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(data)
        try:
            with suppress(ConnectionError):
                await asyncio.wait_for(reader.read(), 5 * TIMEOUT)
            outcomes["dropped"] += 1
        except TimeoutError:
            outcomes["NOT DROPPED"] += 1
        writer.close()

    async def one(client: Client) -> str:
        chosen, kind = (
            rng.choices(texts, k=40 if rng.random() < 0.01 else rng.choice([1, 1, 2])),
            rng.random(),
        )
        expected = [alone[text] for text in chosen]
        if kind < 0.1:
            return (
                "refused"
                if (await client.ask("/translate", rng.choice(BAD)))[0] == 400
                else "WRONG"
            )
        if kind < 0.2:
            await client.send("/translate", {"q": chosen * 3, **order})
            await asyncio.sleep(rng.random() / 50)
            client.leave()
            return "left"
        if kind < 0.23:
            whole = request("/translate", {"q": chosen, **order})
            stalled[:] = [task for task in stalled if not task.done()]
            stalled.append(asyncio.create_task(stall(whole[: rng.randrange(len(whole))])))
            return "stalled"
        if kind < 0.28:
            page = "".join(f"<p>{text}</p>" for text in chosen).encode()
            status, said = await client.ask("/translate_file", upload("a.html", page, **order))
            if status != 200:
                return f"UPLOAD REFUSED WITH {status}"
            _, data = await client.ask(urlsplit(said["translatedFileUrl"]).path, None)
            got = [html.unescape(text) for text in re.findall("<p>(.*?)</p>", data.decode())]
        elif kind < 0.5:
            body = {"text": chosen, **{f"{name}_lang": code for name, code in order.items()}}
            got = [t["text"] for t in (await client.ask("/v2/translate", body))[1]["translations"]]
        elif kind < 0.6:
            body = {"q": [f"<p>{text}</p>" for text in chosen], "format": "html", **order}
            got = (await client.ask("/translate", body))[1]["translatedText"]
            expected = [f"<p>{html.escape(text, quote=False)}</p>" for text in expected]
        else:
            got = (await client.ask("/translate", {"q": chosen, **order}))[1]["translatedText"]
        return "right" if got == expected else "WRONG"

    async def work(client: Client) -> None:
        for number in numbers:
            outcome = await one(client)
            outcomes[outcome] += 1
            if number % (count // 10) == 0:
                resident = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]
                print(f"{number} requests: {int(resident) * 1024 / 1e6:.1f} MB", flush=True)
        client.leave()

    await asyncio.gather(*(work(Client(port)) for _ in range(CLIENTS)))
    await asyncio.gather(*stalled)
    print(dict(outcomes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("text", type=Path, help="sentences in the model's language, one a line")
    parser.add_argument("--requests", type=int, default=20_000)
    args = parser.parse_args()

    translator = dragoman.load(args.model)
    lines = (line for line in read_lines(args.text) if not re.search("[<>&]", line))
    alone = {line: translator.translate(line).text for line in lines}
    order = {"source": translator.source, "target": translator.target}
    options = ["--port", "0", "--timeout", str(TIMEOUT), "--keep-minutes", str(KEEP_MINUTES)]
    with serving([*DRAGOMAN, "serve", "-m", args.model, *options]) as (port, pid):
        asyncio.run(soak(port, pid, alone, order, args.requests))


if __name__ == "__main__":
    main()
