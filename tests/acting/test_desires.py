"""When desires form, in what order they are served, and how they end."""

import pytest

from bdi_engine import InputError
from tests.acting.office import Office, plan
from tests.stories import make_agent, statuses, tell, values

PAY = plan(":Pay", 'eng:call "pay"')
OPEN, CLOSED = ":a :state :Open .", ":a :state :Closed ."


def test_a_goal_achieved_for_a_thing_is_not_taken_up_again_and_the_run_says_so(tmp_path):
    office = Office(tmp_path, PAY)
    office.run(OPEN)
    office.run(CLOSED)
    report = office.run(OPEN)
    assert office.calls == ["pay a"]
    assert len(report.notes) == 1


def test_a_repeating_goal_comes_again_only_after_it_has_not_been_wanted(tmp_path):
    office = Office(tmp_path, PAY + ":Handle eng:repeats true .")
    office.run(OPEN)
    office.run(OPEN + ":a :note 1 .")
    assert office.calls == ["pay a"]
    office.load(CLOSED)
    office.run(OPEN)
    assert office.calls == ["pay a", "pay a"]


def test_a_repeating_goal_comes_again_when_what_it_achieved_is_lost(tmp_path):
    lit = ':Handle eng:repeats true ; eng:achieved "?x :lamp :On" . :lamp a owl:FunctionalProperty .'
    office = Office(tmp_path, lit + plan(":Light", 'eng:call "pay" ; eng:assert "?x :lamp :On"'))
    office.run(OPEN)
    office.run(":a :lamp :Off .", source="switch")
    assert office.statuses() == ["achieved", "achieved"]


def test_renaming_a_variable_or_a_plan_repeats_nothing(tmp_path):
    goal = ':G a bdi:Goal ; eng:forEach "?{0}" ; eng:when "?{0} :state :Open" .'
    office = Office(tmp_path, goal.format("x") + plan(":P", 'eng:call "pay"', goal=":G"), basics="")
    office.run(OPEN)
    office.rewrite(goal.format("y") + plan(":Q", 'eng:call "pay"', goal=":G", more='eng:context "BIND(?y AS ?x)" ;'))
    office.run()
    assert office.calls == ["pay a"]


def test_desires_are_served_by_urgency_then_deadline_then_name(tmp_path):
    goal = """:G a bdi:Goal ; eng:forEach "?x" ; eng:urgency "?u" ; eng:deadline "?due" ;
        eng:when "?x :urgency ?u OPTIONAL { ?x :due ?due }" ."""
    office = Office(tmp_path, goal + plan(":P", 'eng:call "pay"', goal=":G"), basics="")
    office.run(""":e :urgency 0.1, 0.9 . :b :urgency 0.5 . :a :urgency 0.5 .
        :c :urgency 0.5 ; :due "2026-06-01T00:00:01Z"^^xsd:dateTime .
        :d :urgency 0.5 ; :due "2026-06-01"^^xsd:date .""")
    assert office.calls == ["pay e", "pay d", "pay c", "pay a", "pay b"]


def test_a_desire_for_fewer_things_goes_first_even_before_an_empty_text(tmp_path):
    goals = """:A a bdi:Goal ; eng:forEach "?x ?note" ; eng:when "?x :note ?note" .
        :B a bdi:Goal ; eng:forEach "?x" ; eng:when "?x :note []" ."""
    plans = plan(":P", 'eng:call "pay"', goal=":A") + plan(":Q", 'eng:call "ship"', goal=":B")
    office = Office(tmp_path, goals + plans, basics="")
    office.run(':a :note "" .')
    assert office.calls == ["ship a", "pay a"]


def test_the_applicable_plan_of_highest_priority_is_taken_and_ties_go_by_name(tmp_path):
    office = Office(
        tmp_path,
        plan(":Best", 'eng:call "ship"', more='eng:priority 9 ; eng:context "?x :vip true" ;')
        + plan(":B", 'eng:call "book"', more="eng:priority 1 ;")
        + plan(":A", 'eng:call "pay"', more="eng:priority 1 ;"),
    )
    office.run(OPEN + ":b :state :Open ; :vip true .")
    assert office.calls == ["pay a", "ship b"]


