"""What a rule cannot judge is unknown, and not false."""

import random

import pytest

from bdi_engine import Agent
from tests.stories import NOW, make_agent, statuses, tell, values, write_agent

RULES = """
:status a owl:FunctionalProperty . :ordered a owl:FunctionalProperty .
:TooDear a eng:Rule ; eng:when "?i :amount ?a ; :ordered ?o FILTER(?a > ?o)" ; eng:then "?i :hold :Price" .
:Excess a eng:Rule ; eng:when "?i :amount ?a ; :ordered ?o BIND(?a - ?o AS ?e)" ; eng:then "?i :excess ?e" .
:Flag a eng:Rule ; eng:when "?i :hold ?h" ; eng:then "?i a :Flagged" .
:Free a eng:Rule ; eng:when "?i :amount ?a FILTER NOT EXISTS { ?i a :Suspect }" ; eng:then "?i a :Clear" .
:Count a eng:Rule ; eng:then "?i :stops ?n" ;
    eng:when "{ SELECT ?i (COUNT(?h) AS ?n) { ?i :amount ?a OPTIONAL { ?i :hold ?h } } GROUP BY ?i }" .
:Flagged rdfs:subClassOf :Suspect . :hold rdfs:subPropertyOf :obstacle . :blocks owl:inverseOf :obstacle .
:reviewer owl:propertyChainAxiom ( :hold :owner ) . :Price :owner :Ann .
"""
NOT_HELD = [
    "FILTER NOT EXISTS { ?i :hold ?h }",
    "?i :amount ?a MINUS { ?i :hold :Price }",
    "OPTIONAL { ?i :hold ?h } FILTER(!BOUND(?h))",
    "{ SELECT ?i (COUNT(?h) AS ?n) { ?i :amount ?a OPTIONAL { ?i :hold ?h } } GROUP BY ?i } FILTER(?n = 0)",
    "{ SELECT ?i (SUM(?e) AS ?sum) { ?i :excess ?e } GROUP BY ?i } FILTER(COALESCE(?sum, 1) <= 0)",
    "FILTER NOT EXISTS { ?i :excess ?e FILTER(?e > 0) }",
    "FILTER NOT EXISTS { ?i a :Suspect }",
    "FILTER NOT EXISTS { :Price :blocks ?i }",
    "FILTER NOT EXISTS { ?i :reviewer :Ann }",
    "FILTER NOT EXISTS { ?i (:hold|:other)+ ?h }",
    "?i a :Clear",
    "?i :stops 0",
]
PAY = ':Pay a bdi:Goal ; eng:forEach "?i" ; eng:when "?i :status :Open {when}" ; eng:achieved "?i :status :Paid" .'
PLAN = """:Plan a bdi:Plan ; bdi:addresses :Pay ; eng:context "{context}" ;
    eng:tasks ( [ eng:assert "?i :status :Paid" {task} ] ) ."""


def clerk(place, test):
    parts = {"when": "", "context": "", "task": ""}
    parts |= (
        {place: f". {test}" if place == "when" else test} if place in parts else {"task": f'; eng:{place} "{test}"'}
    )
    return RULES + PAY.format(**parts) + PLAN.format(**parts)


def invoices(**ordered):
    return "".join(f":{name} :status :Open ; :amount 100 ; :ordered {value} ." for name, value in ordered.items())


def paid(agent):
    return values(agent, "?x :status :Paid")


@pytest.mark.parametrize("place", ["when", "context", "requires", "waitFor"])
@pytest.mark.parametrize("test", NOT_HELD)
def test_a_desire_waits_for_an_unknown_hold_names_the_value_and_goes_on_when_it_is_mended(tmp_path, place, test):
    agent = make_agent(tmp_path, clerk(place, test))
    tell(agent, invoices(fine=100, cheap='"100,00"', dear='"9,00"'))
    assert not agent.run().ok
    assert paid(agent) == ["fine"]
    assert "100,00" in str(agent.why_not(":cheap"))
    assert "9,00" not in str(agent.why_not(":cheap"))
    assert "100,00" in str(agent.status())
    tell(agent, ":cheap :ordered 100 . :dear :ordered 9 .", "mended")
    agent.run()
    assert paid(agent) == ["cheap", "fine"]
    assert "100,00" not in str(agent.status())


