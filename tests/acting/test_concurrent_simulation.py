"""Many intentions at once, with calls that finish, fail, hang and are abandoned in an order that a seed fixes."""

import os
import random
from asyncio import CancelledError
from dataclasses import dataclass

import pytest

from bdi_engine import ActionFailed
from bdi_engine.desires.reservations import Reservations
from tests.acting.counterparty import LIMIT
from tests.acting.driver import Driver
from tests.stories import short, tell, values

SEEDS = int(os.environ.get("BDI_TEST_SIMULATIONS", 3))
EVENTS = 150
CHAIRS = [f"chair{number}" for number in range(4)]
FUNDS = {"giro": 500, "cash": 500, "savings": 400, "budget": 500, **dict.fromkeys(CHAIRS, 1)}
POOLS = {
    "debit": ["giro"],
    "prepaid": ["cash", "cash", "savings"],
    "postpaid": ["cash", "cash", "savings"],
    "purchase": ["budget"],
    "quote": ["budget"],
    "guest": [""],
    "latecomer": [""],
}
AMOUNTS = [10, 20, 30, 70, 90, 110, 250]
DEPOSITS = [31, 111, 331]  # never a sum of amounts: a payment that a deposit hides is subtracted twice


@dataclass
class Thing:
    kind: str
    pool: str
    amount: int
    urgency: float
    state: str = "Open"
    has_arrived: bool = False
    approved: int | None = None  # the amount


