import pytest

from bdi_engine import Agent
from tests.explain.purchasing import buyer, market
from tests.explain.reading import goal, says
from tests.stories import NOW, make_agent, tell


def test_the_invoices_that_were_not_paid(clerk):
    says(clerk.why_not("INV-43"), "does not apply: Crooked Couriers is blocked", "From world.ttl")
    says(
        clerk.why_not("INV-44"),
        "900.00 (amount) is more than 750.00 (balance)",
        "for INV-42",
        "Account has balance 750.00",
    )
    says(clerk.why_not("INV-45"), "30 June 2026 02:00 CEST (due) is after", "on 27 June 2026 02:00 CEST")
    says(clerk.why_not("INV-46"), "waits for a decision", "bdi decide INV-46", "INV-46 has status Disputed, not Open")
    says(clerk.why_not("Acme"), "No goal is about such a thing")
    says(clerk.why_not("PayByTransfer"), "for INV-43", "for INV-44")


@pytest.mark.parametrize(
    ("context", "reason"),
    [
        ("?x :owner ?owner", "nothing says that a has an owner"),
        ("?x a :Chore", "a is a job, but not a chore"),
        ("?x :urgent true", "a is not urgent"),
        ("?x :size ?size FILTER(?size > 1 && ?size < 5)", "7 (size) is at least 5."),
        ("?x :size ?size FILTER(?size = 1 || !(?size > 2))", "7 (size) is not 1, and 7 (size) is more than 2"),
        ("?x :size ?size FILTER(?size * 2 IN (1, 2))", "14 (size times 2) is none of 1 and 2"),
        ('?x :name ?name FILTER(CONTAINS(?name, "z"))', '"Ab" (name) does not contain "z"'),
        ("?x :size ?size MINUS { ?x :partOf ?whole }", "a is part of b"),
        ("FILTER NOT EXISTS { ?x :size ?n FILTER(?n > 2) }", "a has size 7, and 7 (n) is more than 2"),
        ("OPTIONAL { ?x :cost ?cost } FILTER(?cost > 1)", "no cost is known"),
        ("{ ?x :cost 1 } UNION { ?x :cost 2 }", "nothing says that either a has cost 1, or a has cost 2"),
        ("?x :partOf+ :z", "nothing says that a leads by one or more 'part of' to z"),
        ("FILTER EXISTS { ?x :size ?s FILTER(?s > 9) }", "nothing says that a has a size (s), and s is more than 9"),
        (
            "FILTER EXISTS { ?job a :Job FILTER NOT EXISTS { ?job :urgent false } }",
            "whenever some job is a job, that job is not urgent",
        ),
        (
            "FILTER EXISTS { ?job :name ?name MINUS { ?job :partOf :b } FILTER(!EXISTS { ?x :p ?job }) }",
            "whenever some job has a name, that job is part of b, or a has p that job",
        ),
        ("{ SELECT (SUM(?s) AS ?total) { [] :size ?s } } FILTER(?total > 9)", "7 (total) is at most 9"),
        ("{ SELECT ?c { ?x :cost ?c } }", "nothing says that a has a cost"),
        ("?x :size ?size VALUES ?size { 1 2 }", "it is not so that 7 (size) is 1 or 2"),
    ],
)
def test_the_part_that_fails_is_told_live_and_from_the_record(tmp_path, context, reason):
    world = ':a a :Job ; :size 7 ; :name "Ab" ; :urgent false ; :partOf :b .'
    agent = make_agent(tmp_path, goal("?x a :Job", context))
    tell(agent, world)
    says(agent.run(), reason)
    says(agent.why_not("a"), reason)
    fallback = ':Other a bdi:Plan ; bdi:addresses :Tend ; eng:priority -1 ; eng:tasks ( [ eng:assert "?x :b :c" ] ) .'
    agent = make_agent(tmp_path, goal("?x a :Job", context) + fallback)
    tell(agent, world)
    agent.run()
    says(
        agent.explain("a"),
        'the plan "Act". It did not apply, because',
        *[reason.replace("says", "said")] * ("a is " not in reason),
    )