@pytest.mark.filterwarnings("ignore::bdi_engine.BadValueWarning")
def test_what_is_unknown_outlasts_a_restart_and_the_past_has_it_too(tmp_path):
    file, store = write_agent(tmp_path, clerk("context", "?i a :Clear")), tmp_path / "store"
    with Agent(file, store=store, now=NOW) as agent:
        tell(agent, invoices(i='"100,00"'))
    with Agent(file, store=store, now=NOW) as agent:
        agent.run()
        assert statuses(agent, ":i") == ["pending"]
    with Agent(store=store, now="2026-05-16") as agent:
        tell(agent, invoices(i=100))
    with Agent(file, store=store, now="2026-05-17") as agent:
        assert agent.run().ok
        assert paid(agent) == ["i"]
        assert "100,00" in str(agent.why_not(":i", at=NOW))
        assert values(agent, "?x a :Clear", at=NOW) == []


def test_a_bad_value_that_expires_frees_the_desire(tmp_path):
    agent = make_agent(tmp_path, clerk("when", NOT_HELD[0]))
    tell(agent, ":i :status :Open ; :amount 100 .")
    tell(agent, ':i :ordered "?" .', "orders", valid_until="2026-05-16")
    agent.run()
    assert paid(agent) == []
    agent.now = "2026-05-17"
    assert agent.run().ok
    assert paid(agent) == ["i"]


@pytest.mark.parametrize("place", ["when", "context"])
@pytest.mark.parametrize(("urgency", "before", "after", "expected"), [(0, '"?"', 100, ["i"]), (1, 100, "'?'", [])])
def test_another_goal_can_mend_or_spoil_the_value_within_a_run(tmp_path, place, urgency, before, after, expected):
    edit = f""":Edit a bdi:Goal ; eng:when ":i :amount ?a" ; eng:urgency {urgency} .
        :Set a bdi:Plan ; bdi:addresses :Edit ; eng:tasks ( [ eng:assert ":i :ordered {after}" ] ) ."""
    agent = make_agent(tmp_path, clerk(place, NOT_HELD[0]) + edit)
    tell(agent, invoices(i=before))
    agent.run()
    assert paid(agent) == expected


def test_an_unknown_hold_neither_meets_a_goal_nor_ends_it(tmp_path):
    turtle = """:Lift a bdi:Goal ; eng:forEach "?i" ; eng:when "?i :status :Open" ;
            eng:achieved "FILTER NOT EXISTS { ?i :hold ?h }" .
        :Wait a bdi:Plan ; bdi:addresses :Lift ; eng:context "?i a :Never" ; eng:tasks ( [ rdfs:label "none" ] ) ."""
    agent = make_agent(tmp_path, RULES + turtle)
    for ordered, status in ((9, "pending"), ('"?"', "pending"), (100, "achieved")):
        tell(agent, invoices(i=ordered))
        agent.run()
        assert statuses(agent, ":i") == [status]


@pytest.mark.parametrize(("between", "count"), [(['"?"'], 1), (['"?"', 100], 2)])
def test_a_repeating_goal_lapses_between_runs_only_when_the_hold_is_known_to_be_gone(tmp_path, between, count):
    turtle = """:Warn a bdi:Goal ; eng:forEach "?i" ; eng:when "?i a :Suspect" ; eng:repeats true .
        :Say a bdi:Plan ; bdi:addresses :Warn ; eng:tasks ( [ rdfs:label "warn" ] ) ."""
    agent = make_agent(tmp_path, RULES + turtle)
    for loads in ([9], [*between, 9]):
        for ordered in loads:
            tell(agent, invoices(i=ordered))
        agent.run()
    assert len(statuses(agent, ":i")) == count


