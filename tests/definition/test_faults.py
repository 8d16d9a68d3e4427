"""Each case makes one slip in a sound agent file, and says what the author must be told."""

import pytest

from bdi_engine.definition.reading import read_agent
from bdi_engine.errors import DefinitionError

AGENT = """
ex:Clerk a bdi:Agent .
ex:Settle a bdi:Goal ; eng:forEach "?invoice" ;
    eng:when "?invoice ex:status ex:Open ; ex:due ?due" ;
    eng:achieved "?invoice ex:status ex:Paid" .
ex:Pay a bdi:Plan ; bdi:addresses ex:Settle ;
    eng:context "?invoice ex:amount ?amount" ;
    eng:tasks ( ex:Transfer ) .
ex:Transfer eng:assert "?invoice ex:paid ?amount" .
"""
CHECK = 'ex:Check a bdi:Goal ; eng:forEach "?supplier" . ex:Ask a bdi:Plan ; bdi:addresses ex:Check ; '
CHECK += 'eng:tasks ( [ eng:assert "?supplier a ex:Checked" ] ) .'


def rule(when, then, name="ex:R"):
    return f'{name} a eng:Rule ; eng:when "{when}" ; eng:then "{then}" .'


CHANGED = [
    ("eng:context", "eng:contxt", "agent.ttl: ex:Pay: eng:contxt is not a known term (did you mean eng:context?)"),
    ("eng:context", "bdi:context", "did you mean eng:context?"),
    ("eng:context", "ex:context", "ex:context would have no effect (did you mean eng:context?)"),
    ("eng:context", "eng:when", "eng:when belongs on a bdi:Goal or eng:Rule, and this is a bdi:Plan"),
    ("a bdi:Goal", "a bdi:Gaol", "did you mean bdi:Goal?"),
    ("a bdi:Goal ;", "", "ex:Settle: it has eng:forEach but lacks `a bdi:Goal`"),
    ("a bdi:Goal", "a bdi:Goal, bdi:Plan", "both bdi:Goal and bdi:Plan"),
    ("ex:Clerk a bdi:Agent .", "", "there is no agent"),
    ("ex:Clerk", "[]", "a bdi:Agent needs an IRI"),
    ("ex:Clerk", "<#clerk>", "relative to the file"),
    ("ex:Clerk", "@prefix eng: <urn:bdi-engine#> . ex:Clerk", "did you mean <urn:bdi-engine:>?"),
    ("( ex:Transfer )", "ex:Transfer", "takes a list"),
    ("( ex:Transfer )", "()", "it has no tasks"),
    ("( ex:Transfer )", "( ex:Tranfser )", "never described (did you mean ex:Transfer?)"),
    ("( ex:Transfer )", '( "transfer" )', 'write [ eng:call "transfer" ]'),
    ("( ex:Transfer )", "( ex:Settle )", "write [ eng:subgoal ex:Settle ]"),
    ("addresses ex:Settle", "addresses ex:Setle", "not a bdi:Goal (did you mean ex:Settle?)"),
    ("bdi:addresses ex:Settle ;", "", "no plan addresses this goal"),
    ('"?invoice" ;', '"invoice" ;', "distinct variables"),
    ('"?invoice" ;', '"?invoce" ;', "which eng:when does not bind (did you mean ?invoice?)"),
    ("?invoice ex:status ex:Open ; ex:due ?due", "?a ex:b ?c OPTIONAL { ?a ex:d ?invoice }", "in every solution"),
    ('eng:when "?invoice ex:status ex:Open ; ex:due ?due" ;', "", "never wanted"),
    ("ex:due ?due", "ex:due ?due FILTER(?dew < NOW())", "eng:when uses ?dew, which nothing binds"),
    ("ex:Paid", "ex:Paid FILTER(?due < NOW())", "eng:achieved uses ?due, which only eng:when binds"),
    ("?invoice ex:status ex:Paid", "?inv a ex:Paid", "did you mean ?invoice?"),
    ("?invoice ex:status ex:Paid", "?x ex:status ex:Paid", "would end it for every thing"),
    ("?invoice ex:status ex:Paid", " ", "eng:achieved is empty"),
    ("?invoice ex:amount", "?invocie ex:amount", "a new variable that matches anything (did you mean ?invoice?)"),
    ("ex:amount ?amount", "ex:amount ?amount FILTER(?due < NOW())", "?due, which only eng:when binds"),
    ("ex:amount ?amount", "xe:amount ?amount", "\n    ?invoice xe:amount ?amount\n             ^"),
    ("ex:paid ?amount", "ex:paid ?amont", "ex:Transfer: in the plan Pay, eng:assert uses ?amont"),
    ("ex:paid ?amount", "eng:status 'achieved'", "only the engine writes eng: terms"),
    ("ex:due ?due", "ex:due ?due . ?d eng:status 'stuck'", 'the status "stuck"'),
    ("ex:due ?due", "ex:due ?due . ?d eng:goal ex:Setle", "did you mean ex:Settle?"),
    ("ex:due ?due", "ex:due ?due . ?d eng:abuot ?invoice", "did you mean eng:about?"),
    ("ex:due ?due", "ex:due ?due . ?d eng:about ?invoice ; bdi:isMotivatedBy ?b", "patterns see only"),
]
ADDED = [
    ("ex:Other a bdi:Agent .", "has one bdi:Agent"),
    ('ex:Pay eng:needsApproval "true" .', 'true or false, without quotes, not the text "true"'),
    ('ex:Pay eng:needsApproval "yes"^^xsd:boolean .', "true or false"),
    ("ex:Transfer eng:priority 1 .", "belongs on a bdi:Plan"),
    ('ex:Pay eng:priority "2" .', "a number, without quotes"),
    ("ex:Pay eng:priority 1, 2 .", "takes one value, and has 2"),
    ('ex:Pay eng:orderBy "DESC(?amont)" .', "did you mean ?amount?"),
    ("ex:Pay bdi:beginsWith ex:Transfer .", "worked out by the engine"),
    ("ex:Settle eng:urgency 5 .", "from 0 to 1"),
    ('ex:Settle eng:urgency "5" .', "from 0 to 1"),
    ('ex:Settle eng:urgency "?amount / 100" .', "eng:urgency uses ?amount"),
    ('ex:Settle eng:deadline "2026-06-30" .', '"2026-06-30"^^xsd:date'),
    ('ex:Transfer eng:timeout "PT1M"^^xsd:duration .', "limits an eng:waitFor"),
    ('ex:Transfer eng:waitFor "?invoice a ex:Due" ; eng:timeout 30 .', "a positive duration"),
    ('ex:Transfer eng:retract "?invoice ex:note []" .', "blank node"),
    ('ex:Transfer eng:undo [ eng:retract "?invoice ex:paid ?sum" ] .', "the undo task of ex:Transfer"),
    ("ex:Transfer eng:undo ex:Transfer .", "cannot have an eng:undo"),
    ("ex:Transfer eng:subgoal ex:Settle .", "wait for itself"),
    ("ex:Transfer eng:subgoal ex:Check . " + CHECK, "the subgoal Check needs ?supplier"),
    ('ex:I ex:due 1 ; eng:status "achieved" .', "only the engine writes"),
    ('ex:Clerk eng:actions "actions.py" .', "write <actions.py>"),
    ("ex:Clerk eng:actions <https://example.org/actions.py> .", "not a local file"),
    ("<> owl:imports <agnet.ttl> .", "no such file (did you mean agent.ttl?)"),
    ("ex:S sh:targetNode ex:A ; sh:property [ sh:path ex:b ; sh:minInclusiv 0 ] .", "did you mean sh:minInclusive?"),
    ("ex:S a sh:NodeShape ; sh:property [ sh:path ex:b ; sh:minInclusive 0 ] .", "applies to nothing"),
    (
        'ex:Settle eng:guidance "Choose" . ex:wait a bdi:Plan ; bdi:addresses ex:Settle ; eng:tasks ( ex:Transfer ) .',
        "the choice to wait",
    ),
    ('ex:R a eng:Rule ; eng:when "?a ex:b ?c" .', "a rule needs eng:then"),
    (rule("?a ex:b ?c", "?a ex:d []"), "cannot make new things"),
    (rule("?a ex:b ?c", "?a ex:d ?e"), "eng:then uses ?e"),
    (rule("?a ex:b ?c FILTER(?c < NOW())", "?a a ex:Late"), "uses NOW()"),
    (rule("?a ex:b ?c BIND(UUID() AS ?d)", "?a ex:e ?d"), "uses UUID()"),
    (rule("?d eng:about ?a", "?a a ex:Busy"), "a rule sees only the world"),
    (rule("?a ex:b ?c FILTER NOT EXISTS { ?a a ex:D }", "?a a ex:D"), "recursion through negation"),
    (rule("?a ex:b ?c MINUS { ?a ex:d/ex:e ?f }", "?a ex:g 1") + rule("?a ex:g ?h", "?a ex:e ?h", "ex:S"), "way of S"),
    ("ex:Pay eng:priority", "line "),
]
SOUND = [
    rule("?a a ex:Invoice FILTER NOT EXISTS { ?a a ex:Paid }", "?a a ex:Unpaid"),
    rule("?a ex:in ?b . ?b ex:in ?c", "?a ex:in ?c", "[]"),
    'ex:Transfer eng:call "pay" ; eng:retract "?invoice ex:hold ?hold" ; eng:undo [ eng:assert "?hold a ex:Kept" ] .',
    'ex:Transfer eng:requires "?invoice ex:from ?supplier" ; eng:subgoal ex:Check . ' + CHECK,
    "ex:Settle eng:show \"?d eng:goal ex:Settle ; eng:about ?invoice ; eng:status 'in-doubt' ; eng:since ?t\" .",
    'ex:Leave a bdi:Plan ; bdi:addresses ex:Settle ; eng:tasks ( [ rdfs:label "Do nothing" ] ) .',
]


