"""A reported balance is weighed against the payments that its source has not seen."""

import random

import pytest

from bdi_engine import Agent
from tests.stories import NOW, PREFIXES, make_agent, tell, values

GOAL = """
    :status a owl:FunctionalProperty . :balance a owl:FunctionalProperty .
    :Pay a bdi:Goal ; eng:forEach "?i" ; eng:when "?i :status :Open" ; eng:achieved "?i :status :Paid" .
"""
CONTEXT = "?i :amount ?a . :acct :balance ?b FILTER(?a <= ?b) BIND(?b - ?a AS ?rest)"
PAID, DEBIT = '[ eng:assert "?i :status :Paid" ]', '[ eng:assert ":acct :balance ?rest" ]'
TASKS = {
    "one task": '[ eng:assert "?i :status :Paid . :acct :balance ?rest" ]',
    "debit first": DEBIT + PAID,
    "debit last": PAID + DEBIT,
    "subgoal": DEBIT + "[ eng:subgoal :Mark ]",
}
MARK = f"""
    :Mark a bdi:Goal ; eng:forEach "?i" ; eng:achieved "?i :status :Paid" .
    :Marking a bdi:Plan ; bdi:addresses :Mark ; eng:tasks ( {PAID} ) .
"""
LATER = "2026-05-16T09:00:00Z"


def clerk(folder, tasks=TASKS["one task"], actions=None, goal=GOAL, **options):
    plan = f':Plan a bdi:Plan ; bdi:addresses :Pay ; eng:context "{CONTEXT}" ; eng:tasks ( {tasks} ) .'
    return make_agent(folder, goal + plan + MARK * (":Mark" in tasks), actions, **options)


def bank(figure):
    return f":acct :balance {figure} . "


def invoices(amount=900, **statuses):
    return " ".join(f":{name} :status :{status} ; :amount {amount} ." for name, status in statuses.items())


def balance(agent):
    (found,) = values(agent, ":acct :balance ?x")
    return found


@pytest.fixture
def paid(tmp_path):
    agent = clerk(tmp_path)
    tell(agent, bank(1000) + invoices(a="Open"))
    agent.run()
    agent.now = LATER
    return agent


@pytest.mark.parametrize("tasks", TASKS.values(), ids=TASKS)
def test_a_debit_counts_until_the_source_shows_the_payment(tmp_path, tasks):
    with clerk(tmp_path, tasks, store=tmp_path / "s") as agent:
        tell(agent, bank(1000) + invoices(a="Open", b="Open"))
        agent.run()
    story = [(1000, "Open", 100), (999, "Open", 99), (999, "Open", 99), (1500, "Open", 600), (1500, "Paid", 1500)]
    for figure, status, right in story:
        with Agent(tmp_path / "agent.ttl", store=tmp_path / "s", now=LATER) as agent:
            tell(agent, bank(figure) + invoices(a=status, b="Open"))
            assert balance(agent) == right
            agent.run()
            assert values(agent, "?x :status :Paid") == ["a", "b"][: 1 + (right > 900)]
            assert agent.validate().record_ok


@pytest.mark.parametrize(
    ("export", "right"),
    [
        (bank(1000) + invoices(a="Paid"), 1000),
        (bank(1000), 1000),
        (bank(999) + invoices(a="Paid"), 999),
        (bank("1000.00") + invoices(a="Open"), 100),
        (bank("9.99e2") + invoices(a="Open"), 99),
        (bank(100) + invoices(a="Open"), -800),
        (bank(999) + invoices(a="Overdue"), 99),
        (bank(120) + invoices(a="Settled"), 120),
    ],
)
def test_what_an_export_comes_to(paid, export, right):
    for _ in range(2):
        tell(paid, export)
        assert balance(paid) == right


@pytest.mark.parametrize("options", [{"append": True}, {"valid_from": "2026-05-15T12:00:00Z"}, {"source": "copy"}])
def test_however_it_is_loaded(paid, options):
    tell(paid, bank(999) + invoices(a="Open"), **options)
    assert balance(paid) == 99
    tell(paid, bank(999) + invoices(a="Paid"), **options)
    assert balance(paid) == 999


