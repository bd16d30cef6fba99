"""One request to an endpoint, and what each way of failing means for the run."""

import asyncio
import os
from typing import Literal, NamedTuple

import httpx2
import msgspec

from dragoman.errors import EndpointError, InputError, first_line
from dragoman.models.importers.retrying import retry_after
from dragoman.models.routing.endpoint import Endpoint
from dragoman.runtime.endpoint.keys import VARIABLE, key_for
from dragoman.runtime.endpoint.protocol import Cause, cause_of, error_message

_TIMEOUT_VARIABLE, _TIMEOUT = "DRAGOMAN_ENDPOINT_TIMEOUT", 120.0
_MOST_BYTES = 4 << 20


class FailedRequestError(Exception):
    """A failure that need not end the run. Its message is the cause."""

    def __init__(
        self, cause: Cause | Literal["stall", "unreachable"], message: str, pause: float = 0
    ) -> None:
        """`pause` is the number of seconds that the server asks us to wait."""
        super().__init__(message)
        self.cause, self.pause = cause, pause


class Response(NamedTuple):
    status: int
    headers: httpx2.Headers
    data: bytes


class Connection:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint, self._key = endpoint, key_for(endpoint)
        self.timeout = _timeout()
        headers = {"Content-Type": "application/json", "User-Agent": "dragoman"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        # A proxy would see all that is not encrypted. With a transport, httpx uses none.
        may_use_proxy = endpoint.is_encrypted and not endpoint.is_loopback
        limits = httpx2.Limits(max_connections=None)
        self._http = httpx2.AsyncClient(
            headers=headers,
            timeout=httpx2.Timeout(None, connect=10),
            limits=limits,
            follow_redirects=False,
            transport=None if may_use_proxy else httpx2.AsyncHTTPTransport(limits=limits),
        )

    async def post(self, body: object, seconds: float) -> Response:
        data = bytearray()
        try:
            async with (
                asyncio.timeout(seconds),
                self._http.stream(
                    "POST", self._endpoint.url, content=msgspec.json.encode(body)
                ) as response,
            ):
                async for chunk in response.aiter_bytes():
                    data += chunk
                    if len(data) > _MOST_BYTES:
                        raise FailedRequestError("fault", "its response has no end")
        except TimeoutError:
            raise FailedRequestError("stall", f"no response in {seconds:g} s") from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise FailedRequestError("unreachable", first_line(error)) from None
        except httpx2.HTTPError:  # The library's message may quote what the server sent.
            raise FailedRequestError("fault", "the connection broke") from None
        return Response(response.status_code, response.headers, bytes(data))

    def failure(self, response: Response) -> EndpointError | FailedRequestError:
        """Takes a response that is no completion."""
        status, headers, data = response
        host, model = self._endpoint.host, self._endpoint.model
        cause, message = cause_of(status, data), error_message(data, self._key)
        said = f"HTTP {status}: {message}" if message else f"HTTP {status}"
        # What a server says of a wrong key may hold a part of the key, so it is never quoted.
        if cause == "key" and self._key:
            return EndpointError(f"{host} refuses your key (HTTP {status}); mend it in {VARIABLE}")
        if cause == "key":
            return EndpointError(f"{host} needs a key (HTTP {status}); set {VARIABLE}={host}=KEY")
        if cause == "quota":
            return EndpointError(
                f"your quota at {host} is spent ({said}); add credit, and run again"
            )
        if cause == "model":
            return EndpointError(f"{host} has no model {model!r} ({said}); check the name after #")
        if cause == "route" and 300 <= status < 400:
            return EndpointError(
                f"{host} redirects (HTTP {status}), which is never followed; give the final address"
            )
        if cause == "route":
            return EndpointError(
                f"there is no chat API at {self._endpoint.url} ({said}); check the address, "
                "which usually ends in /v1"
            )
        if status == 200 and not message:
            said = "its response is no chat completion"
        milliseconds = retry_after(headers.get("retry-after-ms", ""))
        pause = milliseconds / 1000 or retry_after(headers.get("retry-after", ""))
        return FailedRequestError(cause, said, pause)

    def dead(self, error: FailedRequestError) -> EndpointError:
        """The error that ends the run, when no request succeeds any more."""
        host = self._endpoint.host
        if error.cause == "unreachable":
            return EndpointError(f"cannot reach {host} ({error}); start it, or check the address")
        if error.cause == "stall":
            return EndpointError(f"{host} hangs ({error}); check it, or raise {_TIMEOUT_VARIABLE}")
        if error.cause == "busy":
            when = f"in {error.pause:.0f} s" if error.pause >= 1 else "later"
            return EndpointError(f"{host} stays busy ({error}); try again {when}")
        return EndpointError(f"every request to {host} fails ({error}); see the server's log")


def _timeout() -> float:
    try:
        if 0 < (seconds := float(os.environ.get(_TIMEOUT_VARIABLE) or _TIMEOUT)) < 1e6:
            return seconds
    except ValueError:
        pass
    raise InputError(f"{_TIMEOUT_VARIABLE} is no number of seconds; set it to one such as 300")
