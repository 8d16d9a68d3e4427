"""An agent whose every desire takes judgement, and how to step one."""

import threading
import time

PATIENCE = 60
CLAIMS = """:status a owl:FunctionalProperty . :balance a owl:FunctionalProperty .
    :Settle a bdi:Goal ; eng:forEach "?claim" ; eng:when "?claim :status :Disputed ; :urgency ?u" ; eng:urgency "?u" ;
        eng:repeats true ; eng:guidance "Be fair." .
    :Refuse a bdi:Plan ; bdi:addresses :Settle ; eng:tasks ( [ eng:assert "?claim :status :Refused" ] ) ."""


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