@pytest.mark.parametrize(
    ("context", "before", "after"),
    [
        (":Bank :balance ?b FILTER(?b > 5)", ":Bank :balance 1 .", ":Bank :balance 9 ."),
        ("?x :from ?s FILTER NOT EXISTS { ?s :blocked true }", ":a :from :s . :s :blocked true .", ":a :from :s ."),
        ("?x :in+ :site", ":a :in :room .", ":a :in :room . :room :in :site ."),
        ("{ SELECT (COUNT(*) AS ?n) { ?x :vote ?v } } FILTER(?n > 1)", ":a :vote 1 . :b :vote 2 .", ":a :vote 1, 2 ."),
    ],
)
def test_a_pending_desire_wakes_when_what_stopped_it_changes(tmp_path, context, before, after):
    office = Office(tmp_path, plan(":Pay", 'eng:call "pay"', more=f'eng:context "{context}" ;'))
    office.run(OPEN + before)
    assert office.statuses() == ["pending"]
    office.run(OPEN + after)
    assert office.statuses() == ["achieved"]


def test_time_passing_forms_a_desire_and_drops_it(tmp_path):
    goal = """:G a bdi:Goal ; eng:forEach "?x" ;
        eng:when "?x :from ?a ; :to ?b FILTER(?a <= NOW() && NOW() < ?b)" ."""
    office = Office(tmp_path, goal + plan(":P", 'eng:call "pay"', goal=":G", more='eng:context "?x :ready true" ;'), "")
    office.run(':a :from "2026-06-01"^^xsd:date ; :to "2026-07-01"^^xsd:date .')
    for office.now, expected in (("2026-05-31T23:59:59", []), ("2026-06-01", ["pending"]), ("2026-07-01", ["dropped"])):
        office.run()
        assert office.statuses() == expected


def test_all_of_many_things_that_fall_due_together_are_wanted_then(tmp_path):
    goal = """:G a bdi:Goal ; eng:forEach "?x" ; eng:when "?x :due ?d FILTER(?d <= NOW())" ."""
    office = Office(tmp_path, goal + plan(":P", 'eng:assert "?x :seen true"', goal=":G"), "")
    office.run("".join(f':t{n} :due "2026-0{6 + n % 2}-01"^^xsd:date .' for n in range(250)))
    for office.now, expected in (("2026-05-31", 0), ("2026-06-01", 125), ("2026-06-30", 0), ("2026-07-01", 125)):
        assert len(office.run().desires) == expected


def test_a_change_from_outside_that_meets_the_goal_undoes_nothing(tmp_path):
    tasks = ('eng:call "book" ; eng:undo [ eng:call "unbook" ]', 'eng:waitFor "?x :ready true" ; eng:call "ship"')
    office = Office(tmp_path, ':Handle eng:achieved "?x :state :Done" .' + plan(":P", *tasks))
    office.run(OPEN)
    office.run(":a :state :Done .")
    assert (office.statuses(), office.calls) == (["achieved"], ["book a"])


def test_a_dropped_intention_is_undone_latest_first(tmp_path):
    tasks = (
        'eng:call "book" ; eng:undo [ eng:call "unbook" ]',
        'eng:call "pay" ; eng:undo [ eng:call "refund" ]',
        'eng:waitFor "?x :ready true"',
    )
    office = Office(tmp_path, plan(":P", *tasks))
    office.run(OPEN)
    office.run(CLOSED)
    assert (office.statuses(), office.calls) == (["dropped"], ["book a", "pay a", "refund a", "unbook a"])
    office.run(OPEN)
    assert office.statuses() == ["dropped", "active"]


def test_a_desire_dropped_with_a_call_standing_does_not_come_back(tmp_path):
    office = Office(tmp_path, plan(":P", 'eng:call "pay"', 'eng:waitFor "?x :ready true"'))
    for world in (OPEN, CLOSED, OPEN):
        office.run(world)
    assert (office.statuses(), office.calls) == (["dropped"], ["pay a"])


