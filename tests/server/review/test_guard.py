"""Only the browser that came with the token gets in."""

import pytest
import requests
from support.review import Client, drafted, submitted


@pytest.fixture
def folder(tmp_path):
    return drafted(tmp_path)


def get(address, **headers):
    return requests.get(address, headers=headers, timeout=60)


def test_the_token_works_once_and_the_session_stays(serve, folder):
    client = Client(address := serve(folder))
    refused = get(address)
    assert refused.status_code == 403 and "works only once" in refused.text
    assert not refused.cookies
    for again in (address, client.origin):
        page = client.http.get(again)
        assert page.status_code == 200 and client.key not in page.text
    assert len(client.rows()) == 4
    cookie = client.first.headers["set-cookie"].lower()
    assert "httponly" in cookie and "samesite=strict" in cookie


def test_no_other_request_uses_the_token_up(serve, folder):
    address = serve(folder)
    for wrong in (address[:-1], f"{address}é", address.partition("?")[0]):
        assert get(wrong).status_code == 403
    assert requests.head(address).status_code == 403
    assert get(address, **{"Sec-Purpose": "prefetch"}).status_code == 403
    assert get(address, Host="rebound.example").status_code == 421
    assert get(address).status_code == 200


def test_nothing_is_served_without_the_session(serve, folder):
    client, before = Client(serve(folder)), folder.snapshot()
    body = submitted(client.rows()[0], "Auf")
    for path in ("/", "/review/static/main.js", "/web/static/dom.js", "/nothing"):
        assert get(client.origin + path).status_code == 403
    no_cookie = {"json": body, "headers": {"X-Review-Key": client.key}}
    assert requests.post(f"{client.origin}/api/save", **no_cookie).status_code == 403
    # Another server on this host is sent the cookie, but not the key.
    for route in ("overview", "rows", "current", "surroundings", "check", "save", "undo"):
        assert client.post(route, body, **{"X-Review-Key": None}).status_code == 403
    assert folder.snapshot() == before


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 421),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_other_hosts_and_origins_are_refused_even_with_the_session(serve, folder, headers, status):
    client, before = Client(serve(folder)), folder.snapshot()
    body = submitted(client.rows()[0], "Auf")
    cookie = {"Cookie": client.first.headers["set-cookie"].partition(";")[0]}
    assert client.post("save", body, **headers, **cookie).status_code == status
    assert folder.snapshot() == before
    assert client.post("save", body, Origin=client.origin, **cookie).status_code == 200


def test_nothing_is_cached_or_framed(serve, folder):
    client = Client(serve(folder))
    script = client.http.get(f"{client.origin}/web/static/dom.js")
    for response in (client.first, script, client.post("rows", {}), get(client.origin)):
        assert response.headers["cache-control"] == "no-store"
        policy = response.headers["content-security-policy"]
        assert "frame-ancestors 'none'" in policy and "unsafe" not in policy


def test_a_request_names_no_path(serve, folder):
    client, before = Client(serve(folder)), folder.snapshot()
    row = client.rows()[0]
    for name in (str(folder.target), "de.json", "../de.json"):
        assert client.save(row | {"file": name}, "Auf").status_code == 404
        assert client.rows(file=name) == []
    for path in ("review/static/..%2Fapp.py", "review/static/app.py", "openapi.json", "docs"):
        assert client.http.get(f"{client.origin}/{path}").status_code == 404
    assert folder.snapshot() == before
