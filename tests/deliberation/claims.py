"""An agent whose every desire takes judgement, and how to step one."""

import queue
import threading
import time

from bdi_engine.testing import ScriptedModel

PATIENCE = 60
CLAIMS = """:status a owl:FunctionalProperty . :balance a owl:FunctionalProperty .
    :Settle a bdi:Goal ; eng:forEach "?claim" ; eng:when "?claim :status :Disputed ; :urgency ?u" ; eng:urgency "?u" ;
        eng:repeats true ; eng:guidance "Be fair." .
    :Refuse a bdi:Plan ; bdi:addresses :Settle ; eng:tasks ( [ eng:assert "?claim :status :Refused" ] ) ."""
QUICK = (
    'eng:baseInterval "PT0.01S"^^xsd:duration ; eng:shortestInterval "PT0.01S"^^xsd:duration ; eng:callsPerMinute 999 .'
)


class Oracle(ScriptedModel):
    """Answers only when the test has told it what."""

    def __init__(self):
        self.asked, self.answers = queue.Queue(), queue.Queue()
        super().__init__(lambda prompt: self.asked.put(prompt) or self.answers.get(timeout=PATIENCE))


def claims(count):
    """All of one customer. The last is the most urgent."""
    return "".join(f":C{n} :status :Disputed ; :urgency {(n + 1) / 100} ; :of :Ann ." for n in range(count))


def step_until(agent, done):
    woken, end = threading.Event(), time.monotonic() + PATIENCE
    agent.on_answer = woken.set
    while not done(report := agent.step()):
        assert time.monotonic() < end
        woken.wait(min(report.next_in, 0.05))
        woken.clear()
    return report


def at_rest(report):
    return not report.asking
