"""The world changes while an intention is paused."""

import json

import pytest

from bdi_engine import InputError
from bdi_engine.intentions.resuming import MOST_STARTS
from tests.acting.office import Office, plan
from tests.stories import write_agent

ACTIONS = """
import asyncio, json
from pathlib import Path

def note(*words):
    with open(Path(__file__).with_name("calls.jsonl"), "a") as calls:
        print(json.dumps(" ".join(map(str, words))), file=calls)

@action
def pay(amount: int, iban: str):
    note("pay", amount, iban)

@action
def order(x: str):
    note("order")

@action
def refund(amount: int):
    note("refund", amount)

@action
def ask_bank(x: str):
    raise TimeoutError

@action
async def cancelled(x: str):
    if x.endswith("a"):
        raise asyncio.CancelledError
    note("served")
"""
CONTEXT = "?x :amount ?amount ; :from ?s . ?s :iban ?iban FILTER NOT EXISTS { ?s :blocked true } FILTER(?amount < 500)"
FUNDS = ":Bank :balance ?b FILTER(?amount <= ?b) BIND(?b - ?amount AS ?rest)"
WAIT, PAY, ORDER = 'eng:waitFor "?x :delivered true"', 'eng:call "pay"', 'eng:call "order"'
DEBIT = 'eng:assert ":Bank :balance ?rest"'
CREDIT = 'eng:undo [ eng:requires ":Bank :balance ?n BIND(?n + ?amount AS ?m)" ; eng:assert ":Bank :balance ?m" ]'
COUNT = 'eng:requires ":Desk :count ?n BIND(?n + 1 AS ?m)" ; eng:assert ":Desk :count ?m"'
DELIVERED, BLOCKED = ":a :delivered true .", ":s :blocked true ."


class Clerk(Office):
    def __init__(self, folder, *tasks, context=CONTEXT, more="", others=""):
        super().__init__(folder, plan(":Pay", *tasks, more=f'eng:context "{context}" ; {more}') + others)

    def rewrite(self, turtle):
        functional = ":count a owl:FunctionalProperty . :stage a owl:FunctionalProperty ."
        self.file = write_agent(self.folder, self.basics + functional + turtle, ACTIONS)

    def sees(self, *more, amount=250, iban="OLD"):
        """Run on this state of the invoice, and return all calls so far."""
        self.run(f':a :state :Open ; :amount {amount} ; :from :s . :s :iban "{iban}" . {" ".join(more)}')
        return self.calls

    @property
    def calls(self):
        return [json.loads(line) for line in (self.folder / "calls.jsonl").read_text().splitlines()]

    def funds(self, balance):
        self.load(f":Bank :balance {balance} . :Desk :count 0 .", source="bank")


def subgoal(*tasks, key="?x", more=""):
    return f':Sub a bdi:Goal ; eng:forEach "{key}" . ' + plan(":Inner", *tasks, goal=":Sub", more=more)


PAUSES = {
    "wait": ((WAIT, PAY), ""),
    "wait in the same task": ((f"{WAIT} ; {PAY}",), ""),
    "subgoal": (("eng:subgoal :Sub", PAY), subgoal(WAIT)),
    "subgoal in the same task": ((f"eng:subgoal :Sub ; {PAY}",), subgoal(WAIT)),
    "call within the subgoal": (("eng:subgoal :Sub",), subgoal(WAIT, PAY, key="?x ?amount ?iban")),
}


@pytest.fixture(params=PAUSES)
def paused(request, tmp_path):
    tasks, others = PAUSES[request.param]
    clerk = Clerk(tmp_path, *tasks, others=others)
    assert clerk.sees() == []
    return clerk


def test_with_no_change_it_goes_on(paused):
    assert paused.sees(DELIVERED, amount="250.0") == ["pay 250 OLD"]
    assert "started over" not in str(paused.say("explain", ":a"))


def test_a_correction_is_paid(paused):
    assert paused.sees(amount=25, iban="NEW") == []
    assert paused.sees(DELIVERED, amount=25, iban="NEW") == ["pay 25 NEW"]


