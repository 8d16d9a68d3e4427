"""Consequences are believed and explained like the rest, and go when their premises go."""

import json
import shutil

import pytest

from bdi_engine import Agent
from bdi_engine.errors import InputError
from bdi_engine.rdf.patterns.pattern import BadValue
from tests.needs import shared
from tests.stories import NOW, make_agent, statuses, tell, values


def rule(name, when, then):
    return f':{name} a eng:Rule ; eng:when """{when}""" ; eng:then """{then}""" .\n'


def ex(name):
    return f"<https://example.org/{name}>"


def reasons(agent, thing):
    """The derivations of the derived beliefs about a thing that have not ended."""
    pattern = f"?b eng:about {thing} ; eng:derivation ?x FILTER NOT EXISTS {{ ?b bdi:isSuppressedBy [] }}"
    return [entry for text in values(agent, pattern) for entry in json.loads(text)]


def sources_cited(agent, reason):
    beliefs = (belief for *_, belief in reason["premises"])
    return [belief and values(agent, f"{belief} bdi:refersTo/eng:source ?x")[0] for belief in beliefs]


OVERDUE = rule(
    "Late", "?i :due ?due . :books :closed ?end FILTER(?due < ?end) FILTER NOT EXISTS { ?i a :Paid }", "?i a :Overdue"
)
OVERDUE += ':books :closed "2026-06-01"^^xsd:date .'
SERVICE = """
:Service a bdi:Goal ; eng:forEach "?m" ; eng:when "?m a :Machine" ; eng:achieved "?m a :Serviced" .
:Visit a bdi:Plan ; bdi:addresses :Service ; eng:context "?m a :Reachable" ;
    eng:tasks ( [ eng:assert "?m a :Oiled" ] ) .
:Pump rdfs:subClassOf :Machine . :Fan rdfs:subClassOf :Machine . :Oiled rdfs:subClassOf :Serviced .
"""


def test_a_derived_belief_names_its_axiom_and_premises(tmp_path):
    agent = make_agent(tmp_path, ":Pump rdfs:subClassOf :Machine .")
    tell(agent, ":p1 a :Pump .")
    [reason] = reasons(agent, ":p1")
    assert (reason["statement"][2], reason["axiom"], reason["rule"]) == (ex("Machine"), "subclass", None)
    assert [premise[2] for premise in reason["premises"]] == [ex("Pump"), ex("Machine")]
    assert sources_cited(agent, reason) == ["world", None]
    assert values(agent, "?b eng:derivation [] ; bdi:refersTo [ eng:origin 'inference' ; eng:source ?x ]") == [
        "inference"
    ]


def test_a_cycle_does_not_keep_itself_alive():
    agent = Agent(now=NOW)
    tell(agent, ":near a owl:SymmetricProperty, owl:TransitiveProperty .", "schema")
    tell(agent, ":a :near :b . :b :near :c .")
    assert values(agent, ":c :near ?x") == ["a", "b", "c"]
    tell(agent, ":a :near :b .")
    assert values(agent, "?x :near ?x") == ["a", "b"]
    tell(agent, "")
    assert values(agent, "?x :near []") == []


def test_a_statement_that_survives_another_way_is_no_news_and_has_a_true_reason(tmp_path):
    agent = make_agent(tmp_path, SERVICE)
    tell(agent, ":m a :Machine .")
    agent.run()
    for turtle, premise in ((":m a :Pump .", "Pump"), (":m a :Fan .", "Fan")):
        tell(agent, turtle)
        assert agent.run().desires == []
        assert [reason["premises"][0][2] for reason in reasons(agent, ":m")] == [ex(premise)]
    tell(agent, ":m a :Fan .", "survey")
    tell(agent, "")
    assert sources_cited(agent, *reasons(agent, ":m")) == ["survey", None]
    assert statuses(agent, ":m") == ["pending"]


def test_effects_have_consequences_that_achieve_goals(tmp_path):
    agent = make_agent(tmp_path, SERVICE)
    tell(agent, ":m a :Pump, :Reachable .")
    agent.run()
    assert statuses(agent, ":m") == ["achieved"]
    assert "Serviced" not in agent.export() + agent.export(what="effects", inferred=True)
    assert "Serviced" in agent.export(inferred=True)


def test_only_what_was_given_can_be_retracted(tmp_path):
    agent = make_agent(
        tmp_path,
        """:knows a owl:SymmetricProperty .
        :Part a bdi:Goal ; eng:forEach "?x" ; eng:when "?x :leaves ?y" .
        :Go a bdi:Plan ; bdi:addresses :Part ; eng:context "?x :leaves ?y" ;
            eng:tasks ( [ eng:retract "?x :knows ?y" ] ) .""",
    )
    tell(agent, ":a :knows :b ; :leaves :b . :c :knows :d . :d :leaves :c .")
    agent.run()
    assert (statuses(agent, ":a"), statuses(agent, ":d")) == (["achieved"], ["failed"])
    assert values(agent, "?x :knows []") == ["c", "d"]


