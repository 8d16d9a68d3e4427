"""Actions whose calls end when a test says so."""

import threading
import time
from queue import SimpleQueue

from bdi_engine import Agent, action
from tests.stories import NOW, short, statuses, write_agent

PATIENCE = 60  # seconds, after which a test that waits in vain fails
BASICS = """
:state a owl:FunctionalProperty . :balance a owl:FunctionalProperty . :amount a owl:FunctionalProperty .
:Handle a bdi:Goal ; eng:forEach "?x" ; eng:when "?x :state :Open OPTIONAL { ?x :urgency ?u }" ;
    eng:urgency "COALESCE(?u, 0.5)" .
"""


class Switchboard:
    """An agent in which each of `names` is such an action. `calls` lists those that have begun, as "pay a"."""

    def __init__(self, folder, turtle, names=("pay",), basics=BASICS, now=NOW, **policy):
        self.folder, self.now, self.calls, self.arguments, self.keys = folder, now, [], {}, []
        self.file, self._answers, self._lock = write_agent(folder, basics + turtle), {}, threading.Lock()
        policies = names if isinstance(names, dict) else dict.fromkeys(names, policy)
        self._actions = {name: action(**own)(self._function(name)) for name, own in policies.items()}
        self._reports = SimpleQueue()
        self.agent = None
        self.reopen()

    def _function(self, name):
        def call(x: str, idempotency_key: str, amount: int = 0, seat: str = "", number: int = 0):
            with self._lock:
                answers = self._answers[label := f"{name} {short(x)}"] = SimpleQueue()
                self.arguments[label] = {"amount": amount, "seat": short(seat), "number": number}
                self.keys.append(idempotency_key)
                self.calls.append(label)
            if isinstance(answer := answers.get(timeout=PATIENCE), BaseException):
                raise answer
            return answer

        return call

    def reopen(self):
        """Close the agent as a crash would, and open it again."""
        self.close()
        self.agent = Agent(self.file, store=self.folder / "store", now=self.now, actions=self._actions)
        self.agent.on_answer = lambda: self._reports.put(None)

    def close(self):
        if self.agent:
            self.agent.close()

    def step(self):
        """Do all that can be done now, and return the calls that have begun by it."""
        before = len(self.calls)
        self.report = self.agent.step(patience=0)
        until(lambda: len(self.calls) >= before + len(self.report.calls))
        return sorted(self.calls[before:])

    def step_until(self, condition):
        until(lambda: self.step() is None or condition())

    def end(self, label, answer=None):
        """Have a call return or raise, and take a step once the agent has been told."""
        while not self._reports.empty():
            self._reports.get()
        self._answers.pop(label).put(answer)
        self._reports.get(timeout=PATIENCE)
        return self.step()

    def status(self, thing):
        return statuses(self.agent, f":{thing}")[-1]


def until(condition):
    end = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < end, "it never came about"
        time.sleep(0.002)