@pytest.mark.parametrize(("more", "amount"), [(BLOCKED, 250), ("", 900), (':s :iban "OTHER" .', 250)])
def test_a_plan_that_no_longer_applies_pays_only_once_it_does_again(paused, more, amount):
    assert paused.sees(DELIVERED, more, amount=amount) == []
    assert "pending" in paused.statuses()
    assert paused.sees(DELIVERED) == ["pay 250 OLD"]


@pytest.mark.parametrize(
    ("more", "amount", "why"), [("", 25, "amount changed from 250 to 25"), (BLOCKED, 250, "blocked")]
)
def test_explain_says_why_it_started_over(tmp_path, more, amount, why):
    clerk = Clerk(tmp_path, f"{WAIT} ; {PAY}")
    clerk.sees()
    clerk.sees(DELIVERED, more, amount=amount)
    story = str(clerk.say("explain", ":a")).partition("so it started over")[2]
    assert why in story


def test_another_plan_may_be_chosen(tmp_path):
    large = plan(":Large", ORDER, more='eng:priority 5 ; eng:context "?x :amount ?amount FILTER(?amount > 300)" ;')
    clerk = Clerk(tmp_path, WAIT, PAY, others=large)
    clerk.sees()
    assert clerk.sees(DELIVERED, amount=400) == ["order"]


def test_a_value_from_an_earlier_requires_is_checked(tmp_path):
    clerk = Clerk(tmp_path, 'eng:requires "?x :from/:iban ?iban"', WAIT, PAY, context="?x :amount ?amount")
    clerk.sees()
    assert clerk.sees(DELIVERED, iban="NEW") == ["pay 250 NEW"]


def test_a_pause_for_anothers_doubt(tmp_path):
    other = ':Ask a bdi:Goal ; eng:forEach "?x" ; eng:when "?x a :Query" . '
    other += plan(":Phone", 'eng:call "ask_bank" ; eng:assert ":Bank :balance 0"', goal=":Ask")
    clerk = Clerk(tmp_path, WAIT, f"{PAY} ; {DEBIT}", context=f"{CONTEXT} {FUNDS}", others=other)
    clerk.funds(1000)
    clerk.sees()
    clerk.sees(":q a :Query .")
    assert clerk.sees(":q a :Query .", DELIVERED) == []
    clerk.say("resolve", ":q", done=False)
    assert clerk.sees(":q a :Query .", DELIVERED, amount=25) == ["pay 25 OLD"]
    assert clerk.values(":Bank :balance ?x") == [975]


# Work done before the pause


@pytest.mark.parametrize(("amount", "left"), [(250, 50), (25, 275)])
def test_a_debit_before_the_pause_counts_once(tmp_path, amount, left):
    clerk = Clerk(tmp_path, f"{DEBIT} ; {CREDIT}", WAIT, PAY, context=f"{CONTEXT} {FUNDS}")
    clerk.funds(300)
    clerk.sees()
    assert clerk.sees(DELIVERED, amount=amount) == [f"pay {amount} OLD"]
    assert clerk.values(":Bank :balance ?x") == [left]
    assert ("started over" in str(clerk.say("explain", ":a"))) == (amount != 250)


@pytest.mark.parametrize("first", [COUNT, "eng:subgoal :Sub"])
def test_work_that_used_no_changed_value_is_kept(tmp_path, first):
    clerk = Clerk(tmp_path, first, WAIT, PAY, others=subgoal(COUNT) * (first != COUNT))
    clerk.funds(0)
    clerk.sees()
    assert clerk.sees(DELIVERED, amount=25) == ["pay 25 OLD"]
    assert clerk.values(":Desk :count ?x") == [1]
    assert "took new values" in str(clerk.say("explain", ":a"))


@pytest.mark.parametrize(("more", "amount"), [("", 25), (BLOCKED, 250)])
def test_an_effect_with_no_undo_leaves_it_to_a_person(tmp_path, more, amount):
    clerk = Clerk(tmp_path, DEBIT, WAIT, PAY, context=f"{CONTEXT} {FUNDS}")
    clerk.funds(1000)
    clerk.sees()
    assert clerk.sees(DELIVERED, more, amount=amount) == []
    assert ("blocked" if more else "which is now 25") in str(clerk.say("status"))
    clerk.say("approve", ":a")
    assert clerk.sees(DELIVERED, more, amount=amount) == ["pay 250 OLD"]
    assert clerk.values(":Bank :balance ?x") == [750]


