"""Tasks that fail, calls in doubt, approvals and subgoals."""

import pytest

from bdi_engine import InputError
from tests.acting.office import Office, plan

OPEN, CLOSED = ":a :state :Open .", ":a :state :Closed ."
BOOK = 'eng:call "book" ; eng:undo [ eng:call "unbook" ]'
SPENDING = 'eng:context "?x :amount ?amount . :Bank :balance ?b FILTER(?amount <= ?b) BIND(?b - ?amount AS ?rest)" ;'
SPEND = 'eng:call "pay" ; eng:assert "?x :receipt ?receipt . :Bank :balance ?rest"'
BILLS = ":Bank :balance 100 . :a :state :Open ; :amount 60 . :b :state :Open ; :amount 60 ."


def test_after_a_failure_the_plan_is_undone_and_the_next_is_tried(tmp_path):
    office = Office(tmp_path, plan(":A", BOOK, 'eng:call "pay"') + plan(":B", 'eng:call "ship"'))
    office.fail(pay=["refuse"])
    assert office.run(OPEN).ok
    assert office.calls == ["book a", "pay a", "unbook a", "ship a"]


def test_a_failed_desire_forms_again_only_after_it_has_not_been_wanted(tmp_path):
    office = Office(tmp_path, plan(":A", 'eng:call "pay"'))
    office.fail(pay=["refuse"])
    assert not office.run(OPEN).ok
    assert office.run(OPEN + ":a :note 1 .").ok
    office.run(CLOSED)
    office.run(OPEN)
    assert office.statuses() == ["failed", "achieved"]


@pytest.mark.parametrize(
    ("first", "faults", "tries_another"),
    [
        ('eng:call "book"', {}, False),
        ('eng:call "book" ; eng:mayRemain true', {}, True),
        (BOOK, {"unbook": ["refuse"]}, False),
    ],
)
def test_no_other_plan_is_tried_while_a_call_stands(tmp_path, first, faults, tries_another):
    office = Office(tmp_path, plan(":A", first, 'eng:call "pay"') + plan(":B", 'eng:call "ship"'))
    office.fail(pay=["refuse"], **faults)
    office.run(OPEN)
    assert ("ship a" in office.calls, office.statuses()) == (tries_another, ["achieved" if tries_another else "failed"])


def test_retry_goes_on_after_the_last_standing_call_and_the_record_says_who_asked(tmp_path):
    office = Office(tmp_path, plan(":A", 'eng:call "book"', 'eng:call "pay"'))
    office.fail(pay=["refuse"])
    office.run(OPEN)
    office.say("retry", "a", by="Kim")
    office.run()
    assert (office.calls, office.statuses()) == (["book a", "pay a", "pay a"], ["failed", "achieved"])
    assert office.values('?w eng:verb "retry" ; eng:decider ?x ; bdi:atTime ?t') == ["Kim"]


def test_an_ordered_context_tries_each_solution_once_though_the_plan_moves_what_it_reads(tmp_path):
    context = (
        'eng:context "?x :offer ?o . ?o :price ?p . :Bank :tries ?n BIND(?n + 1 AS ?m)" ; eng:orderBy "DESC(?p)" ;'
    )
    count = 'eng:retract ":Bank :tries ?n" ; eng:assert ":Bank :tries ?m . ?o :place ?m"'
    office = Office(tmp_path, plan(":A", count, 'eng:call "pay"', more=context))
    office.fail(pay=["refuse"] * 9)
    office.run(OPEN + ":Bank :tries 0 . :a :offer :p, :q, :r . :p :price 9 . :q :price 10 . :r :price 2 .")
    assert [office.values(f"?x :place {place}") for place in (1, 2, 3, 4)] == [["q"], ["p"], ["r"], []]


def test_a_wait_fails_at_its_timeout_in_a_later_process(tmp_path):
    office = Office(tmp_path, plan(":A", BOOK, 'eng:waitFor "?x :ready true" ; eng:timeout "PT2H"^^xsd:duration'))
    office.run(OPEN)
    for office.now, status in (("2026-05-15T10:59:59Z", "active"), ("2026-05-15T11:00:00Z", "failed")):
        office.run()
        assert office.statuses() == [status]
    assert office.calls == ["book a", "unbook a"]


def test_a_guardrail_fails_a_task_before_its_call_but_not_for_a_result_still_to_come(tmp_path):
    shapes = """:Floor a sh:NodeShape ; sh:targetNode :Bank ; sh:property [ sh:path :balance ; sh:minInclusive 30 ] .
        :Proof a sh:NodeShape ; sh:targetSubjectsOf :paid ;
            sh:property [ sh:path :receipt ; sh:minCount 1 ; sh:pattern "^X" ] ."""
    office = Office(tmp_path, shapes + plan(":A", SPEND.replace("?receipt", "?receipt ; :paid true"), more=SPENDING))
    report = office.run(":Bank :balance 100 . :a :state :Open ; :amount 60 . :b :state :Open ; :amount 20 .")
    assert (office.calls, office.statuses(":b")) == (["pay a"], ["failed"])
    assert office.values(":a :receipt ?x") == ["R-1"]
    assert "guardrail" in " ".join(report.notes)