def test_an_intentions_own_effects_and_what_it_waited_for_do_not_end_it(tmp_path):
    tasks = ('eng:assert "?x :state :Busy"', 'eng:waitFor "?x :state :Done"', 'eng:call "ship"')
    office = Office(tmp_path, ':Handle eng:achieved "?x :state :Done" .' + plan(":P", *tasks))
    office.run(OPEN)
    office.run(OPEN + ":a :note 1 .")
    assert office.statuses() == ["active"]
    office.run(":a :state :Done .")
    assert (office.statuses(), office.calls) == (["achieved"], ["ship a"])


def test_a_plan_that_finishes_unconfirmed_waits_for_the_world_or_a_person(tmp_path):
    plans = plan(":A", 'eng:call "pay"') + plan(":B", 'eng:call "book"')
    office = Office(tmp_path, ':Handle eng:achieved "?x :confirmed true" .' + plans)
    office.run(OPEN + ":b :state :Open .")
    assert office.run().ok
    assert (office.statuses(), office.calls) == (["unconfirmed"], ["pay a", "pay b"])
    office.say("retry", "b")
    office.run(":a :confirmed true .", source="bank")
    assert (office.statuses(), office.calls) == (["achieved"], ["pay a", "pay b", "book b"])


def test_a_conflict_keeps_a_desire_pending_until_it_is_settled(tmp_path):
    office = Office(tmp_path, plan(":P", 'eng:call "pay"', more='eng:context "?x :amount ?n FILTER(?n < 100)" ;'))
    office.run(OPEN + ":a :amount 10, 1000 .")
    assert office.statuses() == ["pending"]
    office.run(OPEN + ":a :amount 10 .")
    assert office.calls == ["pay a"]


def test_a_bad_value_never_lets_a_lesser_plan_run_and_is_reported_until_mended(tmp_path):
    small = plan(":Small", 'eng:call "pay"', more='eng:priority 1 ; eng:context "?x :amount ?n FILTER(?n < 100)" ;')
    office = Office(tmp_path, small + plan(":Other", 'eng:call "book"'))
    assert "2,50" in office.run(OPEN + ':a :amount "2,50" .').problems[0]
    assert not office.run().ok
    assert office.run(OPEN + ":a :amount 2.5 .").ok
    assert office.calls == ["pay a"]


def test_one_goal_can_raise_the_alarm_when_another_is_stuck(tmp_path):
    alarm = """:Alarm a bdi:Goal ; eng:forEach "?x" ; eng:when '''
        ?d eng:goal :Handle ; eng:about ?x ; eng:status "pending" ; eng:since ?t
        FILTER(?t + "PT1H"^^xsd:dayTimeDuration < NOW())''' ."""
    stuck = plan(":P", 'eng:call "pay"', more='eng:context "?x :ready true" ;')
    office = Office(tmp_path, alarm + stuck + plan(":Ring", 'eng:call "book"', goal=":Alarm"))
    office.run(
        OPEN + ':fake eng:goal :Handle ; eng:about :b ; eng:status "pending" ; eng:since "2020-01-01"^^xsd:date .'
    )
    assert office.calls == []
    office.now = "2026-05-15T10:00:01Z"
    office.run()
    assert office.calls == ["book a"]


def test_a_started_intention_keeps_its_version_and_the_rest_follow_the_new_one(tmp_path):
    office = Office(tmp_path, plan(":P", 'eng:waitFor "?x :ready true"', 'eng:call "pay"'))
    office.run(OPEN)
    office.rewrite(plan(":P", 'eng:call "ship"'))
    office.run(":b :state :Open .", source="more")
    office.run(":a :ready true .", source="yard")
    assert office.calls == ["ship b", "pay a"]


