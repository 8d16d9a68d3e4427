"""What a started plan is going to spend, fill or take is held for it."""

import pytest

from bdi_engine import ActionFailed
from tests.acting.office import plan
from tests.acting.switchboard import BASICS
from tests.stories import tell, values, write_agent

FUNDS = "?x :amount ?amount . :Bank :balance ?b FILTER(?amount <= ?b) BIND(?b - ?amount AS ?rest)"
PAY, DEBIT, WAIT = 'eng:call "pay"', 'eng:assert ":Bank :balance ?rest"', 'eng:waitFor "?x :ok true"'
MAIL = 'eng:call "mail"'
UNCHECKED = "?x :amount ?amount . :Bank :balance ?b BIND(?b - ?amount AS ?rest)"


def paying(*tasks, context=FUNDS, more="", name=":P"):
    return plan(name, *(tasks or [f"{PAY} ; {DEBIT}"]), more=f'eng:context "{context}" ; {more}')


def bills(desk, balance=None, more="", **amounts):
    if balance is not None:
        tell(desk.agent, f":Bank :balance {balance} .", source="bank")
    tell(desk.agent, " ".join(f":{name} :state :Open ; :amount {n} ." for name, n in amounts.items()) + more)
    return desk.step()


def balance(desk):
    (value,) = values(desk.agent, ":Bank :balance ?x")
    return value


def is_clear(desk):
    journal = desk.agent.mind.journal
    return not (journal.reservations or journal.drifts or "reserved" in journal.header)


def test_thirty_two_payments_from_one_account_run_at_once(board):
    desk, amounts = board(paying(), concurrency=32), {f"n{n:02}": n + 1 for n in range(32)}
    assert len(bills(desk, 1000, **amounts)) == 32
    for call in reversed(list(desk.calls)):
        desk.end(call)
        assert (desk.report.notes, desk.report.problems) == ([], [])
    assert (balance(desk), is_clear(desk)) == (1000 - sum(amounts.values()), True)


LIMITS = {
    "a balance": (paying(), ":Bank :balance 100 ."),
    "by a path": (
        paying(context=FUNDS.replace(":Bank :balance", ":Us :bank/:balance")),
        ":Us :bank :Bank . :Bank :balance 100 .",
    ),
    "booked by a later task": (paying(PAY, DEBIT), ":Bank :balance 100 ."),
    "read again by a later task": (
        paying(PAY, 'eng:requires ":Bank :balance ?n BIND(?n - ?amount AS ?m)" ; eng:assert ":Bank :balance ?m"'),
        ":Bank :balance 100 .",
    ),
    "read by the task": (paying(f'eng:requires "{FUNDS}" ; {PAY} ; {DEBIT}', context=""), ":Bank :balance 100 ."),
    "retracted and asserted": (
        paying(
            f'{PAY} ; eng:retract ":Till :cash ?b" ; eng:assert ":Till :cash ?rest"',
            context=FUNDS.replace(":Bank :balance", ":Till :cash"),
        ),
        ":Till :cash 100 .",
    ),
    "a sum": (
        paying(
            f'{PAY} ; eng:assert "?x :spent ?amount"',
            context="?x :amount ?amount { SELECT (SUM(?a) AS ?s) { [] :spent ?a } } FILTER(?s + ?amount <= 100)",
        ),
        ":Bank :balance 0 .",
    ),
    "a sum that a rule keeps": (
        paying(
            f'{PAY} ; eng:assert "?x :spent ?amount"',
            context="?x :amount ?amount FILTER NOT EXISTS { :Budget :tight true }",
        )
        + ':R a eng:Rule ; eng:when "{ SELECT (SUM(?a) AS ?s) { [] :spent ?a } } FILTER(?s > 60)" ;'
        + ' eng:then ":Budget :tight true" .',
        ":Bank :balance 0 .",
    ),
    "a guardrail": (
        paying(context=UNCHECKED)
        + ":S a sh:NodeShape ; sh:targetNode :Bank ; sh:property [ sh:path :balance ; sh:minInclusive 0 ] .",
        ":Bank :balance 100 .",
    ),
}


@pytest.mark.parametrize("kind", LIMITS)
@pytest.mark.parametrize("answer", [None, ActionFailed()])
def test_a_limit_holds_while_calls_are_under_way(board, kind, answer):
    turtle, facts = LIMITS[kind]
    desk = board(turtle, concurrency=9)
    tell(desk.agent, facts, source="bank")
    assert bills(desk, a=40, b=40, c=40) == ["pay a", "pay b"]
    assert desk.end("pay b") == []
    assert desk.end("pay a", answer) == ["pay c"] * bool(answer)
    if answer:
        desk.end("pay c")
    assert is_clear(desk)
    assert values(desk.agent, "{ :Bank :balance ?x } UNION { :Till :cash ?x }") == [0 if "sum" in kind else 20]