@pytest.mark.parametrize("in_subgoal", [False, True])
@pytest.mark.parametrize(
    ("condition", "effect"),
    [
        ("?x :stage :New", 'eng:assert "?x :stage :Begun"'),
        ("?x :stage :New", 'eng:retract "?x :stage :New"'),
        ("FILTER NOT EXISTS { ?entry :books ?x }", 'eng:assert "[] :books ?x"'),
    ],
)
def test_its_own_effects_are_no_news(tmp_path, condition, effect, in_subgoal):
    first = "eng:subgoal :Sub" if in_subgoal else effect
    clerk = Clerk(tmp_path, first, WAIT, PAY, context=f"{CONTEXT} {condition}", others=subgoal(effect) * in_subgoal)
    clerk.sees(":a :stage :New .")
    assert clerk.sees(":a :stage :New .", DELIVERED) == ["pay 250 OLD"]


OWN_DEBIT = "?x :amount ?a . :Bank :balance ?b BIND(?b - ?a AS ?rest)"


@pytest.mark.parametrize(
    ("first", "others"),
    [
        (f'eng:requires "{OWN_DEBIT}" ; {DEBIT}', ""),
        ("eng:subgoal :Sub", subgoal(DEBIT, more=f'eng:context "{OWN_DEBIT}" ;')),
    ],
)
def test_it_does_not_debit_one_amount_and_pay_another(tmp_path, first, others):
    clerk = Clerk(tmp_path, first, WAIT, PAY, others=others)
    clerk.funds(1000)
    clerk.sees()
    assert clerk.sees(DELIVERED, amount=490) == []
    clerk.say("approve", ":a")
    assert clerk.sees(DELIVERED, amount=490) == ["pay 250 OLD"]
    assert clerk.values(":Bank :balance ?x") == [750]


@pytest.mark.parametrize(
    ("first", "others"),
    [(DEBIT, ""), ("eng:subgoal :Sub", subgoal(DEBIT, key="?x ?rest"))],
)
def test_a_debit_that_its_undo_leaves_is_not_made_again(tmp_path, first, others):
    undo = 'eng:undo [ eng:assert "?x :stage :Cancelled" ]'
    clerk = Clerk(tmp_path, f"{first} ; {undo}", WAIT, PAY, context=f"{CONTEXT} {FUNDS}", others=others)
    clerk.funds(1000)
    clerk.sees()
    assert clerk.sees(DELIVERED, amount=25) == []
    assert "unapproved" in clerk.statuses()
    assert clerk.values(":Bank :balance ?x") == [750]


HARMLESS = f"{ORDER} ; eng:mayRemain true"


@pytest.mark.parametrize(
    ("first", "others"),
    [
        (f"{PAY} ; eng:mayRemain true", ""),
        ("eng:subgoal :Sub ; eng:mayRemain true", subgoal(PAY, key="?x ?amount ?iban")),
    ],
)
def test_a_call_that_may_remain_is_not_made_again_for_a_fresh_start(tmp_path, first, others):
    clerk = Clerk(tmp_path, first, WAIT, PAY, others=others)
    assert clerk.sees() == ["pay 250 OLD"]
    assert clerk.sees(DELIVERED, amount=25) == ["pay 250 OLD"]
    assert "unapproved" in clerk.statuses()


@pytest.mark.parametrize(
    ("first", "others", "paid"),
    [
        ('eng:needsApproval true ; eng:assert "?x :stage :Checked"', "", "pay 250 OLD"),
        (f"eng:needsApproval true ; {HARMLESS}", "", "pay 250 OLD"),
        (
            "eng:subgoal :Sub",
            subgoal(HARMLESS, more='eng:needsApproval true ; eng:context "?x :amount ?amount" ;'),
            "pay 250 OLD",
        ),
    ],
)
def test_new_values_do_not_slip_past_an_earlier_approval(tmp_path, first, others, paid):
    clerk = Clerk(tmp_path, first, WAIT, PAY, others=others)
    clerk.sees()
    clerk.say("approve", ":a")
    before = clerk.sees()
    assert clerk.sees(DELIVERED, amount=490, iban="NEW") == before
    assert "490" in str(clerk.say("status"))
    clerk.say("approve", ":a")
    assert clerk.sees(DELIVERED, amount=490, iban="NEW")[-1] == paid