def refusal(write, text):
    with pytest.raises(DefinitionError) as caught:
        read_agent(write("agent.ttl", text))
    assert "agent.ttl" in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(("right", "wrong", "told"), CHANGED)
def test_a_slip_is_named(write, right, wrong, told):
    assert AGENT.count(right) == 1
    assert told in refusal(write, AGENT.replace(right, wrong))


@pytest.mark.parametrize(("added", "told"), ADDED)
def test_a_wrong_statement_is_named(write, added, told):
    assert told in refusal(write, AGENT + added)


@pytest.mark.parametrize("added", SOUND)
def test_what_only_looks_like_a_fault_is_accepted(write, added):
    plain = read_agent(write("agent.ttl", AGENT)).definition
    assert len(read_agent(write("agent.ttl", AGENT + added)).definition.triples) > len(plain.triples)


def test_an_achieved_that_is_meant_for_all_things_is_accepted(write):
    text = AGENT.replace("?invoice ex:status ex:Paid", "?audit a ex:ClosedAudit")
    (goal,) = read_agent(write("agent.ttl", text)).definition.goals.values()
    assert goal.achieved.binds == {"?audit"}


def test_faults_come_together_and_each_names_its_own_file(write):
    write("more/plans.ttl", "ex:Pay eng:priorty 1 .  ex:Pay eng:needsApproval 1 .")
    message = refusal(write, AGENT + "ex:Settle eng:urgency 2 ; owl:imports <more/plans.ttl> .")
    assert "3 faults" in message
    assert message.count("plans.ttl: ex:Pay: ") == 2
    assert "agent.ttl: ex:Settle: eng:urgency" in message
