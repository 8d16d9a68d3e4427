"""An agent whose actions write down each call, and misbehave when told to."""

import json

from bdi_engine import Agent
from tests.stories import NOW, statuses, tell, values, write_agent

ACTIONS = """
import json
from pathlib import Path

HERE = Path(__file__).parent

def do(name, thing, key):
    faults = json.loads((HERE / "faults.json").read_text())
    fault = faults[name].pop(0) if faults.get(name) else None
    (HERE / "faults.json").write_text(json.dumps(faults))
    with open(HERE / "calls.jsonl", "a") as calls:
        print(json.dumps([name, thing.rpartition("/")[2], key]), file=calls)
    if fault == "refuse":
        raise ActionFailed("no")
    if fault:
        raise {"break": ConnectionError("line dead"), "interrupt": KeyboardInterrupt()}[fault]
    return {"receipt": "R-1"}

def make(name, idempotent=False):
    def function(x: str, idempotency_key: str, amount: int = 0):
        return do(name, x, idempotency_key)
    return action(function, idempotent=idempotent) if idempotent else action(function)

pay, book, ship, refund, unbook = map(make, ["pay", "book", "ship", "refund", "unbook"])
sync = make("sync", idempotent=True)
"""
BASICS = """
:state a owl:FunctionalProperty . :balance a owl:FunctionalProperty . :amount a owl:FunctionalProperty .
:Handle a bdi:Goal ; eng:forEach "?x" ; eng:when "?x :state :Open" .
"""


class Office:
    """Every step opens the store anew, so nothing can lean on what an earlier process had in memory."""

    def __init__(self, folder, turtle, basics=BASICS):
        self.folder, self.now, self.basics = folder, NOW, basics
        self.rewrite(turtle)
        self.fail()
        (folder / "calls.jsonl").touch()

    def rewrite(self, turtle):
        self.file = write_agent(self.folder, self.basics + turtle, ACTIONS)

    def open(self):
        return Agent(self.file, store=self.folder / "store", now=self.now)

    def fail(self, **faults):
        (self.folder / "faults.json").write_text(json.dumps(faults))

    def load(self, turtle, **options):
        with self.open() as agent:
            tell(agent, turtle, **options)

    def run(self, turtle=None, **options):
        if turtle is not None:
            self.load(turtle, **options)
        with self.open() as agent:
            report = agent.run()
            if report.calls:  # every commit is checked against the shapes anyway, and this takes longer than a run
                validation = agent.validate()
                assert validation.record_ok, validation
        return report

    def say(self, verb, *arguments, **options):
        with Agent(store=self.folder / "store", now=self.now) as agent:
            return getattr(agent, verb)(*arguments, **options)

    def statuses(self, thing=":a"):
        with self.open() as agent:
            return statuses(agent, thing)

    def values(self, pattern):
        with self.open() as agent:
            return values(agent, pattern)

    @property
    def log(self):
        return [json.loads(line) for line in (self.folder / "calls.jsonl").read_text().splitlines()]

    @property
    def calls(self):
        return [f"{name} {thing}" for name, thing, _ in self.log]


def plan(name, *tasks, goal=":Handle", more=""):
    steps = " ".join(f"[ {task} ]" for task in tasks)
    return f"{name} a bdi:Plan ; bdi:addresses {goal} ; {more} eng:tasks ( {steps} ) .\n"
