"""Questions about another time use the agent file of that time."""

from pathlib import Path

import pytest

from bdi_engine import Agent, InputError
from tests.server.serving import served
from tests.stories import make_agent, tell, values

OLDER_STORE = Path(__file__).parent / "edited_by_0_1.trig.gz"


def version(limit, rule="?a > ?l", goal="Pay", more=""):
    return f""":Policy :limit {limit} . {more}
    :Large a eng:Rule ; eng:when "?i :amount ?a . :Policy :limit ?l FILTER({rule})" ; eng:then "?i :large true" .
    :{goal} a bdi:Goal ; eng:forEach "?i" ; eng:achieved "?i :paid true" ;
        eng:when "?i :amount ?a . :Policy :limit ?l FILTER(?a * 100 < ?l)" .
    :How a bdi:Plan ; bdi:addresses :{goal} ; eng:tasks ( [ eng:assert "?i :paid true" ] ) ."""


def edit(day, turtle):
    with make_agent(Path(), turtle, store=".bdi", now=f"2026-05-{day:02}") as agent:
        tell(agent, ":A :amount 50 . :B :amount 500 . :C :amount 5000 .", valid_from="2026-05-01")
        agent.run()


def noon(day):
    return f"2026-05-{day:02}T12:00:00Z"


def check_the_history(agent):
    for day, limit, large in ((2, 100, "BC"), (3, 1000, "C"), (4, 1000, "AB"), (5, 100, "BC"), (9, 100, "BC")):
        for when in ({"at": noon(day)}, {"known_at": noon(day)}, {"at": noon(day), "known_at": noon(9)}):
            assert values(agent, ":Policy :limit ?x", **when) == [limit]
            assert values(agent, "?x :large true", **when) == list(large)
            assert agent.export(format="ntriples", inferred=True, **when).count("large") == len(large)
        assert f"has limit {limit}." in str(agent.why_not("A", at=noon(day)))
        assert ("Settle" in str(agent.why_not("A", at=noon(day)))) == (day == 4)


@pytest.fixture
def edited():
    for day, turtle in enumerate([version(100), version(1000), version(1000, "?a < ?l", "Settle"), version(100)], 2):
        edit(day, turtle)
    with Agent(store=".bdi", now="2026-05-20") as agent:
        yield agent


def test_each_time_has_its_background_rules_and_goals(edited):
    check_the_history(edited)


def test_the_first_agent_file_covers_earlier_times_once_it_is_known(edited):
    assert values(edited, "?x :large true", at=noon(1)) == ["B", "C"]
    assert values(edited, ":Policy :limit ?x", known_at=noon(1)) == []
    assert "No agent file had been given" in str(edited.why_not("A", at=noon(1)))


def test_the_history_survives_a_backup_a_prune_and_an_erasure(edited):
    tell(edited, ":D :limit 1000 .", source="other")
    edited.forget("other", erase=True)
    edited.prune("2026-05-02")
    edited.export("backup.trig", what="all")
    with Agent(store="copy", now="2026-05-20") as copy:
        copy.restore("backup.trig")
        check_the_history(copy)
        assert copy.validate().ok


def test_axioms_are_those_of_the_time():
    edit(2, version(100, more=":amount rdfs:domain :Bill ."))
    edit(3, version(100, more=":amount rdfs:domain :Invoice ."))
    with Agent(store=".bdi", now="2026-05-20") as agent:
        assert values(agent, ":A a ?x", at=noon(2)) == ["Bill"]
        closure = agent.export(owl_rl=True, at=noon(2))
        assert ("Bill" in closure, "Invoice" in closure) == (True, False)


def test_the_slider_has_one_value_only_while_the_property_was_functional():
    edit(2, version(100))
    with Agent(store=".bdi", now="2026-05-03") as agent:
        tell(agent, ":A :amount 60 .", source="second")
    edit(4, version(100, more=":amount a owl:FunctionalProperty ."))
    with Agent(store=".bdi", now="2026-05-05") as agent:
        tell(agent, ":A :amount 70 .", source="third")
    with served("--now", "2026-05-20") as server:
        timeline = server.http.get("/api/explorer/timeline", params={"thing": "A"}).raise_for_status().json()
    (amount,) = (found for found in timeline["properties"] if found["name"] == "amount")
    held = [
        (moment["at"][8:10], sorted(span["text"] for span in amount["spans"] if span["from"] <= place < span["to"]))
        for place, moment in enumerate(timeline["moments"])
    ]
    assert dict(held)["03"] == ["50", "60"]
    assert dict(held)["05"] == ["70"]


def test_an_older_store_answers_where_it_kept_enough_and_says_where_it_did_not():
    """It had the limit 100 on the 2nd and 1000.0 from the 3rd, and another rule and goal from the 4th."""
    with Agent(store=".bdi", now="2026-05-05") as agent:
        agent.restore(OLDER_STORE)
    for _ in ("as it was left", "after a further edit"):
        with Agent(store=".bdi", now="2026-05-20") as agent:
            assert values(agent, "?x :large true", at=noon(3)) == ["C"]
            assert values(agent, "?x :large true", at=noon(4)) == ["A", "B"]
            assert "Settle" not in str(agent.why_not("A", at=noon(3)))
            with pytest.raises(InputError, match=r"did not keep the background .* at 2026-05-02T12"):
                agent.query("ASK {}", at=noon(2))
        edit(6, version(7, goal="Settle"))