class Simulation(Driver):
    """All that can happen to the agent. It prints each event, which pytest shows if a seed fails."""

    def __init__(self, folder, monkeypatch, seed):
        super().__init__(folder, monkeypatch, FUNDS)
        self.draw, self.things = random.Random(seed), {}
        self.budget, self.debits_listed = FUNDS["budget"], None

    def check(self, call):
        super().check(call)
        if call.action in ("pay", "order"):
            thing = self.things[call.thing]
            assert (thing.state, thing.amount) == ("Open", call.amount), f"{call} is out of date"
            assert thing.has_arrived or thing.kind not in ("postpaid", "quote"), f"{call} did not wait"
            assert thing.kind != "prepaid" or call.amount < 100 or call.amount == thing.approved

    def having(self, status):
        """The things whose latest desire has this status, each with that desire."""
        rows = self.agent.query(
            "SELECT ?x ?d ?s { ?d eng:about ?x ; eng:status ?s ; eng:goal ?g FILTER(?g != :Informed) }"
        )
        latest = {short(row.x): row for row in sorted(rows, key=lambda row: (len(row.d), row.d))}
        return {name: row.d for name, row in sorted(latest.items()) if row.s == status}

    def some(self, things, share=0.5):
        return [one for one in things if self.draw.random() < share]

    # What the sources say

    def load(self):
        def line(name, thing):
            is_paid = thing.kind == "debit" and name in self.bank.taken
            return (
                f":{name} a :{thing.kind} ; :state :{'Paid' if is_paid else thing.state} ; :urgency {thing.urgency}"
                + f" ; :pool :{thing.pool} ; :amount {thing.amount}" * bool(thing.pool)
                + " ; :arrived true" * thing.has_arrived
                + " .\n"
            )

        debits = "".join(line(*item) for item in self.things.items() if item[1].kind == "debit")
        others = "".join(line(*item) for item in self.things.items() if item[1].kind != "debit")
        chairs = "".join(f":{chair} a :Chair . " for chair in CHAIRS)
        tell(self.agent, f":budget :budget {self.budget} . {chairs} {others}", source="office")
        if self.draw.random() < 0.5 or debits != self.debits_listed:
            print("  statement", self.bank.funds["giro"])
            tell(self.agent, f":giro :balance {self.bank.funds['giro']} . {debits}", source="statement")
            self.debits_listed = debits

    def add_things(self):
        kinds = self.draw.sample(sorted(POOLS), 2)
        for kind in self.draw.choices(kinds, k=self.draw.randint(1, 8)):
            name, pool = f"{kind}{len(self.things)}", self.draw.choice(POOLS[kind])
            thing = Thing(kind, pool, self.draw.choice(AMOUNTS) if pool else 1, self.draw.choice([0.2, 0.5, 0.8]))
            self.things[name] = thing
            print("new", name, thing)
        self.load()

    def change_things(self):
        calling = {call.thing for call in self.bank.open} | self.bank.taken.keys()
        for name, thing in self.some(self.things.items(), 0.3):
            luck = self.draw.random()
            if thing.kind == "debit" and name in calling:  # the statement would pass for news of that payment
                continue
            if luck < 0.2:
                thing.state = "Cancelled"
            elif luck < 0.4 and thing.pool:
                thing.amount = self.draw.choice(AMOUNTS)
            elif luck < 0.5:
                thing.urgency = self.draw.choice([0.1, 0.9])
            else:
                thing.has_arrived = True
            print("changed", name, thing)
        self.load()

    def add_funds(self):
        pool, amount = self.draw.choice(["giro", "cash", "savings", "budget"]), self.draw.choice(DEPOSITS)
        if pool in ("cash", "savings"):  # a balance alone does not tell which open calls it includes
            self.step()
            if any(call.pool == pool for call in self.bank.open) or self.doubts():
                return
            assert values(self.agent, f":{pool} :balance ?x") == [self.bank.funds[pool]]
        print("deposit", pool, amount)
        self.bank.funds[pool] += amount
        self.budget += amount * (pool == "budget")
        if pool in ("cash", "savings"):
            self.load_balance(pool)
        else:
            self.debits_listed = None
            self.load()

    def load_balance(self, pool):
        tell(self.agent, f":{pool} :balance {self.bank.funds[pool]} .", source=pool, overrule=True)

    # What becomes of calls

    def end_calls(self):
        for call in self.draw.sample(self.bank.open, min(len(self.bank.open), self.draw.choice([1, 1, 2, 5]))):
            faults = [ActionFailed("no"), ConnectionError(), CancelledError(), SystemExit()]
            self.end(call, self.draw.choices([None, *faults], [65, 23, 8, 2, 2])[0])

    def book_calls(self):
        for call in self.some(self.bank.unbooked):
            print("books", call)
            self.bank.book(call)

    def wait(self):
        seconds = self.draw.choice([1, 1, 3, 3, LIMIT * 0.6, LIMIT])
        print("waits", seconds)
        self.pass_time(seconds)

    # What a person does

    def doubts(self):
        rows = self.agent.query("""SELECT ?thing ?desire ?key { ?desire eng:status "in-doubt" ; eng:about ?thing .
            ?action eng:outcome "in-doubt" ; eng:idempotencyKey ?key ; eng:called ?name FILTER(?name != "notify")
            ?action bdi:isComponentOf/eng:carriesOut/bdi:fulfills ?desire }""")
        return sorted(map(tuple, rows))

    def resolve(self, share=0.7):
        for thing, desire, key in self.some(self.doubts(), share):
            print("resolves", short(thing), done := self.bank.has_booked(key))
            self.agent.resolve(desire, done=done)

    def approve(self, share=0.7):
        self.step()  # so that what is shown is not out of date
        for name, desire in self.some(self.proposals(), share):
            if name in self.bank.taken and self.draw.random() > share:  # corrected after its first call
                print("rejects", name, self.agent.reject(desire))
            else:
                print("approves", name, self.agent.approve(desire))
                self.things[name].approved = self.things[name].amount

    def proposals(self):
        rows = self.agent.query('SELECT ?x ?d { ?d eng:about ?x ; eng:status "unapproved" }')
        return sorted((short(thing), desire) for thing, desire in rows)

    def retry(self, share=0.5):
        for name, desire in self.some(self.failures(), share):
            print("retries", name, self.agent.retry(desire))

    def failures(self):
        return [(name, desire) for name, desire in self.having("failed").items() if self.things[name].state == "Open"]

    # The whole

    def run(self):
        self.load_balance("cash")
        self.load_balance("savings")
        self.add_things()
        weights = {self.end_calls: 40, self.book_calls: 8, self.wait: 10, self.reopen: 3, self.add_things: 6}
        weights |= {self.change_things: 8, self.add_funds: 6, self.resolve: 6, self.approve: 4, self.retry: 3}
        leanings = [weight * self.draw.choice([0.4, 1, 1, 2.5]) for weight in weights.values()]  # so that seeds differ
        for event in self.draw.choices(list(weights), leanings, k=EVENTS):
            self.pass_time(0.125)
            event()
            if self.draw.random() < 0.7:
                self.step()
        self.come_to_rest()
        self.check_the_end()

    def come_to_rest(self):
        """From here on all goes well. Nothing is loaded after the first step, so no load hides a lost wake-up."""
        print("all arrives")
        for thing in self.things.values():
            thing.has_arrived = True
        self.load()
        for _ in range(500):
            report = self.step()
            if self.bank.open:
                for call in self.draw.sample(self.bank.open, -(-len(self.bank.open) // 2)):
                    self.end(call)
            elif report.calling or values(self.agent, '?x eng:goal :Informed ; eng:status "in-doubt"'):
                self.pass_time(max(report.next_in, 0.125))
            else:
                self.resolve(1)
                self.retry(1)
                self.approve(1)
                if not (self.bank.open or self.step().calling or self.waits_for_a_person()):
                    return
        pytest.fail(f"The agent does not come to rest. {self.agent.status()}")

    def waits_for_a_person(self):
        return self.doubts() or self.proposals() or self.failures()

    def check_the_end(self):
        agent, bank = self.agent, self.bank
        assert set(values(agent, "?d eng:status ?x")) <= {"pending", "achieved", "failed", "dropped"}, agent.status()
        booked = {call.key for call in bank.calls if call.is_booked and call.action != "notify"}
        done = '?a eng:idempotencyKey ?x ; eng:outcome "done" ; eng:called ?name FILTER(?name != "notify")'
        assert values(agent, done) == sorted(booked)
        assert set(values(agent, "?a eng:idempotencyKey ?x")) == {call.key for call in bank.calls}
        for account in ("giro", "cash", "savings"):
            assert values(agent, f":{account} :balance ?x") == [bank.funds[account]], account
        assert sum(values(agent, "?thing :costs ?x")) == self.budget - bank.funds["budget"]
        seated = {tuple(map(short, row)) for row in agent.query("SELECT ?x ?chair { ?x :sits ?chair }")}
        assert seated == {(name, call.pool) for name, call in bank.taken.items() if call.action == "seat"}
        achieved, failed = set(self.having("achieved")), set(self.having("failed"))
        assert achieved <= bank.taken.keys() <= achieved | failed
        for name, thing in self.things.items():
            if thing.state == "Open" and name not in achieved:
                left = max(bank.funds[pool] for pool in ([thing.pool] if thing.pool else CHAIRS))
                assert left < thing.amount, f"{name} is starved. {agent.why_not(name)}"
        with agent.mind.reading():
            assert not [*agent.mind.journal.reservations, *agent.mind.journal.drifts]
        assert agent.validate().record_ok


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_rules_of_action_hold_with_many_calls_at_once(tmp_path, monkeypatch, seed):
    with Simulation(tmp_path, monkeypatch, seed) as simulation:
        simulation.run()
    assert simulation.bank.taken


def test_the_simulation_fails_without_reservations(tmp_path, monkeypatch):
    monkeypatch.setattr(Reservations, "replace", lambda *arguments: None)
    with Simulation(tmp_path, monkeypatch, 1) as simulation, pytest.raises(AssertionError, match="overdraws"):
        simulation.run()
