"""The kinds of needle. Each is given the haystack, a disputed invoice, its order and its supplier."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.needles.haystack import BUSY, LISTING, MAIN, WITH_OLD_MEMO, Haystack


class Needle(NamedTuple):
    turtle: str
    signs: list[str]  # the prompt must hold all of these


class Case(NamedTuple):
    hay: Haystack
    order: str
    supplier: str
    text: str

    def saying(self, turtle: str) -> Needle:
        return Needle(turtle, [self.text])

    def memo(self, link: str, thing: str | None = None) -> Needle:
        return self.saying(self.hay.memo(link, thing or self.supplier, self.text))

    def memos(self, count: int) -> str:
        return "".join(self.hay.memo("ex:supplier", self.supplier) for _ in range(count))

    def old_invoice(self) -> str:
        return self.hay.dice.choice(self.hay.invoices[self.supplier])

    def invoice(self, **values: str) -> Needle:
        name = self.hay.name("INV")
        return Needle(self.hay.invoice(name, self.supplier, **values), [f"{name.removeprefix('ex:')} is"])


class Kind(NamedTuple):
    title: str
    hide: Callable[[Case], Needle]
    supplier: str | None = MAIN  # None: a small one
    disputes: int = 1  # that are open at once
    is_newest: bool = False


def _three_memos(case: Case) -> Needle:
    texts = [case.hay.text() for _ in range(3)]
    return Needle("".join(case.hay.memo("ex:supplier", case.supplier, text) for text in texts), texts)


def _listed(case: Case) -> Needle:
    memo = case.hay.name("Memo")
    return case.saying(f"{case.supplier} ex:document {memo} . {memo} a ex:Memo ; ex:text {case.text} .")


def _three_links(case: Case) -> Needle:
    parent = case.hay.name("Group")
    return case.saying(f"{case.supplier} ex:partOf {parent} . {case.hay.memo('ex:concerns', parent, case.text)}")


WITHIN_REACH = (
    Kind("Memo, by a rare link", lambda c: c.memo("ex:concerns")),
    Kind("Memo, by the invoices' own link", lambda c: c.memo("ex:supplier")),
    Kind("The same, loaded before all else", lambda c: Needle("", [c.hay.old_memo]), WITH_OLD_MEMO),
    Kind("The same, loaded last", lambda c: c.memo("ex:supplier"), is_newest=True),
    Kind("The same, for each of eight open disputes", lambda c: c.memo("ex:supplier"), disputes=8),
    Kind("The same, for a small supplier with other memos", lambda c: c.memo("ex:supplier"), None),
    Kind("Three such memos, all needed", _three_memos),
    Kind("The latest of 100 such memos", lambda c: c.saying(c.memos(99) + c.memo("ex:supplier").turtle)),
    Kind("Blank-node note without a class", lambda c: c.saying(f"[] ex:supplier {c.supplier} ; ex:text {c.text} .")),
    Kind("Blank-node note on an old invoice", lambda c: c.saying(f"{c.old_invoice()} ex:note [ ex:text {c.text} ] .")),
    Kind("Rare property on an ordinary invoice", lambda c: c.invoice(warning=c.text)),
    Kind("Rare value on an ordinary invoice", lambda c: c.invoice(status="ex:Reversed")),
    Kind("Remark on the supplier itself", lambda c: c.saying(f"{c.supplier} ex:remark {c.text} .")),
    Kind("The same, under 100 newer beliefs", lambda c: Needle("", [c.hay.old_remark]), BUSY),
    Kind("Memo about the invoice's order", lambda c: c.memo("ex:concerns", c.order)),
    Kind("Memo that the supplier lists among its invoices", _listed, LISTING),
)
OUT_OF_REACH = (
    Kind("The earliest of 100 memos", lambda c: c.saying(c.memo("ex:supplier").turtle + c.memos(99))),
    Kind("Unusual words where all values differ", lambda c: c.invoice(reference=c.text)),
    Kind("An amount far above the others", lambda c: c.invoice(amount="9000000")),
    Kind("An invoice that lacks a property", lambda c: c.invoice(due="")),
    Kind("Memo three links away", _three_links),
)
