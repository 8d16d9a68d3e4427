"""The building-control and purchasing examples, as their pages of the manual tell them."""

import shutil
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from bdi_engine import Agent
from tests.stories import EXAMPLES, NOW

HVAC = "@prefix hvac: <https://example.org/hvac#> ."
BUY = "@prefix buy: <https://example.org/purchasing#> ."


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_warm_zone_is_ventilated_after_15_minutes_reported_after_30_more_and_again_the_next_day():
    events = []
    Path("commands.log").touch()
    with Agent(EXAMPLES / "climate/agent.ttl", now=NOW) as agent:
        agent.load(EXAMPLES / "climate/zones.ttl")
        for day, warm_minutes in ((0, 50), (1, 20)):
            for minute in range(60):
                agent.now = datetime.fromisoformat(NOW) + timedelta(days=day, minutes=minute)
                lab = 24 + minute % 3 if minute < warm_minutes else 21
                library = 25 if minute % 15 else 22  # never warm for 15 minutes on end
                readings = f"{HVAC} hvac:Lab hvac:temperature {lab} . hvac:Library hvac:temperature {library} ."
                agent.load(text=readings, source="sensors")
                assert agent.run().ok
                commands = Path("commands.log").read_text().replace("https://example.org/hvac#", "").splitlines()
                events += [(day, minute, command) for command in commands[len(events) :]]
    assert events == [
        (0, 15, "damper Lab 100"),
        (0, 45, "page Lab"),
        (0, 50, "damper Lab 30"),
        (1, 15, "damper Lab 100"),
        (1, 20, "damper Lab 30"),
    ]


def test_purchasing_takes_the_next_cheapest_after_a_refusal_and_undoes_a_cancelled_request():
    def step(news=None):
        with Agent(EXAMPLES / "purchasing/agent.ttl", store="store", now=NOW) as agent:
            agent.load(EXAMPLES / "purchasing/world.ttl")
            if news:
                agent.load(text=BUY + news, source="news", append=True)
            assert agent.run().ok
            [(budget,)] = agent.query("SELECT ?b { buy:Budget buy:available ?b }")
            return budget, [row.s for row in agent.query("SELECT ?s { [] eng:about ?r ; eng:status ?s } ORDER BY ?r")]

    assert step() == (600, ["active", "active"])
    assert step("buy:REQ-1 buy:status buy:Cancelled .") == (1400, ["dropped", "active"])
    assert step('[] buy:delivers "PO-2" .') == (1400, ["dropped", "achieved"])
    orders = Path("orders.csv").read_text().replace("https://example.org/purchasing#", "").split()
    assert orders == ["order,PO-1,Depot,Chair,10", "order,PO-2,Depot,Desk,2", "cancel,PO-1"]


def test_purchasing_keeps_the_money_of_an_order_until_it_is_cancelled():
    shutil.copytree(EXAMPLES / "purchasing", "buyer", ignore=shutil.ignore_patterns(".*"))
    with open("buyer/actions.py", "a") as actions:
        actions.write("    if Path('closed').exists():\n        raise ActionFailed('too late')\n")
    with Agent("buyer/agent.ttl", now=NOW) as agent:
        agent.load("buyer/world.ttl")
        agent.run()
        Path("closed").touch()
        agent.load(text=BUY + "buy:REQ-1 buy:status buy:Cancelled .", source="news")
        assert not agent.run().ok
        assert agent.query("ASK { buy:Budget buy:available ?b FILTER(?b = 600) }").boolean
        Path("closed").unlink()
        agent.retry("REQ-1")
        assert agent.run().ok
        assert agent.query("ASK { buy:Budget buy:available ?b FILTER(?b = 1400) }").boolean
