"""An OpenAI-compatible endpoint on loopback, which answers as a test tells it to."""

import json
import threading
import uuid
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

LABEL = "Text to translate:\n"


class Raw(NamedTuple):
    """A response of any kind. A body that is not bytes is sent as JSON."""

    status: int
    body: object = b""
    headers: tuple = ()


def completion(text, finish="stop", **message):
    choice = {"message": {"role": "assistant", "content": text, **message}, "finish_reason": finish}
    return Raw(200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}})


def error(status, message, *headers, **fields):
    return Raw(status, {"error": {"message": message, **fields}}, headers)


class Request(NamedTuple):
    body: dict
    headers: dict
    path: str

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.body["messages"])

    @property
    def text(self):
        """The segment. It is None for the question that tests whether the server lives."""
        _, label, text = self.body["messages"][-1]["content"].partition(LABEL)
        return text if label else None

    @property
    def is_retry(self):
        return any(message["role"] == "assistant" for message in self.body["messages"])


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        mock = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(body, dict(self.headers), self.path)
        with mock.lock:
            mock.requests.append(request)
            mock.in_flight += 1
            mock.most_in_flight = max(mock.most_in_flight, mock.in_flight)
        try:
            answer = mock.answer(request)
        finally:
            with mock.lock:
                mock.in_flight -= 1
        status, body, headers = answer if isinstance(answer, Raw) else completion(answer)
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(OSError):  # The client has given up.
            self.send_response(status)
            for name, value in (*headers, ("Content-Length", len(data))):
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *arguments):
        pass


class Mock(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.requests, self.lock = answer, [], threading.Lock()
        self.in_flight = self.most_in_flight = 0
        self.host = f"127.0.0.1:{self.server_port}"
        # A port may be given out again, and no test may get another's answers from disk.
        self.base = f"http://{self.host}/{uuid.uuid4().hex}/v1"
        self.model = f"{self.base}#strong"

    def handle_error(self, request, address):
        pass

    @property
    def texts(self):
        return [request.text for request in self.requests]

    def prompt_for(self, text):
        return next(request.prompt for request in self.requests if request.text == text)


@contextmanager
def endpoint(answer):
    """`answer` is a table of translations, or a function from a `Request` to a text or a `Raw`."""
    mock = Mock(answer if callable(answer) else lambda request: answer[request.text])
    threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield mock
    finally:
        mock.shutdown()
        mock.server_close()
