"""A made-up month for `examples/accounts_payable`, of any size, and its right answer, worked out without the engine.

python -m benchmarks.month FOLDER [INVOICES] [--seed N]

The bank books a file on the next business day, and the accounts call an invoice paid a business day after that. Both
report the payments of the right answer, so the files are the same whatever agent reads them.
"""

import argparse
import csv
import json
import random
import sqlite3
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from itertools import count
from pathlib import Path
from typing import NamedTuple

from bdi_engine import Agent

EXAMPLE = Path(__file__).parent.parent / "examples" / "accounts_payable"
ZONE = "Europe/Berlin"
HOLIDAYS = (1, 14, 25)  # Labour Day, Ascension and Whit Monday
DAYS = [day for n in range(1, 32) if (day := date(2026, 5, n)).weekday() < 5 and n not in HOLIDAYS]
NEXT = dict(zip(DAYS, [*DAYS[1:], date(2026, 6, 1)], strict=True))
ALWAYS, NEVER = date(2026, 1, 1), date.max
CENT = Decimal("0.01")

# Every twentieth invoice or so has each of these.
FAULTS = ("a little dear", "too dear", "short delivery", "late delivery", "no order", "sent twice", "billed again")
TRADES = ("Bürobedarf", "Metallbau", "Spedition", "Elektro", "Getränke", "Werkzeuge")
TOWNS = ("Nord", "Süd", "Köln", "Gießen", "Lübeck", "Jena", "Fürth")


@dataclass
class Supplier:
    id: str
    name: str
    iban: str
    discount: int  # per cent, within ten days
    new_iban: str = ""
    changed: date = NEVER
    confirmed: date = NEVER  # when a person approves the new IBAN


@dataclass
class Order:
    id: str
    quantity: int
    price: Decimal
    receipts: list[tuple[date, int]]


@dataclass
class Invoice:
    received: date
    supplier: Supplier
    number: str
    order: Order | None
    quantity: int
    amount: Decimal
    discount_until: date | None
    due: date
    document: str = ""


class Payment(NamedTuple):
    day: date
    document: str
    iban: str
    amount: Decimal