def test_appended_news_comes_a_piece_at_a_time(paid):
    for piece, right in [(bank(999), 99), (":a :status :Paid .", 99), (bank(999), 999)]:
        tell(paid, piece, append=True)
        assert balance(paid) == right


def test_a_stale_report_does_not_get_in_by_being_dated_ahead(paid):
    tell(paid, bank(999) + invoices(a="Open"), valid_from="2026-05-20")
    assert balance(paid) == 100
    paid.now = "2026-05-21"
    assert balance(paid) == 99


def test_overruling_ends_the_count(paid):
    tell(paid, bank(999) + invoices(a="Open"), overrule=True)
    tell(paid, bank(998) + invoices(a="Open"))
    assert balance(paid) == 998


@pytest.mark.parametrize("seed", range(4))
def test_the_balance_is_the_true_one_whichever_payments_an_export_shows(tmp_path, seed):
    rng, agent = random.Random(seed), clerk(tmp_path)
    amounts, booked, deposits = {}, set(), 1000
    for day in range(12):
        amounts[f"i{day}"] = rng.choice((100, 100, 250, 900))
        done = set(values(agent, "?x :status :Paid")) | booked
        booked |= {name for name in sorted(done) if rng.random() < 0.4}
        deposits += rng.choice((0, 0, -1, 100, 900))
        listed = (name for name in amounts if name not in booked or name < "i5")
        export = " ".join(invoices(amounts[n], **{n: "Paid" if n in booked else "Open"}) for n in listed)
        tell(agent, bank(deposits - sum(map(amounts.get, booked))) + export)
        assert balance(agent) == deposits - sum(map(amounts.get, done))
        agent.run()


@pytest.mark.parametrize(
    "story",
    [
        [(bank(999), 99), (invoices(a="Paid"), 99), (bank(998), 98), (bank(98), 98), (bank(1000), 1000)],
        [(invoices(a="Paid"), 100), (bank(1000), 100), (bank(5000), 4100), (bank(4100), 4100)],
        [(bank(100), 100), (bank(1000), 1000)],
        [(bank(5000), 4100), (invoices(a="Paid"), 4100), (bank(5000), 4100), (bank(4099), 4099)],
    ],
)
def test_a_bank_that_lists_no_invoices_is_judged_by_its_figure(tmp_path, story):
    agent = clerk(tmp_path)
    for report, right in [(bank(1000), 1000), (invoices(a="Open"), 100), *story]:
        tell(agent, report, "bank" if "balance" in report else "erp")
        agent.run()
        assert balance(agent) == right


def test_two_files_of_one_command(tmp_path):
    agent, files = clerk(tmp_path), [tmp_path / "bank.ttl", tmp_path / "erp.ttl"]
    for figure, status, right in [(1000, "Open", 100), (999, "Paid", 99), (99, "Paid", 99), (1000, "Paid", 100)]:
        for file, text in zip(files, (bank(figure), invoices(a=status, b="Open")), strict=True):
            file.write_text(PREFIXES + text)
        agent.load(*files)
        agent.run()
        assert balance(agent) == right
    assert values(agent, "?x :status :Paid") == ["a", "b"]


@pytest.mark.parametrize(
    "undo",
    [
        'eng:assert ":acct :balance ?b"',
        'eng:requires ":acct :balance ?now BIND(?now + ?a AS ?back)" ; eng:assert ":acct :balance ?back"',
    ],
)
def test_an_undone_debit_does_not_count(tmp_path, undo):
    agent = clerk(tmp_path, f'[ eng:assert ":acct :balance ?rest" ; eng:undo [ {undo} ] ] [ eng:requires "?i :ok 1" ]')
    tell(agent, bank(1000) + invoices(a="Open"))
    agent.run()
    tell(agent, bank(999) + invoices(a="Open"))
    assert balance(agent) == 999


def test_a_credit_counts_like_a_debit(tmp_path):
    credit = '[ eng:requires ":savings :balance ?s BIND(?s + ?a AS ?more)" ; eng:assert ":savings :balance ?more" ]'
    agent = clerk(tmp_path, DEBIT + credit + PAID)
    tell(agent, bank(1000) + ":savings :balance 0 ." + invoices(a="Open"))
    agent.run()
    tell(agent, bank(999) + ":savings :balance 5 ." + invoices(a="Open"))
    assert values(agent, "?s :balance ?x") == [99, 905]


