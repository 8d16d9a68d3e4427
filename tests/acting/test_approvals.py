"""A person approves what they saw, and the first of two answers stands."""

import pytest

from bdi_engine import InputError
from tests.acting.office import Office, plan

ASK, PAY = "eng:needsApproval true ;", 'eng:call "pay"'
BILL = ":Bank :balance 100 . :a :state :Open ; :amount 6 ; :supplier :Acme . :Acme :iban 'GOOD' . :Bad :iban 'GOOD' ."
SPENDING = ":Bank :balance ?b FILTER(?amount <= ?b) BIND(?b - ?amount AS ?rest)"
READERS = {
    "context": plan(":A", PAY, more=ASK + 'eng:context "?x :amount ?amount ; :supplier [ :iban ?iban ]" ;'),
    "requires": plan(":A", f'eng:requires "?x :amount ?amount ; :supplier/:iban ?iban" ; {PAY}', more=ASK),
    "a later task": plan(
        ":A", 'eng:requires "?x :supplier ?s ; :amount ?amount"', f'eng:requires "?s :iban ?iban" ; {PAY}', more=ASK
    ),
    "a task that asks": plan(":A", ASK + PAY, more='eng:context "?x :amount ?amount ; :supplier/:iban ?iban" ;'),
}


def entry(office):
    return next(step for step in office.say("status").walk() if step.kind == "desire")


def fingerprint(office):
    return entry(office).facts["fingerprint"]


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(("old", "new"), [(":Acme :iban 'GOOD'", ":Acme :iban 'Bad'"), ("r :Acme", "r :Bad")])
def test_an_approval_shows_and_covers_all_that_was_read(tmp_path, reader, old, new):
    office = Office(tmp_path, READERS[reader])
    office.run(BILL)
    shown, seen = str(office.say("status")), fingerprint(office)
    assert all(word in shown for word in ("Acme", "GOOD", f"bdi approve a --fingerprint {seen}"))
    office.say("approve", "a", fingerprint=seen)
    office.run(BILL.replace(old, new))
    assert (office.calls, "Bad" in str(office.say("status"))) == ([], True)
    for verb in ("approve", "reject"):
        with pytest.raises(InputError, match="something else than you were shown"):
            office.say(verb, "a", fingerprint=seen)
    office.say("approve", "a", fingerprint=fingerprint(office))
    office.run()
    assert office.calls == ["pay a"]


@pytest.mark.parametrize("reader", READERS)
def test_what_waits_for_approval_is_shown_as_it_is_now(tmp_path, reader):
    office = Office(tmp_path, READERS[reader])
    office.run(BILL)
    office.run(BILL.replace("GOOD", "NEW"))
    assert "NEW" in str(office.say("status"))


@pytest.mark.parametrize(
    "money",
    [
        SPENDING,
        "?x :paidFrom ?account . ?account :balance ?b BIND(?b - ?amount AS ?rest)",
        "{ SELECT (COUNT(*) AS ?rest) { ?other :paid true } } BIND(NOW() AS ?now) BIND(STRUUID() AS ?mark)",
    ],
)
def test_many_approvals_can_be_given_at_once_though_each_payment_moves_what_all_read(tmp_path, money):
    account = "?account" if "?account" in money else ":Bank"
    task = f'{PAY} ; eng:assert "?x :paid true . {account} :balance ?rest"'
    office = Office(tmp_path, plan(":A", task, more=f'{ASK} eng:context "?x :amount ?amount . {money}" ;'))
    office.run(BILL + ":b :state :Open ; :amount 7 ; :paidFrom :Bank . :a :paidFrom :Bank .")
    office.say("approve", "a")
    office.say("approve", "b")
    office.now = "2026-05-16"
    office.run()
    assert office.calls == ["pay a", "pay b"]


