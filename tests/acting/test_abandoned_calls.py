"""Calls that are under way when their agent is closed."""

import threading

from bdi_engine import Agent
from tests.stories import short, statuses, tell, write_agent

AGENT = """
:Settle a bdi:Goal ; eng:forEach "?bill" ; eng:when "?bill :state :Open" .
:Transfer a bdi:Plan ; bdi:addresses :Settle ; eng:tasks ( [ eng:call "pay" ] ) .
"""


def test_a_call_that_waits_behind_another_agents_is_not_made_once_its_own_is_closed(tmp_path):
    paid, may_end = [], threading.Event()

    def pay(bill: str):
        may_end.wait()
        paid.append(short(bill))

    def open_agent(name):
        return Agent(write_agent(tmp_path / name, AGENT), store=tmp_path / name / "store", actions={"pay": pay})

    with open_agent("first") as first:
        with open_agent("second") as second:
            for agent, bill in ((first, ":slow"), (second, ":queued")):
                tell(agent, f"{bill} :state :Open .")
                agent.step(patience=0)
        may_end.set()
        tell(first, ":later :state :Open .", append=True)
        first.run()
    assert paid == ["slow", "later"]
    with open_agent("second") as second:
        assert statuses(second, ":queued") == ["in-doubt"]