def test_a_hold_that_is_sure_in_another_way_is_no_longer_unknown(tmp_path):
    agent = make_agent(tmp_path, clerk("context", "?i a :Suspect"))
    tell(agent, invoices(i='"?"') + ":i :hold :Price .")
    agent.run()
    assert paid(agent) == ["i"]


def test_an_ill_formed_boolean_is_not_taken_for_false(tmp_path):
    rule = ':Ban a eng:Rule ; eng:when "?s :banned true . ?i :supplier ?s" ; eng:then "?i :hold :Ban" .'
    test = "FILTER NOT EXISTS { ?i :supplier/:blocked true } FILTER NOT EXISTS { ?i :hold ?h }"
    agent = make_agent(tmp_path, clerk("context", test) + rule + ':B :banned "yes"^^xsd:boolean .')
    suppliers = ":a :supplier :A . :b :supplier :B . :c :supplier :C . :C :blocked false ."
    tell(agent, invoices(a=100, b=100, c=100) + suppliers + ':A :blocked "True"^^xsd:boolean .')
    agent.run()
    assert paid(agent) == ["c"]
    tell(agent, invoices(a=100, b=100) + suppliers + ":A :blocked false .")
    agent.run()
    assert paid(agent) == ["a", "c"]


CIRCULAR = """
:High a eng:Rule ; eng:when "?x :level ?v FILTER(?v > 1)" ; eng:then "?x a :Wet" .
:Flow a eng:Rule ; eng:when "?x :pipe ?y FILTER EXISTS { ?x a :Wet }" ; eng:then "?y a :Wet" .
:Safe a eng:Rule ; eng:when "?x a :Room FILTER NOT EXISTS { ?x a :Damp }" ; eng:then "?x a :Dry" .
:Wet owl:equivalentClass :Damp . :pipe a owl:SymmetricProperty .
"""


@pytest.mark.filterwarnings("ignore::bdi_engine.BadValueWarning")
def test_doubt_spreads_through_circles_and_leaves_them_with_its_cause(tmp_path):
    agent, draw, rooms = make_agent(tmp_path, CIRCULAR), random.Random(7), "abcde"
    levels, pipes = dict.fromkeys(rooms, "0"), set()
    for _ in range(80):
        levels[draw.choice(rooms)] = draw.choice(["0", "0", "0", "0", "2", '"?"'])
        pipes = {pipe for pipe in pipes if draw.random() < 0.7} | {tuple(draw.sample(rooms, 2))}
        turtle = [f":{x} a :Room ; :level {v} ." for x, v in levels.items()] + [f":{x} :pipe :{y} ." for x, y in pipes]
        tell(agent, "".join(turtle))
        wet, unsafe = {x for x in rooms if levels[x] == "2"}, {x for x in rooms if levels[x] != "0"}
        for reached in (wet, unsafe) * len(rooms):
            reached.update(*(pipe for pipe in pipes if reached.intersection(pipe)))
        assert (values(agent, "?x a :Wet"), values(agent, "?x a :Dry")) == (sorted(wet), sorted(set(rooms) - unsafe))


@pytest.mark.filterwarnings("ignore::bdi_engine.BadValueWarning")
def test_a_bad_bound_does_not_let_a_recursive_rule_run_for_ever(tmp_path):
    rule = """:Up a eng:Rule ; eng:then "?x :n ?m" ;
        eng:when "?x :n ?n ; :most ?most BIND(?n + 1 AS ?m) FILTER(?m <= ?most)" ."""
    agent = make_agent(tmp_path, rule)
    tell(agent, ':a :n 1 ; :most "three" .')
    assert values(agent, ":a :n ?x") == [1]
    tell(agent, ":a :n 1 ; :most 3 .")
    assert values(agent, ":a :n ?x") == [1, 2, 3]
