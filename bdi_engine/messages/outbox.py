"""What an agent has sent. A message waits here, from the commit of its task until its receipt comes back."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any

from bdi_engine.journal.schema import Document, LastDeliveryRow, SentRow
from bdi_engine.messages.message import Message, Receipt, address_of, content_of, key_of
from bdi_engine.rdf.terms import Term
from bdi_engine.record.record import Record

WAITING = "waiting"


class Outbox:
    """An agent's sent messages, in its record."""

    def __init__(self, record: Record) -> None:
        self._record, self._sent = record, record.journal.sent

    def node(self, key: str) -> Term:
        return self._record.node(f"sent-{key}")

    def post(self, message: Message, cause: Term, grounds: Any = None) -> Term:
        """Record a message as waiting, and return its node.

        `cause` is the sending action, or the message replied to.
        """
        record, node = self._record, self.node(message.key)
        envelope = {
            "answers": message.answers,
            "reply": message.reply,
            "grounds": grounds,
            "occasion": message.occasion,
        }
        envelope = {name: value for name, value in envelope.items() if value} | {"content": message.content}
        if node not in self._sent:
            position = record.count("sent")
            self._sent.put(
                SentRow(node, message.recipient, cause, position, WAITING, record.now, Document.of(envelope))
            )
        return node

    def waiting_nodes(self) -> Iterator[Term]:
        """Yield the undelivered messages, in the order of sending."""
        return (row.iri for row in self._sent.ordered("position", delivery=WAITING))

    @property
    def position(self) -> int:
        """The sequence number of the latest message."""
        return int(self._record.header["counts"].get("sent", 0))

    def waiting(self, after: int) -> list[Message]:
        """Return the undelivered messages after a position, in the order of sending."""
        newest_first = self._sent.ordered("position", reverse=True, delivery=WAITING)
        return [self._message(row) for row in takewhile(lambda row: row.position > after, newest_first)][::-1]

    def _message(self, row: SentRow) -> Message:
        record, envelope = self._record, row.message.read()
        delivered = record.journal.last_deliveries.get(row.recipient)
        return Message(
            key=key_of(row.iri),
            sender=address_of(record),
            recipient=row.recipient,
            content=content_of(envelope["content"]),
            answers=envelope.get("answers"),
            reply=envelope.get("reply"),
            occasion=envelope.get("occasion"),
            follows=delivered.key if delivered else None,
        )

    def acknowledge(self, receipts: Iterable[Receipt]) -> None:
        """Record what became of delivered messages."""
        for receipt in receipts:
            if row := self._sent.get(self.node(receipt.key)):
                self._sent.update(row.iri, delivery=receipt.outcome)
                if receipt.outcome != "discarded":
                    self._record.journal.last_deliveries.add(LastDeliveryRow(row.recipient, receipt.key))

    def send_again(self, row: SentRow) -> None:
        """Put a delivered message back in the queue, unless it has been erased."""
        if row.delivery != WAITING and not row.message.read().get("erased"):
            self._sent.update(row.iri, delivery=WAITING, position=self._record.count("sent"))