# Waits


@pytest.mark.parametrize("in_subgoal", [False, True])
@pytest.mark.parametrize(("amount", "calls"), [(250, ["pay 250 OLD"]), (25, ["pay 25 OLD"])])
@pytest.mark.parametrize("condition", ["?x :stage :New", "FILTER NOT EXISTS { ?x :stage :Checked }"])
def test_the_change_that_it_waited_for_is_no_news(tmp_path, condition, amount, calls, in_subgoal):
    wait = 'eng:waitFor "?x :stage :Checked"'
    first = "eng:subgoal :Sub" if in_subgoal else wait
    clerk = Clerk(tmp_path, first, PAY, context=f"{CONTEXT} {condition}", others=subgoal(wait) * in_subgoal)
    clerk.sees(":a :stage :New .")
    assert clerk.sees(":a :stage :Checked .", amount=amount) == calls


def test_a_plan_that_waits_for_a_value_to_change_keeps_the_old_one(tmp_path):
    clerk = Clerk(tmp_path, 'eng:waitFor "?x :amount ?less FILTER(?less < ?amount)"', 'eng:call "refund"')
    clerk.sees()
    assert clerk.sees(amount=25) == ["refund 250"]


def test_a_wait_that_merely_reads_the_value_excuses_nothing(tmp_path):
    clerk = Clerk(tmp_path, 'eng:waitFor "?x :delivered true ; :amount ?now"', PAY)
    clerk.sees()
    assert clerk.sees(DELIVERED, amount=25) == ["pay 25 OLD"]


@pytest.mark.parametrize(("before", "calls"), [((), ["pay 25 NEW"]), ((ORDER,), ["order"])])
@pytest.mark.parametrize(
    ("wait", "context"),
    [
        ("?x :amount ?billed ; :received ?billed", CONTEXT),
        ("?x :amount ?billed ; :received ?billed", "?x :amount ?net ; :from/:iban ?iban BIND(?net + 0 AS ?amount)"),
        ("?s :iban ?account ; :verified ?account", CONTEXT),
    ],
)
def test_a_correction_that_ends_the_wait_is_still_a_correction(tmp_path, wait, context, before, calls):
    clerk, facts = Clerk(tmp_path, *before, f'eng:waitFor "{wait}"', PAY, context=context), ":a :received 25 ."
    clerk.sees(facts)
    assert clerk.sees(facts, ':s :verified "NEW" .', amount=25, iban="NEW") == calls
    assert not before or "NEW" in str(clerk.say("status"))


def test_changes_do_not_put_off_a_time_out(tmp_path):
    clerk = Clerk(tmp_path, f'{WAIT} ; eng:timeout "P3D"^^xsd:dayTimeDuration ; {PAY}')
    for day in range(15, 19):
        clerk.now = f"2026-05-{day}T09:00:00Z"
        clerk.sees(amount=day)
    assert clerk.statuses() == ["failed"]


def test_it_does_not_start_over_for_ever(tmp_path):
    clerk = Clerk(tmp_path, f'eng:waitFor "?x :agreed ?amount" ; {PAY}')
    for amount in range(MOST_STARTS + 1):
        assert clerk.sees(f":a :agreed {amount - 1} .", amount=amount) == []
    assert clerk.statuses() == ["failed"]


