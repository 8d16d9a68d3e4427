"""Intentions that meet change half-way: in the world, in time, and in the agent file."""

import pytest

from bdi_engine import InputError
from tests.acting.office import Office, plan

OPEN, CLOSED = ":a :state :Open .", ":a :state :Closed ."
BOOK = 'eng:call "book" ; eng:undo [ eng:call "unbook" ]'
READY = 'eng:waitFor "?x :ready true"'
SPENDING = 'eng:context "?x :amount ?amount . :Bank :balance ?b FILTER(?amount <= ?b) BIND(?b - ?amount AS ?rest)" ;'
DEBIT = 'eng:assert ":Bank :balance ?rest"'
BILLS = ":Bank :balance 100 . :a :state :Open ; :amount 60 . :b :state :Open ; :amount 70 ."
PREPARE = ':Prepare a bdi:Goal ; eng:forEach "?x" .'


def test_a_paused_subgoals_effects_are_its_parents_own(tmp_path):
    inner = PREPARE + plan(":Get", READY + '; eng:assert "?x :state :Sent"', goal=":Prepare")
    office = Office(tmp_path, inner + plan(":A", BOOK, "eng:subgoal :Prepare", 'eng:call "pay"'))
    office.run(OPEN)
    office.run(":a :ready true .", source="yard")
    assert office.calls == ["book a", "pay a"]


def test_a_subgoal_does_not_go_on_for_a_parent_that_was_cancelled_first(tmp_path):
    inner = ':A-first a bdi:Goal ; eng:forEach "?x" .' + plan(":Get", READY + '; eng:call "ship"', goal=":A-first")
    office = Office(tmp_path, inner + plan(":A", BOOK, "eng:subgoal :A-first"))
    office.run(OPEN)
    office.load(CLOSED)
    office.run(":a :ready true .", source="yard")
    assert (office.calls, office.statuses()) == (["book a", "unbook a"], ["dropped", "dropped"])


@pytest.mark.parametrize(
    "definition",
    [
        plan(":A", READY, 'eng:call "pay"', DEBIT, more=SPENDING),
        plan(":A", READY, 'eng:requires ":Bank :balance ?fresh" ; eng:call "pay" ;' + DEBIT, more=SPENDING),
        '[] a eng:Rule ; eng:when ":Bank :balance ?b" ; eng:then ":Bank :funds ?b" .'
        + plan(":A", READY, 'eng:call "pay" ;' + DEBIT, more=SPENDING.replace(":balance", ":funds")),
    ],
    ids=["set by a later task", "read again but not used", "read through a rule"],
)
def test_two_paused_intentions_never_spend_the_same_money(tmp_path, definition):
    office = Office(tmp_path, definition)
    office.run(BILLS)
    office.run(":a :ready true . :b :ready true .", source="yard")
    assert (office.calls, office.values(":Bank :balance ?x")) == (["pay a"], [40])


def test_a_call_in_doubt_holds_what_the_rest_of_its_plan_would_set(tmp_path):
    office = Office(tmp_path, plan(":A", 'eng:call "pay"', DEBIT, more=SPENDING))
    office.fail(pay=["break"])
    office.run(BILLS)
    assert office.calls == ["pay a"]


def test_a_balance_restated_in_another_form_is_neither_news_nor_a_change(tmp_path):
    office = Office(tmp_path, plan(":A", READY, 'eng:call "pay" ;' + DEBIT, more=SPENDING))
    office.run(BILLS)
    office.run(":Bank :balance 100.0 . :a :ready true .", source="bank")
    office.run(BILLS.replace("100", "1e2") + ":c :state :Open ; :amount 90 ; :ready true .")
    assert (office.calls, office.values(":Bank :balance ?x")) == (["pay a"], [40])


def test_renaming_or_reordering_variables_repeats_nothing_and_changing_their_number_is_refused(tmp_path):
    def definition(names, other):
        goal = f':G a bdi:Goal ; eng:forEach "{names}" ; eng:when "?x :for {other}" .'
        return goal + plan(":P", 'eng:call "pay"', goal=":G")

    office = Office(tmp_path, definition("?x ?buyer", "?buyer"), basics="")
    office.run(":a :for :b .")
    for names, other in (("?x ?zed", "?zed"), ("?zed ?x", "?zed"), ("?who ?x", "?who")):
        office.rewrite(definition(names, other))
        office.run()
    office.run(":a :for :b . :b :for :a .")
    assert office.calls == ["pay a", "pay b"]
    office.rewrite(definition("?x", "?who"))
    with pytest.raises(InputError, match="new IRI"):
        office.run()