class Month:
    """May 2026. `payments` is the right answer, and `balances` has the account at the start of each business day."""

    def __init__(self, invoices: int = 60, seed: int = 1) -> None:
        self._random = random.Random(seed)
        self.suppliers = [self._supplier(n) for n in range(max(8, invoices // 10))]
        self.invoices = sorted((i for n in range(invoices) for i in self._invoices(n)), key=lambda i: i.received)
        for number, invoice in enumerate(self.invoices, 2_600_001):
            invoice.document = f"ER-{number}"
        # Customers pay a little each day, and most on the 20th, so money is short before that.
        total = sum(invoice.amount for invoice in self.invoices)
        shares = dict.fromkeys(DAYS, "0.007") | {DAYS[0]: "0.2", date(2026, 5, 20): "0.7"}
        self.credits = {day: (total * Decimal(share)).quantize(CENT) for day, share in shares.items()}
        self.payments: list[Payment] = []
        self.balances: dict[date, Decimal] = {}
        self._pay()

    def write(self, folder: Path) -> None:
        """Write the database, and each business day's export and statement."""
        folder.mkdir(parents=True, exist_ok=True)
        self._write_database(folder / "erp.db")
        for day in DAYS:
            self._write_export(folder / f"rechnungen-{day}.csv", day)
            self._write_statement(folder / f"statement-{day}.json", day)

    def replay(self, agent: Agent, folder: Path) -> None:
        """Take an agent in ZONE, whose clock is held before 4 May, through the month that `write` put in a folder."""
        for day in DAYS:
            agent.now = f"{day}T08:00"
            for table in ("suppliers", "orders", "receipts"):
                sql = f"SELECT * FROM {table} WHERE '{day}' BETWEEN since AND until"
                agent.load(database=f"sqlite:///{folder}/erp.db", sql=sql, map=EXAMPLE / f"mappings/{table}.json")
            agent.load(folder / f"rechnungen-{day}.csv", folder / f"statement-{day}.json")
            agent.run()
            agent.now = f"{day}T11:00"
            for supplier in self.suppliers:
                if supplier.confirmed == day:
                    agent.approve(f"supplier-{supplier.id}", by="Treasury")
            agent.now = f"{day}T16:00"
            agent.run()

    def _supplier(self, n: int) -> Supplier:
        name = f"{TRADES[n % len(TRADES)]} {TOWNS[n % len(TOWNS)]}{f' {n}' * (n >= len(TRADES) * len(TOWNS))} GmbH"
        supplier = Supplier(f"{7001 + n:06}", name, self._iban(), (2, 0, 3, 0)[n % 4])
        if n % 16 in (2, 5):
            at = self._random.randrange(3, 9)
            supplier.new_iban, supplier.changed = self._iban(), DAYS[at]
            supplier.confirmed = DAYS[at + 4] if n % 16 == 2 else NEVER
        return supplier

    def _iban(self) -> str:
        account = f"00000000{self._random.randrange(10**10):010}"  # no bank has this code
        return f"DE{98 - int(f'{account}131400') % 97:02}{account}"

    def _invoices(self, n: int) -> list[Invoice]:
        """Return an invoice, and any copy of it."""
        pick, fault = self._random, FAULTS[n % 20] if n % 20 < len(FAULTS) else ""
        supplier, at = pick.choice(self.suppliers), max(0, pick.randrange(-3, len(DAYS) - 3))
        received, later = DAYS[at], DAYS[at + pick.randint(1, 3)]
        dated = received - timedelta(pick.randint(1, 12))
        quantity, price = pick.randint(4, 60), pick.randint(200, 9000) * CENT
        receipts = {
            "short delivery": [(received, quantity - 2)],
            "late delivery": [(received, 2), (later, quantity - 2)],
        }.get(fault, [(received, quantity)])
        order = None if fault == "no order" else Order(str(4_500_001 + n), quantity, price, receipts)
        markup = Decimal({"a little dear": "1.01", "too dear": "1.08"}.get(fault, 1))
        amount = (quantity * price * markup).quantize(CENT)
        until, days = (dated + timedelta(10), 21) if supplier.discount else (None, 14)
        invoice = Invoice(received, supplier, f"RE-{1001 + n}", order, quantity, amount, until, dated + timedelta(days))
        number = {"sent twice": f"re {1001 + n}", "billed again": f"RE-{1001 + n}-K"}.get(fault)
        return [invoice, replace(invoice, received=later, number=number)] if number else [invoice]

    def _pay(self) -> None:
        first_for_order = {invoice.order.id: invoice for invoice in reversed(self.invoices) if invoice.order}
        unpaid = {
            invoice.document: invoice
            for invoice in first_for_order.values()
            if invoice.amount <= invoice.quantity * invoice.order.price * Decimal("1.02")
        }
        balance = Decimal()
        for day in DAYS:
            self.balances[day] = balance = balance + self.credits[day]
            due = []
            for invoice in unpaid.values():
                supplier = invoice.supplier
                is_early = invoice.discount_until is not None and day <= invoice.discount_until
                pay_by = invoice.discount_until if is_early else invoice.due
                delivered = sum(quantity for since, quantity in invoice.order.receipts if since <= day)
                is_held = supplier.changed <= day < supplier.confirmed
                if invoice.received <= day and pay_by < NEXT[day] and delivered >= invoice.quantity and not is_held:
                    off = (invoice.amount * supplier.discount * is_early / 100).quantize(CENT, ROUND_HALF_UP)
                    iban = supplier.new_iban if supplier.changed <= day else supplier.iban
                    due.append((pay_by, Payment(day, invoice.document, iban, invoice.amount - off)))
            for _, payment in sorted(due):
                if payment.amount <= balance:
                    balance -= payment.amount
                    self.payments.append(payment)
                    del unpaid[payment.document]

    def _write_database(self, file: Path) -> None:
        """The rows have the days on which they hold, so that one database serves for the whole month."""
        rows, numbers = defaultdict(list), count(1)
        for s in self.suppliers:
            rows["suppliers"].append((s.id, s.name, s.iban, ALWAYS, s.changed - timedelta(1) if s.new_iban else NEVER))
            rows["suppliers"] += [(s.id, s.name, s.new_iban, s.changed, NEVER)] * bool(s.new_iban)
        for invoice in {invoice.order.id: invoice for invoice in self.invoices if invoice.order}.values():
            order = invoice.order
            rows["orders"].append((order.id, invoice.supplier.id, order.quantity, order.price, ALWAYS, NEVER))
            rows["receipts"] += [(next(numbers), order.id, quantity, day, NEVER) for day, quantity in order.receipts]
        tables = {
            "suppliers": "id TEXT, name TEXT, iban TEXT",
            "orders": "id INTEGER, supplier TEXT, quantity INTEGER, price NUMERIC",
            "receipts": "id INTEGER, order_id INTEGER, quantity INTEGER",
        }
        file.unlink(missing_ok=True)
        with closing(sqlite3.connect(file)) as database, database:
            for name, columns in tables.items():
                database.execute(f"CREATE TABLE {name} ({columns}, since TEXT, until TEXT)")
                marks = ", ".join("?" * len(rows[name][0]))
                database.executemany(f"INSERT INTO {name} VALUES ({marks})", ([*map(str, row)] for row in rows[name]))

    def _write_export(self, file: Path, day: date) -> None:
        paid = {payment.document for payment in self.payments if NEXT[payment.day] < day}
        with file.open("w", newline="", encoding="windows-1252") as stream:
            stream.write(f"Rechnungseingang, Stand {day:%d.%m.%Y}\r\n\r\n")
            stream.write("Beleg;Kreditor;Rechnungsnr.;Bestellung;Menge;Betrag;Skonto;Skonto bis;Fällig am;Status\r\n")
            csv.writer(stream, delimiter=";").writerows(
                [
                    *(i.document, i.supplier.id, i.number, i.order and i.order.id, i.quantity),
                    f"{i.amount:,}".translate(str.maketrans(",.", ".,")),
                    *((f"{i.supplier.discount}%", f"{i.discount_until:%d.%m.%Y}") if i.discount_until else ("", "")),
                    *(f"{i.due:%d.%m.%Y}", "bezahlt" if i.document in paid else "offen"),
                ]
                for i in self.invoices
                if i.received <= day
            )

    def _write_statement(self, file: Path, day: date) -> None:
        booked = {"bookingDate": str(day)}
        debits = [
            {"reference": payment.document, "amount": str(payment.amount), "creditorIban": payment.iban} | booked
            for payment in self.payments
            if NEXT[payment.day] == day
        ]
        credits = [{"reference": "Sammelgutschrift", "amount": str(self.credits[day])} | booked]
        statement = {
            "date": str(day),
            "balance": {"amount": str(self.balances[day]), "currency": "EUR"},
            "transactions": {"credits": credits, "debits": debits},
        }
        file.write_text(json.dumps(statement, indent=1) + "\n", encoding="utf-8")


def sent(outbox: Path) -> list[list[Payment]]:
    """Return the payments in each of the example's bank files."""
    files = []
    for file in sorted(outbox.glob("*.csv")):
        day, rows = date.fromisoformat(file.name[:10]), csv.DictReader(file.read_text(encoding="utf-8").splitlines())
        files.append([Payment(day, row["reference"], row["iban"], Decimal(row["amount"])) for row in rows])
    return files


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("invoices", type=int, nargs="?", default=60)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    Month(given.invoices, given.seed).write(given.folder)