def test_money_that_is_yet_to_come_in_is_not_spent(board):
    desk = board(paying(), concurrency=9)
    assert bills(desk, 100, a=-100, b=80, c=80) == ["pay a", "pay b"]
    assert desk.end("pay a") == ["pay c"]


def test_doubt_holds_its_amount_across_a_restart_and_no_more(board):
    desk = board(paying())
    bills(desk, 100, a=60)
    desk.reopen()
    assert bills(desk, a=60, b=50, c=30) == ["pay c"]
    desk.end("pay c")
    desk.agent.resolve("a", done=True)
    assert (desk.step(), balance(desk), desk.report.notes, is_clear(desk)) == ([], 10, [], True)


@pytest.mark.parametrize(("reported", "left"), [(500, 380), (920, 800)])
def test_a_balance_that_is_reported_during_calls_loses_no_debit(board, reported, left):
    desk = board(paying(f'{PAY} ; eng:assert "?x :state :Paid . :Bank :balance ?rest"'), concurrency=9)
    bills(desk, 1000, a=30, b=30)
    bills(desk, reported, a=30, b=30, c=30, d=30)
    for name in "cadb":
        desk.end(f"pay {name}")
    assert balance(desk) == left


def test_a_pause_holds_until_the_desire_is_dropped(board):
    desk = board(paying(WAIT, f"{PAY} ; {DEBIT}"))
    assert bills(desk, 100, ":b :ok true .", a=80, b=80) == []
    desk.reopen()
    assert (desk.step(), desk.status("b")) == ([], "pending")
    assert bills(desk, None, ":b :ok true .", b=80) == ["pay b"]


def test_when_less_is_left_than_was_held_the_more_urgent_goes_first(board):
    desk = board(paying(WAIT, f"{PAY} ; {DEBIT}"), concurrency=9)
    bills(desk, 200, ":b :urgency 0.9 .", a=80, b=80)
    assert bills(desk, 100, ":b :urgency 0.9 . :a :ok true .", a=80, b=80) == []
    assert bills(desk, 100, ":b :urgency 0.9 ; :ok true . :a :ok true .", a=80, b=80) == ["pay b"]
    assert bills(desk, 160, ":b :urgency 0.9 ; :ok true . :a :ok true .", a=80, b=80) == ["pay a"]


def test_an_undo_that_puts_the_old_value_back_gives_back_only_its_own_debit(board):
    desk = board(paying(f'{DEBIT} ; eng:undo [ eng:assert ":Bank :balance ?b" ]', PAY), concurrency=9)
    bills(desk, 100, a=10, b=20)
    desk.end("pay b")
    desk.end("pay a", ActionFailed())
    assert balance(desk) == 80


def test_a_call_is_booked_although_its_desire_was_dropped_meanwhile(board):
    desk = board(paying(PAY, DEBIT))
    bills(desk, 100, a=10)
    tell(desk.agent, ":a :state :Cancelled .")
    desk.end("pay a")
    assert (balance(desk), is_clear(desk)) == (90, True)


@pytest.mark.parametrize(
    ("claim", "taken", "axiom"),
    [
        ("?x :seat ?seat", "[] :seat ?seat", ""),
        ("?seat :booking ?reference", "?seat :booking []", ":booking a owl:FunctionalProperty ."),
        ("[] :for ?seat", "[] :for ?seat", ""),
        ("?x :seat ?seat", "?seat :takenBy []", ":seat owl:inverseOf :takenBy ."),
    ],
)
def test_a_seat_is_given_once(board, claim, taken, axiom):
    context = f"?seat a :Seat FILTER NOT EXISTS {{ {taken} }}"
    desk = board(
        paying(f'{PAY} ; eng:assert "{claim}"', context=context, more='eng:orderBy "?seat" ;') + axiom, concurrency=9
    )
    assert bills(desk, None, ":s1 a :Seat . :s2 a :Seat .", a=1, b=1, c=1) == ["pay a", "pay b"]
    assert (desk.end("pay b", {"reference": "R"}), desk.end("pay a", ActionFailed())) == ([], ["pay c"])
    assert [desk.arguments[f"pay {name}"]["seat"] for name in "abc"] == ["s1", "s2", "s1"]


def test_work_goes_to_whoever_will_have_the_least(board):
    context = "?seat :balance ?load BIND(?load + 1 AS ?more)"
    desk = board(
        paying(f'{PAY} ; eng:assert "?seat :balance ?more"', context=context, more='eng:orderBy "?load" ;'),
        concurrency=9,
    )
    bills(desk, None, ":s1 :balance 0 . :s2 :balance 0 .", a=1, b=1, c=1, d=1)
    assert sorted(given["seat"] for given in desk.arguments.values()) == ["s1", "s1", "s2", "s2"]


