"""What a retry reads afresh, and what it does a second time."""

import pytest

from tests.acting.office import Office, plan

BILL = ":a :state :Open ; :amount 6 ."
PAY = 'eng:call "pay" ; eng:assert "?x :paid ?amount"'
CONTEXT = 'eng:context "?x :amount ?amount" ;'


@pytest.mark.parametrize(("first", "paid"), [('eng:call "note"', 5), ('eng:call "book"', 6)])
def test_retry_uses_mended_data_unless_a_standing_call_was_given_the_old(tmp_path, first, paid):
    office = Office(tmp_path, plan(":A", first, PAY, more=CONTEXT))
    with open(tmp_path / "actions.py", "a") as actions:
        actions.write("\n@action\ndef note(x): pass\n")
    office.fail(pay=["refuse"])
    office.run(BILL)
    office.run(BILL.replace("6", "5"))
    office.say("retry", "a")
    office.run()
    if paid == 6:
        assert office.values(":a :paid ?x") == []
        office.say("approve", "a")
        office.run()
    assert office.values(":a :paid ?x") == [paid]


@pytest.mark.parametrize(("again", "payments"), [(False, 1), (True, 2)])
def test_only_again_repeats_the_standing_call_of_a_subgoal(tmp_path, again, payments):
    goals = "".join(f'{name} a bdi:Goal ; eng:forEach "?x" .' for name in (":Outer", ":Inner"))
    plans = plan(":B", "eng:subgoal :Inner", goal=":Outer") + plan(":C", 'eng:call "pay"', goal=":Inner")
    office = Office(tmp_path, goals + plans + plan(":A", "eng:subgoal :Outer", 'eng:call "ship"'))
    office.fail(ship=["refuse"])
    office.run(BILL)
    office.say("retry", "a", again=again)
    office.run()
    assert (office.calls.count("pay a"), office.calls.count("ship a")) == (payments, 2)
