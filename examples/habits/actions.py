"""A carrier that keeps its books in carrier.log, in the working directory.

Once a file called new-terms is there too, it books a shipment only after its terms have been accepted.
"""

from pathlib import Path
from uuid import uuid4

from bdi_engine import ActionFailed, action

LOG = Path("carrier.log")


def log(*words: str) -> None:
    with LOG.open("a", encoding="utf-8") as lines:
        print(*words, file=lines)


@action
def weather() -> dict[str, str]:
    return {"forecast": "Overcast, with light rain later."}


@action
def draft(parcel: str) -> dict[str, str]:
    shipment = f"S-{uuid4().hex[:8]}"
    log("draft", shipment, parcel)
    return {"shipment": shipment}


@action
def discard(shipment: str) -> None:
    log("discard", shipment)


@action
def address(shipment: str, street: str) -> None:
    log("address", shipment, street)


@action
def accept_terms(shipment: str) -> None:
    log("terms", shipment)


@action
def book(shipment: str) -> dict[str, str]:
    if Path("new-terms").exists() and f"terms {shipment}" not in LOG.read_text(encoding="utf-8"):
        raise ActionFailed("our terms have changed, and must be accepted first")
    log("book", shipment)
    return {"tracking": shipment.replace("S-", "T-")}
