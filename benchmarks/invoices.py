"""The invoice job, and its right answer.

Half the invoices are due. In the order of their names, a due invoice is paid if it is at most 10,000, its supplier is
not blocked, and the balance covers it. There is a supplier for every 20 invoices, and every tenth is blocked.
"""

import random
from pathlib import Path
from typing import NamedTuple

NOW = "2026-05-15T09:00:00Z"
CEILING = 10_000
HEAD = """\
@prefix bdi: <https://w3id.org/fossr/ontology/bdi/> .
@prefix eng: <urn:bdi-engine:> .
@prefix ex:  <https://example.org/payables#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
CLERK = f"""
ex:Clerk a bdi:Agent .
ex:status a owl:FunctionalProperty .
ex:balance a owl:FunctionalProperty .

ex:Settle a bdi:Goal ;
    eng:forEach "?bill" ;
    eng:when "?bill a ex:Invoice ; ex:status ex:Open ; ex:due ?date FILTER(?date <= NOW())" ;
    eng:achieved "?bill ex:status ex:Paid" .

ex:Pay a bdi:Plan ;
    bdi:addresses ex:Settle ;
    eng:context '''
        ?bill ex:supplier ?payee ; ex:amount ?sum FILTER(?sum <= {CEILING})
        FILTER NOT EXISTS {{ ?payee ex:blocked true }}
        ex:Account ex:balance ?funds FILTER(?sum <= ?funds)
        BIND(?funds - ?sum AS ?left)''' ;
    eng:tasks ( [ eng:assert "?bill ex:status ex:Paid . ex:Account ex:balance ?left" ] ) .
"""
BANK = """
from typing import TypedDict

from bdi_engine import action


class Payment(TypedDict):
    bill: str
    sum: int


@action(batch=500)
def pay(items: list[Payment]) -> None:
    with open("bank.txt", "a", encoding="utf-8") as file:
        print(*(item["bill"].rpartition("#")[2] for item in items), file=file)
"""


class Bill(NamedTuple):
    name: str
    supplier: int
    amount: int
    due: bool

    def turtle(self) -> str:
        date = "2026-05-14" if self.due else "2026-07-01"
        return (
            f"ex:{self.name} a ex:Invoice ; ex:supplier ex:S{self.supplier} ; ex:amount {self.amount} ; "
            f'ex:due "{date}T00:00:00Z"^^xsd:dateTime ; ex:status ex:Open .\n'
        )


class Job:
    """The balance is 60% of what is payable or, if `ample`, twice as much."""

    def __init__(self, size: int, *, ample: bool = False) -> None:
        suppliers, dice = max(10, size // 20), random.Random(1)
        self.blocked = set(range(9, suppliers, 10))
        self.bills = [
            Bill(f"INV-{number:07}", dice.randrange(suppliers), dice.randint(10, 11_000), dice.random() < 0.5)
            for number in range(size)
        ]
        payable = [b for b in self.bills if b.due and b.amount <= CEILING and b.supplier not in self.blocked]
        self.opening = self.closing = sum(bill.amount for bill in payable) * (20 if ample else 6) // 10
        self.paid = []
        for bill in payable:
            if bill.amount <= self.closing:
                self.closing -= bill.amount
                self.paid.append(bill.name)

    def write(self, folder: Path, *, batched: bool = False) -> Path:
        """Write the agent and its world. If `batched`, it pays through a bank, which writes a line for each batch."""
        folder.mkdir(parents=True, exist_ok=True)
        clerk = CLERK
        if batched:
            (folder / "bank.py").write_text(BANK, encoding="utf-8")
            clerk = CLERK.replace("[ eng:assert", '[ eng:call "pay" ; eng:assert') + "ex:Clerk eng:actions <bank.py> ."
        (folder / "agent.ttl").write_text(HEAD + clerk, encoding="utf-8")
        facts = [f"ex:Account ex:balance {self.opening} .\n", *(f"ex:S{n} ex:blocked true .\n" for n in self.blocked)]
        (folder / "world.ttl").write_text("".join([HEAD, *facts, *map(Bill.turtle, self.bills)]), encoding="utf-8")
        return folder

    def check(self, paid: list[str], balance: int) -> None:
        if (sorted(paid), balance) != (self.paid, self.closing):
            raise SystemExit(
                f"Wrong answer: {len(paid)} paid, {balance} left; not {len(self.paid)} and {self.closing}."
            )
