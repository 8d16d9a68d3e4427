"""How far erasing follows a value, and what it leaves alone."""

from pathlib import Path

import pytest

from bdi_engine import Agent, InputError
from tests.stories import NOW, make_agent, statuses, tell, values

GOAL = ':Write a bdi:Goal ; eng:forEach "?p" ; eng:when "?p a :Patient" .'
NAME = ':p :name "Zelda Quux" ; :pay 8675309 .'
ACTIONS = """
@action
def mirror(n: str):
    return {"out": n[::-1]}
@action
def post(out: str): ...
"""


def plan(context, tasks='[ eng:assert "?p :out ?out ; :done true" ]', more=""):
    return (
        f'{GOAL} :Plan a bdi:Plan ; bdi:addresses :Write ; {more} eng:context """{context}""" ; eng:tasks ({tasks}) .'
    )


def held(agent, *words):
    everything = agent.export(what="all").lower()
    return [word for word in words if word in everything]


def states_of(agent):
    """What a backup holds of the working state of desires."""
    return "".join(line for line in agent.export(what="all", format="nquads").splitlines() if "desire_states" in line)


MAKINGS = {
    "quoted": plan("?p :name ?out"),
    "copied number": plan("?p :pay ?out"),
    "iri": plan("?p :name ?n BIND(IRI(CONCAT('urn:letter:', ENCODE_FOR_URI(?n))) AS ?out)"),
    "two steps": plan("?p :name ?n BIND(STRBEFORE(?n, ' ') AS ?first) BIND(CONCAT('Dear ', ?first) AS ?out)"),
    "through a number": plan("?p :pay ?n BIND(?n * 10 AS ?m) BIND(STR(?m) AS ?out)"),
    "aggregate": plan("{ SELECT ?p (GROUP_CONCAT(SUBSTR(?n, 1, 5)) AS ?out) { ?p :name ?n } GROUP BY ?p }"),
    "later task": plan("?p :name ?n", '[ eng:requires "BIND(SUBSTR(?n, 1, 5) AS ?out)" ; eng:assert "?p :out ?out" ]'),
    "call": plan("?p :name ?n", '[ eng:call "mirror" ; eng:assert "?p :out ?out" ]'),
    "subgoal": plan("?p :name ?n BIND(SUBSTR(?n, 1, 5) AS ?first)", "[ eng:subgoal :Sub ]")
    + """:Sub a bdi:Goal ; eng:forEach "?p ?first" . :SubPlan a bdi:Plan ; bdi:addresses :Sub ;
        eng:context "BIND(CONCAT(?first, 'x') AS ?out)" ; eng:tasks ( [ eng:assert "?p :out ?out" ] ) .""",
}


@pytest.mark.parametrize("sources", [["jan"], ["jan", "feb"], ["feb", "jan"], ["jan", "mar", "feb"]], ids="-".join)
@pytest.mark.parametrize("making", MAKINGS)
def test_what_was_made_from_a_value_goes_with_the_last_source_that_said_it(tmp_path, making, sources):
    agent = make_agent(tmp_path, MAKINGS[making], ACTIONS)
    tell(agent, ":p a :Patient .")
    for source in sorted(sources, key=["jan", "feb", "mar"].index):
        tell(agent, NAME, source=source)
        agent.run()
    for source in sources:
        assert len(values(agent, ":p :out ?x")) == 1
        agent.forget(source, erase=True)
    assert not held(agent, "zelda", "quux", "adlez", "8675309")
    assert not values(agent, ":p :out ?x")
    assert not agent.run().calls
    assert agent.validate().ok


def test_the_same_text_made_from_other_data_stays(tmp_path):
    agent = make_agent(tmp_path, MAKINGS["two steps"])
    tell(agent, ':p a :Patient . :q a :Patient ; :name "Zelda Other" .')
    tell(agent, NAME, source="names")
    agent.run()
    agent.forget("names", erase=True)
    assert values(agent, '?x :out "Dear Zelda"') == ["q"]
    assert values(agent, "?x :done true") == ["p", "q"]


def test_a_computed_balance_stays_even_if_it_equals_an_erased_amount(tmp_path):
    context = "?p :pay ?n . :bank :balance ?b BIND(?b - ?n AS ?left) BIND(?n > 9 AS ?big)"
    tasks = '[ eng:assert ":bank :balance ?left . ?p :paid ?n ; :big ?big" ]'
    agent = make_agent(tmp_path, ":balance a owl:FunctionalProperty ." + plan(context, tasks))
    tell(agent, ":p a :Patient . :bank :balance 1000 .")
    tell(agent, ":p :pay 500 ; :due true .", source="bills")
    agent.run()
    assert "What stays: " in str(agent.forget("bills", erase=True))
    assert (values(agent, ":bank :balance ?x"), values(agent, ":p :paid ?x")) == ([500], [])
    assert values(agent, ":p :big ?x") == [True]


