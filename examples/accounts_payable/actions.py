"""The bank file: a CSV file in the folder `outbox`, with a line for each transfer."""

import csv
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import TypedDict

from bdi_engine import action


class Transfer(TypedDict):
    day: date
    document: str
    name: str
    iban: str
    amount: Decimal
    number: str


class Sent(TypedDict):
    file: str


@action(batch=10_000, batch_by="day")
def send_bank_file(transfers: list[Transfer], idempotency_key: str) -> list[Sent]:
    file = Path("outbox", f"{transfers[0]['day']}-{idempotency_key}.csv")
    file.parent.mkdir(exist_ok=True)
    draft = file.with_suffix(".part")  # so that whoever collects the files never sees half of one
    with draft.open("w", newline="", encoding="utf-8") as stream:
        lines = csv.writer(stream)
        lines.writerow(["reference", "name", "iban", "amount", "purpose"])
        lines.writerows(
            [t["document"], t["name"], t["iban"], t["amount"], f"Rechnung {t['number']}"] for t in transfers
        )
    draft.rename(file)
    return [{"file": file.name} for _ in transfers]
