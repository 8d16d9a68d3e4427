"""What an agent has sent. A message waits here, from the commit of its task until its receipt comes back."""

from collections.abc import Iterable, Iterator
from typing import Any

from bdi_engine.messages.message import Message, Receipt, address_of, content_of, key_of
from bdi_engine.rdf.graph import Description
from bdi_engine.rdf.terms import Term, integer, json_literal, literal, text_of
from bdi_engine.record.record import Record
from bdi_engine.record.vocabulary import BDI, ENG

WAITING = "waiting"


class Outbox:
    """An agent's sent messages, in its record."""

    def __init__(self, record: Record) -> None:
        self._record, self._graph = record, record.graph

    def node(self, key: str) -> Term:
        return self._record.node(f"sent-{key}")

    def has(self, key: str) -> bool:
        return self._graph.has_subject(self.node(key))

    def post(self, message: Message, cause: Term, grounds: Any = None) -> Term:
        """Record a message as waiting, and return its node.

        `cause` is the sending action, or the message replied to.
        """
        record = self._record
        envelope = {
            "answers": message.answers,
            "reply": message.reply,
            "grounds": grounds,
            "occasion": message.occasion,
        }
        envelope = {name: value for name, value in envelope.items() if value} | {"content": message.content}
        description: Description = {
            ENG.recipient: (message.recipient,),
            ENG.sentBecause: (cause,),
            ENG.message: (json_literal(envelope),),
            ENG.position: (integer(record.count("sent")),),
            ENG.delivery: (literal(WAITING),),
            BDI.atTime: (record.moment(),),
        }
        return record.shared(f"sent-{message.key}", ENG.SentMessage, description)

    def waiting_nodes(self) -> Iterator[Term]:
        if self.position:
            yield from self._graph.subjects(ENG.delivery, literal(WAITING))

    @property
    def position(self) -> int:
        """The sequence number of the latest message."""
        return int(self._record.header["counts"].get("sent", 0))

    def waiting(self, after: int) -> list[Message]:
        """Return the undelivered messages after a position, in the order of sending."""
        nodes = self.waiting_nodes() if self.position > after else ()
        placed = sorted((int(text_of(self._record.get(node, ENG.position))), node) for node in nodes)
        return [self.message(node) for position, node in placed if position > after]

    def message(self, node: Term) -> Message:
        record = self._record
        envelope, recipient = record.data(node, ENG.message), record.get(node, ENG.recipient)
        delivered = record.index.value(recipient, ENG.lastDelivered)
        return Message(
            key=key_of(node),
            sender=address_of(record),
            recipient=recipient,
            content=content_of(envelope["content"]),
            answers=envelope.get("answers"),
            reply=envelope.get("reply"),
            occasion=envelope.get("occasion"),
            follows=delivered and text_of(delivered),
        )

    def acknowledge(self, receipts: Iterable[Receipt]) -> None:
        """Record what became of delivered messages."""
        for receipt in receipts:
            if self.has(receipt.key):
                node = self.node(receipt.key)
                self._graph.replace(node, ENG.delivery, literal(receipt.outcome))
                if receipt.outcome != "discarded":
                    recipient = self._record.get(node, ENG.recipient)
                    self._record.index.replace(recipient, ENG.lastDelivered, literal(receipt.key))

    def send_again(self, node: Term) -> None:
        """Put a delivered message back in the queue, unless it has been erased."""
        if self._record.text(node, ENG.delivery) != WAITING and not self._record.data(node, ENG.message).get("erased"):
            self._graph.replace(node, ENG.delivery, literal(WAITING))
            self._graph.replace(node, ENG.position, integer(self._record.count("sent")))
