"""Starts a server on loopback, and asks it with a client light enough to share its cores."""

import asyncio
import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple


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


class Raw(NamedTuple):
    content_type: str
    data: bytes


def upload(name: str, data: bytes, **fields: str) -> Raw:
    line = "--b0undary\r\nContent-Disposition: form-data; name="
    head = "".join(f'{line}"{key}"\r\n\r\n{value}\r\n' for key, value in fields.items())
    head += f'{line}"file"; filename="{name}"\r\n\r\n'
    body = head.encode() + data + b"\r\n--b0undary--\r\n"
    return Raw("multipart/form-data; boundary=b0undary", body)


def request(path: str, body: object) -> bytes:
    """With no body, it is a GET."""
    if body is None:
        return f"GET {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode()
    if not isinstance(body, Raw):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        body = Raw("application/json", data)
    head = f"Content-Type: {body.content_type}\r\nContent-Length: {len(body.data)}"
    return f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{head}\r\n\r\n".encode() + body.data


class Client:
    def __init__(self, port: int) -> None:
        self._port = port
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def send(self, path: str, body: object) -> asyncio.StreamReader:
        reader, writer = self._streams = self._streams or await asyncio.open_connection(
            "127.0.0.1", self._port
        )
        writer.write(request(path, body))
        await writer.drain()
        return reader

    async def ask(self, path: str, body: object) -> tuple[int, Any]:
        reader = await self.send(path, body)
        head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
        length = int(re.search(r"content-length: (\d+)", head)[1])
        data = await reader.readexactly(length)
        return int(head.split()[1]), json.loads(data) if "application/json" in head else data

    def leave(self) -> None:
        if self._streams:
            self._streams[1].close()
        self._streams = None