def test_what_is_held_back(tmp_path):
    tasks = '[ eng:call "pay" ] [ eng:requires "?x :ready true" ]'
    agent = make_agent(tmp_path, goal("?x a :Job", tasks=tasks), "@action\ndef pay(): pass")
    tell(agent, ":a a :Job ; :ready true . :b a :Job .")
    says(agent.why_not("a"), "no run has taken it up yet", '"Act" applies')
    agent.run()
    says(agent.why_not("a"), "held back: it was achieved before, and the goal does not repeat")
    says(agent.why_not("b"), "held back: a call from the last try stands", "bdi retry b")


def test_a_conflict_and_a_bad_value_are_no_misses(tmp_path):
    agent = make_agent(tmp_path, ":size a owl:FunctionalProperty ." + goal("?x :size ?size FILTER(?size > 1)"))
    tell(agent, ':a :size 2, 3 . :b :size "2,5" .')
    says(agent.run(), 'Problem: b has as its size the text "2,5"')
    says(agent.why_not("a"), "a has 2 values for size", "From world", "a has size 2 and 3")
    says(agent.why_not("b"), "cannot be judged", '"2,5"', "From world")


def test_the_past_has_its_own_world_and_agent_file(tmp_path):
    def under(most, now):
        return make_agent(
            tmp_path, goal("?x a :Job", f"?x :size ?size FILTER(?size < {most})"), now=now, store=tmp_path / "s"
        )

    with under(5, NOW) as agent:
        tell(agent, ":a a :Job ; :size 7 .")
        agent.run()
    with under(6, "2026-06-01") as agent:
        tell(agent, ":a a :Job ; :size 4 . :b a :Job .")
        agent.run()
        says(
            agent.why_not("a", at="2026-05-20"), "had been wanted since 15 May", "did not apply: 7 (size) is at least 5"
        )
        says(agent.why_not("b", at="2026-05-20"), "believed nothing about it")
        says(agent.why_not("a", at="2026-01-01"), "No agent file had been given")


def test_where_a_plan_stood_in_the_past(tmp_path):
    agent = buyer(tmp_path)
    tell(agent, market(cheap="hangs"))
    agent.run()
    agent.now = "2026-05-16"
    agent.resolve("R1", done=True, results={"number": "PO-1"})
    agent.run()
    agent.now = "2026-05-17"
    tell(agent, ":van :delivers :R1 .", source="door")
    agent.run()
    says(agent.why_not("R1", at="2026-05-15T12:00"), 'call to "order" had no known outcome')
    says(agent.why_not("R1", at="2026-05-16T12:00"), 'waiting at the step "Await delivery": nothing said that')


def test_a_thing_that_only_takes_part_in_a_pattern(tmp_path):
    agent = make_agent(tmp_path, goal("?reading :of ?x ; :result [ :value ?value ] FILTER(?value > 65)"))
    tell(agent, ":r1 :of :room ; :result [ :value 49 ] .")
    says(agent.why_not("r1"), "49 (value) is at most 65", "r1 has a result that has value 49")


def test_history_has_each_statements_fate():
    agent = Agent(now=NOW)
    tell(agent, ":room a owl:FunctionalProperty . :talk :room :A ; :hour 9 ; :host :Kim .", source="calendar")
    agent.now = "2026-05-20"
    tell(
        agent, ":room a owl:FunctionalProperty . :talk :room :A ; :hour 9 .", source="calendar", valid_from="2026-05-18"
    )
    tell(agent, ":talk :room :B .", source="mail", valid_until="2026-06-01")
    history = agent.history("talk")
    says(
        history,
        "talk has host Kim",
        "Ended on 18 May 2026 00:00 UTC: calendar stopped saying so (known since 20 May 2026",
        "talk has hour 9",
        "This still holds",
        "talk has room A",
        "A later value holds in its place",
        "From mail",
        "Ends on 1 June 2026 00:00 UTC: mail gave it as valid only until then",
    )
    ends = [step.facts["valid_until"] for step in history.walk() if step.kind == "belief"]
    assert ends == ["2026-05-18T00:00:00Z", None, None, "2026-06-01T00:00:00Z"]
    says(agent.history("talk", limit=1), "left out: 1 older belief", "From mail")
