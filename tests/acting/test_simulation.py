"""Random loads, failures, approvals and restarts, with the rules of action held as invariants after every run."""

import os
import random
import re
from datetime import date, timedelta

import pytest

from tests.acting import bank
from tests.stories import short, tell, values


def bills_with(agent, status):
    return set(values(agent, f'?d eng:goal :Settle ; eng:status "{status}" ; eng:about ?x'))


def check_rest(agent, folder, approved):
    net, doubt = bank.net_payments(folder), values(agent, '?x eng:status "in-doubt"')
    assert all(amount < 100 or name in approved for name, amount in net.items())
    assert all(key in (folder / "store.calls").read_text() for *_, key in bank.books(folder))
    # The engine's own, incremental answers against Oxigraph's on the whole world.
    wanted = {short(row.bill) for row in agent.query(f"SELECT * {{ {bank.WHEN} MINUS {{ ?bill :settled true }} }}")}
    affordable = {short(row.bill) for row in agent.query(f"SELECT * {{ {bank.CONTEXT} }}")}
    waiting = bills_with(agent, "pending") | bills_with(agent, "unapproved")
    alive = waiting | bills_with(agent, "active") | bills_with(agent, "in-doubt")
    assert waiting <= wanted
    assert all(name in affordable or net[name] for name in bills_with(agent, "unapproved"))  # or a later task asks
    assert all(net[name] or name in bills_with(agent, "failed") for name in wanted - alive)
    assert all(net[name] for name in bills_with(agent, "achieved"))
    if not doubt:
        assert values(agent, ":Bank :balance ?x") == [bank.OPENING - net.total()]
        assert not bills_with(agent, "pending") & affordable
        assert bills_with(agent, "active") <= wanted - set(values(agent, "?x :delivered true"))


@pytest.mark.parametrize("seed", range(int(os.environ.get("BDI_TEST_SIMULATIONS", 3))))
def test_the_rules_of_action_hold_whatever_happens(tmp_path, monkeypatch, seed):
    monkeypatch.setenv("BANK_FAULTS", "1")
    monkeypatch.setenv("BANK_SEED", str(seed))
    monkeypatch.setattr("bdi_engine.intentions.calls.BACKOFF_SECONDS", (0, 0))
    draw, today = random.Random(seed), date(2026, 5, 1)
    bills, delivered, blocked, approved = {}, set(), set(), {}
    has_run = False
    bank.set_up(tmp_path)
    agent = bank.open_clerk(tmp_path, today)
    for _ in range(120):
        event, name = draw.random(), draw.choice([*bills] or ["none"])
        if event < 0.25 or not bills:
            due = today + timedelta(days=draw.randrange(-2, 3))
            bills[f"b{len(bills)}"] = [draw.choice([20, 90, 150, 400]), due, draw.choice("st"), "Open"]
        elif event < 0.31:
            bills[name][2] = draw.choice("st")
        elif event < 0.4:
            bills[name][3] = draw.choice(["Open", "Cancelled"])
        elif event < 0.5:
            delivered.add(name)
        elif event < 0.55:
            blocked ^= {draw.choice("st")}
        elif event < 0.6:
            today = agent.now = today + timedelta(days=1)
        elif event < 0.72:
            for name in sorted(bills_with(agent, "unapproved")):
                is_outdated = "out of date" in str(agent.why_not(name))
                assert not (is_outdated and has_run)
                answer = "" if is_outdated else str(agent.approve(name))
                if payee := re.search(r"supplier = :(\w)", answer):
                    approved[name] = payee[1]
        elif event < 0.87:
            bank.resolve_doubts(agent, tmp_path)
        elif event < 0.92:
            for name in sorted(bills_with(agent, "failed") - bills_with(agent, "achieved"))[:1]:
                if len(values(agent, f"?x eng:goal :Settle ; eng:about :{name}")) == 1:
                    agent.retry(name)
        else:
            agent.close()
            agent = bank.open_clerk(tmp_path, today)
        facts = [f":{name} :delivered true ." for name in delivered] + [f":{s} :blocked true ." for s in blocked]
        listed = [bank.bill(name, *details) for name, details in bills.items()]
        tell(agent, "".join([f":Bank :balance {bank.OPENING} .", *listed, *facts]))
        if has_run := draw.random() < 0.7:
            for call in agent.run().calls:
                if call.action == "pay" and int(call.arguments["amount"]) >= 100:
                    name = short(call.arguments["bill"])
                    assert approved[name] == bills[name][2]
            check_rest(agent, tmp_path, approved)
    assert bank.books(tmp_path)
    assert agent.validate().ok
    agent.close()
