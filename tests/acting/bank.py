"""A clerk that pays bills through a bank that keeps its own books. Run as a script, it works until it is killed."""

import random
import sys
import threading
from collections import Counter
from pathlib import Path
from queue import SimpleQueue

from bdi_engine import Agent, action
from tests.stories import short, tell, write_agent

OPENING = 2000
ACTIONS = """
import os, random, time
from pathlib import Path

BOOKS = Path(__file__).with_name("books.txt")
draw = random.Random(f"{os.environ.get('BANK_SEED')} {BOOKS.stat().st_size}")

def book(kind, bill, amount, key, once):
    luck = draw.random() if os.environ.get("BANK_FAULTS") else 1
    time.sleep(float(os.environ.get("BANK_DELAY", 0)))
    booked = key in BOOKS.read_text()
    if luck < 0.1 and not booked:
        raise ActionFailed("declined")
    if luck < 0.15:
        raise TimeoutError("before")
    if not (once and booked):
        with BOOKS.open("a") as books:
            books.write(f"{kind} {bill.rpartition('/')[2]} {amount} {key}\\n")
    time.sleep(float(os.environ.get("BANK_DELAY", 0)))
    if luck < 0.22:
        raise TimeoutError("after")

@action
def pay(bill: str, amount: int, idempotency_key: str):
    book("pay", bill, amount, idempotency_key, False)

@action
def refund(bill: str, amount: int, idempotency_key: str):
    book("refund", bill, amount, idempotency_key, False)

@action(idempotent=True)
def notify(bill: str, idempotency_key: str):
    book("notify", bill, 0, idempotency_key, True)
"""
WHEN = "?bill :state :Open ; :due ?due FILTER(?due <= NOW())"
CONTEXT = """?bill :amount ?amount ; :from ?supplier FILTER NOT EXISTS { ?supplier :blocked true }
    :Bank :balance ?balance FILTER(?amount <= ?balance) BIND(?balance - ?amount AS ?rest)"""
CLERK = f"""
:state a owl:FunctionalProperty . :balance a owl:FunctionalProperty .
:Settle a bdi:Goal ; eng:forEach "?bill" ; eng:when "{WHEN}" ; eng:achieved "?bill :settled true" .
:Small a bdi:Plan ; bdi:addresses :Settle ; eng:tasks ( :Pay :Confirm ) ;
    eng:context '''{CONTEXT} FILTER(?amount < 100)''' .
:Large a bdi:Plan ; bdi:addresses :Settle ; eng:tasks ( :Pay :Confirm ) ; eng:needsApproval true ;
    eng:context '''{CONTEXT} FILTER(?amount >= 100)''' .
:Pay a bdi:Task ; eng:call "pay" ; eng:assert ":Bank :balance ?rest" ; eng:undo :Refund .
:Refund a bdi:Task ; eng:requires ":Bank :balance ?now BIND(?now + ?amount AS ?back)" ; eng:call "refund" ;
    eng:assert ":Bank :balance ?back" .
:Confirm a bdi:Task ; eng:subgoal :Inform ; eng:assert "?bill :settled true" .
:Inform a bdi:Goal ; eng:forEach "?bill" .
:Write a bdi:Plan ; bdi:addresses :Inform ;
    eng:tasks ( [ eng:waitFor "?bill :delivered true" ] [ eng:call "notify" ; eng:mayRemain true ] ) .
"""


def set_up(folder):
    write_agent(folder, CLERK, ACTIONS)
    (folder / "books.txt").touch()


def open_clerk(folder, now=None, **options):
    return Agent(folder / "agent.ttl", store=folder / "store", now=now, **options)


def books(folder):
    return [line.split() for line in (folder / "books.txt").read_text().splitlines()]


class BusyBank:
    """Takes `ROOM` payments at once, and answers a few only when it is full. So `IN_FLIGHT` or more are always open.

    A payment is booked when it comes in, or just before it is answered.
    """

    IN_FLIGHT, ROOM = 32, 40

    def __init__(self, folder, seed):
        self._folder, self._draw, self._open, self._arrivals = folder, random.Random(seed), [], SimpleQueue()
        (folder / "traffic.txt").write_text("")

        @action(concurrency=self.ROOM)
        def pay(bill: str, amount: int, idempotency_key: str):
            entry, is_early = f"pay {short(bill)} {amount} {idempotency_key}", self._draw.random() < 0.5
            self._write("traffic.txt", idempotency_key)
            if is_early:
                self._write("books.txt", entry)
            self._arrivals.put(answer := threading.Event())
            answer.wait()
            if not is_early:
                self._write("books.txt", entry)
            self._write("traffic.txt", idempotency_key)

        self.pay = pay

    def _write(self, name, line):
        with (self._folder / name).open("a") as file:
            file.write(f"{line}\n")

    def fill(self):
        while len(self._open) < self.ROOM:
            self._open.append(self._arrivals.get())

    def answer_a_few(self):
        self._draw.shuffle(self._open)
        for _ in range(self._draw.randint(1, self.ROOM - self.IN_FLIGHT)):
            self._open.pop().set()


def calls_in_flight(folder):
    """The keys of the payments that had reached the last `BusyBank`, and that it never answered."""
    return {key for key, count in Counter((folder / "traffic.txt").read_text().split()).items() if count == 1}


def net_payments(folder):
    """By bill, after checking that nothing was ever booked twice."""
    entries, net = books(folder), Counter()
    assert len({key for *_, key in entries}) == len(entries)
    for kind, bill, amount, _ in entries:
        net[bill] += {"pay": 1, "refund": -1, "notify": 0}[kind] * int(amount)
        assert kind == "notify" or net[bill] == (int(amount) if kind == "pay" else 0), f"{bill} was paid twice"
        assert net.total() <= OPENING or folder.name == "rich"
    return net


def resolve_doubts(agent, folder):
    """As a person would, by looking in the bank's books."""
    doubts = agent.query("""SELECT ?desire ?key { ?desire eng:status "in-doubt" .
        ?action eng:outcome ?outcome ; eng:idempotencyKey ?key FILTER(?outcome IN ("started", "in-doubt"))
        ?action eng:called ?name FILTER(?name != "notify")
        ?action bdi:isComponentOf/eng:carriesOut/bdi:fulfills ?desire }""")
    for desire, key in doubts:
        agent.resolve(desire, done=any(entry[3] == key for entry in books(folder)))
    return len(doubts)


def bill(name, amount, due="2020-01-01", supplier="s", state="Open"):
    return f':{name} :state :{state} ; :amount {amount} ; :from :{supplier} ; :due "{due}"^^xsd:date .\n'


def receive_bills(clerk, batch, count=3):
    names = [f"{batch}n{n}" for n in range(count)]
    tell(clerk, "".join(f"{bill(name, 7)} :{name} :delivered true ." for name in names), source="bills", append=True)


if __name__ == "__main__":
    home, round_name = Path(sys.argv[1]), sys.argv[2]
    print("ready", flush=True)
    with open_clerk(home) as clerk:
        resolve_doubts(clerk, home)
        for batch in range(10**6):
            receive_bills(clerk, f"r{round_name}b{batch}")
            clerk.run()