@pytest.mark.parametrize(
    ("context", "effect"),
    [
        (":Bank :balance ?n BIND(?n + 1 AS ?number)", ":Bank :balance ?number"),
        ("{ SELECT (MAX(?n) + 1 AS ?number) { [] :balance ?n } }", "?x :balance ?number"),
    ],
)
def test_a_number_that_is_passed_on_is_not_given_twice(board, context, effect):
    fallback = plan(":Other", 'eng:assert "?x :state :Skipped"', more="eng:priority -1 ;")
    desk = board(paying(f'{PAY} ; eng:assert "{effect}"', context=context) + fallback, concurrency=9)
    assert [bills(desk, 0, a=1, b=1, c=1), desk.end("pay a"), desk.end("pay b")] == [["pay a"], ["pay b"], ["pay c"]]
    assert [desk.arguments[call]["number"] for call in desk.calls] == [1, 2, 3]


def test_calls_that_set_one_value_take_turns(board):
    desk = board(paying(f'{PAY} ; eng:assert ":Bank :balance ?amount"', context="?x :amount ?amount"), concurrency=9)
    assert [bills(desk, 0, a=1, b=2), desk.end("pay a"), desk.end("pay b"), balance(desk)] == [
        ["pay a"],
        ["pay b"],
        [],
        2,
    ]


def test_a_lesser_plan_is_taken_for_a_long_hold_and_explained(board):
    fallback = plan(":Borrow", 'eng:assert "?x :state :Borrowed"', more="eng:priority -1 ;")
    desk = board(paying(WAIT, f"{PAY} ; {DEBIT}") + fallback)
    bills(desk, 100, a=80, b=80)
    assert values(desk.agent, "?x :state :Borrowed") == ["b"]
    assert "held for" in str(desk.agent.explain("b"))


def test_a_subgoal_does_not_yield_to_its_own_parent(board):
    inner = ':Sub a bdi:Goal ; eng:forEach "?x" . ' + plan(":I", PAY, goal=":Sub", more=f'eng:context "{FUNDS}" ;')
    desk = board(paying(WAIT, "eng:subgoal :Sub", DEBIT) + inner)
    bills(desk, 100, a=80)
    assert bills(desk, None, ":a :ok true .", a=80) == ["pay a"]


WAITING = {
    "a plan's approval": (paying(more="eng:needsApproval true ;"), "", ("reject", "wages"), ("approve", "wages")),
    "a task's approval": (
        paying(f"eng:needsApproval true ; {PAY} ; {DEBIT}"),
        "",
        ("reject", "wages"),
        ("approve", "wages"),
    ),
    "judgement": (paying(), ':Handle eng:guidance "Think." .', None, ("decide", "wages", "P")),
}
TREATS = ':Treat a bdi:Goal ; eng:forEach "?x" ; eng:when "?x a :Treat" ; eng:urgency URGENCY . ' + plan(
    ":T", f"{PAY} ; {DEBIT}", goal=":Treat", more=f'eng:context "{FUNDS}" ;'
)
FLOWERS = ":flowers a :Treat ; :amount 200 ."


@pytest.mark.parametrize(("kind", "agrees"), [(kind, n) for kind in WAITING for n in (0, 1) if WAITING[kind][2 + n]])
def test_a_desire_that_waits_for_a_person_keeps_its_place(board, kind, agrees):
    turtle, more, *answers = WAITING[kind]
    desk = board(turtle + more + TREATS.replace("URGENCY", "0.1"))
    assert bills(desk, 1000, FLOWERS, wages=900) == []
    desk.reopen()
    verb, *arguments = answers[agrees]
    getattr(desk.agent, verb)(*arguments)
    assert desk.step() == ["pay wages" if agrees else "pay flowers"]


def test_a_more_urgent_desire_may_take_what_a_place_holds(board):
    desk = board(paying(more="eng:needsApproval true ;") + TREATS.replace("URGENCY", "0.9"))
    bills(desk, 1000, wages=900)
    assert bills(desk, None, FLOWERS, wages=900) == ["pay flowers"]


def test_a_desire_that_waits_for_room_keeps_its_place(board):
    desk = board(
        paying() + TREATS.replace("URGENCY", "0.1").replace('"pay"', '"buy"'), {"pay": {}, "buy": {"concurrency": 1}}
    )
    assert bills(desk, 1000, FLOWERS, a=1, wages=900) == ["pay a"]
    assert (desk.end("pay a"), desk.end("pay wages", ActionFailed())) == (["pay wages"], ["buy flowers"])


