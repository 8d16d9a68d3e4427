"""A payables world in which needles are hidden. Every text, a needle's too, is drawn from the same few words."""

import random
from collections.abc import Iterator
from itertools import count

from benchmarks.invoices import HEAD

AGENT = f"""{HEAD}
ex:Clerk a bdi:Agent .
ex:status a owl:FunctionalProperty .
ex:Settle a bdi:Goal ;
    eng:forEach "?invoice" ;
    eng:when "?invoice a ex:Invoice ; ex:status ex:Disputed" ;
    eng:guidance "Accept the charge unless something speaks against it." .
ex:Accept a bdi:Plan ; bdi:addresses ex:Settle ; eng:tasks ( [ eng:assert "?invoice ex:status ex:Open" ] ) .
ex:Reject a bdi:Plan ; bdi:addresses ex:Settle ; eng:tasks ( [ eng:assert "?invoice ex:status ex:Rejected" ] ) .
"""
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
MAIN, WITH_OLD_MEMO, BUSY, LISTING = "ex:Acme", "ex:Borealis", "ex:Cirrus", "ex:Delta"
_SHARES = {MAIN: 0.4, WITH_OLD_MEMO: 0.1, BUSY: 0.1, LISTING: 0.1}  # of the invoices; small suppliers have the rest
_WORDS = [
    "the",
    "boxes",
    "paper",
    "week",
    "were",
    "sent",
    "again",
    "as",
    "agreed",
    "with",
    "our",
    "office",
    "by",
    "van",
]
_UPDATES = 100


class Haystack:
    """Of its beliefs, 90% are invoices and 5% are memos about small suppliers. Thirty of their invoices are odd."""

    def __init__(self, size: int, seed: int) -> None:
        self.size, self.dice, self._numbers = size, random.Random(seed), count(1_000_001)
        self.small = [f"ex:S{number}" for number in range(max(size // 75, 5))]
        self.invoices: dict[str, list[str]] = {}
        self.old_memo, self.old_remark = self.text(), self.text()

    def name(self, kind: str) -> str:
        """Names sort in no order that could help."""
        return f"ex:{kind}-{self.dice.randrange(100):02}{next(self._numbers)}"

    def text(self) -> str:
        return f'"{" ".join(self.dice.choices(_WORDS, k=self.dice.randint(6, 30)))} {next(self._numbers)}"'

    def invoice(self, name: str, supplier: str, **values: str) -> str:
        dice = self.dice
        said = {
            "supplier": supplier,
            "amount": dice.randint(10, 11_000),
            "due": f'"2026-{dice.randint(1, 12):02}-{dice.randint(1, 28):02}"^^xsd:date',
            "status": dice.choices(["ex:Paid", "ex:Open"], [85, 15])[0],
            "currency": dice.choices(["ex:EUR", "ex:USD"], [75, 25])[0],
            "reference": f'"{next(self._numbers)}"',
            **({"order": self.name("Order")} if dice.random() < 0.3 else {}),
            **values,
        }
        return f"{name} a ex:Invoice ; {' ; '.join(f'ex:{p} {value}' for p, value in said.items() if value)} .\n"

    def memo(self, link: str, thing: str, text: str | None = None) -> str:
        return f"{self.name('Memo')} a ex:Memo ; {link} {thing} ; ex:text {text or self.text()} .\n"

    def supplier(self) -> str:
        large = self.dice.choices([*_SHARES, None], [*_SHARES.values(), 1 - sum(_SHARES.values())])[0]
        return large or self.dice.choice(self.small)

    def loads(self) -> Iterator[tuple[str, str]]:
        """Each with its source, oldest first."""
        yield (
            "archive",
            self.memo("ex:supplier", WITH_OLD_MEMO, self.old_memo) + f"{BUSY} ex:remark {self.old_remark} .",
        )
        dice, lines = self.dice, [f'{thing} {LABEL} "{thing[3:]}" .\n' for thing in ("ex:EUR", "ex:USD")]
        lines += [
            f'{name} {LABEL} "{name[3:]}" ; ex:iban "{next(self._numbers)}" .\n' for name in (*_SHARES, *self.small)
        ]
        lines += [line for name in _SHARES for line in self._master_data(name)]
        lines += [
            self.memo(dice.choice(["ex:supplier", "ex:concerns"]), dice.choice(self.small))
            for _ in range(self.size // 20)
        ]
        lines += [
            self.invoice(self.name("INV"), dice.choice(self.small), **{f"odd{n}": self.text()}) for n in range(30)
        ]
        while len(lines) < self.size - _UPDATES - 3:
            name, supplier = self.name("INV"), self.supplier()
            self.invoices.setdefault(supplier, []).append(name)
            lines.append(self.invoice(name, supplier))
        dice.shuffle(lines)
        yield "ledger", "".join(lines)
        yield "files", f"{LISTING} ex:document {', '.join(self.invoices[LISTING])} ."
        for number in range(_UPDATES):
            yield f"rating-{number}", f"{BUSY} ex:rating {number} ."

    def _master_data(self, supplier: str) -> Iterator[str]:
        """Each of these is as near to a dispute as a memo is, and as rare."""
        records = {link: self.name("Record") for link in ("bank", "country", "terms", "contact", "carrier")}
        yield "".join(f"{supplier} ex:{link} {record} . " for link, record in records.items())
        yield from (f"{record} ex:code {next(self._numbers)} .\n" for record in records.values())
        yield f"{self.name('Contract')} a ex:Contract ; ex:party {supplier} ; ex:years 3 .\n"

    def dispute(self, supplier: str) -> tuple[str, str, str]:
        """Its name, its order, and its statements."""
        name, order = self.name("INV"), self.name("Order")
        return name, order, self.invoice(name, supplier, status="ex:Disputed", order=order)

    def clutter(self, invoice: str, order: str) -> str:
        """Up to two beliefs that are nearer to the dispute than a needle is, and decide nothing."""
        near = [f"{order} a ex:Order ; ex:text {self.text()} .\n", self.memo("ex:billedBy", invoice)]
        return "".join(self.dice.sample(near, self.dice.randint(0, 2)))

    def traffic(self) -> str:
        return "".join(self.invoice(self.name("INV"), self.supplier()) for _ in range(self.dice.randint(0, 20)))
