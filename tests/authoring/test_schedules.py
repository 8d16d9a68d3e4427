from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from bdi_engine import ActionFailed, Agent, DefinitionError
from tests.cli.calling import bdi

BERLIN = ZoneInfo("Europe/Berlin")
SEND = '[ eng:call "send" ; eng:undo [ eng:call "recall" ] ]'


def goal(cron="0 16 * * 1-5", more="", tasks=SEND, plan=""):
    return f""":File a bdi:Goal ; {more} eng:schedule "{cron}" .
        :Send a bdi:Plan ; bdi:addresses :File ; {plan} eng:tasks ( {tasks} ) ."""


class Office:
    """Opens the store anew for each run, and notes the calls."""

    def __init__(self, write):
        self.write, self.calls, self.refuses = write, [], False

    def send(self, scheduled=None, item=None):
        if self.refuses:
            raise ActionFailed("closed")
        self.calls.append(f"{scheduled:%d %H:%M%z}" if scheduled else item[-1])

    def at(self, time):
        now = datetime.fromisoformat(f"2026-{time}").replace(tzinfo=BERLIN) if isinstance(time, str) else time
        actions = {"send": self.send, "recall": lambda: self.calls.append("recalled")}
        return Agent("agent.ttl", store="store", now=now, timezone=BERLIN, actions=actions)

    def run(self, *times):
        for time in times:
            with self.at(time) as agent:
                agent.run()
        calls, self.calls = self.calls, []
        return calls


@pytest.fixture
def office(write):
    return Office(write)


def test_each_occurrence_is_served_once_and_after_downtime_only_the_latest(office):
    office.write(goal())
    assert office.run("05-11T09:00", "05-11T15:59:59") == []
    assert office.run("05-11T16:00", "05-11T16:00", "05-12T15:00") == ["11 16:00+0200"]
    assert office.run("05-17T12:00", "05-18T09:00") == ["15 16:00+0200"]


def test_a_run_that_names_no_zone_keeps_the_stores(office):
    office.write(goal())
    assert office.run("05-11T16:00") == ["11 16:00+0200"]
    for now in ("2026-05-11T15:00Z", "2026-05-11T16:05Z", "2026-05-12T16:00"):
        with Agent("agent.ttl", store="store", now=now, actions={"send": office.send, "recall": lambda: None}) as agent:
            agent.run()
    assert office.calls == ["12 16:00+0200"]
    assert "came round on 12 May 2026 16:00 CEST" in bdi("explain", ":File", "--store", "store").out


def test_a_first_run_serves_an_occurrence_of_that_day_and_a_changed_schedule_counts_from_the_change(office):
    office.write(goal())
    assert office.run("05-11T16:05") == ["11 16:00+0200"]
    office.write(goal("0 15 * * 1-5"))
    assert office.run("05-11T17:00", "05-12T15:01") == ["12 15:00+0200"]


@pytest.mark.parametrize(
    ("cron", "start", "served"),
    [
        ("30 2 * * *", "2026-03-28T23:10Z", ["29 03:00+0200"]),
        ("30 2 * * *", "2026-10-24T23:10Z", ["25 02:30+0200"]),
        ("0 * * * *", "2026-10-24T23:10Z", ["25 01:00+0200", "25 02:00+0200", "25 02:00+0100", "25 03:00+0100"]),
    ],
)
def test_a_change_of_the_clocks_neither_loses_nor_repeats_an_occurrence(office, cron, start, served):
    office.write(goal(cron))
    with office.at(datetime.fromisoformat(start)) as agent:
        for _ in range(11):
            agent.run()
            agent.now += timedelta(minutes=20)
        assert (office.calls, agent.status().totals["achieved"]) == (served, len(served))


def test_an_intention_outlasts_the_next_occurrence_but_not_the_rest_of_its_when(office, tell):
    when = 'eng:when "FILTER NOT EXISTS { :bank :closed true }" ;'
    office.write(goal(more=when, tasks=f'{SEND} [ eng:waitFor ":bank :confirms true" ]'))
    assert office.run("05-11T16:00", "05-12T16:00") == ["11 16:00+0200", "12 16:00+0200"]
    with office.at("05-12T17:00") as agent:
        assert agent.status().totals["active"] == 2
        tell(agent, ":bank :closed true .")
    assert office.run("05-12T17:00") == ["recalled", "recalled"]