def test_a_new_agent_file_sees_what_older_intentions_will_spend(board):
    desk = board(paying(WAIT, f'{PAY} ; eng:assert "?x :spent ?amount"', context="?x :amount ?amount"))
    bills(desk, a=80)
    write_agent(desk.folder, BASICS + LIMITS["a sum"][0])
    desk.reopen()
    assert bills(desk, None, ":b :urgency 1 .", a=80, b=80, c=20) == ["pay c"]


def test_many_holds_that_end_one_by_one_are_no_livelock(board):
    wait = f'{WAIT} ; eng:timeout "PT1H"^^xsd:duration'
    desk = board(paying(wait, f"{PAY} ; {DEBIT}"))
    small = {f"n{n}": 1 for n in range(30)}
    bills(desk, 30, **small)
    bills(desk, None, ":all :urgency 1 ; :ok true .", all=30, **small)
    desk.agent.now = "2026-05-15T11:00:00Z"
    assert desk.step() == ["pay all"]


def subgoal(*tasks, context):
    return ':Sub a bdi:Goal ; eng:forEach "?x" . ' + plan(":I", *tasks, goal=":Sub", more=f'eng:context "{context}" ;')


CHECK, SUB = "?x :amount ?amount . :Bank :balance ?b FILTER(?amount <= ?b)", "eng:subgoal :Sub"
SHARED_WORK = {
    "checked below, booked above": paying(SUB, DEBIT, context=UNCHECKED) + subgoal(PAY, context=CHECK),
    "checked above, booked below": paying(f'eng:requires "{CHECK}"', SUB, context="")
    + subgoal(f"{PAY} ; {DEBIT}", context=UNCHECKED),
}


@pytest.mark.parametrize("kind", SHARED_WORK)
def test_a_limit_holds_when_a_plan_shares_the_work_with_its_subgoal(board, kind):
    desk = board(SHARED_WORK[kind], concurrency=9)
    assert bills(desk, 100, a=40, b=40) == ["pay a", "pay b"]
    assert bills(desk, None, ":c :urgency 1 .", a=40, b=40, c=40) == []
    assert (desk.end("pay b"), desk.end("pay a", ActionFailed()), desk.end("pay c")) == ([], ["pay c"], [])
    assert (balance(desk), is_clear(desk)) == (20, True)


def test_a_hold_for_the_call_of_a_subgoal_is_waited_out(board):
    fallback = plan(":Borrow", 'eng:assert "?x :state :Borrowed"', more="eng:priority -1 ;")
    desk = board(paying(SUB, DEBIT) + subgoal(PAY, context="") + fallback, concurrency=9)
    assert (bills(desk, 100, a=80, b=80), desk.end("pay a", ActionFailed())) == (["pay a"], ["pay b"])


def test_an_urgent_intention_that_yields_does_not_hold_up_the_one_that_it_yields_to(board):
    desk = board(paying(WAIT, f'eng:requires "{FUNDS}" ; {PAY} ; {DEBIT}', context=""))
    bills(desk, 100, a=80)
    assert bills(desk, None, ":b :urgency 1 ; :ok true .", a=80, b=80) == []
    assert bills(desk, None, ":b :urgency 1 ; :ok true . :a :ok true .", a=80, b=80) == ["pay a"]


def rereading(new):
    return f'eng:requires ":Bank :balance ?n BIND({new} AS ?rest)" ; {DEBIT}'


SPENT = "?x :amount ?amount { SELECT (SUM(?a) AS ?s) { [] :spent ?a } } FILTER(COALESCE(?s, 0) + ?amount <= 100)"
UNKNOWN = {
    "what the bank charged": paying(PAY, rereading("?n - ?charged"), context=CHECK),
    "a rounded debit": paying(PAY, rereading("ROUND(?n - ?amount)"), context=CHECK),
    "a debit by a later subgoal": paying(PAY, SUB, context=CHECK) + subgoal(DEBIT, context=UNCHECKED),
    "a sum of what is read later": paying(
        PAY, 'eng:requires "?x :amount ?again" ; eng:assert "?x :spent ?again"', context=SPENT
    ),
    "a sum of results": paying(f'{PAY} ; eng:assert "?x :spent ?charged"', context=SPENT),
    **{
        f"a sum of what a result says {test}": paying(
            f'{PAY} ; eng:assert "?x :spent ?amount ; :fee ?charged"',
            context=SPENT.replace(":spent ?a", f":spent ?a ; :fee {test}"),
        )
        for test in ("40", "?f FILTER(?f = 40)", "?f FILTER(?f IN (40, 41))", "?f FILTER(isLiteral(?f))")
    },
    "a rule on a result": paying(
        f'{PAY} ; eng:assert "?x :fee ?charged"', context=SPENT.replace(":spent ?a", ":booked true ; :amount ?a")
    )
    + ':R a eng:Rule ; eng:when "?x :fee 40" ; eng:then "?x :booked true" .',
}


