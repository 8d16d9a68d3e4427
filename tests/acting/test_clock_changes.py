"""Days and times of day, in a zone whose clocks change."""

import pytest

from tests.stories import make_agent, tell, values

SPRING = ["2026-03-28T22:00", "2026-03-29T00:30", "2026-03-29T12:00", "2026-03-29T23:30", "2026-03-30T00:30"]
AUTUMN = ["2026-10-24T23:00", "2026-10-25T00:30", "2026-10-25T12:00", "2026-10-25T23:30", "2026-10-26T00:30"]


def keeper(tmp_path, when, zone="Europe/Berlin", now=SPRING[0], for_each="?x", effect="?x a :Done"):
    turtle = f""":G a bdi:Goal ; eng:forEach "{for_each}" ; eng:when "?x a :Job . {when}" .
        :P a bdi:Plan ; bdi:addresses :G ; eng:tasks ( [ eng:assert "{effect}" ] ) ."""
    agent = make_agent(tmp_path, turtle, timezone=zone, now=now)
    tell(agent, ":job a :Job .")
    return agent


@pytest.mark.parametrize("times", [SPRING, AUTUMN])
@pytest.mark.parametrize("zone", ["Europe/Berlin", "Europe/London", "America/Nuuk"])
@pytest.mark.parametrize("day", ["xsd:date(NOW())", "STR(xsd:date(NOW()))", "xsd:date(NOW()) - 'P1D'^^xsd:duration"])
def test_a_goal_for_each_day_acts_once_a_day(tmp_path, times, zone, day):
    agent = keeper(tmp_path, f"BIND({day} AS ?day)", zone, for_each="?x ?day", effect="?x :on ?day")
    for agent.now in times:
        agent.run()
    assert len(values(agent, "?x a bdi:Desire")) == len(values(agent, ":job :on ?x")) == 3


@pytest.mark.parametrize(
    ("now", "test"),
    [
        (SPRING[2], "xsd:date(NOW()) = '2026-03-29'^^xsd:date"),
        (SPRING[2], "xsd:date(NOW()) = '2026-03-29+02:00'^^xsd:date"),
        (AUTUMN[2], "xsd:date(NOW()) <= '2026-10-25'^^xsd:date"),
        (SPRING[4], "xsd:date(NOW()) - '2026-03-28'^^xsd:date = 'P2D'^^xsd:duration"),
        (SPRING[4], "sameTerm(xsd:date(NOW()) - 'P1D'^^xsd:duration, '2026-03-29+01:00'^^xsd:date)"),
        (SPRING[0], "xsd:time(NOW()) = '22:00:00'^^xsd:time"),
        (SPRING[2], "xsd:time(NOW()) IN ('12:00:00'^^xsd:time)"),
        (SPRING[2], "'10:00:00Z'^^xsd:time = '12:00:00'^^xsd:time"),
        (SPRING[0], "'11:00:00Z'^^xsd:time = '12:00:00'^^xsd:time"),
        (SPRING[2], "xsd:time('2026-01-01T07:00:00+01:00'^^xsd:dateTime) = '07:00:00'^^xsd:time"),
    ],
)
def test_days_and_times_of_day_are_those_of_the_agents_zone(tmp_path, now, test):
    agent = keeper(tmp_path, f"FILTER({test})", now=now)
    assert agent.run().ok
    assert values(agent, "?x a :Done") == ["job"]


def test_a_time_of_day_comes_by_the_wall_clock(tmp_path):
    agent = keeper(tmp_path, "FILTER(xsd:time(NOW()) >= '07:00:00'^^xsd:time)")
    for agent.now, done in (("2026-03-29T06:59", []), ("2026-03-29T07:00", ["job"])):
        agent.run()
        assert values(agent, "?x a :Done") == done