@pytest.mark.parametrize(
    ("tasks", "more"),
    [
        ((WAIT, f"{PAY} ; {DEBIT}"), "eng:needsApproval true ;"),
        ((f"eng:needsApproval true ; {PAY}", WAIT, DEBIT), ""),
        ((f"eng:needsApproval true ; {ORDER}", WAIT, f"{PAY} ; {DEBIT}"), ""),
    ],
)
def test_a_shared_balance_asks_nobody_again(tmp_path, tasks, more):
    clerk = Clerk(tmp_path, *tasks, context=f"{CONTEXT} {FUNDS}", more=more)
    clerk.funds(1000)
    clerk.sees()
    clerk.say("approve", ":a")
    for balance in (900, 800):
        clerk.funds(balance)
        clerk.sees()
    assert clerk.sees(DELIVERED)[-1] == "pay 250 OLD"
    assert clerk.values(":Bank :balance ?x") == [550]


def test_an_approved_plan_is_approved_again_for_new_values(tmp_path):
    clerk = Clerk(tmp_path, WAIT, PAY, more="eng:needsApproval true ;")
    clerk.sees()
    clerk.say("approve", ":a")
    clerk.sees()
    assert clerk.sees(DELIVERED, amount=25) == []
    clerk.say("approve", ":a")
    assert clerk.sees(DELIVERED, amount=25) == ["pay 25 OLD"]


# Once a call stands


@pytest.fixture(params=PAUSES)
def ordered(request, tmp_path):
    tasks, others = PAUSES[request.param]
    clerk = Clerk(tmp_path, ORDER, *tasks, others=others)
    assert clerk.sees() == ["order"]
    return clerk


def answer(clerk, verb):
    """Answer as `status` says to."""
    command = next(line.split() for line in str(clerk.say("status")).splitlines() if f"bdi {verb}" in line)
    clerk.say(verb, command[3], fingerprint=command[command.index("--fingerprint") + 1])


def test_a_later_call_with_stale_arguments_waits_for_approval(ordered):
    assert ordered.sees(DELIVERED, amount=25, iban="NEW") == ["order"]
    status = str(ordered.say("status"))
    assert 'It would call "pay" with amount = 250' in status
    assert "It read amount = 250, which is now 25." in status
    assert "NEW" in status
    answer(ordered, "approve")
    assert ordered.sees(DELIVERED, amount=25, iban="NEW") == ["order", "pay 250 OLD"]


def test_an_approval_does_not_cover_a_further_change(ordered):
    ordered.sees(DELIVERED, amount=25)
    answer(ordered, "approve")
    assert ordered.sees(DELIVERED, amount=30) == ["order"]


def test_it_goes_on_by_itself_if_the_correction_is_taken_back(ordered):
    ordered.sees(DELIVERED, amount=25)
    assert ordered.sees(DELIVERED) == ["order", "pay 250 OLD"]


def test_rejecting_and_retrying_pays_the_new_values(ordered):
    ordered.sees(DELIVERED, amount=25)
    answer(ordered, "reject")
    assert ordered.sees(DELIVERED, amount=25) == ["order"]
    ordered.say("retry", ":a")
    assert ordered.sees(DELIVERED, amount=25) == ["order", "pay 25 OLD"]


def test_a_blocked_supplier_holds_back_a_later_call(ordered):
    assert ordered.sees(DELIVERED, BLOCKED) == ["order"]
    assert "blocked" in str(ordered.say("status"))


@pytest.mark.parametrize(
    "condition", ["?s :blocked ?is FILTER(!?is)", "OPTIONAL { ?s :blocked ?is FILTER(?is) } FILTER(!BOUND(?is))"]
)
def test_a_block_holds_back_a_later_call_however_it_is_tested(tmp_path, condition):
    clerk = Clerk(tmp_path, ORDER, WAIT, PAY, context=f"?x :amount ?amount ; :from ?s . ?s :iban ?iban . {condition}")
    clerk.sees(":s :blocked false .")
    assert clerk.sees(DELIVERED, BLOCKED) == ["order"]
    assert clerk.sees(DELIVERED, ":s :blocked false .") == ["order", "pay 250 OLD"]


def test_an_answer_to_what_has_changed_again_is_refused(tmp_path):
    clerk = Clerk(tmp_path, ORDER, WAIT, PAY)
    clerk.sees()
    clerk.sees(DELIVERED, amount=25)
    clerk.load(f':a :state :Open ; :amount 30 ; :from :s . :s :iban "OLD" . {DELIVERED}')
    with pytest.raises(InputError, match="out of date"):
        clerk.say("approve", ":a")