@pytest.mark.parametrize(("answer", "calls"), [("approve", ["book a", "pay a"]), ("reject", ["book a", "unbook a"])])
@pytest.mark.parametrize("before", [BILL, BILL.replace(":Acme :iban", ":Acme :note")])
def test_a_task_that_reads_what_was_not_approved_asks_again(tmp_path, before, answer, calls):
    book = 'eng:call "book" ; eng:undo [ eng:call "unbook" ]'
    pay = f'eng:waitFor "?x :ready true" ; eng:requires "?x :supplier/:iban ?iban" ; {PAY}'
    office = Office(tmp_path, plan(":A", book, pay, more=ASK))
    office.run(before)
    office.say("approve", "a")
    office.run()
    office.run(BILL.replace("GOOD", "NEW") + ":a :ready true .")
    assert (office.calls, office.statuses()) == (["book a"], ["unapproved"])
    assert "NEW" in str(office.say("status"))
    office.say(answer, "a", fingerprint=fingerprint(office))
    office.run()
    assert office.calls == calls


def test_what_the_plan_itself_wrote_or_only_waited_for_needs_no_second_approval(tmp_path):
    book = 'eng:call "book" ; eng:assert "?x :state :Booked ; :receipt ?receipt"'
    pay = f'eng:waitFor "?note :confirms ?x" ; eng:requires "?x :state ?state ; :receipt ?r . ?note :ok true" ; {PAY}'
    office = Office(tmp_path, plan(":A", book, pay, more=ASK))
    office.run(BILL)
    office.say("approve", "a")
    office.run()
    office.run(":n :confirms :a ; :ok true .", source="post")
    assert office.calls == ["book a", "pay a"]


@pytest.mark.parametrize("reader", ["context", "requires"])
def test_a_rejection_stands_until_its_values_change(tmp_path, reader):
    office = Office(tmp_path, READERS[reader])
    office.run(BILL)
    office.say("reject", "a", by="Kim")
    office.run(BILL + ":a :note 'please' .")
    assert (office.statuses(), "Kim rejected" in str(office.say("why_not", "a"))) == (["pending"], True)
    office.run(BILL.replace(":amount 6", ":amount 5"))
    assert (office.statuses(), office.calls) == (["unapproved"], [])


def test_a_rejection_does_not_lapse_into_a_plan_that_no_longer_asks(tmp_path):
    office = Office(tmp_path, READERS["context"])
    office.run(BILL)
    office.say("reject", "a")
    office.rewrite(READERS["context"].replace(ASK, ""))
    office.run(BILL.replace(":amount 6", ":amount 5"))
    assert office.calls == []


GUIDED = ':Handle eng:guidance "Choose." .' + plan(":A", PAY) + plan(":B", 'eng:call "ship"')
OPPOSITES = [
    (READERS["context"], ("approve", {}), ("reject", {}), ["pay a"]),
    (READERS["context"], ("reject", {}), ("approve", {}), []),
    (GUIDED, ("decide", {"plan": "B"}), ("decide", {"plan": "A"}), ["ship a"]),
    (
        plan(":A", 'eng:call "book"', PAY),
        ("resolve", {"done": True}),
        ("resolve", {"done": False}),
        ["book a", "pay a"],
    ),
]


@pytest.mark.parametrize(("agent", "first", "second", "calls"), OPPOSITES)
def test_the_first_of_two_opposite_answers_stands_and_the_second_person_is_told(tmp_path, agent, first, second, calls):
    office = Office(tmp_path, agent)
    office.fail(book=["break"])
    office.run(BILL)
    seen = fingerprint(office)
    with pytest.raises(InputError, match="something else"):
        office.say(first[0], "a", fingerprint="0" * 20, **first[1])
    office.say(first[0], "a", by="Kim", fingerprint=seen, **first[1])
    for _ in ("before the run", "after it"):
        with pytest.raises(InputError, match=f"Kim said '{first[0]}"):
            office.say(second[0], "a", by="Lee", fingerprint=seen, **second[1])
        office.run()
    assert office.calls == calls