def test_a_task_does_not_overwrite_a_value_that_changed_since_it_was_read(tmp_path):
    office = Office(tmp_path, plan(":A", 'eng:waitFor "?x :ready true"', SPEND, more=SPENDING))
    office.run(BILLS)
    office.run(":a :ready true . :b :ready true .", source="yard")
    assert (office.calls, office.values(":Bank :balance ?x"), office.statuses(":b")) == (["pay a"], [40], ["pending"])


def test_a_value_that_was_read_as_absent_is_not_overwritten_either(tmp_path):
    free = 'eng:context "FILTER NOT EXISTS { :Room :holder ?anyone }" ;'
    tasks = ('eng:waitFor "?x :ready true"', 'eng:call "book" ; eng:assert ":Room :holder ?x"')
    office = Office(tmp_path, ":holder a owl:FunctionalProperty ." + plan(":A", *tasks, more=free))
    office.run(OPEN + ":b :state :Open .")
    office.run(":a :ready true . :b :ready true .", source="yard")
    assert (office.calls, office.values(":Room :holder ?x")) == (["book a"], ["a"])


@pytest.mark.parametrize("fault", ["break", "interrupt"])
@pytest.mark.parametrize(("done", "calls"), [(True, ["pay a"]), (False, ["pay a", "pay b"])])
def test_a_call_in_doubt_holds_the_money_until_a_person_resolves_it(tmp_path, fault, done, calls):
    office = Office(tmp_path, plan(":A", SPEND, more=SPENDING))
    office.fail(pay=[fault])
    office.load(BILLS)
    if fault == "interrupt":
        with pytest.raises(KeyboardInterrupt):
            office.run()
        assert office.statuses() == ["in-doubt"]
    for _ in range(2):
        assert not office.run().ok
    assert (office.calls, office.statuses(), office.statuses(":b")) == (["pay a"], ["in-doubt"], ["pending"])
    office.say("resolve", "a", done=done, results={"receipt": "R-9"} if done else None)
    office.run()
    assert (office.calls, office.values(":Bank :balance ?x")) == (calls, [40])
    assert office.values(":a :receipt ?x") == (["R-9"] if done else [])


def test_a_value_that_changed_during_the_doubt_stands(tmp_path):
    office = Office(tmp_path, plan(":A", SPEND, more=SPENDING))
    office.fail(pay=["break"])
    office.run(":Bank :balance 100 . :a :state :Open ; :amount 60 .")
    office.run(":Bank :balance 500 .", source="bank")
    office.say("resolve", "a", done=True, results={"receipt": "R-9"})
    assert "balance" in " ".join(office.run().notes)
    assert (office.values(":Bank :balance ?x"), office.values(":a :receipt ?x")) == ([500], ["R-9"])


def test_a_desire_in_doubt_is_dropped_only_once_resolved_and_then_undone(tmp_path):
    office = Office(tmp_path, plan(":A", BOOK, 'eng:call "ship"'))
    office.fail(book=["break"])
    office.run(OPEN)
    office.run(CLOSED)
    assert office.statuses() == ["in-doubt"]
    office.say("resolve", "a", done=True)
    office.run()
    assert (office.statuses(), office.calls) == (["dropped"], ["book a", "unbook a"])


def test_only_an_idempotent_action_is_called_again_a_few_times_and_with_the_same_key(tmp_path):
    office = Office(tmp_path, plan(":A", 'eng:call "sync"'))
    office.fail(sync=["break"] * 4)
    assert not office.run(OPEN).ok
    assert (len(office.calls), office.statuses()) == (3, ["in-doubt"])
    assert office.run().ok
    assert (len(office.calls), len({key for _, _, key in office.log})) == (5, 1)


def test_an_approval_is_asked_again_when_the_arguments_or_the_plan_change(tmp_path):
    asking = SPENDING + "eng:needsApproval true ;"
    office = Office(tmp_path, plan(":A", SPEND, more=asking))
    office.run(":Bank :balance 100 . :a :state :Open ; :amount 6 .")
    office.say("approve", "a")
    office.run(":Bank :balance 100 . :a :state :Open ; :amount 60 .")
    office.say("approve", "a")
    office.rewrite(plan(":A", SPEND, 'eng:call "ship"', more=asking))
    office.run()
    assert (office.statuses(), office.calls) == (["unapproved"], [])
    office.say("approve", "a")
    office.run(":Bank :balance 90 . :a :state :Open ; :amount 60 .")
    assert (office.calls, office.values(":Bank :balance ?x")) == (["pay a", "ship a"], [30])


