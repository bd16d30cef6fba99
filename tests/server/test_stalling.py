"""Clients that stop halfway."""

import os
import signal
import socket
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import pytest
import requests
from support.processes import children, is_running
from support.server import serving, wait_for

HEAD = b"POST /translate HTTP/1.1\r\nHost: localhost\r\n"
HALVES = [HEAD, HEAD + b"Content-Length: 99999\r\n\r\nq=d"]
# The answers are more than the sockets' buffers hold.
UNREAD = b"GET /openapi.json HTTP/1.1\r\nHost: localhost\r\n\r\n" * 500


def sent(server, data):
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client.settimeout(60)
    client.connect(("127.0.0.1", urlsplit(server.url).port))
    client.sendall(data)
    return client


def is_dropped(client):
    """It learns of that by sending, and reads nothing."""
    with suppress(ConnectionError):
        client.sendall(b" ")
        return False
    return True


@pytest.fixture(scope="module")
def impatient(toys):
    with serving("-m", toys[1], "--timeout", 1) as server:
        yield server
        assert server.log.read_text().splitlines()[1:] == []


def test_a_client_that_stalls_drips_or_never_reads_is_dropped(impatient):
    with ExitStack() as stack:
        silent, *halves, dripping, deaf = (
            stack.enter_context(sent(impatient, data)) for data in [b"", *HALVES, HALVES[1], UNREAD]
        )
        wait_for(lambda: is_dropped(dripping))
        for client in halves:
            assert client.makefile("rb").read().startswith(b"HTTP/1.1 408")
        with suppress(ConnectionError):
            assert silent.recv(1) == b""
        wait_for(lambda: is_dropped(deaf))


def test_endless_headers_are_cut_off(server):
    with sent(server, HEAD) as client, pytest.raises(ConnectionError):
        for _ in range(1000):
            client.sendall(b"A: " + b"a" * 65536 + b"\r\n")


def test_the_time_that_the_server_takes_is_not_the_clients(impatient):
    body = b"source=en&target=pt&q=dog" + b"+" * 17_000 + b"cat"
    with sent(impatient, HEAD + b"Content-Length: %d\r\n\r\n%s" % (len(body), body)) as patient:
        [process] = wait_for(lambda: children(impatient.process.pid))
        with suppress(ProcessLookupError):
            os.kill(process, signal.SIGSTOP)
        for _ in range(2):  # Each takes one timeout.
            with sent(impatient, HEAD) as stalled:
                stalled.recv(1)
        with suppress(ProcessLookupError):
            os.kill(process, signal.SIGCONT)
        assert patient.recv(12) == b"HTTP/1.1 200"


@pytest.mark.parametrize("timeout", [1, pytest.param(3600, marks=pytest.mark.slow)])
def test_sigterm_ends_it_whatever_clients_do(toys, timeout):
    body = b"source=en&target=pt&q=" + b"The+dog.+" * 100_000
    with serving("-m", toys[1], "--timeout", timeout) as server, ExitStack() as stack:
        whole = HEAD + b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
        waiting = stack.enter_context(sent(server, whole))
        [process] = wait_for(lambda: children(server.process.pid))
        os.kill(process, signal.SIGSTOP)
        for data in [*HALVES, UNREAD]:
            stack.enter_context(sent(server, data))
        assert requests.get(f"{server.url}health").ok
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(30) == 128 + signal.SIGTERM
        assert waiting.recv(12) == b"HTTP/1.1 503"
        assert not is_running(process) and "Traceback" not in server.log.read_text()
