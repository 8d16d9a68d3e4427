"""What an approval covers, however the plan comes to read it, and for how long an answer holds."""

import pytest

from bdi_engine import InputError
from tests.acting.office import Office, plan

ASK, PAY, BOOK = "eng:needsApproval true ;", 'eng:call "pay"', 'eng:call "book"'
BILL = """
:a :state :Open ; :amount 6 ; :supplier :Acme ; :line :l1, :l2 . :Acme :iban 'GOOD' . :Bank :balance 100 .
:l1 :price 2 ; :payee 'first' . :l2 :price 4 ; :payee 'GOOD' . :List :fee 777 .
"""
PAYEE = "?x :amount ?amount ; :supplier ?s . ?s :iban ?iban"
SUBGOAL = ':Transfer a bdi:Goal ; eng:forEach "?x" .'
WAIT = 'eng:waitFor "?x :ready true"'


def reading(context, *tasks):
    return plan(":A", *tasks or [PAY], more=f'{ASK} eng:context "{context}" ;')


def transfer(*tasks, context=PAYEE):
    return SUBGOAL + plan(":B", *tasks or [PAY], goal=":Transfer", more=f'eng:context "{context}" ;')


READERS = {
    "a subgoal": plan(":A", "eng:subgoal :Transfer", more=ASK) + transfer(),
    "a task's subgoal": plan(":A", ASK + "eng:subgoal :Transfer") + transfer(),
    "a subgoal for another thing": reading("?x :supplier ?s", "eng:subgoal :Check")
    + ':Check a bdi:Goal ; eng:forEach "?s" .'
    + plan(":B", f'eng:requires "?x :supplier ?s . ?s :iban ?iban" ; {PAY}', goal=":Check"),
    "a named subject": reading(":Acme :iban ?iban"),
    "an aggregate": reading("{ SELECT ?x (SUM(?p) AS ?amount) { ?x :line [ :price ?p ; :payee ?to ] } GROUP BY ?x }"),
    "exists": reading("FILTER EXISTS { ?x :line ?line . ?line :payee ?to }"),
    "a later solution": reading("?x :line ?line . ?line :payee ?to"),
    "a task's later solution": plan(":A", ASK + PAY, more='eng:context "?x :line ?line . ?line :payee ?to" ;'),
    "a premise": f':R a eng:Rule ; eng:when "{PAYEE}" ; eng:then "?x :payable true" .' + reading("?x :payable true"),
}


@pytest.mark.parametrize("reader", READERS)
def test_the_payee_is_shown_and_covered_however_it_is_read(tmp_path, reader):
    office = Office(tmp_path, READERS[reader])
    office.run(BILL)
    assert "GOOD" in str(office.say("status"))
    office.say("approve", "a")
    office.run(BILL.replace("GOOD", "BAD"))
    assert office.calls == []
    office.run(BILL.replace("GOOD", "THIRD"))
    assert "THIRD" in str(office.say("status"))
    office.say("approve", "a")
    office.run(BILL.replace("GOOD", "THIRD").replace("100", "90") + ":a :note 'thanks' .")
    assert office.calls == ["pay a"]


@pytest.mark.parametrize(("old", "new", "calls"), [("777", "778", []), ("100", "90", ["pay a"])])
def test_a_named_price_is_covered_and_a_limit_is_not(tmp_path, old, new, calls):
    context = ":List :fee ?fee . :Bank :balance ?b FILTER(?b > 6)"
    office = Office(tmp_path, reading(context, f'{PAY} ; eng:assert "?x :charged ?fee"'))
    office.run(BILL)
    office.say("approve", "a")
    office.run(BILL.replace(old, new))
    assert office.calls == calls


PAUSED = {
    "in the plan": reading(PAYEE, WAIT, PAY),
    "before the subgoal": plan(":A", WAIT, "eng:subgoal :Transfer", more=ASK) + transfer(),
    "in the subgoal": plan(":A", "eng:subgoal :Transfer", more=ASK) + transfer(WAIT, PAY),
}


@pytest.mark.parametrize("place", PAUSED)
@pytest.mark.parametrize("iban", ["GOOD", "BAD"])
def test_a_payee_that_changes_during_a_pause_is_asked_about_once(tmp_path, place, iban):
    office = Office(tmp_path, PAUSED[place])
    office.run(BILL)
    office.say("approve", "a")
    office.run()
    office.run(BILL.replace("GOOD", iban) + ":a :ready true .")
    if iban == "BAD":
        assert (office.calls, "BAD" in str(office.say("status"))) == ([], True)
        office.say("approve", "a")
        office.run()
    assert office.calls == ["pay a"]


