"""The month of accounts payable gives what a calculation without the engine gives."""

import sqlite3
from contextlib import closing
from datetime import date
from itertools import groupby
from pathlib import Path

from bdi_engine import Agent
from benchmarks.month import DAYS, EXAMPLE, NEVER, ZONE, Month, sent


def contents(folder):
    with closing(sqlite3.connect(folder / "erp.db")) as database:
        return [*database.iterdump()], {file.name: file.read_bytes() for file in folder.glob("*-05-*")}


def test_the_examples_files_are_the_generators():
    Month().write(Path("may"))
    assert contents(Path("may")) == contents(EXAMPLE / "may")


def test_the_month_is_paid_as_calculated():
    month = Month(100, seed=2)
    month.write(Path("may"))
    with Agent(EXAMPLE / "agent.ttl", now="2026-05-04", timezone=ZONE) as agent:
        month.replay(agent, Path("may"))
        (account,) = agent.query("SELECT ?balance { ap:Account ap:balance ?balance }")
        copies = agent.query("SELECT ?number { [] ap:duplicateOf [] ; ap:number ?number }")
        agent.now = "2026-05-30T12:00"
        agent.run()
        waiting = str(agent.status(limit=100))

    files = sent(Path("outbox"))
    assert files == [list(some) for _, some in groupby(month.payments, lambda payment: payment.day)]
    assert {payment.amount.as_tuple().exponent for file in files for payment in file} == {-2}
    assert account.balance == month.balances[DAYS[-1]] - sum(p.amount for p in month.payments if p.day == DAYS[-1])
    assert sorted(copy.number for copy in copies) == ["re 1006", "re 1026", "re 1046", "re 1066", "re 1086"]

    # The month has each case that the agent is for.
    invoices, ibans = {each.document: each for each in month.invoices}, {payment.iban for payment in month.payments}
    confirmed, forged = (supplier for supplier in month.suppliers if supplier.changed < NEVER)
    assert (confirmed.new_iban in ibans, forged.new_iban in ibans) == (True, False)
    assert f'has confirmed iban "{forged.iban}", not "{forged.new_iban}"' in waiting
    assert any(payment.amount < invoices[payment.document].amount for payment in month.payments)
    assert any(invoices[p.document].due < date(2026, 5, 19) for p in month.payments if p.day == date(2026, 5, 20))