def test_a_stalled_intention_keeps_no_readings_values_or_undo_failure(tmp_path):
    turtle = plan(
        "?p :name ?n",
        '[ eng:call "book" ; eng:undo [ eng:call "refuse" ] ] [ eng:subgoal :Sub ]',
    )
    turtle += """:name a owl:FunctionalProperty . :Sub a bdi:Goal ; eng:forEach "?p" .
        :SubPlan a bdi:Plan ; bdi:addresses :Sub ; eng:tasks ( [ eng:call "book" ] [ eng:requires "?p a :No" ] ) ."""
    actions = "@action\ndef book(p: str): ...\n@action\ndef refuse(n: str):\n    raise ActionFailed(n[::-1])"
    agent = make_agent(tmp_path, turtle, actions)
    tell(agent, ":p a :Patient .")
    tell(agent, NAME, source="names")
    agent.run()
    assert all(word in states_of(agent) for word in ("adleZ", "stalled", "Zelda"))
    agent.forget("names", erase=True)
    assert not held(agent, "zelda", "adlez")


def test_a_number_that_a_pattern_only_looked_at_goes(tmp_path):
    context = "FILTER NOT EXISTS { ?p :pay ?n FILTER(?n < 0) }"
    turtle = plan(context, '[ eng:call "book" ] [ eng:requires "?p a :No" ]') + ":pay a owl:FunctionalProperty ."
    agent = make_agent(tmp_path, turtle, "@action\ndef book(p: str): ...")
    tell(agent, ":p a :Patient .")
    tell(agent, NAME, source="names")
    agent.run()
    assert "8675309" in states_of(agent)
    agent.forget("names", erase=True)
    assert not held(agent, "8675309")


@pytest.mark.parametrize(("thing", "stands"), [("Acme", True), ("INV-46", False)])
def test_a_decision_stands_unless_it_rested_on_the_erased(clerk, thing, stands):
    tell(clerk, f'<https://example.org/payables#{thing}> :phone "555-0100" .', source="note")
    clerk.run()
    clerk.decide("INV-46", "AcceptCharge")
    result = clerk.forget("note", erase=True)
    assert ("The decision on " in str(result)) != stands
    assert not held(clerk, "555-0100")
    clerk.run()
    assert len(Path("payments.csv").read_text().splitlines()) == 1 + stands
    assert clerk.validate().ok


@pytest.mark.parametrize("approved", [True, False])
@pytest.mark.parametrize(("source", "stands"), [("note", True), ("names", False)])
def test_an_approval_stands_unless_its_values_came_from_the_erased(tmp_path, source, stands, approved):
    context = "?p :name ?n BIND(STRBEFORE(?n, ' ') AS ?out)"
    agent = make_agent(tmp_path, plan(context, '[ eng:call "post" ]', "eng:needsApproval true ;"), ACTIONS)
    tell(agent, ":p a :Patient .", source="note")
    tell(agent, NAME, source="names")
    agent.run()
    tell(agent, ":p a :Patient .")
    if approved:
        agent.approve(":p")
    lapsed = agent.forget(source, erase=True).lapsed
    assert lapsed == (["approval on 'Write' for :p"] if approved and not stands else [])
    assert bool(held(agent, "zelda")) == stands
    agent.run()
    assert statuses(agent, ":p") == ["pending" if not stands else "achieved" if approved else "unapproved"]
    assert ("Zelda" in str(agent.status())) == (stands and not approved)


def test_an_erased_source_is_told_from_a_forgotten_one():
    agent = Agent(now=NOW)
    tell(agent, ":a :p 1 .")
    seen = []
    for step in ("forget", "erase", "forget", "load", "forget"):
        if step == "load":
            tell(agent, ":a :p 2 .")
        else:
            agent.forget("world", erase=step == "erase")
        seen.append(agent.sources()[0].erased)
    assert seen == [False, True, True, False, False]


@pytest.mark.parametrize("store", ["mine", "mine/new/deep"])
def test_a_refused_first_load_takes_back_only_the_folders_that_it_made(tmp_path, store):
    (tmp_path / "mine").mkdir()
    with Agent(store=tmp_path / store, now=NOW) as agent, pytest.raises(InputError):
        tell(agent, "not Turtle")
    assert list(tmp_path.rglob("*")) == [tmp_path / "mine"]


def test_a_thing_that_was_erased_while_it_waited_is_served_when_it_comes_again(tmp_path):
    with make_agent(tmp_path, plan("?p :name ?out")) as agent:
        tell(agent, ":p a :Patient .")
        agent.run()
        agent.forget("world", erase=True)
        tell(agent, f":p a :Patient . {NAME}")
        agent.run()
        assert values(agent, "?x :done true") == ["p"]
