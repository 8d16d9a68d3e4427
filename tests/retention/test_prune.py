from datetime import datetime, timedelta
from pathlib import Path

import pytest

from bdi_engine import Agent, InputError
from tests.stories import NOW, make_agent, tell, values

LATER = "2026-06-01T00:00:00Z"


def quads(agent):
    return agent.export(what="all", format="nquads").count("\n")


def size(folder):
    return sum(path.stat().st_size for path in folder.glob("journal.*"))


def test_pruning_shrinks_the_store_and_bounds_the_past(tmp_path):
    hours = [datetime.fromisoformat(NOW) + timedelta(hours=n) for n in range(100)]
    with Agent(store=tmp_path / "s", now=NOW) as agent:
        for n, agent.now in enumerate(hours):
            tell(agent, f':zone :name "Z" . :meter :reading {n} .')
        stored = quads(agent)
    large = size(tmp_path / "s")
    with Agent(store=tmp_path / "s", now=hours[-1]) as agent:
        assert agent.prune(hours[90]).dropped == 90
        assert quads(agent) < stored / 2
        assert values(agent, "?s ?p ?x FILTER(isNumeric(?x))", at=hours[90], scope="world") == [90]
        assert values(agent, ":zone :name ?x") == ["Z"]
        for refused in (
            lambda: agent.query("ASK {}", at=hours[89]),
            lambda: agent.query("ASK {}", at=hours[95], known_at=hours[89]),
            lambda: agent.why_not(":meter", at=hours[89]),
            lambda: agent.export(at=hours[0]),
            lambda: tell(agent, ":meter :reading 0 .", valid_from=hours[89]),
        ):
            with pytest.raises(InputError, match="has been pruned"):
                refused()
        with pytest.raises(InputError, match="in the future"):
            agent.prune("2030-01-01")
        tell(agent, ":meter :reading -1 .", valid_from=hours[90] + timedelta(minutes=30))
        assert [values(agent, ":meter :reading ?x", at=hours[91] - timedelta(minutes=n)) for n in (1, 0)] == [
            [-1],
            [91],
        ]
        assert values(agent, ":zone :name ?x") == ["Z"]
        assert agent.validate().ok
    assert size(tmp_path / "s") < large


def test_what_a_decision_rests_on_stays_with_its_premises(tmp_path):
    agent = make_agent(
        tmp_path,
        """:Hot a eng:Rule ; eng:when "?z :degrees ?d FILTER(?d > 30)" ; eng:then "?z a :Hot" .
        :Hot rdfs:subClassOf :Alarming .
        :Cool a bdi:Goal ; eng:forEach "?z" ; eng:when "?z a :Alarming" .
        :Plan a bdi:Plan ; bdi:addresses :Cool ; eng:tasks ( [ eng:assert "?z :cooled true" ] ) .""",
    )
    for day, degrees in enumerate((20, 35, 21, 40, 22), 16):
        agent.now = f"2026-05-{day}"
        tell(agent, f":z :degrees {degrees} .")
        agent.run()
    agent.now = LATER
    (desire,) = values(agent, "?x a bdi:Desire")
    before = str(agent.explain(desire))
    agent.prune(LATER)
    assert str(agent.explain(desire)) == before
    assert values(agent, "GRAPH ?belief { :z :degrees ?x }") == [22, 35]
    assert agent.validate().ok


def test_what_an_open_proposal_shows_stays(tmp_path):
    turtle = """:Pay a bdi:Goal ; eng:forEach "?x" ; eng:when "?x a :Bill" .
        :Plan a bdi:Plan ; bdi:addresses :Pay ; eng:needsApproval true ; eng:context "?x :amount ?a" ;
            eng:tasks ( [ eng:assert "?x :paid ?a" ] ) ."""
    agent = make_agent(tmp_path, turtle)
    tell(agent, ":b a :Bill .")
    tell(agent, ":b :amount 1 .", source="amounts")
    agent.run()
    agent.now = "2026-05-16T00:00:00Z"
    tell(agent, ":b :amount 2 .", source="amounts")
    agent.now = LATER
    pruned = agent.prune(LATER)
    assert (pruned.dropped, pruned.kept) == (0, 1)


def test_an_echo_is_still_no_news_after_pruning(clerk):
    clerk.now = LATER
    tell(clerk, ":a :p 1 .", valid_from=NOW, valid_until="2026-05-20")
    assert clerk.prune(LATER).dropped == 1
    clerk.load(Path("world.ttl").rename("again.ttl"))
    assert [row.b for row in clerk.query("SELECT ?b { ex:Account ex:balance ?b }")] == [750]