@pytest.mark.parametrize("kind", UNKNOWN)
def test_plans_take_turns_for_what_cannot_be_worked_out_before_the_call(board, kind):
    desk = board(UNKNOWN[kind], concurrency=9)
    assert bills(desk, 100, a=40, b=40, c=40) == ["pay a"]
    assert "Held for" in str(desk.agent.why_not("b"))
    assert desk.end("pay a", {"charged": 40}) == ["pay b"]
    desk.reopen()
    assert desk.step() == []
    desk.agent.resolve("b", done=False)
    assert (desk.step(), desk.end("pay c", {"charged": 40}), is_clear(desk)) == (["pay c"], [], True)


def test_two_plans_that_book_after_their_calls_do_not_wait_for_each_other(board):
    desk = board(paying(PAY, rereading("ROUND(?n - ?amount)"), context="?x :amount ?amount"), concurrency=9)
    assert bills(desk, 100, a=10, b=20) == ["pay a", "pay b"]
    assert (desk.end("pay b"), desk.end("pay a"), balance(desk), is_clear(desk)) == ([], [], 70, True)


TWIN = "?x :amount ?n . ?other :amount ?n ; :paid true"
GOALS = {
    "a limit": 'eng:when "?x :amount ?a . :Bank :balance ?b FILTER(?a <= ?b)"',
    "not wanted twice": f'eng:when "?x :amount [] FILTER NOT EXISTS {{ {TWIN} }}"',
    "achieved by its twin": f'eng:when "?x :amount []" ; eng:achieved "{TWIN}"',
}


@pytest.mark.parametrize("kind", GOALS)
@pytest.mark.parametrize("answer", [None, ActionFailed()])
def test_a_desire_waits_for_a_call_of_its_goal_that_would_end_it(board, kind, answer):
    basics = f':balance a owl:FunctionalProperty . :Handle a bdi:Goal ; eng:forEach "?x" ; {GOALS[kind]} .'
    turtle = paying(f'{PAY} ; eng:assert ":Bank :balance ?rest . ?x :paid true"', context=UNCHECKED)
    desk = board(turtle, basics=basics, concurrency=9)
    assert bills(desk, 100, a=60, b=60, c=10) == ["pay a", "pay c"]
    assert "might no longer be wanted" in str(desk.agent.why_not("b"))
    assert desk.end("pay a", answer) == ["pay b"] * bool(answer)


@pytest.mark.parametrize("kind", GOALS)
@pytest.mark.parametrize("answer", [None, ActionFailed(), TimeoutError()])
def test_two_goals_do_not_both_pay_for_one_thing(board, kind, answer):
    basics = ":balance a owl:FunctionalProperty ."
    basics += "".join(f'{goal} a bdi:Goal ; eng:forEach "?x" ; {GOALS[kind]} .' for goal in (":Handle", ":Urgent"))
    effect, context = 'eng:assert ":Bank :balance ?rest . ?x :paid true"', f'eng:context "{UNCHECKED}" ;'
    turtle = plan(":P", f"{PAY} ; {effect}", more=context)
    turtle += plan(":Q", f'eng:call "wire" ; {effect}', goal=":Urgent", more=context)
    desk = board(turtle, ("pay", "wire"), basics=basics, concurrency=9)
    assert bills(desk, 100, a=60) == ["pay a"]
    assert desk.end("pay a", answer) == ["wire a"] * isinstance(answer, ActionFailed)


@pytest.mark.parametrize("kind", GOALS)
@pytest.mark.parametrize("pause", [WAIT, "eng:needsApproval true"])
def test_a_call_that_stands_and_is_not_yet_booked_is_not_made_for_a_twin(board, kind, pause):
    basics = f':balance a owl:FunctionalProperty . :Handle a bdi:Goal ; eng:forEach "?x" ; {GOALS[kind]} .'
    turtle = paying(PAY, f'{pause} ; eng:assert ":Bank :balance ?rest . ?x :paid true"', context=UNCHECKED)
    desk = board(turtle, basics=basics)
    assert (bills(desk, 100, a=60, b=60), desk.end("pay a")) == (["pay a"], [])
    desk.reopen()
    assert desk.step() == []
    assert "might no longer be wanted" in str(desk.agent.why_not("b"))
    tell(desk.agent, ":a :ok true .", source="confirmations") if pause == WAIT else desk.agent.approve("a")
    assert (desk.step(), desk.status("b") in ("achieved", "dropped"), is_clear(desk)) == ([], True, True)


FLOOR = ":S a sh:NodeShape ; sh:targetNode :Bank ; sh:property [ sh:path :balance ; sh:minInclusive 0 ] ."