def test_reject_removes_the_option_and_the_choice_is_made_again(tmp_path):
    office = Office(tmp_path, plan(":A", 'eng:call "pay"', more="eng:needsApproval true ;") + plan(":B", BOOK))
    office.run(OPEN)
    office.say("reject", "a")
    office.run()
    assert office.calls == ["book a"]
    with pytest.raises(InputError, match="is achieved"):
        office.say("approve", "a")


SUBGOAL = ':Prepare a bdi:Goal ; eng:forEach "?x" .' + plan(
    ":Get", 'eng:call "pay" ; eng:undo [ eng:call "refund" ]', 'eng:waitFor "?x :ready true"', goal=":Prepare"
)


def test_a_paused_subgoal_resumes_its_parent_in_a_later_process(tmp_path):
    office = Office(tmp_path, SUBGOAL + plan(":A", BOOK, 'eng:subgoal :Prepare ; eng:call "ship"'))
    office.run(OPEN)
    assert office.statuses() == ["active", "active"]
    office.run(":a :ready true .", source="yard")
    assert (office.statuses(), office.calls) == (["achieved", "achieved"], ["book a", "pay a", "ship a"])


def test_dropping_a_desire_undoes_its_subgoal_first(tmp_path):
    office = Office(tmp_path, SUBGOAL + plan(":A", BOOK, "eng:subgoal :Prepare"))
    office.run(OPEN)
    office.run(CLOSED)
    assert (office.statuses(), office.calls) == (["dropped", "dropped"], ["book a", "pay a", "refund a", "unbook a"])


def test_a_subgoals_call_stands_for_its_parent_and_is_not_made_again_on_retry(tmp_path):
    inner = ':Prepare a bdi:Goal ; eng:forEach "?x" .' + plan(
        ":Get", 'eng:call "pay"', 'eng:call "book"', goal=":Prepare"
    )
    office = Office(tmp_path, inner + plan(":A", "eng:subgoal :Prepare") + plan(":B", 'eng:call "ship"'))
    office.fail(book=["refuse"])
    office.run(OPEN)
    assert office.statuses() == ["failed", "failed"]
    office.say("retry", "a")
    assert office.run().ok
    assert office.calls == ["pay a", "book a", "book a"]


def test_a_subgoal_that_needs_itself_fails(tmp_path):
    there = plan(":A", "eng:subgoal :Owner", more='eng:context "?x :owner ?y" ;')
    back = plan(":B", "eng:subgoal :Handle", goal=":Owner", more='eng:context "?y :owns ?x" ;')
    office = Office(tmp_path, ':Owner a bdi:Goal ; eng:forEach "?y" .' + there + back)
    assert "leads back to itself" in " ".join(office.run(OPEN + ":a :owner :o . :o :owns :a .").problems)


FLOOR = """:Floor a sh:NodeShape ; sh:targetSubjectsOf :balance ; sh:property [ sh:path :balance ; sh:minInclusive 0 ] .
    :Receipted a sh:NodeShape ; sh:targetSubjectsOf :bookedAs ; sh:property [ sh:path :receipt ; sh:minCount 1 ] ."""
FUNDS = 'eng:context "?x :amount ?amount . :bank :balance ?b BIND(?b - ?amount AS ?rest) BIND(?rest - 5 AS ?net)" ;'


@pytest.mark.parametrize(
    ("tasks", "paid", "balance"),
    [
        (['eng:assert ":bank :balance ?rest"'], ["a", "b"], 0),
        (['eng:assert "?x :bookedAs :Cost ; :receipt ?receipt"', 'eng:assert ":bank :balance ?rest"'], ["a", "b"], 0),
        (['eng:assert ":bank :balance ?rest"', 'eng:assert ":bank :balance ?net"'], ["a"], 45),
    ],
)
def test_no_call_is_made_whose_booking_by_a_later_task_would_break_a_guardrail(tmp_path, tasks, paid, balance):
    office = Office(tmp_path, FLOOR + plan(":Pay", 'eng:call "pay"', *tasks, more=FUNDS))
    office.run(":bank :balance 100 . " + " ".join(f":{name} :state :Open ; :amount 50 ." for name in "abc"))
    assert office.calls == [f"pay {name}" for name in paid]
    assert office.values(":bank :balance ?x") == [balance]
    assert "it would break a guardrail" in str(office.say("explain", "c"))


def test_the_blank_nodes_of_two_bookings_are_checked_as_two_things(tmp_path):
    shape = ":OneSide a sh:NodeShape ; sh:targetClass :Entry ; sh:property [ sh:path :side ; sh:maxCount 1 ] ."
    entries = (f'eng:assert "[] a :Entry ; :side :{side}"' for side in ("Debit", "Credit"))
    office = Office(tmp_path, shape + plan(":Pay", 'eng:call "pay"', *entries))
    office.run(OPEN)
    assert office.calls == ["pay a"]
    assert len(office.values("?x a :Entry")) == 2