def test_rules_follow_loads_and_the_clock_in_a_process_with_no_agent_file(tmp_path):
    with make_agent(tmp_path, OVERDUE, store=tmp_path / "store") as agent:
        tell(agent, ':i1 :due "2026-05-20"^^xsd:date . :i2 :due "2026-06-20"^^xsd:date .')
    with Agent(store=tmp_path / "store", now="2026-06-01") as agent:
        assert values(agent, "?x a :Overdue") == ["i1"]
        tell(agent, ":i1 a :Paid .", "bank", valid_until="2026-07-01")
        assert values(agent, "?x a :Overdue") == []
        agent.now = "2026-07-01"
        assert values(agent, "?x a :Overdue") == ["i1"]
        assert values(agent, "?x a :Overdue", at="2026-06-21") == []


def test_a_late_file_changes_what_followed_then_but_not_what_was_known():
    agent = Agent(now="2026-05-01")
    tell(agent, ":p1 a :Pump .", valid_from="2026-01-01")
    agent.now = "2026-06-01"
    tell(agent, ":Pump rdfs:subClassOf :Machine .", "schema", valid_from="2026-02-01", valid_until="2026-05-10")
    assert [values(agent, "?x a :Machine", at=f"2026-0{month}-05") for month in (1, 2, 5, 6)] == [
        [],
        ["p1"],
        ["p1"],
        [],
    ]
    assert values(agent, "?x a :Machine", known_at="2026-05-05") == values(agent, "?x a :Machine") == []
    assert ":p1 a :Pump ." in agent.export(at="2026-03-01")
    assert agent.export(at="2026-03-01", inferred=True).count(":Machine") == 2


def test_a_new_agent_file_brings_its_own_consequences_and_keeps_the_rest(tmp_path):
    kept, store = rule("Kept", "?x :n ?n", "?x a :Counted"), tmp_path / "store"
    with make_agent(tmp_path, kept + rule("Big", "?x :n ?n FILTER(?n > 1)", "?x a :Big"), store=store) as agent:
        tell(agent, ":a :n 1 . :b :n 2 .")
        before = values(agent, "GRAPH ?x { :a a :Counted }")
    with make_agent(tmp_path, kept + ":n rdfs:domain :Thing .", store=store) as agent:
        assert values(agent, ":b a ?x") == ["Counted", "Thing"]
        assert values(agent, "GRAPH ?x { :a a :Counted }") == before
    with make_agent(tmp_path, "", store=store) as agent:
        assert values(agent, ":b a ?x") == []


def test_rules_and_axioms_can_conclude_axioms(tmp_path):
    agent = make_agent(
        tmp_path,
        rule("Kinds", "?c a :KindOfMachine", "?c rdfs:subClassOf :Machine")
        + rule("Others", "?x :in :plant FILTER NOT EXISTS { ?x a :Machine }", "?x :odd true"),
    )
    tell(agent, ":p1 a :Pump ; :in :plant . :p2 a :Jet ; :in :plant .")
    tell(agent, ":Pump a :KindOfMachine . :Jet :below :Pump . :below rdfs:subPropertyOf rdfs:subClassOf .", "kinds")
    assert (values(agent, "?x a :Machine"), values(agent, "?x :odd true")) == (["p1", "p2"], [])
    tell(agent, "", "kinds")
    assert (values(agent, "?x a :Machine"), values(agent, "?x :odd true")) == ([], ["p1", "p2"])


def test_a_list_that_forks_or_loops_gives_each_chain_that_it_has():
    agent, rdf = Agent(now=NOW), "@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> ."
    tell(agent, rdf + ":p owl:propertyChainAxiom :cell . :cell rdf:first :q ; rdf:rest ( :r ) .", "schema")
    tell(agent, ":a :q :b . :b :r :c ; :s :d .")
    tell(agent, rdf + ":cell rdf:rest ( :s ), :cell .", "other")
    assert values(agent, ":a :p ?x") == values(agent, ":a :p ?x", at=NOW) == ["c", "d"]


def test_recursion_through_negation_by_way_of_an_axiom_is_refused(tmp_path):
    agent = make_agent(tmp_path, OVERDUE)
    tell(agent, ':i1 :due "2026-01-01"^^xsd:date .')
    with pytest.raises(InputError, match=r":Late has recursion through negation.*:Overdue rdfs:subClassOf :Paid"):
        tell(agent, ":Overdue rdfs:subClassOf :Paid .", "schema")
    assert [source.name for source in agent.sources()] == ["world"]
    assert values(agent, ":i1 a ?x") == ["Overdue"]


@pytest.mark.parametrize(
    ("start", "when"),
    [
        ("1", "?x :n ?n BIND(?n + 1 AS ?m)"),
        ("1", "?x :n ?n, ?k BIND(?n + ?k AS ?m)"),
        ('"a"', "?x :n ?n BIND(CONCAT(?n, ?n) AS ?m)"),
    ],
)
def test_a_rule_that_computes_for_ever_is_stopped(tmp_path, monkeypatch, start, when):
    monkeypatch.setattr("bdi_engine.beliefs.inference.rules.MOST_SOLUTIONS", 2000)
    monkeypatch.setattr("bdi_engine.beliefs.inference.rules.MOST_ROUNDS", 100)
    agent = make_agent(tmp_path, rule("More", when, "?x :n ?m"))
    with pytest.raises(InputError, match=":More feeds on its own conclusions"):
        tell(agent, f":a :n {start} .")
    assert values(agent, "?x :n []") == []