@pytest.mark.parametrize("pause", [WAIT, "eng:needsApproval true"])
def test_a_guardrail_counts_the_debits_that_are_booked_only_after_a_pause(board, pause):
    desk = board(paying(PAY, f"{pause} ; {DEBIT}", context=UNCHECKED) + FLOOR)
    assert bills(desk, 100, a=40, b=40, c=40, d=101) == ["pay a"]
    assert (desk.end("pay a"), desk.end("pay b"), desk.status("d")) == (["pay b"], [], "failed")
    assert "would break a guardrail" in str(desk.agent.why_not("c"))


def test_a_guardrail_does_not_judge_early_what_a_plan_is_going_to_wait_for(board):
    funded = 'eng:waitFor ":Bank :balance ?now FILTER(?now >= ?amount)"'
    confirmed = ":T a sh:NodeShape ; sh:targetSubjectsOf :paid ; sh:property [ sh:path :ok ; sh:minCount 1 ] ."
    tasks = PAY, f'{WAIT} ; eng:assert "?x :paid true"', funded, DEBIT
    assert bills(board(paying(*tasks, context=UNCHECKED) + FLOOR + confirmed), 0, a=40) == ["pay a"]


def test_a_guardrail_does_not_charge_an_earlier_call_with_the_debit_of_a_later_one(board):
    desk = board(paying(MAIL, WAIT, f"{PAY} ; {DEBIT}", context=UNCHECKED) + FLOOR, ("mail", "pay"))
    assert (bills(desk, 0, a=40), desk.end("mail a")) == (["mail a"], [])
    assert bills(desk, 100, ":a :ok true .", a=40) == ["pay a"]


def test_a_total_that_the_reservations_of_others_exceed_does_not_excuse_one_more(board):
    total = "SELECT $this { { SELECT (SUM(?a) AS ?s) { ?x <https://example.org/spent> ?a } } FILTER(?s > 100) }"
    shape = f':S a sh:NodeShape ; sh:targetNode :Bank ; sh:sparql [ sh:select "{total}" ] .'
    turtle = paying(MAIL, f'{PAY} ; eng:assert "?x :spent ?amount"', context="?x :amount ?amount") + shape
    desk = board(turtle, ("mail", "pay"), concurrency=9)
    for call in bills(desk, 0, a=40, b=40, c=40, d=40):
        desk.end(call)
    assert sum(call.startswith("pay") for call in desk.calls) == 2


ENOUGH = 'eng:waitFor ":Bank :balance ?now FILTER(?amount <= ?now)"'


@pytest.mark.parametrize(("context", "test"), [(FUNDS, WAIT), (UNCHECKED, ENOUGH), ("", f'eng:waitFor "{FUNDS}"')])
def test_a_call_that_stands_does_not_excuse_a_later_debit_from_its_limit(board, context, test):
    desk = board(paying(MAIL, test, f'eng:waitFor "?x :go true" ; {PAY} ; {DEBIT}', context=context), ("mail", "pay"))
    assert (bills(desk, 100, ":a :ok true .", a=60), desk.end("mail a")) == (["mail a"], [])
    assert (bills(desk, 10, ":a :ok true ; :go true .", a=60), desk.status("a")) == ([], "unapproved")
    assert "100, which is now 10" in str(desk.agent.status())
    assert bills(desk, 70, ":a :ok true ; :go true .", a=60) == ["pay a"]
    assert (desk.end("pay a"), balance(desk)) == ([], 10)


@pytest.mark.parametrize("is_over", [False, True])
def test_a_retry_does_not_spend_what_another_has_taken_meanwhile(board, is_over):
    desk = board(paying(MAIL, f"{PAY} ; {DEBIT}"), ("mail", "pay"), concurrency=9)
    assert (bills(desk, 100, a=60, b=60), desk.end("mail a")) == (["mail a"], ["pay a"])
    assert (desk.end("pay a", ActionFailed()), desk.end("mail b")) == (["mail b"], ["pay b"])
    desk.end("pay b") if is_over else None
    desk.agent.retry("a")
    assert desk.step() == []
    assert ("which is now 40" if is_over else "Held for") in str(desk.agent.why_not("a"))
    desk.end("pay b") if not is_over else None
    assert (desk.calls.count("pay a"), desk.status("a"), balance(desk)) == (1, "unapproved", 40)


@pytest.mark.parametrize(
    ("wait", "spent"), [(ENOUGH, ""), (f'eng:waitFor "{SPENT}"', ". ?x :spent ?amount")], ids=["balance", "sum"]
)
def test_those_that_could_each_pass_a_wait_for_money_do_not_all_pay(board, wait, spent):
    tasks = MAIL, f'{wait} ; {PAY} ; eng:assert ":Bank :balance ?rest {spent}"'
    desk = board(paying(*tasks, context=UNCHECKED), {"mail": {"concurrency": 9}, "pay": {}})
    for call in bills(desk, 100, **dict.fromkeys("abcdef", 40)):
        desk.end(call)
    for place in (6, 7):
        desk.end(desk.calls[place])
    assert (len(desk.calls), balance(desk)) == (8, 20)