def test_a_balance_that_the_call_returned_stands_until_the_source_has_seen_the_call(tmp_path):
    task = '[ eng:call "pay" ; eng:assert "?i :status :Paid . :acct :balance ?left" ]'
    agent = clerk(tmp_path, task, "@action\ndef pay(): return {'left': 95}")
    for figure, status, right in [(1000, "Open", 95), (999, "Open", 95), (999, "Paid", 999)]:
        tell(agent, bank(figure) + invoices(a=status))
        agent.run()
        assert balance(agent) == right


def test_a_plan_that_only_adds_a_mark(tmp_path):
    goal = GOAL.replace('eng:achieved "?i :status :Paid"', 'eng:achieved "?i :paid true"')
    agent = clerk(tmp_path, '[ eng:assert "?i :paid true . :acct :balance ?rest" ]', goal=goal)
    for more, right in [(bank(1000), 100), (bank(999), 99), (bank(999) + ":a :paid true .", 999)]:
        tell(agent, more + invoices(a="Open"))
        agent.run()
        assert balance(agent) == right


def test_properties_that_are_not_functional(tmp_path):
    task = (
        '[ eng:retract "?i :status :Open . :acct :balance ?b" ; eng:assert "?i :status :Paid . :acct :balance ?rest" ]'
    )
    agent = clerk(tmp_path, task, goal=GOAL.replace("owl:FunctionalProperty", "owl:Thing"))
    for figure, status, right in [(1000, "Open", 100), (999, "Open", 99), (999, "Paid", 999)]:
        tell(agent, bank(figure) + invoices(a=status))
        agent.run()
        assert balance(agent) == right


def test_an_invoice_that_took_two_goals_to_pay(tmp_path):
    accept = """:Accept a bdi:Goal ; eng:forEach "?i" ; eng:when "?i :status :Disputed" .
        :Yes a bdi:Plan ; bdi:addresses :Accept ; eng:tasks ( [ eng:assert "?i :status :Open" ] ) ."""
    agent = clerk(tmp_path, goal=GOAL + accept)
    for figure, right in [(1000, 100), (2000, 1100)]:
        tell(agent, bank(figure) + invoices(a="Disputed"))
        agent.run()
        assert balance(agent) == right


def test_the_trace_says_which_applied(paid):
    (loaded,) = tell(paid, bank(999) + invoices(a="Open", b="Open"))
    paid.run()
    assert "1 amount adjusted" in str(loaded)
    for trace in (paid.history("acct"), paid.explain("acct"), paid.why_not("b")):
        assert "world had not yet seen a change that the agent made" in str(trace)
    status = paid.status()
    assert (status.steps[-1].kind, len(status.steps[-1].steps), status.commands) == ("disagreements", 1, [])
    tell(paid, bank(999) + invoices(a="Paid", b="Open"))
    paid.run()
    for trace in (paid.history("acct"), paid.explain("b")):
        assert "world had seen the agent's changes" in str(trace)


def test_the_count_survives_backup_and_pruning_and_goes_with_erasing(paid, tmp_path):
    tell(paid, bank(999) + invoices(a="Open"))
    paid.prune(LATER)
    paid.export(tmp_path / "backup.nq", what="all")
    with Agent(store=tmp_path / "copy", now=NOW) as copy:
        copy.restore(tmp_path / "backup.nq")
        copy.now = LATER
        tell(copy, bank(2345) + invoices(a="Open"))
        assert balance(copy) == 1445
        copy.forget("world", erase=True)
        assert [
            word for word in ('"2345', '"1000', "example.org/a>") if word in copy.export(what="all", format="nquads")
        ] == []


def test_an_erased_export_that_comes_again_is_still_stale(tmp_path):
    agent, export = clerk(tmp_path), bank(1000) + invoices(300, a="Open", b="Open")
    tell(agent, export)
    agent.run()
    agent.forget("world", erase=True)
    for more in ("", ":c :amount 1 ."):
        tell(agent, export + more)
        assert balance(agent) == 400