def test_a_thing_is_served_at_the_first_occurrence_after_it_came_and_goes_on_over_a_holiday(office, tell):
    when = """?item :came ?time FILTER(eng:isBusinessDay(?scheduled, "DE")) { SELECT ?item
        { ?item :came ?at FILTER(?at <= ?scheduled) } }"""
    office.write(
        goal(more=f"eng:forEach '?item' ; eng:when '''{when}''' ;", tasks=SEND + '[ eng:waitFor "?item :ok 1" ]')
    )
    with office.at("05-13T09:00") as agent:
        tell(agent, ':a :came "2026-05-13T08:00:00"^^xsd:dateTime . :b :came "2026-05-13T16:30:00"^^xsd:dateTime .')
    assert office.run("05-13T09:00") == []
    assert office.run("05-13T17:00", "05-14T17:00") == ["a"]  # the second is Ascension Day
    assert office.run("05-15T16:00") == ["b"]


def test_a_pending_occurrence_gives_way_to_the_next(office, tell):
    office.write(goal(plan='eng:context ":bank :open true" ;'))
    office.run("05-11T16:00", "05-12T16:00")
    with office.at("05-12T17:00") as agent:
        tell(agent, ":bank :open true .")
        assert "dropped" in str(agent.why_not(":File"))
    assert office.run("05-12T17:00") == ["12 16:00+0200"]


def test_an_approval_is_acted_on_although_the_next_occurrence_has_come(office):
    office.write(goal(plan="eng:needsApproval true ;"))
    with office.at("05-11T16:00") as agent:
        agent.run()
        agent.approve(agent.query("SELECT ?desire { ?desire eng:status 'unapproved' }")[0].desire)
    assert office.run("05-12T16:05") == ["11 16:00+0200"]


def test_a_failed_occurrence_can_be_retried_after_the_next(office):
    office.write(goal())
    office.refuses = True
    office.run("05-11T16:00")
    office.refuses = False
    assert office.run("05-12T16:00") == ["12 16:00+0200"]
    with office.at("05-12T17:00") as agent:
        agent.retry(agent.query("SELECT ?desire { ?desire eng:status 'failed' }")[0].desire)
    assert office.run("05-12T17:00") == ["11 16:00+0200"]


def test_a_live_agent_is_told_when_to_wake(write):
    hour = (datetime.now(UTC) + timedelta(hours=12)).replace(minute=0, second=0, microsecond=0)
    with Agent(write(goal(f"0 {hour.hour} * * *", tasks='[ eng:assert ":file :sent ?scheduled" ]'))) as agent:
        before = datetime.now(UTC)
        agent.step()
        wait = timedelta(seconds=agent.mind.seconds_to_next_timer)
        assert hour - datetime.now(UTC) <= wait <= hour - before


def test_explanations_name_the_occurrence_and_the_next(office):
    office.write(goal())
    with office.at("05-11T09:00") as agent:
        agent.run()
        assert "has not yet come round.\n  - Time alone will change that, on 11 May 2026 16:00" in str(
            agent.why_not(":File")
        )
        agent.now = "2026-05-11T16:20:00"
        agent.run()
        assert 'Its schedule "0 16 * * 1-5" came round on 11 May 2026 16:00 CEST.' in str(agent.explain(":File"))


@pytest.mark.parametrize(
    ("turtle", "fault"),
    [
        (goal("0 25 * * *"), "its hour is not valid"),
        (goal("0 16 * *"), "it has 4 fields"),
        (goal("0 0 30 2 *"), "its day of month is not valid"),
        (goal(more="eng:forEach '?x' ; eng:when '?x a :T' ;"), "binds ?scheduled, which nothing uses"),
        (goal(more="eng:when 'BIND(1 AS ?scheduled)' ;"), "has given a value already"),
    ],
)
def test_a_mistake_in_a_schedule_is_a_fault(office, turtle, fault):
    office.write(turtle)
    with pytest.raises(DefinitionError) as raised:
        office.at("05-11T09:00")
    assert fault in str(raised.value)