CLOSED = 'eng:assert "?x :state :Closed"'


@pytest.mark.parametrize("answer", [None, TimeoutError()])
def test_what_a_plan_will_do_after_a_wait_holds_up_no_other_goal(board, answer):
    cancel = ':Cancel a bdi:Goal ; eng:forEach "?x" ; eng:when "?x :state :Open ; :late true" .'
    cancel += plan(":Stop", f'eng:call "cancel" ; {CLOSED}', goal=":Cancel")
    desk = board(paying(PAY, f"{WAIT} ; {CLOSED}", context="") + cancel, ("pay", "cancel"))
    assert (bills(desk, None, a=1), desk.end("pay a", answer)) == (["pay a"], [])
    assert bills(desk, None, ":a :late true .", a=1) == ["cancel a"]


@pytest.mark.parametrize(("key", "more"), [("?x ?incident", ""), ("?x", "; eng:mayRemain true")])
def test_all_on_call_are_paged_although_one_answer_would_do(board, key, more):
    basics = f':Handle a bdi:Goal ; eng:forEach "{key}" ; eng:when "?incident :state :Open ; :for ?x" .'
    tasks = f"{PAY} {more}", 'eng:waitFor "?x :ok true" ; eng:retract "?incident :state :Open"'
    desk = board(paying(*tasks, context="?incident :for ?x"), basics=basics)
    assert bills(desk, None, ":fire :state :Open ; :for :a , :b .") == ["pay a"]
    assert desk.end("pay a") == ["pay b"]


def test_a_twin_waits_to_learn_the_state_that_a_call_returns(board):
    when = "?x :amount ?n FILTER NOT EXISTS { ?other :amount ?n ; :result 'booked' }"
    basics = f':Handle a bdi:Goal ; eng:forEach "?x" ; eng:when "{when}" .'
    desk = board(paying(f'{PAY} ; eng:assert "?x :result ?state"', context=""), basics=basics, concurrency=9)
    assert bills(desk, None, a=60, b=60, c=10) == ["pay a", "pay c"]
    assert (desk.end("pay a", {"state": "booked"}), desk.status("b")) == ([], "dropped")


def test_a_result_of_which_only_the_presence_is_asked_holds_up_nobody(board):
    context = "{ SELECT (COUNT(*) AS ?n) { [] :receipt ?receipt } } FILTER(?n < 2)"
    desk = board(paying(f'{PAY} ; eng:assert "?x :receipt ?number"', context=context), concurrency=9)
    assert bills(desk, None, a=1, b=1, c=1) == ["pay a", "pay b"]


@pytest.mark.parametrize("large", "abc")
@pytest.mark.parametrize(("opening", "amount"), [(0, 5000), (100, 5000), (100, 80)])
def test_a_plan_that_waits_holds_no_money_that_is_not_left_for_it(board, large, opening, amount):
    desk = board(paying(WAIT, f'eng:waitFor "{FUNDS}" ; {PAY} ; {DEBIT}', context=""))
    bills(desk, opening, wages=60)
    assert bills(desk, None, wages=60, **{large: amount}) == []
    assert bills(desk, 100, ":wages :ok true .", wages=60, **{large: amount}) == ["pay wages"]


def test_an_alarm_does_not_wait_for_the_call_that_would_make_it_needless(board):
    alarm = ':Alarm a bdi:Goal ; eng:forEach "?x" ; eng:when "?x :amount [] FILTER NOT EXISTS { ?x :paid true }" ;'
    alarm += " eng:urgency 0.1 . " + plan(":Page", 'eng:call "page"', goal=":Alarm")
    desk = board(paying(f'{PAY} ; eng:assert "?x :paid true"') + alarm, ("pay", "page"), concurrency=9)
    assert bills(desk, 100, a=1) == ["page a", "pay a"]


def test_a_seat_that_is_found_by_its_state_is_free_again_when_a_call_is_refused(board):
    desk = board(paying(f'{PAY} ; eng:assert "?seat :state :Taken"', context="?seat :state :Free"), concurrency=9)
    assert bills(desk, None, ":s1 :state :Free .", a=1, b=1) == ["pay a"]
    assert "Held for" in str(desk.agent.why_not("b"))
    assert desk.end("pay a", ActionFailed()) == ["pay b"]


