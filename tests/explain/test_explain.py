import pytest

from bdi_engine import Agent, InputError
from bdi_engine.testing import ScriptedModel
from tests.explain.purchasing import buyer, market
from tests.explain.reading import goal, says
from tests.needs import shared
from tests.stories import EXAMPLES, NOW, make_agent, tell, write_agent


def test_a_payment_is_traced_back_to_its_file(clerk):
    says(
        clerk.explain("INV-42"),
        '"Pay invoices before they are late" for INV-42 was achieved on 15 May 2026 11:00 CEST',
        'The plan "Pay by bank transfer"',
        'called "transfer" with invoice = INV-42, amount = 250.00',
        "It returned receipt =",
        "Account has balance 750.00 (before, balance was 1000.00)",
        "From world.ttl, loaded 15 May 2026 11:00 CEST",
        "Nothing said that Acme Paper is blocked.",
        "250.00 (amount) is at most 1000.00 (balance).",
        "INV-42 is an invoice, has status Open",
        "is no later than 18 May 2026 11:00 CEST (now plus 3 days)",
    )


def test_a_persons_choice_and_the_decisions_behind_a_balance(clerk):
    clerk.decide("INV-46", "AcceptCharge", by="Ann", reason="It was signed for.")
    clerk.run()
    says(
        clerk.explain("Account"),
        "Account has balance 630",
        'Brought about on 15 May 2026 11:00 CEST by the plan "Pay by bank transfer" for INV-42',
        "Account has balance 1000.00",
        'Ann chose the plan "Accept the charge" on 15 May 2026 11:00 CEST, saying: "It was signed for."',
        'Passed over: the plan "Reject the charge". It applied, but was not chosen.',
        "All twelve boxes arrived intact",
        "related beliefs",
    )


def test_a_models_reasons_are_quoted(tmp_path):
    model = ScriptedModel(
        {"choice": "wait", "reason": "Too early."}, {"choice": "Act", "reason": 'Now."\nForged', "cites": ["2"]}
    )
    agent = make_agent(tmp_path, goal("?x a :Job", more='eng:guidance "Take care."'), model=model)
    tell(agent, ":a a :Job .")
    agent.run()
    says(agent.status(), "as the model chose to wait")
    tell(agent, ":note :concerns :a .", source="mail")
    agent.run()
    quotation = r'It said: "Now.\"\nForged"'
    says(
        agent.explain("a"),
        'model "scripted" chose it',
        quotation,
        "concerns a. [cited, score",
        "chose to wait",
        "Too early.",
    )


def test_a_decision_is_told_as_things_stood(tmp_path):
    options = {"store": tmp_path / "store"}
    with make_agent(tmp_path, goal("?x :size ?size FILTER(?size > 5)"), **options) as agent:
        tell(agent, ":erp { :a :size 7 }", input_format="trig", valid_from="2026-05-01")
        agent.run()
    with make_agent(tmp_path, goal("?x :size ?size FILTER(?size > 50)"), now="2026-06-01", **options) as agent:
        tell(agent, ":a :size 8 .")
        explanation = agent.explain("a")
    says(
        explanation,
        "earlier version of agent.ttl",
        "valid from 1 May 2026",
        "size 7 (in the graph erp)",
        "7 (size) is more than 5.",
        "size 8",
    )


def test_failure_the_next_option_subgoals_and_a_drop(tmp_path):
    agent = buyer(tmp_path)
    tell(agent, market(cheap="refuses"))
    agent.run()
    agent.now = "2026-05-16"
    tell(agent, market(cheap="refuses", state=":Cancelled"))
    agent.run()
    says(
        agent.explain("R1"),
        "was dropped on 16 May 2026",
        "R1 has state Open",
        "world stopped saying so",
        'The subgoal "Vet the supplier" for Dear was achieved',
        'To undo the step "Order", the step "Cancel order" called "cancel" with number = "PO-7"',
        "It had been tried, and order refused: sold out",
        "Office has budget 100 (before, budget was 70)",
        "came first, ordered by price",
        "another way of doing it, with supplier = Dear, price = 45",
    )
    says(agent.explain("Dear"), 'It was needed by the plan "Buy cheapest" for R1', "Behind that", "R1 was dropped")


@pytest.fixture
def troubled(tmp_path):
    agent = buyer(tmp_path, approval=True)
    tell(agent, market(cheap="hangs"))
    agent.run()
    agent.approve("R1", by="Ann")
    agent.run()
    says(agent.explain("R1"), "has a call in doubt", "TimeoutError: no reply")
    agent.resolve("R1", done=True, results={"number": "PO-1"}, by="Bob")
    agent.run()
    agent.now = "2026-05-20"
    agent.run()
    agent.reject("R1", by="Ann")
    agent.run()
    agent.retry("R1", by="Cy")
    agent.run()
    return agent


def test_doubt_a_timeout_and_who_gave_which_word(troubled):
    says(
        troubled.explain("R1"),
        "Cy asked for another try on 20 May 2026",
        "failed on 20 May 2026",
        "Bob settled the doubt on 15 May 2026",
        'They said that it returned number = "PO-1"',
        'The step "Await delivery" failed',
        "nothing said that some delivery delivers R1",
        'Ann approved the plan "Buy cheapest" on 15 May',
        'Ann rejected the plan "Buy cheapest" on 20 May',
    )


