"""Starts a server on loopback, and asks it with a client light enough to share its cores."""

import asyncio
import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def serving(command: list[str]) -> Iterator[tuple[int, int]]:
    """Its port and its process id."""
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = process.stderr.readline()
            if not (found := re.search(r"127\.0\.0\.1:(\d+)", said)):
                raise SystemExit(said + process.stderr.read())
            yield int(found[1]), process.pid
        finally:
            process.kill()


class Client:
    def __init__(self, port: int) -> None:
        self._port = port
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def send(self, path: str, body: object) -> asyncio.StreamReader:
        reader, writer = self._streams = self._streams or await asyncio.open_connection(
            "127.0.0.1", self._port
        )
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        head = f"Host: 127.0.0.1\r\nContent-Type: application/json\r\nContent-Length: {len(data)}"
        writer.write(f"POST {path} HTTP/1.1\r\n{head}\r\n\r\n".encode() + data)
        await writer.drain()
        return reader

    async def ask(self, path: str, body: object) -> tuple[int, Any]:
        reader = await self.send(path, body)
        head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
        length = int(re.search(r"content-length: (\d+)", head)[1])
        return int(head.split()[1]), json.loads(await reader.readexactly(length))

    def leave(self) -> None:
        if self._streams:
            self._streams[1].close()
        self._streams = None
