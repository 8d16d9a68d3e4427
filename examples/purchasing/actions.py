"""Orders go to a CSV file in the working directory, where a real buyer would call the supplier's service."""

import csv
from pathlib import Path

from bdi_engine import ActionFailed, action

ORDERS = Path("orders.csv")


def write(*cells: object) -> None:
    with ORDERS.open("a", newline="", encoding="utf-8") as orders:
        csv.writer(orders).writerow(cells)


@action
def place_order(supplier: str, item: str, quantity: int) -> dict[str, str]:
    if supplier.endswith("#Bargain") and quantity < 50:
        raise ActionFailed("orders start at 50 pieces")
    number = f"PO-{ORDERS.read_text(encoding='utf-8').count('order,') + 1 if ORDERS.exists() else 1}"
    write("order", number, supplier, item, quantity)
    return {"number": number}


@action(idempotent=True)
def cancel_order(number: str) -> None:
    write("cancel", number)