def test_what_the_plan_brings_about_or_waits_for_is_not_asked_about(tmp_path):
    rule = ':R a eng:Rule ; eng:when "?x :step ?n" ; eng:then "?x :stage ?n" .'
    book = f'{BOOK} ; eng:retract "?x :step 1" ; eng:assert "?x :step 2"'
    context = "?x :stage ?n ; :shipping ?how ; :line ?line . ?line :price ?price"
    office = Office(tmp_path, rule + reading(context, book, 'eng:waitFor "?x :shipping :Done"', PAY))
    office.run(BILL + ":a :step 1 ; :shipping :Due .")
    office.say("approve", "a")
    office.run()
    office.run(BILL.replace(":price 2", ":price 3") + ":a :step 1 ; :shipping :Done .")
    assert office.calls == ["book a", "pay a"]


@pytest.mark.parametrize(("amount", "calls"), [(6, ["pay a"]), (6000, [])])
def test_a_subgoal_that_could_not_be_foreseen_asks_only_about_news(tmp_path, amount, calls):
    parent = plan(":A", WAIT, "eng:subgoal :Transfer", more=ASK)
    office = Office(tmp_path, parent + transfer(context="?x :ready true ; :amount ?amount"))
    office.run(BILL)
    office.say("approve", "a")
    office.run()
    office.run(BILL.replace(":amount 6", f":amount {amount}") + ":a :ready true .")
    assert office.calls == calls


def test_two_approvals_that_share_a_subgoal_can_be_given_at_once(tmp_path):
    check = ':Check a bdi:Goal ; eng:forEach "?s" ; eng:achieved "?s :checked true" .'
    check += plan(":B", 'eng:requires "?s :iban ?iban" ; eng:assert "?s :checked true"', goal=":Check")
    office = Office(tmp_path, check + reading("?x :supplier ?s", "eng:subgoal :Check", PAY))
    office.run(BILL + ":b :state :Open ; :supplier :Acme .")
    office.say("approve", "a")
    office.say("approve", "b")
    office.run()
    assert office.calls == ["pay a", "pay b"]


def test_a_rejected_task_comes_back_once_its_values_change(tmp_path):
    office = Office(tmp_path, plan(":A", ASK + PAY, more=f'eng:context "{PAYEE}" ;'))
    office.run(BILL)
    office.say("reject", "a")
    office.run()
    office.run(BILL + ":a :note 'please' .")
    assert office.statuses() == ["failed"]
    office.run(BILL.replace(":amount 6", ":amount 5"))
    assert "amount = 5" in str(office.say("approve", "a"))
    office.run()
    assert office.calls == ["pay a"]


def test_a_decision_lapses_if_something_new_is_reported_before_it_is_acted_on(tmp_path):
    office = Office(tmp_path, ':Handle eng:guidance "Choose." .' + plan(":A", PAY) + plan(":B", BOOK))
    office.run(BILL)
    office.say("decide", "a", "A")
    office.run(":a :note 'forged' .", source="audit")
    assert (office.calls, office.statuses()) == ([], ["undecided"])


@pytest.mark.parametrize("reader", ["a subgoal", "a task's subgoal"])
def test_explain_shows_what_was_approved_until_it_is_erased(tmp_path, reader):
    office = Office(tmp_path, READERS[reader])
    office.run(BILL, source="erp")
    office.say("approve", "a")
    office.run()
    assert 'Acme has iban "GOOD"' in str(office.say("explain", "a")).partition("What they were shown:")[2]
    office.say("forget", "erp", erase=True)
    assert "GOOD" not in office.say("export", what="all")
    assert "approved" in str(office.say("explain", "intention-1"))


def test_the_lines_of_a_large_aggregate_are_counted_and_still_covered(tmp_path, monkeypatch):
    monkeypatch.setattr("bdi_engine.desires.proposals.MOST_STATEMENTS", 3)
    office = Office(tmp_path, READERS["an aggregate"])
    office.run(BILL)
    office.say("approve", "a")
    office.run(BILL.replace("GOOD", "BAD"))
    assert office.calls == []


@pytest.mark.parametrize("reader", READERS)
def test_only_a_load_that_changes_what_is_covered_outdates_a_proposal(tmp_path, reader):
    office = Office(tmp_path, READERS[reader])
    office.run(BILL)
    office.load(BILL.replace("GOOD", "BAD"))
    with pytest.raises(InputError, match="out of date"):
        office.say("approve", "a")
    office.run()
    office.load(BILL.replace("GOOD", "BAD").replace("100", "90"))
    office.say("approve", "a")
    office.run()
    assert office.calls == ["pay a"]