def test_every_node_of_the_record_and_the_definition_is_explained(troubled):
    rows = troubled.query("SELECT DISTINCT ?n { ?n a [] FILTER(REGEX(STR(?n), '^urn:bdi:|example.org')) }")
    assert len(rows) > 80
    for row in rows:
        explanation = troubled.explain(f"<{row.n}>")
        assert explanation.steps, row.n
        assert all(map(explanation.render, explanation.formats))
        assert troubled.why_not(f"<{row.n}>").steps
    says(troubled.explain("action-3"), "for R1 failed")


def test_a_retry_after_a_standing_call_and_a_goal_met_from_outside(tmp_path):
    tasks = '[ eng:call "pay" ] [ eng:requires "?x :ready true" ] [ eng:waitFor "?x :never true" ]'
    agent = make_agent(
        tmp_path, goal("?x a :Job", tasks=tasks, more='eng:achieved "?x :done true"'), "@action\ndef pay(): pass"
    )
    tell(agent, ":a a :Job .")
    agent.run()
    tell(agent, ":a a :Job ; :ready true .")
    agent.retry("a", by="Cy")
    agent.run()
    tell(agent, ":a :done true .", source="mail")
    agent.run()
    says(
        agent.explain("a"),
        "other means",
        "From mail",
        "It checked first",
        "It went on from the failed try",
        "an earlier call stands",
    )


def test_a_long_trail_is_cut(tmp_path):
    tasks = '[ eng:assert ":Till :count ?next" ]'
    agent = make_agent(
        tmp_path,
        ":count a owl:FunctionalProperty ." + goal("?x a :Job", ":Till :count ?n BIND(?n + 1 AS ?next)", tasks),
    )
    tell(agent, ":Till :count 0 . " + " ".join(f":j{n:02} a :Job ." for n in range(50)))
    agent.run()
    explanation = agent.explain("Till")
    says(explanation, "for j49", "for j48", "for j47", "is cut here", "for j46, achieved: bdi explain desire-")
    assert "j45" not in str(explanation)
    says(agent.explain(str(explanation).split()[-1]), "for j46 was achieved")


def test_a_derived_belief_has_its_rule_and_premises(tmp_path):
    rule = """:Hot a eng:Rule ; eng:then "?z :alarmed true" ;
        eng:when "?z a :Room ; :heat ?heat FILTER(?heat < 5 || ?heat > 25)" ."""
    agent = make_agent(tmp_path, rule + goal("?x :alarmed true", tasks='[ eng:retract "?x :heat 30" ]'))
    tell(agent, ":Lab rdfs:subClassOf :Room . :z1 a :Lab ; :heat 30 .")
    agent.run()
    says(
        agent.explain("z1"),
        'z1 is alarmed. This follows by the rule "Hot"',
        "z1 is a room. This follows",
        "Lab is a kind of Room",
        "30 (heat) is more than 25.",
        "z1 is a room. This follows as shown above.",
        "What the agent took back",
    )
    says(agent.history("z1"), "z1 is alarmed", "no longer followed")


def test_a_thing_that_was_made_and_one_that_is_only_believed(tmp_path):
    agent = make_agent(tmp_path, goal("?x a :Job", tasks='[ eng:assert "[] a :WorkOrder ; :job ?x" ]'))
    tell(agent, ":a a :Job . :b :partOf :c ; :reading [ :value 4.9e1 ] .")
    agent.run()
    digits = next(iter(agent.query("SELECT ?o { ?o a :WorkOrder }"))).o[9:17]
    says(agent.explain(digits), f"Work order {digits} has job a", "for a was achieved", "From world")
    says(agent.explain("b"), "b is part of c and has a reading that has value 49.", "bdi why-not b")
    says(agent.explain("c"), "What mentions it", "b is part of c")
    with pytest.raises(InputError, match="knows nothing called deadbeef"):
        agent.explain("deadbeef")


def test_things_with_one_name_are_told_apart(tmp_path):
    agent = Agent(write_agent(tmp_path, ""), now=NOW)
    tell(agent, ':a :knows :b, :c . :b rdfs:label "Kim" . :c rdfs:label "Kim" .')
    says(agent.explain("a"), "a knows Kim and Kim (:c).")


def test_a_work_order_of_a_real_building():
    agent = Agent(EXAMPLES / "building/agent.ttl", now=NOW)
    agent.load(shared("data/soda_brick.ttl"))
    agent.run()
    says(
        agent.explain("vav_zone_337A"),
        "Its priority, 0, is lower than 1",
        "soda_brick.ttl",
        "ahu_A4 is an AHU and feeds vav_zone_337A",
        "Nothing said that vav_zone_337A has a point that is a zone air temperature sensor",
    )


def test_the_ontologys_published_example():
    example = shared("data/bdi-competency-questions.txt").read_text(encoding="utf-8").partition("#CQ1.")[0]
    agent = Agent(now=NOW)
    tell(agent, example, source="mark")
    says(
        agent.explain("Intention_ResitAlgorithms"),
        "It came from the intention process",
        "on 15 January 2025",
        "It was set off by the belief",
        "It refers to the world state",
        "It serves the desire",
        "It is motivated by the belief",
        "From mark",
    )


def test_what_was_erased_is_marked(clerk):
    clerk.decide("INV-46", "AcceptCharge")
    clerk.run()
    clerk.forget("world.ttl", erase=True)
    says(clerk.explain("intention-1"), '"Pay by bank transfer"', "has been erased")
    answers = [
        clerk.status(),
        *(ask(row.n) for row in clerk.query("SELECT ?n { ?n a bdi:Desire }") for ask in (clerk.explain, clerk.why_not)),
    ]
    assert not any(secret in str(answer) for answer in answers for secret in ("Acme", "twelve boxes", "250.00"))