def test_a_condition_that_gave_no_argument_asks_nobody(tmp_path):
    clerk = Clerk(tmp_path, ORDER, WAIT, PAY, context=f"{CONTEXT} :Depot :stock ?stock FILTER(?stock > 0)")
    clerk.sees(":Depot :stock 1 .")
    assert clerk.sees(":Depot :stock 0 .", DELIVERED) == ["order", "pay 250 OLD"]


def test_an_undo_is_never_held_back(tmp_path):
    clerk = Clerk(tmp_path, f'{PAY} ; eng:undo [ {WAIT} ; eng:call "refund" ]', 'eng:requires "?x :fine true"')
    clerk.sees()
    assert clerk.sees(DELIVERED, BLOCKED, amount=25) == ["pay 250 OLD", "refund 250"]


def test_a_cancelled_action_is_in_doubt_and_others_are_served(tmp_path):
    clerk = Clerk(tmp_path, 'eng:call "cancelled"', context="?x :state :Open")
    assert clerk.sees(":b :state :Open .") == ["served"]
    assert clerk.statuses() == ["in-doubt"]


@pytest.mark.parametrize("lines", [3, 100])
def test_a_subgoal_that_checked_a_total_is_not_passed_off_as_having_seen_the_new_one(tmp_path, lines):
    total = "{ SELECT ?x (SUM(?n) AS ?%s) { ?x :line ?l . ?l :net ?n } GROUP BY ?x }"
    check = subgoal('eng:assert "?x :stage :Checked"', more=f'eng:context "{total % "sum"} FILTER(?sum < 9000)" ;')
    context = f"?x :from/:iban ?iban {total % 'amount'}"
    clerk = Clerk(tmp_path, "eng:subgoal :Sub", WAIT, PAY, context=context, others=check)
    invoice = "".join(f":a :line :l{n} . :l{n} :net {50 + n % 50} . " for n in range(1, lines)) + ":a :line :l0 ."
    clerk.sees(invoice, ":l0 :net 1 .")
    assert clerk.sees(invoice, ":l0 :net 2 .", DELIVERED) == []
    assert clerk.statuses() == ["unapproved", "achieved"]


APPROVED_PAY = f"{PAY} ; eng:needsApproval true"


@pytest.mark.parametrize("in_subgoal", [False, True])
def test_a_fresh_try_that_would_debit_twice_must_be_meant(tmp_path, in_subgoal):
    tasks, context = (DEBIT, APPROVED_PAY), f"{CONTEXT} {FUNDS}"
    others = subgoal(*tasks, more=f'eng:context "{context}" ;') * in_subgoal
    clerk = Clerk(tmp_path, *(["eng:subgoal :Sub"] if in_subgoal else tasks), context=context, others=others)
    clerk.funds(1000)
    clerk.sees()
    clerk.say("reject", ":a")
    clerk.run()
    assert "--again" in str(clerk.say("status"))
    with pytest.raises(InputError, match=r"changed :balance, and no undo .* --again"):
        clerk.say("retry", ":a")
    clerk.run()
    assert clerk.values(":Bank :balance ?x") == [750]
    clerk.say("retry", ":a", again=True)
    clerk.run()
    assert clerk.values(":Bank :balance ?x") == [500]


@pytest.mark.parametrize(
    ("tasks", "left"),
    [([f"{DEBIT} ; {CREDIT}"], 750), ([ORDER, DEBIT], 750), ([f"{DEBIT} ; eng:mayRemain true"], 500)],
)
def test_a_retry_makes_a_debit_again_only_if_it_was_undone_or_may_remain(tmp_path, tasks, left):
    clerk = Clerk(tmp_path, *tasks, APPROVED_PAY, context=f"{CONTEXT} {FUNDS}")
    clerk.funds(1000)
    clerk.sees()
    for verb in ("reject", "retry", "approve"):
        clerk.say(verb, ":a")
        clerk.run()
    assert (clerk.calls[-1], clerk.values(":Bank :balance ?x")) == ("pay 250 OLD", [left])