def test_a_bounded_rule_may_feed_on_its_values(tmp_path):
    agent = make_agent(tmp_path, rule("More", "?x :n ?n FILTER(?n < 50) BIND(?n + 1 AS ?m)", "?x :n ?m"))
    tell(agent, ":a :n 1 .")
    tell(agent, ":a :n 40 .")
    assert values(agent, ":a :n ?x") == list(range(40, 51))


def test_a_bad_value_is_listed_for_as_long_as_it_stands(tmp_path):
    with make_agent(tmp_path, OVERDUE, store=tmp_path / "store") as agent:
        tell(agent, ':i1 :due "soon" . :i2 :due "later" .')
    soon, later = [(BadValue(ex(i), ex("due"), f'"{t}"'), ex("Late")) for i, t in (("i1", "soon"), ("i2", "later"))]
    with Agent(store=tmp_path / "store", now=NOW) as agent:
        assert agent._mind.beliefs.bad_values() == [soon, later]
        tell(agent, ":i2 a :Paid .", "bank")
        assert agent._mind.beliefs.bad_values() == [soon]
        tell(agent, ':i1 :due "2026-01-01"^^xsd:date .')
        assert agent._mind.beliefs.bad_values() == []
        assert values(agent, "?x a :Overdue") == ["i1"]


def test_literals_are_never_subjects_and_keep_their_form(tmp_path):
    agent = make_agent(tmp_path, rule("Flip", "?x :price ?p", "?p :of ?x . ?x :fee 0.10"))
    tell(agent, ":price rdfs:range :Money ; owl:inverseOf :of ; rdfs:subPropertyOf :cost . :a :price 1.50 .")
    assert values(agent, "{ ?x a :Money } UNION { ?x :of [] }") == []
    for options in ({}, {"at": NOW}):
        exported = agent.export(inferred=True, format="ntriples", **options)
        assert 'cost> "1.50"' in exported
        assert 'fee> "0.10"' in exported


def test_desires_are_never_premises(tmp_path):
    agent = make_agent(
        tmp_path, SERVICE + "eng:status rdfs:domain :Seen ." + rule("R", "?d ?p 'pending'", "?d a :Seen")
    )
    tell(agent, ":m a :Pump ; eng:status 'pending' .")
    agent.run()
    assert (statuses(agent, ":m"), values(agent, "?x a :Seen")) == (["pending"], [])


def test_a_derived_value_of_a_functional_property_conflicts_and_hides_nothing():
    agent = Agent(now=NOW)
    tell(agent, ":boss a owl:FunctionalProperty ; owl:inverseOf :leads . :x :boss :ann .")
    tell(agent, ":x :boss :bob .", "hr")
    assert (values(agent, ":x :boss ?x"), values(agent, "?x :leads :x")) == (["bob"], ["bob"])
    tell(agent, ":cy :leads :x .", "chart")
    assert values(agent, ":x :boss ?x") == values(agent, ":x :boss ?x", at=NOW) == ["bob", "cy"]
    assert agent._mind.beliefs.current.conflicts() == [(ex("x"), ex("boss"))]
    tell(agent, "", "chart")
    assert agent._mind.beliefs.current.conflicts() == []


def test_a_desire_that_rests_on_a_conflict_by_way_of_a_rule_waits(tmp_path):
    small = rule("Small", "?m :size ?s FILTER(?s < 10)", "?m a :Reachable")
    agent = make_agent(tmp_path, SERVICE + small + ":size a owl:FunctionalProperty .")
    tell(agent, ":m a :Pump ; :size 5, 500 .")
    agent.run()
    assert statuses(agent, ":m") == ["pending"]
    tell(agent, ":m a :Pump ; :size 5 .")
    agent.run()
    assert statuses(agent, ":m") == ["achieved"]


@pytest.mark.parametrize("imported", [False, True])
def test_soda_hall_under_brick_has_the_counts_that_owlrl_gives(tmp_path, imported):
    brick, building = shared("data/Brick.ttl"), shared("data/soda_brick.ttl")
    shutil.copy(brick, tmp_path)
    agent = make_agent(tmp_path, ":Agent owl:imports <Brick.ttl> ." if imported else "")
    agent.load(*([building] if imported else [brick, building]))
    patterns = [
        "a brick:Temperature_Sensor",
        "a brick:Sensor",
        "a brick:Point",
        "a brick:Equipment",
        "brick:isPointOf []",
    ]
    own = "FILTER(CONTAINS(STR(?x), 'building_example'))"
    assert [len(values(agent, f"?x {pattern} {own}", scope="world")) for pattern in patterns] == [
        240,
        502,
        921,
        258,
        926,
    ]
