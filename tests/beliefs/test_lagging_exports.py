"""A paying agent against a true bank and ledger, whose exports lag. BDI_TEST_SIMULATIONS sets how many are run."""

import json
import os
import random
from datetime import UTC, datetime, timedelta

import pytest

from bdi_engine import Agent
from tests.stories import PREFIXES, values, write_agent

CLERK = """
    :status a owl:FunctionalProperty . :balance a owl:FunctionalProperty .
    :Pay a bdi:Goal ; eng:forEach "?i" ; eng:when "?i :status :Open" ; eng:achieved "?i :status :Paid" .
    :Plan a bdi:Plan ; bdi:addresses :Pay ;
        eng:context "?i :amount ?a . :acct :balance ?b FILTER(?a <= ?b) BIND(?b - ?a AS ?rest)" ; eng:tasks ( %s ) .
"""
PLANS = {
    "at once": '[ eng:call "pay" ; eng:assert "?i :status :Paid . :acct :balance ?rest" ]',
    "with undo": """
        [ eng:assert ":acct :balance ?rest" ;
          eng:undo [ eng:requires ":acct :balance ?now BIND(?now + ?a AS ?back)" ; eng:assert ":acct :balance ?back" ] ]
        [ eng:call "pay" ; eng:assert "?i :status :Paid" ]""",
}
ACTIONS = """
import json, pathlib
FOLDER = pathlib.Path(__file__).parent

@action
def pay(i: str):
    name = i.rpartition("/")[2]
    fate = json.loads((FOLDER / "fates.json").read_text())[name]
    with (FOLDER / "calls").open("a") as calls:
        print(name, file=calls)
    if fate == "refused":
        raise ActionFailed("refused")
    if fate != "done":
        raise TimeoutError
"""
FATES = ["done"] * 5 + ["refused", "done in doubt", "lost in doubt"]


class Office:
    """`books` has the balance and the invoices' statuses after each thing that really happened."""

    def __init__(self, folder, seed, plan, two_files):
        self.folder, self.rng, self.two_files = folder, random.Random(seed), two_files
        self.file = write_agent(folder, CLERK % PLANS[plan], ACTIONS)
        self.books, self.amounts, self.fates = [(2000, {})], {}, {}
        self.fees = [0]  # their sum, beside each entry of the books
        self.places = {"bank": 0, "ledger": 0}  # in the books, of the last exports
        # An invoice that vanishes is no longer wanted, which would undo the debit of a payment in doubt.
        self.drops_paid = self.rng.random() < 0.5 and plan != "with undo"
        self.called, self.in_doubt, self.exports = 0, [], []
        self.now, self.agent = datetime(2026, 5, 1, tzinfo=UTC), None
        (folder / "calls").touch()
        self.restart()

    def restart(self):
        if self.agent:
            self.agent.close()
        self.agent = Agent(self.file, store=self.folder / "store", now=self.now)

    def wait(self, **time):
        self.agent.now = self.now = self.now + timedelta(**time)

    def book(self, change=0, fee=0, **statuses):
        balance, known = self.books[-1]
        self.books.append((balance + change - fee, known | statuses))
        self.fees.append(self.fees[-1] + fee)

    def bill(self):
        name = f"i{len(self.amounts):02}"
        self.amounts[name], self.fates[name] = self.rng.choice((100, 100, 250, 900)), self.rng.choice(FATES)
        (self.folder / "fates.json").write_text(json.dumps(self.fates))
        self.book(**{name: "Open"})

    def export(self, lag):
        for name, place in self.places.items():
            self.places[name] = max(place, len(self.books) - 1 - self.rng.randint(0, lag))
        if not self.two_files:
            self.places["ledger"] = self.places["bank"]
        bank = f":acct :balance {self.books[self.places['bank']][0]} ."
        listed = self.books[self.places["ledger"]][1].items()
        ledger = ":ledger a :Ledger . " + " ".join(
            f":{name} :status :{status} ; :amount {self.amounts[name]} ."
            for name, status in listed
            if not (self.drops_paid and status == "Paid")
        )
        # As in real exports, some text tells each from the others.
        files = {"bank": bank, "ledger": ledger} if self.two_files else {"world": bank + ledger}
        self.exports.append(
            {name: f"{text} # {self.places[name] if self.two_files else self.places}" for name, text in files.items()}
        )
        self.load(self.exports[-1])

    def load(self, files):
        for name, text in files.items():
            (self.folder / f"{name}.ttl").write_text(PREFIXES + text)
        self.agent.load(*(self.folder / f"{name}.ttl" for name in files))

    def run(self):
        self.agent.run()
        calls = (self.folder / "calls").read_text().split()
        for name in calls[self.called :]:
            if self.fates[name].startswith("done"):
                assert calls.count(name) == 1, "paid twice"
                self.book(-self.amounts[name], **{name: "Paid"})
                # Nobody can reckon with a fee that no export has shown.
                assert self.books[-1][0] + self.fees[-1] - self.fees[self.places["bank"]] >= 0, "overspent"
            self.in_doubt += [name] * self.fates[name].endswith("in doubt")
        self.called = len(calls)

    def resolve(self):
        while self.in_doubt:
            name = self.in_doubt.pop()
            self.agent.resolve(name, done=self.fates[name].startswith("done"))
        self.run()

    def believed(self):
        (balance,) = values(self.agent, ":acct :balance ?x")
        return balance


@pytest.mark.parametrize("two_files", [False, True], ids=["one file", "two files"])
@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize("seed", range(int(os.environ.get("BDI_TEST_SIMULATIONS", "2"))))
def test_the_account_is_never_overspent_and_the_belief_catches_up(tmp_path, seed, plan, two_files):
    office = Office(tmp_path, seed, plan, two_files)
    rng = office.rng
    office.export(lag=0)
    for _ in range(25):
        office.wait(hours=2)
        for _ in range(rng.randint(0, 2)):
            office.bill()
        if rng.random() < 0.3:
            office.book(rng.choice((100, 500, 900, 1000)))
        if rng.random() < 0.3:
            office.book(fee=rng.randint(1, 3))
        if not two_files and rng.random() < 0.15:
            office.load(rng.choice(office.exports))  # by mistake
        else:
            office.export(lag=rng.choice((0, 3, 12)))
        if rng.random() < 0.1:
            office.restart()
        office.resolve() if rng.random() < 0.5 else office.run()
    while office.in_doubt:
        office.resolve()
    if two_files:  # a payment that a deposit hid from the bank's figure counts for a week
        office.wait(days=7)
    office.book(fee=1)
    office.export(lag=0)
    assert office.believed() == office.books[-1][0]
    assert office.called > 3
    assert office.agent.validate().record_ok
    office.agent.close()
