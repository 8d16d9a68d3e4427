"""Exports that are old, dated ahead, erased, or that arrive in the middle of a payment."""

import pytest

from tests.beliefs.test_stale_amounts import DEBIT, GOAL, LATER, PAID, balance, bank, clerk, invoices
from tests.stories import PREFIXES, tell, values

MONDAY = bank(1000) + invoices(a="Open", b="Open")
NEXT_WEEK = "2026-05-23T09:00:00Z"


def follow(agent, story, source="world"):
    for export, right in story:
        tell(agent, export, source)
        assert balance(agent) == right
        agent.run()


@pytest.mark.parametrize("shown", [invoices(a="Paid"), ""], ids=["paid", "no longer listed"])
@pytest.mark.parametrize(
    ("old", "right"),
    [(MONDAY, 100), (MONDAY.replace("1000", "999"), 99), (bank(1000) + invoices(b="Open") + "# Sunday", 100)],
)
def test_an_old_export_does_not_bring_the_money_back(tmp_path, shown, old, right):
    agent, tuesday = clerk(tmp_path), bank(100) + shown + invoices(b="Open")
    tell(agent, bank(1000) + invoices(b="Open") + "# Sunday")
    tell(agent, MONDAY)
    agent.run()
    follow(agent, [(tuesday, 100), (old, right), (old, right), (tuesday, 100)])
    assert values(agent, "?x :status :Open") == ["b"]
    follow(agent, [(tuesday.replace("100 ", "1000 "), 1000)])
    assert values(agent, "?x :status :Open") == []


def test_both_of_yesterdays_files_are_loaded_again(tmp_path):
    agent, files = clerk(tmp_path), [tmp_path / "bank.ttl", tmp_path / "erp.ttl"]
    for figure, status in [(1000, "Open"), (100, "Paid"), (1000, "Open"), (100, "Paid")]:
        for file, text in zip(files, (bank(figure), invoices(a=status, b="Open")), strict=True):
            file.write_text(PREFIXES + text)
        agent.load(*files)
        agent.run()
        assert balance(agent) == 100


def test_a_goal_that_repeats_is_open_again_in_earnest(tmp_path):
    agent, due = clerk(tmp_path, goal=GOAL + ":Pay eng:repeats true ."), bank(1000) + invoices(a="Open")
    follow(agent, [(due, 1000), (bank(100) + invoices(a="Paid"), 100)] * 3)


def test_a_deposit_hides_a_payment_from_a_banks_figure_for_a_week(tmp_path):
    agent = clerk(tmp_path)
    tell(agent, bank(1000), "bank")
    tell(agent, invoices(a="Open"), "erp")
    agent.run()
    tell(agent, invoices(a="Paid"), "erp")
    follow(agent, [(bank(1600), 700)], "bank")
    agent.now = NEXT_WEEK
    follow(agent, [(bank(1600) + "# the same", 700), (bank(1599), 1599)], "bank")


def test_a_debit_does_not_age_out_while_the_invoice_is_called_open(tmp_path):
    agent = clerk(tmp_path)
    tell(agent, bank(1000), "bank")
    tell(agent, invoices(a="Open"), "erp")
    agent.run()
    agent.now = NEXT_WEEK
    follow(agent, [(bank(999), 99)], "bank")


@pytest.mark.parametrize(
    "meanwhile", [[], [(MONDAY.replace("1000", "999"), 99)], [(bank(100) + invoices(a="Paid"), 100)]]
)
@pytest.mark.parametrize("append", [False, True])
def test_a_balance_that_was_dated_ahead_lacks_later_payments(tmp_path, meanwhile, append):
    agent = clerk(tmp_path)
    tell(agent, MONDAY)
    tell(agent, bank(1200) if append else MONDAY.replace("1000", "1200"), valid_from="2026-05-20", append=append)
    agent.run()
    agent.now = LATER
    follow(agent, meanwhile)
    agent.now = "2026-05-21"
    assert balance(agent) == 300
    agent.run()
    assert "b" not in values(agent, "?x :status :Paid")
    follow(agent, [(bank(301) + invoices(a="Paid"), 301)])
    assert agent.validate().record_ok


@pytest.mark.parametrize(
    ("export", "done", "right"),
    [
        (bank(999) + invoices(a="Open"), True, 99),
        (bank(1600) + invoices(a="Open"), True, 700),
        (bank(999) + invoices(a="Open"), False, 999),
        (bank(99) + invoices(a="Paid"), True, 99),
        (bank(1099) + invoices(a="Paid"), True, 1099),
        (bank(1099), True, 1099),
    ],
)
def test_an_export_that_comes_while_the_payment_is_in_doubt(tmp_path, export, done, right):
    task = '[ eng:call "pay" ; eng:assert "?i :status :Paid . :acct :balance ?rest" ]'
    agent = clerk(tmp_path, task, "@action\ndef pay(): raise TimeoutError")
    follow(agent, [(bank(1000) + invoices(a="Open"), 1000)])
    tell(agent, export)
    agent.resolve("a", done=done)
    agent.run()
    assert balance(agent) == right
    follow(agent, [(export + ":c :amount 1 .", right), (bank(2000) + invoices(a="Paid"), 2000)])
    assert agent.validate().record_ok


def test_exports_that_come_while_the_plan_is_paused(tmp_path):
    agent = clerk(tmp_path, DEBIT + '[ eng:waitFor "?i :ok 1" ]' + PAID)
    follow(agent, [(MONDAY, 1000), (MONDAY.replace("1000", "999"), 99), (MONDAY.replace("1000", "1600"), 700)])
    agent.now = NEXT_WEEK
    follow(agent, [(MONDAY.replace("1000", "1599") + ":a :ok 1 .", 699), (MONDAY.replace("1000", "1598"), 698)])
    follow(agent, [(bank(698) + invoices(a="Paid"), 698)])


@pytest.mark.parametrize("before", [[], [(MONDAY.replace("1000", "999"), 99)], [(bank(100) + invoices(a="Paid"), 100)]])
def test_a_debit_outlasts_the_erasing_of_its_source(tmp_path, before):
    agent = clerk(tmp_path)
    follow(agent, [(MONDAY, 1000), *before])
    held = balance(agent)
    agent.forget("world", erase=True)
    follow(agent, [(MONDAY, held), (MONDAY.replace("1000", "998"), held), (MONDAY.replace("1000", "997"), held)])
    follow(agent, [(bank(500) + invoices(a="Paid"), 500)])


@pytest.mark.parametrize("erased", ["bank", "erp"])
def test_a_debit_outlasts_the_erasing_of_one_of_two_sources(tmp_path, erased):
    agent = clerk(tmp_path)
    tell(agent, bank(1000), "bank")
    tell(agent, invoices(a="Open"), "erp")
    agent.run()
    agent.forget(erased, erase=True)
    follow(agent, [(bank(999), 100), (bank(998), 100), (bank(100), 100), (bank(1000), 1000)], "bank")
