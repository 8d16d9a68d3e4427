"""Drives the agent of `counterparty.py` a step at a time, on a clock that moves only when it is told to."""

import sys
import threading
import time
from datetime import UTC, datetime

from bdi_engine import ActionFailed, Agent
from bdi_engine.intentions import dispatcher
from tests.acting.counterparty import ACTIONS, AGENT, PATIENCE, Counterparty
from tests.stories import write_agent

TIMED = ("intentions.", "desires.", "definition.", "interpreter", "deliberation.intervals")


class Clock:
    """Stands in for the module `time` where calls are timed."""

    def __init__(self, monkeypatch):
        self.seconds = datetime(2026, 5, 1, tzinfo=UTC).timestamp()
        for name, module in list(sys.modules.items()):
            if name.removeprefix("bdi_engine.").startswith(TIMED) and getattr(module, "time", None) is time:
                monkeypatch.setattr(module, "time", self)

    def time(self):
        return self.seconds

    monotonic = time


class Driver:
    """When one of its methods returns, the calls' threads have done their part, so their timing changes nothing."""

    def __init__(self, folder, monkeypatch, funds):
        self.clock = Clock(monkeypatch)
        self.bank = Counterparty(self.clock, funds)
        self.file, self.store = write_agent(folder, AGENT, ACTIONS), folder / "store"
        self._started, self.answers = 0, threading.Semaphore(0)
        invocation = dispatcher.Invocation

        def counted(*arguments):  # a report does not tell of an idempotent call's further attempts
            self._started += 1
            return invocation(*arguments)

        monkeypatch.setattr(dispatcher, "Invocation", counted)
        monkeypatch.setattr(Counterparty, "current", self.bank)
        self.open()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.agent.close()
        for call in list(self.bank.open):
            self.bank.end(call)

    def open(self):
        self.agent = Agent(self.file, store=self.store, now=datetime.fromtimestamp(self.clock.seconds, UTC))
        self.agent.on_answer = self.answers.release

    def reopen(self):
        print("reopens")
        self.agent.close()
        for call in self.bank.open:
            call.is_abandoned = True
        self.open()

    def pass_time(self, seconds):
        self.clock.seconds += seconds
        self.agent.now = datetime.fromtimestamp(self.clock.seconds, UTC)

    def step(self):
        self._started = 0
        report = self.agent.step(patience=0)
        print("step:", *(f"{one.things[0]} {one.status} ({one.outcome});" for one in report.desires))
        for call in self.bank.receive(self._started):
            print("  calls", call)
            self.check(call)
        assert self.bank.under_way or not report.calling or report.next_in <= 1, "a desire waits in line for nothing"
        return report

    def check(self, call):
        self.bank.check(call)

    def end(self, call, error=None):
        """Let a call return or raise. One that is booked is never refused, and one that is void always is."""
        if not error:
            self.bank.book(call)
        if not call.is_booked:
            error = error or ActionFailed("void")
        elif isinstance(error, ActionFailed):
            error = None
        print("ends", call, "booked" * call.is_booked, repr(error))
        self.bank.end(call, error)
        assert self.answers.acquire(timeout=PATIENCE), "a call has ended, and on_answer was not called"
