"""The incident response example: its own app and agent file, with a held clock and fake actions."""

import runpy
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

import bdi_engine
from bdi_engine import Agent
from tests.needs import extra
from tests.server.serving import eventually
from tests.stories import EXAMPLES

START = datetime(2026, 5, 15, 9, tzinfo=UTC)


def after(seconds):
    return START + timedelta(seconds=seconds)


class Operations:
    def __init__(self, monkeypatch):
        self.monkeypatch, self.diagnosing, self.paged, self.answer = monkeypatch, [], [], threading.Event()

    def diagnose(self, service, symptom):
        self.diagnosing.append((service, symptom))
        self.answer.wait()
        return {"finding": symptom}

    @contextmanager
    def app(self, seconds):
        extra("serve", "fastapi")
        from fastapi.testclient import TestClient

        fakes = {"diagnose": self.diagnose, "page": lambda incident: self.paged.append(incident.partition("#")[2])}
        self.monkeypatch.setattr(bdi_engine, "Agent", partial(Agent, now=after(seconds), actions=fakes))
        app = runpy.run_path(EXAMPLES / "incident_response" / "app.py")["app"]
        with TestClient(app) as self.client:
            try:
                yield app.state.agent
            finally:
                self.answer.set()

    def alert(self, id, service, symptom="errors", seconds=0):
        alert = {"id": id, "service": service, "symptom": symptom, "at": after(seconds).isoformat()}
        return self.client.post("/alerts", json=alert).status_code

    def tell(self, id, answer):
        return self.client.post(f"/incidents/{id}/{answer}?by=Ada").status_code

    def settle(self, agent):
        self.client.portal.call(agent.idle)


@pytest.fixture
def ops(monkeypatch):
    return Operations(monkeypatch)


def test_an_incident_is_paged_once_while_its_diagnostics_hang_unless_it_is_acknowledged(ops):
    with ops.app(0) as agent:
        for alert in [("1", "shop"), ("2", "shop"), ("2", "shop"), ("3", "shop", "latency"), ("4", "mail")]:
            assert ops.alert(*alert) == 204
            eventually(
                lambda id=alert[0]: ops.client.portal.call(agent.query, f"ASK {{ ops:alert-{id} ops:partOf [] }}")
            )
        eventually(lambda: len(ops.diagnosing) == 3)
        assert (ops.tell("4", "acknowledged"), ops.tell("2", "acknowledged")) == (204, 404)
        assert ops.alert("5", 'shop" .') == 422
        agent.now = after(30)
        eventually(lambda: ops.paged)
        ops.answer.set()
        ops.alert("6", "shop", seconds=30)
        agent.now = after(90)
        ops.settle(agent)
    assert sorted(ops.diagnosing) == [("mail", "errors"), ("shop", "errors"), ("shop", "latency")]
    assert ops.paged == ["incident-1"]


def test_a_page_outlasts_a_restart_and_a_closed_incident_makes_way_for_the_next(ops):
    ops.answer.set()
    with ops.app(0) as agent:
        ops.alert("1", "shop")
        ops.settle(agent)
    with ops.app(29) as agent:
        ops.settle(agent)
        assert ops.paged == []
        agent.now = after(30)
        ops.settle(agent)
        assert ops.paged == ["incident-1"]
        ops.tell("1", "closed")
        ops.alert("2", "shop", seconds=30)
    with ops.app(600) as agent:
        ops.settle(agent)
    assert ops.paged == ["incident-1", "incident-2"]
