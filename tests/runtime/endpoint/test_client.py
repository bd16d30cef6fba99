"""The client, against servers that are busy, broken or particular."""

import itertools
import pickle
import socket
import threading
import time

import pytest
import tenacity
from support import assert_fails, cli
from support.endpoint import Raw, completion, endpoint, error

import dragoman
from dragoman.runtime.endpoint import client

KEYS, KEY = "DRAGOMAN_ENDPOINT_KEYS", "sk-secret-1234567890"
LINES = [f"Room {number} is free." for number in range(30)]
GERMAN = [f"Zimmer {number} ist frei." for number in range(30)]


@pytest.fixture(autouse=True)
def quickly(monkeypatch, tmp_path):
    monkeypatch.setattr(client, "_BACKOFF", tenacity.wait_fixed(0.01))
    monkeypatch.setenv("DRAGOMAN_HOME", str(tmp_path / "home"))


def german(request):
    return dict(zip(LINES, GERMAN, strict=True)).get(request.text, "Bonjour.")


def first(count, response):
    """Gives `response` to the first requests, and then translates."""
    numbers = itertools.count()
    return lambda request: response if next(numbers) < count else german(request)


def texts(mock, lines=LINES, **options):
    return [each.text for each in dragoman.load(mock.model).translate(lines, **options)]


def test_results_are_in_order_and_few_requests_are_in_flight():
    def answer(request):
        time.sleep(0.03 * (LINES.index(request.text) % 3))
        return german(request)

    with endpoint(answer) as mock:
        assert texts(mock, LINES + LINES, batch_size=4) == GERMAN + GERMAN
    assert (mock.most_in_flight, len(mock.requests)) == (4, len(LINES))


@pytest.mark.parametrize(
    "response",
    [
        error(429, "Rate limit reached", code="rate_limit_exceeded"),
        error(500, "Internal error"),
        error(503, "Loading model"),
        Raw(502, b"<html>Bad gateway</html>"),
        Raw(200, b'{"choices": [{"mess'),
        Raw(200, b"[" * 100_000),
        Raw(200, {"choices": []}),
        error(200, "The provider failed"),
        completion("Zimmer", "abort"),
    ],
)
def test_a_failure_that_passes_leaves_no_trace(response):
    with endpoint(first(2, response)) as mock:
        assert texts(mock, LINES[:3]) == GERMAN[:3]
    assert len(mock.requests) == 5


@pytest.mark.parametrize("header", [("Retry-After", "0.3"), ("retry-after-ms", "300")])
def test_it_waits_as_long_as_it_is_asked_to(header):
    times = []

    def answer(request):
        times.append(time.monotonic())
        return error(429, "Slow down", header) if len(times) == 1 else german(request)

    with endpoint(answer) as mock:
        assert texts(mock, LINES[:2]) == GERMAN[:2]
    assert times[1] - times[0] >= 0.3


def test_it_backs_off_to_what_the_server_takes():
    def answer(request):
        if mock.in_flight > 2:
            return error(429, "Too many at once")
        time.sleep(0.02)
        return german(request)

    with endpoint(answer) as mock:
        assert texts(mock, batch_size=16) == GERMAN
    assert len(mock.requests) < 2 * len(LINES)


@pytest.mark.parametrize("fault", ["stall", "500", "json", "too long"])
def test_a_text_that_always_fails_costs_only_itself(fault, monkeypatch):
    monkeypatch.setenv("DRAGOMAN_ENDPOINT_TIMEOUT", "0.5" if fault == "stall" else "")
    ended = threading.Event()
    responses = {
        "500": error(500, "Bad output"),
        "json": Raw(200, b"{"),
        "too long": error(400, "request exceeds the available context size"),
    }

    def answer(request):
        if request.text != LINES[1]:
            return german(request)
        return responses.get(fault) or (ended.wait() and "")

    with endpoint(answer) as mock:
        done = dragoman.load(mock.model).translate(LINES[:3])
        ended.set()
    assert [each.text for each in done] == [GERMAN[0], LINES[1], GERMAN[2]]
    assert [bool(each.warnings) for each in done] == [False, True, False]
    assert "gave no answer" in done[1].warnings[0]


@pytest.mark.parametrize(
    ("response", "said", "most"),
    [
        (error(401, f"Incorrect API key provided: {KEY[:9]}***"), "refuses your key", 1),
        (Raw(400, [{"error": {"message": "API key not valid."}}]), "refuses your key", 1),
        (error(404, "The model `strong` does not exist"), "no model 'strong'", 1),
        (error(400, "model 'strong' not found"), "no model 'strong'", 1),
        (error(429, f"No more for {KEY}", code="insufficient_quota"), "quota .* is spent", 1),
        (error(402, "Needs more credits, or fewer max_tokens"), "quota .* is spent", 1),
        (error(429, "Tomorrow", ("Retry-After", "86400")), "try again in 86400 s", 1),
        (Raw(404, b"File Not Found"), "ends in /v1", 1),
        (Raw(200, {"error": "Unexpected endpoint or method."}), "ends in /v1", 1),
        (error(400, "The template is broken"), "every request .* template is broken", 2),
        (error(500, "Out of memory"), "every request .* Out of memory", 5),
    ],
)
def test_what_ends_a_run_is_said_once_and_without_the_key(response, said, most, monkeypatch):
    with endpoint(lambda request: response) as mock:
        monkeypatch.setenv(KEYS, f"{mock.host}={KEY}")
        with pytest.raises(dragoman.EndpointError, match=said) as raised:
            texts(mock)
    assert len(mock.requests) == most and KEY[:9] not in str(raised.value)