def test_the_same_answer_twice_is_recorded_once(tmp_path):
    office = Office(tmp_path, READERS["context"])
    office.run(BILL)
    office.say("approve", "a", by="Kim")
    assert "Kim said" in str(office.say("approve", "a", by="Lee"))
    assert office.values("?word eng:verb 'approve' ; eng:decider ?x") == ["Kim"]


def test_a_decision_on_evidence_that_has_changed_is_refused(tmp_path):
    office = Office(tmp_path, GUIDED)
    office.run(BILL)
    seen = fingerprint(office)
    office.load(":a :note 'damaged' .", source="yard")
    with pytest.raises(InputError, match="something else"):
        office.say("decide", "a", "A", fingerprint=seen)
    seen = fingerprint(office)
    office.now = "2026-05-15T10:00:00Z"
    office.say("decide", "a", "B", fingerprint=seen)
    office.run()
    assert (office.calls, "damaged" in str(office.say("explain", "a"))) == (["ship a"], True)


def test_the_record_keeps_what_was_shown_until_its_source_is_erased(tmp_path):
    office = Office(tmp_path, READERS["requires"])
    office.load(":Acme :iban 'SECRET' .", source="mail")
    office.run(BILL.replace(":Acme :iban", ":Acme :note"))
    office.say("reject", "a")
    office.run()
    assert "SECRET" in office.values("?word eng:verb 'reject' ; eng:evidence ?x")[0]
    office.say("forget", "mail", erase=True)
    assert office.values("?s ?p ?x FILTER(CONTAINS(STR(?x), 'SECRET'))") == []


def test_status_lists_the_most_urgent_approvals_first_and_counts_the_rest(tmp_path):
    basics = ':Handle a bdi:Goal ; eng:forEach "?x" ; eng:when "?x :level ?level" ; eng:urgency "?level / 100" .'
    office = Office(tmp_path, plan(":A", PAY, more=ASK), basics)
    bills = " ".join(f":i{n} :level {n * 7 % 30} ." for n in range(30))
    office.run(bills)
    office.run(bills.replace(":i0 :level 0", ":i0 :level 99"))
    section = office.say("status", limit=3).steps[0]
    assert [step.text.split()[2] for step in section.steps[:3]] == ["i0", "i17", "i4"]
    assert section.steps[3].text == "(and 27 more)"


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("verb", ["approve", "reject"])
def test_an_answer_to_a_proposal_that_a_load_has_outdated_is_refused_at_once(tmp_path, reader, verb):
    office = Office(tmp_path, READERS[reader])
    office.run(BILL)
    seen = fingerprint(office)
    office.load(BILL.replace(":amount 6", ":amount 60"))
    shown = str(office.say("status"))
    assert ("out of date" in shown, "bdi approve" in shown) == (True, False)
    for given in (seen, None):
        with pytest.raises(InputError, match="out of date"):
            office.say(verb, "a", fingerprint=given)
    assert office.values("?word eng:verb ?x") == []
    office.run()
    assert "has amount 60" in str(office.say("status"))
    office.say("approve", "a", fingerprint=fingerprint(office))
    office.run()
    assert office.calls == ["pay a"]


@pytest.mark.parametrize("reader", READERS)
def test_a_load_that_leaves_the_proposal_as_it_was_does_not_hold_up_its_approval(tmp_path, reader):
    office = Office(tmp_path, READERS[reader])
    office.run(BILL)
    seen = fingerprint(office)
    office.load(BILL.replace("100", "90") + ":a :note 'thanks' .")
    office.say("approve", "a", fingerprint=seen)
    office.run()
    assert office.calls == ["pay a"]


@pytest.mark.parametrize("reader", READERS)
def test_an_approval_is_refused_once_its_plan_has_lost_what_it_needs(tmp_path, reader):
    office = Office(tmp_path, READERS[reader])
    office.run(BILL)
    office.load(BILL.replace(":Acme :iban", ":Acme :note"))
    with pytest.raises(InputError, match="out of date"):
        office.say("approve", "a")
