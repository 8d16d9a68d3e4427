"""A time given by mistake does not lock a store out of the present."""

from datetime import datetime

import pytest

from bdi_engine import Agent, InputError
from tests.stories import NOW, make_agent, statuses, tell, values

FAR = "2162-05-15"
CLERK = """
    :status a owl:FunctionalProperty .
    :Pay a bdi:Goal ; eng:forEach "?i" ; eng:when "?i :status :Open" ; eng:achieved "?i :status :Paid" .
    :Plan a bdi:Plan ; bdi:addresses :Pay ; eng:tasks ( [ eng:assert "?i :status :Paid" ] ) .
"""


def test_a_store_on_the_real_clock_may_look_ahead_but_not_write_there(tmp_path):
    with make_agent(tmp_path, CLERK, store=tmp_path / "s", now=None) as agent:
        tell(agent, ":a :status :Open .")
    with make_agent(tmp_path, CLERK + ":b :status :Void .", store=tmp_path / "s", now=FAR) as agent:
        assert values(agent, "?x :status ?s") == ["a", "b"]
        assert len(agent.run(dry_run=True).desires) == 1
        for write in (agent.run, lambda: agent.forget("world"), lambda: agent.prune("2020-01-01")):
            with pytest.raises(InputError, match="real clock"):
                write()
        agent.now = None
        agent.run()
        assert statuses(agent, ":a") == ["achieved"]


def test_a_simulation_goes_where_it_likes(tmp_path):
    with make_agent(tmp_path, CLERK, store=tmp_path / "s") as agent:
        tell(agent, ":a :status :Open .")
        agent.now = FAR
        assert agent.run().ok


def test_a_store_that_began_in_the_future_is_rewound_with_all_that_it_did(tmp_path):
    world = f':a :status :Open ; :due "{FAR}T00:00:00Z"^^xsd:dateTime .'
    with make_agent(tmp_path, CLERK, store=tmp_path / "s", now=FAR) as agent:
        tell(agent, world)
        agent.run()
        agent.now = None
        with pytest.raises(InputError, match="--rewind"):
            agent.run()
        agent.export(tmp_path / "backup.nq", what="all")
    with Agent(tmp_path / "agent.ttl", store=tmp_path / "new") as agent:
        agent.restore(tmp_path / "backup.nq", rewind=True)
        tell(agent, world + ":b :status :Open .")
        agent.run()
        assert (values(agent, "?x :status :Paid"), statuses(agent, ":a")) == (["a", "b"], ["achieved"])
        assert [due.year for due in values(agent, ":a :due ?x")] == [2162]
        assert agent.validate().record_ok


def test_rewinding_leaves_no_time_of_the_mistake_in_the_bookkeeping(tmp_path):
    waiting = CLERK.replace("[ eng:assert", '[ eng:waitFor "?i :ready true" ; eng:assert')
    with make_agent(tmp_path, waiting, store=tmp_path / "s", now=FAR) as agent:
        tell(agent, ":a :status :Open .")
        agent.run()
        agent.now = "2162-05-16T01:02:03.5Z"
        tell(agent, ":a :status :Open . :b :status :Open .")
        agent.export(tmp_path / "backup.nq", what="all")
    with Agent(tmp_path / "agent.ttl", store=tmp_path / "new", now=NOW) as agent:
        agent.restore(tmp_path / "backup.nq", rewind=True)
        backup = agent.export(what="all", format="nquads")
        microseconds = f"{datetime.fromisoformat(f'{FAR}T00:00Z').timestamp():.0f}000000"
        assert [line for line in backup.splitlines() if "2162-" in line or microseconds in line] == []
        tell(agent, ":a :ready true . :b :ready true .", source="yard")
        agent.run()
        assert values(agent, "?x :status :Paid") == ["a", "b"]
