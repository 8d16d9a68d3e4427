"""A store that says to come back later is waited for, within bounds, and one that asks for Digest gets it."""

import hashlib
import re
from pathlib import Path

import pytest

from tests.cli.calling import AT_NOW, bdi, refused
from tests.remote.servers import EVERYTHING, reply
from tests.remote.test_pushing import CLERK, PAID, UNPAID, books, invoice
from tests.stories import write_agent


@pytest.fixture
def waits(monkeypatch, remote):
    asked = []
    monkeypatch.setattr("time.sleep", asked.append)
    return asked


@pytest.fixture
def load(remote, proxy):
    remote.insert(f"{invoice('a')} :Account :balance 1000 .")
    return ("load", "--endpoint", f"{proxy.url}?k=v", "--query", EVERYTHING, *AT_NOW)


def run():
    bdi("run", write_agent(Path(), CLERK), *AT_NOW)


@pytest.mark.parametrize(
    ("status", "headers", "seconds"),
    [(429, {"Retry-After": "7"}, 7), (503, {"Retry-After": "2"}, 2), (429, {}, 1), (429, {"Retry-After": "soon"}, 1)],
)
def test_every_request_is_made_again_after_the_wait(remote, proxy, load, waits, status, headers, seconds):
    proxy.fault = lambda request: reply(b"", status, headers) if len(proxy.requests) % 2 else request.forward()
    bdi(*load)
    run()
    bdi("push", "--endpoint", proxy.url, *AT_NOW)
    assert (books(remote), waits) == (PAID, [seconds] * (len(proxy.requests) // 2))


@pytest.mark.parametrize(
    ("after", "waited"),
    [("25", [25, 25]), ("3600", []), ("0", [0] * 10), ("Fri, 01 Jan 2100 00:00:00 GMT", []), ("9" * 400, [])],
    ids=lambda value: str(value)[:8],
)
def test_the_waiting_is_bounded_and_changes_nothing(remote, proxy, load, waits, after, waited):
    bdi(*load)
    run()
    proxy.fault = lambda request: reply(b"", 429, {"Retry-After": after}) if request.update else request.forward()
    assert re.search(r"is busy \(HTTP 429\).*--timeout", bdi("push", "--endpoint", proxy.url, *AT_NOW, expect=2).err)
    assert (books(remote), waits) == (UNPAID, waited)


@pytest.mark.parametrize(("algorithm", "name"), [("MD5", "md5"), ("SHA-256", "sha256")])
def test_digest_with_a_nonce_that_goes_stale(remote, proxy, load, monkeypatch, algorithm, name):
    def hashed(text):
        return hashlib.new(name, text.encode()).hexdigest()

    def guard(request):
        nonce = f"n{len(proxy.requests) // 3}" if proxy.requests[-1].update is None else "for-updates"
        said = dict(re.findall(r'(\w+)="?([^",]+)', request.headers.get("Authorization", "")))
        middle = f"{nonce}:{said.get('nc')}:{said.get('cnonce')}:auth"
        if said.get("response") == hashed(f"{hashed('clerk:a, b:sécret')}:{middle}:{hashed(f'POST:{request.path}')}"):
            return request.forward()
        upcoming = "for-updates" if request.update else f"n{(len(proxy.requests) + 1) // 3}"
        challenge = f'Negotiate, Digest realm="a, b", qop="auth-int, auth", nonce="{upcoming}", algorithm={algorithm}'
        return reply(b"", 401, {"WWW-Authenticate": challenge})

    proxy.fault = guard
    monkeypatch.setenv("BDI_ENDPOINT_USER", "clerk")
    monkeypatch.setenv("BDI_ENDPOINT_PASSWORD", "wrong")
    assert ("refused access" in refused(*load), len(proxy.requests)) == (True, 3)
    monkeypatch.setenv("BDI_ENDPOINT_PASSWORD", "sécret")
    bdi(*load)
    run()
    bdi("push", "--endpoint", proxy.url, *AT_NOW)
    assert books(remote) == PAID
    assert not any(request.headers.get("Authorization", "").startswith("Basic") for request in proxy.requests)


def test_a_wrong_password_does_not_fall_back_on_what_anyone_may_read(proxy, load, monkeypatch):
    proxy.fault = lambda request: reply(b"", 401) if "Authorization" in request.headers else request.forward()
    monkeypatch.setenv("BDI_ENDPOINT_USER", "clerk")
    assert "refused access" in refused(*load)
