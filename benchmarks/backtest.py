"""Times backtests of the accounts payable month against the month's own run, and checks them against real runs.

python -m benchmarks.backtest [INVOICES] [--seed N]
"""

import argparse
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

from bdi_engine import Agent
from benchmarks.month import DAYS, EXAMPLE, NEXT, ZONE, Month, Payment

# Each other version, as the text of the example's agent file that it replaces.
VERSIONS = {
    "unchanged": ("", ""),
    "no tolerance on prices": ("* 1.02", "* 1.00"),
    "10% tolerance": ("* 1.02", "* 1.10"),
    "pay three days earlier": ("addBusinessDays(?scheduled, 1,", "addBusinessDays(?scheduled, 4,"),
    "pay three days later": ("FILTER(?payBy < eng", 'FILTER(?payBy + "P3D"^^xsd:dayTimeDuration < eng'),
}


def write_version(name: str, folder: Path) -> Path:
    shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns("may"))
    text, (old, new) = (file := folder / "agent.ttl").read_text(encoding="utf-8"), VERSIONS[name]
    assert old in text
    file.write_text(text.replace(old, new), encoding="utf-8")
    return file


class ReactingMonth(Month):
    """A month whose bank and accounts report the payments that the agent has really made, whichever those are."""

    def run(self, agent_file: Path, folder: Path, store: Path | None = None) -> Agent:
        """Take a new agent through the month. `payments` then has its payments."""
        self.payments, self._folder = [], folder
        self._book()
        agent = Agent(agent_file, store=store, now=DAYS[0], timezone=ZONE, actions={"send_bank_file": self._send})
        self.replay(agent, folder)
        return agent

    def _send(self, transfers: Sequence[Mapping[str, Any]]) -> list[dict[str, str]]:
        self.payments += [Payment(one["day"], one["document"], one["iban"], one["amount"]) for one in transfers]
        self._book(NEXT[transfers[0]["day"]])
        return [{"file": str(one["day"])} for one in transfers]

    def _book(self, since: date | None = None) -> None:
        """Write the files that the payments so far bear on."""
        for day in DAYS:
            credits = sum(credit for booked, credit in self.credits.items() if booked <= day)
            self.balances[day] = credits - sum((one.amount for one in self.payments if one.day < day), Decimal())
        if since is None:
            self.write(self._folder)
        for day in (day for day in DAYS if since and day >= since):
            self._write_export(self._folder / f"rechnungen-{day}.csv", day)
            self._write_statement(self._folder / f"statement-{day}.json", day)


def outcomes(agent: Agent, payments: Sequence[Payment]) -> dict[str, object]:
    """Return the last status for each goal of each thing, and its payment."""
    found = defaultdict[str, dict[Any, Any]](dict)
    for row in agent.report():
        found[str(row["thing"])][row["goal"]] = row["status"]
    for payment in payments:
        found[payment.document]["paid"] = str(payment.day), str(payment.amount)
    return {thing: {goal: how for goal, how in one.items() if how != "dropped"} for thing, one in found.items()}


def mismatches(rows: Sequence[Mapping[str, Any]], old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """Return the things on which a backtest's rows disagree with the `outcomes` of two real runs."""
    listed = {row["thing"]: row for row in rows}
    wrong = listed.keys() ^ {thing for thing in {*old, *new} if old.get(thing) != new.get(thing)}
    for thing, row in listed.items():
        day, amount = new[thing].get("paid", ("", ""))
        has_payment = f"day={day}" in row["new_calls"] and f"amount={amount}," in row["new_calls"]
        status = row["new_status"].replace("dropped", "not wanted")
        if status != new[thing].get(row["goal"], "not wanted") or (not has_payment if day else row["new_calls"]):
            wrong.add(thing)
    return sorted(wrong)


def main(invoices: int, seed: int, folder: Path) -> None:
    (month := Month(invoices, seed)).write(folder / "may")
    began = time.process_time()
    fake = {"send_bank_file": lambda transfers: [{"file": str(one["day"])} for one in transfers]}
    with Agent(EXAMPLE / "agent.ttl", store=folder / "store", now=DAYS[0], timezone=ZONE, actions=fake) as agent:
        month.replay(agent, folder / "may")
        own = time.process_time() - began
        old = outcomes(agent, month.payments)
    print(f"The month of {len(month.invoices):,} invoices: {own:.1f} s of CPU")
    for number, name in enumerate(VERSIONS):
        file, began = write_version(name, folder / f"version-{number}"), time.process_time()
        with Agent(store=folder / "store", now=DAYS[-1], timezone=ZONE, read_only=True) as reader:
            rows = reader.backtest(file)
        took = time.process_time() - began
        with (other := ReactingMonth(invoices, seed)).run(file, folder / f"may-{number}") as real:
            wrong = mismatches(rows, old, outcomes(real, other.payments))
        print(
            f"{name}: {took:.1f} s, {took / own:.2f} times that; {len(rows):,} rows, {len(wrong):,} unlike a real run"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("invoices", type=int, nargs="?", default=2000)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(given.invoices, given.seed, Path(scratch))