def test_a_rehearsal_after_a_crash_knows_that_a_call_is_in_doubt(board):
    desk = board(paying())
    bills(desk, 100, a=60)
    desk.reopen()
    with desk.agent.rehearsal():
        assert "in doubt" in str(desk.agent.run())


def test_a_guardrail_holds_although_the_open_calls_alone_would_break_it(board):
    shape = ":S a sh:NodeShape ; sh:targetNode :Bank ; sh:property [ sh:path :paid ; sh:maxCount 1 ] ."
    turtle = paying('eng:call "check"', f'{PAY} ; eng:assert ":Bank :paid ?x"', context="") + shape
    desk = board(turtle, ("check", "pay"), concurrency=9)
    assert len(bills(desk, a=1, b=1, c=1, d=1)) == 4
    for name in "abcd":
        desk.end(f"check {name}")
    assert len([call for call in desk.calls if call.startswith("pay")]) == 1


@pytest.mark.parametrize(
    ("start", "new"),
    [("3000.37e0", "?b - ?amount * 1.013"), ("0.1e0", "?b + ?amount * 1.013"), ("9", "COALESCE(?b, 0) + 1")],
)
def test_other_ways_to_write_a_difference_run_at_once(board, start, new):
    context = f"?x :amount ?amount OPTIONAL {{ :Bank :balance ?b }} BIND({new} AS ?rest)"
    desk, amounts = board(paying(context=context), concurrency=16), {f"n{n:02}": 11 * n + 101 for n in range(16)}
    assert len(bills(desk, start, **amounts)) == 16
    for call in reversed(list(desk.calls)):
        desk.end(call)
        assert desk.report.notes == []
    total = sum(amounts.values()) * 1.013
    assert balance(desk) == pytest.approx({"3000.37e0": 3000.37 - total, "0.1e0": 0.1 + total, "9": 25}[start])


def test_a_counter_that_has_no_value_yet_loses_no_count(board):
    desk = board(paying(context="OPTIONAL { :Bank :balance ?b } BIND(COALESCE(?b, 0) + 1 AS ?rest)"), concurrency=9)
    assert (bills(desk, a=1, b=1, c=1), desk.end("pay a")) == (["pay a"], ["pay b", "pay c"])
    assert (desk.end("pay c"), desk.end("pay b"), balance(desk)) == ([], [], 3)


def test_when_less_is_left_than_a_parent_held_its_subgoal_yields(board):
    desk = board(paying(SUB, DEBIT) + subgoal(WAIT, PAY, context=""), concurrency=9)
    bills(desk, 200, a=80, b=80)
    assert bills(desk, 100, ":a :ok true . :b :ok true .", a=80, b=80) in (["pay a"], ["pay b"])
    desk.end(desk.calls[0], ActionFailed())
    assert sorted(desk.calls) == ["pay a", "pay b"]


def test_a_subgoal_that_waits_for_room_holds_what_its_parent_has_counted_on(board):
    desk = board(paying(SUB, context=CHECK) + subgoal(f"{PAY} ; {DEBIT}", context=UNCHECKED))
    assert bills(desk, 100, a=40, b=40) == ["pay a"]
    assert (bills(desk, None, ":c :urgency 1 .", a=40, b=40, c=40), desk.status("c")) == ([], "pending")
    assert (desk.end("pay a"), desk.end("pay b"), balance(desk)) == (["pay b"], [], 20)


def test_a_subgoal_that_is_held_briefly_does_not_lose_what_its_parent_has_counted_on(board):
    turtle = paying('eng:call "check"', SUB, context=CHECK) + subgoal(f"{PAY} ; {DEBIT}", context=UNCHECKED)
    desk = board(turtle, {"pay": {"concurrency": 1}, "check": {"concurrency": 9}})
    bills(desk, 100, a=30, b=30)
    assert (desk.end("check a"), desk.end("check b")) == (["check b", "pay a"], [])
    assert bills(desk, None, ":c :urgency 1 .", a=30, b=30, c=30) == ["check c"]
    desk.end("pay a")
    bills(desk, None, ":c :urgency 1 . :d :urgency 1 .", a=30, b=30, c=30, d=30)
    desk.end("check c")
    assert "check d" not in desk.calls


@pytest.mark.parametrize(("left", "calls"), [(60, ["pay a"]), (20, [])])
def test_funds_that_an_earlier_task_read_may_move_while_there_is_enough(board, left, calls):
    tasks = 'eng:call "note" ; eng:mayRemain true', f'eng:requires "{FUNDS}"', WAIT, f"{PAY} ; {DEBIT}"
    desk = board(paying(*tasks, context=""), ("note", "pay"))
    bills(desk, 100, a=30)
    desk.end("note a")
    assert bills(desk, left, ":a :ok true .", a=30) == calls
    assert desk.status("a") == ("active" if calls else "unapproved")