RESERVE = 'eng:subgoal :Prepare ; eng:undo [ eng:call "unbook" ]'


def test_a_subgoal_that_was_undone_is_done_anew_for_the_next_plan(tmp_path):
    plans = plan(":A", RESERVE, 'eng:call "pay"') + plan(":B", RESERVE, 'eng:call "ship"')
    office = Office(tmp_path, PREPARE + plan(":Get", 'eng:call "book"', goal=":Prepare") + plans)
    office.fail(pay=["refuse"])
    office.run(OPEN)
    assert office.calls == ["book a", "pay a", "unbook a", "book a", "ship a"]


def test_a_shared_subgoal_is_undone_once_by_the_last_to_let_go(tmp_path):
    inner = ':Prepare a bdi:Goal ; eng:forEach "?hall" .'
    inner += plan(":Get", 'eng:call "book"', goal=":Prepare", more='eng:context "BIND(?hall AS ?x)" ;')
    office = Office(tmp_path, inner + plan(":A", RESERVE, READY, more='eng:context "BIND(:hall AS ?hall)" ;'))
    office.run(OPEN + ":b :state :Open .")
    office.run(":b :state :Open .")
    assert office.calls == ["book hall"]
    office.run(CLOSED)
    assert office.calls == ["book hall", "unbook b"]


def test_an_unconfirmed_desire_that_is_dropped_is_undone_even_as_a_subgoal(tmp_path):
    inner = ':Prepare a bdi:Goal ; eng:forEach "?x" ; eng:achieved "?x :confirmed true" .'
    inner += plan(":Get", 'eng:call "pay" ; eng:undo [ eng:call "refund" ]', goal=":Prepare")
    office = Office(tmp_path, inner + plan(":A", BOOK, "eng:subgoal :Prepare"))
    office.run(OPEN)
    office.run(CLOSED)
    assert office.calls == ["book a", "pay a", "refund a", "unbook a"]


def test_a_last_call_that_was_in_doubt_when_its_desire_was_dropped_is_undone(tmp_path):
    office = Office(tmp_path, plan(":A", BOOK))
    office.fail(book=["break"])
    office.run(OPEN)
    office.load(CLOSED)
    office.say("resolve", "a", done=True)
    office.run()
    assert (office.statuses(), office.calls) == (["dropped"], ["book a", "unbook a"])


def test_an_undo_that_fails_on_a_drop_asks_for_a_person_and_can_be_retried(tmp_path):
    office = Office(tmp_path, plan(":A", BOOK, READY))
    office.fail(unbook=["refuse"])
    office.run(OPEN)
    assert not office.run(CLOSED).ok
    assert "bdi retry a" in str(office.say("status"))
    office.say("retry", "a")
    assert office.run().ok
    assert (office.statuses(), office.calls) == (["failed", "dropped"], ["book a", "unbook a", "unbook a"])


def test_a_daily_goal_repeats_though_no_run_saw_its_hour_pass(tmp_path):
    goal = ':G a bdi:Goal ; eng:forEach "?x" ; eng:repeats true ; eng:when "?x a :Plant FILTER(HOURS(NOW()) = 9)" .'
    office = Office(tmp_path, goal + plan(":P", 'eng:call "pay"', goal=":G"), basics="")
    for office.now in ("2026-05-15T09:00", "2026-05-15T09:59", "2026-05-16T09:00", "2026-05-17T09:30"):
        office.run(":a a :Plant .")
    assert len(office.calls) == 3


def test_a_goal_repeats_after_its_reason_expired_between_runs(tmp_path):
    office = Office(tmp_path, ":Handle eng:repeats true ." + plan(":P", 'eng:call "pay"'))
    office.run(OPEN, valid_until="2026-05-16")
    office.now = "2026-05-17"
    office.run(OPEN)
    assert len(office.calls) == 2