def test_a_dead_server_is_one_line():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        model = f"http://127.0.0.1:{closed.getsockname()[1]}/v1#a"
        assert_fails(cli("translate", "-m", model, *LINES), 1, "cannot reach", "start it")


def test_what_was_answered_before_a_failure_is_not_paid_for_again():
    spent = error(429, "Spent", code="insufficient_quota")
    with endpoint(lambda request: spent if request.text == LINES[9] else german(request)) as mock:
        done = []
        with pytest.raises(dragoman.EndpointError):
            done.extend(dragoman.load(mock.model).stream(LINES, batch_size=1))
        assert [each.text for each in done] == GERMAN[:9]
        mock.answer, mock.requests = german, []
        translator = dragoman.load(mock.model)
        assert [each.text for each in translator.translate(LINES)] == GERMAN
        assert sorted(mock.texts) == sorted(LINES[9:]) and translator.usage.reused == 9
        assert texts(mock, redo=True) == GERMAN and len(mock.requests) == 21 + 30


def test_a_budget_is_never_passed_and_a_rerun_goes_on():
    with endpoint(german) as mock:
        translator = dragoman.load(mock.model)
        with pytest.raises(dragoman.EndpointError, match="budget of 2,500 tokens"):
            translator.translate(LINES, token_budget=2500)
        assert 1800 < translator.usage.tokens == 110 * len(mock.requests) <= 2500
        assert texts(mock, token_budget=2500) == GERMAN and len(mock.requests) == len(LINES)


def test_a_server_is_sent_what_it_accepts():
    def particular(request):
        body = request.body
        if "max_tokens" in body:
            return error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
        if "temperature" in body:
            return error(400, "Unsupported value: 'temperature' does not support 0")
        if body.get("reasoning_effort") == "none":
            return error(400, "Reasoning is mandatory for this endpoint")
        if body["messages"][0]["role"] == "system":
            return error(500, "Jinja Exception: System role not supported")
        if body["max_completion_tokens"] < 2000:
            return completion("", "length")
        return completion([{"type": "thinking"}, {"type": "text", "text": german(request)}])

    with endpoint(particular) as mock:
        assert texts(mock) == GERMAN
    assert len(mock.requests) == len(LINES) + 5


def test_a_key_goes_to_its_own_host_alone_and_follows_no_redirect(monkeypatch, tmp_path):
    with endpoint(german) as other, endpoint(german) as own:
        monkeypatch.setenv(KEYS, f"{own.host}={KEY} localhost=another")
        monkeypatch.setenv("http_proxy", f"http://{other.host}")
        monkeypatch.delenv("no_proxy")
        assert texts(own, LINES[:1]) == GERMAN[:1] and not other.requests
        assert own.requests[0].headers["Authorization"] == f"Bearer {KEY}"
        own.answer = lambda request: Raw(307, b"", (("Location", other.base),))
        with pytest.raises(dragoman.EndpointError, match="redirects"):
            texts(own)
        assert not other.requests
        texts(other, LINES[:1])
        assert "Authorization" not in other.requests[0].headers
    [kept] = (tmp_path / "home" / "answers").glob("*.sqlite")
    assert KEY.encode() not in kept.read_bytes() and not kept.stat().st_mode & 0o077


@pytest.mark.parametrize(
    ("model", "keys", "said"),
    [
        ("http://model.invalid/v1#a", f"model.invalid={KEY}", "unencrypted"),
        (f"https://me:{KEY}@model.invalid/v1#a", "", "no user, password or query"),
        (f"https://model.invalid/v1?key={KEY}#a", "", "no user, password or query"),
        ("https://model.invalid/v1", "", "names no model"),
        ("https://model.invalid:99999/v1#a", "", "malformed"),
        ("https://model.invalid/v1#a", KEY, "entry 1 .* is not HOST=KEY"),
    ],
)
def test_an_unsafe_setting_is_refused_before_any_request(model, keys, said, monkeypatch):
    monkeypatch.setenv(KEYS, keys)
    monkeypatch.setattr(client.Connection, "post", None)
    with pytest.raises(dragoman.ModelError, match=said) as raised:
        dragoman.load(model).translate("Hello")
    assert KEY not in str(raised.value)


def test_what_needs_weights_or_a_search_says_so():
    translator = pickle.loads(pickle.dumps(dragoman.load("http://127.0.0.1:9/v1#a", target="ja")))
    assert repr(translator) == "<Translator http://127.0.0.1:9/v1#a en-ja>"
    for call in (translator.attention, translator.generate, lambda a: translator.score(a, a)):
        with pytest.raises(dragoman.ModelError, match="needs a model's weights"):
            call("Hello")
    with pytest.raises(dragoman.InputError, match="--beam does not apply"):
        translator.translate("Hello", beam=4)
