from datetime import date

import pytest

from bdi_engine import Agent, BadValueWarning, DefinitionError, InputError


def goal(test):
    return f""":Pay a bdi:Goal ; eng:forEach "?x" ; eng:when '''?x :due ?t FILTER({test})''' .
        :Do a bdi:Plan ; bdi:addresses :Pay ; eng:tasks ( [ eng:assert "?x :paid true" ] ) ."""


@pytest.mark.parametrize(
    ("due", "expression", "value"),
    [
        ('"2026-05-17"^^xsd:date', "eng:weekday(?t)", 7),
        ('"2026-05-17T22:30:00Z"^^xsd:dateTime', "eng:weekday(?t)", 1),
        ('"2026-06-04"^^xsd:date', 'eng:isBusinessDay(?t, "DE")', True),
        ('"2026-06-04"^^xsd:date', 'eng:isBusinessDay(?t, "DE-BY")', False),
        ('"2026-04-02"^^xsd:date', 'eng:addBusinessDays(?t, 1, "XECB")', date(2026, 4, 7)),
        ('"2027-01-04T09:00:00"^^xsd:dateTime', 'eng:addBusinessDays(?t, -1, "DE")', date(2026, 12, 31)),
        ('"2026-05-16"^^xsd:date', 'eng:addBusinessDays(?t, 0, "DE")', date(2026, 5, 18)),
    ],
)
def test_patterns_and_queries_give_the_same_day(write, tell, due, expression, value):
    written = f'"{value}"^^xsd:date' if isinstance(value, date) else str(value).lower()
    with Agent(write(goal(f"{expression} = {written}")), timezone="Europe/Berlin") as agent:
        tell(agent, f":a :due {due} .")
        agent.run()
        rows = agent.query(
            f"SELECT ({expression} AS ?v) {{ ?x :due ?t ; :paid true FILTER({expression} = {written}) }}"
        )
        assert [row.v for row in rows] == [value]


@pytest.mark.parametrize("test", ['eng:isBusinessDay(NOW(), "DE")', '?t <= eng:addBusinessDays(NOW(), 2, "DE")'])
def test_a_desire_forms_at_the_midnight_that_changes_the_answer(write, tell, test):
    with Agent(write(goal(test)), timezone="Europe/Berlin", now="2026-10-24T12:00:00") as agent:
        tell(agent, ':a :due "2026-10-28"^^xsd:date .')
        agent.run()
        assert "Time alone will change that, on 26 October 2026 00:00 CET" in str(agent.why_not(":a"))
        for now, is_paid in (("2026-10-25T23:59:59", False), ("2026-10-26T00:00:00", True)):
            agent.now = now
            agent.run()
            assert bool(agent.query("ASK { :a :paid true }")) == is_paid


@pytest.mark.parametrize("due", ['"tomorrow"', '"2200-01-01"^^xsd:date'])
def test_what_no_calendar_covers_is_a_bad_value(write, tell, due):
    with Agent(write(goal('!eng:isBusinessDay(?t, "DE")'))) as agent:
        tell(agent, f":a :due {due} .")
        assert "cannot be compared or calculated with" in str(agent.run())
        with pytest.warns(BadValueWarning, match=":a :due"):
            assert not agent.query('SELECT ?x { ?x :due ?t FILTER(!eng:isBusinessDay(?t, "DE")) }')


@pytest.mark.parametrize(
    ("test", "fault"),
    [
        ('eng:isBusinessDay(?t, "Germany")', 'knows no calendar "Germany"'),
        ('eng:isBusinessDay(?t, "DE-XY")', "regions are BB, BE"),
        ("eng:isBusinessDay(?t)", "takes 2 arguments, not 1"),
        ("eng:weekDay(?t) = 1", "did you mean eng:weekday"),
    ],
)
def test_a_mistaken_call_is_refused(write, test, fault):
    with pytest.raises(DefinitionError, match=fault):
        Agent(write(goal(test)))
    with Agent() as agent, pytest.raises(InputError, match=fault):
        agent.query(f"ASK {{ ?x ?p ?t FILTER({test}) }}")
