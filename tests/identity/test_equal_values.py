"""forEach values that are equal are one thing, however they are spelt."""

import pytest

from bdi_engine import Agent
from tests.acting.office import Office, plan
from tests.stories import NOW, tell

GOAL = ':Handle a bdi:Goal ; eng:forEach "?x ?v" ; eng:when "?x :part ?v" .\n'
PAY = plan(":Pay", 'eng:call "pay"')
NINE, ELEVEN = '"2026-05-15T09:00:00Z"^^xsd:dateTime', '"2026-05-15T11:00:00+02:00"^^xsd:dateTime'


@pytest.mark.parametrize(
    ("first", "equal", "other"),
    [
        (ELEVEN, NINE, '"2026-05-15T11:00:00Z"^^xsd:dateTime'),
        (NINE, '"2026-05-15T09:00:00"^^xsd:dateTime', '"2026-05-15T09:00:01"^^xsd:dateTime'),
        ("1", "1.0", '"1"'),
        ("1.5e0", "1.50", "15"),
        ("100", "1e2", "10"),
        ("1" * 40, "1" * 40 + ".0", "1" * 39 + "2"),
        ('"1"^^xsd:boolean', "true", "1"),
        ('"PT24H"^^xsd:duration', '"P1D"^^xsd:dayTimeDuration', '"P1M"^^xsd:duration'),
        ('"2026-03-29+01:00"^^xsd:date', '"2026-03-29+02:00"^^xsd:date', '"2026-03-28"^^xsd:date'),
        ('"11:00:00+02:00"^^xsd:time', '"09:00:00Z"^^xsd:time', '"11:00:00Z"^^xsd:time'),
    ],
)
def test_what_was_done_for_a_value_was_done_for_every_equal_one(tmp_path, first, equal, other):
    office = Office(tmp_path, PAY, GOAL)
    office.run(f":a :part {first} . :b :part {first}, {equal} .")
    office.run(f":a :part {equal} .")
    assert office.calls == ["pay a", "pay b"]
    office.run(f":a :part {other} .")
    assert office.calls == ["pay a", "pay b", "pay a"]


def test_a_time_without_a_zone_stays_the_same_thing_when_the_agents_zone_changes(tmp_path):
    office = Office(tmp_path, PAY, GOAL)
    for zone, time in [("Europe/Berlin", "11:00:00"), ("Europe/Berlin", "09:00:00Z"), ("UTC", "11:00:00")]:
        with Agent(office.file, store=tmp_path / "store", now=NOW, timezone=zone) as agent:
            tell(agent, f':a :part "2026-05-15T{time}"^^xsd:dateTime .')
            agent.run()
    assert office.calls == ["pay a"]


def test_a_waiting_intention_goes_on_under_the_new_spelling(tmp_path):
    book = 'eng:call "book" ; eng:undo [ eng:call "unbook" ]'
    office = Office(tmp_path, plan(":Pay", book, 'eng:waitFor "?x :ready ?v" ; eng:call "pay"'), GOAL)
    office.run(f":a :part {NINE} . :b :part {NINE} .")
    office.run(f":a :part {ELEVEN} . :b :part {ELEVEN} .")
    assert office.statuses() == ["active"]
    office.run(f":a :part {ELEVEN} ; :ready {ELEVEN} .")
    assert sorted(office.calls) == ["book a", "book b", "pay a", "unbook b"]
    assert office.statuses() == ["achieved"]


def test_a_pending_desire_is_wanted_for_as_long_as_any_spelling_is(tmp_path):
    office = Office(tmp_path, plan(":Pay", 'eng:call "pay"', more='eng:context "?x :part ?v ; :ready true" ;'), GOAL)
    office.run(":a :part 1 .")
    office.run(":a :part 1e0 .", source="other")
    office.run(":b :is :here .")
    assert office.statuses() == ["pending"]
    office.run(":a :ready true .")
    assert (office.calls, office.statuses()) == (["pay a"], ["achieved"])


@pytest.mark.parametrize("achieved", ["", 'eng:achieved "?x :paid ?v" ;'])
def test_a_new_spelling_is_no_occasion_for_a_goal_that_repeats(tmp_path, achieved):
    goal = GOAL.replace("eng:when", f"eng:repeats true ; {achieved} eng:when")
    office = Office(tmp_path, plan(":Pay", 'eng:call "pay" ; eng:assert "?x :paid ?v"'), goal)
    for time in (NINE, ELEVEN, NINE, ELEVEN):
        office.run(f":a :part {time} .")
    assert office.calls == ["pay a"]
    office.run(":b :is :here .")
    office.run(f":a :part {NINE} .")
    assert office.calls == ["pay a"] * (1 if achieved else 2)


def test_a_time_of_day_is_the_same_with_the_agents_offset_of_that_day(tmp_path):
    office = Office(tmp_path, PAY, GOAL)
    for day, time in [("01-15", "10:00:00"), ("01-16", "10:00:00+01:00"), ("05-15", "10:00:00+02:00")]:
        with Agent(office.file, store="store", now=f"2026-{day}", timezone="Europe/Berlin") as agent:
            tell(agent, f':a :part "{time}"^^xsd:time .')
            agent.run()
    assert office.calls == ["pay a"]


def test_a_local_time_of_day_is_its_time_in_utc_in_that_season_only(tmp_path):
    office = Office(tmp_path, PAY, GOAL)
    for day, time, calls in [("01-15", "09:00:00", 1), ("05-15", "10:00:00", 2), ("05-16", "08:00:00Z", 2)]:
        with Agent(office.file, store="store", now=f"2026-{day}", timezone="Europe/Berlin") as agent:
            tell(agent, f':a :part "{time}"^^xsd:time .')
            agent.run()
        assert len(office.calls) == calls