def test_a_goal_that_leaves_the_agent_file_drops_its_waiting_desires(tmp_path):
    goal = ':{0} a bdi:Goal ; eng:forEach "?x" ; eng:when "?x :state :{0}" .'
    stuck = 'eng:context "?x :ready true" ;'
    office = Office(tmp_path, goal.format("Open") + plan(":P", 'eng:call "pay"', goal=":Open", more=stuck), "")
    office.run(OPEN)
    office.rewrite(goal.format("Shut") + plan(":P", 'eng:call "pay"', goal=":Shut"))
    office.run()
    assert office.statuses() == ["dropped"]


@pytest.mark.parametrize(
    "goals",
    [
        ':Heat a bdi:Goal ; eng:forEach "?x" ; eng:when "?x :state :Open" ; eng:repeats true .'
        ':Cool a bdi:Goal ; eng:forEach "?x" ; eng:when "?x :state :Hot" ; eng:repeats true .'
        + plan(":Up", 'eng:assert "?x :state :Hot"', goal=":Heat")
        + plan(":Down", 'eng:assert "?x :state :Open"', goal=":Cool"),
        ':Heat a bdi:Goal ; eng:forEach "?x" ; eng:when "?x :state :Open" .'
        + plan(":Split", 'eng:assert "[] :state :Open . [] :state :Open"', goal=":Heat"),
        ':Heat a bdi:Goal ; eng:forEach "?x" ; eng:when "{ ?x :state :Open } UNION { ?x eng:goal :Heat }" .'
        + plan(":Mark", 'eng:assert ":a :saw ?x"', goal=":Heat"),
        ':Heat a bdi:Goal ; eng:forEach "?x" ; eng:when "?x :state :Open" .'
        + plan(
            ":Ask",
            'eng:assert "?x :state :Hot"',
            goal=":Heat",
            more="""eng:needsApproval true ; eng:context '?d eng:about ?x ; eng:status "pending"' ;""",
        ),
    ],
    ids=["undo each other", "breed", "breed desires", "wake itself"],
)
def test_goals_that_never_come_to_rest_are_stopped_by_name(tmp_path, goals):
    with make_agent(tmp_path, ":state a owl:FunctionalProperty ." + goals) as agent:
        tell(agent, OPEN)
        report = agent.run()
    assert not report.ok
    assert "Heat" in " ".join(report.problems)


def test_a_long_chain_through_reported_things_is_no_loop(tmp_path):
    goal = ':Fall a bdi:Goal ; eng:forEach "?x" ; eng:when "?y :fell true ; :next ?x" .'
    with make_agent(tmp_path, goal + plan(":P", 'eng:assert "?x :fell true"', goal=":Fall")) as agent:
        tell(agent, ":d0 :fell true ." + "".join(f":d{n} :next :d{n + 1} ." for n in range(1200)))
        assert agent.run().ok
        assert len(values(agent, "?x :fell true")) == 1201


def test_a_store_belongs_to_one_agent_and_its_clock_never_goes_back(tmp_path):
    office = Office(tmp_path, PAY)
    office.run(OPEN)
    office.now = "2026-05-14"
    with pytest.raises(InputError, match="cannot go back"):
        office.run()
    office.file.write_text(office.file.read_text().replace(":Agent a", ":Other a").replace(":Agent eng", ":Other eng"))
    with pytest.raises(InputError, match="belongs to"):
        office.open()


def test_a_dry_run_shows_the_calls_and_leaves_no_trace(tmp_path):
    office = Office(tmp_path, plan(":P", 'eng:call "pay" ; eng:assert "?x :receipt ?receipt ; :state :Done"'))
    office.run(":z :state :Closed .")
    with office.open() as agent:
        before = sorted(agent.export(what="all", format="nquads").splitlines())
        with agent.rehearsal():
            tell(agent, OPEN)
            report = agent.run()
        assert [call.action for call in report.calls] == ["pay"]
        assert sorted(agent.export(what="all", format="nquads").splitlines()) == before
        assert statuses(agent, ":a") == []
        tell(agent, OPEN)
        assert len(agent.run(dry_run=True).calls) == 1
        assert office.calls == []
        agent.run()
    assert office.calls == ["pay a"]
