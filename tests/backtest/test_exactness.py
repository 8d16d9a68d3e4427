"""A backtest gives what really running the other version gives, in a world that reacts to that version's calls."""

import os
import random

import pytest

from tests.backtest.company import Company, Policy, noon

SEEDS = range(int(os.environ.get("BDI_TEST_SEEDS", "4")))
NO_DESIRE = {"status": "not wanted", "plan": ""}


def latest(agent):
    return {row["thing"]: row for row in agent.report()}


@pytest.mark.usefixtures("unchecked_commits")
@pytest.mark.parametrize("seed", SEEDS)
def test_a_backtest_is_a_real_run_of_the_other_version(seed):
    pick, company = random.Random(-seed), Company(seed)
    old_file, new_file = Policy.drawn(pick).write("old"), Policy.drawn(pick).write("new")
    (old, old_calls), (new, new_calls) = company.run(old_file), company.run(new_file)

    assert list(old.backtest(old_file)) == []
    rows, was, now = {row["thing"]: row for row in old.backtest(new_file)}, latest(old), latest(new)
    for name in company.invoices:
        before, after, calls = was.get(name, NO_DESIRE), now.get(name, NO_DESIRE), new_calls.get(name, [])
        same_plan = not calls or before["plan"] == after["plan"]
        if before["status"] == after["status"] and old_calls.get(name, []) == calls and same_plan:
            assert rows.get(name, {"difference": "approvals"})["difference"] == "approvals"
            continue
        row = rows[name]
        assert (row["old_status"], row["new_status"], row["new_plan"]) == (
            before["status"],
            after["status"],
            after["plan"],
        )
        assert row["reason"] == after.get("reason", row["reason"])
        assert row["new_calls"].replace(" [failed]", "") == "; ".join(
            f"transfer(invoice={name}, amount={x})" for _, x in calls
        )
        assert not calls or (row["new_time"] - noon(0)).days in [day for day, _ in calls]