def test_goals_that_need_each_other_across_a_pause_fail(tmp_path):
    other = ':Other a bdi:Goal ; eng:forEach "?y" ; eng:when "?y :state :Open" .'
    other += plan(":B", "eng:subgoal :Handle", goal=":Other", more='eng:context "BIND(?y AS ?x)" ;')
    office = Office(tmp_path, other + plan(":A", READY, "eng:subgoal :Other", more='eng:context "BIND(?x AS ?y)" ;'))
    office.run(OPEN)
    office.run(":a :ready true .", source="yard")
    assert office.statuses() == ["failed", "failed"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_cancellation_is_not_excused_by_another_load_that_satisfies_the_wait(tmp_path, order):
    office = Office(tmp_path, plan(":A", READY, 'eng:call "ship"'))
    office.run(OPEN)
    for turtle, source in [(CLOSED, "world"), (":a :ready true .", "yard")][::order]:
        office.load(turtle, source=source)
    office.run()
    assert (office.statuses(), office.calls) == (["dropped"], [])


@pytest.mark.parametrize(("since", "status"), [("2026-05-15T09:30", "achieved"), ("2026-05-15T10:30", "failed")])
def test_a_timeout_goes_by_when_the_news_began_and_not_by_when_the_agent_runs(tmp_path, since, status):
    office = Office(tmp_path, plan(":A", READY + '; eng:timeout "PT1H"^^xsd:duration'))
    office.run(OPEN)
    office.now = "2026-05-20"
    office.run(":a :ready true .", source="yard", valid_from=since)
    assert office.statuses() == [status]


def test_a_timeout_past_the_end_of_the_calendar_never_comes(tmp_path):
    office = Office(tmp_path, plan(":A", READY + '; eng:timeout "P9999Y"^^xsd:duration'))
    assert office.run(OPEN).ok
    assert "waiting" in str(office.say("status"))


@pytest.mark.parametrize(
    ("word", "more"),
    [(["approve", "a"], ":A eng:needsApproval true ."), (["decide", "a", "A"], ':Handle eng:guidance "Think." .')],
)
def test_a_word_covers_the_values_that_were_shown_but_not_a_shared_balance(tmp_path, word, more):
    context = 'eng:context "?x :from ?s . ?s :amount ?n . :Bank :balance ?b" ;'
    office = Office(tmp_path, more + plan(":A", 'eng:assert "?x :granted ?n"', more=context))
    office.load(OPEN + ":a :from :s .")
    for amount, balance in ((5, 100), (5000, 100)):
        office.run(f":s :amount {amount} . :Bank :balance {balance} .", source="prices")
        assert office.values(":a :granted ?x") == []
        office.say(*word)
    office.run(":s :amount 5000 . :Bank :balance 7 .", source="prices")
    assert office.values(":a :granted ?x") == [5000]


def test_retry_does_not_repeat_the_subgoal_of_the_task_that_failed(tmp_path):
    inner = PREPARE + ":Prepare eng:repeats true ." + plan(":Get", 'eng:call "book"', goal=":Prepare")
    office = Office(tmp_path, inner + plan(":A", 'eng:subgoal :Prepare ; eng:call "pay"'))
    office.fail(pay=["refuse"])
    office.run(OPEN)
    office.say("retry", "a")
    office.run()
    assert office.calls == ["book a", "pay a", "pay a"]


def test_an_intention_whose_goal_has_left_the_agent_file_is_still_dropped_when_cancelled(tmp_path):
    goal = ':{0} a bdi:Goal ; eng:forEach "?x" ; eng:when "?x :state :{0}" .'
    office = Office(tmp_path, goal.format("Open") + plan(":P", BOOK, READY, goal=":Open"), basics="")
    office.run(OPEN)
    office.rewrite(goal.format("Shut") + plan(":Q", 'eng:call "pay"', goal=":Shut"))
    office.run()
    office.run(CLOSED + ":b :state :Open .")
    assert office.calls == ["book a", "unbook a"]


def test_an_ordered_context_tells_apart_solutions_that_differ_only_in_a_value(tmp_path):
    context = 'eng:context "{ ?x :phone ?amount } UNION { ?x :fax ?amount }" ; eng:orderBy "?amount" ;'
    functional = ":phone a owl:FunctionalProperty . :fax a owl:FunctionalProperty ."
    office = Office(tmp_path, functional + plan(":A", 'eng:call "pay"', more=context))
    office.fail(pay=["refuse"] * 5)
    office.run(OPEN + ":a :phone 1 ; :fax 2 .")
    assert len(office.calls) == 2
